//! Round agents, which a swarm moves. Each only tells its mover which point of its route to head for.

use glam::Vec2;

use super::Flow;
use crate::agent::state::{AgentMut, Phase};
use crate::grid::{Node, cost_to_f64};
use crate::planner::{Aim, Method, Priority, start_node};
use crate::search::Near;
use crate::steering::{CHASE_SLACK, Lead, Mover, Stop, line_cost, way_out};
use crate::world::{GraphView, Link, Path};

/// How many steps of its path an agent may head straight past.
const LOOK_AHEAD: usize = 14;

/// In steps: how near it must come to a waypoint or a link, and what each second of being held up adds.
const NEAR: f32 = 0.45;
const NEAR_PER_SECOND: f32 = 0.5;

/// In steps: how near it must come to the tile before a door.
const AT_DOOR: f32 = 0.75;

/// In seconds: an agent that has got no nearer for this long is blocked.
const PATIENCE: f32 = 5.0;

/// In steps: a chaser heads straight for a target that is in sight, and at most this far beyond its place.
const DIRECT_CHASE: f32 = 10.0;

/// In seconds: a chaser that others have held up for this long stops behind them.
const CHASE_PATIENCE: f32 = 0.6;

/// A point of a path, as an agent may head for it.
#[derive(Clone, Copy, Debug)]
struct Mark {
    node: Node,
    point: Vec2,
    /// The cost from the path's cursor to there.
    cost: f32,
}

type Marks = smallvec::SmallVec<[Mark; LOOK_AHEAD + 1]>;

