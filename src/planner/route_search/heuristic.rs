//! The heuristic for routes over several maps, worked out for one goal.
//!
//! The links from one region to another are a *group*, unless they are few and each is one. Dijkstra's
//! search runs backwards from the goal over the groups, and prices the way from where one lands to where
//! the next starts at a lower bound. Each group that it settles adds a [`Bound`] to its map's chart.
//!
//! The seams of a map meet at its corners, so those bounds alone would let a route cross it for nothing.
//! But the links of a seam all shift a tile by the same offset, and so a straight [`Line`] to the goal
//! holds across them. A group is settled once for each line that could be the lowest there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::I64Vec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use super::chart::{Bound, Chart, Line};
use crate::grid::{Cost, Node};
use crate::search::{Algorithm, Extent};
use crate::world::{GraphView, Id, Link};

/// With no more links than this from one map to another, each is a group.
const FEW_LINKS: usize = 8;

/// The ends in one region are split into this many bounds at most.
const MAX_GOAL_BOUNDS: usize = 8;

/// After this many lines, a group gets one last bound with none, which holds for all the others.
const MAX_LINES: usize = 4;

/// Once it has this many bounds, it stops at twice the estimate for the start, so that a short route
/// does not pay for the size of the world.
const MANY_BOUNDS: usize = 32;

/// For one unit of work: how many links are grouped, groups are priced, or bounds are read.
const LINKS_PER_UNIT: usize = 2;
const GROUPS_PER_UNIT: usize = 2;
const BOUNDS_PER_UNIT: usize = 8;

/// Links that lead from one region of a map to one region of another.
#[derive(Debug)]
struct Group {
    from: Id,
    starts: Extent,
    landings: Extent,
    start_region: Option<u32>,
    landing_region: Option<u32>,
    cheapest: Cost,
    /// From a landing to its start, in lattice coordinates, if that is the same for all.
    offset: Option<I64Vec2>,
    /// No offer above this can be the lowest at any start.
    ceiling: Cost,
    /// The line of each bound with which it has been settled.
    settled: SmallVec<[Option<Line>; 1]>,
}

impl Group {
    /// Whether a bound that it has already is as low as any with this line that comes later.
    fn has_line_below(&self, line: Option<&Line>) -> bool {
        self.settled.iter().any(|known| match known {
            Some(known) => line.is_some_and(|line| known.is_below(line)),
            None => true,
        })
    }
}

/// The groups that land on one map.
#[derive(Debug, Default)]
struct Entrances {
    groups: Vec<usize>,
    /// How many of the map's arrivals have been read.
    read: usize,
    is_complete: bool,
}

#[derive(Debug)]
pub(super) struct LinkHeuristic {
    charts: FxHashMap<Id, Chart>,
    entrances: FxHashMap<Id, Entrances>,
    groups: Vec<Group>,
    /// By the maps and the regions that they join.
    shared_groups: FxHashMap<[(Id, Option<u32>); 2], usize>,
    /// The bounds that have yet to be offered to the groups that land on their maps.
    unspread: Vec<(Id, Bound)>,
    /// A group and a line for each offer, and the offers by their `rest`.
    offers: Vec<(usize, Option<Line>)>,
    open: BinaryHeap<Reverse<(Cost, usize)>>,
    settled: usize,
    /// Routes that cost this much or more are of no interest.
    horizon: Cost,
    /// The lowest bound so far for a route from the start that leaves its map.
    start_estimate: Cost,
    /// Once it has stopped: the least `rest` of any bound that it has not worked out.
    cap: Option<Cost>,
}

