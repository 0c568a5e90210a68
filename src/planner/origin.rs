//! Where a route starts, for an agent that may be anywhere between two tiles or under an obstacle.

use glam::Vec2;
use pathfinding::prelude::{build_path, dijkstra_partial};
use smallvec::{SmallVec, smallvec};

use crate::grid::{Cost, Edge, Grid, Node, Pos, cost_from_f32};
use crate::world::{GraphView, Id, Stride};

/// In steps: a point nearer than this to a tile's centre counts as being on the centre.
const ON_CENTRE: f32 = 0.01;

/// The cosine of about 25 degrees. In every layout, any two directions are more than twice that angle apart.
const ALONG: f32 = 0.9;

/// In steps: a small extra cost for turning back, so that going on wins a tie.
const TURNING_BACK: f32 = 0.002;

/// The most ways out from under an obstacle that are tried.
const MAX_ESCAPES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub map: Id,
    /// In the map's plane.
    pub point: Vec2,
    /// A unit vector of the plane, or zero if the agent has never moved.
    pub facing: Vec2,
}

/// The tile from which an agent sets out, and the step off that tile that the agent has already begun, if any.
#[derive(Clone, Copy, Debug)]
pub(super) struct Location {
    pub node: Node,
    pub step: Option<Edge>,
    pub is_centred: bool,
}

/// A tile from which to search.
#[derive(Clone, Debug)]
pub(super) struct Start {
    pub node: Node,
    /// The cost of getting there.
    pub lead: Cost,
    /// The blocked tiles that lead there, for an agent under an obstacle.
    pub escape: Vec<Pos>,
}

/// The tile from which an agent at `point` sets out. This is the tile under the agent, unless that tile is blocked and the
/// agent is still partly on an open tile.
pub(crate) fn start_node(grid: &Grid, point: Vec2) -> Option<Node> {
    let under = grid.shape().node_under(point)?;
    if grid.cell(under).is_open() {
        return Some(under);
    }
    let distance = |node| grid.shape().centre(node).distance(point);
    let nearest = grid
        .edges_from(under)
        .map(|edge| edge.to)
        .min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    Some(
        nearest
            .filter(|&node| distance(node) < 1.0 - ON_CENTRE)
            .unwrap_or(under),
    )
}

impl Origin {
    pub(super) fn locate(&self, grid: &Grid) -> Option<Location> {
        let node = start_node(grid, self.point)?;
        let offset = self.point - grid.shape().centre(node);
        let is_centred = offset.length() < ON_CENTRE;
        let is_along = |dir| {
            offset
                .normalize()
                .dot(grid.layout().step_vector(dir).normalize())
                > ALONG
        };
        let step = grid
            .edges_from(node)
            .find(|edge| !is_centred && edge.dir.is_some_and(is_along))
            .filter(|&edge| grid.barrier_of(edge).is_none());
        Some(Location {
            node,
            step,
            is_centred,
        })
    }

    /// For an agent on the centre of `tiles[0]`, when `tiles` lead straight back the way it came: the tile straight ahead.
    /// There may be an equally cheap path from that tile.
    pub(super) fn instead_of_turning_back(&self, grid: &Grid, tiles: &[Pos]) -> Option<Start> {
        let location = self.locate(grid).filter(|location| location.is_centred)?;
        let along = |edge: &Edge| {
            edge.dir.map_or(0.0, |dir| {
                grid.layout().step_vector(dir).normalize().dot(self.facing)
            })
        };
        let first = grid.edge_between(*tiles.first()?, *tiles.get(1)?)?;
        let onward = grid
            .edges_from(location.node)
            .find(|edge| along(edge) > ALONG)?;
        (first.from == location.node && along(&first) < -ALONG).then(|| Start {
            node: onward.to,
            lead: onward.cost - cost_from_f32(TURNING_BACK),
            escape: Vec::new(),
        })
    }

    /// The tiles that the agent can head for at once. If there are two, the tile behind the agent comes first.
    pub(super) fn starts(&self, graph: GraphView, location: Location) -> SmallVec<[Start; 2]> {
        let grid = graph.grid();
        if grid.edges_from(location.node).next().is_none() && graph.is_under_obstacle(location.node)
        {
            let escapes = escapes(graph, location.node);
            if !escapes.is_empty() {
                return escapes;
            }
        }
        let start = |node, cost| Start {
            node,
            lead: cost_from_f32(cost),
            escape: Vec::new(),
        };
        let to_centre = Stride::to_centre(grid, location.node, self.point).cost;
        let Some(step) = location.step else {
            return smallvec![start(location.node, to_centre)];
        };
        let onward =
            Stride::over(grid, step, self.point, grid.shape().centre(step.to)).price_left();
        let is_leaving = (self.point - grid.shape().centre(location.node)).dot(self.facing) >= 0.0;
        if is_leaving {
            smallvec![
                start(location.node, to_centre + TURNING_BACK),
                start(step.to, onward)
            ]
        } else {
            smallvec![
                start(step.to, onward + TURNING_BACK),
                start(location.node, to_centre)
            ]
        }
    }
}

/// The nearest tiles under an obstacle that can be stepped out of, and the way to each.
fn escapes(graph: GraphView, from: Node) -> SmallVec<[Start; 2]> {
    let grid = graph.grid();
    let onward = |&node: &Node| {
        let sides = (grid.layout().sides() - grid.cell(node).walls).into_iter();
        let beside = sides.map(move |side| grid.next(node, side));
        beside
            .filter(move |&next| graph.is_under_obstacle(next))
            .map(|next| (next, 1_u32))
    };
    let has_exit = |&node: &Node| grid.edges_from(node).next().is_some();
    let (parents, Some(nearest)) = dijkstra_partial(&from, onward, has_exit) else {
        return SmallVec::new();
    };
    let steps = parents[&nearest].1;
    let as_near = parents
        .iter()
        .filter(|(node, (_, far))| *far == steps && has_exit(node));
    let mut exits = Vec::from_iter(as_near.map(|(&node, _)| node));
    exits.sort_unstable();
    let start = |node| {
        let mut way = build_path(&node, &parents);
        way.pop();
        let escape = way.into_iter().map(|node| grid.shape().pos(node)).collect();
        Start {
            node,
            lead: cost_from_f32(steps as f32),
            escape,
        }
    };
    let stride = exits.len().div_ceil(MAX_ESCAPES);
    exits.into_iter().step_by(stride).map(start).collect()
}
