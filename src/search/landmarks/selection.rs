//! Farthest-point selection of a lane's landmarks: in each region, the cell farthest from the
//! landmarks that it already has.

use fearless_simd::{Level, Simd, dispatch, f32x16, prelude::*, u32x16};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::table::{Coverage, Lanes, Table};
use crate::grid::{Grid, Id, Vertex};
use crate::search::atlas::{Region, Regional};
use crate::search::sweep::UNREACHED;

/// A region gets landmarks if it has `LARGE_REGION` tiles, or one in `LARGE_SHARE` of all tiles. In a smaller region landmarks
/// save little, and every lane would have to be rebuilt when a game digs into it.
const LARGE_REGION: u64 = 64 * 64;
const LARGE_SHARE: u64 = 16;

/// A region's farthest cell so far, and how many of its cells have been seen.
#[derive(Clone, Copy, Debug, Default)]
struct Candidate {
    cell: Vertex,
    remoteness: u32,
    seen: u64,
}

/// A scan of the cells whose distances are stored, one block at a time.
#[derive(Clone, Debug, Default)]
pub(super) struct Selection {
    candidates: IndexMap<Region, Candidate, FxBuildHasher>,
    /// The region of the last cell, and its index.
    last: Option<(Region, usize)>,
}

impl Selection {
    /// `built` are the lanes whose landmarks count.
    pub fn scan(
        &mut self,
        atlas: &impl Regional,
        (map, grid): (Id, &Grid),
        table: &Table,
        built: u32,
        block: u32,
    ) {
        let region_of = atlas.regions_on(map);
        let (is_inside, node_at) = (grid.tiles_of_block(block), grid.nodes_of_block(block));
        dispatch!(Level::new(), simd => {
            let masks = u32x16::from_fn(simd, |lane| ((built >> lane) & 1).wrapping_neg());
            table.for_each_stored(grid, block, #[inline(always)] |index, values| {
                if is_inside(index) && let Some(region) = region_of(node_at(index)) {
                    self.consider(region, Vertex::new(map, node_at(index)), remoteness(values, masks));
                }
            });
        });
    }

    #[inline(always)]
    fn consider(&mut self, region: Region, cell: Vertex, remoteness: u32) {
        let nth = match self.last {
            Some((last, nth)) if last == region => nth,
            _ => {
                let entry = self.candidates.entry(region);
                let nth = entry.index();
                entry.or_default();
                self.last = Some((region, nth));
                nth
            }
        };
        let best = &mut self.candidates[nth];
        if best.seen == 0 || remoteness > best.remoteness {
            best.cell = cell;
            best.remoteness = remoteness;
        }
        best.seen += 1;
    }

    pub fn landmarks(&self, coverage: Coverage) -> Vec<Vertex> {
        // A rim is about a quarter of its block.
        let large = LARGE_REGION / if coverage == Coverage::Rims { 4 } else { 1 };
        let all: u64 = self.candidates.values().map(|it| it.seen).sum();
        let least = large.min(all / LARGE_SHARE).max(1);
        let chosen = self.candidates.values().filter(|it| it.seen >= least);
        chosen.map(|it| it.cell).collect()
    }
}

/// Scores how far a cell is from the landmarks in the masked lanes: the logarithm of the product of
/// its distances, with the least counted four times. The least alone would put landmarks mid-map,
/// where they bound little; the product pushes them out to the rim.
#[inline(always)]
fn remoteness<S: Simd>(nearness: &Lanes, masks: u32x16<S>) -> u32 {
    let distances = u32x16::load_array_ref(masks.simd, nearness) ^ UNREACHED;
    // The bits of a float are nearly its logarithm, and are the same on every machine.
    let logs = distances.cast_signed().to_float::<f32x16<S>>().to_bits() >> 5;
    (logs & masks).reduce_sum() + 3 * ((logs | !masks).reduce_min() & u32::MAX >> 6)
}
