//! The point or the entity that a round agent is bound for, to a fraction of a tile.

use glam::Vec2;

use crate::agent::ground::Ground;
use crate::agent::position::TELEPORT;
use crate::planner::{Host, Pursuit, Query};

/// In seconds: about how far back a target's velocity is measured. It evens out a few frames.
const SMOOTHING: f32 = 0.1;

/// In steps a second: a target that is slower than this stands still.
const STILL: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    /// In the plane of its map's tiles. NaN until it has been seen.
    pub point: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
    /// Whether it is an obstacle, whose edge is that of its tiles.
    pub is_obstacle: bool,
    pub is_flying: bool,
    seen_at: f64,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            point: Vec2::NAN,
            velocity: Vec2::ZERO,
            radius: 0.0,
            is_obstacle: false,
            is_flying: false,
            seen_at: 0.0,
        }
    }
}

impl Target {
    /// Looks at the target of a question that has just been worked out. Returns whether it is on the move.
    pub fn watch(&mut self, ground: &Ground, query: &Query, host: &dyn Host) -> Option<bool> {
        let aim = ground.task.aim()?;
        let entity = aim.entity().and_then(|it| host.locate(it, ground.world));
        let geometry = &ground.world.map(query.map).ok()?.geometry;
        let seen = entity
            .as_ref()
            .map(|it| geometry.projection.flatten(it.position).truncate());
        let Some(position) = aim.point(geometry.projection).or(seen) else {
            // An agent that has not chosen yet must not mistake the previous target's position for the next target's.
            *self = Self::default();
            return None;
        };
        let point = geometry.to_plane.transform_point2(position);
        let (old, now) = (*self, ground.shared.clock.now);
        let (moved, seconds) = (point - old.point, (now - old.seen_at) as f32);
        let mut velocity = Vec2::ZERO;
        if ground.task.query.is_some() && moved.length() < TELEPORT {
            velocity = old.velocity;
            if seconds > 0.0 {
                velocity = velocity.lerp(moved / seconds, (seconds / SMOOTHING).min(1.0));
            }
        }
        if velocity.length() < STILL {
            velocity = Vec2::ZERO;
        }
        *self = Self {
            point,
            velocity,
            radius: entity.as_ref().map_or(0.0, |it| it.radius),
            is_flying: entity.is_some_and(|it| it.flight(ground.world).is_some()),
            is_obstacle: aim
                .entity()
                .is_some_and(|it| ground.world.obstacle(it).is_some()),
            seen_at: now,
        };
        Some(point != old.point || old.velocity != Vec2::ZERO)
    }
}
