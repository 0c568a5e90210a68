//! Marches of several turns, against a search over (tile, points left).

use std::collections::BTreeSet;

use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::{Goal, Navigator, Searcher};
use pathfinding::prelude::dijkstra;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::LAYOUTS;
use crate::support::game::{Game, tile};
use crate::support::model::Model;

/// The oracle counts in these parts of a point, and a turn outweighs any cost.
const PARTS: f64 = 1e6;
const TURN: u64 = 1 << 44;

#[derive(Default)]
struct Rules {
    points: f32,
    zones: BTreeSet<Pos>,
    friends: BTreeSet<Pos>,
    allows_one_step: bool,
}

impl Rules {
    fn terms(&self) -> Terms {
        let terms = Terms::default()
            .ends_move(self.zones.clone())
            .no_stopping(self.friends.clone());
        if self.allows_one_step {
            terms.always_one_step()
        } else {
            terms
        }
    }

    /// The fewest turns, and the least cost in so many.
    fn best(&self, model: &Model, start: Pos, goal: Pos) -> Option<(usize, f64)> {
        let full = (f64::from(self.points) * PARTS * (1.0 + 5e-6)) as i64;
        let moves = |&(pos, left): &(Pos, i64)| {
            let mut moves = Vec::new();
            if left < full && !self.friends.contains(&pos) {
                moves.push(((pos, full), TURN));
            }
            for (to, cost) in model.steps(pos) {
                let cost = (cost * PARTS).round() as i64;
                if cost <= left || (left == full && self.allows_one_step) {
                    let left = if self.zones.contains(&to) {
                        0
                    } else {
                        (left - cost).max(0)
                    };
                    moves.push(((to, left), cost as u64));
                }
            }
            moves
        };
        let (_, cost) = dijkstra(&(start, full), moves, |&state| state == (goal, full))?;
        Some(((cost / TURN) as usize, (cost % TURN) as f64 / PARTS))
    }
}

/// Returns how many marches took fewer turns than the cheapest path would have.
fn compare_with_the_oracle(seeds: std::ops::Range<u64>) -> usize {
    let (mut searcher, mut sooner) = (Searcher::default(), 0);
    for (seed, layout) in seeds.flat_map(|seed| LAYOUTS.map(|it| (seed, it))) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut model = Model::irregular(rng, layout, 14);
        for cost in model.costs.values_mut() {
            *cost = *[1.0, 1.0, 2.0, 2.0, 3.0, 0.5].choose(rng).unwrap();
        }
        let mut map = Navigator::new(model.grid());
        if seed % 2 == 0 {
            map.prepare();
        }
        let open = Vec::from_iter(model.costs.keys().copied());
        for _ in 0..4.min(open.len()) {
            let mut some = |share: f64| {
                let share = share * f64::from(rng.random_range(0..3));
                BTreeSet::from_iter(open.iter().copied().filter(|_| rng.random_bool(share)))
            };
            let mut rules = Rules {
                zones: some(0.08),
                friends: some(0.15),
                points: *[2.0, 3.0, 3.5, 5.0].choose(rng).unwrap(),
                allows_one_step: rng.random_ratio(1, 4),
            };
            let [start, end] = [(); 2].map(|()| *open.choose(rng).unwrap());
            rules.friends.remove(&start);
            let (grid, terms) = (map.grid(), rules.terms());
            let goal = Goal {
                terms: terms.clone(),
                ..Goal::any_of([end])
            };
            let found = searcher.march(&map, start, &goal, rules.points);
            let Some((turns, cost)) = rules.best(&model, start, end) else {
                assert!(found.is_err(), "seed {seed} on {layout:?}");
                continue;
            };
            let found = found.unwrap();
            let count = |path: &[Pos]| terms.turns(grid, path, rules.points).map(|it| it.len());
            assert_eq!((found.path[0], found.path.last()), (start, Some(&end)));
            assert_eq!(count(&found.path), Some(turns), "seed {seed} on {layout:?}");
            for own in [found.cost, model.walk(&found.path)] {
                assert!(
                    (own - cost).abs() < 1e-3,
                    "seed {seed} on {layout:?}: {own} for {cost}"
                );
            }
            let cheapest = searcher.solve(&map, Algorithm::Auto, start, &[end]);
            sooner += usize::from(count(&cheapest.path) != Some(turns));
        }
    }
    sooner
}

#[test]
fn a_march_takes_the_fewest_turns_and_of_those_the_least_cost() {
    let sooner = compare_with_the_oracle(0..30);
    assert!(sooner > 30, "{sooner}");
}

#[test]
#[ignore = "soak"]
fn soak_marches_over_many_seeds() {
    let sooner = compare_with_the_oracle(30..400);
    assert!(sooner > 400, "{sooner}");
}

#[test]
fn a_march_is_one_path_for_each_turn_and_says_why_there_is_none() {
    let mut game = Game::new();
    let map = game.map(".2.2.#./.....#.");
    let mut march = |to: Destination, points: f32, terms: Terms| {
        let turns = game.ask(|ask| ask.march(map, tile(0, 0), to.clone(), points, &terms))?;
        Ok(Vec::from_iter(
            turns.iter().map(|it| (it.goal().unwrap(), it.cost())),
        ))
    };
    let end = || Destination::tile(4, 0);
    let upper_row = || Terms::default().blocked([tile(2, 1)]);
    let two_turns = vec![(tile(2, 0), 3.0), (tile(4, 0), 3.0)];
    assert_eq!(march(end(), 3.0, upper_row()), Ok(two_turns.clone()));
    assert_eq!(
        march(end().under(upper_row()), 3.0, Terms::NONE),
        Ok(two_turns)
    );
    assert_eq!(
        march(end().within(3), 3.0, Terms::NONE),
        Ok(vec![(tile(1, 0), 2.0)])
    );
    assert_eq!(march(Destination::tile(0, 0), 3.0, Terms::NONE), Ok(vec![]));
    for (to, points, reason) in [
        (Destination::tile(6, 0), 3.0, NoPath::Unreachable),
        (Destination::tile(1, 0), 1.0, NoPath::OverLimit),
        (end(), 0.0, NoPath::OverLimit),
        (end(), f32::NAN, NoPath::BadCost),
    ] {
        assert_eq!(march(to, points, Terms::NONE), Err(NavError::from(reason)));
    }
}
