//! Sorting the layers of a chunked world into chunks, as they come, go and move.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Sub;

use glam::{Affine2, IVec2, UVec2, Vec2};
use rustc_hash::FxHashMap;
use slab::Slab;

use super::array::LayerId;
use super::blueprint::{Blueprint, Chunk};
use super::editor::PlaceInProject;
use super::fault::Fault;
use super::frame::Frame;
use super::layers::{Layer, check_names, make_chunk};
use super::rules::Rules;
use super::tile_cache::TileCache;
use crate::grid::Shape;
use crate::world::{Geometry, NavError};

/// How many of a world's first chunks are tried as the reference for the grid that most chunks lie on.
const FRAME_CANDIDATES: usize = 3;

/// Roughly how many chunks are tried as the reference for the offset by which most chunks have moved.
const SHIFT_CANDIDATES: usize = 7;

/// If at least this many chunks are removed at once, and under a quarter remain, the remaining chunks are read from scratch.
/// That is faster than removing the others tile by tile, after which the world would be rebuilt anyway to free its memory.
const MANY_CHUNKS: usize = 64;

/// What a survey has found to have changed on a map.
pub(crate) struct Update {
    /// If this is set, the map is rebuilt, and all its chunks are in `added`.
    pub blueprint: Option<Blueprint>,
    pub geometry: Geometry,
    /// A layer of each chunk that has gone.
    pub removed: Vec<LayerId>,
    pub added: Vec<Chunk>,
    pub problems: Vec<String>,
}

/// Whether some of a map's layers lie side by side, or are levels of a project that lie side by side.
pub(super) fn are_chunks(rules: &Rules, layers: &[&Layer]) -> bool {
    let counts = |layer: &&&Layer| layer.has_tiles && !matches!(layer.rules(rules), Ok(None));
    let mut counted = layers.iter().filter(counts);
    let first = counted.next();
    let is_apart = |a: &Layer, b: &Layer| {
        let by = a.tiles_to(b);
        let is_beyond = by.cmpge(a.tiling.size.as_ivec2()) | (-by).cmpge(b.tiling.size.as_ivec2());
        let is_sized = a.tiling.size.min(b.tiling.size).min_element() > 0;
        is_beyond.any() && is_sized && a.has_area() && (a.unit().is_none() || a.unit() != b.unit())
    };
    layers.iter().any(|layer| place_in_project(layer).is_some())
        || first.is_some_and(|first| counted.any(|other| is_apart(first, other)))
}

fn place_in_project(layer: &Layer) -> Option<&PlaceInProject> {
    layer.editor.as_ref()?.in_project.as_ref()
}

/// The layers of one editor's map or level, or layers of the same size that mostly overlap.
#[derive(Debug)]
struct Group {
    /// A copy of the group's first layer from when that layer joined. It gives the group's position.
    first: Layer,
    layers: BTreeSet<LayerId>,
    /// `None` until it has been made into a chunk, and while all its layers are ignored.
    outcome: Option<Result<Placed, Fault>>,
}

#[derive(Clone, Debug)]
struct Placed {
    /// The layer that gives the chunk's position, and that layer's lattice coordinates.
    base: LayerId,
    corner: IVec2,
    in_project: Option<PlaceInProject>,
}

impl Group {
    fn takes(&self, layer: &Layer) -> bool {
        match layer.unit() {
            Some(unit) => self.first.unit() == Some(unit),
            None => {
                let size = layer.tiling.size;
                let reach = (size.as_vec2() * layer.tiling.cell).element_sum();
                let apart = layer.to_map.translation - self.first.to_map.translation;
                size == self.first.tiling.size
                    && apart.length() <= layer.to_map.transform_vector2(Vec2::splat(reach)).length()
                    && (2 * self.first.tiles_to(layer).abs().as_uvec2())
                        .cmplt(size)
                        .all()
            }
        }
    }

    fn placed(&self) -> Option<&Placed> {
        self.outcome.as_ref()?.as_ref().ok()
    }
}

