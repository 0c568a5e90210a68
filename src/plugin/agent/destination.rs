//! Where an agent is to go.

use bevy::ecs::entity::MapEntities;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::state::Journey;
use super::{NavAgent, NavStatus, NavWalker};
use crate::grid::Pos;
use crate::plugin::map::{Live, Shift, pos_of, tile_of};
use crate::plugin::{NavError, NavProfile};
use crate::search::{Goal, Near, NoPath, Terms};

/// Where an agent is to go. Insert it to ask, insert another to change the goal, and remove it to
/// stop. It stays on the agent after it arrives.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # let (click, player) = (Vec2::ZERO, Entity::PLACEHOLDER);
/// Destination::point(click).or_closest();
/// Destination::entity(player).beside().limit(20.0);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[must_use]
pub struct Destination {
    #[entities]
    pub(crate) aim: Aim,
    pub(crate) goal: Goal,
    pub(crate) smooth: bool,
    /// `None` for the map that the agent is on.
    #[entities]
    pub(crate) map: Option<Entity>,
}

/// What the goal's targets are.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub(crate) enum Aim {
    /// Those that it lists.
    Nearest,
    Point([f32; 2]),
    Entity(Entity),
    /// One of those that it lists at a time.
    Waypoints {
        next: usize,
        patrol: bool,
    },
    Field {
        field: Entity,
        flee: bool,
    },
}

impl MapEntities for Aim {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity) | Self::Field { field: entity, .. } = self {
            *entity = mapper.get_mapped(*entity);
        }
    }
}

impl Destination {
    fn new(aim: Aim, tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self {
            aim,
            goal: Goal::any_of(tiles.into_iter().map(pos_of)),
            smooth: false,
            map: None,
        }
    }

    /// The tile at this `TilePos`.
    pub fn tile(x: u32, y: u32) -> Self {
        TilePos::new(x, y).into()
    }

    /// The tile under a world position.
    pub fn point(world: Vec2) -> Self {
        Self::new(Aim::Point(world.into()), [])
    }

    /// Whichever of these tiles is cheapest to reach. [`NavPath::target`](crate::NavPath::target)
    /// and the events say which.
    pub fn nearest(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(Aim::Nearest, tiles)
    }

    /// The tile under another entity, which an agent goes on chasing after it has arrived.
    ///
    /// It plans again when the entity has strayed by a quarter of the steps that are left.
    pub fn entity(target: Entity) -> Self {
        Self::new(Aim::Entity(target), [])
    }

    /// Each of these tiles in turn.
    pub fn waypoints(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(
            Aim::Waypoints {
                next: 0,
                patrol: false,
            },
            tiles,
        )
    }

    /// Each of these tiles in turn, round and round.
    pub fn patrol(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(
            Aim::Waypoints {
                next: 0,
                patrol: true,
            },
            tiles,
        )
    }

    /// Wherever the [`NavField`](crate::NavField) on this entity leads. Of the options, only
    /// [`limit`](Self::limit) counts.
    pub fn field(field: Entity) -> Self {
        Self::new(Aim::Field { field, flee: false }, [])
    }

    /// Away from a field's goals, until no neighbour is further from them.
    pub fn flee(field: Entity) -> Self {
        Self::new(Aim::Field { field, flee: true }, [])
    }

    /// Ends one step from the target, with no thin wall between. The target may be blocked.
    pub fn beside(mut self) -> Self {
        self.goal.near = Near::Beside;
        self
    }

    /// Ends this many steps from the target at most, counted as if the map were all open.
    pub fn within(mut self, steps: u32) -> Self {
        self.goal.near = Near::Within(steps);
        self
    }

    /// If there is no path, gives a [partial](crate::NavPath::is_partial) one to the closest tile
    /// that can be reached. An agent walks that, and then fails with the reason.
    pub fn or_closest(mut self) -> Self {
        self.goal.or_closest = true;
        self
    }

    /// Refuses any path that costs more. It holds for each search, so for each waypoint.
    pub fn limit(mut self, cost: f32) -> Self {
        self.goal.limit = Some(cost);
        self
    }

    /// Adds rules that hold for this destination only.
    pub fn under(mut self, terms: Terms) -> Self {
        self.goal.terms = terms;
        self
    }

