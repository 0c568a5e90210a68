//! One sweep over all the maps of an atlas.
//!
//! Each map that the sweep reaches gets a [`Sweep`] of its own, with that map's layout and terms. The block with the least key
//! on any map is visited next. After the visit, the block's links pass its distances on to other maps.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::atlas::{Atlas, Direction};
use super::filters::Filters;
use super::found::{Leg, Legs};
use super::sweep::{GridSpace, Guide, Pricing, Sheet, Sweep, Tracer, potential};
use crate::grid::{BlockCell, CellIndex, CellSet, Cost, Grid, Id, Node, Vertex};

/// Looking at the queues of this many maps is one unit of work.
const MAPS_PER_UNIT: u64 = 64;

/// Checking this many link ends for a new distance is one unit of work. Following one link takes several.
const ENDS_PER_UNIT: usize = 8;
const WORK_PER_LINK: u64 = 3;

/// The key of a map whose queue is empty.
const IDLE: Cost = Cost::MAX;

/// Gives the guide for each map.
pub(super) trait Guides {
    fn on<'a>(&'a self, map: Id, grid: &'a Grid) -> impl Guide + 'a;
}

/// No bounds: Dijkstra's search.
impl Guides for () {
    #[inline(always)]
    fn on<'a>(&'a self, _: Id, _: &'a Grid) -> impl Guide + 'a {}
}

/// A route that has been read off a sweep, in the order in which it is walked.
pub(super) struct Trace {
    pub legs: Legs,
    /// The seed from which the sweep came.
    pub seed: Vertex,
    /// False if edits that the sweep has not taken in have repriced or removed one of its steps.
    pub is_intact: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LinkedSweep {
    pub filters: Filters,
    pricing: Pricing,
    grain: u32,
    /// The maps that the sweep has reached, in that order, and the least key in each map's queue.
    maps: Vec<Id>,
    keys: Vec<Cost>,
    /// The index of each map but the first.
    indices: FxHashMap<Id, usize>,
    /// One sweep for each entry of `maps`. Any further sweeps are kept so that their memory can be reused.
    sweeps: Vec<Sweep>,
    is_whole: bool,
}

impl LinkedSweep {
    /// Forgets every distance, and keeps the filters. See [`Sweep::reset`] for the grain.
    pub(super) fn reset(&mut self, pricing: Pricing, grain: u32) {
        self.pricing = pricing;
        self.grain = grain;
        self.maps.clear();
        self.keys.clear();
        self.indices.clear();
        self.is_whole = false;
    }

    /// Starts Dijkstra's search from some cells, which may be blocked. It drops no bits, so edits may bring any cost.
    pub fn spread_from(&mut self, atlas: &impl Atlas, starts: impl Iterator<Item = Vertex>) {
        self.reset(Pricing::Forward, 0);
        starts.for_each(|start| self.seed_start(atlas, start));
    }

    pub fn grain(&self) -> u32 {
        self.grain
    }

    /// Declares that the sweep is expected to cover every map that it reaches, so that memory for each whole map is reserved at
    /// once.
    pub fn expect_whole_maps(&mut self) {
        if !std::mem::replace(&mut self.is_whole, true) {
            self.sweeps[..self.maps.len()]
                .iter_mut()
                .for_each(Sweep::reserve_all);
        }
    }

    /// Frees the memory that was reserved and not used.
    pub fn shrink_to_fit(&mut self) {
        self.is_whole = false;
        self.sweeps.iter_mut().for_each(Sweep::shrink_to_fit);
    }

    /// How many sheets it has memory for.
    pub fn most_sheets(&self) -> usize {
        self.sweeps.iter().map(Sweep::most_sheets).sum()
    }

    /// How many blocks it has reached.
    pub fn sheet_count(&self) -> usize {
        self.parts().map(|(_, sweep)| sweep.sheets().len()).sum()
    }

    /// Each map that the sweep has reached, in that order.
    pub(super) fn parts(&self) -> impl Iterator<Item = (Id, &Sweep)> {
        self.maps.iter().copied().zip(&self.sweeps)
    }

