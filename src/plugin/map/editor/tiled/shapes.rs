//! Where Tiled draws its grid, its art and its objects, in the editor's space.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::tiled::{
    self, Map, ObjectAlignment, ObjectData, ObjectShape, Orientation, StaggerAxis, StaggerIndex,
    TileRenderSize, Tileset,
};
use bevy_ecs_tiled::prelude::*;

use super::grids::Grids;
use super::properties;
use crate::reading::editor::Outline;
use crate::reading::{HexSystem, MapType, Tiling};

/// A quarter of an ellipse is drawn with this many edges.
const ARC_EDGES: u8 = 16;

fn cell(map: &Map) -> Vec2 {
    grid_size_from_map(map).into()
}

/// From the coordinates in which Tiled stores objects to the editor's space.
#[derive(Clone, Copy)]
pub(super) struct Projection(Mat2);

impl Projection {
    const FLAT: Self = Self(Mat2::from_diagonal(vec2(1.0, -1.0)));

    /// On an isometric map, Tiled's coordinates run along the grid's axes, and one tile is as long as a tile's height.
    pub fn of(map: &Map) -> Self {
        match map.orientation {
            Orientation::Isometric => Self::isometric(cell(map)),
            _ => Self::FLAT,
        }
    }

    fn isometric(cell: Vec2) -> Self {
        let across = cell.x / cell.y / 2.0;
        Self(Mat2::from_cols_array(&[across, -0.5, -across, -0.5]))
    }

    pub fn apply(self, x: f32, y: f32) -> Vec2 {
        self.0 * vec2(x, y)
    }
}

/// The grid as Tiled draws it. `origin` is that of `TilePos` (0, 0).
pub(super) fn canvas(asset: &TiledMapAsset, origin: IVec2) -> Tiling {
    let (map, size) = (&asset.map, cell(&asset.map));
    let tile = ivec2(origin.x, -origin.y - 1);
    let mut tiling = Tiling {
        map_type: tilemap_type_from_map(map).into(),
        size: asset.tilemap_size.into(),
        cell: size,
        first: Vec2::ZERO,
    };
    let middle = tile.as_vec2() + 0.5;
    let first = match map.orientation {
        Orientation::Isometric => middle * size.y,
        Orientation::Hexagonal => {
            let axis = usize::from(map.stagger_axis == StaggerAxis::Y);
            let is_odd = map.stagger_index == StaggerIndex::Odd;
            let is_shifted = (tile[axis] % 2 != 0) == is_odd;
            let pitch = (size[axis] + map.hex_side_length.unwrap_or(0) as f32) / 2.0;
            // The loader ignores the length of the side, and can shift the wrong rows.
            tiling.cell[axis] = pitch / 0.75;
            if map.stagger_axis == StaggerAxis::Y {
                let rows = [HexSystem::RowOdd, HexSystem::RowEven];
                tiling.map_type = MapType::Hexagon(rows[usize::from(is_shifted)]);
            }
            let mut first = (middle + if is_shifted { 0.5 } else { 0.0 }) * size;
            first[axis] = tile[axis] as f32 * pitch + size[axis] / 2.0;
            first
        }
        _ => middle * size,
    };
    tiling.first = Projection::of(map).apply(first.x, first.y);
    tiling
}

/// The size at which art is drawn on a tile layer.
pub(super) fn drawn_size(map: &Map, tileset: &Tileset, art: Vec2) -> Vec2 {
    match tileset.tile_render_size {
        TileRenderSize::Grid => cell(map),
        TileRenderSize::Tile => art,
    }
}

/// From the centre of a cell to the lowest corner of its art.
pub(super) fn corner(map: &Map, tileset: &Tileset) -> Vec2 {
    ivec2(tileset.offset_x, -tileset.offset_y).as_vec2() - cell(map) / 2.0
}

fn turn_of(object: &ObjectData) -> Rot2 {
    let Vec2 { x, y } = unit_vector(-object.rotation.to_radians());
    Rot2::from_sin_cos(y, x)
}

/// Uses `libm`, because the standard library's sine differs between machines, and so would the tiles that a shape covers.
fn unit_vector(angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(cos, sin)
}

