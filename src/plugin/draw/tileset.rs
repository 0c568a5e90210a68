//! Plain tiles of each shape, for mazes that are given no art.

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy_ecs_tilemap::prelude::*;

use crate::plugin::map::is_flat_topped;

/// A blocked tile, and then costs 1 to 9.
pub(super) const TILES: u32 = 10;

/// The size of a tile, and of the grid, in pixels.
pub(super) fn tile_size(map_type: TilemapType) -> UVec2 {
    match map_type {
        TilemapType::Square => UVec2::new(32, 32),
        TilemapType::Isometric(_) => UVec2::new(64, 32),
        _ if is_flat_topped(map_type) => UVec2::new(48, 42),
        TilemapType::Hexagon(_) => UVec2::new(42, 48),
    }
}

pub(super) fn plain(map_type: TilemapType) -> Image {
    let size = tile_size(map_type);
    let pixel = |x: u32, y: u32| {
        let centred = UVec2::new(x % size.x, y).as_vec2() + 0.5 - size.as_vec2() / 2.0;
        // Half a pixel of overlap leaves no seams between tiles.
        let Vec2 { x: across, y: up } = (centred.abs() - 0.5) / size.as_vec2() * 2.0;
        let reach = match map_type {
            TilemapType::Square => across.max(up),
            TilemapType::Isometric(_) => across + up,
            _ if is_flat_topped(map_type) => up.max(across + up / 2.0),
            TilemapType::Hexagon(_) => across.max(up + across / 2.0),
        };
        let colour = match x / size.x {
            0 => Srgba::rgb_u8(38, 43, 58),
            cost => Srgba::rgb_u8(236, 232, 220).mix(
                &Srgba::rgb_u8(128, 88, 52),
                ((cost - 1) as f32 / 8.0).sqrt(),
            ),
        };
        let shaded = if reach > 0.92 { colour * 0.94 } else { colour };
        shaded.with_alpha(f32::from(reach <= 1.0)).to_u8_array()
    };
    let (width, height) = (size.x * TILES, size.y);
    let pixels = (0..height).flat_map(|y| (0..width).flat_map(move |x| pixel(x, y)));
    Image::new(
        Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        TextureDimension::D2,
        pixels.collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::default(),
    )
}
