//! Tiles' own entities as destinations.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::{Source, at};
use crate::support::game::{Game, KINDS, Kind, tile};

#[test]
fn a_job_can_be_a_tile() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map(".....#/#.....");
        let [near, far] = [tile(0, 1), tile(5, 0)].map(|at| game.tile_entity(map, at));
        let order = Destination::nearest_entity([far, near]).beside().claim();
        let asked = game
            .ask(|ask| ask.path(map, tile(2, 0), order.clone()))
            .unwrap();
        assert_eq!((asked.target(), asked.cost()), (1, 2.0));
        let miner = game.agent_of(kind, map, tile(2, 0), order);
        for (rock, x) in [(near, 0..=1), (far, 4..=5)] {
            game.until_arrived(miner);
            assert_eq!(game.get::<Destination>(miner).chosen(), Some(rock));
            assert!(x.contains(&game.standing_on(miner).unwrap().x), "{kind:?}");
            game.despawn(rock);
        }
    }
}

#[test]
fn a_tile_is_found_on_its_own_chunk_and_its_own_floor() {
    let mut game = Game::at_60();
    let (cellar, world) = (game.map("...."), game.chunked_world());
    let chunk = game.chunk((Source::Tilemap, world), (4, ivec2(-1, 0)), |_| 1);
    game.spawn(NavLink::between((cellar, tile(3, 0)), (world, at(-1, 0))));
    let well = game.tile_entity(chunk, tile(1, 2));
    let field = game.spawn(NavField::new(world, Destination::entity(well)));
    let agent = game.agent_of(Kind::Stepped, cellar, tile(0, 0), Destination::entity(well));
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(at(-3, 2)));
    assert_eq!(game.ask(|ask| ask.distance(field, at(-1, 0))), Ok(4.0));
    // A game that moves its units by their `TilePos` can still hold a `Pathfinder`.
    game.run(|_: Pathfinder, _: Query<&mut TilePos>| {});
}
