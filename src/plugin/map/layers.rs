//! Finding the layers that make up each map, and where they are.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine2, FloatOrd};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::NavMap;
use super::blueprint::{Blueprint, LayerSource};
use super::editor::{Conventions, EditorLayer, GridRank, SelectedDepth};
use super::fault::Fault;
use super::layer_rules::LayerRules;
use super::layout::{Tiling, layout_of};
use crate::grid::Shape;
use crate::plugin::placements::Placements;
use crate::world::{Geometry, NavError};

#[derive(QueryData)]
pub(super) struct Tilemap {
    size: &'static TilemapSize,
    map_type: &'static TilemapType,
    grid_size: &'static TilemapGridSize,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
}

impl TilemapItem<'_, '_> {
    fn tiling(&self) -> Tiling {
        let cell = Vec2::from(*self.grid_size);
        let art = self.tile_size.map_or(cell, |&size| size.into());
        let anchor = self.anchor.copied().unwrap_or_default();
        Tiling::anchored(*self.map_type, *self.size, cell, art, anchor)
    }
}

struct Layer<'a> {
    entity: Entity,
    is_tilemap: bool,
    editor: Option<&'a EditorLayer>,
    tiling: Tiling,
    /// Its own name and those of its ancestors up to the map, or its names in the editor.
    names: Vec<&'a str>,
    /// How far its storey is from the one that the game has selected, and which it is.
    storey: (u32, i32),
    placement: Affine2,
    z: f32,
}

impl Layer<'_> {
    fn describe(&self) -> String {
        let name = self.names.first().map(|name| format!("{name:?}"));
        let name = name.unwrap_or_else(|| self.entity.to_string());
        let Tiling {
            map_type,
            size,
            cell,
            ..
        } = self.tiling;
        format!("{name} is {map_type:?}, with size {size} and grid size {cell}")
    }

    /// Its lowest corner on the map, and the map's size.
    fn part(&self) -> (UVec2, UVec2) {
        let part = self.editor.and_then(|info| info.part);
        part.unwrap_or((UVec2::ZERO, self.tiling.size))
    }

    fn lines_up_with(&self, other: &Self) -> bool {
        let (a, b) = (&self.tiling, &other.tiling);
        (self.part().1, a.map_type, a.cell) == (other.part().1, b.map_type, b.cell)
    }

    /// Whether it has a grid of its own, and nothing on it is singled out.
    fn is_decoration(&self, rules: &LayerRules) -> bool {
        self.editor.is_some_and(|info| {
            info.has_own_grid && !(self.is_tilemap && rules.singles_out(info.samples()))
        })
    }

    fn geometry(&self, offset: Vec2, top: f32) -> Geometry {
        let (corner, size) = self.part();
        // Only square maps come in parts.
        let first = self.tiling.first - corner.as_vec2() * self.tiling.cell + offset;
        let whole = Tiling {
            size,
            first,
            ..self.tiling
        };
        whole.geometry(self.placement, top)
    }
}

