//! A* over the long moves of an express index.

use fearless_simd::{Level, dispatch};
use glam::IVec2;

use super::corridors::{Piece, Runner};
use super::jumps::{self, Jumper};
use super::{Express, Index};
use crate::grid::{Cost, Grid, Node, Pos};
use crate::search::best_first::Progress;
use crate::search::estimate::{Estimate, Geometric, Target, WithLandmarks};
use crate::search::frontier::{Frontier, RadixHeap};
use crate::search::labels::Labels;
use crate::search::{Navigator, Step, Watch};

/// Every jump is checked against every goal, so many goals are left to the plain search.
const MAX_GOALS: usize = 8;

/// One way of reaching a cell. A long move skips the cells that a path could be traced through,
/// so each stop names the one before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stop {
    pub node: Node,
    pub place: IVec2,
    /// The move that led here, in the index's own terms. Zeros at the start.
    pub via: [u32; 2],
    before: u32,
}

pub(super) trait Moves {
    /// Names cells that the moves from a new stop may lead to, so that they are fetched in time.
    #[inline(always)]
    fn foresee(&self, _node: Node, _via: [u32; 2], _hint: impl FnMut(Node)) {}

    /// Offers each move from a stop: its end, that end's place, its cost and its `via`.
    fn offer(&self, from: &Stop, offer: impl FnMut(Node, IVec2, Cost, [u32; 2]));
}

#[derive(Debug, Default)]
pub(crate) struct Ride {
    stops: Vec<Stop>,
    /// The goals of the search, and where they are on the lattice.
    goals: Vec<Node>,
    places: Vec<IVec2>,
    /// In a maze: the true start and goal, and the tails that lead from them to the search.
    ends: [Node; 2],
    tails: [Vec<Piece>; 2],
    targets: Vec<Target>,
    uses_landmarks: bool,
    /// The stops of the path, last first.
    trail: Vec<u32>,
}

/// The memory that a ride borrows from the plain search.
pub(crate) struct Scratch<'a> {
    pub labels: &'a mut Labels,
    pub heap: &'a mut RadixHeap,
}

impl Ride {
    /// Returns false if the map has no express index that is ready for this question. `lanes` are
    /// the landmarks to use.
    pub fn set_out(
        &mut self,
        map: &Navigator,
        start: Node,
        goals: &[Node],
        lanes: u32,
        scratch: Scratch,
    ) -> bool {
        let (grid, shape) = (map.grid(), map.grid().shape());
        let mut from = start;
        self.goals.clear();
        match (&map.express().index, goals) {
            _ if map.express().ready().is_none() || !grid.cell(start).is_open() => return false,
            (Index::Jumps(_), _) if goals.len() <= MAX_GOALS => self.goals.extend(goals),
            (Index::Corridors(corridors), &[goal]) => {
                self.tails.iter_mut().for_each(Vec::clear);
                self.ends = [start, goal];
                let Some([core_start, core_goal]) = corridors.climb(self.ends, &mut self.tails)
                else {
                    return false;
                };
                from = core_start;
                self.goals.push(core_goal);
            }
            _ => return false,
        }
        self.places.clear();
        self.places
            .extend(self.goals.iter().map(|&goal| shape.lattice(goal)));
        let lanes = if self.goals == [from] { 0 } else { lanes };
        self.uses_landmarks = lanes != 0;
        Target::bundle(&mut self.targets, grid, &self.goals, map.landmarks(), lanes);
        self.stops.clear();
        self.stops.push(Stop {
            node: from,
            place: shape.lattice(from),
            via: [0; 2],
            before: 0,
        });
        scratch.labels.reset(shape.len());
        scratch.labels.set(from, 0);
        scratch.heap.reset(grid.grain());
        scratch.heap.push(0, 0);
        true
    }

    /// Returns how the stretch ended, and how many cells it visited.
    pub fn run(
        &mut self,
        map: &Navigator,
        scratch: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (grid, places) = (map.grid(), std::mem::take(&mut self.places));
        let outcome = match &map.express().index {
            Index::Jumps(jumps) if grid.layout().has_diagonals() => self.estimate(
                map,
                &Jumper::<true>::new(jumps, grid, &places),
                scratch,
                budget,
                watch,
            ),
            Index::Jumps(jumps) => self.estimate(
                map,
                &Jumper::<false>::new(jumps, grid, &places),
                scratch,
                budget,
                watch,
            ),
            Index::Corridors(corridors) => {
                match self.estimate(
                    map,
                    &Runner::new(corridors, grid, self.goals[0]),
                    scratch,
                    budget,
                    watch,
                ) {
                    (Progress::Found(_), visited) => (Progress::Found(self.ends[1]), visited),
                    other => other,
                }
            }
            Index::None => (Progress::Exhausted, 0),
        };
        self.places = places;
        outcome
    }

