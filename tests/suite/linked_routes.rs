//! Routes over random linked maps, against the `pathfinding` crate.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Diagonals, Pos};
use bevy_tilenav::prelude::*;
use pathfinding::prelude::{bfs, dijkstra_all};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, MAP_TYPES, WALL, rules};
use crate::support::model::Model;
use crate::support::{assert_close, seeded};

const SIDE: u32 = 12;
const MAPS: usize = 6;
const PROFILES: [&str; 3] = ["", "guard", "wide"];

/// The oracle's unit of cost.
const ONE: u64 = 1_000_000_000;

/// A map's index and a tile.
type Place = (usize, Pos);

struct Way {
    to: Place,
    cost: u64,
    only_for: Option<&'static str>,
}

struct Estate {
    game: Game,
    maps: [Entity; MAPS],
    ways: BTreeMap<Place, Vec<Way>>,
}

impl Estate {
    /// Maps in three columns and two rows, with some of their seams, and links anywhere.
    fn random(rng: &mut Pcg64) -> Self {
        let mut game = Game::at_60();
        let style = |rng: &mut Pcg64| {
            let palettes = [".", "........#", "....24#", "222222222.", "..#"];
            (
                *[MAP_TYPES[0], *MAP_TYPES.choose(rng).unwrap()]
                    .choose(rng)
                    .unwrap(),
                *[Diagonals::Never, Diagonals::AvoidCorners]
                    .choose(rng)
                    .unwrap(),
                palettes.choose(rng).unwrap().as_bytes(),
            )
        };
        let (usual, odd_share) = (style(rng), *[0.0, 0.2, 1.0].choose(rng).unwrap());
        let maps = [(); MAPS].map(|()| {
            let is_odd = rng.random_bool(odd_share);
            let (map_type, diagonals, palette) = if is_odd { style(rng) } else { usual };
            let mut row =
                || String::from_iter((0..SIDE).map(|_| *palette.choose(rng).unwrap() as char));
            let rows = Vec::from_iter((0..SIDE).map(|_| row())).join("/");
            let rules = match map_type {
                TilemapType::Hexagon(_) => rules(),
                _ => rules().diagonals(diagonals),
            };
            let rules = rules.profile("guard", Profile::default());
            game.map_of(
                map_type,
                &rows,
                rules.profile("wide", Profile::default().size(2)),
            )
        });
        let mut estate = Self {
            game,
            maps,
            ways: BTreeMap::new(),
        };
        let seam_share = *[0.0, 0.7, 1.0].choose(rng).unwrap();
        for (map, is_across) in (0..MAPS).flat_map(|map| [(map, true), (map, false)]) {
            let far = if is_across {
                map / 3 * 3 + (map + 1) % 3
            } else {
                (map + 3) % MAPS
            };
            // Some seams lead round the back of the world.
            if !rng.random_bool(if far > map {
                seam_share
            } else {
                seam_share / 4.0
            }) {
                continue;
            }
            let (cost, is_one_way) = (rng.random_range(1..4), rng.random_bool(0.15));
            let edge = SIDE - rng.random_range(1..3);
            for along in 0..SIDE {
                let at = |across| {
                    if is_across {
                        Pos::new(across, along)
                    } else {
                        Pos::new(along, across)
                    }
                };
                estate.link((map, at(edge)), (far, at(0)), cost, is_one_way, None);
            }
        }
        for _ in 0..*[0, 3, 12, 60].choose(rng).unwrap() {
            let only_for = *[None, None, Some("guard"), Some("wide")]
                .choose(rng)
                .unwrap();
            let (from, to) = (any_place(rng), any_place(rng));
            estate.link(from, to, rng.random_range(1..20), rng.random(), only_for);
        }
        // Landmarks may be missing, partly built or ready.
        estate.game.frames(*[1, 12].choose(rng).unwrap());
        estate
    }

