//! Reading the change log for one route: whether it still holds, and whether it may be bettered.

use super::Route;
use crate::grid::{Cost, Node};
use crate::search::Near;
use crate::world::{Change, Condition, Effect, GraphView, Id, Path, World};

/// With more changes than this near a path, pricing its steps is quicker than looking for each.
const FEW_CHANGES: usize = 16;

/// With more changes than this in all, they are not read, and the worst is assumed.
const MANY_CHANGES: usize = 1024;

/// Reviews are cheap, so their work is counted in parts of a unit.
pub(crate) const PARTS_PER_UNIT: u64 = 16;

impl Route {
    /// Cuts it short where it has been broken, and marks it if it is spoilt or may be bettered.
    /// Returns the parts of work that it took.
    pub fn review(
        &mut self,
        world: &World,
        graph: GraphView,
        profile: &str,
        changes: &[Change],
    ) -> u64 {
        let mut parts = 2 + changes.len().min(MANY_CHANGES) as u64 / 4;
        let condition = check(&mut self.path, graph, changes, &mut parts);
        if let Condition::Broken(steps) = condition {
            self.path.truncate(graph.grid(), steps);
        }
        let was_whole = !self.is_spoilt;
        let holds_beyond = self.review_beyond(world, profile, changes, &mut parts);
        self.leads_on |= was_whole && !holds_beyond;
        // It would have to stop before a link within its map.
        self.leads_on &= condition == Condition::Sound && !graph.grid().has_shortcuts();
        // A wall may have come between the last tile and a target that it is to be beside.
        let is_parted =
            |change: &Change| change.place == self.end && change.effect == Effect::Dearer;
        let has_lost_end = changes.iter().take(MANY_CHANGES).any(is_parted)
            && self.query.goal.near == Near::Beside
            && !self.ends_well(world, profile);
        self.is_spoilt |= condition != Condition::Sound || !holds_beyond || has_lost_end;
        if !self.is_spoilt && !self.may_improve {
            self.may_improve = self.could_gain(world, graph, profile, changes, &mut parts);
        }
        parts
    }

    /// Returns whether the links and the paths after the first path are sound. If not, they are cut
    /// short where they are broken, and before any link by which there is no way back.
    fn review_beyond(
        &mut self,
        world: &World,
        profile: &str,
        changes: &[Change],
        parts: &mut u64,
    ) -> bool {
        let kept = (self.beyond.iter_mut().rev().enumerate()).find_map(|(nth, onward)| {
            let link = &onward.link;
            let far = world.graph(link.to.map, profile).ok().filter(|far| {
                world.link_between(link.from, link.to, profile) == Some(link)
                    && far.generation == onward.generation
                    && far.grid().is_open(link.to.tile)
            });
            let Some(far) = far else { return Some(nth) };
            match check(&mut onward.path, far, changes, parts) {
                Condition::Sound => return None,
                Condition::Broken(steps) => onward.path.truncate(far.grid(), steps),
                Condition::Dearer => {}
            }
            Some(nth + 1)
        });
        let Some(kept) = kept else { return true };
        let links = self.beyond.iter().rev().take(kept).map(|it| &it.link);
        let two_way = links.take_while(|it| world.link_between(it.to, it.from, profile).is_some());
        let dropped = self.beyond.len() - two_way.count();
        self.beyond.drain(..dropped);
        false
    }

    /// As [`review`](Self::review), for a route on whose maps anything may have changed.
    pub(super) fn verify(&mut self, world: &World, map: Id, profile: &str) {
        let maps = self.beyond.iter().map(|onward| onward.link.to.map);
        let changes = Vec::from_iter(maps.chain([map]).map(Change::rebuilt));
        if let Ok(graph) = world.graph(map, profile) {
            self.review(world, graph, profile, &changes);
        }
        self.may_improve |= self.shortfall.is_some();
        self.is_spoilt |= self.query.goal.near == Near::Beside && !self.ends_well(world, profile);
    }

    fn ends_well(&self, world: &World, profile: &str) -> bool {
        let ends = world
            .graph(self.end.map, profile)
            .ok()
            .and_then(|graph| self.query.goal.tiles(graph.grid()).ok());
        self.shortfall.is_some() || ends.is_some_and(|ends| ends.contains(&self.end.tile))
    }

    /// Whether a way over some tile that has become cheaper could cost less than what is left.
    fn could_gain(
        &self,
        world: &World,
        graph: GraphView,
        profile: &str,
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
        // A smoothed path costs less than its tiles, which are what the bounds are about.
        let left = |path: &Path| path.left().max(path.cost_left());
        let left = left(&self.path)
            + self
                .beyond
                .iter()
                .map(|onward| onward.cost + left(&onward.path))
                .sum::<Cost>();
        let (at, targets) = (self.path.at, self.query.targets_given(self.target));
        let exits = world.exits(graph.map, profile);
        let to_exit = |link: &crate::world::Link| {
            Some(
                graph
                    .navigator
                    .lower_bound(at, graph.shape().node(link.from.tile)?)?
                    + link.cost.units(),
            )
        };
        let is_linked = exits.clone().next().is_some();
        let exits = exits.inspect(|_| *parts += 2);
        let to_other_maps = exits.filter_map(to_exit).min();
        *parts += 4;
        gains.any(|change| {
            let is_here = change.concerns(graph.map, graph.profile);
            if !is_here && (change.place.map == graph.map || !is_linked) {
                return false;
            }
            if change.effect == Effect::Rebuilt
                || self.shortfall.is_some()
                || changes.len() > MANY_CHANGES
            {
                return true;
            }
            *parts += 2;
            let tile: Option<Node> = graph.shape().node(change.place.tile).filter(|_| is_here);
            if is_linked {
                // No bound is known for the way on from there, which may be over any map.
                let direct = tile.and_then(|tile| graph.navigator.lower_bound(at, tile));
                return direct
                    .into_iter()
                    .chain(to_other_maps)
                    .any(|least| least < left);
            }
            let by_way_of = |tile| {
                Some(
                    graph.navigator.lower_bound(at, tile)?
                        + self.query.lower_bound(graph, tile, targets)?,
                )
            };
            let straight = |to| graph.grid().straight_line_cost(change.place.tile, to);
            // The straight lines rule most agents out without a look at the indexes.
            let is_hopeless = self.query.goal.near == Near::On
                && targets.len() == 1
                && straight(graph.shape().pos(at)) + straight(self.end.tile) >= left;
            !is_hopeless && tile.and_then(by_way_of).is_some_and(|least| least < left)
        })
    }
}

/// Prices a path again, if any of the changes may lie on it.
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
