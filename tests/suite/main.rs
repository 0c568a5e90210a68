//! All the integration tests, in one program, because each one linked with Bevy is slow to build.

mod agents;
mod bodies;
mod budget;
#[cfg(feature = "cli")]
mod cli;
mod crowds;
mod exactness;
mod express;
mod fields;
mod files;
mod following;
mod game_rules;
mod generators;
mod geometry;
mod goals;
mod layers;
mod lost_agents;
mod manual;
mod maze_assets;
mod paths;
mod playback;
mod profiles;
mod public_maps;
mod questions;
#[cfg(feature = "serde")]
mod saved_mazes;
mod sight;
mod solvers;
mod support;
mod tilemaps;
mod walkers;
