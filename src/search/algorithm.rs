//! The solvers by name.

use std::fmt;

/// How to look for a path. `docs/solvers.md` compares them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
#[doc(alias = "solver")]
pub enum Algorithm {
    /// The fastest exact method for the map, using whichever indexes are ready. Finds a cheapest path.
    #[default]
    Auto,
    /// A* with the straight-line heuristic alone. Finds a cheapest path.
    AStar,
    /// Dijkstra's search, which spreads evenly by cost. Finds a cheapest path.
    Dijkstra,
    /// Breadth-first search. Finds a path with the fewest steps, and ignores tile costs.
    Bfs,
    /// Depth-first search. Finds some path, which is often long.
    Dfs,
    /// Greedy best-first search, which always tries the tile that looks nearest. Finds some path.
    BestFirst,
    /// Flood fill. It takes no goal, and gives [`Solution::depths`](super::Solution::depths) and
    /// an empty path.
    Flood,
    /// Fills in dead ends until only routes and loops are left, and then finds the path with the fewest steps through what
    /// remains.
    DeadEndFilling,
    /// A walker that keeps one hand on the wall. Solves any maze without loops.
    WallFollower(Hand),
    /// A walker that counts its turns. Reaches any goal that touches the outer wall.
    Pledge,
    /// A walker that marks passages. Solves any maze.
    Tremaux,
    /// A walker that picks a passage at random, and turns back only in a dead end.
    RandomMouse {
        /// The same seed gives the same walk.
        seed: u64,
        /// The walker gives up after this many steps.
        limit: u64,
    },
    /// A walker that knows where the goals are, and learns the walls. Solves any maze.
    Micromouse {
        /// Whether the mouse runs back and forth until its route is proven to have the fewest steps.
        prove: bool,
    },
}

/// The hand that a wall follower keeps on the wall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub enum Hand {
    /// The left hand, as the map is drawn.
    Left,
    /// The right hand.
    Right,
}

impl Algorithm {
    /// Every algorithm, with the settings that you get when you select it by name.
    pub const ALL: [Self; 14] = [
        Self::Auto,
        Self::AStar,
        Self::Dijkstra,
        Self::Bfs,
        Self::Dfs,
        Self::BestFirst,
        Self::Flood,
        Self::DeadEndFilling,
        Self::WallFollower(Hand::Left),
        Self::WallFollower(Hand::Right),
        Self::Pledge,
        Self::Tremaux,
        Self::RandomMouse {
            seed: 0,
            limit: 1_000_000,
        },
        Self::Micromouse { prove: true },
    ];

    /// The algorithm's name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::AStar => "a-star",
            Self::Dijkstra => "dijkstra",
            Self::Bfs => "bfs",
            Self::Dfs => "dfs",
            Self::BestFirst => "best-first",
            Self::Flood => "flood",
            Self::DeadEndFilling => "dead-end-filling",
            Self::WallFollower(Hand::Left) => "wall-follower-left",
            Self::WallFollower(Hand::Right) => "wall-follower-right",
            Self::Pledge => "pledge",
            Self::Tremaux => "tremaux",
            Self::RandomMouse { .. } => "random-mouse",
            Self::Micromouse { .. } => "micromouse",
        }
    }

    /// Whether the algorithm is a walker, which sees only the tile that it stands on.
    pub const fn is_walker(self) -> bool {
        matches!(
            self,
            Self::WallFollower(_)
                | Self::Pledge
                | Self::Tremaux
                | Self::RandomMouse { .. }
                | Self::Micromouse { .. }
        )
    }

    /// The algorithm with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// Whether the algorithm always finds a cheapest path.
    pub const fn is_exact(self) -> bool {
        matches!(self, Self::Auto | Self::AStar | Self::Dijkstra)
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
