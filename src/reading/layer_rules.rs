//! A map's rules and an editor's conventions, as they apply to one layer.

use std::ops::RangeInclusive;

use super::claim::{Claim, Terrain};
use super::editor::{Conventions, LayerInfo, Mark, Piece, Stated};
use super::rules::{ANY_NUMBER, Effect, Rule, Rules};
use crate::grid::{CostError, TileCost};
use crate::side::Hold;
use crate::world::Opening;

/// A rule that can match something on the layer.
#[derive(Clone, Debug, PartialEq)]
struct LayerRule<T> {
    numbers: RangeInclusive<u32>,
    /// The rule's names that the layer does not have. A piece must have them to match.
    names: Vec<String>,
    is_named: bool,
    /// Whether the rule clearly refers to some of this layer's own tiles or values, as `("Collisions", 2)` does.
    is_about_part_of_layer: bool,
    says: T,
}

type TerrainRule = LayerRule<Terrain>;

impl<T: Copy + PartialEq> LayerRule<T> {
    fn makes_all(&self, says: T) -> bool {
        self.numbers == ANY_NUMBER && self.names.is_empty() && self.says == says
    }

    /// The first of `rules` that matches a piece. If `is_terrain` is false, only rules with a name can match.
    #[inline]
    fn find<'a>(rules: &'a [Self], piece: &Piece, is_terrain: bool) -> Option<&'a Self> {
        (rules.iter()).find(|rule| (is_terrain || rule.is_named) && rule.takes_in(piece))
    }

    /// The effect of the first rule that matches a piece.
    #[inline]
    fn first(rules: &[Self], piece: &Piece, is_terrain: bool) -> Option<T> {
        Some(Self::find(rules, piece, is_terrain)?.says)
    }

    /// Whether the rule matches a piece. Decoration matches only by one of its own names.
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
    opacity: Vec<LayerRule<bool>>,
    openings: Vec<LayerRule<Opening>>,
    heights: Vec<LayerRule<f32>>,
    /// For each profile: the profile's own rules, and then the map's.
    penalties: Vec<Vec<LayerRule<TileCost>>>,
    holds: Vec<Vec<LayerRule<Hold>>>,
    /// Which of the required layers this is.
    pub satisfies: Vec<usize>,
    pub conventions: Conventions,
    /// Whether the layer's name makes everything on it a wall.
    is_collision: bool,
    /// Whether a rule names it.
    is_named: bool,
    inherited: Stated,
    level: u32,
}

impl LayerRules {
    /// The rules for a layer that goes by `names`, or `None` if it is ignored whole.
    pub fn new(
        map: &Rules,
        names: &[&str],
        editor: Option<&LayerInfo>,
    ) -> Result<Option<Self>, CostError> {
        let general = layer_rules(&map.general, names, editor, terrain_of)?;
        let own_rules = || map.profiles.iter().map(|profile| &profile.rules);
        let mut profiles = Vec::new();
        for profile in &map.profiles {
            let mut rules = layer_rules(&profile.rules, names, editor, terrain_of)?;
            if profile.spec.flying {
                rules.extend(layer_rules(&map.general, names, editor, airspace_of)?);
            }
            profiles.push(rules);
        }
        let penalties = own_rules()
            .map(|rules| layer_rules(map.general.iter().chain(rules), names, editor, penalty_of));
        let penalties = penalties.collect::<Result<_, _>>()?;
        let holds = own_rules()
            .map(|rules| layer_rules(map.general.iter().chain(rules), names, editor, hold_of));
        let holds = holds.collect::<Result<_, _>>()?;
        let opacity = layer_rules(&map.general, names, editor, opacity_of)?;

        let names_it = |rule: &Rule| rule.names().any(|name| names.contains(&name));
        let terrain_rules = || map.general.iter().filter(|rule| rule.effect.is_terrain());
        let last_by_name = terrain_rules().rfind(|rule| names_it(rule));
        let is_whole = |rule: &Rule| {
            rule.numbers == ANY_NUMBER && rule.names().all(|name| names.contains(&name))
        };
        let is_ignored = general
            .first()
            .is_some_and(|rule| rule.makes_all(Terrain::Absent))
            || last_by_name.is_some_and(|rule| rule.effect == Effect::Ignore && is_whole(rule));
        if is_ignored {
            return Ok(None);
        }

        let is_own = |name: &str| editor.is_some_and(|info| info.is_called(name));
        let replaces_marks =
            |rule: &Rule| rule.effect.says_what_blocks() && rule.names().any(is_own);
        let conventions = if map.only_rules {
            Conventions::None
        } else if map.general.iter().any(replaces_marks) {
            Conventions::Walkable
        } else {
            Conventions::All
        };
        let required = map.required_layers.iter().map(String::as_str);
        let satisfies = required
            .enumerate()
            .filter(|(_, name)| names.contains(name));
        Ok(Some(Self {
            general,
            profiles,
            opacity,
            heights: layer_rules(&map.general, names, editor, height_of)?,
            openings: layer_rules(&map.general, names, editor, opening_of)?,
            penalties,
            holds,
            satisfies: satisfies.map(|(index, _)| index).collect(),
            conventions,
            is_collision: conventions == Conventions::All
                && editor.is_some_and(LayerInfo::is_collision),
            is_named: map.names().any(is_own),
            inherited: editor.map(|info| info.stated).unwrap_or_default(),
            level: editor.map_or(0, |info| info.level),
        }))
    }

