//! Loading and unloading the tiles of a chunked world.

use std::collections::VecDeque;

use glam::Vec2;
use rustc_hash::FxHashMap;

use super::Map;
use super::derivation::Derivation;
use crate::grid::{Edit, Pos, Revision, TileCost};
use crate::world::link::Links;
use crate::world::{Change, ChangeLog, Cursor, Effect, Id, Place};

/// A world that has had at least this many pages is rebuilt, to free memory, once it uses less than a quarter of them.
const LEAST_PAGES_TO_SHRINK: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Streaming {
    /// The tiles that have been loaded or unloaded since the last commit.
    tiles: Vec<Pos>,
    /// The slots of unloaded pages, each with the change after which routes no longer lead through the page. A slot is not
    /// reused until every agent has read the log that far.
    retired: VecDeque<(Cursor, u32)>,
}

/// What a commit has done to a chunked world, besides editing it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reshaping {
    pub map: Id,
    /// The offset that the commit has added to every point of the plane.
    pub translation: Vec2,
}

impl Map {
    /// Takes a tile out of a chunked world.
    pub fn unload_tile(&mut self, at: Pos) {
        for terrain in &mut self.terrains {
            terrain.clear(self.shape.layout().to_lattice(at));
        }
        self.ends
            .openings
            .set(self.shape.layout().to_lattice(at), None);
        self.set_height(at, 0.0);
        self.set_loaded(at, false);
    }

    /// Marks a tile as loaded or unloaded. Returns whether its state has changed.
    pub(super) fn set_loaded(&mut self, at: Pos, is_loaded: bool) -> bool {
        let is_change = self.shape.is_paged() && self.shape.node(at).is_some() != is_loaded;
        let lattice = self.shape.layout().to_lattice(at);
        if is_change && let Some(pages) = self.shape.pages_mut() {
            pages.set_loaded(lattice, is_loaded);
            self.streaming.tiles.push(at);
        }
        is_change
    }

    /// False for a chunked world with no tile loaded.
    pub(in crate::world) fn has_tiles(&self) -> bool {
        self.shape.pages().is_none_or(|pages| pages.has_tiles())
    }

    /// Passes the loaded and unloaded tiles, and the plane's origin, on to the graphs. Drops the graphs if rebuilding them is
    /// better.
    pub(in crate::world) fn commit_loading(
        &mut self,
        links: &Links,
        log: &mut ChangeLog,
    ) -> Option<Reshaping> {
        let tiles = std::mem::take(&mut self.streaming.tiles);
        let origin = self.geometry.origin;
        let translation = self.shape.move_origin(origin);
        if translation != Vec2::ZERO {
            (self.graphs_mut().iter_mut().flatten())
                .for_each(|graph| graph.navigator.move_origin(origin));
        }
        let reshaping = Reshaping {
            map: self.id,
            translation,
        };
        if tiles.is_empty() {
            return (translation != Vec2::ZERO).then_some(reshaping);
        }

        let pages = self.shape.pages_mut()?;
        let retired = pages.settle();
        for &slot in &retired {
            for terrain in &mut self.terrains {
                terrain.drop_page(pages.corner(slot as usize));
            }
        }
        let is_read = |&mut (cursor, _): &mut (Cursor, u32)| log.is_read_up_to(cursor);
        while let Some((_, slot)) = self.streaming.retired.pop_front_if(is_read) {
            pages.release(slot);
        }
        let is_wasteful = pages.slots() >= LEAST_PAGES_TO_SHRINK.max(4 * pages.slots_in_use() + 1);
        if is_wasteful || pages.slots_in_use() == 0 {
            *pages = pages.compacted();
            self.streaming.retired.clear();
            self.generation = Revision::next();
            self.drop_graphs();
            return Some(reshaping);
        }
        (self.sights.iter_mut()).for_each(|sight| sight.reshape(self.shape.clone(), &tiles));
        self.update_sights(&tiles);
        self.derivations.iter_mut().for_each(Derivation::start_over);
        for profile in self.built_profiles() {
            self.reshape_graph(profile, &tiles, links, log);
        }
        (self.streaming.retired).extend(retired.into_iter().map(|slot| (log.head(), slot)));
        Some(reshaping)
    }

    fn reshape_graph(&mut self, profile: usize, tiles: &[Pos], links: &Links, log: &mut ChangeLog) {
        let grid = self.navigator(profile).grid();
        let gone = tiles.iter().filter(|&&at| self.shape.node(at).is_none());
        let cut = Vec::from_iter(
            gone.filter_map(|&at| grid.shape().node(at))
                .flat_map(|it| grid.link_ends_at(it)),
        );
        for (from, to) in cut {
            self.apply(Edit::Link(from, to, TileCost::BLOCKED), profile, log);
        }

        let loaded = Vec::from_iter(
            tiles
                .iter()
                .copied()
                .filter(|&at| self.shape.node(at).is_some()),
        );
        let derived = self.derived_tiles(&loaded, profile).into_iter();
        let mut derived =
            FxHashMap::from_iter(derived.map(|(at, tile, footing)| (at, (tile, footing))));
        let shape = self.shape_for(profile);
        let Some(navigator) = self.navigator_mut(profile) else {
            return;
        };
        for &tile in tiles {
            if let (Some(node), None) = (navigator.grid().shape().node(tile), shape.node(tile)) {
                navigator.set_cheap_landing(node, false);
            }
        }
        let cells = navigator.reshape(shape, tiles, |at| derived[&at].0.clone());
        for at in loaded {
            if let Some((_, footing)) = derived.remove(&at) {
                navigator.set_walk_data(navigator.grid().shape().node_inside(at), footing);
            }
        }
        if cells.iter().any(|it| it.before.walls != it.after.walls) {
            self.walls_revision = Revision::next();
        }
        let mut beside = Vec::new();
        for cell in &cells {
            let (node, tile) = (cell.node, self.shape.pos(cell.node));
            let effects = [
                (cell.worsened() || cell.closed()).then_some(Effect::Dearer),
                (cell.improved() || cell.opened()).then_some(Effect::Cheaper),
            ];
            for effect in effects.into_iter().flatten() {
                log.record(Change {
                    place: Place { map: self.id, tile },
                    node,
                    profile,
                    effect,
                    may_join: true,
                });
            }
            // A wall that was defined only by an unloaded tile is still recorded on that tile's neighbour.
            let is_kept = cell.before.is_inside() && cell.after.is_inside();
            if is_kept && !cell.after.walls.is_empty() {
                beside.push(tile);
            }
        }

        // On the tiles beside these, a wide agent may now fit or no longer fit. The same goes for standing and jumping.
        let spec = &self.spec.profiles[profile];
        if !spec.is_plain() {
            beside.extend(tiles);
        }
        beside.extend(
            links
                .arrivals(self.id)
                .iter()
                .map(|it| it.to.tile)
                .filter(|&it| self.shape.node(it).is_some()),
        );
        let inside = links
            .from(self.id, &spec.name)
            .filter(|it| !it.leaves_map());
        let link_ends = Vec::from_iter(inside.map(|link| (link.from.tile, link.to.tile)));
        self.edit_graph(profile, &beside, &link_ends, links, log);
    }
}
