//! Cutting a path into the turns of a turn-based game.

use super::filter::Filter;
use super::{NoPath, Terms};
use crate::grid::{Cost, Grid, Pos};

impl Terms {
    /// Cuts a path into the fewest turns that each cost at most `budget`. Returns the index in `path` at which each turn ends.
    /// Returns `None` if some stretch does not fit in one turn, or cannot be walked at all.
    pub fn turns(&self, grid: &Grid, path: &[Pos], budget: f32) -> Option<Vec<usize>> {
        let turns = self.try_turns(grid, path, budget).ok()?;
        Some(turns.into_iter().map(|(end, _)| end).collect())
    }

    /// Like [`turns`](Self::turns), but also returns the cost of each turn, or the reason why the path cannot be cut into
    /// turns.
    pub(crate) fn try_turns(
        &self,
        grid: &Grid,
        path: &[Pos],
        budget: f32,
    ) -> Result<Vec<(usize, Cost)>, NoPath> {
        let (mut filter, mut ends, mut start) = (Filter::default(), Vec::new(), 0);
        filter.reset(grid, self, Some(budget))?;
        while start + 1 < path.len() {
            filter.start = grid.shape().node(path[start]).ok_or(NoPath::StartOffMap)?;
            let (mut spent, mut end, mut reason) = (0, None, NoPath::GoalBlocked);
            for at in start + 1..path.len() {
                let Some(step) = filter.price_between(grid, path[at - 1], path[at]) else {
                    reason = NoPath::IllegalStep;
                    break;
                };
                spent += step;
                if spent > filter.limit && !(self.allows_one_step && at == start + 1) {
                    reason = NoPath::OverLimit;
                    break;
                }
                if filter.may_stop(grid.shape().node_inside(path[at])) {
                    end = Some((at, spent));
                }
            }
            let turn = end.ok_or(reason)?;
            start = turn.0;
            ends.push(turn);
        }
        Ok(ends)
    }
}
