//! Live sets of targets.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::{chosen, game, item};
use crate::support::chunks::at;
use crate::support::game::{ALL_KINDS, Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};

pub fn tagged(game: &mut Game, map: Entity, x: u32, y: u32) -> Entity {
    let item = item(game, map, x, y);
    game.edit(item).insert(NavTag::new("item"));
    item
}

fn fetch() -> Destination {
    Destination::nearest_tagged("item").claim()
}

#[test]
fn one_order_takes_every_kind_of_agent_to_each_item_that_appears() {
    for (map_type, kind) in MAP_TYPES.into_iter().zip(ALL_KINDS.into_iter().cycle()) {
        let mut game = game();
        let map = game.map_of(map_type, &open_rows(16), rules());
        let agent = game.agent_of(kind, map, tile(1, 1), fetch());
        game.frames(5);
        assert_eq!(game.status(agent), NavStatus::Failed(NavError::TargetGone));
        for (x, y) in [(8, 3), (2, 12)] {
            let item = tagged(&mut game, map, x, y);
            game.until_arrived(agent);
            assert_eq!(chosen(&game, agent), Some(item), "{kind:?}");
            assert_eq!(game.standing_on(agent), Some(tile(x, y)), "{kind:?}");
            game.despawn(item);
            game.frames(5);
        }
    }
}

#[test]
fn an_agent_chooses_again_however_its_item_leaves_the_set() {
    let ways: [fn(&mut Game, Entity); 4] = [
        |game, item| game.despawn(item),
        |game, item| _ = game.edit(item).remove::<NavTag>(),
        |game, item| _ = game.edit(item).insert(NavTag::new("carried")),
        |game, item| _ = game.edit(item).insert(Disabled),
    ];
    for leave in ways {
        let mut game = game();
        let map = game.map(&".".repeat(30));
        let [near, far] = [16, 0].map(|x| tagged(&mut game, map, x, 0));
        let agent = game.agent(map, tile(10, 0), fetch());
        game.frames(10);
        // Another tag changes nothing.
        game.edit(near).insert(NavTag::new("fuel").and("item"));
        game.frames(10);
        assert_eq!(
            (chosen(&game, agent), game.count(agent, Heard::Found)),
            (Some(near), 1)
        );
        leave(&mut game, near);
        game.frames(2);
        assert_eq!(chosen(&game, agent), Some(far));
        assert_eq!(game.ask(|it| it.claimant(near)), None);
    }
}

#[test]
fn of_a_stack_of_items_the_first_to_be_tagged_is_taken_first() {
    let mut game = game();
    let map = game.map("......");
    let items = [(); 40].map(|()| item(&mut game, map, 5, 0));
    for &item in items.iter().rev() {
        game.edit(item).insert(NavTag::new("item"));
    }
    let agents = [(); 3].map(|()| game.agent(map, tile(0, 0), fetch()));
    game.frames(3);
    assert_eq!(
        agents.map(|it| chosen(&game, it)),
        [39, 38, 37].map(|nth| Some(items[nth]))
    );
}

#[test]
fn an_item_is_found_where_it_is_now_however_it_got_there() {
    let mut game = game();
    let map = game.map(&open_rows(64));
    let far =
        Vec::from_iter((0..600).map(|nth| tagged(&mut game, map, 40 + nth % 24, 30 + nth / 24)));
    game.agent(map, tile(63, 63), fetch());
    let cart = game.spawn(Transform::default());
    game.edit(far[1]).insert(ChildOf(cart));
    game.frames(5);
    let choice = |game: &mut Game| {
        let at_once = game.ask(|it| it.path(map, tile(0, 0), fetch()).unwrap().chosen());
        let agent = game.agent(map, tile(0, 0), fetch());
        game.update();
        let choice = chosen(game, agent);
        game.despawn(agent);
        game.update();
        assert_eq!(at_once, choice);
        choice
    };
    game.teleport(far[0], vec2(320.0, 0.0));
    game.update();
    assert_eq!(choice(&mut game), Some(far[0]));
    // The move of a parent is found within a few frames.
    game.teleport(cart, -16.0 * vec2(38.0, 30.0));
    game.frames(4);
    assert_eq!(choice(&mut game), Some(far[1]));
    game.teleport(cart, Vec2::ZERO);
    game.update();
    assert_eq!(choice(&mut game), Some(far[0]));
}

