//! Spreading round agents over their firing positions, since the cheapest position is often the same for many.

use rustc_hash::FxHashSet;

use crate::agent::ground::Ground;
use crate::agent::task::Task;
use crate::grid::Pos;
use crate::planner::{Query, start_node};

/// After this many moves for one target that stands still, an agent stays where it is. In a corridor,
/// each move pushes the others off their positions, and they would never all rest.
const MAX_TRIES: u32 = 2;

/// The firing positions that an agent has found taken.
#[derive(Debug, Default)]
pub(super) struct TakenPositions {
    tiles: Vec<Pos>,
    tries: u32,
    /// How things stood round the target then. The tiles hold only while that is unchanged.
    sighted: Option<u64>,
}

/// Whether the agent's tile is a firing position. `None` unless it is to end in sight of something.
pub(super) fn is_in_position(ground: &Ground) -> Option<bool> {
    let query = ground
        .task
        .query
        .as_deref()
        .filter(|it| it.anchor.is_some() && it.map == ground.graph.map)?;
    let own = start_node(ground.graph.grid(), ground.position.point)?;
    Some(query.goal.targets.contains(&ground.graph.shape().pos(own)))
}

impl TakenPositions {
    /// For an agent that has stopped out of position: notes the positions that are taken, if any other is free.
    pub fn find_free(&mut self, ground: &mut Ground) -> bool {
        if self.sighted != ground.task.sighted {
            *self = Self {
                sighted: ground.task.sighted,
                ..Self::default()
            };
        }
        let (Some(query), true) = (&ground.task.query, self.tries < MAX_TRIES) else {
            return false;
        };
        let grid = ground.graph.grid();
        let swarm = &ground.shared.swarms.0[&ground.graph.map].swarm;
        let (positions, covered_from) = (&query.goal.targets, |tile| {
            grid.footprint().tiles(grid.shape(), tile)
        });
        let covered = FxHashSet::from_iter(positions.iter().flat_map(|&it| covered_from(it)));
        let others = swarm.movers().filter(|it| it.name != ground.signals.name);
        let taken = others.filter_map(|it| {
            Some(
                grid.shape()
                    .pos(grid.shape().node_under(it.resting_place()?)?),
            )
        });
        let taken = FxHashSet::from_iter(taken.filter(|it| covered.contains(it)));
        ground.shared.looked_at += swarm.len();
        let is_free =
            |&tile: &Pos| grid.is_open(tile) && !covered_from(tile).any(|it| taken.contains(&it));
        if !positions.iter().any(is_free) {
            return false;
        }
        self.tiles = Vec::from_iter(taken);
        self.tiles.sort_unstable();
        self.tries += 1;
        true
    }

    /// Keeps a question from ending on the taken positions.
    pub fn avoid(&self, query: &mut Query, task: &Task) {
        if self.sighted == task.sighted {
            let terms = &mut query.goal.terms;
            *terms = std::mem::take(terms).no_stopping(self.tiles.iter().copied());
        }
    }

    /// For an agent that can get to no free position: settles for a taken one. Returns false if it was avoiding none.
    pub fn accept(&mut self) -> bool {
        let was_avoiding = !std::mem::take(&mut self.tiles).is_empty();
        if was_avoiding {
            self.tries = MAX_TRIES;
        }
        was_avoiding
    }
}
