//! Rules that hold for one query only.

use crate::grid::Pos;

/// A query filter: rules that apply to one query, and do not change the map.
///
/// ```
/// # use bevy_tilenav::{grid::Pos, search::Terms};
/// # let (enemies, friends, beside_enemies, fire) = ([Pos::new(1, 1)], [Pos::new(2, 1)], [Pos::new(0, 1)], [Pos::new(3, 3)]);
/// Terms::default()
///     .blocked(enemies)
///     .no_stopping(friends)
///     .ends_move(beside_enemies)
///     .dearer(fire, 4.0);
/// ```
///
/// Tiles off the map are ignored. For a wide agent, a term applies at every position where the agent covers the tile.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[must_use]
#[doc(alias("filter", "query_filter", "QueryFilter", "mask"))]
pub struct Terms {
    pub(super) tiles: Vec<(Pos, Term)>,
    #[cfg_attr(feature = "plugin", reflect(default))]
    pub(super) allows_one_step: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub(super) enum Term {
    Blocked,
    Dearer(f32),
    NoStopping,
    EndsMove,
}

impl Terms {
    /// No terms.
    pub const NONE: Self = Self {
        tiles: Vec::new(),
        allows_one_step: false,
    };

    /// Treats these tiles as blocked. This includes the rules for cutting their corners.
    pub fn blocked(self, tiles: impl IntoIterator<Item = impl Into<Pos>>) -> Self {
        self.with(tiles, Term::Blocked)
    }

    /// Makes these tiles cost `extra` more, from 0 to 1000. If a tile is listed twice, the higher extra cost is used.
    #[doc(alias("more_expensive", "extra_cost", "avoid"))]
    pub fn dearer(self, tiles: impl IntoIterator<Item = impl Into<Pos>>, extra: f32) -> Self {
        self.with(tiles, Term::Dearer(extra))
    }

    /// These tiles may be crossed, but a move may not end on them.
    pub fn no_stopping(self, tiles: impl IntoIterator<Item = impl Into<Pos>>) -> Self {
        self.with(tiles, Term::NoStopping)
    }

    /// A move that enters one of these tiles ends there, as in a zone of control. A move that starts on such a tile may leave
    /// it.
    #[doc(alias = "zone_of_control")]
    pub fn ends_move(self, tiles: impl IntoIterator<Item = impl Into<Pos>>) -> Self {
        self.with(tiles, Term::EndsMove)
    }

    /// Always allows a move of a single step, whatever it costs. This applies to ranges, turns and cost limits.
    #[doc(alias = "minimum_move")]
    pub fn always_one_step(mut self) -> Self {
        self.allows_one_step = true;
        self
    }

    fn with(mut self, tiles: impl IntoIterator<Item = impl Into<Pos>>, term: Term) -> Self {
        (self.tiles).extend(tiles.into_iter().map(|tile| (tile.into(), term)));
        self
    }

    pub(crate) fn tiles_mut(&mut self) -> impl Iterator<Item = &mut Pos> {
        self.tiles.iter_mut().map(|(pos, _)| pos)
    }

    /// The same terms, without the terms that keep a move from ending on a tile.
    pub(crate) fn for_passing_through(&self) -> Self {
        let kept = self
            .tiles
            .iter()
            .filter(|(_, term)| *term != Term::NoStopping);
        Self {
            tiles: kept.copied().collect(),
            ..*self
        }
    }

    /// The same terms, for a path that goes on in later turns from the tiles that end a move.
    pub(super) fn for_several_moves(&self) -> Self {
        let mut terms = self.clone();
        terms.tiles.retain(|(_, term)| *term != Term::EndsMove);
        terms
    }

    /// These terms together with some others.
    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.tiles.extend_from_slice(&other.tiles);
        self.allows_one_step |= other.allows_one_step;
        self
    }

    pub(crate) fn allows_one_step(&self) -> bool {
        self.allows_one_step
    }

    pub(crate) fn has_extra_costs(&self) -> bool {
        self.tiles
            .iter()
            .any(|(_, term)| matches!(term, Term::Dearer(_)))
    }

    pub(crate) fn len(&self) -> usize {
        self.tiles.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tiles.is_empty() && !self.allows_one_step
    }

    /// Whether the terms block this tile.
    pub(crate) fn block(&self, pos: Pos) -> bool {
        self.tiles.contains(&(pos, Term::Blocked))
    }

    /// Whether any tile may only be crossed.
    #[inline]
    pub(crate) fn forbid_stops(&self) -> bool {
        self.tiles.iter().any(|&(_, term)| term == Term::NoStopping)
    }

    /// Whether an agent may stop on a tile. `pos` is called only if there are any terms.
    #[inline]
    pub(crate) fn allow_stop(&self, pos: impl Fn() -> Pos) -> bool {
        let pos = (!self.tiles.is_empty()).then(pos);
        let forbids = |term| matches!(term, Term::NoStopping | Term::Blocked);
        !(self.tiles.iter()).any(|&(tile, term)| Some(tile) == pos && forbids(term))
    }

    /// Whether the terms change a move over a tile. `pos` is called only if there are any terms.
    #[inline]
    pub(crate) fn name(&self, pos: impl Fn() -> Pos) -> bool {
        let pos = (!self.tiles.is_empty()).then(pos);
        (self.tiles.iter()).any(|&(tile, term)| Some(tile) == pos && term != Term::NoStopping)
    }

    /// Whether any tile ends a move.
    pub(super) fn end_moves(&self) -> bool {
        self.tiles.iter().any(|&(_, term)| term == Term::EndsMove)
    }
}
