//! Which tiles of a map have been explored.

use std::collections::{BTreeMap, BTreeSet};

use crate::grid::{Pos, Shape};

/// A set of tiles, as a bit for each in squares of 8x8. Worlds are saved in this shape.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "plugin",
    derive(bevy::reflect::Reflect),
    type_path = "bevy_tilenav"
)]
pub(crate) struct Explored(BTreeMap<u64, u64>);

#[inline]
fn locate(pos: Pos) -> (u64, u64) {
    let square = u64::from(pos.y / 8) << 32 | u64::from(pos.x / 8);
    (square, 1 << (pos.y % 8 * 8 + pos.x % 8))
}

impl Explored {
    pub const NONE: Self = Self(BTreeMap::new());

    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        let (square, bit) = locate(pos);
        self.0.get(&square).is_some_and(|bits| bits & bit != 0)
    }

    /// Returns whether the tile is new.
    pub fn insert(&mut self, pos: Pos) -> bool {
        let (square, bit) = locate(pos);
        let bits = self.0.entry(square).or_default();
        std::mem::replace(bits, *bits | bit) & bit == 0
    }

    pub fn remove(&mut self, pos: Pos) {
        let (square, bit) = locate(pos);
        self.0.entry(square).and_modify(|bits| *bits &= !bit);
    }

    /// The tiles that `other` lacks.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Pos> + 'a {
        self.0.iter().flat_map(|(&square, bits)| {
            let bits = bits & !other.0.get(&square).unwrap_or(&0);
            let x = (square as u32).wrapping_mul(8);
            let y = ((square >> 32) as u32).wrapping_mul(8);
            let set = (bits.trailing_zeros()..64).filter(move |nth| bits >> nth & 1 == 1);
            set.map(move |nth| Pos::new(x + nth % 8, y + nth / 8))
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Fog {
    pub explored: Explored,
    /// The unexplored tiles that touch an explored one, or once did.
    pub edge: BTreeSet<Pos>,
}

impl Fog {
    /// Returns whether the tile is new.
    pub fn reveal(&mut self, shape: &Shape, pos: Pos) -> bool {
        let (is_new, layout) = (self.explored.insert(pos), shape.layout());
        if is_new {
            self.edge.remove(&pos);
            let around = layout.dirs().into_iter();
            let around = around.filter_map(|dir| shape.shift_in_bounds(pos, layout.delta(dir)));
            self.edge
                .extend(around.filter(|&it| !self.explored.contains(it)));
        }
        is_new
    }

    pub fn forget(&mut self, pos: Pos) {
        self.explored.remove(pos);
        self.edge.insert(pos);
    }
}
