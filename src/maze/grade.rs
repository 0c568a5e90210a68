//! How hard a maze is.

use std::fmt;

use super::Maze;
use crate::search::{Algorithm, Navigator, NoPath, Searcher};

/// A label for how hard a maze is. It is based on a score: the number of decisions plus a tenth of the route's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Difficulty {
    /// A score under 15.
    Easy,
    /// Under 40.
    Medium,
    /// Under 100.
    Hard,
    /// 100 or more.
    Expert,
}

/// How hard a maze is to solve, measured along a route with the fewest steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grade {
    /// The number of steps in that route.
    pub length: usize,
    /// The number of reachable tiles that have only one exit, not counting the start and the goals.
    pub dead_ends: usize,
    /// The number of tiles on the route, before the goal, that have more than one way forward.
    pub decisions: usize,
    /// The overall label, from easy to expert.
    pub difficulty: Difficulty,
}

impl Maze {
    /// Grades the way from the start to the nearest goal.
    ///
    /// # Errors
    /// If there is no such way. A maze without a start gives [`NoPath::StartOffMap`].
    pub fn grade(&self) -> Result<Grade, NoPath> {
        let start = self.start.ok_or(NoPath::StartOffMap)?;
        let map = Navigator::new(self.grid.clone());
        let route = Searcher::default().solve(&map, Algorithm::Bfs, start, &self.goals);
        if let Some(reason) = route.failure {
            return Err(reason);
        }
        let exits = |pos| self.grid.exits(pos).len();
        let length = route.path.len() - 1;
        let region = map.region(route.path[route.path.len() - 1]);
        let decisions = (route.path[..length].iter())
            .filter(|&&pos| exits(pos) > 1 + usize::from(pos != start))
            .count();
        let dead_ends = (self.grid.positions())
            .filter(|&pos| exits(pos) == 1 && map.region(pos) == region)
            .filter(|pos| *pos != start && !self.goals.contains(pos))
            .count();
        Ok(Grade {
            length,
            dead_ends,
            decisions,
            difficulty: match decisions + length / 10 {
                0..15 => Difficulty::Easy,
                15..40 => Difficulty::Medium,
                40..100 => Difficulty::Hard,
                _ => Difficulty::Expert,
            },
        })
    }
}

impl fmt::Display for Difficulty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Easy => "easy",
            Self::Medium => "medium",
            Self::Hard => "hard",
            Self::Expert => "expert",
        })
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: length {}, {} decisions, {} dead ends",
            self.difficulty, self.length, self.decisions, self.dead_ends
        )
    }
}
