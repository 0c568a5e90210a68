//! The solvers by name.

use std::fmt;

/// How to look for a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub enum Algorithm {
    /// The fastest exact way: A* with whichever landmarks are ready. Finds a cheapest path.
    #[default]
    Auto,
    /// A* with the straight-line estimate alone. Finds a cheapest path.
    AStar,
    /// Dijkstra's search, which spreads evenly by cost. Finds a cheapest path.
    Dijkstra,
    /// Breadth-first search. Finds a path of the fewest steps, whatever it costs.
    Bfs,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: [Self; 4] = [Self::Auto, Self::AStar, Self::Dijkstra, Self::Bfs];

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::AStar => "a-star",
            Self::Dijkstra => "dijkstra",
            Self::Bfs => "bfs",
        }
    }

    /// The algorithm with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// Whether its paths are always the cheapest.
    pub const fn is_exact(self) -> bool {
        matches!(self, Self::Auto | Self::AStar | Self::Dijkstra)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
