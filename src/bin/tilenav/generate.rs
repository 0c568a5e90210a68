//! `tilenav generate`.

use std::io::Write;

use bevy_tilenav::format::{draw_posts, draw_tiles};
use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::{Generator, MazePlan};

use crate::Failure;
use crate::input::{one_of, pair};

#[derive(clap::Args)]
pub struct Args {
    /// The number of rooms across and down.
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: (u32, u32),
    /// How the tiles join. square4 is written in post notation, and the others as tile text.
    #[arg(long, value_name = "L", default_value = "square4", value_parser = one_of(Layout::NAMED))]
    layout: Layout,
    /// The generator.
    #[arg(long, value_name = "A", default_value = "backtracker")]
    #[arg(value_parser = one_of(Generator::ALL.map(|known| (known.name(), known))))]
    algorithm: Generator,
    /// The same seed gives the same maze.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The share of the remaining walls to open, from 0 to 1.
    #[arg(
        long,
        value_name = "FRACTION",
        default_value_t = 0.0,
        allow_hyphen_values = true
    )]
    loops: f64,
}

fn size(text: &str) -> Result<(u32, u32), &'static str> {
    pair(&text.to_ascii_lowercase(), 'x').ok_or("expected WxH, such as 20x15")
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<(), Failure> {
    if args.size == (1, 1) {
        let cause = "a maze needs two rooms, one for the start and one for the goal";
        return Err(Failure::Input(cause.to_owned()));
    }
    let thin_walls = args.layout == Layout::SQUARE4;
    let (width, height) = args.size;
    let plan = MazePlan::new(args.layout, width, height);
    let plan = plan
        .generator(args.algorithm)
        .seed(args.seed)
        .loops(args.loops);
    let plan = if thin_walls { plan } else { plan.wall_tiles() };
    let maze = (plan.generate()).map_err(|error| Failure::Input(error.to_string()))?;

    let mark = |pos| match maze.start {
        Some(start) if start == pos => Some('S'),
        _ => maze.goals.contains(&pos).then_some('G'),
    };
    let draw = if thin_walls { draw_posts } else { draw_tiles };
    out.write_all(draw(&maze.grid, mark).as_bytes())?;
    out.flush()?;
    if let Ok(grade) = maze.grade() {
        eprintln!("{grade}");
    }
    Ok(())
}
