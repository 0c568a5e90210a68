//! Everywhere that one can go for a budget.

use glam::IVec2;

use super::sweep::{GridSpace, NO_PARENT, Sheet, Space, Tracer};
use super::{Filter, Navigator, NoPath, Searcher, Terms};
use crate::grid::{
    BLOCK_CELLS, BLOCK_SIDE, BlockCell, CellIndex, Cost, Dir, Dirs, Layout, Pos, cost_to_f64,
};

/// A block is packed if this many of its tiles are in range. That takes 5 bytes for each of its cells, and listing a tile takes 32.
const LEAST_PACKED: u32 = 128;

/// The tiles that can be reached for a budget, with the cheapest way to each.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[doc(alias = "movement_range")]
pub struct Range {
    /// The tiles that are in no packed block, sorted. The fields' names are reflected, so they must not change.
    spots: Vec<ReachedTile>,
    #[cfg_attr(feature = "plugin", reflect(default))]
    packed: Option<Packed>,
}

/// The tiles of the blocks that lie mostly in range, if a plain step leads onto them and a move may end there.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
struct Packed {
    layout: Layout,
    /// How many low bits have been dropped from the costs.
    grain: u32,
    /// The lattice coordinates of each block, sorted, and the cost from which its offsets count.
    blocks: Vec<([i32; 2], Cost)>,
    /// For each cell of each block: its cost, and the index of the direction of the tile before it.
    offsets: Vec<u32>,
    parents: Vec<u8>,
}

impl Packed {
    fn get(&self, block: usize, index: CellIndex) -> Option<ReachedTile> {
        let (&(corner, base), nth) = (
            self.blocks.get(block)?,
            block * BLOCK_CELLS + index.0 as usize,
        );
        let parent = *self.parents.get(nth).filter(|&&it| it != NO_PARENT)?;
        let at = IVec2::from(corner) + index.offset();
        Some(ReachedTile {
            pos: self.layout.to_offset(at).into(),
            cost: cost_to_f64((base + Cost::from(*self.offsets.get(nth)?)) << self.grain),
            before: Some(
                self.layout
                    .to_offset(at + self.layout.delta(Dir::new(parent)))
                    .into(),
            ),
            may_stop: true,
        })
    }

    fn find(&self, pos: Pos) -> Option<ReachedTile> {
        let at = self.layout.to_lattice(pos);
        let corner = (at & !(BLOCK_SIDE as i32 - 1)).to_array();
        self.get(
            self.blocks.binary_search_by_key(&corner, |it| it.0).ok()?,
            CellIndex::at(at),
        )
    }

