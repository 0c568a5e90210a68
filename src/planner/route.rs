//! A route: a path on the agent's own map, and the links and paths that follow it.

use std::sync::Arc;

use glam::Vec2;

use super::origin::{Location, Origin};
use super::route_search::Found;
use super::{Method, Query};
use crate::grid::{Cost, Grid, Node, Pos, Revision, cost_from_f64};
use crate::search::{Filter, NoPath, Run, Smoothed, Terms};
use crate::world::{GraphView, Id, Link, NavError, Path, Place, Stride, Waymark, World};

#[derive(Debug)]
pub(crate) struct Route {
    /// While its agent is in a crowd, the crowd holds this.
    pub path: Path,
    /// Last first.
    pub beyond: Vec<Onward>,
    /// The question that it answers.
    pub query: Arc<Query>,
    /// Where it was planned to end.
    pub end: Place,
    pub target: usize,
    /// Why it ends short of its goal.
    pub shortfall: Option<NoPath>,
    /// Whether it has been cut short or made dearer, and so answers the question no longer.
    pub is_spoilt: bool,
    /// Whether it is spoilt only on a later map, so that its agent may cross the links that are left
    /// while it is being replaced.
    pub leads_on: bool,
    /// Whether there may now be a cheaper one.
    pub may_improve: bool,
    /// The state of the field that it was read off.
    pub field_revision: Option<Revision>,
}

/// A link to another map, and the path on that map.
#[derive(Debug)]
pub(crate) struct Onward {
    pub link: Link,
    /// The link's cost under the terms.
    pub cost: Cost,
    pub generation: Revision,
    pub path: Path,
}

impl Route {
    /// Moves the parts of it that are on `map` in that map's plane. It starts on `first`.
    pub fn translate(&mut self, first: Id, map: Id, by: Vec2) {
        let beyond = (self.beyond.iter_mut()).map(|it| (it.link.to.map, &mut it.path));
        let paths = beyond.chain([(first, &mut self.path)]);
        (paths.filter(|(on, _)| *on == map)).for_each(|(_, path)| path.translate(by));
    }

    /// Makes what a search has found into a route from the agent's very position, and gives the
    /// stride with which that begins. `joins_at` is the index of the first tile that the agent
    /// [touches](Location::touches). Unless `is_priced`, the first section's cost is not used.
    pub(super) fn new(
        (world, graph, profile): (&World, GraphView, &str),
        (origin, location): (Origin, Location),
        query: Arc<Query>,
        mut found: Found,
        joins_at: usize,
        is_priced: bool,
    ) -> Result<(Self, Option<Stride>), NavError> {
        let mut beyond = Vec::new();
        for [before, section] in found.sections.array_windows().rev() {
            let far = world.graph(section.map, profile)?;
            let (path, _) = lay(
                far.grid(),
                &section.tiles,
                None,
                query.terms_on(far.map),
                query.smooth.then_some(Vec2::ZERO),
                &[],
            );
            let onward = |(link, cost)| Onward {
                link,
                cost,
                generation: far.generation,
                path,
            };
            beyond.extend(before.exit.clone().map(onward));
        }

        let (end, grid, shape) = (found.end(), graph.grid(), graph.shape());
        let first = &mut found.sections[0];
        let (tiles, own) = (&mut first.tiles, shape.pos(location.node));
        // A path from the tile that the agent is leaving or nearing may lead straight onto its own.
        let skipped = joins_at + usize::from(tiles.get(joins_at + 1) == Some(&own));
        tiles.drain(..skipped);
        let is_ahead = tiles[0] != own;
        if is_ahead && query.smooth {
            tiles.insert(0, own);
        }
        let cost = (is_priced && skipped == 0 && !query.smooth).then_some(first.cost);
        let is_on_own =
            shape.node_under(origin.point) == Some(location.node) && !location.is_centred;
        let offset = if is_on_own {
            origin.point - shape.centre(location.node)
        } else {
            Vec2::ZERO
        };
        let corners = match &query.method {
            Method::Given(path) => path.corners_of_rest(tiles.len()),
            _ => Vec::new(),
        };
        let (mut path, starts_off_centre) = lay(
            grid,
            tiles,
            cost,
            query.terms_on(graph.map),
            query.smooth.then_some(offset),
            &corners,
        );

        let stride = match (location.step, path.next_edge(grid)) {
            (Some(step), _) if path.at == step.to => Some(Stride::over(
                grid,
                step,
                origin.point,
                shape.centre(step.to),
            )),
            _ if location.is_centred => None,
            (step, Some(next))
                if (starts_off_centre && grid.barrier_of(next).is_none())
                    || step.is_some_and(|step| (step.to, step.dir) == (next.to, next.dir)) =>
            {
                Some(Stride::over(
                    grid,
                    next,
                    origin.point,
                    path.advance(grid, next),
                ))
            }
            _ => Some(Stride::to_centre(grid, location.node, origin.point)),
        };
        let route = Self {
            path,
            beyond,
            query,
            end,
            target: found.target,
            shortfall: found.shortfall,
            is_spoilt: false,
            leads_on: false,
            may_improve: false,
            field_revision: None,
        };
        Ok((route, stride))
    }

