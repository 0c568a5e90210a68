//! Reading a game's tiles: turns layers of numbered tiles, and the rules about them, into a map's terrain.
//!
//! The engine integration keeps a [`TileArray`] for each layer, and tells a map's [`Survey`] which layers have been added,
//! removed or moved. The survey groups the layers into chunks, and a [`TileCache`] records which places in those chunks have
//! changed. [`copy_changes`] then reads the changed places, and writes them into the world.

mod array;
mod blueprint;
mod chunks;
mod claim;
mod copying;
pub(crate) mod editor;
mod fault;
mod frame;
mod kinds;
mod layer_rules;
mod layers;
mod rules;
mod spans;
mod stamps;
mod sum;
mod survey;
mod tile_cache;
mod tiling;

pub(crate) use array::{Arrays, Exit, Flip, LayerId, Placed, TileArray};
pub(crate) use chunks::Update;
pub(crate) use copying::copy_changes;
pub(crate) use fault::Fault;
pub(crate) use layers::Layer;
pub(crate) use rules::{ANY_NUMBER, Effect, ProfileRules, Rule, Rules};
pub(crate) use stamps::Object;
pub(crate) use survey::Survey;
pub(crate) use tile_cache::TileCache;
pub(crate) use tiling::{HexSystem, IsoSystem, MapType, Tiling};
