//! How side-view agents move from frame to frame.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::prelude::*;
use rand_pcg::Pcg64;

use super::model::Body;
use super::{AIR, Level, PLANK, ROCK, SPEED, TILE, game_with, imp, rules, tile_at};
use crate::support::game::{Game, Heard, tile};

const GAP: [&str; 7] = [
    "............",
    "............",
    "............",
    "#####..#####",
    "#####..#####",
    "#####.......",
    "############",
];

/// Agents get random orders while tiles are dug and built. Returns how many arrived, and how many frames they spent in the air.
fn storm(seed: u64, rate: f32, is_solid: bool) -> [usize; 2] {
    let (mut rng, mut game) = (Pcg64::seed_from_u64(seed), Game::at_60());
    game.set_frame_rate(rate.into());
    let (mut level, body) = (
        Level::random(ivec2(40, 22), &mut rng),
        Body::random(&mut rng),
    );
    (0..40).for_each(|x| level.set(ivec2(x, 0), ROCK));
    let (map, size) = (
        game.level(&level, rules(body.view())),
        Vec2::from(body.size),
    );
    let cells = Vec::from_iter(level.places().filter(|&it| body.stands(&level, it)));
    let agents = Vec::from_iter(
        (0..if is_solid { 4 } else { 16 })
            .map(|_| game.jumper(map, tile_at(*cells.choose(&mut rng).unwrap()))),
    );
    for &agent in &agents {
        game.set_speed(agent, body.speed);
        game.set_solid(agent, is_solid);
    }
    game.frames(2);
    let (mut before, mut aloft) = (
        Vec::from_iter(agents.iter().map(|&it| game.position(it))),
        0,
    );
    for frame in 0..(16.0 * rate) as usize {
        let is_calm = frame as f32 > 13.0 * rate;
        for &agent in &agents {
            if is_calm {
                game.edit(agent).remove::<Destination>();
            } else if game.status(agent) != NavStatus::Moving
                && rng.random_bool(f64::from(4.0 / rate))
                || rng.random_bool(f64::from(0.15 / rate))
            {
                let range = game.standing_on(agent).map(|from| {
                    game.ask(|ask| ask.range(map, from, 30.0, &Terms::NONE))
                        .unwrap()
                });
                game.order(agent, range.unwrap().tiles().choose(&mut rng).unwrap().0);
            }
        }
        if !is_calm && rng.random_bool(f64::from(8.0 / rate)) {
            // The edits are aimed at the agents.
            let near = (*before.choose(&mut rng).unwrap() / TILE)
                .round()
                .as_ivec2();
            let (at, index) = (
                near + ivec2(rng.random_range(-2..=2), rng.random_range(-2..=2)),
                *[AIR, AIR, AIR, ROCK, PLANK].choose(&mut rng).unwrap(),
            );
            let is_on_body = before.iter().any(|it| {
                (it / TILE - at.as_vec2())
                    .abs()
                    .cmplt((size + 1.0) / 2.0 + f32::from(is_solid))
                    .all()
            });
            if level.get(at).is_some() && at.y > 0 && !(index == ROCK && is_on_body) {
                level.set(at, index);
                game.set_tile(map, tile_at(at), index);
            }
        }
        game.update();
        for (&agent, before) in agents.iter().zip(&mut before) {
            let (now, kind) = (game.position(agent), game.kind_of(agent));
            let context = || {
                format!(
                    "seed {seed} at {rate}, frame {frame}: {kind:?} from {} to {}, {:?}, {body:?}",
                    *before / TILE,
                    now / TILE,
                    game.status(agent)
                )
            };
            assert_eq!(level.rock_in(now, size).next(), None, "{}", context());
            let moved = (now - *before).abs() / TILE * rate;
            assert!(
                is_solid || (moved.x <= body.speed + 0.01 * rate && moved.y < 55.0),
                "{}",
                context()
            );
            aloft += usize::from(matches!(kind, MoveKind::Jump | MoveKind::Fall));
            *before = now;
        }
    }
    for &agent in &agents {
        let (at, kind) = (game.standing_on(agent).unwrap(), game.kind_of(agent));
        assert!(
            body.stands(&level, super::place(at))
                && matches!(kind, MoveKind::Walk | MoveKind::Climb),
            "seed {seed} at {rate}: {kind:?} at {}, {body:?}",
            game.position(agent) / TILE
        );
    }
    let arrivals = agents
        .iter()
        .flat_map(|&it| game.heard(it))
        .filter(|it| matches!(it, Heard::Arrived(_)));
    [arrivals.count(), aloft]
}

