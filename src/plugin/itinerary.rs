//! The cheapest route over several maps.
//!
//! It is Dijkstra's search over the gates between maps. The way across a map from one gate to
//! another is first queued at the least that it could cost, and is searched for only if that comes
//! up before the far gate has been reached some other way.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::map::{Gate, Graphs};
use super::{NavError, NavPath};
use crate::grid::{Grid, Pos};
use crate::search::{Algorithm, Goal, Near, NoPath, Searcher, Solution, Terms};

/// The part of a route that lies on one map, and the gate by which it leaves.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub map: Entity,
    pub path: NavPath,
    pub exit: Option<Gate>,
}

/// A way across one map: from the start or from a gate's far end, to a gate or to the goal.
#[derive(Debug)]
struct Passage {
    from: (Entity, Pos),
    /// The passage before it, and the cost so far.
    after: Option<usize>,
    spent: f64,
    exit: Option<Gate>,
    found: Option<Solution>,
}

#[derive(Debug)]
pub(crate) struct Itinerary {
    profile: String,
    goal_map: Entity,
    goal: Goal,
    passages: Vec<Passage>,
    /// By the least that the route could cost up to the passage's end.
    queue: BinaryHeap<Reverse<(FloatOrd, usize)>>,
    reached: BTreeSet<(Entity, Pos)>,
    /// The passage that the searcher is on.
    under_way: Option<usize>,
    reason: NoPath,
}

impl Itinerary {
    /// The goal's terms hold on its own map.
    pub fn new(
        graphs: &Graphs,
        from: (Entity, Pos),
        profile: &str,
        goal_map: Entity,
        goal: Goal,
    ) -> Self {
        let mut itinerary = Self {
            profile: profile.to_owned(),
            goal_map,
            goal,
            passages: Vec::new(),
            queue: BinaryHeap::new(),
            reached: BTreeSet::new(),
            under_way: None,
            reason: NoPath::Unreachable,
        };
        itinerary.reach(graphs, from, None, 0.0);
        itinerary
    }

    /// Whether a question needs one, because the goal or some link is off the map.
    pub fn is_needed(graphs: &Graphs, map: Entity, profile: &str, goal_map: Entity) -> bool {
        map != goal_map || graphs.gates(map, profile).next().is_some()
    }

    /// Queues the passages from a tile. Returns how many.
    fn reach(
        &mut self,
        graphs: &Graphs,
        from: (Entity, Pos),
        after: Option<usize>,
        spent: f64,
    ) -> u64 {
        let Ok(map) = graphs.live((from.0, self.profile.as_str())) else {
            return 0;
        };
        self.reached.insert(from);
        let is_open = |&(map, tile): &(Entity, Pos)| {
            graphs
                .live((map, self.profile.as_str()))
                .is_ok_and(|map| map.grid().is_open(tile))
        };
        let gates = graphs
            .gates(from.0, &self.profile)
            .filter(|gate| !self.reached.contains(&gate.to) && is_open(&gate.to));
        let exits = gates
            .cloned()
            .map(Some)
            .chain((from.0 == self.goal_map).then_some(None));
        let before = self.passages.len();
        for exit in exits {
            let least = match (&exit, &self.goal.targets[..], self.goal.near) {
                (Some(gate), ..) => least_cost(map.grid(), from.1, gate.from.1) + toll(gate),
                (None, &[target], Near::On) => least_cost(map.grid(), from.1, target),
                _ => 0.0,
            };
            self.queue.push(Reverse((
                FloatOrd((spent + least) as f32),
                self.passages.len(),
            )));
            self.passages.push(Passage {
                from,
                after,
                spent,
                exit,
                found: None,
            });
        }
        (self.passages.len() - before) as u64
    }

