//! Editing a map's graphs to match the tiles and the links that have changed.

use super::Map;
use crate::grid::{Edit, Pos, Revision, TileCost};
use crate::side::Leaps;
use crate::world::flapping::Swing;
use crate::world::link::Links;
use crate::world::{Change, ChangeLog, Effect, Place};

impl Map {
    /// The edit that makes a profile's graph agree with the links and the leap from one tile to another.
    pub(super) fn link_edit(
        &self,
        (from, to): (Pos, Pos),
        profile: usize,
        links: &Links,
        leaps: Option<&Leaps>,
    ) -> Edit {
        let [start, end] = [from, to].map(|tile| Place { map: self.id, tile });
        let link = links.between(start, end, &self.spec.profiles[profile].name);
        let leap = leaps.and_then(|it| it.between(from, to));
        let costs = link
            .map(|it| it.cost)
            .into_iter()
            .chain(leap.map(|it| it.cost));
        Edit::Link(from, to, costs.min().unwrap_or(TileCost::BLOCKED))
    }

    /// Returns whether any edit had an effect.
    pub(in crate::world) fn apply_edits(&mut self, links: &Links, log: &mut ChangeLog) -> bool {
        let mut tiles = std::mem::take(&mut self.dirty_tiles);
        let link_ends = std::mem::take(&mut self.dirty_links);
        if tiles.is_empty() && link_ends.is_empty() {
            return false;
        }
        tiles.retain(|&it| self.shape.node(it).is_some());
        self.update_sights(&tiles);
        tiles.sort_unstable();
        tiles.dedup();
        for derivation in &mut self.derivations {
            derivation.note_edits(&tiles, &link_ends);
        }
        let mut has_changed = false;
        for profile in self.built_profiles() {
            has_changed |= self.edit_graph(profile, &tiles, &link_ends, links, log);
        }
        has_changed
    }

    /// Updates one graph: the links with these ends, and everything that depends on these tiles of the terrain. Returns whether
    /// anything changed.
    pub(super) fn edit_graph(
        &mut self,
        profile: usize,
        tiles: &[Pos],
        link_ends: &[(Pos, Pos)],
        links: &Links,
        log: &mut ChangeLog,
    ) -> bool {
        let (map, mut has_changed) = (self.id, false);
        for (at, data, walk_data) in self.derived_tiles(tiles, profile) {
            for edit in self.navigator(profile).grid().edits_towards(at, &data) {
                has_changed |= self.apply(edit, profile, log);
            }
            if let Some((node, navigator)) = self.shape.node(at).zip(self.navigator_mut(profile)) {
                navigator.set_walk_data(node, walk_data);
                navigator.set_cheap_landing(
                    node,
                    links.lands_cheaply(Place { map, tile: at }, data.cost),
                );
            }
        }
        for &ends in self.refresh_leaps(tiles, profile).iter().chain(link_ends) {
            let leaps = self.graph(profile).and_then(|it| it.leaps.as_ref());
            has_changed |= self.apply(self.link_edit(ends, profile, links, leaps), profile, log);
        }
        has_changed
    }

    pub(super) fn update_sights(&mut self, tiles: &[Pos]) {
        let mut has_changed = false;
        for profile in 0..self.sights.len() {
            for &at in tiles {
                let occluder = self.occluder(at, profile);
                has_changed |= self.sights[profile].set(at, occluder);
            }
        }
        if has_changed {
            self.sights_revision = Revision::next();
        }
    }

    pub(super) fn apply(&mut self, edit: Edit, profile: usize, log: &mut ChangeLog) -> bool {
        let applied = self
            .navigator_mut(profile)
            .and_then(|it| it.apply_tracked(edit).ok());
        let (cells, may_join) = applied.unwrap_or_default();
        for cell in &cells {
            let place = Place {
                map: self.id,
                tile: self.shape.pos(cell.node),
            };
            let mut record = |effect, swing| {
                log.flapping.record(place, profile, swing);
                log.record(Change {
                    place,
                    node: cell.node,
                    profile,
                    effect,
                    may_join,
                });
            };
            let is_shut = cell.closed() || !(cell.after.walls - cell.before.walls).is_empty();
            if cell.worsened() || cell.closed() {
                record(
                    Effect::Dearer,
                    if is_shut {
                        Swing::Blocked
                    } else {
                        Swing::Raised
                    },
                );
            }
            if cell.improved() || cell.opened() {
                record(Effect::Cheaper, Swing::Opened);
            }
        }
        if matches!(edit, Edit::Walls(..)) {
            self.walls_revision = Revision::next();
        }
        !cells.is_empty()
    }
}