impl LinkHeuristic {
    /// `ends` are open cells of `graph`, and sorted.
    pub fn new(context: Context, graph: GraphView, ends: Vec<Node>, horizon: Cost) -> Self {
        let mut heuristic = Self {
            charts: FxHashMap::default(),
            entrances: FxHashMap::default(),
            groups: Vec::new(),
            shared_groups: FxHashMap::default(),
            unspread: Vec::new(),
            offers: Vec::new(),
            open: BinaryHeap::new(),
            settled: 0,
            horizon,
            start_estimate: Cost::MAX,
            cap: None,
        };
        let (chart, map) = (heuristic.chart(context, graph), graph.navigator);
        let mut ends = Vec::from_iter(ends.into_iter().map(|it| (chart.region(map, it), it)));
        ends.sort_unstable();
        let size = ends.len().div_ceil(MAX_GOAL_BOUNDS).max(1);
        let parts = (ends.chunk_by(|a, b| a.0 == b.0)).flat_map(|region| region.chunks(size));
        let bounds = Vec::from_iter(parts.filter_map(|part| {
            let extents = part.iter().map(|&(_, node)| chart.extent(map, node));
            Some(Bound {
                tiles: extents.reduce(Extent::union)?,
                region: part[0].0,
                rest: 0,
                line: None,
            })
        }));
        // They share one line, so as not to use up the lines of the groups.
        let boxes = bounds.iter().map(|bound| bound.tiles.lattice);
        let line = boxes.reduce(|a, b| a.union(b)).map(|to| Line {
            to,
            metric: chart.metric,
            rest: 0,
        });
        chart.bounds.clone_from(&bounds);
        let with_line = |bound| (graph.map, Bound { line, ..bound });
        heuristic.unspread.extend(bounds.into_iter().map(with_line));
        heuristic
    }

    /// Goes on working it out, taking the work from `budget`. Returns whether it is ready.
    pub fn prepare(&mut self, context: Context, budget: &mut u64) -> bool {
        while self.cap.is_none() && *budget > 0 {
            let work = match self.unspread.last() {
                Some(&(map, _)) if !self.entrances.entry(map).or_default().is_complete => {
                    self.group_arrivals(context, map, *budget)
                }
                Some(_) => self.spread(context),
                None => self.settle(context),
            };
            *budget = budget.saturating_sub(work.max(1) as u64);
        }
        self.cap.is_some()
    }

    /// The lower bound at any open cell of a map, or `Cost::MAX` if no route leads on from there.
    /// With `must_cross` it is for routes that leave the map.
    #[inline]
    pub fn on(&self, graph: GraphView) -> impl Fn(Node, bool) -> Cost {
        let (chart, cap) = (self.charts.get(&graph.map), self.cap.unwrap_or(0));
        move |node, must_cross| {
            chart.map_or(cap, |it| {
                it.estimate(graph.navigator, node, must_cross, cap)
            })
        }
    }

    /// What the estimates add to the work of visiting a tile of a map.
    #[inline]
    pub fn work_per_visit(&self, map: Id) -> u64 {
        let bounds = self.charts.get(&map).map_or(0, |chart| chart.bounds.len());
        (bounds / BOUNDS_PER_UNIT) as u64
    }

    fn chart(&mut self, context: Context, graph: GraphView) -> &mut Chart {
        let uses_landmarks = context.algorithm != Algorithm::AStar;
        (self.charts.entry(graph.map))
            .or_insert_with(|| Chart::new(graph.navigator, uses_landmarks))
    }

    /// Sorts more of the links that land on a map into groups. Returns the work done.
    fn group_arrivals(&mut self, context: Context, map: Id, budget: u64) -> usize {
        let links = context.world.arrivals(map);
        let mut entrances = self.entrances.remove(&map).unwrap_or_default();
        let allowed = usize::try_from(budget).unwrap_or(usize::MAX);
        let unread = links.get(entrances.read..).unwrap_or_default();
        let batch = &unread[..unread.len().min(allowed.saturating_mul(LINKS_PER_UNIT))];
        let mut read = entrances.read;
        for run in batch.chunk_by(|a, b| a.from.map == b.from.map) {
            // The links from one map lie together, so a look to either side shows whether they are few.
            let around = links[read.saturating_sub(FEW_LINKS)..]
                .iter()
                .take(2 * FEW_LINKS + 1);
            read += run.len();
            let from = run[0].from.map;
            let (Ok(near), Ok(far)) = (context.graph(from), context.graph(map)) else {
                continue;
            };
            self.chart(context, near);
            let count = around.filter(|link| link.from.map == from).count();
            for link in run.iter().filter(|link| link.admits(&context.profile.name)) {
                (entrances.groups).extend(self.add_link(link, near, far, count > FEW_LINKS));
            }
        }
        entrances.read += batch.len();
        entrances.is_complete = batch.len() == unread.len();
        self.entrances.insert(map, entrances);
        batch.len().div_ceil(LINKS_PER_UNIT)
    }

