//! The connected regions of maps that links join.
//!
//! Each map has its own regions. A *witness* is one link that represents all the links between the same two regions. It is
//! stored by its cells, which stay the same when regions are joined. The linked regions are a union-find forest over the
//! witnesses, and the forest is rebuilt when a map's regions change. The time for that depends on the number of witnesses, not
//! on the number of tiles.

use glam::IVec2;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Navigator;
use super::atlas::{Atlas, Direction, Region};
use crate::grid::{CellIndex, Id, Node, Vertex};

/// A map, and a region of that map.
type OwnRegion = (Id, u32);

/// A map, and the corner of a block.
type BlockName = (Id, IVec2);

#[derive(Clone, Copy, Debug)]
struct Witness {
    ends: [Vertex; 2],
    is_two_way: bool,
}

/// The two linked regions that a map's own region is in.
#[derive(Clone, Copy, Debug)]
struct Membership {
    /// The linked region that no route can leave.
    possible: u32,
    /// The linked region in which a route leads from every cell to every other cell. `None` if the region's own map cannot
    /// guarantee that.
    certain: Option<u32>,
}

#[derive(Debug, Default)]
pub(crate) struct LinkedRegions {
    witnesses: IndexMap<BlockName, SmallVec<[Witness; 2]>, FxBuildHasher>,
    /// The blocks whose witnesses have to be found again.
    stale: IndexSet<BlockName, FxBuildHasher>,
    /// `None` while the forest needs rebuilding.
    forest: Option<Forest>,
}

#[derive(Debug)]
struct Forest {
    members: FxHashMap<OwnRegion, Membership>,
    has_one_way_links: bool,
}

impl LinkedRegions {
    pub fn is_ready(&self) -> bool {
        self.forest.is_some()
    }

    /// The links of a block have changed, or a region that it holds has been split.
    pub fn note_block(&mut self, map: Id, corner: IVec2) {
        self.stale.insert((map, corner));
        self.forest = None;
    }

    /// Whether a witness of a block has its end on this cell.
    pub fn has_witness(&self, map: Id, corner: IVec2, node: Node) -> bool {
        self.witnesses
            .get(&(map, corner))
            .is_some_and(|all| all.iter().any(|it| it.ends[0].node == node))
    }

    /// Some regions of a map have been joined, or have become more or less certain.
    pub fn note_regions(&mut self) {
        self.forest = None;
    }

    /// The linked region that contains a map's own region. Until the forest is ready, all regions count as one linked region.
    #[inline]
    pub fn of(&self, map: Id, region: u32) -> Region {
        let Some(forest) = &self.forest else {
            return Region::Linked(0);
        };
        forest
            .members
            .get(&(map, region))
            .map_or(Region::OfMap(map, region), |it| Region::Linked(it.possible))
    }

    /// Whether a route is sure to lead from any cell of one region to any cell of another.
    pub fn surely_joins(&self, from: OwnRegion, to: OwnRegion) -> bool {
        let certain = |region| self.forest.as_ref()?.members.get(&region)?.certain;
        certain(from).is_some() && certain(from) == certain(to)
    }

    /// False if some step or link may have no way back.
    pub fn is_two_way(&self) -> bool {
        (self.forest.as_ref()).is_some_and(|it| {
            !it.has_one_way_links && it.members.values().all(|it| it.certain.is_some())
        })
    }

    /// Catches up for about `budget` units of work, and returns the work done.
    pub fn maintain<'a>(
        &mut self,
        atlas: &impl Atlas,
        navigator: impl Fn(Id) -> Option<&'a Navigator>,
        budget: u64,
    ) -> u64 {
        let (region_of, mut work) = (
            |at: Vertex| Some((at.map, navigator(at.map)?.region_of(at.node)?)),
            0,
        );
        while work < budget
            && let Some(block) = self.stale.pop()
        {
            work += self.find_witnesses(atlas, region_of, block);
        }
        if self.forest.is_none() && self.stale.is_empty() && budget > 0 {
            let is_certain = |map| navigator(map).is_some_and(Navigator::has_certain_regions);
            self.forest = Some(self.grow_forest(region_of, is_certain));
            work += self.witnesses.len() as u64;
        }
        work
    }

    /// Returns the work done.
    fn find_witnesses(
        &mut self,
        atlas: &impl Atlas,
        region_of: impl Fn(Vertex) -> Option<OwnRegion>,
        (map, corner): BlockName,
    ) -> u64 {
        let (mut witnesses, mut kinds, mut work) = (SmallVec::new(), Vec::new(), 1);
        let cell = |index: CellIndex| {
            let grid = atlas.grid(map)?;
            Some(Vertex::new(
                map,
                grid.shape()
                    .node(grid.layout().to_offset(corner + index.offset()).into())?,
            ))
        };
        for at in atlas
            .link_ends(map, corner)
            .filter_map(cell)
            .filter(|&it| atlas.is_open(it))
        {
            let links = [Direction::Outward, Direction::Inward].map(|it| atlas.links(at, it));
            for &(far, _) in links.iter().flatten() {
                let is_two_way = links.iter().all(|links| links.iter().any(|it| it.0 == far));
                let kind = (region_of(at), region_of(far), is_two_way);
                if kind.1.is_some() && !kinds.contains(&kind) {
                    kinds.push(kind);
                    witnesses.push(Witness {
                        ends: [at, far],
                        is_two_way,
                    });
                }
                work += 1;
            }
        }
        if witnesses.is_empty() {
            self.witnesses.swap_remove(&(map, corner));
        } else {
            self.witnesses.insert((map, corner), witnesses);
        }
        work
    }

    fn grow_forest(
        &self,
        region_of: impl Fn(Vertex) -> Option<OwnRegion>,
        is_certain: impl Fn(Id) -> bool,
    ) -> Forest {
        let mut regions = IndexSet::<OwnRegion, FxBuildHasher>::default();
        let (mut possible, mut certain, mut has_one_way_links) =
            (UnionFind::default(), UnionFind::default(), false);
        for witness in self.witnesses.values().flatten() {
            let [Some(near), Some(far)] = witness.ends.map(&region_of) else {
                continue;
            };
            let ends = [near, far].map(|it| regions.insert_full(it).0 as u32);
            possible.join(ends);
            has_one_way_links |= !witness.is_two_way;
            if witness.is_two_way && is_certain(near.0) && is_certain(far.0) {
                certain.join(ends);
            }
        }
        let membership = |(nth, region): (u32, OwnRegion)| {
            (
                region,
                Membership {
                    possible: possible.root(nth),
                    certain: is_certain(region.0).then(|| certain.root(nth)),
                },
            )
        };
        Forest {
            members: (0..).zip(regions).map(membership).collect(),
            has_one_way_links,
        }
    }
}

/// The parent of each number. A number beyond the list is its own root.
#[derive(Default)]
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn root(&mut self, mut at: u32) -> u32 {
        self.0.extend(self.0.len() as u32..=at);
        while self.0[at as usize] != at {
            let grandparent = self.0[self.0[at as usize] as usize];
            self.0[at as usize] = grandparent;
            at = grandparent;
        }
        at
    }

    fn join(&mut self, ends: [u32; 2]) {
        let [a, b] = ends.map(|it| self.root(it));
        self.0[a.max(b) as usize] = a.min(b);
    }
}