    /// Whether the layer is a collision layer by its name, or a rule refers specifically to the layer or to any of `pieces`.
    pub fn singles_out<'a>(&self, mut pieces: impl Iterator<Item = Piece<'a>>) -> bool {
        let rules = self.general.iter().chain(self.profiles.iter().flatten());
        let rules = rules.filter(|rule| rule.is_named || rule.numbers != ANY_NUMBER);
        self.is_named
            || self.is_collision
            || (rules.clone().next().is_some()
                && pieces.any(|piece| rules.clone().any(|rule| rule.takes_in(&piece))))
    }

    /// Whether the last applicable rule blocks everything on the layer.
    pub fn blocks_all(&self) -> bool {
        self.general
            .first()
            .is_some_and(|rule| rule.is_named && rule.makes_all(Terrain::Blocked))
    }

    /// A tile's claim on its own place, or an object's claim on every place that it covers.
    #[inline]
    pub fn claim(&self, profile: usize, piece: &Piece) -> Claim {
        let hold = self.hold(profile, piece);
        // An editor's ladders and platforms are often marked as walls.
        let marked = hold.map_or_else(|| self.marked(piece), |_| Terrain::Ground);
        let terrain = self.ruled(profile, piece, marked).unwrap_or(marked);
        let is_open = terrain != Terrain::Absent && !terrain.is_wall();
        let is_terrain = terrain != Terrain::Absent;
        // An ignored tile has no effect. An object that is not terrain may still have one, as a cloud or a trap does.
        let counts =
            is_terrain || (piece.is_object && self.ruled(profile, piece, marked).is_none());
        Claim {
            terrain,
            level: self.level,
            bridges: matches!(terrain, Terrain::Bridge(_)) || (is_open && self.is_walkway(piece)),
            is_opaque: LayerRule::first(&self.opacity, piece, is_terrain).filter(|_| counts),
            penalty: LayerRule::first(&self.penalties[profile], piece, is_terrain)
                .filter(|_| counts),
            height: LayerRule::first(&self.heights, piece, is_terrain).filter(|_| counts),
            opening: LayerRule::first(&self.openings, piece, is_terrain).filter(|_| counts),
            hold: hold.filter(|_| counts),
        }
    }

    #[inline]
    fn hold(&self, profile: usize, piece: &Piece) -> Option<Hold> {
        LayerRule::first(&self.holds[profile], piece, !piece.is_object)
    }

    /// What a tile says of the places that its collision shapes are on.
    pub fn claim_of_shapes(&self, profile: usize, piece: &Piece) -> Claim {
        let own = self.claim(profile, piece);
        let terrain = if !self.is_solid(piece) {
            Terrain::Absent
        } else if own.terrain.is_wall() {
            own.terrain
        } else if own.hold.is_some() {
            Terrain::Absent
        } else {
            match self.ruled(profile, piece, Terrain::Marked) {
                None | Some(Terrain::Marked) => Terrain::Marked,
                Some(_) => Terrain::Absent,
            }
        };
        Claim {
            terrain,
            level: self.level,
            bridges: false,
            is_opaque: own.is_opaque.filter(|_| terrain != Terrain::Absent),
            ..Claim::default()
        }
    }

    /// The terrain that the rules give a piece, or `None` if no rule matches. Most objects are not part of the terrain, so
    /// rules without a name skip objects that the editor has not marked.
    #[inline]
    fn ruled(&self, profile: usize, piece: &Piece, marked: Terrain) -> Option<Terrain> {
        let is_terrain = !piece.is_object || marked != Terrain::Absent;
        let general = LayerRule::find(&self.general, piece, is_terrain)
            .map(|rule| self.apply_map_rule(rule, piece, marked));
        if general == Some(Terrain::Absent) {
            return general;
        }
        let is_terrain = is_terrain || general.is_some();
        LayerRule::first(&self.profiles[profile], piece, is_terrain).or(general)
    }

    /// A map's `cost` rule sets the cost of ground, but does not open a marked wall. A collision layer is the exception. Its
    /// name is only a guess at what each of its values means, so a cost for specific values does apply.
    #[inline]
    fn apply_map_rule(&self, rule: &TerrainRule, piece: &Piece, marked: Terrain) -> Terrain {
        match (rule.says, marked) {
            (Terrain::Cost(_), Terrain::Marked) => marked,
            (Terrain::Cost(_), Terrain::Blocked)
                if !rule.is_about_part_of_layer || self.has_wall_mark(piece) =>
            {
                marked
            }
            (says, _) => says,
        }
    }

    /// Whether a piece would be a wall on a layer of any name.
    #[inline]
    fn has_wall_mark(&self, piece: &Piece) -> bool {
        self.stated(piece).is_wall(self.conventions) || (piece.is_object && self.is_solid(piece))
    }

    fn stated(&self, piece: &Piece) -> Stated {
        (piece.mark()).map_or(self.inherited, |mark| mark.stated.or(self.inherited))
    }

    /// The terrain of a piece that no rule matches.
    #[inline]
    fn marked(&self, piece: &Piece) -> Terrain {
        match piece.number {
            None => Terrain::Absent,
            _ if self.is_collision => Terrain::Blocked,
            _ if self.has_wall_mark(piece) => Terrain::Marked,
            _ if !piece.is_object => {
                (self.stated(piece).cost).map_or(Terrain::Ground, Terrain::Cost)
            }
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

type Says<T> = Result<Option<T>, CostError>;

fn terrain_of(effect: Effect) -> Says<Terrain> {
    Ok(match effect {
        Effect::Ignore => Some(Terrain::Absent),
        Effect::Block | Effect::Opening(Opening::Air) => Some(Terrain::Blocked),
        Effect::Hold(_) => Some(Terrain::Ground),
        Effect::Cost(cost) => Some(Terrain::Cost(TileCost::new(cost)?)),
        Effect::Bridge(cost) => Some(Terrain::Bridge(TileCost::new(cost)?)),
        Effect::Opaque(_) | Effect::Penalty(_) | Effect::Opening(_) | Effect::Height(_) => None,
    })
}

/// What open air is to a profile that flies.
fn airspace_of(effect: Effect) -> Says<Terrain> {
    Ok((effect == Effect::Opening(Opening::Air)).then_some(Terrain::Ground))
}

fn height_of(effect: Effect) -> Says<f32> {
    match effect {
        Effect::Height(height) => Ok(Some(height)),
        _ => Ok(None),
    }
}

fn hold_of(effect: Effect) -> Says<Hold> {
    match effect {
        Effect::Hold(hold) => Ok(Some(hold)),
        _ => Ok(None),
    }
}

fn opening_of(effect: Effect) -> Says<Opening> {
    match effect {
        Effect::Opening(kind) => Ok(Some(kind)),
        _ => Ok(None),
    }
}

fn penalty_of(effect: Effect) -> Says<TileCost> {
    match effect {
        Effect::Penalty(extra) => TileCost::penalty(extra).map(Some),
        _ => Ok(None),
    }
}

fn opacity_of(effect: Effect) -> Says<bool> {
    match effect {
        Effect::Opaque(is_opaque) => Ok(Some(is_opaque)),
        Effect::Opening(Opening::Air) => Ok(Some(false)),
        _ => Ok(None),
    }
}

/// The rules that have one kind of effect, in reverse order.
fn layer_rules<'a, T>(
    rules: impl IntoIterator<Item = &'a Rule, IntoIter: DoubleEndedIterator>,
    names: &[&str],
    editor: Option<&LayerInfo>,
    says: fn(Effect) -> Says<T>,
) -> Result<Vec<LayerRule<T>>, CostError> {
    let mut kept = Vec::new();
    for rule in rules.into_iter().rev() {
        let Some(says) = says(rule.effect)? else {
            continue;
        };
        let lacking = rule.names().filter(|name| !names.contains(name));
        let could_have = |name: &str| editor.is_some_and(|info| info.known.can_name_a_piece(name));
        if lacking.clone().all(could_have) {
            let numbers = rule.numbers.clone();
            let is_narrower = numbers != ANY_NUMBER || lacking.clone().next().is_some();
            // An IntGrid value belongs to its layer, while a tileset's tile may be on any.
            let is_about_layer = editor.is_some_and(|info| {
                info.has_int_grid() || rule.names().any(|name| info.is_called(name))
            });
            kept.push(LayerRule {
                is_about_part_of_layer: is_narrower && is_about_layer,
                numbers,
                names: lacking.map(str::to_owned).collect(),
                is_named: rule.names().next().is_some(),
                says,
            });
        }
    }
    Ok(kept)
}