#[derive(SystemParam)]
pub(super) struct Surveyor<'w, 's> {
    maps: Query<'w, 's, (Entity, &'static NavMap)>,
    layers: Query<'w, 's, (Entity, AnyOf<(Tilemap, &'static EditorLayer)>)>,
    names: Query<'w, 's, &'static Name, Allow<Disabled>>,
    selections: Query<'w, 's, &'static SelectedDepth>,
    placements: Placements<'w, 's>,
}

impl Surveyor<'_, '_> {
    pub fn is_map(&self, entity: Entity) -> bool {
        self.maps.contains(entity)
    }

    /// What each map is made of and where it lies, or why it can have no graph.
    pub fn survey(&self) -> impl Iterator<Item = (Entity, Result<(Blueprint, Geometry), Fault>)> {
        // Walking up from the few layers spares walking down through all their tiles.
        let mut found = EntityHashMap::<Vec<Layer>>::default();
        for (entity, (tilemap, editor)) in &self.layers {
            let editor_names = editor
                .iter()
                .flat_map(|it| it.names.iter().chain(&it.aliases));
            let mut names = Vec::from_iter(editor_names.map(String::as_str));
            let mut selected = 0;
            let map = self.placements.lineage(entity).find(|&entity| {
                let name = self.names.get(entity).ok().filter(|_| editor.is_none());
                names.extend(name.map(Name::as_str));
                selected = self.selections.get(entity).map_or(selected, |it| it.0);
                self.is_map(entity)
            });
            let tiling =
                (editor.map(|info| info.tiling)).or_else(|| Some(tilemap.as_ref()?.tiling()));
            if let (Some(map), Some(tiling)) = (map, tiling) {
                let (placement, z) = self.placements.of(entity);
                let depth = editor.map_or(0, |info| info.depth);
                found.entry(map).or_default().push(Layer {
                    entity,
                    is_tilemap: tilemap.is_some(),
                    editor,
                    tiling,
                    names,
                    storey: (depth.abs_diff(selected), depth),
                    placement,
                    z,
                });
            }
        }
        (self.maps.iter()).map(move |(map, rules)| {
            (
                map,
                survey(map, rules, found.remove(&map).unwrap_or_default()),
            )
        })
    }
}

/// A layer that is not ignored.
type Counted<'a> = (&'a Layer<'a>, LayerRules);

fn survey(
    map: Entity,
    rules: &NavMap,
    mut layers: Vec<Layer>,
) -> Result<(Blueprint, Geometry), Fault> {
    layers.sort_by_key(|layer| layer.entity);
    let storey = layers.iter().map(|layer| layer.storey).min();
    layers.retain(|layer| Some(layer.storey) == storey);
    let mut counted = Vec::new();
    for layer in &layers {
        let own = LayerRules::new(rules, &layer.names, layer.editor.map(|info| &*info.0))?;
        counted.extend(own.map(|own| (layer, own)));
    }
    let base = choose_base(map, counted.iter()).ok_or(NavError::MapNotReady)?;
    let of_editor = counted
        .iter()
        .filter(|(layer, _)| layer.editor.is_some() && layer.lines_up_with(base));
    let editor_base = (base.editor).or_else(|| choose_base(map, of_editor)?.editor);
    check_names(rules, &layers)?;
    let has_other_grid = |layer: &Layer| layer.tiling.cell != base.tiling.cell;
    counted.retain(|(layer, own)| {
        !(layer.is_tilemap && has_other_grid(layer) && layer.is_decoration(own))
    });
    // Objects need not lie on the grid of their layer.
    let on_grid = counted.iter().map(|&(layer, _)| layer);
    check_layers(
        base,
        on_grid.filter(|it| it.is_tilemap || !has_other_grid(it)),
    )?;

    let (map_type, size) = (base.tiling.map_type, base.part().1);
    let shape =
        Shape::new(layout_of(map_type, rules.diagonals), size.x, size.y)?.wrapped(rules.wrap)?;
    let top = layers.iter().map(|layer| layer.z).fold(base.z, f32::max);
    // Where an author has drawn only walls, the rest is the floor.
    let has_only_walls = counted.iter().all(|(layer, own)| {
        layer.editor.is_some_and(|info| {
            let is_marked = match own.conventions {
                Conventions::All => !info.has_floor,
                Conventions::Walkable => info.is_collision(),
                Conventions::None => false,
            };
            !info.is_ground && (info.count == 0 || is_marked || own.blocks_all())
        })
    });
    let sources = counted.into_iter().map(|(layer, rules)| LayerSource {
        entity: layer.entity,
        is_tilemap: layer.is_tilemap,
        rules,
        area: match layer.part() {
            _ if has_other_grid(layer) => URect::default(),
            (corner, _) => URect::from_corners(corner, corner + layer.tiling.size),
        },
        editor: layer.editor.cloned(),
    });
    let blueprint = Blueprint {
        rules: rules.clone(),
        map_type,
        shape,
        layers: sources.collect(),
        base: editor_base.cloned(),
        is_open_where_empty: rules.open_where_empty || has_only_walls,
    };
    Ok((blueprint, base.geometry(rules.offset, top)))
}

/// The layer that shows where a map lies: its own tilemap, or else the lowest. In an editor's map it
/// is the one most likely to be the floor, since a loader may draw art of other sizes out of place.
fn choose_base<'a, 'b>(
    map: Entity,
    counted: impl Iterator<Item = &'b Counted<'a>>,
) -> Option<&'a Layer<'a>>
where
    'a: 'b,
{
    let ranked = Vec::from_iter(counted.map(|&(layer, ref rules)| {
        let is_own = layer.entity == map && layer.is_tilemap;
        let grid_rank = (layer.editor).map_or((GridRank::Floor, false), |info| {
            (info.grid_rank, info.is_offset)
        });
        ((!is_own, layer.is_decoration(rules), grid_rank), layer)
    }));
    let best = ranked.iter().map(|&(rank, _)| rank).min()?;
    let candidates = (ranked.iter()).filter_map(|&(rank, layer)| (rank == best).then_some(layer));
    let count = |layer: &Layer| Some(layer.editor?.count);
    // A few scattered tiles under the floor are not the floor.
    let enough = candidates.clone().filter_map(count).max().unwrap_or(0) / 2;
    candidates
        .filter(|layer| count(layer).is_none_or(|count| count >= enough))
        .min_by_key(|layer| (FloatOrd(layer.z), Reverse(count(layer))))
}

fn check_names(rules: &NavMap, layers: &[Layer]) -> Result<(), Fault> {
    let names = || layers.iter().flat_map(|layer| layer.names.iter().copied());
    let files = || layers.iter().filter_map(|layer| Some(&layer.editor?.known));
    let is_known = |name: &str| files().any(|it| it.contains(name)) || names().any(|it| it == name);
    let Some(name) = rules.names().find(|name| !is_known(name)) else {
        return Ok(());
    };
    let plain = layers.iter().filter(|layer| layer.editor.is_none());
    let plain = BTreeSet::from_iter(plain.flat_map(|layer| &layer.names));
    Err(Fault {
        error: NavError::NoSuchLayer,
        message: match files().next() {
            Some(file) => file.explain(name),
            None => format!("no layer is named {name:?}; the names are {plain:?}"),
        },
    })
}

fn check_layers<'a>(
    base: &Layer,
    mut layers: impl Iterator<Item = &'a Layer<'a>> + Clone,
) -> Result<(), Fault> {
    let infos = || layers.clone().filter_map(|layer| layer.editor);
    if let Some(fault) = infos().find_map(|info| info.fault.clone()) {
        return Err(fault);
    }
    // While a project is reloaded, levels of the old file and of the new are there together.
    let is_of_other_version = |layer: &Layer| {
        let parts = [layer, base].map(|it| it.editor.filter(|info| info.part.is_some()));
        matches!(parts, [Some(a), Some(b)] if (&a.origin.of, a.tiling.cell) == (&b.origin.of, b.tiling.cell)
            && (a.origin.at, layer.part().1) != (b.origin.at, base.part().1))
    };
    if layers.clone().any(is_of_other_version) {
        return Err(NavError::MapNotReady.into());
    }
    let message =
        if (base.editor).is_some_and(|base| infos().any(|it| it.origin.of != base.origin.of)) {
            "levels or maps that are not laid out side by side need a NavMap each".into()
        } else if let Some(odd) = layers.find(|layer| !layer.lines_up_with(base)) {
            let (base, odd) = (base.describe(), odd.describe());
            format!("the layers do not line up: {base}, but {odd}")
        } else {
            return Ok(());
        };
    Err(Fault {
        error: NavError::LayersDiffer,
        message,
    })
}
