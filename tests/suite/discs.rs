//! Round agents, alone: where they go and how they move.

mod battles;
mod chases;
mod groups;
mod mishaps;
mod orders;
mod physics;
mod throngs;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::format::{read_map, read_scenarios};
use bevy_tilenav::grid::Layout;
use bevy_tilenav::prelude::*;

use crate::public_maps::folder;
use crate::support::arena::{Arena, SPEED};
use crate::support::chunks::at;
use crate::support::game::{Game, Heard, MAP_TYPES, open_rows, rules, tile};

impl Game {
    /// As [`agent`](Self::agent), with `Steering`.
    fn disc(
        &mut self,
        map: Entity,
        from: TilePos,
        radius: f32,
        to: impl Into<Destination>,
    ) -> Entity {
        let place = Transform::from_translation(self.centre(map, from).extend(7.0));
        self.spawn((
            place,
            NavAgent(map),
            Steering::new(radius, SPEED),
            to.into(),
        ))
    }
}

#[test]
fn it_goes_straight_at_any_angle_and_brakes_onto_the_very_point() {
    for rate in [30.0, 60.0, 144.0] {
        let mut arena = Arena::new(false, uvec2(80, 60), (0, rate), |_| false);
        let (start, goal) = (vec2(1.2, 0.9), vec2(70.3, 41.4));
        let agent = arena.spawn_sized(start, 0.35);
        arena.edit(agent).insert(Destination::point(goal));
        let mut velocity = Vec2::ZERO;
        while !arena.is_at_rest() {
            arena.step();
            let now = arena.get::<NavVelocity>(agent).0;
            assert!(
                now.length() <= SPEED * 1.001 && now.distance(velocity) <= 40.0 * 1.5 / rate,
                "{now} {velocity}"
            );
            let astray = (goal - start)
                .normalize()
                .perp_dot(arena.position(agent) - start);
            assert!(
                astray.abs() < 0.7 && arena.time < start.distance(goal) / SPEED + 0.4,
                "{astray}"
            );
            velocity = now;
        }
        assert!(arena.position(agent).distance(goal) < 0.005);
    }
}

#[test]
fn it_gets_through_a_maze_on_every_layout_and_reports_its_tiles() {
    let rows = "......../.######./.#....#./.#.##.#./.#.#..../.#.#####/........";
    for map_type in MAP_TYPES {
        let mut game = Game::at_60();
        let map = game.map_of(map_type, rows, rules());
        let (from, to) = (tile(4, 4), tile(7, 6));
        let Ok(cost) = game.cost(map, from, to) else {
            assert_eq!(map_type, TilemapType::Isometric(IsoCoordSystem::Staggered));
            continue;
        };
        let agent = game.disc(map, from, 0.25, to);
        assert!(
            game.until_arrived(agent) as f32 <= 15.0 * cost + 20.0,
            "{map_type:?}"
        );
        assert!(game.position(agent).distance(game.centre(map, to)) < 0.1);
        let entered = game.entered(agent);
        assert!(
            entered.len() as f32 >= cost - 2.0 && entered.last() == Some(&to),
            "{entered:?}"
        );
        assert!(
            entered
                .iter()
                .all(|&it| game.get::<NavGraph>(map).cost(it).is_some())
        );
        assert_eq!(game.count(agent, Heard::Found), 1);
    }
}

#[test]
fn it_keeps_its_radius_from_thin_walls() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(7));
    (0..5).for_each(|y| _ = game.tile_mut(map, tile(3, y)).insert(NavWalls(Sides::EAST)));
    let agent = game.disc(map, tile(3, 0), 0.4, tile(4, 0));
    let track = game.track_to_end(agent, |_, _| {});
    let wall = Segment2d::new(vec2(3.5, -0.5), vec2(3.5, 4.5));
    assert!(
        track
            .iter()
            .all(|&it| wall.closest_point(it).distance(it) > 0.39)
    );
    assert!(
        track.length() < 10.6 && track.frames_standing() <= 3,
        "{}",
        track.length()
    );
}

#[test]
fn dear_ground_slows_it_and_is_not_cut_across() {
    let mut game = Game::at_60();
    let (mud, bend) = (
        game.map("1444444441"),
        game.map("......./.99999./.99999./.99999."),
    );
    let agent = game.disc(mud, tile(0, 0), 0.3, tile(9, 0));
    assert!((480..520).contains(&game.until_arrived(agent)));
    let agent = game.disc(bend, tile(0, 3), 0.3, tile(6, 3));
    assert!(game.until_arrived(agent) < 13 * 15);
}

