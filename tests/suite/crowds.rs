//! The crowd's steps, judged by a checker that knows only the oracle's map.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

use bevy_tilenav::crowd::{Build, Crowd, MemberId, Order};
use bevy_tilenav::format::read_scenarios;
use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::public_maps::{folder, load};
use crate::support::game::open_rows;
use crate::support::model::Model;
use crate::support::{LAYOUTS, picture, seeded};

/// Panics on two agents on one tile, a swap, a crossing or an illegal step.
#[track_caller]
pub fn check_step(model: &Model, before: &[Pos], after: &[Pos]) {
    assert_eq!(
        BTreeSet::from_iter(after).len(),
        after.len(),
        "two on one tile"
    );
    let moves: BTreeMap<Pos, Pos> = before
        .iter()
        .copied()
        .zip(after.iter().copied())
        .filter(|(from, to)| from != to)
        .collect();
    for (&from, &to) in &moves {
        model.walk(&[from, to]);
        assert_ne!(moves.get(&to), Some(&from), "a swap at {from}");
        let (sides, far_sides) = (model.sides(from), model.sides(to));
        let is_diagonal = !model.layout.is_hex()
            && !sides.contains(&to)
            && !model.links.contains_key(&(from, to));
        let flanks = || {
            sides
                .iter()
                .filter(|side| is_diagonal && far_sides.contains(side))
        };
        let crosses = |a: &Pos| {
            flanks().any(|b| {
                moves.get(a) == Some(b)
                    && !model.links.contains_key(&(*a, *b))
                    && !model.sides(*a).contains(b)
            })
        };
        assert!(!flanks().any(crosses), "a crossing at {from}");
    }
}

struct Run {
    model: Model,
    map: Navigator,
    crowd: Crowd,
    members: Vec<MemberId>,
}

impl Run {
    fn new(model: Model) -> Self {
        let mut map = Navigator::new(model.grid());
        map.prepare();
        Self {
            crowd: Crowd::new(map.grid()),
            model,
            map,
            members: Vec::new(),
        }
    }

    fn on(rows: &str, layout: Layout) -> Self {
        Self::new(Model::of(&picture(rows, layout).grid))
    }

    /// Returns the cost of its lone path.
    fn add(&mut self, start: Pos, goal: Pos, immovable: bool) -> f64 {
        let member = self
            .crowd
            .join(
                &[&self.map],
                start,
                Build {
                    profile: 0,
                    immovable,
                },
            )
            .unwrap();
        let found =
            Searcher::default().solve(&self.map, Algorithm::Auto, self.crowd.tile(member), &[goal]);
        self.crowd
            .send(&[&self.map], member, Order::along(found.path));
        self.members.push(member);
        found.cost
    }

    fn tiles(&self) -> Vec<Pos> {
        self.members
            .iter()
            .map(|&member| self.crowd.tile(member))
            .collect()
    }

    fn step(&mut self, budget: u64) {
        let before = self.tiles();
        self.crowd.step(&[&self.map], budget);
        check_step(&self.model, &before, &self.tiles());
    }

    /// Returns the step at which each last moved.
    #[track_caller]
    fn until_at_rest(&mut self, limit: usize) -> Vec<usize> {
        let mut times = vec![0; self.members.len()];
        for step in 1..=limit {
            let before = self.tiles();
            self.step(u64::MAX);
            let moved = times.iter_mut().zip(before.into_iter().zip(self.tiles()));
            moved
                .filter(|(_, (from, to))| from != to)
                .for_each(|(time, _)| *time = step);
            if self
                .members
                .iter()
                .all(|&member| self.crowd.is_resting(member))
            {
                return times;
            }
        }
        panic!("not at rest: {:?}", self.tiles());
    }
}

