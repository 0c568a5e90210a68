//! What a map is made of.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::NavMap;
use super::editor::{EditorLayer, Piece};
use super::layer_rules::LayerRules;
use super::tiles::Rule;
use crate::grid::{Diagonals, Node, Pos, Shape};
use crate::world::{Geometry, MapSpec, ProfileSpec};

/// All that decides what a map's graph is, but for its tiles. When it changes, the graph is built anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Blueprint {
    pub rules: NavMap,
    pub map_type: TilemapType,
    pub shape: Shape,
    /// Sorted by entity.
    pub layers: Vec<LayerSource>,
    /// For an editor's map: the layer that shows where it lies.
    pub base: Option<EditorLayer>,
    /// Whether a place with no tile is plain ground, whichever layers cover it.
    pub is_open_where_empty: bool,
}

impl Blueprint {
    /// What the core needs to know of it.
    pub fn spec(&self) -> MapSpec {
        let profiles = self
            .rules
            .profiles
            .iter()
            .map(|(name, profile)| ProfileSpec {
                name: name.clone(),
                footprint: profile.footprint,
                flying: profile.flying,
            });
        MapSpec {
            shape: self.shape,
            profiles: profiles.collect(),
            memory_cap: self.rules.memory_cap,
        }
    }

    pub fn layer(&self, entity: Entity) -> Option<&LayerSource> {
        let found = (self.layers).binary_search_by_key(&entity, |layer| layer.entity);
        Some(&self.layers[found.ok()?])
    }

    /// Which of the required names a piece has.
    pub fn satisfied_by(&self, layer: &LayerSource, piece: &Piece) -> impl Iterator<Item = usize> {
        let required = self.rules.required_layers.iter().enumerate();
        required
            .filter(|(nth, name)| layer.rules.satisfies.contains(nth) || piece.is_called(name))
            .map(|(nth, _)| nth)
    }

    /// Where the tiles lie in the editor's space.
    pub fn canvas(&self) -> Option<Geometry> {
        Some(self.base.as_ref()?.canvas.geometry(default(), 0.0))
    }

    /// Whether a place with no tile is plain ground.
    pub fn is_ground(&self, node: Node) -> bool {
        self.is_open_where_empty
            || self
                .layers
                .iter()
                .any(|layer| layer.is_ground(self.shape.pos(node)))
    }

    /// What the game has asked for, or the map has, that can have no effect.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.shape.layout().is_hex() && self.rules.diagonals != Diagonals::Never {
            warnings.push("`diagonals` has no effect on a map of hexes".into());
        }
        let infos = || self.layers.iter().filter_map(|layer| layer.editor.as_ref());
        warnings.extend(infos().filter_map(|info| info.warning.clone()));
        let Some(base) = &self.base else {
            return warnings;
        };
        let rules = || self.rules.all_rules();
        let ignored = rules().filter(|(_, rule)| *rule == Rule::Ignore);
        let ignored = Vec::from_iter(ignored.flat_map(|(tiles, _)| tiles.names()));
        let is_missing = |name: &&str| {
            !base.known.can_name_a_piece(name)
                && !ignored.contains(name)
                && !infos().any(|info| info.names.iter().any(|own| own == name))
        };
        let missing = rules()
            .flat_map(|(tiles, _)| tiles.names())
            .filter(is_missing);
        warnings.extend(missing.map(|name| {
            format!("a rule for layer {name:?} has no effect: no tiles or objects of it count")
        }));
        warnings
    }
}

/// A tilemap whose tiles count, or an editor's layer whose objects do.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LayerSource {
    pub entity: Entity,
    pub is_tilemap: bool,
    pub rules: LayerRules,
    /// The places of the map that it covers, with `max` left out.
    pub area: URect,
    pub editor: Option<EditorLayer>,
}

impl LayerSource {
    /// Where one of its tiles is on the map.
    pub fn place(&self, tile: TilePos) -> Option<Pos> {
        let (tile, min) = (UVec2::from(tile), self.area.min);
        tile.cmplt(self.area.size())
            .all()
            .then(|| Pos::new(min.x + tile.x, min.y + tile.y))
    }

    /// Whether it makes plain ground of a place where no tile says otherwise.
    fn is_ground(&self, pos: Pos) -> bool {
        let place = uvec2(pos.x, pos.y);
        self.editor.as_ref().is_some_and(|info| info.is_ground)
            && place.cmpge(self.area.min).all()
            && place.cmplt(self.area.max).all()
    }

    /// One of its tiles, as rules see it.
    #[inline]
    pub fn piece(&self, tile: TilePos, texture: u32) -> Piece<'_> {
        match &self.editor {
            Some(info) => info.piece(tile, texture),
            None => Piece::tile(Some(texture), [None; 2]),
        }
    }
}
