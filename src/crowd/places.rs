//! The tiles that a gathering is to fill, and the two fields that lead its members to them.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::reservations::Cells;
use crate::grid::Node;
use crate::places::{Rings, pack};

/// While the vacant places outnumber the gathering's radius plus this many, only the centre is a final place.
const CROWDING: usize = 8;

const FAR: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// No member can get to it.
    Beyond,
    /// A member that will not make way is on it.
    Wall,
    Outside,
    Place,
    /// A place on which a member may come to rest, since none further in is vacant.
    Final,
}

/// What is on a tile of the rings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ground {
    pub is_wall: bool,
    pub is_available: bool,
    pub has_member: bool,
}

/// The lists are indexed by a tile's number in the rings.
#[derive(Debug, Default)]
pub(super) struct Places {
    pub rings: Rings,
    roles: Vec<Role>,
    /// For each tile: the steps to the nearest vacant place, and from the nearest member that is not on a place.
    to_vacancy: Vec<u32>,
    from_outsiders: Vec<u32>,
    /// In steps: how far out the places go.
    pub radius: u32,
    pub outsiders: usize,
}

impl Places {
    /// `ground` has the first tiles of the rings. `cover` gives the cells of a wide member's place.
    pub fn new(rings: Rings, ground: &[Ground], cover: Option<impl Fn(Node) -> Cells>) -> Self {
        let role = |it: &Ground| if it.is_wall { Role::Wall } else { Role::Beyond };
        let mut places = Self {
            rings,
            roles: ground.iter().map(role).collect(),
            ..Self::default()
        };
        let members = || (0..ground.len()).filter(|&nth| ground[nth].has_member);
        // Members that rest may have cut the ground into parts, each with members of its own.
        for start in members() {
            if places.roles[start] == Role::Beyond {
                let part = places.flood(start);
                places.share_out(part, ground, cover.as_ref());
            }
        }
        let is_vacant = |&nth: &usize| places.roles[nth] >= Role::Place && !ground[nth].has_member;
        let vacancies = (0..ground.len()).filter(is_vacant).collect();
        let outsiders =
            VecDeque::from_iter(members().filter(|&it| places.roles[it] == Role::Outside));
        places.outsiders = outsiders.len();
        places.to_vacancy = places.steps_from(vacancies);
        places.from_outsiders = places.steps_from(outsiders);
        places
    }

    /// Marks and lists the tiles that can be reached from `start`.
    fn flood(&mut self, start: usize) -> Vec<usize> {
        let (mut part, mut next) = (vec![start], 0);
        self.roles[start] = Role::Outside;
        while let Some(&nth) = part.get(next) {
            next += 1;
            for other in self.rings.beside(nth) {
                if self.roles.get(other) == Some(&Role::Beyond) {
                    self.roles[other] = Role::Outside;
                    part.push(other);
                }
            }
        }
        part
    }

    /// Makes places of the innermost tiles of a part, one for each member in it.
    fn share_out(
        &mut self,
        mut part: Vec<usize>,
        ground: &[Ground],
        cover: Option<impl Fn(Node) -> Cells>,
    ) {
        let tiles = self.rings.read();
        let mut members =
            VecDeque::from_iter(part.iter().copied().filter(|&it| ground[it].has_member));
        let wanted = members.len();
        part.retain(|&nth| ground[nth].is_available);
        part.sort_unstable();
        // In the last ring, prefer the tiles nearest to the members that are still further out. This is skipped for wide
        // members, because their places would keep shifting.
        let last = part.get(wanted - 1).map_or(FAR, |&nth| tiles[nth].1);
        members.retain(|&nth| tiles[nth].1 > last && cover.is_none());
        let steps = self.steps_from(members);
        part.sort_by_key(|&nth| (tiles[nth].1, !ground[nth].has_member, steps[nth]));
        let cells = |&nth: &usize| {
            cover
                .as_ref()
                .map_or_else(Cells::new, |cover| cover(tiles[nth].0))
        };
        let places =
            Vec::from_iter(pack(part.into_iter(), cells, &mut FxHashSet::default()).take(wanted));
        let radius = places.last().map_or(0, |&nth| tiles[nth].1);
        let mut vacant = places.iter().filter(|&&nth| !ground[nth].has_member);
        let full = match vacant.next() {
            // A wide member cannot be pushed one place on, so it keeps the first place that it reaches.
            _ if cover.is_some() => FAR,
            None => FAR,
            // Members that rested now would be in the way of the many who have yet to come in.
            Some(_) if vacant.count() >= radius as usize + CROWDING => 0,
            Some(&innermost) => tiles[innermost].1,
        };
        for nth in places {
            self.roles[nth] = if tiles[nth].1 <= full {
                Role::Final
            } else {
                Role::Place
            };
        }
        self.radius = self.radius.max(radius);
    }

    fn steps_from(&self, mut open: VecDeque<usize>) -> Vec<u32> {
        let mut steps = vec![FAR; self.roles.len()];
        open.iter().for_each(|&nth| steps[nth] = 0);
        while let Some(nth) = open.pop_front() {
            for other in self.rings.beside(nth) {
                if self.role(other) >= Role::Outside && steps[other] == FAR {
                    steps[other] = steps[nth] + 1;
                    open.push_back(other);
                }
            }
        }
        steps
    }

    #[inline]
    pub fn role(&self, nth: usize) -> Role {
        self.roles.get(nth).copied().unwrap_or(Role::Beyond)
    }

    #[inline]
    pub fn role_of(&self, node: Node) -> Role {
        (self.rings.number(node)).map_or(Role::Beyond, |nth| self.role(nth))
    }

    pub fn steps_to_vacancy(&self, node: Node) -> Option<u32> {
        let steps = self.to_vacancy.get(self.rings.number(node)?);
        steps.copied().filter(|&steps| steps != FAR)
    }

    /// The neighbours of tile `nth` that are nearer to a vacant place.
    #[inline]
    pub fn downhill(&self, nth: usize) -> impl Iterator<Item = usize> {
        let steps = |nth: usize| self.to_vacancy.get(nth).copied().unwrap_or(FAR);
        (self.rings.beside(nth)).filter(move |&other| steps(other) < steps(nth))
    }

    /// The places next to tile `nth` that lie further from the members still outside.
    #[inline]
    pub fn deeper(&self, nth: usize) -> impl Iterator<Item = usize> {
        let steps = &self.from_outsiders;
        (self.rings.beside(nth))
            .filter(move |&it| self.role(it) >= Role::Place && steps[it] > steps[nth])
    }
}
