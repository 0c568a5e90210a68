//! Each question over random floors, links and edits, against the `pathfinding` crate on the flattened graph.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Diagonals, Pos};
use bevy_tilenav::prelude::*;
use pathfinding::prelude::{bfs_reach, dijkstra_all};
use proptest::prelude::*;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{AIR, RAMP, STAIRS, stacking_rules};
use crate::support::game::{Game, MAP_TYPES, WALL};
use crate::support::model::Model;
use crate::support::{assert_close, seeded};

/// More than a block each way.
const SIDE: u32 = 18;
const FLOORS: usize = 4;
/// The oracle's unit of cost.
const ONE: u64 = 1_000_000_000;

type Place = (usize, Pos);

struct Link {
    entity: Entity,
    from: Place,
    to: Place,
    cost: u64,
}

struct Keep {
    game: Game,
    maps: [Entity; FLOORS],
    textures: BTreeMap<Place, u32>,
    links: Vec<Link>,
    palette: &'static [u32],
}

fn any_place(rng: &mut Pcg64) -> Place {
    (
        rng.random_range(0..FLOORS),
        Pos::new(rng.random_range(0..SIDE), rng.random_range(0..SIDE)),
    )
}

impl Keep {
    fn random(rng: &mut Pcg64) -> Self {
        let palettes: [&[u32]; 3] = [
            &[1, 1, 1, 1, WALL],
            &[1, 2, 5, 1, WALL, AIR],
            &[1, 1, 3, WALL, WALL],
        ];
        let (mut game, palette) = (Game::at_60(), *palettes.choose(rng).unwrap());
        let map_type = *[MAP_TYPES[0], *MAP_TYPES.choose(rng).unwrap()]
            .choose(rng)
            .unwrap();
        let rules = match map_type {
            TilemapType::Hexagon(_) => stacking_rules(),
            _ => stacking_rules().diagonals(
                *[Diagonals::Never, Diagonals::AvoidCorners]
                    .choose(rng)
                    .unwrap(),
            ),
        };
        let tiles = NavTiles::new(map_type, UVec2::splat(SIDE), Vec2::splat(16.0));
        let maps = [(); FLOORS].map(|()| game.spawn((tiles.clone(), rules.clone())));
        game.spawn(NavFloors::new(maps));
        let mut keep = Self {
            game,
            maps,
            textures: BTreeMap::new(),
            links: Vec::new(),
            palette,
        };
        for (floor, nth) in
            (0..FLOORS).flat_map(|floor| (0..SIDE * SIDE).map(move |nth| (floor, nth)))
        {
            keep.lay(
                (floor, Pos::new(nth % SIDE, nth / SIDE)),
                *palette.choose(rng).unwrap(),
            );
        }
        (0..60).for_each(|_| keep.edit(rng));
        keep
    }

    fn lay(&mut self, place: Place, texture: u32) {
        self.game
            .set_tile(self.maps[place.0], place.1.into(), texture);
        self.textures.insert(place, texture);
    }

    fn on(&self, (floor, pos): Place) -> (Entity, TilePos) {
        (self.maps[floor], pos.into())
    }

    fn place(&self, (map, tile): (Entity, TilePos)) -> Place {
        (
            self.maps.iter().position(|&it| it == map).unwrap(),
            tile.into(),
        )
    }

    fn edit(&mut self, rng: &mut Pcg64) {
        let (floor, pos) = any_place(rng);
        match rng.random_range(0..10) {
            0 | 1 => (floor..FLOORS)
                .take(2)
                .for_each(|it| self.lay((it, pos), STAIRS)),
            2 => self.lay((floor, pos), *[RAMP, AIR].choose(rng).unwrap()),
            3 => {
                let (from, to, halves) = ((floor, pos), any_place(rng), rng.random_range(1..20));
                let link = NavLink::between(self.on(from), self.on(to))
                    .cost(halves as f32 / 2.0)
                    .one_way();
                let entity = self.game.spawn(link);
                self.links.push(Link {
                    entity,
                    from,
                    to,
                    cost: halves * ONE / 2,
                });
            }
            4 if !self.links.is_empty() => self.game.despawn(self.links.remove(0).entity),
            5 => {
                let openings = self.textures.iter().filter(|it| *it.1 >= STAIRS);
                let place = openings.choose(rng).map_or((floor, pos), |it| *it.0);
                self.lay(place, *[1, WALL].choose(rng).unwrap());
            }
            _ => self.lay((floor, pos), *self.palette.choose(rng).unwrap()),
        }
    }

