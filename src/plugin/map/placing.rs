//! Telling the core which obstacles and doors have been added, removed or changed. Unchanged ones cost nothing.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::smallvec;

use super::obstacle::ObstacleMiddle;
use super::profile::warn_of_unknown;
use super::survey::Surveys;
use super::{NavDoor, NavObstacle, NavOpaque, NavPenalty, TilePlaces};
use crate::grid::TileCost;
use crate::plugin::bevy_version::OnRemove;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::Placements;
use crate::world::{Id, Obstacle};

/// What the core has been told.
#[derive(Resource, Debug, Default)]
pub(in crate::plugin) struct PlacedObstacles {
    /// The map of each obstacle and door.
    maps: EntityHashMap<Id>,
    /// For each ancestor of an obstacle: the obstacles that move with that ancestor.
    dependents: EntityHashMap<EntityHashSet>,
    /// The ancestors of each obstacle that has any.
    ancestors: EntityHashMap<Vec<Entity>>,
    /// The entities to look at again. Observers note removals here, since `RemovedComponents` would forget them
    /// between the runs of a fixed schedule.
    changed: Vec<Entity>,
    /// The world's count of placements, and the count of surveys, when all were last placed.
    placements: Option<u64>,
    surveys: u64,
}

impl PlacedObstacles {
    /// Makes the next run check every obstacle and door again.
    pub fn note_all(&mut self) {
        self.placements = None;
    }

    fn note_removal(&mut self, entity: Entity) {
        if self.maps.contains_key(&entity) || self.ancestors.contains_key(&entity) {
            self.changed.push(entity);
        }
        self.changed
            .extend(self.dependents.get(&entity).into_iter().flatten());
    }

    fn set_ancestors(&mut self, obstacle: Entity, ancestors: impl Iterator<Item = Entity>) {
        let (new, old) = (
            Vec::from_iter(ancestors),
            self.ancestors.remove(&obstacle).unwrap_or_default(),
        );
        if new != old {
            for ancestor in old {
                let dependents = self.dependents.entry(ancestor).or_default();
                dependents.remove(&obstacle);
                if dependents.is_empty() {
                    self.dependents.remove(&ancestor);
                }
            }
            for &ancestor in &new {
                self.dependents
                    .entry(ancestor)
                    .or_default()
                    .insert(obstacle);
            }
        }
        if !new.is_empty() {
            self.ancestors.insert(obstacle, new);
        }
    }
}

pub(super) fn register(app: &mut App) {
    type Parts = (
        NavObstacle,
        NavDoor,
        NavPenalty,
        NavOpaque,
        ObstacleMiddle,
        Transform,
        ChildOf,
    );
    app.init_resource::<PlacedObstacles>().add_observer(
        |removed: OnRemove<Parts>, mut placed: ResMut<PlacedObstacles>| {
            placed.note_removal(removed.entity)
        },
    );
}

/// For any entity that has been disabled or enabled.
pub(in crate::plugin) fn note_toggled_obstacle(entity: Entity, world: &mut DeferredWorld) {
    if world.entity(entity).contains::<NavObstacle>() || world.entity(entity).contains::<NavDoor>()
    {
        world.resource_mut::<PlacedObstacles>().changed.push(entity);
    }
}

/// Finds the obstacles and the doors that the game has written to.
#[derive(SystemParam)]
pub(super) struct Writes<'w, 's> {
    obstacles: Watched<'w, 's, NavObstacle, NavObstacle>,
    transforms: Watched<'w, 's, Transform, NavObstacle>,
    parents: Watched<'w, 's, ChildOf, NavObstacle>,
    middles: Watched<'w, 's, ObstacleMiddle, NavObstacle>,
    penalties: Watched<'w, 's, NavPenalty, NavObstacle>,
    opacities: Watched<'w, 's, NavOpaque, NavObstacle>,
    doors: Watched<'w, 's, NavDoor, NavDoor>,
    door_opacities: Watched<'w, 's, NavOpaque, NavDoor>,
    door_tiles: Watched<'w, 's, TilePos, NavDoor>,
    door_tilemaps: Watched<'w, 's, TilemapId, NavDoor>,
    ancestors: Query<
        'w,
        's,
        (
            Option<Ref<'static, Transform>>,
            Option<Ref<'static, ChildOf>>,
        ),
        Allow<Disabled>,
    >,
}

impl Writes<'_, '_> {
    fn list(
        &self,
        PlacedObstacles {
            changed,
            dependents,
            ..
        }: &mut PlacedObstacles,
    ) {
        scan(&self.obstacles, None, changed);
        scan(&self.transforms, None, changed);
        scan(&self.parents, None, changed);
        scan(&self.middles, None, changed);
        scan(&self.penalties, None, changed);
        scan(&self.opacities, None, changed);
        scan(&self.doors, None, changed);
        scan(&self.door_opacities, None, changed);
        scan(&self.door_tiles, None, changed);
        scan(&self.door_tilemaps, None, changed);
        for (&ancestor, dependents) in dependents.iter() {
            let has_moved = self
                .ancestors
                .get(ancestor)
                .map_or(true, |(transform, parent)| {
                    transform.is_some_and(|it| it.is_changed())
                        || parent.is_some_and(|it| it.is_changed())
                });
            if has_moved {
                changed.extend(dependents);
            }
        }
    }
}

