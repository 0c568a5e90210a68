//! Every map, the links between tiles, and the log of what has changed.
//!
//! The engine layer writes in the terrain, obstacles and links, and then commits each map. A commit turns them into a graph for
//! each profile, and records the differences in the single [`ChangeLog`]. Routes, fields and paused searches read that log to
//! learn what has changed.

mod atlas;
mod error;
mod flapping;
mod floors;
mod fog;
mod geometry;
mod graph;
mod heights;
mod link;
mod link_ends;
mod linking;
mod log;
mod map;
mod moves;
mod network;
mod obstacle;
mod openings;
mod path;
mod projection;
mod stride;
mod terrain;
mod usage;

use smallvec::SmallVec;

pub(crate) use atlas::Terrain;
pub use error::NavError;
pub(crate) use flapping::Flap;
pub(crate) use flapping::Flapping;
pub(crate) use fog::Explored;
pub(crate) use geometry::Geometry;
pub(crate) use graph::{DiscSize, MAX_SIZE, ProfileGraph, ProfileId, ProfileSpec};
pub(crate) use heights::Climbing;
pub(crate) use link::Link;
use link::Links;
pub(crate) use log::{Area, Change, ChangeLog, Cursor, Effect};
pub(crate) use map::{GraphView, Map, MapSpec, Reshaping, SideGraph, SightStamp};
pub(crate) use moves::{Move, barrier_of};
pub(crate) use obstacle::Obstacle;
pub(crate) use openings::Opening;
pub(crate) use path::{Condition, Path, Waymark};
pub(crate) use projection::Projection;
pub(crate) use stride::{EDGE, LEAST_ALLOWANCE, Stride};
pub(crate) use terrain::{Ground, Tile, Tolls};

pub(crate) use usage::Usage;

pub(crate) use crate::grid::{Id, IdMap, Place};
use crate::search::{Navigator, QUIET_CALLS};

/// Runs tasks to completion, on any threads and in any order.
pub(crate) type Executor = fn(&mut [&mut (dyn FnMut() + Send)]);

/// Each map, or the reason why it has no graph.
type Maps = IdMap<Result<Map, NavError>>;

#[derive(Debug, Default)]
pub(crate) struct World {
    maps: Maps,
    links: Links,
    linkage: network::Linkage,
    pending: linking::Pending,
    pub log: ChangeLog,
    /// Increases whenever a map is added, removed or moved, since a world position may then lie on a different tile.
    placements: u64,
    /// The changes that commits have made to chunked worlds, and that agents and crowds have not applied yet.
    pub reshapings: Vec<Reshaping>,
    /// The maps whose indexes may need work, each with the number of consecutive calls in which it needed none. A map must be
    /// added here whenever its graphs change.
    unsettled: IdMap<u32>,
    /// Rotates which of those maps' graphs is maintained first. It is reset whenever no graph needs work.
    turn: usize,
}

impl World {
    /// Starts a map anew with no tiles, or records why it can have no graph.
    pub fn define(&mut self, id: Id, map: Result<(MapSpec, Geometry), NavError>) {
        let old = self
            .maps
            .insert(id, Err(NavError::MapNotReady))
            .and_then(Result::ok);
        let new = map.map(|(spec, geometry)| Map::new(id, spec, geometry, old));
        self.maps.insert(id, new);
        self.note_rebuilt(id);
    }

    /// Forgets each map for which `keep` is false.
    pub fn retain_maps(&mut self, keep: impl Fn(Id) -> bool) {
        for (id, _) in Vec::from_iter(self.maps.extract_if(.., |&id, _| !keep(id))) {
            self.note_rebuilt(id);
            self.unsettled.shift_remove(&id);
        }
        if self.unsettled.is_empty() {
            self.turn = 0;
        }
    }

    fn note_rebuilt(&mut self, map: Id) {
        self.placements += 1;
        self.unsettled.insert(map, 0);
        self.log.record(Change::rebuilt(map));
        let storey = self.pending.storeys.get(&map).copied().unwrap_or_default();
        self.pending.maps.extend(
            [Some(map), storey.below, storey.above]
                .into_iter()
                .flatten(),
        );
        if let Some(map) = self.map_mut(map) {
            map.ends.openings.changes = Vec::new();
        }
    }

