//! Walkers: solvers that know only where they stand.
//!
//! A [`Walker`] is shown a [`View`] of its own tile and answers with a [`Move`]. It is never given
//! the map. A [`Walk`] carries it through a maze, and checks each step.
//!
//! ```
//! use bevy_tilenav::format::read_map;
//! use bevy_tilenav::grid::Pos;
//! use bevy_tilenav::search::NoPath;
//! use bevy_tilenav::search::walk::{Move, Stride, View, Walk, Walker};
//!
//! /// Takes the first exit, ten times at most.
//! struct Hasty(u32);
//!
//! impl Walker for Hasty {
//!     fn step(&mut self, view: &mut View) -> Move {
//!         self.0 += 1;
//!         match view.exits().into_iter().next() {
//!             _ if view.at_goal() => Move::Stop,
//!             Some(dir) if self.0 <= 10 => Move::Go(dir),
//!             _ => Move::GiveUp(NoPath::OutOfSteps),
//!         }
//!     }
//!
//!     fn forget(&mut self, _changed: &[Pos]) {}
//! }
//!
//! let maze = read_map("SG", None)?;
//! let mut walk = Walk::new(Box::new(Hasty(0)), &maze.grid, Pos::new(0, 0), &maze.goals)?;
//! assert_eq!(walk.step(&maze.grid, &mut 100, &mut ()), Stride::Moved(Pos::new(1, 0)));
//! assert_eq!(walk.step(&maze.grid, &mut 100, &mut ()), Stride::Solved);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod micromouse;
mod random_mouse;
mod tremaux;
mod view;
mod wall_follower;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

pub use view::View;

use super::{Algorithm, NoPath, Solution, Step, Watch};
use crate::grid::{Dir, Dirs, Grid, Pos, Revision, Wrap};

/// A walker that finds no new tile gives up after this many steps for each tile that it knows. This limit applies only on maps
/// with one-way steps, which can keep a walker going round for ever.
const MAX_STALLED_STEPS_PER_TILE: usize = 32;

/// What a walker does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Move {
    /// Takes this exit.
    Go(Dir),
    /// Stays on the tile, and is asked again in the next turn. Return this when [`View::spend`] refuses more work.
    Think,
    /// Ends the walk. The walk counts as solved only if the walker is on a goal.
    Stop,
    /// Ends the walk, unsolved.
    GiveUp(NoPath),
}

/// A solver that sees one tile at a time. A walker keeps whatever it wants to remember in its own fields.
pub trait Walker: Send + Sync + 'static {
    /// Looks at the tile that the walker stands on, and chooses the next move.
    fn step(&mut self, view: &mut View) -> Move;

    /// Called when these tiles have changed since the walker saw them, or when the walker has been moved off one of them. The
    /// walker must drop whatever it concluded from these tiles.
    fn forget(&mut self, changed: &[Pos]);

    /// The route from the start that the walker reports once it has stopped. By default the route is the walk with its loops
    /// cut out.
    fn route(&self) -> Option<Vec<Pos>> {
        None
    }
}

/// The result of one turn of a [`Walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// The walker stepped onto this tile.
    Moved(Pos),
    /// The budget ran out before the walker had decided.
    Thinking,
    /// The walker has stopped on a goal.
    Solved,
    /// The walker has given up.
    Failed(NoPath),
}

/// A walker on its way through a maze, which may change between steps.
pub struct Walk {
    walker: Box<dyn Walker>,
    /// Sorted.
    goals: Vec<Pos>,
    start: Pos,
    at: Pos,
    /// The steps since the start, kept only by [`run`](Self::run).
    trail: Vec<Pos>,
    /// The exits that the walker has been shown. Everything that it knows comes from these.
    seen: BTreeMap<Pos, Dirs>,
    revision: Revision,
    /// The steps since the walker last saw a new tile. `None` for a walker that sets its own limit.
    stalled_steps: Option<usize>,
}

impl fmt::Debug for Walk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Walk").field("at", &self.at)).finish_non_exhaustive()
    }
}

impl Walk {
    /// Puts a walker on `start`. The walker is not told whether a goal can be reached.
    ///
    /// # Errors
    /// If the start is off the map, or if goals are given and all of them are off the map.
    pub fn new(
        walker: Box<dyn Walker>,
        grid: &Grid,
        start: Pos,
        goals: &[Pos],
    ) -> Result<Self, NoPath> {
        if !grid.contains(start) {
            return Err(NoPath::StartOffMap);
        }
        if !goals.is_empty() && !goals.iter().any(|&goal| grid.contains(goal)) {
            return Err(NoPath::GoalOffMap);
        }
        let mut goals = goals.to_vec();
        goals.sort_unstable();
        Ok(Self {
            walker,
            goals,
            start,
            at: start,
            trail: Vec::new(),
            seen: BTreeMap::new(),
            revision: grid.revision(),
            stalled_steps: None,
        })
    }

