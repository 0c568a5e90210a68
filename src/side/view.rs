//! What a game says about a body that lives under gravity.

use glam::{Vec2, vec2};

use crate::grid::{Footprint, TileCost, Toll};

// An edit recomputes the moves of every tile from which a move can pass the edited tile, and that work cannot pause. These
// limits, in tiles, keep the work to milliseconds.
const MAX_BODY: f32 = 16.0;
const MAX_JUMP: f32 = 16.0;
const MAX_LENGTH: f64 = 32.0;
pub(crate) const MAX_FALL: i32 = 64;
/// A jump lands at most this far below its start. Only a straight fall goes further.
const MAX_JUMP_DROP: i32 = 16;
/// A smaller body could pass between two of the positions at which its flight is checked.
const MIN_BODY: f32 = 0.1;

/// A body that walks, climbs, jumps and falls on a map that is seen from the side. All lengths are in tiles.
///
/// Give it to [`NavMap::side_view`](crate::NavMap::side_view) or [`Profile::side_view`](crate::Profile::side_view).
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// # const DIRT: u32 = 0; const LADDER: u32 = 1; const PLANK: u32 = 2;
/// NavMap::default()
///     .block(DIRT)
///     .ladder(LADDER)
///     .platform(PLANK)
///     .side_view(SideView::new(0.8, 1.6).jump(3.2))
///     .profile("frog", Profile::default().side_view(SideView::new(0.8, 0.6).jump(5.0).max_fall(20.0)));
/// ```
///
/// The agent's `Transform` is at the middle of the body, and the agent's tile is the tile that contains its feet. If any value
/// is out of range, the map fails with [`NavError::BadSideView`](crate::NavError::BadSideView).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[must_use]
#[doc(alias("platformer", "gravity", "sidescroller"))]
pub struct SideView {
    pub(crate) width: f32,
    pub(crate) height: f32,
    pub(crate) speed: f32,
    pub(crate) gravity: f32,
    pub(crate) jump: f32,
    pub(crate) jump_penalty: f32,
    pub(crate) max_fall: f32,
    /// `None` if the body climbs as fast as it runs.
    pub(crate) climb_speed: Option<f32>,
    pub(crate) drops_through: bool,
}

impl SideView {
    /// A body of this size. The width and the height can each be from 0.1 to 16 tiles. The body cannot jump until you give it a
    /// [`jump`](Self::jump).
    pub fn new(width: f32, height: f32) -> Self {
        Self {
            width,
            height,
            speed: 6.0,
            gravity: 40.0,
            jump: 0.0,
            jump_penalty: 0.0,
            max_fall: 8.0,
            climb_speed: None,
            drops_through: false,
        }
    }

    /// Sets how high the body can jump, up to 16 tiles. It makes a lower jump where that is enough.
    pub fn jump(mut self, height: f32) -> Self {
        self.jump = height;
        self
    }

    /// Makes the body jump only where a jump saves more than this many tiles of running. By default it jumps wherever a jump is
    /// quickest, such as off a ledge or onto a ladder.
    pub fn jump_penalty(mut self, tiles: f32) -> Self {
        self.jump_penalty = tiles;
        self
    }

    /// Sets how far below its start a move may land. The default is 8 tiles, and the maximum is 64. A jump lands at most 16
    /// tiles lower, so only a straight fall can go further.
    pub fn max_fall(mut self, tiles: f32) -> Self {
        self.max_fall = tiles;
        self
    }

    /// Sets how fast the body runs. The default is 6 tiles a second. This is also its top sideways speed in the air, so it
    /// decides how far the body can jump. A jump may be at most 32 tiles long.
    ///
    /// Give the agent's [`FollowPath`](crate::FollowPath) the same speed. At any other speed, the agent's jumps keep their
    /// shapes but take more or less time.
    pub fn speed(mut self, tiles_per_second: f32) -> Self {
        self.speed = tiles_per_second;
        self
    }

    /// Sets how fast a falling body accelerates. The default is 40 tiles per second squared.
    pub fn gravity(mut self, tiles_per_second_squared: f32) -> Self {
        self.gravity = tiles_per_second_squared;
        self
    }

    /// Sets how fast the body climbs ladders, up to its [`speed`](Self::speed). At zero it cannot climb, and can only stand on
    /// the top of a ladder.
    pub fn climb_speed(mut self, tiles_per_second: f32) -> Self {
        self.climb_speed = Some(tiles_per_second);
        self
    }

    /// Lets the body drop down through a one-way platform that it stands on.
    pub fn drop_through(mut self) -> Self {
        self.drops_through = true;
        self
    }

    /// Describes a value that is out of range, as the end of a sentence that starts with the profile's name.
    pub(crate) fn problem(&self) -> Option<String> {
        let limits = [
            ("width", self.width, MIN_BODY..=MAX_BODY),
            ("height", self.height, MIN_BODY..=MAX_BODY),
            ("jump", self.jump, 0.0..=MAX_JUMP),
            ("jump_penalty", self.jump_penalty, 0.0..=TileCost::MAX),
            ("max_fall", self.max_fall, 0.0..=MAX_FALL as f32),
            ("speed", self.speed, 0.01..=1000.0),
            ("gravity", self.gravity, 0.01..=10_000.0),
            (
                "climb_speed",
                self.climb_speed.unwrap_or(0.0),
                0.0..=self.speed,
            ),
        ];
        if let Some((name, value, range)) = limits
            .into_iter()
            .find(|(_, value, range)| !range.contains(value))
        {
            return Some(format!(
                "has a {name} of {value}, which must be from {} to {} (in tiles, not pixels)",
                range.start(),
                range.end()
            ));
        }
        let length = self.longest_jump(-self.jump_drop());
        (self.jump > 0.0 && length > MAX_LENGTH).then(|| {
            format!("could jump {length:.0} tiles far, and the limit is {MAX_LENGTH}: lower its speed, jump or max_fall, or raise its gravity")
        })
    }

    /// The tiles that it overlaps when it stands.
    pub(crate) fn footprint(&self) -> Footprint {
        Footprint::upright(self.width.ceil() as u8, self.height.ceil() as u8)
    }

    /// From the centre of the tile that it stands on to the middle of its body.
    pub(crate) fn middle(&self) -> Vec2 {
        let [low, high] = self.footprint().bounds();
        vec2((low.x + high.x) as f32 / 2.0, (self.height - 1.0) / 2.0)
    }

    pub(super) fn can_climb(&self) -> bool {
        self.climb_speed != Some(0.0)
    }

    /// What a step up or down a ladder costs beyond a step along the ground.
    pub(super) fn climbing_toll(&self) -> Toll {
        let extra = self.climb_speed.map_or(0.0, |it| self.speed / it - 1.0);
        TileCost::new(extra.min(TileCost::MAX)).map_or(Toll::Free, Toll::Extra)
    }

    /// How far below its start a jump may land.
    pub(super) fn jump_drop(&self) -> i32 {
        (self.max_fall as i32).min(MAX_JUMP_DROP)
    }

    /// The seconds that it takes to fall this far from rest, or to rise this far to the top of a jump.
    pub(super) fn time_to_fall(&self, tiles: f64) -> f64 {
        (2.0 * tiles.max(0.0) / f64::from(self.gravity)).sqrt()
    }

    /// How far its highest jump takes it sideways, if it lands `rise` higher than it starts.
    pub(super) fn longest_jump(&self, rise: i32) -> f64 {
        let apex = f64::from(self.jump);
        f64::from(self.speed)
            * (self.time_to_fall(apex) + self.time_to_fall(apex - f64::from(rise)))
    }
}
