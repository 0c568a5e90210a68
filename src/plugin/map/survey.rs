//! Following maps and their layers as they come, go and move.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use rustc_hash::FxHasher;

use super::caches::TileCaches;
use super::editor::{EditorLayer, SelectedDepth};
use super::{NavGraph, NavMap, NavTiles};
use crate::plugin::bevy_version::OnRemove;
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::plugin::spawn_order::SpawnOrder;
use crate::reading::{Layer, LayerId, Survey, TileCache, Tiling, Update};
use crate::world::{NavError, Projection};

/// The last known state of each map and layer, so that only changed maps and layers are surveyed again.
#[derive(Resource, Default)]
pub(super) struct Surveys {
    maps: EntityHashMap<SeenMap>,
    sightings: EntityHashMap<Sighting>,
    /// Increases whenever a layer may have moved onto different tiles of its map.
    pub count: u64,
}

#[derive(Default)]
struct SeenMap {
    /// Its rules, and where it lies.
    seen: Option<(NavMap, Affine3A)>,
    survey: Survey,
    /// The layers that do not lie in the map's own XY, each with the plane that it does lie in.
    turned: BTreeMap<Entity, Projection>,
}

impl SeenMap {
    /// The transform from the space whose XY plane holds the layers to the map's own space.
    fn layer_space(&self) -> Affine3A {
        match self.turned.values().next() {
            Some(plane) if self.turned.len() == self.survey.layers().count() => plane.to_world(),
            _ => Affine3A::IDENTITY,
        }
    }
}

/// Everything that determines a [`Layer`], in a form that is quick to collect and compare.
#[derive(Clone, PartialEq)]
struct Sighting {
    map: Entity,
    tiling: Tiling,
    has_tiles: bool,
    editor: Option<EditorLayer>,
    names: u64,
    selected_depth: i32,
    to_map: Affine3A,
}

#[derive(QueryData)]
struct Ancestor {
    entity: Entity,
    transform: Option<&'static Transform>,
    child_of: Option<&'static ChildOf>,
    name: Option<&'static Name>,
    selection: Option<&'static SelectedDepth>,
    has_rules: Has<NavMap>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
pub(super) struct Surveyor<'w, 's> {
    layers: Query<'w, 's, (Entity, AnyOf<(&'static NavTiles, &'static EditorLayer)>)>,
    ancestors: Query<'w, 's, Ancestor>,
}

impl Surveyor<'_, '_> {
    /// Walks up the hierarchy from a layer to its map, which avoids walking down through all the tiles. Calls `note_name` for
    /// each name on the way.
    fn sight(
        &self,
        (entity, (tiles, editor)): (Entity, (Option<&NavTiles>, Option<&EditorLayer>)),
        mut note_name: impl FnMut(&Name),
    ) -> Option<Sighting> {
        let (mut at, mut names) = (self.ancestors.get(entity).ok()?, FxHasher::default());
        let (mut to_map, mut selected_depth) = (Affine3A::IDENTITY, 0);
        loop {
            if let Some(name) = at.name.filter(|_| editor.is_none()) {
                name.hash(&mut names);
                note_name(name);
            }
            selected_depth = at.selection.map_or(selected_depth, |it| it.0);
            if at.has_rules && !at.is_disabled {
                break;
            }
            to_map = at
                .transform
                .map_or(to_map, |it| it.compute_affine() * to_map);
            at = self.ancestors.get(at.child_of?.parent()).ok()?;
        }
        Some(Sighting {
            map: at.entity,
            tiling: editor
                .map(|it| it.tiling)
                .or(tiles.map(|it| it.array.tiling))?,
            has_tiles: tiles.is_some(),
            editor: editor.cloned(),
            names: names.finish(),
            selected_depth,
            to_map,
        })
    }
}

impl Sighting {
    fn layer(&self, entity: Entity, mut names: Vec<String>) -> Layer {
        let infos = self.editor.iter();
        names.extend(infos.flat_map(|it| it.names.iter().chain(&it.aliases).cloned()));
        let depth = self.editor.as_ref().map_or(0, |info| info.depth);
        let (to_map, z) = Projection::of(&self.to_map).flatten_plane(self.to_map);
        let unit = self.editor.as_ref().and_then(|info| info.unit);
        Layer {
            id: entity.into(),
            label: entity.to_string(),
            chunk_label: unit.map_or(entity, entity_of).to_string(),
            is_on_map: entity == self.map,
            has_tiles: self.has_tiles,
            editor: self.editor.clone().map(|it| it.0),
            tiling: self.tiling,
            names,
            storey: (depth.abs_diff(self.selected_depth), depth),
            to_map,
            z,
        }
    }
}

impl Surveys {
    pub fn map_of(&self, layer: Entity) -> Option<Entity> {
        Some(self.sightings.get(&layer)?.map)
    }

