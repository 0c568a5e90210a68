//! Routes. A route is cut into paths at every link, whether or not that leaves the map.

use std::sync::Arc;

use glam::Vec2;

use super::origin::{Location, Origin};
use super::{Method, Query};
use crate::grid::{Cost, Grid, Node, Pos, Revision, Shape, cost_from_f32, cost_from_f64};
use crate::search::Found;
use crate::search::{Filter, NoPath, Run, Smoothed, Terms};
use crate::world::{Id, Link, NavError, Path, Place, Stride, Terrain, Waymark};

/// What the planner finds for an agent. The agent's kind of motion takes over the stride and the path.
#[derive(Debug)]
pub(crate) struct Way {
    /// Leads from the agent's exact position onto the path.
    pub stride: Option<Stride>,
    /// The steps up to the first link.
    pub path: Path,
    pub route: Route,
}

/// The part of a route after the path that the agent is walking, and facts about the route as a whole.
#[derive(Debug)]
pub(crate) struct Route {
    /// The remaining links and their paths, in reverse order.
    pub beyond: Vec<Onward>,
    /// The query that the route answers.
    pub query: Arc<Query>,
    /// Where the route was planned to end.
    pub end: Place,
    pub target: usize,
    /// Why the route ends short of its goal.
    pub shortfall: Option<NoPath>,
    /// Whether the route has been cut short or made more expensive, and so no longer answers the query.
    pub is_spoilt: bool,
    /// Whether there may now be a cheaper route.
    pub may_improve: bool,
    /// The revision of the field that the route was read from.
    pub field_revision: Option<Revision>,
}

/// A link, and the path from its far end to the next link.
#[derive(Clone, Debug)]
pub(crate) struct Onward {
    pub link: Link,
    /// The link's cost under the terms.
    pub cost: Cost,
    pub generation: Revision,
    pub path: Path,
    /// Whether the agent may take the link while its route is being replaced. This is true of a leap that the agent can leap
    /// back over, and of a leap that it has already begun.
    pub is_safe: bool,
}

/// The link that a path takes from one tile of a map to another. `None` if the move is an ordinary step.
fn link_within(terrain: Terrain, from: Pos, to: Pos) -> Option<Link> {
    let edge = terrain
        .graph
        .grid()
        .edge_between(from, to)
        .filter(|it| it.dir.is_none())?;
    terrain.link(terrain.graph.place(edge.from), terrain.graph.place(edge.to))
}

impl Way {
    /// Turns a search result into a way from the agent's exact position. `joins_at` is the index of the first tile that the
    /// agent [touches](Location::touches). The first leg's cost is used only if `is_priced` is true.
    pub(super) fn new(
        terrain: Terrain,
        (origin, location): (Origin, Location),
        query: Arc<Query>,
        mut found: Found,
        joins_at: usize,
        is_priced: bool,
    ) -> Result<Self, NavError> {
        let mut route = Route {
            beyond: Vec::new(),
            query,
            end: found.end(),
            target: found.target,
            shortfall: found.shortfall,
            is_spoilt: false,
            may_improve: false,
            field_revision: None,
        };
        let mut later = 0;
        for [before, leg] in found.legs.array_windows().rev() {
            let Some(link) = terrain.link(before.end(), leg.start()) else {
                // An edit has taken the link away since the search saw it.
                route.beyond.clear();
                route.is_spoilt = true;
                continue;
            };
            let far = terrain.on(leg.map)?;
            let (path, _) = route.lay_tiles(far, (&leg.tiles, later), None, Vec2::ZERO);
            route.beyond.push(Onward {
                link,
                cost: before.link_cost,
                generation: far.graph.generation,
                is_safe: false,
                path,
            });
            later += leg.tiles.len();
        }
        let grid = terrain.graph.grid();
        let shape = terrain.graph.shape();
        let smooth = route.query.smooth;
        let first = &mut found.legs[0];
        let (tiles, own) = (&mut first.tiles, shape.pos(location.node));
        // A path from the tile that the agent is leaving or approaching may lead straight onto the agent's own tile.
        let skipped = joins_at + usize::from(tiles.get(joins_at + 1) == Some(&own));
        tiles.drain(..skipped);
        if tiles[0] != own && smooth {
            tiles.insert(0, own);
        }
        let cost = (is_priced && skipped == 0 && !smooth).then_some(first.cost);
        let is_on_own =
            shape.node_under(origin.point) == Some(location.node) && !location.is_centred;
        let offset = if is_on_own {
            origin.point - shape.centre(location.node)
        } else {
            Vec2::ZERO
        };
        let (mut path, starts_off_centre) = route.lay_tiles(terrain, (tiles, later), cost, offset);
        let stride_over = |edge, end| Some(Stride::over(grid, edge, origin.point, end));
        let stride = match (location.step, path.next_edge(grid)) {
            (Some(step), _) if path.at == step.to => stride_over(step, shape.centre(step.to)),
            _ if location.is_centred => None,
            (step, Some(next))
                if (starts_off_centre && grid.barrier_of(next).is_none())
                    || step.is_some_and(|step| (step.to, step.dir) == (next.to, next.dir)) =>
            {
                stride_over(next, path.advance(grid, next))
            }
            _ => Some(Stride::to_centre(grid, location.node, origin.point)),
        };
        Ok(Self {
            stride,
            path,
            route,
        })
    }

