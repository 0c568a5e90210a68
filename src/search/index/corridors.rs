//! Dead-end pruning and corridor contraction, for mazes.
//!
//! Dead ends are peeled off first. Each *tail* runs from the tip of a dead end until it meets a tile that is still needed,
//! which belongs to a later tail or to the *core*. So a path climbs the tails from both its ends, and in a perfect maze the two
//! climbs meet with no search. The core consists of junctions and the *corridors* between them. A search crosses each corridor
//! in one move.
//!
//! Tails and corridors are both *chains*, whose tiles are stored in consecutive *slots*. A tile
//! with a diagonal step, a toll or a link is always a junction, so all steps in a chain are straight
//! and plain.
//!
//! The core may contain more tiles than necessary. So an edit turns the cells that it changes into junctions, and moves the
//! tails between those cells and the core into the core. The index is rebuilt only after many such splits.

use fixedbitset::FixedBitSet;

use crate::grid::{CellChanges, Cost, Grid, Node, Pos};

/// Stands for no tile. Node 0 is always padding.
const NO_NODE: Node = 0;

/// The index is rebuilt once there has been one split per this many cells.
const CELLS_PER_SPLIT: usize = 32;

/// The location of a junction that an edit has made, and which a build under way must leave alone.
const EDITED: [u32; 2] = [0, 1];

/// The slots between two bounds, the greater excluded. They are read backwards if the first bound
/// is the greater.
pub(super) type SlotRange = [u32; 2];

