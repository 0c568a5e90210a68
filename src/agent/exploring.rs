//! Agents whose profile has a fog: what they see of the map, and heading for what they have not.

use std::sync::Arc;

use super::outbox::Discovery;
use super::state::{AgentMut, Phase};
use crate::grid::Barrier;
use crate::planner::Aim;

/// Looking at this many tiles counts as one unit of work.
const TILES_PER_UNIT: u64 = 4;

impl AgentMut<'_> {
    /// The unexplored tiles that it could step onto, and those in view if `budget` has any work left.
    pub(super) fn look_round(&mut self, budget: &mut u64) -> Option<Discovery> {
        let is_held = self.agent.barrier == Some(Barrier::Fog);
        if is_held && self.barrier_beyond() == Some(Barrier::Fog) && self.path()?.steps() <= 1 {
            return self.look_through_link();
        }
        let graph = self.graph()?;
        let ((fog, radius), grid, shape) = (graph.fog()?, graph.grid(), graph.shape());
        let node = shape.node_under(self.agent.position.point)?;
        let eye = shape.pos(node);
        let view = Some((eye, graph.sight_stamp(eye, *radius)));
        if self.agent.last_view == view && !is_held {
            return None;
        }
        let layout = grid.layout();
        let around =
            (layout.dirs().into_iter()).filter_map(|dir| shape.shift(eye, layout.delta(dir)));
        let near = around
            .chain([eye])
            .chain(grid.links_at(node).map(|(end, _)| shape.pos(end)));
        let mut tiles = Vec::from_iter(near.flat_map(|it| grid.footprint().tiles(shape, it)));
        if *budget > 0 {
            tiles.extend(graph.sight().field_of_view(eye, u32::from(*radius)));
            *budget = budget.saturating_sub(tiles.len() as u64 / TILES_PER_UNIT);
            self.agent.last_view = view;
        }
        tiles.retain(|&tile| graph.is_unexplored(tile));
        (!tiles.is_empty()).then(|| Discovery {
            map: graph.map,
            fog: fog.clone(),
            tiles,
        })
    }

    /// The tiles on which it would come out on the next map of its route.
    fn look_through_link(&self) -> Option<Discovery> {
        let end = self.agent.route.as_ref()?.beyond.last()?.link.to;
        let far = (self.world.graph(end.map, &self.agent.settings.profile)).ok()?;
        Some(Discovery {
            map: far.map,
            fog: far.fog()?.0.clone(),
            tiles: (far.grid().footprint().tiles(far.shape(), end.tile)).collect(),
        })
    }

    pub(super) fn is_exploring(&self) -> bool {
        (self.agent.order.as_ref()).is_some_and(|order| order.aim == Aim::Explore)
    }

    /// For one that explores: heads for another tile once it has seen the one that it was bound for.
    pub(super) fn watch_frontier(&mut self) {
        let end = (self.agent.route.as_ref()).filter(|_| self.agent.phase() == Phase::Moving);
        let end = end
            .filter(|route| route.shortfall.is_none())
            .map(|route| route.end);
        let is_seen = end.is_some_and(|end| {
            (self.world.graph(end.map, &self.agent.settings.profile))
                .is_ok_and(|it| !it.is_in_fog(end.tile))
        });
        if is_seen {
            self.ask_anew();
        }
    }

    /// For a search that is about to begin: takes in what has been explored since it asked.
    pub(super) fn update_frontier(&mut self) {
        let (profile, query) = (&self.agent.settings.profile, &mut self.agent.query);
        if let Some(query) = query
            && let Ok(graph) = self.world.graph(query.map, profile)
            && !query.goal.targets.iter().all(|&tile| graph.is_in_fog(tile))
        {
            Arc::make_mut(query).goal.targets = graph.frontier().into();
        }
    }
}
