//! The query filter: a query's terms and cost limit, in the form that the search loop reads.

use bitflags::bitflags;
use smallvec::SmallVec;

use super::terms::Term;
use super::{NoPath, Terms};
use crate::grid::{Cost, Dir, Edge, Footprint, Grid, Layout, Node, Pos, TileCost, cost_from_f32};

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
    /// Sorted. Each flagged node, once for each of its terms, with the cost that the term adds.
    extra_costs: Vec<(Node, Cost)>,
    /// What `extra_costs` held, while the terms are waived.
    waived: Vec<(Node, Cost)>,
    pub limit: Cost,
    /// The one cell that may be left even if it ends a move.
    pub start: Node,
}

impl Filter {
    /// Loads the terms and the limit of a new query. Fails if a cost is out of range.
    pub fn reset(&mut self, grid: &Grid, terms: &Terms, limit: Option<f32>) -> Result<(), NoPath> {
        self.waive_terms(false);
        for (node, _) in self.extra_costs.drain(..) {
            self.flags[node as usize] = 0;
        }
        self.limit = Self::limit_for(limit)?;
        let shape = grid.shape();
        if !terms.tiles.is_empty() && self.flags.len() < shape.len() {
            self.flags = vec![0; shape.len()];
        }
        for &(pos, term) in terms.tiles.iter().filter(|&&(pos, _)| grid.contains(pos)) {
            let (flag, extra) = match term {
                Term::Blocked => (Flags::BLOCKED, 0.0),
                Term::Dearer(extra @ 0.0..=TileCost::MAX) => (Flags::DEARER, extra),
                Term::Dearer(_) => return Err(NoPath::BadCost),
                Term::NoStopping => (Flags::NO_STOPPING, 0.0),
                Term::EndsMove => (Flags::ENDS_MOVE, 0.0),
            };
            let mut mark = |pos| {
                self.flags[shape.node_inside(pos) as usize] |= flag.bits();
                (self.extra_costs).push((shape.node_inside(pos), cost_from_f32(extra)));
            };
            match grid.footprint() {
                Footprint::ONE => mark(pos),
                wide => wide.placements(shape, pos).for_each(mark),
            }
        }
        self.extra_costs.sort_unstable();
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

    /// Makes steps cost what they would with no terms, or undoes that. Tiles keep their flags meanwhile,
    /// so [`may_stop`](Self::may_stop) still holds.
    #[inline]
    pub fn waive_terms(&mut self, is_waived: bool) {
        let was_waived = !self.waived.is_empty();
        if is_waived != was_waived {
            std::mem::swap(&mut self.extra_costs, &mut self.waived);
        }
    }

    /// Whether a term that is waived could bear on a path.
    pub fn has_waived_term_on(&self, grid: &Grid, path: &[Pos]) -> bool {
        if self.waived.is_empty() {
            return false;
        }
        let (shape, layout) = (grid.shape(), grid.layout());
        let is_in_the_way = |pos| self.has(shape.node_inside(pos), !Flags::NO_STOPPING);
        path.array_windows().any(|&[from, to]| {
            let step = layout.difference(from, to);
            let is_flanked = || match layout {
                Layout::Square(_) => [Pos::new(from.x, to.y), Pos::new(to.x, from.y)]
                    .into_iter()
                    .any(is_in_the_way),
                _ => (layout.sides().into_iter())
                    .any(|side| self.is_blocked(grid.next(shape.node_inside(from), side))),
            };
            is_in_the_way(to)
                || (layout.has_diagonals() && step.x != 0 && step.y != 0 && is_flanked())
        })
    }

    /// Whether it has no terms and no limit.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_terms() && self.limit == Cost::MAX
    }

    #[inline]
    pub fn has_terms(&self) -> bool {
        !self.extra_costs.is_empty()
    }

    /// The cells that have a term, once for each of their terms.
    pub fn marked(&self) -> impl ExactSizeIterator<Item = Node> {
        self.extra_costs.iter().map(|&(node, _)| node)
    }

    /// As [`Grid::grain`], with the extra costs counted.
    pub fn grain(&self, grid: &Grid) -> u32 {
        let bits = (self.extra_costs.iter()).fold(0, |bits, &(_, extra)| bits | extra);
        grid.grain(bits)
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

    /// What an edge costs under the terms, or `None` if it may not be taken.
    #[inline]
    pub fn price(&self, grid: &Grid, edge: Edge) -> Option<Cost> {
        if self.extra_costs.is_empty() {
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
        // A node's last entry has its highest extra cost.
        let after = self
            .extra_costs
            .partition_point(|&(node, _)| node <= edge.to);
        let (_, extra) = self.extra_costs[after - 1];
        let stretched = diagonal.map(|dir| TileCost::stretch(extra, grid.shape().length(dir)));
        Some(edge.cost + stretched.unwrap_or(extra))
    }

    /// Each open cell that one edge leads to from `node`, or with `is_backwards` leads from. With it
    /// come the edge's cost under the terms and, unless it is a link, the cell's direction.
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
