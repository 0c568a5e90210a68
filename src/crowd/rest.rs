//! Coming to rest, and who owns which tile.
//!
//! The first to reach a tile owns it, though one who is only idling there gives it up. A latecomer
//! takes another tile that its order allows or, with none left, joins a gathering.

use super::guide::Errand;
use super::member::PATIENCE;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Edge, Grid, Node};

/// One that was moved from its place gives up going back after this many steps' time. In a
/// large formation, where each that goes back is in another's way, it gives up before it counts as blocked.
const RETURN_TIMEOUT: f32 = 1000.0;
const FORMATION_TIMEOUT: f32 = PATIENCE - 8.0;

/// A latecomer notices that its goal is taken this many steps before it would meet anybody.
const NOTICE: usize = 3;

/// In steps' time: how long it looks for a way round the others to a tile that is free.
const SHUT_OUT_AFTER: f32 = 2.0;

/// It tries this many of the other tiles that would do, and may expand this many tiles for each.
const TRIES: usize = 4;
const TILES_PER_TRY: u64 = 500;

/// In steps' time: how long one in a formation waits on its goal for others to cross that.
const MAX_WAIT: f32 = 12.0;

impl Crowd {
    /// For a member at the end of its path: lets it claim the tile. Returns whether it has come to rest for good.
    pub(crate) fn settle(&mut self, maps: &Maps, id: MemberId) -> bool {
        self.find_resting_place(maps, id);
        self.members[id].is_settled()
    }

    /// For a member between steps: finds it a place, or lets it come to rest, as is due.
    pub(super) fn find_resting_place(&mut self, maps: &Maps, id: MemberId) {
        let member = &self.members[id];
        if member.order.exits || !member.is_standing() {
            return;
        }
        if member.order.keeps_to_path {
            return self.rest_on_end_of_path(id);
        }
        let timeout = if member.is_packed() {
            FORMATION_TIMEOUT
        } else {
            RETURN_TIMEOUT
        };
        if !member.order.is_open && member.struggle.stalled >= timeout {
            self.give_up_place(id);
        }
        self.let_deeper_go_first(maps[self.members[id].profile].grid(), id);
        let member = &self.members[id];
        match member.place.claim {
            _ if member.place.gives_way_to.is_some() || member.place.gathering.is_some() => {}
            None => self.seek_claim(maps, id),
            // Those who have been pushed out of a gathering fill it again in any order.
            Some(_) if !member.is_resting() && member.is_crowded_out(&self.shape) => {
                self.join_gathering(id);
            }
            Some(_) if self.is_shut_out(id) => self.join_gathering(id),
            Some(_) => {}
        }
        self.follow_gathering(maps, id);
        let member = &self.members[id];
        let is_crossed = || {
            member.is_in_formation()
                && member.order.is_open
                && self.steps_since(id, member.struggle.placed_at) < MAX_WAIT
                && self.reservations[member.path.at].load() > 0
        };
        if member.is_resting() && member.place.claim.is_some() && !is_crossed() {
            self.come_to_rest(id);
        }
    }

    fn come_to_rest(&mut self, id: MemberId) {
        if self.members[id].order.is_open {
            self.note_change(id);
            self.wake_waiters(id);
        }
        self.members[id].come_to_rest();
    }

    /// A member that keeps to its path must rest on the path's last tile, so it takes over any other member's claim there.
    fn rest_on_end_of_path(&mut self, id: MemberId) {
        if !self.members[id].is_resting() {
            return;
        }
        while let Some(owner) = self.owner_at(id, self.members[id].path.end()) {
            self.unclaim(owner);
            self.wake(owner);
        }
        self.claim(id);
        self.come_to_rest(id);
    }

    /// For a member that has arrived, and cannot get back to its place.
    pub(super) fn give_up_place(&mut self, id: MemberId) {
        let formation = self.members[id].place.formation;
        self.halt(id);
        self.members[id].place.formation = formation;
        self.note_new_path(id);
    }

    fn seek_claim(&mut self, maps: &Maps, id: MemberId) {
        let member = &self.members[id];
        let steps = member.path.steps();
        if steps > NOTICE && !self.meets_settled(id) && !self.is_near_gathering(id) {
            return;
        }
        let Some(owner) = self.owner_at(id, member.path.end()) else {
            if steps == 0 {
                self.members[id].struggle.placed_at = self.age;
                self.claim(id);
            } else if self.is_shut_out(id) && !self.take_spare(maps, id) {
                self.join_gathering(id);
            }
            return;
        };
        let there = &self.members[owner];
        if member.order.has_goal && !there.order.has_goal && there.makes_way() {
            self.unclaim(owner);
            self.wake(owner);
        } else if !member.order.has_goal
            && member.is_packed()
            && there.is_packed()
            && !there.order.is_open
        {
            // It has given up its own place, and has no room to get off this one.
            self.give_up_place(owner);
        } else {
            if self.can_gather(maps, id) && !self.take_spare(maps, id) {
                self.join_gathering(id);
            }
            return;
        }
        if self.owner_at(id, self.members[id].path.end()).is_none() {
            self.claim(id);
        }
    }

