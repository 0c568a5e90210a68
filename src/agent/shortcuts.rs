//! Looking for a cheaper route when an edit may have opened one, and deciding whether to take it.

use std::sync::Arc;

use super::state::AgentMut;
use crate::grid::{Cost, cost_from_f32, cost_to_f64};
use crate::planner::{Priority, Request, Route};
use crate::world::{GraphView, Path, Stride};

/// In seconds: how long an agent that has found no shortcut waits before it looks again.
const SHORTCUT_INTERVAL: f64 = 0.25;

/// What a route must save to be taken in place of the present one.
const LEAST_GAIN: f32 = 0.01;

impl AgentMut<'_> {
    /// Asks for a shortcut if there may be one, and it has neither just asked nor entered a link.
    pub(super) fn look_for_shortcut(&mut self) {
        if !self.wants_shortcut() {
            return;
        }
        if self.world.log.now() >= self.agent.no_shortcut_until && self.agent.crossing.is_none() {
            self.ask(Priority::Background);
        } else {
            self.wake();
        }
    }

    pub(super) fn defer_shortcut(&mut self) {
        self.agent.no_shortcut_until = self.world.log.now() + SHORTCUT_INTERVAL;
    }

    fn wants_shortcut(&self) -> bool {
        // One that has claimed its place in a crowd is nearly there.
        self.agent
            .route
            .as_ref()
            .is_some_and(|route| route.may_improve)
            && !self.member().is_some_and(|member| member.has_place())
    }

    /// What a route costs from the agent's origin.
    pub(super) fn cost_of(route: &Route, path: &Path, stride: Option<&Stride>) -> Cost {
        // A new route would pay for a whole link, however much of it has been waited out.
        let stride = stride.map_or(0.0, |stride| {
            if stride.is_link {
                stride.cost
            } else {
                stride.price_left()
            }
        });
        cost_from_f32(stride) + path.cost_left() + route.cost_beyond()
    }

    /// What a new route must cost less than, to be worth taking.
    pub(super) fn cost_to_beat(&self) -> Option<Cost> {
        let (route, path) = (self.agent.route.as_ref()?, self.path()?);
        let stride = self
            .agent
            .stride
            .as_ref()
            .filter(|stride| !stride.leaves_map());
        // The game may have moved it along its next step, for which it has no stride.
        let walked = || {
            let grid = self
                .graph()
                .filter(|_| !self.agent.settings.walks && stride.is_none())?
                .grid();
            let step = path.next_edge(grid)?;
            let rest = Stride::over(
                grid,
                step,
                self.agent.position.point,
                grid.shape().centre(step.to),
            );
            Some(step.cost.saturating_sub(cost_from_f32(rest.price_left())))
        };
        let saved = walked().unwrap_or(0) + cost_from_f32(LEAST_GAIN);
        Some(Self::cost_of(route, path, stride).saturating_sub(saved))
    }

    /// Turns the request for its present route into one for a cheaper route to the same target.
    pub(super) fn shortcut_request(&self, mut request: Request) -> Option<Request> {
        let route = self
            .agent
            .route
            .as_ref()
            .filter(|_| self.wants_shortcut())?;
        if route.query.has_choice && route.shortfall.is_none() {
            // A shortcut leads to the target that was chosen.
            request.query = Arc::new(
                route
                    .query
                    .with_targets(route.query.targets_given(route.target)),
            );
        }
        // Any way to the goal beats one that ends short of it.
        request.to_beat = route
            .shortfall
            .map_or(self.cost_to_beat(), |_| Some(Cost::MAX));
        Some(request)
    }

    /// Takes a route that a search for a shortcut has found, if it is better and can be trusted.
    pub(super) fn weigh_shortcut(
        &mut self,
        graph: GraphView,
        found: Option<(Route, Option<Stride>)>,
    ) {
        if self.agent.crossing.is_some() {
            return;
        }
        self.defer_shortcut();
        let (to_beat, is_unsure) = (
            self.cost_to_beat(),
            found.as_ref().is_some_and(|(route, _)| route.may_improve),
        );
        let Some(old) = &mut self.agent.route else {
            return;
        };
        old.may_improve = is_unsure;
        let Some((mut route, stride)) = found else {
            return;
        };
        let is_closer =
            old.shortfall.is_some() && (route.shortfall.is_none() || route.end != old.end);
        let is_cheaper = route.shortfall == old.shortfall
            && Some(Self::cost_of(&route, &route.path, stride.as_ref())) < to_beat;
        if !is_closer && !is_cheaper {
            return;
        }
        if old.shortfall.is_none() {
            route.target = old.target;
            route.query = old.query.clone();
        }
        let has_same_end = route.end == old.end;
        // An agent is lured by a door once, and after that waits for it to stay open.
        if self.agent.has_taken_shortcut && self.relies_on_flapping(graph, &route) {
            if let Some(old) = &mut self.agent.route {
                old.may_improve = true;
            }
            return;
        }
        if !has_same_end {
            self.agent.legs.clear();
        }
        self.agent.has_taken_shortcut = true;
        self.set_out(graph, route, stride);
    }

    /// Whether a route leads over a tile that the present one avoids, and that keeps opening and
    /// shutting faster than the agent could get there.
    fn relies_on_flapping(&self, graph: GraphView, route: &Route) -> bool {
        let (log, profile) = (&self.world.log, &self.agent.settings.profile);
        let is_new = |node| {
            !self
                .path()
                .is_some_and(|path| path.at == node || path.enters(node))
        };
        let mut cost = 0;
        let flaps_here = route.path.edges(graph.grid()).flatten().any(|edge| {
            cost += edge.cost;
            // The step under way, and the step off the tile, take time too.
            let seconds = (cost_to_f64(cost) + 2.0) / f64::from(self.agent.speed);
            log.may_shut_within(graph.place(edge.to), seconds) && is_new(edge.to)
        });
        let flaps = |place| log.may_shut_within(place, f64::INFINITY);
        flaps_here
            || route.beyond.iter().any(|onward| {
                let far = self.world.graph(onward.link.to.map, profile);
                flaps(onward.link.to)
                    || far.is_ok_and(|far| onward.path.ahead().any(|node| flaps(far.place(node))))
            })
    }
}
