//! Linked and stacked floors are one world, for every order and every question.

mod climbing;
mod flattened;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::{Source, at};
use crate::support::game::{ALL_KINDS, Game, Heard, Kind, MOVED_KINDS, WALL, rules, tile};
use crate::warnings::logged;

const STAIRS: u32 = 10;
const RAMP: u32 = 11;
const AIR: u32 = 12;
/// The height of a floor.
const STOREY: f32 = 40.0;

fn stacking_rules() -> NavMap {
    (rules().stairs(STAIRS).ramp(RAMP).air(AIR))
        .profile("bat", Profile::default().flying().block(WALL))
        .profile("giant", Profile::default().size(2))
        .profile("scout", Profile::default().fog("red", 2))
}

impl Game {
    /// Floors from the bottom up. In their tile text, `S` is stairs, `R` a ramp and `_` open air.
    fn tower<const N: usize>(&mut self, floors: [&str; N]) -> ([Entity; N], Entity) {
        let mut height = -STOREY;
        let maps = floors.map(|text| {
            let rows = Vec::from_iter(text.split('/').map(str::as_bytes));
            let texture = |at: TilePos| match rows[at.y as usize][at.x as usize] {
                b'#' => WALL,
                b'S' => STAIRS,
                b'R' => RAMP,
                b'_' => AIR,
                _ => 1,
            };
            let size = uvec2(rows[0].len() as u32, rows.len() as u32);
            let tiles = NavTiles::new(TilemapType::Square, size, Vec2::splat(16.0))
                .filled(|at| Some(texture(at)));
            height += STOREY;
            self.spawn((
                tiles,
                stacking_rules(),
                Transform::from_xyz(0.0, 0.0, height),
            ))
        });
        let stack = self.spawn(NavFloors::new(maps));
        self.update();
        (maps, stack)
    }

    /// Two maps of `.....` at the same place, with a link at their east ends.
    fn linked_pair(&mut self) -> [Entity; 2] {
        let maps = [(); 2].map(|()| self.map("....."));
        self.spawn(NavLink::between(
            (maps[0], tile(4, 0)),
            (maps[1], tile(4, 0)),
        ));
        maps
    }

    fn item(&mut self, map: Entity, at: TilePos) -> Entity {
        let place = Transform::from_translation(self.ground(map, at));
        self.spawn((place, NavTag::new("item"), OnFloor(map)))
    }
}

#[test]
fn a_hauler_goes_upstairs_to_an_item_that_is_there() {
    type Placing = fn(&mut EntityWorldMut, Entity);
    let placings: [Placing; 3] = [
        |item, map| _ = item.insert(ChildOf(map)),
        |item, map| _ = item.insert(OnFloor(map)),
        |item, map| _ = item.insert(NavObstacle::new(map)),
    ];
    let orders: [fn(Entity) -> Destination; 3] = [
        Destination::entity,
        |it| Destination::nearest_entity([it]),
        |_| Destination::nearest_tagged("item"),
    ];
    for (kind, place, order) in ALL_KINDS.into_iter().flat_map(|kind| {
        placings
            .into_iter()
            .flat_map(move |place| orders.map(|order| (kind, place, order)))
    }) {
        let mut game = Game::new().with_own_movement();
        let [below, above] = game.linked_pair();
        let item = game.spawn((Transform::default(), NavTag::new("item")));
        place(&mut game.edit(item), above);
        let hauler = game.agent_of(kind, below, tile(1, 0), order(item).beside());
        game.until_arrived(hauler);
        assert_eq!(game.whereabouts(hauler), (above, tile(1, 0)), "{kind:?}");
    }
}

#[test]
fn an_entity_that_names_no_floor_is_reported() {
    let mut game = Game::new();
    let [below, _] = game.linked_pair();
    let item = game.spawn(Transform::default());
    game.agent(below, tile(2, 0), Destination::entity(item));
    assert!(logged(|| game.frames(3)).contains("names none"));
}

#[test]
fn questions_agree_with_an_agent_that_crosses_by_an_upper_floor() {
    let mut game = Game::new();
    let ([ground, bridge], _) = game.tower([".S#S.", "#S.S#"]);
    let (from, to) = (tile(0, 0), tile(4, 0));
    let field = game.spawn(NavField::new(ground, to));
    game.frames(2);
    assert!(game.ask(|ask| ask.reaches(ground, from, to)));
    let range = game
        .ask(|ask| ask.range(ground, from, 9.0, &Terms::NONE))
        .unwrap();
    assert_eq!(
        (range.cost(to), range.cost_on(bridge, tile(2, 0))),
        (Some(6.0), Some(3.0))
    );
    assert_eq!((range.tiles().count(), range.places().count()), (4, 7));
    assert_eq!(game.ask(|ask| ask.distance(field, from)), Ok(6.0));
    let path = game.ask(|ask| ask.path(ground, from, to)).unwrap();
    assert!(path.leaves_map() && path.cost() == 6.0);
    let kept = range.route(ground, to).unwrap().into_path();
    for order in [
        to.into(),
        Destination::field(field),
        Destination::along(&path),
        Destination::along(&kept),
    ] {
        let agent = game.agent(ground, from, order);
        game.until_arrived(agent);
        assert_eq!(game.entered(agent), [1, 1, 2, 3, 3, 4].map(|x| tile(x, 0)));
    }
}

