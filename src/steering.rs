//! Round agents that move at any angle: following a lead, avoiding each other and keeping off walls.
//!
//! A *mover* is one round agent, and its *lead* is the point that it heads for. Each step of a [`Swarm`] computes every mover's
//! velocity in three stages. The mover first *wants* a velocity that takes it to its lead. It then *avoids* the more distant
//! movers by ORCA. Finally it *gives way* to touching movers that outrank it, and its move is clamped so that it enters no wall
//! and no other mover.
//!
//! A mover reads what the others did in the last step, and writes only to itself. So the order does not
//! matter, and any number of threads gives the same motion.
//!
//! A disc that stands and will not give way is a *stander*. The tiles do not show standers, so a mover's
//! agent checks its line against them, and leads it along a detour.

mod arrival;
mod avoidance;
mod detour;
mod escape;
mod half_plane;
mod mover;
mod neighbours;
mod orca;
mod presence;
mod sight;
mod standers;
mod step;
mod swarm;
mod walls;

pub(crate) use arrival::{CHASE_SLACK, crowd_radius};
pub(crate) use detour::{Detours, Terrain};
pub(crate) use mover::{Disc, Lead, Mover, Stop};
pub(crate) use presence::{Errand, Layers, Presence, Standing};
pub(crate) use sight::line_cost;
pub(crate) use standers::Standers;
pub(crate) use swarm::{MoverId, Swarm};
pub(crate) use walls::fits;
