//! Queries on maps that do not change.

use bevy_tilenav::grid::{Grid, Pos};
use bevy_tilenav::search::Algorithm;

use crate::Outcome;
use crate::cases::Case;
use crate::engines::{AUTO, ENGINES, Engine, Ours, PLAIN};
use crate::measure::{agree, bytes, heading, median, micros};

/// The engines take turns, so that a change in the machine's pace meets them all.
const ROUNDS: usize = 3;

/// In its turn an engine repeats the queries for at least this many microseconds.
const TURN: f64 = 1e5;

/// A map's name, and each engine that can read it with its speed as a multiple of the baseline's.
pub type Ratios = (String, Vec<(&'static str, f64)>);

pub fn run(cases: &[Case]) -> Outcome<Vec<Ratios>> {
    heading(&[
        "Map",
        "Engine",
        "Query",
        "Ratio",
        "Path excess",
        "Build",
        "Bytes a tile",
    ]);
    cases.iter().map(compare).collect()
}

fn compare(case: &Case) -> Outcome<Ratios> {
    let (mut engines, mut notes, mut cheapest) = (Vec::new(), Vec::new(), Vec::new());
    for &(name, build) in ENGINES {
        let (memory, (time, engine)) = bytes(|| micros(|| build(&case.grid)));
        let Some(mut engine) = engine else { continue };
        let paths = Vec::from_iter(
            case.queries
                .iter()
                .map(|&(start, goal)| engine.path(start, goal)),
        );
        let legal_cost = |path: &Option<Vec<Pos>>| case.grid.path_cost(path.as_ref()?);
        if engines.is_empty() {
            cheapest = paths.iter().map(legal_cost).collect();
        }
        let mut checks = paths.iter().zip(&cheapest).zip(&case.queries);
        let wrong = checks.find(|((path, cost), (start, goal))| {
            let joins = path
                .as_ref()
                .is_some_and(|path| path[0] == *start && path.last() == Some(goal));
            !(joins && agree(legal_cost(path), **cost))
        });
        if let (Some((_, query)), AUTO | PLAIN) = (wrong, name) {
            return Err(format!("{name} is wrong on {}, query {query:?}", case.name).into());
        }
        let per_tile = memory / case.grid.positions().count();
        notes.push(format!(
            "{} | {:.0} ms | {per_tile}",
            excess(&case.grid, &paths, &cheapest),
            time / 1e3
        ));
        engines.push((name, engine, Vec::new()));
    }
    for _ in 0..ROUNDS {
        for (_, engine, times) in &mut engines {
            times.push(turn(engine.as_mut(), &case.queries));
        }
    }
    let times = Vec::from_iter(
        engines
            .into_iter()
            .map(|(name, _, times)| (name, median(times))),
    );
    for (nth, ((name, time), note)) in times.iter().zip(notes).enumerate() {
        let map = if nth == 0 { case.name.as_str() } else { "" };
        let ratio = times[0].1 / time;
        println!(
            "| {map} | {name} | {time:.*} µs | {ratio:.*}× | {note} |",
            usize::from(*time < 100.0),
            usize::from(ratio < 10.0)
        );
    }
    let ratios = times.iter().map(|&(name, time)| (name, times[0].1 / time));
    Ok((case.name.clone(), ratios.collect()))
}

/// The mean microseconds of a query.
fn turn(engine: &mut dyn Engine, queries: &[(Pos, Pos)]) -> f64 {
    let (mut total, mut count) = (0.0, 0);
    while total < TURN {
        total += micros(|| {
            queries
                .iter()
                .for_each(|&(start, goal)| engine.solve(start, goal))
        })
        .0;
        count += queries.len();
    }
    total / count as f64
}

/// How much dearer the paths found are than the cheapest, with each step priced as if it were legal.
fn excess(grid: &Grid, paths: &[Option<Vec<Pos>>], cheapest: &[Option<f64>]) -> String {
    let step = |&[from, to]: &[Pos; 2]| {
        let length = f64::from(from.x.abs_diff(to.x)).hypot(from.y.abs_diff(to.y).into());
        (grid.step_cost(from, to)).unwrap_or(length * f64::from(grid.cost(to).get().unwrap_or(1.0)))
    };
    let pairs = paths
        .iter()
        .zip(cheapest)
        .filter_map(|(path, cost)| Some((path.as_ref()?, (*cost)?)));
    let (found, least) = pairs.fold((0.0, 0.0), |(found, least), (path, cost)| {
        (
            found + path.array_windows().map(step).sum::<f64>(),
            least + cost,
        )
    });
    // Adding zero turns -0.0 into 0.0.
    let percent = ((found / least - 1.0) * 1000.0).round() / 10.0 + 0.0;
    match paths.iter().filter(|path| path.is_none()).count() {
        0 => format!("{percent}%"),
        missed => format!("{percent}%, {missed} not found"),
    }
}

/// Queries whose paths have under 20 tiles, spread over the whole map.
pub fn run_short(cases: &[Case]) {
    heading(&["Under 20 tiles on", "`a-star`", "`auto`"]);
    for case in cases {
        let mut ours = Ours::new(&case.grid, Algorithm::Auto);
        let mut queries = Vec::new();
        for (nth, &(start, goal)) in case.queries.iter().enumerate() {
            let path = ours.path(start, goal).unwrap_or_default();
            queries.extend(
                path.chunks(2 + nth % 18)
                    .take(20)
                    .map(|part| (part[0], part[part.len() - 1])),
            );
        }
        let mut times = [const { Vec::new() }; 2];
        for _ in 0..ROUNDS {
            for (times, algorithm) in times.iter_mut().zip([Algorithm::AStar, Algorithm::Auto]) {
                ours.algorithm = algorithm;
                times.push(turn(&mut ours, &queries));
            }
        }
        let [plain, auto] = times.map(median);
        println!("| {} | {plain:.2} µs | {auto:.2} µs |", case.name);
    }
}
