//! What is known about an agent, and every change of its phase.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use glam::Vec2;
use prefetch_index::prefetch_index;
use slotmap::SecondaryMap;

use super::crowds::Crowds;
use super::outbox::{Event, Outbox};
use super::position::Position;
use super::swarms::Swarms;
use super::turns::TurnBasedMaps;
use crate::crowd::MemberId;
use crate::grid::{Barrier, Node, Pos, Revision};
use crate::planner::{AgentId, Aim, Claims, Fields, Order, Query, RequestQueue, Route, Shortlist};
use crate::search::walk::{Walk, Walker};
use crate::search::{Algorithm, NoPath};
use crate::steering::{Disc, MoverId};
use crate::world::{Cursor, GraphView, Id, NavError, Path, SightStamp, Stride, World};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// It has no order.
    #[default]
    Idle,
    /// A map that its order needs is not there yet.
    Waiting,
    /// It stands until it is answered.
    Planning,
    /// It walks what is legal of a route that no longer answers its order, until it is answered.
    /// That route leads over no link, and to no arrival.
    Replanning,
    /// It walks a route that answers its order.
    Moving,
    Arrived,
    Failed(NavError),
}

impl Phase {
    #[inline]
    pub fn is_walking(self) -> bool {
        matches!(self, Self::Moving | Self::Replanning)
    }
}

/// How an agent that takes up its tile treats the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Body {
    Yielding,
    Immovable,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub map: Id,
    pub profile: Cow<'static, str>,
    /// Whether the runtime moves it. If not, the game does.
    pub walks: bool,
    pub body: Option<Body>,
    /// Whether its requests go before all others.
    pub is_first: bool,
    /// If it is round, a swarm moves it. It then has no body, and `walks` is false.
    pub disc: Option<Disc>,
}

/// The point or the entity that a round agent is bound for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    /// In the plane of its map's tiles.
    pub point: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
    /// By the runtime's clock.
    pub seen_at: f64,
}

/// The firing positions that a round agent has found taken.
#[derive(Debug, Default)]
pub(super) struct TakenPositions {
    pub tiles: Vec<Pos>,
    pub tries: u32,
    /// The agent's `sighted` when it found them. They hold only while that is unchanged.
    pub sighted: Option<u64>,
}

impl Settings {
    /// Whether a crowd is to move it, once it has a place in one.
    #[inline]
    pub(super) fn is_reserved(&self) -> bool {
        self.walks && self.body.is_some()
    }
}

/// Makes a fresh walker for each order.
#[derive(Clone)]
pub(crate) struct WalkerFactory(pub Arc<dyn Fn() -> Box<dyn Walker> + Send + Sync>);

impl PartialEq for WalkerFactory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for WalkerFactory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WalkerFactory")
    }
}

/// The fields that every step reads come first, to share cache lines.
#[derive(Debug)]
#[repr(C)]
pub(super) struct Agent {
    pub position: Position,
    /// The move that it is making, unless a crowd is moving it.
    pub stride: Option<Stride>,
    /// In tiles a second. Never negative or NaN.
    pub speed: f32,
    /// The seconds of this frame that it has yet to spend.
    pub time: f32,
    /// While it is coasting, the time that its stride and its position stand for.
    pub coasted_until: Option<f64>,
    /// In the plane: its velocity on that course, if a crowd is moving it. A round agent that has yet to
    /// get its mover keeps its velocity in the world here.
    pub drift: Vec2,
    /// The frame in which it was last looked at.
    frame: u32,
    phase: Phase,
    /// Whether it has a route that the game has yet to be told of.
    pub is_unannounced: bool,
    /// Whether the next frame must look at more than its stride.
    pub is_alert: bool,
    /// Whether its walker has had its least share of work in this frame.
    pub has_thought: bool,
    /// The engine's name for it.
    pub name: Id,
    pub settings: Settings,
    pub member: Option<MemberId>,
    pub mover: Option<MoverId>,
    /// The state of its map that its nodes belong to.
    pub generation: Option<Revision>,
    /// The last tile reported. `None` between journeys, since a journey's start is not entered.
    pub entered: Option<Node>,
    /// The link that it has reported entering, and not yet left.
    pub crossing: Option<Id>,
    pub is_blocked: bool,
    /// What its next step waits for.
    pub barrier: Option<Barrier>,
    /// Whether it is listed for the next plan, and in the outbox, and whether with a new path.
    pub is_due: bool,
    pub is_changed: bool,
    pub has_new_path: bool,
    pub route: Option<Route>,

