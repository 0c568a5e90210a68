//! All that a walker is shown.

use crate::grid::{Dir, Dirs, Grid, Layout, Pos};
use crate::search::{Step, Watch};

/// What a walker sees: its own tile. A view holds no reference to the map, so the walker cannot see anything else.
#[derive(Debug)]
pub struct View {
    layout: Layout,
    y_up: bool,
    position: Pos,
    exits: Dirs,
    at_goal: bool,
    /// The units of work that the walker may still spend in this turn.
    allowance: u64,
    /// `None` when nobody is watching.
    notes: Option<Vec<Step>>,
}

impl View {
    /// Shows a tile to `look`, and then passes on its notes and charges for its work.
    pub(super) fn show<W: Watch, T>(
        grid: &Grid,
        position: Pos,
        exits: Dirs,
        at_goal: bool,
        budget: &mut u64,
        watch: &mut W,
        look: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut view = Self {
            layout: grid.layout(),
            y_up: grid.y_up(),
            position,
            exits,
            at_goal,
            allowance: (*budget).max(1),
            notes: W::LISTENS.then(Vec::new),
        };
        let answer = look(&mut view);
        *budget = view.allowance.saturating_sub(1);
        for note in view.notes.into_iter().flatten() {
            watch.see(|| note);
        }
        answer
    }

    /// How tiles join in this maze.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Where the walker stands, as it could work out by counting its steps.
    pub fn position(&self) -> Pos {
        self.position
    }

    /// The directions in which the walker can step.
    pub fn exits(&self) -> Dirs {
        self.exits
    }

    /// Whether this tile is a goal.
    pub fn at_goal(&self) -> bool {
        self.at_goal
    }

    /// `dir` turned left as the map is drawn, by a number of sides: quarters of a turn on
    /// squares, and sixths on hexes. A negative number turns right.
    pub fn turn_left(&self, dir: Dir, sides: i32) -> Dir {
        let turns = (sides % 12) * if self.layout.is_hex() { 1 } else { 2 };
        self.layout
            .turn(dir, if self.y_up { turns } else { -turns })
    }

    /// Asks for one more unit of work, and returns whether it is granted. If it is refused, a walker with a long computation
    /// should return [`Move::Think`](super::Move::Think) and continue in its next turn.
    pub fn spend(&mut self) -> bool {
        let granted = self.allowance > 0;
        self.allowance -= u64::from(granted);
        granted
    }

    /// Reports a step to the watcher, if there is one.
    pub fn note(&mut self, step: Step) {
        if let Some(notes) = &mut self.notes {
            notes.push(step);
        }
    }
}
