//! Components for single tiles.

use bevy::prelude::*;

use super::Sides;
use crate::reading::Exit;

/// Blocks a tile, whatever its texture and cost.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, tile: Entity) {
/// commands.entity(tile).insert(NavBlocked);
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("impassable", "solid", "wall"))]
pub struct NavBlocked;

/// The cost of entering a tile, from 0.05 to 1000, whatever the [`NavMap`](crate::NavMap) says.
///
/// Any other value blocks the tile and is reported in
/// [`NavGraph::problems`](crate::NavGraph::problems).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, mud: Entity) {
/// commands.entity(mud).insert(NavCost(3.0));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias("weight", "terrain_cost"))]
pub struct NavCost(pub f32);

/// Says whether a tile or a [`NavObstacle`](crate::NavObstacle) blocks sight, whatever the rules say and whether or not it
/// blocks walking. On a tile it holds for that tile's thin walls too.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn furnish(mut commands: Commands, map: Entity, tall_grass: Entity) {
/// commands.spawn((NavObstacle::new(map), NavOpaque(false))); // a table
/// commands.entity(tall_grass).insert(NavOpaque(true));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias = "transparent")]
pub struct NavOpaque(pub bool);

/// Adds to a tile's cost in planning, but does not slow agents down. The value is 0, or from 0.05 to 1000. A
/// [`NavObstacle`](crate::NavObstacle) with a `NavPenalty` adds the penalty to its tiles instead of blocking them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn ignite(mut commands: Commands, map: Entity, place: Transform) {
/// commands.spawn((place, NavObstacle::new(map), NavPenalty(20.0))); // a fire
/// # }
/// ```
///
/// Any other value blocks, and is reported in the log.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias("avoid", "hazard"))]
pub struct NavPenalty(pub f32);

/// How high a tile lies above its map, in world units along the map's own z, whatever the [rules](crate::NavMap::height) say.
///
/// Agents' transforms follow the ground. Their steps are only limited or priced by a map's or a profile's
/// [`climb`](crate::NavMap::climb) and [`climb_cost`](crate::NavMap::climb_cost).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, hill: Entity) {
/// commands.entity(hill).insert(NavHeight(1.5));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("elevation", "altitude"))]
pub struct NavHeight(pub f32);

/// Thin walls on a tile's sides. A wall blocks steps in both directions. It exists as long as either of the two tiles beside it
/// lists it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, tile: Entity) {
/// commands.entity(tile).insert(NavWalls(Sides::NORTH | Sides::EAST));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("edge_wall", "fence"))]
pub struct NavWalls(pub Sides);

/// Extra costs or bans for leaving a tile through its sides. Use it for ledges, slopes and rivers. Steps onto the tile are not
/// affected.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// NavExits::default().barred(Sides::NORTH).toll(Sides::EAST | Sides::WEST, 2.0);
/// NavExits::default().toll_for("soldier", Sides::SOUTH, 3.0); // ships pay nothing
/// ```
///
/// A diagonal step could be replaced by two straight steps in either order. It pays for the more expensive order, and is barred
/// if either order is barred.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[must_use]
#[doc(alias("one_way", "ledge"))]
pub struct NavExits {
    /// `None` bars the sides.
    tolls: Vec<(Sides, Option<f32>)>,
    /// The same for single profiles, by name.
    #[reflect(default)]
    profile_tolls: Vec<(String, Sides, Option<f32>)>,
}

impl NavExits {
    /// No step leaves through these sides.
    pub fn barred(mut self, sides: Sides) -> Self {
        self.tolls.push((sides, None));
        self
    }

    /// A step through these sides costs `extra` more: 0, or from 0.05 to 1000. Any other value
    /// bars them, and is reported in [`NavGraph::problems`](crate::NavGraph::problems).
    pub fn toll(mut self, sides: Sides, extra: f32) -> Self {
        self.tolls
            .extend((extra != 0.0).then_some((sides, Some(extra))));
        self
    }

    /// As [`barred`](Self::barred), for a single [`Profile`](crate::Profile), even if that profile is
    /// `flying`. The name `""` stands for the agents that have no profile.
    pub fn barred_for(mut self, profile: impl Into<String>, sides: Sides) -> Self {
        self.profile_tolls.push((profile.into(), sides, None));
        self
    }

    /// As [`toll`](Self::toll), for one profile only, named as in [`barred_for`](Self::barred_for).
    /// If a profile has several tolls on one side, it pays the highest.
    pub fn toll_for(mut self, profile: impl Into<String>, sides: Sides, extra: f32) -> Self {
        if extra != 0.0 {
            (self.profile_tolls).push((profile.into(), sides, Some(extra)));
        }
        self
    }

    /// These exits in the form that the core reads.
    pub(super) fn to_exits(&self) -> Vec<Exit> {
        let exit = |(profile, sides, toll): (Option<&str>, Sides, _)| Exit {
            profile: profile.map(str::to_owned),
            sides: sides.bits(),
            toll,
        };
        self.all().map(exit).collect()
    }

    pub(super) fn from_exits(exits: Vec<Exit>) -> Self {
        let mut all = Self::default();
        for exit in exits {
            let sides = Sides::from_bits(exit.sides);
            match exit.profile {
                Some(profile) => all.profile_tolls.push((profile, sides, exit.toll)),
                None => all.tolls.push((sides, exit.toll)),
            }
        }
        all
    }

    /// Each toll as its profile (`None` for all profiles), its sides and its cost (`None` if the sides are barred).
    pub(super) fn all(&self) -> impl Iterator<Item = (Option<&str>, Sides, Option<f32>)> {
        let for_all = self
            .tolls
            .iter()
            .map(|&(sides, extra)| (None, sides, extra));
        let named = self.profile_tolls.iter();
        for_all.chain(named.map(|(name, sides, extra)| (Some(name.as_str()), *sides, *extra)))
    }
}