    /// Says which maps lie one above another. Each stack has a name, and lists its floors from the bottom up.
    pub fn set_stacks<'a>(&mut self, stacks: impl Iterator<Item = (Id, &'a [Id])>) {
        let mut storeys = IdMap::default();
        for (stack, floors) in stacks {
            for (nth, &map) in floors.iter().enumerate() {
                let (below, above) = (
                    nth.checked_sub(1).map(|it| floors[it]),
                    floors.get(nth + 1).copied(),
                );
                storeys.insert(
                    map,
                    link_ends::Storey {
                        below,
                        above,
                        stack,
                    },
                );
            }
        }
        let old = std::mem::replace(&mut self.pending.storeys, storeys);
        let maps = old.keys().chain(self.pending.storeys.keys());
        self.pending
            .maps
            .extend(maps.filter(|&it| old.get(it) != self.pending.storeys.get(it)));
    }

    /// Updates the links between maps after the latest commits. Call this after every batch of commits.
    pub fn settle_links(&mut self) {
        linking::settle(self);
    }

    /// The maps that a route may leave or come to.
    pub fn linked_maps(&self) -> &[Id] {
        &self.linkage.maps
    }

    /// Says where a map now lies.
    pub fn place(&mut self, id: Id, geometry: Geometry) {
        if let Some(map) = self.map_mut(id)
            && map.place(geometry)
        {
            self.placements += 1;
        }
    }

    pub fn placements(&self) -> u64 {
        self.placements
    }

    /// Gives every map the graphs and indexes for the profiles that are in use, and drops the others. Builds graphs for about
    /// `budget` units of work, and returns the work done.
    pub fn provide_for(&mut self, usage: &mut Usage, budget: u64) -> u64 {
        let (is_new_match, mut work) = (usage.begin_plan(), 0);
        if is_new_match {
            self.linkage
                .networks
                .retain(|it, _| *it == ProfileId::default());
        }
        if is_new_match || !self.pending.used.iter().eq(usage.profiles()) {
            self.pending.used = usage.profiles().cloned().collect();
            self.pending.has_other_graphs = true;
        }
        let mut new_graphs = Vec::new();
        for (&id, map) in &mut self.maps {
            let Ok(map) = map else { continue };
            if is_new_match {
                map.set_uses(std::iter::empty());
            }
            if map.set_uses(usage.profiles()) {
                self.unsettled.insert(id, 0);
            }
            let left = budget.saturating_sub(work);
            let (done, finished) = map.derive_graphs(&self.links, &mut self.log, left);
            work += done;
            for profile in finished {
                self.placements += 1;
                self.unsettled.insert(id, 0);
                new_graphs.push((id, profile));
            }
        }
        for (id, profile) in new_graphs {
            // Agents of that size on other maps can now be routed over this one.
            linking::log_link_ends(self, id, Some(profile), Effect::Cheaper);
            self.pending.has_other_graphs = true;
        }
        self.settle_links();
        work
    }

    /// Brings a map's graphs up to date with its tiles, or drops them if it has no ground to stand
    /// on. Returns whether they have changed.
    pub fn commit(&mut self, id: Id, has_ground: bool) -> bool {
        let Some(Ok(map)) = self.maps.get_mut(&id) else {
            return false;
        };
        let was_built = map.is_built();
        let has_ground = has_ground && map.has_tiles();
        let reshaping = map.commit_loading(&self.links, &mut self.log);
        self.reshapings.extend(reshaping);
        self.pending.has_streamed |= reshaping.is_some() && map.is_linked();
        self.pending
            .openings
            .extend((!map.ends.openings.changes.is_empty()).then_some(id));
        match (map.is_built(), has_ground) {
            (true, true) => {
                let has_changed =
                    map.apply_edits(&self.links, &mut self.log) || reshaping.is_some();
                self.unsettled.extend(has_changed.then_some((id, 0)));
                if !map.rebuild_fogged(&self.links) {
                    return has_changed;
                }
            }
            (false, true) => map.build(&self.links),
            (_, false) if was_built => map.drop_graphs(),
            (_, false) => return false,
        }
        self.note_rebuilt(id);
        true
    }

    /// Replaces the `old` links with the `new` links. A link within one map takes effect at that map's next commit.
    pub fn update_links(&mut self, old: Vec<Link>, new: Vec<Link>) {
        for (link, effect) in self.links.update(old, new) {
            for end in [link.from, link.to] {
                match self.maps.get_mut(&end.map) {
                    Some(Ok(map)) if link.leaves_map() => {
                        map.log_spawned_link(end.tile, effect, &mut self.log);
                        if end == link.to {
                            map.note_landing(end.tile);
                        }
                        self.pending.maps.insert(end.map);
                    }
                    Some(Ok(map)) => map.note_link(link.from.tile, link.to.tile),
                    _ => {}
                }
            }
        }
    }

    /// The links that start on a map and that a profile may take.
    pub fn links_from<'a>(
        &'a self,
        map: Id,
        profile: &'a ProfileId,
    ) -> impl Iterator<Item = &'a Link> + Clone {
        self.links.from(map, &profile.name)
    }

    /// The plane of a map. That is XY until the map is ready.
    pub fn projection(&self, map: Id) -> Projection {
        self.map(map)
            .map_or(Projection::XY, |it| it.geometry.projection)
    }

    #[inline]
    pub fn map(&self, id: Id) -> Result<&Map, NavError> {
        let map = self.maps.get(&id).ok_or(NavError::MapNotReady)?;
        map.as_ref().map_err(|&reason| reason)
    }

    pub fn map_mut(&mut self, id: Id) -> Option<&mut Map> {
        self.maps.get_mut(&id)?.as_mut().ok()
    }

    /// Every map, in the order in which they were first defined.
    pub fn maps_mut(&mut self) -> impl Iterator<Item = (Id, &mut Map)> {
        (self.maps.iter_mut()).filter_map(|(&id, map)| Some((id, map.as_mut().ok()?)))
    }

    /// A map as one profile sees it.
    #[inline(always)]
    pub fn graph(&self, map: Id, profile: &ProfileId) -> Result<GraphView<'_>, NavError> {
        self.map(map)?.view(profile)
    }

    /// As [`graph`](Self::graph), for a map on which world positions can be located.
    #[inline]
    pub fn placed(&self, map: Id, profile: &ProfileId) -> Result<GraphView<'_>, NavError> {
        let graph = self.graph(map, profile)?;
        (graph.geometry.has_area().then_some(graph)).ok_or(NavError::FlatMap)
    }

    /// One navigator for each of a map's profiles, or none if the map is not ready.
    pub fn navigators(&self, map: Id) -> SmallVec<[&Navigator; 4]> {
        self.map(map)
            .into_iter()
            .flat_map(Map::navigators)
            .collect()
    }

    /// Whether any map [has depth](Map::has_depth).
    pub fn has_depth(&self) -> bool {
        self.maps.values().flatten().any(Map::has_depth)
    }

    /// Whether any profile of any map is a side view.
    pub fn has_side_view(&self) -> bool {
        (self.maps.values().flatten())
            .any(|map| map.spec.profiles.iter().any(|it| it.side.is_some()))
    }

    /// Whether any profile of any map has a fog.
    pub fn has_fog(&self) -> bool {
        (self.maps.values().flatten())
            .any(|map| map.spec.profiles.iter().any(|it| it.fog.is_some()))
    }

    /// The map that an obstacle stands on, and the obstacle.
    pub fn obstacle(&self, id: Id) -> Option<(Id, &Obstacle)> {
        (self.maps.iter()).find_map(|(&on, map)| Some((on, map.as_ref().ok()?.obstacle(id)?)))
    }

    /// Builds and repairs indexes for about `budget` units of work, and returns the work done. The graphs take turns at going
    /// first. A map is skipped if it has not been edited for a while and has nothing left to do.
    pub fn maintain(&mut self, budget: u64) -> u64 {
        self.settle_links();
        // Routes between maps depend heavily on their landmarks, so those landmarks come before each map's own indexes.
        let mut work = linking::maintain_regions(self, budget / 2);
        work += linking::maintain_landmarks(self, false, budget.saturating_sub(work) / 2);
        work += self.maintain_maps(budget.saturating_sub(work));
        work += linking::maintain_regions(self, budget.saturating_sub(work).max(1));
        work + linking::maintain_landmarks(self, false, budget.saturating_sub(work))
    }

    fn maintain_maps(&mut self, budget: u64) -> u64 {
        let mut graphs = SmallVec::<[(Id, usize); 8]>::new();
        self.unsettled.retain(|&id, idle_calls| {
            let map = self.maps.get(&id).and_then(|map| map.as_ref().ok());
            // Some work waits until a map counts as quiet.
            let map = map.filter(|_| *idle_calls <= QUIET_CALLS);
            let count = map.map_or(0, |map| map.graphs().len());
            graphs.extend((0..count).map(|profile| (id, profile)));
            *idle_calls += 1;
            count > 0
        });
        self.turn += 1;
        let first = self.turn % graphs.len().max(1);
        graphs.rotate_left(first);
        let work = graphs.iter().copied().fold(0, |work, (id, profile)| {
            let left = budget.saturating_sub(work);
            let maintain = |map: &mut Map| map.maintain(profile, left);
            let done = self.map_mut(id).map_or(0, maintain);
            if let Some(idle_calls) = self.unsettled.get_mut(&id) {
                *idle_calls = match done {
                    // A graph that got no budget may still have work to do.
                    0 if left == 0 => (*idle_calls).min(QUIET_CALLS),
                    0 => *idle_calls,
                    _ => 0,
                };
            }
            work + done
        });
        linking::follow_regions(self, graphs.iter().map(|it| it.0));
        work
    }

    /// Like [`maintain`](Self::maintain), for the graphs that only the game's questions use. Call this last, with leftover
    /// work, because the peers of a networked game may ask different questions.
    pub fn maintain_asked(&mut self, budget: u64) -> u64 {
        let work = linking::maintain_landmarks(self, true, budget);
        let maps = self.maps.values_mut().flatten();
        maps.fold(work, |work, map| {
            work + map.maintain_asked(budget.saturating_sub(work))
        })
    }
}
