//! A path, and how far along it an agent is.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Grid, Pos};
use crate::plugin::NavError;
use crate::plugin::map::{Geometry, pos_of, tile_of};
use crate::search::{NoPath, Smoothed, Solution, Terms};

/// In steps: this far from the centre of a square or a hex is still on it.
const WITHIN_TILE: f32 = 0.49;

/// The tiles from a start to a goal. On an agent, it is empty while there is no path, and holds
/// one step at a time if a walker or a field steers.
///
/// [`FollowPath`](crate::FollowPath) walks it. To move an agent yourself, steer it towards
/// [`next`](Self::next) and call [`advance`](Self::advance) when it is there. The plugin still
/// sends the events, and still plans again when the map changes.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavPath {
    tiles: Vec<TilePos>,
    /// How many of the tiles have been reached.
    reached: usize,
    cost: f32,
    target: usize,
    /// Why it ends short of its goal.
    shortfall: Option<NoPath>,
    /// If it is smoothed, the indices of the tiles at which it starts, turns and ends.
    corners: Vec<usize>,
}

impl NavPath {
    /// `smooth` has the grid and the terms that the solution was found on, if it is to be smoothed.
    pub(crate) fn new(
        solution: Solution,
        smooth: Option<(&Grid, &Terms)>,
    ) -> Result<Self, NavError> {
        if solution.path.is_empty() {
            // A flood fill solves, and leads nowhere.
            return Err(solution.failure.unwrap_or(NoPath::NoGoal).into());
        }
        let smoothed = smooth.map(|(grid, terms)| Smoothed::new(grid, &solution.path, terms));
        let (tiles, corners, cost) = match smoothed {
            Some(Ok(Smoothed {
                tiles,
                corners,
                cost,
            })) => (tiles, corners, cost),
            _ => (solution.path, Vec::new(), solution.cost),
        };
        Ok(Self {
            target: solution.target,
            shortfall: solution.failure,
            corners,
            ..Self::of(tiles, cost)
        })
    }

    pub(crate) fn of(tiles: Vec<Pos>, cost: f64) -> Self {
        Self {
            tiles: tiles.into_iter().map(tile_of).collect(),
            reached: 1,
            cost: cost as f32,
            ..Self::default()
        }
    }

    /// Makes it a single step, in the memory that it has.
    pub(super) fn set_step(&mut self, from: TilePos, to: TilePos, cost: f64) {
        self.tiles.clear();
        self.tiles.extend([from, to]);
        (self.reached, self.cost) = (1, cost as f32);
    }

    /// Makes it another way to the same end, or to where a crowd has room.
    pub(super) fn replace(&mut self, tiles: impl Iterator<Item = TilePos>, cost: f64) {
        self.tiles.clear();
        self.tiles.extend(tiles);
        self.cost = cost as f32;
    }

    pub(super) fn set_target(&mut self, target: usize) {
        self.target = target;
    }

    pub(super) fn set_remaining(&mut self, count: usize) {
        self.reached = self.tiles.len().saturating_sub(count);
    }

    /// Adds a path that starts where this one ends, and may lead to the waypoint with an index.
    pub(crate) fn append(&mut self, onward: Self, waypoint: Option<usize>) {
        let target = waypoint.unwrap_or(onward.target);
        if self.tiles.is_empty() {
            return *self = Self { target, ..onward };
        }
        self.tiles.pop();
        self.corners.pop();
        (self.corners).extend(
            onward
                .corners
                .iter()
                .map(|corner| corner + self.tiles.len()),
        );
        self.tiles.extend(onward.tiles);
        (self.reached, self.cost, self.target) = (1, self.cost + onward.cost, target);
        self.shortfall = self.shortfall.or(onward.shortfall);
    }

    /// Hints that the next tile will soon be read.
    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch_index::prefetch_index(&self.tiles, self.reached);
    }

    pub(super) fn is_smoothed(&self) -> bool {
        !self.corners.is_empty()
    }

    pub(super) fn shortfall(&self) -> Option<NoPath> {
        self.shortfall
    }

    /// Where in the plane it passes the next tile: its centre, or the nearest point of a run.
    /// `from` is where the agent is.
    pub(super) fn next_point(&self, geometry: &Geometry, from: Vec2) -> Option<Vec2> {
        let centre = |index: usize| Some(geometry.centre(pos_of(*self.tiles.get(index)?)));
        let here = centre(self.reached)?;
        match self.corners.binary_search(&self.reached) {
            Err(after) if after > 0 && after < self.corners.len() => {
                let (from, to) = (
                    centre(self.corners[after - 1])?,
                    centre(self.corners[after])?,
                );
                Some(from + (here - from).project_onto(to - from))
            }
            // It joins a first run within the start tile, but without turning back.
            Ok(0) if self.corners.get(1).is_some_and(|&end| end > 1) => {
                let heading = (centre(self.corners[1])? - here).normalize_or_zero();
                let is_inside = |point| geometry.tile_under(point) == Some(pos_of(self.tiles[0]));
                let joins = [(from - here).dot(heading).max(WITHIN_TILE), WITHIN_TILE];
                let mut joins = joins.map(|along| here + heading * along).into_iter();
                Some((joins.find(|&join| is_inside(from) && is_inside(join))).unwrap_or(here))
            }
            _ => Some(here),
        }
    }

    /// For an agent that must go to the centre of the start tile first.
    pub(super) fn lead_in(&mut self) {
        self.reached = 0;
    }

    /// The tiles that have been reached.
    pub(super) fn behind(&self) -> &[TilePos] {
        self.tiles.get(..self.reached).unwrap_or(&self.tiles)
    }

    /// Every tile, the start and the goal included.
    pub fn tiles(&self) -> &[TilePos] {
        &self.tiles
    }

    /// The tiles still to be reached.
    pub fn remaining(&self) -> &[TilePos] {
        self.tiles.get(self.reached..).unwrap_or_default()
    }

    /// The tile last reached, or the start.
    pub fn current(&self) -> Option<TilePos> {
        self.tiles.get(self.reached.saturating_sub(1)).copied()
    }

    /// The tile to head for. It is the start tile if the agent was off its centre and not already
    /// on the way to the second one.
    pub fn next(&self) -> Option<TilePos> {
        self.tiles.get(self.reached).copied()
    }

    /// Marks the next tile as reached.
    pub fn advance(&mut self) {
        self.reached = self.tiles.len().min(self.reached + 1);
    }

    /// The tile on which the path ends.
    pub fn goal(&self) -> Option<TilePos> {
        self.tiles.last().copied()
    }

    /// What the whole path cost when it was found. The start tile is free.
    pub fn cost(&self) -> f32 {
        self.cost
    }

    /// Which of the destination's tiles it leads to, counted from 0 in the order given.
    pub fn target(&self) -> usize {
        self.target
    }

    /// Whether it ends short of the goal, as [`or_closest`](crate::Destination::or_closest) allows.
    pub fn is_partial(&self) -> bool {
        self.shortfall.is_some()
    }

    /// The tiles still to be reached whose centres it passes through. That is all of them, unless
    /// it is [smoothed](crate::Destination::smoothed).
    pub fn corners(&self) -> impl DoubleEndedIterator<Item = TilePos> + Clone {
        let is_corner =
            |index: &usize| self.corners.is_empty() || self.corners.binary_search(index).is_ok();
        (self.reached..self.tiles.len())
            .filter(is_corner)
            .map(|index| self.tiles[index])
    }
}
