//! Spreading a squad over the tiles round a target.

use super::best_first::Progress;
use super::{Algorithm, Goal, Navigator, NoPath, Searcher};
use crate::grid::Pos;
use crate::places::assign_exactly;

/// A cost is shifted by this many bits, to leave room for what breaks ties.
const TIE_BITS: u32 = 40;

impl Searcher {
    /// Gives each of `starts` its own tile among those on which a path to `goal` may end. As many
    /// as possible get one, at the least total cost. The others get `None`. Of equally cheap
    /// assignments, it takes the one that best keeps their arrangement.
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
        let mut prices = Vec::new();
        for (row, &start) in starts
            .iter()
            .enumerate()
            .filter(|&(_, &start)| grid.contains(start))
        {
            self.init_filter(grid, start, &goal.terms, goal.limit)?;
            let state = &mut self.state;
            if !state.set_goals(map, ends.iter().map(|&(node, _)| node)) {
                continue;
            }
            state.init(map, Algorithm::Auto);
            // The others cannot take all of this one's nearest tiles, so it needs no more.
            for _ in 0..state.goals.nodes().len().min(starts.len()) {
                let (Progress::Found(end), _) = state.run(map, &mut { u64::MAX }, &mut ()) else {
                    break;
                };
                let cost = state.skip_goal(map, end);
                // Least squares keep a squad's arrangement, so that its paths do not cross.
                let line = grid.shape().shortest_line(start, grid.shape().pos(end));
                let price =
                    (i128::from(cost) << TIE_BITS) + i128::from(grid.layout().length_squared(line));
                prices.push((row, ends.partition_point(|&(node, _)| node < end), price));
            }
        }
        let places = assign_exactly((starts.len(), ends.len()), prices).into_iter();
        Ok(places
            .map(|end| Some(grid.shape().pos(ends[end?].0)))
            .collect())
    }
}
