//! The random mouse.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{Move, View, Walker};
use crate::grid::{Dirs, Pos};
use crate::search::NoPath;

pub(super) struct RandomMouse {
    rng: Pcg64,
    steps_left: u64,
    /// The way that it came, if any.
    behind: Dirs,
}

impl RandomMouse {
    pub fn new(seed: u64, limit: u64) -> Self {
        Self {
            rng: Pcg64::seed_from_u64(seed),
            steps_left: limit,
            behind: Dirs::NONE,
        }
    }
}

impl Walker for RandomMouse {
    fn step(&mut self, view: &mut View) -> Move {
        if view.at_goal() {
            return Move::Stop;
        }
        let onward = view.exits() - self.behind;
        let choices = if onward.is_empty() {
            view.exits()
        } else {
            onward
        };
        let pick = self.rng.random_range(0..choices.len().max(1) as u32);
        match choices.into_iter().nth(pick as usize) {
            Some(dir) if self.steps_left > 0 => {
                self.steps_left -= 1;
                self.behind = view.layout().opposite(dir).into();
                Move::Go(dir)
            }
            _ => Move::GiveUp(NoPath::OutOfSteps),
        }
    }

    fn forget(&mut self, _: &[Pos]) {
        self.behind = Dirs::NONE;
    }
}
