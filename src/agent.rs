//! Agents. Each agent requests routes, keeps them valid as the map changes, and walks them.
//!
//! Start with `frame`, which lists the passes of a frame, and `replan`, which decides when an agent
//! plans again. An agent (`state`) has a kind of [`motion`], a `task` and a `journey`. The other files
//! are the passes, as functions over one agent.

mod airborne;
mod answers;
mod asking;
mod choosing;
mod crossing;
mod crowds;
mod fog;
mod following_fields;
mod frame;
mod ground;
mod input;
mod journey;
mod motion;
mod outbox;
mod placing;
mod position;
mod replan;
mod report;
mod runtime;
mod settings;
mod shared;
mod signals;
mod solver;
mod stand_ins;
mod state;
mod swarms;
mod task;
#[cfg(test)]
mod tests;
mod turns;
mod upkeep;
mod walking;

pub(crate) use frame::{Budget, Engine, follow, plan, provide_graphs};
pub(crate) use input::{AgentMut, Assignment};
pub(crate) use journey::Phase;
pub(crate) use outbox::{Course, Event, Pose};
pub(crate) use report::{PathReport, Report};
pub(crate) use runtime::Runtime;
pub(crate) use settings::{Gait, Settings};
pub(crate) use solver::WalkerFactory;
pub(crate) use turns::{TurnRule, TurnScope};
