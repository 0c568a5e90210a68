//! Who is waiting for the planner, and in what order they are served.

use std::collections::VecDeque;

use slotmap::SecondaryMap;

slotmap::new_key_type! {
    /// Names an agent until it is removed, and nobody after that.
    pub(crate) struct AgentId;
}

/// Requests are served in this order, and oldest first within each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Priority {
    /// The game has put the agent first.
    First,
    /// The agent stands until it is answered.
    Standing,
    /// It has a route to walk meanwhile, or has failed and has a new question.
    Walking,
    /// Its route might be bettered, or an edit might have ended its failure. Nobody is waiting.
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
    /// Tells its place in line from places that the agent has given up.
    number: u64,
    is_running: bool,
}

/// An agent has one request at most.
#[derive(Debug, Default)]
pub(crate) struct RequestQueue {
    tickets: SecondaryMap<AgentId, Ticket>,
    /// For each priority.
    lines: [VecDeque<(AgentId, u64)>; 4],
    issued: u64,
    /// Agents that have begun to wait for an answer in this frame.
    fresh: Vec<(AgentId, u64)>,
}

impl RequestQueue {
    /// An agent that asks again at the same priority keeps its place, as does one whose search has begun.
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

    /// Moves an agent's request to the front, unless nobody is waiting for that.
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

    /// The lowest number of a ticket that may be in line in a tier.
    pub(super) fn first_ticket(&self, tier: Tier) -> Option<u64> {
        let heads = (tier.priorities().iter()).filter_map(|&it| self.lines[it as usize].front());
        heads.map(|&(_, number)| number).min()
    }

    /// Whether anyone may be in line in a tier.
    pub(super) fn has_line(&self, tier: Tier) -> bool {
        self.first_ticket(tier).is_some()
    }

    /// Takes the next of a tier.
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

    /// Returns a request that was taken to the head of its line.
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
