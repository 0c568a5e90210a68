//! Questions answered at once, with no agent.

use std::collections::BTreeSet;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::agent::Aim;
use super::field::Fields;
use super::itinerary::Itinerary;
use super::map::{Graphs, Live, pos_of, tile_of};
use super::{Destination, NavError, NavGraph, NavPath, NavRange, OnMap};
use crate::grid::Pos;
use crate::search::{Algorithm, Goal, NoPath, Searcher, Terms};

/// Answers questions about any map at once, outside the frame budget.
///
/// It sees each map as of the last [`NavSystems::Sync`](crate::NavSystems::Sync). It reads no
/// `Transform`, so a system can use it while moving things. It finds a [`Destination::entity`] by
/// its `GlobalTransform`. Wherever it takes a map, `(map, "boat")` asks for a profile.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn quote(mut pathfinder: Pathfinder, map: Single<Entity, With<NavMap>>) {
///     match pathfinder.path(*map, TilePos::new(0, 0), TilePos::new(9, 4)) {
///         Ok(path) => info!("it costs {}", path.cost()),
///         Err(reason) => info!("{reason}"),
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Pathfinder<'w, 's> {
    graphs: Graphs<'w, 's>,
    fields: Fields<'w, 's>,
    places: Query<'w, 's, &'static GlobalTransform>,
    searcher: Local<'s, Searcher>,
}

impl Pathfinder<'_, '_> {
    /// A cheapest path to a tile or to any other [`Destination`]. Waypoints give one path through
    /// them all, and a patrol gives one lap.
    ///
    /// # Errors
    /// If there is none, with the reason.
    pub fn path<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<NavPath, NavError> {
        self.path_with(map, from, to, Algorithm::Auto)
    }

