//! Chokepoints: the single tiles that, if blocked, would cut a start off from its goal.

use std::collections::BTreeSet;

use super::{Algorithm, Goal, Navigator, NoPath, Searcher};
use crate::grid::{Diagonals, Edge, Footprint, Grid, Node, Pos};

impl Searcher {
    /// Every tile that would leave no path to `goal` if it alone were blocked, sorted. A start that
    /// can be stepped out of is not one. The goal's limit does not count.
    ///
    /// It takes one search and one scan of the map. For a wide agent, or under terms that end a
    /// move, it takes a search for each tile of the path.
    ///
    /// # Errors
    /// If there is no path as it is.
    #[doc(alias = "chokepoints")]
    pub fn seals(&mut self, map: &Navigator, start: Pos, goal: &Goal) -> Result<Vec<Pos>, NoPath> {
        let goal = Goal {
            limit: None,
            or_closest: false,
            ..goal.clone()
        };
        let found = self.seek(map, Algorithm::Auto, start, &goal);
        found.failure.map_or(Ok(()), Err)?;
        let grid = map.grid();
        if grid.footprint() == Footprint::ONE && !goal.terms.end_moves() && found.path.len() > 1 {
            // The search may have run backwards, with the start as its goal.
            (self.state).set_goals(
                map,
                goal.tiles(grid)?
                    .iter()
                    .map(|&tile| grid.shape().node_inside(tile)),
            );
            let mut seals = self.chokepoints(grid);
            seals.sort_unstable();
            return Ok(seals);
        }
        let near_path = found
            .path
            .iter()
            .flat_map(|&pos| grid.neighbours(pos).into_iter().chain([pos]));
        let covered = near_path.flat_map(|pos| grid.footprint().tiles(grid.shape(), pos));
        let mut seals = Vec::from_iter(covered.collect::<BTreeSet<Pos>>());
        seals.retain(|&tile| {
            let terms = goal.terms.clone().blocked([tile]);
            let goal = Goal {
                terms,
                ..goal.clone()
            };
            !self.seek(map, Algorithm::Auto, start, &goal).solved()
        });
        Ok(seals)
    }

    /// Finds the chokepoints between the start and the goals in linear time. It goes along one
    /// path, and from each tile floods whatever lies off the path. A tile is a chokepoint if the
    /// floods from the tiles before it have not rejoined the path beyond it.
    fn chokepoints(&mut self, grid: &Grid) -> Vec<Pos> {
        let (shape, layout, state) = (grid.shape(), grid.layout(), &mut self.state);
        // A diagonal that needs an open flank can be replaced by two steps through that flank, and
        // is lost when its flanks are blocked. So only the other edges decide what is connected.
        let connects = |edge: &Edge| {
            let diagonal = edge.dir.is_some_and(|dir| !layout.sides().contains(dir));
            (!diagonal || layout.diagonals() == Diagonals::Always)
                && state.filter.price(grid, *edge).is_some()
        };
        let onward = |&node: &Node| grid.edges_from(node).filter(connects).map(|edge| edge.to);
        let is_goal = |&node: &Node| state.goals.contains(node);
        let path =
            pathfinding::prelude::bfs(&state.filter.start, onward, is_goal).unwrap_or_default();

        // The table holds each path cell's position on the path, and zero for a flooded cell.
        state.distances.reset(shape.len());
        for (&node, position) in path.iter().zip(0..) {
            state.distances.set(node, position);
        }
        let (mut seals, mut furthest, mut stack) = (Vec::new(), 0, Vec::new());
        for (&node, position) in path.iter().zip(0..) {
            seals.extend((position > 0 && furthest == position).then(|| shape.pos(node)));
            stack.push(node);
            while let Some(node) = stack.pop() {
                for next in onward(&node) {
                    if let Some(position) = state.distances.get(next) {
                        furthest = furthest.max(position);
                    } else if is_goal(&next) {
                        return seals;
                    } else {
                        state.distances.set(next, 0);
                        stack.push(next);
                    }
                }
            }
        }
        seals
    }
}
