//! Mazes as chains of tiles.
//!
//! Dead ends are peeled off first. Each *tail* runs from a tip until it meets a tile that is still
//! needed, which belongs to a later tail or to the core. So a path climbs from both its ends, and
//! in a perfect maze they meet with no search. What is left is junctions, and the *corridors*
//! between them, each of which a search crosses in one move. A tile with a diagonal step is always
//! a junction, so all steps in a chain are straight.
//!
//! One edit can change which tiles are in the core anywhere, so the index is built anew.

use glam::IVec2;

use super::ride::{Moves, Stop};
use crate::grid::{Cost, Grid, Node, Pos};

/// Node 0 is padding.
const NOWHERE: Node = 0;

/// After an edit it sits out this many turns, so that a maze being edited is not built in vain.
const REST: u32 = 16;

/// Slots from the first number to the second, less the greater. They run backwards if the first is greater.
pub(super) type Piece = [u32; 2];

#[derive(Clone, Copy, Debug, Default)]
struct Chain {
    slots: Piece,
    /// The tiles before its first and after its last. A tail has none before.
    ends: [Node; 2],
    /// Of entering each of its tiles.
    cost: Cost,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Resting,
    Peeling,
    Contracting,
    Ready,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Corridors {
    /// By node: its chain, which is 0 for a junction, and its slot.
    places: Vec<[u32; 2]>,
    /// By slot.
    tiles: Vec<[u16; 2]>,
    /// The first is not used. Tails come before corridors.
    chains: Vec<Chain>,
    tails: u32,
    /// What every tile costs, if all cost the same.
    even_cost: Option<Cost>,
    stage: Stage,
    rest: u32,
    cursor: Node,
    /// For a chain that is being laid: its last tile, and the next.
    laying: Option<[Node; 2]>,
}

impl Corridors {
    pub fn claim(grid: &Grid) -> usize {
        (size_of::<[u32; 2]>() + size_of::<[u16; 2]>() + size_of::<Chain>() / 2)
            * grid.shape().len()
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.places.as_slice())
            + size_of_val(self.tiles.as_slice())
            + size_of_val(self.chains.as_slice())
    }

    pub fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }

    pub fn discard(&mut self) {
        *self = Self {
            rest: REST,
            ..Self::default()
        };
    }

    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        if self.stage == Stage::Resting && budget > 0 {
            if self.rest > 0 && budget < u64::from(u32::MAX) {
                self.rest -= 1;
                return 1;
            }
            self.places = vec![[0; 2]; grid.shape().len()];
            self.chains.push(Chain::default());
            self.even_cost = grid
                .cost_range()
                .and_then(|(low, high)| (low == high).then_some(low.units()));
            (self.stage, self.tails) = (Stage::Peeling, u32::MAX);
        }
        let mut work = 0;
        while work < budget && self.stage != Stage::Ready {
            work += 1;
            if let Some([last, next]) = self.laying {
                self.lay(grid, last, next);
            } else if (self.cursor as usize) < self.places.len() {
                self.cursor += 1;
                self.start_chain(grid, self.cursor - 1);
            } else if self.stage == Stage::Peeling {
                (self.stage, self.tails, self.cursor) =
                    (Stage::Contracting, self.chains.len() as u32 - 1, 0);
            } else {
                self.stage = Stage::Ready;
                self.tiles.shrink_to_fit();
                self.chains.shrink_to_fit();
            }
        }
        work
    }

    #[inline(always)]
    fn is_tail(&self, chain: u32) -> bool {
        chain.wrapping_sub(1) < self.tails
    }

    /// The neighbours that are on no tail, if the tile is of the kind that chains are now being
    /// made of: with one at most while peeling, and with two afterwards.
    fn ways(&self, grid: &Grid, node: Node) -> Option<[Node; 2]> {
        let cell = grid.cell(node);
        if !cell.is_open() || !(cell.exits - grid.layout().sides()).is_empty() {
            return None;
        }
        let around = cell
            .exits
            .into_iter()
            .map(|dir| grid.shape().step(node, dir));
        let mut ways = around.filter(|&next| !self.is_tail(self.places[next as usize][0]));
        match (self.stage, ways.next(), ways.next(), ways.next()) {
            (Stage::Peeling, only, None, _) => Some([NOWHERE, only.unwrap_or(NOWHERE)]),
            (Stage::Contracting, Some(a), Some(b), None) => Some([a, b]),
            _ => None,
        }
    }

    /// A ring with no junction gets no chain, and its tiles count as junctions.
    fn start_chain(&mut self, grid: &Grid, node: Node) {
        let ways = (self.places[node as usize][0] == 0).then(|| self.ways(grid, node));
        if let Some(before) = ways
            .flatten()
            .into_iter()
            .flatten()
            .find(|&way| self.ways(grid, way).is_none())
        {
            let (slots, ends) = ([self.tiles.len() as u32; 2], [before, NOWHERE]);
            self.chains.push(Chain {
                slots,
                ends,
                cost: 0,
            });
            self.laying = Some([before, node]);
        }
    }

    fn lay(&mut self, grid: &Grid, last: Node, node: Node) {
        let (ways, id) = (self.ways(grid, node), self.chains.len() - 1);
        let chain = &mut self.chains[id];
        let Some([a, b]) = ways else {
            (chain.ends[1], self.laying) = (node, None);
            return;
        };
        let Pos { x, y } = grid.shape().pos(node);
        self.tiles.push([x as u16, y as u16]);
        self.places[node as usize] = [id as u32, chain.slots[1]];
        chain.slots[1] += 1;
        chain.cost += grid.cell(node).cost.units();
        let onward = if self.stage == Stage::Contracting && b == last {
            a
        } else {
            b
        };
        self.laying = Some([node, onward]);
    }

    /// Climbs from the two ends of a path until they meet or both are in the core, and returns where
    /// they have come to. `pieces` gets the tiles that each has left behind, in the order climbed.
    pub fn climb(&self, mut ends: [Node; 2], pieces: &mut [Vec<Piece>; 2]) -> Option<[Node; 2]> {
        loop {
            let places = ends.map(|end| self.places[end as usize]);
            let tails = places.map(|[chain, _]| if self.is_tail(chain) { chain } else { u32::MAX });
            if tails == [u32::MAX; 2] {
                return Some(ends);
            }
            let lower = usize::from((tails[1], places[1][1]) < (tails[0], places[0][1]));
            if tails[0] == tails[1] {
                pieces[lower].push([places[lower][1], places[1 - lower][1]]);
                return Some([ends[1 - lower]; 2]);
            }
            let chain = &self.chains[tails[lower] as usize];
            pieces[lower].push([places[lower][1], chain.slots[1]]);
            ends[lower] = Some(chain.ends[1]).filter(|&end| end != NOWHERE)?;
        }
    }

    fn slots(&self, [a, b]: Piece) -> &[[u16; 2]] {
        &self.tiles[a.min(b) as usize..a.max(b) as usize]
    }

    /// The cost of entering each tile of a piece.
    pub fn cost(&self, grid: &Grid, piece: Piece) -> Cost {
        let tiles = self.slots(piece);
        let cost = |&[x, y]: &[u16; 2]| grid.cost(Pos::new(x.into(), y.into())).units();
        (self.even_cost).map_or_else(
            || tiles.iter().map(cost).sum(),
            |each| each * tiles.len() as Cost,
        )
    }

    #[inline]
    pub fn write(&self, piece: Piece, path: &mut Vec<Pos>) {
        let tiles = self
            .slots(piece)
            .iter()
            .map(|&[x, y]| Pos::new(x.into(), y.into()));
        if piece[0] < piece[1] {
            path.extend(tiles);
        } else {
            path.extend(tiles.rev());
        }
    }
}

