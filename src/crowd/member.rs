//! What a crowd knows about one member.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use glam::Vec2;
use prefetch_index::prefetch_index;
use slab::Slab;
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

/// In steps: acceptable tiles this close to the goal count as a single centre to gather round.
const CLOSE: i64 = 8;

/// In steps' time: how long a member of a packed formation looks for a way round the members that have arrived, before it
/// pushes them.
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

/// A member's priority. The lowest rank goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// A member that cannot be pushed must be able to push.
    is_movable: bool,
    /// When the member set out, minus any head start, and how far it had to go.
    since: u64,
    distance: Cost,
    pub member: MemberId,
}

/// A step that a member has committed to take.
#[derive(Clone, Debug)]
pub(super) struct Booking {
    pub edge: Edge,
    /// The cells that it enters.
    pub cells: SmallVec<[Node; 4]>,
    /// The priority of the member whose push caused this step.
    pub priority: Rank,
    /// Bookings are numbered as they are made.
    pub serial: u64,
}

/// How a member is moving.
#[derive(Debug, Default)]
pub(crate) struct Motion {
    /// The step that it is taking.
    pub transit: Option<Transit>,
    /// The time since which the member has been free to take another step.
    pub ready_at: f64,
    /// In tiles a second. At zero, the member neither moves nor can be pushed.
    pub(super) speed: f32,
    /// Where its last step began, and how far that jumped over an edge that wraps.
    pub(super) came_from: Node,
    pub last_jump: Vec2,
    /// How long the member has waited since it last moved, in steps' time.
    pub(super) waited: f32,
    /// The crowd's age when it last began a step, or joined.
    pub(super) moved_at: u64,
    /// The cost that it may still spend in this turn.
    pub allowance: f32,
    /// Whether it has tried to begin its first booked step, and met a barrier.
    pub(super) has_met_barrier: bool,
}

/// What has happened to a member, and which of the crowd's lists it is on.
#[derive(Debug, Default)]
pub(crate) struct News {
    /// Set when the member ends a step, and when its path is replaced. The code that reads these flags clears them.
    pub stepped: bool,
    pub rerouted: bool,
    /// Whether it needs a detour that may take a link, which only its agent's planner can find.
    pub(super) needs_route: bool,
    pub(super) is_woken: bool,
    pub(super) is_changed: bool,
}

/// Where a member has been sent.
#[derive(Debug, Default)]
pub(crate) struct Mission {
    /// False for a member that only happens to stand where it does.
    pub(super) has_goal: bool,
    /// Whether it has yet to come to rest since it was last sent somewhere.
    pub(super) is_open: bool,
    /// Whether it takes a link at the end of its path.
    pub exits: bool,
    /// Whether it takes only the steps of its path, until it has come to rest.
    pub(super) keeps_to_path: bool,
    pub(super) goal: Node,
    /// The crowd's age when the member set out (`None` unless it is travelling), and when it was last sent somewhere.
    pub(super) since: Option<u64>,
    pub(super) sent_at: u64,
    /// How far the member had to go when it was sent.
    pub(super) distance: Cost,
    pub(super) spares: Vec<Pos>,
    pub(super) terms: Terms,
}

/// Where a member is to come to rest.
#[derive(Debug, Default)]
pub(super) struct Place {
    pub formation: Formation,
    /// The end of the member's path, once the member owns that tile.
    pub claim: Option<Node>,
    /// The tile that identifies the gathering that the member would join. Once it has joined, `gathering` holds the gathering's
    /// key and the member's index in it.
    pub centre: Node,
    pub gathering: Option<(usize, usize)>,
    /// A member with a deeper goal, which must arrive before this member may rest.
    pub gives_way_to: Option<MemberId>,
}

/// How a member bends its path round the others.
#[derive(Debug, Default)]
pub(super) struct Course {
    /// The member's next steps, as they are counted in the flows of their tiles.
    pub trail: VecDeque<(Node, Option<Dir>)>,
    /// The cells that its whole path covered when it was last counted towards the congestion, each with its step's direction.
    pub route: Vec<(Node, Dir)>,
    /// Whether it has been pushed off its path since it last looked at the traffic.
    pub is_lost: bool,
    /// How many steps the member may take before it reviews the traffic again, and whether that review covers only the next
    /// stretch of its path.
    pub review_in: u8,
    pub reviews_near: bool,
    /// For how many more steps it has the right of way, and whether it is waiting to enter a passage.
    pub right_of_way: u8,
    pub is_at_mouth: bool,
    /// The slower member that it last tried to get past.
    pub overtakes: Option<MemberId>,
    /// The tiles of members that will not move, which its detours keep off.
    pub avoided: Vec<Pos>,
}

