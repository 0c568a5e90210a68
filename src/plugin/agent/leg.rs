//! One stretch of an agent's way, from where it is to the next tile.

use std::num::NonZeroU64;

use bevy::prelude::*;

use super::NavPath;
use crate::grid::{Edge, Pos, TileCost, cost_to_f64};
use crate::plugin::map::{Live, pos_of};

/// A straight stretch in the map's plane.
///
/// The `Transform` is derived from it and not added to, so no error builds up far from the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    from: Vec2,
    to: Vec2,
    pub tile: Pos,
    cost: f32,
    spent: f32,
    /// Over a link or an edge that wraps: how far it jumps, and how much is spent before that.
    jump: Vec2,
    jumps_at: f32,
    /// The translation last written. Any other means that the game has moved the agent.
    pub written: Vec2,
    /// The translation at its start and for each unit spent, and the epoch in which those hold.
    track: Option<(NonZeroU64, Vec2, Vec2)>,
}

impl Leg {
    /// To a point on a tile, at the pace of that tile.
    pub fn new(map: Live, from: Vec2, to: Vec2, tile: Pos, written: Vec2) -> Self {
        let rate = Some(map.grid().cost(tile)).filter(|rate| !rate.is_blocked());
        Self {
            from,
            to,
            tile,
            cost: from.distance(to) * cost_to_f64(rate.unwrap_or(TileCost::ONE).units()) as f32,
            spent: 0.0,
            jump: Vec2::ZERO,
            jumps_at: 0.0,
            written,
            track: None,
        }
    }

    /// To the next tile of a path, and whether that is over a link.
    pub fn along(map: Live, path: &NavPath, from: Vec2, written: Vec2) -> Option<(Self, bool)> {
        let (next, to) = (pos_of(path.next()?), path.next_point(map.geometry, from)?);
        let mut leg = Self::new(map, from, to, next, written);
        let Some(edge) = special_edge(map, path) else {
            return Some((leg, false));
        };
        let (cost, arrived) = (
            cost_to_f64(edge.cost) as f32,
            map.geometry.tile_under(from) == Some(next),
        );
        let Some(dir) = edge.dir else {
            if !arrived {
                (leg.jump, leg.cost, leg.jumps_at) = (to - from, cost, cost);
            }
            return Some((leg, !arrived));
        };
        let step = map.geometry.embed(map.grid().layout().delta(dir));
        let shape = map.grid().shape();
        if shape.step(edge.from, dir) != edge.to && !arrived {
            leg.jump = to - (map.geometry.centre(shape.pos(edge.from)) + step);
        }
        leg.cost = cost * from.distance(to - leg.jump) / step.length();
        leg.jumps_at = leg.cost - cost / 2.0;
        Some((leg, false))
    }

    #[inline]
    pub fn holds(&self, transform: &Transform) -> bool {
        self.written == transform.translation.xy()
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.spent >= self.cost
    }

    #[inline]
    pub fn point(&self) -> Vec2 {
        if self.has_ended() {
            return self.to;
        }
        let point = self.from.lerp(self.to - self.jump, self.spent / self.cost);
        if self.spent >= self.jumps_at {
            point + self.jump
        } else {
            point
        }
    }

    /// Readies it for [`cruise`](Self::cruise), given the translation for each point of the plane.
    pub fn lay_track(&mut self, epoch: u64, translation: impl Fn(Vec2) -> Vec2) {
        let origin = translation(self.from);
        let slope = (translation(self.to) - origin) / self.cost;
        let epoch = NonZeroU64::new(epoch).filter(|_| self.jump == Vec2::ZERO && slope.is_finite());
        self.track = epoch.map(|epoch| (epoch, origin, slope));
    }

    pub fn leave_track(&mut self) {
        self.track = None;
    }

    /// Moves on with no look at the map, if nothing has changed and the end is not reached.
    #[inline]
    pub fn cruise(&mut self, epoch: u64, allowance: f32, transform: &mut Mut<Transform>) -> bool {
        let goes_on = self.holds(transform) && self.spent + allowance < self.cost;
        let Some((_, origin, slope)) = self.track.filter(|track| goes_on && track.0.get() == epoch)
        else {
            return false;
        };
        if allowance > 0.0 {
            self.spent += allowance;
            self.written = origin + slope * self.spent;
            transform.translation = self.written.extend(transform.translation.z);
        }
        true
    }

    /// Spends from `allowance`, and returns whether the end has been reached.
    #[inline]
    pub fn travel(&mut self, allowance: &mut f32) -> bool {
        let left = self.cost - self.spent;
        let reached = *allowance >= left;
        self.spent = if reached {
            self.cost
        } else {
            self.spent + *allowance
        };
        *allowance = (*allowance - left).max(0.0);
        reached
    }
}

/// The entity of the link that is the path's next move.
#[inline]
pub(super) fn link_ahead(map: Live, path: &NavPath) -> Option<Entity> {
    special_edge(map, path).filter(|edge| edge.dir.is_none())?;
    let ends = (pos_of(path.current()?), pos_of(path.next()?));
    Some(map.sheet.crossings.get(&ends)?.1)
}

/// The path's next move, unless the map has nothing but plain steps.
#[inline]
fn special_edge(map: Live, path: &NavPath) -> Option<Edge> {
    if map.grid().is_regular() {
        return None;
    }
    let edge = (map.grid()).edge_between(pos_of(path.current()?), pos_of(path.next()?))?;
    // A step within a smoothed run is never special, though its tiles may be.
    let is_plain = |dir| {
        map.grid().shape().step(edge.from, dir) == edge.to
            && edge.cost == map.grid().entry_cost(edge.to, dir)
    };
    (!edge.dir.is_some_and(is_plain)).then_some(edge)
}
