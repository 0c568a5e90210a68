//! Where an agent is to go.

use std::ops::RangeInclusive;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::NavPath;
use super::navigation::{entity_of, id_of, pos_of, tile_of};
use super::path::PathLeg;
use crate::agent::Assignment;
use crate::planner::{
    self, Along, Chase, Choice, Explore, GivenPath, OnField, Options, Order, Point, Tiles,
    Waypoints, WorldPoint,
};
use crate::search::{Goal, Near, NoPath, Terms};
use crate::world::Projection;

/// Where an agent should go. Insert a `Destination` to request a path, insert another to change the goal, and remove it to stop
/// the agent. The component stays on the agent after the agent arrives.
///
/// An agent that is walking keeps to its old route until the new one is found.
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
#[reflect(Component, no_field_bounds)]
#[type_path = "bevy_tilenav"]
#[must_use]
#[doc(alias("goal", "target", "move_to"))]
pub struct Destination {
    #[entities]
    pub(crate) aim: Aim,
    pub(crate) goal: Goal,
    pub(crate) smooth: bool,
    /// `None` for the map that the agent is on.
    #[entities]
    pub(crate) map: Option<Entity>,
    /// As in [`Point`].
    #[reflect(default)]
    pub(crate) rally: Option<([f32; 2], u32)>,
    #[entities]
    #[reflect(default)]
    candidates: Vec<Entity>,
    #[reflect(default)]
    claims: bool,
    #[reflect(default)]
    in_sight: Option<[u32; 2]>,
    #[reflect(default)]
    corners: Vec<usize>,
    #[reflect(default)]
    reach: Option<f32>,
    /// The point and the size of the group order that it is part of.
    #[reflect(default)]
    pub(crate) group: Option<([f32; 2], u32)>,
    /// The speed limit that this order puts on the agent, in tiles per second.
    #[reflect(default)]
    pub(crate) pace: Option<f32>,
    /// The orders queued after this one. Their own `sequel` lists are always empty.
    #[entities]
    #[reflect(default)]
    pub(crate) sequel: Vec<Destination>,
    #[reflect(default)]
    tag: String,
    /// For a given path that leads over several maps.
    #[entities]
    #[reflect(default)]
    legs: Vec<PathLeg>,
}

/// The kind of target, in the form that is saved.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub(crate) enum Aim {
    /// The nearest of the listed tiles.
    Nearest,
    Point([f32; 2]),
    Entity(Entity),
    /// The listed tiles, one after another.
    Waypoints {
        next: usize,
        patrol: bool,
    },
    Field {
        field: Entity,
        flee: bool,
    },
    /// One of the candidate entities. `chosen` is its index, once the agent has chosen.
    NearestEntity {
        chosen: Option<usize>,
    },
    Explore,
    /// The destination's tiles are a path to walk.
    Along {
        reached: usize,
        shortfall: Option<NoPath>,
    },
    /// One of the entities that have the destination's tag.
    NearestTagged {
        chosen: Option<Entity>,
    },
    Point3([f32; 3]),
}

