//! What a game says about its tiles.

use std::ops::RangeInclusive;

use glam::Vec2;

use crate::grid::{Diagonals, Wrap};
use crate::side::Hold;
use crate::world::{Opening, ProfileSpec};

pub(crate) const ANY_NUMBER: RangeInclusive<u32> = 0..=u32::MAX;

/// What a rule says of its tiles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    Ignore,
    Block,
    Cost(f32),
    Bridge(f32),
    Opaque(bool),
    Penalty(f32),
    Opening(Opening),
    Height(f32),
    Hold(Hold),
}

impl Effect {
    /// Whether it says where an agent can walk.
    pub fn is_terrain(self) -> bool {
        !matches!(
            self,
            Self::Opaque(_)
                | Self::Penalty(_)
                | Self::Height(_)
                | Self::Opening(Opening::Stairs | Opening::Ramp)
        )
    }

    /// Whether the effect makes or opens walls. Such a rule replaces an editor's marks on any layer that the rule names.
    pub fn says_what_blocks(self) -> bool {
        matches!(self, Self::Block | Self::Bridge(_) | Self::Ignore)
    }
}

/// A rule is about the tiles that have all of its names and one of its numbers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    pub names: Vec<String>,
    pub numbers: RangeInclusive<u32>,
    pub effect: Effect,
}

impl Rule {
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProfileRules {
    pub spec: ProfileSpec,
    pub rules: Vec<Rule>,
}

/// The rules and the settings of one map. The plugin's `NavMap` has a method that explains each.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    /// The rules that hold for every profile.
    pub general: Vec<Rule>,
    /// The first is the map's own, which has no name.
    pub profiles: Vec<ProfileRules>,
    pub required_layers: Vec<String>,
    pub open_where_empty: bool,
    pub only_rules: bool,
    pub diagonals: Diagonals,
    pub equal_diagonals: bool,
    pub wrap: Wrap,
    pub offset: Vec2,
    pub chunked: bool,
    pub memory_cap: usize,
}

impl Rules {
    pub fn has_profile(&self, name: &str) -> bool {
        name.is_empty() || self.profiles.iter().any(|it| it.spec.name == name)
    }

    /// Every rule, those of the profiles included.
    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        let of_profiles = self.profiles.iter().flat_map(|profile| &profile.rules);
        self.general.iter().chain(of_profiles)
    }

    /// Every name that a rule depends on.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let named = self.all_rules().flat_map(Rule::names);
        named.chain(self.required_layers.iter().map(String::as_str))
    }
}
