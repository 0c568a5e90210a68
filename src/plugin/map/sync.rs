//! Copying the tiles and the objects that have changed into the core.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::caches::TileCaches;
use super::editor::EditorObject;
use super::source::LastReading;
use super::survey::Surveys;
use super::{MapEditor, NavTiles};
use crate::plugin::bevy_version::{OnAdd, OnRemove};
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::reading::{Object, TileCache, copy_changes};

/// Objects to look at again. Observers note removals here, since `RemovedComponents` would forget them
/// between the runs of a fixed schedule.
#[derive(Resource, Default)]
pub(super) struct ChangedObjects(Vec<Entity>);

type AnyObject<'w, 's> = Query<'w, 's, (), (With<EditorObject>, Allow<Disabled>)>;

pub(super) fn note_removal(
    removed: OnRemove<(EditorObject, Disabled)>,
    objects: AnyObject,
    mut changed: ResMut<ChangedObjects>,
) {
    (changed.0).extend(Some(removed.entity).filter(|&it| objects.contains(it)));
}

pub(super) fn note_disabling(
    added: OnAdd<Disabled>,
    objects: AnyObject,
    mut changed: ResMut<ChangedObjects>,
) {
    (changed.0).extend(Some(added.entity).filter(|&it| objects.contains(it)));
}

#[derive(SystemParam)]
pub(super) struct Objects<'w, 's> {
    all: Query<
        'w,
        's,
        (
            Entity,
            &'static EditorObject,
            &'static Transform,
            &'static ChildOf,
        ),
    >,
    rewritten: Watched<'w, 's, EditorObject, EditorObject>,
    moved: Watched<'w, 's, Transform, EditorObject>,
    changed: ResMut<'w, ChangedObjects>,
    placements: Placements<'w, 's>,
}

impl Objects<'_, '_> {
    /// Stamps the objects that have changed, and the objects of new chunks.
    fn stamp(&mut self, caches: &mut TileCaches) {
        let mut changed = std::mem::take(&mut self.changed.0);
        scan(&self.rewritten, None, &mut changed);
        scan(&self.moved, None, &mut changed);
        let chunks = caches.0.values().flat_map(TileCache::new_chunks);
        let layers = chunks.flat_map(|chunk| &chunk.layers);
        let new = EntityHashSet::from_iter(
            layers.filter_map(|it| it.editor.as_ref().and(Some(Entity::from(it.id)))),
        );
        if !new.is_empty() {
            let on_new = self.all.iter().filter(|it| new.contains(&it.1.layer));
            changed.extend(on_new.map(|(entity, ..)| entity));
        }
        for entity in changed {
            let object = self.all.get(entity).ok();
            let object = object.map(|(_, object, transform, child_of)| {
                let spawn = (entity, transform, child_of.parent());
                Object {
                    layer: object.layer.into(),
                    mark: &object.mark,
                    placement: object.placement(spawn, &self.placements),
                }
            });
            (caches.0.values_mut()).for_each(|cache| cache.set_object(id_of(entity), object));
        }
    }
}

/// Copies the changed places into the core, and makes the core update its graphs.
pub(super) fn sync_tiles(
    mut editor: MapEditor,
    (mut caches, surveys): (ResMut<TileCaches>, Res<Surveys>),
    mut arrays: ParamSet<(
        Query<(Entity, &mut NavTiles, &mut LastReading), Changed<NavTiles>>,
        Query<&NavTiles>,
    )>,
    mut objects: Objects,
    mut readings: Local<u64>,
) {
    let mut edited = arrays.p0();
    let edited = edited.iter_mut();
    let edited = edited.map(|(layer, mut tiles, mut last)| {
        *readings += 1;
        (
            layer,
            tiles
                .bypass_change_detection()
                .take_changed(&mut last, *readings),
        )
    });
    let edited = Vec::from_iter(edited);
    let arrays = arrays.p1();
    for (layer, places) in edited {
        if let Some(cache) = surveys.map_of(layer).and_then(|it| caches.0.get_mut(&it)) {
            cache.note_tiles(layer.into(), places.as_deref(), &arrays);
        }
    }
    objects.stamp(&mut caches);
    editor.edit(|navigation, graphs| {
        // The order of a query differs between the peers of a networked game.
        for entity in Vec::from_iter(
            navigation
                .runtime
                .world
                .maps_mut()
                .map(|(id, _)| entity_of(id)),
        ) {
            let Ok((_, mut graph)) = graphs.get_mut(entity) else {
                continue;
            };
            let world = &mut navigation.runtime.world;
            let (Some(cache), Some(map)) =
                (caches.0.get_mut(&entity), world.map_mut(id_of(entity)))
            else {
                continue;
            };
            let problems = &mut graph.bypass_change_detection().tile_problems;
            let warnings = copy_changes(cache, &arrays, map, problems);
            if world.commit(id_of(entity), cache.has_ground()) {
                graph.set_changed();
            }
            if let Some(problem) = warnings.first_problem {
                warn!("{problem} (NavGraph::problems lists any others)");
            }
            if let Some(names) = warnings.no_walls {
                navigation.warn(format!(
                    "nothing blocks on map {entity}: name its walls in `NavMap::block`, or call \
                     `NavMap::only_rules` if it has none; {names}"
                ));
            }
        }
        navigation.runtime.world.settle_links();
        navigation.runtime.follow_reshapings();
    });
}
