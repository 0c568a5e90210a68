//! How the dungeon looks. Nothing here decides where anybody goes.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::{Hero, Monster, TORCH, Torchlight, scenery};

/// In pixels.
pub const TILE: f32 = 48.0;

/// Textures of `assets/tiles/square.png`.
pub const WALL: u32 = 0;
const FLOOR: u32 = 1;
pub const GRASS: u32 = 3;
pub const POOL: u32 = 8;

const OAK: Color = Color::srgb(0.62, 0.36, 0.16);
const REMEMBERED: Color = Color::srgb(0.42, 0.46, 0.6);

pub fn plugin(app: &mut App) {
    let systems = (shade_tiles, show_things, swing_doors, draw_route, fly);
    app.add_systems(PostUpdate, systems.before(TransformSystems::Propagate));
}

/// Makes `map` a tilemap of the level, and gives the symbol and the look of each thing that stands on it.
pub fn lay_level(
    level: &str,
    map: Entity,
    assets: &AssetServer,
    commands: &mut Commands,
) -> Vec<(char, impl Bundle + use<>)> {
    let width = level.lines().map(str::len).max().unwrap_or(0);
    let size = TilemapSize::new(width as u32, level.lines().count() as u32);
    let (mut storage, mut things) = (TileStorage::empty(size), Vec::new());
    for (row, y) in level.lines().rev().zip(0..) {
        for (symbol, x) in row.chars().zip(0..) {
            let texture = match symbol {
                '#' => WALL,
                '"' => GRASS,
                '~' => POOL,
                _ => FLOOR,
            };
            let tile = TileBundle {
                position: TilePos::new(x, y),
                texture_index: TileTextureIndex(texture),
                tilemap_id: TilemapId(map),
                visible: TileVisible(false),
                ..default()
            };
            storage.set(&tile.position, commands.spawn(tile).id());
            let creature = |color| Sprite {
                color,
                ..scenery::walker(assets, 0, 42.0)
            };
            let sprite = match symbol {
                '+' => Sprite::from_color(OAK, Vec2::splat(TILE - 4.0)),
                '@' => creature(Color::srgb(0.4, 0.65, 1.0)),
                'a' => creature(Color::srgb(1.0, 0.4, 0.35)),
                'g' => creature(Color::srgb(0.45, 0.85, 0.35)),
                _ => continue,
            };
            let z = if symbol == '+' { 1.0 } else { 2.0 };
            let place = Transform::from_translation((uvec2(x, y).as_vec2() * TILE).extend(z));
            things.push((symbol, (sprite, place)));
        }
    }
    commands.entity(map).insert(TilemapBundle {
        size,
        storage,
        grid_size: TilemapGridSize::new(TILE, TILE),
        tile_size: TilemapTileSize::new(TILE, TILE),
        texture: TilemapTexture::Single(assets.load("tiles/square.png")),
        ..default()
    });
    things
}

fn shade_tiles(
    light: Res<Torchlight>,
    fog: Single<Ref<NavFog>>,
    mut tiles: Query<(
        &TilePos,
        &TileTextureIndex,
        &mut TileColor,
        &mut TileVisible,
    )>,
) {
    let Some(&torch) = light
        .0
        .first()
        .filter(|_| light.is_changed() || fog.is_changed())
    else {
        return;
    };
    for (&tile, texture, mut color, mut visible) in &mut tiles {
        let far = Vec2::from(tile).distance(torch.into()) / f32::from(TORCH);
        let flame = Color::srgb(1.0, 0.96, 0.85).mix(&Color::srgb(0.86, 0.7, 0.5), far * far);
        color.0 = if light.0.contains(&tile) {
            flame
        } else {
            REMEMBERED
        };
        if texture.0 == WALL {
            // Their art is dark already.
            color.0 = (color.0.to_linear() * 5.0).with_alpha(1.0).into();
        }
        visible.0 = fog.is_explored("hero", tile);
    }
}

/// Monsters show in the light, and doors once they have been seen.
fn show_things(
    things: Query<(&Transform, Has<Monster>, &mut Visibility), Or<(With<Monster>, With<NavDoor>)>>,
    (light, fog): (Res<Torchlight>, Single<&NavFog>),
) {
    for (transform, is_monster, mut visibility) in things {
        let tile = TilePos::from((transform.translation.xy() / TILE).round().as_uvec2());
        let is_shown = light.0.contains(&tile) || (!is_monster && fog.is_explored("hero", tile));
        visibility.set_if_neq(if is_shown {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}

fn swing_doors(doors: Query<(&NavDoor, &mut Sprite), Changed<NavDoor>>) {
    for (door, mut sprite) in doors {
        sprite.color = OAK.with_alpha(if *door == NavDoor::Open { 0.35 } else { 1.0 });
    }
}

fn draw_route(hero: Single<(&NavPath, &Transform), With<Hero>>, mut gizmos: Gizmos) {
    let ahead = hero
        .0
        .remaining()
        .iter()
        .map(|&tile| Vec2::from(tile) * TILE);
    let points = std::iter::once(hero.1.translation.xy()).chain(ahead);
    gizmos.linestrip_2d(points, Color::srgb(0.3, 0.55, 1.0));
}

/// Where it is flying to.
#[derive(Component)]
struct Arrow(Vec2);

pub fn arrow(from: Vec2, to: Vec2) -> impl Bundle {
    let heading = Quat::from_rotation_z((to - from).to_angle());
    (
        Arrow(to),
        Sprite::from_color(Color::srgb(0.75, 0.15, 0.1), vec2(34.0, 5.0)),
        Transform::from_translation(from.extend(3.0)).with_rotation(heading),
    )
}

fn fly(arrows: Query<(Entity, &Arrow, &mut Transform)>, time: Res<Time>, mut commands: Commands) {
    for (entity, &Arrow(target), mut transform) in arrows {
        let next =
            (transform.translation.xy()).move_towards(target, 20.0 * TILE * time.delta_secs());
        transform.translation = next.extend(3.0);
        if next == target {
            commands.entity(entity).despawn();
        }
    }
}
