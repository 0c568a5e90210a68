//! A spatial index, by block, of the entities from which agents choose a target.

use glam::{IVec2, Vec3, ivec2};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::grid::{BLOCK_SIDE, Pos, Revision};
use crate::planner::host::{Host, extent, maps_under};
use crate::world::{GraphView, Id, IdMap, Place, World};

/// This many entities are looked up again in each plan, in rotation. That catches the moves that the engine does not report,
/// such as the move of a parent. It takes about 15 µs.
const RECHECKED_PER_PLAN: usize = 256;

/// Which maps an index covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum IndexKey {
    Map(Id),
    /// All the linked maps share one index.
    Linked,
}

impl IndexKey {
    /// The index for the orders on a map.
    pub fn of(world: &World, map: Id) -> Self {
        if world.map(map).is_ok_and(|it| it.is_linked()) {
            Self::Linked
        } else {
            Self::Map(map)
        }
    }
}

/// Where an entity is on one map.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub map: Id,
    /// In the world.
    pub position: Vec3,
    /// The tile under that position or, if the entity is wide, all the tiles that it covers.
    pub tiles: SmallVec<[Pos; 1]>,
}

#[derive(Clone, Debug)]
pub(crate) enum Whereabouts {
    /// The entity is despawned or disabled, or has no position.
    Nowhere,
    OnAnotherMap,
    /// An entity that names no map has a spot on each map that lies under it. There is always at least one spot.
    Here(SmallVec<[Spot; 1]>),
}

impl Whereabouts {
    fn find(id: Id, key: IndexKey, world: &World, host: &dyn Host) -> Self {
        let Some(sighting) = host.locate(id, world) else {
            return Self::Nowhere;
        };
        let ((own_map, covered), position) = (extent(world, id, &sighting), sighting.position);
        let mut maps = SmallVec::<[Id; 1]>::new();
        match (own_map, key) {
            (Some(own), _) if IndexKey::of(world, own) != key => return Self::OnAnotherMap,
            (Some(map), _) | (None, IndexKey::Map(map)) => maps.push(map),
            (None, IndexKey::Linked) => {
                maps.extend(maps_under(world, position));
                if maps.len() > 1 {
                    host.warn_of_unknown_floor();
                } else if maps.is_empty() {
                    // An agent may still go to the closest tile.
                    maps.extend_from_slice(world.linked_maps());
                }
            }
        }
        let spot = |map| {
            let tiles = if covered.len() > 1 {
                covered.clone()
            } else {
                [world.map(map).ok()?.geometry.tile_at_3d(position)?].into()
            };
            Some(Spot {
                map,
                position,
                tiles,
            })
        };
        let spots = SmallVec::from_iter(maps.into_iter().filter_map(spot));
        if spots.is_empty() {
            Self::Nowhere
        } else {
            Self::Here(spots)
        }
    }

    /// The entity's spot for an order on `map`. An entity that may be on that map counts as being there.
    #[inline]
    pub fn spot(&self, map: Id) -> Option<&Spot> {
        let Self::Here(spots) = self else { return None };
        spots.iter().find(|it| it.map == map).or(spots.first())
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        let spots = if let Self::Here(spots) = self {
            spots.as_slice()
        } else {
            &[]
        };
        spots
            .iter()
            .flat_map(|it| it.tiles.iter().map(|&tile| Place { map: it.map, tile }))
    }
}

/// All agents share this index, whichever pools they choose from.
#[derive(Debug)]
pub(crate) struct TargetIndex {
    key: IndexKey,
    /// Distinguishes this index from every other index that the map has had.
    pub revision: Revision,
    entities: IdMap<Whereabouts>,
    /// Each tile of each entity, bucketed by squares of tiles. The order within a bucket differs between the peers of a
    /// networked game.
    buckets: FxHashMap<(Id, IVec2), Vec<(Pos, Id)>>,
    /// The entities that may have moved since they were filed.
    stale: FxHashSet<Id>,
    /// The index of the entity that is rechecked next.
    turn: usize,
}

/// Tiles are bucketed by their own coordinates, not by lattice coordinates, so that a change of layout does not move them.
fn bucket_of(Place { map, tile }: Place) -> (Id, IVec2) {
    (
        map,
        ivec2(tile.x.cast_signed(), tile.y.cast_signed()) >> BLOCK_SIDE.ilog2(),
    )
}

impl TargetIndex {
    pub fn new(key: IndexKey) -> Self {
        Self {
            key,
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
    pub fn has(&self, id: Id) -> bool {
        matches!(self.get(id), Some(Whereabouts::Here(_)))
    }

    /// The entities that cover a tile between two corners, which may lie off the map, and some others nearby. An entity is
    /// listed with each of its tiles.
    pub fn between(
        &self,
        graph: GraphView,
        [low, high]: [IVec2; 2],
    ) -> impl Iterator<Item = (Pos, Id)> {
        let (map, shape) = (graph.map, graph.shape());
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
        let buckets = corners.filter_map(move |it| self.buckets.get(&(map, it)));
        buckets.flatten().copied()
    }

    /// Looks up an entity's position, and files the entity there. Returns whether its tiles have changed.
    pub fn file(&mut self, id: Id, world: &World, host: &dyn Host) -> bool {
        let new = Whereabouts::find(id, self.key, world, host);
        let old = self.entities.entry(id).or_insert(Whereabouts::Nowhere);
        let has_moved = !old.places().eq(new.places());
        if has_moved {
            let mut last = None;
            for name in old
                .places()
                .map(bucket_of)
                .filter(|&it| last.replace(it) != Some(it))
            {
                let bucket = self.buckets.entry(name).or_default();
                bucket.retain(|it| it.1 != id);
                if bucket.is_empty() {
                    self.buckets.remove(&name);
                }
            }
            new.places().for_each(|it| {
                self.buckets
                    .entry(bucket_of(it))
                    .or_default()
                    .push((it.tile, id))
            });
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

    /// Files the entities that may have moved, and calls `moved` for each entity that really has.
    pub fn catch_up(&mut self, world: &World, host: &dyn Host, mut moved: impl FnMut(Id)) {
        for id in std::mem::take(&mut self.stale) {
            if self.file(id, world, host) {
                moved(id);
            }
        }
    }

    /// Like [`catch_up`](Self::catch_up), but for the next few of all the entities, in rotation. Forgets entities that no
    /// longer exist.
    pub fn recheck(&mut self, world: &World, host: &dyn Host, mut moved: impl FnMut(Id)) {
        for _ in 0..RECHECKED_PER_PLAN.min(self.entities.len()) {
            self.turn = self.turn.checked_sub(1).unwrap_or(self.entities.len() - 1);
            let Some((&id, _)) = self.entities.get_index(self.turn) else {
                continue;
            };
            if self.file(id, world, host) {
                moved(id);
            }
            if !self.has(id) && !host.exists(id) {
                self.entities.swap_remove(&id);
                self.stale.remove(&id);
            }
        }
    }
}
