//! Who is served when, if there is more to do than the budget allows.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Heard, MAP_TYPES, WALL, tile};
use crate::support::town::Town;

#[test]
fn a_short_request_does_not_wait_behind_long_ones() {
    let mut town = Town::new(TilemapType::Square, 256, "..259", 4, 3);
    for _ in 0..4000 {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to);
    }
    for _ in 0..10 {
        assert!(town.short_wait() <= 2);
    }
    assert!(town.game.measured(&NavDiagnostics::QUEUE_LENGTH) > 3000.0);
}

#[test]
fn an_agent_that_is_put_first_is_answered_before_a_backlog() {
    let mut town = Town::new(TilemapType::Square, 256, "..259", 4, 9);
    let send = |town: &mut Town| {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to)
    };
    let player = send(&mut town);
    let others = Vec::from_iter((0..3000).map(|_| send(&mut town)));
    town.game.edit(player).insert(NavPriority);
    let wait_for = |agent: Entity, town: &mut Town| {
        let found = town.game.count(agent, Heard::Found);
        for _ in 0..6 {
            town.frame();
        }
        town.game.count(agent, Heard::Found) > found
    };
    assert!(wait_for(player, &mut town));
    for _ in 0..3 {
        let to = town.place(200..256);
        town.game.edit(player).insert(Destination::from(to));
        assert!(wait_for(player, &mut town));
    }
    // It also moves one that is in line already.
    let last = *others.iter().rfind(|&&it| town.is_planning(it)).unwrap();
    assert!(!wait_for(last, &mut town));
    town.game.edit(last).insert(NavPriority);
    assert!(wait_for(last, &mut town));
    assert!(town.game.measured(&NavDiagnostics::QUEUE_LENGTH) > 2000.0);
}

#[test]
fn a_thousand_sent_to_one_goal_set_off_together_on_cheapest_routes() {
    for (seed, map_type) in (0..).zip(MAP_TYPES).step_by(2) {
        let carts = [0, 4][seed as usize % 4 / 2];
        let mut town = Town::new(map_type, 160, "..259..259#", carts, seed);
        let exits = [town.place(150..160), town.place(150..160)];
        let orders = [
            Destination::from(exits[0]),
            Destination::nearest(exits).within(2),
        ];
        let order = &orders[usize::from(seed == 4)];
        let trips = Vec::from_iter((0..1000).map(|_| {
            let from = town.place(0..60);
            let agent = town.game.agent(town.map, from, order.clone());
            town.game.set_speed(agent, 0.0);
            (agent, from)
        }));
        // Their own searches would take over a hundred frames.
        (0..16).for_each(|_| town.frame());
        assert!(
            trips.iter().all(|&(agent, _)| !town.is_planning(agent)),
            "{map_type:?}"
        );
        for cart in std::mem::take(&mut town.carts) {
            town.game.edit(cart).despawn();
        }
        town.game.frames(400 * carts.min(1));
        for &(agent, from) in trips.iter().step_by(25) {
            let path = town.game.get::<NavPath>(agent).clone();
            let own = town
                .game
                .ask(|ask| ask.path(town.map, from, order.clone()))
                .unwrap();
            assert_eq!(path.tiles()[0], from);
            assert!((path.cost() - own.cost()).abs() < 0.011, "{map_type:?}");
            assert!(path.target() == own.target() || path.goal() != own.goal());
        }
    }
}

#[test]
fn those_who_share_a_search_go_round_a_wall_that_is_built_meanwhile() {
    let mut town = Town::new(TilemapType::Square, 128, "..259", 0, 12);
    town.set_budget(3_000, 4);
    let agents = Vec::from_iter((0..600).map(|_| {
        let from = town.place(0..40);
        let agent = town.game.agent(town.map, from, tile(120, 64));
        town.game.set_speed(agent, 40.0);
        agent
    }));
    (0..5).for_each(|_| town.frame());
    let waiting = agents.iter().filter(|&&it| town.is_planning(it)).count();
    assert!((100..590).contains(&waiting), "{waiting}");
    (0..120).for_each(|y| town.game.paint(town.map, tile(44, y), WALL));
    (0..1200).for_each(|_| town.frame());
    for agent in agents {
        assert_eq!(town.game.status(agent), NavStatus::Arrived);
        assert!((town.game.entered(agent).iter()).all(|at| at.x != 44 || at.y >= 120));
    }
}