/// The moves of one search of the core. A stop's `via` is the piece that leads to it.
pub(super) struct Runner<'a> {
    index: &'a Corridors,
    grid: &'a Grid,
    goal: Node,
    goal_place: [u32; 2],
}

impl<'a> Runner<'a> {
    pub fn new(index: &'a Corridors, grid: &'a Grid, goal: Node) -> Self {
        let goal_place = index.places[goal as usize];
        Self {
            index,
            grid,
            goal,
            goal_place,
        }
    }

    /// Runs along a corridor from between two of its slots, as far as its end or the goal.
    #[inline(always)]
    fn run(&self, id: u32, from: u32, forwards: bool) -> (Node, Cost, Piece) {
        let (chain, [goal_chain, goal_slot]) = (&self.index.chains[id as usize], self.goal_place);
        let (node, to) = if goal_chain == id && (goal_slot >= from) == forwards {
            (self.goal, goal_slot + u32::from(!forwards))
        } else {
            (
                chain.ends[usize::from(forwards)],
                chain.slots[usize::from(forwards)],
            )
        };
        let is_whole = from.abs_diff(to) == chain.slots[1] - chain.slots[0];
        let cost = if is_whole {
            chain.cost
        } else {
            self.index.cost(self.grid, [from, to])
        };
        (node, cost + self.grid.cell(node).cost.units(), [from, to])
    }
}

impl Moves for Runner<'_> {
    #[inline(always)]
    fn offer(&self, from: &Stop, mut offer: impl FnMut(Node, IVec2, Cost, [u32; 2])) {
        let (index, shape) = (self.index, self.grid.shape());
        let [own_chain, own_slot] = index.places[from.node as usize];
        for dir in self.grid.cell(from.node).exits {
            let next = shape.step(from.node, dir);
            let [id, slot] = index.places[next as usize];
            let (node, cost, via) = if id == 0 {
                (next, self.grid.entry_cost(next, dir), [0; 2])
            } else if index.is_tail(id) {
                continue;
            } else {
                // Only the start can be inside a corridor.
                let chain = &index.chains[id as usize];
                let forwards = if own_chain == id {
                    slot > own_slot
                } else {
                    (slot, from.node) == (chain.slots[0], chain.ends[0])
                };
                self.run(id, slot + u32::from(!forwards), forwards)
            };
            prefetch_index::prefetch_index(&index.places, node as usize);
            offer(node, shape.lattice(node), cost, via);
        }
    }
}
