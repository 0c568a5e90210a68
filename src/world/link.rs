//! Links from any tile to any other, on one map or across two.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Effect, Id, Place};
use crate::grid::{Cost, Pos, TileCost};
use crate::side::TrajectoryId;

/// One direction of a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub from: Place,
    pub to: Place,
    /// The whole cost of the crossing.
    pub cost: TileCost,
    /// The part of the cost that takes time to cross. The rest is a penalty.
    pub pace: TileCost,
    pub id: Id,
    /// Higher for a link that was spawned later.
    pub serial: u64,
    /// The profiles that may take the link. If the list is empty, every profile may.
    pub only_for: Arc<[String]>,
    /// The path through the air, if the link is a jump or a fall. `id` is then the id of the link's map.
    pub trajectory: Option<TrajectoryId>,
}

impl Link {
    pub fn leaves_map(&self) -> bool {
        self.from.map != self.to.map
    }

    pub fn admits(&self, profile: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|name| name == profile)
    }

    /// What links are sorted by. It holds no [`Id`], so every peer has the same order.
    fn key(&self) -> (Pos, Pos, TileCost, u64) {
        (self.from.tile, self.to.tile, self.cost, self.serial)
    }
}

/// The links that have an end on one map. Each list is sorted, and `arrivals` is sorted by landing tile.
#[derive(Debug, Default)]
struct MapLinks {
    within: Vec<Link>,
    exits: Vec<Link>,
    arrivals: Vec<Link>,
    /// The bitwise or of the exits' costs.
    cost_bits: Cost,
}

/// Links are stored by map, so changing the links of one map takes no time for the links of other maps.
#[derive(Debug, Default)]
pub(super) struct Links(FxHashMap<Id, MapLinks>);

impl Links {
    /// Removes the `old` links and adds the `new` links. Returns the removed links, whose effect is to make routes dearer, and
    /// the added links. A link that is in both lists stays, and is not returned.
    pub fn update(&mut self, old: Vec<Link>, new: Vec<Link>) -> Vec<(Link, Effect)> {
        let missing = |these: &[Link], from: &[Link]| {
            let from = FxHashSet::from_iter(from);
            let mut missing = Vec::from_iter(these.iter().filter(|it| !from.contains(it)).cloned());
            missing.sort_by_key(Link::key);
            missing
        };
        let (gone, added) = (missing(&old, &new), missing(&new, &old));
        let is_gone = FxHashSet::from_iter(&gone);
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
        for map in FxHashSet::from_iter(ends) {
            let links = self.0.entry(map).or_default();
            let mut is_empty = true;
            for list in [&mut links.within, &mut links.exits, &mut links.arrivals] {
                list.retain(|link| !is_gone.contains(link));
                list.sort_by_key(Link::key);
                is_empty &= list.is_empty();
            }
            links.arrivals.sort_by_key(|link| link.to.tile);
            links.cost_bits = links
                .exits
                .iter()
                .fold(0, |bits, it| bits | it.cost.units());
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

    pub fn arrivals_at(&self, to: Place) -> &[Link] {
        let arrivals = self.arrivals(to.map);
        let rest = &arrivals[arrivals.partition_point(|link| link.to.tile < to.tile)..];
        &rest[..rest.iter().take_while(|link| link.to == to).count()]
    }

    /// Whether a link from another map lands on a tile for under half of the tile's `cost`.
    #[inline]
    pub fn lands_cheaply(&self, to: Place, cost: TileCost) -> bool {
        self.arrivals_at(to)
            .iter()
            .any(|it| it.cost.units() < cost.units() / 2)
    }

    pub fn cost_bits(&self, map: Id) -> Cost {
        self.0.get(&map).map_or(0, |links| links.cost_bits)
    }

    pub fn between(&self, from: Place, to: Place, profile: &str) -> Option<&Link> {
        let links = if from.map == to.map {
            self.within(from.map)
        } else {
            self.exits(from.map)
        };
        let tiles = |link: &Link| (link.from.tile, link.to.tile);
        let first = links.partition_point(|link| tiles(link) < (from.tile, to.tile));
        let mut joining =
            (links[first..].iter()).take_while(|link| tiles(link) == (from.tile, to.tile));
        joining.find(|link| link.to.map == to.map && link.admits(profile))
    }
}
