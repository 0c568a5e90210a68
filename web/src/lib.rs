//! The desktop's examples, unchanged, in one module. They share one copy of Bevy, which is nearly all of the download.

#![allow(clippy::duplicate_mod, reason = "each example has its own scenery")]
#![allow(
    clippy::too_many_arguments,
    clippy::type_complexity,
    reason = "as in the main package"
)]

#[path = "../../examples/crowd.rs"]
mod crowd;
#[path = "../../examples/dungeon/main.rs"]
mod dungeon;
#[path = "../../examples/endless.rs"]
mod endless;
#[path = "../../examples/fortress/main.rs"]
mod fortress;
#[path = "../../examples/lab/main.rs"]
mod lab;
#[path = "../../examples/maze/main.rs"]
mod maze;
#[path = "../../examples/platformer/main.rs"]
mod platformer;
#[path = "../../examples/rts.rs"]
mod rts;
#[path = "../../examples/tactics.rs"]
mod tactics;
#[path = "../../examples/tower_defense.rs"]
mod tower_defense;

use wasm_bindgen::prelude::*;

/// Starts an example on the page's canvas, and returns. A page can start only one.
#[wasm_bindgen]
pub fn run(example: &str) -> Result<(), String> {
    match example {
        "crowd" => crowd::main(),
        "dungeon" => dungeon::main(),
        "endless" => endless::main(),
        "fortress" => fortress::main(),
        "lab" => lab::main().map_err(|error| error.to_string())?,
        "maze" => _ = maze::main(),
        "platformer" => platformer::main(),
        "rts" => rts::main(),
        "tactics" => tactics::main(),
        "tower_defense" => tower_defense::main(),
        _ => return Err(format!("there is no example called {example:?}")),
    }
    Ok(())
}
