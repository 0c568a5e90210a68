//! What all agents share.

use slotmap::SecondaryMap;

use super::crowds::Crowds;
use super::outbox::Outbox;
use super::swarms::Swarms;
use super::turns::Turns;
use crate::planner::{AgentId, Fields, RequestQueue, Targets};
use crate::world::{Usage, World};

/// Seconds and frames, counted from the first agent of a match so that every peer rounds alike.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// The end of the latest frame, and its start.
    pub now: f64,
    pub frame_start: f64,
    /// The length and the number of that frame.
    pub seconds: f32,
    pub frame: u32,
}

impl Clock {
    /// The time at the end of a frame of this length that has yet to start.
    pub fn after(&self, seconds: f32) -> f64 {
        self.now + f64::from(seconds)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub clock: Clock,
    pub queue: RequestQueue,
    pub crowds: Crowds,
    pub swarms: Swarms,
    pub turns: Turns,
    pub targets: Targets,
    pub usage: Usage,
    pub outbox: Outbox,
    /// The agents that the next plan must look at.
    pub(super) due: Vec<AgentId>,
    /// The agents that take up a tile, and have no place in a crowd.
    pub(super) unseated: Vec<AgentId>,
    /// For each agent, the time at which it must next be moved.
    pub(super) alarms: SecondaryMap<AgentId, f64>,
    /// The work that walkers may still do in this frame.
    pub(super) walker_work: u64,
    /// How many targets and movers the agents have looked at since the budget was last charged for them.
    pub(super) looked_at: usize,
}

/// All that a pass may read and change, besides the agent that it is looking at.
pub(super) struct Context<'a> {
    pub world: &'a World,
    pub fields: &'a Fields,
    pub shared: &'a mut Shared,
}
