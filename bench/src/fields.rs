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
    heading(&[
        "Field on",
        "`dijkstra_all`",
        "Whole field",
        "Repair, mean",
        "Range",
        "On 16 times the map",
        "March, near",
        "March, far",
    ]);
    let weighted = |case: &&Case| {
        case.grid
            .cost_range()
            .is_some_and(|(low, high)| low != high)
    };
    cases.iter().filter(weighted).try_for_each(compare)
}

fn compare(case: &Case) -> Outcome {
    let (baseline, mut editor) = (Baseline::new(&case.grid), Editor::new(&case.grid));
    let build = |grid: &Grid, goal| {
        let mut field = Field::new(grid, Goal::any_of([goal]));
        field.update(grid, u64::MAX);
        field
    };
    let (mut theirs, mut ours, mut repairs) = (Vec::new(), Vec::new(), 0.0);
    for &(start, goal) in case.queries.iter().take(GOALS) {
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

    let (small, width, height) = (&case.grid, case.grid.width(), case.grid.height());
    let repeat = |Pos { x, y }| Pos::new(x % width, y % height);
    let large = Grid::from_fn(small.layout(), 4 * width, 4 * height, |pos| {
        (small.cost(repeat(pos)), small.walls(repeat(pos)))
    })?;
    let [near, far] = [small.clone(), large].map(|grid| ranges(case, &Navigator::new(grid)));
    let [short, long] = [NEAR_STEPS, usize::MAX].map(|steps| marches(case, steps));
    println!(
        "| {} | {:.0} ms | {:.1} ms, {:.1}× | {repair:.0} µs, {:.0}× a rebuild | {near:.0} µs | {far:.0} µs \
         | {short:.0} µs | {:.1} ms |",
        case.name,
        theirs / 1e3,
        ours / 1e3,
        theirs / ours,
        ours / repair,
        long / 1e3,
    );
    Ok(())
}

/// The mean microseconds of a range with a budget of 20.
fn ranges(case: &Case, map: &Navigator) -> f64 {
    let mut searcher = Searcher::default();
    let pass = || {
        for &(start, _) in &case.queries {
            _ = black_box(searcher.range(map, start, 20.0, &Terms::NONE));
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
