//! Requests that are made anew on every frame, as under a held mouse button, and goals that move.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, open_rows, rules, tile};

#[derive(Component, Default)]
struct Crossings(usize);

impl Game {
    /// Asks before every frame, and returns how many it took to arrive.
    #[track_caller]
    fn pester(&mut self, agent: Entity, to: impl Fn(usize) -> Destination) -> usize {
        let has_arrived = |&frame: &usize| {
            self.edit(agent).insert(to(frame));
            self.update();
            self.status(agent) == NavStatus::Arrived
        };
        (1..300).find(has_arrived).expect("it should arrive")
    }

    fn count_crossings(&mut self, agent: Entity) {
        self.edit(agent).insert(Crossings::default()).observe(
            |on: On<LinkEntered>, mut counts: Query<&mut Crossings>| {
                counts.get_mut(on.entity).unwrap().0 += 1;
            },
        );
    }

    /// A row whose halves are joined only by a link that costs 3, or two maps that are joined so.
    fn divided(&mut self, two_maps: bool) -> [Entity; 2] {
        let near = self.map("..#.....");
        let far = if two_maps { self.map("..#.....") } else { near };
        self.spawn(NavLink::between((near, tile(1, 0)), (far, tile(3, 0))).cost(3.0));
        [near, far]
    }
}

#[test]
fn asking_again_every_frame_loses_no_time() {
    let mut game = Game::new();
    let map = game.map("..../###.");
    let agent = game.agent(map, tile(0, 0), tile(3, 1));
    for _ in 0..21 {
        game.edit(agent).insert(Destination::tile(3, 1));
        game.update();
    }
    assert_eq!(
        game.entered(agent),
        [tile(1, 0), tile(2, 0), tile(3, 0), tile(3, 1)]
    );
}

#[test]
fn a_smoothed_agent_gets_on() {
    for map_type in MAP_TYPES {
        for (goal, wobble) in [(tile(7, 0), 0), (tile(7, 3), 0), (tile(7, 3), 1)] {
            let mut game = Game::new();
            let map = game.map_of(map_type, &open_rows(8), rules());
            let to = |frame: usize| {
                let y = goal.y + wobble * u32::from(frame % 2 == 1 && frame < 20);
                Destination::tile(goal.x, y).smoothed()
            };
            let cost = game.ask(|ask| ask.path(map, tile(0, 0), to(0)).unwrap().cost());
            let agent = game.agent(map, tile(0, 0), goal);
            let frames = game.pester(agent, to) as f32;
            // Each new run starts from the centre of a tile, so the way is a little longer.
            assert!(
                frames <= 5.0 * cost * 1.25,
                "{map_type:?} {goal:?} {frames}"
            );
        }
    }
}

#[test]
fn an_edge_that_wraps_is_crossed() {
    let mut game = Game::new();
    let map = game.map_of(MAP_TYPES[0], "......", rules().wrap(Wrap::X));
    let agent = game.agent(map, tile(1, 0), tile(5, 0));
    assert!(game.pester(agent, |_| Destination::tile(5, 0)) <= 11);
}

#[test]
fn a_link_is_crossed_once_and_in_its_own_time() {
    for (two_maps, has_body) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut game = Game::new();
        let [near, far] = game.divided(two_maps);
        let agent = game.agent(near, tile(0, 0), tile(0, 0));
        game.count_crossings(agent);
        if has_body {
            game.edit(agent).insert(NavBody::Yielding);
        }
        let frames = game.pester(agent, |_| Destination::tile(7, 0).on(far));
        assert!(
            (40..=44).contains(&frames),
            "{two_maps} {has_body} {frames}"
        );
        assert_eq!(game.get::<Crossings>(agent).0, 1);
    }
}

