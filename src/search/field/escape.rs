//! The way to flee from a field's goals, searched for from one fugitive's tile.
//!
//! It values places as a safety map does (Walker, "The Incredible Power of Dijkstra Maps", 2010). A tile that no neighbour
//! is further from the threat is a *refuge*, and is worth twice its distance less the walk there. Unlike a safety map, it takes
//! no way that would lose over half of the fugitive's lead, so nobody runs past the threat.
//!
//! The search takes the ways that lose least first, and ends on a tile that is far enough ahead. On open ground it
//! runs straight there, and the field need not cover any more.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Field;
use super::goals::UNREACHED;
use crate::grid::{Barrier, Cost, Grid, Node};
use crate::search::Navigator;

/// A refuge that is one step further from the threat is worth a walk of this many.
const WORTH: i128 = 2;
/// The distance that a tile is valued at if the threat cannot reach it. No real distance is as great.
const OUT_OF_REACH: Cost = 1 << 62;
/// A step over the field's goals counts this many times over, so that a fugitive among them leaves by the nearest way.
const AT_THREAT: Cost = 1000;
/// A search cannot pause, so it visits this many tiles at most. That takes a fifth of the default budget.
const MAX_VISITS: u64 = 2048;
/// Once it has found a way on, it looks for a hiding place until it has visited this many.
const MAX_VISITS_TO_HIDE: u64 = 512;
const WORK_PER_VISIT: u64 = 3;

/// How near the threat is to a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Danger {
    At(Cost),
    /// The field does not cover the tile.
    Beyond,
    OutOfReach,
}

/// A field that is fled from, with the graph that it is for.
pub(crate) struct Threat<'a> {
    pub field: &'a Field,
    map: &'a Navigator,
    /// The regions of its goals, unless they are too many.
    regions: Option<SmallVec<[u32; 4]>>,
}

/// A way from a fugitive's cell.
#[derive(Debug)]
pub(crate) struct Escape {
    /// It begins with that cell.
    pub cells: Vec<Node>,
    /// If not, the way is to be searched for again before its end.
    pub ends_in_refuge: bool,
    pub work: u64,
}

/// The best way that has been found to a cell.
#[derive(Clone, Copy)]
struct Way {
    /// How long the walk takes, and what it counts for.
    time: Cost,
    price: Cost,
    before: Node,
    is_visited: bool,
}

impl<'a> Threat<'a> {
    pub fn new(field: &'a Field, map: &'a Navigator) -> Self {
        let goals = field.goal_cells();
        let regions = (goals.len() <= Field::MAX_CHECKED_GOALS).then(|| {
            let mut regions = SmallVec::from_iter(goals.iter().filter_map(|&it| map.region_of(it)));
            regions.dedup();
            regions
        });
        Self {
            field,
            map,
            regions,
        }
    }

    /// False if the regions show that no way leads from a cell to the goals.
    fn may_be_reached_from(&self, node: Node) -> bool {
        let is_joined = |region| self.regions.as_ref().is_none_or(|it| it.contains(&region));
        self.map.region_of(node).is_some_and(is_joined)
    }

    #[inline]
    pub fn danger(&self, node: Node) -> Danger {
        let covered = self.field.covered();
        match self.field.get_rough(self.map.grid(), node) {
            Some(distance) if distance < covered => Danger::At(distance),
            _ if covered != UNREACHED && self.may_be_reached_from(node) => Danger::Beyond,
            _ => Danger::OutOfReach,
        }
    }

    /// The distance by which a cell is valued.
    #[inline]
    fn distance(&self, node: Node) -> Cost {
        match self.danger(node) {
            Danger::At(distance) => distance,
            Danger::Beyond => self.field.covered(),
            Danger::OutOfReach => OUT_OF_REACH,
        }
    }

    /// The way to flee over `grid` from an open cell, to a refuge or to a cell whose distance is `enough`. If the fugitive
    /// `may_hide`, it looks further for ground that the threat cannot reach.
    pub fn escape(&self, grid: &Grid, start: Node, enough: Cost, may_hide: bool) -> Escape {
        let lead = self.distance(start);
        let first = Way {
            time: 0,
            price: 0,
            before: start,
            is_visited: false,
        };
        let mut ways = FxHashMap::from_iter([(start, first)]);
        // The least loss of lead comes first, and then the furthest cell.
        let mut queue = BinaryHeap::from([(Reverse(0), lead, start)]);
        // The best end so far: its value, whether it is a refuge, and its cell.
        let (mut best, mut visits, mut most_visits) = (None, 0, MAX_VISITS);
        while visits < most_visits
            && let Some((_, distance, node)) = queue.pop()
        {
            let Some(way) = ways.get_mut(&node).filter(|it| !it.is_visited) else {
                continue;
            };
            way.is_visited = true;
            visits += 1;
            let way = *way;
            let value = |distance: Cost| WORTH * i128::from(distance) - i128::from(way.price);
            if distance == OUT_OF_REACH {
                best = best.max(Some((value(distance), true, node)));
                most_visits = most_visits.min(visits + MAX_VISITS_TO_HIDE / 8);
                continue;
            }
            if distance >= enough {
                // There is probably as much room again beyond it.
                best = best.max(Some((
                    value(distance + enough.saturating_sub(lead)),
                    false,
                    node,
                )));
                most_visits = most_visits.min(if may_hide { MAX_VISITS_TO_HIDE } else { 0 });
                continue;
            }
            let mut is_refuge = distance > 0;
            for edge in grid.edges_from(node) {
                let there = self.distance(edge.to);
                // A tile in the fog that the threat cannot reach is most likely a wall.
                if there == OUT_OF_REACH && grid.barrier_on(edge.to) == Some(Barrier::Fog) {
                    continue;
                }
                is_refuge &= there <= distance;
                // The field prices each step towards the threat, so the lead must be counted in the same way.
                let cost = edge.dir.map_or(edge.cost, |dir| {
                    edge.cost - grid.entry_cost(edge.to, dir) + grid.entry_cost(node, dir)
                });
                let weight = if distance == 0 { AT_THREAT } else { 1 };
                let next = Way {
                    time: way.time + cost,
                    price: way.price + weight * cost + Cost::from(grid.is_free_diagonal(edge)),
                    before: node,
                    is_visited: false,
                };
                let keeps_lead = 2 * there.saturating_sub(next.time) >= lead;
                if keeps_lead && ways.get(&edge.to).is_none_or(|it| next.price < it.price) {
                    ways.insert(edge.to, next);
                    queue.push((
                        Reverse((next.price + lead).saturating_sub(there)),
                        there,
                        edge.to,
                    ));
                }
            }
            if is_refuge {
                best = best.max(Some((value(distance), true, node)));
            }
        }
        let (_, ends_in_refuge, end) = best.unwrap_or((0, false, start));
        let before = |node: &Node| (*node != start).then(|| ways[node].before);
        let mut cells = Vec::from_iter(std::iter::successors(Some(end), before));
        cells.reverse();
        Escape {
            cells,
            ends_in_refuge,
            work: WORK_PER_VISIT * visits + ways.len() as u64 / 2,
        }
    }
}
