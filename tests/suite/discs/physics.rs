//! Round agents that the game moves, shoves, changes or saves.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::{Arena, Arrivals, SPEED};

fn corner(rate: f32) -> Arena {
    Arena::new(false, uvec2(30, 20), (0, rate), |pos| {
        pos.x == 15 && pos.y < 14
    })
}

#[test]
fn it_can_leave_its_transform_to_the_game() {
    let mut arena = corner(60.0);
    let agents = [0, 1, 2, 3].map(|nth| arena.spawn(ivec2(5, 2 + nth)));
    for (nth, agent) in (0..).zip(agents) {
        let steering = Steering::new(0.35, SPEED).velocity_only();
        arena
            .edit(agent)
            .insert((steering, Destination::tile(25, 2 + 2 * nth)));
    }
    let start = arena.position(agents[0]);
    arena.until(0.5, |_| false);
    assert!(
        arena.position(agents[0]) == start && arena.get::<NavVelocity>(agents[0]).length() > 3.9
    );
    let apply = |mut agents: Query<(&mut Transform, &NavVelocity)>, time: Res<Time>| {
        for (mut transform, velocity) in &mut agents {
            transform.translation += velocity.extend(0.0) * time.delta_secs();
        }
    };
    arena.app.add_systems(PostUpdate, apply);
    assert!(arena.until(12.0, Arena::is_at_rest).is_finite() && arena.has_kept_its_distances());
    assert!(arena.position(agents[0]).distance(vec2(25.0, 2.0)) < 0.1);
}

#[test]
fn it_takes_a_shove_a_knock_back_and_a_teleport_in_its_stride() {
    let mut arena = corner(60.0);
    let agent = arena.spawn_sized(vec2(5.0, 17.0), 0.35);
    arena.edit(agent).insert(Destination::tile(25, 17));
    arena.until(1.0, |_| false);
    arena
        .edit(agent)
        .get_mut::<Transform>()
        .unwrap()
        .translation
        .y -= 1.5;
    arena.step();
    assert!(arena.position(agent).y < 15.6 && arena.get::<NavVelocity>(agent).x > 3.5);

    // It is thrown back, slows at its acceleration, and is stopped by no more than the edge of the map.
    let before = arena.position(agent);
    arena.edit(agent).insert(NavVelocity(vec2(-16.0, 0.0)));
    arena.until(1.0, |arena| arena.get::<NavVelocity>(agent).x >= 0.0);
    let thrown = before.x - arena.position(agent).x;
    assert!((2.8..3.6).contains(&thrown), "{thrown}");

    arena
        .edit(agent)
        .insert(Transform::from_xyz(14.0, 1.0, 0.0));
    assert!(arena.until(7.0, Arena::is_at_rest).is_finite() && arena.has_kept_its_distances());
    assert_eq!(arena.get::<Arrivals>(agent).0, 1);
}

#[test]
fn its_speed_its_size_and_its_kind_can_change_under_way() {
    let mut arena = corner(60.0);
    let agent = arena.spawn_sized(vec2(2.0, 17.0), 0.35);
    arena.edit(agent).insert(Destination::tile(27, 17));
    let mut speed_after = |change: &dyn Fn(&mut Steering)| {
        change(&mut arena.edit(agent).get_mut::<Steering>().unwrap());
        arena.until(0.5, |_| false);
        arena.get::<NavMotion>(agent).velocity.length()
    };
    assert!((speed_after(&|it| it.speed = 2.0) - 2.0).abs() < 0.01);
    assert_eq!(speed_after(&|it| it.speed = f32::NAN), 0.0);
    assert!((speed_after(&|it| (it.speed, it.radius) = (3.0, 0.9)) - 3.0).abs() < 0.01);
    arena.agents.clear();
    arena
        .edit(agent)
        .remove::<Steering>()
        .insert(FollowPath::tiles_per_second(8.0));
    let has_arrived = |arena: &Arena| *arena.get::<NavStatus>(agent) == NavStatus::Arrived;
    assert!(arena.until(3.5, has_arrived).is_finite());
    assert_eq!(arena.position(agent), vec2(27.0, 17.0));
}

#[test]
fn one_that_is_copied_from_its_reflected_components_goes_on_at_its_speed() {
    let (mut old, mut new) = (corner(60.0), corner(60.0));
    let agent = old.spawn_sized(vec2(2.0, 17.0), 0.35);
    old.edit(agent).insert(Destination::point(vec2(25.3, 3.1)));
    old.until(1.0, |_| false);
    let registry = old.app.world().resource::<AppTypeRegistry>().clone();
    old.app.register_type::<Transform>();
    let saved = DynamicWorldBuilder::from_world(old.app.world(), &registry.read())
        .extract_entity(agent)
        .build();
    new.app.register_type::<Transform>();
    let mut entities = bevy::ecs::entity::EntityHashMap::from_iter([(old.map, new.map)]);
    saved
        .write_to_world(new.app.world_mut(), &mut entities)
        .unwrap();
    let agent = entities[&agent];
    new.agents.push(agent);
    new.step();
    assert!(new.get::<NavVelocity>(agent).length() > 3.0);
    assert!(new.until(10.0, Arena::is_at_rest).is_finite());
    assert!(new.position(agent).distance(vec2(25.3, 3.1)) < 0.005);
}
