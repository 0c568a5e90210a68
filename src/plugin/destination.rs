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

/// Where an agent is to go. Insert it to ask, insert another to change the goal, and remove it to
/// stop. It stays on the agent after it arrives.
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
    /// In tiles a second: the speed to which it holds the agent.
    #[reflect(default)]
    pub(crate) pace: Option<f32>,
    /// The orders that follow it, which have none of their own.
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

/// What the goal's targets are, in the shape in which that is saved.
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
    /// One of its candidates, by index once that has been chosen.
    NearestEntity {
        chosen: Option<usize>,
    },
    Explore,
    /// The destination's tiles are a path to walk.
    Along {
        reached: usize,
        shortfall: Option<NoPath>,
    },
    /// One of the entities with its tag.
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

    /// The tile under a world position. An agent with [`Steering`](crate::Steering) ends on that very point.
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

    /// The tile under another entity, which an agent goes on chasing after it has arrived.
    ///
    /// It plans again when the entity has strayed by a quarter of the steps that are left. It follows the entity onto
    /// [whichever map that is on](crate::OnFloor). For an agent or an obstacle, [`beside`](Self::beside) and
    /// [`within`](Self::within) count from the whole footprint.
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
    /// An agent keeps to its choice for as long as that exists and can be reached. It then chooses again, and sends
    /// [`PathFound`](crate::PathFound). The list is fixed, so use [`nearest_tagged`](Self::nearest_tagged) for entities
    /// that come and go.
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
    /// An agent that finds none to be had fails, and sets out by itself when one appears.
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

    /// The nearest tile under the [fog](crate::Profile::fog) of the agent's profile, and then the next. It never arrives, and
    /// in the end fails with [`AllExplored`](crate::NavError::AllExplored).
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

    /// Each of these tiles in turn, round and round.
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
    /// It takes no shortcut and no detour. If the path is cut, the agent stops and fails with
    /// [`IllegalStep`](NoPath::IllegalStep). Of the options, only [`limit`](Self::limit) and
    /// [`under`](Self::under) count, and any other gets a warning.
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

    /// Wherever the [`NavField`](crate::NavField) on this entity leads. Of the options, only
    /// [`limit`](Self::limit) counts, and any other gets a warning.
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

    /// Away from a field's goals, to as far a place as it can reach well ahead of them. With a [`limit`](Self::limit), it stops once
    /// it is that far. The field may be for another profile.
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

    /// Ends this many steps from the target at most, counted as if the map were all open.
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

    /// Ends on a tile that [sees](crate::Pathfinder::sees) the target from so many steps away, counted as for
    /// [`within`](Self::within) and 128 at most. An agent that has arrived moves again when that no longer holds.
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

    /// Ends in sight of the target, with at most this many tiles between the agent's edge and the target's. That is a
    /// weapon's range, whatever the sizes of the two. It may be 60 at most.
    ///
    /// The edge of an agent with [`Steering`](crate::Steering) is its rim, and that of an obstacle is the outline of its
    /// tiles. An agent without `Steering` ends on a tile that is this far from the target's, or beside that.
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

    /// Appends another order. The plugin inserts that once the agent has arrived or failed, straight after the event. An order
    /// to chase an entity lasts until it fails, as it does when the entity is despawned.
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

    /// Holds a [group](crate::SendGroup) to the speed that its slowest member has when the order is given, in this order and
    /// in those appended so far. Members at speed zero do not count. An agent that gets the destination by itself is a group of one.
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

    /// Passes over the entities that other agents have claimed, and claims the one that it chooses. That is freed when the
    /// agent gets another destination or none, chooses again or goes. Arriving does not free it.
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

    /// The entity that it is after. If it is to choose one, the plugin writes that once the agent has chosen.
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

    /// If there is no path, gives a [partial](crate::NavPath::is_partial) one to the closest tile
    /// that can be reached. An agent walks that, and then fails with the reason.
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

    /// Refuses any path that costs more. It holds for each search, so for each waypoint.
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
    /// Their tiles are on the map that [`on`](Self::on) names, or else on the map where the agent gets the order. They stay
    /// there when the agent or its target goes to another map.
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

    /// Pulls the path into straight runs at any angle, which touch no wall and cost no more.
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

    /// Says which map its tiles, its point and its [terms](Self::under) are on. By default that is the map where the agent gets
    /// the order. [Links](crate::NavLink::between) or [stacked floors](crate::NavFloors) must lead there.
    ///
    /// It does not narrow a choice among entities, and does not move an entity that [has a map](crate::OnFloor) of its own.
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

    /// The tiles that it lists.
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

    /// It and the orders that follow it, each by itself.
    pub(super) fn into_list(mut self) -> impl Iterator<Item = Self> {
        let sequel = std::mem::take(&mut self.sequel);
        std::iter::once(self).chain(sequel)
    }

    /// Whether it is to chase an entity, so that arriving does not end it.
    pub(super) fn is_chase(&self) -> bool {
        matches!(
            self.aim,
            Aim::Entity(_) | Aim::NearestEntity { .. } | Aim::NearestTagged { .. }
        )
    }

    /// The orders that follow it, as one.
    pub(super) fn rest(&self) -> Option<Self> {
        let (next, later) = self.sequel.split_first()?;
        Some(Self {
            sequel: later.to_vec(),
            ..next.clone()
        })
    }

    /// The world position that its last order is for, if that is a point.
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

    /// The same destination, for an agent that has got so far with it.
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
