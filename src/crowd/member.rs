//! What a crowd knows about one member.

use std::collections::VecDeque;

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::struggle::Struggle;
use super::transit::Transit;
use super::{Build, MemberId};
use crate::grid::{Barrier, Cost, Dir, Edge, Footprint, Grid, Node, Pos, Shape, TileCost};
use crate::search::{Goal, Terms};
use crate::world::Path;

/// A member that has got no nearer for this many steps' time is blocked.
pub(super) const PATIENCE: f32 = 40.0;

/// In milliseconds: a member that has the right of way counts as having set out this much sooner.
const HEAD_START: u64 = 30_000;

/// In milliseconds: orders this close together are taken to be for one group.
const TOGETHER: u64 = 2000;

/// In steps: tiles that would all do, and are this close to the goal, make one place to gather round.
const CLOSE: i64 = 8;

/// In steps' time: how long one in a packed formation looks for a way round those of it who have
/// arrived, before it pushes them.
const GO_ROUND_FOR: f32 = PATIENCE - 10.0;

/// Whether a member's goal is one of several that lie side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Formation {
    #[default]
    None,
    Small,
    /// Too large to put back in order once it has been pushed about.
    Packed,
}

/// The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Priority {
    /// One that cannot be pushed must be able to push.
    is_movable: bool,
    /// When it set out, less any head start, and how far it had to go.
    since: u64,
    distance: Cost,
    pub member: MemberId,
}

/// A step that a member is bound to take.
#[derive(Clone, Debug)]
pub(super) struct Booking {
    pub edge: Edge,
    /// The cells that it enters.
    pub cells: SmallVec<[Node; 4]>,
    /// That of the member whose push led to it.
    pub priority: Priority,
    /// Bookings are numbered as they are made.
    pub serial: u64,
}

/// The fields that every step reads come first, to share cache lines.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Member {
    /// The step that it is taking.
    pub transit: Option<Transit>,
    /// The time from which it has been free to take another.
    pub ready_at: f64,
    /// In tiles a second. With none, it neither moves nor is moved.
    pub(super) speed: f32,
    /// Where it will be once it has taken the steps that it has booked.
    pub(super) planned_at: Node,
    /// Where its last step began.
    pub(super) came_from: Node,
    /// Set when it ends a step, and when its path is replaced. Whoever reads them clears them.
    pub stepped: bool,
    pub rerouted: bool,
    /// Whether it is listed to choose, and as having changed.
    pub(super) is_woken: bool,
    pub(super) is_changed: bool,
    /// False for one that only happens to stand where it does.
    pub has_goal: bool,
    /// Whether it has yet to come to rest since it was last sent somewhere.
    pub(super) ordered: bool,
    /// Whether it leaves the map at the end of its path.
    pub exits: bool,
    immovable: bool,
    /// Whether it takes only the steps of its path, until it has come to rest.
    pub(super) keeps_to_path: bool,
    pub(super) footprint: Footprint,
    /// Whether it has been pushed off its path since it last looked at the traffic.
    pub(super) is_off_course: bool,
    /// For how many more steps it has the right of way, and whether it is waiting to enter a passage.
    pub(super) right_of_way: u8,
    pub(super) is_at_mouth: bool,
    pub(super) formation: Formation,
    /// How many steps it may take before it looks at the traffic again.
    pub(super) review_in: u8,
    /// Whether that look is at the next stretch only.
    pub(super) reviews_near: bool,
    /// The steps' time since it last moved.
    pub(super) waited: f32,
    /// The cost that it may still spend in this turn, on a map that has turns of its own.
    pub allowance: f32,
    /// Whether it has tried to begin its first booked step, and met a barrier.
    pub(super) has_met_barrier: bool,
    pub profile: usize,
    /// Its cursor is on the member's tile, or on the end of the step that it is taking.
    pub path: Path,
    /// The first steps of its path, which it is bound to take.
    pub(super) bookings: SmallVec<[Booking; 1]>,
    /// Its next steps, as they are counted in the flows of their tiles.
    pub(super) trail: VecDeque<(Node, Option<Dir>)>,
    /// Its footprint, or what its step needs.
    pub held: SmallVec<[Node; 4]>,
    /// The cells that it is stepping off, and onto which others may follow it.
    pub(super) leaving: SmallVec<[Node; 4]>,
    /// Who was in its way when it last chose, and who is to be woken when it moves.
    pub waits_for: Option<MemberId>,
    pub(super) waiters: SmallVec<[MemberId; 4]>,
    /// The crowd's age when it set out, if it is under way, and when it was last sent somewhere.
    pub(super) since: Option<u64>,
    pub(super) sent_at: u64,
    /// How far it then had to go.
    pub(super) distance: Cost,
    /// The slower member that it last tried to get past.
    pub(super) overtakes: Option<MemberId>,
    pub(super) struggle: Struggle,
    /// Whether the push under way is looking for a step for it.
    pub(super) is_making_way: bool,
    /// The plan in which it last failed to make way, and whether waiting might have helped.
    pub(super) failed_in: u64,
    pub(super) is_delayed: bool,
    /// One whom it has found no way past, and on which tile.
    pub(super) barred_by: Option<(MemberId, Node)>,
    /// Where it was sent, and the end of its path once it owns that.
    pub(super) goal: Node,
    pub(super) claim: Option<Node>,
    /// The tile that names the gathering that it would join, and its gathering and number in that.
    pub(super) centre: Node,
    pub(super) gathering: Option<(usize, usize)>,
    /// One who must get to a goal behind its own first.
    pub(super) gives_way_to: Option<MemberId>,
    pub(super) spares: Vec<Pos>,
    pub(super) terms: Terms,
    /// Tiles of members that will not move, which its detours keep off.
    pub(super) avoided: Vec<Pos>,
}

