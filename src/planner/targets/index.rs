//! Where the entities that agents choose from are on one map, filed by block.

use glam::{IVec2, Vec2, ivec2};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::grid::{BLOCK_SIDE, Pos, Revision, Shape};
use crate::planner::host::{Host, extent};
use crate::world::{Id, IdMap, World};

/// So many entities are looked up again in each plan, in turn. That finds the moves that the engine does not report, such as
/// that of a parent. It takes about 15 µs.
const RECHECKED_PER_PLAN: usize = 256;

/// Where an entity is on the map.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    /// In the world.
    pub position: Vec2,
    /// The tile under that or, if the entity is wide, all the tiles that it covers.
    pub tiles: SmallVec<[Pos; 1]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Whereabouts {
    /// It is despawned or disabled, or has no position.
    Nowhere,
    OnAnotherMap,
    Here(Spot),
}

impl Whereabouts {
    fn find(id: Id, map: Id, world: &World, host: &dyn Host) -> Self {
        let spot = || {
            let sighting = host.locate(id, world)?;
            let (own_map, mut tiles) = extent(world, id, &sighting);
            if own_map.is_some_and(|own| own != map) {
                return Some(Self::OnAnotherMap);
            }
            let position = sighting.position;
            if tiles.len() <= 1 {
                tiles = [world.map(map).ok()?.geometry.tile_at(position)?].into();
            }
            Some(Self::Here(Spot { position, tiles }))
        };
        spot().unwrap_or(Self::Nowhere)
    }

    fn tiles(&self) -> &[Pos] {
        match self {
            Self::Here(spot) => &spot.tiles,
            _ => &[],
        }
    }
}

/// All agents share it, whichever pools they choose from.
#[derive(Debug)]
pub(crate) struct TargetIndex {
    map: Id,
    /// It tells this index from any other that the map has had.
    pub revision: Revision,
    entities: IdMap<Whereabouts>,
    /// Each tile of each entity, by the columns and rows of squares of tiles. The order within a bucket differs between the
    /// peers of a networked game.
    buckets: FxHashMap<IVec2, Vec<(Pos, Id)>>,
    /// The entities that may have moved since they were filed.
    stale: FxHashSet<Id>,
    /// The index of the entity that is rechecked next.
    turn: usize,
}

/// Tiles are filed by their own coordinates and not by the lattice's, so that a change of layout moves none.
fn bucket_of(tile: Pos) -> IVec2 {
    ivec2(tile.x.cast_signed(), tile.y.cast_signed()) >> BLOCK_SIDE.ilog2()
}

impl TargetIndex {
    pub fn new(map: Id) -> Self {
        Self {
            map,
            revision: Revision::next(),
            entities: IdMap::default(),
            buckets: FxHashMap::default(),
            stale: FxHashSet::default(),
            turn: 0,
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<&Whereabouts> {
        self.entities.get(&id)
    }

    #[inline]
    pub fn spot(&self, id: Id) -> Option<&Spot> {
        match self.get(id)? {
            Whereabouts::Here(spot) => Some(spot),
            _ => None,
        }
    }

    /// The entities that cover a tile between two corners, which may lie off the map, and some others nearby. An entity is
    /// listed with each of its tiles.
    pub fn between(
        &self,
        shape: &Shape,
        [low, high]: [IVec2; 2],
    ) -> impl Iterator<Item = (Pos, Id)> {
        let size = ivec2(shape.width().cast_signed(), shape.height().cast_signed());
        let along = |axis: usize| {
            let (mut low, mut high) = (low[axis], high[axis]);
            let mut wrapped = None;
            if shape.wrap().axes()[axis] {
                let length = high - low;
                low = low.rem_euclid(size[axis]);
                high = low + length;
                wrapped = (high >= size[axis]).then(|| 0..=(high - size[axis]).min(low));
            }
            if size[axis] > 0 {
                low = low.max(0);
                high = high.min(size[axis] - 1);
            }
            let ranges = [low..=high].into_iter().chain(wrapped);
            ranges.flat_map(|it| it.start() >> BLOCK_SIDE.ilog2()..=it.end() >> BLOCK_SIDE.ilog2())
        };
        let (columns, rows) = (along(0), along(1));
        let corners = rows.flat_map(move |y| columns.clone().map(move |x| ivec2(x, y)));
        let buckets = corners.filter_map(|it| self.buckets.get(&it));
        buckets.flatten().copied()
    }

    /// Looks an entity up, and files it there. Returns whether it is on other tiles than it was.
    pub fn file(&mut self, id: Id, world: &World, host: &dyn Host) -> bool {
        let new = Whereabouts::find(id, self.map, world, host);
        let old = self.entities.entry(id).or_insert(Whereabouts::Nowhere);
        let has_moved = old.tiles() != new.tiles();
        if has_moved {
            for run in old.tiles().chunk_by(|&a, &b| bucket_of(a) == bucket_of(b)) {
                let corner = bucket_of(run[0]);
                let bucket = self.buckets.entry(corner).or_default();
                bucket.retain(|it| it.1 != id);
                if bucket.is_empty() {
                    self.buckets.remove(&corner);
                }
            }
            for &tile in new.tiles() {
                self.buckets
                    .entry(bucket_of(tile))
                    .or_default()
                    .push((tile, id));
            }
        }
        *old = new;
        has_moved
    }

    #[inline]
    pub fn note_moved(&mut self, id: Id) {
        if self.entities.contains_key(&id) {
            self.stale.insert(id);
        }
    }

    pub fn note_all_moved(&mut self) {
        self.stale.extend(self.entities.keys());
    }

    /// Files the entities that may have moved, and tells `moved` of those that have.
    pub fn catch_up(&mut self, world: &World, host: &dyn Host, mut moved: impl FnMut(Id)) {
        for id in std::mem::take(&mut self.stale) {
            if self.file(id, world, host) {
                moved(id);
            }
        }
    }

    /// As [`catch_up`](Self::catch_up), for the next few of all the entities. It forgets those that no longer exist.
    pub fn recheck(&mut self, world: &World, host: &dyn Host, mut moved: impl FnMut(Id)) {
        for _ in 0..RECHECKED_PER_PLAN.min(self.entities.len()) {
            self.turn = self.turn.checked_sub(1).unwrap_or(self.entities.len() - 1);
            let Some((&id, _)) = self.entities.get_index(self.turn) else {
                continue;
            };
            if self.file(id, world, host) {
                moved(id);
            }
            if self.spot(id).is_none() && !host.exists(id) {
                self.entities.swap_remove(&id);
                self.stale.remove(&id);
            }
        }
    }
}
