//! Bodies that stop in mid-step, wait at the way to another map, or find their place taken.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, open_rows, tile};

impl Game {
    fn is_still(&self) -> bool {
        self.world().resource::<NavCrowd>().is_still()
    }

    fn take_turn(&mut self) {
        self.world_mut().resource_mut::<NavCrowd>().step();
        self.frames(8);
        assert!(self.is_still());
    }

    /// Two maps with a link from the end of the first one's first row.
    fn stairs(&mut self, rows: &str, cost: f32) -> [Entity; 2] {
        let floors = [rows, rows].map(|rows| self.map(rows));
        self.spawn(NavLink::between((floors[0], tile(4, 0)), (floors[1], tile(4, 0))).cost(cost));
        floors
    }
}

#[test]
fn others_go_round_a_body_that_is_stunned_in_mid_step() {
    for (from, to) in [(0, 7), (1, 7), (7, 0)] {
        let mut game = Game::new();
        let map = game.map("......../......../........");
        let stunned = game.body(map, tile(2, 1), tile(6, 1));
        let other = game.body(map, tile(from, 1), tile(to, 1));
        game.frames(2);
        game.set_speed(stunned, 0.0);
        game.checked_frames(map, &[stunned, other], 60);
        assert_eq!(game.status(other), NavStatus::Arrived, "from {from}");
        game.set_speed(stunned, 4.0);
        game.until_arrived(stunned);
    }
}

#[test]
fn a_line_behind_a_stunned_body_reports_and_goes_on_with_it() {
    for stunned_after in 2..7 {
        let mut game = Game::new();
        let map = game.map("........");
        let line = [2, 1, 0].map(|x| game.body(map, tile(x, 0), tile(x + 5, 0)));
        game.frames(stunned_after);
        game.set_speed(line[0], 0.0);
        game.checked_frames(map, &line, 230);
        for &follower in &line[1..] {
            assert_eq!(game.count(follower, Heard::Blocked), 1, "{stunned_after}");
        }
        game.set_speed(line[0], 4.0);
        game.checked_frames(map, &line, 60);
        assert_eq!(line.map(|body| game.status(body)), [NavStatus::Arrived; 3]);
    }
}

#[test]
fn a_turn_ends_though_a_body_is_stunned_or_gone() {
    let mut game = Game::new();
    let map = game.map("..../....");
    game.insert_resource(NavCrowd::turn_based());
    game.take_turn();
    let bodies = [0, 1].map(|y| game.body(map, tile(0, y), tile(3, y)));
    game.world_mut().resource_mut::<NavCrowd>().step();
    game.frames(2);
    game.set_speed(bodies[0], 0.0);
    game.frames(6);
    game.take_turn();
    assert_eq!(game.standing_on(bodies[1]), Some(tile(2, 1)));

    game.world_mut().resource_mut::<NavCrowd>().step();
    game.frames(2);
    bodies
        .into_iter()
        .for_each(|body| game.edit(body).despawn());
    game.update();
    assert!(game.is_still());
}

#[test]
fn each_waypoint_is_reported_once_however_fast_the_others_are() {
    #[derive(Resource, Default)]
    struct Reached(Vec<usize>);

    let mut game = Game::new();
    let map = game.map("...../.....");
    let sprinter = game.idler(map, tile(0, 1), NavBody::Yielding);
    game.set_speed(sprinter, 130.0);
    let agent = game.body(
        map,
        tile(0, 0),
        Destination::waypoints([tile(2, 0), tile(4, 0)]),
    );
    game.init_resource::<Reached>().add_observer(
        |on: On<WaypointReached>, mut reached: ResMut<Reached>| reached.0.push(on.target),
    );
    game.until_arrived(agent);
    assert_eq!(game.world().resource::<Reached>().0, [0, 1]);
}

#[test]
fn nobody_gets_past_a_guard_on_the_stairs() {
    let mut game = Game::new();
    let floors = game.stairs(".....", 1.0);
    let guard = game.idler(floors[0], tile(4, 0), NavBody::Immovable);
    let agent = game.body(floors[0], tile(0, 0), Destination::tile(0, 0).on(floors[1]));
    game.frames(60);
    assert_eq!(
        (game.get::<NavAgent>(agent).0, game.status(agent)),
        (floors[0], NavStatus::Blocked)
    );
    game.edit(guard).despawn();
    game.until_arrived(agent);
}

