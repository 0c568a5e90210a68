//! A path that the game has given. It takes no search: it is only checked against the map.

use crate::grid::{Cost, Node, Pos};
use crate::search::{Filter, Goal, NoPath};
use crate::world::{GraphView, NavError};

#[derive(Debug, PartialEq)]
pub(crate) struct GivenPath {
    /// Never empty.
    pub tiles: Vec<Pos>,
    /// If it is smoothed, the indices of the tiles at which it starts, turns and ends.
    pub corners: Vec<usize>,
    /// Why it ends short of the goal that it was found for.
    pub shortfall: Option<NoPath>,
}

/// Where on a given path an agent may be. The path can cross itself, so its tile alone does not tell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The agent is on the tile of this index, or on a later one.
    pub reached: usize,
    /// Whether the agent may be one step off the path. Other agents can push it aside, and a smoothed run that is
    /// laid anew can cross other tiles.
    pub may_be_beside: bool,
}

impl GivenPath {
    /// How many of the tiles that are left come before the next visit to `tile`.
    pub fn steps_to(&self, tile: Pos, progress: Progress) -> Option<usize> {
        let mut left = self.tiles.iter().skip(progress.reached);
        left.position(|&it| it == tile)
    }

    /// The tiles that are left for an agent on `start`, and their cost under the terms and the limit of `goal`.
    pub fn rest(
        &self,
        graph: GraphView,
        start: Node,
        progress: Progress,
        goal: &Goal,
    ) -> Result<(Vec<Pos>, Cost), NavError> {
        let (grid, mut filter) = (graph.grid(), Filter::default());
        filter.reset(grid, &goal.terms, goal.limit)?;
        filter.start = start;

        let here = graph.shape().pos(start);
        let left = self.tiles.get(progress.reached..).unwrap_or_default();
        let is_one_step_on = |&tile: &Pos| filter.price_between(grid, here, tile).is_some();
        let tiles = if let Some(nth) = self.steps_to(here, progress) {
            left[nth..].to_vec()
        } else if progress.may_be_beside
            && let Some(nth) = left.iter().position(is_one_step_on)
        {
            [&[here], &left[nth..]].concat()
        } else {
            return Err(NavError::OffPath);
        };

        let price = |&[from, to]: &[Pos; 2]| filter.price_between(grid, from, to);
        let cost: Option<Cost> = tiles.array_windows().map(price).sum();
        let cost = cost.ok_or(NoPath::IllegalStep)?;
        let is_free_step = tiles.len() == 2 && goal.terms.allows_one_step();
        if cost > filter.limit && !is_free_step {
            return Err(NoPath::OverLimit.into());
        }
        if tiles.len() > 1 && !filter.may_stop(graph.shape().node_inside(tiles[tiles.len() - 1])) {
            return Err(NoPath::GoalBlocked.into());
        }
        Ok((tiles, cost))
    }

    /// The path's corners, as indices into a path of `count` tiles that has the same end.
    pub fn corners_of_rest(&self, count: usize) -> Vec<usize> {
        let moved = |corner: &usize| corner.saturating_add(count).checked_sub(self.tiles.len());
        self.corners.iter().filter_map(moved).collect()
    }
}
