//! What agents whose profile has a fog see of the map.

use super::outbox::Discovery;
use super::shared::Context;
use super::state::Agent;
use crate::grid::{Barrier, Node, Pos};
use crate::world::{GraphView, Link};

/// Looking at a tile is about four times as quick as visiting it in a search.
const TILES_PER_UNIT: u64 = 4;
/// Lifting the fog off one tile, and editing the graphs and their indexes for it, takes about 2 µs.
const WORK_TO_REVEAL: u64 = 24;

/// The unexplored tiles in an agent's view. The work of looking, and of revealing them, is added to `work`.
///
/// Once `budget` is spent, only agents with priority get their full field of view. Any other agent that has a route still
/// discovers the tiles that it could step onto.
pub(super) fn look_round(
    agent: &mut Agent,
    (work, budget): (&mut u64, u64),
    cx: &mut Context,
) -> Option<Discovery> {
    let mut looked_at = (*work < budget || agent.settings.is_first).then_some(0);
    if looked_at.is_none() && agent.journey.current_route().is_none() {
        return None;
    }
    let found = discover(agent, &mut looked_at, cx);
    *work += looked_at.unwrap_or(0) / TILES_PER_UNIT;
    *work += found
        .as_ref()
        .map_or(0, |it| it.tiles.len() as u64 * WORK_TO_REVEAL);
    found
}

/// `looked_at` counts the tiles in view. If it is `None`, the agent only looks at the tiles beside it.
fn discover(agent: &mut Agent, looked_at: &mut Option<u64>, cx: &mut Context) -> Option<Discovery> {
    let graph = agent.graph(cx.world)?;
    let is_held = agent.signals.barrier == Some(Barrier::Fog);
    let has_no_room = agent.journey.crossing.is_some() && agent.signals.is_blocked;
    if let Some(&Link {
        from,
        to: end,
        trajectory,
        ..
    }) = agent.journey.next_link()
        && (is_held || has_no_room)
        && agent.path(cx.shared)?.steps() <= 1
    {
        // The agent looks through the link, either at its far end or for a free tile around the far end.
        let far = cx.world.graph(end.map, &agent.settings.profile).ok()?;
        let node = far.shape().node(end.tile)?;
        if has_no_room {
            return discovery(far, tiles_seen(far, node, looked_at));
        } else if let Some((side, id)) = far.side().zip(trajectory)
            && let Some(found) = discovery(far, side.tiles_along(from.tile, id).collect())
        {
            return Some(found);
        } else if far.grid().barrier_on(node) == Some(Barrier::Fog) {
            return discovery(
                far,
                far.grid()
                    .footprint()
                    .tiles(far.shape(), end.tile)
                    .collect(),
            );
        }
    }
    let (_, radius) = graph.fog()?;
    let node = graph.shape().node_under(agent.position.point)?;
    let eye = graph.shape().pos(node);
    let view = Some((eye, graph.sight_stamp(eye, *radius)));
    if agent.last_view == view && !is_held {
        return None;
    }
    if looked_at.is_some() {
        agent.last_view = view;
    }
    discovery(graph, tiles_seen(graph, node, looked_at))
}

fn tiles_seen(graph: GraphView, node: Node, looked_at: &mut Option<u64>) -> Vec<Pos> {
    let (grid, shape, eye) = (graph.grid(), graph.shape(), graph.shape().pos(node));
    let around = (grid.layout().dirs().into_iter())
        .filter_map(|dir| shape.shift(eye, grid.layout().delta(dir)));
    let near = around
        .chain([eye])
        .chain(grid.links_at(node).map(|(end, _)| shape.pos(end)));
    let mut tiles = Vec::from_iter(near.flat_map(|it| grid.footprint().tiles(shape, it)));
    if let (Some(&(_, radius)), Some(count)) = (graph.fog(), looked_at) {
        tiles.extend(graph.sight().field_of_view(eye, u32::from(radius)));
        *count += tiles.len() as u64;
    }
    tiles
}

fn discovery(graph: GraphView, mut tiles: Vec<Pos>) -> Option<Discovery> {
    let (fog, _) = graph.fog()?;
    tiles.retain(|&tile| graph.is_unexplored(tile));
    tiles.sort_unstable();
    tiles.dedup();
    (!tiles.is_empty()).then(|| Discovery {
        map: graph.map,
        fog: fog.clone(),
        tiles,
    })
}
