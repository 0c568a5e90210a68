//! All the integration tests, in one program, because each one linked with Bevy is slow to build.

mod agents;
mod asking_again;
mod backlogs;
mod bodies;
mod budget;
mod chunks;
#[cfg(feature = "cli")]
mod cli;
mod crossings;
mod crowds;
mod disabling;
mod discs;
mod doors;
mod ecosystem;
#[cfg(all(feature = "tiled", feature = "ldtk"))]
mod editors;
mod exactness;
mod express;
mod fields;
mod files;
mod floors;
mod following;
mod fuzz;
mod game_rules;
mod generators;
mod geometry;
mod goals;
mod holdups;
mod imports;
mod layers;
mod linked_routes;
mod living;
mod lost_agents;
mod manual;
mod maze_assets;
mod motion_storm;
mod paths;
mod playback;
mod profiles;
mod public_maps;
mod questions;
#[cfg(feature = "serde")]
mod saved_mazes;
mod seams;
mod shortcuts;
mod sight;
mod solvers;
mod steering;
mod storm;
mod support;
mod targets;
mod tilemaps;
mod timing;
mod traffic;
mod walkers;
mod warnings;
