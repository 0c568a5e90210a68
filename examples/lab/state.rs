//! The maze and its playbacks. Nothing here draws.

use bevy::prelude::*;
use bevy_tilenav::grid::{Edit, Grid, Layout, Pos};
use bevy_tilenav::maze::{Generator, Maze, MazePlan, Playback};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Step};

#[derive(Clone, Copy)]
pub struct Choices {
    pub seed: u64,
    pub generator: usize,
    pub hex: bool,
    pub loops: bool,
}

impl Choices {
    pub fn generator(self) -> Generator {
        Generator::ALL[self.generator % Generator::ALL.len()]
    }

    fn plan(self) -> MazePlan {
        let plan = if self.hex {
            MazePlan::new(Layout::OddR, 12, 16)
        } else {
            MazePlan::new(Layout::SQUARE4, 16, 19)
        };
        let loops = if self.loops { 0.06 } else { 0.0 };
        plan.generator(self.generator())
            .seed(self.seed)
            .loops(loops)
    }
}

#[derive(Resource)]
pub struct Lab {
    pub choices: Choices,
    pub maze: Maze,
    pub grade: String,
    /// A shortest route.
    pub key: Vec<Pos>,
    carving: Playback,
    solvers: [usize; 2],
    races: [Playback; 2],
    /// How many beats of the race have been played. A solver that has finished waits them out.
    beats: usize,
    /// How many of those each solver has used.
    used: [usize; 2],
    pub paused: bool,
    /// Beats a second.
    pub speed: f32,
    owed: f32,
    pub show_key: bool,
}

impl Lab {
    pub fn new() -> Result<Self> {
        let choices = Choices {
            seed: 3,
            generator: 0,
            hex: false,
            loops: true,
        };
        let (maze, carving) = Playback::generator(&choices.plan())?;
        let index = |algorithm| playable().position(|known| known == algorithm);
        let mut lab = Self {
            choices,
            maze,
            grade: String::new(),
            key: Vec::new(),
            carving,
            solvers: [Algorithm::AStar, Algorithm::Tremaux].map(|known| index(known).unwrap_or(0)),
            races: default(),
            beats: 0,
            used: [0; 2],
            paused: false,
            speed: 32.0,
            owed: 0.0,
            show_key: false,
        };
        lab.new_race()?;
        Ok(lab)
    }

    pub fn new_maze(&mut self, change: impl FnOnce(&mut Choices)) -> Result {
        change(&mut self.choices);
        (self.maze, self.carving) = Playback::generator(&self.choices.plan())?;
        self.new_race()
    }

    pub fn edit(&mut self, edit: Edit) -> Result {
        self.maze.grid.apply(edit)?;
        // The edit has ended the carving, which it notices now.
        self.carving.finish(&self.maze.grid);
        self.new_race()
    }

    pub fn solver(&self, side: usize) -> Algorithm {
        playable()
            .cycle()
            .nth(self.solvers[side])
            .unwrap_or_default()
    }

    pub fn next_solver(&mut self, side: usize) -> Result {
        self.solvers[side] += 1;
        self.new_race()
    }

    fn new_race(&mut self) -> Result {
        let Maze { grid, start, goals } = &self.maze;
        let start = start.unwrap_or_default();
        for side in 0..2 {
            self.races[side] = Playback::solver(grid, self.solver(side), start, goals)?;
        }
        (self.beats, self.used) = (0, [0; 2]);
        let map = Navigator::new(grid.clone());
        self.key = Searcher::default()
            .solve(&map, Algorithm::Bfs, start, goals)
            .path;
        let grade = self.maze.grade();
        self.grade = grade.map_or_else(|reason| reason.to_string(), |grade| grade.to_string());
        Ok(())
    }

    pub fn is_carving(&self) -> bool {
        self.carving.remaining() > 0
    }

    /// What one side shows.
    pub fn playback(&self, side: usize) -> &Playback {
        if self.is_carving() {
            &self.carving
        } else {
            &self.races[side]
        }
    }

    pub fn maze_so_far(&self) -> Result<Maze> {
        if !self.is_carving() {
            return Ok(self.maze.clone());
        }
        let mut maze = self.choices.plan().uncarved()?;
        for step in self.carving.played() {
            if let Step::Carved { from, to } = *step
                && let Some(side) = maze.grid.layout().direction(from, to)
            {
                maze.grid.apply(Edit::RemoveWall(from, side))?;
            }
        }
        Ok(maze)
    }

    pub fn play(&mut self, seconds: f32) {
        let haste = if self.is_carving() { 5.0 } else { 1.0 };
        self.owed += if self.paused {
            0.0
        } else {
            seconds * self.speed * haste
        };
        while self.owed >= 1.0 {
            self.owed -= 1.0;
            self.forward();
        }
    }

    pub fn step_by_hand(&mut self, beats: i32) {
        self.paused = true;
        if beats > 0 {
            self.forward();
        } else {
            self.backward();
        }
    }

    fn forward(&mut self) {
        let grid = &self.maze.grid;
        if self.carving.next(grid).is_some() || self.races.iter().all(|race| race.remaining() == 0)
        {
            return;
        }
        self.beats += 1;
        for side in 0..2 {
            let walks = self.solver(side).is_walker();
            self.used[side] += usize::from(self.races[side].remaining() > 0);
            play_beat(&mut self.races[side], grid, walks);
        }
    }

    fn backward(&mut self) {
        let (grid, beats) = (&self.maze.grid, self.beats);
        if beats == 0 {
            self.carving.back(grid);
            return;
        }
        self.beats -= 1;
        for side in (0..2)
            .filter(|&side| self.used[side] == beats)
            .collect::<Vec<_>>()
        {
            let walks = self.solver(side).is_walker();
            self.used[side] -= 1;
            self.races[side].reset(grid);
            (1..beats).for_each(|_| play_beat(&mut self.races[side], grid, walks));
        }
    }

    /// Back to the start of the race, or from there to the start of the carving.
    pub fn rewind(&mut self) {
        if self.beats == 0 {
            self.carving.reset(&self.maze.grid);
        }
        self.races
            .iter_mut()
            .for_each(|race| race.reset(&self.maze.grid));
        (self.beats, self.used) = (0, [0; 2]);
    }

    pub fn finish(&mut self) {
        if self.is_carving() {
            return self.carving.finish(&self.maze.grid);
        }
        while self.races.iter().any(|race| race.remaining() > 0) {
            self.forward();
        }
    }
}

fn playable() -> impl Iterator<Item = Algorithm> + Clone {
    Algorithm::ALL
        .into_iter()
        .filter(|&known| known != Algorithm::Auto)
}

/// Plays up to the next tile visited or walked onto, so that the race is fair.
fn play_beat(race: &mut Playback, grid: &Grid, walks: bool) {
    // A walker's beats are its moves. Its first sights and its floods take no time.
    while let Some(step) = race.next(grid) {
        match step {
            Step::Moved(_) | Step::Filled(_) => break,
            Step::Visited(_) | Step::Depth(..) if !walks => break,
            _ => {}
        }
    }
}
