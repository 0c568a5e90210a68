//! Working out what a map is made of, as its layers come, go and move.

use std::collections::BTreeMap;

use glam::Affine2;

use super::array::LayerId;
use super::blueprint::{Blueprint, Chunk};
use super::chunks::{ChunkedWorld, Update, are_chunks};
use super::fault::Fault;
use super::layers::{Layer, make_chunk};
use super::rules::Rules;
use super::tile_cache::TileCache;
use super::tiling::{MapType, Tiling};
use crate::grid::Shape;
use crate::world::{Geometry, MAX_SIZE, NavError};

/// The layers of one map.
#[derive(Default)]
pub(crate) struct Survey {
    layers: BTreeMap<LayerId, Layer>,
    /// The previous state of each layer that has been added, removed or changed since the last update.
    changed: BTreeMap<LayerId, Option<Layer>>,
    /// Once a map has been made of chunks, it stays a chunked world.
    world: Option<ChunkedWorld>,
}

impl Survey {
    pub fn layers(&self) -> impl Iterator<Item = LayerId> {
        self.layers.keys().copied()
    }

    /// A layer that has changed must be removed first.
    pub fn add(&mut self, layer: Layer) {
        self.changed.entry(layer.id).or_default();
        self.layers.insert(layer.id, layer);
    }

    pub fn remove(&mut self, layer: LayerId) {
        self.changed.insert(layer, self.layers.remove(&layer));
    }

    /// Whether any layer has been added or removed since the last update.
    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The changes to the map, or the reason why it cannot have a graph. `placement` is the transform from the map's space to
    /// the world, and the map's z. `placement_of` gives the same for a layer.
    pub fn update(
        &mut self,
        rules: &Rules,
        placement: (Affine2, f32),
        placement_of: impl Fn(LayerId) -> (Affine2, f32),
        cache: Option<&TileCache>,
    ) -> Result<Update, Fault> {
        let changed = std::mem::take(&mut self.changed);
        check_profiles(rules, self.layers.values())?;
        let storey = self.layers.values().map(|layer| layer.storey).min();
        let layers = self.layers.values().filter(|it| Some(it.storey) == storey);
        let layers = Vec::from_iter(layers);
        if self.world.is_none() && (rules.chunked || are_chunks(rules, &layers)) {
            self.world = Some(ChunkedWorld::default());
        }
        if let Some(world) = &mut self.world {
            let update = world.update(rules, &layers, &changed, placement, cache);
            if update.is_err() {
                world.forget_chunks();
            }
            return update;
        }

        let (chunk, base) = make_chunk(rules, &layers, true)?;
        let blueprint = Blueprint {
            rules: rules.clone(),
            map_type: base.tiling.map_type,
            shape: Shape::new(chunk.layout, chunk.size.x, chunk.size.y)?
                .with_equal_diagonals(rules.equal_diagonals)
                .wrapped(rules.wrap)?,
            origin: chunk.base.as_ref().map(|base| base.origin.clone()),
        };
        let heights = layers.iter().map(|layer| placement_of(layer.id).1);
        let tiling = Tiling {
            first: base.tiling.first + rules.offset,
            ..base.tiling
        };
        let geometry = tiling.geometry(placement_of(base.id).0, heights.fold(f32::MIN, f32::max));
        Ok(whole_map(blueprint, chunk, geometry, cache))
    }
}

/// Fails if a profile is past a limit, or does not suit the map.
fn check_profiles<'a>(
    rules: &Rules,
    layers: impl Iterator<Item = &'a Layer> + Clone,
) -> Result<(), Fault> {
    for spec in rules.profiles.iter().map(|it| &it.spec) {
        let fault = |error, rest| {
            Err(Fault {
                error,
                message: format!("{error}: {:?} {rest}", spec.name),
            })
        };
        if let Some(view) = &spec.side {
            if let Some(problem) = view.problem() {
                return fault(NavError::BadSideView, problem);
            } else if layers
                .clone()
                .any(|it| it.tiling.map_type != MapType::Square)
            {
                return fault(
                    NavError::NotSquare,
                    "is a side view, and the map is hexagonal or isometric".into(),
                );
            }
        }
        if spec.footprint.span() > MAX_SIZE {
            return fault(
                NavError::ProfileTooLarge,
                format!("is {} across", spec.footprint.span()),
            );
        }
    }
    Ok(())
}

/// The update for a map of one chunk. The map is rebuilt if the chunk has changed at all.
fn whole_map(
    blueprint: Blueprint,
    chunk: Chunk,
    geometry: Geometry,
    cache: Option<&TileCache>,
) -> Update {
    let is_same = cache.is_some_and(|it| it.blueprint == blueprint && it.chunks().eq([&chunk]));
    Update {
        blueprint: (!is_same).then_some(blueprint),
        geometry,
        removed: Vec::new(),
        added: Vec::from_iter((!is_same).then_some(chunk)),
        problems: Vec::new(),
    }
}
