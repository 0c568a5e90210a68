//! Orders in a chain, and reach to targets of every kind.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::{Arena, Arrivals, SPEED};
use crate::support::game::{Game, KINDS, open_rows, rules, tile};

fn field() -> Arena {
    Arena::new(false, uvec2(60, 21), (0, 60.0), |_| false)
}

fn has_arrived(arena: &Arena, agent: Entity) -> bool {
    *arena.get::<NavStatus>(agent) == NavStatus::Arrived && !arena.get::<Arrivals>(agent).1
}

#[test]
fn every_kind_of_agent_carries_out_a_chain_past_a_failure_and_over_a_link() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let [hall, attic] = [(); 2].map(|()| game.map(".....#./......#"));
        game.edit(attic)
            .insert(Transform::from_xyz(0.0, 500.0, 0.0));
        game.spawn(NavLink::between((hall, tile(0, 1)), (attic, tile(0, 0))));
        let orders = Destination::tile(4, 0)
            .then(tile(6, 0))
            .then(Destination::tile(3, 1).on(attic));
        let agent = game.agent_of(kind, hall, tile(0, 0), orders);
        game.frames(300);
        assert!(game.entered(agent).contains(&tile(4, 0)), "{kind:?}");
        let end = (
            game.get::<NavAgent>(agent).0,
            game.standing_on(agent),
            game.status(agent),
        );
        assert_eq!(
            end,
            (attic, Some(tile(3, 1)), NavStatus::Arrived),
            "{kind:?}"
        );
    }
}

#[test]
fn an_observer_can_append_to_a_chain_or_replace_it() {
    for (is_queued, arrivals) in [(true, 3), (false, 2)] {
        let mut arena = field();
        let agent = arena.spawn(ivec2(2, 2));
        let observer =
            move |on: On<Arrived>, mut has_run: Local<bool>, mut commands: Commands| match (
                std::mem::replace(&mut *has_run, true),
                is_queued,
            ) {
                (false, true) => commands.queue_group([on.entity], vec2(2.0, 8.0)),
                (false, false) => commands.send_group([on.entity], vec2(2.0, 8.0)),
                (true, _) => {}
            };
        arena
            .edit(agent)
            .observe(observer)
            .insert(Destination::tile(8, 2).then(vec2(8.0, 8.0)));
        arena.until(7.0, |_| false);
        assert_eq!(arena.get::<Arrivals>(agent).0, arrivals);
        assert!(arena.position(agent).distance(vec2(2.0, 8.0)) < 0.01);
    }
}

#[test]
fn a_chain_goes_on_after_it_is_saved_and_loaded() {
    let (mut old, mut new) = (field(), field());
    let [agent, foe] = [2, 20].map(|x| old.spawn(ivec2(x, 10)));
    old.edit(agent)
        .insert(Destination::tile(9, 2).then(Destination::entity(foe).reach(2.0)));
    old.until(1.0, |_| false);
    let registry = old.app.world().resource::<AppTypeRegistry>().clone();
    old.app.register_type::<Transform>();
    new.app.register_type::<Transform>();
    let saved = DynamicWorldBuilder::from_world(old.app.world(), &registry.read())
        .extract_entities([agent, foe].into_iter())
        .build();
    // The entities get other numbers.
    new.app.world_mut().spawn_batch([(); 5]);
    let mut entities = bevy::ecs::entity::EntityHashMap::from_iter([(old.map, new.map)]);
    saved
        .write_to_world(new.app.world_mut(), &mut entities)
        .unwrap();
    new.until(6.0, |_| false);
    let gap = new
        .position(entities[&agent])
        .distance(new.position(entities[&foe]))
        - 0.7;
    assert!((1.9..=2.0).contains(&gap), "{gap}");
}

#[test]
fn agents_that_move_by_tiles_come_into_reach_too() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map(&open_rows(12));
        let agent = game.agent_of(kind, map, tile(0, 5), Destination::tile(10, 5).reach(3.0));
        game.until_arrived(agent);
        assert_eq!(game.standing_on(agent), Some(tile(6, 5)), "{kind:?}");
    }
}

#[test]
fn two_chasers_keep_a_walking_foe_in_reach() {
    let mut arena = field();
    let foe = arena.spawn(ivec2(8, 10));
    arena
        .edit(foe)
        .insert((Steering::new(0.4, 2.0), Destination::tile(58, 10)));
    let chasers = [9, 11].map(|y| arena.spawn(ivec2(2, y)));
    for chaser in chasers {
        arena
            .edit(chaser)
            .insert(Destination::entity(foe).reach(0.1));
    }
    arena.until(7.0, |_| false);
    let is_out_of_reach = |arena: &Arena| {
        chasers
            .iter()
            .any(|&it| arena.position(it).distance(arena.position(foe)) > 0.85)
    };
    assert!(arena.until(10.0, is_out_of_reach).is_infinite());
}