    /// Pulls the path into straight runs at any angle, which touch no wall and cost no more.
    pub fn smoothed(mut self) -> Self {
        self.smooth = true;
        self
    }

    /// Places it on another map than the agent's, to which [links](crate::NavLink::between) lead.
    pub fn on(mut self, map: Entity) -> Self {
        self.map = Some(map);
        self
    }

    pub(crate) fn shifted(&self, shift: Shift) -> Self {
        let mut shifted = self.clone();
        for tile in shifted
            .goal
            .targets
            .iter_mut()
            .chain(shifted.goal.terms.tiles_mut())
        {
            *tile = shift.of(*tile);
        }
        if let Aim::Point(point) = &mut shifted.aim {
            *point = (Vec2::from(*point) + shift.world).into();
        }
        shifted
    }

    /// The tiles that it lists.
    pub fn tiles(&self) -> impl Iterator<Item = TilePos> {
        self.goal.targets.iter().copied().map(tile_of)
    }

    /// The question to ask now. `locate` gives an entity's world position.
    pub(crate) fn goal_now(
        &self,
        map: Live,
        locate: impl Fn(Entity) -> Option<Vec2>,
    ) -> Result<Goal, NavError> {
        let targets = match self.aim {
            Aim::Nearest => self.goal.targets.clone(),
            Aim::Waypoints { next, .. } => {
                self.goal.targets.get(next).copied().into_iter().collect()
            }
            Aim::Point(world) => [self.tile_at(map, world.into())?].into(),
            Aim::Entity(target) => {
                [self.tile_at(map, locate(target).ok_or(NavError::TargetGone)?)?].into()
            }
            Aim::Field { .. } => return Err(NavError::WrongField),
        };
        let Goal {
            near,
            or_closest,
            limit,
            ..
        } = self.goal;
        let terms = self.goal.terms.clone();
        Ok(Goal {
            targets,
            near,
            or_closest,
            limit,
            terms,
        })
    }

    /// The target that a world position stands for. A wide agent goes to stand centred on it.
    pub(crate) fn tile_at(&self, map: Live, world: Vec2) -> Result<Pos, NoPath> {
        let geometry = if self.goal.near == Near::On {
            map.geometry
        } else {
            map.tiles
        };
        geometry.place_of(world).ok_or(NoPath::GoalOffMap)
    }

    /// The index of the waypoint that it is bound for.
    pub(crate) fn waypoint(&self) -> Option<usize> {
        match self.aim {
            Aim::Waypoints { next, .. } => Some(next),
            _ => None,
        }
    }

    /// The same destination with the next waypoint to go to, if there is one.
    pub(crate) fn advanced(&self) -> Option<Self> {
        let (Aim::Waypoints { next, patrol }, count) = (self.aim, self.goal.targets.len()) else {
            return None;
        };
        let next = next.saturating_add(1);
        (next < count || (patrol && count > 1)).then(|| Self {
            aim: Aim::Waypoints {
                next: next % count,
                patrol,
            },
            ..self.clone()
        })
    }
}

impl From<TilePos> for Destination {
    fn from(tile: TilePos) -> Self {
        Self::nearest([tile])
    }
}

/// Acts at once, so that no system sees the last request's status beside the new destination.
pub(super) fn ask(
    inserted: On<Insert, (Destination, NavAgent, NavProfile, NavWalker)>,
    mut agents: Query<Journey, (With<Destination>, Allow<Disabled>)>,
) {
    if let Ok(mut journey) = agents.get_mut(inserted.entity) {
        journey.start_over();
    }
}

pub(super) fn drop_option(
    removed: On<Remove, (NavWalker, NavProfile)>,
    mut agents: Query<Journey, (With<Destination>, Allow<Disabled>)>,
) {
    if let Ok(mut journey) = agents.get_mut(removed.entity)
        && *journey.status != NavStatus::Idle
    {
        journey.start_over();
    }
}

pub(super) fn stop(
    removed: On<Remove, (Destination, NavAgent)>,
    mut agents: Query<Journey, Allow<Disabled>>,
) {
    if let Ok(mut journey) = agents.get_mut(removed.entity) {
        journey.halt(NavStatus::Idle);
    }
}

impl MapEntities for Destination {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.aim.map_entities(mapper);
        self.map.map_entities(mapper);
    }
}
