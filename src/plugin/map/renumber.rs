//! Keeping things on their tiles when an editor's map grows, and every `TilePos` changes.

use bevy::prelude::*;

use super::editor::Origin;
use super::layers::Blueprint;
use super::{Geometry, NavGraph, NavLink, NavObstacle, Placements};
use crate::grid::Pos;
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
    destinations: Query<(Entity, &NavAgent, &Destination)>,
    (mut fields, mut links): (Query<&mut NavField>, Query<&mut NavLink>),
    standing: Query<(Entity, AnyOf<(&NavAgent, &NavObstacle)>, Option<&ChildOf>)>,
    mut places: ParamSet<(Placements, Query<&mut Transform>)>,
    mut commands: Commands,
) {
    for (map, mut graph) in &mut graphs {
        let Some(shift) = graph.bypass_change_detection().numbering.due.take() else {
            continue;
        };
        for (entity, agent, destination) in &destinations {
            if destination.map.unwrap_or(agent.0) == map {
                commands
                    .entity(entity)
                    .try_insert(destination.shifted(shift));
            }
        }
        (fields.iter_mut().filter(|field| field.map() == map))
            .for_each(|mut field| field.shift(shift));
        links.iter_mut().for_each(|mut link| link.shift(map, shift));
        for (entity, (agent, obstacle), child_of) in &standing {
            if agent
                .map(|agent| agent.0)
                .or(obstacle.map(NavObstacle::map))
                != Some(map)
            {
                continue;
            }
            let to_local = child_of.map(|child_of| places.p0().of(child_of.parent()).0.inverse());
            if let Ok(mut transform) = places.p1().get_mut(entity) {
                transform.translation += to_local
                    .unwrap_or_default()
                    .transform_vector2(shift.world)
                    .extend(0.0);
            }
        }
    }
}