    fn flatten(&self, profile: &'static str) -> Flattened {
        let models = self.maps.map(|map| {
            Model::of(
                self.game
                    .get::<NavGraph>(map)
                    .navigator_for(profile)
                    .unwrap()
                    .grid(),
            )
        });
        let mut ways = Vec::from_iter(self.links.iter().map(|it| (it.from, it.to, it.cost)));
        for (&(floor, pos), &texture) in self.textures.iter().filter(|it| it.0.0 + 1 < FLOORS) {
            let above = self.textures[&(floor + 1, pos)];
            let mut tops = if texture == RAMP {
                models[floor].sides(pos)
            } else {
                Vec::new()
            };
            tops.extend(
                ([texture, above] == [STAIRS; 2] || (above == AIR && profile == "bat"))
                    .then_some(pos),
            );
            for (from, to) in tops.into_iter().flat_map(|top| {
                [
                    ((floor, pos), (floor + 1, top)),
                    ((floor + 1, top), (floor, pos)),
                ]
            }) {
                ways.extend(
                    models[to.0]
                        .costs
                        .get(&to.1)
                        .map(|&cost| (from, to, cost as u64 * ONE)),
                );
            }
        }
        let mut edges = BTreeMap::<Place, Vec<_>>::new();
        for (floor, model) in models.iter().enumerate() {
            for &pos in model.costs.keys() {
                edges.insert(
                    (floor, pos),
                    model
                        .whole_steps(pos)
                        .into_iter()
                        .map(|(to, cost)| ((floor, to), cost))
                        .collect(),
                );
            }
        }
        ways.retain(|(from, to, _)| edges.contains_key(from) && edges.contains_key(to));
        ways.into_iter()
            .for_each(|(from, to, cost)| edges.entry(from).or_default().push((to, cost)));
        Flattened(edges)
    }
}

/// The edges from each open tile.
struct Flattened(BTreeMap<Place, Vec<(Place, u64)>>);

impl Flattened {
    fn any(&self, rng: &mut Pcg64) -> Place {
        *self.0.keys().choose(rng).unwrap()
    }

    fn costs_from(&self, start: Place) -> BTreeMap<Place, f64> {
        let reached = dijkstra_all(&start, |it| self.0[it].clone()).into_iter();
        reached
            .map(|(place, (_, cost))| (place, cost as f64 / ONE as f64))
            .chain([(start, 0.0)])
            .collect()
    }

    fn reaches_without(&self, [from, to, blocked]: [Place; 3]) -> bool {
        bfs_reach(from, |it| {
            self.0[it]
                .iter()
                .map(|edge| edge.0)
                .filter(|&it| it != blocked)
        })
        .any(|it| it == to)
    }
}

#[track_caller]
fn assert_same(ours: Option<f32>, theirs: Option<f64>) {
    assert_eq!(ours.is_some(), theirs.is_some(), "{ours:?} {theirs:?}");
    ours.into_iter()
        .zip(theirs)
        .for_each(|(ours, theirs)| assert_close(ours, theirs));
}