    /// The cost is in halves.
    fn link(
        &mut self,
        a: Place,
        b: Place,
        cost: u64,
        is_one_way: bool,
        only_for: Option<&'static str>,
    ) {
        let [near, far] = [a, b].map(|(map, pos)| (self.maps[map], pos.into()));
        let mut link = NavLink::between(near, far).cost(cost as f32 / 2.0);
        if let Some(profile) = only_for {
            link = link.only_for(profile);
        }
        self.game
            .spawn(if is_one_way { link.one_way() } else { link });
        for (from, to) in [(a, b), (b, a)]
            .into_iter()
            .take(2 - usize::from(is_one_way))
        {
            let cost = cost * ONE / 2;
            self.ways
                .entry(from)
                .or_default()
                .push(Way { to, cost, only_for });
        }
    }

    fn models(&self, profile: &str) -> [Model; MAPS] {
        let navigator = |map| {
            self.game
                .get::<NavGraph>(map)
                .navigator_for(profile)
                .unwrap()
        };
        self.maps.map(|map| Model::of(navigator(map).grid()))
    }
}

fn any_place(rng: &mut Pcg64) -> Place {
    let pos = Pos::new(rng.random_range(0..SIDE), rng.random_range(0..SIDE));
    (rng.random_range(0..MAPS), pos)
}

#[derive(Debug, Default)]
struct Question {
    profile: &'static str,
    from: Place,
    map: usize,
    targets: Vec<Pos>,
    is_beside: bool,
    within: u32,
    or_closest: bool,
    limit: Option<f32>,
    blocked: Vec<Pos>,
    dearer: Vec<Pos>,
    no_stopping: Vec<Pos>,
    ends_move: Vec<Pos>,
}

impl Question {
    fn random(rng: &mut Pcg64) -> Self {
        let (from, other) = (any_place(rng), any_place(rng).0);
        let mut tiles = |most: usize| {
            let tiles = (0..rng.random_range(1..=most)).map(|_| any_place(rng).1);
            Vec::from_iter(tiles.filter(|&pos| pos != from.1))
        };
        let (mut targets, terms) = (tiles(3), [(); 4].map(|()| tiles(16)));
        targets.resize(
            if rng.random() {
                1
            } else {
                targets.len().max(1)
            },
            from.1,
        );
        let mut question = Self {
            profile: PROFILES.choose(rng).unwrap(),
            from,
            map: if rng.random_bool(0.3) { from.0 } else { other },
            targets,
            or_closest: rng.random_bool(0.3),
            limit: rng
                .random_bool(0.25)
                .then(|| rng.random_range(0..50) as f32 + 0.25),
            ..Self::default()
        };
        // The model knows no footprints.
        if question.profile != "wide" {
            match rng.random_range(0..6) {
                0 => question.is_beside = true,
                1 => question.within = *[1, 3, 8].choose(rng).unwrap(),
                _ => {}
            }
            if rng.random_bool(0.4) {
                [
                    question.blocked,
                    question.dearer,
                    question.no_stopping,
                    question.ends_move,
                ] = terms;
            }
        }
        question
    }

    fn destination(&self, estate: &Estate) -> Destination {
        let terms = (Terms::default().blocked(self.blocked.clone()))
            .dearer(self.dearer.clone(), 3.0)
            .no_stopping(self.no_stopping.clone())
            .ends_move(self.ends_move.clone());
        let to = Destination::nearest(self.targets.iter().map(|&pos| pos.into()));
        let mut to = to.on(estate.maps[self.map]).under(terms);
        if self.is_beside {
            to = to.beside();
        }
        if self.within > 0 {
            to = to.within(self.within);
        }
        if self.or_closest {
            to = to.or_closest();
        }
        self.limit.into_iter().fold(to, Destination::limit)
    }
}

/// A question's graph: the maps as its profile finds them, under its terms.
struct Oracle<'a> {
    question: &'a Question,
    ways: &'a BTreeMap<Place, Vec<Way>>,
    models: [Model; MAPS],
    /// The tiles that are as near to a target as it asks.
    ends: Vec<Pos>,
}