/// A rectangle whose corners are quarters of an ellipse, in Tiled's coordinates.
fn rounded(size: Vec2, radii: Vec2) -> Vec<Vec2> {
    let quarter = |nth: u8| {
        let towards = |share: f32| unit_vector((f32::from(nth) + share) * FRAC_PI_2);
        let centre = size / 2.0 + (size / 2.0 - radii) * towards(0.5).signum();
        (0..=ARC_EDGES).map(move |step| {
            let angle = (f32::from(nth) + f32::from(step) / f32::from(ARC_EDGES)) * FRAC_PI_2;
            centre + radii * unit_vector(angle)
        })
    };
    (0..4).flat_map(quarter).collect()
}

/// An object's outline, relative to its position. Text has no outline, nor does the empty object that a stray click leaves.
fn outline(object: &ObjectData, projection: Projection) -> Option<Outline> {
    let listed = |points: &[(f32, f32)]| Vec::from_iter(points.iter().map(|&it| Vec2::from(it)));
    let outline = match object.shape {
        ObjectShape::Text { .. }
        | ObjectShape::Rect {
            width: 0.0,
            height: 0.0,
        } => return None,
        ObjectShape::Point(..) => Outline::polygon([Vec2::ZERO]),
        ObjectShape::Rect { width, height } => Outline::rectangle(Vec2::ZERO, vec2(width, height)),
        ObjectShape::Ellipse { width, height } => {
            Outline::polygon(rounded(vec2(width, height), vec2(width, height) / 2.0))
        }
        ObjectShape::Capsule { width, height } => {
            let radii = Vec2::splat(width.min(height) / 2.0);
            Outline::polygon(rounded(vec2(width, height), radii))
        }
        ObjectShape::Polygon { ref points } => Outline::polygon(listed(points)),
        ObjectShape::Polyline { ref points } => Outline {
            points: listed(points),
            is_closed: false,
        },
    };
    let turn = turn_of(object);
    Some(outline.map(|point| turn * projection.apply(point.x, point.y)))
}

/// A tile's collision shapes, measured from the middle of its art when that is drawn at `size`.
/// Points only mark places on the art.
pub(super) fn of_tile(tile: &tiled::Tile, grids: &Grids, size: Vec2) -> Vec<Outline> {
    let art = Vec2::from(tile_size(tile));
    // Shapes count from the art's top left or, on an isometric grid, from the top corner of a
    // diamond that lies in the art's bottom left.
    let (projection, origin) = match grids.of(tile.tileset()) {
        Some(grid) => (
            Projection::isometric(grid),
            vec2(grid.x / 2.0, grid.y) - art / 2.0,
        ),
        None => (Projection::FLAT, vec2(-art.x, art.y) / 2.0),
    };
    let shapes = tile.collision.iter().flat_map(|layer| layer.object_data());
    let solid = shapes.filter(|shape| properties::stated(&shape.properties).blocks != Some(false));
    let outlines = solid.filter_map(|shape| {
        let from_middle = origin + projection.apply(shape.x, shape.y);
        let outline = outline(shape, projection).filter(|it| it.points.len() > 1)?;
        Some(outline.map(|point| (from_middle + point) * size / art))
    });
    outlines.collect()
}

/// Where the loader puts an object on its layer.
pub(super) fn loaded_transform(
    asset: &TiledMapAsset,
    object: &tiled::Object,
    anchor: TilemapAnchor,
) -> Transform {
    let mut position = asset.object_relative_position(object, &anchor);
    if let (Orientation::Isometric, TiledObject::Tile { width, .. }) =
        (asset.map.orientation, TiledObject::from_object_data(object))
    {
        position.x -= width / 2.0;
    }
    let turn = Quat::from_rotation_z(turn_of(object).as_radians());
    Transform::from_translation(position.extend(0.0)).with_rotation(turn)
}

/// Whether an object is a tile that has collision shapes.
pub(super) fn has_collider(object: &tiled::Object, grids: &Grids) -> bool {
    let tile = object.get_tile().and_then(|placed| placed.get_tile());
    tile.is_some_and(|tile| !of_tile(&tile, grids, Vec2::ONE).is_empty())
}