fn check_routes(keep: &mut Keep, (flat, profile): (&Flattened, &str), rng: &mut Pcg64) {
    let (from, to) = (flat.any(rng), flat.any(rng));
    let (costs, (map, start), (far, goal)) = (flat.costs_from(from), keep.on(from), keep.on(to));
    let (on, order) = ((map, profile), Destination::from(goal).on(far));
    let route = keep
        .game
        .ask(|ask| ask.route(on, start, order.clone()))
        .ok();
    assert_same(route.as_ref().map(NavRoute::cost), costs.get(&to).copied());
    for place in (0..12).map(|_| flat.any(rng)) {
        let end = keep.on(place);
        assert_eq!(
            keep.game.ask(|ask| ask.reaches_across(on, start, end)),
            costs.contains_key(&place)
        );
    }
    if let (Some(route), true) = (route, from != to) {
        let seals = keep
            .game
            .ask(|ask| ask.seals_across(on, start, order.clone()))
            .unwrap();
        let passed = route.places().skip(1).map(|it| keep.place(it));
        assert_eq!(
            BTreeSet::from_iter(seals.into_iter().map(|it| keep.place(it))),
            passed
                .filter(|&it| !flat.reaches_without([from, to, it]))
                .collect()
        );
    }

    let budget = rng.random_range(0..30) as f32 + 0.013;
    let range = keep
        .game
        .ask(|ask| ask.range(on, start, budget, &Terms::NONE))
        .unwrap();
    assert_eq!(
        range.places().count(),
        costs
            .values()
            .filter(|&&it| it <= f64::from(budget))
            .count()
    );
    for (map, tile, cost) in range.places() {
        assert_close(cost, costs[&keep.place((map, tile))]);
        assert_close(
            range.route(map, tile).unwrap().cost(),
            costs[&keep.place((map, tile))],
        );
    }
}

fn check_choices(keep: &mut Keep, (flat, profile): (&Flattened, &str), rng: &mut Pcg64) {
    let places = Vec::from_iter((0..*[3, 300].choose(rng).unwrap()).map(|_| flat.any(rng)));
    let items = Vec::from_iter(
        places
            .iter()
            .map(|&it| keep.game.item(keep.maps[it.0], it.1.into())),
    );
    keep.game.update();
    let squad = [flat.any(rng), flat.any(rng)];
    let ([first, second], on) = (
        squad.map(|it| flat.costs_from(it)),
        squad.map(|it| keep.on(it)),
    );
    let nearest = places
        .iter()
        .filter_map(|it| first.get(it).copied())
        .reduce(f64::min);
    for order in [
        Destination::nearest_entity(items.clone()),
        Destination::nearest_tagged("item"),
    ] {
        let route = keep
            .game
            .ask(|ask| ask.route((on[0].0, profile), on[0].1, order.clone()));
        assert_same(route.ok().map(|it| it.cost()), nearest);
    }

    let few = &places[..3];
    let pairs = few
        .iter()
        .flat_map(|a| few.iter().filter(move |&b| b != a).map(move |b| (a, b)));
    if let Some(least) = pairs
        .filter_map(|(a, b)| Some(first.get(a)? + second.get(b)?))
        .reduce(f64::min)
    {
        let order = Destination::nearest_entity(items[..3].to_vec());
        let given = keep
            .game
            .ask(|ask| ask.spread_across((on[0].0, profile), on, order.clone()))
            .unwrap();
        let [a, b] = [0, 1].map(|nth| keep.place(given[nth].unwrap()));
        assert_ne!(a, b);
        assert_close((first[&a] + second[&b]) as f32, least);
    }
    items.into_iter().for_each(|it| keep.game.despawn(it));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_question_equals_that_of_the_flattened_graph(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let (mut keep, profile) = (Keep::random(rng), *["", "", "bat"].choose(rng).unwrap());
        // The field lives through the edits.
        let goal = any_place(rng);
        let field = NavField::new(keep.maps[goal.0], TilePos::from(goal.1));
        let field = keep.game.spawn((field, NavProfile::new(profile)));
        for _ in 0..8 {
            (0..rng.random_range(1..8)).for_each(|_| keep.edit(rng));
            // Landmarks may be stale or ready.
            keep.game.frames(*[1, 1, 40].choose(rng).unwrap());
            let flat = keep.flatten(profile);
            (0..3).for_each(|_| check_routes(&mut keep, (&flat, profile), rng));
            check_choices(&mut keep, (&flat, profile), rng);
            for from in (0..8).map(|_| flat.any(rng)) {
                let at = keep.on(from);
                let distance = keep.game.ask(|ask| ask.distance_across(field, at));
                assert_same(distance.ok(), flat.costs_from(from).get(&goal).copied());
            }
        }
    }
}
