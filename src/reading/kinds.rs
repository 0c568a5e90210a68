//! Sorting the places of a row into kinds, so that the rules are applied once for each kind.
//!
//! Every place starts as an empty kind. Each layer then changes the place to another kind, which depends only on the kind so
//! far and on the layer's tile. These transitions are cached.

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;

use super::array::{Arrays, Cell, LayerId, TileArray};
use super::blueprint::{Chunk, LayerSource};
use super::editor::CellInFile;
use super::spans::Span;
use super::sum::{Reading, Sum};
use super::tile_cache::TileCache;
use crate::grid::{Layout, Pos};

/// An index into [`Kinds::kinds`].
pub(super) type KindId = u32;

/// The kinds that places start as: on no chunk, on a chunk, and on a chunk that is ground where it has no
/// tile. Where chunks overlap, the greatest counts.
pub(super) const UNCOVERED: KindId = 0;
const EMPTY: KindId = 1;
const GROUND: KindId = 2;

/// Above this many kinds, all kinds are discarded. The number is more than most tilesets have tiles, but small enough to stay
/// in the CPU cache on a map where no two tiles are alike.
const MAX_KINDS: usize = 4096;

pub(super) struct Kind {
    pub sum: Sum,
    /// `None` until this is the final kind of some place.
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

    #[inline(never)]
    fn add_layer(&mut self, chunk: &Chunk, layer: &LayerSource, span: Span, row: &mut [KindId]) {
        let Some(tiles) = self.arrays.of(layer.id) else {
            return;
        };
        let (layout, corner) = (chunk.layout, chunk.corner + layer.shift);
        let overlap = span.overlap(Span::of_rectangle(layout, chunk.size, corner, span.y));
        let own = own_positions(layout, span.first() - corner);
        let mut start = overlap.start;
        while start < overlap.end {
            let transition_at = |nth: usize| Transition {
                from: row[nth],
                cell: tiles.cell_at(own(nth)),
                in_file: layer.cell_in_file(own(nth)),
            };
            // Neighbours are often alike, and then share one look-up.
            let (transition, mut end) = (transition_at(start), start + 1);
            if !transition.cell.is_stack() {
                while end < overlap.end && transition_at(end) == transition {
                    end += 1;
                }
            }
            row[start..end].fill(self.follow(transition, layer, tiles, own(start)));
            start = end;
        }
    }

    /// The kind that a place becomes when the tiles at `own` on a layer are added to it.
    #[inline(never)]
    fn follow(
        &mut self,
        transition: Transition,
        layer: &LayerSource,
        tiles: &TileArray,
        own: Pos,
    ) -> KindId {
        let Transition { from, cell, .. } = transition;
        if from == UNCOVERED || cell.is_empty() {
            return from;
        }
        if let Some(&to) = self.transitions.get(&(layer.id, transition)) {
            return to;
        }
        let mut sum = self.get(from).sum.clone();
        for tile in tiles
            .place_of(own)
            .into_iter()
            .flat_map(|it| tiles.stack(it))
        {
            sum.add_tile(&self.cache.blueprint, layer, own, &tile);
        }
        let to = self.push(sum);
        if !cell.is_stack() {
            self.transitions.insert((layer.id, transition), to);
        }
        to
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

    /// Computes the reading of each kind that is the final kind of a place in the row.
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

/// Returns a function from a number of steps along a lattice row, starting at `first`, to that place's column and row.
fn own_positions(layout: Layout, first: IVec2) -> impl Fn(usize) -> Pos {
    // A layout shifts every other column at most, so the differences repeat after two steps.
    let [zero, one, two] = [0, 1, 2].map(|steps| layout.to_offset(first + steps * IVec2::X));
    let (odd, pair) = (one.y - zero.y, two.y - zero.y);
    move |steps| {
        let steps = steps as i32;
        Pos::from(zero + ivec2(steps, (steps >> 1) * pair + (steps & 1) * odd))
    }
}