    /// Whether the way takes no step and no link.
    pub fn stays(&self) -> bool {
        self.path.steps() == 0 && self.route.beyond.is_empty()
    }

    /// The cost of the way from the agent's position.
    pub fn cost(&self) -> Cost {
        self.route.cost_from(&self.path, self.stride.as_ref())
    }
}

impl Route {
    /// For a route that is found one move at a time: sets the route to the move from `here` to `next`, or to no move. Returns
    /// the path up to the move's link, if it takes a link.
    pub fn take_move(&mut self, terrain: Terrain, here: Pos, next: Option<Place>) -> Path {
        self.beyond.clear();
        let map = terrain.graph.map;
        let (tiles, far) = match next {
            Some(next) if next.map == map => (&[here, next.tile][..], None),
            far => (&[here][..], far),
        };
        if let Some(far) = far
            && let (Some(link), Ok(graph)) = (
                terrain.link(Place { map, tile: here }, far),
                terrain.graph_of(far.map),
            )
        {
            let path = Path::along(graph.grid(), &[far.tile]);
            self.beyond.push(Onward {
                cost: link.cost.units(),
                link,
                generation: graph.generation,
                is_safe: false,
                path,
            });
        }
        self.lay_tiles(terrain, (tiles, 0), None, Vec2::ZERO).0
    }

    /// Prepends tiles of one map to the route. The route's existing links lead over `later` more tiles. The walk begins at an
    /// `offset` from the first tile's centre, and `cost` is the cost of all the tiles, if known. Returns the path up to the
    /// first link among the tiles, and whether its first step really begins at the offset.
    fn lay_tiles(
        &mut self,
        terrain: Terrain,
        (tiles, later): (&[Pos], usize),
        cost: Option<Cost>,
        offset: Vec2,
    ) -> (Path, bool) {
        let (grid, query) = (terrain.graph.grid(), &*self.query);
        let terms = query.terms_on(terrain.graph.map);
        let corners = match &query.method {
            Method::Given(path) => path.corners_of_rest(tiles.len() + later),
            _ => Vec::new(),
        };
        let lay_part = |first: usize, end: usize, cost, offset| {
            let own = corners.iter().filter(|&it| (first..end).contains(it));
            let corners = Vec::from_iter(own.map(|it| it - first));
            lay(
                grid,
                &tiles[first..end],
                cost,
                terms,
                (query.smooth && terrain.graph.side().is_none()).then_some(offset),
                &corners,
            )
        };
        if !grid.has_shortcuts() {
            return lay_part(0, tiles.len(), cost, offset);
        }
        let (mut end, mut filter) = (tiles.len(), None);
        for (nth, &[from, to]) in tiles.array_windows().enumerate().rev() {
            let Some(link) = link_within(terrain, from, to) else {
                continue;
            };
            let filter = filter.get_or_insert_with(|| prices(grid, terms));
            let price = filter
                .as_ref()
                .and_then(|it| it.price_between(grid, from, to));
            self.beyond.push(Onward {
                cost: price.unwrap_or(link.cost.units()),
                is_safe: link.trajectory.is_some()
                    && terrain
                        .graph
                        .side()
                        .is_some_and(|it| it.leaps.between(to, from).is_some()),
                link,
                generation: terrain.graph.generation,
                path: lay_part(nth + 1, end, None, Vec2::ZERO).0,
            });
            end = nth + 1;
        }
        lay_part(0, end, None, offset)
    }

