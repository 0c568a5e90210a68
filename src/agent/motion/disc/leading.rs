//! Choosing the point that a round agent's mover heads for.

use glam::Vec2;

use super::closing::{Approach, Closing, site_key};
use super::marks::{Mark, Marks, STEPS_IN_SIGHT, marks};
use super::obstruction;
use super::pilot::{Pilot, Purpose, RETRY};
use super::target::Target;
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::agent::motion::Progress;
use crate::agent::replan::Reason;
use crate::grid::{Barrier, Node, Wrap};
use crate::planner::{Method, Order, Pursuit, Route};
use crate::steering::{CHASE_SLACK, Errand, Lead, Standing, Stop, crowd_radius, line_cost};
use crate::world::Path;

/// How a mover is led. Distances are in steps, and times in seconds.
struct Tuning {
    /// How near the agent must come to a waypoint or a link: just inside the tile.
    near: f32,
    /// How near it must come to the tile before a door. It knocks before it has stopped.
    near_door: f32,
    /// How much each second of being held up adds to `near` and `near_door`, so that a crowd need not queue for one point.
    leeway_per_second: f32,
    /// An agent that has got no nearer for this long is blocked. A queue at a gate moves sooner.
    blocked_after: f32,
    /// An agent that its resting fellows have held up for this long stops behind them. At its site, it
    /// also stops if anything else has held it up for three times as long.
    queues_after: f32,
    /// An agent that has no way round some standers stops once it has been held up for this long.
    gives_up_after: f32,
    /// How many times an agent may push its way back to its place. Each return may push other agents off their places.
    max_returns: u32,
    /// Agents within this distance count as one crowd at a waypoint.
    throng: f32,
}

const TUNING: Tuning = Tuning {
    near: 0.45,
    near_door: 0.75,
    leeway_per_second: 0.5,
    blocked_after: 5.0,
    queues_after: 0.4,
    gives_up_after: 1.5,
    max_returns: 3,
    throng: 8.0,
};

/// Special sites. All agents that wait for a door share `DOORS`, since a wide gate may be several doors. All agents that
/// standers block completely share `SHUT_OUT`.
const DOORS: u32 = u32::MAX;
const SHUT_OUT: u32 = u32::MAX - 1;

pub(super) struct Leader<'a, 'g> {
    pub pilot: Pilot<'a, 'g>,
    pub path: &'a mut Path,
    pub target: Target,
    pub approach: &'a mut Approach,
}

impl Leader<'_, '_> {
    /// `point` is in the plane of the agent's own graph.
    fn wait_at(&mut self, point: Vec2, beyond: f32) -> Progress {
        self.pilot.head_for(Lead {
            point: point + self.pilot.ground.graph.middle(),
            beyond,
            stop: Stop::Wait,
        });
        Progress::Underway
    }

    fn stand(&mut self) -> Progress {
        self.pilot.stand();
        Progress::Underway
    }

