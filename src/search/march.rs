//! Marches: the path that takes the fewest turns and, among such paths, has the least cost.
//!
//! Movement points left at the end of a turn are lost, so a cheapest path can take more turns than another path. This is a
//! multi-criteria Dijkstra search (Martins, 1984), run once for each turn. A turn starts from the tiles on which the previous
//! turn could stop for the first time. Within a turn, a tile keeps each path to it that no other path beats in both the points
//! spent and the total cost.
//!
//! The ground to search grows with the turns that a march has to spare. So a beam search first finds a march that is
//! nearly the best, and the exact search looks only for marches that are as good.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::distance_table::DistanceTable;
use super::filter::Filter;
use super::sweep::Sweep;
use super::{Algorithm, Goal, Navigator, NoPath, Searcher, Solution};
use crate::grid::{Cost, Grid, Node, Pos, cost_from_f64, cost_to_f64};

/// In the beam search, each turn starts from only this many of the tiles that are nearest to the goal.
const BEAM: usize = 6;

/// One way to a tile.
#[derive(Clone, Copy)]
struct Label {
    node: Node,
    /// The index of the label one step earlier. The first label refers to itself.
    before: u32,
    total: Cost,
}

/// What a new way to a tile has to beat.
struct Record {
    /// The last turn that reached the tile.
    turn: u32,
    /// The fewest points spent on reaching the tile in earlier turns, and in `turn`.
    spent_earlier: Cost,
    spent: Cost,
    /// The least total cost of reaching it in that turn.
    total: Cost,
    /// Whether some turn has started from it, or the next one will.
    is_start: bool,
    /// In that last turn: the label with the least total cost.
    label: u32,
    /// Of the last way to it that has been queued: the turn, the points spent and the total cost.
    queued: (u32, Cost, Cost),
}

impl Record {
    const NONE: Self = Self {
        turn: 0,
        spent_earlier: Cost::MAX,
        spent: Cost::MAX,
        total: Cost::MAX,
        is_start: false,
        label: 0,
        queued: (0, 0, 0),
    };

    /// Whether a way is better in any respect than the last way to this tile that has been queued.
    fn improves_on_queued(&self, turn: u32, spent: Cost, total: Cost) -> bool {
        turn != self.queued.0 || spent < self.queued.1 || total < self.queued.2
    }

    /// Ways arrive in order of the points spent, so a later way in the same turn wins only if its total cost is lower.
    fn is_beaten_by(&self, turn: u32, spent: Cost, total: Cost) -> bool {
        if self.turn == turn {
            spent < self.spent_earlier && total < self.total
        } else {
            spent < self.spent_earlier.min(self.spent)
        }
    }
}

struct March<'a> {
    grid: &'a Grid,
    /// The filter's limit is the points of one turn.
    filter: Filter,
    allows_one_step: bool,
    /// Sorted.
    ends: Vec<Node>,
    /// The cost from each tile to an end, without the terms. It covers the tiles from which a march can still arrive in time.
    /// `None` if that distance has no limit.
    to_ends: Option<&'a Sweep>,
    /// The most that one turn can cover.
    most_a_turn: Cost,
    /// A march is rejected if it takes more than `max_turns`, or takes exactly that many and costs more than `max_total`.
    max_turns: u32,
    max_total: Cost,
    labels: Vec<Label>,
    records: Vec<Record>,
    /// For each tile that has a record, the index of that record.
    indices: &'a mut DistanceTable,
}

