//! Where tiles are in the world.
//!
//! Between the two lies the *plane*, in which squares and hexes are regular and one step is one
//! unit long. Every layout, anchor and transform is then a single affine map from plane to world.

use bevy::ecs::system::SystemParam;
use bevy::math::{Affine2, Affine3A, Mat2};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Diagonals, Footprint, Layout, Pos};

const HEX_PITCH: f32 = 0.866_025_4;

pub(crate) fn pos_of(tile: TilePos) -> Pos {
    Pos::new(tile.x, tile.y)
}

pub(crate) fn tile_of(pos: Pos) -> TilePos {
    TilePos::new(pos.x, pos.y)
}

impl From<TilePos> for Pos {
    fn from(tile: TilePos) -> Self {
        pos_of(tile)
    }
}

impl From<Pos> for TilePos {
    fn from(pos: Pos) -> Self {
        tile_of(pos)
    }
}

pub(crate) fn layout_of(map_type: TilemapType, diagonals: Diagonals) -> Layout {
    use HexCoordSystem::{Column, ColumnEven, ColumnOdd, Row, RowEven, RowOdd};
    match map_type {
        TilemapType::Square | TilemapType::Isometric(IsoCoordSystem::Diamond) => {
            Layout::Square(diagonals)
        }
        TilemapType::Isometric(IsoCoordSystem::Staggered) => Layout::Staggered(diagonals),
        TilemapType::Hexagon(Row | Column) => Layout::Axial,
        TilemapType::Hexagon(RowOdd) => Layout::OddR,
        TilemapType::Hexagon(RowEven) => Layout::EvenR,
        TilemapType::Hexagon(ColumnOdd) => Layout::OddQ,
        TilemapType::Hexagon(ColumnEven) => Layout::EvenQ,
    }
}

pub(crate) fn is_flat_topped(map_type: TilemapType) -> bool {
    use HexCoordSystem::{Column, ColumnEven, ColumnOdd};
    matches!(
        map_type,
        TilemapType::Hexagon(Column | ColumnOdd | ColumnEven)
    )
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Geometry {
    layout: Layout,
    pub size: UVec2,
    /// From the plane to the space of the tilemap that gives the map its shape.
    pub to_local: Affine2,
    pub to_world: Affine2,
    pub to_plane: Affine2,
    /// The world z of the topmost layer.
    pub top: f32,
}

impl Geometry {
    /// `offset` is the anchor's, and `placement` is from the tilemap's space to the world.
    pub fn new(
        map_type: TilemapType,
        size: UVec2,
        grid_size: Vec2,
        offset: Vec2,
        placement: Affine2,
        top: f32,
    ) -> Self {
        // Where the plane's axes go, on a grid of size 1.
        let axes = match map_type {
            TilemapType::Square => [1.0, 0.0, 0.0, 1.0],
            TilemapType::Isometric(_) => [0.5, -0.5, 0.5, 0.5],
            _ if is_flat_topped(map_type) => [0.75, 0.5, -0.375 / HEX_PITCH, 0.75 / HEX_PITCH],
            TilemapType::Hexagon(_) => [1.0, 0.0, 0.0, 0.75 / HEX_PITCH],
        };
        let axes = Mat2::from_diagonal(grid_size) * Mat2::from_cols_array(&axes);
        let to_local = Affine2::from_mat2_translation(axes, offset);
        let to_world = placement * to_local;
        Self {
            layout: layout_of(map_type, Diagonals::Never),
            size,
            to_local,
            to_world,
            to_plane: to_world.inverse(),
            top,
        }
    }

    /// The geometry in which a tile's centre is the middle of a footprint placed on it.
    pub fn centred_on(&self, footprint: Footprint) -> Self {
        let offsets = footprint.offsets(self.layout).map(|by| self.embed(by));
        let middle = offsets.clone().sum::<Vec2>() / offsets.count() as f32;
        Self {
            to_world: self.to_world * Affine2::from_translation(middle),
            to_plane: Affine2::from_translation(-middle) * self.to_plane,
            ..*self
        }
    }

    /// The tile at a world position, on a map without edges. Columns and rows below zero wrap round.
    pub fn place_of(&self, world: Vec2) -> Option<Pos> {
        let point = self.to_plane.transform_point2(world);
        let place = self.column_and_row(point).as_uvec2();
        point.is_finite().then_some(Pos::new(place.x, place.y))
    }

    /// Whether world positions can be turned into tiles.
    pub fn has_area(&self) -> bool {
        self.to_world.is_finite() && self.to_plane.is_finite()
    }

    /// A tile's centre in the plane.
    #[inline]
    pub fn centre(&self, pos: Pos) -> Vec2 {
        self.embed(self.layout.to_lattice(pos))
    }

    #[inline]
    pub fn embed(&self, lattice: [i32; 2]) -> Vec2 {
        let Vec2 { x: u, y: v } = IVec2::from(lattice).as_vec2();
        if self.layout.is_hex() {
            Vec2::new(u + v / 2.0, v * HEX_PITCH)
        } else {
            Vec2::new(u, v)
        }
    }

    pub fn world(&self, pos: Pos) -> Vec2 {
        self.to_world.transform_point2(self.centre(pos))
    }

    /// The tile under a point of the plane.
    pub fn tile_under(&self, point: Vec2) -> Option<Pos> {
        let tile = UVec2::try_from(self.column_and_row(point)).ok()?;
        (point.is_finite() && tile.cmplt(self.size).all()).then_some(Pos::new(tile.x, tile.y))
    }

    /// As [`tile_under`](Self::tile_under), on a map without edges.
    pub fn column_and_row(&self, point: Vec2) -> IVec2 {
        let point = point.clamp(Vec2::splat(-1e7), Vec2::splat(1e7));
        let lattice = if self.layout.is_hex() {
            let v = point.y / HEX_PITCH;
            let cube = Vec3::new(point.x - v / 2.0, v, -point.x - v / 2.0);
            let mut rounded = cube.round();
            // The three must sum to zero, so the one rounded furthest gives way.
            let furthest = (rounded - cube).abs().max_position();
            rounded[furthest] -= rounded.element_sum();
            rounded.truncate()
        } else {
            (point + 0.5).floor()
        };
        self.layout.to_offset(lattice.as_ivec2().into()).into()
    }
}

/// Works out where entities are from their `Transform`s. `GlobalTransform` is a frame late, and
/// is never set on a server without `TransformPlugin`.
#[derive(SystemParam)]
pub(crate) struct Placements<'w, 's> {
    transforms: Query<'w, 's, &'static Transform>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Placements<'_, '_> {
    /// An entity and then its ancestors.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(entity).chain(self.parents.iter_ancestors(entity))
    }

    /// An entity's world position.
    pub fn position(&self, entity: Entity) -> Vec2 {
        self.of(entity).0.translation
    }

    /// As [`position`](Self::position), unless the entity is gone or has no `Transform`.
    pub fn locate(&self, entity: Entity) -> Option<Vec2> {
        self.transforms
            .contains(entity)
            .then(|| self.position(entity))
    }

    /// From an entity's space to the world as seen along z, and the z of its origin.
    pub fn of(&self, entity: Entity) -> (Affine2, f32) {
        let Affine3A {
            matrix3,
            translation,
        } = self
            .lineage(entity)
            .filter_map(|entity| self.transforms.get(entity).ok())
            .fold(Affine3A::IDENTITY, |inner, outer| {
                outer.compute_affine() * inner
            });
        let flat = Affine2::from_mat2_translation(Mat2::from_mat3a(matrix3), translation.xy());
        (flat, translation.z)
    }
}
