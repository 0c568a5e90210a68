//! Several ways of getting about one map.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Diagonals, Layout, Pos};
use bevy_tilenav::prelude::*;
use pathfinding::prelude::dijkstra;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, MAP_TYPES, WALL, rules, tile};
use crate::support::model::Model;
use crate::support::{assert_close, seeded};

const WATER: u32 = 9;

fn cost(game: &mut Game, on: (Entity, &str), from: TilePos, to: TilePos) -> Result<f32, NavError> {
    game.ask(|ask| Ok(ask.path(on, from, to)?.cost()))
}

#[test]
fn a_walker_goes_round_the_water_that_a_flyer_crosses() {
    let mut game = Game::new();
    let rules = rules()
        .block(WATER)
        .profile("flyer", Profile::default().cost(.., 1.0));
    let map = game.map_of(TilemapType::Square, "S9G/...", rules);
    let costs =
        ["", "flyer", "flier"].map(|name| cost(&mut game, (map, name), tile(0, 0), tile(2, 0)));
    assert_eq!(costs, [Ok(4.0), Ok(2.0), Err(NavError::NoSuchProfile)]);
}

#[test]
fn a_door_and_a_ladder_are_for_some_only() {
    let mut game = Game::new();
    let rules = rules()
        .profile("guard", Profile::default())
        .profile("thief", Profile::default());
    let map = game.map_of(TilemapType::Square, "S.G", rules);
    game.spawn((
        NavObstacle::new(map).passable_by("guard"),
        Transform::from_xyz(16.0, 0.0, 0.0),
    ));
    game.spawn(
        NavLink::new(map, tile(0, 0), tile(2, 0))
            .cost(7.0)
            .only_for("thief"),
    );
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.update();
    let costs = ["", "guard", "thief"]
        .map(|name| cost(&mut game, (map, name), tile(0, 0), tile(2, 0)).ok());
    assert_eq!(costs, [None, Some(2.0), Some(7.0)]);
    game.edit(agent).insert(NavProfile::new("guard"));
    game.until_arrived(agent);
}

#[test]
fn a_big_agent_takes_the_wide_way_with_its_middle_on_its_footprint() {
    let mut game = Game::new();
    let rules = rules().profile("big", Profile::default().size(2));
    let map = game.map_of(
        TilemapType::Square,
        "...#.../......./...#.../......./.......",
        rules,
    );
    let costs = ["", "big"].map(|name| cost(&mut game, (map, name), tile(0, 0), tile(5, 0)));
    assert_eq!(costs, [Ok(7.0), Ok(11.0)]);
    let seals = game
        .ask(|ask| ask.seals((map, "big"), tile(0, 0), tile(5, 0)))
        .unwrap();
    assert!(
        seals.contains(&tile(3, 3)) && seals.contains(&tile(3, 4)) && !seals.contains(&tile(3, 1))
    );

    let agent = game.agent(map, tile(0, 0), Destination::tile(3, 2).beside());
    game.edit(agent)
        .insert((NavProfile::new("big"), Transform::from_xyz(8.0, 8.0, 0.0)));
    game.until_arrived(agent);
    assert_eq!(game.position(agent), vec2(24.0, 24.0));
}