    /// The changes that its routes have been checked against.
    pub read: Cursor,
    /// Routes to the waypoints after this one. `None` stands for a leg that has none.
    pub legs: VecDeque<Option<Route>>,
    /// Whether it is to go to the centre of its tile once it has been placed.
    pub must_settle: bool,

    pub order: Option<Order>,
    pub algorithm: Algorithm,
    pub walker: Option<WalkerFactory>,
    pub walk: Option<Box<Walk>>,
    /// What its order asks now. `None` while that has yet to be worked out.
    pub query: Option<Arc<Query>>,
    /// Whether what it chases has moved since then.
    pub has_target_moved: bool,
    /// For an order to end in sight of something: how things stood there, and which of its candidates it is weighing.
    pub sighted: Option<u64>,
    pub shortlist: Shortlist,
    pub taken: TakenPositions,
    /// For an order with targets to choose from: the frame in which it last looked them up.
    pub surveyed_in: u32,
    /// Where it last lifted its fog from, and how things stood there.
    pub last_view: Option<(Pos, SightStamp)>,
    /// The cost that it may still spend in this turn, unless its crowd keeps that.
    pub allowance: f32,
    /// How many waypoints in a row it has got no nearer to.
    pub futile_legs: usize,
    pub has_taken_shortcut: bool,
    /// The doors that have shut across its route on this journey, each with the time at which it did.
    pub shut_doors: Vec<(Pos, f64)>,
    /// The game's time before which it looks for no shortcut.
    pub no_shortcut_until: f64,
    /// The tiles that its last search visited, if those are being recorded.
    pub visited: Vec<Pos>,

    /// For a round agent: how far its mover's point is from its own, what it is bound for, and the
    /// seconds that it has spent in a link.
    pub middle: Vec2,
    pub target: Target,
    pub time_in_link: f32,
}

impl Agent {
    pub fn new(name: Id, settings: Settings, read: Cursor) -> Self {
        Self {
            position: Position::default(),
            stride: None,
            speed: 0.0,
            time: 0.0,
            coasted_until: None,
            drift: Vec2::ZERO,
            frame: 0,
            phase: Phase::Idle,
            is_unannounced: false,
            is_alert: false,
            has_thought: false,
            name,
            settings,
            member: None,
            mover: None,
            middle: Vec2::ZERO,
            target: Target {
                point: Vec2::NAN,
                velocity: Vec2::ZERO,
                radius: 0.0,
                seen_at: 0.0,
            },
            time_in_link: 0.0,
            generation: None,
            read,
            route: None,
            legs: VecDeque::new(),
            entered: None,
            crossing: None,
            is_blocked: false,
            barrier: None,
            sighted: None,
            shortlist: Shortlist::default(),
            taken: TakenPositions::default(),
            surveyed_in: 0,
            last_view: None,
            allowance: 0.0,
            must_settle: false,
            order: None,
            algorithm: Algorithm::Auto,
            walker: None,
            walk: None,
            query: None,
            has_target_moved: false,
            futile_legs: 0,
            has_taken_shortcut: false,
            shut_doors: Vec::new(),
            no_shortcut_until: 0.0,
            visited: Vec::new(),
            is_due: false,
            is_changed: false,
            has_new_path: false,
        }
    }

    /// Whether it has a place in a crowd, and that moves it.
    #[inline]
    pub fn is_moved_by_crowd(&self) -> bool {
        self.settings.walks && self.member.is_some()
    }

    pub fn has_walker(&self) -> bool {
        self.walker.is_some() || self.algorithm.is_walker()
    }

    /// Hints that it is about to end a step.
    #[inline]
    pub fn prefetch(&self) {
        fn hint<T>(field: &T) {
            prefetch_index(std::slice::from_ref(field), 0);
        }
        hint(&self.position);
        hint(&self.stride);
        hint(&self.speed);
        hint(&self.settings);
        hint(&self.entered);
        hint(&self.route);
        hint(&self.read);
    }

    #[inline]
    pub fn phase(&self) -> Phase {
        self.phase
    }
}

/// What all agents share.
#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub queue: RequestQueue,
    pub crowds: Crowds,
    pub swarms: Swarms,
    pub turns: TurnBasedMaps,
    pub claims: Claims,
    pub outbox: Outbox,
    /// The fields that agents have wanted to flee from since the last plan, each with the index of a profile.
    pub(super) fled: BTreeSet<(Id, usize)>,
    /// Agents that the next plan must look at, and those that have a body and no place in a crowd.
    pub(super) due: Vec<AgentId>,
    pub(super) unseated: Vec<AgentId>,
    /// The seconds of all frames so far, and for each agent the time at which it next needs one.
    pub(super) clock: f64,
    pub(super) alarms: SecondaryMap<AgentId, f64>,
    /// The number, the start and the length of this frame, and the work that walkers may still do in it.
    pub(super) frame: u32,
    pub(super) frame_start: f64,
    pub(super) seconds: f32,
    pub(super) walker_work: u64,
}