    /// Like [`new`](Self::new), with one of the crate's own walkers. Returns `None` if `algorithm` is not a walker.
    pub fn by(
        algorithm: Algorithm,
        grid: &Grid,
        start: Pos,
        goals: &[Pos],
    ) -> Option<Result<Self, NoPath>> {
        let walker: Box<dyn Walker> = match algorithm {
            Algorithm::WallFollower(hand) => Box::new(wall_follower::WallFollower::new(hand)),
            Algorithm::Pledge => Box::new(wall_follower::Pledge::default()),
            Algorithm::Tremaux => Box::new(tremaux::Tremaux::default()),
            Algorithm::RandomMouse { seed, limit } => {
                Box::new(random_mouse::RandomMouse::new(seed, limit))
            }
            Algorithm::Micromouse { prove } => {
                let shape = grid.shape().clone();
                Box::new(micromouse::Micromouse::new(shape, start, goals, prove))
            }
            _ => return None,
        };
        let stalled_steps = (!matches!(algorithm, Algorithm::RandomMouse { .. })).then_some(0);
        Some(Self::new(walker, grid, start, goals).map(|walk| Self {
            stalled_steps,
            ..walk
        }))
    }

    /// Where the walker stands.
    pub fn position(&self) -> Pos {
        self.at
    }

    /// Puts the walker on another tile.
    pub(crate) fn relocate(&mut self, to: Pos) {
        if to != self.at {
            self.walker.forget(&[self.at]);
            self.at = to;
            self.stalled_steps = self.stalled_steps.and(Some(0));
        }
    }

    /// Gives the walker one turn, and subtracts the work from `budget`. If tiles that the walker has seen have changed, the
    /// walker is first told to forget them.
    pub fn step(&mut self, grid: &Grid, budget: &mut u64, watch: &mut impl Watch) -> Stride {
        if std::mem::replace(&mut self.revision, grid.revision()) != grid.revision() {
            *budget = budget.saturating_sub(self.seen.len() as u64 / 16);
            let stale = self
                .seen
                .extract_if(.., |&pos, &mut exits| walkable(grid, pos) != exits);
            let changed: Vec<Pos> = stale.map(|(pos, _)| pos).collect();
            if !changed.is_empty() {
                self.walker.forget(&changed);
            }
        }
        let (from, exits) = (self.at, walkable(grid, self.at));
        if self.seen.insert(from, exits).is_none() {
            watch.see(|| Step::Visited(from));
            self.stalled_steps = self.stalled_steps.and(Some(0));
        }
        let at_goal = grid.is_open(from) && self.goals.binary_search(&from).is_ok();
        let choice = View::show(grid, from, exits, at_goal, budget, watch, |view| {
            self.walker.step(view)
        });
        let to = match choice {
            Move::Go(dir) => grid.beside(from, dir).filter(|_| exits.contains(dir)),
            Move::Think => return Stride::Thinking,
            Move::Stop if at_goal => return Stride::Solved,
            Move::Stop => return Stride::Failed(NoPath::Unreachable),
            Move::GiveUp(reason) => return Stride::Failed(reason),
        };
        let Some(to) = to else {
            return Stride::Failed(NoPath::IllegalStep);
        };
        self.stalled_steps = self.stalled_steps.map(|steps| steps + 1);
        if grid.has_one_way_steps()
            && self.stalled_steps > Some(MAX_STALLED_STEPS_PER_TILE * self.seen.len())
        {
            return Stride::Failed(NoPath::CameRound);
        }
        if grid
            .edge_between(to, from)
            .is_none_or(|back| back.dir.is_none())
        {
            // The step cannot be taken back, so plans that rely on returning are void.
            self.walker.forget(&[from]);
        }
        self.at = to;
        watch.see(|| Step::Moved(to));
        Stride::Moved(to)
    }

    /// Walks on until the end or until the budget runs out, on a maze that does not change.
    pub(super) fn run(
        &mut self,
        algorithm: Algorithm,
        grid: &Grid,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Solution> {
        let failure = loop {
            if *budget == 0 {
                return None;
            }
            match self.step(grid, budget, watch) {
                Stride::Moved(to) => self.trail.push(to),
                Stride::Thinking => {}
                Stride::Solved => break None,
                Stride::Failed(reason) => break Some(reason),
            }
        };
        let mut solution = Solution::new(algorithm, failure, self.seen.len() as u64);
        solution.walk = std::mem::take(&mut self.trail);
        solution.walk.insert(0, self.start);
        if solution.solved() {
            let own = self
                .walker
                .route()
                .filter(|route| route.first() == Some(&self.start));
            solution.path = own.unwrap_or_else(|| without_loops(&solution.walk));
            solution.cost = grid.path_cost(&solution.path).unwrap_or_default();
        }
        Some(solution)
    }
}

/// A tile's exits, without the exits over an edge that wraps, because a walker finds its way by counting steps.
fn walkable(grid: &Grid, pos: Pos) -> Dirs {
    let stays = |&dir: &Dir| {
        grid.beside(pos, dir)
            .is_some_and(|to| grid.layout().direction(pos, to).is_some())
    };
    match grid.wrap() {
        Wrap::None => grid.exits(pos),
        _ => grid.exits(pos).into_iter().filter(stays).collect(),
    }
}

/// Cuts the loops out of a walk, by leaving each tile the way that the walk last left it.
fn without_loops(walk: &[Pos]) -> Vec<Pos> {
    let last: HashMap<Pos, usize> = walk.iter().copied().zip(0..).collect();
    let next = |pos: &Pos| walk.get(last.get(pos)? + 1).copied();
    std::iter::successors(walk.first().copied(), next).collect()
}
