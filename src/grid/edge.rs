//! Steps that are not plain: tolls, one-way steps and links, and the view of all steps as edges.

use std::collections::BTreeSet;

use glam::{IVec2, Vec2};
use smallvec::SmallVec;

use super::{Cost, Dir, Grid, Node, Pos, TileCost, Wrap, cost_from_f32, cost_to_f64};

/// The extra cost of leaving a tile through one of its sides, on top of the cost of the tile entered.
///
/// A diagonal step has two ways round its corner, each made of two straight steps. It pays the higher of their tolls, and is
/// barred if either way is barred. A diagonal can also have a toll of its own, and then pays the highest of the three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Toll {
    /// No extra cost.
    #[default]
    Free,
    /// The step costs this much more.
    Extra(TileCost),
    /// The step cannot be taken. The step in the opposite direction is not affected.
    Barred,
}

impl Toll {
    /// The units of a step that is barred.
    pub(super) const BARRED: Cost = Cost::MAX;

    fn units(self) -> Cost {
        match self {
            Self::Free => 0,
            Self::Extra(cost) => cost.units(),
            Self::Barred => Self::BARRED,
        }
    }
}

/// An edge of the graph: a step to a touching tile, or the crossing of a link.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub from: Node,
    pub to: Node,
    pub cost: Cost,
    /// `None` for a link.
    pub dir: Option<Dir>,
}

/// The other end and the cost of each link, sorted by that end.
type Links = SmallVec<[(Node, TileCost); 1]>;

/// The tolls and links of one cell.
#[derive(Clone, Debug, Default, PartialEq)]
struct CellExtras {
    tolls: [Toll; 8],
    outbound: Links,
    inbound: Links,
    /// See [`Grid::set_cheap_landing`].
    is_cheap_landing: bool,
}

/// The tolls and links of a grid. They are rare, so they are kept out of its cells.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    /// By node. Empty until the first toll or link is written.
    cells: Vec<Option<Box<CellExtras>>>,
    /// How many cells have a toll or a link.
    in_use: usize,
    /// Where each link starts and ends.
    links: BTreeSet<[Node; 2]>,
    /// How many sides are barred, plus how many links have no link back.
    one_ways: usize,
    /// For the x and y axes of the lattice: the most tiles that any link has covered per unit of its cost. It never decreases.
    reach_per_cost: Vec2,
}

impl Extras {
    #[inline]
    fn get(&self, node: Node) -> Option<&CellExtras> {
        self.cells.get(node as usize)?.as_deref()
    }

    /// Runs `update` on the extras of `node`, and frees them if it leaves them empty.
    fn update<T>(
        &mut self,
        cells: usize,
        node: Node,
        update: impl FnOnce(&mut CellExtras) -> T,
    ) -> T {
        self.cells.resize(cells, None);
        let slot = &mut self.cells[node as usize];
        self.in_use -= usize::from(slot.is_some());
        let result = update(slot.get_or_insert_default());
        slot.take_if(|extra| **extra == CellExtras::default());
        self.in_use += usize::from(slot.is_some());
        result
    }
}

/// Adds or replaces the link with `other`, or removes it if `cost` is blocked.
fn set_link(links: &mut Links, other: Node, cost: TileCost) {
    links.retain(|&mut (end, _)| end != other);
    if !cost.is_blocked() {
        links.insert(
            links.partition_point(|&(end, _)| end < other),
            (other, cost),
        );
    }
}

impl Grid {
    /// The toll for leaving a tile through a side.
    pub fn toll(&self, pos: Pos, side: Dir) -> Toll {
        (self.shape.node(pos)).map_or(Toll::Free, |node| self.toll_at(node, side))
    }

    /// Every toll that is not free.
    pub fn tolls(&self) -> impl Iterator<Item = (Pos, Dir, Toll)> {
        self.extras_by_tile().flat_map(|(pos, extra)| {
            let sides = self.layout().steps().into_iter();
            let tolls = sides.map(move |side| (pos, side, extra.tolls[side.index()]));
            tolls.filter(|&(_, _, toll)| toll != Toll::Free)
        })
    }

    /// Every link: where it starts, where it ends and what it costs.
    pub fn links(&self) -> impl Iterator<Item = (Pos, Pos, TileCost)> {
        let pos = |node| self.shape.pos(node);
        (self.extras.links.iter())
            .map(move |&[from, to]| (pos(from), pos(to), self.link_cost(from, to)))
    }

    pub(crate) fn link_count(&self) -> usize {
        self.extras.links.len()
    }

    fn extras_by_tile(&self) -> impl Iterator<Item = (Pos, &CellExtras)> {
        let cells = (0..).zip(&self.extras.cells);
        let cells = cells.filter_map(|(node, extra)| Some((node, extra.as_deref()?)));
        (cells.take(self.extras.in_use)).map(|(node, extra)| (self.shape.pos(node), extra))
    }

