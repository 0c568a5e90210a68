//! The walls round a mover, as line segments.

use glam::{Vec2, ivec2};
use smallvec::SmallVec;

use crate::grid::{Dirs, Grid, Node, Revision};

/// In steps: how far beyond its radius a mover knows of walls. No move is longer.
pub(super) const REACH: f32 = 0.5;

/// A side of an open tile that cannot be crossed, or several in a row. It faces that tile.
#[derive(Clone, Copy, Debug)]
struct Segment {
    middle: Vec2,
    /// Out of the open tile.
    normal: Vec2,
    half_length: f32,
    /// If false, the side can be crossed in the other direction, so a mover may overlap it.
    is_solid: bool,
}

/// The segments that a mover could touch while it is on one tile.
#[derive(Clone, Debug, Default)]
pub(super) struct Walls {
    valid_for: Option<(Node, Revision, Option<Revision>)>,
    segments: SmallVec<[Segment; 2]>,
}

impl Walls {
    pub fn forget(&mut self) {
        self.valid_for = None;
    }

    #[inline]
    pub fn is_current(&self, grid: &Grid, node: Node) -> bool {
        self.valid_for == Some((node, grid.revision(), grid.barriers_revision()))
    }

    /// Finds the segments around the tile `node`, for a mover of this radius.
    pub fn gather(&mut self, grid: &Grid, node: Node, radius: f32) {
        let (shape, layout) = (grid.shape(), grid.layout());
        let (own, centre) = (shape.pos(node), shape.centre(node));
        self.valid_for = Some((node, grid.revision(), grid.barriers_revision()));
        self.segments.clear();
        let pitch = if layout.is_hex() { 0.866 } else { 1.0 };
        let rings = ((radius + REACH) / pitch).ceil() as i32;
        for by in (-rings..=rings).flat_map(|v| (-rings..=rings).map(move |u| ivec2(u, v))) {
            let Some(other) = shape.shift(own, by).map(|pos| shape.node_inside(pos)) else {
                continue;
            };
            let cell = grid.cell(other);
            let is_barred = |&side: &_| {
                grid.barrier(other, grid.next(other, side), Some(side))
                    .is_some()
            };
            let barred = match grid.barriers_revision() {
                Some(_) => (layout.sides() & cell.exits)
                    .into_iter()
                    .filter(is_barred)
                    .collect(),
                None => Dirs::NONE,
            };
            for side in ((layout.sides() - cell.exits) | barred)
                .into_iter()
                .filter(|_| cell.is_open())
            {
                // A side that is barred one way is a wall only to the movers that would cross it that way.
                let is_solid = barred.contains(side)
                    || !cell.entries.contains(side)
                    || !grid.is_clear(other, side);
                if is_solid || other == node {
                    let normal = layout.step_vector(side);
                    let middle = centre + layout.embed(by) + normal / 2.0;
                    self.add(Segment {
                        middle,
                        normal,
                        half_length: layout.half_side(),
                        is_solid,
                    });
                }
            }
        }
    }

    /// A side that continues a segment lengthens it. A joint would turn a mover that slides along the wall.
    fn add(&mut self, side: Segment) {
        let is_continued = |it: &&mut Segment| {
            let by = side.middle - it.middle;
            (it.normal, it.is_solid) == (side.normal, side.is_solid)
                && by.dot(it.normal).abs() < 0.1
                && by.length() < it.half_length + side.half_length + 0.1
        };
        match self.segments.iter_mut().find(is_continued) {
            Some(it) => {
                it.middle = it.middle.move_towards(side.middle, side.half_length);
                it.half_length += side.half_length;
            }
            None => self.segments.push(side),
        }
    }

    /// Whether a disc on a point of the tile is clear of the walls, allowing for rounding error.
    #[inline]
    pub fn leave_room(&self, point: Vec2, radius: f32) -> bool {
        !self
            .near(point, 0.99 * radius)
            .any(|(.., is_solid)| is_solid)
    }

    /// For each segment that faces `point` and is within `range`: its direction, its distance and whether it is solid.
    #[inline]
    pub fn near(&self, point: Vec2, range: f32) -> impl Iterator<Item = (Vec2, f32, bool)> {
        self.segments.iter().filter_map(move |segment| {
            let offset = segment.middle - point;
            let ahead = offset.dot(segment.normal);
            let aside = offset.dot(segment.normal.perp());
            let aside = aside - aside.clamp(-segment.half_length, segment.half_length);
            let distance = (ahead * ahead + aside * aside).sqrt();
            (ahead >= 0.0 && distance < range).then(|| {
                let towards = segment.normal * ahead + segment.normal.perp() * aside;
                (
                    towards.try_normalize().unwrap_or(segment.normal),
                    distance,
                    segment.is_solid,
                )
            })
        })
    }
}

/// Whether the walls leave room for a disc on a point.
pub(crate) fn fits(grid: &Grid, point: Vec2, radius: f32) -> bool {
    let (under, mut walls) = (grid.shape().node_under(point), Walls::default());
    under.is_some_and(|node| {
        walls.gather(grid, node, radius);
        grid.cell(node).is_open() && walls.leave_room(point, radius)
    })
}
