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

/// An error: the field has not yet been built or repaired as far as this tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the field is not up to date at this tile")]
pub struct Unsettled;

/// A distance field (flow field): the exact cost from every tile to the nearest of some goals. It uses a little over 4 bytes
/// per tile.
///
/// Pass each method the grid that the field was made for. Report every edit with [`note`](Self::note), and call
/// [`update`](Self::update) to build and repair the field. Tiles near the goals are ready first.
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
    /// The greatest value that a goal may have. The lowest allowed value is the negative of this.
    pub const MAX_VALUE: f32 = LinkedField::MAX_VALUE;

    /// Creates a field that is not built yet. Only the goal's targets and `near` are used.
    pub fn new(grid: &Grid, goal: Goal) -> Self {
        Self(LinkedField::new(grid, LONE_MAP, goal))
    }

    /// Like [`new`](Self::new), but each goal has a starting value. A tile's distance is the lowest sum of a goal's value and
    /// the cost of reaching that goal, so a goal with a lower value attracts from further away.
    ///
    /// # Errors
    /// If there is no goal, or a value is out of range.
    pub fn with_values(grid: &Grid, goals: Vec<(Goal, f32)>) -> Result<Self, NoPath> {
        let goals = goals
            .into_iter()
            .map(|(goal, value)| (LONE_MAP, goal, value));
        LinkedField::with_values(grid, goals.collect()).map(Self)
    }

    /// The field's goal. For a field made from several goals with values, this is the first goal.
    pub fn goal(&self) -> &Goal {
        &self.0.goals.all[0].goal
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.0.is_settled()
    }

    /// Tells the field about an edit that has already been applied to the grid.
    pub fn note(&mut self, grid: &Grid, edit: Edit) {
        self.0.note(grid, LONE_MAP, edit);
    }

    /// Builds and repairs the field for up to `budget` units of work, and returns the work done.
    pub fn update(&mut self, grid: &Grid, budget: u64) -> u64 {
        self.0.update(grid, budget)
    }

    /// The remaining cost from a tile, or `None` if no path leads from that tile to a goal.
    ///
    /// # Errors
    /// If the field is not up to date at that tile.
    pub fn distance(&self, grid: &Grid, pos: Pos) -> Result<Option<f64>, Unsettled> {
        self.0.over(grid).distance(place(pos))
    }

    /// The next tile of a cheapest path. `None` at the end of the path, and if no path leads to a goal.
    ///
    /// # Errors
    /// If the field is not up to date at that tile.
    pub fn towards(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        Ok(self.0.over(grid).towards(place(pos))?.map(|it| it.tile))
    }

    /// The neighbour that is furthest from the goals, or `None` if no neighbour is further than this tile.
    ///
    /// # Errors
    /// If the field is not up to date at that tile.
    pub fn away(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        Ok(self.0.over(grid).away(grid, place(pos))?.map(|it| it.tile))
    }
}