/// Who is in a member's way, and how pushes have gone.
#[derive(Debug, Default)]
pub(super) struct Contention {
    /// The member that was in the way at this member's last choice, and the members to wake when this member moves.
    pub waits_for: Option<MemberId>,
    pub waiters: SmallVec<[MemberId; 4]>,
    /// A member that it has found no way past, and on which tile.
    pub barred_by: Option<(MemberId, Node)>,
    /// Whether the current push is looking for a step for this member.
    pub is_making_way: bool,
    /// The plan in which it last failed to make way, and whether waiting might have helped.
    pub failed_in: u64,
    pub is_delayed: bool,
}

/// The fields that every step reads come first, to share cache lines.
#[derive(Debug, Default)]
#[repr(C)]
pub(crate) struct Member {
    pub motion: Motion,
    /// Where it will be once it has taken the steps that it has booked.
    pub(super) planned_at: Node,
    pub news: News,
    immovable: bool,
    pub(super) footprint: Footprint,
    pub profile: usize,
    /// The path's cursor is on the member's tile or, in mid-step, on the tile where the step ends.
    pub path: Path,
    /// The first steps of its path, which it is bound to take.
    pub(super) bookings: SmallVec<[Booking; 1]>,
    /// The cells that the member holds: its footprint, or the cells that its current step needs.
    pub held: SmallVec<[Node; 4]>,
    /// The cells that it is stepping off, and onto which others may follow it.
    pub(super) leaving: SmallVec<[Node; 4]>,
    pub(super) course: Course,
    pub(super) contention: Contention,
    pub(super) place: Place,
    pub(super) struggle: Struggle,
    pub order: Mission,
}

impl Member {
    pub(super) fn new(at: Node, build: Build, footprint: Footprint, age: u64) -> Self {
        Self {
            motion: Motion {
                speed: 1.0,
                came_from: at,
                moved_at: age,
                ..Motion::default()
            },
            planned_at: at,
            profile: build.profile,
            footprint,
            immovable: build.immovable,
            path: Path::staying(at),
            order: Mission {
                goal: at,
                ..Mission::default()
            },
            place: Place {
                centre: at,
                ..Place::default()
            },
            ..Self::default()
        }
    }

    /// The tiles that its agent's next route should go round, if it needs such a route.
    #[inline]
    pub fn take_obstructions(&mut self) -> Option<Vec<Pos>> {
        std::mem::take(&mut self.news.needs_route).then(|| self.course.avoided.clone())
    }

    /// Prefetches the fields that are read when the member ends a step.
    #[inline]
    pub(super) fn prefetch(&self) {
        fn hint<T>(field: &T) {
            prefetch_index(std::slice::from_ref(field), 0);
        }
        hint(&self.motion.transit);
        hint(&self.motion.ready_at);
        hint(&self.path);
        hint(&self.bookings);
        hint(&self.course.trail);
        hint(&self.leaving);
        hint(&self.contention.waiters);
        hint(&self.struggle);
        hint(&self.contention.barred_by);
        hint(&self.place.gives_way_to);
        hint(&self.order.is_open);
    }

    /// As [`prefetch`](Self::prefetch), for what its fields point to.
    #[inline]
    pub(super) fn prefetch_lists(&self) {
        self.path.prefetch_step(0);
        self.path.prefetch_step(self.course.trail.len());
        prefetch_index(self.course.trail.as_slices().0, 0);
    }

    pub(super) fn halt(&mut self) {
        self.come_to_rest();
        self.struggle = Struggle::default();
        self.path = Path::staying(self.path.at);
        self.order.goal = self.path.at;
        self.place.centre = self.path.at;
        self.order.has_goal = false;
        self.place.formation = Formation::None;
        self.order.exits = false;
        self.order.spares = Vec::new();
        self.order.terms = Terms::NONE;
    }

    /// Forgets how long the member has been travelling, and which members were in its way.
    pub(super) fn come_to_rest(&mut self) {
        self.order.is_open = false;
        self.order.keeps_to_path = false;
        self.order.since = None;
        self.course.right_of_way = 0;
        self.struggle.review_at = 0.0;
        self.contention.waits_for = None;
        self.contention.barred_by = None;
        self.place.gives_way_to = None;
        self.struggle.best = 0;
        self.struggle.stalled = 0.0;
        self.struggle.retry_at = 0.0;
        self.course.avoided.clear();
    }

