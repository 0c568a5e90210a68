//! Farthest-point selection of a lane's landmarks: in each region, the cell farthest from the
//! landmarks that it already has.

use super::LANES;
use super::table::Table;
use crate::grid::{Node, Regions};

const CELLS_PER_UNIT: usize = 4;

/// A resumable scan of the map, which also clears the lane.
#[derive(Clone, Debug, Default)]
pub(super) struct Selection {
    cursor: usize,
    /// By region: the farthest cell so far, and its distance.
    farthest: Vec<Option<(Node, u32)>>,
}

impl Selection {
    /// Scans cells within the budget. Returns the work done, and whether the scan has ended.
    pub fn run(
        &mut self,
        regions: &Regions,
        table: &mut Table,
        lane: usize,
        built: u32,
        budget: u64,
    ) -> (u64, bool) {
        let units = (table.cells() - self.cursor).div_ceil(CELLS_PER_UNIT) as u64;
        let work = units.min(budget);
        let end = table
            .cells()
            .min(self.cursor + work as usize * CELLS_PER_UNIT);
        let masks: [u32; LANES] = std::array::from_fn(|lane| ((built >> lane) & 1).wrapping_neg());
        for node in self.cursor as Node..end as Node {
            // A blocked cell's value is cleared when the cell opens.
            let Some(region) = regions.of(node).map(|region| region as usize) else {
                continue;
            };
            table.clear(node, lane);
            let distance = remoteness(table.row(node), &masks);
            if self.farthest.len() <= region {
                self.farthest.resize(region + 1, None);
            }
            if self.farthest[region].is_none_or(|(_, best)| distance > best) {
                self.farthest[region] = Some((node, distance));
            }
        }
        self.cursor = end;
        (work, end == table.cells())
    }

    pub fn landmarks(self) -> impl Iterator<Item = Node> {
        self.farthest.into_iter().flatten().map(|(node, _)| node)
    }
}

/// Scores how far a cell is from the landmarks in the masked lanes: the logarithm of the product of
/// its distances, with the least counted four times. The least alone would put landmarks mid-map,
/// where they bound little; the product pushes them out to the rim.
#[inline]
fn remoteness(inverted: &[u32], masks: &[u32; LANES]) -> u32 {
    // The bits of a float are nearly its logarithm, and are the same on every machine.
    let log = |inverted: u32| ((!inverted >> 1).cast_signed() as f32).to_bits() >> 5;
    let lanes = || inverted.iter().zip(masks);
    let nearest = lanes().fold(0, |nearest, (value, mask)| nearest.max(value & mask));
    lanes().map(|(&value, mask)| log(value) & mask).sum::<u32>() + 3 * log(nearest)
}
