//! The queue of agents that are waiting for the planner, and the order in which they are served.

use std::collections::VecDeque;

use slotmap::SecondaryMap;

slotmap::new_key_type! {
    /// Identifies an agent. Once the agent is removed, the id never refers to another agent.
    pub(crate) struct AgentId;
}

/// Requests are served in this order, and oldest first within each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Priority {
    /// The game has put the agent first.
    First,
    /// The agent stands until it is answered.
    Standing,
    /// The agent has a route to walk meanwhile, or it has failed and has a new query.
    Walking,
    /// The agent's route might be improved, or an edit might let a failed agent succeed. No agent is waiting for the answer.
    Background,
}

/// The priorities that are served together, out of one share of the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tier {
    First,
    Urgent,
    Background,
}

impl Tier {
    fn priorities(self) -> &'static [Priority] {
        match self {
            Self::First => &[Priority::First],
            Self::Urgent => &[Priority::Standing, Priority::Walking],
            Self::Background => &[Priority::Background],
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Ticket {
    priority: Priority,
    /// Distinguishes the agent's current entry in the queue from entries that it has given up.
    number: u64,
    is_running: bool,
}

/// An agent has one request at most.
#[derive(Debug, Default)]
pub(crate) struct RequestQueue {
    tickets: SecondaryMap<AgentId, Ticket>,
    /// One queue for each priority.
    lines: [VecDeque<(AgentId, u64)>; 4],
    issued: u64,
    /// Agents that have begun to wait for an answer in this frame.
    fresh: Vec<(AgentId, u64)>,
}

impl RequestQueue {
    /// Queues a request. An agent keeps its place if it asks again at the same priority, or if its search has begun.
    pub fn push(&mut self, agent: AgentId, priority: Priority) {
        match self.tickets.get_mut(agent) {
            Some(ticket) if ticket.is_running || ticket.priority == priority => {
                ticket.priority = priority
            }
            _ => {
                self.issued += 1;
                self.fresh
                    .extend((priority != Priority::Background).then_some((agent, self.issued)));
                self.tickets.insert(
                    agent,
                    Ticket {
                        priority,
                        number: self.issued,
                        is_running: false,
                    },
                );
                let line = &mut self.lines[priority as usize];
                line.push_back((agent, self.issued));
                if line.len() > 2 * self.tickets.len() + 64 {
                    line.retain(|&(agent, number)| {
                        self.tickets
                            .get(agent)
                            .is_some_and(|ticket| ticket.number == number)
                    });
                }
            }
        }
    }

    /// Drops an agent's request, even if its search has begun.
    pub fn cancel(&mut self, agent: AgentId) {
        self.tickets.remove(agent);
    }

    /// How many requests are unanswered.
    pub fn len(&self) -> usize {
        self.tickets.len()
    }

    pub fn has(&self, agent: AgentId) -> bool {
        self.tickets.contains_key(agent)
    }

    /// Whether an agent has a request that is not for the background.
    pub fn is_waiting(&self, agent: AgentId) -> bool {
        (self.tickets.get(agent)).is_some_and(|it| it.priority != Priority::Background)
    }

    /// The number of an agent's ticket, which is higher the later it asked.
    pub fn ticket(&self, agent: AgentId) -> u64 {
        self.tickets.get(agent).map_or(u64::MAX, |it| it.number)
    }

    pub fn is_running(&self, agent: AgentId) -> bool {
        self.tickets
            .get(agent)
            .is_some_and(|ticket| ticket.is_running)
    }

    /// Moves an agent's request to the front, unless it is a background request.
    pub fn put_first(&mut self, agent: AgentId) {
        if self.is_in(Tier::Urgent, agent) {
            self.push(agent, Priority::First);
        }
    }

    pub(super) fn is_in(&self, tier: Tier, agent: AgentId) -> bool {
        (self.tickets.get(agent)).is_some_and(|ticket| tier.priorities().contains(&ticket.priority))
    }

    /// Agents that have begun to wait since this was last called, and whose searches have not begun.
    pub(super) fn take_fresh(&mut self) -> Vec<AgentId> {
        let stands = |&(agent, number): &(AgentId, u64)| {
            (self.tickets.get(agent)).is_some_and(|it| it.number == number && !it.is_running)
        };
        (self.fresh.drain(..).filter(stands).map(|(agent, _)| agent)).collect()
    }

    /// The lowest ticket number that may still be queued in a tier.
    pub(super) fn first_ticket(&self, tier: Tier) -> Option<u64> {
        let heads = (tier.priorities().iter()).filter_map(|&it| self.lines[it as usize].front());
        heads.map(|&(_, number)| number).min()
    }

    /// Whether any request may be queued in a tier.
    pub(super) fn has_line(&self, tier: Tier) -> bool {
        self.first_ticket(tier).is_some()
    }

    /// Takes the next request of a tier.
    pub(super) fn pop(&mut self, tier: Tier) -> Option<AgentId> {
        for &priority in tier.priorities() {
            let line = &mut self.lines[priority as usize];
            while let Some((agent, number)) = line.pop_front() {
                if let Some(ticket) = self
                    .tickets
                    .get_mut(agent)
                    .filter(|ticket| ticket.number == number)
                {
                    ticket.is_running = true;
                    return Some(agent);
                }
            }
        }
        None
    }

    /// Puts a request that was taken back at the head of its queue.
    pub(super) fn put_back(&mut self, agent: AgentId) {
        if let Some(ticket) = self
            .tickets
            .get_mut(agent)
            .filter(|ticket| ticket.is_running)
        {
            ticket.is_running = false;
            self.lines[ticket.priority as usize].push_front((agent, ticket.number));
        }
    }
}
