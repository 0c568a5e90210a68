//! Starting agents on the tiles of the editor's objects at which they are spawned.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::map::{EditorObject, ObstacleMiddle, TileCaches};
use super::navigation::{Navigation, id_of};
use super::placements::{Foot, Placements, SAME_PLACE, invert};
use super::{NavAgent, NavObstacle};

/// Where an object's `Transform` and its foot are in the world.
struct Start {
    object: Entity,
    map: Entity,
    origin: Vec2,
    foot: Vec2,
}

/// Moves each new agent that is an editor object, or is at exactly an object's position, to that object's foot. If several
/// objects share the position, the object with the nearest foot is used.
pub(super) fn start_on_feet(
    new: Query<Entity, Added<NavAgent>>,
    agents: Query<(&NavAgent, Option<&ChildOf>)>,
    feet: Query<(Entity, &Foot)>,
    (caches, navigation): (Res<TileCaches>, Res<Navigation>),
    mut places: ParamSet<(Placements, Query<&mut Transform>)>,
    mut waiting: Local<Vec<Entity>>,
) {
    // An object has no foot until its map has been surveyed.
    waiting.extend(&new);
    let is_due = |entity: &mut Entity| {
        (agents.get(*entity).ok()).is_none_or(|(agent, _)| caches.has(agent.0))
    };
    let due = Vec::from_iter(waiting.extract_if(.., is_due));
    if due.is_empty() || feet.is_empty() {
        return;
    }
    let (placements, plane_of) = (places.p0(), |map| {
        navigation.runtime.world.projection(id_of(map))
    });
    let mut starts = Vec::from_iter(feet.iter().map(|(object, foot)| {
        let (placement, _) = placements.of(object, plane_of(foot.map));
        Start {
            object,
            map: foot.map,
            origin: placement.translation,
            foot: placement.transform_point2(foot.offset),
        }
    }));
    starts.sort_by(|a, b| a.origin.x.total_cmp(&b.origin.x));
    let moves = Vec::from_iter(due.into_iter().filter_map(|entity| {
        let (agent, child_of) = agents.get(entity).ok()?;
        let plane = plane_of(agent.0);
        let at = placements.of(entity, plane).0.translation;
        let first = starts.partition_point(|it| it.origin.x < at.x - SAME_PLACE);
        let start = (starts[first..].iter())
            .take_while(|it| it.origin.x <= at.x + SAME_PLACE)
            .filter(|it| (it.origin.y - at.y).abs() <= SAME_PLACE)
            .filter(|it| placements.lineage(it.map).any(|map| map == agent.0))
            .min_by_key(|it| (it.object != entity, FloatOrd(it.foot.distance(at))))
            .filter(|it| it.foot != it.origin)?;
        let parent = child_of
            .map(|it| placements.to_world(it.parent()))
            .unwrap_or_default();
        let height = placements.of(entity, plane).1;
        Some((
            entity,
            (
                invert(parent).transform_point3(plane.raise(start.foot, height)),
                plane.is_xy(),
            ),
        ))
    }));
    for (entity, (foot, is_2d)) in moves {
        if let Ok(mut transform) = places.p1().get_mut(entity) {
            transform.translation = if is_2d {
                foot.with_z(transform.translation.z)
            } else {
                foot
            };
        }
    }
}

/// An object that the game has made an agent or an obstacle is no longer a part of the map.
pub(super) fn release_objects(
    objects: Query<(
        Entity,
        &EditorObject,
        Option<&Foot>,
        AnyOf<(&NavAgent, &NavObstacle)>,
    )>,
    caches: Res<TileCaches>,
    mut commands: Commands,
) {
    for (entity, object, foot, (agent, obstacle)) in &objects {
        let map = agent
            .map(|agent| agent.0)
            .or(obstacle.map(NavObstacle::map));
        if !map.is_some_and(|map| caches.has(map)) {
            continue;
        }
        let mut entity = commands.entity(entity);
        entity.try_remove::<EditorObject>();
        if agent.is_some() {
            entity.try_remove::<Foot>();
        } else if let Some(foot) = foot {
            entity.try_insert(ObstacleMiddle(foot.middle));
        }
        if let Some(centre) = object.centre_sprite.filter(|_| agent.is_some()) {
            entity.queue_silenced(centre);
        }
    }
}
