//! `tilenav solve`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use bevy_tilenav::grid::{GridError, Pos};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Solution};

use crate::input::{self, MapArgs, file_error, one_of, position};
use crate::{Failure, picture};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    map: MapArgs,
    /// The solver.
    #[arg(long, value_name = "A", default_value = "auto")]
    #[arg(value_parser = one_of(Algorithm::ALL.map(|known| (known.name(), known))))]
    algorithm: Algorithm,
    /// The start [default: the map's S].
    #[arg(long, value_name = "X,Y", value_parser = position, allow_hyphen_values = true)]
    from: Option<Pos>,
    /// A goal. Give several to reach the nearest [default: the map's Gs].
    #[arg(long, value_name = "X,Y", value_parser = position, allow_hyphen_values = true)]
    to: Vec<Pos>,
    /// Answers each row of a scenario file instead.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"])]
    scen: Option<PathBuf>,
    /// The random mouse's seed.
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most steps that the random mouse may take.
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    max_steps: u64,
    /// Prints one line of JSON for each query.
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<(), Failure> {
    let maze = args.map.read()?;
    let algorithm = match args.algorithm {
        Algorithm::RandomMouse { .. } => Algorithm::RandomMouse {
            seed: args.seed,
            limit: args.max_steps,
        },
        other => other,
    };
    let mut searcher = Searcher::default();
    let mut solve = |map: &Navigator, start, goals: &[Pos]| {
        let started = Instant::now();
        let solution = searcher.solve(map, algorithm, start, goals);
        (solution, started.elapsed().as_nanos() as f64 / 1e3)
    };

    let Some(file) = &args.scen else {
        let (start, goals) = start_and_goals(args, &maze)?;
        let map = Navigator::new(maze.grid);
        let (solution, micros) = solve(&map, start, &goals);
        if args.json {
            return Ok(write_json(out, &solution, micros)?);
        }
        picture::draw(out, map.grid(), start, &goals, &solution)?;
        return Ok(writeln!(out, "{}", summary(&solution))?);
    };

    let scenarios = input::read_scenarios(file, &maze.grid)?;
    let mut map = Navigator::new(maze.grid);
    if args.algorithm == Algorithm::Auto {
        map.prepare();
    }
    for row in scenarios {
        let (solution, micros) = solve(&map, row.start, &[row.goal]);
        if args.json {
            write_json(out, &solution, micros)?;
            continue;
        }
        write!(out, "{} to {}, {}", row.start, row.goal, summary(&solution))?;
        if !(solution.solved() && row.agrees_with(solution.cost)) {
            write!(out, " (the file says {})", row.cost)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// The start and the goals, from the arguments or else from the map's marks.
fn start_and_goals(args: &Args, maze: &Maze) -> Result<(Pos, Vec<Pos>), Failure> {
    let path = &args.map.map;
    let start = args.from.or(maze.start);
    let start =
        start.ok_or_else(|| file_error(path, "the map has no start mark: give --from X,Y"))?;
    let goals = if args.to.is_empty() {
        maze.goals.clone()
    } else {
        args.to.clone()
    };
    if goals.is_empty() && args.algorithm != Algorithm::Flood {
        return Err(file_error(path, "the map has no goal mark: give --to X,Y"));
    }
    let grid = &maze.grid;
    if let Some(&pos) = goals
        .iter()
        .chain([&start])
        .find(|&&pos| !grid.contains(pos))
    {
        let (cause, width, height) = (GridError::OffMap(pos), grid.width(), grid.height());
        return Err(file_error(
            path,
            format!("{cause}, which is {width}x{height}"),
        ));
    }
    Ok((start, goals))
}

fn summary(solution: &Solution) -> String {
    let outcome = match solution.failure {
        Some(reason) => format!("no path: {reason}"),
        None if solution.path.is_empty() => {
            let depth = solution.depths.last().map_or(0, |&(_, depth)| depth);
            format!("depth {depth}")
        }
        None => {
            let (cost, steps) = (solution.cost, solution.path.len().saturating_sub(1));
            format!("cost {}, {steps} steps", (cost * 100.0).round() / 100.0)
        }
    };
    let (algorithm, visited) = (solution.algorithm, solution.visited);
    let walked = solution.walk.len().checked_sub(1);
    let walked = walked.map_or(String::new(), |steps| format!(", {steps} steps walked"));
    format!("{algorithm}: {outcome}, {visited} tiles visited{walked}")
}

#[derive(serde::Serialize)]
struct Answer {
    algorithm: &'static str,
    solved: bool,
    cost: f64,
    path: Vec<[u32; 2]>,
    visited: u64,
    micros: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    walk: Vec<[u32; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    depths: Vec<[u32; 3]>,
}

fn write_json(out: &mut impl Write, solution: &Solution, micros: f64) -> io::Result<()> {
    let answer = Answer {
        algorithm: solution.algorithm.name(),
        solved: solution.solved(),
        cost: solution.cost,
        path: solution.path.iter().map(|pos| [pos.x, pos.y]).collect(),
        visited: solution.visited,
        micros,
        reason: solution.failure.map(|reason| reason.to_string()),
        walk: solution.walk.iter().map(|pos| [pos.x, pos.y]).collect(),
        depths: (solution.depths.iter())
            .map(|&(pos, depth)| [pos.x, pos.y, depth])
            .collect(),
    };
    serde_json::to_writer(&mut *out, &answer)?;
    writeln!(out)
}