    /// Whether any step or link can be taken in only one direction.
    pub fn has_one_way_steps(&self) -> bool {
        self.extras.one_ways > 0
    }

    /// Whether a path can be shorter than the straight line.
    pub(crate) fn has_shortcuts(&self) -> bool {
        !self.extras.links.is_empty() || self.wrap() != Wrap::None
    }

    /// A lower bound on the cost of a path over a lattice difference, using the axis that gives the better bound. It holds for
    /// steps that cost at least `cheapest`, and for all the links.
    pub(super) fn least_cost_with_links(&self, difference: IVec2, cheapest: TileCost) -> Cost {
        /// This makes up for the rounding of an `f32`.
        const MARGIN: f32 = 0.999;
        let reach_per_cost = self
            .extras
            .reach_per_cost
            .max(Vec2::splat(1.0 / cost_to_f64(cheapest.units()) as f32));
        cost_from_f32((difference.abs().as_vec2() / reach_per_cost).max_element() * MARGIN)
    }

    /// Whether every cell is plain.
    #[inline]
    pub(crate) fn is_regular(&self) -> bool {
        self.has_even_steps() && !self.shape.is_paged()
    }

    /// Whether it has no toll, link or wrapped edge.
    #[inline]
    pub(crate) fn has_even_steps(&self) -> bool {
        self.extras.in_use == 0 && self.wrap() == Wrap::None
    }

    #[inline]
    pub(super) fn toll_at(&self, node: Node, side: Dir) -> Toll {
        (self.extras.get(node)).map_or(Toll::Free, |extra| extra.tolls[side.index()])
    }

    pub(super) fn has_toll(&self, node: Node) -> bool {
        (self.extras.get(node)).is_some_and(|extra| extra.tolls != [Toll::Free; 8])
    }

    /// The toll on a step in any direction, or [`Toll::BARRED`].
    pub(super) fn step_toll(&self, node: Node, dir: Dir) -> Cost {
        let layout = self.layout();
        if layout.sides().contains(dir) {
            return self.toll_at(node, dir).units();
        }
        let way_round = |turn| {
            let (first, second) = (layout.turn(dir, turn), layout.turn(dir, -turn));
            let then = self.toll_at(self.shape.next(node, first), second);
            (self.toll_at(node, first).units()).saturating_add(then.units())
        };
        way_round(1)
            .max(way_round(-1))
            .max(self.toll_at(node, dir).units())
    }

    pub(super) fn write_toll(&mut self, node: Node, side: Dir, toll: Toll) {
        let write =
            |extra: &mut CellExtras| std::mem::replace(&mut extra.tolls[side.index()], toll);
        let old = self.extras.update(self.cells.len(), node, write);
        self.extras.one_ways += usize::from(toll == Toll::Barred);
        self.extras.one_ways -= usize::from(old == Toll::Barred);
        if let Toll::Extra(cost) = toll {
            self.cost_bits |= cost.bits();
        }
    }

    /// The cost of a link, which is blocked if there is no such link.
    pub(super) fn link_cost(&self, from: Node, to: Node) -> TileCost {
        let link = self.outbound(from).iter().find(|&&(end, _)| end == to);
        link.map_or(TileCost::BLOCKED, |&(_, cost)| cost)
    }

    pub(super) fn write_link(&mut self, from: Node, to: Node, cost: TileCost) {
        let one_ways = |links: &BTreeSet<[Node; 2]>| {
            usize::from(links.contains(&[from, to]) != links.contains(&[to, from]))
        };
        self.extras.one_ways -= one_ways(&self.extras.links);
        let cells = self.cells.len();
        (self.extras).update(cells, from, |extra| set_link(&mut extra.outbound, to, cost));
        (self.extras).update(cells, to, |extra| set_link(&mut extra.inbound, from, cost));
        if cost.is_blocked() {
            self.extras.links.remove(&[from, to]);
        } else {
            self.extras.links.insert([from, to]);
            let reach = (self.shape.lattice(to) - self.shape.lattice(from))
                .abs()
                .as_vec2()
                / cost_to_f64(cost.units()) as f32;
            self.extras.reach_per_cost = self.extras.reach_per_cost.max(reach);
        }
        self.extras.one_ways += one_ways(&self.extras.links);
        self.cost_bits |= cost.bits();
    }

    pub(crate) fn is_cheap_landing(&self, node: Node) -> bool {
        self.extras.get(node).is_some_and(|it| it.is_cheap_landing)
    }

    pub(super) fn write_cheap_landing(&mut self, node: Node, is_one: bool) {
        (self.extras).update(self.cells.len(), node, |it| it.is_cheap_landing = is_one);
    }

