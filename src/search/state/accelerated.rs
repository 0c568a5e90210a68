//! Running [`Algorithm::Auto`] over the map's index, and from whichever end suits the landmarks.
//!
//! Terms can only make a path more expensive, and most terms lie off the path. Every term slows jump point search down, so that
//! search first ignores the terms. If the path that it finds meets no term, or can sidestep the terms, that path is the answer.

use super::{Moves, SearchState};
use crate::search::best_first::Progress;
use crate::search::index::{IndexedQuery, Scratch, are_near};
use crate::search::reordering::sidestep_terms;
use crate::search::{Algorithm, Navigator, Watch};

impl SearchState {
    /// As [`init`](Self::init), but lets [`Algorithm::Auto`] use the index or search backwards.
    /// Afterwards `distances` and `goals` may not be those of a forward search.
    pub fn init_accelerated(&mut self, map: &Navigator, algorithm: Algorithm) {
        let (grid, index) = (map.grid(), map.index());
        if algorithm != Algorithm::Auto || !grid.cell(self.filter.start).is_open() {
            return self.init(map, algorithm);
        }
        self.filter.waive_terms(index.has_jump_points());
        self.init_auto(map);
    }

    fn init_auto(&mut self, map: &Navigator) {
        let (grid, index, mut start) = (map.grid(), map.index(), self.filter.start);
        let (goals, filter) = (self.goals.nodes(), &mut self.filter);
        let serves = index.serves(goals, filter);
        if !serves {
            filter.waive_terms(false);
        }
        let may_turn_round = if serves {
            index.has_jump_points()
        } else if index.suits_blocks() {
            !filter.is_blocked(start) && !are_near(grid, start, goals)
        } else {
            filter.is_empty() && grid.is_regular()
        };
        let lane_mask = if serves && index.does_without_landmarks(grid, start, goals) {
            0
        } else {
            map.landmarks().ready()
        };
        self.backwards_from = None;
        if let &[goal] = self.goals.nodes()
            && lane_mask != 0
            && may_turn_round
            && map.bounds().favours_backward_search(start, goal)
        {
            self.goals.reset(grid.shape(), [start]);
            start = goal;
            self.backwards_from = Some(goal);
        }
        let scratch = Scratch {
            distances: &mut self.distances,
            heap: &mut self.heap,
            filter: &self.filter,
            hit_limit: &mut self.hit_limit,
        };
        let query = IndexedQuery {
            start,
            goals: self.goals.nodes(),
            lane_mask,
            is_backwards: self.backwards_from.is_some(),
        };
        self.moves = Moves::Long;
        if !(serves && self.long_moves.init(map.indexed(), query, scratch)) {
            self.filter.waive_terms(false);
            self.init_from(map, Algorithm::Auto, start);
        }
        self.hit_limit = false;
        self.has_met_edits = false;
    }

    /// As [`run`](Self::run), for a search over long moves. It leaves its path in `long_path`.
    pub(super) fn run_long_moves(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let scratch = Scratch {
            distances: &mut self.distances,
            heap: &mut self.heap,
            filter: &self.filter,
            hit_limit: &mut self.hit_limit,
        };
        let (progress, visited) = self.long_moves.run(map.indexed(), scratch, budget, watch);
        let Progress::Found(end) = progress else {
            if matches!(progress, Progress::Exhausted) {
                self.filter.waive_terms(false);
            }
            return (progress, visited);
        };
        let end = self.backwards_from.unwrap_or(end);
        self.long_path = (self.long_moves).path(map.grid(), map.index(), &self.distances);
        let was_waived = self.filter.is_waived();
        self.filter.waive_terms(false);
        let (path, cost) = &mut self.long_path;
        // A search of a maze's core does not count the dead ends that lead to it.
        if *cost > self.filter.limit {
            self.hit_limit = true;
            return (Progress::Exhausted, visited);
        }
        if !was_waived || sidestep_terms(map.grid(), &self.filter, path) {
            return (Progress::Found(end), visited);
        }
        if let Some(goal) = self.backwards_from {
            self.goals.reset(map.grid().shape(), [goal]);
        }
        self.init_auto(map);
        let (progress, more) = self.run(map, budget, watch);
        (progress, visited + more)
    }
}
