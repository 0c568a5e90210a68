//! Stepping to and fro through a run of a solver or a generator.

use super::{Maze, MazePlan, PlanError};
use crate::grid::{Grid, Pos, Revision};
use crate::search::{Algorithm, Navigator, Searcher, Solution, Step};

/// [`Algorithm::Auto`] chooses its method by the map and its indexes, so it has no steps to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`auto` cannot be played: name an algorithm")]
pub struct NotPlayable;

/// The steps of one run of the real algorithm, and a place among them.
///
/// Each call that moves takes the grid. If that has been edited since the run, the playback ends:
/// it has no steps and no solution from then on.
///
/// ```
/// use bevy_tilenav::maze::Playback;
/// use bevy_tilenav::search::{Algorithm, Step};
///
/// let maze = bevy_tilenav::format::read_map("S.G", None)?;
/// let start = maze.start.unwrap();
/// let mut playback = Playback::solver(&maze.grid, Algorithm::Bfs, start, &maze.goals)?;
/// assert_eq!(playback.next(&maze.grid), Some(Step::Visited(start)));
/// playback.finish(&maze.grid);
/// assert_eq!(playback.solution().unwrap().cost, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Playback {
    steps: Vec<Step>,
    played: usize,
    solution: Option<Solution>,
    /// `None` once it has ended.
    revision: Option<Revision>,
}

impl Playback {
    /// Runs a solver and keeps its steps.
    ///
    /// # Errors
    /// If the algorithm is [`Algorithm::Auto`].
    pub fn solver(
        grid: &Grid,
        algorithm: Algorithm,
        start: Pos,
        goals: &[Pos],
    ) -> Result<Self, NotPlayable> {
        if algorithm == Algorithm::Auto {
            return Err(NotPlayable);
        }
        let (mut searcher, mut steps) = (Searcher::default(), Vec::new());
        searcher.begin(algorithm, start, goals);
        let solution = searcher.finish(&Navigator::new(grid.clone()), &mut steps);
        Ok(Self {
            steps,
            played: 0,
            solution: Some(solution),
            revision: Some(grid.revision()),
        })
    }

    /// Makes a maze and keeps the steps. They lead from [`MazePlan::uncarved`] to the maze
    /// returned, whose grid is the one to pass to the other calls.
    ///
    /// # Errors
    /// As [`MazePlan::generate`].
    pub fn generator(plan: &MazePlan) -> Result<(Maze, Self), PlanError> {
        let mut steps = Vec::new();
        let maze = plan.generate_watched(&mut steps)?;
        let playback = Self {
            steps,
            revision: Some(maze.grid.revision()),
            ..Self::default()
        };
        Ok((maze, playback))
    }

    /// Plays one step, and returns it.
    pub fn next(&mut self, grid: &Grid) -> Option<Step> {
        self.check(grid);
        let step = *self.steps.get(self.played)?;
        self.played += 1;
        Some(step)
    }

    /// Takes back one step, and returns it.
    pub fn back(&mut self, grid: &Grid) -> Option<Step> {
        self.check(grid);
        self.played = self.played.checked_sub(1)?;
        Some(self.steps[self.played])
    }

    /// Takes back every step.
    pub fn reset(&mut self, grid: &Grid) {
        self.check(grid);
        self.played = 0;
    }

    /// Plays every step.
    pub fn finish(&mut self, grid: &Grid) {
        self.check(grid);
        self.played = self.steps.len();
    }

    fn check(&mut self, grid: &Grid) {
        if self.revision != Some(grid.revision()) {
            *self = Self::default();
        }
    }

    /// The steps played so far.
    pub fn played(&self) -> &[Step] {
        &self.steps[..self.played]
    }

    /// How many steps are left to play.
    pub fn remaining(&self) -> usize {
        self.steps.len() - self.played
    }

    /// A solver's result, once every step has been played.
    pub fn solution(&self) -> Option<&Solution> {
        self.solution.as_ref().filter(|_| self.remaining() == 0)
    }

    /// Whether an edit has ended it.
    pub fn has_ended(&self) -> bool {
        self.revision.is_none()
    }
}
