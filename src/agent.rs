//! Agents: one state machine that asks for routes, keeps them true and walks them.
//!
//! The engine's layer copies changes in through [`AgentMut`], calls [`Runtime::plan`] and then
//! [`Runtime::start_frame`] and [`Runtime::resume`], and copies the outbox out. `state` has
//! every change of [`Phase`].

mod access;
mod allowance;
mod along;
mod asking;
mod coasting;
mod crowds;
mod doors;
mod exploring;
mod fields;
mod jobs;
mod motion;
mod movers;
mod outbox;
mod placing;
mod position;
mod report;
mod runtime;
mod shortcuts;
mod spreading;
mod state;
mod streaming;
mod swarms;
#[cfg(test)]
mod tests;
mod turns;
mod upkeep;

pub(crate) use outbox::{Course, Event, Pose, unused_option};
pub(crate) use report::{PathReport, Report};
pub(crate) use runtime::{Budget, Runtime};
pub(crate) use state::{AgentMut, Body, Phase, Settings, WalkerFactory};
pub(crate) use turns::Turns;
