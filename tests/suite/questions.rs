//! Goals, terms, ranges, seals and squads against the oracle, with each index ready, stale and absent.

use std::collections::BTreeMap;

use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos, TileCost};
use bevy_tilenav::search::{Algorithm, Goal, Navigator, Near, NoPath, Searcher, Terms};
use pathfinding::prelude::{Matrix, dijkstra_all, kuhn_munkres_min};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::indexed::in_every_index_state;
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, picture, seeded};

/// Random terms, and what they make of the map.
pub struct Case {
    pub terms: Terms,
    pub model: Model,
    no_stopping: Vec<Pos>,
    ends_move: Vec<Pos>,
}

impl Case {
    fn random(rng: &mut Pcg64, model: &Model) -> Self {
        Self::on(rng, model, &model.positions())
    }

    /// With its terms on some of these tiles.
    pub fn on(rng: &mut Pcg64, model: &Model, tiles: &[Pos]) -> Self {
        // A search with no terms takes other roads, so half of the cases have none.
        let counts = *[[0; 4], [0, 0, 2, 6]].choose(rng).unwrap();
        let mut some = || {
            Vec::from_iter((0..*counts.choose(rng).unwrap()).map(|_| *tiles.choose(rng).unwrap()))
        };
        let (blocked, dearer, no_stopping, ends_move) = (some(), some(), some(), some());
        let mut changed = model.clone();
        changed.costs.retain(|pos, _| !blocked.contains(pos));
        let costs = changed.costs.iter_mut().map(|(pos, cost)| (*pos, cost));
        let links = changed.links.iter_mut().map(|(ends, cost)| (ends.1, cost));
        (costs.chain(links).filter(|(pos, _)| dearer.contains(pos)))
            .for_each(|(_, cost)| *cost += 2.5);
        let terms = Terms::default().blocked(blocked).dearer(dearer, 2.5);
        Self {
            terms: terms
                .no_stopping(no_stopping.clone())
                .ends_move(ends_move.clone()),
            model: changed,
            no_stopping,
            ends_move,
        }
    }

    /// The cost of each tile on which a move from `start` may end.
    pub fn stops(&self, start: Pos, limit: Option<f32>) -> BTreeMap<Pos, f64> {
        let mut costs = self.model.costs_from(start, &self.ends_move);
        costs.retain(|pos, cost| {
            let affordable = limit.is_none_or(|limit| *cost <= limit.into());
            affordable && self.model.costs.contains_key(pos) && !self.no_stopping.contains(pos)
        });
        costs
    }
}

/// The fewest steps from `target` to each tile if the map were all open.
fn open_steps(model: &Model, target: Pos, sides_only: bool) -> BTreeMap<Pos, u32> {
    let bare = model.bare();
    let next = |&pos: &Pos| {
        let around = bare.steps(pos).into_iter().map(|step| (step.0, 1));
        Vec::from_iter(around.filter(|step| !sides_only || bare.sides(pos).contains(&step.0)))
    };
    let reached = dijkstra_all(&target, next).into_iter();
    reached
        .map(|(pos, (_, steps))| (pos, steps))
        .chain([(target, 0)])
        .collect()
}

fn ends(model: &Model, target: Pos, near: Near) -> Vec<Pos> {
    match near {
        Near::On => vec![target],
        Near::Beside => model
            .strides(target)
            .into_iter()
            .map(|step| step.0)
            .collect(),
        Near::Within(reach) => {
            let steps = open_steps(model, target, false).into_iter();
            steps
                .filter(|step| step.1 <= reach)
                .map(|step| step.0)
                .collect()
        }
        other => panic!("the model has no {other:?}"),
    }
}

