//! Moving crowds turn by turn.

use bevy::prelude::*;

use crate::agent::Turns;

/// Whether agents with a [`NavBody`](crate::NavBody) move freely, which is the default, or a step at a time.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavCrowd {
    turn_based: bool,
    steps_due: u32,
    in_motion: bool,
}

impl NavCrowd {
    /// They move only when [`step`](Self::step) is called.
    pub fn turn_based() -> Self {
        Self {
            turn_based: true,
            ..default()
        }
    }

    /// Lets each take one step at its own speed, or wait, once the last step is over.
    pub fn step(&mut self) {
        self.steps_due += u32::from(self.turn_based);
    }

    /// Whether every step that was asked for is over.
    pub fn is_still(&self) -> bool {
        self.steps_due == 0 && !self.in_motion
    }

    pub(super) fn to_core(&self) -> Turns {
        let Self {
            turn_based,
            steps_due,
            in_motion,
        } = *self;
        Turns {
            turn_based,
            steps_due,
            in_motion,
        }
    }

    pub(super) fn from_core(
        Turns {
            turn_based,
            steps_due,
            in_motion,
        }: Turns,
    ) -> Self {
        Self {
            turn_based,
            steps_due,
            in_motion,
        }
    }
}