impl Member {
    pub(super) fn new(at: Node, build: Build, footprint: Footprint) -> Self {
        Self {
            speed: 1.0,
            planned_at: at,
            came_from: at,
            profile: build.profile,
            footprint,
            immovable: build.immovable,
            path: Path::staying(at),
            goal: at,
            centre: at,
            ..Self::default()
        }
    }

    /// Hints that it is about to end a step.
    #[inline]
    pub(super) fn prefetch(&self) {
        fn hint<T>(field: &T) {
            prefetch_index(std::slice::from_ref(field), 0);
        }
        hint(&self.transit);
        hint(&self.ready_at);
        hint(&self.path);
        hint(&self.bookings);
        hint(&self.trail);
        hint(&self.leaving);
        hint(&self.waiters);
        hint(&self.struggle);
        hint(&self.barred_by);
        hint(&self.gives_way_to);
    }

    /// As [`prefetch`](Self::prefetch), for what its fields point to.
    #[inline]
    pub(super) fn prefetch_lists(&self) {
        self.path.prefetch_step(0);
        self.path.prefetch_step(self.trail.len());
        prefetch_index(self.trail.as_slices().0, 0);
    }

    pub(super) fn halt(&mut self) {
        self.come_to_rest();
        self.struggle = Struggle::default();
        self.path = Path::staying(self.path.at);
        self.goal = self.path.at;
        self.centre = self.path.at;
        self.has_goal = false;
        self.formation = Formation::None;
        self.exits = false;
        self.spares = Vec::new();
        self.terms = Terms::NONE;
    }

    /// Forgets how long it has been on its way, and who was in it.
    pub(super) fn come_to_rest(&mut self) {
        self.ordered = false;
        self.keeps_to_path = false;
        self.since = None;
        self.right_of_way = 0;
        self.struggle.review_at = 0.0;
        self.waits_for = None;
        self.barred_by = None;
        self.gives_way_to = None;
        self.struggle.best = 0;
        self.struggle.stalled = 0.0;
        self.struggle.retry_at = 0.0;
        self.avoided.clear();
    }

    pub(super) fn start_order(&mut self, path: Path, since: u64) {
        let is_repeat = self.ordered && path.end() == self.goal && path.left() <= self.path.left();
        if !is_repeat {
            self.distance = path.left();
            self.struggle.restart(path.left());
        }
        self.ordered = true;
        self.keeps_to_path = false;
        self.has_goal = true;
        self.since = Some(since);
        self.sent_at = since;
        self.formation = Formation::None;
        self.goal = path.end();
        self.path = path;
        self.barred_by = None;
        self.gives_way_to = None;
        self.review_in = 0;
        self.struggle.review_at = 0.0;
    }

    /// The goal of a search for a tile, under its terms and round those whom it avoids.
    pub(super) fn goal_at(&self, target: Pos) -> Goal {
        Goal {
            terms: self.terms.clone().blocked(self.avoided.iter().copied()),
            ..Goal::any_of([target])
        }
    }

    pub(super) fn priority(&self, member: MemberId) -> Priority {
        Priority {
            is_movable: !self.is_immovable(),
            since: (self.since).map_or(u64::MAX, |since| {
                since + if self.right_of_way > 0 { 0 } else { HEAD_START }
            }),
            distance: self.distance,
            member,
        }
    }

    /// The tile to which it wants to step after those that it has booked.
    #[inline]
    pub(super) fn wish(&self) -> Option<Node> {
        (self.path.nth(self.bookings.len())).filter(|_| self.gives_way_to.is_none())
    }

    /// What its first booked step is waiting for.
    #[inline]
    pub fn barrier(&self, grid: &Grid) -> Option<Barrier> {
        let edge = self.bookings.first().filter(|_| self.has_met_barrier)?.edge;
        grid.barrier_of(edge)
    }

    /// What a straight step costs where it is, which is the unit of the prices that traffic adds.
    pub(super) fn step_cost(&self, grid: &Grid) -> Cost {
        let cost = Some(grid.pace(self.path.at)).filter(|cost| !cost.is_blocked());
        cost.unwrap_or(TileCost::ONE).units()
    }

    /// Whether nobody may push it.
    #[inline]
    pub(super) fn is_immovable(&self) -> bool {
        self.immovable || self.keeps_to_path
    }

