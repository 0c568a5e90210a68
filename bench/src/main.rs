//! Times this crate against `pathfinding::astar`, and checks that they agree.

mod baseline;
mod cases;
mod fields;
mod mazes;

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use bevy_tilenav::grid::Pos;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
use clap::Parser;

use baseline::Baseline;
use cases::Case;

/// Every engine gets this many passes over the queries, in turn, and keeps its median.
const PASSES: usize = 3;

/// Times bevy_tilenav against the pathfinding crate, and prints a Markdown table.
#[derive(Parser)]
struct Args {
    /// A folder of maps laid out as docs/performance.md says. Without it, maps are generated.
    maps: Option<PathBuf>,
    /// Only the maps whose names hold this text.
    #[arg(long, default_value = "")]
    only: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let mut cases = match &args.maps {
        Some(folder) => cases::from_folder(folder)?,
        None => cases::generated()?,
    };
    cases.retain(|case| case.name.contains(&args.only));
    println!("| Map | `pathfinding` | `a-star` | `auto` | Index build | Bytes a tile |");
    println!("|---|--:|--:|--:|--:|--:|");
    cases.iter().try_for_each(compare)?;
    fields::header();
    let weighted = |case: &&Case| {
        case.grid
            .cost_range()
            .is_some_and(|(low, high)| low != high)
    };
    cases
        .iter()
        .filter(weighted)
        .try_for_each(fields::compare)?;
    mazes::run()
}

fn compare(case: &Case) -> Result<(), Box<dyn Error>> {
    let baseline = Baseline::new(&case.grid);
    let grid = case.grid.clone();
    let started = Instant::now();
    let mut map = Navigator::new(grid);
    map.prepare();
    let build = started.elapsed().as_millis();

    let mut searcher = Searcher::default();
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..PASSES {
        let (micros, expected) = pass(case, |start, goal| {
            black_box(baseline.solve(start, goal)).map(|found| found.1)
        });
        times[0].push(micros);
        for (times, algorithm) in times[1..]
            .iter_mut()
            .zip([Algorithm::AStar, Algorithm::Auto])
        {
            let (micros, costs) = pass(case, |start, goal| {
                let found = black_box(searcher.solve(&map, algorithm, start, &[goal]));
                found.solved().then_some(found.cost)
            });
            times.push(micros);
            if let Some(at) = (0..costs.len()).find(|&at| !agree(costs[at], expected[at])) {
                let (name, query) = (&case.name, case.queries[at]);
                return Err(format!("{algorithm} is wrong on {name}, query {query:?}").into());
            }
        }
    }
    let [base, plain, auto] = times.map(median);
    println!(
        "| {} | {base:.0} µs | {plain:.0} µs, {:.1}× | {auto:.1} µs, {:.0}× | {build} ms | {} |",
        case.name,
        base / plain,
        base / auto,
        map.memory() / case.grid.positions().count(),
    );
    Ok(())
}

/// The mean microseconds of a query, and the costs found.
fn pass(case: &Case, mut solve: impl FnMut(Pos, Pos) -> Option<f64>) -> (f64, Vec<Option<f64>>) {
    let started = Instant::now();
    let costs: Vec<_> = case.queries.iter().map(|&(a, b)| solve(a, b)).collect();
    let micros = started.elapsed().as_secs_f64() * 1e6;
    (micros / costs.len() as f64, costs)
}

fn agree(ours: Option<f64>, theirs: Option<f64>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => (ours - theirs).abs() <= 1e-5 * theirs,
        _ => ours == theirs,
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// How long `work` takes, and what it gives.
fn micros<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let answer = black_box(work());
    (started.elapsed().as_secs_f64() * 1e6, answer)
}