/// What an object covers, and its foot, both measured from its position.
pub(super) fn of_object(map: &Map, grids: &Grids, object: &tiled::Object) -> (Vec<Outline>, Vec2) {
    if let Some(placed) = object.get_tile()
        && let Some(tile) = placed.get_tile()
    {
        return of_tile_object(
            map,
            grids,
            object,
            &tile,
            bvec2(placed.flip_h, placed.flip_v),
        );
    }
    let outline = outline(object, Projection::of(map));
    let foot = match (&object.shape, &outline) {
        // An agent that is spawned at a line starts at the line's first point.
        (ObjectShape::Polygon { .. } | ObjectShape::Polyline { .. }, _) | (_, None) => Vec2::ZERO,
        (_, Some(Outline { points, .. })) => points.iter().sum::<Vec2>() / points.len() as f32,
    };
    (Vec::from_iter(outline), foot)
}

/// A tile object covers its tile's collision shapes if there are any, and otherwise its art. Isometric art stands upright on a
/// diamond, and covers that diamond.
fn of_tile_object(
    map: &Map,
    grids: &Grids,
    object: &ObjectData,
    tile: &tiled::Tile,
    flip: BVec2,
) -> (Vec<Outline>, Vec2) {
    let (art, tileset, cell) = (Vec2::from(tile_size(tile)), tile.tileset(), cell(map));
    let size = match object.shape {
        ObjectShape::Rect { width, height } if width * height != 0.0 => vec2(width, height),
        _ => art,
    };
    let is_isometric = map.orientation == Orientation::Isometric;
    let offset = ivec2(tileset.offset_x, -tileset.offset_y).as_vec2() * size / art;
    let middle = -alignment(tileset.object_alignment, is_isometric) * size / 2.0;
    let place = |point: Vec2| turn_of(object) * (middle + point);

    let mirror = Vec2::select(flip, Vec2::NEG_ONE, Vec2::ONE);
    let shapes = of_tile(tile, grids, size).into_iter();
    let mut outlines =
        Vec::from_iter(shapes.map(|it| it.map(|point| place(point * mirror + offset))));
    if outlines.is_empty() && is_isometric {
        let radii = vec2(size.x, size.x * cell.y / cell.x) / 2.0;
        let corners = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        let base = corners.map(|corner| corner * radii + vec2(0.0, radii.y - size.y / 2.0));
        outlines.push(Outline::polygon(base).map(place));
    } else if outlines.is_empty() {
        outlines.push(Outline::rectangle(offset - size / 2.0, offset + size / 2.0).map(place));
    }
    (outlines, place(vec2(0.0, (cell.y - size.y).min(0.0) / 2.0)))
}

/// The anchor with which an object's sprite lies where Tiled draws it, given the loader's `Transform`.
pub(super) fn sprite_anchor(map: &Map, object: &tiled::Object) -> Anchor {
    let Some(placed) = object.get_tile() else {
        return Anchor::BOTTOM_LEFT;
    };
    let is_isometric = map.orientation == Orientation::Isometric;
    let anchor = alignment(placed.get_tileset().object_alignment, is_isometric) / 2.0;
    // On an isometric map the loader has moved the object left by half its width.
    Anchor(anchor - vec2(0.5, 0.0) * f32::from(is_isometric))
}

/// Where on its art a tile object has its position, from -1 to 1.
fn alignment(alignment: ObjectAlignment, is_isometric: bool) -> Vec2 {
    match alignment {
        ObjectAlignment::Unspecified if is_isometric => vec2(0.0, -1.0),
        ObjectAlignment::Unspecified | ObjectAlignment::BottomLeft => vec2(-1.0, -1.0),
        ObjectAlignment::Bottom => vec2(0.0, -1.0),
        ObjectAlignment::BottomRight => vec2(1.0, -1.0),
        ObjectAlignment::Left => vec2(-1.0, 0.0),
        ObjectAlignment::Center => vec2(0.0, 0.0),
        ObjectAlignment::Right => vec2(1.0, 0.0),
        ObjectAlignment::TopLeft => vec2(-1.0, 1.0),
        ObjectAlignment::Top => vec2(0.0, 1.0),
        ObjectAlignment::TopRight => vec2(1.0, 1.0),
    }
}
