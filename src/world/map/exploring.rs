//! Lifting a map's fogs, and finding where they still lie.

use std::collections::BTreeSet;

use super::{GraphView, Map};
use crate::grid::{Pos, Revision};
use crate::world::Explored;
use crate::world::fog::Fog;

/// Editing one tile of a graph takes about as long as rebuilding this many tiles.
const BUILT_PER_EDIT: usize = 32;
/// A change of up to this many tiles is always made by editing, which keeps the graph's indexes and the fields on the map.
const LEAST_EDITS: usize = 2048;

impl Map {
    /// The tiles that a profile has explored, if it has a fog.
    #[inline]
    pub(super) fn explored(&self, profile: usize) -> Option<&Explored> {
        const NONE: &Explored = &Explored::NONE;
        let (name, _) = self.spec.profiles[profile].fog.as_ref()?;
        Some(self.fogs.get(name).map_or(NONE, |it| &it.explored))
    }

    /// Whether a tile is under a profile's fog.
    #[inline]
    pub(super) fn is_unexplored(&self, at: Pos, profile: usize) -> bool {
        self.explored(profile).is_some_and(|it| !it.contains(at))
    }

    /// Lifts a fog off some tiles, from the next commit.
    pub fn reveal(&mut self, fog: &str, tiles: impl IntoIterator<Item = Pos>) {
        let fog = self.fogs.entry(fog.to_owned()).or_default();
        let new = tiles.into_iter().filter(|&at| fog.reveal(&self.shape, at));
        (self.dirty_tiles).extend(new.filter(|&at| self.shape.node(at).is_some()));
    }

    /// Makes a fog cover every tile except these, from the next commit.
    pub fn set_explored(&mut self, name: &str, explored: &Explored) {
        let fog = self.fogs.entry(name.to_owned()).or_default();
        if fog.explored == *explored {
            return;
        }
        let (lifted, fallen) = (
            explored.count_beyond(&fog.explored),
            fog.explored.count_beyond(explored),
        );
        if fallen > 0 {
            self.fogs_fallen = Revision::next();
        }
        if lifted + fallen > LEAST_EDITS.max(self.shape.len() / BUILT_PER_EDIT) {
            self.replaced_fogs.push(name.to_owned());
        } else if fallen == 0 {
            let new = Vec::from_iter(explored.difference(&fog.explored));
            return self.reveal(name, new);
        } else {
            for at in explored
                .difference(&fog.explored)
                .chain(fog.explored.difference(explored))
            {
                self.dirty_tiles.extend(self.shape.node(at).map(|_| at));
                self.sights.iter_mut().for_each(|sight| sight.touch(at));
            }
        }
        *fog = Fog::new(&self.shape, explored.clone());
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

    /// Whether an agent that is placed on a tile covers any that is unexplored.
    pub fn is_in_fog(&self, tile: Pos) -> bool {
        (self.shape().node(tile)).is_some_and(|node| self.grid().is_unexplored(node))
    }

    fn fog_edge(&self) -> impl ExactSizeIterator<Item = Pos> + use<'a> {
        const NONE: &BTreeSet<Pos> = &BTreeSet::new();
        let fog = self.fog().and_then(|(name, _)| self.owner.fogs.get(name));
        fog.map_or(NONE, |it| &it.edge).iter().copied()
    }

    /// How many tiles [`frontier`](Self::frontier) has to check.
    pub fn fog_edge_len(&self) -> usize {
        self.fog_edge().len() * self.grid().footprint().span().pow(2)
    }

    /// The tiles in the fog that can be entered in one step from a tile outside the fog.
    pub fn frontier(&self) -> Vec<Pos> {
        let (grid, shape) = (self.grid(), self.shape());
        let placements = self
            .fog_edge()
            .flat_map(|tile| grid.footprint().placements(shape, tile));
        let landings = grid
            .links()
            .map(|(_, to, _)| to)
            .filter(|&to| self.is_in_fog(to));
        let is_known = |node| grid.cell(node).is_open() && !grid.is_unexplored(node);
        let is_entered = |&tile: &Pos| {
            grid.edges_to(shape.node_inside(tile))
                .any(|it| is_known(it.from))
        };
        placements.chain(landings).filter(is_entered).collect()
    }
}
