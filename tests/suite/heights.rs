//! Tiles that lie at different heights.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Diagonals, Pos};
use bevy_tilenav::prelude::*;
use pathfinding::prelude::dijkstra;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::chunks::{Source, at};
use crate::support::game::{ALL_KINDS, Game, Kind, MOVED_KINDS, tile};
use crate::support::{assert_close, seeded};

/// Each tile's texture is its height.
fn terraces() -> NavMap {
    (1..10).fold(
        NavMap::default().diagonals(Diagonals::AvoidCorners),
        |rules, it| rules.height(it, it as f32),
    )
}

impl Game {
    fn terraced(&mut self, rows: &str, rules: NavMap) -> Entity {
        let rows = Vec::from_iter(rows.split('/').map(str::as_bytes));
        let tiles = NavTiles::new(
            TilemapType::Square,
            uvec2(rows[0].len() as u32, rows.len() as u32),
            Vec2::splat(16.0),
        );
        let map = self.spawn((
            tiles.filled(|at| Some(u32::from(rows[at.y as usize][at.x as usize] - b'0'))),
            rules,
        ));
        self.update();
        map
    }
}

#[test]
fn no_diagonal_climbs_more_than_a_step_may() {
    let mut game = Game::new();
    let goat = Profile::default().climb(2.0, 2.0);
    let map = game.terraced("01/12", terraces().climb(1.0, 2.0).profile("goat", goat));
    let mut steps = |profile, from, to| {
        game.ask(|ask| ask.path((map, profile), from, to))
            .unwrap()
            .tiles()
            .len()
            - 1
    };
    let (low, high) = (tile(0, 0), tile(1, 1));
    assert_eq!(
        [
            steps("", low, high),
            steps("", high, low),
            steps("goat", low, high)
        ],
        [2, 1, 1]
    );
}

#[test]
fn an_agent_follows_the_ground_with_its_own_offset() {
    for kind in MOVED_KINDS {
        let mut game = Game::at_60();
        let map = game.terraced("024686", terraces());
        let agent = game.agent_3d(kind, (map, tile(0, 0)), 0.5, tile(4, 0));
        for _ in 0..90 {
            game.update();
            let at = game.translation(agent);
            assert!((at.z - 0.5 - at.x / 8.0).abs() < 0.01, "{kind:?} {at}");
        }
        // The game lifts it, and then the ground sinks under it.
        game.edit(agent)
            .get_mut::<Transform>()
            .unwrap()
            .translation
            .z += 1.0;
        game.update();
        game.set_tile(map, tile(4, 0), 3);
        game.frames(2);
        assert!(
            (game.translation(agent).z - 4.5).abs() < 0.05,
            "{kind:?} {}",
            game.translation(agent)
        );
    }
}

#[test]
fn no_kind_of_agent_cuts_over_a_cliff() {
    for (kind, is_smoothed) in ALL_KINDS
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let mut game = Game::at_60().with_own_movement();
        let map = game.terraced("000444/000444/000444/012344", terraces().climb(1.0, 1.0));
        let to = Destination::tile(5, 0);
        let agent = game.agent_of(
            kind,
            map,
            tile(0, 0),
            if is_smoothed { to.smoothed() } else { to },
        );
        let mut last = 0.0;
        while game.status(agent) != NavStatus::Arrived {
            game.update();
            assert!(!matches!(game.status(agent), NavStatus::Failed(_)));
            let under = game.standing_on(agent).unwrap();
            let height = game.ground(map, under).z;
            assert!(
                (height - std::mem::replace(&mut last, height)).abs() <= 1.0,
                "{kind:?} {is_smoothed} {under:?}"
            );
        }
    }
}

#[test]
fn a_height_on_a_tile_entity_is_an_ordinary_edit() {
    let mut game = Game::new();
    let map = game.map_of(
        TilemapType::Square,
        "...",
        NavMap::default().climb(1.0, 1.0).climb_cost(2.0),
    );
    game.tile_mut(map, tile(1, 0)).insert(NavHeight(5.0));
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.frames(3);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    game.tile_mut(map, tile(1, 0)).insert(NavHeight(0.5));
    game.until_arrived(agent);
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(3.0));
    game.tile_mut(map, tile(1, 0)).remove::<NavHeight>();
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(2.0));
}

#[test]
fn a_cliff_along_the_edge_of_a_chunk_holds_in_any_order_of_loading() {
    for order in [[-1, 0], [0, -1]] {
        let mut game = Game::at_60();
        let map = game.spawn((Transform::default(), terraces().climb(1.0, 9.0).chunked()));
        for x in order {
            game.chunk((Source::Array, map), (8, ivec2(x, 0)), |at| {
                if at.x < 0 { 2 } else { 6 }
            });
            game.update();
        }
        assert_eq!(
            game.cost(map, at(-2, 3), at(2, 3)),
            Err(NoPath::Unreachable.into())
        );
        let agent = game.agent_3d(Kind::Stepped, (map, at(2, 3)), 1.0, at(-2, 3));
        game.until_arrived(agent);
        assert_eq!(game.translation(agent).z, 3.0);
    }
}

#[test]
fn an_agent_stays_on_its_hill_while_the_tiles_come_and_go() {
    for has_other_chunk in [false, true] {
        let mut game = Game::at_60();
        let map = game.spawn((Transform::default(), terraces().chunked()));
        if has_other_chunk {
            game.chunk((Source::Array, map), (8, ivec2(9, 0)), |_| 0);
        }
        let agent = game.spawn((
            Transform::from_xyz(32.0, 32.0, 5.5),
            NavAgent(map),
            FollowPath::tiles_per_second(4.0),
        ));
        for _ in 0..3 {
            game.frames(3);
            assert_eq!(game.translation(agent).z, 5.5);
            let hill = game.chunk((Source::Array, map), (8, IVec2::ZERO), |_| 5);
            game.frames(3);
            assert_eq!(game.translation(agent).z, 5.5);
            game.despawn(hill);
        }
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn a_path_over_hills_is_cheapest_before_and_after_edits(seed: u64) {
        const SIDE: u32 = 12;
        let (rng, mut game) = (&mut Pcg64::seed_from_u64(seed), Game::at_60());
        let mut heights = [(); SIDE as usize].map(|()| [(); SIDE as usize].map(|()| rng.random_range(0..4_i32)));
        let rules = terraces().diagonals(Diagonals::Never).climb(1.0, 2.0).climb_cost(3.0);
        let map = game.array_map(SIDE, rules, |at| heights[at.x as usize][at.y as usize] as u32);
        for _ in 0..20 {
            let [from, to, site] = [(); 3].map(|()| Pos::new(rng.random_range(0..SIDE), rng.random_range(0..SIDE)));
            let height = rng.random_range(0..4);
            heights[site.x as usize][site.y as usize] = height;
            game.set_tile(map, site.into(), height as u32);
            game.update();
            let of = |at: Pos| heights.get(at.x as usize)?.get(at.y as usize).copied();
            let steps = |&at: &Pos| [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter().filter_map(move |(x, y)| {
                let next = Pos::new(at.x.wrapping_add_signed(x), at.y.wrapping_add_signed(y));
                let rise = of(next)? - of(at)?;
                (-2..=1).contains(&rise).then_some((next, 1 + 3 * rise.max(0)))
            });
            let (theirs, ours) = (dijkstra(&from, steps, |&it| it == to), game.cost(map, from.into(), to.into()));
            prop_assert_eq!(ours.is_ok(), theirs.is_some());
            ours.into_iter().zip(theirs).for_each(|(ours, (_, theirs))| assert_close(ours, f64::from(theirs)));
        }
    }
}
