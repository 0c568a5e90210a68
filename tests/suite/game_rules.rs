//! Small maps with known answers for each rule, through the plugin.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, rules, tile};

const SQUARE: TilemapType = TilemapType::Square;

#[test]
fn a_click_on_a_wall_ends_on_the_closest_tile_marked_partial() {
    for (rows, from, to, end, cost) in [
        ("S..#", tile(0, 0), tile(3, 0), tile(2, 0), 2.0),
        ("...../S.#../.....", tile(0, 1), tile(2, 1), tile(1, 1), 1.0),
    ] {
        let mut game = Game::new();
        let map = game.map(rows);
        let path = game
            .ask(|ask| ask.path(map, from, Destination::from(to).or_closest()))
            .unwrap();
        assert_eq!(
            (path.goal(), path.cost(), path.is_partial()),
            (Some(end), cost, true)
        );
    }
}

#[test]
fn a_range_stops_at_its_budget() {
    let mut game = Game::new();
    let map = game.map("S#./.#./...");
    let range = game
        .ask(|ask| ask.range(map, tile(0, 0), 3.0, &Terms::NONE))
        .unwrap();
    let tiles = [tile(0, 0), tile(0, 1), tile(0, 2), tile(1, 2)];
    assert!(
        range
            .tiles()
            .eq(tiles.into_iter().zip([0.0, 1.0, 2.0, 3.0]))
    );
    let path = range.path(tile(1, 2)).unwrap();
    assert_eq!(path.tiles(), tiles);
    let turns = game.ask(|ask| {
        Vec::from_iter(
            ask.turns(map, &path, 2.0, &Terms::NONE)
                .unwrap()
                .iter()
                .map(|turn| turn.to_vec()),
        )
    });
    assert_eq!(turns, [&tiles[1..3], &tiles[3..]]);
}

#[test]
fn a_slope_costs_more_up_than_down_in_paths_ranges_and_fields() {
    let mut game = Game::new();
    let (map, low, high) = (game.map(".."), tile(0, 0), tile(1, 0));
    game.tile_mut(map, low)
        .insert(NavExits::default().toll(Sides::EAST, 2.0));
    for (from, to, cost) in [(low, high, 3.0), (high, low, 1.0)] {
        let field = game.spawn(NavField::new(map, to));
        game.update();
        assert_eq!(game.cost(map, from, to), Ok(cost));
        assert_eq!(
            game.ask(|ask| ask.range(map, from, 9.0, &Terms::NONE))
                .unwrap()
                .cost(to),
            Some(cost)
        );
        assert_eq!(game.ask(|ask| ask.distance(field, from)), Ok(cost));
        let agent = game.agent(map, from, to);
        assert!(game.until_arrived(agent).abs_diff(5 * cost as usize) <= 1);
    }
}

#[test]
fn a_ledge_is_one_way_on_every_layout() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let (map, top, foot) = (
            game.map_of(map_type, "./.", rules()),
            tile(0, 1),
            tile(0, 0),
        );
        let up = Sides::between(map_type, foot, top).unwrap();
        game.tile_mut(map, foot)
            .insert(NavExits::default().barred(up));
        game.update();
        assert_eq!(
            game.ask(|ask| [ask.reaches(map, top, foot), ask.reaches(map, foot, top)]),
            [true, false]
        );
        let agent = game.agent(map, foot, top);
        game.frames(2);
        game.tile_mut(map, foot).remove::<NavExits>();
        game.until_arrived(agent);
    }
}

#[test]
fn a_portal_is_taken_announced_and_never_walked_across() {
    let mut game = Game::new();
    let map = game.map(".S......G.");
    let link = game.spawn(NavLink::new(map, tile(0, 0), tile(9, 0)));
    game.update();
    assert_eq!(game.cost(map, tile(1, 0), tile(8, 0)), Ok(3.0));
    let agent = game.agent(map, tile(1, 0), tile(8, 0));
    game.edit(agent).observe(
        move |on: On<LinkEntered>, places: Query<&Transform>, mut commands: Commands| {
            assert_eq!((on.link, on.from, on.to), (link, tile(0, 0), tile(9, 0)));
            assert_eq!(places.get(on.entity).unwrap().translation.x, 0.0);
            commands.entity(on.entity).insert(Name::new("crossed"));
        },
    );
    for _ in 0..16 {
        game.update();
        assert!(!(17.0..127.0).contains(&game.position(agent).x));
    }
    assert_eq!(game.entered(agent), [tile(0, 0), tile(9, 0), tile(8, 0)]);
    assert_eq!(game.get::<Name>(agent).as_str(), "crossed");

    game.edit(agent).insert(Destination::tile(1, 0));
    game.frames(2);
    game.edit(link).despawn();
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Entered(tile(4, 0))), 1);
}

#[test]
fn a_game_can_animate_a_crossing_itself() {
    let mut game = Game::new();
    let map = game.map("S###.G");
    game.spawn(
        NavLink::new(map, tile(0, 0), tile(4, 0))
            .cost(50.0)
            .one_way(),
    );
    let agent = game.agent(map, tile(0, 0), tile(5, 0));
    game.edit(agent)
        .observe(|on: On<LinkEntered>, mut follow: Query<&mut FollowPath>| {
            follow.get_mut(on.entity).unwrap().speed = 0.0;
        });
    for step in 0..=8 {
        game.update();
        game.teleport(agent, vec2(8.0 * step as f32, 0.0));
    }
    game.edit(agent).insert(FollowPath::tiles_per_second(4.0));
    assert!(game.until_arrived(agent) <= 6);
    assert_eq!(game.count(agent, Heard::Found), 1);
    assert!(!game.ask(|ask| ask.reaches(map, tile(5, 0), tile(0, 0))));
}

