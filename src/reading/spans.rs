//! Sets of places, kept as stretches of the lattice's rows.

use std::ops::Range;

use glam::{IVec2, UVec2, ivec2};

use crate::grid::{Layout, PAGE_SIDE, Pos, page_corner};

/// The places from `start` up to `end` in row `y` of the lattice. It is empty unless `start < end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub y: i32,
    pub start: i32,
    pub end: i32,
}

impl Span {
    /// The part of a rectangle of columns and rows that lies in row `y` of the lattice. `corner` gives the lattice coordinates
    /// of the rectangle's first tile.
    pub fn of_rectangle(layout: Layout, size: UVec2, corner: IVec2, y: i32) -> Self {
        let (
            IVec2 {
                x: width,
                y: height,
            },
            v,
        ) = (size.as_ivec2(), y - corner.y);
        // Where a layout shifts its columns, a row of the lattice runs across the rows of the rectangle.
        let columns = match layout {
            Layout::Staggered(_) => v - height + 1..v + 1,
            Layout::OddQ => -2 * v..2 * (height - v),
            Layout::EvenQ => -2 * v - 1..2 * (height - v) - 1,
            _ if (0..height).contains(&v) => 0..width,
            _ => 0..0,
        };
        let first = corner.x + layout.to_lattice(ivec2(0, v).into()).x;
        Self {
            y,
            start: first + columns.start.max(0),
            end: first + columns.end.min(width),
        }
    }

    /// The lattice coordinates of its first place.
    pub fn first(self) -> IVec2 {
        ivec2(self.start, self.y)
    }

    pub fn len(self) -> usize {
        (self.start..self.end).len()
    }

    /// The lattice coordinates of its places.
    pub fn places(self) -> impl Iterator<Item = IVec2> {
        (self.start..self.end).map(move |x| ivec2(x, self.y))
    }

    /// The places that this span shares with `other`, which is in the same row, as indices from this span's first place.
    pub fn overlap(self, other: Self) -> Range<usize> {
        let [start, end] = [other.start, other.end.max(other.start)];
        let index = |x: i32| (x.clamp(self.start, self.end) - self.start) as usize;
        index(start)..index(end)
    }

    /// Cuts it wherever it crosses from one page to the next.
    pub fn split_at_pages(self) -> impl Iterator<Item = Self> {
        let corners = (page_corner(self.first()).x..self.end).step_by(PAGE_SIDE as usize);
        corners.map(move |corner| Self {
            start: corner.max(self.start),
            end: (corner + PAGE_SIDE).min(self.end),
            ..self
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Spans(Vec<Span>);

impl Spans {
    /// Adds the place with these lattice coordinates.
    pub fn push(&mut self, IVec2 { x, y }: IVec2) {
        match self.0.last_mut() {
            Some(last) if (last.y, last.end) == (y, x) => last.end += 1,
            _ => self.0.push(Span {
                y,
                start: x,
                end: x + 1,
            }),
        }
    }

    /// Adds all the places of a rectangle, which is given as in [`Span::of_rectangle`].
    pub fn push_rectangle(&mut self, layout: Layout, size: UVec2, corner: IVec2) {
        let UVec2 { x, y } = size - 1;
        let corners = [(0, 0), (x, 0), (0, y), (x, y)];
        let mut rows = corners.map(|(x, y)| corner.y + layout.to_lattice(Pos::new(x, y)).y);
        rows.sort_unstable();
        let spans = (rows[0]..=rows[3]).map(|y| Span::of_rectangle(layout, size, corner, y));
        self.0.extend(spans);
    }

    /// Empties the set, and returns each of its places once, row by row.
    pub fn take(&mut self) -> Vec<Span> {
        let mut spans = std::mem::take(&mut self.0);
        // The list is a few runs that are each in order, which a stable sort only has to merge.
        spans.sort();
        spans.dedup_by(|next, kept| {
            let touches = next.y == kept.y && next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        spans
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Diagonals, Shape};

    #[test]
    fn the_spans_of_a_rectangle_hold_each_of_its_tiles_once() {
        let others = [Layout::Axial, Layout::Staggered(Diagonals::Never)];
        for layout in Layout::NAMED.map(|(_, it)| it).into_iter().chain(others) {
            for size in [(1, 1), (1, 4), (4, 1), (2, 2), (5, 3), (70, 6)].map(UVec2::from) {
                let (corner, mut spans) = (ivec2(-35, 7), Spans::default());
                spans.push_rectangle(layout, size, corner);
                spans.push(corner);
                let pieces = spans.take().into_iter().flat_map(Span::split_at_pages);
                let tiles = Shape::new(layout, size.x, size.y).unwrap().positions();
                let mut tiles = Vec::from_iter(tiles.map(|it| layout.to_lattice(it) + corner));
                tiles.sort_by_key(|at| (at.y, at.x));
                assert!(pieces.flat_map(Span::places).eq(tiles), "{layout:?} {size}");
                for y in [-100, 100] {
                    assert_eq!(Span::of_rectangle(layout, size, corner, y).len(), 0);
                }
            }
        }
    }
}
