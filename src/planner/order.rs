//! Where a game wants something to go, and how that becomes a question about tiles.

use glam::Vec2;
use smallvec::SmallVec;

use super::{Method, Query};
use crate::grid::{Footprint, Pos};
use crate::search::{Algorithm, Goal, Near, NoPath};
use crate::world::{GraphView, Id, NavError, World};

/// What only the engine knows.
pub(crate) trait Host {
    fn exists(&self, id: Id) -> bool;
    /// `None` if the thing is gone or has no position.
    fn locate(&self, id: Id) -> Option<Sighting<'_>>;
}

/// Where something is.
pub(crate) struct Sighting<'a> {
    /// In the world.
    pub position: Vec2,
    /// If it is an agent, its map and its profile.
    pub agent: Option<(Id, &'a str)>,
    /// In steps, if it is a round agent, and otherwise zero.
    pub radius: f32,
}

/// What an order's targets are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aim {
    /// Those that its goal lists.
    Nearest,
    Point(Vec2),
    Entity(Id),
    /// One of those that its goal lists at a time.
    Waypoints {
        next: usize,
        patrol: bool,
    },
    Field {
        field: Id,
        flee: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Order {
    pub aim: Aim,
    pub goal: Goal,
    pub smooth: bool,
    /// `None` for the map of whoever asks.
    pub map: Option<Id>,
    /// For one of a group: the world position that all are sent to, and how many steps from there each
    /// heads for its own. Until then they ask the same question, and so can share a search.
    pub rally: Option<(Vec2, u32)>,
}

impl Order {
    /// Whether its end can move, so that arriving does not settle it.
    pub fn is_moving(&self) -> bool {
        matches!(self.aim, Aim::Entity(_) | Aim::Field { .. })
    }

    /// The index of the waypoint that it is bound for, or that comes `legs` after that.
    pub fn waypoint(&self, legs: usize) -> Option<usize> {
        let (Aim::Waypoints { next, patrol }, count) = (self.aim, self.goal.targets.len()) else {
            return None;
        };
        match next.saturating_add(legs) {
            nth if nth < count || legs == 0 => Some(nth),
            nth => (patrol && count > 1).then(|| nth % count),
        }
    }

    /// The index by which the game knows the target that a search has chosen.
    pub fn target_index(&self, chosen: usize) -> usize {
        match self.aim {
            Aim::Nearest => chosen,
            _ => self.waypoint(0).unwrap_or(0),
        }
    }

    /// The question for its present leg, asked from `graph`, with the default method.
    pub fn resolve(
        &self,
        world: &World,
        host: &impl Host,
        graph: GraphView,
        profile: &str,
    ) -> Result<Query, NavError> {
        let graph_of = |map| match map == graph.map {
            true => Ok(graph),
            false => world
                .graph(map, profile)
                .map_err(|reason| explain(reason, map, host)),
        };
        let tile_at = |graph: GraphView, position| {
            // A wide agent that is to stand on a position goes to be centred on it.
            let geometry = if self.goal.near == Near::On {
                graph.geometry
            } else {
                &graph.owner.geometry
            };
            if !geometry.has_area() {
                return Err(NavError::FlatMap);
            }
            geometry.tile_at(position).ok_or(NoPath::GoalOffMap.into())
        };
        let map = self.map.unwrap_or(graph.map);
        if let Some((position, reach)) = self.rally {
            let mut query = self.query(map, [tile_at(graph_of(map)?, position)?].into());
            query.goal.near = Near::Within(reach);
            return Ok(query);
        }
        match self.aim {
            Aim::Nearest => Ok(self.query(graph_of(map)?.map, self.goal.targets.clone())),
            Aim::Waypoints { next, .. } => Ok(self.query(
                graph_of(map)?.map,
                self.goal.targets.get(next).copied().into_iter().collect(),
            )),
            Aim::Point(position) => {
                Ok(self.query(map, [tile_at(graph_of(map)?, position)?].into()))
            }
            Aim::Field { field, flee } => Ok(Query {
                method: Method::Field {
                    field,
                    flee,
                    whole: false,
                },
                goal: Goal {
                    limit: self.goal.limit,
                    ..Goal::default()
                },
                smooth: false,
                ..self.query(graph.map, SmallVec::new())
            }),
            Aim::Entity(target) => {
                let sighting = host.locate(target).ok_or(NavError::TargetGone)?;
                let (own_map, covered) = extent(world, target, &sighting);
                let far = graph_of(own_map.unwrap_or(map))?;
                if self.goal.near == Near::On || covered.len() <= 1 {
                    return Ok(self.query(far.map, [tile_at(far, sighting.position)?].into()));
                }
                let mut query = Query {
                    has_choice: false,
                    ..self.query(far.map, covered)
                };
                let (goal, grid) = (&mut query.goal, far.grid());
                // Each tile of a footprint is beside another of its tiles.
                if goal.near == Near::Beside && goal.targets.iter().any(|&tile| grid.is_open(tile))
                {
                    goal.terms =
                        std::mem::take(&mut goal.terms).no_stopping(goal.targets.iter().copied());
                }
                Ok(query)
            }
        }
    }

    fn query(&self, map: Id, targets: SmallVec<[Pos; 1]>) -> Query {
        Query {
            map,
            has_choice: targets.len() > 1,
            goal: Goal {
                targets,
                terms: self.goal.terms.clone(),
                ..self.goal
            },
            smooth: self.smooth,
            method: Method::Search(Algorithm::Auto),
        }
    }

    /// The options that have no effect on a way along a field, or away from one.
    pub fn unused_on_field(flee: bool) -> &'static [&'static str] {
        const UNUSED: &[&str] = &[
            "limit",
            "beside",
            "within",
            "or_closest",
            "under",
            "smoothed",
            "on",
            "NavAlgorithm",
            "NavWalker",
        ];
        // A way along a field does keep to its limit.
        if flee { UNUSED } else { &UNUSED[1..] }
    }

    /// The options that are set, by the names that a game knows them by.
    pub fn options(&self) -> impl Iterator<Item = &'static str> {
        let options = [
            ("beside", self.goal.near == Near::Beside),
            ("within", matches!(self.goal.near, Near::Within(_))),
            ("or_closest", self.goal.or_closest),
            ("limit", self.goal.limit.is_some()),
            ("under", !self.goal.terms.is_empty()),
            ("smoothed", self.smooth),
            ("waypoints", self.waypoint(0).is_some()),
        ];
        options
            .into_iter()
            .filter_map(|(name, is_set)| is_set.then_some(name))
    }
}

/// Tells a map that is not ready from one that no longer exists.
pub(crate) fn explain(reason: NavError, map: Id, host: &impl Host) -> NavError {
    match reason {
        NavError::MapNotReady if !host.exists(map) => NavError::MapGone,
        other => other,
    }
}

/// The map that an agent or an obstacle is on, and the tiles that it covers if it is wide.
fn extent(world: &World, target: Id, sighting: &Sighting) -> (Option<Id>, SmallVec<[Pos; 1]>) {
    if let Some((map, obstacle)) = world.obstacle(target) {
        return (Some(map), obstacle.tiles.iter().copied().collect());
    }
    let Some((map, profile)) = sighting.agent else {
        return (None, SmallVec::new());
    };
    let covered = || {
        let graph = world.placed(map, profile).ok()?;
        let footprint = Some(graph.grid().footprint()).filter(|&wide| wide != Footprint::ONE)?;
        Some(
            footprint
                .tiles(graph.shape(), graph.geometry.tile_at(sighting.position)?)
                .collect(),
        )
    };
    (Some(map), covered().unwrap_or_default())
}