fn at(x: u32, y: u32) -> Pos {
    Pos::new(x, y)
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn no_rule_is_broken_on_any_map_and_nobody_dithers_in_silence(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut run = Run::new(Model::irregular(rng, layout, 10));
            let mut starts = Vec::from_iter(run.model.costs.keys().copied());
            starts.shuffle(rng);
            for &start in starts.iter().take(rng.random_range(0..=starts.len() / 2)) {
                run.add(start, run.model.any_pos(rng), rng.random_bool(0.1));
            }
            for _ in 0..25 {
                run.map.apply(run.model.random_edit(rng)).unwrap();
                run.step([30, u64::MAX][rng.random_range(0..2)]);
            }
            let mut silent = run.members.clone();
            for _ in 0..1500 {
                silent.retain(|&member| !run.crowd.is_resting(member) && !run.crowd.is_blocked(member));
                if !silent.is_empty() {
                    run.step(u64::MAX);
                }
            }
            prop_assert_eq!(silent, []);
            run.members.iter().for_each(|&member| run.crowd.leave(member));
            prop_assert!(run.model.positions().iter().all(|&pos| run.crowd.holder(pos).is_none()));
        }
    }

    #[test]
    fn everyone_arrives_on_open_ground(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut run = Run::on(&open_rows(10), layout);
            let [starts, goals] = [(); 2].map(|()| {
                // The sharp corners of a staggered map are dead ends.
                let mut tiles = run.model.positions();
                tiles.retain(|&pos| run.model.sides(pos).len() > 1);
                tiles.shuffle(rng);
                tiles[..30].to_vec()
            });
            starts.iter().zip(&goals).for_each(|(&start, &goal)| _ = run.add(start, goal, false));
            run.until_at_rest(400);
            prop_assert_eq!(run.tiles(), goals);
        }
    }

    #[test]
    fn those_sent_to_one_tile_gather_round_it(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let (mut run, goal) = (Run::on(&open_rows(20), layout), at(10, 10));
            for _ in 0..60 {
                run.add(run.model.any_pos(rng), goal, false);
            }
            run.until_at_rest(300);
            let steps = Vec::from_iter(run.tiles().iter().map(|&tile| run.model.fewest_steps(tile, &[goal]).unwrap()));
            prop_assert!(steps.contains(&0) && steps.iter().all(|&steps| steps <= 6), "{:?}", steps);
        }
    }
}

#[test]
fn two_pass_each_other_by_one_side_pocket() {
    for pocket in 1..8 {
        let side = String::from_iter((0..9).map(|x| if x == pocket { '.' } else { '#' }));
        let mut run = Run::on(&format!("........./{side}"), Layout::SQUARE4);
        run.add(at(0, 0), at(8, 0), false);
        run.add(at(8, 0), at(0, 0), false);
        run.until_at_rest(30);
        assert_eq!(run.tiles(), [at(8, 0), at(0, 0)]);
    }
}

#[test]
fn a_queue_fills_a_dead_end_and_comes_to_rest() {
    let mut run = Run::on("....######/........../....######", Layout::SQUARE4);
    (0..9).for_each(|nth| _ = run.add(at(nth % 3, nth / 3), at(9, 1), false));
    run.until_at_rest(100);
    assert!((3..10).all(|x| run.tiles().contains(&at(x, 1))));
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn public_crowds_all_arrive_in_good_time() {
    for (name, count, bar) in [
        ("warehouse-20-40-10-2-2", 1000, 1.25),
        ("warehouse-10-20-10-2-1", 400, 1.55),
        ("room-64-64-8", 300, 1.55),
        ("maze-32-32-2", 100, 1.55),
        ("maze-128-128-1", 100, 1.55),
    ] {
        let grid = load(
            &folder("crowds").join(format!("{name}.map")),
            Some(Layout::SQUARE4),
        )
        .grid;
        let text = read_to_string(folder("crowds").join(format!("{name}-random-1.scen"))).unwrap();
        let (rows, mut run) = (
            &read_scenarios(&text, &grid).unwrap()[..count],
            Run::new(Model::of(&grid)),
        );
        let lone: f64 = rows
            .iter()
            .map(|row| run.add(row.start, row.goal, false))
            .sum();
        let total: usize = run.until_at_rest(3000).iter().sum();
        assert!(run.tiles().into_iter().eq(rows.iter().map(|row| row.goal)));
        assert!(total as f64 <= bar * lone, "{name}: {total} against {lone}");
    }
}