    fn follow_layers(&mut self, surveyor: &Surveyor) {
        let mut count = 0;
        for item @ (entity, _) in &surveyor.layers {
            let sighting = surveyor.sight(item, |_| {});
            count += usize::from(sighting.is_some());
            if sighting.as_ref() == self.sightings.get(&entity) {
                continue;
            }
            self.forget_layer(entity);
            let mut names = Vec::new();
            if let Some(sighting) = surveyor.sight(item, |name| names.push(name.to_string())) {
                let map = self.maps.entry(sighting.map).or_default();
                let plane = Projection::of(&sighting.to_map);
                map.turned
                    .extend((!plane.is_xy()).then_some((entity, plane)));
                map.survey.add(sighting.layer(entity, names));
                self.sightings.insert(entity, sighting);
            }
        }
        if count < self.sightings.len() {
            let known = self.sightings.keys().copied();
            let gone = Vec::from_iter(known.filter(|&it| !surveyor.layers.contains(it)));
            gone.into_iter().for_each(|it| self.forget_layer(it));
        }
    }

    fn forget_layer(&mut self, entity: Entity) {
        let sighting = self.sightings.remove(&entity);
        if let Some(map) = sighting.and_then(|it| self.maps.get_mut(&it.map)) {
            map.survey.remove(entity.into());
            map.turned.remove(&entity);
        }
    }
}

pub(super) fn forget_map(removed: OnRemove<NavMap>, mut surveys: ResMut<Surveys>) {
    let map = surveys.maps.remove(&removed.entity);
    for layer in map.iter().flat_map(|it| it.survey.layers()) {
        surveys.sightings.remove(&Entity::from(layer));
    }
}

/// A map that has been disabled has missed edits, so it is built anew too.
pub(super) fn drop_graph(
    removed: OnRemove<(NavMap, Disabled)>,
    mut graphs: Query<&mut NavGraph, Allow<Disabled>>,
    (mut caches, mut surveys): (ResMut<TileCaches>, ResMut<Surveys>),
    mut navigation: ResMut<Navigation>,
) {
    if let Ok(mut graph) = graphs.get_mut(removed.entity) {
        *graph = NavGraph::default();
        caches.0.remove(&removed.entity);
        surveys
            .maps
            .entry(removed.entity)
            .and_modify(|it| it.seen = None);
        navigation
            .runtime
            .world
            .retain_maps(|map| map != id_of(removed.entity));
    }
}

/// Tells the core where each map lies, and rebuilds a map if its layers or rules have changed.
pub(super) fn survey_maps(
    (surveyor, placements): (Surveyor, Placements),
    mut maps: Query<(Entity, Ref<NavMap>, &mut NavGraph, &SpawnOrder)>,
    (mut caches, mut surveys): (ResMut<TileCaches>, ResMut<Surveys>),
    mut navigation: ResMut<Navigation>,
    time: Res<Time>,
) {
    let world = &mut navigation.runtime.world;
    world.log.flapping.pass(time.delta());
    world.retain_maps(|map| maps.contains(entity_of(map)));
    caches.0.retain(|&map, _| maps.contains(map));
    surveys.follow_layers(&surveyor);
    for (map, rules, mut graph, _) in maps.iter_mut().sort::<&SpawnOrder>() {
        let seen_map = surveys.maps.entry(map).or_default();
        let placement = placements.to_world(map) * seen_map.layer_space();
        let SeenMap { seen, survey, .. } = seen_map;
        let is_as_seen = seen.as_ref().is_some_and(|(seen, seen_at)| {
            *seen_at == placement && !(rules.is_changed() && *rules != *seen)
        });
        if is_as_seen && !survey.has_changed() {
            continue;
        }
        let projection = Projection::of(&placement);
        let placement_of = |layer: LayerId| placements.of(layer.into(), projection);
        let outcome = survey.update(
            &rules.to_rules(),
            projection.flatten_plane(placement),
            placement_of,
            caches.0.get(&map),
        );
        *seen = Some((NavMap::clone(&rules), placement));
        surveys.count += 1;
        match outcome {
            Ok(mut update) => {
                update.geometry = update
                    .geometry
                    .in_plane(projection, placement.z_axis.into());
                apply(map, update, &mut caches, &mut graph, &mut navigation);
            }
            Err(fault) if graph.fault.as_ref() == Some(&fault) => {}
            Err(fault) => {
                if fault.error != NavError::MapNotReady {
                    warn!("map {map} cannot be navigated: {}", fault.message);
                }
                (navigation.runtime.world).define(id_of(map), Err(fault.error));
                caches.0.remove(&map);
                *graph = NavGraph::new(Some(fault));
            }
        }
    }
}

fn apply(
    map: Entity,
    update: Update,
    caches: &mut TileCaches,
    graph: &mut Mut<NavGraph>,
    navigation: &mut Navigation,
) {
    let world = &mut navigation.runtime.world;
    match update.blueprint {
        Some(blueprint) => {
            world.define(id_of(map), Ok((blueprint.spec(), update.geometry)));
            caches.0.insert(map, TileCache::new(blueprint));
            **graph = NavGraph::new(None);
        }
        None => world.place(id_of(map), update.geometry),
    }
    let Some(cache) = caches.0.get_mut(&map) else {
        return;
    };
    update.removed.into_iter().for_each(|it| cache.remove(it));
    for chunk in update.added {
        (cache.blueprint.warnings(&chunk).into_iter()).for_each(|it| navigation.warn(it));
        cache.add(chunk);
    }
    // One fault in a game's spawning code can spoil every chunk.
    if let (true, Some(problem)) = (graph.chunk_problems.is_empty(), update.problems.first()) {
        warn!("on map {map}, {problem} (NavGraph::problems lists any others)");
    }
    graph.bypass_change_detection().chunk_problems = update.problems;
}
