//! Keeping things on their tiles when an editor's map grows or shows another level, and every `TilePos` changes.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::SpawnDetails;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;

use super::agent::Notices;
use super::destination::Aim;
use super::map::TileCaches;
use super::navigation::{Navigation, id_of, pos_of, tile_of};
use super::placements::{Placements, invert};
use super::{Destination, NavAgent, NavField, NavFog, NavGraph, NavLink, NavObstacle};
use crate::grid::Pos;
use crate::reading::editor::Origin;
use crate::world::{Geometry, Projection};

/// How the numbers of a map's tiles, and their world positions, have changed.
#[derive(Clone, Copy, Debug)]
struct Shift {
    tiles: IVec2,
    /// In the flat coordinates of the map's plane.
    world: Vec2,
    plane: Projection,
}

impl Shift {
    /// `None` if the two origins are from different files, or the map has not grown.
    fn between(
        (old, before): &(Origin, Geometry),
        (new, after): &(Origin, Geometry),
    ) -> Option<Self> {
        let mut shift = Self {
            tiles: old.at - new.at,
            world: Vec2::ZERO,
            plane: after.projection,
        };
        shift.world = after.world(shift.of(Pos::default())) - before.world(Pos::default());
        // An anchor can move the tiles of a map that grows, even if it does not renumber them.
        let has_grown = shift.tiles != IVec2::ZERO || after.size != before.size;
        (old.of == new.of && has_grown).then_some(shift)
    }

    fn of(self, pos: Pos) -> Pos {
        Pos::new(
            pos.x.wrapping_add_signed(self.tiles.x),
            pos.y.wrapping_add_signed(self.tiles.y),
        )
    }

    fn apply(self, destination: &Destination) -> Destination {
        let mut shifted = destination.clone();
        for tile in shifted
            .goal
            .targets
            .iter_mut()
            .chain(shifted.goal.terms.tiles_mut())
        {
            *tile = self.of(*tile);
        }
        if let Aim::Point(point) = &mut shifted.aim {
            *point = (Vec2::from(*point) + self.world).into();
        }
        if let Aim::Point3(point) = &mut shifted.aim {
            *point = (Vec3::from(*point) + self.plane.raise(self.world, 0.0)).into();
        }
        (shifted.rally, shifted.group) = (None, None);
        for next in shifted
            .sequel
            .iter_mut()
            .filter(|it| it.map == destination.map)
        {
            *next = self.apply(next);
        }
        shifted
    }
}

pub(super) fn follow_origins(
    (caches, navigation, graphs): (Res<TileCaches>, Res<Navigation>, Query<(), With<NavGraph>>),
    // This outlasts a map's graph, which is built anew when the editor's file is reloaded.
    mut known: Local<EntityHashMap<(Origin, Geometry)>>,
    destinations: Query<(Entity, &NavAgent, Ref<Destination>)>,
    (mut fields, mut links): (Query<&mut NavField>, Query<&mut NavLink>),
    mut fogs: Query<&mut NavFog>,
    standing: Query<(Entity, AnyOf<(Ref<NavAgent>, Ref<NavObstacle>)>)>,
    (parents, spawns, ticks): (Query<&ChildOf>, Query<SpawnDetails>, SystemChangeTick),
    mut places: ParamSet<(Placements, Query<&mut Transform>)>,
    (mut notices, mut commands): (ResMut<Notices>, Commands),
) {
    known.retain(|&map, _| graphs.contains(map));
    for (map, origin) in caches.editor_origins() {
        if let Ok(mut fog) = fogs.get_mut(map)
            && !fog.is_about(&origin.of)
        {
            fog.enter_level(&origin.of);
        }
        let Ok(now) = navigation
            .runtime
            .world
            .map(id_of(map))
            .map(|map| (origin.clone(), map.geometry))
        else {
            continue;
        };
        let Some(shift) = known
            .insert(map, now.clone())
            .and_then(|before| Shift::between(&before, &now))
        else {
            continue;
        };
        // Anything that the game has created since the loader spawned the new layers already uses the new coordinates.
        let owner_of = |layer| spawns.get(parents.get(layer).ok()?.parent()).ok();
        let owners = caches.layers(map).filter_map(owner_of);
        let reloaded = Vec::from_iter(owners.map(|owner| owner.spawn_tick()));
        let is_old = |made| (reloaded.iter()).all(|at| at.is_newer_than(made, ticks.this_run()));

        for (entity, agent, destination) in &destinations {
            if destination.map.unwrap_or(agent.0) == map && is_old(destination.last_changed()) {
                commands
                    .entity(entity)
                    .try_insert(shift.apply(&destination));
            }
        }
        (fields.iter_mut())
            .filter(|field| field.map() == map && is_old(field.last_changed()))
            .for_each(|mut field| {
                field
                    .destinations_mut()
                    .for_each(|to| *to = shift.apply(to))
            });
        (links.iter_mut().filter(|link| is_old(link.last_changed())))
            .for_each(|mut link| link.ends_on(map).for_each(|end| *end = shift.of(*end)));
        if let Some(mut fog) = fogs.get_mut(map).ok().filter(|fog| is_old(fog.added())) {
            fog.renumber(|tile| tile_of(shift.of(pos_of(tile))));
        }
        for (entity, (agent, obstacle)) in &standing {
            let agent = agent.filter(|agent| agent.0 == map && is_old(agent.last_changed()));
            if agent.is_some() {
                notices.note_renumbered(entity);
            } else if !obstacle.is_some_and(|it| (*it).map() == map && is_old(it.last_changed())) {
                continue;
            }
            let to_local = (parents.get(entity))
                .map(|child_of| invert(places.p0().to_world(child_of.parent())));
            if let Ok(mut transform) = places.p1().get_mut(entity) {
                transform.translation += to_local
                    .unwrap_or_default()
                    .transform_vector3(shift.plane.raise(shift.world, 0.0));
            }
        }
    }
}
