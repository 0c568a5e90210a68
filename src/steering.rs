//! Round agents that move at any angle: following a lead, avoiding each other and keeping off walls.
//!
//! Each step of a [`Swarm`] gives every mover a velocity in three parts. It *wants* one that takes it
//! to its lead. It *avoids* those further off by ORCA. Then it *gives way* to those it touches who
//! outrank it, and is held to a move that enters no wall and no other mover.
//!
//! Movers take their turns in a fixed order on one thread, so the same calls give the same motion.

mod arrival;
mod avoidance;
mod formation;
mod half_plane;
mod mover;
mod neighbours;
mod orca;
mod sight;
mod swarm;
mod walls;

pub(crate) use arrival::CHASE_SLACK;
pub(crate) use formation::{Recruit, form_up};
pub(crate) use mover::{Disc, Lead, Mover, Stop};
pub(crate) use sight::line_cost;
pub(crate) use swarm::{MoverId, Swarm};
pub(crate) use walls::way_out;