/// The cheapest path for a block of tiles, each of which must be able to take each step.
fn wide_cost(model: &Model, footprint: &[(i32, i32)], from: Pos, to: Pos) -> Option<f64> {
    let under = |pos: Pos| {
        footprint
            .iter()
            .map(|&by| model.shift(pos, by))
            .collect::<Option<Vec<Pos>>>()
    };
    let fits = |tiles: &Vec<Pos>| {
        let walled = tiles
            .iter()
            .any(|&a| tiles.iter().any(|&b| model.walls.contains(&(a, b))));
        !walled && tiles.iter().all(|pos| model.costs.contains_key(pos))
    };
    let step = |pos: Pos, next: Pos| {
        let (old, new) = (under(pos)?, under(next).filter(fits)?);
        let (mut ground, mut toll) = (0.0_f32, 0.0_f32);
        for step in old.into_iter().zip(new) {
            ground = ground.max(model.costs[&step.1]);
            toll = toll.max(if model.walls.contains(&step) {
                f32::INFINITY
            } else {
                model.tolls.get(&step).copied().unwrap_or(0.0)
            });
        }
        toll.is_finite()
            .then_some((next, ((ground + toll) * 100.0).round() as u64))
    };
    let steps = |&pos: &Pos| {
        let links = model
            .links
            .iter()
            .filter(|((from, to), _)| *from == pos && under(*to).is_some_and(|tiles| fits(&tiles)));
        let links = links.map(|(&(_, to), &cost)| (to, (cost * 100.0).round() as u64));
        Vec::from_iter(
            model
                .sides(pos)
                .into_iter()
                .filter_map(|next| step(pos, next))
                .chain(links),
        )
    };
    under(from).filter(fits)?;
    Some(
        dijkstra(&from, steps, |&pos| pos == to)
            .map_or(f64::INFINITY, |found| found.1 as f64 / 100.0),
    )
}

