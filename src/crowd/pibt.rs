//! One round of choices, by PIBT: priority inheritance with backtracking (Okumura, Machida, Défago
//! and Tamura, 2019).
//!
//! Members choose in order of priority. One that wants a tile on which another stands lends it
//! that priority, and the other must choose at once, and not to stay. If it cannot, the first tries
//! its next best tile. Members in mid-step do not choose, and whoever needs their tile waits.

use std::cmp::Reverse;

use rand::RngExt;
use smallvec::SmallVec;

use super::{Crowd, Maps, Member, MemberId};
use crate::grid::{Cost, Dir, Edge, Footprint, Grid, Node};

/// The longest chain of members asking each other to make way.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Goes,
    Stays,
    /// It stays, but might not once someone has ended a step.
    Later,
}

/// Tiles to choose from, best first, each with a number that equally good ones share.
type Options = SmallVec<[(Cost, Node); 9]>;

impl Crowd {
    /// Lets each member that is between steps choose, and starts the steps.
    pub(crate) fn decide(&mut self, maps: &Maps, budget: u64) {
        self.round += 1;
        self.budget = budget;
        self.find_detours(maps);
        let mut order = Vec::new();
        let has_choice = |member: &Member| {
            member.transit.is_none() && !(member.has_claim && member.is_resting())
        };
        for id in self.members.ids_where(has_choice) {
            let member = &self.members[id];
            let is_passing = |other: MemberId| {
                (self.members.get(other)).is_some_and(|other| {
                    other.is_passing() && member.path.next() == Some(other.path.at)
                })
            };
            if member.waits_for.is_some_and(is_passing) {
                // It has chosen to wait for that step to end, though it can still be asked to move.
                let member = &mut self.members[id];
                member.stalled += member.allowance;
                continue;
            }
            self.find_resting_place(maps, id);
            let member = &mut self.members[id];
            if member.path.next().is_some() && member.allowance > 0.0 {
                order.push((
                    *member.since.get_or_insert(self.round),
                    Reverse(member.rank),
                    id,
                ));
            }
        }
        order.sort_unstable();
        for &(.., id) in &order {
            if self.members[id].choice.is_none() {
                self.choose_freely(maps, id);
            }
        }
        self.start_steps(maps);
    }

    /// As [`decide`](Self::decide), for a round that counts as one step's time.
    pub(crate) fn decide_turn(&mut self, maps: &Maps, budget: u64) {
        for (_, member) in self.members.iter_mut() {
            member.credit = 0.0;
            if member.allowance > 0.0 {
                member.allowance = 1.0;
            }
        }
        self.decide(maps, budget);
    }

    fn choose_freely(&mut self, maps: &Maps, id: MemberId) {
        let (member, grid) = (&self.members[id], maps[self.members[id].profile].grid());
        let edge = self.next_edge(grid, id);
        let is_wide = member.footprint != Footprint::ONE;
        let is_spoilt = edge.is_none() && member.path.next().is_some();
        self.members[id].waits_for = None;
        match edge {
            _ if is_spoilt => self.ask_for_detour(id),
            Some(edge) if is_wide || edge.dir.is_none() || !grid.cell(edge.to).is_open() => {
                return self.choose_alone(maps, id, edge);
            }
            _ => {}
        }
        if !is_wide {
            self.choose(maps, id, 0);
        }
    }

    /// The next move of a member's path, if it is legal.
    fn next_edge(&self, grid: &Grid, id: MemberId) -> Option<Edge> {
        self.members[id].path.next_edge(grid)
    }

    fn book(&mut self, id: MemberId, node: Node) {
        if self.members[id].choice.replace(node).is_none() {
            self.chosen.push(id);
        }
        self.reservations[node].booker.set(id);
    }

