//! The indexes of all the linked maps together, for one profile: their regions and their landmarks.

use std::collections::BTreeMap;

use super::{Change, ChangeLog, Cursor, Effect, GraphView, ProfileId};
use crate::grid::{CellIndex, Id, IdMap, Revision, block_corner};
use crate::search::{Atlas, Landmarks, LinkedRegions, Navigator};

/// What was last seen of a map's regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct RegionStamp {
    joins: u64,
    splits: u64,
    is_certain: bool,
}

impl RegionStamp {
    fn of(navigator: &Navigator) -> Self {
        let regions = navigator.regions();
        Self {
            joins: regions.joins,
            splits: regions.splits,
            is_certain: navigator.has_certain_regions(),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Network {
    /// The linked maps that have a graph for the profile.
    members: IdMap<RegionStamp>,
    pub regions: LinkedRegions,
    /// `None` until agents or questions need landmarks.
    pub landmarks: Option<Landmarks>,
    /// As [`Atlas::grain`].
    pub grain: u32,
    /// Whether agents are routed over this network.
    pub is_routed: bool,
    pub calls_since_edit: u32,
}

impl Network {
    pub fn has_members<'a>(&self, graphs: impl Iterator<Item = GraphView<'a>>) -> bool {
        self.members.keys().copied().eq(graphs.map(|it| it.map))
    }

    /// Starts over on these graphs.
    pub fn reset<'a>(&mut self, graphs: impl Iterator<Item = GraphView<'a>>) {
        *self = Self {
            is_routed: self.is_routed,
            ..Self::default()
        };
        for graph in graphs {
            self.members
                .insert(graph.map, RegionStamp::of(graph.navigator));
            self.note_all_blocks(graph);
        }
    }

    fn note_all_blocks(&mut self, graph: GraphView) {
        let corners = graph.owner.ends.corners(graph.mobility());
        corners
            .into_iter()
            .for_each(|corner| self.regions.note_block(graph.map, corner));
    }

    /// Applies a change to the graph of one of the network's maps.
    pub fn absorb(&mut self, atlas: &impl Atlas, graph: GraphView, change: &Change) {
        let at = graph.grid().layout().to_lattice(change.place.tile);
        let is_link_end = atlas
            .link_ends(graph.map, block_corner(at))
            .contains(CellIndex::at(at));
        // A cell that has just lost its last link is no longer a link end.
        if is_link_end
            || (change.effect == Effect::Dearer
                && self
                    .regions
                    .has_witness(graph.map, block_corner(at), change.node))
        {
            self.regions.note_block(graph.map, block_corner(at));
        }
        if let Some(landmarks) = &mut self.landmarks {
            // A link's price for the landmarks falls when the tile that it lands on gets more expensive.
            landmarks.note(
                graph.grid(),
                graph.vertex(change.node),
                is_link_end || change.effect == Effect::Cheaper,
            );
        }
        self.calls_since_edit = 0;
    }

    /// Takes note of the regions that have been joined or split on one of its maps.
    pub fn follow_regions(&mut self, graph: GraphView) {
        let now = RegionStamp::of(graph.navigator);
        let Some(then) = self
            .members
            .get_mut(&graph.map)
            .map(|it| std::mem::replace(it, now))
        else {
            return;
        };
        if then.splits != now.splits {
            self.note_all_blocks(graph);
        }
        if then != now {
            self.regions.note_regions();
        }
    }
}

/// What the world keeps for its linked maps.
#[derive(Debug)]
pub(super) struct Linkage {
    /// In the order in which they were first defined.
    pub maps: Vec<Id>,
    pub networks: BTreeMap<ProfileId<'static>, Network>,
    /// The changes that the networks have taken in.
    pub read: Cursor,
    pub revision: Revision,
    /// Changes whenever a cell of a linked map may have become another tile.
    pub numbering: Revision,
}

impl Default for Linkage {
    fn default() -> Self {
        Self {
            maps: Vec::new(),
            networks: BTreeMap::new(),
            read: Cursor::default(),
            revision: Revision::next(),
            numbering: Revision::next(),
        }
    }
}

impl Linkage {
    /// A token that changes with every edit to a linked map.
    pub fn revision(&self, log: &ChangeLog) -> Revision {
        if self.read == log.head() {
            self.revision
        } else {
            Revision::next()
        }
    }

    /// A profile's network, if it is up to date with every edit.
    #[inline]
    pub fn network<'a>(&'a self, profile: &ProfileId<'a>, log: &ChangeLog) -> Option<&'a Network> {
        let networks: &BTreeMap<ProfileId<'a>, Network> = &self.networks;
        (self.read == log.head()).then(|| networks.get(profile))?
    }
}
