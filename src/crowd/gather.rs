//! Where members come to rest, when several want one tile.
//!
//! The first to reach a tile owns it, though one who is only idling there gives it up. A latecomer
//! claims the nearest tile that nobody owns, once it has met those who are there. If an earlier
//! latecomer is in its way, the two trade destinations, so a newcomer never has to force its way
//! through the gathering.

use pathfinding::prelude::bfs_reach;

use super::{Crowd, Maps, MemberId};
use crate::grid::{Footprint, Grid, Node};
use crate::search::{Algorithm, Navigator};
use crate::world::Path;

/// One that was moved from its place gives up going back after this many steps' time.
const RETURN_TIMEOUT: f32 = 1000.0;

/// A latecomer tries this many of the best tiles, for this much work each, and then stays nearby.
const TRIES: usize = 4;
const WORK_PER_TRY: u64 = 2000;

impl Crowd {
    pub(crate) fn find_resting_places(&mut self, maps: &Maps) {
        for id in self.members.ids_where(|member| member.is_resting()) {
            if self.members[id].is_resting() {
                self.find_resting_place(maps, id);
            }
        }
    }

    /// For a member between steps: claims, trades or comes to rest, as is due.
    pub(crate) fn find_resting_place(&mut self, maps: &Maps, id: MemberId) {
        if self.members[id].exits {
            return;
        }
        if !self.members[id].ordered && self.members[id].stalled >= RETURN_TIMEOUT {
            self.halt(id);
        }
        let (member, map) = (&self.members[id], maps[self.members[id].profile]);
        let (next, end) = (member.path.next(), member.path.end());
        let ahead = next.into_iter().flat_map(|next| self.covered(id, next));
        let mut ahead = ahead.filter_map(|node| self.reservations[node].holder.other_than(id));
        let met =
            ahead.find(|&other| self.members[other].is_resting() && self.members[other].has_claim);
        let is_fellow = met.is_some_and(|other| {
            member.has_goal
                && self.members[other].has_goal
                && self.members[other].goal == member.goal
        });
        if !member.has_claim && (next.is_none() || met.is_some()) {
            match self.owner_at(id, end) {
                None if next.is_none() || is_fellow => self.claim(id),
                Some(owner)
                    if member.has_goal
                        && !self.members[owner].has_goal
                        && self.members[owner].makes_way() =>
                {
                    self.unclaim(owner);
                    if self.owner_at(id, end).is_none() {
                        self.claim(id);
                    }
                }
                Some(owner) if next.is_none() || is_fellow || met == Some(owner) => {
                    self.move_end(map, id)
                }
                _ => {}
            }
        } else if let (Some(other), true) = (met, is_fellow) {
            self.trade(map.grid(), id, other);
        }
        let member = &mut self.members[id];
        if member.is_resting() {
            member.come_to_rest();
        }
    }

    fn owner_at(&self, id: MemberId, node: Node) -> Option<MemberId> {
        (self.covered(id, node).into_iter())
            .find_map(|node| self.reservations[node].owner.other_than(id))
    }

    fn claim(&mut self, id: MemberId) {
        for node in self.covered(id, self.members[id].path.end()) {
            self.reservations[node].owner.set(id);
        }
        self.members[id].has_claim = true;
    }

    pub(super) fn unclaim(&mut self, id: MemberId) {
        self.drop_claim(id, self.members[id].path.end());
    }

    /// Gives up the member's claim, which is to `end` if it has one.
    pub(super) fn drop_claim(&mut self, id: MemberId, end: Node) {
        if std::mem::take(&mut self.members[id].has_claim) {
            for node in self.covered(id, end) {
                self.reservations[node].owner.clear(id);
            }
        }
    }

    /// Sends a member to the best tile that nobody owns. With none that it can reach, it stays.
    fn move_end(&mut self, map: &Navigator, id: MemberId) {
        let (grid, member, mut looked_at) = (map.grid(), &self.members[id], 0);
        if self.budget == 0 && !member.is_resting() {
            return;
        }
        let shape = &self.shape;
        let is_unowned = |node: Node| {
            let mut covered = member.footprint.tiles(shape, shape.pos(node));
            covered.all(|tile| {
                self.reservations[shape.node_inside(tile)]
                    .owner
                    .other_than(id)
                    .is_none()
            })
        };
        let is_available = |&node: &Node| {
            grid.cell(node).is_open() && is_unowned(node) && !member.terms.block(shape.pos(node))
        };
        let round = |centre| bfs_reach(centre, |&node| grid.adjacent(node));
        let spares = member.spares.iter().filter_map(|&tile| shape.node(tile));
        let best = spares
            .chain(round(member.goal))
            .inspect(|_| looked_at += 1)
            .filter(is_available)
            .take(TRIES);
        let mut searched = 0;
        let path = best
            .chain(round(member.path.at).filter(is_available).take(1))
            .find_map(|end| {
                // In a corridor, it could never get past whoever has the goal.
                let mut goal = member.goal_at(shape.pos(end));
                if member.has_goal && member.footprint == Footprint::ONE && member.spares.len() <= 1
                {
                    goal.terms = goal.terms.blocked([shape.pos(member.goal)]);
                }
                self.searcher
                    .begin_seeking(Algorithm::Auto, shape.pos(member.path.at), &goal);
                let mut left = WORK_PER_TRY;
                let found = self.searcher.resume(map, &mut left, &mut ());
                searched += WORK_PER_TRY - left;
                found.filter(|found| found.solved()).map(|found| found.path)
            });
        self.budget = self.budget.saturating_sub(2 * looked_at + searched);
        let path = path.map_or(Path::staying(member.path.at), |tiles| {
            Path::along(grid, &tiles)
        });
        let member = &mut self.members[id];
        member.best = path.left();
        member.reroute(path);
        if self.owner_at(id, self.members[id].path.end()).is_none() {
            self.claim(id);
        } else {
            // It must not look again in every round.
            self.members[id].has_claim = true;
        }
    }

    /// The member takes the tile on which `other` rests, and `other` goes on in its place.
    fn trade(&mut self, grid: &Grid, id: MemberId, other: MemberId) {
        let (member, resting) = (&self.members[id], &self.members[other]);
        if member.profile != resting.profile
            || member.immovable
            || !resting.makes_way()
            || member.path.end() == resting.path.at
            || !resting.is_crowded_out(&self.shape)
        {
            return;
        }
        let (since, mut onward) = (member.since, member.path.clone());
        onward.skip(grid);
        let mut short = member.path.clone();
        short.truncate(grid, 1);
        self.unclaim(id);
        self.unclaim(other);
        self.members[other].since = since;
        for (id, path) in [(id, short), (other, onward)] {
            self.members[id].best = path.left();
            self.members[id].reroute(path);
            self.claim(id);
        }
    }
}