fn random_goal(rng: &mut Pcg64, model: &Model, terms: &Terms) -> Goal {
    Goal {
        targets: (0..*[1, 1, 3].choose(rng).unwrap())
            .map(|_| model.any_pos(rng))
            .collect(),
        near: *[
            Near::On,
            Near::On,
            Near::Beside,
            Near::Within(2),
            Near::Within(8),
        ]
        .choose(rng)
        .unwrap(),
        or_closest: rng.random(),
        limit: *[None, None, Some(6.123)].choose(rng).unwrap(),
        terms: terms.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn a_long_reach_ends_on_the_cheapest_tile_within_it(seed: u64) {
        let (rng, mut searcher) = (&mut Pcg64::seed_from_u64(seed), Searcher::default());
        for layout in [LAYOUTS; 4].concat() {
            let size = *[(30, 30), (4, 50), (50, 4), (40, 5)].choose(rng).unwrap();
            let model = Model::patchy(rng, layout, size, 20);
            let (map, target) = (Navigator::new(model.grid()), model.any_pos(rng));
            let near = Near::Within(rng.random_range(8..14));
            let within = ends(&model, target, near);
            for _ in 0..4 {
                let start = model.any_pos(rng);
                let mut goal = Goal { near, ..Goal::any_of([target]) };
                let mut stops = model.costs_from(start, &[]);
                stops.retain(|pos, _| model.costs.contains_key(pos) && within.contains(pos));
                // Each answer is ruled out in turn, which drives the path further in.
                for _ in 0..6 {
                    let found = searcher.seek(&map, Algorithm::Auto, start, &goal);
                    let Some(cheapest) = stops.values().copied().reduce(f64::min) else {
                        prop_assert!(!found.solved());
                        break;
                    };
                    assert_close(found.cost, cheapest);
                    let end = *found.path.last().unwrap();
                    prop_assert!(stops.remove(&end).is_some());
                    goal.terms = goal.terms.no_stopping([end]);
                }
            }
        }
    }

    #[test]
    fn every_kind_of_goal_is_reached_at_the_least_cost(seed: u64) {
        let mut searcher = Searcher::default();
        in_every_index_state(seed, 14, |rng, model, map| {
            let (case, start) = (Case::random(rng, model), model.any_pos(rng));
            let goal = random_goal(rng, model, &case.terms);
            let stops = case.stops(start, goal.limit);
            searcher.begin_seeking(Algorithm::Auto, start, &goal);
            let found = std::iter::repeat_with(|| searcher.resume(map, &mut 9, &mut ()));
            let found = found.flatten().next().unwrap();

            let all_ends = goal.targets.iter().flat_map(|&target| ends(model, target, goal.near));
            let cheapest = all_ends.filter_map(|end| stops.get(&end).copied()).reduce(f64::min);
            assert_eq!(found.solved(), cheapest.is_some());
            let closest = goal.targets.iter().flat_map(|&target| open_steps(model, target, true));
            let closest = closest.filter_map(|(pos, steps)| Some((steps, *stops.get(&pos)?)));
            let closest = closest.min_by(|a, b| a.partial_cmp(b).unwrap()).filter(|_| goal.or_closest);
            let Some(expected) = cheapest.or(closest.map(|closest| closest.1)) else {
                return assert!(found.path.is_empty());
            };
            assert_close(found.cost, expected);
            assert_close(case.model.walk(&found.path), expected);
            let (end, target) = (found.path[found.path.len() - 1], goal.targets[found.target]);
            assert!(found.path[0] == start && stops.contains_key(&end));
            if found.is_partial() {
                assert_eq!(open_steps(model, target, true)[&end], closest.unwrap().0);
            } else {
                assert!(ends(model, target, goal.near).contains(&end));
            }
        });
    }

    #[test]
    fn a_range_has_every_tile_within_the_budget(seed: u64) {
        in_every_index_state(seed, 12, |rng, model, map| {
            let (case, start) = (Case::random(rng, model), model.any_pos(rng));
            let range = Searcher::default().range(map, start, 5.123, &case.terms).unwrap();
            let mut expected = case.stops(start, Some(5.123));
            expected.insert(start, 0.0);
            assert!(range.tiles().map(|tile| tile.0).eq(expected.keys().copied()));
            for (pos, cost) in expected {
                let path = range.path(pos).unwrap();
                assert_eq!((path[0], path[path.len() - 1]), (start, pos));
                assert_close(range.cost(pos).unwrap(), cost);
                assert_close(case.model.walk(&path), cost);
                let turns = case.terms.turns(map.grid(), &path, 5.123).unwrap();
                assert_eq!(turns.len(), usize::from(pos != start));
            }
        });
    }

    #[test]
    fn reach_is_never_guessed(seed: u64) {
        in_every_index_state(seed, 12, |rng, model, map| {
            let (from, to) = (model.any_pos(rng), model.any_pos(rng));
            assert_eq!(Searcher::default().reaches(map, from, to), model.cheapest(from, &[to]).is_some());
        });
    }

    #[test]
    fn the_seals_are_the_tiles_that_leave_no_path(seed: u64) {
        in_every_index_state(seed, 7, |rng, model, map| {
            let (case, start) = (Case::random(rng, model), model.any_pos(rng));
            let targets = [model.any_pos(rng), model.any_pos(rng)];
            let targets = &targets[..rng.random_range(1..=2)];
            let goal = Goal { terms: case.terms.clone(), ..Goal::any_of(targets.iter().copied()) };
            let has_path = |without: Option<Pos>| {
                let mut case = Case { model: case.model.clone(), terms: Terms::NONE, no_stopping: case.no_stopping.clone(), ends_move: case.ends_move.clone() };
                case.model.costs.retain(|&pos, _| Some(pos) != without);
                let stops = case.stops(start, None);
                targets.iter().any(|target| stops.contains_key(target))
            };
            let mut expected = model.positions();
            expected.retain(|&pos| !has_path(Some(pos)));
            expected.sort();
            let seals = Searcher::default().seals(map, start, &goal);
            assert_eq!(seals.ok(), has_path(None).then_some(expected));
        });
    }

    #[test]
    fn a_squad_is_placed_as_no_other_way_beats(seed: u64) {
        in_every_index_state(seed, 7, |rng, model, map| {
            let starts = Vec::from_iter((0..rng.random_range(0..5)).map(|_| model.any_pos(rng)));
            let (case, target) = (Case::random(rng, model), model.any_pos(rng));
            let goal = Goal { near: Near::Beside, terms: case.terms.clone(), ..Goal::any_of([target]) };
            let costs = Vec::from_iter(starts.iter().map(|&start| case.stops(start, None)));
            let places = Searcher::default().spread(map, &starts, &goal).unwrap();
            let taken = Vec::from_iter(places.iter().flatten());
            assert!((0..taken.len()).all(|nth| !taken[..nth].contains(&taken[nth])));
            let total = places.iter().zip(&costs).filter_map(|(place, costs)| Some(costs[&(*place)?]));
            let best = best_placing(&costs, &ends(model, target, Near::Beside));
            assert_eq!(starts.len() - taken.len(), best.0);
            assert_close(total.sum::<f64>(), best.1);
        });
    }
}

proptest! {
    #![proptest_config(seeded(1))]

    /// Blocks with many tiles in range are stored in another way.
    #[test]
    fn a_large_range_has_every_tile_with_its_cost_and_a_cheapest_path(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in [LAYOUTS; 2].concat() {
            let model = Model::patchy(rng, layout, (64, 50), 30);
            let (case, start) = (Case::random(rng, &model), model.any_pos(rng));
            let range = Searcher::default().range(&Navigator::new(model.grid()), start, 40.123, &case.terms).unwrap();
            let mut expected = case.stops(start, Some(40.123));
            expected.insert(start, 0.0);
            let mut tiles = Vec::from_iter(range.tiles());
            tiles.sort_by_key(|it| it.0);
            prop_assert!(tiles.iter().map(|it| it.0).eq(expected.keys().copied()));
            tiles.iter().for_each(|(pos, cost)| assert_close(*cost, expected[pos]));
            for pos in model.positions().into_iter().step_by(23) {
                prop_assert_eq!(range.cost(pos).is_some(), expected.contains_key(&pos));
                if let Some(path) = range.path(pos) {
                    prop_assert_eq!((path[0], path[path.len() - 1]), (start, pos));
                    assert_close(case.model.walk(&path), expected[&pos]);
                }
            }
        }
    }

    #[test]
    fn a_large_squad_far_from_its_goal_is_placed_for_almost_the_least_cost(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let (mut model, target) = (Model::patchy(rng, layout, (150, 12), 40), Pos::new(80, 6));
            // No rock or long wall cuts a member off.
            model.positions().into_iter().for_each(|pos| _ = model.costs.entry(pos).or_insert(3.0));
            let starts = Vec::from_iter((0..12).map(|_| model.any_pos(rng)));
            let goal = Goal { near: Near::Within(2), ..Goal::any_of([target]) };
            let places = Searcher::default().spread(&Navigator::new(model.grid()), &starts, &goal).unwrap();
            let ends = ends(&model, target, goal.near);
            let prices = Matrix::from_rows(starts.iter().map(|&start| {
                let costs = model.costs_from(start, &[]);
                Vec::from_iter(ends.iter().map(|end| (costs[end] * 1e4) as i64))
            })).unwrap();
            let columns = Vec::from_iter(places.iter().map(|&place| ends.iter().position(|&it| Some(it) == place).unwrap()));
            prop_assert!((0..12).all(|nth| !columns[..nth].contains(&columns[nth])));
            let total = columns.into_iter().enumerate().map(|at| prices[at]).sum::<i64>();
            prop_assert!(total as f64 <= 1.005 * kuhn_munkres_min(&prices).0 as f64, "{:?}", layout);
        }
    }
}