    /// Starts a step that needs all its tiles clear, and that nobody follows: a wide member's, one
    /// over a link, or one under an obstacle.
    fn choose_alone(&mut self, maps: &Maps, id: MemberId, edge: Edge) {
        let grid = maps[self.members[id].profile].grid();
        let corners = flanks(grid, edge.from, edge.dir)
            .into_iter()
            .flatten()
            .filter(|&flank| grid.cell(flank).is_inside());
        let mut needed: SmallVec<[Node; 16]> = corners
            .chain([edge.to])
            .flat_map(|node| self.covered(id, node))
            .collect();
        needed.retain(|node| self.reservations[*node].holder.get() != Some(id));
        self.book(id, edge.from);
        let in_the_way = |&node: &Node| {
            let reservation = &self.reservations[node];
            reservation
                .holder
                .get()
                .or(reservation.leaver.get())
                .or(reservation.booker.get())
        };
        self.members[id].waits_for = needed.iter().find_map(in_the_way);
        if self.members[id].waits_for.is_none() {
            return self.start_alone(grid, id, edge, needed);
        }
        // It keeps them booked for this round, so that whoever stands on them steps clear of all.
        needed.retain(|node| self.reservations[*node].booker.get().is_none());
        needed
            .iter()
            .for_each(|&node| self.reservations[node].booker.set(id));
        for &node in &needed {
            let Some(other) = self.reservations[node]
                .holder
                .get()
                .or(self.stuck_leaver(node))
            else {
                continue;
            };
            let there = &self.members[other];
            let asked = there.transit.is_none() && there.choice.is_none() && there.makes_way();
            if !asked || self.choose(maps, other, 1) == Outcome::Stays {
                self.note_obstacle(id, other);
            }
        }
        needed
            .iter()
            .for_each(|&node| self.reservations[node].booker.clear(id));
    }

    /// `depth` is how many members are waiting on this one's choice.
    fn choose(&mut self, maps: &Maps, id: MemberId, depth: usize) -> Outcome {
        let (here, grid) = (
            self.members[id].path.at,
            maps[self.members[id].profile].grid(),
        );
        let next = self
            .next_edge(grid, id)
            .filter(|edge| edge.dir.is_some() && grid.cell(edge.to).is_open())
            .map(|edge| edge.to);
        let partner = next.and_then(|next| self.must_lead_out(grid, id, next));
        if let (Some(next), None) = (next, partner)
            && self.reservations[next].holder.get().is_none()
            && self.is_allowed(grid, id, next)
        {
            self.book(id, next);
            return Outcome::Goes;
        }
        let mut options = self.options(maps, id, next);
        if let Some(partner) = partner {
            options.sort_by_key(|&(score, node)| {
                (node == self.members[partner].path.at, Reverse(score))
            });
        }
        let mut worth_waiting_for = None;
        for (nth, &(score, node)) in options.iter().enumerate() {
            let is_free_to_stay = self.reservations[here].booker.get().is_none();
            if is_free_to_stay
                && (node == here || worth_waiting_for.is_some_and(|better| better != score))
            {
                break;
            }
            match self.try_tile(maps, id, node, depth) {
                Outcome::Goes => {
                    if let Some(partner) = partner.filter(|_| nth == 0) {
                        self.draw_after(maps, partner, here);
                    }
                    return Outcome::Goes;
                }
                Outcome::Later => _ = worth_waiting_for.get_or_insert(score),
                Outcome::Stays => {}
            }
        }
        self.book(id, here);
        worth_waiting_for.map_or(Outcome::Stays, |_| Outcome::Later)
    }

    fn try_tile(&mut self, maps: &Maps, id: MemberId, node: Node, depth: usize) -> Outcome {
        let (reservation, member) = (self.reservations[node], &self.members[id]);
        if node == member.path.at {
            return Outcome::Stays;
        }
        let (grid, is_next) = (
            maps[member.profile].grid(),
            member.path.next() == Some(node),
        );
        let other = reservation.holder.get().or(self.stuck_leaver(node));
        if is_next {
            self.members[id].waits_for = other.or(reservation.booker.get());
        }
        let other = other.map(|other| (other, &self.members[other]));
        let must_ask = match other {
            Some((_, there)) if there.is_passing() => return Outcome::Later,
            Some((other, there)) if there.is_stuck() || !there.makes_way() => {
                let leaves = there.choice.is_some_and(|choice| choice != there.path.at);
                if !leaves {
                    if is_next {
                        self.note_obstacle(id, other);
                    }
                    return Outcome::Stays;
                }
                None
            }
            _ => other
                .filter(|(_, there)| there.choice.is_none())
                .map(|(other, _)| other),
        };
        if !self.is_allowed(grid, id, node) || (must_ask.is_some() && depth == MAX_DEPTH) {
            return Outcome::Stays;
        }
        self.book(id, node);
        must_ask.map_or(Outcome::Goes, |other| self.choose(maps, other, depth + 1))
    }