#[test]
fn a_body_a_flier_over_a_cliff_and_a_foe_beside_a_held_agent_are_in_reach() {
    let mut arena = Arena::new(false, uvec2(30, 21), (0, 60.0), |it| {
        (14..17).contains(&it.x)
    });
    let map = arena.map;
    arena.edit(map).insert(
        NavMap::default()
            .block(0)
            .profile("flier", Profile::default().flying()),
    );
    let place = |x, y| (NavAgent(map), Transform::from_xyz(x, y, 0.0));
    let world = arena.app.world_mut();
    let body = world.spawn((place(10.0, 3.0), NavBody::Immovable)).id();
    let flier = world
        .spawn((
            place(15.0, 10.0),
            Steering::new(0.4, SPEED),
            NavProfile::new("flier"),
        ))
        .id();
    let foe = arena.spawn_sized(vec2(2.7, 17.3), 0.35);
    let attackers = [3.0, 10.0, 17.0].map(|y| arena.spawn_sized(vec2(2.0, y), 0.35));
    arena.edit(attackers[2]).insert(Steering::new(0.35, 0.0));
    let cases = [(body, 0.45, 0.1), (flier, 0.4, 4.0), (foe, 0.35, 0.1)];
    for (attacker, (target, _, reach)) in attackers.into_iter().zip(cases) {
        arena
            .edit(attacker)
            .insert(Destination::entity(target).reach(reach));
    }
    arena.until(4.0, |_| false);
    for (attacker, (target, radius, reach)) in attackers.into_iter().zip(cases) {
        let gap = arena.position(attacker).distance(arena.position(target)) - radius - 0.35;
        assert!(
            has_arrived(&arena, attacker) && gap <= reach,
            "{gap} for {reach}"
        );
    }
}

#[test]
fn forty_at_a_building_all_stop_and_know_whether_they_are_in_reach() {
    let mut arena = field();
    let (fort, tiles) = arena.build(vec2(20.0, 10.0), 3);
    for nth in 0..40 {
        let attacker = arena.spawn(ivec2(3 + nth % 5, 6 + nth / 5));
        arena
            .edit(attacker)
            .insert(Destination::entity(fort).reach(0.1));
    }
    arena.until(18.0, |_| false);
    assert!(arena.is_at_rest() && arena.has_kept_its_distances());
    let gap = |agent| {
        tiles
            .iter()
            .map(|&it| arena.distance_to_tile(arena.position(agent), it))
            .fold(f32::MAX, f32::min)
            - 0.35
    };
    for &agent in &arena.agents {
        assert_eq!(
            has_arrived(&arena, agent),
            gap(agent) <= 0.1,
            "{}",
            gap(agent)
        );
    }
    assert!(
        arena
            .agents
            .iter()
            .filter(|&&it| has_arrived(&arena, it))
            .count()
            >= 12
    );
}

#[test]
fn a_wide_disc_crosses_an_edge_that_wraps() {
    for (from, to) in [(3, 16), (16, 3)] {
        let mut game = Game::at_60();
        let map = game.map_of(
            bevy_ecs_tilemap::map::TilemapType::Square,
            &open_rows(20),
            rules().wrap(Wrap::X),
        );
        let agent = game.disc(map, tile(from, 9), 0.7, tile(to, 9));
        assert!(game.until_arrived(agent) < 9 * 15);
    }
}

#[test]
fn agents_on_chunks_go_round_standers_and_surround_a_target() {
    let mut game = Game::at_60();
    let world = game.chunked_world();
    (-3..1).for_each(|x| _ = game.open_chunk(world, x, 0));
    game.update();
    let at = crate::support::chunks::at;
    for y in 0..6 {
        let stander = game.disc(world, at(-8, y), 0.4, at(-8, y));
        game.edit(stander).insert(Steering::new(0.4, 0.0));
    }
    let foe = game.disc(world, at(-18, 3), 0.4, at(-18, 3));
    let chasers =
        [1, 2, 3, 4].map(|y| game.disc(world, at(4, y), 0.35, Destination::entity(foe).reach(0.1)));
    game.frames(200);
    game.open_chunk(world, 1, 0);
    game.frames(340);
    let step = game
        .centre(world, at(0, 0))
        .distance(game.centre(world, at(1, 0)));
    for chaser in chasers {
        assert!(game.position(chaser).distance(game.position(foe)) <= 0.851 * step);
    }
}