#[test]
fn bodies_queue_for_the_stairs_and_each_takes_their_time() {
    let mut game = Game::new();
    let floors = game.stairs("...../...../.....", 3.0);
    let bodies =
        [0, 1, 2].map(|y| game.body(floors[0], tile(3, y), Destination::tile(0, y).on(floors[1])));
    let upstairs = |game: &Game| {
        let is_up = |&&body: &&Entity| game.get::<NavAgent>(body).0 == floors[1];
        bodies.iter().filter(is_up).count()
    };
    game.frames(19);
    assert_eq!(upstairs(&game), 0);
    game.frames(15);
    assert_eq!(upstairs(&game), 1);
    game.frames(100);
    for body in bodies {
        assert_eq!(game.count(body, Heard::Entered(tile(4, 0))), 2);
        assert_eq!(
            (game.arrivals(body), game.count(body, Heard::Blocked)),
            (1, 0)
        );
    }
}

#[test]
fn the_stairs_wait_for_a_turn_and_for_a_speed() {
    let mut game = Game::new();
    let floors = game.stairs(".....", 1.0);
    game.insert_resource(NavCrowd::turn_based());
    let agent = game.body(floors[0], tile(3, 0), Destination::tile(0, 0).on(floors[1]));
    game.take_turn();
    game.frames(20);
    game.set_speed(agent, 0.0);
    game.take_turn();
    assert_eq!(game.get::<NavAgent>(agent).0, floors[0]);
    game.set_speed(agent, 4.0);
    game.take_turn();
    assert_eq!(game.get::<NavAgent>(agent).0, floors[1]);
}

#[test]
fn a_body_that_is_crowded_out_of_a_partial_path_stays_near_its_end() {
    let mut game = Game::new();
    let map = game.map(&[".".repeat(20), ".".repeat(20)].join("/"));
    game.body(map, tile(4, 0), tile(4, 0));
    let to = Destination::tile(19, 0).limit(4.0).or_closest();
    let agent = game.body(map, tile(0, 0), to);
    game.frames(60);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::OverLimit.into())
    );
    assert!(game.entered(agent).iter().all(|at| at.x < 7));
}

#[test]
fn bodies_go_on_by_themselves_once_the_turns_are_over() {
    let mut game = Game::new();
    let map = game.map("..........");
    game.insert_resource(NavCrowd::turn_based());
    let agent = game.body(map, tile(0, 0), tile(9, 0));
    game.take_turn();
    game.insert_resource(NavCrowd::default());
    assert!(game.until_arrived(agent) <= 41);
}

#[test]
fn turns_that_are_queued_take_a_body_up_the_stairs() {
    let mut game = Game::new();
    let floors = game.stairs(".....", 1.0);
    game.insert_resource(NavCrowd::turn_based());
    let agent = game.body(floors[0], tile(3, 0), Destination::tile(2, 0).on(floors[1]));
    (0..4).for_each(|_| game.world_mut().resource_mut::<NavCrowd>().step());
    game.frames(30);
    assert_eq!(game.status(agent), NavStatus::Arrived);
}

#[test]
fn a_latecomer_rests_beside_a_gathering_whose_middle_has_left() {
    let mut game = Game::new();
    let map = game.map(&open_rows(15));
    let bodies = [(); 41].map(|()| game.body(map, tile(7, 7), tile(7, 7)));
    game.frames(100);
    let middle = bodies
        .into_iter()
        .find(|&it| game.standing_on(it) == Some(tile(7, 7)));
    game.edit(middle.unwrap()).despawn();
    let late = game.body(map, tile(0, 0), tile(7, 7));
    assert!(game.until_arrived(late) < 200);
}

#[test]
fn a_body_that_waited_at_a_crawl_goes_on_when_it_is_quick_again() {
    let mut game = Game::new();
    let map = game.map("..####../......../..####..");
    game.body(map, tile(5, 1), tile(0, 0));
    let waiter = game.body(map, tile(1, 1), tile(7, 1));
    game.set_speed(waiter, 0.01);
    game.frames(3);
    game.set_speed(waiter, 4.0);
    assert!(game.until_arrived(waiter) < 100);
}
