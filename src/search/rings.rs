//! The tiles round some targets, ring by ring, as if the map were all open.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use glam::{IVec2, ivec2};

use super::goal_set::End;
use crate::grid::{Dirs, Grid, PAGE_SIDE, Pages};

#[derive(Clone, Debug)]
pub(crate) struct Rings {
    dirs: Dirs,
    seen: FixedBitSet,
    ring: Vec<End>,
}

impl Rings {
    pub fn new(grid: &Grid, dirs: Dirs, centres: impl Iterator<Item = End>) -> Self {
        let mut rings = Self {
            dirs,
            seen: FixedBitSet::with_capacity(grid.shape().len()),
            ring: Vec::new(),
        };
        centres.for_each(|centre| rings.add(centre));
        rings
    }

    pub fn ring(&self) -> &[End] {
        &self.ring
    }

    /// Moves on to the next ring, and returns whether it holds any cell.
    pub fn grow(&mut self, grid: &Grid) -> bool {
        for (node, target) in std::mem::take(&mut self.ring) {
            for next in self.dirs.into_iter().map(|dir| grid.next(node, dir)) {
                if grid.cell(next).is_inside() {
                    self.add((next, target));
                }
            }
        }
        !self.ring.is_empty()
    }

    fn add(&mut self, (node, target): End) {
        if !self.seen.put(node as usize) {
            self.ring.push((node, target));
        }
    }
}

/// Like [`Rings`] of steps through sides, but for a chunked world. Neither the targets nor the land between needs to be loaded.
/// Pages are split into quarters, down to single tiles, nearest first.
#[derive(Clone, Debug)]
pub(crate) struct SparseRings {
    /// In lattice coordinates, each with the index of its target.
    centres: Vec<(IVec2, usize)>,
    squares: BinaryHeap<Reverse<Square>>,
    ring: Vec<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Square {
    /// The steps from the nearest target to the nearest tile of this square.
    steps: i64,
    target: usize,
    corner: [i32; 2],
    side: i32,
}

impl SparseRings {
    /// It starts with an empty ring.
    pub fn new(grid: &Grid, pages: &Pages, centres: Vec<(IVec2, usize)>) -> Self {
        let mut rings = Self {
            centres,
            squares: BinaryHeap::new(),
            ring: Vec::new(),
        };
        for corner in (0..pages.slots()).filter_map(|slot| pages.corner_in_use(slot)) {
            rings.add(grid, corner, PAGE_SIDE);
        }
        rings
    }

    pub fn ring(&self) -> &[End] {
        &self.ring
    }

    /// Moves on to the next ring, which may be empty. Returns the work done, or `None` if no ring is left.
    pub fn grow(&mut self, grid: &Grid) -> Option<u64> {
        let (steps, mut work) = (self.squares.peek()?.0.steps, 0);
        self.ring.clear();
        while let Some(&Reverse(square)) = self.squares.peek().filter(|it| it.0.steps == steps) {
            self.squares.pop();
            work += 1 + self.centres.len() as u64 / 8;
            let (corner, half) = (IVec2::from(square.corner), square.side / 2);
            if half == 0 {
                (self.ring).extend(
                    grid.shape()
                        .node(grid.layout().to_offset(corner).into())
                        .map(|node| (node, square.target)),
                );
                continue;
            }
            for quarter in [ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(1, 1)] {
                self.add(grid, corner + quarter * half, half);
            }
        }
        Some(work)
    }

    fn add(&mut self, grid: &Grid, corner: IVec2, side: i32) {
        let steps = |&(centre, target): &(IVec2, usize)| {
            let by = centre.as_i64vec2() - corner.as_i64vec2();
            let last = i64::from(side - 1);
            let gap = |at: i64, last: i64| (at - at.clamp(0, last)).abs();
            let (du, dv) = (gap(by.x, last), gap(by.y, last));
            match grid.layout().is_hex() {
                true => (du.max(dv).max(gap(by.x + by.y, 2 * last)), target),
                false => (du + dv, target),
            }
        };
        if let Some((steps, target)) = self.centres.iter().map(steps).min() {
            self.squares.push(Reverse(Square {
                steps,
                target,
                corner: corner.into(),
                side,
            }));
        }
    }
}