    /// As [`path`](Self::path), by the algorithm named.
    ///
    /// # Errors
    /// If it finds none, with the reason.
    pub fn path_with<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
        algorithm: Algorithm,
    ) -> Result<NavPath, NavError> {
        let to = to.into();
        let map = map_for(&self.graphs, map.into(), &to)?;
        if let Aim::Field { field, flee } = to.aim {
            return (self.fields).path(field, map, pos_of(from), flee, to.goal.limit);
        }
        let mut path = NavPath::default();
        for (waypoint, goal) in legs(&to, map, &self.places)? {
            let start = pos_of(path.goal().unwrap_or(from));
            let found = self.searcher.seek(map.navigator, algorithm, start, &goal);
            let leg = NavPath::new(found, to.smooth.then_some((map.grid(), &goal.terms)))?;
            path.append(leg, waypoint);
        }
        Ok(path)
    }

    /// A cheapest route over any maps that [links](crate::NavLink::between) join, as the path on each
    /// map in turn. The other methods keep to one map.
    ///
    /// # Errors
    /// If there is none, with the reason.
    pub fn route<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<(Entity, NavPath)>, NavError> {
        let (OnMap { map, profile }, to) = (map.into(), to.into());
        let (goal_map, graphs) = (to.map.unwrap_or(map), &self.graphs);
        if !graphs.live((map, profile))?.grid().contains(pos_of(from)) {
            return Err(NoPath::StartOffMap.into());
        }
        let (mut route, mut at) = (vec![(map, NavPath::default())], (map, pos_of(from)));
        for (waypoint, goal) in legs(&to, graphs.live((goal_map, profile))?, &self.places)? {
            let mut itinerary = Itinerary::new(graphs, at, profile, goal_map, goal);
            let stages = itinerary.resume(graphs, &mut self.searcher, &mut { u64::MAX }, to.smooth);
            // Each leg starts on the map on which the last one ended.
            for (nth, stage) in stages.unwrap_or(Ok(Vec::new()))?.into_iter().enumerate() {
                at = (stage.map, stage.path.goal().map_or(at.1, pos_of));
                if nth > 0 {
                    route.push((stage.map, NavPath::default()));
                }
                let last = route.len() - 1;
                route[last].1.append(stage.path, waypoint);
            }
        }
        Ok(route)
    }

    /// Whether any path leads from one tile to another. Where all steps are two-way, that is a
    /// look-up. False if the map is not ready.
    pub fn reaches<'a>(&mut self, map: impl Into<OnMap<'a>>, from: TilePos, to: TilePos) -> bool {
        let map = self.graphs.live(map);
        map.is_ok_and(|map| {
            self.searcher
                .reaches(map.navigator, pos_of(from), pos_of(to))
        })
    }

    /// Whether the line between two tiles' centres is free of blocked tiles and thin walls. It is
    /// the same both ways, and either end may be blocked. False if the map is not ready.
    ///
    /// To see across water, ask for a profile in which only what is opaque is blocked.
    pub fn sees<'a>(&self, map: impl Into<OnMap<'a>>, from: TilePos, to: TilePos) -> bool {
        (self.graphs.live(map)).is_ok_and(|map| map.grid().sees(pos_of(from), pos_of(to)))
    }

    /// Everywhere that one can go for `budget`, with the cost and the path to each tile.
    ///
    /// # Errors
    /// If the map is not ready, the start is off it, or a cost is out of range.
    pub fn range<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        budget: f32,
        terms: &Terms,
    ) -> Result<NavRange, NavError> {
        let on = map.into();
        let range =
            (self.searcher).range(self.graphs.live(on)?.navigator, pos_of(from), budget, terms)?;
        Ok(NavRange { map: on.map, range })
    }

    /// Cuts a path into the fewest turns that each cost `budget` at most, and gives the tiles
    /// entered in each.
    ///
    /// # Errors
    /// If the map is not ready, or with [`NoPath::OverLimit`] if some stretch fits in no turn.
    pub fn turns<'a, 'p>(
        &self,
        map: impl Into<OnMap<'a>>,
        path: &'p NavPath,
        budget: f32,
        terms: &Terms,
    ) -> Result<Vec<&'p [TilePos]>, NavError> {
        let tiles: Vec<Pos> = path.tiles().iter().copied().map(pos_of).collect();
        let ends = terms
            .turns(self.graphs.live(map)?.grid(), &tiles, budget)
            .ok_or(NoPath::OverLimit)?;
        let starts = std::iter::once(&0).chain(&ends);
        Ok(starts
            .zip(&ends)
            .map(|(start, &end)| &path.tiles()[start + 1..=end])
            .collect())
    }

    /// Every tile that would leave no path if it alone were blocked.
    ///
    /// To try several at once, and see the route that would be left, ask for a
    /// [`path`](Self::path) [`under`](Destination::under) terms that block them.
    ///
    /// # Errors
    /// If there is no path as it is.
    pub fn seals<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<TilePos>, NavError> {
        let to = to.into();
        let map = map_for(&self.graphs, map.into(), &to)?;
        let (mut seals, mut start) = (BTreeSet::new(), pos_of(from));
        for (waypoint, goal) in legs(&to, map, &self.places)? {
            seals.extend(self.searcher.seals(map.navigator, start, &goal)?);
            if waypoint.is_some() {
                let goal = Goal {
                    limit: None,
                    ..goal
                };
                let leg = self
                    .searcher
                    .seek(map.navigator, Algorithm::Auto, start, &goal);
                start = leg.path.last().copied().unwrap_or(start);
            }
        }
        Ok(seals.into_iter().map(tile_of).collect())
    }

    /// Gives each of a squad its own tile among those that a destination allows, such as
    /// `Destination::from(target).beside()`. As many as possible get one, at the least total cost.
    ///
    /// # Errors
    /// If the map is not ready, or the destination is not on it.
    pub fn spread<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        squad: impl IntoIterator<Item = TilePos>,
        to: impl Into<Destination>,
    ) -> Result<Vec<Option<TilePos>>, NavError> {
        let (to, starts) = (to.into(), Vec::from_iter(squad.into_iter().map(pos_of)));
        let map = map_for(&self.graphs, map.into(), &to)?;
        let goal = goal_now(&to, map, &self.places)?;
        let places = self.searcher.spread(map.navigator, &starts, &goal)?;
        Ok(places.into_iter().map(|place| place.map(tile_of)).collect())
    }

    /// The cost that is left from a tile along the [`NavField`](crate::NavField) on an entity.
    ///
    /// # Errors
    /// If no way leads from the tile, or the field is not up to date there.
    pub fn distance(&self, field: Entity, from: TilePos) -> Result<f32, NavError> {
        let (state, map) = self.fields.get(field)?;
        let left = state.field()?.distance(map.grid(), pos_of(from))?;
        Ok(left.ok_or(NoPath::Unreachable)? as f32)
    }

    /// The tile at a world position, if the map is ready and the position is on it. For a wide
    /// profile, it is the tile on which an agent at that position is placed.
    pub fn tile_at<'a>(&self, map: impl Into<OnMap<'a>>, world: Vec2) -> Option<TilePos> {
        let geometry = self.graphs.placed(map).ok()?.geometry;
        let point = geometry.to_plane.transform_point2(world);
        geometry.tile_under(point).map(tile_of)
    }

    /// The world position of a tile's centre, if the map is ready and the tile is on it. For a
    /// wide profile, it is the middle of an agent placed on the tile.
    pub fn position_of<'a>(&self, map: impl Into<OnMap<'a>>, tile: TilePos) -> Option<Vec2> {
        let (live, pos) = (self.graphs.live(map).ok()?, pos_of(tile));
        live.grid().contains(pos).then(|| live.geometry.world(pos))
    }

    /// A map's graph, for its tiles' costs and neighbours.
    ///
    /// # Errors
    /// If the entity is gone or has no [`NavMap`](crate::NavMap).
    pub fn graph(&self, map: Entity) -> Result<&NavGraph, NavError> {
        self.graphs.get(map)
    }
}

/// The map for a question that keeps to one.
fn map_for<'a>(graphs: &'a Graphs, on: OnMap, to: &Destination) -> Result<Live<'a>, NavError> {
    let map = graphs.live(on)?;
    (to.map.is_none_or(|other| other == on.map).then_some(map)).ok_or(NoPath::GoalOffMap.into())
}

/// The goals to reach in turn, each with its index if it is a waypoint. A patrol gives one lap.
fn legs(
    to: &Destination,
    map: Live,
    places: &Query<&GlobalTransform>,
) -> Result<SmallVec<[(Option<usize>, Goal); 1]>, NavError> {
    let (goal, stops) = (goal_now(to, map, places)?, &to.goal.targets);
    Ok(match to.aim {
        Aim::Waypoints { patrol, .. } if !stops.is_empty() => {
            let leg = |nth: usize| {
                let targets = [stops[nth]].into();
                (
                    Some(nth),
                    Goal {
                        targets,
                        ..goal.clone()
                    },
                )
            };
            (0..stops.len())
                .chain(patrol.then_some(0))
                .map(leg)
                .collect()
        }
        _ => [(None, goal)].into(),
    })
}

fn goal_now(
    to: &Destination,
    map: Live,
    places: &Query<&GlobalTransform>,
) -> Result<Goal, NavError> {
    to.goal_now(map, |target| {
        Some(places.get(target).ok()?.translation().xy())
    })
}
