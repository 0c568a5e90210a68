//! The guides' recipes, run as they are printed.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, KINDS, MAP_TYPES, open_rows, rules, tile};

#[derive(Component)]
struct Colonist;

include!("guides/colony_jobs.rs");
include!("guides/tactics_march.rs");
include!("guides/tactics_order.rs");

#[test]
fn the_recipes_are_those_of_the_guides() {
    let (colony, tactics) = (
        include_str!("../../docs/colony.md"),
        include_str!("../../docs/tactics.md"),
    );
    for (guide, recipe) in [
        (colony, include_str!("guides/colony_jobs.rs")),
        (tactics, include_str!("guides/tactics_march.rs")),
        (tactics, include_str!("guides/tactics_order.rs")),
    ] {
        let block = format!("{recipe}```");
        assert!(
            guide.replace('\r', "").contains(&block.replace('\r', "")),
            "{recipe}"
        );
    }
}

impl Game {
    fn with_riders(&mut self, map_type: TilemapType, rows: &str, rules: NavMap) -> Entity {
        self.map_of(map_type, rows, rules.profile("rider", Profile::default()))
    }

    /// Clicks on a tile for a new unit, and returns the tiles that the unit then walks.
    fn click(
        &mut self,
        (map, at, click): (Entity, TilePos, TilePos),
        enemies: &[TilePos],
    ) -> Vec<TilePos> {
        let (unit, enemies) = (self.agent(map, at, at), enemies.to_vec());
        self.edit(unit).insert(NavProfile::new("rider"));
        self.set_speed(unit, 40.0);
        self.run(move |mut pathfinder: Pathfinder, mut commands: Commands| {
            let units = (enemies.clone(), Vec::new());
            order(
                &mut pathfinder,
                commands.entity(unit),
                (map, at, click),
                units,
            )
            .unwrap();
        });
        self.until_arrived(unit);
        let entered = self.entered(unit);
        self.despawn(unit);
        entered
    }
}

#[test]
fn a_unit_walks_its_preview() {
    let (mut game, rng) = (Game::at_60(), &mut Pcg64::seed_from_u64(1));
    let mut unlike_a_search = 0;
    for map_type in [MAP_TYPES[0], MAP_TYPES[4]] {
        let mut row =
            || String::from_iter((0..12).map(|_| *['.', '.', '.', '2'].choose(rng).unwrap()));
        let rows = Vec::from_iter((0..12).map(|_| row())).join("/");
        let map = game.with_riders(map_type, &rows, rules());
        for _ in 0..35 {
            let at = tile(rng.random_range(0..12), rng.random_range(0..12));
            let range = game
                .ask(|ask| ask.range(map, at, 7.0, &Terms::NONE))
                .unwrap();
            let (click, _) = *Vec::from_iter(range.tiles()).choose(rng).unwrap();
            let preview = range.path(click).unwrap();
            assert_eq!(game.click((map, at, click), &[]), preview.tiles()[1..]);
            let searched = game.ask(|ask| ask.path(map, at, click)).unwrap();
            unlike_a_search += usize::from(searched.tiles() != preview.tiles());
        }
    }
    assert!(unlike_a_search > 5, "{unlike_a_search}");
}

#[test]
fn a_zone_of_control_lies_round_a_boat_and_not_at_the_far_end_of_a_portal() {
    let mut game = Game::at_60();
    let map = game.with_riders(MAP_TYPES[0], "...../#####/#####", rules());
    let (start, end) = (tile(0, 0), tile(4, 0));
    assert_eq!(game.click((map, start, tile(2, 0)), &[tile(2, 1)]).len(), 2);
    assert_eq!(game.click((map, start, end), &[tile(2, 1)]), []);

    game.paint(map, tile(4, 2), 1);
    game.spawn(NavLink::new(map, tile(4, 2), tile(2, 0)));
    game.update();
    assert_eq!(game.click((map, start, end), &[tile(4, 2)]).len(), 4);
}

#[test]
fn the_tiles_beside_a_tile_are_its_neighbours_on_open_ground() {
    let mut game = Game::new();
    for map_type in MAP_TYPES {
        for rules in [rules(), rules().diagonals(Diagonals::Always).wrap(Wrap::X)] {
            let open = game.map_of(map_type, &open_rows(4), rules.clone());
            let walled = game.map_of(map_type, "#.##/####/##.#/####", rules);
            for at in (0..16).map(|nth| tile(nth % 4, nth / 4)) {
                let [mut beside, mut steps] = [
                    Vec::from_iter(game.get::<NavGraph>(walled).tiles_beside(at)),
                    Vec::from_iter(game.get::<NavGraph>(open).neighbours(at)),
                ];
                beside.sort();
                steps.sort();
                assert_eq!(beside, steps, "{map_type:?}");
            }
        }
    }
}

#[test]
fn a_march_arrives_in_the_fewest_turns() {
    let mut game = Game::at_60();
    let (map, city) = (game.map("S22/3#2/312"), tile(2, 2));
    let unit = game.agent(map, tile(0, 0), tile(0, 0));
    for turns_left in [3, 2, 1, 0] {
        let at = game.standing_on(unit).unwrap();
        game.run(move |mut pathfinder: Pathfinder, mut commands: Commands| {
            let turns = march(
                &mut pathfinder,
                commands.entity(unit),
                (map, at, city),
                &Terms::NONE,
            );
            assert_eq!(turns.unwrap(), turns_left);
        });
        game.until_arrived(unit);
    }
    assert_eq!(game.standing_on(unit), Some(city));
}

#[test]
fn a_colonist_goes_on_when_a_job_is_unreachable() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        plugin(&mut game);
        let map = game.map(".....#...");
        let colonist = game.agent_of(kind, map, tile(0, 0), tile(0, 0));
        game.edit(colonist).insert(Colonist).remove::<Destination>();
        let plant = |game: &mut Game, x: f32| {
            game.spawn((
                Tree,
                NavObstacle::new(map),
                Transform::from_xyz(16.0 * x, 0.0, 0.0),
            ))
        };
        let far = plant(&mut game, 8.0);
        game.frames(120);
        assert!(matches!(game.status(colonist), NavStatus::Failed(_)));
        let near = plant(&mut game, 3.0);
        game.frames(120);
        let stands = |game: &Game, tree| game.world().get_entity(tree).is_ok();
        assert!(stands(&game, far) && !stands(&game, near), "{kind:?}");
        game.paint(map, tile(5, 0), 1);
        game.frames(180);
        assert!(!stands(&game, far), "{kind:?}");
    }
}
