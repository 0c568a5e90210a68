//! NPCs cross square mazes, hex mazes and weighted terrain, under the live overlay.
//!
//! `cargo run --example maze -- [MAP] [--headless]`

mod headless;
mod levels;
mod npcs;
#[path = "../scenery/mod.rs"]
mod scenery;
mod window;

use std::process::ExitCode;

pub(crate) fn main() -> ExitCode {
    let (flags, files): (Vec<String>, Vec<String>) =
        (std::env::args().skip(1)).partition(|arg| arg.starts_with('-'));
    let levels = match &files[..] {
        _ if flags.iter().any(|flag| flag != "--headless") => Err(USAGE.into()),
        [] => levels::built_in(),
        [file] => levels::from_file(file),
        _ => Err(USAGE.into()),
    };
    match levels {
        Ok(levels) if flags.is_empty() && has_display() => window::run(levels),
        Ok(levels) => levels.iter().for_each(headless::run),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

const USAGE: &str = "usage: maze [MAP] [--headless]";

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
