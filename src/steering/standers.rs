//! The discs that stand in one mover's way.

use glam::Vec2;

use super::avoidance::stander_squeeze;
use super::neighbours::Neighbourhood;
use super::presence::{Presence, Standing};

/// In steps: a line is checked in pieces of this length, each by one look into the hash.
const PIECE: f32 = 4.0;

/// In radii: how deep a line may cut into a stander, for a mover that has been jostled off its detour.
const GRAZE: f32 = 0.6;

#[derive(Clone, Copy)]
pub(crate) struct Standers<'a> {
    pub(super) all: &'a Neighbourhood,
    pub(super) own: Presence,
    /// The centre and the radius of the target, which the mover goes round although it could push it.
    pub(super) quarry: Option<(Vec2, f32)>,
}

impl Standers<'_> {
    pub fn with_quarry(mut self, centre: Vec2, radius: f32) -> Self {
        self.quarry = (radius > 0.0).then_some((centre, radius));
        self
    }

    pub(super) fn radius(&self) -> f32 {
        self.own.radius
    }

    #[inline]
    fn includes(&self, other: &Presence) -> bool {
        // A mover that has no place queues behind its fellows.
        let is_queue = (Standing::Chasing..Standing::Placed).contains(&self.own.standing)
            && other.rests_with(&self.own);
        // If the rear ranks of two armies blocked each other from the far side of the line, both would wait for ever.
        let may_move_on = (self.own.standing, other.standing)
            == (Standing::Placed, Standing::Closing)
            && other.site != self.own.site;
        other.key != self.own.key
            && !may_move_on
            && other.layers.meet(self.own.layers)
            && other.holds_against(&self.own)
            && !is_queue
    }

    /// Whether `test` is true for the centre and the radius of every stander whose rim is within `range` of a point. `test` may
    /// also be called for standers that are further away.
    #[inline]
    pub fn all_near(
        &self,
        point: Vec2,
        range: f32,
        mut test: impl FnMut(Vec2, f32) -> bool,
    ) -> bool {
        self.quarry
            .is_none_or(|(centre, radius)| test(centre, radius))
            && (self.all).all_near(point, range, |it| {
                !self.includes(it) || test(it.point, it.radius)
            })
    }

    /// The least distance between the mover's centre and that of a stander with this radius.
    #[inline]
    fn clearance(&self, radius: f32) -> f32 {
        radius + self.own.radius - 0.8 * stander_squeeze(radius, self.own.radius)
    }

    /// Whether the mover has room on a point.
    #[inline]
    pub fn is_free(&self, point: Vec2) -> bool {
        self.all_near(point, self.own.radius, |centre, radius| {
            centre.distance_squared(point) >= self.clearance(radius).powi(2)
        })
    }

    /// Whether the mover can go straight between two points. It may leave a stander that it is touching.
    #[inline]
    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.misses_all(from, to, 0.0)
    }

    /// Whether the mover would only graze the standers between two points, and so slide past them.
    pub fn is_roughly_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.misses_all(from, to, GRAZE * self.own.radius)
    }

    #[inline]
    fn misses_all(&self, from: Vec2, to: Vec2, graze: f32) -> bool {
        if self.all.is_empty() && self.quarry.is_none() {
            return true;
        }
        let (heading, length) = (to - from).normalize_and_length();
        let misses = |centre: Vec2, radius: f32| {
            let along = (centre - from).dot(heading).min(length);
            along <= 0.0
                || centre.distance_squared(from + heading * along)
                    >= (self.clearance(radius) - graze).powi(2)
        };
        let pieces = (length / PIECE).ceil().max(1.0);
        let half = length / pieces / 2.0;
        (0..pieces as u32).all(|nth| {
            let middle = from + heading * half * (2 * nth + 1) as f32;
            self.all_near(middle, half + self.own.radius, misses)
        })
    }
}
