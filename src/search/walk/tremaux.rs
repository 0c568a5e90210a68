//! Trémaux's algorithm, as Édouard Lucas published it (1882): mark each passage as it is walked, and never walk a passage a
//! third time.

use std::collections::HashMap;

use super::{Move, View, Walker};
use crate::grid::{Dir, Dirs, Pos};
use crate::search::{NoPath, Step};

#[derive(Default)]
pub(super) struct Tremaux {
    /// For each tile that it has stood on, the passages with any mark.
    marked: HashMap<Pos, Dirs>,
    /// The passages with one mark, from the start on: the tile left and the direction taken.
    marked_once: Vec<(Pos, Dir)>,
    /// The step that it has just taken: the tile left, the direction, and how many marks the
    /// passage now has.
    last: Option<(Pos, Dir, u8)>,
    here: Pos,
}

impl Walker for Tremaux {
    fn step(&mut self, view: &mut View) -> Move {
        let (layout, here) = (view.layout(), view.position());
        self.here = here;
        let been_here = self.marked.contains_key(&here);
        let marked = self.marked.entry(here).or_default();
        let mut closed_a_loop = false;
        if let Some((from, dir, marks)) = self.last {
            marked.set(layout.opposite(dir), true);
            closed_a_loop = been_here && marks == 1;
            let to = here;
            view.note(Step::Marked { from, to, marks });
        }
        if view.at_goal() {
            return Move::Stop;
        }
        // Straight on if it can.
        let heading = self.last.map_or(Dir::new(0), |(_, dir, _)| dir);
        let unmarked = view.exits() - *marked;
        let onward = unmarked.into_iter().min_by_key(|&dir| dir != heading);
        let (dir, marks) = if let Some(dir) = onward.filter(|_| !closed_a_loop) {
            marked.set(dir, true);
            self.marked_once.push((here, dir));
            (dir, 1)
        } else if let Some((_, came)) = self.marked_once.pop() {
            (layout.opposite(came), 2)
        } else {
            return Move::GiveUp(NoPath::Unreachable);
        };
        self.last = Some((here, dir, marks));
        Move::Go(dir)
    }

    fn forget(&mut self, _: &[Pos]) {
        *self = Self::default();
    }

    fn route(&self) -> Option<Vec<Pos>> {
        let left = self.marked_once.iter().map(|&(pos, _)| pos);
        Some(left.chain([self.here]).collect())
    }
}
