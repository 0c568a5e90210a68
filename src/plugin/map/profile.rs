//! Different ways of getting about one map.

use std::borrow::Cow;

use bevy::prelude::*;

use super::Tiles;
use super::tiles::Rule;
use crate::grid::Footprint;
use crate::plugin::navigation::Navigation;
use crate::side::SideView;
use crate::world::{Climbing, Map};

/// Movement rules for one kind of agent. The map's own rules apply wherever the profile does not override them.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// # const WALL: u32 = 1; const WATER: u32 = 2; const GATE: u32 = 3;
/// NavMap::default()
///     .block(WALL)
///     .block(WATER)
///     .block(GATE)
///     .profile("boat", Profile::default().block(..).cost(WATER, 1.0))
///     .profile("guard", Profile::default().cost(GATE, 2.0))
///     .profile("bird", Profile::default().cost(.., 1.0).flying())
///     .profile("giant", Profile::default().size(2));
/// ```
///
/// Each profile has a graph and indexes of its own. Components on a tile override its rules too.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
#[must_use]
#[doc(alias("clearance", "agent_size", "flying"))]
pub struct Profile {
    pub(super) rules: Vec<(Tiles, Rule)>,
    pub(super) footprint: Footprint,
    pub(super) flying: bool,
    #[reflect(default)]
    pub(super) fog: Option<(String, u8)>,
    /// How far agents can step up and drop down, and what climbing costs. `None` means the map's own setting.
    #[reflect(default)]
    pub(super) climb: Option<[f32; 2]>,
    #[reflect(default)]
    pub(super) climb_cost: Option<f32>,
    #[reflect(default)]
    pub(super) side_view: Option<SideView>,
}

impl Profile {
    /// Agents with this profile may not enter these tiles.
    pub fn block(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Block)
    }

    /// Agents with this profile may enter these tiles, for `cost`.
    pub fn cost(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Cost(cost))
    }

    /// These tiles cost `cost` for this profile, whatever is on the other layers.
    pub fn bridge(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Bridge(cost))
    }

    /// These tiles cost `extra` more when planning for this profile, but do not slow its agents down.
    pub fn penalty(self, tiles: impl Into<Tiles>, extra: f32) -> Self {
        self.rule(tiles, Rule::Penalty(extra))
    }

    fn rule(mut self, tiles: impl Into<Tiles>, rule: Rule) -> Self {
        self.rules.push((tiles.into(), rule));
        self
    }

    /// Agents with this profile are this many tiles across, up to 64. [`Footprint`] describes which tiles they cover.
    ///
    /// Paths and goals name the tile on which such an agent is placed. Its `Transform` is the middle of its footprint.
    pub fn size(mut self, tiles: u8) -> Self {
        self.footprint = Footprint::new(tiles, tiles);
        self
    }

    /// Agents with this profile ignore thin walls, [`NavExits`](crate::NavExits) and [`NavObstacle`](crate::NavObstacle)s,
    /// except for exits that name this profile. They can cross [open air](crate::NavMap::air), and change floors through it.
    pub fn flying(mut self) -> Self {
        self.flying = true;
        self
    }

    /// Like [`NavMap::climb`](crate::NavMap::climb), for this profile. A [`flying`](Self::flying) profile does not inherit the
    /// map's limits.
    pub fn climb(mut self, step_up: f32, drop_down: f32) -> Self {
        self.climb = Some([step_up, drop_down]);
        self
    }

    /// Like [`NavMap::climb_cost`](crate::NavMap::climb_cost), for this profile. A [`flying`](Self::flying) profile does not
    /// inherit the map's climb cost.
    pub fn climb_cost(mut self, cost: f32) -> Self {
        self.climb_cost = Some(cost);
        self
    }

    /// Agents with this profile move under gravity, with this body. A profile that sets no body uses the
    /// [map's](crate::NavMap::side_view), unless it is [`flying`](Self::flying). If the profile has a [`size`](Self::size), the
    /// size replaces the body's width and height.
    pub fn side_view(mut self, body: SideView) -> Self {
        self.side_view = Some(body);
        self
    }

    /// As [`NavMap::ladder`](crate::NavMap::ladder), for this profile.
    pub fn ladder(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Ladder)
    }

    /// As [`NavMap::platform`](crate::NavMap::platform), for this profile.
    pub fn platform(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Platform)
    }

    /// The profile's side-view body, if gravity applies to it. `own` is the map's own profile.
    pub(super) fn body(&self, own: &Self) -> Option<SideView> {
        let mut body = self.side_view.or(own.side_view).filter(|_| !self.flying)?;
        if self.footprint != Footprint::ONE {
            body.width = self.footprint.span() as f32;
            body.height = body.width;
        }
        Some(body)
    }

    /// The profile's climbing limits and cost. `own` is the map's own profile. A negative or NaN number counts as zero.
    pub(super) fn climbing(&self, own: &Self) -> Climbing {
        let inherited = if self.flying { self } else { own };
        let [step_up, drop_down] = self
            .climb
            .or(inherited.climb)
            .unwrap_or([f32::INFINITY; 2])
            .map(|it| it.max(0.0));
        Climbing {
            step_up,
            drop_down,
            cost: self
                .climb_cost
                .or(inherited.climb_cost)
                .unwrap_or(0.0)
                .max(0.0),
        }
    }

    /// Adds fog of war: agents with this profile assume that unexplored tiles are plain ground. They explore every tile that
    /// they see within `radius`, and replan when a discovery invalidates their path. Profiles with the same fog `name` share
    /// their explored tiles, which are stored in the map's [`NavFog`](crate::NavFog).
    pub fn fog(mut self, name: impl Into<String>, radius: u8) -> Self {
        self.fog = Some((name.into(), radius));
        self
    }
}

