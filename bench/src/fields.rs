//! Flow fields, ranges and marches.

use std::hint::black_box;

use bevy_tilenav::grid::{Grid, Pos};
use bevy_tilenav::search::{Algorithm, Field, Goal, Navigator, Searcher, Terms};

use crate::Outcome;
use crate::baseline::Baseline;
use crate::cases::{Case, Editor};
use crate::measure::{agree, heading, median, micros};

const GOALS: usize = 9;
const EDITS: usize = 200;
/// A turn's points. Each tile of the generated terrain can be entered with them.
const POINTS: f32 = 12.0;
const NEAR_STEPS: usize = 30;

pub fn run(cases: &[Case]) -> Outcome {
    heading(&["Field on", "`dijkstra_all`", "Whole field", "Repair, mean"]);
    cases.iter().try_for_each(fields)?;
    heading(&[
        "Range on",
        "Budget of 20",
        "On 16 times the map",
        "Budget of 400",
        "March, near",
        "March, far",
    ]);
    let weighted = |case: &&Case| {
        case.grid
            .cost_range()
            .is_some_and(|(low, high)| low != high)
    };
    cases
        .iter()
        .filter(weighted)
        .try_for_each(ranges_and_marches)
}

fn fields(case: &Case) -> Outcome {
    let (baseline, mut editor) = (Baseline::new(&case.grid), Editor::new(&case.grid));
    let build = |grid: &Grid, goal| {
        let mut field = Field::new(grid, Goal::any_of([goal]));
        field.update(grid, u64::MAX);
        field
    };
    let (mut theirs, mut ours, mut repairs) = (Vec::new(), Vec::new(), 0.0);
    for &(start, goal) in case.queries.iter().rev().take(GOALS) {
        theirs.push(micros(|| baseline.flood(goal)).0);
        let (time, mut field) = micros(|| build(&case.grid, goal));
        ours.push(time);
        let mut grid = case.grid.clone();
        for _ in 0..EDITS {
            let edit = editor.next(&grid);
            grid.apply(edit)?;
            repairs += micros(|| (field.note(&grid, edit), field.update(&grid, u64::MAX))).0;
        }
        let expected = Baseline::new(&grid).solve(start, goal).map(|found| found.1);
        if !agree(field.distance(&grid, start)?, expected) {
            return Err(format!("a repaired field is wrong on {}", case.name).into());
        }
    }
    let (theirs, ours, repair) = (
        median(theirs),
        median(ours),
        repairs / (GOALS * EDITS) as f64,
    );

    println!(
        "| {} | {:.0} ms | {:.2} ms, {:.0}× | {repair:.0} µs |",
        case.name,
        theirs / 1e3,
        ours / 1e3,
        theirs / ours,
    );
    Ok(())
}

fn ranges_and_marches(case: &Case) -> Outcome {
    let (small, width, height) = (&case.grid, case.grid.width(), case.grid.height());
    let repeat = |Pos { x, y }| Pos::new(x % width, y % height);
    let large = Grid::from_fn(small.layout(), 4 * width, 4 * height, |pos| {
        (small.cost(repeat(pos)), small.walls(repeat(pos)))
    })?;
    let maps = [small.clone(), large].map(|grid| {
        let mut map = Navigator::new(grid);
        map.prepare();
        map
    });
    let [near, far] = maps.each_ref().map(|map| ranges(case, map, 20.0));
    let wide = ranges(case, &maps[0], 400.0);
    let [short, long] = [NEAR_STEPS, usize::MAX].map(|steps| marches(case, steps));
    println!(
        "| {} | {near:.0} µs | {far:.0} µs | {:.1} ms | {short:.0} µs | {:.1} ms |",
        case.name,
        wide / 1e3,
        long / 1e3,
    );
    Ok(())
}

/// The mean microseconds of a range.
fn ranges(case: &Case, map: &Navigator, budget: f32) -> f64 {
    let mut searcher = Searcher::default();
    let pass = || {
        for &(start, _) in &case.queries {
            _ = black_box(searcher.range(map, start, budget, &Terms::NONE));
        }
    };
    micros(pass).0 / case.queries.len() as f64
}

/// The mean microseconds of a march to the tile that lies so many steps along each query's path.
fn marches(case: &Case, steps: usize) -> f64 {
    let (mut map, mut searcher) = (Navigator::new(case.grid.clone()), Searcher::default());
    map.prepare();
    let mut total = 0.0;
    for &(start, goal) in &case.queries {
        let path = searcher.solve(&map, Algorithm::Auto, start, &[goal]).path;
        let goal = Goal::any_of([path.get(steps).copied().unwrap_or(goal)]);
        total += micros(|| black_box(searcher.march(&map, start, &goal, POINTS))).0;
    }
    total / case.queries.len() as f64
}
