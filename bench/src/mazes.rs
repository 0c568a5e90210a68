//! How making and solving a maze grow with its size.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::{Generator, MazePlan};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

const SIDES: [u32; 3] = [512, 1024, 2048];

pub fn run() -> Result<(), Box<dyn Error>> {
    println!("\n| Nanoseconds a tile | 512x512 | 1024x1024 | 2048x2048 |\n|---|--:|--:|--:|");
    let plan = |side| MazePlan::new(Layout::SQUARE4, side, side);
    for generator in Generator::ALL {
        print!("| {} |", generator.name());
        for side in SIDES {
            let started = Instant::now();
            black_box(plan(side).generator(generator).generate()?);
            print!(
                " {} |",
                started.elapsed().as_nanos() / u128::from(side * side)
            );
        }
        println!();
    }
    print!("| BFS, for each tile visited |");
    for side in SIDES {
        let maze = plan(side).generate()?;
        let (map, start) = (Navigator::new(maze.grid), maze.start.unwrap_or_default());
        let started = Instant::now();
        let found = Searcher::default().solve(&map, Algorithm::Bfs, start, &maze.goals);
        print!(
            " {} |",
            started.elapsed().as_nanos() / u128::from(found.visited)
        );
    }
    println!();
    Ok(())
}