    fn estimate(
        &mut self,
        map: &Navigator,
        moves: &impl Moves,
        scratch: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (grid, landmarks, targets) = (
            map.grid(),
            map.landmarks(),
            std::mem::take(&mut self.targets),
        );
        let geometric = Geometric::new(grid, &targets);
        let outcome = if self.uses_landmarks {
            dispatch!(Level::new(), simd => {
                self.go(grid, moves, &WithLandmarks::<_, false> { simd, geometric, landmarks }, scratch, budget, watch)
            })
        } else {
            self.go(grid, moves, &geometric, scratch, budget, watch)
        };
        self.targets = targets;
        outcome
    }

    /// The heap holds the indices of stops.
    #[inline(always)]
    fn go(
        &mut self,
        grid: &Grid,
        moves: &impl Moves,
        estimate: &impl Estimate<Place = IVec2>,
        Scratch { labels, heap }: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let mut visited = 0;
        while visited < budget {
            let Some(before) = heap.pop() else {
                return (Progress::Exhausted, visited);
            };
            // Of several stops on one cell, the cheapest comes out first.
            let stop = self.stops[before as usize];
            let Some(distance) = labels.visit(stop.node) else {
                continue;
            };
            visited += 1;
            watch.see(|| Step::Visited(grid.shape().pos(stop.node)));
            if self.goals.contains(&stop.node) {
                self.trail.clear();
                let earlier = |&at: &u32| (at != 0).then(|| self.stops[at as usize].before);
                self.trail
                    .extend(std::iter::successors(Some(before), earlier));
                return (Progress::Found(stop.node), visited);
            }
            moves.offer(
                &stop,
                #[inline(always)]
                |node, place, cost, via| {
                    estimate.prefetch(node);
                    if labels.would_improve(node, distance + cost) {
                        labels.set(node, distance + cost);
                        if self.uses_landmarks {
                            moves.foresee(node, via, |ahead| {
                                estimate.prefetch(ahead);
                                labels.prefetch(ahead);
                            });
                        }
                        heap.push(
                            distance + cost + estimate.at(place, node),
                            self.stops.len() as u32,
                        );
                        self.stops.push(Stop {
                            node,
                            place,
                            via,
                            before,
                        });
                    }
                },
            );
        }
        (Progress::Paused, visited)
    }

    /// The path that has been found, and its cost.
    pub fn path(&self, grid: &Grid, express: &Express, labels: &Labels) -> (Vec<Pos>, Cost) {
        let stops = || self.trail.iter().rev().map(|&at| &self.stops[at as usize]);
        let searched = labels
            .get(self.stops[self.trail[0] as usize].node)
            .unwrap_or_default();
        let (first, shape) = (self.stops[0].node, grid.shape());
        let Index::Corridors(corridors) = &express.index else {
            let mut path =
                Vec::with_capacity(1 + stops().map(|stop| stop.via[1] as usize).sum::<usize>());
            path.push(shape.pos(first));
            stops().for_each(|stop| jumps::write(grid, stop, &mut path));
            return (path, searched);
        };
        let tails = || self.tails.iter().flatten().copied();
        let pieces = tails().chain(stops().map(|stop| stop.via));
        let length = self.trail.len() + pieces.map(|[a, b]| a.abs_diff(b) as usize).sum::<usize>();
        let mut path = Vec::with_capacity(length);
        self.tails[0]
            .iter()
            .for_each(|&piece| corridors.write(piece, &mut path));
        for stop in stops() {
            corridors.write(stop.via, &mut path);
            path.push(shape.pos(stop.node));
        }
        self.tails[1]
            .iter()
            .rev()
            .for_each(|&[a, b]| corridors.write([b, a], &mut path));
        let climbed: Cost = tails().map(|piece| corridors.cost(grid, piece)).sum();
        // The start is free, and the search's own start is not.
        let entry = |node| grid.cell(node).cost.units();
        (
            path,
            searched + climbed + entry(first) - entry(self.ends[0]),
        )
    }
}
