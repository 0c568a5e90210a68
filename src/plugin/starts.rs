//! Starting agents on the tiles of the editor's objects at which they are spawned.

use bevy::prelude::*;

use super::map::{EditorObject, TileCaches};
use super::placements::{Foot, Placements};
use super::{NavAgent, NavObstacle};

/// In world units: an agent this near to an object was spawned at it.
const SAME_PLACE: f32 = 0.01;

/// Where an object's `Transform` and its foot are in the world.
struct Start {
    object: Entity,
    origin: Vec2,
    foot: Vec2,
}

/// Moves each new agent that is an object, or is just where one is, to that object's foot.
pub(super) fn start_on_feet(
    new: Query<Entity, Added<NavAgent>>,
    agents: Query<(&NavAgent, Option<&ChildOf>)>,
    feet: Query<(Entity, &Foot)>,
    caches: Res<TileCaches>,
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
    let placements = places.p0();
    let mut starts = Vec::from_iter(feet.iter().map(|(object, foot)| {
        let (placement, _) = placements.of(object);
        Start {
            object,
            origin: placement.translation,
            foot: placement.transform_point2(foot.0),
        }
    }));
    starts.sort_by(|a, b| a.origin.x.total_cmp(&b.origin.x));
    let moves = Vec::from_iter(due.into_iter().filter_map(|entity| {
        let (agent, child_of) = agents.get(entity).ok()?;
        let at = placements.of(entity).0.translation;
        let first = starts.partition_point(|it| it.origin.x < at.x - SAME_PLACE);
        let start = (starts[first..].iter())
            .take_while(|it| it.origin.x <= at.x + SAME_PLACE)
            .filter(|it| (it.origin.y - at.y).abs() <= SAME_PLACE)
            .filter(|it| placements.lineage(it.object).any(|map| map == agent.0))
            .min_by_key(|it| it.object != entity)?;
        let to_world = child_of.map(|child_of| placements.of(child_of.parent()).0);
        let to_local = to_world.unwrap_or_default().inverse();
        Some((entity, to_local.transform_point2(start.foot)))
    }));
    for (entity, foot) in moves {
        if let Ok(mut transform) = places.p1().get_mut(entity) {
            transform.translation = foot.extend(transform.translation.z);
        }
    }
}

/// An object that the game has made an agent or an obstacle is no longer a part of the map.
pub(super) fn release_objects(
    objects: Query<(Entity, &EditorObject, AnyOf<(&NavAgent, &NavObstacle)>)>,
    caches: Res<TileCaches>,
    mut commands: Commands,
) {
    for (entity, object, (agent, _)) in &objects {
        if agent.is_some_and(|agent| !caches.has(agent.0)) {
            continue;
        }
        let mut entity = commands.entity(entity);
        entity.try_remove::<(EditorObject, Foot)>();
        if let Some(centre) = object.centre_sprite.filter(|_| agent.is_some()) {
            entity.queue_silenced(centre);
        }
    }
}