/// Names the [`Profile`] by which an agent moves. Without one it goes by the map's own rules.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, ferry: Entity) {
/// commands.entity(ferry).insert(NavProfile::new("boat"));
/// # }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("agent_type", "movement_type"))]
pub struct NavProfile(Cow<'static, str>);

impl NavProfile {
    /// The profile that the map's [`NavMap`](crate::NavMap) has under this name.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }

    pub(crate) fn to_name(&self) -> Cow<'static, str> {
        self.0.clone()
    }

    /// Empty for the map's own rules.
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// A map together with the profile to use on it. Write `map`, `(map, "boat")` or `(map, &profile)`.
#[derive(Clone, Copy, Debug)]
pub struct OnMap<'a> {
    pub(crate) map: Entity,
    pub(crate) profile: &'a str,
}

impl From<Entity> for OnMap<'_> {
    fn from(map: Entity) -> Self {
        Self { map, profile: "" }
    }
}

impl<'a> From<(Entity, &'a str)> for OnMap<'a> {
    fn from((map, profile): (Entity, &'a str)) -> Self {
        Self { map, profile }
    }
}

impl<'a> From<(Entity, &'a NavProfile)> for OnMap<'a> {
    fn from((map, profile): (Entity, &'a NavProfile)) -> Self {
        (map, profile.name()).into()
    }
}

impl<'a> From<(Entity, Option<&'a NavProfile>)> for OnMap<'a> {
    fn from((map, profile): (Entity, Option<&'a NavProfile>)) -> Self {
        (map, profile.map_or("", NavProfile::name)).into()
    }
}

/// Logs a warning for each of `names` that is not a profile of the map.
pub(super) fn warn_of_unknown(navigation: &Navigation, map: &Map, names: &[String]) {
    for name in names
        .iter()
        .filter(|name| map.profile_named(name).is_none())
    {
        navigation.warn(format!(
            "an obstacle or a link names the profile {name:?}, which its map does not have"
        ));
    }
}
