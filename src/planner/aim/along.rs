//! A path that the game has given.

use std::sync::Arc;

use super::Pursuit;
use crate::planner::{Asker, GivenPath, Method, Options, Query, User};
use crate::search::NoPath;
use crate::world::{NavError, Place};

/// A round agent that cuts a corner can miss one tile, so entering either of the next two tiles counts as progress.
const TILES_AHEAD: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Along {
    pub path: Arc<GivenPath>,
    /// The agent is on the tile of this index, or on a later one.
    pub reached: usize,
    /// The value of `reached` that is saved. It changes only where the path visits a tile twice.
    pub saved: usize,
}

impl Pursuit for Along {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let (own, legs) = (asker.graph.map, &self.path.legs);
        if legs.is_empty() && options.map.is_some_and(|map| map != own) {
            return Err(NoPath::GoalOffMap.into());
        }
        let end = self.path.tiles.last().ok_or(NoPath::NoGoal)?;
        let [first, last] = [legs.first(), legs.last()].map(|leg| leg.map_or(own, |it| it.1));
        Ok(Query {
            smooth: !self.path.corners.is_empty(),
            method: Method::Given(self.path.clone()),
            ..options.query(first, &[*end]).moved_to(last)
        })
    }

    fn user(&self) -> User {
        User::GivenPath
    }

    fn stage(&self) -> Option<usize> {
        Some(self.saved)
    }

    fn enter(&mut self, place: Place, _: Option<usize>) -> bool {
        let ahead = self
            .path
            .places(self.reached, place.map)
            .take(1 + TILES_AHEAD)
            .position(|it| it == place);
        if let Some(steps @ 1..) = ahead {
            self.reached += steps;
            // A loaded game finds the agent's place on the path from the nearest tile, which is this tile or the next. That is
            // ambiguous if the path has visited the tile before.
            let (behind, ahead) = self.path.tiles.split_at(self.reached);
            if ahead.iter().take(2).any(|tile| behind.contains(tile)) {
                self.saved = self.reached;
            }
        }
        false
    }
}
