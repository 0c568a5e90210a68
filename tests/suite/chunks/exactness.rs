//! A map that is cut into random chunks, which come and go in a random order, against the model.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::prelude::*;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::assert_close;
use crate::support::chunks::{Source, drawn_at};
use crate::support::game::{Game, MAP_TYPES, WALL, tile_of};
use crate::support::model::Model;

fn layout_of(map_type: TilemapType, diagonals: Diagonals) -> Layout {
    match map_type {
        TilemapType::Isometric(IsoCoordSystem::Staggered) => Layout::Staggered(diagonals),
        TilemapType::Square | TilemapType::Isometric(_) => Layout::Square(diagonals),
        TilemapType::Hexagon(HexCoordSystem::RowOdd) => Layout::OddR,
        TilemapType::Hexagon(HexCoordSystem::RowEven) => Layout::EvenR,
        TilemapType::Hexagon(HexCoordSystem::ColumnOdd) => Layout::OddQ,
        TilemapType::Hexagon(HexCoordSystem::ColumnEven) => Layout::EvenQ,
        TilemapType::Hexagon(_) => Layout::Axial,
    }
}

/// The type that draws the same tiles when it starts on this one.
fn type_from(map_type: TilemapType, corner: UVec2) -> TilemapType {
    use HexCoordSystem::{ColumnEven, ColumnOdd, RowEven, RowOdd};
    match (map_type, (corner % 2).to_array()) {
        (TilemapType::Hexagon(RowOdd), [_, 1]) => TilemapType::Hexagon(RowEven),
        (TilemapType::Hexagon(RowEven), [_, 1]) => TilemapType::Hexagon(RowOdd),
        (TilemapType::Hexagon(ColumnOdd), [1, _]) => TilemapType::Hexagon(ColumnEven),
        (TilemapType::Hexagon(ColumnEven), [1, _]) => TilemapType::Hexagon(ColumnOdd),
        _ => map_type,
    }
}

/// Rectangles with `max` left out.
fn cut(rng: &mut Pcg64, area: URect, pieces: &mut Vec<URect>) {
    let axis = area.size().max_position();
    if area.size()[axis] < rng.random_range(6..50) {
        return pieces.push(area);
    }
    let (mut low, mut high) = (area, area);
    low.max[axis] = rng.random_range(area.min[axis] + 1..area.max[axis]);
    high.min[axis] = low.max[axis];
    cut(rng, low, pieces);
    cut(rng, high, pieces);
}

struct CutMap {
    game: Game,
    map: Entity,
    map_type: TilemapType,
    source: Source,
    whole: Model,
    /// How far the model's first tile is from the world's.
    shift: Vec2,
    pieces: Vec<(URect, Option<Entity>)>,
}

impl CutMap {
    fn new(rng: &mut Pcg64, map_type: TilemapType, source: Source, is_large: bool) -> Self {
        use Diagonals::{Always, AvoidCorners, CutOneCorner, Never};
        let diagonals = *[Never, AvoidCorners, CutOneCorner, Always]
            .choose(rng)
            .unwrap();
        let layout = layout_of(map_type, diagonals);
        let mut whole = match is_large {
            true => Model::patchy(rng, layout, (84, 76), 120),
            false => Model::irregular(rng, layout, 40),
        };
        if std::mem::take(&mut whole.wrap) != Wrap::None || source == Source::BevyChunk {
            whole.walls.clear();
            whole.tolls.clear();
        }
        let rules = NavMap::default()
            .block(WALL)
            .chunked()
            .diagonals(layout.diagonals());
        let rules = (1..)
            .zip(whole.palette)
            .fold(rules, |rules, (nth, &cost)| rules.cost(nth, cost));
        let mut game = Game::at_60();
        let map = game.spawn(rules);
        let mut pieces = Vec::new();
        cut(
            rng,
            URect::new(0, 0, whole.width, whole.height),
            &mut pieces,
        );
        pieces.shuffle(rng);
        Self {
            game,
            map,
            map_type,
            source,
            whole,
            shift: -drawn_at(
                map_type,
                uvec2(rng.random_range(0..70), rng.random_range(0..70)),
            ),
            pieces: pieces.into_iter().map(|piece| (piece, None)).collect(),
        }
    }

