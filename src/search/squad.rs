//! Spreading a squad over the tiles round a target.

use pathfinding::matrix::Matrix;
use pathfinding::prelude::kuhn_munkres_min;

use super::best_first::Progress;
use super::{Algorithm, Goal, Navigator, NoPath, Searcher};
use crate::grid::Pos;

/// The price of having no tile: more than any squad's paths, so that as many as can be are placed.
const UNPLACED: i128 = 1 << 90;

impl Searcher {
    /// Gives each of `starts` its own tile among those on which a path to `goal` may end. As many
    /// as possible get one, at the least total cost. The others get `None`.
    ///
    /// # Errors
    /// If no target is on the map, or a cost is out of range.
    pub fn spread(
        &mut self,
        map: &Navigator,
        starts: &[Pos],
        goal: &Goal,
    ) -> Result<Vec<Option<Pos>>, NoPath> {
        let (grid, mut ends) = (map.grid(), Vec::new());
        goal.check(grid)?;
        goal.resolve(grid, &mut ends);
        let mut costs = Matrix::new(starts.len(), ends.len().max(starts.len()).max(1), UNPLACED);
        for (row, &start) in starts
            .iter()
            .enumerate()
            .filter(|start| grid.contains(*start.1))
        {
            self.mark(grid, start, &goal.terms, goal.limit)?;
            let pass = &mut self.pass;
            if !pass.aim(map, ends.iter().map(|end| end.0)) {
                continue;
            }
            pass.set_out(map, Algorithm::Auto);
            // The others cannot take all of this one's nearest tiles, so it needs no more.
            for _ in 0..pass.goals.nodes().len().min(starts.len()) {
                let (Progress::Found(end), _) = pass.run(map, &mut { u64::MAX }, &mut ()) else {
                    break;
                };
                let cost = pass.labels.get(end).unwrap_or_default();
                costs[(row, ends.partition_point(|known| known.0 < end))] = cost.into();
                pass.pass_over(end, cost);
            }
        }
        let (_, columns) = kuhn_munkres_min(&costs);
        let tile = |(row, column): (usize, usize)| {
            (costs[(row, column)] != UNPLACED).then(|| grid.shape().pos(ends[column].0))
        };
        Ok(columns.into_iter().enumerate().map(tile).collect())
    }
}
