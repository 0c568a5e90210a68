//! Searching from each tile that an agent could head for, and keeping the best route.

use super::{Candidate, Job};
use crate::grid::cost_from_f64;
use crate::planner::heading::keep_heading;
use crate::planner::origin::{Location, Start};
use crate::planner::route_search::Found;
use crate::planner::{Fields, Method, RouteSearch};
use crate::search::Filter;
use crate::world::{GraphView, NavError, World};

impl Job {
    pub(super) fn begin(
        &mut self,
        graph: GraphView,
        location: Location,
        filter: &mut Filter,
    ) -> Result<(), NavError> {
        let query = self.query();
        filter.reset(graph.grid(), query.terms_on(graph.map), None)?;
        let mut starts = self.request.origin.starts(graph, location);
        let tile_ahead = starts.last().map(|start| start.node);
        // The search from its own tile weighs the terms on the other.
        starts.retain(|start| {
            start.node == location.node || !start.escape.is_empty() || !filter.is_marked(start.node)
        });
        if let Method::Given(path) = &query.method {
            // A start that comes much later on the path would be cheaper, and skip a loop of it.
            let progress = self.request.progress;
            let steps = |start: &Start| path.steps_to(graph.shape().pos(start.node), progress);
            let least = starts.iter().filter_map(steps).min().unwrap_or(0);
            starts.retain(|start| steps(start).is_none_or(|it| it <= least + 1));
        }
        let is_blind = matches!(
            query.method,
            Method::Walker | Method::Field { flee: true, .. }
        );
        if is_blind {
            // With no costs to compare, the agent goes on the way that it is going.
            starts.drain(..starts.len() - 1);
        } else if self.request.to_beat.is_none() {
            // A path from the tile behind mostly leads over the tile ahead, which settles it.
            starts.reverse();
        }
        self.starts = Some(starts);
        self.tile_ahead = tile_ahead;
        Ok(())
    }

    pub(super) fn try_start(
        &mut self,
        world: &World,
        fields: &Fields,
        graph: GraphView,
        start: Start,
        filter: &mut Filter,
    ) {
        let (query, place) = (self.query(), graph.place(start.node));
        let found = match query.method {
            Method::Walker => Ok(Found::on_one_map(graph.map, vec![place.tile], 0)),
            Method::Given(ref path) => {
                let rest = path.rest(graph, start.node, self.request.progress, &query.goal);
                rest.map(|(tiles, cost)| Found {
                    shortfall: path.shortfall,
                    ..Found::on_one_map(graph.map, tiles, cost)
                })
            }
            Method::Field { field, flee, whole } => fields.get(field, world).and_then(|field| {
                let tiles = field.path_so_far(
                    graph,
                    place.tile,
                    flee,
                    query.goal.limit,
                    if whole { usize::MAX } else { 1 },
                )?;
                let left = if flee {
                    0.0
                } else {
                    field.rough_distance(place.tile)?
                };
                Ok(Found::on_one_map(graph.map, tiles, cost_from_f64(left)))
            }),
            Method::Search(_) => {
                let search = RouteSearch::new(world, place, &self.request.profile, query);
                let least = || {
                    query
                        .lower_bound(graph, start.node, &query.goal.targets)
                        .filter(|_| !search.may_leave_map())
                        .unwrap_or(0)
                };
                let can_win = |best: &Candidate| (false, start.lead + least()) < best.rank();
                if self.best.as_ref().is_none_or(can_win) {
                    self.search = Some((start, search));
                }
                return;
            }
        };
        self.consider(graph, start, found, filter);
    }

    /// Weighs what was found from one start. Returns false if that shows that there is no shortcut.
    pub(super) fn consider(
        &mut self,
        graph: GraphView,
        start: Start,
        found: Result<Found, NavError>,
        filter: &mut Filter,
    ) -> bool {
        let is_first = self.best.is_none() && self.failure.is_none() && !self.has_rejoined;
        let mut found = match found {
            Ok(found) => found,
            Err(reason) => {
                self.failure.get_or_insert(reason);
                return true;
            }
        };
        let to_beat = self
            .request
            .to_beat
            .filter(|_| is_first && !self.query().smooth && found.shortfall.is_none());
        if to_beat.is_some_and(|to_beat| start.lead + found.cost() >= to_beat) {
            return false;
        }
        let tiles = &mut found.sections[0].tiles;
        if self.query().is_exact() {
            filter.start = start.node;
            let origin = self.request.origin;
            keep_heading(graph.grid(), filter, tiles, origin.facing);
            let onward = origin.instead_of_turning_back(graph.grid(), tiles);
            let onward = onward.filter(|onward| {
                is_first && !filter.is_marked(onward.node) && !self.query().smooth
            });
            self.starts.get_or_insert_default().extend(onward);
        }
        if let Some(starts) = &mut self.starts {
            // No path from another start is cheaper than the rest of a cheapest path over it.
            starts.retain(|other| tiles.get(1) != Some(&graph.shape().pos(other.node)));
        }
        let mut candidate = Candidate { start, found };
        if let Some(best) = &self.best {
            let is_as_close =
                candidate.found.shortfall.is_none() || candidate.found.end() == best.found.end();
            if !is_as_close || candidate.rank() >= best.rank() {
                return true;
            }
            // If it is a cheapest path from the other start too, it is shown as starting there.
            let step = graph
                .grid()
                .edge(best.start.node, candidate.start.node)
                .filter(|step| step.dir.is_some());
            if let Some(step) = step.filter(|step| {
                best.start.escape.is_empty()
                    && step.cost + candidate.found.cost() <= best.found.cost()
            }) {
                let first = &mut candidate.found.sections[0];
                first.tiles.insert(0, graph.shape().pos(step.from));
                first.cost += step.cost;
            }
        }
        self.best = Some(candidate);
        true
    }
}
