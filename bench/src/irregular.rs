//! What one irregularity costs a search: the same queries on a map as it is, and with that added.

use std::hint::black_box;

use bevy_tilenav::grid::{Dir, Edit, Pos, TileCost, Toll};
use bevy_tilenav::search::{Algorithm, Goal, Navigator, Searcher, Terms};

use crate::Outcome;
use crate::cases::{Case, random_pairs};
use crate::measure::{agree, heading, micros};

/// The variants take turns, each round with its own share of the queries.
const ROUNDS: usize = 3;

const TERMS: usize = 20;

/// One map, and a goal for each query.
struct Variant {
    map: Navigator,
    goals: Vec<Goal>,
    searcher: Searcher,
    micros: f64,
}

pub fn run(cases: &[Case]) -> Outcome {
    heading(&[
        "Share of the plain speed on",
        "A costly tile",
        "A link",
        "A toll",
        "20 tiles in the filter",
        "A limit",
    ]);
    cases.iter().try_for_each(compare)
}

fn compare(case: &Case) -> Outcome {
    let mut variants = variants(case)?;
    // The first queries map in the searchers' memory.
    for (start, goal) in random_pairs(&case.grid).take(100) {
        for it in &mut variants {
            _ = it.searcher.solve(&it.map, Algorithm::Auto, start, &[goal]);
        }
    }
    for round in 0..ROUNDS {
        for it in &mut variants {
            let share = case.queries.iter().zip(&it.goals).skip(round);
            let (time, ()) = micros(|| {
                for (&(start, _), goal) in share.step_by(ROUNDS) {
                    _ = black_box(it.searcher.seek(&it.map, Algorithm::Auto, start, goal));
                }
            });
            it.micros += time;
        }
    }
    for it in &mut variants {
        for (&(start, _), goal) in case.queries.iter().zip(&it.goals).step_by(5) {
            let [found, expected] = [Algorithm::Auto, Algorithm::Dijkstra].map(|algorithm| {
                let found = it.searcher.seek(&it.map, algorithm, start, goal);
                found.solved().then_some(found.cost)
            });
            if !agree(found, expected) {
                return Err(format!("auto is wrong on {}, from {start}", case.name).into());
            }
        }
    }
    print!("| {} |", case.name);
    for it in &variants[1..] {
        print!(" {:.2} |", variants[0].micros / it.micros);
    }
    println!();
    Ok(())
}

/// The plain map comes first. Whatever is added lies on random open tiles.
fn variants(case: &Case) -> Outcome<Vec<Variant>> {
    let mut tiles = random_pairs(&case.grid).skip(100).map(|(tile, _)| tile);
    let [here, there]: [Pos; 2] = std::array::from_fn(|_| tiles.next().unwrap_or_default());
    let three = TileCost::new(3.0)?;
    let side = (case.grid.exits(here) & case.grid.layout().sides()).into_iter();
    let side = side.last().unwrap_or(Dir::new(0));
    let plain = Vec::from_iter(case.queries.iter().map(|&(_, goal)| Goal::any_of([goal])));
    let with_terms = plain.iter().map(|goal| Goal {
        terms: (Terms::default().blocked(tiles.by_ref().take(TERMS / 2)))
            .dearer(tiles.by_ref().take(TERMS / 2), 3.0),
        ..goal.clone()
    });
    let with_limit = plain.iter().map(|goal| Goal {
        limit: Some(1e5),
        ..goal.clone()
    });
    let link = [(here, there), (there, here)].map(|(from, to)| Edit::Link(from, to, three));
    let variants: [(&[Edit], Vec<Goal>); 6] = [
        (&[], plain.clone()),
        (&[Edit::Cost(here, three)], plain.clone()),
        (&link, plain.clone()),
        (&[Edit::Toll(here, side, Toll::Extra(three))], plain.clone()),
        (&[], with_terms.collect()),
        (&[], with_limit.collect()),
    ];
    let build = |(edits, goals)| {
        let mut grid = case.grid.clone();
        grid.apply_all(edits)?;
        let mut map = Navigator::new(grid);
        map.prepare();
        Ok(Variant {
            map,
            goals,
            searcher: Searcher::default(),
            micros: 0.0,
        })
    };
    variants.into_iter().map(build).collect()
}
