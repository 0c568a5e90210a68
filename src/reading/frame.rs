//! The grid on which all the chunks of a world lie.

use glam::{Affine2, DAffine2, DMat2, DVec2, IVec2, Mat2, UVec2, Vec2};

use super::layers::Layer;
use super::tiling::Tiling;
use crate::grid::{Diagonals, Layout};
use crate::world::Geometry;

/// No tile of a world is further than this from tile (0, 0), along either axis.
pub(super) const MAX_COORDINATE: i32 = 1 << 24;

/// In tiles: a chunk that is this near to the grid is on it.
const TOLERANCE: f64 = 0.05;

/// In tiles: the plane's origin is moved to the game's origin once the two are this far apart.
const MAX_DRIFT: f64 = 1024.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// The tiling of any one chunk. It gives the map type and the grid size.
    pub tiling: Tiling,
    /// How a chunk is turned and scaled in the map's space.
    chunk_axes: Mat2,
    /// From lattice coordinates to the map's space.
    to_map: DAffine2,
    /// The lattice coordinates of the plane's origin.
    origin: IVec2,
}

impl Layer {
    /// From its lattice coordinates to its map's space.
    fn lattice_to_map(&self) -> DAffine2 {
        let axes = self.tiling.lattice_axes();
        let own = Affine2::from_mat2_translation(axes, self.tiling.first);
        self.to_map.as_daffine2() * own.as_daffine2()
    }

    pub(super) fn has_area(&self) -> bool {
        self.lattice_to_map().inverse().is_finite()
    }

    fn layout(&self) -> Layout {
        self.tiling.map_type.layout(Diagonals::Never)
    }

    /// The offset from this layer's first tile to the first tile of `other`, in this layer's columns and rows.
    pub(super) fn tiles_to(&self, other: &Self) -> IVec2 {
        let by = other.lattice_to_map().translation - self.lattice_to_map().translation;
        let lattice = self.lattice_to_map().matrix2.inverse() * by;
        let limit = DVec2::splat(f64::from(1 << 29));
        (self.layout()).to_offset(lattice.round().max(-limit).min(limit).as_ivec2())
    }
}

impl Frame {
    /// The grid of a layer, numbered so that the layer's first tile has the lattice coordinates `corner`.
    pub fn of(layer: &Layer, corner: IVec2) -> Self {
        Self::at(layer, corner.as_dvec2())
    }

    /// As [`of`](Self::of), for coordinates that may be too large for any tile.
    fn at(layer: &Layer, corner: DVec2) -> Self {
        Self {
            tiling: layer.tiling,
            chunk_axes: layer.to_map.matrix2,
            to_map: layer.lattice_to_map() * DAffine2::from_translation(-corner),
            origin: IVec2::ZERO,
        }
    }

    /// The grid of a layer, numbered independently of the layer's position. Tile (0, 0) is where the layer's own tile (0, 0)
    /// would be with no translation. For an editor's map, it is at the map's origin.
    pub fn numbered_from_origin(layer: &Layer) -> Self {
        let zero = match layer.editor {
            Some(_) => Vec2::ZERO,
            None => layer.to_map.transform_vector2(layer.tiling.first),
        };
        let own = layer.lattice_to_map().inverse();
        // An origin on a corner belongs to the tile with the greater coordinates.
        let zero = own.transform_point2(zero.as_dvec2()) + 2.0 * TOLERANCE;
        Self::at(layer, -zero.round())
    }

    /// The same grid, moved so that a layer has its first tile at these lattice coordinates.
    pub fn shifted(mut self, layer: &Layer, corner: IVec2) -> Self {
        self.to_map.translation =
            layer.lattice_to_map().translation - self.to_map.transform_vector2(corner.as_dvec2());
        self
    }

    /// Becomes the grid of a layer, as in [`of`](Self::of), but keeps its plane's origin.
    pub fn follow(&mut self, layer: &Layer, corner: IVec2) {
        *self = Self {
            origin: self.origin,
            ..Self::of(layer, corner)
        };
    }

    /// The lattice coordinates of a layer's first tile, or why it is not on the grid.
    pub fn locate(&self, layer: &Layer) -> Result<IVec2, String> {
        let (own, to_lattice) = (layer.lattice_to_map(), self.to_map.inverse());
        let kind = |tiling: &Tiling| {
            let layout = tiling.map_type.layout(Diagonals::Never);
            (layout.is_hex(), tiling.map_type.is_flat_topped())
        };
        let DAffine2 {
            matrix2,
            translation: at,
        } = to_lattice * own;
        if kind(&layer.tiling) != kind(&self.tiling) || !matrix2.abs_diff_eq(DMat2::IDENTITY, 1e-4)
        {
            let Tiling { map_type, cell, .. } = self.tiling;
            return Err(format!(
                "it has another type, grid size, scale or rotation than the others, which are \
                 {map_type:?} with grid size {cell}"
            ));
        }
        if !at.abs().cmplt(DVec2::splat(MAX_COORDINATE.into())).all() {
            return Err(format!("it is over {MAX_COORDINATE} tiles from the origin"));
        }
        // Far from the origin, a transform cannot say exactly where a chunk is.
        let rounding =
            to_lattice.transform_vector2(own.translation).length() * f64::from(f32::EPSILON);
        let off = at - at.round();
        if off.abs().max_element() > TOLERANCE + rounding {
            let DVec2 { x, y } = self.to_map.transform_vector2(off);
            return Err(format!(
                "it lies ({x:.2}, {y:.2}) off the grid of the others"
            ));
        }
        Ok(at.round().as_ivec2())
    }

    /// Where the tiles lie, given the map's placement and the graph's offset in a chunk's pixels.
    pub fn geometry(
        &mut self,
        placement: Affine2,
        offset: Vec2,
        size: UVec2,
        top: f32,
    ) -> Geometry {
        let to_world = placement.as_daffine2() * self.to_map;
        let games_origin = to_world.inverse().translation;
        let is_far = games_origin.distance(self.origin.as_dvec2()) > MAX_DRIFT;
        if is_far && games_origin.abs().max_element() < f64::from(MAX_COORDINATE) {
            self.origin = games_origin.round().as_ivec2();
        }
        let origin = to_world.transform_point2(self.origin.as_dvec2()).as_vec2();
        let placement = Affine2::from_mat2_translation(placement.matrix2 * self.chunk_axes, origin);
        let tiling = Tiling {
            size,
            first: offset,
            ..self.tiling
        };
        tiling.geometry(placement, top).with_origin(self.origin)
    }
}
