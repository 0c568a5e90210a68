//! Chokepoints: the single tiles that, if blocked, would cut a start off from its goal.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::distance_table::DistanceTable;
use super::goal_set::GoalSet;
use super::{Algorithm, Filter, Goal, Navigator, NoPath, Searcher};
use crate::grid::{Diagonals, Edge, Footprint, Grid, Node, Pos};

impl Searcher {
    /// Every tile that would leave no path to `goal` if it alone were blocked, sorted. A start that
    /// can be stepped out of is not one. The goal's limit does not count.
    ///
    /// It takes one search, and a flood of the smaller side of each chokepoint. For a wide agent, or under terms that end a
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
            let state = &mut self.state;
            state.filter.waive_terms(false);
            let ways = Ways {
                grid,
                filter: &state.filter,
                goals: &state.goals,
            };
            let mut seals = chokepoints(ways, &found.path, &mut state.distances);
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
}

/// The edges that decide what is connected.
#[derive(Clone, Copy)]
struct Ways<'a> {
    grid: &'a Grid,
    filter: &'a Filter,
    goals: &'a GoalSet,
}

impl Ways<'_> {
    /// A diagonal that needs an open flank can be replaced by two steps through that flank, and is lost when its flanks are
    /// blocked. So it does not count.
    fn connects(self, edge: Edge) -> bool {
        let layout = self.grid.layout();
        let is_diagonal = edge.dir.is_some_and(|dir| !layout.sides().contains(dir));
        (!is_diagonal || layout.diagonals() == Diagonals::Always)
            && self.filter.price(self.grid, edge).is_some()
    }

    fn after(self, node: Node) -> impl Iterator<Item = Node> {
        let edges = self.grid.edges_from(node);
        edges.filter(move |&it| self.connects(it)).map(|it| it.to)
    }

    fn before(self, node: Node) -> impl Iterator<Item = Node> {
        let edges = self
            .grid
            .edges_to(node)
            .filter(move |&it| self.connects(it));
        let is_passable = move |&it: &Node| it == self.filter.start || self.grid.cell(it).is_open();
        edges.map(|it| it.from).filter(is_passable)
    }

    /// A path over these edges that keeps to some tiles, enters no cell twice and ends on its first goal.
    fn along(self, tiles: &[Pos]) -> Vec<Node> {
        let (mut path, mut positions) = (Vec::<Node>::new(), FxHashMap::default());
        for node in tiles.iter().map(|&it| self.grid.shape().node_inside(it)) {
            let leads_there = |from: &Node| self.after(*from).any(|it| it == node);
            let skipped = path.last().filter(|&it| !leads_there(it));
            let flank = skipped.and_then(|&last| self.after(last).find(leads_there));
            for node in flank.into_iter().chain([node]) {
                let position = *positions.entry(node).or_insert(path.len());
                for dropped in path.drain(position..).skip(1) {
                    positions.remove(&dropped);
                }
                path.push(node);
                if position > 0 && self.goals.contains(node) {
                    return path;
                }
            }
        }
        path
    }
}

/// Stands for a goal that is not on the path, and so lies beyond all of it.
const OTHER_GOAL: u64 = u64::MAX;

/// Goes along one path. A tile is a chokepoint if no way leads from the tiles before it to those beyond it. One flood looks
/// for such a way forwards and another backwards, at the same pace, so the smaller side of a chokepoint sets the time.
fn chokepoints(ways: Ways, tiles: &[Pos], positions: &mut DistanceTable) -> Vec<Pos> {
    let (path, shape) = (ways.along(tiles), ways.grid.shape());
    // The table holds each path cell's position on the path, and zero for a cell that the forward flood has reached.
    positions.reset(shape.len());
    for (&node, position) in path.iter().zip(0..) {
        positions.set(node, position);
    }
    // The forward flood goes on from the latest tile first. It keeps its older cells for when that leads nowhere.
    let (mut forward, mut older) = (VecDeque::new(), Vec::new());
    let (mut seals, mut furthest) = (Vec::new(), 0);
    for (&[last, node], position) in path.array_windows().zip(1..) {
        older.extend(forward.drain(..));
        forward.push_back(last);
        let beyond = path.iter().copied().zip(0..).skip(position as usize + 1);
        let other_goals = ways
            .goals
            .nodes()
            .iter()
            .filter(|&it| Some(it) != path.last());
        let mut seeds = beyond.chain(other_goals.map(|&it| (it, OTHER_GOAL)));
        // Each cell of the backward flood has the position that it leads to.
        let (mut backward, mut flooded) = (VecDeque::new(), FxHashSet::default());
        while furthest <= position {
            backward.extend(seeds.next());
            let (Some(from), Some((to, leads_to))) = (
                forward.pop_front().or_else(|| older.pop()),
                backward.pop_front(),
            ) else {
                seals.push(shape.pos(node));
                forward.clear();
                older.clear();
                break;
            };
            for next in ways.after(from) {
                match positions.get(next) {
                    Some(there) => furthest = furthest.max(there),
                    None if ways.goals.contains(next) => return seals,
                    None => {
                        positions.set(next, 0);
                        forward.push_back(next);
                    }
                }
            }
            for before in ways.before(to) {
                match positions.get(before) {
                    Some(there) if there < position => furthest = furthest.max(leads_to),
                    None if flooded.insert(before) => backward.push_back((before, leads_to)),
                    _ => {}
                }
            }
        }
    }
    seals
}
