//! The game's own character controller, which knows nothing of the plugin.

use bevy::prelude::*;

use super::level::{LADDER, Level, TILE, standing_on, tile_at};

/// In tiles and seconds.
pub const SIZE: Vec2 = vec2(0.8, 1.6);
pub const RUN_SPEED: f32 = 7.5;
pub const CLIMB_SPEED: f32 = 5.0;
pub const JUMP_HEIGHT: f32 = 3.4;
pub const GRAVITY: f32 = 36.0;

/// In pixels: a body that only touches a tile is not in it, whatever the rounding.
const SKIN: f32 = 0.1;

/// What the keys or the autopilot ask for. Speeds are in pixels a second.
#[derive(Default)]
pub struct Input {
    pub run: f32,
    /// Leaves the floor or a ladder at this speed.
    pub jump: Option<f32>,
    /// Holds on to a ladder, if there is one, and moves up it at this speed.
    pub climb: Option<f32>,
    /// Falls through platforms.
    pub drop: bool,
}

#[derive(Component, Default)]
pub struct Controller {
    pub velocity: Vec2,
    pub is_on_floor: bool,
    pub is_on_ladder: bool,
}

impl Controller {
    pub fn is_grounded(&self) -> bool {
        self.is_on_floor || self.is_on_ladder
    }

    /// Moves the body's middle. `seconds` must be so short that it moves less than a tile.
    pub fn step(&mut self, at: &mut Vec2, input: &Input, level: &Level, seconds: f32) {
        let fits = |at| !tiles_touched(at).any(|tile| level.is_solid(tile));
        self.velocity.x = input.run;
        if fits(*at + Vec2::X * input.run * seconds) {
            at.x += input.run * seconds;
        }

        let feet = *at - Vec2::Y * SIZE.y * TILE / 2.0;
        let feet_tile = tile_at(feet + Vec2::Y * SKIN);
        let has_ladder = level.get(feet_tile) == LADDER
            || (input.climb.is_some_and(|speed| speed < 0.0)
                && level.get(tile_at(feet - Vec2::Y * SKIN)) == LADDER);
        let jump = input.jump.filter(|_| self.is_grounded());
        let climb = input.climb.filter(|_| has_ladder && jump.is_none());
        if self.is_on_ladder {
            // It does not coast on past the ladder's end.
            self.velocity.y = 0.0;
        }
        self.is_on_ladder = climb.is_some();
        let gravity = if self.is_on_ladder { 0.0 } else { GRAVITY };
        let before = jump.or(climb).unwrap_or(self.velocity.y);
        self.velocity.y = before - gravity * TILE * seconds;
        // The mean of the two speeds gives a true parabola, as the plugin assumes.
        let rise = (before + self.velocity.y) / 2.0 * seconds;

        let passes_platforms = input.drop || self.is_on_ladder;
        let is_floor =
            |tile| level.is_solid(tile) || (level.is_platform(tile) && !passes_platforms);
        let half_width = SIZE.x * TILE / 2.0 - SKIN;
        let soles = [-half_width, half_width].map(|x| tile_at(feet + vec2(x, rise)));
        self.is_on_floor = (soles.into_iter()).any(|it| it.y < feet_tile.y && is_floor(it));
        if self.is_on_floor {
            at.y = standing_on(feet_tile, SIZE.y).y;
            self.velocity.y = 0.0;
        } else if fits(*at + Vec2::Y * rise) {
            at.y += rise;
        } else {
            self.velocity.y = 0.0;
        }
    }
}

/// The tiles that the body is in, when its middle is here.
pub fn tiles_touched(at: Vec2) -> impl Iterator<Item = IVec2> {
    let half_size = SIZE * TILE / 2.0 - SKIN;
    let (min, max) = (tile_at(at - half_size), tile_at(at + half_size));
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| ivec2(x, y)))
}
