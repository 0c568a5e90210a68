//! Round agents that follow an entity.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::{Arena, Arrivals};

fn player(arena: &mut Arena, at: Vec2) -> Entity {
    let place = Transform::from_translation(at.extend(0.0));
    let player = (place, NavAgent(arena.map), Steering::obstacle(0.35));
    arena.app.world_mut().spawn(player).id()
}

fn chaser(arena: &mut Arena, (at, radius): (Vec2, f32), target: Entity) -> Entity {
    let agent = arena.spawn_sized(at, radius);
    arena.edit(agent).insert(Destination::entity(target));
    agent
}

#[test]
fn a_chaser_follows_smoothly_and_holds_its_distance() {
    let mut arena = Arena::new(false, uvec2(60, 60), (0, 60.0), |_| false);
    let place = |time: f32| vec2(30.0, 30.0) + Vec2::from_angle(time.min(20.0) * 0.25) * 12.0;
    let target = arena.app.world_mut().spawn(Transform::default()).id();
    let chaser = arena.spawn_sized(vec2(30.0, 25.0), 0.35);
    arena
        .edit(chaser)
        .insert(Destination::entity(target).within(3));
    let mut velocity = Vec2::ZERO;
    while arena.time < 25.0 {
        let there = place(arena.time);
        arena
            .edit(target)
            .insert(Transform::from_translation(there.extend(0.0)));
        arena.step();
        let (now, gap) = (
            arena.get::<NavVelocity>(chaser).0,
            arena.position(chaser).distance(there),
        );
        if (8.0..20.0).contains(&arena.time) {
            assert!(
                (gap - 3.0).abs() < 0.15 && now.distance(velocity) < 0.05,
                "{}: {gap} {now} {velocity}",
                arena.time
            );
        }
        assert!(
            arena.time < 21.5 || (now == Vec2::ZERO && (gap - 3.0).abs() < 0.4),
            "{gap} {now}"
        );
        velocity = now;
    }
    assert_eq!(*arena.get::<NavStatus>(chaser), NavStatus::Arrived);
}

#[test]
fn one_that_is_knocked_back_returns() {
    let mut arena = Arena::new(false, uvec2(30, 9), (0, 60.0), |_| false);
    let player = player(&mut arena, vec2(20.0, 4.0));
    let agent = chaser(&mut arena, (vec2(10.0, 4.0), 0.35), player);
    for kick in [8.0, 20.0, 0.0] {
        arena.until(4.0, |_| false);
        assert!(arena.is_at_rest() && arena.position(agent).distance(vec2(20.0, 4.0)) < 0.85);
        arena.edit(agent).insert(NavVelocity(vec2(-kick, 0.0)));
    }
    assert_eq!(arena.get::<Arrivals>(agent).0, 3);
}

#[test]
fn a_horde_comes_to_rest_and_closes_the_gaps_that_the_fallen_leave() {
    let (mut arena, there) = (
        Arena::new(false, uvec2(40, 30), (0, 60.0), |_| false),
        vec2(25.0, 15.0),
    );
    let player = player(&mut arena, there);
    for nth in 0..60 {
        chaser(
            &mut arena,
            (ivec2(3 + nth % 6, 10 + nth / 6).as_vec2(), 0.35),
            player,
        );
    }
    for _ in 0..2 {
        arena.until(15.0, |_| false);
        assert!(arena.is_at_rest() && arena.has_kept_its_distances());
        let within = |reach| {
            Vec::from_iter(
                arena
                    .agents
                    .iter()
                    .copied()
                    .filter(|&it| arena.position(it).distance(there) < reach),
            )
        };
        let (touching, fallen) = (within(1.0), within(2.0));
        assert!(touching.len() >= 3, "{}", touching.len());
        arena.agents.retain(|it| !fallen.contains(it));
        fallen.into_iter().for_each(|it| arena.edit(it).despawn());
    }
}

#[test]
fn one_that_is_outrun_is_not_blocked_and_one_that_keeps_pace_has_arrived() {
    for speed in [1.0, 5.0] {
        let mut arena = Arena::new(false, uvec2(90, 9), (0, 60.0), |_| false);
        let player = player(&mut arena, vec2(8.0, 4.0));
        let agent = chaser(&mut arena, (vec2(2.0, 4.0), 0.35), player);
        while arena.time < 15.0 {
            let x = 8.0 + speed * arena.time;
            arena.edit(player).insert(Transform::from_xyz(x, 4.0, 0.0));
            arena.step();
            assert_ne!(*arena.get::<NavStatus>(agent), NavStatus::Blocked);
            assert!((arena.position(agent).y - 4.0).abs() < 0.2);
        }
        assert_eq!(arena.get::<Arrivals>(agent).0 > 0, speed == 1.0);
        arena.until(0.1, |_| false);
        assert_eq!(arena.get::<NavVelocity>(player).0, Vec2::ZERO);
    }
}

#[test]
fn a_large_one_comes_up_to_a_target_where_it_does_not_fit() {
    for (radius, there) in [(0.8, vec2(15.0, 4.0)), (1.2, vec2(14.0, 8.0))] {
        let mut arena = Arena::new(false, uvec2(20, 9), (0, 60.0), |pos| {
            pos.x == 15 && pos.y != 4
        });
        let player = player(&mut arena, there);
        let agent = chaser(&mut arena, (vec2(3.0, 4.0), radius), player);
        assert!(arena.until(8.0, Arena::is_at_rest).is_finite());
        assert!(arena.position(agent).distance(there) < radius + 1.5);
    }
}
