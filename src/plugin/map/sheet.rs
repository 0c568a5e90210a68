//! The graph of one map for one profile.

use bevy::prelude::*;

use super::Geometry;
use super::edits::Edits;
use super::link::Crossings;
use super::mirror::{Mirror, Tile};
use crate::grid::{Edit, Footprint, Grid, Node, Pos, TileCost};
use crate::search::Navigator;

#[derive(Debug)]
pub(crate) struct Sheet {
    pub navigator: Navigator,
    /// Centred on the profile's footprint.
    pub geometry: Geometry,
    pub latest: Edits,
    pub crossings: Crossings,
    /// For a wide profile: the map as it would be for one tile, which the graph is derived from.
    narrow: Option<Grid>,
}

impl Sheet {
    pub(super) fn new(mirror: &mut Mirror, profile: usize, tiles: &Query<Tile>) -> Self {
        let (shape, rules) = (mirror.blueprint.shape, &mirror.blueprint.rules);
        let (name, memory_cap) = (&rules.profiles[profile].0, rules.memory_cap);
        let (footprint, crossings) = (
            rules.profiles[profile].1.footprint,
            mirror.links.crossings(&shape, name),
        );
        let read = |pos| mirror.read(shape.node_inside(pos), profile, tiles);
        let mut grid = Grid::with_shape(shape, read).with_y_up();
        let wide = (footprint != Footprint::ONE).then(|| grid.widened(footprint));
        let narrow = wide.map(|wide| std::mem::replace(&mut grid, wide));
        for (&(from, to), &(cost, _)) in &crossings {
            // Crossings are on the map, so it cannot fail.
            _ = grid.apply(Edit::Link(from, to, cost));
        }
        Self {
            navigator: Navigator::with_memory_cap(grid, memory_cap),
            geometry: mirror.geometry.centred_on(footprint),
            latest: Edits::default(),
            crossings,
            narrow,
        }
    }

    /// Reads the tiles at `dirty`, and the links if they have changed. Returns whether the graph has.
    pub(super) fn catch_up(
        &mut self,
        mirror: &mut Mirror,
        profile: usize,
        dirty: &[Node],
        relinked: bool,
        tiles: &Query<Tile>,
    ) -> bool {
        // All are read first, so that a wall handed from a tile to its neighbour never falls.
        let sites: Vec<_> = dirty
            .iter()
            .map(|&node| mirror.read(node, profile, tiles))
            .collect();
        let (shape, (name, rules)) = (
            &mirror.blueprint.shape,
            &mirror.blueprint.rules.profiles[profile],
        );
        let (mut edits, mut placements) = (Edits::after(self.navigator.grid()), Vec::<Pos>::new());
        for (&node, mut site) in dirty.iter().zip(sites) {
            if !rules.flying {
                site.walls = site.walls | mirror.facing_walls(node);
            }
            let (pos, grid) = (
                shape.pos(node),
                self.narrow.as_ref().unwrap_or(self.navigator.grid()),
            );
            for edit in grid.edits_towards(pos, &site) {
                let Some(narrow) = &mut self.narrow else {
                    edits.apply(&mut self.navigator, edit);
                    continue;
                };
                _ = narrow.apply(edit);
                // A wall belongs to the tile behind it too.
                let behind = shape
                    .layout()
                    .sides()
                    .into_iter()
                    .filter_map(|side| narrow.beside(pos, side));
                for tile in behind
                    .filter(|_| matches!(edit, Edit::Walls(..)))
                    .chain([pos])
                {
                    placements.extend(rules.footprint.placements(shape, tile));
                }
            }
        }
        if let Some(narrow) = &self.narrow {
            placements.sort_unstable();
            placements.dedup();
            for pos in placements {
                let site = rules
                    .footprint
                    .wide_tile(shape, pos, |tile| narrow.tile_data(tile));
                for edit in self.navigator.grid().edits_towards(pos, &site) {
                    edits.apply(&mut self.navigator, edit);
                }
            }
        }
        if relinked {
            let old = std::mem::replace(&mut self.crossings, mirror.links.crossings(shape, name));
            for ends in old.keys().chain(self.crossings.keys()) {
                let cost = self
                    .crossings
                    .get(ends)
                    .map_or(TileCost::BLOCKED, |link| link.0);
                edits.apply(&mut self.navigator, Edit::Link(ends.0, ends.1, cost));
            }
        }
        edits.publish(self.navigator.grid(), &mut self.latest)
    }
}