    #[inline(always)]
    fn index_of(&self, map: Id) -> Option<usize> {
        if self.maps.first() == Some(&map) {
            return Some(0);
        }
        self.indices.get(&map).copied()
    }

    #[inline(always)]
    pub(super) fn on(&self, map: Id) -> Option<&Sweep> {
        Some(&self.sweeps[self.index_of(map)?])
    }

    pub(super) fn sheet(&self, map: Id, block: u32) -> Option<&Sheet> {
        self.on(map)?.sheet(block)
    }

    /// The least distance that has been found for a cell.
    #[inline]
    pub fn get(&self, atlas: &impl Atlas, at: Vertex) -> Option<Cost> {
        self.on(at.map)?
            .get(atlas.grid(at.map)?.block_cell(at.node))
    }

    /// Calls `change` on the sweep of a map, which is begun if there is none.
    #[inline]
    fn change(&mut self, map: Id, grid: &Grid, change: impl FnOnce(&mut Sweep, &GridSpace)) {
        let nth = self.index_of(map).unwrap_or_else(|| self.enter(map, grid));
        let (sweep, space) = (
            &mut self.sweeps[nth],
            self.filters.space(map, grid, self.pricing),
        );
        sweep.grow(&space);
        change(sweep, &space);
        self.keys[nth] = sweep.next_key().unwrap_or(IDLE);
    }

    fn enter(&mut self, map: Id, grid: &Grid) -> usize {
        let nth = self.maps.len();
        if nth == self.sweeps.len() {
            self.sweeps.push(Sweep::default());
        }
        self.sweeps[nth].reset(&GridSpace::new(grid, self.pricing), self.grain);
        if self.is_whole {
            self.sweeps[nth].reserve_all();
        }
        if nth > 0 {
            self.indices.insert(map, nth);
        }
        self.maps.push(map);
        self.keys.push(IDLE);
        nth
    }

    /// Lowers an open cell to `distance`, and has the sweep go on from there.
    #[inline]
    pub(super) fn seed(
        &mut self,
        atlas: &impl Atlas,
        at: Vertex,
        distance: Cost,
        guides: &impl Guides,
    ) {
        if let Some(grid) = atlas.grid(at.map) {
            let (cell, guide) = (grid.block_cell(at.node), guides.on(at.map, grid));
            self.change(at.map, grid, |sweep, _| sweep.seed(cell, distance, &guide));
        }
    }

    /// Seeds the start cell, which may be blocked.
    pub(super) fn seed_start(&mut self, atlas: &impl Atlas, at: Vertex) {
        if let Some(grid) = atlas.grid(at.map) {
            self.change(at.map, grid, |sweep, space| {
                sweep.seed_start(space, grid.block_cell(at.node), &())
            });
        }
    }

    /// As [`Sweep::revisit`].
    pub(super) fn revisit(
        &mut self,
        atlas: &impl Atlas,
        (map, block): (Id, u32),
        (cells, key): (CellSet, Cost),
        guides: &impl Guides,
    ) {
        if let Some(grid) = atlas.grid(map) {
            let guide = guides.on(map, grid);
            self.change(map, grid, |sweep, _| {
                sweep.revisit(block, cells, key, &guide)
            });
        }
    }

    /// Queues the edges of a cell to be relaxed again, if the cell has been reached.
    pub(super) fn revisit_cell(&mut self, atlas: &impl Atlas, at: Vertex) {
        if let (Some(distance), Some(grid)) = (self.get(atlas, at), atlas.grid(at.map)) {
            let (BlockCell { block, index }, mut cells) =
                (grid.block_cell(at.node), CellSet::default());
            cells.insert(index);
            self.revisit(atlas, (at.map, block), (cells, distance), &());
        }
    }

    /// Makes a cell unreached again.
    pub(super) fn forget(&mut self, atlas: &impl Atlas, at: Vertex) {
        if let (Some(nth), Some(grid)) = (self.index_of(at.map), atlas.grid(at.map)) {
            self.sweeps[nth].forget(grid.block_cell(at.node));
        }
    }

