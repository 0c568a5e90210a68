//! Projects from LDtk, as `bevy_ecs_ldtk` spawns them.
//!
//! Where levels are laid out in the world, they are the chunks of one map that spans the whole
//! project. So a tile keeps its number whichever levels are loaded.

mod marks;

use std::collections::HashMap;
use std::sync::Arc;

use bevy::asset::RecursiveDependencyLoadState;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::prelude::*;
use bevy_ecs_ldtk::assets::{LdtkExternalLevel, LdtkProjectData};
use bevy_ecs_ldtk::ldtk::{LdtkJson, Level, Type, WorldLayout};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::{EditedValue, EditorLayer, EditorObject, SelectedDepth};
use crate::plugin::NavMap;
use crate::plugin::bevy_version::{OnAdd, OnRemove};
use crate::plugin::navigation::id_of;
use crate::reading::editor::{GridRank, LayerInfo, Names, Origin, Outline, PlaceInProject};
use crate::reading::{Fault, Tiling};
use crate::world::NavError;
use marks::ProjectMarks;

/// Returns the systems that belong in the plugin's own schedule.
pub(super) fn register(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    app.add_observer(note_own_map).add_observer(note_lost_map);
    let layers = (read_layers, read_edited_values).chain();
    (layers, read_selection, report_load_failures).into_configs()
}

/// A level is placed differently while it is a map of its own.
fn note_own_map(added: OnAdd<NavMap>, levels: Levels, commands: Commands) {
    read_again(added.entity, levels, commands);
}

fn note_lost_map(removed: OnRemove<NavMap>, levels: Levels, commands: Commands) {
    read_again(removed.entity, levels, commands);
}

type Levels<'w, 's> = Query<'w, 's, &'static Children, With<LevelIid>>;

fn read_again(level: Entity, levels: Levels, mut commands: Commands) {
    for &layer in levels.get(level).into_iter().flatten() {
        commands.entity(layer).try_remove::<EditorLayer>();
    }
}

#[derive(SystemParam)]
struct Files<'w> {
    projects: Option<Res<'w, Assets<LdtkProject>>>,
    levels: Option<Res<'w, Assets<LdtkExternalLevel>>>,
}

impl Files<'_> {
    fn project(&self, handle: &LdtkProjectHandle) -> Option<&LdtkProject> {
        self.projects.as_ref()?.get(handle)
    }

    /// A level with its layers, which may be stored in a separate file.
    fn level<'a>(&'a self, project: &'a LdtkProject, iid: &String) -> Option<&'a Level> {
        let level = match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(iid),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(self.levels.as_ref()?, iid)
            }
        };
        Some(level?.raw())
    }

    fn project_marks(&self, project: &LdtkProject) -> ProjectMarks {
        let levels = (project.iter_raw_levels()).filter_map(|it| self.level(project, &it.iid));
        let layers = levels.flat_map(|level| level.layer_instances.iter().flatten());
        ProjectMarks::new(&project.json_data().defs, layers)
    }
}

fn read_selection(
    projects: Query<(Entity, &LdtkProjectHandle, Option<&SelectedDepth>)>,
    selection: Option<Res<LevelSelection>>,
    files: Files,
    mut commands: Commands,
) {
    for (entity, handle, known) in &projects {
        let level = (files.project(handle).zip(selection.as_deref()))
            .and_then(|(project, selection)| project.find_raw_level_by_level_selection(selection));
        let depth = SelectedDepth(level.map_or(0, |level| level.world_depth));
        if known != Some(&depth) {
            commands.entity(entity).try_insert(depth);
        }
    }
}

