//! Turning requests into routes within a budget, and keeping routes and fields up to date.
//!
//! Requests are dealt to a fixed number of workers, and each worker gets a counted share of the
//! budget. Threads decide only when a worker runs, never what it does, so every machine gives the
//! same routes on the same frames.

mod fields;
mod heading;
mod job;
mod order;
mod origin;
mod query;
mod queue;
mod review;
mod route;
mod route_search;
mod worker;

pub(crate) use fields::{FieldSpec, FieldView, Fields};
pub(crate) use job::{Outcome, Request, WORK_PER_REQUEST};
pub(crate) use order::{Aim, Host, Order, Sighting, explain};
pub(crate) use origin::{Origin, start_node};
pub(crate) use query::{Method, Query};
pub(crate) use queue::{AgentId, Priority, RequestQueue};
pub(crate) use review::PARTS_PER_UNIT;
pub(crate) use route::Route;
pub(crate) use route_search::RouteSearch;
pub(crate) use worker::Answer;
use worker::Worker;

use crate::world::World;

/// How many requests a worker is dealt at a time.
const BATCH: usize = 64;

/// Runs tasks to their ends, on any threads and in any order.
pub(crate) type Executor = fn(&mut [&mut (dyn FnMut() + Send)]);

/// Those for whom the planner works.
pub(crate) trait Clients {
    fn queue(&mut self) -> &mut RequestQueue;
    /// What one of them asks now. It is asked again on each frame for which its search is paused.
    fn request(&mut self, agent: AgentId) -> Option<Request>;
    fn deliver(&mut self, agent: AgentId, answer: Answer);
}

#[derive(Debug, Default)]
pub(crate) struct Planner {
    workers: Vec<Worker>,
    /// Whether searches note the tiles that they visit.
    pub records_visits: bool,
    /// How many requests it has ever answered.
    pub answered: u64,
}

/// What searches read.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub world: &'a World,
    pub fields: &'a Fields,
    pub executor: Executor,
}

impl Planner {
    /// Readies this many workers for a frame, and brings their paused searches up to date.
    pub fn prepare(&mut self, workers: usize, world: &World, clients: &mut impl Clients) {
        for worker in self.workers.iter_mut().skip(workers) {
            worker.give_back(clients.queue());
        }
        self.workers.resize_with(workers, Worker::default);
        for worker in &mut self.workers {
            let Some(agent) = worker.agent() else {
                continue;
            };
            let request = clients
                .queue()
                .is_running(agent)
                .then(|| clients.request(agent));
            worker.refresh(request.flatten(), world, clients.queue());
        }
    }

    /// Serves requests that an agent needs answered, and returns the work done. A search for a
    /// shortcut gives up its worker if there is no other.
    pub fn serve(&mut self, budget: u64, sources: Sources, clients: &mut impl Clients) -> u64 {
        if clients.queue().has_urgent()
            && self.workers.iter().all(|worker| worker.agent().is_some())
        {
            for worker in self
                .workers
                .iter_mut()
                .filter(|worker| worker.seeks_shortcut())
            {
                worker.give_back(clients.queue());
            }
        }
        self.run(false, budget, sources, clients)
    }

    /// Looks for shortcuts, and returns the work done.
    pub fn seek_shortcuts(
        &mut self,
        budget: u64,
        sources: Sources,
        clients: &mut impl Clients,
    ) -> u64 {
        self.run(true, budget, sources, clients)
    }

    fn run(
        &mut self,
        shortcuts: bool,
        budget: u64,
        sources: Sources,
        clients: &mut impl Clients,
    ) -> u64 {
        let mut work = 0;
        while work < budget {
            // A search for a shortcut may not overspend, so one that edits have set back gets the
            // whole of this budget to itself.
            let is_set_back = |worker: &Worker| worker.seeks_shortcut() && worker.restarts() > 0;
            let alone = self
                .workers
                .iter()
                .position(is_set_back)
                .filter(|_| shortcuts);
            let dealt = if alone.is_some() {
                Vec::new()
            } else {
                self.deal(shortcuts, clients)
            };
            let takes_part = |(nth, worker): &(usize, &mut Worker)| {
                let is_busy = worker.has_mail()
                    || (worker.agent().is_some() && worker.seeks_shortcut() == shortcuts);
                is_busy && alone.is_none_or(|alone| alone == *nth)
            };
            let busy = self.workers.iter_mut().enumerate().filter(takes_part);
            let mut busy = Vec::from_iter(busy.map(|(_, worker)| worker));
            if busy.is_empty() {
                break;
            }
            let (share, records_visits) = (
                (budget - work).div_ceil(busy.len() as u64),
                self.records_visits,
            );
            let tasks = busy.iter_mut().map(|worker| {
                move || worker.run(sources.world, sources.fields, share, records_visits)
            });
            let mut tasks = Vec::from_iter(tasks);
            (sources.executor)(&mut Vec::from_iter(tasks.iter_mut().map(|task| task as _)));

            for worker in busy {
                work += worker.work;
                for (agent, answer) in worker.outbox.drain(..) {
                    self.answered += 1;
                    clients.queue().cancel(agent);
                    clients.deliver(agent, answer);
                }
            }
            // What was not started goes back to the head of the queue, in its old order.
            for worker in dealt.into_iter().rev() {
                if let Some((agent, _)) = self.workers[worker].inbox.pop_back() {
                    clients.queue().put_back(agent);
                }
            }
        }
        work
    }

    /// Deals requests round the workers that have no paused search, and returns who got each.
    fn deal(&mut self, shortcuts: bool, clients: &mut impl Clients) -> Vec<usize> {
        let free = (0..self.workers.len()).filter(|&worker| self.workers[worker].agent().is_none());
        let (free, mut dealt) = (Vec::from_iter(free), Vec::new());
        while dealt.len() < free.len() * BATCH
            && let Some(agent) = clients.queue().pop(shortcuts)
        {
            let Some(request) = clients.request(agent) else {
                clients.queue().cancel(agent);
                continue;
            };
            let worker = free[dealt.len() % free.len()];
            self.workers[worker].inbox.push_back((agent, request));
            dealt.push(worker);
        }
        dealt
    }
}
