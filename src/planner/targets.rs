//! The entities that agents choose from: their tags, their claims, and where they are.

mod index;
mod indexes;
mod landings;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub(crate) use index::{IndexKey, Spot, TargetIndex, Whereabouts};
pub(crate) use indexes::{Indexes, MAX_NEWS};
pub(super) use indexes::{LOOKUPS_PER_UNIT, WORK_TO_LOCATE};

use landings::Landings;

use super::claims::Claims;
use super::pool::{Pool, Rank, Roster, Tags};
use crate::grid::Revision;
use crate::world::Id;

/// A new list is compared with this many recent lists. A game hands out only a few kinds of job in one frame.
const RECENT_ROSTERS: usize = 8;
/// A pool of up to this many members is so quick to search that any change to it is worth a new search.
pub(super) const SMALL_POOL: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolStamp {
    index: Revision,
    news: u64,
    version: Option<Rank>,
}

#[derive(Debug, Default)]
pub(crate) struct Targets {
    pub tags: Tags,
    claims: Claims,
    /// The indexes that agents share.
    pub indexes: Indexes,
    pub landings: Landings,
    /// Immediate questions have their own indexes, so a question on one peer of a networked game does not affect that peer's
    /// agents.
    asked: Mutex<Indexes>,
    /// Newest first.
    rosters: VecDeque<Weak<Roster>>,
}

impl Targets {
    /// Forgets everything except the tags, because the engine sets the tags only when they change.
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

    /// Releases an agent's claim, and claims `target` for it. Returns false if another agent has claimed `target`.
    pub fn claim(&mut self, agent: Id, target: Option<Id>) -> bool {
        if let Some(freed) = self.claims.of(agent).filter(|&old| Some(old) != target) {
            self.indexes.news.push(freed);
        }
        self.claims.set(agent, target)
    }

    /// Interns a list: if other agents already have an equal roster, `roster` is pointed at theirs. The members are then filed only once.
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

    /// The indexes for questions that are answered at once.
    pub fn asked(&self) -> MutexGuard<'_, Indexes> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that an entity may have moved, come or gone. It need not be a target.
    #[inline]
    pub fn note_moved(&mut self, id: Id) {
        self.indexes.note_moved(id);
        (self.asked.get_mut().unwrap_or_else(PoisonError::into_inner)).note_moved(id);
    }

    /// A stamp of a pool's present state, for [`has_changed`](Self::has_changed). `None` if its members have not been filed.
    pub fn stamp(&self, pool: &Pool, key: IndexKey) -> Option<PoolStamp> {
        Some(PoolStamp {
            index: self.indexes.get(pool, key)?.revision,
            news: self.indexes.news.count(),
            version: self.tags.members(pool).version(),
        })
    }

    /// Whether any member of a pool has come, gone or moved between two stamps, the second of which is up to date.
    pub fn has_changed(&self, pool: &Pool, [then, now]: [PoolStamp; 2]) -> bool {
        let members = self.tags.members(pool);
        let is_member = |id| members.rank(id).is_some();
        (then.index, then.version) != (now.index, now.version)
            || (self.indexes.news.since(then.news)).is_none_or(|mut it| it.any(is_member))
    }

    /// Whether a member of a pool has become available or has moved, since the news cursor `since`. With `claims`,
    /// members that are claimed do not count.
    pub fn has_news(&self, (pool, key): (&Pool, IndexKey), claims: bool, since: u64) -> bool {
        let (members, news) = (self.tags.members(pool), self.indexes.news.since(since));
        let (Some(mut news), Some(index)) = (news, self.indexes.get(pool, key)) else {
            return true;
        };
        let is_available = |id| index.has(id) && !(claims && self.claimant(id).is_some());
        let has_gone = |id| members.len() <= SMALL_POOL && !index.has(id);
        news.any(|id| members.rank(id).is_some() && (is_available(id) || has_gone(id)))
    }
}