/// One agent, with all that it may read and change.
pub(crate) struct AgentMut<'a> {
    pub(super) id: AgentId,
    pub(super) agent: &'a mut Agent,
    pub(super) world: &'a World,
    pub(super) fields: &'a Fields,
    pub(super) shared: &'a mut Shared,
}

impl<'a> AgentMut<'a> {
    #[inline]
    pub(super) fn new(
        id: AgentId,
        agent: &'a mut Agent,
        world: &'a World,
        fields: &'a Fields,
        shared: &'a mut Shared,
    ) -> Self {
        agent.catch_up(shared.clock);
        if let Some(id) = agent.mover
            && let Some(on_map) = shared.swarms.0.get(&agent.settings.map)
        {
            let mover = &on_map.swarm[id];
            agent
                .position
                .follow(mover.point - agent.middle, mover.velocity);
        }
        if std::mem::replace(&mut agent.frame, shared.frame) != shared.frame && agent.settings.walks
        {
            agent.drift_until(shared.frame_start);
            agent.position.start_frame();
            agent.has_thought = false;
        }
        Self {
            id,
            agent,
            world,
            fields,
            shared,
        }
    }
}

/// The changes of phase.
impl AgentMut<'_> {
    /// Any phase to `Replanning` or `Planning`, unless the agent is already doing just that. With
    /// `hold`, an agent that is between steps stays on its tile until it is answered.
    pub fn give_order(&mut self, mut order: Order, hold: bool) {
        self.carry_choice_over(&mut order);
        if let Aim::Field { field, flee: true } = order.aim {
            self.note_flight(field);
        }
        let agent = &mut *self.agent;
        let is_reusable = agent.route.as_ref().is_some_and(Route::is_reusable);
        if agent.phase == Phase::Moving && is_reusable && agent.order.as_ref() == Some(&order) {
            agent.is_unannounced = true;
            return self.wake();
        }
        agent.futile_legs = 0;
        agent.has_taken_shortcut = false;
        agent.shut_doors.clear();
        self.replace_order(Some(order));
        self.forget_query();
        if let Some(mover) = self.mover_mut() {
            mover.start_afresh();
            mover.forget_goal();
        }
        if hold && self.agent.settings.disc.is_none() && self.stride().is_none() {
            self.agent.position.point += self.inset();
            self.stand();
        } else {
            self.replan();
        }
    }

    /// Any phase to `Idle`.
    pub fn withdraw_order(&mut self) {
        if self.agent.order.is_some() {
            self.replace_order(None);
            self.forget_query();
            self.halt(Phase::Idle);
        }
    }

    /// `Planning` to the end that a saved game had come to, with no event.
    pub fn restore(&mut self, phase: Phase) {
        if self.agent.phase == Phase::Planning && matches!(phase, Phase::Arrived | Phase::Failed(_))
        {
            self.enter(phase);
        }
    }

    /// Asks again: `Moving` to `Replanning`, or any phase in which it stands to `Planning`.
    pub(super) fn replan(&mut self) {
        if !self.agent.phase.is_walking() {
            return self.stand();
        }
        if let Some(graph) = self.graph() {
            let steps = self.path().map(Path::steps);
            self.with_route(|route| route.stop_before_links(graph.grid()));
            self.agent.has_new_path |= self.path().map(Path::steps) != steps;
        }
        self.enter(Phase::Replanning);
    }

    /// As [`replan`](Self::replan), for a route that is spoilt. If that is only on a later map, the
    /// agent goes on towards there meanwhile.
    pub(super) fn replace_route(&mut self) {
        match self.agent.route.as_ref().is_some_and(|it| it.leads_on) {
            true => self.enter(Phase::Replanning),
            false => self.replan(),
        }
    }

    /// Whether it is `Replanning`, and its old route may not take it to another map.
    pub(super) fn must_stay_on_map(&self) -> bool {
        let route = self.agent.route.as_ref();
        self.agent.phase == Phase::Replanning && route.is_none_or(|it| it.beyond.is_empty())
    }

    /// Any phase to `Planning`. A stride under way is kept, and waits.
    pub(super) fn stand(&mut self) {
        self.drop_route();
        self.enter(Phase::Planning);
    }

    /// `Replanning` to `Moving`, because the route that it has will do.
    pub(super) fn keep_route(&mut self) {
        self.agent.is_unannounced = true;
        self.shared.queue.cancel(self.id);
        self.enter(Phase::Moving);
    }

    /// Any phase to `Moving`. `stride` leads onto the route.
    pub(super) fn set_out(
        &mut self,
        graph: GraphView,
        mut route: Route,
        mut stride: Option<Stride>,
    ) {
        let grid = graph.grid();
        let first_link = self
            .link_ahead(graph, &route, &route.path)
            .filter(|_| stride.is_none());
        let is_over_link = self
            .member()
            .and_then(|member| member.transit)
            .is_some_and(|transit| transit.stride.is_link);
        let committed = self.committed_stride(graph);
        let agent = &mut *self.agent;
        if first_link.is_some_and(|link| agent.crossing == Some(link.id)) {
            // A crossing that is under way goes on where it was.
            stride = agent.stride;
            if let (Some(_), Some(edge)) = (stride, route.path.next_edge(grid)) {
                route.path.advance(grid, edge);
            }
        } else if !is_over_link {
            agent.crossing = None;
        }
        if agent.settings.disc.is_some() {
            stride = None;
        }
        let stride = committed.or(stride);
        let is_futile = route.shortfall.is_some() && route.path.steps() + route.steps_beyond() == 0;
        agent.futile_legs = if is_futile { agent.futile_legs + 1 } else { 0 };
        agent.stride = stride;
        agent.barrier.take_if(|_| stride.is_some());
        let has_other_end = agent.route.as_ref().is_none_or(|old| old.end != route.end);
        agent.route = Some(route);
        agent.is_unannounced = true;
        agent.has_new_path = true;
        self.shared.queue.cancel(self.id);
        self.enter(Phase::Moving);
        self.lend_path(graph);
        self.note_start(graph);
        if let Some(mover) = self.mover_mut() {
            mover.stop_resting();
            if has_other_end {
                mover.forget_goal();
            }
        }
    }

    /// `Moving` to `Arrived`.
    pub(super) fn arrive(&mut self, tile: Pos, target: usize, crowded_out: bool) {
        self.agent.entered = None;
        self.agent.walk = None;
        self.agent.is_blocked = false;
        self.shared.queue.cancel(self.id);
        self.enter(Phase::Arrived);
        self.emit(Event::Arrived {
            tile,
            target,
            chosen: self.agent.order.as_ref().and_then(Order::entity),
            crowded_out,
        });
    }

    /// Any phase to `Failed` or, if the map is only not there yet, to `Waiting`. One that has chosen a
    /// target chooses again instead.
    pub(super) fn fail(&mut self, mut reason: NavError) {
        if matches!(reason, NavError::NoPath(_)) && self.accept_taken_positions() {
            return;
        }
        if reason != NavError::MapNotReady && self.give_up_choice() {
            return;
        }
        if matches!(reason, NavError::NoPath(_)) && self.agent.shortlist.move_on() {
            self.forget_query();
            if !matches!(self.agent.phase, Phase::Failed(_)) {
                self.replan();
            }
            return;
        }
        let is_cut_off = matches!(
            reason,
            NavError::NoPath(NoPath::Unreachable | NoPath::NoGoal | NoPath::GoalBlocked)
        );
        if is_cut_off && self.is_exploring() {
            reason = NavError::AllExplored;
        }
        let phase = if reason == NavError::MapNotReady {
            Phase::Waiting
        } else {
            Phase::Failed(reason)
        };
        if phase != self.agent.phase {
            self.halt(phase);
            if phase != Phase::Waiting {
                self.emit(Event::Failed(reason));
            }
        }
    }

    /// Drops all that it was doing, and sends it to the centre of its tile.
    fn halt(&mut self, phase: Phase) {
        let is_under_way = self.agent.stride.is_some() || self.agent.phase.is_walking();
        self.agent.position.point += self.inset();
        self.drop_route();
        self.agent.walk = None;
        self.agent.crossing = None;
        self.agent.futile_legs = 0;
        self.shared.queue.cancel(self.id);
        self.enter(phase);
        if is_under_way {
            self.settle();
        }
        if self.stride().is_none() {
            self.agent.entered = None;
        }
    }

    fn enter(&mut self, phase: Phase) {
        self.agent.phase = phase;
        self.alert();
        self.touch();
        self.wake();
    }
}
