//! The query filter: a query's terms and cost limit, in the form that the search loop reads.

use bitflags::bitflags;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bloom_filter::BloomFilter;
use super::terms::Term;
use super::{NoPath, Terms};
use crate::grid::{Cost, Dir, Edge, Footprint, Grid, Node, Pos, TileCost, Wrap, cost_from_f32};

bitflags! {
    /// The kinds of term that apply to a cell.
    #[derive(Clone, Copy)]
    struct Flags: u8 {
        const BLOCKED = 1;
        const DEARER = 1 << 1;
        const NO_STOPPING = 1 << 2;
        const ENDS_MOVE = 1 << 3;
    }
}

type Moves = SmallVec<[(Node, Cost, Option<Dir>); 8]>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// The bits of each node's [`Flags`]. Empty until a query has terms. Plain bytes can be
    /// allocated as zeroed pages, which cost nothing until they are touched.
    flags: Vec<u8>,
    /// Each flagged node, once for each of its terms.
    marked: Vec<Node>,
    /// What the terms add to the cost of each [`Flags::DEARER`] node.
    extra_costs: FxHashMap<Node, Cost>,
    /// The tiles with a term, and the tiles round a blocked tile. With this, most steps of a path need no check.
    near_terms: BloomFilter,
    is_waived: bool,
    pub limit: Cost,
    /// The one cell that may be left even if it ends a move.
    pub start: Node,
}

