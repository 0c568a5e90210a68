//! The index of each map, and how far each pool has been filed in it.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::index::{IndexKey, TargetIndex};
use crate::planner::host::Host;
use crate::planner::pool::{Pool, Rank, Roster, Tags};
use crate::world::{Id, World};

/// A map's index is dropped once nobody has chosen from it for this many frames, which is 10 seconds of play.
const KEPT_FOR: u32 = 600;
/// An agent that has missed more news than this assumes that some of it matters.
pub(crate) const MAX_NEWS: usize = 4096;
/// `LOOKUPS_PER_UNIT` hash look-ups take one unit of work. Asking the engine where an entity is takes `WORK_TO_LOCATE` units.
pub(in crate::planner) const LOOKUPS_PER_UNIT: u64 = 4;
pub(in crate::planner) const WORK_TO_LOCATE: u64 = 3;

/// How far the members of one pool have been filed.
#[derive(Clone, Copy, Debug, Default)]
struct Filing {
    next: Rank,
    /// Whether filing has reached the last member at least once. A tag may have gained more members since.
    is_ready: bool,
}

#[derive(Debug)]
struct MapTargets {
    index: TargetIndex,
    /// Keyed by the roster's address. The `Weak` keeps that address from being reused.
    lists: FxHashMap<usize, (Weak<Roster>, Filing)>,
    tags: FxHashMap<Arc<str>, Filing>,
    unwanted_frames: u32,
}

/// The entities that have lately appeared, moved, gone or been freed.
#[derive(Debug, Default)]
pub(crate) struct News {
    ids: VecDeque<Id>,
    count: u64,
}

impl News {
    /// How many entities have ever been reported. It serves as a cursor.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The entities that have been reported since the cursor `count`. `None` if the oldest of them have been dropped.
    pub(super) fn since(&self, count: u64) -> Option<impl Iterator<Item = Id>> {
        let first = self.ids.len().checked_sub((self.count - count) as usize)?;
        Some(self.ids.range(first..).copied())
    }

    pub(super) fn push(&mut self, id: Id) {
        if self.ids.len() == MAX_NEWS {
            self.ids.pop_front();
        }
        self.ids.push_back(id);
        self.count += 1;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Indexes {
    maps: IndexMap<IndexKey, MapTargets, FxBuildHasher>,
    pub news: News,
    /// The world's count of placements when the indexes last followed it.
    placements: u64,
}

impl Indexes {
    pub fn is_empty(&self) -> bool {
        self.maps.is_empty()
    }

    /// Notes that an entity may have moved, come or gone. It need not be a target.
    #[inline]
    pub fn note_moved(&mut self, id: Id) {
        (self.maps.values_mut()).for_each(|it| it.index.note_moved(id));
    }

    /// All entities are on other tiles once their map has moved.
    fn note_placements(&mut self, world: &World) {
        if std::mem::replace(&mut self.placements, world.placements()) != self.placements {
            (self.maps.values_mut()).for_each(|it| it.index.note_all_moved());
        }
    }

    /// Call this once a frame. Its time does not depend on the number of targets, unless a map has moved.
    pub fn follow(&mut self, world: &World, host: &dyn Host) {
        self.note_placements(world);
        self.maps.retain(|_, targets| {
            targets.unwanted_frames += 1;
            targets.unwanted_frames <= KEPT_FOR
        });
        for MapTargets { index, lists, .. } in self.maps.values_mut() {
            lists.retain(|_, (roster, _)| roster.strong_count() > 0);
            index.recheck(world, host, |id| self.news.push(id));
        }
    }

    /// Files the entities that may have moved.
    pub fn catch_up(&mut self, world: &World, host: &dyn Host) {
        for MapTargets { index, .. } in self.maps.values_mut() {
            index.catch_up(world, host, |id| self.news.push(id));
        }
    }

    /// Brings a map's index up to date for a choice from a pool. Files new members for about `budget` units of work, and
    /// returns the work done. Following the entities that the game has moved is not counted as work, because the peers of a
    /// networked game may write to different transforms.
    pub fn file(
        &mut self,
        (pool, tags): (&Pool, &Tags),
        key: IndexKey,
        (world, host): (&World, &dyn Host),
        budget: u64,
    ) -> u64 {
        self.note_placements(world);
        let targets = self.maps.entry(key).or_insert_with(|| MapTargets {
            index: TargetIndex::new(key),
            lists: FxHashMap::default(),
            tags: FxHashMap::default(),
            unwanted_frames: 0,
        });
        targets.unwanted_frames = 0;
        let (index, mut lookups) = (&mut targets.index, 0);
        index.catch_up(world, host, |id| self.news.push(id));
        let filing = match pool {
            Pool::Tagged(name) => targets.tags.entry(name.clone()).or_default(),
            Pool::Listed(roster) => {
                let entry = targets.lists.entry(Arc::as_ptr(roster).addr());
                let (_, filing) = entry.or_insert((Arc::downgrade(roster), Filing::default()));
                if filing.next == 0 && budget > 0 {
                    lookups += roster.ranks().len() as u64;
                }
                filing
            }
        };
        for (nth, (rank, id)) in tags.members(pool).from(filing.next).enumerate() {
            if budget == 0 || (nth > 0 && lookups / LOOKUPS_PER_UNIT >= budget) {
                return lookups / LOOKUPS_PER_UNIT;
            }
            lookups += 1;
            if index.get(id).is_none() && host.exists(id) {
                index.file(id, world, host);
                lookups += WORK_TO_LOCATE * LOOKUPS_PER_UNIT;
            }
            if filing.is_ready {
                self.news.push(id);
            }
            filing.next = rank + 1;
        }
        filing.is_ready = true;
        lookups / LOOKUPS_PER_UNIT
    }

    /// A map's index, if the members of a pool have been filed in it.
    pub fn get(&self, pool: &Pool, key: IndexKey) -> Option<&TargetIndex> {
        let targets = self.maps.get(&key)?;
        let filing = match pool {
            Pool::Listed(roster) => &targets.lists.get(&Arc::as_ptr(roster).addr())?.1,
            Pool::Tagged(name) => targets.tags.get(name)?,
        };
        filing.is_ready.then_some(&targets.index)
    }

    /// Whether an entity that a search has chosen is still where the index has it. If not, the index is corrected.
    pub fn confirm(&mut self, id: Id, key: IndexKey, world: &World, host: &dyn Host) -> bool {
        let Some(MapTargets { index, .. }) = self.maps.get_mut(&key) else {
            return false;
        };
        if index.file(id, world, host) {
            self.news.push(id);
            return false;
        }
        index.has(id)
    }
}
