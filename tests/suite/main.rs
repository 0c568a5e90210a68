//! All the integration tests, in one program, because each one linked with Bevy is slow to build.

mod agents;
mod budget;
#[cfg(feature = "cli")]
mod cli;
mod exactness;
mod files;
mod following;
mod generators;
mod geometry;
mod layers;
mod lost_agents;
mod manual;
mod maze_assets;
mod paths;
mod playback;
mod public_maps;
#[cfg(feature = "serde")]
mod saved_mazes;
mod solvers;
mod support;
mod tilemaps;
mod walkers;
