//! Times this crate against its peers, and checks its answers as it goes.

mod baseline;
#[cfg(feature = "bevy")]
pub mod budget;
pub mod cases;
pub mod chart;
#[cfg(feature = "bevy")]
pub mod chunks;
#[cfg(feature = "bevy")]
pub mod colony;
#[cfg(feature = "bevy")]
pub mod crowds;
#[cfg(feature = "bevy")]
pub mod discs;
#[cfg(feature = "bevy")]
mod drawing;
pub mod edits;
pub mod engines;
pub mod fields;
#[cfg(feature = "bevy")]
pub mod floors;
#[cfg(feature = "bevy")]
pub mod frames;
#[cfg(feature = "bevy")]
pub mod groups;
pub mod growth;
pub mod irregular;
pub mod measure;
#[cfg(feature = "bevy")]
pub mod muster;
#[cfg(feature = "bevy")]
mod navmesh;
pub mod queries;
#[cfg(feature = "bevy")]
pub mod questions;
#[cfg(feature = "bevy")]
pub mod reading;
#[cfg(feature = "bevy")]
pub mod side_view;
pub mod sight;
#[cfg(feature = "bevy")]
pub mod stage;
#[cfg(feature = "bevy")]
pub mod strain;
#[cfg(feature = "bevy")]
pub mod throngs;

/// The tests' scenes for round agents.
#[cfg(feature = "bevy")]
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support"]
mod support {
    pub mod arena;
    pub mod battles;
}

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