    /// The link at the end of the agent's present path.
    #[inline]
    pub fn next_link(&self) -> Option<&Link> {
        Some(&self.beyond.last()?.link)
    }

    /// The parts of the route before it leaves the agent's map, in order.
    pub fn on_same_map(&self) -> impl Iterator<Item = &Onward> {
        self.beyond
            .iter()
            .rev()
            .take_while(|it| !it.link.leaves_map())
    }

    /// The same query, restricted to the target that the route leads to.
    pub fn query_for_target(&self) -> Arc<Query> {
        Arc::new(
            self.query
                .with_targets(self.query.targets_given(self.target)),
        )
    }

    /// Moves the paths that are on `map` in that map's plane.
    pub fn translate(&mut self, map: Id, by: Vec2) {
        for onward in self.beyond.iter_mut().filter(|it| it.link.to.map == map) {
            onward.path.translate(by);
        }
    }

    /// What is left to pay for an agent on this stride and this path.
    pub fn cost_from(&self, path: &Path, stride: Option<&Stride>) -> Cost {
        cost_from_f32(stride.map_or(0.0, Stride::price_left))
            + path.cost_left()
            + self.cost_beyond()
    }

    /// The cost of its links and the paths after them.
    pub fn cost_beyond(&self) -> Cost {
        self.beyond
            .iter()
            .map(|it| it.cost + it.path.cost_left())
            .sum()
    }

    /// The squared distance by which the route falls short of its nearest target.
    pub fn gap(&self, shape: &Shape) -> i64 {
        let gaps = (self.query.goal.targets.iter()).map(|&it| {
            shape
                .layout()
                .length_squared(shape.shortest_line(self.end.tile, it))
        });
        self.shortfall.and(gaps.min()).unwrap_or(0)
    }

    #[inline]
    pub fn length_beyond(&self) -> f32 {
        self.beyond.iter().map(|it| it.path.length_left()).sum()
    }

    pub fn steps_beyond(&self) -> usize {
        self.beyond.iter().map(|it| 1 + it.path.steps()).sum()
    }

    /// Whether the rest of the route is still the answer if its query is asked again.
    pub fn is_reusable(&self) -> bool {
        let is_field = matches!(self.query.method, Method::Field { .. });
        !self.is_spoilt && (is_field || (self.query.is_exact() && !self.query.has_choice))
    }

    /// Ends the route before the first link that an agent must not enter while the route is being replaced.
    pub fn stop_before_unsafe_links(&mut self) {
        let kept = self.beyond.iter().rev().take_while(|it| it.is_safe).count();
        self.is_spoilt |= kept < self.beyond.len();
        self.beyond.drain(..self.beyond.len() - kept);
    }

    /// Ends the route before its first link.
    pub fn stop_before_links(&mut self) {
        self.is_spoilt |= !self.beyond.is_empty();
        self.beyond.clear();
    }
}

/// A filter that prices steps under the terms, if those add any cost.
fn prices(grid: &Grid, terms: &Terms) -> Option<Filter> {
    let mut filter = Filter::default();
    (terms.has_extra_costs() && filter.reset(grid, terms, None).is_ok()).then_some(filter)
}

impl Location {
    /// Whether the agent can head straight for a tile.
    pub fn touches(&self, node: Node) -> bool {
        node == self.node || self.step.is_some_and(|step| step.to == node)
    }
}

/// Turns tiles into a path. `cost` is their cost, if known. To smooth the path, pass in `smooth` the offset from the first
/// tile's centre at which the walk begins, and any `corners` that must be kept. Also returns whether the first step really
/// begins at that offset.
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
    let mut path = match cost {
        Some(cost) if terms.is_empty() => Path::costing(grid, tiles, cost),
        _ => Path::along(grid, tiles),
    };
    path.escapes = tiles.get(1).is_some_and(|&tile| !grid.is_open(tile));
    if let Some(mut filter) = prices(grid, terms) {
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
        let from = grid.shape().centre_of(tiles[first]) + run.offset;
        let to = grid.shape().centre_of(tiles[last]);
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