impl<'a> Oracle<'a> {
    fn new(estate: &'a Estate, question: &'a Question) -> Self {
        let mut models = estate.models(question.profile);
        let (model, mut ends) = (&models[question.map], question.targets.clone());
        if question.is_beside {
            ends = Vec::from_iter(ends.iter().flat_map(|&pos| model.steps(pos)).map(|it| it.0));
        }
        let bare = model.bare();
        for _ in 0..question.within {
            let next = Vec::from_iter(ends.iter().flat_map(|&pos| bare.steps(pos)));
            ends.extend(next.into_iter().map(|it| it.0));
            ends.sort_unstable();
            ends.dedup();
        }
        models[question.map].costs.retain(|pos, cost| {
            *cost += 3.0 * f32::from(question.dearer.contains(pos));
            !question.blocked.contains(pos)
        });
        Self {
            question,
            ways: &estate.ways,
            models,
            ends,
        }
    }

    fn is_open(&self, (map, pos): Place) -> bool {
        self.models[map].costs.contains_key(&pos)
    }

    fn edges(&self, from: Place) -> Vec<(Place, u64)> {
        let question = self.question;
        let has = |term: &[Pos], (map, pos): Place| map == question.map && term.contains(&pos);
        if has(&question.ends_move, from) {
            return Vec::new();
        }
        let steps = self.models[from.0].whole_steps(from.1).into_iter();
        let links = (self.ways.get(&from).into_iter().flatten())
            .filter(|way| {
                self.is_open(way.to) && way.only_for.is_none_or(|it| it == question.profile)
            })
            .map(|way| {
                (
                    way.to,
                    way.cost + 3 * ONE * u64::from(has(&question.dearer, way.to)),
                )
            });
        steps
            .map(|(pos, cost)| ((from.0, pos), cost))
            .chain(links)
            .collect()
    }

    /// The cost of the answer and whether it is partial, and the tiles on which it may end.
    fn answer(&self) -> Option<(f64, bool, Vec<Pos>)> {
        let (question, bare) = (self.question, self.models[self.question.map].bare());
        let reached = dijkstra_all(&question.from, |&from| self.edges(from)).into_iter();
        let reached = reached
            .map(|(place, (_, cost))| (place, cost))
            .chain([(question.from, 0)]);
        let limit = question
            .limit
            .map_or(u64::MAX, |it| (f64::from(it) * ONE as f64) as u64);
        let stops = Vec::from_iter(reached.filter_map(|((map, pos), cost)| {
            (map == question.map && cost <= limit && !question.no_stopping.contains(&pos))
                .then_some((pos, cost))
        }));
        let shortfall = |pos: Pos| match self.ends.contains(&pos) {
            true => Some(0),
            false if question.or_closest => bfs(
                &pos,
                |&pos| bare.sides(pos),
                |pos| question.targets.contains(pos),
            )
            .map(|it| it.len()),
            false => None,
        };
        let ranked = stops
            .iter()
            .filter_map(|&(pos, cost)| Some((shortfall(pos)?, cost, pos)));
        let ranked = Vec::from_iter(ranked);
        let &(steps, cost, _) = ranked.iter().min()?;
        let as_close = ranked.iter().filter(|it| it.0 == steps).map(|it| it.2);
        Some((cost as f64 / ONE as f64, steps > 0, as_close.collect()))
    }

    /// Panics if a step is not legal.
    fn walk(&self, route: &[Place]) -> f64 {
        let step = |&[from, to]: &[Place; 2]| {
            let edges = self.edges(from).into_iter().filter(|edge| edge.0 == to);
            edges.map(|edge| edge.1).min().expect("a legal step")
        };
        route.array_windows().map(step).sum::<u64>() as f64 / ONE as f64
    }
}

/// The cost in each agent's first `PathFound`.
#[derive(Resource, Default)]
struct FirstCosts(BTreeMap<Entity, f32>);

fn note_cost(found: On<PathFound>, mut costs: ResMut<FirstCosts>) {
    costs.0.entry(found.entity).or_insert(found.cost);
}

