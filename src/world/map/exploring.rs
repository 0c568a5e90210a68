//! Lifting a map's fogs, and finding where they still lie.

use super::{GraphView, Map};
use crate::grid::Pos;
use crate::world::Explored;

impl Map {
    /// Whether a tile is under a profile's fog.
    #[inline]
    pub(super) fn is_unexplored(&self, at: Pos, profile: usize) -> bool {
        let name = self.spec.profiles[profile]
            .fog
            .as_ref()
            .map(|(name, _)| name);
        name.is_some_and(|name| {
            !self
                .fogs
                .get(name)
                .is_some_and(|it| it.explored.contains(at))
        })
    }

    /// Lifts a fog off some tiles, from the next commit.
    pub fn reveal(&mut self, fog: &str, tiles: impl IntoIterator<Item = Pos>) {
        let fog = self.fogs.entry(fog.to_owned()).or_default();
        let new = tiles.into_iter().filter(|&at| fog.reveal(&self.shape, at));
        (self.dirty_tiles).extend(new.filter(|&at| self.shape.node(at).is_some()));
    }

    /// Makes a fog lie on all but these tiles, from the next commit.
    pub fn set_explored(&mut self, name: &str, explored: &Explored) {
        let fog = self.fogs.entry(name.to_owned()).or_default();
        if fog.explored == *explored {
            return;
        }
        let new = Vec::from_iter(explored.difference(&fog.explored));
        for at in Vec::from_iter(fog.explored.difference(explored)) {
            fog.forget(at);
            self.dirty_tiles.extend(self.shape.node(at).map(|_| at));
            self.sights.iter_mut().for_each(|sight| sight.touch(at));
        }
        self.reveal(name, new);
    }
}

impl<'a> GraphView<'a> {
    /// The name of its profile's fog, and how far that profile sees.
    pub fn fog(&self) -> Option<&'a (String, u8)> {
        self.owner.spec.profiles[self.profile].fog.as_ref()
    }

    /// Whether a tile of the map is under its profile's fog.
    pub fn is_unexplored(&self, tile: Pos) -> bool {
        self.owner.is_unexplored(tile, self.profile)
    }

    /// Whether one who is placed on a tile covers any that is unexplored.
    pub fn is_in_fog(&self, tile: Pos) -> bool {
        let mut covered = self.grid().footprint().tiles(self.shape(), tile);
        covered.any(|it| self.is_unexplored(it))
    }

    /// The tiles in the fog onto which a step leads from one that is not.
    pub fn frontier(&self) -> Vec<Pos> {
        let (grid, shape) = (self.grid(), self.shape());
        let fog = self.fog().and_then(|(name, _)| self.owner.fogs.get(name));
        let edge = fog.into_iter().flat_map(|fog| &fog.edge);
        let placements = edge.flat_map(|&tile| grid.footprint().placements(shape, tile));
        let landings = grid
            .links()
            .map(|(_, to, _)| to)
            .filter(|&to| self.is_in_fog(to));
        let is_known = |node| grid.cell(node).is_open() && !self.is_in_fog(shape.pos(node));
        let is_entered = |&tile: &Pos| {
            grid.edges_to(shape.node_inside(tile))
                .any(|it| is_known(it.from))
        };
        placements.chain(landings).filter(is_entered).collect()
    }
}
