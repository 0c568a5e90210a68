//! Every kind of motion, with every kind of destination and option, on every kind of ground.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::Source;
use crate::support::game::{ALL_KINDS, Game, Heard, Kind, WALL, rules, tile};

/// Each is 16x8, with the start in the west and the goal in the east.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ground {
    OneMap,
    Chunks,
    /// Only a link leads over the wall down the middle.
    Ladder,
    /// As the ladder, with the east on another map.
    Stairs,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum To {
    Tile,
    Point,
    Nearest,
    Entity,
    NearestEntity,
    Waypoints,
    Patrol,
    Field,
    Flee,
    Explore,
    Along,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Extra {
    Nothing,
    Beside,
    Within,
    InSight,
    Claim,
    OrClosest,
    Limit,
    Under,
    Smoothed,
    Algorithm,
    Walker,
    Priority,
}

const OPTIONS: [Extra; 12] = {
    use Extra::*;
    [
        Nothing, Beside, Within, InSight, Claim, OrClosest, Limit, Under, Smoothed, Algorithm,
        Walker, Priority,
    ]
};

const START: TilePos = TilePos { x: 1, y: 1 };
const GOAL: TilePos = TilePos { x: 13, y: 4 };
const WAYPOINT: TilePos = TilePos { x: 11, y: 0 };

/// The far floor lies here in the world.
const UPSTAIRS: Vec2 = vec2(0.0, 1600.0);

/// What `under` blocks. It lies across every short way to the goal.
fn is_forbidden(at: TilePos) -> bool {
    at.x == 12 && at.y < 6
}

struct Cell {
    name: (Ground, To, Extra, Kind),
    agent: Entity,
    /// The map that the goal is on.
    far: Entity,
    last_position: Vec2,
    jumps: usize,
}

#[derive(Component, Default)]
struct Counts {
    links: usize,
    waypoints: usize,
}

impl To {
    /// Whether it has a use for the options that shape a search.
    fn is_searched(self) -> bool {
        !matches!(self, To::Field | To::Flee | To::Explore | To::Along)
    }
}

impl Ground {
    fn is_wall(self, at: TilePos) -> bool {
        at.x == 8 && (at.y != 4 || matches!(self, Ground::Ladder | Ground::Stairs))
    }

    /// The map of the start, and that of the goal.
    fn spawn(self, game: &mut Game, is_goal_blocked: bool) -> [Entity; 2] {
        let is_wall = |at| self.is_wall(at) || (is_goal_blocked && at == GOAL);
        let index = |at: IVec2| {
            if is_wall(at.as_uvec2().into()) {
                WALL
            } else {
                1
            }
        };
        let rules = rules().profile("scout", Profile::default().fog("red", 2));
        let mut floor = |offset: Vec2| {
            let tiles = NavTiles::new(TilemapType::Square, uvec2(16, 8), Vec2::splat(16.0));
            let tiles = tiles.filled(|at| Some(index(UVec2::from(at).as_ivec2())));
            game.spawn((
                tiles,
                rules.clone(),
                Transform::from_translation(offset.extend(0.0)),
            ))
        };
        let maps = match self {
            Ground::OneMap | Ground::Ladder => [floor(Vec2::ZERO); 2],
            Ground::Stairs => [floor(Vec2::ZERO), floor(UPSTAIRS)],
            Ground::Chunks => {
                let map = game.spawn((rules.chunked(), Transform::default()));
                (0..2).for_each(|x| _ = game.chunk((Source::Array, map), (8, ivec2(x, 0)), index));
                [map; 2]
            }
        };
        if matches!(self, Ground::Ladder | Ground::Stairs) {
            game.spawn(NavLink::between((maps[0], tile(7, 4)), (maps[1], tile(9, 4))).cost(2.0));
        }
        maps
    }
}

/// The combinations that fail with a reason. A walker knows no links.
fn refusal((ground, to, with, _): (Ground, To, Extra, Kind)) -> Option<NavError> {
    match (ground, to, with) {
        (Ground::Stairs, _, Extra::Walker) if to.is_searched() => Some(NoPath::GoalOffMap.into()),
        (Ground::Ladder, _, Extra::Walker) if to.is_searched() => Some(NoPath::Unreachable.into()),
        _ => None,
    }
}

fn destination(
    game: &mut Game,
    (ground, to, with, _): (Ground, To, Extra, Kind),
    [near, far]: [Entity; 2],
) -> Destination {
    let decoy = if with == Extra::OrClosest {
        GOAL
    } else {
        tile(15, 7)
    };
    let (goal, beyond) = (game.centre(far, GOAL), game.centre(far, decoy));
    let mut thing = |at: Vec2| game.spawn(Transform::from_translation(at.extend(0.0)));
    let plain = match to {
        To::Tile => GOAL.into(),
        To::Point => Destination::point(goal),
        To::Nearest => Destination::nearest([decoy, GOAL]),
        To::Entity => Destination::entity(thing(goal)),
        To::NearestEntity => Destination::nearest_entity([thing(beyond), thing(goal)]),
        To::Waypoints => Destination::waypoints([WAYPOINT, GOAL]),
        To::Patrol => Destination::patrol([WAYPOINT, GOAL]),
        To::Field => Destination::field(game.spawn(NavField::new(far, GOAL))),
        To::Flee => Destination::flee(game.spawn(NavField::new(near, tile(0, 1)))),
        To::Explore => Destination::explore(),
        To::Along => {
            let to = Destination::from(GOAL).on(far);
            Destination::along(&game.ask(|it| it.path(near, START, to.clone())).unwrap())
        }
    };
    let plain = if ground == Ground::Stairs && !matches!(to, To::Field | To::Flee | To::Along) {
        plain.on(far)
    } else {
        plain
    };
    match with {
        Extra::Beside => plain.beside(),
        Extra::Within => plain.within(2),
        Extra::InSight => plain.in_sight(2..=3),
        Extra::Claim => plain.claim(),
        Extra::OrClosest => plain.or_closest(),
        Extra::Limit => plain.limit(if to == To::Flee { 18.0 } else { 60.0 }),
        Extra::Under if to == To::Along => plain.under(Terms::default().dearer([GOAL], 1.0)),
        Extra::Under => plain.under(
            Terms::default().blocked((0..8).map(|y| tile(12, y)).filter(|&it| is_forbidden(it))),
        ),
        Extra::Smoothed => plain.smoothed(),
        _ => plain,
    }
}

impl Cell {
    fn spawn(game: &mut Game, name: (Ground, To, Extra, Kind), maps: [Entity; 2]) -> Self {
        let (_, to, with, kind) = name;
        let destination = destination(game, name, maps);
        let agent = game.agent_of(kind, maps[0], START, destination);
        let mut entity = game.edit(agent);
        entity.insert((
            Counts::default(),
            NavProfile::new(if to == To::Explore { "scout" } else { "" }),
        ));
        match with {
            Extra::Algorithm => entity.insert(NavAlgorithm(Algorithm::Dijkstra)),
            Extra::Walker => entity.insert(NavAlgorithm(Algorithm::Tremaux)),
            Extra::Priority => entity.insert(NavPriority),
            _ => &mut entity,
        };
        Self {
            name,
            agent,
            far: maps[1],
            last_position: game.position(agent),
            jumps: 0,
        }
    }

    /// In tiles, on whichever map it is on.
    fn place(&self, game: &Game) -> Vec2 {
        let map = game.get::<NavAgent>(self.agent).0;
        (game.position(self.agent) - game.position(map)) / 16.0
    }

    /// What has gone wrong in the last frame.
    fn watch(&mut self, game: &Game) -> Option<String> {
        let ((ground, to, with, kind), place) = (self.name, self.place(game));
        let moved = game.position(self.agent).distance(std::mem::replace(
            &mut self.last_position,
            game.position(self.agent),
        ));
        self.jumps += usize::from(moved > 0.3 * 16.0);
        let under = TilePos::from(place.round().as_uvec2());
        let is_flying = kind == Kind::Manual && ground == Ground::Ladder;
        // A smoothed run may touch a tile's corner.
        let is_inside = (place - place.round()).abs().max_element() < 0.49;
        let is_astray = (ground.is_wall(under) && !is_flying)
            || (with == Extra::Under && to.is_searched() && is_forbidden(under));
        let is_off_map = !Rect::new(-0.5, -0.5, 15.5, 7.5).contains(place);
        ((is_astray && is_inside)
            || is_off_map
            || self.jumps > game.get::<Counts>(self.agent).links)
            .then(|| format!("astray at {place}"))
    }

    fn is_done(&self, game: &Game) -> bool {
        matches!(
            game.status(self.agent),
            NavStatus::Arrived | NavStatus::Failed(_)
        ) || (self.name.1 == To::Patrol && game.get::<Counts>(self.agent).waypoints >= 3)
    }

    /// Whether it has ended as it should.
    fn has_succeeded(&self, game: &Game) -> bool {
        let ((_, to, with, _), status) = (self.name, game.status(self.agent));
        if let Some(reason) = refusal(self.name) {
            return status == NavStatus::Failed(reason);
        }
        let (gap, counts) = (
            self.place(game).distance(vec2(13.0, 4.0)),
            game.get::<Counts>(self.agent),
        );
        let is_on_far_map = game.get::<NavAgent>(self.agent).0 == self.far;
        let has_arrived = is_on_far_map
            && status == NavStatus::Arrived
            && game
                .heard(self.agent)
                .iter()
                .filter(|it| matches!(it, Heard::Arrived(_)))
                .count()
                == 1;
        match (to, with) {
            (To::Explore, _) => {
                status == NavStatus::Failed(NavError::AllExplored)
                    && game.get::<NavFog>(self.far).is_explored("red", tile(15, 7))
            }
            (To::Flee, _) => has_arrived && self.place(game).x > 9.5,
            (To::Field | To::Along, _) => has_arrived && gap < 0.1,
            (To::Patrol, _) => is_on_far_map && counts.waypoints >= 3,
            (To::Waypoints, _) if counts.waypoints != 2 - usize::from(with == Extra::OrClosest) => {
                false
            }
            (_, Extra::OrClosest) => {
                status == NavStatus::Failed(NoPath::GoalBlocked.into())
                    && is_on_far_map
                    && gap < 1.1
            }
            (_, Extra::Beside) => has_arrived && (0.85..1.15).contains(&gap),
            (_, Extra::Within) => has_arrived && (1.3..2.15).contains(&gap),
            (_, Extra::InSight) => has_arrived && (1.3..3.1).contains(&gap),
            // A walker does not know that a step is its last, so a disc brakes only on the goal.
            (_, Extra::Walker) => has_arrived && gap < 0.3,
            _ => has_arrived && gap < 0.11,
        }
    }
}

fn new_game() -> Game {
    let mut game = Game::new().with_own_movement();
    game.use_one_thread();
    game.add_observer(|on: On<LinkEntered>, mut counts: Query<&mut Counts>| {
        counts.get_mut(on.entity).unwrap().links += 1
    });
    game.add_observer(|on: On<WaypointReached>, mut counts: Query<&mut Counts>| {
        counts.get_mut(on.entity).unwrap().waypoints += 1
    });
    game
}

/// Runs the cells until all are done, and returns what has gone wrong.
fn run(
    game: &mut Game,
    cells: &mut [Cell],
    mut before: impl FnMut(&mut Game, &mut [Cell], usize),
) -> Vec<String> {
    let mut faults = Vec::new();
    for frame in 0..8000 {
        before(game, cells, frame);
        game.update();
        faults.extend(cells.iter_mut().filter_map(|it| {
            it.watch(game)
                .map(|fault| format!("{:?}: {fault}", it.name))
        }));
        if !faults.is_empty() || cells.iter().all(|it| it.is_done(game)) {
            break;
        }
    }
    if faults.is_empty() {
        game.frames(20);
        let failed = cells.iter().filter(|it| !it.has_succeeded(game));
        faults.extend(failed.map(|it| {
            format!(
                "{:?}: {:?} at {}",
                it.name,
                game.status(it.agent),
                it.place(game)
            )
        }));
    }
    faults
}

fn try_every_order(ground: Ground) {
    use To::*;
    let mut faults = Vec::new();
    for to in [
        Tile,
        Point,
        Nearest,
        Entity,
        NearestEntity,
        Waypoints,
        Patrol,
        Field,
        Flee,
        Explore,
        Along,
    ] {
        let mut game = new_game();
        let names = OPTIONS
            .into_iter()
            .flat_map(|with| ALL_KINDS.map(|kind| (ground, to, with, kind)));
        let maps = Vec::from_iter(names.map(|it| {
            (
                it,
                ground.spawn(&mut game, it.2 == Extra::OrClosest && to.is_searched()),
            )
        }));
        game.update();
        let mut cells = Vec::from_iter(
            maps.into_iter()
                .map(|(name, maps)| Cell::spawn(&mut game, name, maps)),
        );
        faults.extend(run(&mut game, &mut cells, |_, _, _| {}));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn on_one_map() {
    try_every_order(Ground::OneMap);
}

#[test]
fn on_chunks() {
    try_every_order(Ground::Chunks);
}

#[test]
fn over_a_link_within_a_map() {
    try_every_order(Ground::Ladder);
}

#[test]
fn over_a_link_to_another_map() {
    try_every_order(Ground::Stairs);
}

#[test]
fn the_kind_of_motion_can_change_in_mid_walk() {
    let mut faults = Vec::new();
    // An agent is in mid-step at the first of these frames, and at the link at the second.
    for (ground, when) in [
        Ground::OneMap,
        Ground::Chunks,
        Ground::Ladder,
        Ground::Stairs,
    ]
    .into_iter()
    .flat_map(|it| [(it, 12), (it, 45)])
    {
        for second in ALL_KINDS {
            let mut game = new_game();
            let maps = ALL_KINDS.map(|_| ground.spawn(&mut game, false));
            game.update();
            let names = ALL_KINDS.map(|first| (ground, To::Waypoints, Extra::Nothing, first));
            let mut cells = Vec::from_iter(
                names
                    .into_iter()
                    .zip(maps)
                    .map(|(name, maps)| Cell::spawn(&mut game, name, maps)),
            );
            let found = run(&mut game, &mut cells, |game, cells, frame| {
                for cell in cells.iter_mut().filter(|_| frame == when) {
                    assert_eq!(game.status(cell.agent), NavStatus::Moving);
                    game.set_kind(cell.agent, second);
                    let first = std::mem::replace(&mut cell.name.3, second);
                    if second == Kind::Body && first != second {
                        // A body starts on the centre of its tile.
                        cell.last_position = (cell.last_position / 16.0).round() * 16.0;
                    }
                }
            });
            faults.extend(found.into_iter().map(|it| format!("at frame {when}, {it}")));
            for cell in &cells {
                assert!(
                    !game
                        .heard(cell.agent)
                        .iter()
                        .any(|it| matches!(it, Heard::Failed(_))),
                    "{:?}",
                    cell.name
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
