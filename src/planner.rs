//! Turning requests into routes within a budget, and keeping routes and fields up to date.
//!
//! Requests are dealt to a fixed number of workers, and each worker gets a counted share of the
//! budget. Threads decide only when a worker runs, never what it does, so every machine gives the
//! same routes on the same frames.

mod aim;
mod at_once;
mod claims;
mod convoy;
mod fields;
mod firing;
mod flight;
mod given;
mod host;
mod job;
mod lookup;
mod options;
mod order;
mod origin;
mod pool;
mod query;
mod queue;
mod request;
mod retry;
mod review;
mod route;
mod routing;
mod sharing;
mod survey;
mod targets;
mod worker;

pub(crate) use crate::world::Terrain;
pub(crate) use aim::{
    Aim, Along, Chase, Choice, Explore, Next, OnField, Point, Pursuit, Tiles, Tracking, Waypoints,
    WorldPoint,
};
pub(crate) use at_once::{narrow_at_once, reaches, seals, spread};
use convoy::{Convoys, Offer};
pub(crate) use fields::{FieldSpec, FieldView, Fields, Need};
pub(crate) use flight::Fugitive;
pub(crate) use given::{GivenPath, Progress};
pub(crate) use host::{Host, Sighting, explain};
use job::Inputs;
pub(crate) use lookup::Asker;
pub(crate) use options::{OptionSet, Options, Unused, User, drop_unused};
pub(crate) use order::Order;
pub(crate) use origin::{Origin, start_node};
pub(crate) use pool::{Pool, Roster};
pub(crate) use query::{Among, Firing, Method, Query, Rival};
use queue::Tier;
pub(crate) use queue::{AgentId, Priority, RequestQueue};
pub(crate) use request::{Outcome, Request, WORK_PER_REQUEST};
pub(crate) use retry::is_worth_retrying;
pub(crate) use review::PARTS_PER_UNIT;
pub(crate) use route::{Onward, Route, Way};
pub(crate) use routing::RouteSearch;
use sharing::SharedSearches;
pub(crate) use survey::Survey;
pub(crate) use targets::{IndexKey, MAX_NEWS, Targets};
pub(crate) use worker::Answer;
use worker::Worker;

use crate::world::{Executor, World};

/// How many requests a worker is given at a time.
const BATCH: usize = 64;

/// While requests are queued, each new request that may be short is tried at once with this much work: its first slice.
const FIRST_SLICE: u64 = 520;

/// First slices together use at most this many slices' work, and never more than four fifths of the budget.
const FIRST_SLICES: u64 = 20;

/// One part in this many of the search budget is reserved for background requests, so that they cannot starve.
const BACKGROUND_SHARE: u64 = 8;

/// Agents that the game has put first, and then shared searches, each leave one part in this many of the budget to the rest.
const LEFT_OVER: u64 = 8;

/// The agents that the planner works for.
pub(crate) trait Clients {
    fn queue(&mut self) -> &mut RequestQueue;
    /// The entities from which agents choose targets. An answer may claim one of these entities.
    fn targets(&self) -> &Targets;

    /// An agent's current request. This is called again on each frame in which the agent's search is paused.
    fn request(&mut self, agent: AgentId) -> Option<Request>;
    fn deliver(&mut self, agent: AgentId, answer: Answer);
}

#[derive(Debug, Default)]
pub(crate) struct Planner {
    /// Worker 0 serves only [`Tier::First`], so that tier never waits for another tier's paused search.
    workers: Vec<Worker>,
    shared: SharedSearches,
    convoys: Convoys,
    /// The worker for first slices. It never keeps a paused search.
    slicer: Worker,
    /// Whether searches note the tiles that they visit.
    pub records_visits: bool,
    /// The total number of requests that the planner has answered.
    pub answered: u64,
}

/// What searches read.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub world: &'a World,
    pub fields: &'a Fields,
    pub executor: Executor,
}

impl<'a> Sources<'a> {
    fn with(self, shared: &'a SharedSearches, targets: &'a Targets) -> Inputs<'a> {
        let (world, fields) = (self.world, self.fields);
        Inputs {
            world,
            fields,
            shared,
            targets,
        }
    }
}

