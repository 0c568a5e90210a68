//! Steps that take time.
//!
//! A member holds the tile that it is stepping onto. Another may step onto the tile that it is
//! leaving, but is never further through its own step, so the two are never on one tile.

use smallvec::SmallVec;

use super::member::{Member, Transit};
use super::{Crowd, Maps, MemberId};
use crate::grid::{Edge, Grid, Node};
use crate::world::Stride;

impl Crowd {
    /// Starts the steps that have been chosen in this round.
    pub(super) fn start_steps(&mut self, maps: &Maps) {
        let chosen = std::mem::take(&mut self.chosen);
        let mut started = Vec::new();
        for &id in &chosen {
            let member = &mut self.members[id];
            let (grid, from) = (maps[member.profile].grid(), member.path.at);
            let to = member.choice.take().unwrap_or(from);
            self.reservations[to].booker.clear(id);
            if member.transit.is_some() {
                continue;
            }
            let is_step = |edge: &Edge| edge.to == to && edge.dir.is_some();
            // A link between the same two tiles may be cheaper than the step.
            let step = || {
                grid.edge(from, to)
                    .filter(is_step)
                    .or_else(|| grid.edges_from(from).find(is_step))
            };
            if let Some(step) = (to != from).then(step).flatten() {
                self.release(id);
                self.reservations[from].leaver.set(id);
                self.hold(id, [to]);
                self.start(grid, id, step);
                started.push(id);
            } else {
                member.stalled += member.allowance;
            }
        }
        for id in started {
            let leader = self.reservations[self.members[id].path.at].leaver.get();
            self.hold_back(leader.unwrap_or(id));
        }
        self.chosen = chosen;
        self.chosen.clear();
    }

    /// Starts a step for which the member holds its old tiles and `needed` until it has ended.
    pub(super) fn start_alone(
        &mut self,
        grid: &Grid,
        id: MemberId,
        edge: Edge,
        needed: SmallVec<[Node; 16]>,
    ) {
        self.hold(id, needed);
        self.start(grid, id, edge);
    }

    fn start(&mut self, grid: &Grid, id: MemberId, edge: Edge) {
        self.turn_towards(grid, id, edge);
        let member = &mut self.members[id];
        let mut stride = Stride::over(
            grid,
            edge,
            self.shape.centre(edge.from),
            self.shape.centre(edge.to),
        );
        stride.advance(member.credit);
        member.transit = Some(Transit {
            stride,
            is_backing: false,
            is_stuck: false,
        });
        member.waits_for = None;
        if member.path.left() < member.best {
            member.best = member.path.left();
            member.stalled = 0.0;
            member.allow_detour();
        } else {
            member.stalled += 1.0;
        }
    }

    /// The member that is stepping onto the tile that this one is leaving.
    fn follower(&self, id: MemberId) -> Option<MemberId> {
        let transit = self.members[id]
            .transit
            .as_ref()
            .filter(|transit| !transit.is_backing)?;
        self.reservations[transit.stride.from].holder.other_than(id)
    }

    /// Keeps everyone in the line behind a member from being further on than the one in front.
    fn hold_back(&mut self, mut id: MemberId) {
        while let Some(follower) = self.follower(id)
            && let Some(ahead) = self.members[id].transit
            && let Some(behind) = &mut self.members[follower].transit
            && behind.stride.progress > ahead.stride.progress
        {
            behind.is_stuck |= ahead.is_stuck;
            behind.stride.progress = ahead.stride.progress;
            id = follower;
        }
    }