#[test]
fn a_route_gives_its_total_and_its_links() {
    let mut game = Game::new();
    let [below, above] = [(); 2].map(|()| game.map("....."));
    let link = game.spawn(NavLink::between((below, tile(4, 0)), (above, tile(4, 0))).cost(10.0));
    game.update();
    let route = game
        .ask(|ask| ask.route(below, tile(0, 0), Destination::tile(1, 0).on(above)))
        .unwrap();
    assert_eq!(
        (route.cost(), route[0].1.cost(), route[1].1.cost()),
        (17.0, 4.0, 3.0)
    );
    let links = route
        .links()
        .iter()
        .map(|it| (it.link, it.from_map, it.to_map, it.cost));
    assert_eq!(Vec::from_iter(links), [(link, below, above, 10.0)]);
}

#[test]
fn a_bat_flies_up_a_shaft_by_rule() {
    let mut game = Game::at_60();
    let [open, shaft] = [".", "_"].map(|it| vec![it.repeat(14); 14].join("/"));
    let mut floors = [shaft.as_str(); 20];
    floors[0] = &open;
    let (maps, _) = game.tower(floors);
    let to = Destination::tile(13, 0).on(maps[19]);
    let [bat, dwarf] =
        [(); 2].map(|()| game.agent_3d(Kind::Stepped, (maps[0], tile(0, 0)), 0.0, to.clone()));
    game.edit(bat).insert(NavProfile::new("bat"));
    game.until_arrived(bat);
    assert_eq!(
        (game.entered(bat).len(), game.translation(bat).z),
        (13 + 19, 19.0 * STOREY)
    );
    assert!(matches!(game.status(dwarf), NavStatus::Failed(_)));
}

#[test]
fn haulers_claim_the_nearest_items_on_any_floor() {
    let mut game = Game::at_60();
    let row = format!("S{}", ".".repeat(30));
    let (maps, _) = game.tower([&*row; 3]);
    // Enough items lie far off that the choice starts with a survey.
    (0..400).for_each(|nth| _ = game.item(maps[nth % 3], tile(30, 0)));
    let near = [(0, 9), (1, 1), (2, 2)].map(|(floor, x)| game.item(maps[floor], tile(x, 0)));
    let haulers = [(); 3].map(|()| {
        game.agent(
            maps[0],
            tile(1, 0),
            Destination::nearest_tagged("item").claim(),
        )
    });
    game.frames(200);
    let mut chosen = haulers.map(|it| game.get::<Destination>(it).chosen().unwrap());
    for (hauler, item) in haulers.into_iter().zip(chosen) {
        assert_eq!(game.status(hauler), NavStatus::Arrived);
        assert_eq!(game.get::<NavAgent>(hauler).0, game.get::<OnFloor>(item).0);
    }
    chosen.sort_by_key(|item| near.iter().position(|it| it == item));
    assert_eq!(chosen, near);
}

#[test]
fn a_chaser_follows_an_item_that_is_carried_to_another_floor() {
    let mut game = Game::at_60();
    let (maps, _) = game.tower(["S......."; 3]);
    let carrier = game.agent(maps[0], tile(2, 0), Destination::tile(7, 0).on(maps[2]));
    let item = game.spawn((Transform::default(), OnFloor(maps[0]), ChildOf(carrier)));
    let chaser = game.agent(maps[0], tile(7, 0), Destination::entity(item));
    game.frames(400);
    assert_eq!(game.whereabouts(chaser), (maps[2], tile(7, 0)));
}

#[test]
fn a_hen_flees_up_the_stairs_and_a_scout_explores_every_floor() {
    for kind in MOVED_KINDS {
        let mut game = Game::at_60();
        let (maps, _) = game.tower([".....S", "S....S", "S....."]);
        let threat = game.spawn(NavField::new(maps[0], tile(0, 0)));
        let hen = game.agent_of(kind, maps[0], tile(2, 0), Destination::flee(threat));
        game.until_arrived(hen);
        assert_eq!(game.whereabouts(hen), (maps[2], tile(5, 0)), "{kind:?}");
        game.edit(hen)
            .insert((NavProfile::new("scout"), Destination::explore()));
        game.frames(600);
        assert_eq!(game.status(hen), NavStatus::Failed(NavError::AllExplored));
        assert!(
            maps.iter()
                .all(|&it| game.get::<NavFog>(it).is_explored("red", tile(0, 0)))
        );
    }
}

