//! Shapes, and the tiles and steps that they block.

use glam::{IVec2, Vec2, ivec2, vec2};
use rustc_hash::FxHashMap;

use crate::grid::{Dirs, Pos};
use crate::world::Geometry;

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// A single point stands for the tile under it.
    pub points: Vec<Vec2>,
    /// False for a polyline.
    pub is_closed: bool,
}

impl Outline {
    pub fn polygon(points: impl IntoIterator<Item = Vec2>) -> Self {
        Self {
            points: points.into_iter().collect(),
            is_closed: true,
        }
    }

    /// The rectangle with two opposite corners at `a` and `b`.
    pub fn rectangle(a: Vec2, b: Vec2) -> Self {
        let (min, max) = (a.min(b), a.max(b));
        Self::polygon([min, vec2(max.x, min.y), max, vec2(min.x, max.y)])
    }

    pub fn map(&self, place: impl Fn(Vec2) -> Vec2) -> Self {
        Self {
            points: self.points.iter().map(|&point| place(point)).collect(),
            is_closed: self.is_closed,
        }
    }

    fn edges(&self) -> impl Iterator<Item = [Vec2; 2]> {
        let ends = self.points.last().zip(self.points.first());
        let closing = ends.filter(|_| self.is_closed).map(|(&a, &b)| [a, b]);
        self.points.array_windows().copied().chain(closing)
    }

    /// By the even-odd rule.
    fn contains(&self, point: Vec2) -> bool {
        let is_to_the_right = |&[a, b]: &[Vec2; 2]| {
            (a.y > point.y) != (b.y > point.y) && ((b - a).perp_dot(point - a) > 0.0) == (b.y > a.y)
        };
        self.is_closed && self.edges().filter(is_to_the_right).count() % 2 == 1
    }
}

fn intersect([a, b]: [Vec2; 2], [c, d]: [Vec2; 2]) -> bool {
    let is_left = |from: Vec2, to: Vec2, point: Vec2| (to - from).perp_dot(point - from) > 0.0;
    is_left(a, b, c) != is_left(a, b, d) && is_left(c, d, a) != is_left(c, d, b)
}

/// How a shape lies on one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    Centre,
    /// The shape blocks the steps through these sides, which lead to tiles whose centres it does not cover.
    Sides(Dirs),
}

/// Tile centres are tested slightly to the right and below, so that a centre exactly on an outline always falls on the same
/// side, whatever the rounding. A rectangle includes its left and top edges, but not the other two.
pub(crate) fn bias(canvas: &Geometry) -> Vec2 {
    vec2(1.0 / 400.0, -1.0 / 1100.0) * canvas.to_world.x_axis.length()
}

/// What the outlines cover in the columns and rows from `first` to `last`, inclusive.
pub(crate) fn rasterise(
    outlines: &[Outline],
    canvas: &Geometry,
    [first, last]: [IVec2; 2],
) -> Vec<(IVec2, Cover)> {
    let (layout, bias) = (canvas.layout, bias(canvas));
    let under = |point: Vec2| {
        IVec2::from(layout.tile_under(canvas.to_plane.transform_point2(point), IVec2::ZERO))
    };
    let centre =
        |tile: IVec2| canvas.world(Pos::new(tile.x.cast_unsigned(), tile.y.cast_unsigned())) + bias;
    let near = |points: &[Vec2]| {
        let tiles = points.iter().map(|&point| under(point));
        let (min, max) = tiles.fold((IVec2::MAX, IVec2::MIN), |(min, max), tile| {
            (min.min(tile - 1), max.max(tile + 1))
        });
        let (min, max) = (min.max(first), max.min(last));
        (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| ivec2(x, y)))
    };
    let is_covered = |point: Vec2| outlines.iter().any(|outline| outline.contains(point));

    let mut covers = FxHashMap::default();
    for edge in outlines.iter().flat_map(Outline::edges) {
        for tile in near(&edge) {
            let from = centre(tile);
            for side in layout.sides() {
                let to = from + canvas.to_world.transform_vector2(layout.step_vector(side));
                if intersect(edge, [from, to])
                    && !is_covered(to)
                    && let Cover::Sides(cut) =
                        covers.entry(tile).or_insert(Cover::Sides(Dirs::NONE))
                {
                    cut.set(side, true);
                }
            }
        }
    }
    for outline in outlines {
        let is_under = |&tile: &IVec2| match outline.points[..] {
            [point] => tile == under(point + bias),
            _ => outline.contains(centre(tile)),
        };
        let tiles = near(&outline.points).filter(is_under);
        covers.extend(tiles.map(|tile| (tile, Cover::Centre)));
    }
    covers.into_iter().collect()
}