/// Makes the tiles and links of a map match a model whose costs are textures.
fn mirror(
    game: &mut Game,
    map: Entity,
    map_type: TilemapType,
    model: &Model,
    tiles: &[Entity],
    links: &mut Vec<Entity>,
) {
    for (pos, &entity) in model.positions().into_iter().zip(tiles) {
        let (mut walls, mut exits) = (Sides::NONE, NavExits::default());
        for by in [-1, 0, 1]
            .into_iter()
            .flat_map(|dx| [-1, 0, 1].map(|dy| (dx, dy)))
        {
            let (here, there) = (
                tile(pos.x + 2, pos.y + 2),
                tile(
                    (pos.x + 2).wrapping_add_signed(by.0),
                    (pos.y + 2).wrapping_add_signed(by.1),
                ),
            );
            let Some((side, other)) =
                Sides::between(map_type, here, there).zip(model.shift(pos, by))
            else {
                continue;
            };
            walls |= if model.walls.contains(&(pos, other)) && pos < other {
                side
            } else {
                Sides::NONE
            };
            exits = match model.tolls.get(&(pos, other)) {
                Some(&f32::INFINITY) => exits.barred(side),
                toll => exits.toll(side, toll.copied().unwrap_or(0.0)),
            };
        }
        let texture = TileTextureIndex(model.costs.get(&pos).map_or(WALL, |&cost| cost as u32));
        game.edit(entity).insert((texture, NavWalls(walls), exits));
    }
    links.drain(..).for_each(|link| game.edit(link).despawn());
    for (&(from, to), &cost) in &model.links {
        links.push(
            game.spawn(
                NavLink::new(map, from.into(), to.into())
                    .cost(cost)
                    .one_way(),
            ),
        );
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn each_profile_agrees_with_the_oracle_after_edits(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let diagonals = *[Diagonals::Never, Diagonals::AvoidCorners].choose(rng).unwrap();
        let (square, staggered) = (Layout::Square(diagonals), Layout::Staggered(diagonals));
        let layouts = [square, square, staggered, Layout::Axial, Layout::OddR, Layout::EvenR, Layout::Axial, Layout::OddQ, Layout::EvenQ];
        for (map_type, layout) in MAP_TYPES.into_iter().zip(layouts) {
            let has_whole_costs = |model: &Model| model.palette.iter().all(|cost| cost.fract() == 0.0);
            let mut model = std::iter::repeat_with(|| Model::irregular(rng, layout, 10)).find(has_whole_costs).unwrap();
            let rules = (rules().diagonals(diagonals).wrap(model.wrap))
                .profile("rider", Profile::default().block(7).cost(1, 0.5).cost(WALL, 3.0))
                .profile("bird", Profile::default().flying())
                .profile("big", Profile::default().size(2));
            let (mut game, mut links) = (Game::new(), Vec::new());
            let map = game.tilemap(map_type, model.width, model.height);
            let tiles = Vec::from_iter(model.positions().into_iter().map(|pos| game.lay(map, pos.into(), 1)));
            game.edit(map).insert(rules);
            for _ in 0..6 {
                (0..rng.random_range(1..6)).for_each(|_| _ = model.random_edit(rng));
                mirror(&mut game, map, map_type, &model, &tiles, &mut links);
                game.frames(2);

                let (mut rider, mut bird) = (model.clone(), model.clone());
                let priced = |pos| match model.costs.get(&pos).copied() {
                    Some(7.0) => None,
                    Some(1.0) => Some((pos, 0.5)),
                    cost => Some((pos, cost.unwrap_or(3.0))),
                };
                rider.costs = model.positions().into_iter().filter_map(priced).collect();
                (bird.walls, bird.tolls) = default();
                for (from, to) in [(); 3].map(|()| (model.any_pos(rng), model.any_pos(rng))) {
                    let mut expected = Vec::from([("", &model), ("rider", &rider), ("bird", &bird)].map(|(name, model)| (name, model.cheapest(from, &[to]))));
                    let footprint: &[_] = match layout {
                        Layout::SQUARE4 => &[(0, 0), (1, 0), (0, 1), (1, 1)],
                        Layout::Axial => &[(0, 0), (1, 0), (0, 1)],
                        _ => &[],
                    };
                    let wide = (!footprint.is_empty()).then(|| wide_cost(&model, footprint, from, to)).flatten();
                    expected.extend(wide.map(|cost| ("big", cost.is_finite().then_some(cost))));
                    for (name, expected) in expected {
                        let found = cost(&mut game, (map, name), from.into(), to.into()).ok();
                        prop_assert_eq!(found.is_some(), expected.is_some(), "{}", name);
                        assert_close(found.unwrap_or(0.0), expected.unwrap_or(0.0));
                    }
                }
                let graph = game.get::<NavGraph>(map);
                let big = graph.navigator_for("big").unwrap().grid();
                prop_assert!(*big == graph.navigator().unwrap().grid().widened(big.footprint()));
            }
        }
    }
}

#[test]
fn a_toll_or_a_barred_side_can_be_for_some_profiles_only() {
    let mut game = Game::new();
    let rules = NavMap::default()
        .profile("ship", Profile::default())
        .profile("giant", Profile::default().size(2))
        .profile("bird", Profile::default().flying());
    let map = game.map_of(TilemapType::Square, "..../....", rules);
    let exits = NavExits::default;
    for (exits, expected) in [
        (
            exits().toll_for("", Sides::EAST, 3.0),
            [Some(5.0), Some(2.0), Some(2.0), Some(2.0)],
        ),
        (
            exits()
                .toll(Sides::EAST, 1.0)
                .toll_for("giant", Sides::EAST, 2.0)
                .barred_for("ship", Sides::EAST),
            [Some(3.0), None, Some(6.0), Some(2.0)],
        ),
        (
            exits().barred_for("bird", Sides::EAST),
            [Some(2.0), Some(2.0), Some(2.0), None],
        ),
    ] {
        for y in 0..2 {
            game.tile_mut(map, tile(1, y)).insert(exits.clone());
        }
        game.update();
        let cost = |profile| {
            game.ask(|ask| {
                Some(
                    ask.path((map, profile), tile(0, 0), tile(2, 0))
                        .ok()?
                        .cost(),
                )
            })
        };
        assert_eq!(
            ["", "ship", "giant", "bird"].map(cost),
            expected,
            "{exits:?}"
        );
    }
    game.tile_mut(map, tile(0, 0))
        .insert(exits().barred_for("shpi", Sides::EAST));
    game.update();
    assert!(game.problems(map)[0].contains(r#""shpi""#));
}