/// An agent that stands on the start, and asks the question.
fn asker(estate: &mut Estate, question: &Question, algorithm: Algorithm) -> Entity {
    let (map, from) = (estate.maps[question.from.0], question.from.1.into());
    let at = estate
        .game
        .ask(|ask| ask.position_of((map, question.profile), from));
    let bundle = (
        Transform::from_translation(at.unwrap().extend(0.0)),
        NavAgent(map),
        FollowPath::tiles_per_second(0.0),
        NavProfile::new(question.profile),
        NavAlgorithm(algorithm),
        question.destination(estate),
    );
    estate.game.spawn(bundle)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_route_is_legal_and_cheapest_under_any_options(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut estate = Estate::random(rng);
        estate.game.init_resource::<FirstCosts>().add_observer(note_cost);
        for nth in 0..24 {
            let question = Question::random(rng);
            let (to, maps, from) = (question.destination(&estate), estate.maps, question.from);
            let route = estate.game.ask(|ask| ask.route((maps[from.0], question.profile), from.1.into(), to.clone()));
            let oracle = Oracle::new(&estate, &question);
            if !oracle.is_open(from) {
                continue;
            }
            let answer = oracle.answer();
            prop_assert_eq!(route.is_ok(), answer.is_some(), "{:?} {:?}", question, route);
            let (Ok(route), Some((cost, is_partial, ends))) = (route, answer) else { continue };
            let places = Vec::from_iter(route.iter().flat_map(|(map, path)| {
                let map = maps.iter().position(|it| it == map).unwrap();
                path.tiles().iter().map(move |&tile| (map, Pos::from(tile)))
            }));
            let end = places[places.len() - 1];
            prop_assert!(places[0] == from && end.0 == question.map && ends.contains(&end.1), "{:?}", question);
            prop_assert_eq!(route[route.len() - 1].1.is_partial(), is_partial);
            assert_close(oracle.walk(&places), cost);

            // A search that pauses finds the same, with either heuristic or with none.
            if nth % 4 == 0 {
                estate.game.insert_resource(NavBudget { work: 200, searches: 1 });
                let algorithm = *[Algorithm::Auto, Algorithm::AStar, Algorithm::Dijkstra].choose(rng).unwrap();
                let agent = asker(&mut estate, &question, algorithm);
                let found = (0..200).find_map(|_| {
                    estate.game.update();
                    estate.game.world().resource::<FirstCosts>().0.get(&agent).copied()
                });
                assert_close(found.unwrap(), cost);
                estate.game.edit(agent).despawn();
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_search_goes_on_past_edits_and_its_route_ends_up_cheapest(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut estate = Estate::random(rng);
        let (from, (map, target)) = (any_place(rng), any_place(rng));
        let question = Question { from, map, targets: vec![target], ..Question::default() };
        let agent = asker(&mut estate, &question, Algorithm::Auto);
        estate.game.insert_resource(NavBudget { work: 100, searches: 1 });
        for _ in 0..40 {
            let (map, pos) = any_place(rng);
            if (map, pos) != from {
                estate.game.paint(estate.maps[map], pos.into(), *[WALL, 1, 1, 3].choose(rng).unwrap());
            }
            if rng.random_bool(0.1) {
                estate.link(any_place(rng), any_place(rng), 4, false, None);
            }
            estate.game.update();
        }
        estate.game.insert_resource(NavBudget::default());
        estate.game.frames(60);
        let oracle = Oracle::new(&estate, &question);
        let (is_open, answer) = (oracle.is_open(from), oracle.answer());
        if is_open {
            prop_assert_eq!(matches!(estate.game.status(agent), NavStatus::Failed(_)), answer.is_none());
        }
        // One that has entered a link where it stands takes no shortcut.
        if let Some((cost, ..)) = answer.filter(|_| is_open && !estate.ways.contains_key(&from)) {
            // It takes a frame for each unit of cost.
            estate.game.set_speed(agent, 60.0);
            let frames = estate.game.until_arrived(agent) as f64;
            prop_assert!(frames <= cost + 1.01, "{} {}", frames, cost);
        }
    }
}