impl MapEntities for Aim {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::Entity(entity)
        | Self::Field { field: entity, .. }
        | Self::NearestTagged {
            chosen: Some(entity),
        } = self
        {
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
            rally: None,
            candidates: Vec::new(),
            claims: false,
            in_sight: None,
            corners: Vec::new(),
            reach: None,
            group: None,
            pace: None,
            sequel: Vec::new(),
            tag: String::new(),
            legs: Vec::new(),
        }
    }

    /// The tile at this `TilePos`.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// Destination::tile(9, 4);
    /// ```
    pub fn tile(x: u32, y: u32) -> Self {
        TilePos::new(x, y).into()
    }

    /// The tile under a world position. An agent with [`Steering`](crate::Steering) stops on that exact point.
    ///
    /// On a map that does not lie in XY, the position is in the map's flat coordinates. Use [`point_3d`](Self::point_3d) there.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(click: Vec2) {
    /// Destination::point(click);
    /// # }
    /// ```
    pub fn point(world: Vec2) -> Self {
        Self::new(Aim::Point(world.into()), [])
    }

    /// As [`point`](Self::point), for a position at any height above the map. The height does not pick a floor, so
    /// name the floor with [`on`](Self::on).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(hit: Vec3) {
    /// Destination::point_3d(hit);
    /// # }
    /// ```
    pub fn point_3d(world: Vec3) -> Self {
        Self::new(Aim::Point3(world.into()), [])
    }

    /// Whichever of these tiles is cheapest to reach. [`NavPath::target`](crate::NavPath::target)
    /// and the events say which.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(wells: Vec<TilePos>) {
    /// Destination::nearest(wells);
    /// # }
    /// ```
    #[doc(alias("multi_goal"))]
    pub fn nearest(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(Aim::Nearest, tiles)
    }

    /// The tile under another entity. The agent keeps chasing the entity even after it has arrived.
    ///
    /// The agent replans when the target has moved by a quarter of the remaining steps. It follows the target onto [whichever
    /// map the target is on](crate::OnFloor). If the target is an agent or an obstacle, [`beside`](Self::beside) and
    /// [`within`](Self::within) measure from the target's whole footprint.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(player: Entity) {
    /// Destination::entity(player);
    /// # }
    /// ```
    #[doc(alias("chase", "follow", "pursue"))]
    pub fn entity(target: Entity) -> Self {
        Self::new(Aim::Entity(target), [])
    }

    /// Whichever of these entities is cheapest to reach, which is then chased as by [`entity`](Self::entity).
    /// [`chosen`](Self::chosen) and the events say which. The entities may be on any linked maps.
    ///
    /// The agent keeps its chosen entity as long as that entity exists and can be reached. Otherwise the agent chooses again,
    /// and sends [`PathFound`](crate::PathFound). The list is fixed, so use [`nearest_tagged`](Self::nearest_tagged) for
    /// entities that come and go.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # #[derive(Component)] struct Tree;
    /// fn send(mut commands: Commands, woodcutter: Entity, trees: Query<Entity, With<Tree>>) {
    ///     commands.entity(woodcutter).insert(Destination::nearest_entity(trees).beside().claim());
    /// }
    /// ```
    #[doc(alias = "job")]
    pub fn nearest_entity(targets: impl IntoIterator<Item = Entity>) -> Self {
        Self {
            candidates: targets.into_iter().collect(),
            ..Self::new(Aim::NearestEntity { chosen: None }, [])
        }
    }

    /// Whichever entity with this [`NavTag`](crate::NavTag) is cheapest to reach. It is chosen and chased as by
    /// [`nearest_entity`](Self::nearest_entity), but the set is live: an entity counts for as long as it has the tag.
    ///
    /// If no tagged entity is available, the agent fails. It starts again automatically when one appears.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut commands: Commands, woodcutter: Entity, place: Transform) {
    /// commands.spawn((place, NavTag::new("tree")));
    /// commands.entity(woodcutter).insert(Destination::nearest_tagged("tree").beside().claim());
    /// # }
    /// ```
    #[doc(alias("job", "nearest_with"))]
    pub fn nearest_tagged(tag: impl Into<String>) -> Self {
        Self {
            tag: tag.into(),
            ..Self::new(Aim::NearestTagged { chosen: None }, [])
        }
    }

    /// Sends the agent to the nearest unexplored tile in its profile's [fog](crate::Profile::fog), then to the next, and so on.
    /// The agent never arrives. When nothing is left to explore, it fails with [`AllExplored`](crate::NavError::AllExplored).
    ///
    /// The agent explores all linked maps. With [`on`](Self::on) or [`under`](Self::under), it explores only one map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut scout: EntityCommands) {
    /// scout.insert((NavProfile::new("scout"), Destination::explore()));
    /// # }
    /// ```
    #[doc(alias = "auto_explore")]
    pub fn explore() -> Self {
        Self::new(Aim::Explore, [])
    }

    /// Each of these tiles in turn.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(shop: TilePos, home: TilePos) {
    /// Destination::waypoints([shop, home]);
    /// # }
    /// ```
    pub fn waypoints(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(
            Aim::Waypoints {
                next: 0,
                patrol: false,
            },
            tiles,
        )
    }

    /// Each of these tiles in turn, in an endless loop.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(gate: TilePos, tower: TilePos) {
    /// Destination::patrol([gate, tower]);
    /// # }
    /// ```
    pub fn patrol(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self::new(
            Aim::Waypoints {
                next: 0,
                patrol: true,
            },
            tiles,
        )
    }

    /// Walks exactly this path, such as a move's preview. The agent must be on the path, and goes on from its own tile.
    /// The path may [lead over other maps](NavPath::leaves_map).
    ///
    /// The agent takes no shortcuts and no detours. If the path becomes blocked, the agent stops and fails with
    /// [`IllegalStep`](NoPath::IllegalStep). Only the options [`limit`](Self::limit) and [`under`](Self::under) apply. Any
    /// other option logs a warning.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut unit: EntityCommands, range: &NavRange, click: TilePos) {
    /// if let Some(preview) = range.path(click) {
    ///     unit.insert(Destination::along(&preview));
    /// }
    /// # }
    /// ```
    #[doc(alias("follow_path", "set_path"))]
    pub fn along(path: &NavPath) -> Self {
        let aim = Aim::Along {
            reached: path.reached().saturating_sub(1),
            shortfall: path.shortfall,
        };
        if path.leaves_map() {
            return Self {
                corners: path.whole.corners.clone(),
                legs: path.whole.legs.clone(),
                ..Self::new(aim, path.whole.tiles.iter().copied())
            };
        }
        Self {
            corners: path.corners.clone(),
            ..Self::new(aim, path.tiles().iter().copied())
        }
    }

    /// Wherever the [`NavField`](crate::NavField) on this entity leads. Only the option [`limit`](Self::limit) applies. Any
    /// other option logs a warning.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut commands: Commands, map: Entity, base: TilePos) {
    /// Destination::field(commands.spawn(NavField::new(map, base)).id());
    /// # }
    /// ```
    pub fn field(field: Entity) -> Self {
        Self::new(Aim::Field { field, flee: false }, [])
    }

    /// Flees from a field's goals, to the farthest place that the agent can reach well before they could. With a
    /// [`limit`](Self::limit), the agent stops once it is that far from the goals. The field may be for another profile.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut commands: Commands, map: Entity, wolf: Entity) {
    /// let danger = commands.spawn(NavField::new(map, Destination::entity(wolf))).id();
    /// Destination::flee(danger);
    /// # }
    /// ```
    #[doc(alias("evade", "retreat", "safety_map"))]
    pub fn flee(field: Entity) -> Self {
        Self::new(Aim::Field { field, flee: true }, [])
    }

    /// Ends one step from the target, with no thin wall between. The target may be blocked.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(chest: Entity) {
    /// Destination::entity(chest).beside();
    /// # }
    /// ```
    #[doc(alias("adjacent"))]
    pub fn beside(mut self) -> Self {
        self.goal.near = Near::Beside;
        self.in_sight = None;
        self.reach = None;
        self
    }

    /// Ends at most this many steps from the target. The steps are counted as if the map had no walls.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(leader: Entity) {
    /// Destination::entity(leader).within(3);
    /// # }
    /// ```
    #[doc(alias("stopping_distance"))]
    pub fn within(mut self, steps: u32) -> Self {
        self.goal.near = Near::Within(steps);
        self.in_sight = None;
        self.reach = None;
        self
    }

    /// Ends on a tile that [sees](crate::Pathfinder::sees) the target, at a distance in the range `steps`. Steps are counted as
    /// for [`within`](Self::within), up to 128. An agent that has arrived moves again if it loses sight of the target or is no
    /// longer in the range.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # let player = Entity::PLACEHOLDER;
    /// Destination::entity(player).in_sight(3..=6); // an archer who keeps its distance
    /// ```
    #[doc(alias("firing_position", "ranged", "kite"))]
    pub fn in_sight(mut self, steps: RangeInclusive<u32>) -> Self {
        self.goal.near = Near::On;
        self.in_sight = Some([*steps.start(), *steps.end()]);
        self.reach = None;
        self
    }

    /// Ends in sight of the target, with at most this many tiles between the agent's edge and the target's edge. Use it for a
    /// weapon's range, since it works for agents and targets of any size. The maximum is 60.
    ///
    /// The edge of an agent with [`Steering`](crate::Steering) is the rim of its disc. The edge of an obstacle is the outline
    /// of its tiles. An agent without `Steering` ends on a tile within this distance of the target's tile, or beside the
    /// target's tile.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # let (knight, fort) = (Entity::PLACEHOLDER, Entity::PLACEHOLDER);
    /// Destination::entity(knight).reach(0.1); // a sword
    /// Destination::entity(fort).reach(5.0); // a bow
    /// ```
    #[doc(alias("attack_range", "melee", "surround"))]
    pub fn reach(self, tiles: f32) -> Self {
        // `max` also turns NaN into zero. A straight line is under 1.5 times as many steps on any layout.
        let tiles = tiles.max(0.0);
        Self {
            reach: Some(tiles),
            ..self.in_sight(0..=(1.5 * (tiles + 1.0)) as u32)
        }
    }

    /// Queues another order. The plugin inserts the next order once the agent has arrived or failed, right after the event. An
    /// order to chase an entity lasts until it fails, for example because the entity is despawned.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # let (ford, foe, home) = (Vec2::ZERO, Entity::PLACEHOLDER, Vec2::ZERO);
    /// Destination::point(ford).then(Destination::entity(foe).reach(0.1)).then(home);
    /// ```
    #[doc(alias("queue", "chain"))]
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.sequel.extend(next.into().into_list());
        self
    }

    /// Limits a [group](crate::SendGroup) to the speed of its slowest member, measured when the order is given. The limit
    /// applies to this order and to the orders appended so far. Members with a speed of zero are ignored. An agent that is
    /// given the destination directly counts as a group of one.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut commands: Commands, army: Vec<Entity>, click: Vec2) {
    /// commands.send_group(army, Destination::point(click).together());
    /// # }
    /// ```
    #[doc(alias = "match_speed")]
    pub fn together(mut self) -> Self {
        self.pace = Some(f32::MAX);
        (self.sequel.iter_mut()).for_each(|it| it.pace = self.pace);
        self
    }

    /// Skips entities that other agents have claimed, and claims the entity that the agent chooses. The claim is released when
    /// the agent gets another destination, loses its destination, chooses again, or is despawned or disabled. Arriving does not
    /// release the claim.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(seats: Vec<Entity>) {
    /// Destination::nearest_entity(seats).claim();
    /// # }
    /// ```
    #[doc(alias = "reserve")]
    pub fn claim(mut self) -> Self {
        if let Aim::Entity(target) = self.aim {
            self.aim = Aim::NearestEntity { chosen: None };
            self.candidates = vec![target];
        }
        self.claims = true;
        self
    }

    /// The target entity. If the destination chooses among entities, this is `None` until the agent has chosen.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// let player = Entity::PLACEHOLDER;
    /// assert_eq!(Destination::entity(player).chosen(), Some(player));
    /// ```
    pub fn chosen(&self) -> Option<Entity> {
        match self.aim {
            Aim::Entity(target) => Some(target),
            Aim::NearestEntity { chosen } => self.candidates.get(chosen?).copied(),
            Aim::NearestTagged { chosen } => chosen,
            _ => None,
        }
    }

    /// If there is no path, gives a [partial](crate::NavPath::is_partial) path to the closest reachable tile. An agent walks
    /// the partial path, and then fails with the reason why the goal could not be reached.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(click: Vec2) {
    /// Destination::point(click).or_closest();
    /// # }
    /// ```
    #[doc(alias("partial_path"))]
    pub fn or_closest(mut self) -> Self {
        self.goal.or_closest = true;
        self
    }

    /// Rejects any path that costs more than `cost`. The limit applies to each search, so to each waypoint separately.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(player: Entity) {
    /// Destination::entity(player).limit(20.0); // gives up a long chase
    /// # }
    /// ```
    #[doc(alias("max_cost"))]
    pub fn limit(mut self, cost: f32) -> Self {
        self.goal.limit = Some(cost);
        self
    }

    /// Adds rules that hold for this destination only.
    ///
    /// The tiles in `terms` are on the map that [`on`](Self::on) names, or else on the map where the agent gets the order. The
    /// terms stay on that map when the agent or its target moves to another map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(enemies: Vec<TilePos>) {
    /// Destination::tile(9, 4).under(Terms::default().blocked(enemies));
    /// # }
    /// ```
    #[doc(alias("filter", "mask"))]
    pub fn under(mut self, terms: Terms) -> Self {
        self.goal.terms = terms;
        self
    }

    /// Smooths the path into straight lines at any angle. The lines touch no wall, and cost no more than the original path.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(click: Vec2) {
    /// Destination::point(click).smoothed();
    /// # }
    /// ```
    #[doc(alias("any_angle", "string_pulling", "theta_star"))]
    pub fn smoothed(mut self) -> Self {
        self.smooth = true;
        self
    }

    /// Sets the map that the destination's tiles, point and [terms](Self::under) are on. The default is the map where the agent
    /// gets the order. [Links](crate::NavLink::between) or [stacked floors](crate::NavFloors) must lead to the map.
    ///
    /// This does not limit a choice among entities to one map. A target entity that [has its own map](crate::OnFloor) is still
    /// looked for on its own map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(attic: Entity) {
    /// Destination::tile(4, 2).on(attic);
    /// # }
    /// ```
    pub fn on(mut self, map: Entity) -> Self {
        self.map = Some(map);
        self
    }

    /// The tiles that this destination lists.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// assert!(Destination::tile(9, 4).tiles().eq([TilePos::new(9, 4)]));
    /// ```
    pub fn tiles(&self) -> impl Iterator<Item = TilePos> {
        self.goal.targets.iter().copied().map(tile_of)
    }

    /// This order and the orders queued after it, as separate destinations.
    pub(super) fn into_list(mut self) -> impl Iterator<Item = Self> {
        let sequel = std::mem::take(&mut self.sequel);
        std::iter::once(self).chain(sequel)
    }

    /// Whether this order chases an entity. Arriving does not end a chase.
    pub(super) fn is_chase(&self) -> bool {
        matches!(
            self.aim,
            Aim::Entity(_) | Aim::NearestEntity { .. } | Aim::NearestTagged { .. }
        )
    }

    /// The orders queued after this one, as a single destination.
    pub(super) fn rest(&self) -> Option<Self> {
        let (next, later) = self.sequel.split_first()?;
        Some(Self {
            sequel: later.to_vec(),
            ..next.clone()
        })
    }

    /// The world position of the last queued order, if that order is for a point.
    pub(super) fn last_point(&self, plane: Projection) -> Option<Vec2> {
        self.sequel.last().unwrap_or(self).flat_point(plane)
    }

    /// Its point, if it has one, in the flat coordinates of a map.
    pub(super) fn flat_point(&self, plane: Projection) -> Option<Vec2> {
        match self.aim {
            Aim::Point(point) => Some(point.into()),
            Aim::Point3(point) => Some(plane.flatten(point.into()).truncate()),
            _ => None,
        }
    }

    pub(super) fn ends_on_target(&self) -> bool {
        self.goal.near == Near::On && self.in_sight.is_none()
    }

    pub(super) fn to_order(&self) -> Order {
        let tiles = &self.goal.targets;
        let aim: planner::Aim = match self.aim {
            Aim::Nearest => Tiles(tiles.clone()).into(),
            Aim::Point(point) => Point {
                position: WorldPoint::Flat(point.into()),
                rally: self.rally.map(|(to, reach)| (to.into(), reach)),
            }
            .into(),
            Aim::Point3(point) => Point {
                position: WorldPoint::Solid(point.into()),
                rally: None,
            }
            .into(),
            Aim::Entity(target) => Chase(id_of(target)).into(),
            Aim::NearestEntity { chosen } => {
                Choice::from_list(self.candidates.iter().copied().map(id_of).collect(), chosen)
                    .into()
            }
            Aim::NearestTagged { chosen } => Choice::from_tag(&self.tag, chosen.map(id_of)).into(),
            Aim::Waypoints { next, patrol } => Waypoints {
                tiles: tiles.to_vec(),
                next,
                patrol,
                ..default()
            }
            .into(),
            Aim::Field { field, flee } => OnField {
                field: id_of(field),
                flee,
            }
            .into(),
            Aim::Explore => Explore.into(),
            Aim::Along { reached, shortfall } => {
                let path = GivenPath {
                    tiles: tiles.to_vec(),
                    legs: self
                        .legs
                        .iter()
                        .map(|it| (it.first, id_of(it.map)))
                        .collect(),
                    corners: self.corners.clone(),
                    shortfall,
                };
                Along {
                    path: path.into(),
                    reached,
                    saved: reached,
                }
                .into()
            }
        };
        let options = Options {
            goal: Goal {
                targets: default(),
                terms: self.goal.terms.clone(),
                ..self.goal
            },
            smooth: self.smooth,
            map: self.map.map(id_of),
            claims: self.claims,
            in_sight: self.in_sight,
            reach: self.reach,
            has_sequel: !self.sequel.is_empty(),
        };
        Order::new(aim, options)
    }

    /// A copy of this destination that records the agent's progress.
    pub(super) fn as_far_as(
        &self,
        &Assignment {
            goal_map,
            stage,
            entity,
            ..
        }: &Assignment,
    ) -> Self {
        let mut new = Self {
            map: goal_map.map(entity_of).or(self.map),
            ..self.clone()
        };
        match &mut new.aim {
            Aim::Waypoints { next: index, .. } | Aim::Along { reached: index, .. } => {
                *index = stage.unwrap_or(*index)
            }
            Aim::NearestEntity { chosen } => *chosen = stage,
            Aim::NearestTagged { chosen } => *chosen = entity.map(entity_of),
            _ => {}
        }
        new
    }
}

impl From<TilePos> for Destination {
    fn from(tile: TilePos) -> Self {
        Self::nearest([tile])
    }
}

/// The same as [`Destination::point`].
impl From<Vec2> for Destination {
    fn from(world: Vec2) -> Self {
        Self::point(world)
    }
}

/// The same as [`Destination::point_3d`].
impl From<Vec3> for Destination {
    fn from(world: Vec3) -> Self {
        Self::point_3d(world)
    }
}

/// The tile at these signed coordinates of a chunked world.
impl From<IVec2> for Destination {
    fn from(coordinates: IVec2) -> Self {
        tile_of(coordinates.into()).into()
    }
}

impl MapEntities for Destination {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.aim.map_entities(mapper);
        self.map.map_entities(mapper);
        self.candidates.map_entities(mapper);
        self.sequel.map_entities(mapper);
        self.legs.map_entities(mapper);
    }
}