    pub(super) fn start_order(&mut self, path: Path, since: u64) {
        let is_repeat =
            self.order.is_open && path.end() == self.order.goal && path.left() <= self.path.left();
        if !is_repeat {
            self.order.distance = path.left();
            self.struggle.restart(path.left());
        }
        self.order.is_open = true;
        self.order.keeps_to_path = false;
        self.order.has_goal = true;
        self.order.since = Some(since);
        self.order.sent_at = since;
        self.place.formation = Formation::None;
        self.order.goal = path.end();
        self.path = path;
        self.contention.barred_by = None;
        self.place.gives_way_to = None;
        self.course.review_in = 0;
        self.struggle.review_at = 0.0;
    }

    /// The goal of a search for a tile, under its terms and round the members that it avoids.
    pub(super) fn goal_at(&self, target: Pos) -> Goal {
        Goal {
            terms: self
                .order
                .terms
                .clone()
                .blocked(self.course.avoided.iter().copied()),
            ..Goal::any_of([target])
        }
    }

    pub(super) fn priority(&self, member: MemberId) -> Rank {
        Rank {
            is_movable: !self.is_immovable(),
            since: (self.order.since).map_or(u64::MAX, |since| {
                since
                    + if self.course.right_of_way > 0 {
                        0
                    } else {
                        HEAD_START
                    }
            }),
            distance: self.order.distance,
            member,
        }
    }

    /// The tile to which the member wants to step after its booked steps.
    #[inline]
    pub(super) fn wish(&self) -> Option<Node> {
        let next = self.path.nth(self.bookings.len())?;
        self.place.gives_way_to.is_none().then_some(next)
    }

    /// What its first booked step is waiting for.
    #[inline]
    pub fn barrier(&self, grid: &Grid) -> Option<Barrier> {
        if !self.motion.has_met_barrier {
            return None;
        }
        grid.barrier_of(self.bookings.first()?.edge)
    }

    /// What a straight step costs where it is, which is the unit of the prices that traffic adds.
    pub(super) fn step_cost(&self, grid: &Grid) -> Cost {
        let cost = Some(grid.pace(self.path.at)).filter(|cost| !cost.is_blocked());
        cost.unwrap_or(TileCost::ONE).units()
    }

    /// Whether nobody may push it.
    #[inline]
    pub(super) fn is_immovable(&self) -> bool {
        self.immovable || self.order.keeps_to_path
    }

    #[inline]
    pub(super) fn is_wide(&self) -> bool {
        self.footprint != Footprint::ONE
    }

    #[inline]
    pub(super) fn is_in_formation(&self) -> bool {
        self.place.formation != Formation::None
    }

    #[inline]
    pub(super) fn is_packed(&self) -> bool {
        self.place.formation == Formation::Packed
    }

    /// Whether it is between steps, and has booked none.
    #[inline]
    pub(super) fn is_standing(&self) -> bool {
        self.motion.transit.is_none() && self.bookings.is_empty()
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.motion.transit.is_none() && self.path.next().is_none()
    }

    /// Whether it has come to rest for good, and is not away making room.
    #[inline]
    pub fn is_settled(&self) -> bool {
        !self.order.is_open && self.path.next().is_none() && self.place.gathering.is_none()
    }

    /// Whether it has made way, and is on its way back to the tile that it was sent to.
    pub(super) fn is_going_back(&self) -> bool {
        !self.order.is_open
            && self.order.has_goal
            && self.place.claim == Some(self.order.goal)
            && self.wish().is_some()
    }

    /// Whether the crowd has found a resting place for the member, or is looking for one.
    pub fn has_place(&self) -> bool {
        self.place.claim.is_some() || self.place.gathering.is_some()
    }

    /// Whether the steps that it has begun or booked lead to its goal, which it has yet to claim.
    pub(super) fn is_arriving(&self) -> bool {
        let has_place = (self.place.claim.is_some() && self.is_standing())
            || self.place.gathering.is_some()
            || self.place.gives_way_to.is_some();
        self.order.is_open && !has_place && self.path.steps() == self.bookings.len()
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        // A member that has arrived and is gathering again is sure to find a place.
        self.struggle.stalled >= PATIENCE && (self.order.is_open || self.place.gathering.is_none())
    }

    /// Whether a cell that it stands on or is stepping between has been unloaded.
    pub fn holds_unloaded(&self, grid: &Grid) -> bool {
        (self.held.iter().chain(&self.leaving)).any(|&node| !grid.cell(node).is_inside())
    }

