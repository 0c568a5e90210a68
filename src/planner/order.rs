//! Where a game wants something to go, and how that becomes a question about tiles.

use std::hash::BuildHasher;
use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{Claims, GivenPath, Method, Query};
use crate::grid::{Footprint, Pos};
use crate::search::{Algorithm, Goal, Near, NoPath};
use crate::world::{GraphView, Id, NavError, World};

/// What only the engine knows.
pub(crate) trait Host {
    fn exists(&self, id: Id) -> bool;
    /// `None` if the thing is gone or has no position.
    fn locate(&self, id: Id, world: &World) -> Option<Sighting<'_>>;
}

/// Where something is.
pub(crate) struct Sighting<'a> {
    /// In the world.
    pub position: Vec2,
    /// The map that it is on, if it is an agent or a tile.
    pub map: Option<Id>,
    /// Its profile, if it is an agent.
    pub profile: Option<&'a str>,
    /// In steps, if it is a round agent, and otherwise zero.
    pub radius: f32,
}

/// Who asks a question, and all that is needed to look its targets up.
pub(crate) struct Asker<'a, H> {
    pub world: &'a World,
    pub claims: &'a Claims,
    pub host: &'a H,
    pub graph: GraphView<'a>,
    pub profile: &'a str,
}

impl<H> Clone for Asker<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Copy for Asker<'_, H> {}

impl<'a, H: Host> Asker<'a, H> {
    pub fn graph_of(self, map: Id) -> Result<GraphView<'a>, NavError> {
        match map == self.graph.map {
            true => Ok(self.graph),
            false => (self.world.graph(map, self.profile))
                .map_err(|reason| explain(reason, map, self.host)),
        }
    }
}

