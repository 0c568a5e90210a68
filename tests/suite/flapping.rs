//! Doors that keep opening and shutting.

use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, WALL, rules, tile};
use crate::support::town::Town;

#[test]
fn everybody_gets_through_though_a_gate_moves_on_every_frame() {
    for (seed, ground) in (1..).zip(["..23", ".", "..23", "..259"]) {
        pass_a_flickering_gate(Town::new(TilemapType::Square, 96, ground, 0, seed));
    }
}

fn pass_a_flickering_gate(mut town: Town) {
    for y in 1..95 {
        town.game.paint(town.map, tile(48, y), WALL);
    }
    town.set_budget(3000, 4);
    let agents = Vec::from_iter((0..60).map(|nth| {
        let [from, to] = town.crossing();
        let agent = town.game.agent(town.map, from, to);
        town.game.set_speed(agent, 20.0);
        if nth % 4 == 0 {
            town.game.edit(agent).insert(NavBody::Yielding);
        }
        (agent, to)
    }));
    for frame in 0..1800 {
        town.game
            .paint(town.map, tile(48, 40), [WALL, 1][frame % 2]);
        town.frame();
    }
    for (agent, to) in agents {
        assert_eq!(town.game.status(agent), NavStatus::Arrived);
        let at = town.game.standing_on(agent).unwrap();
        assert!(
            at.x.abs_diff(to.x) + at.y.abs_diff(to.y) <= 2,
            "{at:?} is not {to:?}"
        );
        let steps = town.game.entered(agent).len();
        assert!(steps < 230, "it has dithered for {steps} steps");
    }
}

#[test]
fn agents_on_fields_keep_moving_though_a_gate_moves_every_two_seconds() {
    let mut town = Town::new(TilemapType::Square, 256, "..23", 0, 11);
    (1..255).for_each(|y| town.game.paint(town.map, tile(128, y), WALL));
    let agents = Vec::from_iter((0..20).map(|_| {
        let [from, to] = town.crossing();
        let field = town.game.spawn(NavField::new(town.map, to));
        town.game.agent(town.map, from, Destination::field(field))
    }));
    (0..180).for_each(|_| town.frame());
    let mut standing = 0;
    for frame in 0..1800 {
        if frame % 120 == 0 {
            (town.game).paint(town.map, tile(128, 128), [1, WALL][frame / 120 % 2]);
        }
        let before = Vec::from_iter(agents.iter().map(|&it| town.game.position(it)));
        town.frame();
        let places = agents.iter().zip(before);
        standing += places
            .filter(|&(&it, at)| town.game.position(it) == at)
            .count();
    }
    assert!(standing * 100 < 20 * 1800, "{standing}");
}

#[test]
fn an_agent_does_not_pace_for_ever_between_doors_that_open_in_turn() {
    for period in [30, 120] {
        let mut game = Game::at_60();
        let (open, wall) = (".".repeat(100), "#".repeat(99) + ".");
        let rows = [&open, &open, &wall, &open, &open].map(String::as_str);
        let map = game.map_of(TilemapType::Square, &rows.join("/"), rules());
        let agent = game.agent(map, tile(20, 0), tile(20, 4));
        for frame in 0..4200 {
            if frame % period == 0 {
                game.paint(map, tile(10, 2), [1, WALL][frame / period % 2]);
                game.paint(map, tile(30, 2), [WALL, 1][frame / period % 2]);
            }
            game.update();
        }
        assert_eq!(game.status(agent), NavStatus::Arrived, "{period}");
    }
}

#[test]
fn nobody_fails_at_two_doors_of_which_one_is_always_open() {
    let mut town = Town::new(TilemapType::Square, 48, "..23", 0, 7);
    (0..48).for_each(|y| town.game.paint(town.map, tile(24, y), WALL));
    town.set_budget(100, 1);
    let agents = [(); 6].map(|()| {
        let [from, to] = town.crossing();
        town.game.agent(town.map, from, to)
    });
    for frame in 0..900 {
        for (y, phase) in [(3, 0), (44, 1)] {
            town.game
                .paint(town.map, tile(24, y), [WALL, 1][(frame / 5 + phase) % 2]);
        }
        town.frame();
    }
    for agent in agents {
        let heard = town.game.heard(agent);
        assert!(
            !heard.iter().any(|event| matches!(event, Heard::Failed(_))),
            "{heard:?}"
        );
        assert!(town.game.entered(agent).len() > 5);
    }
}