    /// The cost of the links and the paths after the first path.
    pub fn cost_beyond(&self) -> Cost {
        self.beyond
            .iter()
            .map(|onward| onward.cost + onward.path.cost_left())
            .sum()
    }

    #[inline]
    pub fn length_beyond(&self) -> f32 {
        self.beyond
            .iter()
            .map(|onward| onward.path.length_left())
            .sum()
    }

    pub fn steps_beyond(&self) -> usize {
        self.beyond
            .iter()
            .map(|onward| 1 + onward.path.steps())
            .sum()
    }

    /// Whether asking its question again would be answered by the rest of it.
    pub fn is_reusable(&self) -> bool {
        let is_field = matches!(self.query.method, Method::Field { .. });
        !self.is_spoilt && (is_field || (self.query.is_exact() && !self.query.has_choice))
    }

    /// Cuts it short before its first link, which a route that is being replaced must not enter.
    pub fn stop_before_links(&mut self, grid: &Grid) {
        let is_link = |edge: Option<crate::grid::Edge>| edge.is_none_or(|edge| edge.dir.is_none());
        let link = grid
            .has_shortcuts()
            .then(|| self.path.edges(grid).position(is_link))
            .flatten();
        if let Some(steps) = link {
            self.path.truncate(grid, steps);
        }
        self.is_spoilt |= link.is_some() || !self.beyond.is_empty();
        self.leads_on = false;
        self.beyond.clear();
    }
}

impl Location {
    /// Whether the agent can head straight for a tile.
    pub fn touches(&self, node: Node) -> bool {
        node == self.node || self.step.is_some_and(|step| step.to == node)
    }
}

/// Makes tiles into a path. `cost` is what they cost, if that is known. To smooth it, give the
/// offset from the first centre at which the walk begins, and any `corners` that it must keep. Also
/// returns whether the first step does begin at that offset.
fn lay(
    grid: &Grid,
    tiles: &[Pos],
    cost: Option<Cost>,
    terms: &Terms,
    smooth: Option<Vec2>,
    corners: &[usize],
) -> (Path, bool) {
    if let Some(Ok((smoothed, runs))) =
        smooth.map(|offset| Smoothed::with_runs(grid, tiles, terms, offset, corners))
    {
        let offset = runs.first().map_or(Vec2::ZERO, |run| run.offset);
        let mut path = Path::along(grid, &smoothed.tiles);
        path.mark(
            grid,
            grid.shape().centre_of(tiles[0]) + offset,
            waymarks(grid, &smoothed, &runs),
        );
        return (path, offset != Vec2::ZERO);
    }
    let mut path = match cost.filter(|_| terms.is_empty()) {
        Some(cost) => Path::costing(grid, tiles, cost),
        None => Path::along(grid, tiles),
    };
    path.escapes = tiles.get(1).is_some_and(|&tile| !grid.is_open(tile));
    let mut filter = Filter::default();
    if terms.has_extra_costs() && filter.reset(grid, terms, None).is_ok() {
        filter.start = path.at;
        let price = |from, to| filter.price_between(grid, from, to).unwrap_or(0);
        let waymark = |&[from, to]: &[Pos; 2]| {
            Waymark::new(grid.shape().centre_of(to), price(from, to), true)
        };
        path.mark(
            grid,
            grid.shape().centre_of(tiles[0]),
            tiles.array_windows().map(waymark).collect(),
        );
    }
    (path, false)
}

/// Where each run passes over each of its tiles, and its cost shared out by length.
fn waymarks(grid: &Grid, smoothed: &Smoothed, runs: &[Run]) -> Vec<Waymark> {
    let tiles = &smoothed.tiles;
    let mut waymarks = Vec::with_capacity(tiles.len());
    for (&[first, last], run) in smoothed.corners.array_windows().zip(runs) {
        let (from, to) = (
            grid.shape().centre_of(tiles[first]) + run.offset,
            grid.shape().centre_of(tiles[last]),
        );
        let mut paid = 0;
        for &tile in &tiles[first + 1..last] {
            let point = grid
                .layout()
                .nearest_on_tile(grid.shape().centre_of(tile), from, to);
            let due = cost_from_f64(
                run.cost * f64::from((point.distance(from) / to.distance(from)).min(1.0)),
            )
            .max(paid);
            waymarks.push(Waymark::new(point, due - paid, false));
            paid = due;
        }
        waymarks.push(Waymark::new(to, cost_from_f64(run.cost) - paid, true));
    }
    waymarks
}