impl Searcher {
    /// Finds the path to a goal that takes the fewest turns, when [`Terms::turns`](super::Terms::turns) cuts it into turns that
    /// cost at most `budget`. Among such paths it returns the cheapest. The goal's `limit` and `or_closest` are not used.
    ///
    /// # Errors
    /// If there is no path. The error is [`NoPath::OverLimit`] if every path has a stretch that does not fit in one turn.
    pub fn march(
        &mut self,
        map: &Navigator,
        start: Pos,
        goal: &Goal,
        budget: f32,
    ) -> Result<Solution, NoPath> {
        let (grid, terms) = (map.grid(), &goal.terms);
        let mut filter = Filter::default();
        filter.reset(grid, terms, Some(budget))?;
        let relaxed = Goal {
            targets: goal.targets.clone(),
            near: goal.near,
            terms: terms.for_several_moves(),
            ..Goal::default()
        };
        let cheapest = self.seek(map, Algorithm::Auto, start, &relaxed);
        if let Some(reason) = cheapest.failure {
            return Err(reason);
        }
        let turns_of_cheapest = terms
            .turns(grid, &cheapest.path, budget)
            .map(|it| it.len() as u32);
        let most_a_turn = if terms.allows_one_step {
            Cost::MAX
        } else {
            filter.limit.max(1)
        };
        let fewest_possible = cost_from_f64(cheapest.cost).div_ceil(most_a_turn);
        if turns_of_cheapest.is_some_and(|turns| Cost::from(turns) <= fewest_possible) {
            return Ok(cheapest);
        }

        let mut ends = Vec::new();
        goal.resolve(grid, &mut ends);
        ends.retain(|&(end, _)| grid.cell(end).is_open() && filter.may_stop(end));
        let nodes = Vec::from_iter(ends.iter().map(|&(end, _)| end));
        // No march can beat the cheapest path unless it takes fewer turns.
        let max_turns = turns_of_cheapest.map_or(u32::MAX, |turns| turns - 1);
        let has_reach = turns_of_cheapest.is_some() && !terms.allows_one_step;
        let reach = Cost::from(max_turns).saturating_mul(most_a_turn);
        let (state, start_node) = (&mut self.state, grid.shape().node_inside(start));
        let blocks = &mut state.blocks;
        let to_ends =
            has_reach.then(|| blocks.sweep_back(map.indexed(), (start_node, &nodes), reach));
        let mut march = March {
            grid,
            filter,
            allows_one_step: terms.allows_one_step,
            ends: nodes,
            to_ends,
            most_a_turn,
            max_turns,
            max_total: Cost::MAX,
            labels: Vec::new(),
            records: Vec::new(),
            indices: &mut state.distances,
        };
        if has_reach && let Some((last, turns)) = march.run(start_node, BEAM) {
            march.max_turns = turns;
            march.max_total = march.labels[last as usize].total;
        }
        let Some((last, _)) = march.run(start_node, usize::MAX) else {
            return turns_of_cheapest.map(|_| cheapest).ok_or(NoPath::OverLimit);
        };
        let Label { node, total, .. } = march.labels[last as usize];
        let mut solution = Solution::new(Algorithm::Auto, None, march.labels.len() as u64);
        solution.path = march.path_to(last);
        solution.cost = cost_to_f64(total);
        solution.target = ends[ends.partition_point(|&(end, _)| end < node)].1;
        Ok(solution)
    }
}

