//! Combining layers that lie on top of each other into one chunk.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Affine2, IVec2, Vec2};

use super::array::LayerId;
use super::blueprint::{Chunk, LayerSource};
use super::editor::{Conventions, GridRank, LayerInfo, likeliest_floor};
use super::fault::Fault;
use super::layer_rules::LayerRules;
use super::rules::Rules;
use super::tiling::Tiling;
use crate::grid::Shape;
use crate::world::{Id, NavError};

/// An array of tiles or an editor's layer, under a map.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub id: LayerId,
    /// What messages call the layer if it has no name, and what they call a chunk that starts with this layer.
    pub label: String,
    pub chunk_label: String,
    /// Whether it is the map itself, and not something under the map.
    pub is_on_map: bool,
    pub has_tiles: bool,
    pub editor: Option<Arc<LayerInfo>>,
    pub tiling: Tiling,
    /// Its own name and those of its ancestors up to the map, or its names in the editor.
    pub names: Vec<String>,
    /// The distance from the layer's storey to the storey that the game has selected, and the number of the layer's storey.
    pub storey: (u32, i32),
    /// From its space to the map's, and its z there.
    pub to_map: Affine2,
    pub z: f32,
}

impl Layer {
    pub fn describe(&self) -> String {
        let name = self.names.first().map(|name| format!("{name:?}"));
        let name = name.unwrap_or_else(|| self.label.clone());
        let Tiling {
            map_type,
            size,
            cell,
            ..
        } = self.tiling;
        format!("{name} is {map_type:?}, with size {size} and grid size {cell}")
    }

    /// Its rules, or `None` if it is ignored.
    pub(super) fn rules(&self, rules: &Rules) -> Result<Option<LayerRules>, Fault> {
        let names = Vec::from_iter(self.names.iter().map(String::as_str));
        let info = self.editor.as_deref();
        Ok(LayerRules::new(rules, &names, info)?)
    }

    /// The editor's map or level that it is a part of.
    pub fn unit(&self) -> Option<Id> {
        self.editor.as_ref()?.unit
    }

    /// Whether the layer has this name, or comes from a file that contains the name.
    pub fn knows(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
            || (self.editor.as_ref()).is_some_and(|info| info.known.contains(name))
    }

    fn lines_up_with(&self, other: &Self) -> bool {
        let (a, b) = (&self.tiling, &other.tiling);
        (a.size, a.map_type, a.cell) == (b.size, b.map_type, b.cell)
    }

    /// Whether the layer has its own grid, and no rule refers to the layer or to anything on it.
    fn is_decoration(&self, rules: &LayerRules) -> bool {
        self.editor.as_ref().is_some_and(|info| {
            info.has_own_grid && !(self.has_tiles && rules.singles_out(info.samples()))
        })
    }
}

/// A layer that is not ignored.
type Counted<'a> = (&'a Layer, LayerRules);

