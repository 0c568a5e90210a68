//! Searches for an escape route from a field's goals, starting on one fugitive's tile.
//!
//! It scores tiles as a safety map does (Walker, "The Incredible Power of Dijkstra Maps", 2010). A tile is a *refuge* if none
//! of its neighbours is further from the threat. A refuge scores twice its distance from the threat, minus the walk to it.
//! Unlike a safety map, the search rejects any route that would lose over half of the fugitive's lead, so nobody runs past the
//! threat.
//!
//! The search first tries the routes that lose the least lead, and ends on a tile that is far enough ahead. On open ground it
//! runs straight to that tile, and the field does not need to cover anything beyond it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::goals::UNREACHED;
use super::linked::LinkedField;
use crate::grid::{Barrier, Cost, Vertex};
use crate::search::atlas::{Atlas, Direction, Move, Region, Regional};

/// A refuge that is one step further from the threat is worth a walk of this many steps.
const WORTH: i128 = 2;
/// The distance used for a tile that the threat cannot reach. It is greater than any real distance.
const OUT_OF_REACH: Cost = 1 << 62;
/// A step over the field's goals counts this many times over, so that a fugitive among them leaves by the nearest way.
const AT_THREAT: Cost = 1000;
/// A search cannot pause, so it visits this many tiles at most. That takes a fifth of the default budget.
const MAX_VISITS: u64 = 2048;
/// Once the search has found an escape route, it keeps looking for a hiding place until it has visited this many tiles.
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

/// A field that agents flee from, with the maps that it covers.
pub(crate) struct Threat<'a, A> {
    pub field: &'a LinkedField,
    atlas: A,
    /// The regions of the field's goals. `None` if there are too many goals.
    regions: Option<SmallVec<[Region; 4]>>,
}

/// A way from a fugitive's cell.
#[derive(Debug)]
pub(crate) struct Escape {
    /// The first entry is the fugitive's cell.
    pub cells: Vec<Vertex>,
    /// If false, the fugitive must search again before it reaches the end of this way.
    pub ends_in_refuge: bool,
    pub work: u64,
}

/// The best way that has been found to a cell.
#[derive(Clone, Copy)]
struct Way {
    /// How long the walk takes, and its weighted price in the search.
    time: Cost,
    price: Cost,
    before: Vertex,
    is_visited: bool,
}

impl<'a, A: Regional> Threat<'a, A> {
    pub fn new(field: &'a LinkedField, atlas: A) -> Self {
        let goals = field.goals.cells();
        let regions = (goals.len() <= LinkedField::MAX_CHECKED_GOALS).then(|| {
            let mut regions = SmallVec::from_iter(goals.filter_map(|it| atlas.region(it)));
            regions.dedup();
            regions
        });
        Self {
            field,
            atlas,
            regions,
        }
    }

    /// False if the regions show that no way leads from a cell to the goals.
    fn may_be_reached_from(&self, node: Vertex) -> bool {
        let is_joined = |region| self.regions.as_ref().is_none_or(|it| it.contains(&region));
        self.atlas.region(node).is_some_and(is_joined)
    }

    #[inline]
    pub fn danger(&self, node: Vertex) -> Danger {
        let covered = self.field.covered();
        match self.field.get_rough(&self.atlas, node) {
            Some(distance) if distance < covered => Danger::At(distance),
            _ if covered != UNREACHED && self.may_be_reached_from(node) => Danger::Beyond,
            _ => Danger::OutOfReach,
        }
    }

    /// The distance by which a cell is valued.
    #[inline]
    fn distance(&self, node: Vertex) -> Cost {
        match self.danger(node) {
            Danger::At(distance) => distance,
            Danger::Beyond => self.field.covered(),
            Danger::OutOfReach => OUT_OF_REACH,
        }
    }