    /// A gathering knows only steps that can be taken back, so a member must first be past all others.
    fn can_gather(&self, maps: &Maps, id: MemberId) -> bool {
        let (member, grid) = (&self.members[id], maps[self.members[id].profile].grid());
        let is_plain = |edge: Edge| {
            self.side_steps(grid, id, edge.from)
                .any(|it| it.to == edge.to)
        };
        member.path.edges(grid).flatten().all(is_plain) || self.is_shut_out(id)
    }

    /// Whether one who was sent to the same tile has come to rest on a member's next few.
    fn meets_settled(&self, id: MemberId) -> bool {
        let member = &self.members[id];
        let ahead = member.path.ahead().take(NOTICE);
        let mut cells = ahead.flat_map(|node| self.covered(id, node));
        let is_fellow = |other: MemberId| member.keeps_off(&self.members[other], &self.shape);
        cells.any(|cell| {
            self.reservations[cell]
                .owner
                .other_than(id)
                .is_some_and(is_fellow)
        })
    }

    /// Whether a member has found no way round those who were sent to the same tile.
    fn is_shut_out(&self, id: MemberId) -> bool {
        let member = &self.members[id];
        member.order.is_open
            && !member.is_packed()
            && member.motion.waited >= SHUT_OUT_AFTER
            && self.meets_settled(id)
    }

    /// Whether a member that is looking for a place must go round whoever is on a tile.
    pub(super) fn is_wall_to(&self, id: MemberId, cell: Node) -> bool {
        self.occupant(cell, id).is_some_and(|other| {
            let other = &self.members[other];
            other.is_fixed() || self.members[id].keeps_off(other, &self.shape)
        })
    }

    /// Sends a member to the best other tile that its order allows. Returns whether there was one.
    fn take_spare(&mut self, maps: &Maps, id: MemberId) -> bool {
        let (member, map) = (&self.members[id], maps[self.members[id].profile]);
        let spares = member
            .order
            .spares
            .iter()
            .filter_map(|&tile| self.shape.node(tile));
        let is_other = |node: Node| node != member.path.end() && self.owner_at(id, node).is_none();
        let spares = spares.filter(|&node| is_other(node));
        for to in Vec::from_iter(spares.take(TRIES)) {
            let errand = Errand {
                to,
                to_beat: Cost::MAX,
                tiles: TILES_PER_TRY,
            };
            // With a claim, it keeps off those who have come to rest on the other tiles.
            self.members[id].place.claim = Some(to);
            let way = self.find_way(map, id, errand);
            self.members[id].place.claim = None;
            if let Some(way) = way {
                self.lead_along(map.grid(), id, &way);
                self.claim(id);
                return true;
            }
        }
        false
    }

    /// Gives a member that is standing a path to another end.
    pub(super) fn lead_along(&mut self, grid: &Grid, id: MemberId, way: &[Node]) {
        let member = &mut self.members[id];
        if member.path.ahead().eq(way.iter().copied()) {
            return;
        }
        member.path.replace(grid, 0, member.path.steps(), way);
        member.struggle.best = member.path.left();
        member.contention.barred_by = None;
        self.note_new_path(id);
    }

    pub(super) fn owner_at(&self, id: MemberId, node: Node) -> Option<MemberId> {
        (self.covered(id, node).into_iter())
            .find_map(|node| self.reservations[node].owner.other_than(id))
    }

    /// Makes a member the owner of the end of its path, as far as nobody else is.
    pub(super) fn claim(&mut self, id: MemberId) {
        let end = self.members[id].path.end();
        for cell in self.covered(id, end) {
            let owner = &mut self.reservations[cell].owner;
            if owner.get().is_none() {
                owner.set(id);
            }
        }
        self.members[id].place.claim = Some(end);
    }

    /// Gives up a member's place, or its part in a gathering.
    pub(super) fn unclaim(&mut self, id: MemberId) {
        self.leave_gathering(id);
        if let Some(place) = self.members[id].place.claim.take() {
            for cell in self.covered(id, place) {
                self.reservations[cell].owner.clear(id);
            }
        }
    }
}