    fn stuck_leaver(&self, node: Node) -> Option<MemberId> {
        (self.reservations[node].leaver.get()).filter(|&id| self.members[id].is_stuck())
    }

    /// Whether a step is free of what others have chosen: the same tile, a swap or a crossing.
    fn is_allowed(&self, grid: &Grid, id: MemberId, to: Node) -> bool {
        let from = self.members[id].path.at;
        let goes = |a: Node, b: Node| {
            let there = |node| {
                self.reservations[node]
                    .holder
                    .other_than(id)
                    .map(|other| &self.members[other])
            };
            there(a).is_some_and(|member| member.choice == Some(b))
                || [a, b].into_iter().filter_map(there).any(|member| {
                    member
                        .transit
                        .is_some_and(|transit| (transit.stride.from, transit.stride.to) == (a, b))
                })
        };
        let crosses = || {
            let dir = grid
                .layout()
                .steps()
                .into_iter()
                .find(|&dir| grid.next(from, dir) == to);
            flanks(grid, from, dir).is_some_and(|[a, b]| goes(a, b) || goes(b, a))
        };
        self.reservations[to].booker.get().is_none()
            && self.stuck_leaver(to).is_none()
            && !goes(to, from)
            && !(grid.layout().has_diagonals() && crosses())
    }

    /// Lets the member that is being led out of a corridor follow.
    fn draw_after(&mut self, maps: &Maps, id: MemberId, node: Node) {
        let member = &self.members[id];
        if member.choice.is_some() || !self.is_allowed(maps[member.profile].grid(), id, node) {
            return;
        }
        let next = self
            .next_edge(maps[member.profile].grid(), id)
            .filter(|edge| {
                edge.dir.is_some() && maps[member.profile].grid().cell(edge.to).is_open()
            });
        if (self.options(maps, id, next.map(|edge| edge.to)).iter())
            .any(|&(_, option)| option == node)
        {
            self.book(id, node);
        }
    }

    /// Of equally good tiles, it prefers those that are in nobody's way, and then free ones.
    fn options(&mut self, maps: &Maps, id: MemberId, next: Option<Node>) -> Options {
        self.find_side_steps(maps, id);
        let (member, grid) = (&self.members[id], maps[self.members[id].profile].grid());
        let (here, left) = (member.path.at, member.path.left());
        // Steps that lose nothing are all as good as each other. Staying beats an idle side step.
        let side_steps = member.side_steps.iter().flat_map(|known| &known.list);
        let side_steps = side_steps.map(|side| {
            (
                if side.step + side.left <= left {
                    0
                } else {
                    2 * side.left + 1
                },
                side.to,
            )
        });
        let all = side_steps
            .chain(next.map(|next| (0, next)))
            .chain([(2 * left, here)]);

        let neighbours = grid
            .adjacent(here)
            .filter_map(|node| self.reservations[node].holder.other_than(id));
        let coming = neighbours
            .map(|other| &self.members[other].path)
            .filter(|path| path.next() == Some(here));
        let wanted: SmallVec<[Node; 4]> = coming.filter_map(|path| path.nth(1)).collect();
        let mut ranked: SmallVec<[_; 9]> = all
            .map(|(score, node)| {
                let hindrance = wanted.iter().filter(|&&other| other == node).count();
                let is_taken = self.reservations[node].holder.get().is_some();
                (score, hindrance, is_taken, self.rng.random::<u16>(), node)
            })
            .collect();
        ranked.sort_unstable();
        ranked
            .into_iter()
            .map(|(score, .., node)| (score, node))
            .collect()
    }
}

/// The two cells beside a diagonal step.
fn flanks(grid: &Grid, from: Node, dir: Option<Dir>) -> Option<[Node; 2]> {
    let dir = dir.filter(|&dir| !grid.layout().sides().contains(dir))?;
    Some([1, -1].map(|turn| grid.next(from, grid.layout().turn(dir, turn))))
}
