//! Which chunks lie on each place of a map, and which places have to be read again.

use glam::{IVec2, UVec2, ivec2};
use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::array::{Arrays, LayerId};
use super::blueprint::{Blueprint, Chunk};
use super::spans::{Span, Spans};
use super::stamps::{Object, Stamps};
use crate::grid::{PAGE_SIDE, Pos, page_corner};
use crate::world::Id;

#[derive(Debug)]
struct Entry {
    chunk: Chunk,
    /// Whether the chunk has any ground to stand on yet. Until it does, it counts as not loaded.
    has_ground: bool,
}

#[derive(Debug)]
pub(crate) struct TileCache {
    pub blueprint: Blueprint,
    chunks: Slab<Entry>,
    by_layer: FxHashMap<LayerId, usize>,
    /// In a chunked world: the chunks that may reach onto each page.
    by_page: FxHashMap<IVec2, SmallVec<[usize; 2]>>,
    /// The chunks that have been added in this frame.
    new_chunks: Vec<usize>,
    is_new: bool,
    pub(super) stamps: Stamps,
    /// The places that have changed since they were read.
    dirty: Spans,
}

impl TileCache {
    pub fn new(blueprint: Blueprint) -> Self {
        Self {
            blueprint,
            chunks: Slab::new(),
            by_layer: FxHashMap::default(),
            by_page: FxHashMap::default(),
            new_chunks: Vec::new(),
            is_new: true,
            stamps: Stamps::default(),
            dirty: Spans::default(),
        }
    }

