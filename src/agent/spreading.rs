//! Spreading round agents over their firing positions, since the cheapest one is often the same for many.

use rustc_hash::FxHashSet;

use super::state::AgentMut;
use crate::grid::Pos;
use crate::planner::{Query, start_node};
use crate::steering::Mover;

/// After this many moves for one target that stands still, an agent stays where it is. In a corridor,
/// each move pushes the others off their positions, and they would never all rest.
const MAX_TRIES: u32 = 2;

impl AgentMut<'_> {
    /// For a round agent that is to end in sight of something: whether its tile is a firing position.
    pub(super) fn is_in_position(&self) -> Option<bool> {
        let query = self.agent.query.as_deref()?;
        self.agent.mover.and(query.anchor)?;
        let graph = self.graph().filter(|it| it.map == query.map)?;
        let own = start_node(graph.grid(), self.agent.position.point)?;
        Some(query.goal.targets.contains(&graph.shape().pos(own)))
    }

    /// For one that has stopped out of position: asks for a position that is free, if there is one.
    /// Returns how many movers it has looked at.
    pub(super) fn seek_free_position(&mut self) -> usize {
        let agent = &mut *self.agent;
        if std::mem::replace(&mut agent.taken.sighted, agent.sighted) != agent.sighted {
            agent.taken.tiles.clear();
            agent.taken.tries = 0;
        }
        let (Some(graph), Some(query), Some(on_map), true) = (
            self.graph(),
            self.agent.query.as_deref(),
            self.shared.swarms.0.get(&self.agent.settings.map),
            self.agent.taken.tries < MAX_TRIES,
        ) else {
            return 0;
        };
        let (shape, footprint) = (graph.shape(), graph.grid().footprint());
        let positions = &query.goal.targets;
        let covered = positions.iter().flat_map(|&it| footprint.tiles(shape, it));
        let covered = FxHashSet::from_iter(covered);
        let others = (on_map.swarm.movers()).filter(|it| it.name != self.agent.name);
        let taken = others.filter_map(|it| shape.node_under(it.resting_place()?));
        let taken = taken.map(|node| shape.pos(node));
        let taken = FxHashSet::from_iter(taken.filter(|it| covered.contains(it)));
        let is_free = |&tile: &Pos| {
            graph.grid().is_open(tile)
                && !(footprint.tiles(shape, tile)).any(|it| taken.contains(&it))
        };
        let looked_at = on_map.swarm.len();
        if positions.iter().any(is_free) {
            self.agent.taken.tiles = Vec::from_iter(taken);
            self.agent.taken.tries += 1;
            self.forget_query();
            self.stand();
        }
        looked_at
    }

    /// Whether it has arrived, and has since been left standing out of position.
    pub(super) fn has_lost_position(&self) -> bool {
        self.mover().is_some_and(Mover::is_still) && self.is_in_position() == Some(false)
    }

    /// Keeps a question from ending on the positions that it has found taken.
    pub(super) fn avoid_taken_positions(&self, query: &mut Query) {
        let (taken, terms) = (&self.agent.taken, &mut query.goal.terms);
        if taken.sighted == self.agent.sighted {
            *terms = std::mem::take(terms).no_stopping(taken.tiles.iter().copied());
        }
    }

    /// For one that can get to no free position: settles for a taken one. Returns false if it was avoiding none.
    pub(super) fn accept_taken_positions(&mut self) -> bool {
        if std::mem::take(&mut self.agent.taken.tiles).is_empty() {
            return false;
        }
        self.agent.taken.tries = MAX_TRIES;
        self.forget_query();
        self.replan();
        true
    }
}
