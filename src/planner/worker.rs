//! One share of the frame's searching.

use std::collections::VecDeque;

use super::job::{Job, Scratch};
use super::{AgentId, Fields, Outcome, Priority, Request, RequestQueue};
use crate::grid::Pos;
use crate::search::Visits;
use crate::world::World;

/// A search that has had to start over this often runs to its end, whatever the budget. One for a
/// shortcut goes to the back of the line instead.
const MAX_RESTARTS: u32 = 2;

#[derive(Debug)]
pub(crate) struct Answer {
    pub outcome: Outcome,
    /// The tiles that the search visited, if those are being recorded.
    pub visited: Vec<Pos>,
}

#[derive(Debug, Default)]
pub(super) struct Worker {
    current: Option<(AgentId, Job)>,
    restarts: u32,
    scratch: Scratch,
    visits: Visits,
    /// Requests to take up after the current one, and those that have been answered.
    pub inbox: VecDeque<(AgentId, Request)>,
    pub outbox: Vec<(AgentId, Answer)>,
    /// The work done in the last run.
    pub work: u64,
}

impl Worker {
    /// The agent whose search is paused.
    pub fn agent(&self) -> Option<AgentId> {
        self.current.as_ref().map(|&(agent, _)| agent)
    }

    pub fn seeks_shortcut(&self) -> bool {
        self.current
            .as_ref()
            .is_some_and(|(_, job)| job.request.to_beat.is_some())
    }

    pub fn has_mail(&self) -> bool {
        !self.inbox.is_empty()
    }

    pub fn restarts(&self) -> u32 {
        self.restarts
    }

    /// Drops the paused search, and returns its request to the queue.
    pub fn give_back(&mut self, queue: &mut RequestQueue) {
        if let Some((agent, _)) = self.current.take() {
            queue.put_back(agent);
        }
    }

    /// Tells the paused search what its agent asks now. It starts over if the question or the map
    /// has changed, and goes on if the agent has only walked on.
    pub fn refresh(&mut self, request: Option<Request>, world: &World, queue: &mut RequestQueue) {
        let Some((agent, mut job)) = self.current.take() else {
            return;
        };
        let Some(request) = request else {
            if queue.is_running(agent) {
                queue.cancel(agent);
            }
            return;
        };
        if job.goes_on_with(&request, world, &self.scratch) {
            self.current = Some((agent, job));
            return;
        }
        self.restarts += 1;
        if request.to_beat.is_some() && self.restarts >= MAX_RESTARTS {
            queue.cancel(agent);
            queue.push(agent, Priority::Shortcut);
        } else {
            self.begin(agent, request, world);
        }
    }

    fn begin(&mut self, agent: AgentId, request: Request, world: &World) {
        self.visits = Visits::default();
        self.current = Some((agent, Job::new(request, world)));
    }

    fn is_overdue(&self) -> bool {
        self.current.is_some() && self.restarts >= MAX_RESTARTS
    }

    /// Searches until the requests or the budget run out.
    pub fn run(&mut self, world: &World, fields: &Fields, budget: u64, records_visits: bool) {
        self.work = 0;
        while self.work < budget || self.is_overdue() {
            if self.current.is_none()
                && let Some((agent, request)) = self.inbox.pop_front()
            {
                self.restarts = 0;
                self.begin(agent, request, world);
            }
            let allowed = if self.is_overdue() {
                u64::MAX
            } else {
                budget - self.work
            };
            let Some((agent, job)) = &mut self.current else {
                return;
            };
            let mut left = allowed;
            let outcome = match records_visits {
                true => job.resume(
                    world,
                    fields,
                    &mut self.scratch,
                    &mut left,
                    &mut self.visits,
                ),
                false => job.resume(world, fields, &mut self.scratch, &mut left, &mut ()),
            };
            self.work += allowed - left;
            if let Some(outcome) = outcome {
                self.work += job.overhead(&outcome);
                let visited = std::mem::take(&mut self.visits.0);
                self.outbox.push((*agent, Answer { outcome, visited }));
                self.current = None;
            }
        }
    }
}
