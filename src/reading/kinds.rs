//! Sorting the places of a row into kinds, so that the rules are applied once for each kind.
//!
//! Every place starts as an empty kind. Each layer then leads it on to another kind, which depends only
//! on the kind so far and on the layer's tile. Those transitions are remembered.

use rustc_hash::FxHashMap;

use super::array::{Arrays, Cell, LayerId, TileArray};
use super::blueprint::{Chunk, LayerSource};
use super::editor::CellInFile;
use super::spans::Span;
use super::sum::{Reading, Sum};
use super::tile_cache::TileCache;
use crate::grid::Pos;

/// An index into [`Kinds::kinds`].
pub(super) type KindId = u32;

/// The kinds that places start as: on no chunk, on a chunk, and on a chunk that is ground where it has no
/// tile. Where chunks overlap, the greatest counts.
pub(super) const UNCOVERED: KindId = 0;
const EMPTY: KindId = 1;
const GROUND: KindId = 2;

/// Past this many kinds, all are forgotten. That is more than most tilesets have tiles, and few enough
/// to stay in the cache on a map where no two tiles are alike.
const MAX_KINDS: usize = 4096;

pub(super) struct Kind {
    pub sum: Sum,
    /// `None` until a place has ended as this kind.
    pub reading: Option<Reading>,
}

/// All that decides which kind a layer's tile leads to, unless the cell is a stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Transition {
    from: KindId,
    cell: Cell,
    in_file: CellInFile,
}

pub(super) struct Kinds<'a> {
    cache: &'a TileCache,
    arrays: &'a dyn Arrays,
    kinds: Vec<Kind>,
    transitions: FxHashMap<(LayerId, Transition), KindId>,
    /// Whether any place that has been sorted has a wall.
    pub has_wall: bool,
    /// Whether any place that has been sorted has a problem.
    pub has_problem: bool,
}

impl<'a> Kinds<'a> {
    pub fn new(cache: &'a TileCache, arrays: &'a dyn Arrays) -> Self {
        let empty = |id| Kind {
            sum: Sum::new(&cache.blueprint, id == GROUND),
            reading: None,
        };
        Self {
            cache,
            arrays,
            kinds: [UNCOVERED, EMPTY, GROUND].map(empty).into(),
            transitions: FxHashMap::default(),
            has_wall: false,
            has_problem: false,
        }
    }

    #[inline]
    pub fn get(&self, id: KindId) -> &Kind {
        &self.kinds[id as usize]
    }

    /// Fills `row` with the kind of each place of a span. In a chunked world the span must lie on one
    /// page. The kinds hold until the next call, and all but [`UNCOVERED`] have a reading.
    pub fn sort(&mut self, span: Span, row: &mut Vec<KindId>) {
        if self.kinds.len() > MAX_KINDS {
            self.kinds.truncate(GROUND as usize + 1);
            self.transitions.clear();
        }
        row.clear();
        row.resize(span.len(), UNCOVERED);
        let cache = self.cache;
        for chunk in cache.chunks_near(span.first()) {
            let empty = if chunk.is_ground() { GROUND } else { EMPTY };
            for kind in &mut row[span.overlap(chunk.span(span.y))] {
                *kind = empty.max(*kind);
            }
        }
        for chunk in cache.chunks_near(span.first()) {
            for layer in chunk.layers.iter().filter(|layer| layer.has_tiles) {
                self.add_layer(chunk, layer, span, row);
            }
        }
        if !cache.stamps.is_empty() {
            self.add_stamps(span, row);
        }
        self.finish(row);
    }

    fn add_layer(&mut self, chunk: &Chunk, layer: &LayerSource, span: Span, row: &mut [KindId]) {
        let Some(tiles) = self.arrays.of(layer.id) else {
            return;
        };
        let (layout, corner) = (chunk.layout, chunk.corner + layer.shift);
        let overlap = span.overlap(Span::of_rectangle(layout, chunk.size, corner, span.y));
        let places = span.places().skip(overlap.start);
        // Neighbours are often alike, which saves the look-up.
        let mut last = None;
        for (kind, lattice) in row[overlap].iter_mut().zip(places) {
            let own = Pos::from(layout.to_offset(lattice - corner));
            let Some(place) = tiles.place_of(own) else {
                continue;
            };
            let transition = Transition {
                from: *kind,
                cell: tiles.cell(place),
                in_file: layer.cell_in_file(own),
            };
            if transition.cell.is_empty() || *kind == UNCOVERED {
                continue;
            }
            if transition.cell.is_stack() {
                *kind = self.with_tiles(*kind, layer, tiles, place);
                continue;
            }
            *kind = match last {
                Some((known, to)) if known == transition => to,
                _ => self.follow(transition, layer, tiles, place),
            };
            last = Some((transition, *kind));
        }
    }

    fn follow(
        &mut self,
        transition: Transition,
        layer: &LayerSource,
        tiles: &TileArray,
        place: u32,
    ) -> KindId {
        if let Some(&to) = self.transitions.get(&(layer.id, transition)) {
            return to;
        }
        let to = self.with_tiles(transition.from, layer, tiles, place);
        self.transitions.insert((layer.id, transition), to);
        to
    }

    /// Makes a new kind, by adding the tiles on one place of a layer to an old kind.
    #[inline(never)]
    fn with_tiles(
        &mut self,
        from: KindId,
        layer: &LayerSource,
        tiles: &TileArray,
        place: u32,
    ) -> KindId {
        let mut sum = self.get(from).sum.clone();
        for tile in tiles.stack(place) {
            sum.add_tile(&self.cache.blueprint, layer, tiles.pos_of(place), &tile);
        }
        self.push(sum)
    }

    fn add_stamps(&mut self, span: Span, row: &mut [KindId]) {
        let cache = self.cache;
        for (kind, lattice) in row.iter_mut().zip(span.places()) {
            let stamps = cache.stamps.on(lattice);
            if *kind != UNCOVERED && stamps.clone().next().is_some() {
                let mut sum = self.get(*kind).sum.clone();
                sum.add_stamps(stamps);
                *kind = self.push(sum);
            }
        }
    }

    fn push(&mut self, sum: Sum) -> KindId {
        self.kinds.push(Kind { sum, reading: None });
        (self.kinds.len() - 1) as KindId
    }

    /// Gives a reading to each kind that a place of the row has ended as.
    fn finish(&mut self, row: &[KindId]) {
        for &id in row {
            let kind = &mut self.kinds[id as usize];
            if kind.reading.is_none() && id != UNCOVERED {
                let reading = kind.sum.reading(&self.cache.blueprint);
                self.has_wall |= reading.has_wall;
                self.has_problem |= kind.sum.problem.is_some();
                kind.reading = Some(reading);
            }
        }
    }
}