    /// Returns the link's group, if that is new.
    fn add_link(
        &mut self,
        link: &Link,
        near: GraphView,
        far: GraphView,
        shares_group: bool,
    ) -> Option<usize> {
        let locate = |graph: GraphView, tile| {
            let node = graph.shape().node(tile)?;
            let (chart, map) = (self.charts.get(&graph.map)?, graph.navigator);
            (graph.grid().cell(node).is_open())
                .then(|| (chart.extent(map, node), chart.region(map, node)))
        };
        let (starts, start_region) = locate(near, link.from.tile)?;
        let (landings, landing_region) = locate(far, link.to.tile)?;
        let offset = Some(landings.lattice.offset_to(starts.lattice));
        let key = [(near.map, start_region), (far.map, landing_region)];
        let index = if shares_group {
            *self.shared_groups.entry(key).or_insert(self.groups.len())
        } else {
            self.groups.len()
        };
        if let Some(group) = self.groups.get_mut(index) {
            group.starts = group.starts.union(starts);
            group.landings = group.landings.union(landings);
            group.cheapest = group.cheapest.min(link.cost.units());
            group.offset = offset.filter(|_| group.offset == offset);
            return None;
        }
        self.groups.push(Group {
            from: near.map,
            starts,
            landings,
            start_region,
            landing_region,
            cheapest: link.cost.units(),
            offset,
            ceiling: Cost::MAX,
            settled: SmallVec::new(),
        });
        Some(index)
    }

    /// Offers a new bound to each group that lands on its map. Returns the work done.
    fn spread(&mut self, context: Context) -> usize {
        let Some((map, bound)) = self.unspread.pop() else {
            return 0;
        };
        let (chart, entrances) = (&self.charts[&map], &self.entrances[&map].groups);
        let Ok(graph) = context.graph(map) else {
            return 0;
        };
        let onward = bound.line.unwrap_or(Line {
            to: bound.tiles.lattice,
            metric: chart.metric,
            rest: bound.rest,
        });
        for &index in entrances {
            let group = &mut self.groups[index];
            let (landings, region) = (&group.landings, group.landing_region);
            let rest = chart.apply(graph.navigator, &bound, landings, region);
            let Some(rest) = rest.map(|rest| rest + group.cheapest) else {
                continue;
            };
            // At a single tile, a line says no more than `rest` does.
            let offset = (group.offset).filter(|_| !group.starts.lattice.is_one_tile());
            let line = offset.and_then(|offset| {
                Some(Line {
                    to: onward.to.shifted(offset),
                    metric: onward.metric.min(self.charts[&group.from].metric)?,
                    rest: onward.rest + group.cheapest,
                })
            });
            if rest < group.ceiling && !group.has_line_below(line.as_ref()) {
                let most = line.map_or(0, |line| line.most_from(group.starts.lattice));
                group.ceiling = group.ceiling.min(most.max(rest));
                self.open.push(Reverse((rest, self.offers.len())));
                self.offers.push((index, line));
            }
        }
        entrances.len().div_ceil(GROUPS_PER_UNIT)
    }

    /// Makes the lowest offer a bound, or stops. Returns the work done.
    fn settle(&mut self, context: Context) -> usize {
        let Some(Reverse((rest, offer))) = self.open.pop() else {
            self.cap = Some(Cost::MAX);
            return 0;
        };
        if rest >= self.horizon || (self.settled >= MANY_BOUNDS && rest / 2 > self.start_estimate) {
            self.cap = Some(rest);
            return 0;
        }
        let (index, line) = self.offers[offer];
        let group = &mut self.groups[index];
        if rest > group.ceiling || group.has_line_below(line.as_ref()) {
            return 0;
        }
        let bound = Bound {
            tiles: group.starts,
            region: group.start_region,
            rest,
            line: line.filter(|_| group.settled.len() < MAX_LINES),
        };
        group.settled.push(bound.line);
        self.settled += 1;
        self.unspread.push((group.from, bound));
        let Some(chart) = self.charts.get_mut(&group.from) else {
            return 0;
        };
        chart.bounds.push(bound);
        if group.from == context.start.map
            && let Ok(graph) = context.graph(group.from)
            && let Some(start) = graph.shape().node(context.start.tile)
        {
            self.start_estimate = chart.estimate(graph.navigator, start, true, Cost::MAX);
        }
        1
    }
}