    /// Makes all of a map unreached again.
    pub(super) fn forget_map(&mut self, map: Id) {
        if let Some(nth) = self.index_of(map) {
            self.sweeps[nth] = Sweep::default();
            self.keys[nth] = IDLE;
        }
    }

    /// The least key in any queue. `None` once the sweep has ended.
    #[inline]
    pub fn next_key(&self) -> Option<Cost> {
        let least = self.keys.iter().copied().fold(IDLE, Cost::min);
        (least != IDLE).then_some(least)
    }

    /// Visits the nearest block. Returns its map, its number and the work done.
    #[inline]
    pub fn advance(&mut self, atlas: &impl Atlas) -> Option<(Id, u32, u64)> {
        self.advance_by(atlas, &())
    }

    /// As [`advance`](Self::advance), for an A* search.
    pub(super) fn advance_by(
        &mut self,
        atlas: &impl Atlas,
        guides: &impl Guides,
    ) -> Option<(Id, u32, u64)> {
        loop {
            let key = self.next_key()?;
            // Of equal keys the newest map comes first, as the newest sheet does on one map.
            let nth = self.keys.iter().rposition(|&it| it == key)?;
            let map = self.maps[nth];
            let Some(grid) = atlas.grid(map) else {
                self.forget_map(map);
                continue;
            };
            let (sweep, space) = (
                &mut self.sweeps[nth],
                self.filters.space(map, grid, self.pricing),
            );
            sweep.grow(&space);
            let next = sweep.next_sheet()?;
            let ends = atlas.link_ends(map, grid.block_corner(next.block));
            let handed_on = SmallVec::<[Cost; 8]>::from_iter(ends.map(|it| next.settled(it)));
            let (block, work) = sweep.advance(&space, &guides.on(map, grid))?;
            self.keys[nth] = sweep.next_key().unwrap_or(IDLE);
            let crossing = if ends.is_empty() {
                0
            } else {
                self.take_links(atlas, (nth, grid, block), ends.zip(handed_on), guides)
            };
            return Some((
                map,
                block,
                work + crossing + self.maps.len() as u64 / MAPS_PER_UNIT,
            ));
        }
    }

    /// Passes distances over the links of a block, for the link ends that a visit has lowered. Each of the `ends` comes with
    /// the distance that it had [settled](Sheet::settled) on before the visit. Returns the work done.
    fn take_links(
        &mut self,
        atlas: &impl Atlas,
        (nth, grid, block): (usize, &Grid, u32),
        ends: impl Iterator<Item = (CellIndex, Cost)>,
        guides: &impl Guides,
    ) -> u64 {
        let (map, node_at, mut work) = (self.maps[nth], grid.nodes_of_block(block), 0);
        for (count, (index, before)) in ends.enumerate() {
            work += u64::from(count % ENDS_PER_UNIT == 0);
            let distance = self.sweeps[nth].get(BlockCell { block, index });
            let Some(distance) = distance.filter(|it| it >> self.grain < before) else {
                continue;
            };
            for (far, cost) in self.links(atlas, Vertex::new(map, node_at(index)), false) {
                // Half of the links lead back the way that the sweep came.
                if self
                    .get(atlas, far)
                    .is_none_or(|known| distance + cost < known)
                {
                    self.seed(atlas, far, distance + cost, guides);
                }
                work += WORK_PER_LINK;
            }
        }
        work
    }

