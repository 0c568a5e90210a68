//! What a game may do to an agent while it crosses a link.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, tile};

/// Where the second map lies.
const FAR: Vec2 = Vec2::new(1000.0, 0.0);

impl Game {
    /// Two maps side by side, and a link that costs 2 from (1, 0) of the first to the origin of the second.
    fn two_halls(&mut self, rows: &str) -> [Entity; 2] {
        let maps = [rows, rows].map(|rows| self.map(rows));
        self.teleport(maps[1], FAR);
        self.spawn(NavLink::between((maps[0], tile(1, 0)), (maps[1], tile(0, 0))).cost(2.0));
        self.update();
        maps
    }
}

#[test]
fn an_order_from_another_agents_observer_does_not_undo_a_crossing() {
    let mut game = Game::at_60();
    let [near, far] = game.two_halls(".....");
    let leader = game.agent(near, tile(0, 0), tile(4, 0));
    let follower = game.agent(near, tile(0, 0), Destination::tile(4, 0).on(far));
    // The leader enters its third tile just as the follower lands.
    game.edit(leader)
        .observe(move |on: On<TileEntered>, mut commands: Commands| {
            if on.tile == tile(3, 0) {
                commands
                    .entity(follower)
                    .insert(Destination::tile(2, 0).on(far));
            }
        });
    game.until_arrived(follower);
    assert_eq!(game.position(follower), FAR + Vec2::X * 32.0);
}

#[test]
fn an_observer_may_put_an_agent_on_the_far_end_at_once() {
    for has_body in [false, true] {
        let mut game = Game::at_60();
        let [near, far] = game.two_halls(".....");
        let agent = game.agent(near, tile(0, 0), Destination::tile(1, 0).on(far));
        if has_body {
            game.edit(agent).insert(NavBody::Yielding);
        }
        game.edit(agent).observe(
            |on: On<LinkEntered>, mut transforms: Query<&mut Transform>| {
                transforms.get_mut(on.entity).unwrap().translation = FAR.extend(0.0);
            },
        );
        assert!(game.until_arrived(agent) <= 32);
        assert_eq!(game.position(agent), FAR + Vec2::X * 16.0);
    }
}

#[test]
fn a_teleport_ends_the_wait_at_a_link() {
    let mut game = Game::at_60();
    let [near, far] = game.two_halls(".....");
    let agent = game.agent(near, tile(0, 0), Destination::tile(0, 0).on(far));
    game.frames(20);
    game.teleport(agent, Vec2::X * 64.0);
    assert_eq!(game.until_arrived(agent), 75);
}

#[test]
fn a_shortcut_does_not_cancel_a_crossing_that_the_game_is_animating() {
    let mut game = Game::at_60();
    let map = game.map("..#..");
    game.spawn(NavLink::new(map, tile(1, 0), tile(3, 0)).cost(9.0));
    let agent = game.agent(map, tile(0, 0), tile(4, 0));
    game.edit(agent)
        .observe(|on: On<LinkEntered>, mut follow: Query<&mut FollowPath>| {
            follow.get_mut(on.entity).unwrap().speed = 0.0;
        });
    game.frames(20);
    game.paint(map, tile(2, 0), 1);
    game.track(agent, 32, |game, frame| {
        game.teleport(agent, Vec2::new(17.0 + frame as f32, 0.0))
    });
    game.set_speed(agent, 4.0);
    assert_eq!(game.until_arrived(agent), 15);
    assert_eq!(game.count(agent, Heard::Found), 1);
}

#[test]
fn the_distance_left_counts_every_map_and_no_link() {
    let mut game = Game::at_60();
    let [near, far] = game.two_halls(".....");
    let agent = game.agent(near, tile(0, 0), Destination::tile(4, 0).on(far));
    game.frames(20);
    assert_eq!(game.get::<NavMotion>(agent).distance_left, 4.0);
}