impl Filter {
    /// Loads the terms and the limit of a new query. Fails if a cost is out of range.
    pub fn reset(&mut self, grid: &Grid, terms: &Terms, limit: Option<f32>) -> Result<(), NoPath> {
        self.is_waived = false;
        for node in self.marked.drain(..) {
            self.flags[node as usize] = 0;
        }
        self.extra_costs.clear();
        self.limit = Self::limit_for(limit)?;
        if terms.tiles.is_empty() {
            return Ok(());
        }
        let shape = grid.shape();
        if self.flags.len() < shape.len() {
            self.flags = vec![0; shape.len()];
        }
        // Where edges wrap, a tile's neighbours may be on the other side of the map.
        self.near_terms.fill(grid.wrap() != Wrap::None);
        for &(pos, term) in terms.tiles.iter().filter(|&&(pos, _)| grid.contains(pos)) {
            match grid.footprint() {
                Footprint::ONE => self.mark(shape.node_inside(pos), pos, term)?,
                wide => (wide.placements(shape, pos))
                    .try_for_each(|pos| self.mark(shape.node_inside(pos), pos, term))?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self, node: Node, pos: Pos, term: Term) -> Result<(), NoPath> {
        let flag = match term {
            Term::Blocked => {
                self.near_terms.insert_around(pos);
                Flags::BLOCKED
            }
            Term::Dearer(extra @ 0.0..=TileCost::MAX) => {
                let highest = self.extra_costs.entry(node).or_default();
                *highest = cost_from_f32(extra).max(*highest);
                Flags::DEARER
            }
            Term::Dearer(_) => return Err(NoPath::BadCost),
            Term::NoStopping => Flags::NO_STOPPING,
            Term::EndsMove => Flags::ENDS_MOVE,
        };
        self.near_terms.insert(pos);
        self.flags[node as usize] |= flag.bits();
        self.marked.push(node);
        Ok(())
    }

    /// The most that a path may cost under a query's limit. Fails if that is out of range.
    #[inline]
    pub fn limit_for(limit: Option<f32>) -> Result<Cost, NoPath> {
        match limit {
            None => Ok(Cost::MAX),
            // Three steps of 0.1 must fit in 0.3, however each was rounded.
            Some(limit) if limit >= 0.0 => Ok(cost_from_f32(limit * (1.0 + 5e-6))),
            Some(_) => Err(NoPath::BadCost),
        }
    }

    /// Makes steps cost what they would with no terms, or undoes that. Tiles keep their flags, so [`may_stop`](Self::may_stop)
    /// still works.
    #[inline]
    pub fn waive_terms(&mut self, is_waived: bool) {
        self.is_waived = is_waived && !self.marked.is_empty();
    }

    pub fn is_waived(&self) -> bool {
        self.is_waived
    }

    /// Whether the terms forbid an edge, make it more expensive, or end a move after it.
    pub fn hinders(&self, grid: &Grid, edge: Edge) -> bool {
        self.price(grid, edge) != Some(edge.cost) || self.ends_move(edge.to)
    }

    /// The first step of a path that the terms [hinder](Self::hinders). There must be some terms.
    pub fn first_hindered_step(&self, grid: &Grid, path: &[Pos]) -> Option<usize> {
        self.near_terms.candidates(&path[1..]).find(|&nth| {
            let edge = grid.edge_between(path[nth], path[nth + 1]);
            edge.is_none_or(|edge| self.hinders(grid, edge))
        })
    }

    /// Whether the filter has no terms and no limit.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_terms() && self.limit == Cost::MAX
    }

    #[inline]
    pub fn has_terms(&self) -> bool {
        !self.marked.is_empty() && !self.is_waived
    }

    /// The cells that have a term, once for each of their terms.
    pub fn marked(&self) -> impl ExactSizeIterator<Item = Node> {
        let marked: &[Node] = if self.is_waived { &[] } else { &self.marked };
        marked.iter().copied()
    }

    /// As [`Grid::grain`], with the extra costs counted.
    pub fn grain(&self, grid: &Grid) -> u32 {
        grid.grain(self.extra_bits())
    }

    /// The bitwise or of the extra costs.
    pub fn extra_bits(&self) -> Cost {
        if !self.has_terms() {
            return 0;
        }
        (self.extra_costs.values()).fold(0, |bits, extra| bits | extra)
    }

    #[inline]
    fn has(&self, node: Node, any_of: Flags) -> bool {
        (self.flags.get(node as usize))
            .is_some_and(|&bits| Flags::from_bits_retain(bits).intersects(any_of))
    }

    /// Whether any term applies to the cell.
    pub fn is_marked(&self, node: Node) -> bool {
        self.has(node, Flags::all())
    }

    pub fn is_blocked(&self, node: Node) -> bool {
        self.has(node, Flags::BLOCKED)
    }

    pub fn ends_move(&self, node: Node) -> bool {
        self.has(node, Flags::ENDS_MOVE)
    }

    pub fn may_stop(&self, node: Node) -> bool {
        !self.has(node, Flags::BLOCKED | Flags::NO_STOPPING)
    }

    /// What the terms add to a straight step onto a cell, or `None` if they block it.
    pub fn surcharge(&self, node: Node) -> Option<Cost> {
        let extra = self.extra_costs.get(&node).copied().unwrap_or(0);
        (!self.is_blocked(node)).then_some(extra)
    }

    /// What an edge costs under the terms, or `None` if it may not be taken.
    #[inline]
    pub fn price(&self, grid: &Grid, edge: Edge) -> Option<Cost> {
        if !self.has_terms() {
            return Some(edge.cost);
        }
        let is_open = |flank| grid.cell(flank).is_open() && !self.is_blocked(flank);
        let diagonal = edge.dir.filter(|&dir| !grid.layout().sides().contains(dir));
        if self.is_blocked(edge.to)
            || (self.has(edge.from, Flags::ENDS_MOVE) && edge.from != self.start)
            || diagonal.is_some_and(|dir| !grid.passes_corner(edge.from, dir, is_open))
        {
            return None;
        }
        if !self.has(edge.to, Flags::DEARER) {
            return Some(edge.cost);
        }
        let extra = self.extra_costs[&edge.to];
        let stretched = diagonal.map(|dir| TileCost::stretch(extra, grid.shape().length(dir)));
        Some(edge.cost + stretched.unwrap_or(extra))
    }

    /// Each open cell that is one edge after `node` or, with `is_backwards`, one edge before it. Each cell comes with the
    /// edge's cost under the terms and, unless the edge is a link, the direction to the cell.
    pub fn moves(&self, grid: &Grid, node: Node, is_backwards: bool) -> Moves {
        let onto = |edge: Edge| Some((edge.to, self.price(grid, edge)?, edge.dir));
        let off = |edge: Edge| {
            let back = edge.dir.map(|dir| grid.layout().opposite(dir));
            let cost = self.price(grid, edge)?;
            (grid.cell(edge.from).is_open()).then_some((edge.from, cost, back))
        };
        match is_backwards {
            true => grid.edges_to(node).filter_map(off).collect(),
            false => grid.edges_from(node).filter_map(onto).collect(),
        }
    }

    /// The cost of the cheapest edge from one tile to another.
    pub fn price_between(&self, grid: &Grid, from: Pos, to: Pos) -> Option<Cost> {
        let (from, to) = (grid.shape().node(from)?, grid.shape().node(to)?);
        let edges = grid.edges_from(from).filter(|edge| edge.to == to);
        edges.filter_map(|edge| self.price(grid, edge)).min()
    }
}
