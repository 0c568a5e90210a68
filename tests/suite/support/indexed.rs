//! Random maps on which each index is ready, stale and absent in turn.

use std::collections::BTreeSet;

use bevy_tilenav::grid::{Dirs, Grid, Layout, TileCost};
use bevy_tilenav::maze::MazePlan;
use bevy_tilenav::search::Navigator;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::LAYOUTS;
use super::model::Model;

const INDEXES: [&str; 3] = ["landmarks", "jump points", "corridors"];

/// How many questions are asked of a map in each state.
const QUESTIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Absent,
    Ready,
    Stale,
}

/// A map of each kind that leads a search down another road, with about `side * side` tiles at most.
fn models(rng: &mut Pcg64, layout: Layout, side: u32) -> [Model; 4] {
    // Jump points use landmarks only over a long way.
    let (width, height) = *[(side, side), (32, (side * side / 32).max(3))]
        .choose(rng)
        .unwrap();
    let rock = |_| {
        (
            [TileCost::ONE, TileCost::BLOCKED][usize::from(rng.random_bool(0.08))],
            Dirs::NONE,
        )
    };
    let open = Model::of(&Grid::from_fn(layout, width, height, rock).unwrap());
    let mut weighted = open.clone();
    weighted.palette = &[1.0, 1.0, 2.5, 7.0];
    (weighted.costs.values_mut()).for_each(|cost| *cost = *weighted.palette.choose(rng).unwrap());
    let maze = MazePlan::new(layout, side, side)
        .seed(rng.random())
        .loops(0.05);
    let maze = Model::of(&maze.generate().unwrap().grid);
    [open, weighted, maze, Model::irregular(rng, layout, side)]
}

/// For each of [`INDEXES`], how much of it a search would use now.
fn readiness(map: &Navigator) -> [u32; 3] {
    INDEXES.map(|index| match index {
        "landmarks" => map.landmarks_ready(),
        _ => u32::from(map.express_ready() == Some(index)),
    })
}

/// Runs `check` on maps of every layout and kind, and asserts that it has met each index in each state.
pub fn in_every_index_state(
    seed: u64,
    side: u32,
    mut check: impl FnMut(&mut Pcg64, &Model, &Navigator),
) {
    let (rng, mut met) = (&mut Pcg64::seed_from_u64(seed), BTreeSet::new());
    for layout in LAYOUTS {
        for (nth, mut model) in models(rng, layout, side).into_iter().enumerate() {
            let mut bare = Navigator::with_memory_cap(model.grid(), 0);
            bare.prepare();
            let mut map = Navigator::new(model.grid());
            map.prepare();
            let whole = readiness(&map);
            let mut ask = |rng: &mut Pcg64, model: &Model, map: &Navigator, state| {
                (0..QUESTIONS).for_each(|_| check(rng, model, map));
                for ((index, whole), now) in INDEXES.into_iter().zip(whole).zip(readiness(map)) {
                    let is_in_state = match state {
                        State::Absent => now == 0,
                        State::Ready => now == whole,
                        State::Stale => now < whole,
                    };
                    // The last map is irregular, which keeps a search off the fast paths.
                    met.extend((whole > 0 && is_in_state && nth < 3).then_some((index, state)));
                }
            };
            ask(rng, &model, &bare, State::Absent);
            ask(rng, &model, &map, State::Ready);
            for _ in 0..8 {
                map.apply(model.random_edit(rng)).unwrap();
            }
            map.maintain(*[0, 20].choose(rng).unwrap());
            ask(rng, &model, &map, State::Stale);
            map.prepare();
            ask(rng, &model, &map, State::Ready);
        }
    }
    assert_eq!(met.len(), 3 * INDEXES.len(), "only {met:?}");
}