#[test]
fn no_body_overlaps_rock_in_any_frame_while_tiles_are_dug_and_built() {
    for (rate, first) in [(30.0, 0), (60.0, 12), (144.0, 24)] {
        let counts =
            Vec::from_iter((first..first + 12).map(|seed| storm(seed, rate, seed % 4 == 3)));
        let [arrivals, aloft] = [0, 1].map(|nth| counts.iter().map(|it| it[nth]).sum::<usize>());
        assert!(
            arrivals > 400 && aloft as f32 > 100.0 * rate,
            "{arrivals} {aloft}"
        );
    }
}

#[test]
fn a_route_takes_its_cost_over_the_speed_and_shows_each_kind_in_turn() {
    let rows = [
        "..............",
        "..............",
        "..........H###",
        "..........H###",
        "###.......H###",
        "###.......H###",
        "#####..#######",
    ];
    for (rate, speed) in [(30.0, SPEED), (60.0, SPEED), (144.0, SPEED), (60.0, 3.0)] {
        let (mut game, map) = game_with(&rows, SideView::new(0.8, 1.6).jump(1.4).climb_speed(3.0));
        game.set_frame_rate(rate.into());
        let path = game
            .ask(|ask| ask.path(map, tile(0, 3), tile(13, 5)))
            .unwrap();
        let agent = game.jumper(map, tile(0, 3));
        game.set_speed(agent, speed);
        game.order(agent, tile(13, 5));
        let mut shown = Vec::new();
        while game.status(agent) != NavStatus::Arrived && shown.len() < 5000 {
            game.update();
            shown.push(game.kind_of(agent));
            assert_eq!(game.get::<NavMotion>(agent).facing, Dir2::X);
        }
        assert!(
            (shown.len() as f32 - path.cost() / speed * rate).abs() <= 1.0,
            "{} frames for {}",
            shown.len(),
            path.cost()
        );
        let mut planned = Vec::from_iter(path.moves().map(|it| it.kind));
        planned.dedup();
        shown.dedup();
        assert_eq!(shown, planned);
        assert!(planned.contains(&MoveKind::Jump) && planned.contains(&MoveKind::Climb));
        assert_eq!(game.entered(agent), path.remaining());
        assert_eq!(game.position(agent), vec2(13.0, 5.3) * TILE);
    }
}

#[test]
fn an_agent_whose_floor_is_dug_falls_at_its_gravity_with_or_without_an_order() {
    for (has_order, speed, is_solid) in [
        (false, SPEED, false),
        (false, 0.0, false),
        (true, 0.0, false),
        (false, SPEED, true),
        (true, 0.0, true),
    ] {
        let (mut game, map) = game_with(
            &["....", "####", "....", "....", "....", "....", "####"],
            imp(),
        );
        let agent = game.jumper(map, tile(1, 6));
        game.set_speed(agent, speed);
        game.set_solid(agent, is_solid);
        if has_order {
            game.order(agent, tile(3, 6));
        }
        game.frames(3);
        let top = game.position(agent).y;
        game.set_tile(map, tile(1, 5), AIR);
        for frame in 1..=35 {
            game.update();
            let fallen = (20.0 * (frame as f32 / 60.0).powi(2)).min(5.0);
            assert!(
                (top - game.position(agent).y - fallen * TILE).abs() < 0.01,
                "frame {frame}"
            );
            assert!(frame >= 30 || game.kind_of(agent) == MoveKind::Fall);
        }
        assert_eq!(
            (game.standing_on(agent), game.kind_of(agent)),
            (Some(tile(1, 1)), MoveKind::Walk)
        );
        assert_eq!(
            game.status(agent),
            if has_order {
                NavStatus::Failed(NoPath::Unreachable.into())
            } else {
                NavStatus::Idle
            }
        );
    }
}

