//! The entities that agents choose from: their tags, their claims, and one index of them for each map.

mod index;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

pub(crate) use index::{Spot, TargetIndex, Whereabouts};
use rustc_hash::FxHashMap;

use super::claims::Claims;
use super::host::Host;
use super::pool::{Pool, Rank, Roster, Tags};
use crate::world::{Id, IdMap, World};

/// A map's index is dropped once no agent has been choosing for this many plans, which is 10 seconds of play.
const KEPT_FOR: u32 = 600;
/// A new list is compared with this many of the latest. A game hands out a few kinds of job in one frame.
const RECENT_ROSTERS: usize = 8;
/// An agent that has missed more news than this assumes that some of it matters.
pub(crate) const MAX_NEWS: usize = 4096;
/// In a pool of up to this many, any news is worth a new look, which keeps the reason for a failure up to date.
const SMALL_POOL: usize = 32;
/// So many hash look-ups take one unit of work, and asking the engine where an entity is takes so many units.
pub(super) const LOOKUPS_PER_UNIT: u64 = 8;
pub(super) const WORK_TO_LOCATE: u64 = 3;

/// How far the members of one pool have been filed.
#[derive(Clone, Copy, Debug, Default)]
struct Filing {
    next: Rank,
    /// Whether it has once come to the last member. A tag may have gained others since.
    is_ready: bool,
}

#[derive(Debug)]
struct MapTargets {
    index: TargetIndex,
    /// By the roster's address, which the `Weak` keeps from being reused.
    lists: FxHashMap<usize, (Weak<Roster>, Filing)>,
    tags: FxHashMap<Arc<str>, Filing>,
    unwanted_plans: u32,
}

/// The entities that have lately appeared, moved, gone or been freed.
#[derive(Debug, Default)]
struct News {
    ids: VecDeque<Id>,
    count: u64,
}

impl News {
    fn push(&mut self, id: Id) {
        if self.ids.len() == MAX_NEWS {
            self.ids.pop_front();
        }
        self.ids.push_back(id);
        self.count += 1;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Targets {
    pub tags: Tags,
    claims: Claims,
    maps: IdMap<MapTargets>,
    /// Newest first.
    rosters: VecDeque<Weak<Roster>>,
    news: News,
    /// The world's count of placements when the indexes last followed it.
    placements: u64,
}

impl Targets {
    /// Forgets all but the tags, which the engine sets only when they change.
    pub fn for_new_match(self) -> Self {
        Self {
            tags: self.tags,
            ..Self::default()
        }
    }

    #[inline]
    pub fn claimant(&self, target: Id) -> Option<Id> {
        self.claims.claimant(target)
    }

    /// Frees an agent's claim, and claims `target` for it. Returns false if another agent has that.
    pub fn claim(&mut self, agent: Id, target: Option<Id>) -> bool {
        if let Some(freed) = self.claims.of(agent).filter(|&old| Some(old) != target) {
            self.news.push(freed);
        }
        self.claims.set(agent, target)
    }

    /// Replaces a roster with an equal one that other agents already have, so that its members are filed only once.
    pub fn share(&mut self, roster: &mut Arc<Roster>) {
        let known = self.rosters.iter().enumerate().find_map(|(nth, it)| {
            let known = it.upgrade().filter(|known| known == roster)?;
            Some((nth, known))
        });
        if let Some((nth, known)) = known {
            self.rosters.remove(nth);
            *roster = known;
        }
        self.rosters.push_front(Arc::downgrade(roster));
        self.rosters.truncate(RECENT_ROSTERS);
    }

    /// Whether the engine needs to report the entities that move.
    pub fn has_index(&self) -> bool {
        !self.maps.is_empty()
    }

    /// Notes that an entity may have moved, come or gone. It need not be a target.
    #[inline]
    pub fn note_moved(&mut self, id: Id) {
        (self.maps.values_mut()).for_each(|it| it.index.note_moved(id));
    }

    /// Starts a plan. It takes the same time however many targets there are, unless a map has moved.
    pub fn follow(&mut self, world: &World, host: &dyn Host) {
        let have_maps_moved = self.placements != world.placements();
        self.placements = world.placements();
        self.maps.retain(|_, targets| {
            targets.unwanted_plans += 1;
            targets.unwanted_plans <= KEPT_FOR
        });
        for MapTargets { index, lists, .. } in self.maps.values_mut() {
            lists.retain(|_, (roster, _)| roster.strong_count() > 0);
            if have_maps_moved {
                index.note_all_moved();
            }
            index.recheck(world, host, |id| self.news.push(id));
        }
    }

    /// Brings a map's index up to date for an agent that is choosing from a pool. It files new members for about `budget`
    /// units of work, and returns how many it did. Following the entities that the game has moved is not counted, because the
    /// peers of a networked game may write to different transforms.
    pub fn file(
        &mut self,
        (pool, map): (&Pool, Id),
        (world, host): (&World, &dyn Host),
        budget: u64,
    ) -> u64 {
        let targets = self.maps.entry(map).or_insert_with(|| MapTargets {
            index: TargetIndex::new(map),
            lists: FxHashMap::default(),
            tags: FxHashMap::default(),
            unwanted_plans: 0,
        });
        targets.unwanted_plans = 0;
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
        for (nth, (rank, id)) in self.tags.members(pool).from(filing.next).enumerate() {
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
    pub fn index(&self, pool: &Pool, map: Id) -> Option<&TargetIndex> {
        let targets = self.maps.get(&map)?;
        let filing = match pool {
            Pool::Listed(roster) => &targets.lists.get(&Arc::as_ptr(roster).addr())?.1,
            Pool::Tagged(name) => targets.tags.get(name)?,
        };
        filing.is_ready.then_some(&targets.index)
    }

    /// Whether an entity that a search has chosen is still where the index has it. If not, the index is corrected.
    pub fn confirm(&mut self, id: Id, map: Id, world: &World, host: &dyn Host) -> bool {
        let Some(MapTargets { index, .. }) = self.maps.get_mut(&map) else {
            return false;
        };
        if index.file(id, world, host) {
            self.news.push(id);
            return false;
        }
        index.spot(id).is_some()
    }

    /// How much news there has ever been.
    pub fn news_count(&self) -> u64 {
        self.news.count
    }

    /// Whether a member of a pool has become available or has moved, since there had been so much news. With `claims`,
    /// members that are claimed do not count.
    pub fn has_news(&self, (pool, map): (&Pool, Id), claims: bool, since: u64) -> bool {
        let (members, ids) = (self.tags.members(pool), &self.news.ids);
        let first = ids.len().checked_sub((self.news.count - since) as usize);
        let (Some(first), Some(index)) = (first, self.index(pool, map)) else {
            return true;
        };
        let is_available =
            |id| index.spot(id).is_some() && !(claims && self.claimant(id).is_some());
        let has_gone = |id| members.len() <= SMALL_POOL && index.spot(id).is_none();
        (ids.range(first..))
            .any(|&id| members.rank(id).is_some() && (is_available(id) || has_gone(id)))
    }
}
