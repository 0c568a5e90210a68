//! Distance fields (flow fields, or Dijkstra maps). [`Field`] is a [`LinkedField`] on a single grid.

mod escape;
mod goals;
mod linked;
mod reading;

pub(crate) use escape::{Danger, Threat};
pub(crate) use linked::LinkedField;

use super::atlas::LONE_MAP;
use super::{Goal, NoPath};
use crate::grid::{Edit, Grid, Place, Pos};

/// The field has not been built or repaired as far as this tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the field is not up to date at this tile")]
pub struct Unsettled;

/// The exact cost from every tile to the nearest of some goals. It takes a little over 4 bytes a tile.
///
/// Each method takes the grid that it was made for. Tell it of every edit with
/// [`note`](Self::note), and let it catch up with [`update`](Self::update). Tiles near the goals
/// are ready first.
///
/// ```
/// use bevy_tilenav::grid::{Grid, Layout, Pos};
/// use bevy_tilenav::search::{Field, Goal};
///
/// let grid = Grid::new(Layout::SQUARE4, 9, 9)?;
/// let mut field = Field::new(&grid, Goal::any_of([Pos::new(8, 8)]));
/// field.update(&grid, u64::MAX);
/// assert_eq!(field.distance(&grid, Pos::new(0, 0)), Ok(Some(16.0)));
/// # Ok::<(), bevy_tilenav::grid::GridError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("flow_field", "dijkstra_map"))]
pub struct Field(LinkedField);

fn place(tile: Pos) -> Place {
    Place {
        map: LONE_MAP,
        tile,
    }
}

impl Field {
    /// The greatest value that a goal may have, and the negative of the least.
    pub const MAX_VALUE: f32 = LinkedField::MAX_VALUE;

    /// A field that is still to be built. Only the goal's targets and `near` count.
    pub fn new(grid: &Grid, goal: Goal) -> Self {
        Self(LinkedField::new(grid, LONE_MAP, goal))
    }

    /// As [`new`](Self::new), for goals that each start at a value of their own. A tile's distance is
    /// the least sum of a goal's value and the cost of getting there, so a lower value draws from further away.
    ///
    /// # Errors
    /// If there is no goal, or a value is out of range.
    pub fn with_values(grid: &Grid, goals: Vec<(Goal, f32)>) -> Result<Self, NoPath> {
        let goals = goals
            .into_iter()
            .map(|(goal, value)| (LONE_MAP, goal, value));
        LinkedField::with_values(grid, goals.collect()).map(Self)
    }

    /// What it leads to, or the first of its goals with values.
    pub fn goal(&self) -> &Goal {
        &self.0.goals.all[0].goal
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    /// Takes note of an edit that has been made to the grid.
    pub fn note(&mut self, grid: &Grid, edit: Edit) {
        self.0.note(grid, LONE_MAP, edit);
    }

    /// Builds and repairs for up to `budget` units of work, and returns how many it did.
    pub fn update(&mut self, grid: &Grid, budget: u64) -> u64 {
        self.0.update(grid, budget)
    }

    /// The cost that is left from a tile, or `None` if no way leads from it.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn distance(&self, grid: &Grid, pos: Pos) -> Result<Option<f64>, Unsettled> {
        self.0.over(grid).distance(place(pos))
    }

    /// The next tile of a cheapest path. `None` at its end, and where no way leads to one.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn towards(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        Ok(self.0.over(grid).towards(place(pos))?.map(|it| it.tile))
    }

    /// The neighbour from which the goals are furthest, or `None` if none is further than this tile.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn away(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        Ok(self.0.over(grid).away(grid, place(pos))?.map(|it| it.tile))
    }
}
