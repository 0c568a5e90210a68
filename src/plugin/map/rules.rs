//! What a game says about its tiles.

use bevy::prelude::*;

use super::tiles::{Rule, core_rules};
use super::{NavGraph, Profile, Tiles};
use crate::grid::{Diagonals, Wrap};
use crate::plugin::fog::NavFog;
use crate::reading::{ProfileRules, Rules};
use crate::search::Navigator;
use crate::side::SideView;
use crate::world::ProfileSpec;

/// Makes a tilemap navigable. Put it on the tilemap, or on an ancestor of several layers
/// or chunks.
///
/// A tile that no rule names costs 1, and a place with no tile is blocked. If several rules name
/// a tile, the last one counts. Across layers, a blocked tile blocks, and otherwise the highest
/// cost that a rule states counts. Components on a tile, such as
/// [`NavCost`](crate::NavCost), override all rules.
///
/// On a map from Tiled or LDtk, anything that is marked as a wall in the editor blocks without needing a rule.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// # const WALL: u32 = 1; const MUD: u32 = 2; const PLANKS: u32 = 3;
/// NavMap::default()
///     .block(WALL)
///     .cost(MUD, 3.0)
///     .block("furniture")
///     .bridge(("details", PLANKS), 1.0)
///     .ignore("clouds")
///     .diagonals(Diagonals::AvoidCorners);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[require(NavGraph, NavFog, crate::plugin::spawn_order::SpawnOrder)]
#[doc(alias("navmesh", "navgrid"))]
pub struct NavMap {
    rules: Vec<(Tiles, Rule)>,
    required_layers: Vec<String>,
    open_where_empty: bool,
    diagonals: Diagonals,
    wrap: Wrap,
    /// The first is the map's own, which has no name and no rules.
    profiles: Vec<(String, Profile)>,
    memory_cap: usize,
    #[reflect(default)]
    only_rules: bool,
    #[reflect(default)]
    offset: Vec2,
    #[reflect(default)]
    chunked: bool,
    #[reflect(default)]
    equal_diagonals: bool,
}

impl Default for NavMap {
    fn default() -> Self {
        Self {
            rules: Vec::new(),
            required_layers: Vec::new(),
            open_where_empty: false,
            diagonals: Diagonals::Never,
            wrap: Wrap::None,
            profiles: vec![Default::default()],
            memory_cap: Navigator::DEFAULT_MEMORY_CAP,
            only_rules: false,
            offset: Vec2::ZERO,
            chunked: false,
            equal_diagonals: false,
        }
    }
}