#[test]
fn items_on_chunks_that_load_later_are_fetched() {
    for kind in ALL_KINDS {
        let mut game = game();
        let map = game.chunked_world();
        game.open_chunk(map, 0, 0);
        game.update();
        let items = Vec::from_iter((0..64).map(|nth| {
            let place = 16.0 * vec2(-9.0 - (nth % 8) as f32, -1.0 - (nth / 8) as f32);
            game.spawn((
                Transform::from_translation(place.extend(0.0)),
                NavTag::new("item"),
            ))
        }));
        let agent = game.agent_of(kind, map, tile(1, 1), fetch());
        game.frames(30);
        assert!(matches!(game.status(agent), NavStatus::Failed(_)));
        for (x, y) in [(-2, -1), (-1, -1), (-1, 0)] {
            game.open_chunk(map, x, y);
            game.frames(10);
        }
        game.until_arrived(agent);
        assert_eq!(chosen(&game, agent), Some(items[0]), "{kind:?}");
        assert_eq!(game.standing_on(agent), Some(at(-9, -1)));
    }
}

#[test]
fn the_nearest_item_may_lie_across_a_link() {
    for kind in ALL_KINDS {
        let mut game = game();
        let [ground, attic] = [(); 2].map(|()| game.map(&open_rows(48)));
        game.spawn(NavLink::between((ground, tile(2, 2)), (attic, tile(2, 2))));
        game.spawn(NavLink::between(
            (attic, tile(3, 2)),
            (ground, tile(45, 45)),
        ));
        let items = Vec::from_iter(
            (0..200).map(|nth| tagged(&mut game, ground, 25 + nth % 20, 25 + nth / 20)),
        );
        let [below, above] = [fetch(), fetch().on(attic)]
            .map(|order| game.agent_of(kind, ground, tile(0, 0), order));
        game.frames(3);
        assert_eq!(
            [below, above].map(|it| chosen(&game, it)),
            [Some(items[199]), Some(items[0])]
        );
        game.until_arrived(above);
        assert_eq!(game.standing_on(below), Some(tile(44, 34)), "{kind:?}");
        assert_eq!(game.get::<NavAgent>(above).0, attic);
    }
}

#[test]
fn tiles_can_be_tagged_and_a_miner_digs_its_way_through_them() {
    let mut game = game();
    let map = game.map("..####.");
    for x in 2..6 {
        game.tile_mut(map, tile(x, 0)).insert(NavTag::new("ore"));
    }
    game.add_observer(|arrived: On<Arrived>, mut commands: Commands| {
        let floor = bevy_ecs_tilemap::tiles::TileTextureIndex(WALL + 1);
        commands
            .entity(arrived.chosen.unwrap())
            .insert(floor)
            .remove::<NavTag>();
    });
    let miner = game.agent(map, tile(0, 0), Destination::nearest_tagged("ore").beside());
    game.frames(120);
    assert_eq!(game.standing_on(miner), Some(tile(4, 0)));
    assert_eq!(game.cost(map, tile(0, 0), tile(6, 0)), Ok(6.0));
}

#[test]
fn a_field_leads_to_the_nearest_member_of_a_set_as_that_changes() {
    let mut game = game();
    let map = game.map(&".".repeat(30));
    tagged(&mut game, map, 29, 0);
    let field = game.spawn(NavField::new(map, Destination::nearest_tagged("item")));
    let distance = |game: &mut Game| {
        game.frames(3);
        game.ask(|it| it.distance(field, tile(10, 0)))
    };
    assert_eq!(distance(&mut game), Ok(19.0));
    let near = tagged(&mut game, map, 6, 0);
    assert_eq!(distance(&mut game), Ok(4.0));
    game.edit(near).remove::<NavTag>();
    assert_eq!(distance(&mut game), Ok(19.0));
}