#[test]
fn an_agent_is_put_on_the_ground_wherever_it_is_spawned() {
    let (mut game, map) = game_with(
        &["......", "......", "......", "......", "###.##"],
        SideView::new(0.8, 2.6),
    );
    let starts = [
        vec2(1.0, 1.0),
        vec2(1.3, 3.0),
        vec2(0.8, 12.0),
        vec2(3.0, 2.0),
    ];
    let agents = starts.map(|it| {
        game.spawn((
            Transform::from_translation((it * TILE).extend(0.0)),
            NavAgent(map),
            FollowPath::tiles_per_second(SPEED),
        ))
    });
    game.frames(90);
    for &agent in &agents[..3] {
        assert!(
            game.position(agent)
                .abs_diff_eq(vec2(1.0, 1.8) * TILE, 1e-3),
            "{}",
            game.position(agent)
        );
    }
    // The last has fallen out of the map.
    game.order(agents[3], tile(0, 1));
    game.frames(2);
    assert!(game.position(agents[3]).y < -1.3 * TILE);
    assert_eq!(
        game.status(agents[3]),
        NavStatus::Failed(NoPath::StartOffMap.into())
    );
}

#[test]
fn nothing_that_the_game_says_in_mid_air_bends_the_arc() {
    let fly = |interrupt: &dyn Fn(&mut Game, Entity)| {
        let (mut game, map) = game_with(&GAP, imp().max_fall(0.0));
        let agent = game.jumper(map, tile(0, 4));
        game.order(agent, tile(11, 4));
        game.until_kind(agent, MoveKind::Jump);
        game.frames(5);
        interrupt(&mut game, agent);
        let mut arc = Vec::new();
        while game.kind_of(agent) == MoveKind::Jump && game.position(agent).y > 4.1 * TILE {
            arc.push(game.position(agent));
            game.update();
        }
        game.frames(240);
        (arc, game.standing_on(agent).unwrap().x, game.status(agent))
    };
    let (arc, ..) = fly(&|_, _| {});
    assert!(arc.len() > 15);
    assert_eq!(
        fly(&|game, agent| game.order(agent, tile(1, 4))),
        (arc.clone(), 1, NavStatus::Arrived)
    );
    let (stopped, landing, status) =
        fly(&|game, agent| _ = game.edit(agent).remove::<Destination>());
    assert_eq!(
        (&stopped, landing >= 7, status),
        (&arc, true, NavStatus::Idle)
    );
    assert_eq!(
        fly(&|game, agent| game.set_speed(agent, 0.0)),
        (arc, landing, NavStatus::Moving)
    );
}

#[test]
fn a_wall_that_is_built_in_mid_jump_drops_the_agent_which_plans_again() {
    let mut level = Level::new(&GAP);
    let (mut game, map) = game_with(&GAP, imp());
    let agent = game.jumper(map, tile(0, 4));
    game.order(agent, tile(11, 4));
    game.until_kind(agent, MoveKind::Jump);
    for y in 4..7 {
        level.set(ivec2(7, y), ROCK);
        game.set_tile(map, tile(7, y as u32), ROCK);
    }
    game.frames(5);
    game.order(agent, tile(11, 1));
    for _ in 0..200 {
        game.update();
        assert_eq!(
            level.rock_in(game.position(agent), vec2(0.8, 0.9)).next(),
            None
        );
    }
    assert_eq!(
        (game.status(agent), game.standing_on(agent)),
        (NavStatus::Arrived, Some(tile(11, 1)))
    );
}

/// A character controller as a game would write it, in tiles and seconds.
#[derive(Component, Default)]
pub struct Controller {
    velocity: Vec2,
    /// The share of the launch velocity that its next jumps get, last first.
    weak_jumps: Vec<f32>,
    jumps: usize,
}

#[derive(Resource)]
struct Tiles(Level, Vec2);

fn control(
    agents: Query<(&NavAgent, &mut NavPath, &mut Transform, &mut Controller)>,
    (tiles, pathfinder, time): (Res<Tiles>, Pathfinder, Res<Time>),
) {
    let (Tiles(level, size), seconds) = (&*tiles, time.delta_secs());
    for (agent, mut path, mut transform, mut own) in agents {
        let mut at = transform.translation.xy() / TILE;
        let is_free = |at: Vec2| level.rock_in(at * TILE, *size).next().is_none();
        let is_grounded = own.velocity.y <= 0.0 && !is_free(at - Vec2::Y * 0.01);
        let next = path
            .next_move()
            .map(|it| (it, pathfinder.position_of(agent.0, it.to).unwrap() / TILE));
        own.velocity.x = 0.0;
        if let Some((step, to)) = next {
            let is_at_start =
                (pathfinder.position_of(agent.0, step.from).unwrap() / TILE).distance(at) < 0.02;
            if step.kind == MoveKind::Jump && is_grounded && is_at_start {
                own.velocity.y = step.launch.y / TILE * own.weak_jumps.pop().unwrap_or(1.0);
                own.jumps += 1;
            }
            let most = if step.kind == MoveKind::Walk {
                SPEED
            } else {
                step.launch.x.abs() / TILE
            };
            own.velocity.x = ((to.x - at.x) / seconds).clamp(-most, most);
            if is_grounded && to.distance(at) < 0.02 {
                path.advance();
            }
        }
        own.velocity.y -= 40.0 * seconds;
        for axis in 0..2 {
            let by = Vec2::AXES[axis] * own.velocity * seconds / 64.0;
            for _ in 0..64 {
                if is_free(at + by) {
                    at += by;
                } else {
                    own.velocity[axis] = 0.0;
                }
            }
        }
        transform.translation = (at * TILE).extend(0.0);
    }
}