    /// Advances the path to match the mover's position, and gives the mover its next lead. `own` is the agent's tile.
    pub fn lead(&mut self, own: Option<Node>) -> Progress {
        let Ground { journey, graph, .. } = *self.pilot.ground;
        let Some(own) = own else {
            return self.cross_seam();
        };
        if journey.phase.is_walking() && self.path.next() == Some(own) {
            self.pass(1);
        }
        if journey.phase.is_walking() && self.pilot.ground.signals.entered != Some(own) {
            return Progress::Entered(own);
        }
        let site = match self.close_in(own) {
            Ok(progress) => return progress,
            Err(site) => site,
        };
        let (Some(route), true) = (&journey.route, journey.phase.is_walking()) else {
            return self.stay(site);
        };
        if self.pilot.mover().is_at_rest() && journey.phase == Phase::Moving {
            if self.is_following() && (site.is_some() || self.pilot.mover().is_crowded_out()) {
                self.pilot.queue(
                    graph.shape().centre(self.path.end()) + graph.middle(),
                    CHASE_SLACK,
                );
            }
            return self.come_to_rest(own, false);
        }
        if self.pilot.bypass.end(Purpose::Target).is_some() {
            self.pilot.bypass.forget();
        }
        self.path.prefetch_stretch(graph.grid(), STEPS_IN_SIGHT);
        let is_kept_out = self.pilot.bypass.is_shut_out && self.pilot.mover().keeps_vigil();
        let is_blocked = is_kept_out || self.pilot.mover().stalled() > TUNING.blocked_after;
        self.pilot.ground.set_blocked(is_blocked, None);
        let mut marks = self.marks();
        let barrier = self.barrier_after(marks.len() - 1);
        if let Method::Given(_) = route.query.method {
            // The agent heads for the tile after its own, so that it cuts no corner.
            let is_behind = self.path.previous().is_some_and(|(node, _)| node == own);
            marks.truncate(if is_behind { 1 } else { 2 });
        }
        let errand = self.errand(site, barrier);
        self.pilot.set_errand(errand);
        let Some(aim) = self.furthest_in_sight(route, own, &marks) else {
            return self.lose_sight_of(marks[0].point);
        };
        let passed = self.pass_nearest(&marks[..=aim]);
        if let Some(progress) = self.queue(own, (aim - passed, marks[aim]), site.is_some(), barrier)
        {
            return progress;
        }
        self.lead_to(route, own, &marks[passed..], aim - passed)
    }

    /// Leads an agent that is at its target. Otherwise returns `Err`, with the site at which the agent has found no place, if
    /// any.
    #[inline]
    fn close_in(&mut self, own: Node) -> Result<Progress, Option<u32>> {
        let journey = self.pilot.ground.journey;
        let closing = (self.approach).close_in(&mut self.pilot, &self.target, self.path, own);
        let progress = match closing {
            Closing::NotYet => {
                self.approach.leave(&mut self.pilot);
                return Err(None);
            }
            Closing::Placeless(site) => {
                self.pilot.quarry.1 = 0.0;
                return Err(Some(site));
            }
            Closing::There { has_caught_up } if journey.phase == Phase::Moving => {
                return Ok(self.come_to_rest(own, has_caught_up));
            }
            // The game hears when a follower that had to wait, or has been thrown back, is in its place.
            Closing::Underway
                if journey.phase == Phase::Arrived
                    && self.approach.post.is_moving_in
                    && self.is_following() =>
            {
                Progress::Replan(Reason::LostPlace)
            }
            _ => Progress::Underway,
        };
        let is_blocked = self.pilot.mover().stalled() > TUNING.blocked_after;
        self.pilot.ground.set_blocked(is_blocked, None);
        // The agent will need the route if it has to leave the site, so keep the route up to date.
        if journey.route.is_some() {
            self.pass_nearest(&self.marks());
        }
        Ok(progress)
    }

    fn is_following(&self) -> bool {
        self.pilot
            .ground
            .task
            .order
            .as_ref()
            .is_some_and(Order::is_moving)
    }

    /// For an agent that has no route to walk, and no place.
    fn stay(&mut self, site: Option<u32>) -> Progress {
        let (phase, mover) = (self.pilot.ground.journey.phase, self.pilot.mover_mut());
        let (has_room, is_waiting) = (mover.take_room(), mover.keeps_vigil());
        mover.errand.standing = match (is_waiting, site) {
            (true, Some(_)) => Standing::Closing,
            (true, None) => Standing::Chasing,
            (false, _) => Standing::Loose,
        };
        let has_lost_place = site.is_some() && !is_waiting && self.approach.post.is_full;
        if phase == Phase::Arrived && self.is_following() && (has_room || has_lost_place) {
            return Progress::Replan(Reason::LostPlace);
        }
        if phase == Phase::Arrived && !self.is_following() && self.go_home() {
            return Progress::Underway;
        }
        self.stand()
    }

