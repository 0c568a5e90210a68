//! What a game says about its tiles.

use std::ops::RangeInclusive;

use bevy::prelude::*;

use super::terrain::Terrain;
use super::tiles::{ANY_TEXTURE, Rule};
use super::{NavGraph, Profile, Tiles};
use crate::grid::{CostError, Diagonals, TileCost, Wrap};
use crate::search::Navigator;

/// Makes a tilemap navigable. Put it on the tilemap, or on an ancestor of several layers.
///
/// A tile that no rule names costs 1, and a place with no tile is blocked. If several rules name
/// a tile, the last one counts. Across layers, a blocked tile blocks, and otherwise the highest
/// cost that a rule states counts. Components on a tile, such as
/// [`NavCost`](crate::NavCost), override all rules.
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
#[require(NavGraph)]
pub struct NavMap {
    rules: Vec<(Tiles, Rule)>,
    required_layers: Vec<String>,
    pub(super) open_where_empty: bool,
    pub(super) diagonals: Diagonals,
    pub(super) wrap: Wrap,
    /// The first is the map's own, which has no name and no rules.
    pub(super) profiles: Vec<(String, Profile)>,
    pub(super) memory_cap: usize,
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
        }
    }
}

impl NavMap {
    /// Nothing may enter these tiles.
    #[must_use]
    pub fn block(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Block)
    }

    /// Entering these tiles costs `cost`, from 0.05 to 1000. Plain ground costs 1.
    #[must_use]
    pub fn cost(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Cost(cost))
    }

    /// These tiles cost `cost` whatever the other layers hold, even where those are blocked.
    #[must_use]
    pub fn bridge(self, tiles: impl Into<Tiles>, cost: f32) -> Self {
        self.rule(tiles, Rule::Bridge(cost))
    }

    /// These tiles count as absent. A layer that is ignored whole need not line up with the rest,
    /// and only a later rule that names it makes it count again.
    #[must_use]
    pub fn ignore(self, tiles: impl Into<Tiles>) -> Self {
        self.rule(tiles, Rule::Ignore)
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

    /// Lets agents on square and isometric maps step diagonally.
    #[must_use]
    pub fn diagonals(mut self, rule: Diagonals) -> Self {
        self.diagonals = rule;
        self
    }

    /// Joins opposite edges of the map. A side that wraps needs 3 tiles or more, and an even number
    /// of them if it crosses shifted hex rows or columns.
    #[must_use]
    pub fn wrap(mut self, wrap: Wrap) -> Self {
        self.wrap = wrap;
        self
    }

    /// Adds a way of getting about, for agents that name it in their
    /// [`NavProfile`](crate::NavProfile). It replaces any other of that name.
    #[must_use]
    pub fn profile(mut self, name: impl Into<String>, profile: Profile) -> Self {
        let name = name.into();
        match self.profile_named(&name) {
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

    /// Every layer name that a rule depends on.
    pub(super) fn layer_names(&self) -> impl Iterator<Item = &str> {
        let of_profiles = self.profiles.iter().flat_map(|(_, profile)| &profile.rules);
        let named = self
            .rules
            .iter()
            .chain(of_profiles)
            .filter_map(|(tiles, _)| tiles.layer.as_ref());
        named.chain(&self.required_layers).map(String::as_str)
    }

    pub(super) fn required_count(&self) -> usize {
        self.required_layers.len()
    }

    /// The rules for a layer that goes by `names`, or `None` if it is ignored whole.
    pub(super) fn for_layer(&self, names: &[&str]) -> Result<Option<LayerRules>, CostError> {
        let terrains = terrain_rules(&self.rules, names)?;
        let profiles = self
            .profiles
            .iter()
            .map(|(_, profile)| terrain_rules(&profile.rules, names));
        let profiles = profiles.collect::<Result<_, _>>()?;
        let required = self.required_layers.iter().enumerate();
        let required = required.filter(|(_, layer)| names.contains(&layer.as_str()));
        let is_named =
            |tiles: &Tiles| (tiles.layer.as_deref()).is_some_and(|it| names.contains(&it));
        let last_by_name = self.rules.iter().rfind(|(tiles, _)| is_named(tiles));
        let ignored = terrains.first() == Some(&(ANY_TEXTURE, Terrain::Absent))
            || last_by_name.is_some_and(|(tiles, rule)| {
                (tiles.textures, *rule) == ([0, u32::MAX], Rule::Ignore)
            });
        Ok((!ignored).then(|| LayerRules {
            terrains,
            profiles,
            satisfies: required.map(|(index, _)| index).collect(),
        }))
    }
}

/// The last rule first.
type TerrainRules = Vec<(RangeInclusive<u32>, Terrain)>;

fn terrain_rules(rules: &[(Tiles, Rule)], names: &[&str]) -> Result<TerrainRules, CostError> {
    let mut terrains = Vec::new();
    for (tiles, rule) in rules.iter().rev() {
        let terrain = match *rule {
            Rule::Ignore => Terrain::Absent,
            Rule::Block => Terrain::Blocked,
            Rule::Cost(cost) => Terrain::Cost(TileCost::new(cost)?),
            Rule::Bridge(cost) => Terrain::Bridge(TileCost::new(cost)?),
        };
        if (tiles.layer.as_deref()).is_none_or(|layer| names.contains(&layer)) {
            terrains.push((tiles.textures[0]..=tiles.textures[1], terrain));
        }
    }
    Ok(terrains)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct LayerRules {
    terrains: TerrainRules,
    profiles: Vec<TerrainRules>,
    /// Which of the required layers this is.
    pub satisfies: Vec<usize>,
}

impl LayerRules {
    /// `None` if no rule names the texture.
    pub fn terrain(&self, profile: usize, texture: u32) -> Option<Terrain> {
        let find =
            |rules: &TerrainRules| Some(rules.iter().find(|rule| rule.0.contains(&texture))?.1);
        match find(&self.terrains) {
            Some(Terrain::Absent) => Some(Terrain::Absent),
            general => find(&self.profiles[profile]).or(general),
        }
    }
}