#[test]
fn an_agent_that_has_the_tag_does_not_choose_itself() {
    for others in [1, 400] {
        let mut game = game();
        let map = game.map(&open_rows(40));
        let allies =
            Vec::from_iter((0..others).map(|nth| tagged(&mut game, map, 20 + nth % 20, nth / 20)));
        let medic = game.agent(map, tile(0, 0), fetch().beside());
        game.edit(medic).insert(NavTag::new("item"));
        game.until_arrived(medic);
        assert_eq!(chosen(&game, medic), Some(allies[0]));
    }
}

#[test]
fn any_search_chooses_by_way_of_the_stairs_and_a_walker_chooses_on_its_own_map() {
    let mut game = game();
    let [ground, attic] = [game.map(&format!(".#{}", ".".repeat(40))), game.map("..")];
    game.spawn(NavLink::between((ground, tile(2, 0)), (attic, tile(0, 0))));
    game.spawn(NavLink::between((attic, tile(1, 0)), (ground, tile(0, 0))));
    let items = Vec::from_iter((0..400).map(|nth| tagged(&mut game, ground, 41 * nth.min(1), 0)));
    for algorithm in [Algorithm::Auto, Algorithm::Bfs] {
        let agent = game.agent(ground, tile(2, 0), Destination::nearest_tagged("item"));
        game.edit(agent).insert(NavAlgorithm(algorithm));
        game.until_arrived(agent);
        assert_eq!(chosen(&game, agent), Some(items[0]));
    }
    game.edit(items[0]).insert(OnFloor(attic));
    let walker = game.agent(ground, tile(2, 0), Destination::nearest_tagged("item"));
    game.edit(walker).insert(NavAlgorithm(Algorithm::Tremaux));
    game.until_arrived(walker);
    assert_eq!(chosen(&game, walker), Some(items[1]));
}

#[test]
fn a_field_to_a_large_set_rests_until_a_member_changes() {
    let mut game = game();
    let map = game.map(&open_rows(40));
    let items = Vec::from_iter((0..400).map(|nth| tagged(&mut game, map, 30 + nth % 10, nth / 10)));
    let field = game.spawn(NavField::new(map, Destination::nearest_tagged("item")));
    let distance = |game: &mut Game| {
        game.frames(5);
        assert!(game.measured(&NavDiagnostics::WORK) < 50.0);
        game.ask(|it| it.distance(field, tile(0, 0))).unwrap()
    };
    assert_eq!(distance(&mut game), 30.0);
    game.teleport(items[399], vec2(160.0, 0.0));
    assert_eq!(distance(&mut game), 10.0);
    let nearer = tagged(&mut game, map, 4, 0);
    assert_eq!(distance(&mut game), 4.0);
    game.edit(nearer).remove::<NavTag>();
    assert_eq!(distance(&mut game), 10.0);
    game.edit(items[399]).insert(Disabled);
    assert_eq!(distance(&mut game), 30.0);
}

#[test]
fn a_large_disc_arrives_at_an_item_that_lies_beside_a_wall() {
    for (x, y) in [(9, 10), (10, 9), (9, 9), (11, 10), (10, 11), (11, 11)] {
        let mut game = game();
        let map = game.map(&open_rows(20));
        game.paint(map, tile(x, y), WALL);
        game.add_observer(|arrived: On<Arrived>| assert!(!arrived.crowded_out));
        let item = tagged(&mut game, map, 10, 10);
        let agent = game.agent(map, tile(14, 4), fetch());
        game.edit(agent)
            .remove::<FollowPath>()
            .insert(Steering::new(0.8, 4.0));
        game.until_arrived(agent);
        let distance = game.position(agent).distance(game.position(item)) / 16.0;
        assert!(distance < 1.0, "{distance} from a wall at {x}, {y}");
    }
}
