//! Queries on maps that do not change.

use bevy_tilenav::grid::{Grid, Pos};
use bevy_tilenav::search::Algorithm;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use crate::Outcome;
use crate::cases::Case;
use crate::engines::{AUTO, Build, ENGINES, Engine, Ours, PLAIN};
use crate::measure::{agree, heading, micros};

/// The engines take turns, so that a change in the machine's pace meets them all. Each round has
/// its own share of the queries, so that no engine is asked one twice.
const ROUNDS: usize = 3;

/// A map's name, and each engine that can read it with its speed as a multiple of the baseline's.
pub type Ratios = (String, Vec<(&'static str, f64)>);

pub fn run(cases: &[Case]) -> Outcome<Vec<Ratios>> {
    heading(&["Map", "Engine", "Query", "Ratio", "Path excess", "Build"]);
    cases.iter().map(compare).collect()
}

/// An engine, with the microseconds of its build and of its mean query.
struct Entrant {
    name: &'static str,
    engine: Box<dyn Engine>,
    build: f64,
    query: f64,
}

fn compare(case: &Case) -> Outcome<Ratios> {
    let enter = |&(name, build): &(_, Build)| {
        let (build, engine) = micros(|| build(&case.grid));
        Some(Entrant {
            name,
            engine: engine?,
            build,
            query: 0.0,
        })
    };
    let mut entrants = Vec::from_iter(ENGINES.iter().filter_map(enter));
    for round in 0..ROUNDS {
        for entrant in &mut entrants {
            entrant.query += turn(entrant.engine.as_mut(), &case.queries, round);
        }
    }

    // The answers are checked only now, since asking for them warms the caches.
    let (baseline, mut cheapest, mut ratios) = (entrants[0].query, Vec::new(), Vec::new());
    for (nth, mut entrant) in entrants.into_iter().enumerate() {
        let queries = case.queries.iter();
        let paths = Vec::from_iter(queries.map(|&(start, goal)| entrant.engine.path(start, goal)));
        let legal_cost = |path: &Option<Vec<Pos>>| case.grid.path_cost(path.as_ref()?);
        if nth == 0 {
            cheapest = paths.iter().map(legal_cost).collect();
        }
        let mut checks = paths.iter().zip(&cheapest).zip(&case.queries);
        let wrong = checks.find(|((path, cost), (start, goal))| {
            let joins = path
                .as_ref()
                .is_some_and(|path| path[0] == *start && path.last() == Some(goal));
            !(joins && agree(legal_cost(path), **cost))
        });
        let (name, time, ratio) = (entrant.name, entrant.query, baseline / entrant.query);
        if let (Some((_, query)), AUTO | PLAIN) = (wrong, name) {
            return Err(format!("{name} is wrong on {}, query {query:?}", case.name).into());
        }
        println!(
            "| {} | {name} | {time:.*} µs | {ratio:.*}× | {} | {:.0} ms |",
            if nth == 0 { case.name.as_str() } else { "" },
            usize::from(time < 100.0),
            usize::from(ratio < 10.0),
            excess(&case.grid, &paths, &cheapest),
            entrant.build / 1e3
        );
        ratios.push((name, ratio));
    }
    Ok((case.name.clone(), ratios))
}

/// Asks one round's queries, and returns what they add to the mean microseconds of all.
fn turn(engine: &mut dyn Engine, queries: &[(Pos, Pos)], round: usize) -> f64 {
    let share = queries.iter().skip(round).step_by(ROUNDS);
    let (time, ()) = micros(|| share.for_each(|&(start, goal)| engine.solve(start, goal)));
    time / queries.len() as f64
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
        queries.sort_unstable();
        queries.dedup();
        queries.shuffle(&mut Pcg64::seed_from_u64(5));
        let mut engines = [Algorithm::AStar, Algorithm::Auto].map(|it| Ours::new(&case.grid, it));
        let mut times = [0.0; 2];
        for round in 0..ROUNDS {
            for (time, engine) in times.iter_mut().zip(&mut engines) {
                *time += turn(engine, &queries, round);
            }
        }
        let [plain, auto] = times;
        println!("| {} | {plain:.2} µs | {auto:.2} µs |", case.name);
    }
}