    /// Whether its way ends somewhere other than where it was sent.
    pub fn is_crowded_out(&self, shape: &Shape) -> bool {
        self.path.end() != self.order.goal
            && !self.order.spares.contains(&shape.pos(self.path.end()))
    }

    /// The tiles that the member gathers round: all its acceptable tiles if they lie close together, or else only its goal.
    pub(super) fn centres(&self, shape: &Shape) -> Vec<Node> {
        let is_near = |&tile: &Pos| is_close(shape, shape.pos(self.order.goal), tile);
        let spares = self
            .order
            .spares
            .iter()
            .filter_map(|&tile| shape.node(tile));
        let mut centres = Vec::from_iter(spares.chain([self.order.goal]));
        if !self.order.spares.iter().all(is_near) {
            centres = vec![self.order.goal];
        }
        centres.sort_unstable();
        centres
    }

    /// Whether both have been sent to one tile.
    pub(super) fn gathers_with(&self, other: &Self) -> bool {
        self.order.has_goal
            && other.order.has_goal
            && self.place.centre == other.place.centre
            && !self.order.exits
            && !other.order.exits
    }

    /// Whether this member must go round the settled member `other` instead of pushing it. This applies if `other` is in the
    /// same gathering, fills the same ground, or is in the same packed formation.
    pub(super) fn keeps_off(&self, other: &Self, shape: &Shape) -> bool {
        let is_neighbour = || {
            other.order.has_goal
                && is_close(
                    shape,
                    shape.pos(self.place.centre),
                    shape.pos(other.place.centre),
                )
        };
        let is_rival = || self.set_out_with(other) && other.is_crowded_out(shape);
        let is_filling = || self.set_out_with(other) && self.struggle.stalled < GO_ROUND_FOR;
        other.is_settled()
            && !self.order.keeps_to_path
            && ((self.is_packed() && (!self.order.is_open || is_filling()))
                || self.gathers_with(other)
                || ((self.place.gathering.is_some() || is_rival()) && is_neighbour()))
    }

    /// Whether both were sent somewhere at about the same time, as a group is.
    pub(super) fn set_out_with(&self, other: &Self) -> bool {
        self.order.has_goal
            && other.order.has_goal
            && self.order.sent_at.abs_diff(other.order.sent_at) <= TOGETHER
    }

    #[inline]
    pub(super) fn makes_way(&self) -> bool {
        let is_leaving = self.order.exits && self.path.next().is_none();
        !self.is_immovable() && self.motion.speed > 0.0 && !is_leaving && !self.is_stuck()
    }

    /// Whether it will neither make way nor soon go of its own accord.
    pub(super) fn is_fixed(&self) -> bool {
        /// A travelling member that cannot be pushed becomes an obstacle after standing for this many steps' time.
        const LOITERING: f32 = 2.0;
        match self.motion.transit {
            Some(transit) => transit.is_stuck(),
            None if self.order.exits && self.path.next().is_none() => false,
            None if self.is_immovable() => {
                self.motion.speed <= 0.0
                    || self.path.next().is_none()
                    || self.motion.waited >= LOITERING
            }
            None => self.motion.speed <= 0.0,
        }
    }

    /// Whether it has come to a standstill in mid-step.
    #[inline]
    pub fn is_stuck(&self) -> bool {
        self.motion.transit.as_ref().is_some_and(Transit::is_stuck)
    }
}

fn is_close(shape: &Shape, from: Pos, to: Pos) -> bool {
    (shape.layout()).length_squared(shape.shortest_line(from, to)) <= CLOSE * CLOSE
}

#[derive(Debug, Default)]
pub(super) struct Members(pub Slab<Member>);

impl Members {
    #[inline]
    pub fn get(&self, id: MemberId) -> Option<&Member> {
        self.0.get(id.index())
    }

    pub fn iter(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.0
            .iter()
            .map(|(index, member)| (MemberId(index as u32), member))
    }

    /// The ids of the members for which `keep` is true. They are collected, so the caller can change members while it iterates.
    pub fn ids_where(&self, keep: impl Fn(&Member) -> bool) -> Vec<MemberId> {
        self.iter()
            .filter(|(_, member)| keep(member))
            .map(|(id, _)| id)
            .collect()
    }
}

impl Index<MemberId> for Members {
    type Output = Member;
    #[inline]
    fn index(&self, id: MemberId) -> &Member {
        &self.0[id.index()]
    }
}

impl IndexMut<MemberId> for Members {
    #[inline]
    fn index_mut(&mut self, id: MemberId) -> &mut Member {
        &mut self.0[id.index()]
    }
}
