//! Handing a lead to a mover, by way of a detour if standers are in the way.

use glam::Vec2;

use crate::agent::ground::Ground;
use crate::agent::swarms::{Berth, MapSwarm};
use crate::grid::{Grid, Pos};
use crate::places::Spot;
use crate::search::Terms;
use crate::steering::{Errand, Lead, Mover, Standers, Stop, Terrain, line_cost};

/// In seconds: how long an agent that has found no way waits before it looks again.
pub(super) const RETRY: f64 = 1.0;

/// In steps: an agent that is this near to a corner has passed it.
const AT_CORNER: f32 = 0.15;

/// A point on which a detour may end.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Exit {
    pub point: Vec2,
    /// The cost of ending here, and the remaining length of the agent's route from here.
    pub price: f32,
    pub beyond: f32,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The exit is on the agent's route.
    #[default]
    Route,
    /// The exit is beside the goal, because standers cover the goal.
    Substitute,
    /// The exit is at the agent's target. The detour is kept after the order ends, since the next target is often beside the
    /// last.
    Target,
}

impl From<Spot> for Exit {
    fn from((point, price): Spot) -> Self {
        Self {
            point,
            price,
            beyond: 0.0,
            purpose: Purpose::Target,
        }
    }
}

/// The detour that an agent is on, or has failed to find.
#[derive(Debug, Default)]
pub(super) struct Bypass {
    /// The points to head for, the last first, and the exit that they lead to.
    corners: Vec<Vec2>,
    exit: Exit,
    /// The remaining length of the agent's route after the lead that was blocked.
    blocked_at: f32,
    /// The time of the last search, and whether the agent has had no way since then.
    pub searched_at: f64,
    pub is_shut_out: bool,
    /// The tiles of the standers that the agent's route should avoid, and the time when they were listed.
    pub obstructions: Vec<Pos>,
    pub listed_at: f64,
}

impl Bypass {
    /// Where the detour ends, if there is one for this purpose.
    #[inline]
    pub fn end(&self, purpose: Purpose) -> Option<Vec2> {
        let end = self.corners.first().copied()?;
        (self.exit.purpose == purpose).then_some(end)
    }

    #[inline]
    pub fn forget(&mut self) {
        self.corners.clear();
    }

    /// For an agent that has another route.
    pub fn forget_route(&mut self) {
        if self.exit.purpose != Purpose::Target {
            self.forget();
        }
    }

    /// For an agent that has a new order.
    pub fn note_order(&mut self) {
        self.forget_route();
        self.is_shut_out = false;
        self.obstructions.clear();
    }

    pub fn translate(&mut self, by: Vec2) {
        self.corners.iter_mut().for_each(|it| *it += by);
    }
}

/// An agent's mover, and all that it can see. Points are in the plane of the map's tiles.
pub(super) struct Pilot<'a, 'g> {
    pub ground: &'a mut Ground<'g>,
    pub berth: Berth,
    pub bypass: &'a mut Bypass,
    /// The centre and the radius of a target that the agent is to go round.
    pub quarry: (Vec2, f32),
}

