//! Times this crate against its peers, and checks its answers as it goes.

mod baseline;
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
pub mod edits;
pub mod engines;
pub mod fields;
#[cfg(feature = "bevy")]
pub mod frames;
pub mod growth;
pub mod irregular;
pub mod measure;
#[cfg(feature = "bevy")]
pub mod muster;
pub mod queries;
pub mod sight;
#[cfg(feature = "bevy")]
pub mod strain;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
