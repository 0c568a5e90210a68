//! The floors: their rock and gold, the shaft through them, and the rooms that are marked for digging at the start.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::RngExt;
use rand_pcg::Pcg64;

/// The level of the top floor. The bottom floor is level 0.
pub const SURFACE: usize = 5;

/// In tiles.
const SIZE: UVec2 = uvec2(29, 21);
pub const CENTRE: UVec2 = uvec2(SIZE.x / 2, SIZE.y / 2);

/// In tiles from the centre: the square passage round the shaft.
const GALLERY: i32 = 4;

/// In pixels.
const TILE: f32 = 48.0;

/// The z from one floor to the next, which leaves room for the sprites between them.
const FLOOR_HEIGHT: f32 = 10.0;

/// The pictures in `assets/tiles/mine.png`.
pub const ROCK: u32 = 0;
pub const GOLD: u32 = 1;
pub const TREE: u32 = 2;
pub const GROUND: u32 = 3;
pub const GRASS: u32 = 4;
pub const PLANKS: u32 = 5;
pub const STAIRS_UP: u32 = 6;
pub const STAIRS_DOWN: u32 = 7;
pub const AIR: u32 = 8;
pub const DWARF: u32 = 9;
pub const BAT: u32 = 10;
pub const NUGGET: u32 = 11;

/// A map, with its level.
#[derive(Component)]
pub struct Floor(pub usize);

/// What is to be dug on a tile.
#[derive(Component, Clone, Copy, PartialEq)]
#[require(NavTag = NavTag::new("job"))]
pub enum Mark {
    Tunnel,
    /// Stairs down to the next floor.
    Stairs,
}

/// A tile of the store, with the number of nuggets on it.
#[derive(Component)]
#[require(NavTag = NavTag::new("store"))]
pub struct Store(pub usize);

impl Store {
    /// In pixels from the tile's centre.
    pub const SPOTS: [Vec2; 4] = [
        vec2(-11.0, 11.0),
        vec2(11.0, 11.0),
        vec2(-11.0, -11.0),
        vec2(11.0, -11.0),
    ];
}

pub fn tiles() -> impl Iterator<Item = TilePos> {
    (0..SIZE.y).flat_map(|y| (0..SIZE.x).map(move |x| TilePos::new(x, y)))
}

fn from_centre(tile: TilePos) -> IVec2 {
    tile.signed() - CENTRE.as_ivec2()
}

pub fn is_shaft(tile: &TilePos) -> bool {
    from_centre(*tile).length_squared() <= 13
}

pub fn centre_of(tile: TilePos) -> Vec2 {
    Vec2::from(tile) * TILE
}

pub fn position(level: usize, tile: TilePos) -> Vec3 {
    centre_of(tile).extend(level as f32 * FLOOR_HEIGHT)
}

pub fn sprite(picture: u32, assets: &AssetServer) -> Sprite {
    let left = picture as f32 * TILE;
    Sprite {
        rect: Some(Rect::new(left, 0.0, left + TILE, TILE)),
        ..Sprite::from_image(assets.load("tiles/mine.png"))
    }
}

pub fn spawn_floor(
    level: usize,
    rules: &NavMap,
    assets: &AssetServer,
    rng: &mut Pcg64,
    commands: &mut Commands,
) -> Entity {
    let map = commands.spawn((Floor(level), rules.clone())).id();
    let marks = plan(level, rng);
    let mut storage = TileStorage::empty(SIZE.into());
    for position in tiles() {
        let texture = terrain(level, position, rng);
        let bundle = TileBundle {
            position,
            texture_index: TileTextureIndex(texture),
            tilemap_id: TilemapId(map),
            ..default()
        };
        let mut tile = commands.spawn((bundle, ChildOf(map)));
        if let Some(&mark) = marks.get(&from_centre(position)) {
            tile.insert(mark);
        } else if texture == PLANKS {
            tile.insert(Store(0));
        }
        storage.set(&position, tile.id());
    }
    commands.entity(map).insert(TilemapBundle {
        size: SIZE.into(),
        storage,
        grid_size: Vec2::splat(TILE).into(),
        tile_size: Vec2::splat(TILE).into(),
        texture: TilemapTexture::Single(assets.load("tiles/mine.png")),
        transform: Transform::from_translation(position(level, TilePos::new(0, 0))),
        ..default()
    });
    map
}

fn terrain(level: usize, tile: TilePos, rng: &mut Pcg64) -> u32 {
    let at = from_centre(tile);
    if is_shaft(&tile) {
        return if level == 0 { GROUND } else { AIR };
    }
    if level < SURFACE {
        let is_gold = rng.random_bool(0.09);
        return if is_gold { GOLD } else { ROCK };
    }
    if IRect::new(-12, -4, -6, 4).contains(at) {
        PLANKS
    } else if at.length_squared() > 110 && rng.random_bool(0.25) {
        TREE
    } else {
        GRASS
    }
}

/// A gallery round the shaft with stairs in one corner, and eight rooms that open off it. The keys count from the centre.
fn plan(level: usize, rng: &mut Pcg64) -> HashMap<IVec2, Mark> {
    let mut marks = HashMap::new();
    let mut tunnel = |from: IVec2, to: IVec2| {
        let IRect { min, max } = IRect::from_corners(from, to);
        for y in min.y..=max.y {
            marks.extend((min.x..=max.x).map(|x| (ivec2(x, y), Mark::Tunnel)));
        }
    };
    let corners = [(1, -1), (1, 1), (-1, 1), (-1, -1)].map(IVec2::from);
    if level < SURFACE {
        for corner in corners {
            tunnel(corner * GALLERY, corner.perp() * GALLERY);
        }
        for side in corners
            .into_iter()
            .flat_map(|it| [it, (it + it.perp()) / 2])
        {
            let middle = side * ivec2(10, 7) + ivec2(rng.random_range(-1..=1), 0);
            let half_size = ivec2(rng.random_range(1..=2), rng.random_range(1..=2));
            let door = middle.clamp(IVec2::splat(-GALLERY), IVec2::splat(GALLERY));
            let bend = ivec2(middle.x, door.y);
            tunnel(door, bend);
            tunnel(bend, middle);
            tunnel(middle - half_size, middle + half_size);
        }
    }
    if level > 0 {
        marks.insert(corners[(level + 2) % 4] * GALLERY, Mark::Stairs);
    }
    marks
}