impl March<'_> {
    /// The last label of the best march, and its turns. Each turn starts from `beam` tiles at most.
    fn run(&mut self, start: Node, beam: usize) -> Option<(u32, u32)> {
        self.labels.clear();
        self.records.clear();
        self.indices.reset(self.grid.shape().len());
        let first = Label {
            node: start,
            before: 0,
            total: 0,
        };
        self.labels.push(first);
        self.record_of(start).is_start = true;
        let mut starts = vec![0];
        for turn in 1..=self.max_turns {
            starts = self.take_turn(turn, &starts);
            let label = |&index: &u32| self.labels[index as usize];
            let on_ends =
                (starts.iter()).filter(|it| self.ends.binary_search(&label(it).node).is_ok());
            let best = on_ends.min_by_key(|it| label(it).total);
            if best.is_some() || starts.is_empty() {
                return best.map(|&it| (it, turn));
            }
            if starts.len() > beam {
                starts.sort_by_cached_key(|it| self.cost_to_ends(label(it).node));
                starts.truncate(beam);
            }
        }
        None
    }

    /// Spends one turn's points from each of these labels. Returns the labels that the next turn starts from.
    fn take_turn(&mut self, turn: u32, starts: &[u32]) -> Vec<u32> {
        let (mut open, mut stops) = (BinaryHeap::new(), Vec::new());
        for &index in starts {
            let Label { node, total, .. } = self.labels[index as usize];
            self.record(turn, 0, total, node, index);
        }
        for &index in starts {
            self.expand(turn, 0, index, &mut open);
        }
        while let Some(Reverse((spent, total, node, before))) = open.pop() {
            if !self.record_of(node).is_beaten_by(turn, spent, total) {
                continue;
            }
            let index = self.labels.len() as u32;
            self.labels.push(Label {
                node,
                before,
                total,
            });
            let may_stop = self.filter.may_stop(node);
            let record = self.record(turn, spent, total, node, index);
            if may_stop && !std::mem::replace(&mut record.is_start, true) {
                stops.push(node);
            }
            if !self.filter.ends_move(node) {
                self.expand(turn, spent, index, &mut open);
            }
        }
        stops
            .into_iter()
            .map(|node| self.record_of(node).label)
            .collect()
    }

    /// Queues each step on from a label that fits in the turn, and after which the march can still be in time.
    fn expand(
        &mut self,
        turn: u32,
        spent: Cost,
        index: u32,
        open: &mut BinaryHeap<Reverse<(Cost, Cost, Node, u32)>>,
    ) {
        let from = self.labels[index as usize];
        let is_any_step_allowed = spent == 0 && self.allows_one_step;
        let later_turns = Cost::from(self.max_turns - turn).saturating_mul(self.most_a_turn);
        self.filter.start = from.node;
        for edge in self.grid.edges_from(from.node) {
            let Some(price) = self.filter.price(self.grid, edge) else {
                continue;
            };
            let (spent, total) = (spent + price, from.total + price);
            let reach = later_turns.saturating_add(self.filter.limit.saturating_sub(spent));
            if (spent <= self.filter.limit || is_any_step_allowed)
                && self.is_worth_queueing(turn, spent, total, edge.to)
                && self.may_win(edge.to, total, reach)
            {
                self.record_of(edge.to).queued = (turn, spent, total);
                open.push(Reverse((spent, total, edge.to, index)));
            }
        }
    }

    /// Whether a way to a tile may still lead to an acceptable march, if the remaining turns can cover `reach`.
    fn may_win(&self, node: Node, total: Cost, reach: Cost) -> bool {
        let left = self.cost_to_ends(node);
        let may_save_a_turn = || left.saturating_add(self.most_a_turn) <= reach;
        left <= reach && (total + left <= self.max_total || may_save_a_turn())
    }

    fn cost_to_ends(&self, node: Node) -> Cost {
        let left = |sweep: &Sweep| sweep.get(self.grid.block_cell(node)).unwrap_or(Cost::MAX);
        self.to_ends.map_or(0, left)
    }

    fn is_worth_queueing(&self, turn: u32, spent: Cost, total: Cost, node: Node) -> bool {
        let record = self.indices.get(node).map(|it| &self.records[it as usize]);
        record.is_none_or(|it| {
            it.is_beaten_by(turn, spent, total) && it.improves_on_queued(turn, spent, total)
        })
    }

    fn record_of(&mut self, node: Node) -> &mut Record {
        let index = self.indices.get(node).unwrap_or_else(|| {
            self.indices.set(node, self.records.len() as Cost);
            self.records.push(Record::NONE);
            self.records.len() as Cost - 1
        });
        &mut self.records[index as usize]
    }

    fn record(
        &mut self,
        turn: u32,
        spent: Cost,
        total: Cost,
        node: Node,
        label: u32,
    ) -> &mut Record {
        let record = self.record_of(node);
        if record.turn != turn {
            record.turn = turn;
            record.spent_earlier = record.spent_earlier.min(record.spent);
            record.spent = spent;
        }
        record.total = total;
        record.label = label;
        record
    }

    fn path_to(&self, last: u32) -> Vec<Pos> {
        let before = |&index: &u32| (index != 0).then(|| self.labels[index as usize].before);
        let labels = std::iter::successors(Some(last), before);
        let mut path =
            Vec::from_iter(labels.map(|it| self.grid.shape().pos(self.labels[it as usize].node)));
        path.reverse();
        path
    }
}
