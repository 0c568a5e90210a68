//! What a player sees of an agent: where it is on each frame.

use bevy::prelude::*;

use super::game::Game;

/// Positions in the world, in units of a square tile's side.
#[derive(Clone, Debug, Deref)]
pub struct Track(Vec<Vec2>);

impl Track {
    pub fn moves(&self) -> impl Iterator<Item = Vec2> {
        self.0.array_windows().map(|&[from, to]| to - from)
    }

    pub fn length(&self) -> f32 {
        self.moves().map(Vec2::length).sum()
    }

    /// From where it began to where it ended.
    pub fn displacement(&self) -> Vec2 {
        self.0[self.0.len() - 1] - self.0[0]
    }

    pub fn frames_standing(&self) -> usize {
        self.moves().filter(|&by| by == Vec2::ZERO).count()
    }

    pub fn reversals(&self) -> usize {
        let moves = Vec::from_iter(self.moves().filter(|by| by.length() > 1e-4));
        let turns = moves.array_windows();
        turns.filter(|&&[a, b]| is_reversal(a, b)).count()
    }
}

/// Whether one move leads straight back along another.
pub fn is_reversal(first: Vec2, second: Vec2) -> bool {
    first.normalize_or_zero().dot(second.normalize_or_zero()) < -0.99
}

impl Game {
    /// Runs frames, and calls `before` ahead of each with its number.
    pub fn track(
        &mut self,
        agent: Entity,
        frames: usize,
        mut before: impl FnMut(&mut Self, usize),
    ) -> Track {
        let mut positions = vec![self.position(agent) / 16.0];
        for frame in 0..frames {
            before(self, frame);
            self.update();
            positions.push(self.position(agent) / 16.0);
        }
        Track(positions)
    }

    /// As [`track`](Self::track), until the agent has arrived.
    #[track_caller]
    pub fn track_to_end(
        &mut self,
        agent: Entity,
        mut before: impl FnMut(&mut Self, usize),
    ) -> Track {
        let mut positions = vec![self.position(agent) / 16.0];
        for frame in 0..10_000 {
            before(self, frame);
            self.update();
            positions.push(self.position(agent) / 16.0);
            if self.status(agent) == bevy_tilenav::NavStatus::Arrived {
                return Track(positions);
            }
        }
        panic!("the agent is still {:?}", self.status(agent));
    }
}