impl Planner {
    /// Drops all paused searches and all shared searches.
    pub fn forget_searches(&mut self) {
        self.workers.clear();
        self.shared = SharedSearches::default();
        self.convoys.clear();
    }

    /// Readies this many workers for a frame, and brings their paused searches up to date. Returns the
    /// work done.
    pub fn prepare(&mut self, workers: usize, world: &World, clients: &mut impl Clients) -> u64 {
        let mut work = 0;
        for worker in self.workers.iter_mut().skip(workers + 1) {
            worker.give_back(clients.queue());
        }
        self.workers.resize_with(workers + 1, Worker::default);
        for (nth, worker) in self.workers.iter_mut().enumerate() {
            if worker.is_in(Tier::First, clients.queue()) != (nth == 0) {
                worker.give_back(clients.queue());
            }
            let Some(agent) = worker.agent() else {
                continue;
            };
            let request = clients
                .queue()
                .is_running(agent)
                .then(|| clients.request(agent));
            work += worker.refresh(request.flatten(), world, clients.queue());
        }
        work
    }

    /// Serves the requests that agents are waiting for, and returns the work done. If every worker is busy with a background
    /// search, one of them gives its search up.
    pub fn serve(&mut self, budget: u64, sources: Sources, clients: &mut impl Clients) -> u64 {
        let queue = clients.queue();
        let is_in_background = |worker: &Worker| worker.is_in(Tier::Background, queue);
        if queue.has_line(Tier::Urgent) && self.workers[1..].iter().all(is_in_background) {
            self.workers[1].give_back(queue);
        }
        let has_background = queue.has_line(Tier::Background)
            || (self.workers.iter()).any(|it| it.is_in(Tier::Background, queue));
        let budget = budget - budget / BACKGROUND_SHARE * u64::from(has_background);
        let kept = (FIRST_SLICES * FIRST_SLICE).min(budget / 5 * 4);
        let mut work = self.serve_in_order(budget - kept, sources, clients);
        work += self.try_fresh(budget.saturating_sub(work).min(kept), sources, clients);
        work += self.serve_in_order(budget.saturating_sub(work), sources, clients);
        if !clients.queue().has_line(Tier::Urgent) {
            self.convoys.clear();
        }
        (self.shared).retire(sources.world, clients.queue().first_ticket(Tier::Urgent));
        work
    }

    fn serve_in_order(&mut self, budget: u64, sources: Sources, clients: &mut impl Clients) -> u64 {
        let most_of = |left: u64| left - left / LEFT_OVER;
        let mut work = self.run(Tier::First, most_of(budget), sources, clients);
        work += (self.shared).grow(sources.world, most_of(budget.saturating_sub(work)));
        work + self.run(Tier::Urgent, budget.saturating_sub(work), sources, clients)
    }

    /// Looks for shortcuts and retries failures, and returns the work done.
    pub fn serve_background(
        &mut self,
        budget: u64,
        sources: Sources,
        clients: &mut impl Clients,
    ) -> u64 {
        self.run(Tier::Background, budget, sources, clients)
    }

    /// Gives each new request a first slice, nearest goal first, so that a short search does not wait behind long searches.
    /// Requests that need more work keep their places in the queue, and may later share a search.
    fn try_fresh(&mut self, budget: u64, sources: Sources, clients: &mut impl Clients) -> u64 {
        let fresh = clients
            .queue()
            .take_fresh()
            .into_iter()
            .filter_map(|agent| {
                let request = clients.request(agent)?;
                self.shared.note(sources.world, &request);
                let least = request.least_work(sources.world);
                (least < FIRST_SLICE).then_some((least, agent, request))
            });
        let mut fresh = Vec::from_iter(fresh);
        fresh.sort_by_key(|&(least, ..)| least);
        let mut work = 0;
        for (_, agent, request) in fresh {
            if work + FIRST_SLICE > budget {
                break;
            }
            self.slicer.inbox.push_back((agent, request));
            (self.slicer).run(
                sources.with(&self.shared, clients.targets()),
                FIRST_SLICE,
                self.records_visits,
            );
            self.slicer.give_back(clients.queue());
            work += collect(
                &mut self.slicer,
                (&mut self.convoys, sources.world),
                &mut self.answered,
                clients,
            );
        }
        work
    }

