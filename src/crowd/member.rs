//! What a crowd knows about one member.

use glam::Vec2;
use smallvec::SmallVec;

use super::side_steps::SideSteps;
use super::{Build, MemberId};
use crate::grid::{Cost, Footprint, Node, Pos, Shape};
use crate::search::{Goal, Terms};
use crate::world::{Path, Stride};

/// A member that has got no nearer for this many steps' time is blocked.
pub(super) const PATIENCE: f32 = 40.0;

/// In steps: a member is never shown nearer than this to the edge between two tiles, where rounding
/// could put two members on one.
const EDGE: f32 = 0.002;

/// A member's step, and how the crowd has held it up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transit {
    pub stride: Stride,
    /// Whether the step has been cut off, and it is going back.
    pub is_backing: bool,
    /// Whether it has no speed, or has caught up with one who is stuck.
    pub(super) is_stuck: bool,
}

impl Transit {
    /// Whether it is on the tile that it is stepping onto.
    pub fn is_across(&self) -> bool {
        !self.stride.is_link && self.stride.progress >= 0.5 + EDGE
    }

    /// In steps: how far the member still has to go on it.
    #[inline]
    pub fn length_left(&self) -> f32 {
        if self.is_backing {
            self.stride.length - self.stride.length_left()
        } else {
            self.stride.length_left()
        }
    }

    /// Where the member is in the plane.
    #[inline]
    pub fn point(&self) -> Vec2 {
        let most = if self.is_across() { 1.0 } else { 0.5 - EDGE };
        self.stride.point_at(self.stride.progress.min(most))
    }
}

/// The fields that are read in every round come first, to share cache lines.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Member {
    /// The step that it is taking.
    pub transit: Option<Transit>,
    /// In tiles a second.
    pub speed: f32,
    /// The cost that it can cover in this round. With none, it neither moves nor is moved.
    pub allowance: f32,
    /// Set when it ends a step, and when its path is replaced. Whoever reads them clears them.
    pub stepped: bool,
    pub rerouted: bool,
    /// Who was in its way when it last chose.
    pub waits_for: Option<MemberId>,
    /// The part of this round's allowance that is still to be spent, on the next step.
    pub credit: f32,
    /// Whether it owns the end of its path.
    pub has_claim: bool,
    /// False for one that only happens to stand where it does.
    pub has_goal: bool,
    /// Whether it has yet to come to rest since it was last sent somewhere.
    pub(super) ordered: bool,
    /// Whether it leaves the map at the end of its path.
    pub exits: bool,
    /// The time since it was nearer to its goal than ever, in steps.
    pub(super) stalled: f32,
    /// Its cursor is on the member's tile, or on the end of the step that it is taking.
    pub path: Path,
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
    pub(super) avoided: Vec<Pos>,
    /// The least cost that it has had left.
    pub(super) best: Cost,
    /// How many detours it has taken, and how long it must have stalled to ask for another.
    pub(super) detours: u32,
    pub(super) retry_at: f32,
    /// The tile that it has chosen in the round under way.
    pub(super) choice: Option<Node>,
    /// The tiles round it with the cost left from each, once those have been worked out.
    pub(super) side_steps: Option<Box<SideSteps>>,
    /// While more steps than this are left, a search for the path's end is known to be too much work.
    pub(super) far_until: Option<usize>,
}

impl Member {
    pub(super) fn new(at: Node, build: Build, footprint: Footprint) -> Self {
        Self {
            profile: build.profile,
            footprint,
            immovable: build.immovable || footprint != Footprint::ONE,
            path: Path::staying(at),
            goal: at,
            ..Self::default()
        }
    }

    pub(super) fn halt(&mut self) {
        self.come_to_rest();
        self.path = Path::staying(self.path.at);
        self.forget_side_steps();
        self.goal = self.path.at;
        self.has_goal = false;
        self.exits = false;
        self.spares = Vec::new();
        self.terms = Terms::NONE;
    }

    /// Forgets how long it has been on its way, and who was in it.
    pub(super) fn come_to_rest(&mut self) {
        self.ordered = false;
        self.since = None;
        self.waits_for = None;
        self.stalled = 0.0;
        self.retry_at = 0.0;
        self.best = 0;
        self.avoided.clear();
    }

    pub(super) fn start_order(&mut self, path: Path, since: u64) {
        let is_repeat = self.ordered && path.end() == self.goal && path.left() <= self.path.left();
        if !is_repeat {
            self.rank = path.left();
            self.best = path.left();
            self.stalled = 0.0;
            self.detours = 0;
            self.allow_detour();
        }
        self.ordered = true;
        self.has_goal = true;
        self.since = Some(since);
        self.goal = path.end();
        self.path = path;
        self.forget_side_steps();
    }

    pub(super) fn forget_side_steps(&mut self) {
        self.side_steps = None;
        self.far_until = None;
    }

    /// The goal of a search for a tile, under its terms and round those whom it avoids.
    pub(super) fn goal_at(&self, target: Pos) -> Goal {
        Goal {
            terms: self.terms.clone().blocked(self.avoided.iter().copied()),
            ..Goal::any_of([target])
        }
    }

    /// Lets it ask for a detour at once, unless it is waiting for one.
    pub(super) fn allow_detour(&mut self) {
        if self.retry_at.is_finite() {
            self.retry_at = 0.0;
        }
    }

    /// Replaces the path with one to another tile, or round an obstacle.
    pub(super) fn reroute(&mut self, path: Path) {
        self.path = path;
        self.rerouted = true;
        self.forget_side_steps();
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.transit.is_none() && self.path.next().is_none()
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        self.stalled >= PATIENCE
    }

    /// Whether its way ends somewhere other than where it was sent.
    pub fn is_crowded_out(&self, shape: &Shape) -> bool {
        self.path.end() != self.goal && !self.spares.contains(&shape.pos(self.path.end()))
    }

    pub(super) fn makes_way(&self) -> bool {
        !self.immovable && self.allowance > 0.0 && !(self.exits && self.is_resting())
    }

    /// Whether it is on a step or on its way off the map, so that it is worth waiting for.
    #[inline]
    pub(super) fn is_passing(&self) -> bool {
        self.transit
            .map_or(self.exits && self.path.next().is_none(), |transit| {
                !transit.is_stuck
            })
    }

    /// Whether it has come to a standstill in mid-step.
    #[inline]
    pub(super) fn is_stuck(&self) -> bool {
        self.transit.is_some_and(|transit| transit.is_stuck)
    }
}
