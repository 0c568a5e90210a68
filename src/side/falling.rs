//! What gravity does to a body that is not on a planned move, wherever it is.

use std::ops::RangeInclusive;

use glam::{IVec2, Vec2, ivec2};

use super::view::{MAX_FALL, SideView};
use super::window::{Hold, Marks, Matter, TileSource, Window, holds};

/// A body that overlaps a tile by less than this only touches it. On the largest map, an `f32` position is precise to about
/// half of this.
const TOUCH: f32 = 2e-3;
/// In tiles: the step size with which a thrown target is simulated. It is small enough that no step skips a tile.
const THROW_STEP: f32 = 0.5;
/// A thrown target is simulated for long enough to rise, cross and make the deepest allowed fall. Then the simulation gives up.
const MAX_THROW_STEPS: usize = 6 * MAX_FALL as usize;

/// How far a falling body has got.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Descent {
    pub height: f32,
    pub has_landed: bool,
}

/// A body, and the tiles round it.
pub(crate) struct Surroundings<'a, S> {
    pub view: &'a SideView,
    pub source: S,
}

impl<S: TileSource> Surroundings<'_, S> {
    /// The columns that the body overlaps anywhere between two positions, and the rows.
    fn overlapped(&self, from: Vec2, to: Vec2) -> [RangeInclusive<i32>; 2] {
        let half = Vec2::new(self.view.width, self.view.height) / 2.0;
        let [low, high] = [from.min(to) - half + TOUCH, from.max(to) + half - TOUCH]
            .map(|it| tile_at(it + self.view.middle()));
        [low.x..=high.x, low.y..=high.y]
    }

    fn window(&mut self, [columns, rows]: &[RangeInclusive<i32>; 2]) -> Window {
        let corners = [
            ivec2(*columns.start(), rows.start() - 1),
            ivec2(*columns.end(), rows.end() + 1),
        ];
        Window::read(self.view, corners, &mut self.source)
    }

    /// Whether any of the body lies in a solid tile.
    pub fn is_buried(&mut self, at: Vec2) -> bool {
        let tiles = self.overlapped(at, at);
        let (window, [columns, mut rows]) = (self.window(&tiles), tiles);
        rows.any(|row| window.row(columns.clone(), row).contains(Marks::SOLID))
    }

    /// Whether a floor is right under the body's feet.
    pub fn is_on_floor(&mut self, at: Vec2) -> bool {
        let tiles = self.overlapped(at, at);
        let (window, [columns, rows]) = (self.window(&tiles), tiles);
        at.y - *rows.start() as f32 <= TOUCH
            && window.row(columns, rows.start() - 1).contains(Marks::FLOOR)
    }

    /// Whether the body would stay where it is instead of falling. A body beside the map, or over tiles that are not loaded,
    /// also stays.
    pub fn is_held(&mut self, at: Vec2) -> bool {
        let tiles = self.overlapped(at, at);
        let (window, [columns, rows]) = (self.window(&tiles), tiles);
        let (level, row) = (*rows.start(), |row| window.row(columns.clone(), row));
        if at.y - level as f32 <= TOUCH {
            return self.stops(&window, columns.clone(), level);
        }
        (row(level) | row(level + 1)).contains(Marks::LADDER)
            || row(level).contains(Marks::UNLOADED)
            || self.has_left_map(&columns, level)
    }

    /// Whether a fall ends with the body's feet at the bottom of a row.
    fn stops(&mut self, window: &Window, columns: RangeInclusive<i32>, level: i32) -> bool {
        let (own, under) = (
            window.row(columns.clone(), level),
            window.row(columns.clone(), level - 1),
        );
        holds(own, under)
            || (own | under).contains(Marks::UNLOADED)
            || self.has_left_map(&columns, level)
    }

    /// Whether the body is wholly below the map, or beside it.
    fn has_left_map(&mut self, columns: &RangeInclusive<i32>, level: i32) -> bool {
        let head = level + self.view.footprint().bounds()[1].y;
        [columns.start(), columns.end()]
            .into_iter()
            .all(|&x| (self.source)(ivec2(x, head)).matter == Matter::Outside)
    }

    /// Lets the body fall straight down by `depth` at most.
    pub fn descend(&mut self, at: Vec2, depth: f32) -> Descent {
        let end = at - Vec2::Y * depth.min(MAX_FALL as f32);
        let tiles = self.overlapped(at, end);
        let (window, [columns, _]) = (self.window(&tiles), tiles);
        let mut levels = ((end.y - TOUCH).ceil() as i32..=(at.y + TOUCH).floor() as i32).rev();
        let level = levels.find(|&it| self.stops(&window, columns.clone(), it));
        Descent {
            height: level.map_or(end.y, |it| it as f32),
            has_landed: level.is_some(),
        }
    }

    /// Whether the body can move a short way without entering a tile, crossing a wall or sinking through a floor.
    pub fn can_move(&mut self, from: Vec2, to: Vec2) -> bool {
        let ([own_columns, own_rows], tiles) =
            (self.overlapped(from, from), self.overlapped(from, to));
        let (window, [columns, rows]) = (self.window(&tiles), tiles);
        let is_own = |x, y| own_columns.contains(&x) && own_rows.contains(&y);
        let is_free = |x: i32, y: i32| {
            let is_crossed = |other_x, other_y| {
                columns.contains(&other_x)
                    && rows.contains(&other_y)
                    && !(is_own(x, y) && is_own(other_x, other_y))
            };
            let mut barred = Marks::empty();
            barred.set(Marks::SOLID | Marks::UNLOADED, !is_own(x, y));
            barred.set(Marks::FLOOR, y < *own_rows.start());
            barred.set(Marks::WALL_RIGHT, is_crossed(x + 1, y));
            barred.set(Marks::WALL_ABOVE, is_crossed(x, y + 1));
            !window.row(x..=x, y).intersects(barred)
        };
        rows.clone().all(|y| columns.clone().all(|x| is_free(x, y)))
    }

    /// The last open tile that a point passes through, if it is thrown at a velocity in tiles a second. `None` if it finds no
    /// floor.
    pub fn landing_of_throw(&mut self, mut point: Vec2, mut velocity: Vec2) -> Option<IVec2> {
        let gravity = self.view.gravity;
        let mut matter = |point| (self.source)(tile_at(point)).matter;
        if matter(point) == Matter::Open(Some(Hold::Ladder)) {
            return Some(tile_at(point));
        }
        for _ in 0..MAX_THROW_STEPS {
            let seconds =
                THROW_STEP / (velocity.abs().max_element() + (gravity * THROW_STEP).sqrt());
            let aside = point + Vec2::X * velocity.x * seconds;
            if matches!(matter(aside), Matter::Open(_) | Matter::Sky) {
                point = aside;
            }
            let next = point + Vec2::Y * (velocity.y - gravity * seconds / 2.0) * seconds;
            let is_sinking = tile_at(next).y < tile_at(point).y;
            velocity.y -= gravity * seconds;
            match matter(next) {
                Matter::Solid | Matter::Open(Some(_)) if is_sinking => return Some(tile_at(point)),
                Matter::Solid => velocity.y = velocity.y.min(0.0),
                Matter::Open(_) | Matter::Sky => point = next,
                _ => return None,
            }
        }
        None
    }
}

fn tile_at(point: Vec2) -> IVec2 {
    /// This limit lies far off any map, and still leaves room to add to it without overflow.
    const FURTHEST: Vec2 = Vec2::splat((1 << 29) as f32);
    (point + 0.5).floor().clamp(-FURTHEST, FURTHEST).as_ivec2()
}