    fn nav_tile(model: &Model, map_type: TilemapType, pos: Pos) -> NavTile {
        let cost = model.costs.get(&pos);
        // A cost that is not in the palette is 1, as that of any index with no rule is.
        let index = |cost| (model.palette.iter().position(|it| it == cost)).map_or(99, |it| it + 1);
        let mut tile = NavTile::from(cost.map_or(WALL, |cost| index(cost) as u32));
        for other in model.sides(pos) {
            let side = Sides::between(map_type, tile_of(pos), tile_of(other)).unwrap();
            if model.walls.contains(&(pos, other)) {
                tile.walls |= side;
            }
            tile.exits = match model.tolls.get(&(pos, other)) {
                Some(&f32::INFINITY) => tile.exits.barred(side),
                Some(&toll) => tile.exits.toll(side, toll),
                None => tile.exits,
            };
        }
        tile
    }

    fn toggle(&mut self, nth: usize) {
        let (area, chunk) = &mut self.pieces[nth];
        *chunk = match *chunk {
            Some(chunk) => {
                self.game.despawn(chunk);
                None
            }
            None => {
                let first = drawn_at(self.map_type, area.min) + self.shift;
                let place = (type_from(self.map_type, area.min), area.size(), first);
                let tile = |own: UVec2| {
                    let UVec2 { x, y } = area.min + own;
                    Self::nav_tile(&self.whole, self.map_type, Pos::new(x, y))
                };
                Some(self.game.chunk_from((self.source, self.map), place, tile))
            }
        };
    }

    /// The model of what is loaded.
    fn loaded(&self) -> Model {
        let is_loaded = |pos: &Pos| {
            let mut areas = self.pieces.iter().filter(|piece| piece.1.is_some());
            let pos = uvec2(pos.x, pos.y);
            areas.any(|(area, _)| pos.cmpge(area.min).all() && pos.cmplt(area.max).all())
        };
        let mut model = self.whole.clone();
        model.costs.retain(|pos, _| is_loaded(pos));
        model.tolls.retain(|(from, _), _| is_loaded(from));
        model
    }

    /// The world's tile for each of the model's, by where that is drawn.
    fn tiles(&mut self) -> BTreeMap<Pos, TilePos> {
        let (map, map_type, shift, all) =
            (self.map, self.map_type, self.shift, self.whole.positions());
        self.game.ask(|pathfinder| {
            let drawn = |pos: &Pos| drawn_at(map_type, uvec2(pos.x, pos.y)) + shift;
            let tiles = all
                .iter()
                .map(|pos| (*pos, pathfinder.tile_at(map, drawn(pos)).unwrap()));
            tiles.collect()
        })
    }
}

/// Returns whether the blocks were ready.
fn check(
    it: &mut CutMap,
    rng: &mut Pcg64,
    tiles: &BTreeMap<Pos, TilePos>,
    field: (Entity, Pos),
) -> bool {
    let (model, map) = (it.loaded(), it.map);
    let Some(&start) = model.costs.keys().choose(rng) else {
        return false;
    };
    let (costs, from) = (model.costs_from(start, &[]), tiles[&start]);
    let in_model = BTreeMap::from_iter(tiles.iter().map(|(&pos, &tile)| (tile, pos)));
    for goal in model.costs.keys().sample(rng, 12) {
        for algorithm in [Algorithm::Auto, Algorithm::AStar] {
            let path = it
                .game
                .ask(|it| it.path_with(map, from, tiles[goal], algorithm));
            assert_eq!(path.is_ok(), costs.contains_key(goal), "{path:?}");
            if let Ok(path) = path {
                assert_close(path.cost(), costs[goal]);
                let walked = Vec::from_iter(path.tiles().iter().map(|tile| in_model[tile]));
                assert_close(model.walk(&walked), costs[goal]);
            }
        }
    }
    let range = it
        .game
        .ask(|it| it.range(map, from, 1e9, &Terms::NONE))
        .unwrap();
    assert_eq!(range.tiles().count(), costs.len());
    range
        .tiles()
        .for_each(|(tile, cost)| assert_close(cost, costs[&in_model[&tile]]));

    let is_ready =
        |game: &mut Game| game.ask(|it| it.distance(field.0, from)) != Err(NavError::FieldNotReady);
    assert!((0..20).any(|_| is_ready(&mut it.game) || {
        it.game.update();
        false
    }));
    let distance = it.game.ask(|it| it.distance(field.0, from));
    assert_eq!(
        distance.is_ok(),
        costs.contains_key(&field.1),
        "{distance:?}"
    );
    distance
        .into_iter()
        .for_each(|it| assert_close(it, costs[&field.1]));
    it.game
        .get::<NavGraph>(map)
        .navigator()
        .unwrap()
        .express_ready()
        == Some("blocks")
}