    /// The far end and the price of each link by which the sweep leaves a cell or, with `is_tracing`, by which it enters the
    /// cell.
    fn links(
        &self,
        atlas: &impl Atlas,
        at: Vertex,
        is_tracing: bool,
    ) -> SmallVec<[(Vertex, Cost); 4]> {
        let mut links = SmallVec::new();
        for direction in [Direction::Outward, Direction::Inward] {
            let is_with_sweep =
                (self.pricing == Pricing::Forward) == (direction == Direction::Outward);
            if self.pricing != Pricing::Symmetric && is_with_sweep == is_tracing {
                continue;
            }
            for (far, cost) in atlas.links(at, direction) {
                let ends = if direction == Direction::Outward {
                    [at, far]
                } else {
                    [far, at]
                };
                // Only the start of a forward sweep can be a blocked cell.
                if self.pricing != Pricing::Forward && !atlas.is_open(ends[0]) {
                    continue;
                }
                let price = match self.pricing {
                    Pricing::Symmetric => symmetric_price(atlas, ends, cost),
                    _ => self.filters.link_price(ends, cost),
                };
                links.extend(price.map(|price| (far, price)));
            }
        }
        links
    }

    /// The far end and the price of the link by which the sweep reached a cell. `None` if it did not come by a link.
    pub(super) fn link_into(&self, atlas: &impl Atlas, at: Vertex) -> Option<(Vertex, Cost)> {
        let here = self.get(atlas, at)?;
        let fits = |&(far, price): &(Vertex, Cost)| {
            self.get(atlas, far)
                .is_some_and(|there| there + price <= here)
        };
        self.links(atlas, at, true).into_iter().find(fits)
    }

    /// The route between a cell and the seed from which it was reached. `None` if edits have left no way to trace it.
    pub(super) fn trace(&self, atlas: &impl Atlas, mut at: Vertex) -> Option<Trace> {
        let (mut legs, mut is_intact) = (Legs::new(), true);
        loop {
            let (grid, sweep) = (atlas.grid(at.map)?, self.on(at.map)?);
            let space = &self.filters.space(at.map, grid, self.pricing);
            let vertex = |cell: BlockCell| at.with(grid.nodes_of_block(cell.block)(cell.index));
            let comes_by_link = |cell| self.link_into(atlas, vertex(cell)).is_some();
            let descent = Tracer { sweep, space }.descend_until(
                grid.block_cell(at.node),
                0,
                comes_by_link,
            )?;
            let end = vertex(descent.end);
            let link = self.link_into(atlas, end);
            is_intact &= descent.is_intact;
            legs.push(Leg {
                map: at.map,
                tiles: descent.tiles,
                cost: descent.cost,
                link_cost: link.map_or(0, |it| it.1),
            });
            match link {
                Some((far, _)) => at = far,
                None => {
                    if self.pricing == Pricing::Forward {
                        turn_round(&mut legs);
                    }
                    return Some(Trace {
                        legs,
                        seed: end,
                        is_intact,
                    });
                }
            }
        }
    }

    /// The nearest cell of a block for which `is_wanted` holds and on which a path may end, and its distance.
    pub fn nearest_in(
        &self,
        (map, grid): (Id, &Grid),
        block: u32,
        is_wanted: impl Fn(Node) -> bool,
    ) -> Option<(Cost, Node)> {
        let (sheet, node_at, filter) = (
            self.sheet(map, block)?,
            grid.nodes_of_block(block),
            self.filters.on(map),
        );
        let cells = sheet.reached().map(|index| (index, node_at(index)));
        let wanted = cells.filter(|&(_, node)| is_wanted(node) && filter.may_stop(node));
        wanted
            .map(|(index, node)| (sheet.get(index) << self.grain, node))
            .min()
    }
}

/// What a link costs for the landmarks. A [cheap landing](Grid::set_cheap_landing) has no potential, so this price is never
/// negative.
fn symmetric_price(atlas: &impl Atlas, ends: [Vertex; 2], cost: Cost) -> Option<Cost> {
    let [from, to] = ends.map(|it| Some(potential(atlas.grid(it.map)?.cell(it.node))));
    debug_assert!(cost >= to?, "a cheap landing is not marked");
    Some((cost + from?).saturating_sub(to?))
}

/// Reverses legs that were traced from a route's end, so that they are in walking order.
fn turn_round(legs: &mut Legs) {
    legs.reverse();
    for nth in 0..legs.len() {
        legs[nth].tiles.reverse();
        legs[nth].link_cost = legs.get(nth + 1).map_or(0, |it| it.link_cost);
    }
}
