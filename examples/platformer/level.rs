//! The tiles: reading them from text, looking them up, and digging and building.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::controller::{self, Controller};
use super::scenery::{Control, Cursor};

pub const DIG: Control = Control::tool(KeyCode::KeyE, "dig");
pub const BUILD: Control = Control::tool(KeyCode::KeyB, "build").or_right_button();

/// `#` is dirt, `=` bedrock, `H` a ladder and `-` a plank. The player starts at `@`, and each enemy at its letter.
const TEXT: &str = include_str!("level.txt");
pub const SIZE: UVec2 = uvec2(36, 25);

/// In pixels.
pub const TILE: f32 = 48.0;

/// The pictures in `assets/tiles/cliffs.png`.
pub const BEDROCK: u32 = 0;
pub const DIRT: u32 = 1;
pub const GRASS: u32 = 2;
pub const BRICK: u32 = 3;
pub const LADDER: u32 = 4;
pub const PLANK: u32 = 5;
pub const AIR: u32 = 6;
pub const GEM: u32 = 7;

/// The rows below this are caves, where no grass grows.
const SURFACE: i32 = 6;

pub fn letters() -> impl Iterator<Item = (IVec2, char)> {
    let rows = TEXT.lines().rev().zip(0..);
    rows.flat_map(|(row, y)| row.chars().zip(0..).map(move |(it, x)| (ivec2(x, y), it)))
}

pub fn tile_at(point: Vec2) -> IVec2 {
    (point / TILE + 0.5).floor().as_ivec2()
}

/// The middle of a body that stands on this tile. Its height is in tiles.
pub fn standing_on(tile: IVec2, height: f32) -> Vec2 {
    (tile.as_vec2() + Vec2::Y * (height - 1.0) / 2.0) * TILE
}

pub fn spawn(assets: &AssetServer, commands: &mut Commands) -> Entity {
    let map = commands.spawn_empty().id();
    let mut storage = TileStorage::empty(SIZE.into());
    for (at, letter) in letters() {
        let is_covered = letters().any(|it| it == (at + IVec2::Y, '#'));
        let texture = match letter {
            '=' => BEDROCK,
            '#' if is_covered || at.y < SURFACE => DIRT,
            '#' => GRASS,
            'H' => LADDER,
            '-' => PLANK,
            _ => AIR,
        };
        let position = at.as_uvec2().into();
        let tile = TileBundle {
            position,
            texture_index: TileTextureIndex(texture),
            tilemap_id: TilemapId(map),
            ..default()
        };
        storage.set(&position, commands.spawn((tile, ChildOf(map))).id());
    }
    commands.entity(map).insert(TilemapBundle {
        size: SIZE.into(),
        storage,
        grid_size: Vec2::splat(TILE).into(),
        tile_size: Vec2::splat(TILE).into(),
        texture: TilemapTexture::Single(assets.load("tiles/cliffs.png")),
        ..default()
    });
    let backdrop = Sprite {
        custom_size: Some(SIZE.as_vec2() * TILE),
        ..Sprite::from_image(assets.load("tiles/dusk.png"))
    };
    let middle = (SIZE - 1).as_vec2() * TILE / 2.0;
    commands.spawn((backdrop, Transform::from_translation(middle.extend(-1.0))));
    map
}

#[derive(SystemParam)]
pub struct Level<'w, 's> {
    storage: Single<'w, 's, &'static TileStorage>,
    textures: Query<'w, 's, &'static TileTextureIndex>,
}

impl Level<'_, '_> {
    fn entity(&self, tile: IVec2) -> Option<Entity> {
        (self.storage).checked_get(&UVec2::try_from(tile).ok()?.into())
    }

    /// Everything outside the map is bedrock.
    pub fn get(&self, tile: IVec2) -> u32 {
        let texture = self.entity(tile).and_then(|it| self.textures.get(it).ok());
        texture.map_or(BEDROCK, |it| it.0)
    }

    pub fn is_solid(&self, tile: IVec2) -> bool {
        self.get(tile) <= BRICK
    }

    /// A plank, or the top of a ladder.
    pub fn is_platform(&self, tile: IVec2) -> bool {
        self.get(tile) == PLANK || (self.get(tile) == LADDER && self.get(tile + IVec2::Y) != LADDER)
    }
}

/// Digging and building only change textures. The plugin then works out the jumps near that tile again.
pub fn dig_and_build(
    (cursor, pathfinder): (Res<Cursor>, Pathfinder),
    player: Single<(&Transform, &NavAgent), With<Controller>>,
    level: Level,
    mut commands: Commands,
) {
    let (body, &NavAgent(map)) = *player;
    for tile in cursor.tiles(&pathfinder, map).iter().map(|it| it.signed()) {
        let is_free = !controller::tiles_touched(body.translation.xy()).any(|it| it == tile);
        let texture = match level.get(tile) {
            DIRT..=BRICK if cursor.uses(DIG) => AIR,
            AIR if cursor.uses(BUILD) && is_free => BRICK,
            _ => continue,
        };
        if let Some(entity) = level.entity(tile) {
            commands.entity(entity).insert(TileTextureIndex(texture));
        }
    }
}
