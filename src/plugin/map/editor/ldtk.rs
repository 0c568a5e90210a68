//! Projects from LDtk, as `bevy_ecs_ldtk` spawns them.
//!
//! Where levels are laid out in the world, they are parts of one map that spans the whole project.
//! So they join by themselves, and a tile keeps its number whichever levels are loaded.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{Level, Type, WorldLayout};
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::{EditorLayer, Facts, Origin};
use crate::plugin::map::layers::Fault;
use crate::plugin::{NavError, NavMap};

pub(super) fn read_layers(
    tilemaps: Query<(Entity, &LayerMetadata, &ChildOf, &TileStorage), Without<EditorLayer>>,
    levels: Query<(&LevelIid, &ChildOf, Has<NavMap>)>,
    projects: Query<&LdtkProjectHandle>,
    cells: Query<&IntGridCell>,
    (assets, settings): (Option<Res<Assets<LdtkProject>>>, Option<Res<LdtkSettings>>),
    mut commands: Commands,
) {
    let is_laid_out = settings.is_some_and(|settings| {
        settings.level_spawn_behavior != LevelSpawnBehavior::UseZeroTranslation
    });
    for (entity, layer, child_of, storage) in &tilemaps {
        let Ok((iid, owner, is_own_map)) = levels.get(child_of.parent()) else {
            continue;
        };
        let project = projects
            .get(owner.parent())
            .ok()
            .and_then(|handle| assets.as_ref()?.get(handle));
        let Some((project, level)) =
            project.and_then(|project| Some((project, project.get_raw_level_by_iid(iid.get())?)))
        else {
            continue;
        };
        let mut facts = Facts {
            names: vec![layer.identifier.clone()],
            values: Some(match layer.layer_instance_type {
                Type::IntGrid => values(layer, level, storage, &cells),
                // Rules' numbers are IntGrid values, and must not meet a tile's by chance.
                _ => vec![u32::MAX; storage.size.count()],
            }),
            is_floored: true,
            depth: level.world_depth,
            origin: Origin {
                of: level.iid.clone(),
                at: ivec2(0, -layer.c_hei),
            },
            ..default()
        };
        if is_laid_out && !is_own_map {
            facts.fault = place(&mut facts, project, level, layer.grid_size).err();
        }
        commands
            .entity(entity)
            .try_insert(EditorLayer(Arc::new(facts)));
    }
}

/// A game's own bundle may leave out `IntGridCell`, so the level's data comes first. Only a level
/// in a file of its own has none here.
fn values(
    layer: &LayerMetadata,
    level: &Level,
    storage: &TileStorage,
    cells: &Query<&IntGridCell>,
) -> Vec<u32> {
    let data = level
        .layer_instances
        .iter()
        .flatten()
        .find(|known| known.iid == layer.iid);
    let Some(data) = data else {
        let value = |tile: &Option<Entity>| {
            cells
                .get((*tile)?)
                .ok()
                .map(|cell| cell.value.cast_unsigned())
        };
        return storage
            .iter()
            .map(|tile| value(tile).unwrap_or(0))
            .collect();
    };
    let rows = data.int_grid_csv.chunks(data.c_wid.max(1) as usize).rev();
    rows.flatten().map(|value| value.cast_unsigned()).collect()
}

/// Makes a layer a part of the map that holds all the levels of its world and its depth.
fn place(facts: &mut Facts, project: &LdtkProject, level: &Level, grid: i32) -> Result<(), Fault> {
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
    facts.part = Some(((corner / grid - origin).as_uvec2(), size.as_uvec2()));
    let world = world.map_or(&json.iid, |world| &world.iid);
    facts.origin = Origin {
        of: format!("{world} at depth {}", level.world_depth),
        at: origin,
    };
    Ok(())
}