    /// Leads an agent back to its place, if it has made room and cannot get back by itself. Returns whether it is on its way.
    fn go_home(&mut self) -> bool {
        let mover = self.pilot.mover_mut();
        let Some(home) = mover.take_home() else {
            return false;
        };
        let (point, is_held_up) = (mover.point, mover.stalled() > TUNING.gives_up_after);
        self.approach.returns += u32::from(!mover.is_led());
        if is_held_up || self.approach.returns > TUNING.max_returns {
            return false;
        }
        let lead = Lead {
            point: home,
            beyond: 0.0,
            stop: Stop::At(home),
        };
        let is_straight = self.pilot.is_clear(home) && self.pilot.line_cost(point, home).is_some();
        self.pilot
            .go(lead, is_straight, |_| vec![(home, 0.0).into()]);
        true
    }

    /// What an agent that follows its route is after.
    #[inline]
    fn errand(&self, site: Option<u32>, barrier: Option<Barrier>) -> Errand {
        let (site, standing) = match (barrier, site, self.pilot.ground.task.entity()) {
            (Some(Barrier::Door(_)), ..) => (DOORS, Standing::Queueing),
            (_, Some(site), _) => (site, Standing::Closing),
            _ if self.pilot.bypass.is_shut_out => (SHUT_OUT, Standing::Queueing),
            (.., Some(target)) => (site_key(target), Standing::Chasing),
            _ => (self.path.end(), Standing::Loose),
        };
        Errand { site, standing }
    }

    /// Stops an agent that has come up against its resting fellows, or is first at a door.
    #[inline]
    fn queue(
        &mut self,
        own: Node,
        (aim, mark): (usize, Mark),
        is_at_site: bool,
        barrier: Option<Barrier>,
    ) -> Option<Progress> {
        let mover = self.pilot.mover();
        if mover.errand.standing == Standing::Loose || mover.errand.site == SHUT_OUT {
            return None;
        }
        let point = mark.point + self.pilot.ground.graph.middle();
        let is_held = mover.is_queueing() && mover.stalled() > TUNING.queues_after;
        if mover.errand.site == DOORS {
            let is_there = self.barrier_after(aim).is_some() && point.distance(mover.point) < 0.1;
            if !(is_held || is_there || mover.keeps_vigil()) {
                return None;
            }
            self.pilot.ground.set_barrier(barrier);
            self.pilot.queue(point, TUNING.near_door);
            self.pilot.look_again_in(f64::from(TUNING.queues_after));
            return Some(Progress::Underway);
        }
        let has_stopped = mover.keeps_vigil() || mover.stalled() > 3.0 * TUNING.queues_after;
        let is_shut_out = is_at_site && has_stopped;
        let is_still = self.target.velocity.length() < super::closing::SLOW;
        if !((is_held || is_shut_out)
            && is_still
            && self.pilot.ground.journey.phase == Phase::Moving)
        {
            return None;
        }
        self.pilot.queue(point, CHASE_SLACK);
        Some(self.come_to_rest(own, true))
    }

    /// Handles an agent whose point is off the map. This happens to a wide agent while its disc lies over an edge that wraps.
    fn cross_seam(&mut self) -> Progress {
        let Ground { graph, journey, .. } = *self.pilot.ground;
        let (shape, under) = (
            graph.shape(),
            graph.shape().node_under(self.pilot.mover().point),
        );
        let Some(under) =
            under.filter(|_| journey.phase.is_walking() && shape.wrap() != Wrap::None)
        else {
            return self.stand();
        };
        let ahead = self.path.node_after(2).unwrap_or(self.path.end());
        let by = shape.shortest_line(shape.pos(under), shape.pos(ahead));
        self.wait_at(
            shape.centre(under) + shape.layout().embed(by),
            self.path.length_left(),
        )
    }

    fn marks(&self) -> Marks {
        marks(self.path, self.pilot.ground.graph.grid(), STEPS_IN_SIGHT)
    }

