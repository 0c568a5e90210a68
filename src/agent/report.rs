//! An agent's phase and path, as the game is to see them.

use super::state::{AgentMut, Phase};
use crate::grid::{Barrier, Cost, Node, Pos, cost_to_f64};
use crate::planner::Order;
use crate::search::NoPath;
use crate::world::Id;

#[derive(Debug)]
pub(crate) struct Report {
    pub agent: Id,
    pub phase: Phase,
    /// Whether its crowd keeps it from getting on.
    pub is_blocked: bool,
    /// What its next step waits for.
    pub barrier: Option<Barrier>,
    /// How many tiles of its path it may reach before it must wait, if that is soon.
    pub tiles_to_barrier: Option<usize>,
    /// How many tiles of its path it has yet to reach.
    pub tiles_left: usize,
    /// Which of its order's targets it is bound for, if it has a route.
    pub target: Option<usize>,
    /// Its path, if that is another than in the last report.
    pub path: Option<PathReport>,
}

/// The part of a route that lies on the agent's own map. It has no tiles if there is no route.
#[derive(Debug, Default)]
pub(crate) struct PathReport {
    pub tiles: Vec<Pos>,
    pub cost: f32,
    pub shortfall: Option<NoPath>,
    /// If it is smoothed, the indices of the tiles at which it starts, turns and ends.
    pub corners: Vec<usize>,
}

impl AgentMut<'_> {
    /// Its map, and its order as far as it has got with that.
    pub fn assignment(&self) -> (Id, Option<&Order>) {
        (self.agent.settings.map, self.agent.order.as_ref())
    }

    /// Has the next report say everything, since the engine's copy may have been overwritten.
    pub fn report_again(&mut self) {
        self.agent.has_new_path |= self.agent.phase() != Phase::Arrived;
        self.touch();
    }

    /// What has changed since the last report.
    pub fn report(&mut self) -> Report {
        self.agent.is_changed = false;
        // An order is reported as soon as it is given, and need not be again.
        self.shared
            .outbox
            .changed
            .pop_if(|&mut last| last == self.id);
        let (phase, has_new_path) = (
            self.agent.phase(),
            std::mem::take(&mut self.agent.has_new_path),
        );
        let is_stepping = self.stride().is_some_and(|stride| !stride.leaves_map());
        let order_and_route = self.agent.order.as_ref().zip(self.agent.route.as_ref());
        Report {
            agent: self.agent.name,
            phase,
            is_blocked: self.agent.is_blocked,
            barrier: self.agent.barrier.filter(|_| phase.is_walking()),
            tiles_to_barrier: self.steps_to_barrier().filter(|_| phase.is_walking()),
            tiles_left: self
                .path()
                .filter(|_| phase.is_walking())
                .map_or(0, |path| path.steps() + usize::from(is_stepping)),
            target: order_and_route
                .filter(|_| phase != Phase::Replanning)
                .map(|(order, route)| order.target_index(&route.query, route.target)),
            path: has_new_path.then(|| self.report_path().unwrap_or_default()),
        }
    }

    /// The first tile of its path as the game sees it, and the cost from there. A step under way is
    /// shown from the tile that it leaves.
    pub(super) fn shown_start(&self) -> Option<(Node, Cost)> {
        let path = self.path()?;
        let is_leaving = |&(node, _): &(Node, Cost)| {
            self.stride()
                .is_some_and(|stride| (stride.from, stride.to) == (node, path.at))
        };
        Some(
            path.previous()
                .filter(is_leaving)
                .unwrap_or((path.at, path.cost_left())),
        )
    }

    fn report_path(&self) -> Option<PathReport> {
        let (route, path, shape) = (
            self.agent.route.as_ref()?,
            self.path()?,
            self.graph()?.shape(),
        );
        let (first, cost) = self.shown_start()?;
        let mut tiles = Vec::with_capacity(path.steps() + 2);
        tiles.extend((first != path.at).then(|| shape.pos(first)));
        tiles.push(shape.pos(path.at));
        let behind = tiles.len();
        tiles.extend(path.ahead().map(|node| shape.pos(node)));

        let mut corners = Vec::new();
        if route.query.smooth {
            let is_corner = self
                .stride()
                .is_none_or(|stride| stride.end() == shape.centre(path.at))
                || path.steps() == 0;
            corners.extend((0..behind).filter(|&nth| nth == 0 || is_corner));
            corners.extend(
                (behind..)
                    .zip(path.waymarks())
                    .filter(|(_, waymark)| waymark.is_corner)
                    .map(|(nth, _)| nth),
            );
            // A route that has been cut short may end in the middle of a run.
            corners.extend((corners.last() != Some(&(tiles.len() - 1))).then_some(tiles.len() - 1));
        }
        Some(PathReport {
            tiles,
            cost: cost_to_f64(cost) as f32,
            shortfall: route.shortfall,
            corners,
        })
    }
}
