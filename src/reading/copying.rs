//! Reading the places of a map that have changed, and writing them into the world.

use std::collections::BTreeMap;

use glam::IVec2;

use super::array::Arrays;
use super::kinds::{KindId, Kinds, UNCOVERED};
use super::spans::Span;
use super::tile_cache::TileCache;
use crate::grid::Pos;
use crate::world::Map;

/// What the engine should tell the game.
#[derive(Debug, Default)]
pub(crate) struct Warnings {
    /// The first problem with a tile, if the map had no problems before. One bug in a game's spawning code can break every
    /// tile, so further problems are listed but not logged.
    pub first_problem: Option<String>,
    /// If nothing on a new map from an editor blocks: the names that its rules could use.
    pub no_walls: Option<String>,
}

/// Brings a map's terrain up to date, and the list of its tiles' `problems`. The map must then be committed.
pub(crate) fn copy_changes(
    cache: &mut TileCache,
    arrays: &dyn Arrays,
    map: &mut Map,
    problems: &mut BTreeMap<Pos, String>,
) -> Warnings {
    cache.read_new_chunks(arrays);
    let (spans, mut warnings) = (cache.take_dirty(), Warnings::default());
    if spans.is_empty() {
        return warnings;
    }
    let (mut kinds, mut row) = (Kinds::new(cache, arrays), Vec::new());
    for span in spans {
        kinds.sort(span, &mut row);
        write_row(map, span, &row, &kinds);
        if !kinds.has_problem && problems.is_empty() {
            continue;
        }
        for (lattice, &kind) in span.places().zip(&row) {
            let pos = cache.blueprint.pos(lattice);
            let Some(problem) = &kinds.get(kind).sum.problem else {
                problems.remove(&pos);
                continue;
            };
            let problem = format!("tile {pos} {problem}");
            if problems.is_empty() {
                warnings.first_problem = Some(problem.clone());
            }
            problems.insert(pos, problem);
        }
    }
    let is_whole = !map.is_built() && cache.has_ground();
    if is_whole && !kinds.has_wall && !cache.blueprint.rules.only_rules {
        let base = cache.chunks().find_map(|chunk| chunk.base.as_ref());
        warnings.no_walls = base.map(|base| base.known.to_string());
    }
    warnings
}

fn write_row(map: &mut Map, span: Span, row: &[KindId], kinds: &Kinds) {
    let (layout, mut at) = (map.spec.shape.layout(), span.first());
    let mut tiles = Vec::with_capacity(row.len());
    for (nth, covered) in row.split(|&kind| kind == UNCOVERED).enumerate() {
        if nth > 0 {
            map.unload_tile(layout.to_offset(at).into());
            at += IVec2::X;
        }
        let readings = covered.iter().flat_map(|&kind| &kinds.get(kind).reading);
        tiles.clear();
        readings.for_each(|reading| tiles.push(&reading.tile));
        map.set_row(at, &tiles);
        at.x += covered.len() as i32;
    }
}