/// Indices into a chain's `slots` and `ends`.
pub(super) const FRONT: usize = 0;
pub(super) const BACK: usize = 1;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chain {
    pub slots: SlotRange,
    /// The tile before the chain's first tile, and the tile after its last. A tail has no tile before it.
    pub ends: [Node; 2],
    /// The total cost of entering its tiles.
    pub cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum BuildPhase {
    #[default]
    Waiting,
    Peeling,
    Contracting,
    Ready,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Corridors {
    /// By node: its chain, which is 0 for a junction, and its slot.
    pub locations: Vec<[u32; 2]>,
    /// By slot: the column and the row.
    tiles: Vec<[u16; 2]>,
    /// The first entry is not used. Tails come before corridors.
    pub chains: Vec<Chain>,
    tail_count: u32,
    /// The cost of the cheapest tile when the build began, and for each slot whether its tile has a different cost.
    base_cost: Cost,
    has_other_cost: FixedBitSet,
    phase: BuildPhase,
    /// The cells of chains that must become junctions, and the number of splits so far.
    to_split: Vec<Node>,
    splits: usize,
    cursor: Node,
    /// The last tile and the next tile of the chain that is being built.
    growing: Option<[Node; 2]>,
}

impl Corridors {
    pub fn memory_needed(grid: &Grid) -> usize {
        let cells = grid.shape().len();
        (size_of::<[u32; 2]>() + size_of::<[u16; 2]>() + size_of::<Chain>() / 2) * cells + cells / 8
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.locations.as_slice())
            + size_of_val(self.tiles.as_slice())
            + size_of_val(self.chains.as_slice())
            + size_of_val(self.has_other_cost.as_slice())
    }

    pub fn is_ready(&self) -> bool {
        self.phase == BuildPhase::Ready && self.to_split.is_empty()
    }

    pub fn absorb(&mut self, changes: &CellChanges) {
        if (self.splits + self.to_split.len()) * CELLS_PER_SPLIT > self.locations.len() + 2048 {
            *self = Self::default();
        }
        for change in changes.iter().filter(|it| it.before != it.after) {
            match self.locations.get_mut(change.node as usize) {
                Some(junction @ [0, _]) => *junction = EDITED,
                Some(_) => self.to_split.push(change.node),
                None => {}
            }
        }
    }

    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        if self.phase == BuildPhase::Waiting && budget > 0 {
            self.locations = vec![[0; 2]; grid.shape().len()];
            self.chains.push(Chain::default());
            self.base_cost = grid.cheapest_step().unwrap_or(0);
            self.phase = BuildPhase::Peeling;
            self.tail_count = u32::MAX;
        }
        let mut work = 0;
        while work < budget && self.phase != BuildPhase::Ready {
            work += 1;
            if let Some([last, next]) = self.growing {
                self.extend_chain(grid, last, next);
            } else if (self.cursor as usize) < self.locations.len() {
                self.cursor += 1;
                self.start_chain(grid, self.cursor - 1);
            } else if self.phase == BuildPhase::Peeling {
                self.phase = BuildPhase::Contracting;
                self.tail_count = self.chains.len() as u32 - 1;
                self.cursor = 0;
            } else {
                self.phase = BuildPhase::Ready;
                self.tiles.shrink_to_fit();
                self.chains.shrink_to_fit();
            }
        }
        while work < budget
            && let Some(node) = self.to_split.pop()
        {
            work += 1 + self.split(grid, node) / 16;
        }
        work
    }

    /// Turns a cell into a junction. The part of its chain behind it becomes a new corridor. If that part was a tail's way to
    /// the core, the cell at its end is queued to be split too. Returns the chain's length.
    fn split(&mut self, grid: &Grid, node: Node) -> u64 {
        let [id, slot] = std::mem::take(&mut self.locations[node as usize]);
        if id == 0 {
            return 0;
        }
        let Chain { slots, ends, .. } = self.chains[id as usize];
        let part = |slots, ends| Chain {
            slots,
            ends,
            cost: self.cost(grid, slots),
        };
        let front = part([slots[FRONT], slot], [ends[FRONT], node]);
        let back = part([slot + 1, slots[BACK]], [node, ends[BACK]]);
        let mut last = node;
        for &[x, y] in &self.tiles[back.slots[FRONT] as usize..back.slots[BACK] as usize] {
            last = grid.shape().node_inside(Pos::new(x.into(), y.into()));
            self.locations[last as usize][0] = self.chains.len() as u32;
        }
        if self.is_tail(id) {
            // The last tail of a perfect maze leads nowhere, and a corridor must end on a junction.
            self.to_split.push(if ends[BACK] == NO_NODE {
                last
            } else {
                ends[BACK]
            });
        }
        self.chains[id as usize] = front;
        self.chains.push(back);
        self.splits += 1;
        (slots[BACK] - slots[FRONT]).into()
    }

    #[inline(always)]
    fn chain_of(&self, node: Node) -> u32 {
        let [chain, _] = self.locations[node as usize];
        chain
    }

    #[inline(always)]
    pub fn is_tail(&self, chain: u32) -> bool {
        chain.wrapping_sub(1) < self.tail_count
    }

    /// A tile's neighbours that are on no tail, or `None` if it cannot join a chain in this phase.
    /// A tile of a tail has one such neighbour at most, and a tile of a corridor has exactly two.
    fn chain_neighbours(&self, grid: &Grid, node: Node) -> Option<[Node; 2]> {
        let cell = grid.cell(node);
        if self.locations[node as usize] == EDITED
            || !cell.is_open()
            || !cell.is_plain()
            || !(cell.exits - grid.layout().sides()).is_empty()
        {
            return None;
        }
        let around = cell
            .exits
            .into_iter()
            .map(|dir| grid.shape().step(node, dir));
        let mut neighbours = around.filter(|&next| !self.is_tail(self.chain_of(next)));
        match (
            self.phase,
            neighbours.next(),
            neighbours.next(),
            neighbours.next(),
        ) {
            (BuildPhase::Peeling, only, None, _) => Some([NO_NODE, only.unwrap_or(NO_NODE)]),
            (BuildPhase::Contracting, Some(a), Some(b), None) => Some([a, b]),
            _ => None,
        }
    }

    /// Starts a chain at `node`, if one begins there. A loop with no junction gets no chain, and
    /// its tiles count as junctions.
    fn start_chain(&mut self, grid: &Grid, node: Node) {
        let neighbours = (self.chain_of(node) == 0).then(|| self.chain_neighbours(grid, node));
        if let Some(before) = neighbours
            .flatten()
            .into_iter()
            .flatten()
            .find(|&next| self.chain_neighbours(grid, next).is_none())
        {
            let (slots, ends) = ([self.tiles.len() as u32; 2], [before, NO_NODE]);
            self.chains.push(Chain {
                slots,
                ends,
                cost: 0,
            });
            self.growing = Some([before, node]);
        }
    }

    /// Adds `node`, which follows `last`, to the newest chain, or ends that chain at it.
    fn extend_chain(&mut self, grid: &Grid, last: Node, node: Node) {
        let (neighbours, id) = (self.chain_neighbours(grid, node), self.chains.len() - 1);
        let chain = &mut self.chains[id];
        let Some([a, b]) = neighbours else {
            chain.ends[BACK] = node;
            self.growing = None;
            return;
        };
        let Pos { x, y } = grid.shape().pos(node);
        let cost = grid.cell(node).cost.units();
        if cost != self.base_cost {
            self.has_other_cost.grow_and_insert(self.tiles.len());
        }
        self.tiles.push([x as u16, y as u16]);
        self.locations[node as usize] = [id as u32, chain.slots[BACK]];
        chain.slots[BACK] += 1;
        chain.cost += cost;
        let onward = if self.phase == BuildPhase::Contracting && b == last {
            a
        } else {
            b
        };
        self.growing = Some([node, onward]);
    }

    /// Climbs the tails from both ends of a path until they meet or both are in the core, and
    /// returns the cells reached. `ranges` gets the tiles that each end has passed, in order.
    /// Returns `None` if a tail leads nowhere.
    pub fn climb(
        &self,
        mut ends: [Node; 2],
        ranges: &mut [Vec<SlotRange>; 2],
    ) -> Option<[Node; 2]> {
        loop {
            let locations = ends.map(|end| self.locations[end as usize]);
            let slots = locations.map(|[_, slot]| slot);
            let tails =
                locations.map(|[chain, _]| if self.is_tail(chain) { chain } else { u32::MAX });
            if tails == [u32::MAX; 2] {
                return Some(ends);
            }
            let lower = usize::from((tails[1], slots[1]) < (tails[0], slots[0]));
            if tails[0] == tails[1] {
                ranges[lower].push([slots[lower], slots[1 - lower]]);
                return Some([ends[1 - lower]; 2]);
            }
            let chain = &self.chains[tails[lower] as usize];
            ranges[lower].push([slots[lower], chain.slots[BACK]]);
            ends[lower] = Some(chain.ends[BACK]).filter(|&end| end != NO_NODE)?;
        }
    }

    fn slots(&self, [a, b]: SlotRange) -> &[[u16; 2]] {
        &self.tiles[a.min(b) as usize..a.max(b) as usize]
    }

    /// The cost of entering each tile of a range.
    pub fn cost(&self, grid: &Grid, range: SlotRange) -> Cost {
        let tiles = self.slots(range);
        let cost = |&[x, y]: &[u16; 2]| grid.cost(Pos::new(x.into(), y.into())).units();
        let [a, b] = range.map(|slot| (slot as usize).min(self.has_other_cost.len()));
        match self
            .has_other_cost
            .contains_any_in_range(a.min(b)..a.max(b))
        {
            true => tiles.iter().map(cost).sum(),
            false => self.base_cost * tiles.len() as Cost,
        }
    }

    /// Appends the tiles of a range to `path`.
    #[inline]
    pub fn write(&self, range: SlotRange, path: &mut Vec<Pos>) {
        let tiles = self
            .slots(range)
            .iter()
            .map(|&[x, y]| Pos::new(x.into(), y.into()));
        let [from, to] = range;
        if from < to {
            path.extend(tiles);
        } else {
            path.extend(tiles.rev());
        }
    }
}
