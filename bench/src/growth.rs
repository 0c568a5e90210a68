//! How building indexes, and making and solving a maze, grow with the map.

use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::{Generator, MazePlan};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

use crate::baseline::Baseline;
use crate::measure::{agree, heading, micros};
use crate::{Outcome, cases};

/// The baseline takes about a second for each on the largest map.
const QUERIES: usize = 30;

pub fn run() -> Outcome {
    heading(&[
        "Hills",
        "Build, a tile",
        "Bytes a tile",
        "Index",
        "Landmarks",
        "`pathfinding`",
        "`auto`",
    ]);
    for (name, even) in [("weighted", false), ("even", true)] {
        for side in [512, 1024, 2048, 4096] {
            indexes(name, even, side)?;
        }
    }
    mazes()
}

fn indexes(name: &str, even: bool, side: u32) -> Outcome {
    let (grid, tiles) = (
        cases::hills(Layout::SQUARE8, side, even)?,
        f64::from(side * side),
    );
    let queries = &cases::random_queries(&grid)[..QUERIES];
    let baseline = Baseline::new(&grid);
    let (build, map) = micros(|| {
        let mut map = Navigator::new(grid);
        map.prepare();
        map
    });
    let mut searcher = Searcher::default();
    let auto = micros(|| {
        let solve = |&(start, goal): &_| searcher.solve(&map, Algorithm::Auto, start, &[goal]).cost;
        queries.iter().map(solve).sum::<f64>()
    });
    let plain = micros(|| {
        let found = queries
            .iter()
            .filter_map(|&(start, goal)| baseline.solve(start, goal));
        found.map(|(_, cost)| cost).sum::<f64>()
    });
    if !agree(Some(auto.1), Some(plain.1)) {
        return Err(format!("auto is wrong on {name} hills of side {side}").into());
    }
    let [auto, plain] = [auto, plain].map(|(time, _)| time / 1e3 / queries.len() as f64);
    println!(
        "| {name}, {side}x{side} | {:.2} µs | {:.0} | {} | {} | {plain:.0} ms | {auto:.3} ms, {:.0}× |",
        build / tiles,
        map.memory() as f64 / tiles,
        map.express_ready().unwrap_or("none"),
        map.landmarks_ready(),
        plain / auto,
    );
    Ok(())
}

fn mazes() -> Outcome {
    const SIDES: [u32; 3] = [512, 1024, 2048];
    heading(&["Nanoseconds a tile", "512x512", "1024x1024", "2048x2048"]);
    let plan = |side| MazePlan::new(Layout::SQUARE4, side, side);
    for generator in Generator::ALL {
        print!("| {} |", generator.name());
        for side in SIDES {
            let (time, maze) = micros(|| plan(side).generator(generator).generate());
            print!(
                " {:.0} |",
                time * 1e3 / maze?.grid.positions().count() as f64
            );
        }
        println!();
    }
    print!("| BFS, for each tile visited |");
    for side in SIDES {
        let maze = plan(side).generate()?;
        let (map, start) = (Navigator::new(maze.grid), maze.start.unwrap_or_default());
        let (time, found) =
            micros(|| Searcher::default().solve(&map, Algorithm::Bfs, start, &maze.goals));
        print!(" {:.0} |", time * 1e3 / found.visited as f64);
    }
    println!();
    Ok(())
}
