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
    /// The agent stands until it is answered.
    Standing,
    /// It has a route to walk meanwhile, or has failed and has a new question.
    Walking,
    /// Its route might be bettered, or an edit might have ended its failure. Nobody is waiting.
    Background,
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
    lines: [VecDeque<(AgentId, u64)>; 3],
    issued: u64,
    /// Those who have begun to wait for an answer in this frame.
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

    pub fn is_running(&self, agent: AgentId) -> bool {
        self.tickets
            .get(agent)
            .is_some_and(|ticket| ticket.is_running)
    }

    pub(super) fn is_background(&self, agent: AgentId) -> bool {
        (self.tickets.get(agent)).is_some_and(|ticket| ticket.priority == Priority::Background)
    }

    /// Those who have begun to wait since this was last called, and whose searches have not begun.
    pub(super) fn take_fresh(&mut self) -> Vec<AgentId> {
        let stands = |&(agent, number): &(AgentId, u64)| {
            (self.tickets.get(agent)).is_some_and(|it| it.number == number && !it.is_running)
        };
        (self.fresh.drain(..).filter(stands).map(|(agent, _)| agent)).collect()
    }

    /// Whether anyone may be in line in the background.
    pub(super) fn has_background(&self) -> bool {
        !self.lines[Priority::Background as usize].is_empty()
    }

    /// Whether anyone may be waiting for an answer.
    pub(super) fn has_urgent(&self) -> bool {
        self.lines[..Priority::Background as usize]
            .iter()
            .any(|line| !line.is_empty())
    }

    /// Takes the next of those in the background, or the next of all the others.
    pub(super) fn pop(&mut self, background: bool) -> Option<AgentId> {
        let (urgent, rest) = self.lines.split_at_mut(Priority::Background as usize);
        for line in if background { rest } else { urgent } {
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