    /// Whether it has been made in this frame.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    pub fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.chunks.iter().map(|(_, entry)| &entry.chunk)
    }

    /// The chunks that have been added in this frame.
    pub fn new_chunks(&self) -> impl Iterator<Item = &Chunk> {
        self.new_chunks.iter().map(|&key| &self.chunks[key].chunk)
    }

    /// The position on the map of a tile of one of its layers.
    pub fn pos_of_tile(&self, layer: LayerId, tile: Pos) -> Option<Pos> {
        let chunk = self.chunk_of(layer)?;
        let lattice = chunk.lattice_of_tile(chunk.layer(layer)?, tile);
        Some(self.blueprint.pos(lattice))
    }

    pub fn chunk_of(&self, layer: LayerId) -> Option<&Chunk> {
        Some(&self.chunks[*self.by_layer.get(&layer)?].chunk)
    }

    /// The chunks with ground that may cover a place.
    #[inline]
    pub(super) fn chunks_near(&self, lattice: IVec2) -> impl Iterator<Item = &Chunk> {
        let keys = if self.blueprint.shape.is_paged() {
            (self.by_page.get(&page_corner(lattice))).map_or(&[][..], |keys| keys)
        } else {
            &[0]
        };
        let entries = keys.iter().filter_map(|&key| self.chunks.get(key));
        entries.filter(|it| it.has_ground).map(|entry| &entry.chunk)
    }

    /// Whether there is anywhere to stand yet.
    pub fn has_ground(&self) -> bool {
        self.chunks.iter().any(|(_, entry)| entry.has_ground)
    }

    pub fn add(&mut self, chunk: Chunk) {
        let key = self.chunks.vacant_key();
        (self.by_layer).extend(chunk.layers.iter().map(|layer| (layer.id, key)));
        for page in self.pages_under(&chunk) {
            self.by_page.entry(page).or_default().push(key);
        }
        self.new_chunks.push(key);
        let has_ground = false;
        self.chunks.insert(Entry { chunk, has_ground });
    }

    /// Removes the chunk that has a layer.
    pub fn remove(&mut self, layer: LayerId) {
        let Some(&key) = self.by_layer.get(&layer) else {
            return;
        };
        let Entry { chunk, .. } = self.chunks.remove(key);
        self.new_chunks.retain(|&other| other != key);
        for layer in &chunk.layers {
            self.by_layer.remove(&layer.id);
            self.stamps.remove_layer(layer.id, &mut self.dirty);
        }
        for page in self.pages_under(&chunk) {
            let keys = self.by_page.entry(page).or_default();
            keys.retain(|other| *other != key);
            if keys.is_empty() {
                self.by_page.remove(&page);
            }
        }
        chunk.add_places_to(&mut self.dirty);
    }

    fn pages_under(&self, chunk: &Chunk) -> Vec<IVec2> {
        if !self.blueprint.shape.is_paged() {
            return Vec::new();
        }
        let UVec2 { x, y } = chunk.size - 1;
        let corners = [(0, 0), (x, 0), (0, y), (x, y)].map(|(x, y)| chunk.lattice(Pos::new(x, y)));
        let shifts = chunk.shifts();
        let corners = shifts.iter().flat_map(|shift| corners.map(|it| it + shift));
        let first = page_corner(corners.clone().fold(IVec2::MAX, IVec2::min));
        let last = corners.fold(IVec2::MIN, IVec2::max);
        let along = |axis: usize| (first[axis]..=last[axis]).step_by(PAGE_SIDE as usize);
        Vec::from_iter(along(1).flat_map(|y| along(0).map(move |x| ivec2(x, y))))
    }

    /// Takes in the tiles of the chunks that have just been added.
    pub(super) fn read_new_chunks(&mut self, arrays: &dyn Arrays) {
        for key in std::mem::take(&mut self.new_chunks) {
            let layers = self.chunks[key].chunk.layers.iter();
            for layer in Vec::from_iter(layers.map(|layer| layer.id)) {
                self.restamp(key, layer, None, arrays);
            }
            self.check_ground(key, arrays);
        }
        self.is_new = false;
    }

    /// Records that some places of a layer have changed. `None` means all places.
    pub fn note_tiles(&mut self, layer: LayerId, places: Option<&[u32]>, arrays: &dyn Arrays) {
        let (Some(&key), Some(tiles)) = (self.by_layer.get(&layer), arrays.of(layer)) else {
            return;
        };
        if self.new_chunks.contains(&key) {
            return;
        }
        let chunk = &self.chunks[key].chunk;
        let Some(source) = chunk.layer(layer) else {
            return;
        };
        let lattice = |&place: &u32| chunk.lattice_of_tile(source, tiles.pos_of(place));
        match places {
            Some(places) => places.iter().for_each(|it| self.dirty.push(lattice(it))),
            None => chunk.add_places_to(&mut self.dirty),
        }
        self.restamp(key, layer, places, arrays);
        self.check_ground(key, arrays);
    }

    fn check_ground(&mut self, key: usize, arrays: &dyn Arrays) {
        let Entry { chunk, has_ground } = &mut self.chunks[key];
        let mut tiles = (chunk.layers.iter()).filter_map(|layer| arrays.of(layer.id));
        let has_any = chunk.is_ground() || tiles.any(|tiles| tiles.has_tiles());
        if std::mem::replace(has_ground, has_any) != has_any {
            chunk.add_places_to(&mut self.dirty);
        }
    }

    /// Stamps the collision shapes on some places of a layer again. `None` means all places.
    fn restamp(&mut self, key: usize, layer: LayerId, places: Option<&[u32]>, arrays: &dyn Arrays) {
        let chunk = &self.chunks[key].chunk;
        let source = chunk.layer(layer).filter(|it| it.editor.is_some());
        let (Some(source), Some(tiles)) = (source, arrays.of(layer)) else {
            return;
        };
        let all = 0..tiles.places() * u32::from(places.is_none());
        for place in all.chain(places.into_iter().flatten().copied()) {
            let on = (&self.blueprint, chunk, source);
            (self.stamps).set_tiles(on, tiles, place, &mut self.dirty);
        }
    }

    /// Stamps an object at its current position, if it is on one of the map's layers. With `None`, removes its stamp.
    pub fn set_object(&mut self, id: Id, object: Option<Object>) {
        // A game that sorts its sprites by z writes every transform on every frame.
        if object.is_some_and(|it| self.stamps.has_at(id, it.placement)) {
            return;
        }
        self.stamps.remove_object(id, &mut self.dirty);
        if let Some(object) = object
            && let Some(&key) = self.by_layer.get(&object.layer)
            && let chunk = &self.chunks[key].chunk
            && let Some(layer) = chunk.layer(object.layer)
        {
            let on = (&self.blueprint, chunk, layer);
            self.stamps.add_object(on, id, object, &mut self.dirty);
        }
    }

    /// The places that have changed since the last call, row by row. In a chunked world, each span lies
    /// on one page.
    pub(super) fn take_dirty(&mut self) -> Vec<Span> {
        let spans = self.dirty.take();
        if !self.blueprint.shape.is_paged() {
            return spans;
        }
        spans.into_iter().flat_map(Span::split_at_pages).collect()
    }
}
