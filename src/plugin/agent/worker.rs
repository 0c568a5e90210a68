//! One share of the frame's searching.

use std::collections::VecDeque;

use bevy::prelude::*;

use super::NavPath;
use crate::grid::{Pos, Revision};
use crate::plugin::field::Fields;
use crate::plugin::itinerary::{Itinerary, Stage};
use crate::plugin::map::{Gate, Graphs, Zones};
use crate::plugin::{NavError, NavProfile};
use crate::search::{Algorithm, Goal, Searcher, Visits};

/// A search that has had to start over this often runs to its end, whatever the budget.
const MAX_RESTARTS: u32 = 2;

/// What a request costs beyond the tiles that it visits.
const WORK_PER_REQUEST: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Request {
    pub agent: Entity,
    pub map: Entity,
    pub profile: NavProfile,
    pub algorithm: Algorithm,
    pub start: Pos,
    pub goal: Goal,
    /// For a route that may cross to other maps: the goal's map, and the epoch that it is asked in.
    pub roams: Option<(Entity, u64)>,
    /// The field to read the path off, in place of a search, and whether to flee it.
    pub field: Option<(Entity, bool)>,
    pub smooth: bool,
}

pub(super) struct Answer {
    pub request: Request,
    pub path: Result<NavPath, NavError>,
    /// For a route that leaves the map: the gate at the end of the path, and the stages after it.
    pub onward: Option<(Gate, Vec<Stage>)>,
    pub zones: Zones,
    /// The state of the field that it was read off.
    pub read_at: Option<Revision>,
    pub visited: Vec<Pos>,
}

#[derive(Default)]
pub(super) struct Worker {
    searcher: Searcher,
    /// The request that the searcher is on.
    pub current: Option<Request>,
    itinerary: Option<Itinerary>,
    /// Whether no route was found, and it is looking for the closest tile on the agent's own map.
    falls_back: bool,
    restarts: u32,
    visits: Visits,
    /// Requests to take up after that one, and those that have been answered.
    pub inbox: VecDeque<Request>,
    pub outbox: Vec<Answer>,
    /// The work done in the last run.
    pub work: u64,
}

impl Worker {
    pub fn is_busy(&self) -> bool {
        self.current.is_some() || !self.inbox.is_empty()
    }

    /// Starts the paused search over if it is no longer the one that `request` asks for.
    pub fn refresh(&mut self, request: Option<Request>, graphs: &Graphs) {
        let Some(request) = request else {
            self.current = None;
            return;
        };
        let stale = (request.roams.is_none() || self.falls_back)
            && (graphs.live((request.map, &request.profile)))
                .is_ok_and(|map| self.searcher.is_stale(map.navigator));
        if stale || self.current.as_ref() != Some(&request) {
            self.restarts += 1;
            self.begin(request);
        }
    }

    fn begin(&mut self, request: Request) {
        (self.searcher).begin_seeking(request.algorithm, request.start, &request.goal);
        self.visits.0.clear();
        (self.itinerary, self.falls_back) = (None, false);
        self.current = Some(request);
    }

    fn is_overdue(&self) -> bool {
        self.current.is_some() && self.restarts >= MAX_RESTARTS
    }

    /// Searches until the requests or the budget run out.
    pub fn run(&mut self, graphs: &Graphs, fields: &Fields, budget: u64, record: bool) {
        self.work = 0;
        while self.work < budget || self.is_overdue() {
            if self.current.is_none()
                && let Some(request) = self.inbox.pop_front()
            {
                self.restarts = 0;
                self.begin(request);
            }
            let map = self
                .current
                .as_ref()
                .map(|request| (request.map, &request.profile));
            let Some(Ok(map)) = map.map(|map| graphs.live(map)) else {
                return;
            };
            if let Some(request) = self.current.take_if(|request| request.field.is_some())
                && let Some((field, flee)) = request.field
            {
                let path = fields.path_so_far(field, map, request.start, flee, request.goal.limit);
                self.work += path
                    .as_ref()
                    .map_or(0, |path| 2 * path.tiles().len() as u64);
                self.answer(
                    request,
                    path,
                    fields.get(field).ok().map(|(state, _)| state.revision),
                );
                continue;
            }
            let allowed = if self.is_overdue() {
                u64::MAX
            } else {
                budget - self.work
            };
            let mut left = allowed;
            if let Some(
                request @ Request {
                    roams: Some((goal_map, _)),
                    ..
                },
            ) = &self.current
                && !self.falls_back
            {
                let (from, profile) = ((request.map, request.start), request.profile.name());
                let fresh =
                    || Itinerary::new(graphs, from, profile, *goal_map, request.goal.clone());
                let route = (self.itinerary.get_or_insert_with(fresh)).resume(
                    graphs,
                    &mut self.searcher,
                    &mut left,
                    request.smooth,
                );
                self.work += allowed - left;
                if let Some(route) = route {
                    self.answer_route(route);
                }
                continue;
            }
            let solution = if record {
                (self.searcher).resume(map.navigator, &mut left, &mut self.visits)
            } else {
                self.searcher.resume(map.navigator, &mut left, &mut ())
            };
            self.work += allowed - left;
            if let Some(solution) = solution
                && let Some(request) = self.current.take()
            {
                // Smoothing goes over each tile several times, and writing the path out is quick.
                let tiles = solution.path.len() as u64;
                let writing = if request.smooth {
                    8 * tiles
                } else {
                    tiles / 16
                };
                self.work += writing;
                let smooth = request.smooth.then_some((map.grid(), &request.goal.terms));
                let path = NavPath::new(solution, smooth);
                self.answer(request, path, None);
            }
        }
    }

    fn answer_route(&mut self, route: Result<Vec<Stage>, NavError>) {
        let Some(request) = self.current.take() else {
            return;
        };
        match route {
            Ok(mut stages) => {
                let first = stages.remove(0);
                self.answer(request, Ok(first.path), None).onward =
                    first.exit.map(|gate| (gate, stages));
            }
            Err(_)
                if request.goal.or_closest
                    && request.roams.is_some_and(|roams| roams.0 == request.map) =>
            {
                self.begin(request);
                self.falls_back = true;
            }
            Err(reason) => _ = self.answer(request, Err(reason), None),
        }
    }

    fn answer(
        &mut self,
        request: Request,
        path: Result<NavPath, NavError>,
        read_at: Option<Revision>,
    ) -> &mut Answer {
        self.work += WORK_PER_REQUEST + request.goal.targets.len() as u64;
        self.outbox.push_mut(Answer {
            onward: None,
            zones: Zones::of(path.as_ref().map_or(&[], NavPath::tiles)),
            visited: std::mem::take(&mut self.visits.0),
            path,
            request,
            read_at,
        })
    }
}
