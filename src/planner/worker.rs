//! One share of the frame's searching.

use std::collections::VecDeque;

use super::job::{Inputs, Job, Scratch};
use super::queue::Tier;
use super::{AgentId, Method, Outcome, Request, RequestQueue};
use crate::grid::Pos;
use crate::search::Visits;
use crate::world::World;

#[derive(Debug)]
pub(crate) struct Answer {
    pub outcome: Outcome,
    /// The tiles that the search visited, if those are being recorded.
    pub visited: Vec<Pos>,
}

#[derive(Debug, Default)]
pub(super) struct Worker {
    current: Option<(AgentId, Job)>,
    /// Whether the paused search has started over for a new question.
    has_restarted: bool,
    /// Whether the paused search began before any shared search had reached its agent.
    is_unshared: bool,
    scratch: Scratch,
    visits: Visits,
    /// `inbox` holds the requests to start after the current request. `outbox` holds the requests that have been answered.
    pub inbox: VecDeque<(AgentId, Request)>,
    pub outbox: Vec<(AgentId, Answer, Request)>,
    /// The work done in the last run.
    pub work: u64,
}

impl Worker {
    /// The agent whose search is paused.
    pub fn agent(&self) -> Option<AgentId> {
        self.current.as_ref().map(|&(agent, _)| agent)
    }

    /// Whether its paused search is for a request of this tier.
    pub fn is_in(&self, tier: Tier, queue: &RequestQueue) -> bool {
        self.agent().is_some_and(|agent| queue.is_in(tier, agent))
    }

    pub fn has_mail(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// Drops the paused search, and returns its request to the queue.
    pub fn give_back(&mut self, queue: &mut RequestQueue) {
        if let Some((agent, _)) = self.current.take() {
            queue.put_back(agent);
        }
    }

    /// Tells the paused search what its agent asks now, and of the edits. Returns the work done.
    ///
    /// A search restarts for a new query, but only once, because new queries may never stop coming. After that the search
    /// continues, unless the new query is much shorter. The agent then gets a route to walk until the next route is found.
    pub fn refresh(
        &mut self,
        request: Option<Request>,
        world: &World,
        queue: &mut RequestQueue,
    ) -> u64 {
        let Some((agent, mut job)) = self.current.take() else {
            return 0;
        };
        let Some(request) = request else {
            if queue.is_running(agent) {
                queue.cancel(agent);
            }
            return 0;
        };
        job.is_outdated = job.request.query != request.query;
        let is_alike = || {
            matches!(request.query.method, Method::Search(_))
                && request.query.method == job.request.query.method
                && 2 * request.least_work(world) >= job.request.least_work(world)
        };
        let goes_on = !job.is_outdated || (self.has_restarted && is_alike());
        self.has_restarted |= job.is_outdated && job.request.to_beat.is_none();
        match goes_on
            .then(|| job.catch_up(&request, world, &mut self.scratch))
            .flatten()
        {
            Some(work) => {
                self.current = Some((agent, job));
                work
            }
            None => self.begin(agent, request, world),
        }
    }

    /// Returns the work of setting the search up.
    fn begin(&mut self, agent: AgentId, request: Request, world: &World) -> u64 {
        let work = request.setup_work(world);
        self.visits = Visits::default();
        self.current = Some((agent, Job::new(request, world)));
        work
    }

    /// Searches until the requests or the budget run out.
    pub fn run(&mut self, inputs: Inputs, budget: u64, records_visits: bool) {
        self.work = 0;
        if let Some((_, job)) = &mut self.current
            && self.is_unshared
            && inputs.shared.has_reached(inputs.world, &job.request)
        {
            self.is_unshared = false;
            self.work += job.request.setup_work(inputs.world);
            job.restart(inputs.world);
        }
        while self.work < budget {
            if self.current.is_none()
                && let Some((agent, request)) = self.inbox.pop_front()
            {
                self.has_restarted = false;
                self.is_unshared = !inputs.shared.has_reached(inputs.world, &request);
                self.work += self.begin(agent, request, inputs.world);
            }
            let allowed = budget.saturating_sub(self.work);
            let Some((_, job)) = &mut self.current else {
                return;
            };
            let mut left = allowed;
            let outcome = if records_visits {
                job.resume(inputs, &mut self.scratch, &mut left, &mut self.visits)
            } else {
                job.resume(inputs, &mut self.scratch, &mut left, &mut ())
            };
            self.work += allowed - left;
            if let Some(outcome) = outcome {
                self.work += job.overhead(&outcome);
                let visited = std::mem::take(&mut self.visits.0);
                let answered = self
                    .current
                    .take()
                    .map(|(agent, job)| (agent, Answer { outcome, visited }, job.request));
                self.outbox.extend(answered);
            }
        }
    }
}