#[test]
fn a_squad_that_is_sent_to_two_camps_sends_the_nearer_half_to_each() {
    let map = Navigator::new(Grid::new(Layout::SQUARE4, 400, 6).unwrap());
    let starts = Vec::from_iter(
        [60, 190]
            .into_iter()
            .flat_map(|x| (0..6).map(move |y| Pos::new(x, y)))
            .rev(),
    );
    let camps = [0, 399]
        .into_iter()
        .flat_map(|x| (0..6).map(move |y| Pos::new(x, y)));
    let places = Searcher::default()
        .spread(&map, &starts, &Goal::any_of(camps))
        .unwrap();
    let expected = starts
        .iter()
        .map(|it| Some(Pos::new(if it.x == 60 { 0 } else { 399 }, it.y)));
    assert_eq!(places, Vec::from_iter(expected));
}

/// Tries every way. Returns how many are left out, and the total cost.
fn best_placing(costs: &[BTreeMap<Pos, f64>], free: &[Pos]) -> (usize, f64) {
    let Some((own, others)) = costs.split_first() else {
        return (0, 0.0);
    };
    let placed = free.iter().filter_map(|tile| {
        let left = Vec::from_iter(free.iter().copied().filter(|other| other != tile));
        let (cost, rest) = (own.get(tile)?, best_placing(others, &left));
        Some((rest.0, rest.1 + cost))
    });
    let rest = best_placing(others, free);
    let ways = placed.chain([(rest.0 + 1, rest.1)]);
    ways.min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap()
}