    #[inline]
    pub(super) fn is_wide(&self) -> bool {
        self.footprint != Footprint::ONE
    }

    #[inline]
    pub(super) fn is_in_formation(&self) -> bool {
        self.formation != Formation::None
    }

    #[inline]
    pub(super) fn is_packed(&self) -> bool {
        self.formation == Formation::Packed
    }

    /// Whether it is between steps, and has booked none.
    #[inline]
    pub(super) fn is_standing(&self) -> bool {
        self.transit.is_none() && self.bookings.is_empty()
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.transit.is_none() && self.path.next().is_none()
    }

    /// Whether it has come to rest for good, and is not away making room.
    #[inline]
    pub fn is_settled(&self) -> bool {
        !self.ordered && self.path.next().is_none() && self.gathering.is_none()
    }

    /// Whether it has made way, and is on its way back to the tile that it was sent to.
    pub(super) fn is_going_back(&self) -> bool {
        !self.ordered && self.has_goal && self.claim == Some(self.goal) && self.wish().is_some()
    }

    /// Whether the crowd has found it a place, or is finding it one.
    pub fn has_place(&self) -> bool {
        self.claim.is_some() || self.gathering.is_some()
    }

    /// Whether the steps that it has begun or booked lead to its goal, which it has yet to claim.
    pub(super) fn is_arriving(&self) -> bool {
        let has_place = (self.claim.is_some() && self.is_standing())
            || self.gathering.is_some()
            || self.gives_way_to.is_some();
        self.ordered && !has_place && self.path.steps() == self.bookings.len()
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        // One that has arrived and is gathering again is sure to find a place.
        self.struggle.stalled >= PATIENCE && (self.ordered || self.gathering.is_none())
    }

    /// The cells that it stands on or is stepping between.
    pub fn cells(&self) -> impl Iterator<Item = Node> {
        self.held.iter().chain(&self.leaving).copied()
    }

    /// Whether its way ends somewhere other than where it was sent.
    pub fn is_crowded_out(&self, shape: &Shape) -> bool {
        self.path.end() != self.goal && !self.spares.contains(&shape.pos(self.path.end()))
    }

    /// The tiles that it gathers round: all that would do if they lie together, or else its goal.
    pub(super) fn centres(&self, shape: &Shape) -> Vec<Node> {
        let is_near = |&tile: &Pos| is_close(shape, shape.pos(self.goal), tile);
        let spares = self.spares.iter().filter_map(|&tile| shape.node(tile));
        let mut centres = Vec::from_iter(spares.chain([self.goal]));
        if !self.spares.iter().all(is_near) {
            centres = vec![self.goal];
        }
        centres.sort_unstable();
        centres
    }

    /// Whether both have been sent to one tile.
    pub(super) fn gathers_with(&self, other: &Self) -> bool {
        self.has_goal
            && other.has_goal
            && self.centre == other.centre
            && !self.exits
            && !other.exits
    }

    /// Whether it must go round a settled member and not push it. That holds for its own gathering,
    /// for one that fills the same ground, and for its packed formation.
    pub(super) fn keeps_off(&self, other: &Self, shape: &Shape) -> bool {
        let is_neighbour =
            || other.has_goal && is_close(shape, shape.pos(self.centre), shape.pos(other.centre));
        let is_rival = || self.set_out_with(other) && other.is_crowded_out(shape);
        let is_filling = || self.set_out_with(other) && self.struggle.stalled < GO_ROUND_FOR;
        other.is_settled()
            && !self.keeps_to_path
            && ((self.is_packed() && (!self.ordered || is_filling()))
                || self.gathers_with(other)
                || ((self.gathering.is_some() || is_rival()) && is_neighbour()))
    }

    /// Whether both were sent somewhere at about the same time, as a group is.
    pub(super) fn set_out_with(&self, other: &Self) -> bool {
        self.has_goal && other.has_goal && self.sent_at.abs_diff(other.sent_at) <= TOGETHER
    }

    #[inline]
    pub(super) fn makes_way(&self) -> bool {
        let is_leaving = self.exits && self.path.next().is_none();
        !self.is_immovable() && self.speed > 0.0 && !is_leaving && !self.is_stuck()
    }

    /// Whether it will neither make way nor soon go of its own accord.
    pub(super) fn is_fixed(&self) -> bool {
        /// One under way that cannot be pushed is an obstacle once it has stood for this long.
        const LOITERING: f32 = 2.0;
        match self.transit {
            Some(transit) => transit.is_stuck(),
            None if self.exits && self.path.next().is_none() => false,
            None if self.is_immovable() => {
                self.speed <= 0.0 || self.path.next().is_none() || self.waited >= LOITERING
            }
            None => self.speed <= 0.0,
        }
    }

    /// Whether it has come to a standstill in mid-step.
    #[inline]
    pub(super) fn is_stuck(&self) -> bool {
        self.transit.as_ref().is_some_and(Transit::is_stuck)
    }
}

fn is_close(shape: &Shape, from: Pos, to: Pos) -> bool {
    (shape.layout()).length_squared(shape.shortest_line(from, to)) <= CLOSE * CLOSE
}
