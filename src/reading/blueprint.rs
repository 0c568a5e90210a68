//! What a map is made of.

use std::sync::Arc;

use glam::{Affine2, IVec2, UVec2, Vec2};

use super::array::{LayerId, Placed};
use super::editor::{CellInFile, LayerInfo, Origin, Piece};
use super::layer_rules::LayerRules;
use super::rules::{Effect, Rule, Rules};
use super::spans::{Span, Spans};
use super::tiling::MapType;
use crate::grid::{Diagonals, Layout, Pos, Shape};
use crate::world::{Geometry, MapSpec};

/// Everything that determines a map's graph, except its chunks. When the blueprint changes, the graph is rebuilt.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Blueprint {
    pub rules: Rules,
    pub map_type: MapType,
    pub shape: Shape,
    /// Where an editor has the map's first tile, if that is in one file.
    pub origin: Option<Origin>,
}

impl Blueprint {
    /// What the core needs to know of it.
    pub fn spec(&self) -> MapSpec {
        let profiles = self.rules.profiles.iter().map(|it| it.spec.clone());
        MapSpec {
            shape: self.shape.clone(),
            profiles: profiles.collect(),
            memory_cap: self.rules.memory_cap,
        }
    }

    /// The position on the map that has these lattice coordinates.
    pub fn pos(&self, lattice: IVec2) -> Pos {
        self.shape.layout().to_offset(lattice).into()
    }

    /// Which of the required names a piece has.
    pub fn satisfied_by(&self, layer: &LayerSource, piece: &Piece) -> impl Iterator<Item = usize> {
        let required = self.rules.required_layers.iter().enumerate();
        required
            .filter(|(nth, name)| layer.rules.satisfies.contains(nth) || piece.is_called(name))
            .map(|(nth, _)| nth)
    }

    /// Warnings about settings of the game, or contents of a chunk, that can have no effect.
    pub fn warnings(&self, chunk: &Chunk) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.shape.layout().is_hex() && self.rules.diagonals != Diagonals::Never {
            warnings.push("`diagonals` has no effect on a map of hexes".into());
        }
        if self.rules.equal_diagonals && !self.shape.layout().has_diagonals() {
            warnings.push("`equal_diagonals` has no effect on a map with no diagonal steps".into());
        }
        let has_hold = self
            .rules
            .all_rules()
            .any(|it| matches!(it.effect, Effect::Hold(_)));
        if has_hold && self.rules.profiles.iter().all(|it| it.spec.side.is_none()) {
            warnings
                .push("`ladder` and `platform` have no effect on a map with no side view".into());
        }
        let infos = || (chunk.layers.iter()).filter_map(|layer| layer.editor.as_ref());
        warnings.extend(infos().flat_map(|info| info.warnings.clone()));
        warnings.extend(self.unclear_walls(chunk));
        // In a world of several files, a rule may be meant for another file.
        let Some(base) = chunk.base.as_ref().filter(|_| self.origin.is_some()) else {
            return warnings;
        };
        let rules = || self.rules.all_rules();
        let ignored = rules().filter(|rule| rule.effect == Effect::Ignore);
        let ignored = Vec::from_iter(ignored.flat_map(Rule::names));
        let is_missing = |name: &&str| {
            !base.known.can_name_a_piece(name)
                && !ignored.contains(name)
                && !infos().any(|info| info.is_called(name))
        };
        let missing = rules().flat_map(Rule::names).filter(is_missing);
        warnings.extend(missing.map(|name| {
            format!("a rule for layer {name:?} has no effect: no tiles or objects of it count")
        }));
        warnings
    }

    /// A warning for each wall property whose value is unclear, and for which the game has written no rule.
    fn unclear_walls(&self, chunk: &Chunk) -> Vec<String> {
        let Some(base) = &chunk.base else {
            return Vec::new();
        };
        let has_rule = |name| self.rules.only_rules || self.rules.names().any(|it| it == name);
        let unclear = base.known.unclear_walls();
        let unruled = unclear.filter(|&(name, pair)| !has_rule(name) && !has_rule(pair));
        let warning = |(_, pair)| {
            format!(
                "the property {pair:?} is neither true nor false, so it marks no wall: make it a \
                 bool, or write the rule `.block({pair:?})`"
            )
        };
        unruled.map(warning).collect()
    }
}