impl<'g> Pilot<'_, 'g> {
    #[inline]
    pub fn mover(&self) -> &Mover {
        &self.ground.shared.swarms[self.berth]
    }

    #[inline]
    pub fn mover_mut(&mut self) -> &mut Mover {
        &mut self.ground.shared.swarms[self.berth]
    }

    #[inline]
    pub fn on_map(&self) -> &MapSwarm {
        &self.ground.shared.swarms.maps[&self.berth.map]
    }

    pub fn on_map_mut(&mut self) -> &mut MapSwarm {
        &mut self.ground.shared.swarms.maps[&self.berth.map]
    }

    pub fn now(&self) -> f64 {
        self.ground.shared.clock.now
    }

    /// Schedules the agent's next update in `seconds` at the latest.
    pub fn look_again_in(&mut self, seconds: f64) {
        let time = self.now() + seconds;
        let alarm = &mut self.ground.shared.alarms[self.ground.signals.id];
        *alarm = alarm.min(time);
    }

    /// The graph that has the mover's walls, and the terms that hold on it.
    pub fn terrain(&self) -> Terrain<'g> {
        const NONE: &Terms = &Terms::NONE;
        let Ground { graph, task, .. } = *self.ground;
        let grid: &Grid = graph.owner.navigator(self.mover().profile()).grid();
        let terms = task
            .query
            .as_deref()
            .map_or(NONE, |it| it.terms_on(graph.map));
        Terrain { grid, terms }
    }

    pub fn standers(&self) -> Standers<'_> {
        let (centre, radius) = self.quarry;
        (self.on_map().swarm.standers(self.berth.mover)).with_quarry(centre, radius)
    }

    /// Whether no stander is between the mover and a point.
    #[inline]
    pub fn is_clear(&self, to: Vec2) -> bool {
        let is_alone = !self.on_map().swarm.has_standers() && self.quarry.1 == 0.0;
        is_alone || self.standers().is_clear(self.mover().point, to)
    }

    /// About what the straight line between two points costs, if no wall is in the way.
    pub fn line_cost(&self, from: Vec2, to: Vec2) -> Option<f32> {
        let Terrain { grid, terms } = self.terrain();
        let [start, end] = [from, to].map(|it| grid.shape().node_under(it));
        line_cost(grid, (start?, from), end?, terms)
    }

    /// Whether the terms let the agent stop on a point.
    pub fn may_stop_on(&self, point: Vec2) -> bool {
        let Terrain { grid, terms } = self.terrain();
        terms.allow_stop(|| grid.layout().tile_under(point, grid.shape().origin()))
    }

    /// Whether this frame has work left for a search.
    pub fn may_search(&self) -> bool {
        self.ground.shared.swarms.detours.work_left > 0
    }

    pub fn spend(&mut self, work: usize) {
        self.ground.shared.swarms.detours.work_left -= work as i64;
    }

    #[inline]
    pub fn set_errand(&mut self, errand: Errand) {
        self.mover_mut().errand = errand;
    }

    #[inline]
    pub fn head_for(&mut self, lead: Lead) {
        self.mover_mut().set_lead(Some(lead));
    }

    pub fn stand(&mut self) {
        self.mover_mut().set_lead(None);
    }

    /// Stops in a queue, until there is room to come within `reach` of a point.
    pub fn queue(&mut self, point: Vec2, reach: f32) {
        self.bypass.forget();
        let mover = self.mover_mut();
        mover.set_lead(None);
        if !mover.keeps_vigil() {
            mover.stop_resting();
            mover.keep_vigil(point, reach);
        }
    }

    /// Leads the mover straight to `lead` if `is_straight`, and otherwise along a detour to one of the `exits`. If there is no
    /// detour, the mover heads straight on, and the bypass records that it is shut out.
    #[inline]
    pub fn go(&mut self, lead: Lead, is_straight: bool, exits: impl FnOnce(&Self) -> Vec<Exit>) {
        // A lead that is nearer than the blocked lead may be on this side of the standers.
        if is_straight && (self.bypass.corners.is_empty() || lead.beyond <= self.bypass.blocked_at)
        {
            self.bypass.forget();
            self.bypass.is_shut_out = false;
            return self.head_for(lead);
        }
        if self.follow_bypass(lead.stop) {
            return;
        }
        self.bypass.forget();
        let is_too_soon = self.bypass.is_shut_out && self.now() < self.bypass.searched_at + RETRY;
        if !is_straight && !is_too_soon && self.may_search() {
            let exits = exits(self);
            self.bypass.blocked_at = lead.beyond;
            if self.search(&exits).is_none() {
                self.bypass.is_shut_out = true;
            } else if self.follow_bypass(lead.stop) {
                return self.mover_mut().measure_anew();
            }
        }
        self.head_for(lead);
    }

    /// Looks for a detour to one of some exits. If there is one, it becomes the bypass, and its exit is returned.
    pub fn search(&mut self, exits: &[Exit]) -> Option<Exit> {
        let (terrain, start) = (self.terrain(), self.mover().point);
        self.bypass.searched_at = self.now();
        let swarms = &mut self.ground.shared.swarms;
        let standers = swarms.maps[&self.berth.map]
            .swarm
            .standers(self.berth.mover);
        let standers = standers.with_quarry(self.quarry.0, self.quarry.1);
        let ends = Vec::from_iter(exits.iter().map(|it| (it.point, it.price)));
        let detour = swarms.detours.find(terrain, standers, start, &ends)?;
        let exit = exits[detour.end];
        self.bypass.corners = detour.corners;
        self.bypass.exit = exit;
        self.bypass.is_shut_out = false;
        Some(exit)
    }

    /// Leads the mover to its next corner. Returns false if it has none left, or cannot get to it.
    pub fn follow_bypass(&mut self, stop: Stop) -> bool {
        let point = self.mover().point;
        let is_open = |this: &Self, to| this.is_clear(to) && this.line_cost(point, to).is_some();
        while let [.., after, next] = self.bypass.corners[..]
            && (next.distance(point) < AT_CORNER || is_open(self, after))
        {
            self.bypass.corners.pop();
        }
        let (corners, beyond) = (&self.bypass.corners, self.bypass.exit.beyond);
        let Some(&next) = corners.last() else {
            return false;
        };
        let is_end = corners.len() == 1 && beyond == 0.0;
        let is_passed = !is_end && next.distance(point) < AT_CORNER;
        if is_passed || !self.standers().is_roughly_clear(point, next) {
            return false;
        }
        let lengths = corners.array_windows().map(|[a, b]| a.distance(*b));
        let lead = Lead {
            point: next,
            beyond: beyond + lengths.sum::<f32>(),
            stop: match stop {
                Stop::At(_) if is_end => Stop::At(next),
                _ => Stop::Wait,
            },
        };
        self.head_for(lead);
        true
    }
}