    /// The escape route from an open cell over the fugitive's `own` maps, to a refuge or to a cell whose distance is `enough`.
    /// If the fugitive `may_hide`, the search looks further for ground that the threat cannot reach.
    pub fn escape(&self, own: &impl Atlas, start: Vertex, enough: Cost, may_hide: bool) -> Escape {
        let lead = self.distance(start);
        let first = Way {
            time: 0,
            price: 0,
            before: start,
            is_visited: false,
        };
        let mut ways = IndexMap::<_, _, FxBuildHasher>::from_iter([(start, first)]);
        // The least loss of lead comes first, and then the furthest cell.
        // A cell is queued by its node and its index in `ways`, since maps have no order.
        let mut queue = BinaryHeap::from([(Reverse(0), lead, start.node, 0)]);
        // The best end so far: its value, whether it is a refuge, and its cell.
        let (mut best, mut visits, mut most_visits) = (None, 0, MAX_VISITS);
        while visits < most_visits
            && let Some((_, distance, _, nth)) = queue.pop()
        {
            let Some((&node, way)) = ways.get_index_mut(nth).filter(|it| !it.1.is_visited) else {
                continue;
            };
            way.is_visited = true;
            visits += 1;
            let way = *way;
            let value = |distance: Cost| WORTH * i128::from(distance) - i128::from(way.price);
            if distance == OUT_OF_REACH {
                best = best.max(Some((value(distance), true, node.node, nth)));
                most_visits = most_visits.min(visits + MAX_VISITS_TO_HIDE / 8);
                continue;
            }
            if distance >= enough {
                // Assume that there is as much room again beyond this cell.
                best = best.max(Some((
                    value(distance + enough.saturating_sub(lead)),
                    false,
                    node.node,
                    nth,
                )));
                most_visits = most_visits.min(if may_hide { MAX_VISITS_TO_HIDE } else { 0 });
                continue;
            }
            let mut is_refuge = distance > 0;
            let Some(grid) = own.grid(node.map) else {
                continue;
            };
            for Move { far, edge } in own.listed_moves(node, Direction::Outward) {
                let there = self.distance(far);
                let is_in_fog = || {
                    own.grid(far.map)
                        .is_some_and(|it| it.barrier_on(far.node) == Some(Barrier::Fog))
                };
                // A tile in the fog that the threat cannot reach is most likely a wall.
                if there == OUT_OF_REACH && is_in_fog() {
                    continue;
                }
                is_refuge &= there <= distance;
                // The field prices each step towards the threat, so the lead must be counted in the same way.
                let cost = edge.dir.map_or(edge.cost, |dir| {
                    edge.cost - grid.entry_cost(edge.to, dir) + grid.entry_cost(node.node, dir)
                });
                let weight = if distance == 0 { AT_THREAT } else { 1 };
                let next = Way {
                    time: way.time + cost,
                    price: way.price + weight * cost + Cost::from(grid.is_free_diagonal(edge)),
                    before: node,
                    is_visited: false,
                };
                let keeps_lead = 2 * there.saturating_sub(next.time) >= lead;
                if keeps_lead && ways.get(&far).is_none_or(|it| next.price < it.price) {
                    let (nth, _) = ways.insert_full(far, next);
                    queue.push((
                        Reverse((next.price + lead).saturating_sub(there)),
                        there,
                        far.node,
                        nth,
                    ));
                }
            }
            if is_refuge {
                best = best.max(Some((value(distance), true, node.node, nth)));
            }
        }
        let (_, ends_in_refuge, _, end) = best.unwrap_or((0, false, 0, 0));
        let before = |node: &Vertex| (*node != start).then(|| ways[node].before);
        let mut cells = Vec::from_iter(std::iter::successors(
            ways.get_index(end).map(|it| *it.0),
            before,
        ));
        cells.reverse();
        Escape {
            cells,
            ends_in_refuge,
            work: WORK_PER_VISIT * visits + ways.len() as u64 / 2,
        }
    }
}