#[test]
fn a_shared_search_outlasts_the_first_tiles_with_a_fractional_cost() {
    let mut town = Town::new(TilemapType::Square, 128, "..259", 0, 12);
    town.set_budget(3_000, 4);
    let agents = Vec::from_iter((0..600).map(|_| {
        let from = town.place(0..40);
        town.game.agent(town.map, from, tile(120, 64))
    }));
    (0..5).for_each(|_| town.frame());
    let waiting = agents.iter().filter(|&&it| town.is_planning(it)).count();
    assert!((100..590).contains(&waiting), "{waiting}");
    for at in (0..128 * 10).map(|nth| tile(60 + nth % 10, nth / 10)) {
        town.game.tile_mut(town.map, at).insert(NavCost(0.5));
    }
    (0..600).for_each(|_| town.frame());
    for agent in agents {
        assert!(town.game.count(agent, Heard::Found) > 0);
    }
}

#[test]
fn bodies_that_are_spawned_on_one_tile_find_places_within_the_budget() {
    let mut town = Town::new(TilemapType::Square, 96, ".", 0, 10);
    let at = town.game.centre(town.map, tile(48, 48));
    let body = (
        NavAgent(town.map),
        FollowPath::tiles_per_second(4.0),
        NavBody::Yielding,
    );
    let bodies = Vec::from_iter((0..5000).map(|_| {
        town.game
            .spawn((body, Transform::from_translation(at.extend(0.0))))
    }));
    let taken = |town: &mut Town| {
        let tiles = bodies.iter().map(|&it| town.game.position(it).as_ivec2());
        std::collections::HashSet::<IVec2>::from_iter(tiles).len()
    };
    town.frame();
    assert!((500..2000).contains(&taken(&mut town)));
    (0..6).for_each(|_| town.frame());
    assert_eq!(taken(&mut town), 5000);
}

#[test]
fn no_request_waits_behind_agents_that_have_failed() {
    let mut town = Town::new(TilemapType::Square, 128, "..2", 4, 4);
    // It can be left and not entered, so only a whole search tells that.
    let ledge = tile(127, 126);
    for (beside, side) in [
        (tile(126, 126), Sides::EAST),
        (tile(127, 125), Sides::NORTH),
        (tile(127, 127), Sides::SOUTH),
    ] {
        town.game
            .tile_mut(town.map, beside)
            .insert(NavExits::default().barred(side));
    }
    let failed = Vec::from_iter((0..20).map(|_| {
        let from = town.place(0..64);
        town.game.agent(town.map, from, ledge)
    }));
    while failed.iter().any(|&agent| town.is_planning(agent)) {
        town.frame();
    }
    (0..10).for_each(|_| assert_eq!(town.short_wait(), 1));
    let [from, to] = town.crossing();
    let long = town.game.agent(town.map, from, to);
    (0..3).for_each(|_| town.frame());
    assert_eq!(town.game.status(long), NavStatus::Moving);

    town.game
        .tile_mut(town.map, tile(126, 126))
        .remove::<NavExits>();
    (0..60).for_each(|_| town.frame());
    assert!(
        failed
            .iter()
            .all(|&agent| town.game.count(agent, Heard::Found) > 0)
    );
}

#[test]
fn setting_a_question_up_counts_as_work() {
    let mut town = Town::new(TilemapType::Square, 256, ".", 0, 5);
    let many = Terms::default().no_stopping((0..5000).map(|nth| tile(nth % 100, 100 + nth / 100)));
    let (from, to) = (tile(128, 128), tile(129, 128));
    let posts = (0..100).map(|nth| tile(128 + nth, 128));
    for order in [
        Destination::nearest(posts).within(3),
        Destination::from(to).under(many),
    ] {
        let agents =
            Vec::from_iter((0..100).map(|_| town.game.agent(town.map, from, order.clone())));
        let mut frames = 0;
        while agents.iter().any(|&agent| town.is_planning(agent)) {
            town.game.update();
            assert!(town.game.measured(&NavDiagnostics::SEARCHES) <= 15.0);
            frames += 1;
        }
        assert!(frames < 30);
    }
}

#[test]
fn patrols_that_all_set_out_at_once_keep_to_their_routes() {
    let mut town = Town::new(TilemapType::Square, 96, "..259", 0, 6);
    let patrols = Vec::from_iter((0..400).map(|_| {
        let (from, first) = (town.place(0..40), town.place(0..40));
        let beat = [first, tile(first.x + 2, first.y)];
        (
            town.game.agent(town.map, from, Destination::patrol(beat)),
            from,
        )
    }));
    (0..240).for_each(|_| town.frame());
    for (agent, from) in patrols {
        let walked = [vec![from], town.game.entered(agent)].concat();
        let is_step = |[a, b]: &[TilePos; 2]| a.x.abs_diff(b.x) + a.y.abs_diff(b.y) == 1;
        assert!(
            walked.len() > 1 && walked.array_windows().all(is_step),
            "{walked:?}"
        );
    }
}
