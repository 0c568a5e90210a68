//! Projects from LDtk, as `bevy_ecs_ldtk` spawns them.
//!
//! Where levels are laid out in the world, they are parts of one map that spans the whole project.
//! So they join by themselves, and a tile keeps its number whichever levels are loaded.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_ldtk::assets::{LdtkExternalLevel, LdtkProjectData};
use bevy_ecs_ldtk::ldtk::{Level, Type, WorldLayout};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::{EditorLayer, LayerInfo, Origin};
use crate::plugin::NavMap;
use crate::plugin::map::fault::Fault;
use crate::world::NavError;

/// A level is placed differently while it is a map of its own.
pub(super) fn read_again<E: EntityEvent>(
    on: On<E, NavMap>,
    levels: Query<&Children, With<LevelIid>>,
    mut commands: Commands,
) {
    for &layer in levels.get(on.event_target()).into_iter().flatten() {
        commands.entity(layer).try_remove::<EditorLayer>();
    }
}

pub(super) fn read_layers(
    tilemaps: Query<
        (
            Entity,
            &LayerMetadata,
            &ChildOf,
            &TilemapTileSize,
            &Transform,
        ),
        Without<EditorLayer>,
    >,
    levels: Query<(&LevelIid, &ChildOf, Has<NavMap>)>,
    projects: Query<&LdtkProjectHandle>,
    (assets, settings): (Option<Res<Assets<LdtkProject>>>, Option<Res<LdtkSettings>>),
    level_files: Option<Res<Assets<LdtkExternalLevel>>>,
    mut commands: Commands,
) {
    let is_laid_out = settings.is_some_and(|settings| {
        settings.level_spawn_behavior != LevelSpawnBehavior::UseZeroTranslation
    });
    for (entity, layer, child_of, tile_size, transform) in &tilemaps {
        let Ok((iid, owner, is_own_map)) = levels.get(child_of.parent()) else {
            continue;
        };
        let project = projects
            .get(owner.parent())
            .ok()
            .and_then(|handle| assets.as_ref()?.get(handle));
        let level = project.and_then(|project| match project.data() {
            LdtkProjectData::Standalone(data) => data.get_loaded_level_by_iid(iid.get()),
            LdtkProjectData::Parent(data) => {
                data.get_external_level_by_iid(level_files.as_ref()?, iid.get())
            }
        });
        let (Some(project), Some(level)) = (project, level.map(|level| level.raw())) else {
            continue;
        };
        // Stacked tiles split a layer into several tilemaps, and the lowest has the cells.
        let is_overlay = tilemaps.iter().any(|(_, other, owner, _, below)| {
            (&other.iid, owner) == (&layer.iid, child_of)
                && below.translation.z < transform.translation.z
        });
        let count = (layer.c_wid * layer.c_hei) as usize;
        let mut info = LayerInfo {
            names: vec![layer.identifier.clone()],
            values: Some(match layer.layer_instance_type {
                Type::IntGrid if is_overlay => Vec::new(),
                Type::IntGrid => values(layer, level),
                // Rules' numbers are IntGrid values, and must not meet a tile's by chance.
                _ => vec![u32::MAX; count],
            }),
            is_offset: tile_size.x != layer.grid_size as f32,
            is_ground: true,
            depth: level.world_depth,
            origin: Origin {
                of: level.iid.clone(),
                at: ivec2(0, -layer.c_hei),
            },
            ..default()
        };
        if is_laid_out && !is_own_map {
            info.fault = place(&mut info, project, level, layer.grid_size).err();
        }
        commands
            .entity(entity)
            .try_insert(EditorLayer(Arc::new(info)));
    }
}

/// From the level's data, since a game's own bundle may leave out `IntGridCell`.
fn values(layer: &LayerMetadata, level: &Level) -> Vec<u32> {
    let layers = level.layer_instances.iter().flatten();
    let rows = layers
        .filter(|data| data.iid == layer.iid)
        .flat_map(|data| data.int_grid_csv.chunks(data.c_wid.max(1) as usize).rev());
    rows.flatten().map(|value| value.cast_unsigned()).collect()
}

/// Makes a layer a part of the map that holds all the levels of its world and its depth.
fn place(
    info: &mut LayerInfo,
    project: &LdtkProject,
    level: &Level,
    grid: i32,
) -> Result<(), Fault> {
    let json = project.json_data();
    let world = json
        .worlds
        .iter()
        .find(|world| world.levels.iter().any(|known| known.iid == level.iid));
    let (layout, levels) = world.map_or((json.world_layout, &json.levels), |world| {
        (world.world_layout, &world.levels)
    });
    if !matches!(layout, Some(WorldLayout::Free | WorldLayout::GridVania)) {
        return Ok(());
    }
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
    let (whole, grid) = (
        peers
            .map(area)
            .fold(area(level), |whole, part| whole.union(part)),
        IVec2::splat(grid.max(1)),
    );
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
    info.part = Some(((corner / grid - origin).as_uvec2(), size.as_uvec2()));
    let world = world.map_or(&json.iid, |world| &world.iid);
    info.origin = Origin {
        of: format!("{world} at depth {}", level.world_depth),
        at: origin,
    };
    Ok(())
}
