//! Links from any tile to any other, on one map or across two.

use std::sync::Arc;

use super::{Effect, Id, Place};
use crate::grid::TileCost;

/// One way over a link. Links sort by where they start and end, and then by cost.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub from: Place,
    pub to: Place,
    /// The whole cost of the crossing.
    pub cost: TileCost,
    pub id: Id,
    /// The profiles that may take it. If none is named, all may.
    pub only_for: Arc<[String]>,
}

impl Link {
    pub fn leaves_map(&self) -> bool {
        self.from.map != self.to.map
    }

    fn admits(&self, profile: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|name| name == profile)
    }
}

/// Both lists are sorted.
#[derive(Debug, Default)]
pub(super) struct Links {
    all: Vec<Link>,
    /// Those that leave their map. Every search asks for these.
    exits: Vec<Link>,
}

impl Links {
    /// Returns the links that have gone, which makes things dearer, and those that are new.
    pub fn replace(&mut self, mut links: Vec<Link>) -> Vec<(Link, Effect)> {
        links.sort_unstable();
        let missing = |these: &[Link], from: &[Link], effect| {
            let missing = these
                .iter()
                .filter(|link| from.binary_search(link).is_err());
            Vec::from_iter(missing.map(|link| (link.clone(), effect)))
        };
        let mut changes = missing(&self.all, &links, Effect::Dearer);
        changes.extend(missing(&links, &self.all, Effect::Cheaper));
        self.exits = links
            .iter()
            .filter(|link| link.leaves_map())
            .cloned()
            .collect();
        self.all = links;
        changes
    }

    pub fn from<'a>(&'a self, map: Id, profile: &'a str) -> impl Iterator<Item = &'a Link> + Clone {
        starting_on(&self.all, map, profile)
    }

    pub fn exits<'a>(
        &'a self,
        map: Id,
        profile: &'a str,
    ) -> impl Iterator<Item = &'a Link> + Clone {
        starting_on(&self.exits, map, profile)
    }

    pub fn between(&self, from: Place, to: Place, profile: &str) -> Option<&Link> {
        let first = self
            .all
            .partition_point(|link| (link.from, link.to) < (from, to));
        let mut joining = self.all[first..]
            .iter()
            .take_while(|link| (link.from, link.to) == (from, to));
        joining.find(|link| link.admits(profile))
    }
}

fn starting_on<'a>(
    links: &'a [Link],
    map: Id,
    profile: &'a str,
) -> impl Iterator<Item = &'a Link> + Clone {
    let rest = links[links.partition_point(|link| link.from.map < map)..].iter();
    (rest.take_while(move |link| link.from.map == map)).filter(move |link| link.admits(profile))
}
