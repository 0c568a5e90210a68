//! Steps that take time.
//!
//! A member holds the tile that it is stepping onto. Another may step onto the tile that it is
//! leaving, but is never further through its own step, so the two are never on one tile.

use smallvec::SmallVec;

use super::{Crowd, Maps, MemberId};
use crate::grid::{Dir, Edge, Grid, Node, cost_to_f64};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion {
    pub from: Node,
    pub to: Node,
    /// `None` for a link.
    pub dir: Option<Dir>,
    /// From 0 to 1.
    pub progress: f32,
    /// Whether the step has been cut off, and it is going back.
    pub backing: bool,
    /// Whether it has no speed, or has caught up with one who is stuck.
    pub(super) stuck: bool,
    cost: f32,
}

impl Motion {
    fn new(edge: Edge, credit: f32) -> Self {
        let cost = cost_to_f64(edge.cost) as f32;
        Self {
            from: edge.from,
            to: edge.to,
            dir: edge.dir,
            progress: (credit / cost).min(0.9),
            backing: false,
            stuck: false,
            cost,
        }
    }

    /// Whether it is on the tile that it is stepping onto.
    pub fn is_across(&self) -> bool {
        self.dir.is_some() && self.progress >= 0.51
    }
}

impl Crowd {
    /// Starts the steps that have been chosen in this round.
    pub(super) fn start_steps(&mut self, maps: &Maps) {
        let chosen = std::mem::take(&mut self.chosen);
        let mut started = Vec::new();
        for &id in &chosen {
            let member = &mut self.members[id];
            let (grid, to) = (
                maps[member.profile].grid(),
                member.choice.take().unwrap_or(member.at),
            );
            self.floor[to].booker.drop(id);
            let step = || {
                grid.edges_from(member.at)
                    .find(|edge| edge.to == to && edge.dir.is_some())
            };
            let is_step = member.motion.is_none() && to != member.at;
            match is_step
                .then(|| {
                    grid.edge(member.at, to)
                        .filter(|edge| edge.dir.is_some())
                        .or_else(step)
                })
                .flatten()
            {
                Some(edge) => {
                    self.release(id);
                    self.floor[edge.from].leaver.set(id);
                    self.hold(id, [to]);
                    self.start(grid, id, edge);
                    started.push(id);
                }
                None if member.motion.is_none() => member.stalled += member.allowance,
                None => {}
            }
        }
        for id in started {
            let leader = self.floor[self.members[id].at].leaver.get();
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
        self.turn_towards(grid, id, edge.to);
        let member = &mut self.members[id];
        (member.at, member.motion, member.waits_for) =
            (edge.to, Some(Motion::new(edge, member.credit)), None);
        if member.route.left < member.best {
            (member.best, member.stalled) = (member.route.left, 0.0);
            member.allow_detour();
        } else {
            member.stalled += 1.0;
        }
    }

    /// The member that is stepping onto the tile that this one is leaving.
    fn follower(&self, id: MemberId) -> Option<MemberId> {
        let motion = self.members[id].motion.filter(|motion| !motion.backing)?;
        self.floor[motion.from].holder.other_than(id)
    }

    /// Keeps everyone in the line behind a member from being further on than the one in front.
    fn hold_back(&mut self, mut id: MemberId) {
        while let Some(follower) = self.follower(id)
            && let Some(ahead) = self.members[id].motion
            && let Some(behind) = &mut self.members[follower].motion
            && behind.progress > ahead.progress
        {
            behind.stuck |= ahead.stuck;
            (behind.progress, id) = (ahead.progress, follower);
        }
    }

    /// Moves each member on by its allowance.
    pub(crate) fn advance(&mut self, maps: &Maps) {
        let (mut followed, mut ended, mut stopped) = (Vec::new(), Vec::new(), Vec::new());
        for id in self.ids() {
            let member = &mut self.members[id];
            member.credit = 0.0;
            let Some(motion) = &mut member.motion else {
                continue;
            };
            // On a link, the game is animating the crossing.
            motion.stuck = member.allowance <= 0.0 && motion.dir.is_some();
            stopped.extend(motion.stuck.then_some(id));
            motion.progress += member.allowance
                / if motion.backing {
                    -motion.cost
                } else {
                    motion.cost
                };
            if motion.progress >= 1.0 || (motion.backing && motion.progress <= 0.0) {
                ended.push(id);
            }
            followed.extend(self.follower(id).map(|_| id));
        }
        followed.into_iter().for_each(|id| self.hold_back(id));
        for id in ended {
            let member = &mut self.members[id];
            if let Some(motion) = member
                .motion
                .filter(|motion| motion.backing || motion.progress >= 1.0)
            {
                member.credit =
                    ((motion.progress - 1.0) * motion.cost).clamp(0.0, member.allowance);
                self.finish_step(id);
            }
        }
        stopped.into_iter().for_each(|id| self.free_line(maps, id));
    }

    /// Turns back the line behind a member that has stopped. Those who are already across must wait.
    fn free_line(&mut self, maps: &Maps, first: MemberId) {
        let mut id = first;
        while let Some(follower) = self.follower(id).filter(|&follower| follower != first)
            && let Some(motion) = self.members[follower].motion
        {
            if !motion.is_across() {
                return self.turn_back(maps, follower);
            }
            let member = &mut self.members[follower];
            if member.allowance <= 0.0 {
                // It heads a line of its own.
                return;
            }
            (member.stalled, id) = (member.stalled + member.allowance, follower);
        }
    }

    pub(super) fn finish_step(&mut self, id: MemberId) {
        if let Some(motion) = self.members[id].motion {
            self.release(id);
            (self.members[id].motion, self.members[id].stepped) = (None, !motion.backing);
            self.hold_footprint(id);
        }
    }

    /// Turns back whoever has not yet crossed over on a step that an edit has taken away.
    pub(crate) fn heed_edits(&mut self, maps: &Maps) {
        for id in self.ids() {
            let member = &self.members[id];
            if let Some(motion) = member
                .motion
                .filter(|motion| !motion.backing && !motion.is_across())
                && !(maps[member.profile].grid().edges_from(motion.from))
                    .any(|edge| (edge.to, edge.dir) == (motion.to, motion.dir))
            {
                self.turn_back(maps, id);
            }
        }
    }

    /// Those who follow it need their old tiles back too.
    fn turn_back(&mut self, maps: &Maps, id: MemberId) {
        let mut next = Some(id);
        while let Some(id) = next.take()
            && let Some(motion) = self.members[id].motion.filter(|motion| !motion.backing)
        {
            next = self.follower(id);
            if self.floor[motion.from].leaver.get() == Some(id) {
                self.release(id);
                self.hold(id, [motion.from]);
            }
            let member = &mut self.members[id];
            (member.at, member.motion) = (
                motion.from,
                Some(Motion {
                    backing: true,
                    ..motion
                }),
            );
            let mut route = std::mem::take(&mut member.route);
            route.lead_with(
                maps[member.profile].grid(),
                &[motion.from, motion.to].map(|node| self.shape.pos(node)),
                0,
            );
            member.reroute(route);
        }
    }

    /// Whether any member is getting on with a step.
    pub(crate) fn is_in_motion(&self) -> bool {
        self.members
            .0
            .iter()
            .any(|member| member.motion.is_some_and(|motion| !motion.stuck))
    }
}
