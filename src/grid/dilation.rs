//! Merging the values under a footprint, for every tile of a rectangle at once.
//!
//! This is morphological dilation. A footprint is a stack of rows, and each row is merged from two overlapping windows whose
//! width is a power of two. So the time depends on the footprint's height, not on its area.

use glam::{IVec2, ivec2};

use super::{Footprint, Layout, Pos, Shape};

/// A rectangle of the lattice. It may reach off the map, or round an edge that wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Patch {
    pub corner: IVec2,
    pub size: IVec2,
}

impl Patch {
    /// The side of the patches in which a whole map is widened. With the widest footprint, a quarter of the tiles read for a
    /// patch belong to that patch.
    pub const SIDE: i32 = 64;

    /// The patch of the standard size that holds these lattice coordinates.
    pub fn holding(at: IVec2) -> Self {
        Self {
            corner: at & !(Self::SIDE - 1),
            size: IVec2::splat(Self::SIDE),
        }
    }

    /// Clips the patch to the map's edges, as closely as a rectangle can. The patch must contain a tile of the map.
    pub fn within(self, shape: &Shape) -> Self {
        if shape.is_paged() {
            return self;
        }
        let (right, bottom) = (shape.width() - 1, shape.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)];
        let corners = corners.map(|(x, y)| shape.layout().to_lattice(Pos { x, y }));
        let first = self
            .corner
            .max(corners.into_iter().fold(IVec2::MAX, IVec2::min));
        let end =
            (self.corner + self.size).min(corners.into_iter().fold(IVec2::MIN, IVec2::max) + 1);
        Self {
            corner: first,
            size: end - first,
        }
    }

    pub fn len(self) -> usize {
        self.size.element_product() as usize
    }

    /// The lattice coordinates of its places, row by row.
    pub fn places(self) -> impl Iterator<Item = IVec2> {
        let Self { corner, size } = self;
        (0..size.y).flat_map(move |v| (0..size.x).map(move |u| corner.wrapping_add(ivec2(u, v))))
    }

    /// The tile on each of its places, if there is one.
    pub fn tiles(self, shape: &Shape) -> impl Iterator<Item = Option<Pos>> {
        // Tile (0, 0) is the origin of every lattice.
        self.places().map(|at| shape.shift(Pos::default(), at))
    }

    /// The index of a position that is given relative to the patch's corner. `None` if the position is outside the patch.
    pub fn index(self, at: IVec2) -> Option<usize> {
        let is_inside = at.cmpge(IVec2::ZERO).all() && at.cmplt(self.size).all();
        is_inside.then_some((at.y * self.size.x + at.x) as usize)
    }
}

/// Lattice offsets, as stretches of rows: the first offset of each, and its length. The shortest comes first.
#[derive(Clone, Debug)]
pub(super) struct Outline(Vec<(IVec2, i32)>);

impl Outline {
    /// The offsets come row by row.
    fn new(offsets: impl Iterator<Item = IVec2>) -> Self {
        let mut rows = Vec::<(IVec2, i32)>::new();
        offsets.for_each(|at| match rows.last_mut() {
            Some((first, length)) if *first + ivec2(*length, 0) == at => *length += 1,
            _ => rows.push((at, 1)),
        });
        rows.sort_by_key(|&(_, length)| length);
        Self(rows)
    }

    /// The offsets from which a step by `delta` leads to another offset of the outline.
    pub fn before(&self, delta: IVec2) -> Self {
        let overlap = |&(first, length): &(IVec2, i32)| {
            let &(next, next_length) = self.0.iter().find(|it| it.0.y == first.y + delta.y)?;
            let start = first.x.max(next.x - delta.x);
            let end = (first.x + length).min(next.x + next_length - delta.x);
            (start < end).then_some((ivec2(start, first.y), end - start))
        };
        let mut rows = Vec::from_iter(self.0.iter().filter_map(overlap));
        rows.sort_by_key(|&(_, length)| length);
        Self(rows)
    }
}

/// A footprint, placed on each tile of a patch.
pub(super) struct Dilation {
    pub outline: Outline,
    pub patch: Patch,
    /// Everything that the footprint covers from any tile of the patch, and the tiles round that.
    pub source: Patch,
}

impl Dilation {
    pub fn new(footprint: Footprint, layout: Layout, patch: Patch) -> Self {
        let [low, high] = footprint.bounds();
        Self {
            outline: Outline::new(footprint.offsets(layout)),
            patch,
            source: Patch {
                corner: patch.corner.wrapping_add(low - 1),
                size: patch.size + high - low + 2,
            },
        }
    }

    /// For each tile of the patch, the merge of the `values` of the source that an outline covers from there. Merging a value
    /// twice, or merging in `none`, must change nothing.
    pub fn merge<T: Copy>(
        &self,
        outline: &Outline,
        values: &[T],
        none: T,
        merge: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let mut merged = vec![none; self.patch.len()];
        // Each entry of the table is the merge of `window` values from there on.
        let (mut table, mut window) = (values.to_vec(), 1);
        let (stride, shift) = (
            self.source.size.x as usize,
            self.patch.corner.wrapping_sub(self.source.corner),
        );
        for &(first, length) in &outline.0 {
            let (first, length) = (first + shift, length as usize);
            while 2 * window <= length {
                table = Vec::from_iter(
                    table
                        .iter()
                        .zip(&table[window..])
                        .map(|(&a, &b)| merge(a, b)),
                );
                window *= 2;
            }
            for (y, row) in (first.y as usize..).zip(merged.chunks_mut(self.patch.size.x as usize))
            {
                let near = &table[y * stride + first.x as usize..];
                for ((value, &a), &b) in row.iter_mut().zip(near).zip(&near[length - window..]) {
                    *value = merge(*value, merge(a, b));
                }
            }
        }
        merged
    }
}