/// What an order's targets are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Aim {
    /// Those that its goal lists.
    #[default]
    Nearest,
    Point(Vec2),
    Entity(Id),
    /// One of its candidates, by index once that has been chosen.
    NearestEntity {
        chosen: Option<usize>,
    },
    /// The tiles on the edge of the fog.
    Explore,
    /// One of those that its goal lists at a time.
    Waypoints {
        next: usize,
        patrol: bool,
    },
    Field {
        field: Id,
        flee: bool,
    },
    /// Its goal lists the tiles of a path, and the agent has got to the one at `reached` or further.
    Along {
        reached: usize,
        shortfall: Option<NoPath>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Order {
    pub aim: Aim,
    pub goal: Goal,
    pub smooth: bool,
    /// `None` for the map of whoever asks.
    pub map: Option<Id>,
    /// For one of a group: the world position that all are sent to, and how many steps from there each
    /// heads for its own. Until then they ask the same question, and so can share a search.
    pub rally: Option<(Vec2, u32)>,
    pub candidates: Vec<Id>,
    /// Whether it takes a candidate that nobody has claimed, and claims that.
    pub claims: bool,
    /// The least and the greatest steps from its target at which to end, with that in sight.
    pub in_sight: Option<[u32; 2]>,
    /// For a smoothed path that is given: the indices of the tiles at which it starts, turns and ends.
    pub corners: Vec<usize>,
}

impl Order {
    /// Whether its end can move, so that arriving does not settle it.
    pub fn is_moving(&self) -> bool {
        match self.aim {
            Aim::Along { .. } => false,
            Aim::Nearest | Aim::Point(_) | Aim::Waypoints { .. } => self.in_sight.is_some(),
            _ => true,
        }
    }

    /// If it is along a given path, the index of a tile that has been reached.
    pub fn reached(&self) -> usize {
        match self.aim {
            Aim::Along { reached, .. } => reached,
            _ => 0,
        }
    }

    /// Whether it has yet to choose one of its candidates.
    pub fn is_choosing(&self) -> bool {
        matches!(self.aim, Aim::NearestEntity { .. }) && self.chosen().is_none()
    }

    /// The candidate that it has chosen.
    pub fn chosen(&self) -> Option<Id> {
        let Aim::NearestEntity { chosen } = self.aim else {
            return None;
        };
        self.candidates.get(chosen?).copied()
    }

    /// The entity that it is after.
    pub fn entity(&self) -> Option<Id> {
        match self.aim {
            Aim::Entity(target) => Some(target),
            _ => self.chosen(),
        }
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

    /// The index by which the game knows the target that a search for `query` has found.
    pub fn target_index(&self, query: &Query, found: usize) -> usize {
        match self.aim {
            Aim::NearestEntity { chosen: Some(nth) } => nth,
            Aim::Nearest | Aim::NearestEntity { .. } => query.owner(found),
            _ => self.waypoint(0).unwrap_or(0),
        }
    }

    /// The question for its present leg, asked from `graph`, with the default method.
    pub fn resolve(&self, asker: Asker<impl Host>) -> Result<Query, NavError> {
        self.finish(asker, self.resolve_targets(asker)?)
    }

    /// Makes a question about its targets into one about the tiles that see them, if that is what it asks for.
    pub fn finish(&self, asker: Asker<impl Host>, query: Query) -> Result<Query, NavError> {
        match self
            .in_sight
            .filter(|_| matches!(query.method, Method::Search(_)) && self.rally.is_none())
        {
            Some(range) if self.aim != Aim::Explore => {
                let graph = asker.graph_of(query.map)?;
                query.seen_from(graph, range)
            }
            _ => Ok(query),
        }
    }

    /// As [`resolve`](Self::resolve), for the targets themselves even if it asks only to see them.
    pub fn resolve_targets(&self, asker: Asker<impl Host>) -> Result<Query, NavError> {
        let map = self.map.unwrap_or(asker.graph.map);
        if let Some((position, reach)) = self.rally {
            let mut query = self.query(map, [self.tile_at(asker.graph_of(map)?, position)?].into());
            query.goal.near = Near::Within(reach);
            return Ok(query);
        }
        if let Some(target) = self.entity() {
            return self.resolve_entity(asker, target);
        }
        match self.aim {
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
                ..self.query(asker.graph.map, SmallVec::new())
            }),
            Aim::Nearest => Ok(self.query(asker.graph_of(map)?.map, self.goal.targets.clone())),
            Aim::Waypoints { next, .. } => Ok(self.query(
                asker.graph_of(map)?.map,
                self.goal.targets.get(next).copied().into_iter().collect(),
            )),
            Aim::Along { .. } if map != asker.graph.map => Err(NoPath::GoalOffMap.into()),
            Aim::Along { shortfall, .. } => {
                let end = *self.goal.targets.last().ok_or(NoPath::NoGoal)?;
                let mut query = self.query(map, [end].into());
                query.goal.near = Near::On;
                query.smooth = !self.corners.is_empty();
                query.method = Method::Given(Arc::new(GivenPath {
                    tiles: self.goal.targets.to_vec(),
                    corners: self.corners.clone(),
                    shortfall,
                }));
                Ok(query)
            }
            Aim::Point(position) => {
                Ok(self.query(map, [self.tile_at(asker.graph_of(map)?, position)?].into()))
            }
            Aim::Explore => {
                let graph = asker.graph_of(map)?;
                let mut query = self.query(map, graph.frontier().into());
                let exits = asker.world.exits(asker.graph.map, asker.profile);
                let landings = exits.filter(|it| it.to.map == map && graph.is_in_fog(it.to.tile));
                query.goal.targets.extend(landings.map(|it| it.to.tile));
                query.goal.near = Near::On;
                query.goal.or_closest = false;
                (!query.goal.targets.is_empty())
                    .then_some(query)
                    .ok_or(NavError::AllExplored)
            }
            Aim::Entity(_) | Aim::NearestEntity { .. } => self.resolve_candidates(asker, map),
        }
    }

    /// For an order to end in sight of its targets: a hash of where those are, and of what stands round them.
    pub fn sight_stamp(&self, asker: Asker<impl Host>) -> Option<u64> {
        let [_, most] = self.in_sight?;
        let Query { map, goal, .. } = self.resolve_targets(asker).ok()?;
        let graph = asker.graph_of(map).ok()?;
        let stamp = |&tile: &_| (tile, graph.sight_stamp(tile, most.min(255) as u8));
        Some(FxBuildHasher.hash_one(Vec::from_iter(goal.targets.iter().map(stamp))))
    }

    /// Whether it is to end on its target, and not near it.
    pub fn ends_on_target(&self) -> bool {
        self.goal.near == Near::On && self.in_sight.is_none()
    }

    fn tile_at(&self, graph: GraphView, position: Vec2) -> Result<Pos, NavError> {
        // A wide agent that is to stand on a position goes to be centred on it.
        let geometry = match self.ends_on_target() {
            true => graph.geometry,
            false => &graph.owner.geometry,
        };
        if !geometry.has_area() {
            return Err(NavError::FlatMap);
        }
        geometry.tile_at(position).ok_or(NoPath::GoalOffMap.into())
    }

    /// The map that an entity is on, and the tiles that stand for it.
    fn tiles_of(
        &self,
        asker: Asker<impl Host>,
        target: Id,
    ) -> Result<(Id, SmallVec<[Pos; 1]>), NavError> {
        let sighting = (asker.host.locate(target, asker.world)).ok_or(NavError::TargetGone)?;
        let (own_map, covered) = extent(asker.world, target, &sighting);
        let far = asker.graph_of(own_map.or(self.map).unwrap_or(asker.graph.map))?;
        match self.ends_on_target() || covered.len() <= 1 {
            true => Ok((far.map, [self.tile_at(far, sighting.position)?].into())),
            false => Ok((far.map, covered)),
        }
    }

    fn resolve_entity(&self, asker: Asker<impl Host>, target: Id) -> Result<Query, NavError> {
        let (map, tiles) = self.tiles_of(asker, target)?;
        let mut query = Query {
            has_choice: false,
            ..self.query(map, tiles)
        };
        let tiles = query.goal.targets.clone();
        self.keep_off(&mut query, asker.graph_of(map)?, &tiles);
        if self.in_sight.is_some_and(|[least, _]| least > 0) {
            // It does not walk through what it is to keep its distance from.
            query.goal.terms = std::mem::take(&mut query.goal.terms).blocked(tiles);
        }
        Ok(query)
    }

    /// Keeps a query from ending on a target that covers these tiles, each of which is beside another.
    fn keep_off(&self, query: &mut Query, graph: GraphView, tiles: &[Pos]) {
        if self.goal.near == Near::Beside
            && tiles.len() > 1
            && tiles.iter().any(|&tile| graph.grid().is_open(tile))
        {
            let terms = &mut query.goal.terms;
            *terms = std::mem::take(terms).no_stopping(tiles.iter().copied());
        }
    }

    /// The question for the nearest of the candidates that are on `map` and are to be had.
    fn resolve_candidates(&self, asker: Asker<impl Host>, map: Id) -> Result<Query, NavError> {
        let mut query = self.query(asker.graph_of(map)?.map, SmallVec::new());
        let mut reason = NavError::TargetGone;
        for (nth, &target) in self.candidates.iter().enumerate() {
            if self.claims && asker.claims.claimant(target).is_some() {
                reason = if asker.host.exists(target) {
                    NavError::AllClaimed
                } else {
                    reason
                };
            } else if let Ok((on, tiles)) = self.tiles_of(asker, target) {
                if on == map {
                    self.keep_off(&mut query, asker.graph_of(map)?, &tiles);
                    query.owners.extend(tiles.iter().map(|_| nth));
                    query.goal.targets.extend(tiles);
                } else if reason == NavError::TargetGone {
                    reason = NoPath::GoalOffMap.into();
                }
            }
        }
        query.has_choice = true;
        (!query.owners.is_empty()).then_some(query).ok_or(reason)
    }

    fn query(&self, map: Id, targets: SmallVec<[Pos; 1]>) -> Query {
        Query {
            map,
            has_choice: targets.len() > 1,
            owners: Vec::new(),
            anchor: None,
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
    pub const UNUSED_ON_FIELD: &[&str] = &[
        "beside",
        "within",
        "in_sight",
        "or_closest",
        "under",
        "smoothed",
        "on",
        "NavAlgorithm",
        "NavWalker",
    ];

    /// Those of its options that its kind of target has no use for.
    pub fn misplaced_options(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let is_choice = matches!(self.aim, Aim::NearestEntity { .. });
        let claim =
            (self.claims && !is_choice).then_some(("claim", "a destination that is not an entity"));
        let (user, unused): (_, &[_]) = match self.aim {
            Aim::Explore => ("`explore`", &["beside", "within", "in_sight", "or_closest"]),
            Aim::Along { .. } => (
                "`along`",
                &["beside", "within", "in_sight", "or_closest", "smoothed"],
            ),
            _ => ("", &[]),
        };
        let unused = self.options().filter(|option| unused.contains(option));
        unused.map(move |option| (option, user)).chain(claim)
    }

    /// The options that are set, by the names that a game knows them by.
    pub fn options(&self) -> impl Iterator<Item = &'static str> {
        let options = [
            ("beside", self.goal.near == Near::Beside),
            ("within", matches!(self.goal.near, Near::Within(_))),
            ("in_sight", self.in_sight.is_some()),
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

/// The map that an agent, an obstacle or a tile is on, and the tiles that it covers if it is wide.
fn extent(world: &World, target: Id, sighting: &Sighting) -> (Option<Id>, SmallVec<[Pos; 1]>) {
    if let Some((map, obstacle)) = world.obstacle(target) {
        return (Some(map), obstacle.tiles.iter().copied().collect());
    }
    let Some((map, profile)) = sighting.map.zip(sighting.profile) else {
        return (sighting.map, SmallVec::new());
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
