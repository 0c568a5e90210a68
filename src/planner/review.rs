//! Reads the change log for one route, to decide whether the route is still valid and whether it may be improved.

use rustc_hash::FxHashSet;

use super::route::{Onward, Route};
use crate::grid::Cost;
use crate::search::{Atlas, Near};
use crate::world::{Area, Change, Condition, Effect, Flap, GraphView, Id, Path, Terrain};

/// With more changes than this near a path, recomputing the path's cost is quicker than looking for each change on it.
const FEW_CHANGES: usize = 16;

/// With more changes than this in all, they are not read, and the worst is assumed.
const MANY_CHANGES: usize = 1024;

/// Reviews are cheap, so their work is counted in parts of a unit.
pub(crate) const PARTS_PER_UNIT: u64 = 16;

/// When a route is cut short, each of its links is either freed or shown to the game again.
const PARTS_TO_CUT_LINK: u64 = 3 * PARTS_PER_UNIT;

/// A lower bound on a map with links reads landmarks that are seldom in the cache.
const PARTS_PER_LINKED_BOUND: u64 = 2 * PARTS_PER_UNIT;

impl Route {
    /// Checks the route, and the `path` before it, against some changes. Marks the route if it is spoilt or may be improved. A
    /// spoilt route is cut to the part that the agent may walk while a replacement is found. Returns the work done, in parts.
    pub fn review(&mut self, path: &mut Path, terrain: Terrain, changes: &[Change]) -> u64 {
        let mut parts = 2 + changes.len().min(MANY_CHANGES) as u64 / 4;
        let links = self.beyond.len();
        let condition = check(path, terrain.graph, changes, &mut parts);
        if let Condition::Broken(steps) = condition {
            path.truncate(terrain.graph.grid(), steps);
        }
        // A wall may have come between the last tile and a target that it is to be beside.
        let is_parted =
            |change: &Change| change.place == self.end && change.effect == Effect::Dearer;
        let has_lost_end =
            changes.iter().take(MANY_CHANGES).any(is_parted) && !self.ends_well(terrain);
        if condition != Condition::Sound || has_lost_end {
            self.stop_before_links();
            self.is_spoilt = true;
        }
        self.is_spoilt |= !self.review_beyond(terrain, changes, &mut parts);
        if !self.is_spoilt && !self.may_improve {
            self.may_improve = self.could_gain(path, terrain, changes, &mut parts);
        }
        if self.beyond.len() < links {
            parts += PARTS_TO_CUT_LINK * links as u64;
        }
        parts
    }

    /// Returns whether the links, and the paths after them, are still valid. If not, the agent may still walk towards the
    /// damage, but only over leaps and links between maps that leave it a way back.
    fn review_beyond(&mut self, terrain: Terrain, changes: &[Change], parts: &mut u64) -> bool {
        let edited = if changes.len() > MANY_CHANGES {
            Area::ALL
        } else {
            Area::of(changes)
        };
        *parts += 2 * self.beyond.len() as u64;
        let kept = (self.beyond.iter_mut().rev().enumerate()).find_map(|(nth, onward)| {
            // A change to a link is logged on the tile where the link lands, which is the first tile of the path after it.
            if !onward.path.area().overlaps(&edited) {
                return None;
            }
            *parts += 2 + changes.len().min(MANY_CHANGES) as u64 / 8;
            let (Some(far), true) = (onward.landing(terrain), onward.is_linked(terrain)) else {
                return Some(nth);
            };
            match check(&mut onward.path, far, changes, parts) {
                Condition::Sound => return None,
                Condition::Broken(steps) => onward.path.truncate(far.grid(), steps),
                Condition::Dearer => {}
            }
            Some(nth + 1)
        });
        let Some(kept) = kept else { return true };
        let has_way_back = |Onward { link, is_safe, .. }: &Onward| {
            *is_safe || (link.leaves_map() && terrain.link(link.to, link.from).is_some())
        };
        let two_way = self
            .beyond
            .iter()
            .rev()
            .take(kept)
            .take_while(|it| has_way_back(it));
        let dropped = self.beyond.len() - two_way.count();
        self.beyond.drain(..dropped);
        false
    }

    /// As [`review`](Self::review), for a route on whose maps anything may have changed.
    pub(super) fn verify(&mut self, path: &mut Path, terrain: Terrain) {
        self.review(path, terrain, &self.any_change(terrain.graph.map));
        self.may_improve |= self.shortfall.is_some();
        if !self.ends_well(terrain) {
            self.stop_before_links();
            self.is_spoilt = true;
        }
    }

    /// Changes that stand for any edit to the maps of a route that starts on `first`.
    pub fn any_change(&self, first: Id) -> Vec<Change> {
        let mut maps = Vec::from_iter(self.beyond.iter().map(|it| it.link.to.map).chain([first]));
        maps.dedup();
        maps.into_iter().map(Change::rebuilt).collect()
    }

    /// False if a route that should end beside its target no longer does.
    fn ends_well(&self, terrain: Terrain) -> bool {
        let ends = || {
            self.query
                .goal
                .tiles(terrain.on(self.end.map).ok()?.graph.grid())
                .ok()
        };
        self.query.goal.near != Near::Beside
            || self.shortfall.is_some()
            || ends().is_some_and(|ends| ends.contains(&self.end.tile))
    }