#[test]
fn it_is_routed_only_through_gaps_that_it_fits() {
    let is_wall = |pos: UVec2| pos.x == 10 && ![5, 14, 15, 24, 25, 26].contains(&pos.y);
    for (radius, gap) in [(0.49, 5.0), (0.6, 14.5), (0.99, 14.5), (1.2, 25.0)] {
        let mut arena = Arena::new(false, uvec2(21, 30), (0, 60.0), is_wall);
        let agent = arena.spawn_sized(vec2(4.0, 5.0), radius);
        arena
            .edit(agent)
            .insert(Destination::point(vec2(16.0, 5.0)));
        arena.until(20.0, |arena| arena.position(agent).x >= 10.0);
        assert!(
            (arena.position(agent).y - gap).abs() < 0.5,
            "{radius}: {}",
            arena.position(agent)
        );
        assert!(arena.until(20.0, Arena::is_at_rest).is_finite() && arena.has_kept_its_distances());
        assert!(arena.position(agent).distance(vec2(16.0, 5.0)) < 0.005);
    }
    let mut game = Game::at_60();
    let squeeze = game.map_of(
        TilemapType::Square,
        ".#/#.",
        rules().diagonals(Diagonals::Always),
    );
    let row_of_hexes = game.map_of(MAP_TYPES[3], "....#..../........./....#....", rules());
    for (map, to) in [(squeeze, tile(1, 1)), (row_of_hexes, tile(7, 1))] {
        assert!(game.cost(map, tile(0, 0), to).is_ok());
        let agent = game.disc(map, tile(0, 0), 0.35, to);
        game.frames(5);
        assert_eq!(
            game.status(agent),
            NavStatus::Failed(NoPath::Unreachable.into())
        );
    }
}

#[test]
fn it_takes_fields_waypoints_terms_and_walkers() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(12));
    let field = game.spawn(NavField::new(map, tile(11, 11)));
    let wall = Terms::default().blocked((0..10).map(|y| tile(5, y)));
    for (to, least_length, end) in [
        (Destination::field(field), 15.5, tile(11, 11)),
        (
            Destination::waypoints([tile(9, 0), tile(9, 9), tile(0, 9)]),
            25.0,
            tile(0, 9),
        ),
        (Destination::tile(10, 0).under(wall), 21.0, tile(10, 0)),
    ] {
        let agent = game.disc(map, tile(0, 0), 0.3, to);
        let track = game.track_to_end(agent, |_, _| {});
        assert!(
            (least_length..least_length * 1.3).contains(&track.length()),
            "{}",
            track.length()
        );
        assert!(track.frames_standing() <= 4 && track.reversals() == 0);
        assert_eq!(game.standing_on(agent), Some(end));
        game.despawn(agent);
    }
    let agent = game.disc(map, tile(0, 0), 0.3, tile(11, 11));
    game.edit(agent)
        .insert(NavAlgorithm(Algorithm::WallFollower(Hand::Left)));
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(tile(11, 11)));
}

#[test]
fn it_crosses_links_wrapped_edges_and_seams() {
    let mut game = Game::at_60();
    let [hall, attic] = [(); 2].map(|()| game.map("...#..."));
    game.edit(attic)
        .insert(Transform::from_xyz(0.0, 500.0, 0.0));
    game.spawn(NavLink::new(hall, tile(2, 0), tile(4, 0)));
    game.spawn(NavLink::between((hall, tile(6, 0)), (attic, tile(0, 0))));
    let agent = game.disc(hall, tile(0, 0), 0.3, Destination::tile(2, 0).on(attic));
    assert!(game.until_arrived(agent) < 9 * 15 + 20);
    assert_eq!(
        (game.get::<NavAgent>(agent).0, game.standing_on(agent)),
        (attic, Some(tile(2, 0)))
    );

    let ring = game.map_of(TilemapType::Square, "...#.....", rules().wrap(Wrap::X));
    let agent = game.disc(ring, tile(2, 0), 0.3, tile(5, 0));
    assert!(game.until_arrived(agent) < 6 * 15 + 20);

    let world = game.chunked_world();
    (-6..2).for_each(|x| _ = game.open_chunk(world, x, 0));
    game.update();
    let agent = game.disc(world, at(10, 1), 0.3, ivec2(-45, 6));
    assert!(game.until_arrived(agent) < 56 * 15 + 10);
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn alone_on_game_maps_its_track_is_no_longer_than_the_cheapest_path() {
    for name in ["den520d", "brc202d", "Aftershock", "Berlin_0_512"] {
        let read = |end| {
            std::fs::read_to_string(folder("movingai").join(format!("{name}.{end}"))).unwrap()
        };
        let grid = read_map(&read("map"), Some(Layout::SQUARE8)).unwrap().grid;
        let rows = read_scenarios(&read("map.scen"), &grid).unwrap();
        let mut arena = Arena::new(
            false,
            uvec2(grid.width(), grid.height()),
            (0, 30.0),
            |pos| !grid.is_open(pos.as_ivec2().into()),
        );
        let map = arena.map;
        arena.edit(map).insert(
            NavMap::default()
                .block(0)
                .diagonals(Diagonals::AvoidCorners),
        );
        let (mut walked, mut cheapest) = (0.0, 0.0);
        for row in rows
            .iter()
            .filter(|row| row.cost < 250.0)
            .rev()
            .step_by(60)
            .take(6)
        {
            let agent = arena.spawn_sized(IVec2::from(row.start).as_vec2(), 0.35);
            arena
                .edit(agent)
                .insert(Destination::from(IVec2::from(row.goal)));
            let deadline = arena.time + 1.1 * row.cost as f32 / SPEED + 2.0;
            while !arena.is_at_rest() {
                let before = arena.position(agent);
                arena.step();
                walked += f64::from(arena.position(agent).distance(before));
                assert!(arena.time < deadline, "{name}: {row:?} at {before}");
            }
            cheapest += row.cost;
            arena.agents.clear();
            arena.edit(agent).despawn();
        }
        println!("{name}: {:.3}", walked / cheapest);
        assert!(
            walked <= cheapest && arena.has_kept_its_distances(),
            "{name}: {walked} {cheapest}"
        );
    }
}