type Traits = (
    Option<&'static NavDoor>,
    Option<&'static NavPenalty>,
    Option<&'static NavOpaque>,
);

/// Reads obstacles and doors as the core knows them.
#[derive(SystemParam)]
pub(super) struct Reader<'w, 's> {
    obstacles: Query<
        'w,
        's,
        (
            Entity,
            &'static NavObstacle,
            Option<&'static ObstacleMiddle>,
            Traits,
        ),
    >,
    tile_doors:
        Query<'w, 's, (Entity, &'static NavDoor, Option<&'static NavOpaque>), Without<NavObstacle>>,
    tiles: TilePlaces<'w>,
    placements: Placements<'w, 's>,
}

impl Reader<'_, '_> {
    /// The map that an entity is on, and the obstacle that stands for it there.
    fn read(&self, entity: Entity, navigation: &Navigation) -> Option<(Id, Obstacle)> {
        let Ok((_, obstacle, middle, (door, penalty, opaque))) = self.obstacles.get(entity) else {
            return self.read_tile_door(entity);
        };
        let map = navigation.runtime.world.map(id_of(obstacle.map())).ok()?;
        let middle = Affine2::from_translation(middle.map_or(Vec2::ZERO, |middle| middle.0));
        let placement = self.placements.of(entity, map.geometry.projection).0 * middle;
        let penalty = penalty.map(|it| TileCost::penalty(it.0)).transpose();
        if let Err(error) = penalty {
            navigation.warn(format!(
                "an obstacle with a NavPenalty blocks, because {error}"
            ));
        }
        let new = Obstacle {
            tiles: Obstacle::tiles_under(
                obstacle.footprint,
                placement,
                &map.spec.shape,
                &map.geometry,
            ),
            passable_by: obstacle.passable_by.clone(),
            door: penalty.ok().and(door).map(|&it| it == NavDoor::Open),
            penalty: penalty.unwrap_or_default(),
            is_opaque: opaque.map(|it| it.0),
        };
        Some((id_of(obstacle.map()), new))
    }

    fn read_tile_door(&self, entity: Entity) -> Option<(Id, Obstacle)> {
        let (_, &door, opaque) = self.tile_doors.get(entity).ok()?;
        let place = self.tiles.of(entity)?;
        let obstacle = Obstacle {
            tiles: smallvec![place.tile],
            passable_by: Vec::new(),
            door: Some(door == NavDoor::Open),
            penalty: None,
            is_opaque: opaque.map(|it| it.0),
        };
        Some((place.map, obstacle))
    }
}

pub(super) fn place_obstacles(
    (reader, writes, surveys): (Reader, Writes, Res<Surveys>),
    mut placed: ResMut<PlacedObstacles>,
    mut navigation: ResMut<Navigation>,
) {
    let placed = &mut *placed;
    writes.list(placed);
    let placements = Some(navigation.runtime.world.placements());
    let have_maps_moved = std::mem::replace(&mut placed.placements, placements) != placements;
    if have_maps_moved {
        placed.changed.extend(placed.maps.keys());
        placed
            .changed
            .extend(reader.obstacles.iter().map(|it| it.0));
    }
    if std::mem::replace(&mut placed.surveys, surveys.count) != surveys.count || have_maps_moved {
        placed
            .changed
            .extend(reader.tile_doors.iter().map(|it| it.0));
    }
    let mut seen = EntityHashSet::default();
    for entity in std::mem::take(&mut placed.changed)
        .into_iter()
        .filter(|&it| seen.insert(it))
    {
        let (id, new) = (id_of(entity), reader.read(entity, &navigation));
        navigation.runtime.shared.targets.note_moved(id);
        let old_map = match &new {
            Some((map, _)) => placed.maps.insert(entity, *map).filter(|old| old != map),
            None => placed.maps.remove(&entity),
        };
        if let Some(map) = old_map.and_then(|it| navigation.runtime.world.map_mut(it)) {
            map.set_obstacle(id, None);
        }
        let lineage = reader
            .obstacles
            .contains(entity)
            .then(|| reader.placements.lineage(entity));
        placed.set_ancestors(entity, lineage.into_iter().flatten().skip(1));
        if let Some((map, new)) = new {
            put(&mut navigation, id, map, new);
        }
    }
}

fn put(navigation: &mut Navigation, id: Id, map: Id, new: Obstacle) {
    let known = navigation.runtime.world.map(map).ok();
    if let Some(known) = known.filter(|it| it.obstacle(id) != Some(&new)) {
        warn_of_unknown(navigation, known, &new.passable_by);
        if let Some(map) = navigation.runtime.world.map_mut(map) {
            map.set_obstacle(id, Some(new));
        }
    }
}