    /// For a spoilt route: the flapping tile that is to blame, if any. That tile lies where the route has been cut
    /// short, or lies on the route and has become more expensive.
    pub fn flapping_tile(&self, path: &Path, terrain: Terrain) -> Option<Flap> {
        let find = |map: Id, path: &Path| {
            let graph = terrain.on(map).ok()?.graph;
            let (grid, end) = (graph.grid(), path.end());
            let beside = grid
                .layout()
                .steps()
                .into_iter()
                .map(|it| grid.next(end, it));
            let flap =
                |node| (terrain.world.log.flapping).last_flap(graph.place(node), graph.profile);
            let at_end = beside.chain([end]).filter(|&it| grid.cell(it).is_inside());
            let made_expensive = path.ahead().filter_map(flap).filter(|it| !it.is_open);
            at_end.filter_map(flap).chain(made_expensive).next()
        };
        let mut beyond = self.beyond.iter();
        (beyond.find_map(|it| find(it.link.to.map, &it.path)))
            .or_else(|| find(terrain.graph.map, path))
    }

    /// Whether a way over a tile that has become cheaper could cost less than the rest of the route.
    fn could_gain(
        &self,
        path: &Path,
        terrain: Terrain,
        changes: &[Change],
        parts: &mut u64,
    ) -> bool {
        let mut gains = changes
            .iter()
            .filter(|change| change.effect != Effect::Dearer)
            .peekable();
        if gains.peek().is_none() || !self.query.is_exact() {
            return false;
        }
        // A smoothed path costs less than its tile steps, but the lower bounds apply to tile steps.
        let left = |path: &Path| (path.left().max(path.cost_left())).saturating_sub(path.detour);
        let left = left(path)
            + self
                .beyond
                .iter()
                .map(|onward| onward.cost + left(&onward.path))
                .sum::<Cost>();
        let (at, targets) = (path.at, self.query.targets_given(self.target));
        let graph = terrain.graph;
        let mut seen = FxHashSet::default();
        *parts += 4;
        gains.any(|change| {
            let map = change.place.map;
            if !terrain.may_lead_to(map)
                || !terrain
                    .graph_of(map)
                    .is_ok_and(|it| change.concerns(map, it.profile))
            {
                return false;
            }
            if change.effect == Effect::Rebuilt
                || self.shortfall.is_some()
                || changes.len() > MANY_CHANGES
            {
                return true;
            }
            *parts += 2;
            // An edit in a side view changes many links, each of which logs its ends.
            if graph.side().is_some() && !seen.insert(change.place) {
                return false;
            }
            let tile = terrain.vertex(change.place);
            if terrain.is_linked() {
                // A route that may end on several tiles has no bound for the way on.
                let end = terrain
                    .vertex(self.end)
                    .filter(|_| self.query.goal.near == Near::On && targets.len() == 1);
                let onward = |tile| end.map_or(Some(0), |end| terrain.lower_bound(tile, end));
                let least = tile
                    .and_then(|it| Some(terrain.lower_bound(graph.vertex(at), it)? + onward(it)?));
                *parts += 8;
                return least.is_some_and(|least| least < left);
            }
            let tile = tile.map(|it| it.node);
            let by_way_of = |tile| {
                *parts += 2 * PARTS_PER_LINKED_BOUND * u64::from(graph.grid().link_count() > 0);
                Some(
                    graph.navigator.lower_bound(at, tile)?
                        + self.query.lower_bound(graph, tile, targets)?,
                )
            };
            let straight = |to| graph.grid().straight_line_cost(change.place.tile, to);
            // Straight-line distances rule out most agents without reading the indexes.
            let is_hopeless = self.query.goal.near == Near::On
                && targets.len() == 1
                && straight(graph.shape().pos(at)) + straight(self.end.tile) >= left;
            !is_hopeless && tile.and_then(by_way_of).is_some_and(|least| least < left)
        })
    }
}

impl Onward {
    /// Whether the link is still there.
    pub fn is_linked(&self, terrain: Terrain) -> bool {
        terrain.link(self.link.from, self.link.to).as_ref() == Some(&self.link)
    }

    /// The graph on which the link comes out, if the path is still for that graph and starts on an open tile.
    pub fn landing<'a>(&self, terrain: Terrain<'a>) -> Option<GraphView<'a>> {
        let far = terrain.on(self.link.to.map).ok()?.graph;
        (far.generation == self.generation && far.grid().is_open(self.link.to.tile)).then_some(far)
    }
}

/// Recomputes a path's cost, if any of the changes may lie on the path.
fn check(path: &mut Path, graph: GraphView, changes: &[Change], parts: &mut u64) -> Condition {
    let is_near = |change: &&Change| {
        change.concerns(graph.map, graph.profile)
            && (change.effect == Effect::Rebuilt || path.area().may_contain(change.place.tile))
    };
    let is_on_path = |(nth, change): (usize, &Change)| {
        *parts += path.steps() as u64 / 32;
        nth >= FEW_CHANGES || change.effect == Effect::Rebuilt || path.enters(change.node)
    };
    if changes.len() <= MANY_CHANGES && !changes.iter().filter(is_near).enumerate().any(is_on_path)
    {
        return Condition::Sound;
    }
    *parts += 2 * path.steps() as u64;
    path.check(graph.grid())
}