#[derive(Debug, Default)]
pub(super) struct ChunkedWorld {
    /// The frame is kept even when every chunk is gone, so that tiles keep their coordinates.
    frame: Option<Frame>,
    groups: Slab<Group>,
    group_of: FxHashMap<LayerId, usize>,
    storey: Option<i32>,
    /// The names that rules depend on, and that no chunk has had yet.
    unseen_names: Vec<String>,
}

impl ChunkedWorld {
    /// Makes the next update find all the chunks again.
    pub fn forget_chunks(&mut self) {
        self.groups.clear();
        self.group_of.clear();
        self.storey = None;
    }

    /// `layers` are sorted by ID. `changed` holds the previous state of each layer that was added, removed or changed.
    pub fn update(
        &mut self,
        rules: &Rules,
        layers: &[&Layer],
        changed: &BTreeMap<LayerId, Option<Layer>>,
        (placement, z): (Affine2, f32),
        cache: Option<&TileCache>,
    ) -> Result<Update, Fault> {
        let find = |id| {
            let found = layers.binary_search_by_key(&id, |layer| layer.id);
            found.ok().map(|nth| layers[nth])
        };
        let storey = layers.first().ok_or(NavError::MapNotReady)?.storey.1;
        let is_same_storey = self.storey.replace(storey) == Some(storey);
        let cache = cache.filter(|it| is_same_storey && it.blueprint.rules == *rules);
        let shifted = self.follow_origin_shift(changed, find);
        let mut loose = BTreeSet::from_iter(changed.keys().copied()).sub(&shifted);
        if cache.is_none() {
            self.groups.clear();
            self.group_of.clear();
            self.unseen_names = rules.names().map(str::to_owned).collect();
            loose = layers.iter().map(|layer| layer.id).collect();
        }

        let had_frame = self.frame.is_some();
        let (mut removed, touched) = self.regroup(rules, loose, find);
        let mut added = self.place(rules, &touched, find);
        if had_frame && self.is_all_off_grid() {
            self.frame = None;
            return self.update(rules, layers, &BTreeMap::new(), (placement, z), None);
        }
        if let Some(cache) = cache {
            // A chunk that turns out to be unchanged is left alone.
            let is_known = |chunk: &mut Chunk| cache.chunk_of(chunk.layers[0].id) == Some(chunk);
            for kept in added.extract_if(.., is_known) {
                removed.retain(|&layer| kept.layer(layer).is_none());
            }
        }

        let in_project = self.check_project()?;
        let mut frame = self.frame.ok_or(NavError::MapNotReady)?;
        let size = in_project.as_ref().map_or(UVec2::ZERO, |it| it.whole_size);
        let layout = frame.tiling.map_type.layout(rules.diagonals);
        let blueprint = Blueprint {
            rules: rules.clone(),
            map_type: frame.tiling.map_type,
            shape: Shape::paged(layout, size)?
                .with_equal_diagonals(rules.equal_diagonals)
                .wrapped(rules.wrap)?,
            origin: in_project.map(|it| it.whole_origin),
        };
        let have_most_gone = removed.len() >= MANY_CHUNKS.max(3 * self.groups.len() + 1);
        if cache.is_some_and(|cache| cache.blueprint != blueprint || have_most_gone) {
            return self.update(rules, layers, &BTreeMap::new(), (placement, z), None);
        }
        let top = layers.iter().map(|layer| layer.z).fold(f32::MIN, f32::max);
        let geometry = frame.geometry(placement, rules.offset, size, z + top);
        self.frame = Some(frame);
        Ok(Update {
            blueprint: cache.is_none().then_some(blueprint),
            geometry,
            removed,
            added,
            problems: self.problems(layers),
        })
    }

    /// Whether there are chunks that do not lie on the grid, and none that does.
    fn is_all_off_grid(&self) -> bool {
        let mut outcomes = self.groups.iter().filter_map(|(_, it)| it.outcome.as_ref());
        outcomes.clone().all(Result::is_err)
            && outcomes.any(|it| {
                it.as_ref()
                    .is_err_and(|it| it.error == NavError::LayersDiffer)
            })
    }

