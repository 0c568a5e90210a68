//! What a crowd knows about one member.

use smallvec::SmallVec;

use super::route::{Route, Ways};
use super::{Build, MemberId, Motion, Order};
use crate::grid::{Cost, Footprint, Node, Pos, Shape};
use crate::search::Terms;

/// A member that has got no nearer for this many steps' time is blocked.
pub(super) const PATIENCE: f32 = 40.0;

/// The fields that are read in every round come first, to share cache lines.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Member {
    /// False for a vacant place.
    pub present: bool,
    /// Its tile, or the end of the step that it is taking.
    pub at: Node,
    pub motion: Option<Motion>,
    /// The cost that it can cover in this round. With none, it neither moves nor is moved.
    pub allowance: f32,
    /// Set when it ends a step, and when its route is replaced. Whoever reads them clears them.
    pub stepped: bool,
    pub rerouted: bool,
    /// Who was in its way when it last chose.
    pub waits_for: Option<MemberId>,
    /// Allowance left over from the step that it has just ended.
    pub(super) credit: f32,
    /// Whether it owns the end of its route.
    pub(super) has_claim: bool,
    /// False for one that only happens to stand where it does.
    pub has_goal: bool,
    /// Whether it has yet to come to rest since it was last sent somewhere.
    pub(super) ordered: bool,
    /// Whether it leaves the map at the end of its route.
    pub(super) exits: bool,
    /// The time since it was nearer to its goal than ever, in steps.
    pub(super) stalled: f32,
    pub(super) route: Route,
    pub profile: usize,
    pub(super) footprint: Footprint,
    pub(super) immovable: bool,
    /// Its footprint, or what its step needs.
    pub held: SmallVec<[Node; 2]>,
    /// The round in which it set out, and how far it had to go. Earlier and further go first.
    pub(super) since: Option<u64>,
    pub(super) rank: Cost,
    /// Where it was sent. Members sent to one tile can trade places.
    pub(super) goal: Node,
    pub(super) spares: Vec<Pos>,
    pub(super) terms: Terms,
    /// Tiles of members that will not move, which its detours keep off.
    pub(super) shunned: Vec<Pos>,
    /// The least cost that it has had left.
    pub(super) best: Cost,
    /// How many detours it has taken, and how long it must have stalled to ask for another.
    pub(super) detours: u32,
    pub(super) retry_at: f32,
    /// The tile that it has chosen in the round under way.
    pub(super) choice: Option<Node>,
    /// The tiles round it with the cost left from each, once those have been worked out.
    pub(super) ways: Option<Box<Ways>>,
}

impl Member {
    pub(super) fn new(at: Node, build: Build, footprint: Footprint) -> Self {
        Self {
            present: true,
            at,
            profile: build.profile,
            footprint,
            immovable: build.immovable || footprint != Footprint::ONE,
            route: Route::staying(at),
            goal: at,
            ..Self::default()
        }
    }

    pub(super) fn halt(&mut self) {
        (self.route, self.goal, self.ways) = (Route::staying(self.at), self.at, None);
        (self.ordered, self.since, self.stalled) = (false, None, 0.0);
        (self.has_goal, self.spares, self.terms, self.shunned) = Default::default();
        (self.exits, self.retry_at) = (false, 0.0);
    }

    pub(super) fn start_order(&mut self, route: Route, since: u64, order: Order) {
        let is_repeat = self.ordered && route.end == self.goal && route.left <= self.route.left;
        if !is_repeat {
            (self.rank, self.best, self.stalled, self.detours) = (route.left, route.left, 0.0, 0);
            self.allow_detour();
        }
        (self.ordered, self.has_goal, self.since) = (true, true, Some(since));
        (self.goal, self.route, self.ways) = (route.end, route, None);
        (self.spares, self.terms, self.exits) = (order.spares, order.terms, order.exits);
    }

    /// Lets it ask for a detour at once, unless it is waiting for one.
    pub(super) fn allow_detour(&mut self) {
        if self.retry_at.is_finite() {
            self.retry_at = 0.0;
        }
    }

    /// Replaces the route with one to another tile, or round an obstacle.
    pub(super) fn reroute(&mut self, route: Route) {
        (self.route, self.rerouted, self.ways) = (route, true, None);
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.motion.is_none() && self.route.next().is_none()
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.stalled >= PATIENCE
    }

    /// Whether it has been sent somewhere, and has not come to rest since.
    pub fn is_ordered(&self) -> bool {
        self.ordered
    }

    /// Whether its way ends somewhere other than where it was sent.
    pub fn is_crowded_out(&self, shape: &Shape) -> bool {
        self.route.end != self.goal && !self.spares.contains(&shape.pos(self.route.end))
    }

    #[inline]
    pub fn steps_left(&self) -> usize {
        self.route.steps()
    }

    /// Its tile and the rest of its route, and what that costs.
    pub fn way(&self) -> (impl Iterator<Item = Node>, Cost) {
        (
            std::iter::once(self.at).chain(self.route.ahead()),
            self.route.left,
        )
    }

    pub(super) fn makes_way(&self) -> bool {
        !self.immovable && self.allowance > 0.0 && !(self.exits && self.is_resting())
    }

    /// Whether it is on a step or on its way off the map, so that it is worth waiting for.
    #[inline]
    pub(super) fn is_passing(&self) -> bool {
        self.motion
            .map_or(self.exits && self.route.next().is_none(), |motion| {
                !motion.stuck
            })
    }

    /// Whether it has come to a standstill in mid-step.
    #[inline]
    pub(super) fn is_stuck(&self) -> bool {
        self.motion.is_some_and(|motion| motion.stuck)
    }
}
