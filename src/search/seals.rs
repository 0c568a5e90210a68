//! The single tiles that, if blocked, would cut a start off from its goal.

use std::collections::BTreeSet;

use super::{Algorithm, Goal, Navigator, NoPath, Searcher};
use crate::grid::{Diagonals, Edge, Footprint, Grid, Node, Pos};

impl Searcher {
    /// Every tile that would leave no path to `goal` if it alone were blocked, sorted. A start that
    /// can be stepped out of is not one. The goal's limit does not count.
    ///
    /// It takes one search and one pass over the map. For a wide agent, or under terms that end a
    /// move, it takes a search for each tile of the path.
    ///
    /// # Errors
    /// If there is no path as it is.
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
            (self.pass).aim(
                map,
                goal.tiles(grid)?
                    .iter()
                    .map(|&tile| grid.shape().node_inside(tile)),
            );
            let mut seals = self.bottlenecks(grid);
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

    /// Goes along one path, and floods all that lies off it from the tiles passed so far. A tile is
    /// a bottleneck if that flood has not come back to the path anywhere beyond it.
    fn bottlenecks(&mut self, grid: &Grid) -> Vec<Pos> {
        let (shape, layout, pass) = (grid.shape(), grid.layout(), &mut self.pass);
        // A diagonal that needs an open flank can be walked round by that flank, and goes when its
        // flanks do. So only the other moves decide what is connected.
        let counts = |edge: &Edge| {
            let diagonal = edge.dir.is_some_and(|dir| !layout.sides().contains(dir));
            (!diagonal || layout.diagonals() == Diagonals::Always)
                && pass.filter.price(grid, *edge).is_some()
        };
        let onward = |&node: &Node| grid.edges_from(node).filter(counts).map(|edge| edge.to);
        let is_goal = |&node: &Node| pass.goals.contains(node);
        let path =
            pathfinding::prelude::bfs(&pass.filter.start, onward, is_goal).unwrap_or_default();

        // A cell of the path is labelled with its place on it, and a flooded one with zero.
        pass.labels.reset(shape.len());
        for (&node, place) in path.iter().zip(0..) {
            pass.labels.set(node, place);
        }
        let (mut seals, mut furthest, mut stack) = (Vec::new(), 0, Vec::new());
        for (&node, place) in path.iter().zip(0..) {
            seals.extend((place > 0 && furthest == place).then(|| shape.pos(node)));
            stack.push(node);
            while let Some(node) = stack.pop() {
                for next in onward(&node) {
                    if let Some(place) = pass.labels.get(next) {
                        furthest = furthest.max(place);
                    } else if is_goal(&next) {
                        return seals;
                    } else {
                        pass.labels.set(next, 0);
                        stack.push(next);
                    }
                }
            }
        }
        seals
    }
}
