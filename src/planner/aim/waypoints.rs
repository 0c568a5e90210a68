//! Waypoints: tiles to visit in order.

use super::{Next, Pursuit};
use crate::grid::Pos;
use crate::planner::{Asker, Options, Query};
use crate::world::{NavError, Place};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Waypoints {
    pub tiles: Vec<Pos>,
    /// The index of the waypoint that the agent is bound for.
    pub next: usize,
    pub patrol: bool,
    /// How many waypoints in a row the agent has fallen short of, without moving in between.
    pub futile_legs: usize,
}

impl Waypoints {
    fn index(&self, legs: usize) -> Option<usize> {
        let (nth, count) = (self.next.saturating_add(legs), self.tiles.len());
        (nth < count || (self.patrol && count > 1 && legs > 0)).then(|| nth % count)
    }
}

impl Pursuit for Waypoints {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        Ok(options.query_on(asker.graph_of(options.map)?, self.waypoint(0).as_slice()))
    }

    fn waypoint(&self, legs: usize) -> Option<Pos> {
        Some(self.tiles[self.index(legs)?])
    }

    fn stage(&self) -> Option<usize> {
        Some(self.next)
    }

    fn target_index(&self, _: &Query, _: usize) -> usize {
        self.next
    }

    fn enter(&mut self, _: Place, _: Option<usize>) -> bool {
        self.futile_legs = 0;
        false
    }

    fn finish(&mut self, is_partial: bool) -> Next {
        self.futile_legs = if is_partial { self.futile_legs + 1 } else { 0 };
        // A patrol that has been shut in for a whole lap gives up.
        match self.index(1) {
            Some(next) if self.futile_legs < self.tiles.len() => {
                self.next = next;
                Next::Leg
            }
            _ => Next::Stop,
        }
    }
}