    /// The barrier, if any, on the step that follows the next `steps` steps of the path.
    #[inline]
    fn barrier_after(&self, steps: usize) -> Option<Barrier> {
        let grid = self.pilot.ground.graph.grid();
        if steps == self.path.steps() {
            return self.pilot.ground.barrier_beyond();
        }
        grid.barriers_revision()?;
        grid.barrier_of(self.path.edges(grid).nth(steps)??)
    }

    /// The index of a mark that the agent can head straight for: the furthest mark that a few tries can find.
    fn furthest_in_sight(&self, route: &Route, own: Node, marks: &[Mark]) -> Option<usize> {
        let Ground {
            graph,
            ref position,
            ..
        } = *self.pilot.ground;
        let (grid, point, terms) = (
            graph.grid(),
            position.point,
            route.query.terms_on(graph.map),
        );
        let to_path =
            grid.cell(own).cost.get().unwrap_or(1.0) * (point.distance(marks[0].point) + 0.5);
        let is_in_sight = |&nth: &usize| {
            let Mark { node, cost, .. } = marks[nth];
            // The next step is legal from the agent's own tile even if it cuts a corner.
            node == own
                || (nth > 0 && marks[nth - 1].node == own)
                || line_cost(grid, (own, point), node, terms)
                    .is_some_and(|it| nth <= 1 || it <= cost + to_path)
        };
        let last = marks.len() - 1;
        let nearer = [9, 6, 4, 3, 2, 1, 0].into_iter().filter(|&it| it < last);
        std::iter::once(last).chain(nearer).find(is_in_sight)
    }

    /// For an agent that has been pushed out of sight of its path, or is on a detour that leads there.
    fn lose_sight_of(&mut self, last_seen: Vec2) -> Progress {
        if self.pilot.follow_bypass(Stop::Wait) {
            return Progress::Underway;
        }
        if last_seen.distance(self.pilot.ground.position.point) < 3.0 {
            self.wait_at(last_seen, self.path.length_left());
        } else {
            self.stand();
        }
        match self.pilot.ground.journey.phase {
            Phase::Moving => Progress::Replan(Reason::RouteSpoilt),
            _ => Progress::Underway,
        }
    }

    /// Moves the path's cursor on.
    fn pass(&mut self, steps: usize) {
        let ground = &mut *self.pilot.ground;
        for _ in 0..steps {
            self.path.skip(ground.graph.grid());
            ground.signals.touch(ground.shared);
        }
    }

    /// Moves the path's cursor to the mark that is nearest to the agent, and returns that mark's index.
    fn pass_nearest(&mut self, marks: &[Mark]) -> usize {
        let point = self.pilot.ground.position.point;
        let distance = |nth: &usize| marks[*nth].point.distance_squared(point).to_bits();
        let nearest = (0..marks.len()).min_by_key(distance).unwrap_or(0);
        self.pass(nearest);
        nearest
    }