    /// Goes on, taking the work from `budget`. `None` if that runs out first. No map may have
    /// changed since it was made.
    pub fn resume(
        &mut self,
        graphs: &Graphs,
        searcher: &mut Searcher,
        budget: &mut u64,
        smooth: bool,
    ) -> Option<Result<Vec<Stage>, NavError>> {
        while *budget > 0 {
            *budget -= 1;
            let Some(&Reverse((least, index))) = self.queue.peek() else {
                return Some(Err(self.reason.into()));
            };
            if self
                .goal
                .limit
                .is_some_and(|limit| least.0 > limit * (1.0 + 5e-6))
            {
                return Some(Err(NoPath::OverLimit.into()));
            }
            let passage = &self.passages[index];
            if passage
                .exit
                .as_ref()
                .is_some_and(|gate| self.reached.contains(&gate.to))
            {
                self.queue.pop();
                continue;
            }
            let Some(found) = &passage.found else {
                self.search(graphs, searcher, index, budget)?;
                continue;
            };
            let Some(gate) = &passage.exit else {
                return Some(self.stages(graphs, index, smooth));
            };
            self.queue.pop();
            let queued = self.reach(
                graphs,
                gate.to,
                Some(index),
                passage.spent + found.cost + toll(gate),
            );
            *budget = budget.saturating_sub(queued);
        }
        None
    }

    /// Searches for the passage at the head of the queue, and queues it again at its true cost.
    fn search(
        &mut self,
        graphs: &Graphs,
        searcher: &mut Searcher,
        index: usize,
        budget: &mut u64,
    ) -> Option<()> {
        let passage = &mut self.passages[index];
        if self.under_way.replace(index) != Some(index) {
            let mut goal = match &passage.exit {
                Some(gate) => Goal::any_of([gate.from.1]),
                None => Goal {
                    or_closest: false,
                    limit: None,
                    ..self.goal.clone()
                },
            };
            if passage.from.0 == self.goal_map {
                goal.terms = self.goal.terms.clone();
            }
            searcher.begin_seeking(Algorithm::Auto, passage.from.1, &goal);
        }
        let found = match graphs.live((passage.from.0, self.profile.as_str())) {
            Ok(map) => Some(searcher.resume(map.navigator, budget, &mut ())?),
            Err(_) => None,
        };
        self.queue.pop();
        match found.map(|found| (found.failure, found)) {
            Some((None, found)) => {
                let cost = passage.spent + found.cost + passage.exit.as_ref().map_or(0.0, toll);
                self.queue.push(Reverse((FloatOrd(cost as f32), index)));
                passage.found = Some(found);
            }
            Some((Some(reason), _)) if passage.exit.is_none() => self.reason = reason,
            _ => {}
        }
        Some(())
    }

    fn stages(
        &mut self,
        graphs: &Graphs,
        last: usize,
        smooth: bool,
    ) -> Result<Vec<Stage>, NavError> {
        let (mut stages, mut next) = (Vec::new(), Some(last));
        while let Some(Passage {
            from: (map, _),
            after,
            exit,
            found,
            ..
        }) = next.map(|index| &mut self.passages[index])
        {
            let grid = graphs.live((*map, self.profile.as_str()))?.grid();
            let terms = if *map == self.goal_map {
                &self.goal.terms
            } else {
                &Terms::NONE
            };
            let path = NavPath::new(
                found.take().ok_or(NoPath::Unreachable)?,
                smooth.then_some((grid, terms)),
            )?;
            stages.push(Stage {
                map: *map,
                path,
                exit: exit.take(),
            });
            next = *after;
        }
        stages.reverse();
        Ok(stages)
    }
}

pub(crate) fn toll(gate: &Gate) -> f64 {
    gate.cost.get().unwrap_or_default().into()
}

/// No path costs less than the straight line over the cheapest ground.
fn least_cost(grid: &Grid, from: Pos, to: Pos) -> f64 {
    let cheapest = grid
        .cost_range()
        .and_then(|range| range.0.get())
        .filter(|_| !grid.has_shortcuts() && grid.contains(to));
    let length = |cost: f32| {
        f64::from(cost)
            * (grid
                .layout()
                .length_squared(grid.layout().difference(from, to)) as f64)
                .sqrt()
    };
    cheapest.map_or(0.0, length)
}