    #[inline]
    fn outbound(&self, node: Node) -> &[(Node, TileCost)] {
        self.extras.get(node).map_or(&[], |extra| &extra.outbound)
    }

    #[inline]
    fn inbound(&self, node: Node) -> &[(Node, TileCost)] {
        self.extras.get(node).map_or(&[], |extra| &extra.inbound)
    }

    /// The other end and the cost of each link that starts or ends on `node`.
    #[inline]
    pub(crate) fn links_at(&self, node: Node) -> impl Iterator<Item = (Node, TileCost)> {
        self.outbound(node)
            .iter()
            .chain(self.inbound(node))
            .copied()
    }

    /// The start and the end of each link that touches `node`.
    pub(crate) fn link_ends_at(&self, node: Node) -> impl Iterator<Item = (Pos, Pos)> {
        let outbound = self.outbound(node).iter().map(move |it| [node, it.0]);
        let inbound = self.inbound(node).iter().map(move |it| [it.0, node]);
        outbound
            .chain(inbound)
            .map(|ends| ends.map(|it| self.shape.pos(it)).into())
    }

    #[inline(always)]
    fn step_edge(&self, from: Node, dir: Dir, to: Node, plain: bool) -> Edge {
        let toll = if plain { 0 } else { self.step_toll(from, dir) };
        let (cost, dir) = (self.entry_cost(to, dir) + toll, Some(dir));
        Edge {
            from,
            to,
            cost,
            dir,
        }
    }

    /// The edge that crosses a link, unless its far end is blocked.
    #[inline]
    fn link_edge(&self, from: Node, to: Node, cost: TileCost) -> Option<Edge> {
        let (cost, dir) = (cost.units(), None);
        self.cell(to).is_open().then_some(Edge {
            from,
            to,
            cost,
            dir,
        })
    }

    /// Every edge out of `node`.
    #[inline]
    pub(crate) fn edges_from(&self, node: Node) -> impl Iterator<Item = Edge> {
        let cell = self.cell(node);
        let step_edge = move |dir| self.step_edge(node, dir, self.next(node, dir), cell.is_plain());
        let links = self.outbound(node).iter();
        let links = links.filter_map(move |&(to, cost)| self.link_edge(node, to, cost));
        cell.exits.into_iter().map(step_edge).chain(links)
    }

    /// Every edge into `node`, those from blocked tiles included.
    #[inline]
    pub(crate) fn edges_to(&self, node: Node) -> impl Iterator<Item = Edge> {
        let (cell, layout) = (self.cell(node), self.layout());
        let step_edge = move |back| {
            self.step_edge(
                self.next(node, back),
                layout.opposite(back),
                node,
                cell.is_plain(),
            )
        };
        let links = self.inbound(node).iter();
        let links = links.filter_map(move |&(from, cost)| self.link_edge(from, node, cost));
        cell.entries.into_iter().map(step_edge).chain(links)
    }

    /// Whether an edge is a diagonal that costs no more than a straight step. Of two equally cheap paths, the path without such
    /// a diagonal looks better.
    #[inline]
    pub(crate) fn is_free_diagonal(&self, edge: Edge) -> bool {
        self.shape.has_equal_diagonals()
            && edge
                .dir
                .is_some_and(|dir| !self.layout().sides().contains(dir))
    }

    /// The cheapest edge from one tile to another.
    pub(crate) fn edge_between(&self, from: Pos, to: Pos) -> Option<Edge> {
        self.edge(self.shape.node(from)?, self.shape.node(to)?)
    }

    /// As [`edge_between`](Self::edge_between), for cells.
    #[inline]
    pub(crate) fn edge(&self, from: Node, to: Node) -> Option<Edge> {
        let cell = self.cell(from);
        if cell.is_plain() {
            let dir = cell
                .exits
                .into_iter()
                .find(|&dir| self.shape.step(from, dir) == to)?;
            return Some(self.step_edge(from, dir, to, true));
        }
        let steps = cell
            .exits
            .into_iter()
            .filter(|&dir| self.next(from, dir) == to);
        let step = steps
            .map(|dir| self.step_edge(from, dir, to, false))
            .min_by_key(|it| it.cost);
        let link = self.outbound(from).iter().find(|it| it.0 == to);
        let link = link.and_then(|&(_, cost)| self.link_edge(from, to, cost));
        step.into_iter().chain(link).min_by_key(|it| it.cost)
    }

    /// The open tiles joined to `node` by an edge in either direction. A tile may appear twice.
    #[inline]
    pub(crate) fn adjacent(&self, node: Node) -> impl Iterator<Item = Node> {
        let cell = self.cell(node);
        let around = (cell.exits | cell.entries).into_iter();
        (around.map(move |dir| self.next(node, dir)))
            .chain(self.links_at(node).map(|(end, _)| end))
            .filter(|&next| self.cell(next).is_open())
    }
}
