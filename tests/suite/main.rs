//! All the integration tests, in one program, because each one linked with Bevy is slow to build.

mod agents;
mod budget;
#[cfg(feature = "cli")]
mod cli;
mod exactness;
mod files;
mod following;
mod geometry;
mod layers;
mod manual;
mod paths;
mod public_maps;
mod support;
mod tilemaps;
