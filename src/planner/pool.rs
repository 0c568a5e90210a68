//! The sets of entities from which agents choose a target.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::world::Id;

/// If two members are equally near, the member with the lower rank is chosen.
pub(crate) type Rank = u64;

/// Names a set of entities.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pool {
    Listed(Arc<Roster>),
    /// The entities that have this tag now.
    Tagged(Arc<str>),
}

/// A fixed list. A member's rank is its index.
#[derive(Debug)]
pub(crate) struct Roster {
    pub ids: Vec<Id>,
    /// Each member's rank, computed when first needed. Agents with equal lists share one roster.
    ranks: OnceLock<FxHashMap<Id, u32>>,
}

impl Roster {
    pub fn new(ids: Vec<Id>) -> Self {
        let ranks = OnceLock::new();
        Self { ids, ranks }
    }

    pub(super) fn ranks(&self) -> &FxHashMap<Id, u32> {
        // Iterate in reverse, so that an entity that is listed twice keeps its first index.
        let indices = self.ids.iter().enumerate().rev();
        (self.ranks).get_or_init(|| indices.map(|(nth, &id)| (id, nth as u32)).collect())
    }
}

impl PartialEq for Roster {
    fn eq(&self, other: &Self) -> bool {
        self.ids == other.ids
    }
}

/// With `Eq`, two `Arc`s of the same roster compare equal by pointer, without comparing the lists.
impl Eq for Roster {}

/// The entities that have one tag, ranked in the order in which they got the tag.
#[derive(Debug, Default)]
pub(crate) struct Tagged {
    by_rank: BTreeMap<Rank, Id>,
    ranks: FxHashMap<Id, Rank>,
    /// The value of the rank counter when a member was last added or removed.
    version: Rank,
}

/// Which entities have which tags.
#[derive(Debug, Default)]
pub(crate) struct Tags {
    by_name: FxHashMap<Arc<str>, Tagged>,
    by_entity: FxHashMap<Id, SmallVec<[Arc<str>; 1]>>,
    next_rank: Rank,
}

impl Tags {
    /// Replaces an entity's tags. It keeps its rank under a tag that it already has.
    pub fn set(&mut self, id: Id, names: SmallVec<[Arc<str>; 1]>) {
        for old in self.by_entity.remove(&id).unwrap_or_default() {
            if !names.contains(&old)
                && let Some(tagged) = self.by_name.get_mut(&old)
                && let Some(rank) = tagged.ranks.remove(&id)
            {
                tagged.by_rank.remove(&rank);
                tagged.version = self.next_rank;
                if tagged.ranks.is_empty() {
                    self.by_name.remove(&old);
                }
            }
        }
        for name in &names {
            let tagged = self.by_name.entry(name.clone()).or_default();
            let rank = *tagged.ranks.entry(id).or_insert(self.next_rank);
            tagged.by_rank.insert(rank, id);
            tagged.version = self.next_rank;
        }
        self.next_rank += 1;
        if !names.is_empty() {
            self.by_entity.insert(id, names);
        }
    }

    pub fn members<'a>(&'a self, pool: &'a Pool) -> Members<'a> {
        match pool {
            Pool::Listed(roster) => Members::Listed(roster),
            Pool::Tagged(name) => Members::Tagged(self.by_name.get(name)),
        }
    }
}

/// The entities that are in a pool now. Some may have been despawned.
#[derive(Clone, Copy)]
pub(crate) enum Members<'a> {
    Listed(&'a Roster),
    Tagged(Option<&'a Tagged>),
}

impl<'a> Members<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Listed(roster) => roster.ids.len(),
            Self::Tagged(tagged) => tagged.map_or(0, |it| it.ranks.len()),
        }
    }

    /// A value that changes whenever a member is added or removed.
    pub fn version(self) -> Option<Rank> {
        match self {
            Self::Listed(_) => None,
            Self::Tagged(tagged) => Some(tagged?.version),
        }
    }

    /// `None` if the entity is not a member.
    #[inline]
    pub fn rank(self, id: Id) -> Option<Rank> {
        match self {
            Self::Listed(roster) => roster.ranks().get(&id).map(|&it| it.into()),
            Self::Tagged(tagged) => tagged?.ranks.get(&id).copied(),
        }
    }

    /// The members from one rank on, in order.
    pub fn from(self, first: Rank) -> impl Iterator<Item = (Rank, Id)> + 'a {
        let (listed, tagged) = match self {
            Self::Listed(roster) => (roster.ids.get(first as usize..), None),
            Self::Tagged(tagged) => (None, tagged),
        };
        let listed = (first..).zip(listed.unwrap_or_default().iter().copied());
        let tagged = tagged
            .into_iter()
            .flat_map(move |it| it.by_rank.range(first..));
        listed.chain(tagged.map(|(&rank, &id)| (rank, id)))
    }

    /// The index by which the game knows a member. The members of a tag have none.
    pub fn index(self, rank: Rank) -> usize {
        match self {
            Self::Listed(_) => rank as usize,
            Self::Tagged(_) => 0,
        }
    }
}