    fn run(
        &mut self,
        tier: Tier,
        budget: u64,
        sources: Sources,
        clients: &mut impl Clients,
    ) -> u64 {
        let mut work = 0;
        while work < budget {
            let dealt = self.deal(tier, &mut work, budget, sources.world, clients);
            let queue = clients.queue();
            let is_busy = |worker: &&mut Worker| worker.has_mail() || worker.is_in(tier, queue);
            let mut busy = Vec::from_iter(self.workers.iter_mut().filter(is_busy));
            if busy.is_empty() {
                break;
            }
            let share = budget
                .saturating_sub(work)
                .max(1)
                .div_ceil(busy.len() as u64);
            let records_visits = self.records_visits;
            let inputs = sources.with(&self.shared, clients.targets());
            let tasks =
                (busy.iter_mut()).map(|worker| move || worker.run(inputs, share, records_visits));
            let mut tasks = Vec::from_iter(tasks);
            (sources.executor)(&mut Vec::from_iter(tasks.iter_mut().map(|task| task as _)));

            for worker in busy {
                work += collect(
                    worker,
                    (&mut self.convoys, sources.world),
                    &mut self.answered,
                    clients,
                );
            }
            // Requests that were not started go back to the head of the queue, in their old order.
            for worker in dealt.into_iter().rev() {
                if let Some((agent, _)) = self.workers[worker].inbox.pop_back() {
                    clients.queue().put_back(agent);
                }
            }
        }
        work
    }

    /// Deals requests to the workers that have no paused search, and returns the worker that got each request. Stops when
    /// setting up the searches would use up `budget`. Background requests get at least one worker, and at most half of the
    /// workers. Members of a convoy are answered here, and that work is added to `work`.
    fn deal(
        &mut self,
        tier: Tier,
        work: &mut u64,
        budget: u64,
        world: &World,
        clients: &mut impl Clients,
    ) -> Vec<usize> {
        let count = self.workers.len() - 1;
        let usable = match tier {
            Tier::First => 0..1,
            Tier::Urgent if count > 1 && clients.queue().has_line(Tier::Background) => 1..count,
            Tier::Urgent => 1..count + 1,
            Tier::Background => 1 + count / 2..count + 1,
        };
        let free = usable.filter(|&worker| self.workers[worker].agent().is_none());
        let (free, mut dealt, mut setup) = (Vec::from_iter(free), Vec::new(), 0);
        while dealt.len() < free.len() * BATCH
            && *work + setup < budget
            && let Some(agent) = clients.queue().pop(tier)
        {
            let Some(request) = clients.request(agent) else {
                clients.queue().cancel(agent);
                continue;
            };
            match self.convoys.offer(world, &request, work, budget) {
                Offer::Way(way) => {
                    self.answered += 1;
                    clients.queue().cancel(agent);
                    let outcome = Outcome::Found(way);
                    clients.deliver(
                        agent,
                        Answer {
                            outcome,
                            visited: Vec::new(),
                        },
                    );
                    continue;
                }
                Offer::Later => {
                    clients.queue().put_back(agent);
                    break;
                }
                Offer::Nothing => {}
            }
            setup += request.setup_work(world);
            let goes_alone = request.claims || convoy::terrain_of(world, &request).is_some();
            let worker = free[dealt.len() % free.len()];
            self.workers[worker].inbox.push_back((agent, request));
            dealt.push(worker);
            // The next request may want the same target or the same route, so it must wait for the result of this request.
            if goes_alone {
                break;
            }
        }
        dealt
    }
}

/// Hands out a worker's answers, and returns the work that it has done.
fn collect(
    worker: &mut Worker,
    (convoys, world): (&mut Convoys, &World),
    answered: &mut u64,
    clients: &mut impl Clients,
) -> u64 {
    for (agent, answer, request) in worker.outbox.drain(..) {
        if let Outcome::Found(way) = &answer.outcome {
            convoys.add(world, &request, way);
        }
        *answered += 1;
        clients.queue().cancel(agent);
        clients.deliver(agent, answer);
    }
    worker.work
}
