//! A path that the game has given. It takes no search: it is only checked against the maps.

use crate::grid::{Pos, Vertex};
use crate::search::{Atlas, Direction, Filter, Filters, Found, NoPath, Quest};
use crate::world::{Id, NavError, Place, Terrain};

/// The index of the tile at which a path enters a map, and that map.
pub(crate) type GivenLeg = (usize, Id);

#[derive(Debug, PartialEq)]
pub(crate) struct GivenPath {
    /// Never empty.
    pub tiles: Vec<Pos>,
    /// Empty if the path stays on the map of the agent that walks it.
    pub legs: Vec<GivenLeg>,
    /// If the path is smoothed, the indices of the tiles at which it starts, turns and ends.
    pub corners: Vec<usize>,
    /// Why the path ends short of the goal that it was found for.
    pub shortfall: Option<NoPath>,
}

/// Where an agent may be on a given path. The path can cross itself, so the agent's tile alone is not enough.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    /// The agent is on the tile of this index, or on a later one.
    pub reached: usize,
    /// Whether the agent may be one step off the path. Other agents can push it aside, and a smoothed run that is
    /// laid anew can cross other tiles.
    pub may_be_beside: bool,
}

impl GivenPath {
    /// The places from the index `first` on, for an agent on the map `own`.
    pub fn places(&self, first: usize, own: Id) -> impl Iterator<Item = Place> + Clone {
        (first..self.tiles.len()).map(move |nth| {
            let leg = self.legs.iter().rfind(|it| it.0 <= nth);
            Place {
                map: leg.map_or(own, |it| it.1),
                tile: self.tiles[nth],
            }
        })
    }

    /// How many of the tiles that are left come before the next visit to a place.
    pub fn steps_to(&self, place: Place, progress: Progress) -> Option<usize> {
        self.places(progress.reached, place.map)
            .position(|it| it == place)
    }

    /// The route that is left for an agent on `start`, with its cost under the terms and the limit of `quest`.
    pub fn rest(
        &self,
        terrain: Terrain,
        start: Vertex,
        progress: Progress,
        quest: &impl Quest,
    ) -> Result<Found, NavError> {
        let (_, goal) = quest.goals().next().ok_or(NoPath::NoGoal)?;
        let (mut filters, limit) = (Filters::default(), Filter::limit_for(goal.limit)?);
        filters.reset(&terrain, quest.terms(), Some(start))?;
        let price = |from: Place, to: Place| {
            let (from, to) = (terrain.vertex(from)?, terrain.vertex(to)?);
            let moves = terrain
                .listed_moves(from, Direction::Outward)
                .into_iter()
                .filter(|it| it.far == to);
            moves
                .filter_map(|it| filters.price(&terrain, from, it, Direction::Outward))
                .min()
        };
        let (here, left) = (
            terrain.place(start),
            self.places(progress.reached, start.map),
        );
        let passed = match self.steps_to(here, progress) {
            Some(nth) => nth + 1,
            None if progress.may_be_beside => left
                .clone()
                .position(|it| price(here, it).is_some())
                .ok_or(NavError::OffPath)?,
            None => return Err(NavError::OffPath),
        };
        let found = Found::over(std::iter::once(here).chain(left.skip(passed)), price)
            .ok_or(NoPath::IllegalStep)?;
        let is_free_step = found.len() == 2 && quest.terms().any(|it| it.1.allows_one_step());
        if found.cost() > limit && !is_free_step {
            return Err(NoPath::OverLimit.into());
        }
        if found.len() > 1
            && !terrain
                .vertex(found.end())
                .is_some_and(|it| filters.may_stop(it))
        {
            return Err(NoPath::GoalBlocked.into());
        }
        Ok(Found {
            shortfall: self.shortfall,
            ..found
        })
    }

    /// The path's corners, as indices into a path of `count` tiles that has the same end.
    pub fn corners_of_rest(&self, count: usize) -> Vec<usize> {
        let moved = |corner: &usize| corner.saturating_add(count).checked_sub(self.tiles.len());
        self.corners.iter().filter_map(moved).collect()
    }
}
