//! Things that cover more than one tile.

use glam::{IVec2, Vec2, ivec2};

use super::{Layout, Pos, Shape};

/// The tiles that an agent or an obstacle covers, relative to the tile on which it is placed.
///
/// On squares, a footprint is a rectangle. On hexes, size 2 is a triangle of three tiles, size 3 is a hexagon of seven, and
/// larger sizes continue that pattern. An odd size is centred on its tile. An even size reaches one tile further towards
/// greater x and y, so a 2x2 footprint is placed by its lowest corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub struct Footprint {
    width: u8,
    height: u8,
    /// Whether it is placed by its lowest row, however high it is.
    #[cfg_attr(feature = "plugin", reflect(ignore))]
    is_upright: bool,
}

impl Default for Footprint {
    fn default() -> Self {
        Self::ONE
    }
}

impl Footprint {
    /// A single tile.
    pub const ONE: Self = Self::new(1, 1);

    /// A footprint of this size. A width or height of 0 counts as 1.
    pub const fn new(width: u8, height: u8) -> Self {
        Self {
            width,
            height,
            is_upright: false,
        }
    }

    /// A footprint that is placed by its lowest row. Every footprint of at most two rows is already placed that way.
    pub(crate) const fn upright(width: u8, height: u8) -> Self {
        Self {
            width,
            height,
            is_upright: height > 2,
        }
    }

    /// The most steps that it takes to move the footprint off a tile that it covers.
    pub(crate) fn span(self) -> usize {
        self.width.max(self.height).max(1).into()
    }

    /// The least and the greatest of the footprint's [offsets](Self::offsets) along each axis, on squares. On hexes the offsets
    /// stay within these bounds.
    pub(crate) fn bounds(self) -> [IVec2; 2] {
        let last = ivec2(self.width.into(), self.height.into()).max(IVec2::ONE) - 1;
        let before = last / 2 * ivec2(1, (!self.is_upright).into());
        [-before, last - before]
    }

    /// The lattice offset of each covered tile from the tile on which it is placed.
    pub(crate) fn offsets(self, layout: Layout) -> impl Iterator<Item = IVec2> + Clone {
        let [right, top] = [self.width, self.height].map(|side| i32::from(side.max(1)) - 1);
        // On a hex lattice the rectangle becomes a rhombus, whose sharp corners are cut off.
        let cut = if layout.is_hex() { right.min(top) } else { 0 };
        let kept = cut / 2..=right + top - (cut + 1) / 2;
        let all = (0..=top).flat_map(move |v| (0..=right).map(move |u| ivec2(u, v)));
        all.filter(move |offset| kept.contains(&offset.element_sum()))
            .map(move |offset| offset + self.bounds()[0])
    }

    /// From the centre of the tile on which it is placed to its middle, in the plane.
    pub(crate) fn middle(self, layout: Layout) -> Vec2 {
        let offsets = self.offsets(layout).map(|by| layout.embed(by));
        offsets.clone().sum::<Vec2>() / offsets.count() as f32
    }

    /// The tiles of the map that it covers when placed on `pos`.
    pub(crate) fn tiles(self, shape: &Shape, pos: Pos) -> impl Iterator<Item = Pos> {
        (self.offsets(shape.layout())).filter_map(move |by| shape.shift(pos, by))
    }

    /// The tiles on which it can be placed so as to cover `pos`.
    pub(crate) fn placements(self, shape: &Shape, pos: Pos) -> impl Iterator<Item = Pos> {
        (self.offsets(shape.layout())).filter_map(move |by| shape.shift(pos, -by))
    }
}
