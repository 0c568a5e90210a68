//! Choosing the point that a round agent's mover heads for.

use glam::Vec2;
use smallvec::SmallVec;

use super::target::Target;
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::agent::motion::Progress;
use crate::agent::replan::Reason;
use crate::agent::swarms::Berth;
use crate::grid::{Edge, Node, cost_to_f64};
use crate::planner::{Method, Pursuit, Route};
use crate::search::Near;
use crate::steering::{CHASE_SLACK, Lead, Mover, Stop, line_cost, way_out};
use crate::world::Path;

/// How a mover is led. Distances are in steps, and times in seconds.
struct Tuning {
    /// How many steps of its path an agent may head straight past. Longer lines are seldom clear, and cost more to test.
    steps_in_sight: usize,
    /// How near the agent must come to a waypoint or a link: just inside the tile.
    near: f32,
    /// How near it must come to the tile before a door. It knocks before it has stopped.
    near_door: f32,
    /// What each second of being held up adds to those two, so that a throng need not queue for one point.
    leeway_per_second: f32,
    /// An agent that has got no nearer for this long is blocked. A queue at a gate moves sooner.
    blocked_after: f32,
    /// A chaser heads straight for a target that is in sight and at most this far beyond its place.
    direct_chase: f32,
    /// A chaser that others have held up for this long stops behind them. With nobody in front, it tries three times as long.
    queues_after: f32,
}

const TUNING: Tuning = Tuning {
    steps_in_sight: 14,
    near: 0.45,
    near_door: 0.75,
    leeway_per_second: 0.5,
    blocked_after: 5.0,
    direct_chase: 10.0,
    queues_after: 0.6,
};

/// A point of a path, as an agent may head for it.
#[derive(Clone, Copy, Debug)]
struct Mark {
    node: Node,
    point: Vec2,
    /// The cost from the path's cursor to there.
    cost: f32,
}

type Marks = SmallVec<[Mark; TUNING.steps_in_sight + 1]>;

pub(super) struct Leader<'a, 'g> {
    pub path: &'a mut Path,
    pub target: Target,
    pub berth: Berth,
    pub ground: &'a mut Ground<'g>,
}

impl Leader<'_, '_> {
    #[inline]
    fn mover(&mut self) -> &mut Mover {
        &mut self.ground.shared.swarms[self.berth]
    }

    /// `point` is in the plane of the agent's own graph.
    fn head_for(&mut self, point: Vec2, beyond: f32, stop: Stop) -> Progress {
        let point = point + self.ground.graph.middle();
        self.mover().set_lead(Some(Lead {
            point,
            beyond,
            stop,
        }));
        Progress::Underway
    }

    fn stand(&mut self) -> Progress {
        self.mover().set_lead(None);
        Progress::Underway
    }

    /// Brings the path into line with where the mover is, and leads that on. `own` is the agent's tile.
    pub fn lead(&mut self, own: Option<Node>) -> Progress {
        let (journey, grid) = (self.ground.journey, self.ground.graph.grid());
        if let Phase::Failed(_) = journey.phase {
            return self.leave_tight_spot();
        }
        let Some(own) = own else { return self.stand() };
        if journey.phase.is_walking() && self.path.next() == Some(own) {
            self.pass(1);
        }
        if journey.phase.is_walking() && self.ground.signals.entered != Some(own) {
            return Progress::Entered(own);
        }
        if let Some(progress) = self.chase_directly(own) {
            return progress;
        }
        let (Some(route), true) = (&journey.route, journey.phase.is_walking()) else {
            return self.stand();
        };
        if self.mover().is_at_rest() && journey.phase == Phase::Moving {
            return self.come_to_rest(own, false);
        }
        self.path.prefetch_stretch(grid, TUNING.steps_in_sight);
        let stalled = self.mover().stalled();
        self.ground
            .set_blocked(stalled > TUNING.blocked_after, None);
        let mut marks = self.marks();
        if let Method::Given(_) = route.query.method {
            // The agent heads for the tile after its own, so that it cuts no corner.
            let is_behind = self.path.previous().is_some_and(|(node, _)| node == own);
            marks.truncate(if is_behind { 1 } else { 2 });
        }
        let Some(aim) = self.furthest_in_sight(route, own, &marks) else {
            return self.lose_sight_of(marks[0].point);
        };
        let passed = self.pass_nearest(&marks[..=aim]);
        self.lead_to(route, own, &marks[passed..], aim - passed)
    }