/// Returns how many checks met ready blocks.
fn trial(seed: u64, map_type: TilemapType, source: Source, is_large: bool) -> usize {
    println!("seed {seed}, {map_type:?} from {source:?}");
    let rng = &mut Pcg64::seed_from_u64(seed);
    let mut it = CutMap::new(rng, map_type, source, is_large);
    // One chunk stays, so that the map is always ready.
    it.toggle(0);
    it.game.update();
    let (tiles, count) = (it.tiles(), it.pieces.len());
    for (&(from, to), &cost) in &it.whole.links {
        it.game.spawn(
            NavLink::new(it.map, tiles[&from], tiles[&to])
                .cost(cost)
                .one_way(),
        );
    }
    let goal = it.whole.any_pos(rng);
    let field = (it.game.spawn(NavField::new(it.map, tiles[&goal])), goal);
    let mut with_blocks = 0;
    for round in 0..6 {
        for nth in 1..count {
            let is_wanted = round % 3 == 2 || rng.random_bool(0.7);
            if it.pieces[nth].1.is_some() != is_wanted {
                it.toggle(nth);
                it.game.frames(usize::from(rng.random_bool(0.3)));
            }
        }
        // Some checks meet stale indexes.
        it.game.frames(*[1, 12].choose(rng).unwrap());
        with_blocks += usize::from(check(&mut it, rng, &tiles, field));
    }
    assert_eq!(it.tiles(), tiles);
    assert_eq!(it.game.problems(it.map), [""; 0]);
    with_blocks
}

fn sources_for(map_type: TilemapType) -> impl Iterator<Item = Source> {
    let squares = (map_type == TilemapType::Square).then_some(Source::BevyChunk);
    [Source::Array, Source::Tilemap].into_iter().chain(squares)
}

#[test]
fn chunks_give_the_costs_ranges_and_fields_of_the_whole_map() {
    for (nth, map_type) in (0..).zip(MAP_TYPES) {
        for (source, seed) in
            sources_for(map_type).flat_map(|it| (0..4).map(move |seed| (it, seed)))
        {
            trial(
                100 * nth + 10 * source as u64 + seed,
                map_type,
                source,
                false,
            );
        }
    }
}

#[test]
fn blocks_stay_exact_as_chunks_come_and_go() {
    for (nth, map_type) in (0..).zip(MAP_TYPES) {
        let with_blocks: usize = (0..2)
            .map(|seed| trial(2 * nth + seed, map_type, Source::Array, true))
            .sum();
        assert!(with_blocks >= 4, "{with_blocks}");
    }
}

#[test]
fn sight_smoothing_and_wide_agents_cross_seams_as_on_the_whole_map() {
    for (seed, map_type) in (0..).zip(MAP_TYPES) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut it = CutMap::new(rng, map_type, Source::Array, true);
        let rules = it.game.get::<NavMap>(it.map).clone();
        let rules = rules.profile("wide", Profile::default().size(2 + seed as u8 % 2));
        it.game.edit(it.map).insert(rules.clone());
        for nth in 0..it.pieces.len() {
            it.toggle(nth);
            it.game.update();
        }
        let (map, tiles, model) = (it.map, it.tiles(), &it.whole);
        let whole = NavTiles::new(map_type, uvec2(model.width, model.height), Vec2::ONE);
        let whole = whole.filled(|pos| Some(CutMap::nav_tile(model, map_type, pos.into())));
        let mut plain = NavMap::default()
            .block(WALL)
            .diagonals(model.layout.diagonals());
        plain = (1..)
            .zip(model.palette)
            .fold(plain, |rules, (nth, &cost)| rules.cost(nth, cost));
        let whole = it.game.spawn((
            whole,
            plain.profile("wide", Profile::default().size(2 + seed as u8 % 2)),
        ));
        it.game.update();
        let mut seen = 0;
        for _ in 0..60 {
            let [a, b] = [(); 2].map(|()| model.any_pos(rng));
            let answers = [(map, tiles[&a], tiles[&b]), (whole, tile_of(a), tile_of(b))].map(
                |(map, a, b)| {
                    it.game.ask(|it| {
                        let (to, cost) = (Destination::from(b), |path: NavPath| path.cost());
                        let ways = [
                            to.clone(),
                            to.clone().beside(),
                            to.clone().within(3),
                            to.clone().within(12),
                        ];
                        let wide = ways
                            .clone()
                            .map(|to| it.path((map, "wide"), a, to).map(cost));
                        let small = ways.map(|to| it.path(map, a, to).map(cost));
                        if let Ok(smoothed) = it.path(map, a, to.smoothed()) {
                            assert!(smoothed.cost() <= small[0].unwrap() * 1.0001);
                        }
                        (it.sees(map, a, b), wide, small)
                    })
                },
            );
            assert_eq!(answers[0], answers[1], "{map_type:?} from {a} to {b}");
            seen += usize::from(answers[0].0);
        }
        assert!(seen > 0);
    }
}