fn read_layers(
    unread: Query<(Entity, &LayerMetadata, &ChildOf, &Transform), Without<EditorLayer>>,
    levels: Query<(&LevelIid, &ChildOf, Has<NavMap>)>,
    entities: Query<(Entity, &EntityIid), Allow<Disabled>>,
    (projects, children): (Query<&LdtkProjectHandle>, Query<&Children>),
    (files, settings): (Files, Option<Res<LdtkSettings>>),
    mut commands: Commands,
) {
    let is_laid_out = settings.is_some_and(|settings| {
        settings.level_spawn_behavior != LevelSpawnBehavior::UseZeroTranslation
    });
    let mut glossaries = HashMap::new();
    for (entity, metadata, child_of, transform) in &unread {
        if let Ok((iid, owner, is_own_map)) = levels.get(child_of.parent())
            && let Some(project) =
                (projects.get(owner.parent()).ok()).and_then(|it| files.project(it))
            && let Some(level) = files.level(project, iid.get())
            && let Some(layers) = &level.layer_instances
            && let Some(nth) = layers
                .iter()
                .rev()
                .position(|layer| layer.iid == metadata.iid)
        {
            let (json, layer) = (project.json_data(), &layers[layers.len() - 1 - nth]);
            let project_marks =
                (glossaries.entry(owner.parent())).or_insert_with(|| files.project_marks(project));
            let is_overlay = unread.iter().any(|(_, other, owner, below)| {
                (&other.iid, owner) == (&layer.iid, child_of)
                    && below.translation.z < transform.translation.z
            });
            let mut info = LayerInfo {
                level: nth as u32,
                unit: Some(id_of(child_of.parent())),
                cells: (layer.layer_instance_type != Type::Entities)
                    .then(|| marks::cells(layer, &json.defs, is_overlay)),
                ..read_layer(layer, level, project_marks, transform)
            };
            let world = world_of(json, level).filter(|_| is_laid_out && !is_own_map);
            if let Some(world) = world {
                info.fault = place(&mut info, world, level, layer.grid_size).err();
            }
            info.canvas = Tiling {
                first: (info.origin.at.as_vec2() + 0.5) * info.tiling.cell + offset(layer),
                ..info.tiling
            };
            commands
                .entity(entity)
                .try_insert(EditorLayer(Arc::new(info)));

            let instances = layer.entity_instances.iter();
            let instances = HashMap::<_, _>::from_iter(instances.map(|it| (&it.iid[..], it)));
            // The loader moves `Worldly` entities from their layer to the project, where they outlive the layer.
            let holders = [entity, owner.parent()].into_iter();
            let children = holders.filter_map(|it| children.get(it).ok()).flatten();
            for (child, iid) in children.filter_map(|&it| entities.get(it).ok()) {
                if let Some(instance) = instances.get(iid.as_str()) {
                    let object = read_object(instance, layer, level, entity);
                    commands.entity(child).try_insert(object);
                }
            }
        }
    }
}

/// Gives an [`EditedValue`] to each tile whose `IntGridCell` differs from the file.
fn read_edited_values(
    cells: Query<
        (
            Entity,
            &IntGridCell,
            &TilePos,
            &TilemapId,
            Option<&EditedValue>,
        ),
        (
            Or<(Changed<IntGridCell>, Changed<TilePos>)>,
            Allow<Disabled>,
        ),
    >,
    layers: Query<&EditorLayer, Allow<Disabled>>,
    mut commands: Commands,
) {
    for (tile, cell, &pos, layer, known) in &cells {
        let value = cell.value.cast_unsigned();
        let in_file = layers
            .get(layer.0)
            .map(|info| info.cell_in_file(pos.into()).value);
        if in_file != Ok(value) {
            commands.entity(tile).try_insert(EditedValue(value));
        } else if known.is_some() {
            commands.entity(tile).try_remove::<EditedValue>();
        }
    }
}

/// The loader spawns nothing of a project that it cannot load whole. Such a project gets a layer that
/// holds only the fault, so that its agents fail with a reason instead of waiting for ever.
fn report_load_failures(
    projects: Query<(
        Entity,
        &LdtkProjectHandle,
        Option<&Children>,
        Has<EditorLayer>,
    )>,
    levels: Query<(), With<LevelIid>>,
    server: If<Res<AssetServer>>,
    mut commands: Commands,
) {
    for (project, handle, children, is_reported) in &projects {
        // After a reload that fails, the old levels are still there.
        let has_levels = children
            .into_iter()
            .flatten()
            .any(|&it| levels.contains(it));
        match server.get_recursive_dependency_load_state(handle) {
            Some(RecursiveDependencyLoadState::Failed(_)) if is_reported => {}
            Some(RecursiveDependencyLoadState::Failed(cause)) if !has_levels => {
                let error = NavError::LoadFailed;
                let message = format!("{error}: {cause}");
                let info = LayerInfo {
                    file_fault: Some(Fault { error, message }),
                    ..default()
                };
                (commands.entity(project)).try_insert(EditorLayer(Arc::new(info)));
            }
            _ if is_reported => _ = commands.entity(project).try_remove::<EditorLayer>(),
            _ => {}
        }
    }
}

fn offset(layer: &LayerInstance) -> Vec2 {
    ivec2(layer.px_total_offset_x, -layer.px_total_offset_y).as_vec2()
}

