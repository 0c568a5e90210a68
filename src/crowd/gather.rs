//! Where members come to rest, when several want one tile.
//!
//! The first to reach a tile owns it. A latecomer claims the nearest tile that nobody owns, once it
//! has met those who are there. If one of them is in its way, the two trade destinations, so a
//! newcomer never has to force its way through the gathering.

use super::route::Route;
use super::{Crowd, Maps, MemberId};
use crate::grid::Node;
use crate::search::{Algorithm, Navigator};

/// One that was moved from its place gives up going back after this many steps' time.
const HOMESICKNESS: f32 = 1000.0;

impl Crowd {
    pub(crate) fn settle_all(&mut self, maps: &Maps) {
        for id in self.ids() {
            if self.members[id].present && self.members[id].is_resting() {
                self.settle(maps, id);
            }
        }
    }

    /// For a member between steps: claims, trades or comes to rest, as is due.
    pub(super) fn settle(&mut self, maps: &Maps, id: MemberId) {
        if !self.members[id].ordered && self.members[id].stalled >= HOMESICKNESS {
            self.halt(id);
        }
        let (member, map) = (&self.members[id], maps[self.members[id].profile]);
        let (next, end) = (member.route.next(), member.route.end);
        let ahead = next.into_iter().flat_map(|next| self.covered(id, next));
        let mut ahead = ahead.filter_map(|node| self.floor[node].holder.other_than(id));
        let met =
            ahead.find(|&other| self.members[other].is_resting() && self.members[other].has_claim);
        let is_fellow = met.is_some_and(|other| self.members[other].goal == member.goal);
        if !member.has_claim && (next.is_none() || met.is_some()) {
            match self.owner_at(id, end) {
                None if next.is_none() || is_fellow => self.claim(id),
                Some(owner) if next.is_none() || is_fellow || met == Some(owner) => {
                    self.move_end(map, id)
                }
                _ => {}
            }
        } else if let (Some(other), true) = (met, is_fellow) {
            self.trade(id, other);
        }
        let member = &mut self.members[id];
        if member.is_resting() {
            (member.ordered, member.since, member.waits_for) = (false, None, None);
            (member.stalled, member.retry_at, member.best) = (0.0, 0.0, 0);
            member.shunned.clear();
        }
    }

    fn owner_at(&self, id: MemberId, node: Node) -> Option<MemberId> {
        (self.covered(id, node).into_iter()).find_map(|node| self.floor[node].owner.other_than(id))
    }

    fn claim(&mut self, id: MemberId) {
        for node in self.covered(id, self.members[id].route.end) {
            self.floor[node].owner.set(id);
        }
        self.members[id].has_claim = true;
    }

    pub(super) fn unclaim(&mut self, id: MemberId) {
        if std::mem::take(&mut self.members[id].has_claim) {
            for node in self.covered(id, self.members[id].route.end) {
                self.floor[node].owner.drop(id);
            }
        }
    }

    /// Sends a member to the best tile that nobody owns. With none that it can reach, it stays.
    fn move_end(&mut self, map: &Navigator, id: MemberId) {
        let (grid, member, mut looked_at) = (map.grid(), &self.members[id], 0);
        if self.budget == 0 && !member.is_resting() {
            return;
        }
        let spares = member
            .spares
            .iter()
            .filter_map(|&tile| self.shape.node(tile));
        let nearby = pathfinding::prelude::bfs_reach(member.goal, |&node| grid.ties(node));
        let spot = spares
            .chain(nearby)
            .inspect(|_| looked_at += 1)
            .find(|&node| {
                grid.cell(node).is_open()
                    && self.owner_at(id, node).is_none()
                    && !member.terms.block(self.shape.pos(node))
            });
        let question = member.question(self.shape.pos(spot.unwrap_or(member.at)));
        let found = self
            .searcher
            .seek(map, Algorithm::Auto, self.shape.pos(member.at), &question);
        self.budget = self.budget.saturating_sub(2 * looked_at + found.visited);
        let route = if found.solved() {
            Route::along(grid, &found.path)
        } else {
            Route::staying(member.at)
        };
        let member = &mut self.members[id];
        member.best = route.left;
        member.reroute(route);
        if self.owner_at(id, self.members[id].route.end).is_none() {
            self.claim(id);
        } else {
            // It must not look again in every round.
            self.members[id].has_claim = true;
        }
    }

    /// The member takes the tile on which `other` rests, and `other` goes on in its place.
    fn trade(&mut self, id: MemberId, other: MemberId) {
        let (member, resting) = (&self.members[id], &self.members[other]);
        if member.profile != resting.profile
            || member.immovable
            || !resting.makes_way()
            || member.route.end == resting.at
        {
            return;
        }
        let (since, mut onward) = (member.since, member.route.clone());
        onward.advance();
        let short = member.route.first_step();
        self.unclaim(id);
        self.unclaim(other);
        self.members[other].since = since;
        for (id, route) in [(id, short), (other, onward)] {
            self.members[id].best = route.left;
            self.members[id].reroute(route);
            self.claim(id);
        }
    }
}