impl AgentMut<'_> {
    /// Brings its route into line with where its mover is, and leads that on.
    pub(super) fn steer(&mut self, graph: GraphView) -> Flow {
        if let Some(path) = self.path() {
            path.prefetch_stretch(graph.grid(), LOOK_AHEAD);
        }
        self.announce();
        let point = self.agent.position.point;
        let own = start_node(graph.grid(), point).filter(|_| self.mover().is_some());
        if self
            .mover_mut()
            .is_some_and(|it| std::mem::take(&mut it.has_room))
            && self.agent.phase() == Phase::Arrived
        {
            self.stand();
        }
        if let Phase::Failed(_) = self.agent.phase() {
            return self.leave_tight_spot(graph);
        }
        if let Some(flow) = own.and_then(|own| self.chase_directly(graph, own)) {
            return flow;
        }
        let Some(own) = own.filter(|_| self.agent.phase().is_walking()) else {
            if self.agent.phase() == Phase::Idle {
                self.mover_mut().into_iter().for_each(Mover::stop_resting);
            }
            self.lead(graph, None);
            return Flow::Stop;
        };
        self.note_progress(graph, own);
        let has_rested = self.mover().is_some_and(|mover| mover.is_at_rest());
        if self.shared.outbox.omits_tiles {
            self.agent.entered = Some(own);
        } else if self.agent.crossing.is_none() && self.enter_tile(graph, own) {
            return Flow::Pause;
        }
        if has_rested && self.agent.phase() == Phase::Moving {
            return self.come_to_rest(graph, own);
        }
        let stalled = self.mover().map_or(0.0, |mover| mover.stalled);
        self.set_blocked(stalled > PATIENCE, None);

        if self.agent.crossing.is_none()
            && self
                .path()
                .and_then(|it| it.next_edge(graph.grid()))
                .is_some_and(|it| it.to == own && it.dir.is_some())
        {
            self.pass(graph, 1);
        }
        let mut marks = self.marks(graph);
        if self.keeps_to_path() {
            // It heads for the tile after its own, so that it cuts no corner.
            let previous = self.path().and_then(Path::previous);
            marks.truncate(if previous.is_some_and(|(node, _)| node == own) {
                1
            } else {
                2
            });
        }
        let Some(aim) = self.furthest_in_sight(graph, own, &marks) else {
            self.lose_route(graph, marks[0].point);
            return Flow::Stop;
        };
        // It has passed the marks before the nearest.
        let distance = |nth: &usize| marks[*nth].point.distance_squared(point);
        let nearest = (0..=aim).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let passed = nearest.unwrap_or(0);
        self.pass(graph, passed);
        self.pass_rally();
        self.lead_to(graph, own, &marks[passed..], aim - passed, stalled)
    }

    /// For one that has failed: if it is on a tile that it does not fit, it goes to one that it does, and asks again.
    fn leave_tight_spot(&mut self, graph: GraphView) -> Flow {
        let (grid, point) = (graph.grid(), self.agent.position.point);
        let tight = graph
            .shape()
            .node_under(point)
            .filter(|&it| !grid.cell(it).is_open());
        let lead = tight
            .and_then(|it| way_out(grid, it, point))
            .map(|point| Lead {
                point,
                beyond: 0.0,
                stop: Stop::Wait,
            });
        if lead.is_none() && self.mover().is_some_and(Mover::is_led) {
            self.ask(Priority::Walking);
        }
        self.lead(graph, lead);
        Flow::Stop
    }

    /// Its path's cursor, and the points after that up to the first that is not a plain step on.
    fn marks(&self, graph: GraphView) -> Marks {
        let (Some(path), shape) = (self.path(), graph.shape()) else {
            return Marks::new();
        };
        let (node, mut cost) = (path.at, 0);
        let mut marks = Marks::from_elem(
            Mark {
                node,
                point: shape.centre(node),
                cost: 0.0,
            },
            1,
        );
        let steps = path.edges(graph.grid()).take(LOOK_AHEAD);
        let steps = steps.map_while(|it| {
            it.filter(|it| {
                it.dir.is_some()
                    && shape.centre(it.from).distance(shape.centre(it.to)) < 1.5
                    && graph.grid().barrier_of(*it).is_none()
            })
        });
        let mut waymarks = path.waymarks();
        marks.extend(steps.map(|edge| {
            cost += edge.cost;
            Mark {
                node: edge.to,
                point: waymarks
                    .next()
                    .map_or_else(|| shape.centre(edge.to), |it| it.point),
                cost: cost_to_f64(cost) as f32,
            }
        }));
        marks
    }

    /// The index of a mark that it can head straight for, as far on as can be found in a few tries.
    fn furthest_in_sight(&self, graph: GraphView, own: Node, marks: &[Mark]) -> Option<usize> {
        let (grid, point) = (graph.grid(), self.agent.position.point);
        let terms = self.agent.route.as_ref()?.query.terms_on(graph.map);
        let own_rate = grid.cell(own).cost.get().unwrap_or(1.0);
        let to_path = own_rate * (point.distance(marks[0].point) + 0.5);
        let is_in_sight = |&nth: &usize| {
            let Mark { node, cost, .. } = marks[nth];
            // The next step is legal from its own tile even if it cuts a corner.
            node == own
                || (nth > 0 && marks[nth - 1].node == own)
                || line_cost(grid, (own, point), node, terms)
                    .is_some_and(|it| nth <= 1 || it <= cost + to_path)
        };
        let last = marks.len() - 1;
        let mut tries = [last, 9, 6, 4, 3, 2, 1, 0].into_iter().enumerate();
        tries.find_map(|(nth, mark)| {
            Some(mark).filter(|&it| (nth == 0 || it < last) && is_in_sight(&it))
        })
    }

    /// For one that has been pushed out of sight of its route: asks for another.
    fn lose_route(&mut self, graph: GraphView, last_seen: Vec2) {
        if self.agent.phase() == Phase::Moving {
            self.with_route(|route| route.is_spoilt = true);
            self.replan();
        }
        let is_near = last_seen.distance(self.agent.position.point) < 3.0;
        let beyond = self.path().map_or(0.0, |path| path.length_left());
        self.lead(
            graph,
            is_near.then_some(Lead {
                point: last_seen,
                beyond,
                stop: Stop::Wait,
            }),
        );
    }

    /// Moves its path's cursor on.
    fn pass(&mut self, graph: GraphView, steps: usize) {
        if let Some(route) = self.agent.route.as_mut().filter(|_| steps > 0) {
            (0..steps).for_each(|_| route.path.skip(graph.grid()));
            self.touch();
        }
    }

    /// Leads it to `marks[aim]`, or deals with what comes after the last mark.
    fn lead_to(
        &mut self,
        graph: GraphView,
        own: Node,
        marks: &[Mark],
        aim: usize,
        stalled: f32,
    ) -> Flow {
        let (Some(route), point) = (&self.agent.route, self.agent.position.point) else {
            return Flow::Stop;
        };
        let (path, end, grid) = (&route.path, route.path.end(), graph.grid());
        let (mark, link) = (marks[aim], self.link_ahead(graph, route, path));
        let is_last = aim == path.steps();
        let stop = self.stop_at(graph, end);
        let mut lead = Lead {
            point: match stop {
                Stop::At(goal) if is_last => goal - graph.middle(),
                _ => mark.point,
            },
            beyond: if is_last {
                0.0
            } else {
                path.length_after(grid, aim).max(0.1)
            } + route.length_beyond(),
            stop,
        };
        // A hop to the goal is one that only its mover can call done.
        let is_near = point.distance(mark.point) < NEAR + NEAR_PER_SECOND * stalled;
        let is_at_last_mark = marks.len() == 1;
        let is_held = self.agent.phase() == Phase::Replanning && self.must_stay_on_map();
        let onward = grid
            .barriers_revision()
            .and_then(|_| path.edges(grid).nth(aim)?);
        let barrier = match is_last {
            true => self.barrier_beyond(),
            false => onward.and_then(|it| grid.barrier_of(it)),
        };
        let next_dir = path.next_edge(grid).and_then(|edge| edge.dir);
        let is_at_barrier = point.distance(mark.point) < AT_DOOR + NEAR_PER_SECOND * stalled;
        // One that has knocked is still waiting if it is pushed back.
        let is_waiting = |&it: &_| is_at_barrier || self.agent.barrier == Some(it);
        self.set_barrier(barrier.filter(is_waiting));
        match (link, next_dir) {
            _ if barrier.is_some() => {
                lead.point = graph.shape().centre(mark.node);
                lead.beyond = 0.0;
                lead.stop = Stop::Wait;
            }
            (Some(link), _) if !is_held => {
                lead.beyond = 0.0;
                lead.stop = Stop::Wait;
                if is_near || self.agent.crossing.is_some() {
                    return self.cross(graph, link);
                }
            }
            // The step is over an edge that wraps.
            (None, Some(dir)) if is_at_last_mark && own == mark.node => {
                lead.point += grid.layout().step_vector(dir)
            }
            _ if is_last && is_near && stop == Stop::Never => {
                self.pass(graph, aim);
                let flow = self.at_end_of_path(graph, graph.shape().pos(end));
                self.mover_mut()
                    .into_iter()
                    .for_each(|mover| mover.start_afresh());
                self.alert();
                return flow;
            }
            _ => {}
        }
        self.lead(graph, Some(lead));
        Flow::Stop
    }

    /// What it is to do at the end of its path, which is on `end`.
    fn stop_at(&self, graph: GraphView, end: Node) -> Stop {
        let (Some(route), Some(order)) = (&self.agent.route, &self.agent.order) else {
            return Stop::Wait;
        };
        let is_exact = route.shortfall.is_none() && order.ends_on_target() && order.rally.is_none();
        match () {
            () if self.agent.phase() != Phase::Moving || !route.beyond.is_empty() => Stop::Wait,
            () if order.waypoint(1).is_some() || route.query.method == Method::Walker => {
                Stop::Never
            }
            () if is_exact
                && matches!(order.aim, Aim::Point(_))
                && self.agent.target.point.is_finite() =>
            {
                Stop::At(self.agent.target.point)
            }
            () => Stop::At(graph.shape().centre(end) + graph.middle()),
        }
    }

    /// For one whose mover has come as near to its goal as it will.
    fn come_to_rest(&mut self, graph: GraphView, own: Node) -> Flow {
        if let Some(route) = &mut self.agent.route {
            route.path = Path::staying(own);
        }
        let flow = self.end_leg(graph, graph.shape().pos(own));
        if self.agent.phase() != Phase::Arrived
            && let Some(mover) = self.mover_mut()
        {
            mover.stop_resting();
        }
        flow
    }

    /// Enters a link, waits for as long as its cost takes, and comes out at its far end.
    fn cross(&mut self, graph: GraphView, link: Link) -> Flow {
        self.lead(graph, None);
        self.alert();
        let turn_left = (self.shared.turns.0.get(&graph.map)).map(|turns| turns.swarm_time);
        if turn_left.is_some_and(|left| left <= 0.0) {
            return Flow::Stop;
        }
        if self.agent.crossing.is_none() {
            self.agent.time_in_link = 0.0;
            return self.enter_link(link);
        }
        let seconds = std::mem::take(&mut self.agent.time);
        self.agent.time_in_link += turn_left.map_or(seconds, |left| left.min(seconds));
        let speed = self.mover().map_or(0.0, |mover| mover.disc.speed);
        if self.agent.time_in_link * speed < cost_to_f64(link.cost.units()) as f32 {
            return Flow::Stop;
        }
        if link.leaves_map() {
            return self.change_map();
        }
        self.pass(graph, 1);
        self.agent.crossing = None;
        self.agent
            .position
            .jump_to(graph.shape().centre_of(link.to.tile));
        self.put_mover(graph);
        Flow::GoOn
    }

    /// Follows an entity that is near and in sight, whatever its route and its phase. `None` if it cannot.
    fn chase_directly(&mut self, graph: GraphView, own: Node) -> Option<Flow> {
        let (order, query) = (self.agent.order.as_ref()?, self.agent.query.as_deref()?);
        let (target, point) = (self.agent.target, self.agent.position.point);
        let is_chasing = order.entity().is_some()
            && order.in_sight.is_none()
            && query.map == graph.map
            && self.agent.crossing.is_none();
        let touching = target.radius + self.mover()?.disc.radius * f32::from(target.radius > 0.0);
        let gap = match order.goal.near {
            Near::On => touching,
            Near::Beside => (touching + 0.1).max(1.0),
            Near::Within(steps) => touching.max(steps as f32),
        };
        let there = Some(target.point - graph.middle())
            .filter(|_| is_chasing && query.goal.targets.len() == 1)?;
        let distance = Some(there.distance(point)).filter(|&it| it < gap + DIRECT_CHASE)?;
        let node = graph.shape().node_under(there)?;
        let cost = line_cost(graph.grid(), (own, point), node, &query.goal.terms)?;
        let own_rate = graph.grid().cell(own).cost.get().unwrap_or(1.0);
        let by_route = self.path().filter(|_| self.agent.phase().is_walking());
        let by_route = by_route.map_or(0.0, |path| cost_to_f64(path.cost_left()) as f32);
        if cost > by_route + own_rate * (gap + 3.0) {
            return None;
        }
        if self.agent.phase().is_walking()
            && self.agent.entered != Some(own)
            && self.enter_tile(graph, own)
        {
            return Some(Flow::Pause);
        }
        self.set_barrier(None);
        let stop = Stop::Behind(gap, target.velocity);
        let (mover, is_still) = (self.mover()?, target.velocity == Vec2::ZERO);
        let patience = if mover.is_queueing {
            CHASE_PATIENCE
        } else {
            3.0 * CHASE_PATIENCE
        };
        let is_held = is_still && mover.stalled > patience;
        let is_there = distance < gap + 0.1;
        let is_waiting = is_still && mover.keeps_vigil();
        if is_held || is_waiting || (is_there && is_still) {
            self.lead(graph, None);
            if let Some(mover) = self.mover_mut().filter(|_| !is_waiting) {
                mover.keep_vigil(target.point, gap + CHASE_SLACK);
            }
        } else {
            self.lead(
                graph,
                Some(Lead {
                    point: there,
                    beyond: 0.0,
                    stop,
                }),
            );
        }
        // One that keeps pace with a walking target has caught it up.
        if (is_held || is_waiting || is_there) && self.agent.phase() == Phase::Moving {
            self.agent.has_target_moved = false;
            return Some(self.come_to_rest(graph, own));
        }
        // The route is only for when it loses sight, so it keeps that up to date.
        let marks = self.marks(graph);
        let distance = |nth: &usize| marks[*nth].point.distance_squared(point);
        let nearest = (0..marks.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.pass(graph, nearest.unwrap_or(0));
        Some(Flow::Stop)
    }

    /// `lead` is in the plane of its own graph.
    fn lead(&mut self, graph: GraphView, lead: Option<Lead>) {
        let point = |lead: Lead| lead.point + graph.middle();
        if let Some(mover) = self.mover_mut() {
            mover.set_lead(lead.map(|lead| Lead {
                point: point(lead),
                ..lead
            }));
        }
    }
}