    /// A failed agent on a tile that it does not fit goes to a tile that it does, and asks again from there.
    fn leave_tight_spot(&mut self) -> Progress {
        let (grid, point) = (self.ground.graph.grid(), self.ground.position.point);
        let tight = grid
            .shape()
            .node_under(point)
            .filter(|&it| !grid.cell(it).is_open());
        if let Some(out) = tight.and_then(|it| way_out(grid, it, point)) {
            return self.head_for(out, 0.0, Stop::Wait);
        }
        let has_got_out = self.mover().is_led();
        self.stand();
        if has_got_out {
            Progress::Replan(Reason::Displaced)
        } else {
            Progress::Underway
        }
    }

    /// The path's cursor, and the points after that up to a barrier or an edge that wraps.
    fn marks(&self) -> Marks {
        let (grid, shape) = (self.ground.graph.grid(), self.ground.graph.shape());
        let (node, mut cost) = (self.path.at, 0);
        let mut marks = Marks::from_elem(
            Mark {
                node,
                point: shape.centre(node),
                cost: 0.0,
            },
            1,
        );
        let is_plain = |it: &Edge| {
            shape.centre(it.from).distance(shape.centre(it.to)) < 1.5
                && grid.barrier_of(*it).is_none()
        };
        let steps = self.path.edges(grid).take(TUNING.steps_in_sight);
        let mut waymarks = self.path.waymarks();
        marks.extend(steps.map_while(|it| it.filter(is_plain)).map(|edge| {
            cost += edge.cost;
            let point = waymarks
                .next()
                .map_or_else(|| shape.centre(edge.to), |it| it.point);
            Mark {
                node: edge.to,
                point,
                cost: cost_to_f64(cost) as f32,
            }
        }));
        marks
    }