/// The chunk made of `layers`, and the base layer that gives its position. `layers` are sorted by ID. With `needs_names`, they
/// must have every name that a rule depends on.
pub(super) fn make_chunk<'a>(
    rules: &Rules,
    layers: &[&'a Layer],
    needs_names: bool,
) -> Result<(Chunk, &'a Layer), Fault> {
    let mut counted = Vec::new();
    for &layer in layers {
        counted.extend(layer.rules(rules)?.map(|own| (layer, own)));
    }
    if let Some(fault) = layers
        .iter()
        .find_map(|it| it.editor.as_ref()?.file_fault.clone())
    {
        return Err(fault);
    }
    let base = choose_base(counted.iter()).ok_or(NavError::MapNotReady)?;
    let of_editor = counted
        .iter()
        .filter(|(layer, _)| layer.editor.is_some() && layer.lines_up_with(base));
    let editor_base = (base.editor.clone()).or_else(|| choose_base(of_editor)?.editor.clone());
    if needs_names {
        check_names(rules.names(), layers)?;
    }
    let has_other_grid = |layer: &Layer| layer.tiling.cell != base.tiling.cell;
    counted.retain(|(layer, own)| {
        !(layer.has_tiles && has_other_grid(layer) && layer.is_decoration(own))
    });
    // Objects need not lie on the grid of their layer.
    let on_grid = counted.iter().map(|&(layer, _)| layer);
    check_layers(
        base,
        on_grid.filter(|it| it.has_tiles || !has_other_grid(it)),
    )?;

    let layout = base.tiling.map_type.layout(rules.diagonals);
    let size = base.tiling.size;
    Shape::new(layout, size.x, size.y)?;
    // Where an author has drawn only walls, the rest is the floor.
    let has_only_walls = counted.iter().all(|(layer, own)| {
        layer.editor.as_ref().is_some_and(|info| {
            let is_marked = match own.conventions {
                Conventions::All => !info.has_floor,
                Conventions::Walkable => info.is_collision(),
                Conventions::None => false,
            };
            !info.is_ground && (info.count == 0 || is_marked || own.blocks_all())
        })
    });
    let sources = counted.into_iter().map(|(layer, rules)| {
        // An object's own position already has its layer's offset in it.
        let (shift, leftover) = match (&layer.editor, &editor_base) {
            (Some(info), Some(base)) if layer.has_tiles => {
                base.canvas.split(info.offset_from(base))
            }
            _ => (IVec2::ZERO, Vec2::ZERO),
        };
        LayerSource {
            id: layer.id,
            has_tiles: layer.has_tiles,
            is_on_grid: !has_other_grid(layer),
            shift,
            leftover,
            rules,
            editor: layer.editor.clone(),
        }
    });
    let chunk = Chunk {
        layers: sources.collect(),
        base: editor_base,
        is_open_where_empty: rules.open_where_empty || has_only_walls,
        layout,
        size,
        corner: IVec2::ZERO,
    };
    Ok((chunk, base))
}

/// The base layer, which gives a map's position: the map's own tilemap, or else the lowest layer. In an editor's map it is the
/// layer most likely to be the floor, since a loader may misplace art of other sizes.
fn choose_base<'a, 'b>(counted: impl Iterator<Item = &'b Counted<'a>>) -> Option<&'a Layer>
where
    'a: 'b,
{
    let ranked = Vec::from_iter(counted.map(|&(layer, ref rules)| {
        let is_own = layer.is_on_map && layer.has_tiles;
        let grid_rank = (layer.editor.as_ref()).map_or((GridRank::Floor, false), |info| {
            (info.grid_rank, info.is_offset)
        });
        ((!is_own, layer.is_decoration(rules), grid_rank), layer)
    }));
    let best = ranked.iter().map(|&(rank, _)| rank).min()?;
    let candidates = (ranked.iter()).filter_map(|&(rank, layer)| (rank == best).then_some(layer));
    let count = |layer: &Layer| Some(layer.editor.as_ref()?.count);
    likeliest_floor(candidates.map(|layer| (layer, count(layer), layer.z)))
}

pub(super) fn check_names<'a>(
    mut names: impl Iterator<Item = &'a str>,
    layers: &[&Layer],
) -> Result<(), Fault> {
    let files = || (layers.iter()).filter_map(|layer| Some(&layer.editor.as_ref()?.known));
    let Some(name) = names.find(|name| !layers.iter().any(|layer| layer.knows(name))) else {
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
    mut layers: impl Iterator<Item = &'a Layer> + Clone,
) -> Result<(), Fault> {
    let infos = || layers.clone().filter_map(|layer| layer.editor.as_ref());
    if let Some(fault) = infos().find_map(|info| info.fault.clone()) {
        return Err(fault);
    }
    let message = if (base.unit()).is_some_and(|unit| infos().any(|it| it.unit != Some(unit))) {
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