    fn tiles(&self) -> impl Iterator<Item = ReachedTile> {
        (0..self.blocks.len())
            .flat_map(move |block| CellIndex::all().filter_map(move |it| self.get(block, it)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
struct ReachedTile {
    pos: Pos,
    cost: f64,
    before: Option<Pos>,
    may_stop: bool,
}

impl Range {
    fn reached(&self, pos: Pos) -> Option<ReachedTile> {
        match self.spots.binary_search_by_key(&pos, |tile| tile.pos) {
            Ok(index) => Some(self.spots[index]),
            Err(_) => self.packed.as_ref()?.find(pos),
        }
    }

    /// Each tile on which a move may end, the start included, and its cost. The order is the same on every machine.
    pub fn tiles(&self) -> impl Iterator<Item = (Pos, f64)> {
        let stops = self.spots.iter().copied().filter(|tile| tile.may_stop);
        let packed = self.packed.iter().flat_map(Packed::tiles);
        stops.chain(packed).map(|tile| (tile.pos, tile.cost))
    }

    /// Adds the tiles of a sheet that are within the filter's limit. The sheets come in the order of their corners.
    fn add(&mut self, sheet: &Sheet, tracer: &Tracer<GridSpace>, filter: &Filter) {
        let (sweep, grid) = (tracer.sweep, tracer.space.grid);
        let (layout, block) = (grid.layout(), tracer.space.block(sheet.block));
        // Where diagonals cost no more, a straight step is tried first, so that no path bulges.
        let first = if grid.shape().has_equal_diagonals() {
            layout.sides()
        } else {
            Dirs::NONE
        };
        let (mut listed, node_at) = (
            sheet.within(filter.limit >> sweep.grain()),
            grid.nodes_of_block(sheet.block),
        );
        if listed.len() >= LEAST_PACKED
            && let Some(mut parents) = sweep.parents(sheet, block, first)
        {
            let in_range = std::mem::take(&mut listed);
            for (index, parent) in CellIndex::all().zip(&mut parents) {
                if !in_range.contains(index) {
                    *parent = NO_PARENT;
                } else if *parent == NO_PARENT
                    || (filter.has_terms() && !filter.may_stop(node_at(index)))
                {
                    *parent = NO_PARENT;
                    listed.insert(index);
                }
            }
            let packed = self.packed.get_or_insert_with(|| Packed {
                layout,
                grain: sweep.grain(),
                blocks: Vec::new(),
                offsets: Vec::with_capacity(sweep.sheets().len() * BLOCK_CELLS),
                parents: Vec::with_capacity(sweep.sheets().len() * BLOCK_CELLS),
            });
            let (base, offsets) = sheet.offsets();
            packed.blocks.push((block.corner.to_array(), base));
            packed.offsets.extend_from_slice(offsets);
            packed.parents.extend(parents);
        }
        let pos_of = |at: BlockCell| {
            Pos::from(layout.to_offset(grid.block_corner(at.block) + at.index.offset()))
        };
        for index in listed {
            let (at, node) = (
                BlockCell {
                    block: sheet.block,
                    index,
                },
                node_at(index),
            );
            self.spots.push(ReachedTile {
                pos: pos_of(at),
                cost: cost_to_f64(sheet.get(index) << sweep.grain()),
                before: tracer.predecessor(block, at, first).map(pos_of),
                may_stop: node == filter.start || filter.may_stop(node),
            });
        }
    }

    /// The cost of a tile, if a move may end on it.
    pub fn cost(&self, pos: Pos) -> Option<f64> {
        let tile = self.reached(pos)?;
        tile.may_stop.then_some(tile.cost)
    }

    /// A cheapest path to a tile, if a move may end on it.
    pub fn path(&self, pos: Pos) -> Option<Vec<Pos>> {
        self.cost(pos)?;
        let before = |pos: &Pos| self.reached(*pos)?.before;
        let mut path: Vec<Pos> = std::iter::successors(Some(pos), before).collect();
        path.reverse();
        Some(path)
    }
}

impl Searcher {
    /// Everywhere that one can go from `start` for `budget`. Its time does not depend on the size
    /// of the map.
    ///
    /// # Errors
    /// If the start is off the map, or a cost is out of range.
    pub fn range(
        &mut self,
        map: &Navigator,
        start: Pos,
        budget: f32,
        terms: &Terms,
    ) -> Result<Range, NoPath> {
        let (grid, shape) = (map.grid(), map.grid().shape());
        self.init_filter(grid, start, terms, Some(budget))?;
        let (filter, blocks) = (&self.state.filter, &mut self.state.blocks);
        let (sweep, space) = blocks.sweep_to_limit(grid, filter);
        let tracer = Tracer {
            sweep,
            space: &space,
        };
        let (mut range, mut sheets) = (Range::default(), Vec::from_iter(sweep.sheets()));
        sheets.sort_unstable_by_key(|it| grid.block_corner(it.block).to_array());
        sheets
            .into_iter()
            .for_each(|sheet| range.add(sheet, &tracer, filter));
        range.spots.sort_unstable_by_key(|tile| tile.pos);
        if terms.allows_one_step {
            let mut steps = filter.moves(grid, filter.start, false);
            steps.retain(|&mut (node, ..)| range.reached(shape.pos(node)).is_none());
            steps.sort_unstable();
            range
                .spots
                .extend(steps.into_iter().map(|(node, cost, _)| ReachedTile {
                    pos: shape.pos(node),
                    cost: cost_to_f64(cost),
                    before: Some(start),
                    may_stop: filter.may_stop(node),
                }));
            // Both keep the first of equals, which is the cheapest.
            range.spots.sort_by_key(|tile| tile.pos);
            range.spots.dedup_by_key(|tile| tile.pos);
        }
        Ok(range)
    }
}
