//! An agent's phase and path, as the game is to see them.

use super::journey::Phase;
use super::motion::Locomotion;
use super::outbox::Event;
use super::shared::Shared;
use super::state::Agent;
use crate::grid::{Barrier, Cost, Grid, Node, Pos, cost_to_f64};
use crate::planner::{Pursuit, Route};
use crate::search::NoPath;
use crate::world::{GraphView, Id, Move, Path, World, barrier_of};

/// A game that moves an agent itself is told of a barrier this many steps ahead, which is as far as it can safely go in a frame.
const SHOWN_AHEAD: usize = 16;

#[derive(Debug)]
pub(crate) struct Report {
    pub agent: Id,
    pub phase: Phase,
    /// Whether other agents are blocking the agent.
    pub is_blocked: bool,
    /// What its next step waits for.
    pub barrier: Option<Barrier>,
    /// How many tiles of its path it may reach before it must wait, if that is soon.
    pub tiles_to_barrier: Option<usize>,
    /// How many tiles of its path it has yet to reach.
    pub tiles_left: usize,
    /// The index of the order's target that the agent is heading for, if it has a route.
    pub target: Option<usize>,
    /// The agent's target entity, if it has a route to an entity.
    pub chosen: Option<Id>,
    /// The agent's path, if the path has changed since the last report.
    pub path: Option<PathReport>,
}

/// The part of a route that comes before it leaves the agent's map. It has no tiles if there is no route.
#[derive(Debug, Default)]
pub(crate) struct PathReport {
    pub tiles: Vec<Pos>,
    pub cost: f32,
    pub shortfall: Option<NoPath>,
    /// If it is smoothed, the indices of the tiles at which it starts, turns and ends.
    pub corners: Vec<usize>,
    /// The moves that are not plain steps.
    pub moves: Vec<Move>,
}

/// What has changed since the last report.
#[inline]
pub(super) fn report(agent: &mut Agent, world: &World, shared: &Shared) -> Report {
    agent.signals.is_changed = false;
    let phase = agent.journey.phase;
    let has_new_path = std::mem::take(&mut agent.signals.has_new_path);
    let mut report = Report {
        agent: agent.signals.name,
        phase,
        is_blocked: agent.signals.is_blocked,
        barrier: None,
        tiles_to_barrier: None,
        tiles_left: 0,
        target: None,
        chosen: None,
        path: has_new_path.then(|| path_report(agent, world, shared).unwrap_or_default()),
    };
    let Some(route) = &agent.journey.route else {
        return report;
    };
    if phase != Phase::Replanning {
        report.chosen = agent.task.entity();
        report.target = agent
            .task
            .aim()
            .map(|aim| aim.target_index(&route.query, route.target));
    }
    if phase.is_walking() {
        let path = agent.motion.path(shared);
        let stride = usize::from(agent.motion.stride(shared).is_some());
        report.tiles_left = stride
            + path.steps()
            + route
                .on_same_map()
                .map(|it| 1 + it.path.steps())
                .sum::<usize>();
        report.barrier = agent.signals.barrier;
        report.tiles_to_barrier = report.barrier.map(|_| 0);
        if agent.is_manual() {
            let steps = agent
                .graph(world)
                .and_then(|it| steps_to_barrier(it, path, route));
            report.tiles_to_barrier = steps.map(|it| it + stride);
        }
    }
    report
}

fn steps_to_barrier(graph: GraphView, path: &Path, route: &Route) -> Option<usize> {
    let grid = graph.grid();
    grid.barriers_revision()?;
    fn barriers<'a>(grid: &'a Grid, path: &'a Path) -> impl Iterator<Item = Option<Barrier>> {
        path.edges(grid).map(|step| grid.barrier_of(step?))
    }
    let beyond = route.on_same_map().flat_map(|it| {
        [barrier_of(graph, &it.link)]
            .into_iter()
            .chain(barriers(grid, &it.path))
    });
    barriers(grid, path)
        .chain(beyond)
        .take(SHOWN_AHEAD)
        .position(|it| it.is_some())
}

/// Announces an agent's route to the game, unless it has been announced already.
#[inline]
pub(super) fn announce(agent: &mut Agent, shared: &mut Shared) {
    if std::mem::take(&mut agent.signals.is_unannounced)
        && let (Some(route), Some(aim)) = (agent.journey.current_route(), agent.task.aim())
        && route.query.is_whole()
    {
        let found = Event::Found {
            goal: route.end.tile,
            cost: cost_to_f64(shown_start(agent, shared).1 + route.cost_beyond()) as f32,
            target: aim.target_index(&route.query, route.target),
            chosen: aim.entity(),
            partial: route.shortfall.is_some(),
        };
        agent.signals.emit(found, shared);
    }
}

/// The first tile of the path as the game sees it, and the path's cost from there. A step under way is
/// shown from the tile that it leaves.
fn shown_start(agent: &Agent, shared: &Shared) -> (Node, Cost) {
    let (path, stride) = (agent.motion.path(shared), agent.motion.stride(shared));
    let is_leaving =
        |&(node, _): &(Node, Cost)| stride.is_some_and(|it| (it.from, it.to) == (node, path.at));
    path.previous()
        .filter(is_leaving)
        .unwrap_or((path.at, path.cost_left()))
}

fn path_report(agent: &Agent, world: &World, shared: &Shared) -> Option<PathReport> {
    let route = agent.route()?;
    let path = agent.motion.path(shared);
    let graph = agent.graph(world)?;
    let shape = graph.shape();
    let (first, mut cost) = shown_start(agent, shared);
    let mut tiles = Vec::with_capacity(path.steps() + 2);
    tiles.extend((first != path.at).then(|| shape.pos(first)));
    let mut corners = Vec::from_iter(route.query.smooth.then_some(0));
    let mut is_corner = agent
        .motion
        .stride(shared)
        .is_none_or(|it| it.end() == shape.centre(path.at));
    cost += route
        .on_same_map()
        .map(|it| it.cost + it.path.cost_left())
        .sum::<Cost>();
    let mut moves = Vec::new();
    let beyond = route.on_same_map().map(|it| (Some(&it.link), &it.path));
    for (link, path) in std::iter::once((None, path)).chain(beyond) {
        let at = tiles.len();
        tiles.push(shape.pos(path.at));
        tiles.extend(path.ahead().map(|node| shape.pos(node)));
        moves.extend(link.map(|it| Move::over(graph, it)));
        moves.extend(Move::climbs(graph, &tiles[link.map_or(0, |_| at)..]));
        if route.query.smooth {
            corners.extend(std::mem::replace(&mut is_corner, true).then_some(at));
            corners.extend(
                (at + 1..)
                    .zip(path.waymarks())
                    .filter_map(|(nth, it)| it.is_corner.then_some(nth)),
            );
            // A path that has been cut short may end in the middle of a run.
            corners.push(tiles.len() - 1);
        }
    }
    corners.dedup();
    Some(PathReport {
        moves,
        tiles,
        cost: cost_to_f64(cost) as f32,
        shortfall: route.shortfall,
        corners,
    })
}