    /// Leads the mover to `marks[aim]`, or deals with what comes after the last mark.
    fn lead_to(&mut self, route: &Route, own: Node, marks: &[Mark], aim: usize) -> Progress {
        let graph = self.pilot.ground.graph;
        let (grid, mark) = (graph.grid(), marks[aim]);
        let (is_last, stop) = (aim == self.path.steps(), self.stop_at(route));
        let short_end = self.pilot.bypass.end(Purpose::Substitute);
        let mover = self.pilot.mover();
        let gap = mover
            .point
            .distance(short_end.unwrap_or(mark.point + graph.middle()))
            - TUNING.leeway_per_second * mover.stalled();
        let barrier = self.barrier_after(aim);
        // An agent that has reported the door is still waiting for it, even after being pushed back.
        let is_waiting = gap < TUNING.near_door || self.pilot.ground.signals.barrier == barrier;
        self.pilot
            .ground
            .set_barrier(if is_waiting { barrier } else { None });
        let is_at_link = route.next_link().is_some() && self.path.steps() == 0;
        let is_at_waypoint = is_last && stop == Stop::Never;
        let near = if is_at_waypoint {
            self.waypoint_radius(gap)
        } else {
            TUNING.near
        };
        if gap < near && barrier.is_none() && (is_at_link || is_at_waypoint) {
            self.pass(aim);
            self.pilot.bypass.forget();
            self.pilot.mover_mut().start_afresh();
            if is_at_link {
                self.stand();
            }
            self.pilot.ground.signals.alert(self.pilot.ground.shared);
            return Progress::BetweenSteps;
        }
        // On the tile of a link, the length after the link is left out, so that the mover brakes.
        let on_path = if is_last {
            0.0
        } else {
            self.path.length_after(grid, aim).max(0.1)
        };
        let mut lead = Lead {
            point: mark.point + graph.middle(),
            beyond: on_path
                + if is_at_link {
                    0.0
                } else {
                    route.length_beyond()
                },
            stop,
        };
        if barrier.is_some() {
            lead = Lead {
                point: graph.shape().centre(mark.node) + graph.middle(),
                beyond: 0.0,
                stop: Stop::Wait,
            };
        } else if let (Stop::At(goal), true) = (stop, is_last) {
            lead.point = goal;
        } else if marks.len() == 1
            && own == mark.node
            && let Some(dir) = self.path.next_edge(grid).and_then(|it| it.dir)
        {
            // The next step is over an edge that wraps.
            lead.point += grid.layout().step_vector(dir);
        }
        self.go(route, lead)
    }

    /// Leads the mover on, round any standers.
    #[inline]
    fn go(&mut self, route: &Route, lead: Lead) -> Progress {
        let is_straight = self.pilot.is_clear(lead.point);
        let is_waiting = self.pilot.bypass.is_shut_out && self.pilot.mover().keeps_vigil();
        let may_fall_short = route.next_link().is_none();
        let path = &*self.path;
        (self.pilot).go(lead, is_straight, |it| {
            obstruction::exits(it, path, lead, may_fall_short)
        });
        if !self.pilot.bypass.is_shut_out {
            return Progress::Underway;
        }
        self.pilot.mover_mut().forget_goal();
        if is_waiting || self.pilot.mover().stalled() > TUNING.gives_up_after {
            self.pilot.queue(lead.point, f32::INFINITY);
            self.pilot.look_again_in(RETRY / 4.0);
        }
        obstruction::ask_bodies(&mut self.pilot, path);
        if obstruction::list_tiles(&mut self.pilot, route) {
            return Progress::Replan(Reason::RouteSpoilt);
        }
        Progress::Underway
    }

    /// How near the agent must come to its waypoint. A crowd passes the waypoint together, not one agent at a time.
    fn waypoint_radius(&self, gap: f32) -> f32 {
        if gap > TUNING.throng || !self.pilot.mover().has_company() {
            return TUNING.near;
        }
        let throng =
            (self.pilot.on_map().swarm).throng_round(self.pilot.berth.mover, TUNING.throng);
        crowd_radius(throng).max(TUNING.near)
    }

    /// What the mover is to do at the end of the path.
    fn stop_at(&self, route: &Route) -> Stop {
        let Ground {
            task,
            journey,
            graph,
            ..
        } = *self.pilot.ground;
        let (Some(order), Phase::Moving, None) = (&task.order, journey.phase, route.next_link())
        else {
            return Stop::Wait;
        };
        if order.goes_on() || route.query.method == Method::Walker {
            return Stop::Never;
        }
        let is_exact = route.shortfall.is_none()
            && order.options.ends_on_target()
            && order.aim.point(graph.geometry.projection).is_some();
        if is_exact && self.target.point.is_finite() {
            return Stop::At(self.target.point);
        }
        Stop::At(graph.shape().centre(self.path.end()) + graph.middle())
    }

    fn come_to_rest(&mut self, on: Node, has_caught_up: bool) -> Progress {
        *self.path = Path::staying(on);
        Progress::AtRest { on, has_caught_up }
    }
}