fn controlled(level: &Level, (body, size): (SideView, Vec2), rate: f64) -> (Game, Entity) {
    let mut game = Game::at_60();
    game.set_frame_rate(rate);
    game.insert_resource(Tiles(level.clone(), size))
        .add_systems(
            Update,
            control.after(NavSystems::Plan).before(NavSystems::Follow),
        );
    let map = game.level(level, rules(body));
    (game, map)
}

#[test]
fn a_games_own_controller_makes_its_jumps_from_the_launch_velocity() {
    let (mut jumps, mut misses) = (0, 0);
    for seed in 0..24 {
        let mut rng = Pcg64::seed_from_u64(seed);
        let mut level = Level::random(ivec2(40, 16), &mut rng);
        level
            .tiles
            .iter_mut()
            .filter(|it| **it != ROCK)
            .for_each(|it| *it = AIR);
        (0..40).for_each(|x| level.set(ivec2(x, 0), ROCK));
        let size = [vec2(0.7, 0.7), vec2(0.8, 1.6)][seed as usize % 2];
        let (mut game, map) = controlled(
            &level,
            (SideView::new(size.x, size.y).jump(3.4), size),
            [60.0, 144.0][seed as usize / 12],
        );
        let Ok(range) = game.ask(|ask| ask.range(map, tile(20, 1), 60.0, &Terms::NONE)) else {
            panic!()
        };
        let [from, to] = [0, 1].map(|nth| {
            range
                .tiles()
                .max_by_key(|it| (it.0.y * nth, it.0.x))
                .unwrap()
                .0
        });
        let Ok(path) = game.ask(|ask| ask.path(map, from, to)) else {
            continue;
        };
        let agent = game.jumper(map, from);
        game.edit(agent)
            .remove::<FollowPath>()
            .insert((Controller::default(), Destination::from(to)));
        game.until_arrived(agent);
        let planned = path.moves().filter(|it| it.kind == MoveKind::Jump).count();
        jumps += planned;
        misses += game.get::<Controller>(agent).jumps.abs_diff(planned);
    }
    assert!(jumps > 30 && misses == 0, "{misses} of {jumps}");
}

#[test]
fn a_controller_that_misses_plans_again_from_where_it_lands() {
    let level = Level::new(&[
        "..........",
        "..........",
        "..........",
        "####..####",
        "####..####",
        "##########",
    ]);
    // It falls into the pit, hardly leaves the ground at the pit's wall, or never leaves it.
    for weak_jumps in [vec![0.5], vec![0.3, 0.6, 0.5], vec![0.0, 0.5]] {
        let (mut game, map) = controlled(&level, (imp(), vec2(0.8, 0.9)), 60.0);
        let (agent, count) = (game.jumper(map, tile(0, 3)), weak_jumps.len());
        game.edit(agent).remove::<FollowPath>().insert((
            Controller {
                weak_jumps,
                ..default()
            },
            Destination::tile(9, 3),
        ));
        game.until_arrived(agent);
        assert_eq!(game.get::<Controller>(agent).jumps, count + 1);
        assert!(game.count(agent, Heard::Found) >= 2);
        assert!(
            game.heard(agent)
                .iter()
                .all(|it| !matches!(it, Heard::Failed(_))),
            "{:?}",
            game.heard(agent)
        );
    }
}

