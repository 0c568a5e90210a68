//! A member's way to its goal, and what it would cost from the tiles round it.
//!
//! A table of distances for each member would be as large as the map. Instead a member has one
//! path, and asks for others only when someone is in its way.

use smallvec::SmallVec;

use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Grid, Node, Pos, Revision};
use crate::search::{Algorithm, Goal, Navigator, NoPath};

/// The most work that one question about a side step may take.
const WORK_PER_WAY: u64 = 400;

/// If the goal is too far for that, the side step rejoins the route this many tiles on.
const WINDOW: usize = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// The tiles still to be entered, last first, with the cost left from each.
    ahead: Vec<(Node, Cost)>,
    pub left: Cost,
    pub end: Node,
    /// While more tiles than this are left, a search for the end is known to be too much work.
    far_until: Option<usize>,
}

impl Route {
    pub fn staying(at: Node) -> Self {
        Self {
            end: at,
            ..Self::default()
        }
    }

    /// `path` is not empty, and is on the map.
    pub fn along(grid: &Grid, path: &[Pos]) -> Self {
        let mut route = Self::staying(grid.shape().node_inside(path[path.len() - 1]));
        route.lead_with(grid, path, 0);
        route
    }

    /// Replaces the next `replaced` steps with a path that ends where they do.
    pub fn lead_with(&mut self, grid: &Grid, path: &[Pos], replaced: usize) {
        if let Some((_, left)) = self.ahead.drain(self.ahead.len() - replaced..).next() {
            self.left = left;
        }
        self.ahead.reserve_exact(path.len() - 1);
        for &[from, to] in path.array_windows().rev() {
            self.ahead.push((grid.shape().node_inside(to), self.left));
            self.left += grid.edge_between(from, to).map_or(0, |edge| edge.cost);
        }
    }

    #[inline]
    pub fn next(&self) -> Option<Node> {
        self.nth(0)
    }

    #[inline]
    pub fn nth(&self, steps: usize) -> Option<Node> {
        Some(self.ahead.get(self.ahead.len().checked_sub(steps + 1)?)?.0)
    }

    #[inline]
    pub fn steps(&self) -> usize {
        self.ahead.len()
    }

    pub fn ahead(&self) -> impl Iterator<Item = Node> {
        self.ahead.iter().rev().map(|tile| tile.0)
    }

    pub fn advance(&mut self) {
        if let Some((_, left)) = self.ahead.pop() {
            self.left = left;
        }
    }

    /// The same route, cut off after its next tile.
    pub fn first_step(&self) -> Self {
        let end = self.next().unwrap_or(self.end);
        Self {
            ahead: self.next().map(|next| (next, 0)).into_iter().collect(),
            left: self.left - self.left_after(self.ahead.len().min(1)),
            ..Self::staying(end)
        }
    }

    /// The cost left after `steps` more.
    fn left_after(&self, steps: usize) -> Cost {
        steps
            .checked_sub(1)
            .map_or(self.left, |nth| self.ahead[self.ahead.len() - 1 - nth].1)
    }
}

/// A step that is not on the route, and how to go on from it.
#[derive(Clone, Debug)]
pub(super) struct Way {
    pub to: Node,
    pub step: Cost,
    /// The cost left from `to`.
    pub left: Cost,
    /// From `to` back to the route, and how many of the route's steps that replaces.
    path: Vec<Pos>,
    replaced: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Ways {
    pub list: SmallVec<[Way; 4]>,
    revision: Revision,
}

impl Crowd {
    /// Works out a member's side steps, unless it has done so since it or the map last changed.
    pub(super) fn survey(&mut self, maps: &Maps, id: MemberId) {
        let (member, map) = (&self.members[id], maps[self.members[id].profile]);
        let (grid, next) = (map.grid(), member.route.next());
        if member
            .ways
            .as_ref()
            .is_some_and(|ways| ways.revision == grid.revision())
        {
            return;
        }
        let mut list = SmallVec::new();
        for edge in grid
            .edges_from(member.at)
            .filter(|edge| edge.dir.is_some() && Some(edge.to) != next)
        {
            if let Some((path, replaced)) = self.way_from(map, id, self.shape.pos(edge.to)) {
                let legs = path
                    .array_windows()
                    .filter_map(|&[from, to]| grid.edge_between(from, to));
                let left = legs.map(|leg| leg.cost).sum::<Cost>()
                    + self.members[id].route.left_after(replaced);
                list.push(Way {
                    to: edge.to,
                    step: edge.cost,
                    left,
                    path,
                    replaced,
                });
            }
        }
        let revision = grid.revision();
        self.members[id].ways = Some(Box::new(Ways { list, revision }));
    }

    /// The best path that can be afforded: to the end, to a tile some way on, or straight back.
    fn way_from(&mut self, map: &Navigator, id: MemberId, tile: Pos) -> Option<(Vec<Pos>, usize)> {
        let (member, here) = (&self.members[id], self.tile(id));
        let (steps, far_until) = (member.route.ahead.len(), member.route.far_until);
        if member.terms.block(tile) {
            return None;
        }
        let back = map
            .grid()
            .edge_between(tile, here)
            .map(|_| (vec![tile, here], 0));
        let is_dead_end = map.grid().edges_from(self.shape.node_inside(tile)).count() == 1;
        if back.is_some() && (steps == 0 || is_dead_end) {
            return back;
        }
        let whole = far_until
            .is_none_or(|until| steps <= until)
            .then_some(steps);
        for replaced in whole.into_iter().chain((steps > WINDOW).then_some(WINDOW)) {
            if self.budget == 0 {
                break;
            }
            let member = &self.members[id];
            let target = replaced
                .checked_sub(1)
                .and_then(|nth| member.route.nth(nth));
            let target = self.shape.pos(target.unwrap_or(member.at));
            self.searcher
                .begin_seeking(Algorithm::Auto, tile, &member.question(target));
            let mut allowed = WORK_PER_WAY;
            let found = self.searcher.resume(map, &mut allowed, &mut ());
            let writing = found
                .as_ref()
                .map_or(0, |found| found.path.len() as u64 / 2);
            self.budget = self
                .budget
                .saturating_sub(WORK_PER_WAY - allowed + 16 + writing);
            match found {
                Some(found) if found.solved() => return Some((found.path, replaced)),
                Some(found) if found.failure == Some(NoPath::Unreachable) => break,
                _ => self.members[id].route.far_until = Some((steps / 2).max(WINDOW)),
            }
        }
        back
    }

    /// Makes a member's route go on from `to`, where it has chosen to step.
    pub(super) fn turn_towards(&mut self, grid: &Grid, id: MemberId, to: Node) {
        let member = &mut self.members[id];
        let ways = member.ways.take();
        if member.route.next() == Some(to) {
            return member.route.advance();
        }
        if let Some(way) = ways
            .iter()
            .flat_map(|ways| &ways.list)
            .find(|way| way.to == to)
        {
            member.route.lead_with(grid, &way.path, way.replaced);
            member.rerouted = true;
        }
    }
}

impl super::Member {
    /// The way to a tile, under its terms and round those whom it shuns.
    pub(super) fn question(&self, target: Pos) -> Goal {
        Goal {
            terms: self.terms.clone().blocked(self.shunned.iter().copied()),
            ..Goal::any_of([target])
        }
    }
}