#[test]
fn a_link_off_the_map_is_reported() {
    let mut game = Game::new();
    let map = game.map("..");
    game.spawn(NavLink::new(map, tile(0, 0), tile(7, 0)));
    game.update();
    assert!(
        game.get::<NavGraph>(map)
            .problems()
            .any(|problem| problem.contains("(7, 0) is off the map"))
    );
}

#[test]
fn an_agent_leaves_by_one_edge_and_comes_in_by_the_other() {
    let mut game = Game::new();
    let map = game.map_of(SQUARE, ".S....G", rules().wrap(Wrap::X));
    assert_eq!(game.cost(map, tile(1, 0), tile(6, 0)), Ok(2.0));
    let agent = game.agent(map, tile(1, 0), tile(6, 0));
    for _ in 0..11 {
        game.update();
        let x = game.position(agent).x;
        assert!((-8.0..=16.0).contains(&x) || (96.0..=104.0).contains(&x));
    }
    assert_eq!(game.status(agent), NavStatus::Arrived);

    let odd_rows = game.map_of(MAP_TYPES[4], ".../.../...", rules().wrap(Wrap::Y));
    assert_eq!(
        game.cost(odd_rows, tile(0, 0), tile(0, 0)),
        Err(NavError::CannotWrap)
    );
}

#[test]
fn towers_are_tried_without_touching_the_map() {
    let mut game = Game::new();
    let (map, from, to) = (game.map("S.../.##./...G"), tile(0, 0), tile(3, 2));
    let mut with = |towers: &[TilePos]| {
        let to = Destination::from(to).under(Terms::default().blocked(towers.iter().copied()));
        let seals = game
            .ask(|ask| ask.seals(map, from, to.clone()))
            .map(|seals| seals.len());
        (
            game.ask(|ask| ask.path(map, from, to.clone()))
                .map(|path| path.cost()),
            seals,
        )
    };
    let sealed = NoPath::Unreachable.into();
    assert_eq!(with(&[tile(1, 0)]), (Ok(5.0), Ok(5)));
    assert_eq!(with(&[tile(1, 0), tile(0, 1)]), (Err(sealed), Err(sealed)));
    assert_eq!(with(&[]), (Ok(5.0), Ok(1)));
}

#[test]
fn a_smoothed_walk_keeps_off_the_wall_and_is_quicker_in_the_open() {
    let mut game = Game::new();
    let map = game.map("S#./..G");
    let path = game
        .ask(|ask| ask.path(map, tile(0, 0), Destination::tile(2, 1).smoothed()))
        .unwrap();
    assert!(path.corners().eq([tile(0, 1), tile(2, 1)]));
    assert!(!game.ask(|ask| ask.sees(map, tile(0, 0), tile(2, 1))));

    let map = game.map("S..../...../...../....G");
    let agent = game.agent(map, tile(0, 0), Destination::tile(4, 3).smoothed());
    for _ in 0..26 {
        game.update();
        assert!(game.position(agent).perp_dot(vec2(4.0, 3.0)).abs() < 1e-3);
    }
    assert_eq!(
        (game.status(agent), game.entered(agent).len()),
        (NavStatus::Arrived, 7)
    );

    game.edit(agent).insert(Destination::tile(0, 0).smoothed());
    game.frames(2);
    game.paint(map, tile(1, 1), WALL);
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Entered(tile(1, 1))), 1);
}

#[test]
fn an_obstacle_blocks_its_footprint_until_it_moves_or_goes() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let map = game.map_of(
            map_type,
            &["......."; 7].join("/"),
            rules().profile("bird", Profile::default().flying()),
        );
        let blocked = |game: &mut Game, profile| {
            game.update();
            let grid = game
                .get::<NavGraph>(map)
                .navigator_for(profile)
                .unwrap()
                .grid();
            Vec::from_iter(
                grid.positions()
                    .filter(|&pos| !grid.is_open(pos))
                    .map(TilePos::from),
            )
        };
        let middle = game.centre(map, tile(3, 3));
        let tower = game.spawn((
            NavObstacle::new(map).size(3, 3),
            Transform::from_translation(middle.extend(0.0)),
        ));
        let under = blocked(&mut game, "");
        assert_eq!(
            under.len(),
            if matches!(map_type, TilemapType::Hexagon(_)) {
                7
            } else {
                9
            }
        );
        let centres = under.iter().map(|&at| game.centre(map, at));
        assert!((centres.sum::<Vec2>() / under.len() as f32).distance(middle) < 1e-3);
        assert_eq!(blocked(&mut game, "bird"), []);

        let corner = game.centre(map, tile(0, 0));
        game.teleport(tower, corner);
        game.edit(tower).insert(NavObstacle::new(map));
        assert_eq!(blocked(&mut game, ""), [tile(0, 0)]);
        game.edit(tower).despawn();
        assert_eq!(blocked(&mut game, ""), []);
    }
}

#[test]
fn a_squad_surrounds_a_wall_and_the_rest_stay_out() {
    let mut game = Game::new();
    let map = game.map("..#../.....");
    let squad = [tile(0, 0), tile(4, 0), tile(0, 1), tile(2, 1)];
    let places = game.ask(|ask| ask.spread(map, squad, Destination::tile(2, 0).beside()));
    assert_eq!(
        places.unwrap(),
        [Some(tile(1, 0)), Some(tile(3, 0)), None, Some(tile(2, 1))]
    );
}
