//! Steps forwards and backwards through a run of a solver or a generator.

use super::{Maze, MazePlan, PlanError};
use crate::grid::{Grid, Pos, Revision};
use crate::search::{Algorithm, Navigator, Searcher, Solution, Step};

/// The error for [`Algorithm::Auto`]. That algorithm chooses its method from the map and its indexes, so it has no steps to
/// show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`auto` cannot be played: name an algorithm")]
pub struct NotPlayable;

/// A recording of one run of a solver or a generator, which you can play forwards and backwards step by step.
///
/// Each method that moves through the steps takes the grid. If the grid has been edited since the run, the playback ends. From
/// then on it has no steps and no solution.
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
    /// `None` once the playback has ended.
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

    /// Makes a maze and records the steps. The steps lead from [`MazePlan::uncarved`] to the returned maze. Pass that maze's
    /// grid to the other methods.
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

    /// Undoes one step, and returns it.
    pub fn back(&mut self, grid: &Grid) -> Option<Step> {
        self.check(grid);
        self.played = self.played.checked_sub(1)?;
        Some(self.steps[self.played])
    }

    /// Undoes every step.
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

    /// Whether the playback has ended because the grid was edited.
    pub fn has_ended(&self) -> bool {
        self.revision.is_none()
    }
}