/// Layers that lie on each other: a whole map, or one part of a chunked world.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chunk {
    /// Sorted by ID, and never empty.
    pub layers: Vec<LayerSource>,
    /// For an editor's map: the layer that shows where it lies.
    pub base: Option<Arc<LayerInfo>>,
    /// Whether a place with no tile is plain ground, whichever layers cover it.
    pub is_open_where_empty: bool,
    /// How its own columns and rows are arranged.
    pub layout: Layout,
    pub size: UVec2,
    /// The lattice coordinates of its first tile on the map.
    pub corner: IVec2,
}

impl Chunk {
    /// The lattice coordinates on the map of one of its places, or of one beyond its edges.
    #[inline]
    pub fn lattice(&self, own: Pos) -> IVec2 {
        self.layout.to_lattice(own) + self.corner
    }

    /// The places that it covers in one row of the map's lattice.
    pub(super) fn span(&self, y: i32) -> Span {
        Span::of_rectangle(self.layout, self.size, self.corner, y)
    }

    /// The lattice coordinates on the map at which a tile of one of its layers counts.
    #[inline]
    pub fn lattice_of_tile(&self, layer: &LayerSource, tile: Pos) -> IVec2 {
        self.lattice(tile) + layer.shift
    }

    /// Zero, and each other [`shift`](LayerSource::shift) that a layer has.
    pub fn shifts(&self) -> Vec<IVec2> {
        let mut shifts = vec![IVec2::ZERO];
        for layer in &self.layers {
            if !shifts.contains(&layer.shift) {
                shifts.push(layer.shift);
            }
        }
        shifts
    }

    /// Adds every place that it covers, or that a layer of it may have a tile on.
    pub(super) fn add_places_to(&self, spans: &mut Spans) {
        for shift in self.shifts() {
            spans.push_rectangle(self.layout, self.size, self.corner + shift);
        }
    }

    pub fn layer(&self, id: LayerId) -> Option<&LayerSource> {
        let found = (self.layers).binary_search_by_key(&id, |layer| layer.id);
        Some(&self.layers[found.ok()?])
    }

    /// Where its tiles lie in the editor's space.
    pub fn canvas(&self) -> Option<Geometry> {
        Some(self.base.as_ref()?.canvas.geometry(Affine2::IDENTITY, 0.0))
    }

    /// Whether a place with no tile is plain ground.
    pub fn is_ground(&self) -> bool {
        let is_ground = |layer: &LayerSource| {
            layer.is_on_grid && layer.editor.as_ref().is_some_and(|info| info.is_ground)
        };
        self.is_open_where_empty || self.layers.iter().any(is_ground)
    }
}

/// A layer whose tiles count, or an editor's layer whose objects do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LayerSource {
    pub id: LayerId,
    pub has_tiles: bool,
    /// False for a layer of objects that has another grid than its chunk.
    pub is_on_grid: bool,
    /// For a layer that an editor draws with an offset: the offset in whole tiles on the lattice, and the remainder in pixels.
    pub shift: IVec2,
    pub leftover: Vec2,
    pub(super) rules: LayerRules,
    pub editor: Option<Arc<LayerInfo>>,
}

impl LayerSource {
    /// The data that depends on a tile's position and that affects how the rules treat the tile.
    #[inline]
    pub fn cell_in_file(&self, pos: Pos) -> CellInFile {
        (self.editor.as_ref()).map_or(CellInFile::default(), |info| info.cell_in_file(pos))
    }

    /// One of its tiles, as rules see it.
    #[inline]
    pub fn piece(&self, pos: Pos, tile: &Placed) -> Piece<'_> {
        match &self.editor {
            Some(info) => info.piece(info.cell_in_file(pos), tile.index, tile.edited),
            None => Piece::tile(Some(tile.index), [None; 2]),
        }
    }
}
