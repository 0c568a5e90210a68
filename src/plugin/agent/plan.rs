//! Sharing the frame's budget among requests and indexes.
//!
//! Requests are dealt to a fixed number of workers, and each worker gets a counted share of the
//! budget. Threads decide only when a worker runs, never what it does, so every machine gives the
//! same paths on the same frames.

use std::collections::VecDeque;

use bevy::diagnostic::{DiagnosticPath, Diagnostics};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

use super::footing::{is_under_way, start_tile};
use super::guide::Guide;
use super::state::{Journey, JourneyItem};
use super::worker::{Answer, Request, Worker};
use super::{Destination, NavAgent, NavAlgorithm, NavPath, NavStatus, NavWalker, PathFound};
use crate::plugin::NavGraph;
use crate::plugin::map::{Graphs, Live, pos_of, tile_of};
use crate::search::NoPath;

/// How many requests a worker is dealt at a time.
const BATCH: usize = 64;

/// How much the plugin may search in one run. Change it at any time.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
pub struct NavBudget {
    /// Units of work, over all threads, for searches and for building and repairing indexes. A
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

type Agents<'w, 's> = Query<
    'w,
    's,
    (
        Journey,
        &'static Transform,
        Option<(
            &'static NavAgent,
            &'static NavAlgorithm,
            &'static Destination,
        )>,
        Option<&'static NavWalker>,
    ),
    Allow<bevy::ecs::entity_disabling::Disabled>,
>;

pub(super) fn plan(
    mut planner: ResMut<Planner>,
    budget: Res<NavBudget>,
    mut maps: ParamSet<(Query<&mut NavGraph>, Graphs)>,
    mut agents: Agents,
    mut commands: Commands,
    mut diagnostics: Diagnostics,
) {
    let (total, answered) = (budget.work.max(1), planner.answered);
    planner.resize(budget.searches.max(1));
    planner.turn += 1;

    // Indexes go first with a quarter, so that searches find them repaired, and last with the rest.
    let mut work = maintain(&mut maps.p0(), total / 4, planner.turn);
    let left = total.saturating_sub(work).max(1);
    work += planner.search(left, &maps.p1(), &mut agents, &mut commands);
    work += maintain(&mut maps.p0(), total.saturating_sub(work), planner.turn);

    let paused = planner.workers.iter().filter(|worker| worker.is_busy());
    let waiting = planner.queue.len() + paused.count();
    let searches = planner.answered - answered;
    diagnostics.add_measurement(&NavDiagnostics::SEARCHES, || searches as f64);
    diagnostics.add_measurement(&NavDiagnostics::QUEUE_LENGTH, || waiting as f64);
    diagnostics.add_measurement(&NavDiagnostics::WORK, || work as f64);
}

fn maintain(graphs: &mut Query<&mut NavGraph>, budget: u64, turn: usize) -> u64 {
    let first = turn % graphs.count().max(1);
    let mut work = 0;
    for (skip, take) in [(first, usize::MAX), (0, first)] {
        for mut graph in graphs.iter_mut().skip(skip).take(take) {
            let left = budget.saturating_sub(work);
            work += graph.bypass_change_detection().maintain(left);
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
    fn search(
        &mut self,
        budget: u64,
        graphs: &Graphs,
        agents: &mut Agents,
        commands: &mut Commands,
    ) -> u64 {
        for worker in &mut self.workers {
            if let Some(paused) = &worker.current {
                worker.refresh(request(paused.agent, graphs, agents, commands), graphs);
            }
        }
        let mut work = 0;
        while work < budget {
            let dealt = self.deal(graphs, agents, commands);
            let mut busy: Vec<_> = self.workers.iter_mut().filter(|w| w.is_busy()).collect();
            if busy.is_empty() {
                break;
            }
            let share = (budget - work).div_ceil(busy.len() as u64);
            let record = self.record_visits;
            match ComputeTaskPool::try_get().filter(|_| busy.len() > 1) {
                Some(pool) => drop(pool.scope(|scope| {
                    for worker in &mut busy {
                        scope.spawn(async move { worker.run(graphs, share, record) });
                    }
                })),
                None => (busy.iter_mut()).for_each(|worker| worker.run(graphs, share, record)),
            }
            for worker in busy {
                work += worker.work;
                self.answered += worker.outbox.len() as u64;
                for answer in worker.outbox.drain(..) {
                    deliver(answer, graphs, agents, commands);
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
    fn deal(
        &mut self,
        graphs: &Graphs,
        agents: &mut Agents,
        commands: &mut Commands,
    ) -> Vec<usize> {
        let free = (0..self.workers.len()).filter(|&worker| !self.workers[worker].is_busy());
        let free: Vec<usize> = free.collect();
        let requests = std::iter::from_fn(|| self.queue.pop_front())
            .filter_map(|agent| request(agent, graphs, agents, commands));
        let turns = free.iter().copied().cycle().take(free.len() * BATCH);
        let deal = |(worker, request): (usize, Request)| {
            self.workers[worker].inbox.push_back(request);
            worker
        };
        turns.zip(requests).map(deal).collect()
    }
}

/// What a queued agent asks now. If it asks nothing, or the answer is plain, it leaves the queue.
fn request(
    agent: Entity,
    graphs: &Graphs,
    agents: &mut Agents,
    commands: &mut Commands,
) -> Option<Request> {
    let (mut journey, transform, asked, own_walker) = agents.get_mut(agent).ok()?;
    journey.state.queued = false;
    let (&NavAgent(map), &NavAlgorithm(algorithm), destination) =
        asked.filter(|_| journey.state.wants_path)?;
    let live = graphs.placed(map).ok()?;
    let start = start_tile(live, journey.state.point(transform, live.geometry));
    let before = journey.state.searched.replace((map, algorithm, start));
    journey.state.checked = Some(live.grid().revision());
    let Some(start) = start else {
        journey.fail(NoPath::StartOffMap.into(), commands);
        return None;
    };

    let same_question = before.is_some_and(|was| (was.0, was.1) == (map, algorithm));
    let kept = journey.state.guide.take();
    let kept = kept.filter(|guide| same_question && guide.suits(live.grid()));
    let fresh = || {
        Guide::new(
            algorithm,
            own_walker,
            live.grid(),
            start,
            destination.goals(),
        )
    };
    match kept.map(Ok).or_else(|| Some(fresh()?.map(Box::new))) {
        Some(Ok(guide)) => {
            journey.state.guide = Some(guide);
            set_out(
                &mut journey,
                transform,
                live,
                NavPath::of(vec![tile_of(start)], 0.0),
            );
            return None;
        }
        Some(Err(reason)) => {
            journey.fail(reason.into(), commands);
            return None;
        }
        None => journey.state.queued = true,
    }
    Some(Request {
        agent,
        map,
        algorithm,
        start,
        destination: destination.clone(),
    })
}

fn deliver(answer: Answer, graphs: &Graphs, agents: &mut Agents, commands: &mut Commands) {
    let Request {
        agent, map, start, ..
    } = answer.request;
    let (Ok((mut journey, transform, ..)), Ok(live)) = (agents.get_mut(agent), graphs.live(map))
    else {
        return;
    };
    journey.state.queued = false;
    journey.state.visited = answer.visited;
    match NavPath::new(answer.solution) {
        Ok(path) => {
            commands.trigger(PathFound {
                entity: agent,
                goal: path.goal().unwrap_or(tile_of(start)),
                cost: path.cost(),
            });
            set_out(&mut journey, transform, live, path);
        }
        Err(reason) => journey.fail(reason, commands),
    }
}

fn set_out(journey: &mut JourneyItem, transform: &Transform, map: Live, mut path: NavPath) {
    let state = &mut *journey.state;
    let (point, start) = (state.point(transform, map.geometry), path.tiles()[0]);
    if !is_under_way(map.geometry, point, pos_of(start), path.next().map(pos_of)) {
        path.lead_in();
    }
    (state.wants_path, state.reported) = (false, 0);
    state.entered.get_or_insert(start);
    state.adopt(&path);
    *journey.path = path;
    journey.status.set_if_neq(NavStatus::Moving);
}