#[test]
fn a_crowd_with_one_goal_on_another_floor_shares_its_search() {
    let work = |count: u32| {
        let mut game = Game::at_60();
        let floor = format!("S{}/{}", ".".repeat(95), vec![".".repeat(96); 95].join("/"));
        let (maps, _) = game.tower([&*floor; 3]);
        game.until_idle();
        let to = Destination::tile(90, 90).on(maps[2]);
        let agents = Vec::from_iter(
            (0..count)
                .map(|nth| game.agent(maps[0], tile(40 + nth % 40, 50 + nth / 40), to.clone())),
        );
        let mut work = 0.0;
        while work == 0.0
            || agents
                .iter()
                .any(|&it| game.status(it) == NavStatus::Planning)
        {
            game.update();
            work += game.measured(&NavDiagnostics::WORK);
        }
        assert!(agents.iter().all(|&it| game.count(it, Heard::Found) == 1));
        work
    };
    let (one, many) = (work(1), work(400));
    assert!(many < 200.0 * one, "{one} {many}");
}

#[test]
fn a_group_gathers_on_another_floor() {
    for kind in [Kind::Body, Kind::Round] {
        let mut game = Game::at_60();
        let (maps, _) = game.tower(["S..../...../...../....."; 3]);
        let agents = [0, 1, 2, 3]
            .map(|nth| game.agent_of(kind, maps[nth as usize % 2], tile(3, nth), tile(3, nth)));
        game.update();
        game.world_mut()
            .commands()
            .send_group(agents, Destination::tile(3, 2).on(maps[2]));
        game.frames(600);
        for agent in agents {
            let (map, at) = game.whereabouts(agent);
            assert_eq!(
                (game.status(agent), map),
                (NavStatus::Arrived, maps[2]),
                "{kind:?}"
            );
            assert!(
                at.x.abs_diff(3) <= 1 && at.y.abs_diff(2) <= 1,
                "{kind:?} {at:?}"
            );
        }
    }
}

#[test]
fn chunked_floors_are_joined_while_their_stairs_are_loaded() {
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let maps = [0.0, STOREY]
            .map(|z| game.spawn((stacking_rules().chunked(), Transform::from_xyz(0.0, 0.0, z))));
        let load = |game: &mut Game, map, x| {
            game.chunk((Source::Array, map), (8, ivec2(x, 0)), |at| {
                if at == ivec2(-5, 2) { STAIRS } else { 1 }
            })
        };
        [(0, 0), (0, -1), (1, 0)]
            .into_iter()
            .for_each(|(floor, x)| _ = load(&mut game, maps[floor], x));
        game.spawn(NavFloors::new(maps));
        game.update();
        let reaches = |game: &mut Game| {
            game.ask(|ask| ask.reaches_across(maps[0], at(3, 3), (maps[1], at(4, 4))))
        };
        let agent = game.agent_3d(
            kind,
            (maps[0], at(3, 3)),
            1.0,
            Destination::from(at(4, 4)).on(maps[1]),
        );
        game.frames(3);
        assert!(!reaches(&mut game));
        let landing = load(&mut game, maps[1], -1);
        game.until_arrived(agent);
        assert!(reaches(&mut game));
        assert_eq!(
            (game.whereabouts(agent), game.translation(agent).z),
            ((maps[1], at(4, 4)), STOREY + 1.0),
            "{kind:?}"
        );
        game.despawn(landing);
        game.update();
        assert!(!reaches(&mut game));
    }
}

#[test]
fn a_chunk_of_solid_rock_may_be_loaded_at_any_time() {
    let mut game = Game::at_60();
    let maps = [(); 2].map(|()| game.spawn((stacking_rules().chunked(), Transform::default())));
    for map in maps {
        game.chunk((Source::Array, map), (32, IVec2::ZERO), |at| {
            if at == IVec2::ONE { STAIRS } else { 2 }
        });
    }
    game.spawn(NavFloors::new(maps));
    game.insert_resource(NavBudget {
        work: 100,
        searches: 1,
    });
    for x in 2..40 {
        game.update();
        game.chunk((Source::Array, maps[0]), (32, ivec2(x, 0)), |_| WALL);
    }
    game.insert_resource(NavBudget::default()).update();
    game.until_idle();
    let route =
        game.ask(|ask| ask.route(maps[0], tile(1, 30), Destination::tile(30, 1).on(maps[1])));
    assert_eq!(route.unwrap().cost(), 28.0 * 2.0 + 2.0 + 29.0 * 2.0);
}