    /// If every remaining chunk has moved, and most by the same offset, the game has shifted its origin, so the grid is shifted
    /// too. Returns the layers whose only change was that shift.
    fn follow_origin_shift<'a>(
        &mut self,
        changed: &BTreeMap<LayerId, Option<Layer>>,
        find: impl Fn(LayerId) -> Option<&'a Layer>,
    ) -> BTreeSet<LayerId> {
        let placed = self.groups.iter().filter_map(|(_, group)| group.placed());
        let has_moved = |it: &Placed| {
            let place = |layer: &Layer| layer.to_map.translation;
            (changed.get(&it.base))
                .is_some_and(|old| old.as_ref().map(place) != find(it.base).map(place))
        };
        let Some(frame) = self.frame.filter(|_| placed.clone().all(has_moved)) else {
            return BTreeSet::new();
        };
        let left = Vec::from_iter(placed.filter_map(|it| Some((find(it.base)?, it.corner))));
        let fits =
            |frame: &Frame, &(layer, corner): &(&Layer, IVec2)| frame.locate(layer) == Ok(corner);
        let candidates = left.iter().step_by((left.len() / SHIFT_CANDIDATES).max(1));
        let mut frames = candidates.map(|&(layer, corner)| frame.shifted(layer, corner));
        let Some(frame) =
            frames.find(|it| 2 * left.iter().filter(|chunk| fits(it, chunk)).count() > left.len())
        else {
            return BTreeSet::new();
        };
        self.frame = Some(frame);

        let has_only_moved = |id: &LayerId| {
            let old = changed.get(id).and_then(Option::as_ref);
            old.zip(find(*id)).is_some_and(|(old, new)| {
                let mut moved_back = new.clone();
                moved_back.to_map.translation = old.to_map.translation;
                moved_back == *old
            })
        };
        let mut shifted = BTreeSet::new();
        for (_, group) in &mut self.groups {
            let base = group
                .placed()
                .and_then(|it| Some((find(it.base)?, it.corner)));
            if let Some(base) =
                base.filter(|it| fits(&frame, it) && group.layers.iter().all(has_only_moved))
            {
                group.first = base.0.clone();
                shifted.extend(&group.layers);
            }
        }
        shifted
    }

    /// Breaks up the groups that contain any `loose` layer, and finds a group for each layer that is left without one. Returns
    /// the base layer of each chunk that no longer exists, and the groups that need a new chunk.
    fn regroup<'a>(
        &mut self,
        rules: &Rules,
        mut loose: BTreeSet<LayerId>,
        find: impl Fn(LayerId) -> Option<&'a Layer>,
    ) -> (Vec<LayerId>, BTreeSet<usize>) {
        let (mut removed, mut touched) = (Vec::new(), BTreeSet::new());
        let broken =
            BTreeSet::from_iter(loose.iter().filter_map(|it| self.group_of.get(it).copied()));
        for group in broken.into_iter().map(|key| self.groups.remove(key)) {
            removed.extend(group.placed().map(|placed| placed.base));
            loose.extend(group.layers);
        }
        for id in loose {
            self.group_of.remove(&id);
            let counts = |it: &&Layer| it.unit().is_some() || !matches!(it.rules(rules), Ok(None));
            let layer = find(id).inspect(|it| self.unseen_names.retain(|name| !it.knows(name)));
            let Some(layer) = layer.filter(counts) else {
                continue;
            };
            let found = self.groups.iter().find(|(_, group)| group.takes(layer));
            let key = found.map(|(key, _)| key).unwrap_or_else(|| {
                self.groups.insert(Group {
                    first: layer.clone(),
                    layers: BTreeSet::new(),
                    outcome: None,
                })
            });
            let group = &mut self.groups[key];
            removed.extend(group.placed().map(|placed| placed.base));
            group.outcome = None;
            group.layers.insert(id);
            self.group_of.insert(id, key);
            touched.insert(key);
        }
        (removed, touched)
    }

    /// Makes chunks from some groups, and returns the chunks that are valid.
    fn place<'a>(
        &mut self,
        rules: &Rules,
        keys: &BTreeSet<usize>,
        find: impl Fn(LayerId) -> Option<&'a Layer>,
    ) -> Vec<Chunk> {
        let made = Vec::from_iter(keys.iter().map(|&key| {
            let layers = Vec::from_iter(self.groups[key].layers.iter().filter_map(|&it| find(it)));
            // All the levels of a project know the same names.
            let needs_names = layers.iter().any(|it| place_in_project(it).is_some());
            (key, make_chunk(rules, &layers, needs_names))
        }));
        let bases = Vec::from_iter(made.iter().filter_map(|(_, it)| Some(it.as_ref().ok()?.1)));
        if let Some((base, place)) = (bases.iter()).find_map(|it| Some((it, place_in_project(it)?)))
        {
            let corner = place.corner.as_ivec2();
            let frame = self.frame.get_or_insert(Frame::of(base, corner));
            frame.follow(base, corner);
        } else if self.frame.is_none() {
            let frames = bases
                .iter()
                .filter(|it| it.has_area())
                .take(FRAME_CANDIDATES);
            let misfits =
                |frame: &Frame| bases.iter().filter(|it| frame.locate(it).is_err()).count();
            self.frame = frames
                .map(|it| Frame::numbered_from_origin(it))
                .min_by_key(misfits);
        }

        let mut chunks = Vec::new();
        for (key, made) in made {
            let placed = made.and_then(|(chunk, base)| {
                let in_project = place_in_project(base).cloned();
                let frame = self.frame.as_ref().ok_or(NavError::FlatMap)?;
                let corner = match &in_project {
                    Some(place) => place.corner.as_ivec2(),
                    None => frame.locate(base).map_err(|message| Fault {
                        error: NavError::LayersDiffer,
                        message,
                    })?,
                };
                chunks.push(Chunk { corner, ..chunk });
                Ok(Placed {
                    base: base.id,
                    corner,
                    in_project,
                })
            });
            let is_ignored = matches!(&placed, Err(it) if it.error == NavError::MapNotReady);
            self.groups[key].outcome = (!is_ignored).then_some(placed);
        }
        chunks
    }

    /// The project whose levels the chunks are, if any. Fails if no chunk is valid.
    fn check_project(&self) -> Result<Option<PlaceInProject>, Fault> {
        let placed = self.groups.iter().filter_map(|(_, group)| group.placed());
        if placed.clone().next().is_none() {
            let mut outcomes = self.groups.iter().filter_map(|(_, it)| it.outcome.clone());
            let fault = outcomes.find_map(Result::err);
            return Err(fault.unwrap_or(NavError::MapNotReady.into()));
        }
        let mut places = placed.filter_map(|it| it.in_project.as_ref());
        let Some(first) = places.next() else {
            return Ok(None);
        };
        let whole = |it: &PlaceInProject| (it.whole_origin.clone(), it.whole_size);
        match places.find(|other| whole(other) != whole(first)) {
            None => Ok(Some(first.clone())),
            // While a project is reloaded, levels of the old file and of the new are there together.
            Some(other) if other.whole_origin.of == first.whole_origin.of => {
                Err(NavError::MapNotReady.into())
            }
            Some(_) => Err(Fault {
                error: NavError::LayersDiffer,
                message: "levels of different worlds need a NavMap each".into(),
            }),
        }
    }

    fn problems(&self, layers: &[&Layer]) -> Vec<String> {
        let of_chunks = self.groups.iter().filter_map(|(_, group)| {
            let fault = group.outcome.as_ref()?.as_ref().err()?;
            let chunk = &group.first.chunk_label;
            Some(format!("chunk {chunk} is left out: {}", fault.message))
        });
        let names = check_names(self.unseen_names.iter().map(String::as_str), layers);
        let names = names
            .err()
            .map(|it| format!("a rule has no effect yet: {}", it.message));
        of_chunks.chain(names).collect()
    }
}