/// Reads a layer as if its level were a separate map. The loader moves a tilemap to suit the size of its art.
fn read_layer(
    layer: &LayerInstance,
    level: &Level,
    project_marks: &ProjectMarks,
    transform: &Transform,
) -> LayerInfo {
    let cell = Vec2::splat(layer.grid_size as f32);
    let is_offset = offset(layer) != Vec2::ZERO;
    let tiles = layer
        .tileset_def_uid
        .and_then(|uid| project_marks.tiles.get(&uid));
    LayerInfo {
        names: vec![layer.identifier.clone()],
        known: project_marks.known.clone(),
        tiles: tiles.cloned().unwrap_or_default(),
        is_ground: true,
        tiling: Tiling {
            size: ivec2(layer.c_wid, layer.c_hei).as_uvec2(),
            cell,
            first: cell / 2.0 + offset(layer) - transform.translation.xy(),
            ..default()
        },
        grid_rank: match layer.layer_instance_type {
            Type::Entities => GridRank::NoTiles,
            _ if is_offset => GridRank::Offset,
            Type::IntGrid => GridRank::Floor,
            _ => GridRank::Other,
        },
        is_offset,
        has_own_grid: true,
        depth: level.world_depth,
        origin: Origin {
            of: level.iid.clone(),
            at: ivec2(0, -layer.c_hei),
        },
        ..default()
    }
}

/// Reads an object, measured from the top left of its level. The object stands on the cell that contains its pivot, and covers
/// that cell however small the object is.
fn read_object(
    instance: &EntityInstance,
    layer: &LayerInstance,
    level: &Level,
    layer_entity: Entity,
) -> EditorObject {
    let size = ivec2(instance.width, instance.height).as_vec2();
    let y_up = vec2(1.0, -1.0);
    let middle = instance.px.as_vec2() + (0.5 - instance.pivot) * size;
    let foot = ((instance.grid.as_vec2() + 0.5) * layer.grid_size as f32 - middle) * y_up;
    let mut mark = marks::read_entity(instance, &mut Names::default());
    mark.outlines.push(Outline::polygon([foot]));
    EditorObject {
        layer: layer_entity,
        mark,
        origin: middle * y_up + offset(layer),
        foot,
        middle: Vec2::ZERO,
        rest: Transform::from_xyz(middle.x, level.px_hei as f32 - middle.y, 0.0),
        centre_sprite: None,
    }
}

/// The name of a level's world and the levels in it, if those are laid out side by side.
fn world_of<'a>(json: &'a LdtkJson, level: &Level) -> Option<(&'a str, &'a [Level])> {
    let world = json
        .worlds
        .iter()
        .find(|world| world.levels.iter().any(|known| known.iid == level.iid));
    let (layout, levels) = world.map_or((json.world_layout, &json.levels), |world| {
        (world.world_layout, &world.levels)
    });
    matches!(layout, Some(WorldLayout::Free | WorldLayout::GridVania)).then(|| {
        (
            &world.map_or(&json.iid, |world| &world.iid)[..],
            &levels[..],
        )
    })
}

/// Makes a layer a part of the map that holds all the levels of its world and its depth.
fn place(
    info: &mut LayerInfo,
    (world, levels): (&str, &[Level]),
    level: &Level,
    grid: i32,
) -> Result<(), Fault> {
    let area = |level: &Level| {
        IRect::new(
            level.world_x,
            -level.world_y - level.px_hei,
            level.world_x + level.px_wid,
            -level.world_y,
        )
    };
    let peers = levels
        .iter()
        .filter(|other| other.world_depth == level.world_depth);
    let whole = peers
        .map(area)
        .fold(area(level), |whole, part| whole.union(part));
    let grid = IVec2::splat(grid.max(1));
    let (corner, origin) = (area(level).min, whole.min.div_euclid(grid));
    if corner.rem_euclid(grid) != IVec2::ZERO {
        return Err(Fault {
            error: NavError::LayersDiffer,
            message: format!(
                "level {:?} does not lie on the {}-pixel grid of its layers",
                level.identifier, grid.x
            ),
        });
    }
    let size = (whole.max + grid - 1).div_euclid(grid) - origin;
    info.in_project = Some(PlaceInProject {
        corner: (corner / grid - origin).as_uvec2(),
        whole_size: size.as_uvec2(),
        whole_origin: Origin {
            of: format!("{world} at depth {}", level.world_depth),
            at: origin,
        },
    });
    Ok(())
}
