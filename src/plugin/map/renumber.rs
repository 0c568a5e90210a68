//! Keeping things on their tiles when an editor's map grows, and every `TilePos` changes.

use bevy::ecs::query::SpawnDetails;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;

use super::editor::Origin;
use super::layers::Blueprint;
use super::{Geometry, NavGraph, NavLink, NavObstacle, Placements};
use crate::grid::Pos;
use crate::plugin::agent::uproot;
use crate::plugin::{Destination, NavAgent, NavField};

/// How the numbers of a map's tiles, and their world positions, have changed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    tiles: IVec2,
    pub world: Vec2,
}

impl Shift {
    pub fn of(self, pos: Pos) -> Pos {
        Pos::new(
            pos.x.wrapping_add_signed(self.tiles.x),
            pos.y.wrapping_add_signed(self.tiles.y),
        )
    }
}

#[derive(Debug, Default)]
pub(super) struct Numbering {
    known: Option<(Origin, Geometry)>,
    due: Option<Shift>,
}

impl Numbering {
    pub fn observe(&mut self, blueprint: &Blueprint, geometry: &Geometry) {
        let Some(origin) = blueprint
            .layers
            .iter()
            .find_map(|layer| Some(&layer.editor.as_ref()?.origin))
        else {
            return;
        };
        match &mut self.known {
            Some((known, before)) if known.of == origin.of => {
                let mut shift = Shift {
                    tiles: known.at - origin.at,
                    world: Vec2::ZERO,
                };
                shift.world =
                    geometry.world(shift.of(Pos::default())) - before.world(Pos::default());
                // An anchor can move the tiles of a map that grows, even if it does not renumber them.
                let has_grown = shift.tiles != IVec2::ZERO || geometry.size != before.size;
                self.due = has_grown.then_some(shift);
                (known.at, *before) = (origin.at, *geometry);
            }
            other => *other = Some((origin.clone(), *geometry)),
        }
    }
}

pub(super) fn follow_origins(
    mut graphs: Query<(Entity, &mut NavGraph)>,
    destinations: Query<(Entity, &NavAgent, Ref<Destination>)>,
    (mut fields, mut links): (Query<&mut NavField>, Query<&mut NavLink>),
    standing: Query<(Entity, AnyOf<(Ref<NavAgent>, Ref<NavObstacle>)>)>,
    (parents, spawns, ticks): (Query<&ChildOf>, Query<SpawnDetails>, SystemChangeTick),
    mut places: ParamSet<(Placements, Query<&mut Transform>)>,
    mut commands: Commands,
) {
    for (map, mut graph) in &mut graphs {
        let graph = graph.bypass_change_detection();
        let (Some(shift), Some(mirror)) = (graph.numbering.due.take(), graph.mirror_mut()) else {
            continue;
        };
        // What a game has made since the loader spawned the new layers already has the new numbers.
        let layers = mirror.blueprint.layers.iter().map(|layer| layer.entity);
        let owners = spawns.iter_many(parents.iter_many(layers).map(ChildOf::parent));
        let reloaded = Vec::from_iter(owners.map(|owner| owner.spawn_tick()));
        let is_old = |made| (reloaded.iter()).all(|at| at.is_newer_than(made, ticks.this_run()));

        for (entity, agent, destination) in &destinations {
            if destination.map.unwrap_or(agent.0) == map && is_old(destination.last_changed()) {
                commands
                    .entity(entity)
                    .try_insert(destination.shifted(shift));
            }
        }
        (fields.iter_mut())
            .filter(|field| field.map() == map && is_old(field.last_changed()))
            .for_each(|mut field| field.shift(shift));
        (links.iter_mut().filter(|link| is_old(link.last_changed())))
            .for_each(|mut link| link.shift(map, shift));
        for (entity, (agent, obstacle)) in &standing {
            let agent = agent.filter(|agent| agent.0 == map && is_old(agent.last_changed()));
            if agent.is_some() {
                commands.entity(entity).queue_silenced(uproot);
            } else if !obstacle.is_some_and(|it| (*it).map() == map && is_old(it.last_changed())) {
                continue;
            }
            let to_local =
                (parents.get(entity)).map(|child_of| places.p0().of(child_of.parent()).0.inverse());
            if let Ok(mut transform) = places.p1().get_mut(entity) {
                transform.translation += to_local
                    .unwrap_or_default()
                    .transform_vector2(shift.world)
                    .extend(0.0);
            }
        }
    }
}
