//! Sharing the frame's budget among requests and indexes.
//!
//! Requests are dealt to a fixed number of workers, and each worker gets a counted share of the
//! budget. Threads decide only when a worker runs, never what it does, so every machine gives the
//! same paths on the same frames.

use std::collections::VecDeque;

use bevy::diagnostic::{DiagnosticPath, Diagnostics};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

use super::request::Desk;
use super::worker::{Request, Worker};
use crate::plugin::NavGraph;
use crate::plugin::field::{FieldWorks, Fields};
use crate::plugin::map::Graphs;

/// How many requests a worker is dealt at a time.
const BATCH: usize = 64;

/// How much the plugin may search in one run. Change it at any time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavBudget {
    /// Units of work, over all threads, for searches, fields and indexes. A
    /// unit is about one tile visited. The default is 30,000.
    pub work: u64,
    /// How many searches run side by side, or are paused. Each keeps up to 8 bytes for each tile
    /// of the largest map. The default is 4.
    pub searches: usize,
}

impl Default for NavBudget {
    fn default() -> Self {
        Self {
            work: 30_000,
            searches: 4,
        }
    }
}

/// The paths of the plugin's measurements in Bevy's `DiagnosticsStore`, taken on each run.
#[derive(Clone, Copy, Debug)]
pub struct NavDiagnostics;

impl NavDiagnostics {
    /// Searches finished.
    pub const SEARCHES: DiagnosticPath = DiagnosticPath::const_new("tilenav/searches");
    /// Requests left unanswered.
    pub const QUEUE_LENGTH: DiagnosticPath = DiagnosticPath::const_new("tilenav/queue_length");
    /// Units of work done, on searches and on indexes.
    pub const WORK: DiagnosticPath = DiagnosticPath::const_new("tilenav/work");
}

#[derive(Resource, Default)]
pub(crate) struct Planner {
    /// Oldest first. An agent that asks again keeps its place.
    queue: VecDeque<Entity>,
    workers: Vec<Worker>,
    /// Counts runs, so that maps take turns at being maintained first.
    turn: usize,
    /// Whether searches note the tiles that they visit.
    pub record_visits: bool,
    /// Counts answers, so that the overlay can tell when to redraw.
    pub answered: u64,
}

pub(super) fn plan(
    mut planner: ResMut<Planner>,
    budget: Res<NavBudget>,
    mut parts: ParamSet<(Query<&mut NavGraph>, (Graphs, Fields, Desk), FieldWorks)>,
    mut diagnostics: Diagnostics,
) {
    let (total, answered) = (budget.work.max(1), planner.answered);
    planner.resize(budget.searches.max(1));
    planner.turn += 1;

    // Indexes go first with a quarter, so that searches find them repaired, and fields get half.
    // Both come back for whatever the searches leave.
    let mut work = maintain(&mut parts.p0(), total / 4, planner.turn);
    work += parts.p2().update(total.div_ceil(2));
    let (graphs, fields, mut desk) = parts.p1();
    work += planner.search(
        total.saturating_sub(work).max(total / 4).max(1),
        &graphs,
        &fields,
        &mut desk,
    );
    work += parts.p2().update(total.saturating_sub(work));
    work += maintain(&mut parts.p0(), total.saturating_sub(work), planner.turn);

    let paused = planner.workers.iter().filter(|worker| worker.is_busy());
    let waiting = planner.queue.len() + paused.count();
    let searches = planner.answered - answered;
    diagnostics.add_measurement(&NavDiagnostics::SEARCHES, || searches as f64);
    diagnostics.add_measurement(&NavDiagnostics::QUEUE_LENGTH, || waiting as f64);
    diagnostics.add_measurement(&NavDiagnostics::WORK, || work as f64);
}

fn maintain(graphs: &mut Query<&mut NavGraph>, budget: u64, turn: usize) -> u64 {
    let count = graphs.count().max(1);
    let first = turn % count;
    let mut work = 0;
    for (skip, take) in [(first, usize::MAX), (0, first)] {
        for mut graph in graphs.iter_mut().skip(skip).take(take) {
            let left = budget.saturating_sub(work);
            work += graph.bypass_change_detection().maintain(left, turn / count);
        }
    }
    work
}

impl Planner {
    pub(super) fn enqueue(&mut self, agent: Entity) {
        self.queue.push_back(agent);
    }

    fn resize(&mut self, workers: usize) {
        for dropped in self.workers.iter().skip(workers) {
            if let Some(request) = &dropped.current {
                self.queue.push_front(request.agent);
            }
        }
        self.workers.resize_with(workers, Worker::default);
    }

    /// Returns the work done.
    fn search(&mut self, budget: u64, graphs: &Graphs, fields: &Fields, desk: &mut Desk) -> u64 {
        for worker in &mut self.workers {
            if let Some(paused) = &worker.current {
                worker.refresh(desk.request(paused.agent, graphs), graphs);
            }
        }
        let mut work = 0;
        while work < budget {
            let dealt = self.deal(graphs, desk);
            let mut busy: Vec<_> = self.workers.iter_mut().filter(|w| w.is_busy()).collect();
            if busy.is_empty() {
                break;
            }
            let share = (budget - work).div_ceil(busy.len() as u64);
            let record = self.record_visits;
            match ComputeTaskPool::try_get().filter(|_| busy.len() > 1) {
                Some(pool) => drop(pool.scope(|scope| {
                    for worker in &mut busy {
                        scope.spawn(async move { worker.run(graphs, fields, share, record) });
                    }
                })),
                None => {
                    (busy.iter_mut()).for_each(|worker| worker.run(graphs, fields, share, record))
                }
            }
            for worker in busy {
                work += worker.work;
                self.answered += worker.outbox.len() as u64;
                for answer in worker.outbox.drain(..) {
                    desk.deliver(answer, graphs);
                }
            }
            // What was not started goes back to the head of the queue, in its old order.
            for worker in dealt.into_iter().rev() {
                if let Some(request) = self.workers[worker].inbox.pop_back() {
                    self.queue.push_front(request.agent);
                }
            }
        }
        work
    }

    /// Deals requests round the workers that have no paused search, and returns who got each.
    fn deal(&mut self, graphs: &Graphs, desk: &mut Desk) -> Vec<usize> {
        let free = (0..self.workers.len()).filter(|&worker| !self.workers[worker].is_busy());
        let free: Vec<usize> = free.collect();
        let requests = std::iter::from_fn(|| self.queue.pop_front())
            .filter_map(|agent| desk.request(agent, graphs));
        let turns = free.iter().copied().cycle().take(free.len() * BATCH);
        let deal = |(worker, request): (usize, Request)| {
            self.workers[worker].inbox.push_back(request);
            worker
        };
        turns.zip(requests).map(deal).collect()
    }
}