#[test]
fn an_agent_that_is_called_back_from_a_link_does_not_cross() {
    for two_maps in [false, true] {
        let mut game = Game::new();
        let [near, far] = game.divided(two_maps);
        let agent = game.agent(near, tile(0, 0), Destination::tile(7, 0).on(far));
        game.frames(10);
        game.edit(agent).insert(Destination::tile(0, 0));
        assert!(game.until_arrived(agent) <= 6);
        assert_eq!(game.entered(agent), [tile(1, 0), tile(0, 0)]);
    }
}

#[test]
fn a_chaser_crosses_a_link_while_its_prey_keeps_moving() {
    for two_maps in [false, true] {
        let mut game = Game::new();
        let [near, far] = game.divided(two_maps);
        let beat = Destination::patrol([tile(7, 0), tile(4, 0)]);
        let prey = game.agent(far, tile(4, 0), beat);
        let hunter = game.agent(near, tile(0, 0), Destination::entity(prey).on(far));
        game.count_crossings(hunter);
        game.frames(23);
        assert_eq!(game.entered(hunter)[..], [tile(1, 0), tile(3, 0)]);
        assert_eq!(game.get::<Crossings>(hunter).0, 1);
    }
}

#[test]
fn a_body_goes_round_one_that_will_not_move() {
    for wobble in [0, 1] {
        let mut game = Game::new();
        let map = game.map("......../......../........");
        for y in [0, 1] {
            game.idler(map, tile(3, y), NavBody::Immovable);
        }
        let agent = game.body(map, tile(0, 0), tile(0, 0));
        let frames = game.pester(agent, |frame| {
            Destination::tile(7 - wobble * u32::from(frame % 2 == 1 && frame < 45), 0)
        });
        assert!(frames < 70, "{frames}");
    }
}

#[test]
fn a_body_with_no_way_through_says_so() {
    for other in [NavBody::Immovable, NavBody::Yielding] {
        let mut game = Game::new();
        let map = game.map(".......");
        let agent = game.body(map, tile(0, 0), tile(6, 0));
        let opponent = game.body(map, tile(6, 0), tile(3, 0));
        game.edit(opponent).insert(other);
        for _ in 0..400 {
            game.edit(agent).insert(Destination::tile(6, 0));
            game.update();
        }
        let blocked = [agent, opponent].map(|body| game.count(body, Heard::Blocked));
        assert_ne!(blocked, [0, 0], "{other:?}");
    }
}

#[test]
fn a_body_keeps_to_the_old_field_until_the_new_one_is_whole() {
    let mut game = Game::new();
    let map = game.map(&open_rows(32));
    let place = game.centre(map, tile(3, 0)).extend(0.0);
    let lure = game.spawn(Transform::from_translation(place));
    let field = game.spawn(NavField::new(map, Destination::entity(lure)));
    game.frames(3);
    game.insert_resource(NavBudget {
        work: 40,
        searches: 1,
    });
    let moved = game.centre(map, tile(3, 2));
    game.teleport(lure, moved);
    let agent = game.body(map, tile(0, 0), Destination::field(field));
    game.frames(12);
    assert_eq!(game.entered(agent), [tile(1, 0), tile(2, 0)]);
    game.until_arrived(agent);
    assert_eq!(game.heard(agent).last(), Some(&Heard::Arrived(tile(3, 2))));
    assert_eq!(game.arrivals(agent), 1);
}

#[test]
fn a_patrol_that_is_shut_in_fails_once_and_saves_up_no_movement() {
    let mut game = Game::new();
    let map = game.map(".#......");
    let beat = Destination::patrol([tile(4, 0), tile(7, 0)]).or_closest();
    let agent = game.agent(map, tile(0, 0), beat);
    game.frames(100);
    let failure = Heard::Failed(NoPath::Unreachable.into());
    assert_eq!(game.count(agent, failure), 1);
    game.paint(map, tile(1, 0), 1);
    game.frames(11);
    assert_eq!(game.entered(agent), [tile(1, 0), tile(2, 0)]);
}