    /// Moves each member on for `seconds` at its own speed. Returns those that have ended a step,
    /// and those that are waiting to leave the map.
    pub(crate) fn advance(&mut self, maps: &Maps, seconds: f32) -> Vec<MemberId> {
        let (mut followed, mut ended, mut stopped, mut due) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (id, member) in self.members.iter_mut() {
            member.allowance = member.speed * seconds;
            let Some(Transit {
                stride,
                is_backing,
                is_stuck,
            }) = &mut member.transit
            else {
                member.credit = member.allowance;
                due.extend((member.exits && member.is_resting()).then_some(id));
                continue;
            };
            member.credit = 0.0;
            // On a link, the game is animating the crossing.
            *is_stuck = member.allowance <= 0.0 && !stride.is_link;
            stopped.extend(is_stuck.then_some(id));
            if *is_backing {
                stride.progress -= member.allowance / stride.cost;
                ended.extend((stride.progress <= 0.0).then_some((id, 0.0)));
            } else {
                ended.extend(
                    stride
                        .advance(member.allowance)
                        .map(|needed| (id, member.allowance - needed)),
                );
                followed.extend(
                    self.reservations[stride.from]
                        .holder
                        .other_than(id)
                        .map(|_| id),
                );
            }
        }
        followed.into_iter().for_each(|id| self.hold_back(id));
        for (id, spare) in ended {
            let member = &mut self.members[id];
            if member
                .transit
                .is_some_and(|transit| transit.is_backing || transit.stride.progress >= 1.0)
            {
                member.credit = spare;
                self.finish_step(id);
                due.push(id);
            }
        }
        stopped.into_iter().for_each(|id| self.free_line(maps, id));
        due
    }

    /// Turns back the line behind a member that has stopped. Those who are already across must wait.
    fn free_line(&mut self, maps: &Maps, first: MemberId) {
        let mut id = first;
        while let Some(follower) = self.follower(id).filter(|&follower| follower != first)
            && let Some(transit) = self.members[follower].transit
        {
            if !transit.is_across() {
                return self.turn_back(maps, follower);
            }
            let member = &mut self.members[follower];
            if member.allowance <= 0.0 {
                // It heads a line of its own.
                return;
            }
            member.stalled += member.allowance;
            id = follower;
        }
    }

    pub(super) fn finish_step(&mut self, id: MemberId) {
        if let Some(transit) = self.members[id].transit {
            self.release(id);
            self.members[id].transit = None;
            self.members[id].stepped = !transit.is_backing;
            self.hold_footprint(id);
        }
    }

    /// Turns back whoever has not yet crossed over on a step that an edit has taken away.
    pub(crate) fn turn_back_from_walls(&mut self, maps: &Maps) {
        let is_cut_off = |member: &Member| {
            let grid = maps[member.profile].grid();
            (member.transit.as_ref()).is_some_and(|transit @ Transit { stride, .. }| {
                let is_escaping = member.path.escapes && !grid.cell(stride.from).is_open();
                let is_step = |edge: Edge| (edge.to, edge.dir) == (stride.to, stride.dir);
                let is_legal = grid.edges_from(stride.from).any(is_step)
                    || (is_escaping && member.path.edge(grid, stride.from, stride.to).is_some());
                !(transit.is_backing || transit.is_across() || is_legal)
            })
        };
        for id in self.members.ids_where(is_cut_off) {
            self.turn_back(maps, id);
        }
    }

    /// Turns a member back, and those who follow it, since it needs its old tile back.
    fn turn_back(&mut self, maps: &Maps, id: MemberId) {
        let mut next = Some(id);
        while let Some(id) = next.take()
            && let Some(transit) = self.members[id]
                .transit
                .filter(|transit| !transit.is_backing)
        {
            let Stride { from, to, .. } = transit.stride;
            next = self.follower(id);
            if self.reservations[from].leaver.get() == Some(id) {
                self.release(id);
                self.hold(id, [from]);
            }
            let member = &mut self.members[id];
            member.transit = Some(Transit {
                is_backing: true,
                ..transit
            });
            let mut path = std::mem::take(&mut member.path);
            path.splice(
                maps[member.profile].grid(),
                &[from, to].map(|node| self.shape.pos(node)),
                0,
            );
            member.reroute(path);
        }
    }

    /// Whether any member is getting on with a step.
    pub(crate) fn is_in_motion(&self) -> bool {
        (self.members.iter())
            .any(|(_, member)| member.transit.is_some_and(|transit| !transit.is_stuck))
    }
}