impl NavMap {
    /// Nothing may enter these tiles.
    #[must_use]
    pub fn block(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Block)
    }

    /// Entering these tiles costs `cost`, from 0.05 to 1000. Plain ground costs 1. A wall that is
    /// marked in an editor stays a wall: open that with [`bridge`](Self::bridge).
    #[must_use]
    pub fn cost(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Cost(cost))
    }

    /// These tiles cost `cost` whatever the other layers hold, even where those are blocked.
    #[must_use]
    pub fn bridge(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Bridge(cost))
    }

    /// These tiles are treated as absent. If a whole layer is ignored, it does not have to line up with the other layers, and
    /// it is used again only if a later rule names that layer.
    #[must_use]
    pub fn ignore(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Ignore)
    }

    /// These tiles cost `extra` more in planning, but do not slow agents down. `extra` is 0, or from 0.05 to 1000.
    #[must_use]
    #[doc(alias = "avoid")]
    pub fn penalty(self, tiles: impl Into<Tiles>, extra: f32) -> Self {
        self.rule(tiles, Rule::Penalty(extra))
    }

    /// These tiles block sight, even if they can be walked on.
    #[must_use]
    pub fn opaque(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Opaque(true))
    }

    /// These tiles and their thin walls do not block sight, even if they block walking.
    #[must_use]
    pub fn transparent(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Opaque(false))
    }

    /// These tiles are stairs. Among [`NavFloors`](crate::NavFloors), they lead to the stairs straight above and below them.
    #[must_use]
    pub fn stairs(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Stairs)
    }

    /// These tiles are ramps. Among [`NavFloors`](crate::NavFloors), a ramp leads to the open tiles that lie beside it on the
    /// floor above, and those lead back down.
    #[must_use]
    pub fn ramp(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Ramp)
    }

    /// These tiles are open air: nothing walks on them, and they hide nothing. A [`flying`](Profile::flying) profile crosses
    /// them for a cost of 1. Among [`NavFloors`](crate::NavFloors), it also moves between the air and the tile below it.
    #[must_use]
    #[doc(alias("shaft", "hole", "chasm"))]
    pub fn air(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Air)
    }

    /// These tiles lie at `height` above the map, as with a [`NavHeight`](crate::NavHeight). If layers differ, the greatest
    /// height is used.
    #[must_use]
    pub fn height(self, tiles: impl Into<Tiles>, height: f32) -> Self {
        self.rule(tiles, Rule::Height(height))
    }

    /// No step rises by more than `step_up`, or falls by more than `drop_down`, diagonals included. By default any step is allowed.
    #[must_use]
    #[doc(alias("cliff", "max_step", "slope"))]
    pub fn climb(mut self, step_up: f32, drop_down: f32) -> Self {
        self.profiles[0].1.climb = Some([step_up, drop_down]);
        self
    }

    /// A step costs this much more for each unit of height that it rises, and takes that much longer.
    #[must_use]
    pub fn climb_cost(mut self, cost: f32) -> Self {
        self.profiles[0].1.climb_cost = Some(cost);
        self
    }

    /// The map is seen from the side, and its agents have this body unless their [`Profile`] gives another. They stand on blocked
    /// tiles, and walk, climb, jump and fall. A place with no tile is air. It needs a square map.
    #[must_use]
    #[doc(alias("platformer", "gravity", "jump"))]
    pub fn side_view(mut self, body: SideView) -> Self {
        self.profiles[0].1.side_view = Some(body);
        self
    }

    /// In a [side view](Self::side_view), these tiles can be climbed, and the topmost can be stood on. They are open even if an
    /// editor marks them as walls.
    #[must_use]
    pub fn ladder(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Ladder)
    }

    /// In a [side view](Self::side_view), these tiles are one-way platforms. A body stands on their tops, and passes through them
    /// from below and from the sides. They are open even if an editor marks them as walls.
    #[must_use]
    #[doc(alias("one_way_platform", "semisolid"))]
    pub fn platform(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Platform)
    }

    fn rule(mut self, tiles: impl Into<Tiles>, rule: Rule) -> Self {
        self.rules.push((tiles.into(), rule));
        self
    }

    /// A place with no tile on any layer is plain ground. For maps that hold only their walls.
    #[must_use]
    pub fn open_where_empty(mut self) -> Self {
        self.open_where_empty = true;
        self
    }

    /// A place with no tile on this layer is blocked, even if another layer has one there.
    #[must_use]
    pub fn require(mut self, layer: impl Into<String>) -> Self {
        self.required_layers.push(layer.into());
        self
    }

    /// On an editor's map, only rules make walls. Properties, collision shapes and layer names no longer make walls, but a
    /// `cost` property still applies.
    #[must_use]
    pub fn only_rules(mut self) -> Self {
        self.only_rules = true;
        self
    }

    /// Moves the graph by so many of the tilemap's pixels, with y up. For cubes that are walked on
    /// their top faces, give the height of a cube's side as y.
    #[must_use]
    pub fn offset(mut self, offset: Vec2) -> Self {
        self.offset = offset;
        self
    }

    /// Makes the map a chunked world even while it has only one tilemap. Without this, a map becomes chunked once two tilemaps
    /// lie side by side, and until then its tiles use the single tilemap's `TilePos` coordinates.
    #[must_use]
    pub fn chunked(mut self) -> Self {
        self.chunked = true;
        self
    }

    /// Lets agents on square and isometric maps step diagonally.
    #[must_use]
    pub fn diagonals(mut self, rule: Diagonals) -> Self {
        self.diagonals = rule;
        self
    }

    /// Makes a diagonal step cost the same as a straight one, and take as long. It needs [`diagonals`](Self::diagonals).
    #[must_use]
    #[doc(alias = "chebyshev")]
    pub fn equal_diagonals(mut self) -> Self {
        self.equal_diagonals = true;
        self
    }

    /// Joins opposite edges of the map. A side that wraps needs 3 tiles or more, and an even number
    /// of them if it crosses shifted hex rows or columns.
    #[must_use]
    pub fn wrap(mut self, wrap: Wrap) -> Self {
        self.wrap = wrap;
        self
    }

    /// Adds a movement profile, for agents that name it in their [`NavProfile`](crate::NavProfile). It replaces any earlier
    /// profile with the same name.
    #[must_use]
    pub fn profile(mut self, name: impl Into<String>, profile: Profile) -> Self {
        let name = name.into();
        match self.profile_named(&name) {
            // The default profile also holds what the map says for all profiles.
            Some(0) => {
                let old = &mut self.profiles[0].1;
                let mut new = profile;
                new.climb = new.climb.or(old.climb);
                new.climb_cost = new.climb_cost.or(old.climb_cost);
                new.side_view = new.side_view.or(old.side_view);
                *old = new;
            }
            Some(index) => self.profiles[index].1 = profile,
            None => self.profiles.push((name, profile)),
        }
        self
    }

    fn profile_named(&self, name: &str) -> Option<usize> {
        match name {
            "" => Some(0),
            _ => self.profiles.iter().position(|(known, _)| known == name),
        }
    }

    /// Limits the memory of each profile's search indexes, which is 256 MiB unless set. With less,
    /// searches are slower and just as exact.
    #[must_use]
    pub fn memory_cap(mut self, bytes: usize) -> Self {
        self.memory_cap = bytes;
        self
    }

    /// These rules in the form that the core reads.
    pub(super) fn to_rules(&self) -> Rules {
        let own = &self.profiles[0].1;
        let profile = |(base, (name, profile)): (usize, &(String, Profile))| {
            let side = profile.body(own);
            let spec = ProfileSpec {
                base,
                is_round: false,
                name: name.clone(),
                footprint: side.map_or(profile.footprint, |it| it.footprint()),
                flying: profile.flying,
                fog: profile.fog.clone(),
                climbing: profile.climbing(own),
                side,
            };
            ProfileRules {
                spec,
                rules: core_rules(&profile.rules),
            }
        };
        let has_side_view = self.profiles.iter().any(|it| it.1.side_view.is_some());
        Rules {
            general: core_rules(&self.rules),
            profiles: self.profiles.iter().enumerate().map(profile).collect(),
            required_layers: self.required_layers.clone(),
            open_where_empty: self.open_where_empty || has_side_view,
            only_rules: self.only_rules,
            diagonals: self.diagonals,
            equal_diagonals: self.equal_diagonals,
            wrap: self.wrap,
            offset: self.offset,
            chunked: self.chunked,
            memory_cap: self.memory_cap,
        }
    }
}