#[test]
fn the_one_door_in_a_wall_is_a_seal_from_either_side() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let door = Pos::new(15, 9);
    let tile = |pos: Pos| match pos.x == door.x && pos != door {
        true => (TileCost::BLOCKED, Dirs::NONE),
        false => (
            TileCost::new(rng.random_range(1..5) as f32).unwrap(),
            Dirs::NONE,
        ),
    };
    let mut map = Navigator::new(Grid::from_fn(Layout::SQUARE4, 30, 20, tile).unwrap());
    map.prepare();
    assert!(map.landmarks_ready() > 0);
    for y in 0..20 {
        let (left, right) = (Pos::new(y % 7, y), Pos::new(29 - y % 5, 19 - y));
        for (from, to) in [(left, right), (right, left)] {
            let seals = Searcher::default().seals(&map, from, &Goal::any_of([to]));
            assert!(seals.unwrap().contains(&door), "from {from} to {to}");
        }
    }
}

#[test]
fn a_turn_ends_in_a_zone_of_control_and_never_on_a_friend() {
    let grid = picture("........", Layout::SQUARE4).grid;
    let (path, at) = (Vec::from_iter(grid.positions()), |x| [Pos::new(x, 0)]);
    let turns = |terms: Terms, budget| terms.turns(&grid, &path, budget);
    assert_eq!(turns(Terms::NONE, 3.0), Some(vec![3, 6, 7]));
    assert_eq!(
        turns(Terms::NONE.no_stopping(at(3)), 3.0),
        Some(vec![2, 5, 7])
    );
    assert_eq!(
        turns(Terms::NONE.ends_move(at(1)), 3.0),
        Some(vec![1, 4, 7])
    );
    assert_eq!(turns(Terms::NONE.dearer(at(4), 3.0), 3.0), None);
}

#[test]
fn a_limit_holds_for_every_algorithm_and_a_bad_one_is_refused() {
    let maze = picture("S33G", Layout::SQUARE4);
    let map = Navigator::new(maze.grid);
    for algorithm in [Algorithm::Auto, Algorithm::Bfs, Algorithm::Dfs] {
        let failure = |limit| {
            let goal = Goal {
                limit: Some(limit),
                ..Goal::any_of(maze.goals.clone())
            };
            Searcher::default()
                .seek(&map, algorithm, Pos::new(0, 0), &goal)
                .failure
        };
        assert_eq!([7.0, f32::INFINITY].map(failure), [None; 2]);
        assert_eq!(failure(6.9), Some(NoPath::OverLimit));
        assert_eq!([-1.0, f32::NAN].map(failure), [Some(NoPath::BadCost); 2]);
    }
}
