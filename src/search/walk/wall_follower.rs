//! The wall follower, and John Pledge's algorithm as Abelson and diSessa give it in *Turtle
//! Geometry*. Both keep a hand on the wall. They step only across sides, since diagonals cross each
//! other and so leave no wall to follow.
//!
//! Following a wall is reversible: each step has one successor and one predecessor. So a walker that goes on long enough
//! repeats its very first step, and only needs to remember that step.

use super::{Move, View, Walker};
use crate::grid::{Dir, Pos};
use crate::search::{Hand, NoPath, Step};

/// The initial heading, which is a side on every layout.
const AHEAD: Dir = Dir::new(0);

/// The sharpest turn towards the wall that is not a turn back, in sides.
fn sharpest_turn(view: &View) -> i32 {
    view.layout().sides().len() as i32 / 2 - 1
}

/// The first exit found by turning `first` sides towards `hand`, and then scanning away from `hand`. Also returns how many
/// sides towards `hand` that exit lies.
fn first_exit(view: &View, hand: Hand, heading: Dir, first: i32) -> Option<(Dir, i32)> {
    let sign = if hand == Hand::Left { 1 } else { -1 };
    (0..view.layout().sides().len() as i32)
        .map(|away| (view.turn_left(heading, sign * (first - away)), first - away))
        .find(|&(dir, _)| view.exits().contains(dir))
}

pub(super) struct WallFollower {
    hand: Hand,
    /// Once the walker has a hand on a wall: its first step along the wall, and its heading.
    following: Option<((Pos, Dir), Dir)>,
}

impl WallFollower {
    pub fn new(hand: Hand) -> Self {
        Self {
            hand,
            following: None,
        }
    }
}

impl Walker for WallFollower {
    fn step(&mut self, view: &mut View) -> Move {
        if view.at_goal() {
            return Move::Stop;
        }
        let wall = (view.layout().sides() - view.exits()).into_iter().next();
        let found = match (self.following, wall) {
            (Some((_, heading)), _) => first_exit(view, self.hand, heading, sharpest_turn(view)),
            (None, Some(wall)) => first_exit(view, self.hand, wall, 0),
            (None, None) => return Move::Go(AHEAD),
        };
        let step = found.map(|(dir, _)| (view.position(), dir));
        let first = self.following.map(|(first, _)| first);
        match step {
            Some(step @ (_, dir)) if Some(step) != first => {
                self.following = Some((first.unwrap_or(step), dir));
                Move::Go(dir)
            }
            _ => Move::GiveUp(NoPath::CameRound),
        }
    }

    fn forget(&mut self, _: &[Pos]) {
        self.following = None;
    }
}

/// Goes straight ahead until it meets a wall, and then follows the wall with its left hand until its turns add up to zero
/// again. A lap round an island adds a full left turn, so the walker leaves every island. A lap inside the outer wall adds a
/// full right turn, so the walker never leaves the outer wall.
#[derive(Default)]
pub(super) struct Pledge {
    /// Never above zero.
    turns: i64,
    /// The walker's first step since it last faced ahead with the counter at zero.
    first: Option<(Pos, Dir)>,
}

impl Walker for Pledge {
    fn step(&mut self, view: &mut View) -> Move {
        if view.at_goal() {
            return Move::Stop;
        }
        let heading = view.turn_left(AHEAD, (self.turns % 12) as i32);
        let to_zero = i32::try_from(-self.turns).unwrap_or(i32::MAX);
        if to_zero <= sharpest_turn(view) {
            self.first = None;
        }
        let found = first_exit(view, Hand::Left, heading, sharpest_turn(view).min(to_zero));
        match found.filter(|&(dir, _)| self.first != Some((view.position(), dir))) {
            Some((dir, turn)) => {
                self.first.get_or_insert((view.position(), dir));
                self.turns += i64::from(turn);
                if turn != 0 {
                    view.note(Step::Turns(self.turns));
                }
                Move::Go(dir)
            }
            None => Move::GiveUp(NoPath::CameRound),
        }
    }

    fn forget(&mut self, _: &[Pos]) {
        *self = Self::default();
    }
}