    /// The index of a mark that the agent can head straight for, as far on as a few tries can find.
    fn furthest_in_sight(&self, route: &Route, own: Node, marks: &[Mark]) -> Option<usize> {
        let (grid, point) = (self.ground.graph.grid(), self.ground.position.point);
        let terms = route.query.terms_on(self.ground.graph.map);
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

    /// For an agent that has been pushed out of sight of its path.
    fn lose_sight_of(&mut self, last_seen: Vec2) -> Progress {
        if last_seen.distance(self.ground.position.point) < 3.0 {
            self.head_for(last_seen, self.path.length_left(), Stop::Wait);
        } else {
            self.stand();
        }
        match self.ground.journey.phase {
            Phase::Moving => Progress::Replan(Reason::RouteSpoilt),
            _ => Progress::Underway,
        }
    }

    /// Moves the path's cursor on.
    fn pass(&mut self, steps: usize) {
        for _ in 0..steps {
            self.path.skip(self.ground.graph.grid());
            self.ground.signals.touch(self.ground.shared);
        }
    }

    /// Moves the path's cursor to the mark that is nearest to the agent, and returns that mark's index.
    fn pass_nearest(&mut self, marks: &[Mark]) -> usize {
        let distance = |nth: &usize| {
            marks[*nth]
                .point
                .distance_squared(self.ground.position.point)
        };
        let nearest = (0..marks.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.pass(nearest.unwrap_or(0));
        nearest.unwrap_or(0)
    }

    /// Leads the mover to `marks[aim]`, or deals with what comes after the last mark.
    fn lead_to(&mut self, route: &Route, own: Node, marks: &[Mark], aim: usize) -> Progress {
        let (graph, grid, mark) = (self.ground.graph, self.ground.graph.grid(), marks[aim]);
        let (is_last, stop) = (aim == self.path.steps(), self.stop_at(route));
        let gap = self.ground.position.point.distance(mark.point)
            - TUNING.leeway_per_second * self.mover().stalled();
        let barrier = if is_last {
            self.ground.barrier_beyond()
        } else {
            (grid.barriers_revision())
                .and_then(|_| grid.barrier_of(self.path.edges(grid).nth(aim)??))
        };
        // An agent that has knocked is still waiting if it is pushed back.
        let is_waiting = gap < TUNING.near_door || self.ground.signals.barrier == barrier;
        self.ground
            .set_barrier(if is_waiting { barrier } else { None });
        if barrier.is_some() {
            return self.head_for(graph.shape().centre(mark.node), 0.0, Stop::Wait);
        }
        let is_at_link = route.next_link().is_some() && self.path.steps() == 0;
        if gap < TUNING.near && (is_at_link || (is_last && stop == Stop::Never)) {
            self.pass(aim);
            self.mover().start_afresh();
            if is_at_link {
                self.stand();
            }
            self.ground.signals.alert(self.ground.shared);
            return Progress::BetweenSteps;
        }
        let mut point = mark.point;
        if let (Stop::At(goal), true) = (stop, is_last) {
            point = goal - graph.middle();
        } else if let (Some(dir), true) = (
            self.path.next_edge(grid).and_then(|it| it.dir),
            marks.len() == 1 && own == mark.node,
        ) {
            // The next step is over an edge that wraps.
            point += grid.layout().step_vector(dir);
        }
        // On the tile of a link, the length after the link is left out, so that the mover brakes.
        let on_path = if is_last {
            0.0
        } else {
            self.path.length_after(grid, aim).max(0.1)
        };
        self.head_for(
            point,
            on_path
                + if is_at_link {
                    0.0
                } else {
                    route.length_beyond()
                },
            stop,
        )
    }

    /// What the mover is to do at the end of the path.
    fn stop_at(&self, route: &Route) -> Stop {
        let (Some(order), Phase::Moving, None) = (
            &self.ground.task.order,
            self.ground.journey.phase,
            route.next_link(),
        ) else {
            return Stop::Wait;
        };
        if order.aim.waypoint(1).is_some() || route.query.method == Method::Walker {
            return Stop::Never;
        }
        let is_exact = route.shortfall.is_none()
            && order.options.ends_on_target()
            && order.aim.point().is_some();
        if is_exact && self.target.point.is_finite() {
            return Stop::At(self.target.point);
        }
        Stop::At(self.ground.graph.shape().centre(self.path.end()) + self.ground.graph.middle())
    }

    fn come_to_rest(&mut self, on: Node, has_caught_up: bool) -> Progress {
        *self.path = Path::staying(on);
        Progress::AtRest { on, has_caught_up }
    }

    /// Follows an entity that is near and in sight, whatever the route and the phase. `None` if it cannot.
    fn chase_directly(&mut self, own: Node) -> Option<Progress> {
        let Ground {
            graph,
            task,
            journey,
            ..
        } = *self.ground;
        let (order, query, target) = (task.order.as_ref()?, task.query.as_deref()?, self.target);
        order.aim.entity()?;
        if order.options.in_sight.is_some()
            || query.map != graph.map
            || query.goal.targets.len() != 1
        {
            return None;
        }
        let touching = target.radius + self.mover().disc.radius * f32::from(target.radius > 0.0);
        let gap = match order.options.goal.near {
            Near::On => touching,
            Near::Beside => (touching + 0.1).max(1.0),
            Near::Within(steps) => touching.max(steps as f32),
        };
        let (point, there) = (self.ground.position.point, target.point - graph.middle());
        let distance = Some(there.distance(point)).filter(|&it| it < gap + TUNING.direct_chase)?;
        let cost = line_cost(
            graph.grid(),
            (own, point),
            graph.shape().node_under(there)?,
            &query.goal.terms,
        )?;
        let by_route = match &journey.route {
            Some(route) if journey.phase.is_walking() => route.cost_from(self.path, None),
            _ => 0,
        };
        let own_rate = graph.grid().cell(own).cost.get().unwrap_or(1.0);
        if cost > cost_to_f64(by_route) as f32 + own_rate * (gap + 3.0) {
            return None;
        }
        self.ground.set_barrier(None);
        let (mover, is_still) = (self.mover(), target.velocity == Vec2::ZERO);
        let patience = TUNING.queues_after * if mover.is_queueing() { 1.0 } else { 3.0 };
        let is_waiting = is_still && mover.keeps_vigil();
        // A chaser that keeps pace with a walking target has caught it up.
        let has_caught_up =
            is_waiting || distance < gap + 0.1 || (is_still && mover.stalled() > patience);
        if has_caught_up && is_still {
            mover.set_lead(None);
            if !is_waiting {
                mover.keep_vigil(target.point, gap + CHASE_SLACK);
            }
        } else {
            self.head_for(there, 0.0, Stop::Behind(gap, target.velocity));
        }
        if has_caught_up && journey.phase == Phase::Moving {
            return Some(self.come_to_rest(own, true));
        }
        // The route is only for when the agent loses sight of its target, so it is kept up to date.
        if journey.route.is_some() {
            self.pass_nearest(&self.marks());
        }
        Some(Progress::Underway)
    }
}
