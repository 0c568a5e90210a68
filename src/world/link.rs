//! Links from any tile to any other, on one map or across two.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::graph::base_name;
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

    pub fn admits(&self, profile: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|name| name == base_name(profile))
    }
}

/// The links that have an end on one map. Each list is sorted.
#[derive(Debug, Default)]
struct MapLinks {
    within: Vec<Link>,
    exits: Vec<Link>,
    arrivals: Vec<Link>,
}

/// Links are filed by map, so a change to some takes no time for those of other maps.
#[derive(Debug, Default)]
pub(super) struct Links(BTreeMap<Id, MapLinks>);

impl Links {
    /// Takes some links away and adds others. Returns those that have gone, which makes things dearer,
    /// and those that are new. One that is in both lists stays.
    pub fn update(&mut self, mut old: Vec<Link>, mut new: Vec<Link>) -> Vec<(Link, Effect)> {
        old.sort_unstable();
        new.sort_unstable();
        let missing = |these: &[Link], from: &[Link]| {
            let missing = these.iter().filter(|it| from.binary_search(it).is_err());
            Vec::from_iter(missing.cloned())
        };
        let (gone, added) = (missing(&old, &new), missing(&new, &old));
        for link in &added {
            let near = self.0.entry(link.from.map).or_default();
            if link.leaves_map() {
                near.exits.push(link.clone());
                let far = self.0.entry(link.to.map).or_default();
                far.arrivals.push(link.clone());
            } else {
                near.within.push(link.clone());
            }
        }
        let ends = (gone.iter().chain(&added)).flat_map(|link| [link.from.map, link.to.map]);
        for map in BTreeSet::from_iter(ends) {
            let links = self.0.entry(map).or_default();
            let mut is_empty = true;
            for list in [&mut links.within, &mut links.exits, &mut links.arrivals] {
                list.retain(|link| gone.binary_search(link).is_err());
                list.sort();
                is_empty &= list.is_empty();
            }
            if is_empty {
                self.0.remove(&map);
            }
        }
        let gone = gone.into_iter().map(|link| (link, Effect::Dearer));
        let added = added.into_iter().map(|link| (link, Effect::Cheaper));
        gone.chain(added).collect()
    }

    /// The links that start on a map and that a profile may take.
    pub fn from<'a>(&'a self, map: Id, profile: &'a str) -> impl Iterator<Item = &'a Link> + Clone {
        let links = self.within(map).iter().chain(self.exits(map));
        links.filter(move |link| link.admits(profile))
    }

    fn within(&self, map: Id) -> &[Link] {
        self.0.get(&map).map_or(&[], |links| &links.within)
    }

    pub fn exits(&self, map: Id) -> &[Link] {
        self.0.get(&map).map_or(&[], |links| &links.exits)
    }

    pub fn arrivals(&self, map: Id) -> &[Link] {
        self.0.get(&map).map_or(&[], |links| &links.arrivals)
    }

    pub fn exits_at(&self, from: Place) -> &[Link] {
        let exits = self.exits(from.map);
        let rest = &exits[exits.partition_point(|link| link.from.tile < from.tile)..];
        &rest[..rest.iter().take_while(|link| link.from == from).count()]
    }

    pub fn between(&self, from: Place, to: Place, profile: &str) -> Option<&Link> {
        let links = match from.map == to.map {
            true => self.within(from.map),
            false => self.exits(from.map),
        };
        let first = links.partition_point(|link| (link.from, link.to) < (from, to));
        let mut joining = links[first..]
            .iter()
            .take_while(|link| (link.from, link.to) == (from, to));
        joining.find(|link| link.admits(profile))
    }
}
