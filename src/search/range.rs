//! Movement ranges: every tile that can be reached within a cost budget.

use glam::IVec2;

use super::atlas::{Atlas, Direction, LONE_MAP};
use super::linked_sweep::LinkedSweep;
use super::sweep::{GridSpace, NO_PARENT, Pricing, Sheet, Space, Tracer};
use super::{Filter, Navigator, NoPath, Searcher, Terms};
use crate::grid::{
    BLOCK_CELLS, BlockCell, CellIndex, Cost, Dir, Dirs, Id, Layout, Place, Pos, Vertex,
    block_corner, cost_to_f64,
};

/// A block is packed if this many of its tiles are in range. Packing takes 5 bytes for each cell of the block, whereas listing
/// takes 32 bytes for each tile.
const LEAST_PACKED: u32 = 128;

/// A movement range: the tiles that can be reached within a cost budget, with a cheapest path to each.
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
        let corner = block_corner(at).to_array();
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

    /// Each tile on which a move may end, with its cost. This includes the start. The order is the same on every machine.
    pub fn tiles(&self) -> impl Iterator<Item = (Pos, f64)> {
        let stops = self.spots.iter().copied().filter(|tile| tile.may_stop);
        let packed = self.packed.iter().flat_map(Packed::tiles);
        stops.chain(packed).map(|tile| (tile.pos, tile.cost))
    }

    /// Every tile that has been reached, whether or not a path may stop on it.
    pub(crate) fn passed_tiles(&self) -> impl Iterator<Item = Pos> {
        let packed = self.packed.iter().flat_map(Packed::tiles);
        self.spots
            .iter()
            .copied()
            .chain(packed)
            .map(|tile| tile.pos)
    }

    /// Adds the tiles of a sheet that are within `limit`. The sheets come in the order of their corners.
    fn add(&mut self, sheet: &Sheet, tracer: &Tracer<GridSpace>, filter: &Filter, limit: Cost) {
        let (sweep, grid) = (tracer.sweep, tracer.space.grid);
        let (layout, block) = (grid.layout(), tracer.space.block(sheet.block));
        // Where diagonals cost no more, a straight step is tried first, so that no path bulges.
        let first = if grid.shape().has_equal_diagonals() {
            layout.sides()
        } else {
            Dirs::NONE
        };
        let (mut listed, node_at) = (
            sheet.within(limit >> sweep.grain()),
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

    /// The cost of moving to a tile. `None` if the tile is out of range, or a move may not end on it.
    pub fn cost(&self, pos: Pos) -> Option<f64> {
        let tile = self.reached(pos)?;
        tile.may_stop.then_some(tile.cost)
    }

    /// A cheapest path to a tile. `None` if the tile is out of range, or a move may not end on it.
    pub fn path(&self, pos: Pos) -> Option<Vec<Pos>> {
        self.cost(pos)?;
        Some(self.path_since(pos, |_| false))
    }

    /// The cost of any tile that has been reached, even if no move may end on it.
    pub(crate) fn cost_to_pass(&self, pos: Pos) -> Option<f64> {
        Some(self.reached(pos)?.cost)
    }

    /// The part of the path to a tile that begins on the last tile for which `is_landing` holds, or else on the start.
    pub(crate) fn path_since(&self, pos: Pos, is_landing: impl Fn(Pos) -> bool) -> Vec<Pos> {
        let before = |&pos: &Pos| {
            if is_landing(pos) {
                None
            } else {
                self.reached(pos)?.before
            }
        };
        let mut path = Vec::from_iter(std::iter::successors(Some(pos), before));
        path.reverse();
        path
    }
}

/// A range over several maps.
#[derive(Debug, Default)]
pub(crate) struct LinkedRange {
    /// The start's map comes first.
    pub maps: Vec<(Id, Range)>,
    /// The two ends of each link between maps that is the last move of a cheapest way.
    pub links: Vec<[Place; 2]>,
}

impl LinkedRange {
    /// `terms` apply on the start's map. The memory of `sweep` is reused.
    pub fn new(
        atlas: &impl Atlas,
        start: Place,
        budget: f32,
        terms: &Terms,
        sweep: &mut LinkedSweep,
    ) -> Result<Self, NoPath> {
        let from = atlas.vertex(start).ok_or(NoPath::StartOffMap)?;
        let limit = Filter::limit_for(Some(budget))?;
        sweep
            .filters
            .reset(atlas, [(start.map, terms)].into_iter(), Some(from))?;
        sweep.reset(Pricing::Forward, sweep.filters.grain(atlas));
        sweep.seed_start(atlas, from);
        while sweep.next_key().is_some_and(|key| key <= limit) {
            sweep.advance(atlas);
        }
        let mut all = Self::default();
        sweep
            .parts()
            .for_each(|(map, _)| _ = all.add_map(atlas, sweep, map, limit));
        if terms.allows_one_step {
            all.add_single_steps(atlas, sweep, from);
        }
        all.maps
            .retain(|(map, it)| *map == start.map || !it.spots.is_empty() || it.packed.is_some());
        Ok(all)
    }

    fn add_map(
        &mut self,
        atlas: &impl Atlas,
        all: &LinkedSweep,
        map: Id,
        limit: Cost,
    ) -> Option<()> {
        let (grid, sweep) = (atlas.grid(map)?, all.on(map)?);
        let tracer = Tracer {
            sweep,
            space: &all.filters.space(map, grid, Pricing::Forward),
        };
        let (mut range, mut sheets) = (Range::default(), Vec::from_iter(sweep.sheets()));
        sheets.sort_unstable_by_key(|it| grid.block_corner(it.block).to_array());
        for sheet in sheets {
            range.add(sheet, &tracer, all.filters.on(map), limit);
            let (ends, node_at) = (
                atlas.link_ends(map, grid.block_corner(sheet.block)),
                grid.nodes_of_block(sheet.block),
            );
            if ends.is_empty() {
                continue;
            }
            for at in (ends & sheet.within(limit >> sweep.grain()))
                .map(|it| Vertex::new(map, node_at(it)))
            {
                self.links.extend(
                    all.link_into(atlas, at)
                        .map(|(from, _)| [from, at].map(|it| atlas.place(it))),
                );
            }
        }
        range.spots.sort_unstable_by_key(|tile| tile.pos);
        self.maps.push((map, range));
        Some(())
    }

    /// Adds the tiles that are one move from the start, and over the budget.
    fn add_single_steps(&mut self, atlas: &impl Atlas, sweep: &LinkedSweep, start: Vertex) {
        let moves = atlas.listed_moves(start, Direction::Outward).into_iter();
        let price = |it| sweep.filters.price(atlas, start, it, Direction::Outward);
        let mut steps = Vec::from_iter(moves.filter_map(|it| Some((price(it)?, it.far))));
        steps.sort_by_key(|it| it.0);
        for (cost, far) in steps {
            let [from, to] = [start, far].map(|it| atlas.place(it));
            let nth = self
                .maps
                .iter()
                .position(|it| it.0 == to.map)
                .unwrap_or(self.maps.len());
            if nth == self.maps.len() {
                self.maps.push((to.map, Range::default()));
            }
            let range = &mut self.maps[nth].1;
            if range.reached(to.tile).is_some() {
                continue;
            }
            let tile = ReachedTile {
                pos: to.tile,
                cost: cost_to_f64(cost),
                before: (from.map == to.map).then_some(from.tile),
                may_stop: sweep.filters.may_stop(far),
            };
            range
                .spots
                .insert(range.spots.partition_point(|it| it.pos < to.tile), tile);
            self.links
                .extend((from.map != to.map).then_some([from, to]));
        }
    }
}

impl Searcher {
    /// Finds every tile that can be reached from `start` at a cost of at most `budget`. The time that this takes does not
    /// depend on the size of the map.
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
        let start = Place {
            map: LONE_MAP,
            tile: start,
        };
        let mut all = LinkedRange::new(map.grid(), start, budget, terms, self.linked.sweep())?;
        Ok(all.maps.swap_remove(0).1)
    }
}