#[test]
fn a_controller_that_runs_on_and_never_takes_off_plans_again() {
    let level = Level::new(&[
        "..........",
        "..........",
        "......####",
        "..........",
        "##########",
    ]);
    let (mut game, map) = controlled(&level, (imp(), vec2(0.8, 0.9)), 60.0);
    let agent = game.jumper(map, tile(0, 1));
    let controller = Controller {
        weak_jumps: vec![0.0],
        ..default()
    };
    game.edit(agent)
        .remove::<FollowPath>()
        .insert((controller, Destination::tile(9, 3)));
    game.until_arrived(agent);
    assert_eq!(game.get::<Controller>(agent).jumps, 2);
}

#[test]
fn a_game_may_reach_a_jump_and_fly_off_in_one_long_frame() {
    let (mut game, map) = game_with(&["........", "........", "........", "###..###"], imp());
    let agent = game.jumper(map, tile(0, 1));
    game.edit(agent)
        .remove::<FollowPath>()
        .insert(Destination::tile(7, 1));
    game.frames(3);
    while game.get::<NavPath>(agent).next_move().unwrap().kind == MoveKind::Walk {
        let to = game.get::<NavPath>(agent).next().unwrap();
        let mut position = game.centre(map, to);
        game.world_mut()
            .get_mut::<NavPath>(agent)
            .unwrap()
            .advance();
        if game.get::<NavPath>(agent).next_move().unwrap().kind == MoveKind::Jump {
            position += vec2(0.6, 1.1) * TILE;
        }
        game.world_mut()
            .get_mut::<Transform>(agent)
            .unwrap()
            .translation = position.extend(1.0);
        game.update();
    }
    assert_eq!(
        (game.status(agent), game.kind_of(agent)),
        (NavStatus::Moving, MoveKind::Jump)
    );
    assert_eq!(game.count(agent, Heard::Found), 1);
}

#[test]
fn a_body_that_the_game_throws_with_no_order_shows_a_jump_and_then_a_fall() {
    let level = Level::new(&["....", "....", "....", "....", "####"]);
    let (mut game, map) = controlled(&level, (imp(), vec2(0.8, 0.9)), 60.0);
    let agent = game.jumper(map, tile(1, 1));
    game.edit(agent)
        .remove::<FollowPath>()
        .insert(Controller::default());
    game.frames(20);
    game.world_mut()
        .get_mut::<Controller>(agent)
        .unwrap()
        .velocity
        .y = 12.0;
    let mut kinds = Vec::from_iter((0..60).map(|_| {
        game.update();
        game.kind_of(agent)
    }));
    kinds.dedup();
    assert_eq!(kinds, [MoveKind::Jump, MoveKind::Fall, MoveKind::Walk]);
}

#[test]
fn a_body_that_is_put_in_the_air_falls_from_under_a_ceiling_beside_a_wall_and_at_the_maps_edge() {
    let rows = ["######", ".....#", ".....#", ".....#", ".....#", "######"];
    let (mut game, map) = game_with(&rows, SideView::new(0.8, 1.6));
    for at in [vec2(2.0, 4.0), vec2(4.2, 3.0), vec2(-0.2, 3.0)] {
        let agent = game.jumper(map, tile(0, 1));
        game.edit(agent)
            .insert(Transform::from_translation((at * TILE).extend(0.0)));
        game.frames(60);
        assert!(
            (game.position(agent).y / TILE - 1.3).abs() < 1e-3,
            "{at}: {}",
            game.position(agent)
        );
    }
    let parked = game.jumper(map, tile(0, 1));
    game.edit(parked).insert((
        Transform::from_xyz(f32::MAX, -1e14, 0.0),
        Destination::tile(2, 1),
    ));
    game.frames(5);
    assert!(matches!(game.status(parked), NavStatus::Failed(_)));
}

#[test]
fn a_wind_neither_ends_a_jump_nor_slows_a_fall() {
    let mut rows = vec![".........."; 8];
    rows.push("####..####");
    let (mut game, map) = game_with(&rows, imp());
    let [jumper, faller] = [tile(0, 1), tile(7, 8)].map(|it| game.jumper(map, it));
    game.order(jumper, tile(9, 1));
    for frame in 0..150 {
        for agent in [jumper, faller] {
            if matches!(game.kind_of(agent), MoveKind::Jump | MoveKind::Fall) {
                game.world_mut()
                    .get_mut::<Transform>(agent)
                    .unwrap()
                    .translation
                    .x += 0.3;
            }
        }
        game.update();
        // A fall of seven tiles takes 0.6 s.
        assert!(frame < 40 || game.position(faller).y < TILE);
    }
    assert_eq!(game.status(jumper), NavStatus::Arrived);
}
