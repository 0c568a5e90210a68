//! Queries on maps that change, with all repair time counted. Each is asked once, and meets the
//! indexes as far repaired as one frame leaves them.

use bevy_tilenav::search::{Algorithm, Navigator};

use crate::Outcome;
use crate::baseline::Baseline;
use crate::cases::{Case, Editor, random_pairs};
use crate::engines::{Engine, Ours};
use crate::measure::{agree, heading, median, micros};

const QUERIES_PER_EDIT: usize = 10;

/// Enough edits for the landmarks to be refreshed several times on a 512x512 map.
const EDITS: usize = 1200;

/// The work that the plugin's default budget allows in a frame.
const REPAIR_PER_EDIT: u64 = 30_000;

/// The baseline runs after one edit in this many.
const BASELINE_EVERY: usize = 27;

pub fn run(cases: &[Case]) -> Outcome {
    heading(&[
        "An edit every 10 queries on",
        "Query, with repair",
        "Ratio",
        "Share of the plain speed",
        "Median edit",
        "bevy_northstar's",
    ]);
    cases.iter().try_for_each(compare)
}

fn compare(case: &Case) -> Outcome {
    let (mut ours, mut editor) = (
        Ours::new(&case.grid, Algorithm::Auto),
        Editor::new(&case.grid),
    );
    let (mut edits, mut searching, mut baseline_times) = (Vec::new(), 0.0, Vec::new());
    let mut regions = Navigator::with_memory_cap(case.grid.clone(), 0);
    let (mut unedited, mut plain) = (Ours::new(&case.grid, Algorithm::Auto), 0.0);
    let mut pairs = random_pairs(&case.grid);
    for nth in 0..EDITS {
        let edit = editor.next(ours.map.grid());
        let (time, applied) = micros(|| {
            ours.map
                .apply(edit)
                .map(|()| ours.map.maintain(REPAIR_PER_EDIT))
        });
        edits.push(applied.map(|_| time)?);
        // A goal that the edits have cut off is refused with no search, which would flatter this crate.
        regions.apply(edit)?;
        regions.prepare();
        let is_joined = |&(start, goal): &_| {
            regions.region(start).is_some() && regions.look_up_reach(start, goal) == Some(true)
        };
        let batch = &Vec::from_iter(pairs.by_ref().filter(is_joined).take(QUERIES_PER_EDIT));
        let ask = |engine: &mut Ours| {
            micros(|| (batch.iter()).for_each(|&(start, goal)| engine.solve(start, goal))).0
        };
        searching += ask(&mut ours);
        plain += ask(&mut unedited);
        if nth % BASELINE_EVERY != 0 {
            continue;
        }
        let baseline = Baseline::new(ours.map.grid());
        for &(start, goal) in batch {
            let found = ours
                .path(start, goal)
                .and_then(|path| ours.map.grid().path_cost(&path));
            let (time, expected) = micros(|| baseline.solve(start, goal).map(|found| found.1));
            if !agree(found, expected) {
                return Err(format!("auto is wrong on {} after {nth} edits", case.name).into());
            }
            baseline_times.push(time);
        }
    }
    let total = searching + edits.iter().sum::<f64>();
    let query = total / (EDITS * QUERIES_PER_EDIT) as f64;
    let ratio = baseline_times.iter().sum::<f64>() / baseline_times.len() as f64 / query;
    let peer = northstar_edit(case).map_or("-".to_owned(), |time| format!("{time:.0} µs"));
    println!(
        "| {} | {query:.0} µs | {ratio:.0}× | {:.2} | {:.1} µs | {peer} |",
        case.name,
        plain / total,
        median(edits)
    );
    Ok(())
}

#[cfg(feature = "bevy")]
fn northstar_edit(case: &Case) -> Option<f64> {
    let (mut grid, mut editor) = (case.grid.clone(), Editor::new(&case.grid));
    let mut peer = crate::engines::northstar::build(&grid, false)?;
    let mut times = Vec::new();
    while times.len() < 41
        && let edit @ bevy_tilenav::grid::Edit::Cost(pos, cost) = editor.next(&grid)
    {
        grid.apply(edit).ok()?;
        times.push(micros(|| peer.edit(pos, cost)).0);
    }
    Some(median(times))
}

#[cfg(not(feature = "bevy"))]
fn northstar_edit(_: &Case) -> Option<f64> {
    None
}
