//! Choosing between jump points and blocks by the work that sample searches take with each.

use glam::ivec2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::long_moves::WORK_PER_LONG_MOVE;
use super::{BlockSearch, IndexedMap, IndexedQuery, LongMoveSearch, Scratch};
use crate::grid::{Node, Regions};
use crate::search::distance_table::DistanceTable;
use crate::search::goal_set::GoalSet;
use crate::search::instalments::Instalments;
use crate::search::{Filter, RadixHeap, Terms};

/// A sum over this many samples differs by about a fifth from a sum over very many samples.
const SAMPLES: u64 = 24;

/// The ends of a sample lie at most this far apart along each axis. A sample cannot pause, and a much longer sample would use a
/// whole frame's budget.
const REACH: i32 = 256;

/// A search is given up at this much work, for the same reason.
const MAX_WORK: u64 = 8000;

/// Blocks must take this many percent less work to win. Jump points are quicker on short paths, and changing the index means
/// rebuilding the landmarks.
const MARGIN: u64 = 15;

/// On even ground, a visit to a jump point takes about as long as this many units of a sweep's work.
const SWEEP_WORK_PER_JUMP: u64 = 2;

/// How many times a sample picks random ends before it is skipped. On a map that is mostly rock, few tries find two open,
/// connected tiles.
const DRAWS: usize = 200;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Audition {
    samples: u64,
    by_jump_points: u64,
    by_blocks: u64,
    work: Instalments,
}

/// The memory of both searches.
#[derive(Default)]
struct Stage {
    filter: Filter,
    goals: GoalSet,
    distances: DistanceTable,
    heap: RadixHeap,
    jump_points: LongMoveSearch,
    blocks: BlockSearch,
}

impl Audition {
    /// Runs samples for up to `budget` units of work, on a map whose jump points are ready. Returns the
    /// work done, and after the last sample whether jump points have won.
    pub fn run(&mut self, map: IndexedMap, regions: &Regions, budget: u64) -> (u64, Option<bool>) {
        let mut stage = None;
        while self.samples < SAMPLES && self.work.left_of(budget) > 0 {
            self.samples += 1;
            if let Some(ends) = draw_ends(map, regions, self.samples) {
                let [jump_points, blocks] =
                    stage.get_or_insert_with(Stage::default).compare(map, ends);
                self.by_jump_points += SWEEP_WORK_PER_JUMP * jump_points;
                self.by_blocks += blocks;
                self.work.add(WORK_PER_LONG_MOVE * jump_points + blocks);
            }
        }
        let verdict = (self.samples == SAMPLES)
            .then_some(self.by_jump_points * (100 - MARGIN) <= self.by_blocks * 100);
        (self.work.pay(budget), verdict)
    }
}

/// Two tiles of one region. The same seed gives the same tiles on the same map.
fn draw_ends(map: IndexedMap, regions: &Regions, seed: u64) -> Option<[Node; 2]> {
    let (shape, mut rng) = (map.grid.shape(), Pcg32::seed_from_u64(seed));
    let reach = REACH.min(shape.width().max(shape.height()).cast_signed());
    (0..DRAWS).find_map(|_| {
        let start = rng.random_range(0..shape.len() as Node);
        let region = regions.of(start)?;
        let by = ivec2(
            rng.random_range(-reach..=reach),
            rng.random_range(-reach..=reach),
        );
        let goal = shape.node_inside(shape.shift(shape.pos(start), by)?);
        (regions.of(goal) == Some(region)).then_some([start, goal])
    })
}

impl Stage {
    /// The visits of a search over jump points, and the work of a search over blocks.
    fn compare(&mut self, map: IndexedMap, [mut start, mut goal]: [Node; 2]) -> [u64; 2] {
        let lane_mask = map.landmarks.ready();
        if (map.landmarks.bounds(map.grid, lane_mask)).favours_backward_search(start, goal) {
            (start, goal) = (goal, start);
        }
        // With no terms and no limit, this cannot fail.
        _ = self.filter.reset(map.grid, &Terms::NONE, None);
        self.filter.start = start;
        self.goals.reset(map.grid.shape(), [goal]);
        let (filter, goals) = (&self.filter, self.goals.nodes());

        self.blocks.init(map, filter, start, goals, false);
        let (_, by_blocks) = self.blocks.run(map, filter, &self.goals, MAX_WORK, &mut ());

        let query = IndexedQuery {
            start,
            goals,
            lane_mask,
            is_backwards: false,
        };
        let (mut left, hit_limit) = (
            WORK_PER_LONG_MOVE * MAX_WORK / SWEEP_WORK_PER_JUMP,
            &mut false,
        );
        let (distances, heap) = (&mut self.distances, &mut self.heap);
        self.jump_points.init(
            map,
            query,
            Scratch {
                distances,
                heap,
                filter,
                hit_limit,
            },
        );
        let (_, visits) = (self.jump_points).run(
            map,
            Scratch {
                distances,
                heap,
                filter,
                hit_limit,
            },
            &mut left,
            &mut (),
        );
        [visits, by_blocks]
    }
}
