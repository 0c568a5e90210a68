//! A map's rules and an editor's conventions, as they apply to one layer.

use std::ops::RangeInclusive;

use super::editor::{Conventions, LayerInfo, Mark, Piece, Stated};
use super::terrain::{Claim, Terrain};
use super::tiles::{ANY_TEXTURE, Rule};
use super::{NavMap, Tiles};
use crate::grid::{CostError, TileCost};

/// A rule that can take in something on the layer.
#[derive(Clone, Debug, PartialEq)]
struct TerrainRule {
    numbers: RangeInclusive<u32>,
    /// Those of its names that the layer does not have, and so a piece must.
    names: Vec<String>,
    is_named: bool,
    terrain: Terrain,
}

impl TerrainRule {
    fn makes_all(&self, terrain: Terrain) -> bool {
        self.numbers == ANY_TEXTURE && self.names.is_empty() && self.terrain == terrain
    }

    /// Decoration is taken in only by a name of its own.
    #[inline]
    fn takes_in(&self, piece: &Piece) -> bool {
        (self.numbers).contains(&piece.number.unwrap_or(Mark::NO_NUMBER))
            && (piece.number.is_some() || !self.names.is_empty())
            && self.names.iter().all(|name| piece.is_called(name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct LayerRules {
    /// The map's own and each profile's, with the last rule first.
    general: Vec<TerrainRule>,
    profiles: Vec<Vec<TerrainRule>>,
    /// Which of the required layers this is.
    pub satisfies: Vec<usize>,
    pub conventions: Conventions,
    /// Whether all on it is a wall, by its name.
    is_collision: bool,
    /// Whether a rule names it.
    is_named: bool,
    inherited: Stated,
    level: u32,
}

impl LayerRules {
    /// The rules for a layer that goes by `names`, or `None` if it is ignored whole.
    pub fn new(
        map: &NavMap,
        names: &[&str],
        editor: Option<&LayerInfo>,
    ) -> Result<Option<Self>, CostError> {
        let general = terrain_rules(&map.rules, names, editor)?;
        let profiles = map.profiles.iter();
        let profiles = profiles.map(|(_, profile)| terrain_rules(&profile.rules, names, editor));
        let profiles = profiles.collect::<Result<_, _>>()?;

        let names_it = |tiles: &Tiles| tiles.names().any(|name| names.contains(&name));
        let last_by_name = map.rules.iter().rfind(|(tiles, _)| names_it(tiles));
        let is_whole = |tiles: &Tiles| {
            tiles.textures == [0, u32::MAX] && tiles.names().all(|name| names.contains(&name))
        };
        let is_ignored = general
            .first()
            .is_some_and(|rule| rule.makes_all(Terrain::Absent))
            || last_by_name.is_some_and(|(tiles, rule)| *rule == Rule::Ignore && is_whole(tiles));
        if is_ignored {
            return Ok(None);
        }

        let is_own = |name: &str| editor.is_some_and(|it| it.names.iter().any(|own| own == name));
        let required = map.required_layers.iter().map(String::as_str);
        let mut named =
            (map.rules.iter().flat_map(|(tiles, _)| tiles.names())).chain(required.clone());
        let conventions = match () {
            () if map.only_rules => Conventions::None,
            () if named.any(is_own) => Conventions::Walkable,
            () => Conventions::All,
        };
        let satisfies = required
            .enumerate()
            .filter(|(_, name)| names.contains(name));
        Ok(Some(Self {
            general,
            profiles,
            satisfies: satisfies.map(|(index, _)| index).collect(),
            conventions,
            is_collision: conventions == Conventions::All
                && editor.is_some_and(LayerInfo::is_collision),
            is_named: map.names().any(is_own),
            inherited: editor.map(|info| info.stated).unwrap_or_default(),
            level: editor.map_or(0, |info| info.level),
        }))
    }

    /// Whether a rule or its name singles out the layer, or any of these pieces on it.
    pub fn singles_out<'a>(&self, mut pieces: impl Iterator<Item = Piece<'a>>) -> bool {
        let rules = self.general.iter().chain(self.profiles.iter().flatten());
        let rules = rules.filter(|rule| rule.is_named || rule.numbers != ANY_TEXTURE);
        self.is_named
            || self.is_collision
            || (rules.clone().next().is_some()
                && pieces.any(|piece| rules.clone().any(|rule| rule.takes_in(&piece))))
    }

    /// Whether the last rule that can apply blocks all that is on the layer.
    pub fn blocks_all(&self) -> bool {
        self.general
            .first()
            .is_some_and(|rule| rule.is_named && rule.makes_all(Terrain::Blocked))
    }

    /// What a tile says of its own place, or an object of all that it covers.
    #[inline]
    pub fn claim(&self, profile: usize, piece: &Piece) -> Claim {
        let marked = self.marked(piece);
        let terrain = self.ruled(profile, piece, marked).unwrap_or(marked);
        let is_open = terrain != Terrain::Absent && !terrain.is_wall();
        Claim {
            terrain,
            level: self.level,
            bridges: matches!(terrain, Terrain::Bridge(_)) || (is_open && self.is_walkway(piece)),
        }
    }

    /// What a tile says of the places that its collision shapes are on.
    pub fn claim_of_shapes(&self, profile: usize, piece: &Piece) -> Claim {
        let own = self.claim(profile, piece);
        let terrain = match self.ruled(profile, piece, own.terrain) {
            _ if !self.is_solid(piece) => Terrain::Absent,
            _ if own.terrain.is_wall() => own.terrain,
            Some(_) => Terrain::Absent,
            None => Terrain::Marked,
        };
        Claim {
            terrain,
            level: self.level,
            bridges: false,
        }
    }

    /// `None` if no rule takes the piece in. Most objects are no part of the terrain, so rules that
    /// have no name pass over those of which nothing else is said.
    #[inline]
    fn ruled(&self, profile: usize, piece: &Piece, marked: Terrain) -> Option<Terrain> {
        let find = |rules: &[TerrainRule], is_terrain: bool| {
            let applies =
                |rule: &&TerrainRule| (is_terrain || rule.is_named) && rule.takes_in(piece);
            Some(rules.iter().find(applies)?.terrain)
        };
        let is_terrain = !piece.is_object || marked != Terrain::Absent;
        match find(&self.general, is_terrain) {
            Some(Terrain::Absent) => Some(Terrain::Absent),
            general => find(&self.profiles[profile], is_terrain || general.is_some()).or(general),
        }
    }

    fn stated(&self, piece: &Piece) -> Stated {
        (piece.mark()).map_or(self.inherited, |mark| mark.stated.or(self.inherited))
    }

    /// What a piece is where no rule takes it in.
    #[inline]
    fn marked(&self, piece: &Piece) -> Terrain {
        let stated = self.stated(piece);
        match piece.number {
            None => Terrain::Absent,
            _ if self.is_collision => Terrain::Blocked,
            _ if stated.is_wall(self.conventions) => Terrain::Marked,
            _ if !piece.is_object => stated.cost.map_or(Terrain::Ground, Terrain::Cost),
            _ if self.is_solid(piece) => Terrain::Marked,
            _ if self.is_walkway(piece) => Terrain::Ground,
            _ => Terrain::Absent,
        }
    }

    /// Whether it has collision shapes that count.
    fn is_solid(&self, piece: &Piece) -> bool {
        self.conventions == Conventions::All
            && piece.mark().is_some_and(|mark| mark.has_collider)
            && self.stated(piece).blocks != Some(false)
    }

    /// Whether its own property says that it is walkable.
    fn is_walkway(&self, piece: &Piece) -> bool {
        self.conventions != Conventions::None
            && (piece.mark()).is_some_and(|mark| mark.stated.walkable == Some(true))
    }
}

fn terrain_rules(
    rules: &[(Tiles, Rule)],
    names: &[&str],
    editor: Option<&LayerInfo>,
) -> Result<Vec<TerrainRule>, CostError> {
    let mut terrains = Vec::new();
    for (tiles, rule) in rules.iter().rev() {
        let terrain = match *rule {
            Rule::Ignore => Terrain::Absent,
            Rule::Block => Terrain::Blocked,
            Rule::Cost(cost) => Terrain::Cost(TileCost::new(cost)?),
            Rule::Bridge(cost) => Terrain::Bridge(TileCost::new(cost)?),
        };
        let lacking = tiles.names().filter(|name| !names.contains(name));
        let could_have = |name: &str| editor.is_some_and(|info| info.known.can_name_a_piece(name));
        if lacking.clone().all(could_have) {
            terrains.push(TerrainRule {
                numbers: tiles.textures[0]..=tiles.textures[1],
                names: lacking.map(str::to_owned).collect(),
                is_named: tiles.names().next().is_some(),
                terrain,
            });
        }
    }
    Ok(terrains)
}
