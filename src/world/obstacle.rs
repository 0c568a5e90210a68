//! Obstacles that stand on the terrain: solid obstacles, doors, and obstacles that agents only prefer to avoid.

use std::collections::BTreeMap;

use glam::{Affine2, Vec2};
use smallvec::SmallVec;

use super::{Geometry, Id, IdMap};
use crate::grid::{Footprint, Pos, Shape, TileCost};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Obstacle {
    /// The tiles of the map that it covers.
    pub tiles: SmallVec<[Pos; 4]>,
    /// The profiles that it lets through.
    pub passable_by: Vec<String>,
    /// If it is a door, whether it is open.
    pub door: Option<bool>,
    /// An obstacle with a penalty does not block. A blocked cost here means a penalty of zero.
    pub penalty: Option<TileCost>,
    pub is_opaque: Option<bool>,
}

/// What the obstacles on a tile add up to, for one profile.
#[derive(Clone, Debug)]
pub(super) struct Obstruction {
    pub blocks: bool,
    pub is_opaque: bool,
    /// A blocked cost here means no penalty.
    pub penalty: TileCost,
    pub closed_doors: SmallVec<[u64; 1]>,
}

impl Obstacle {
    /// The tiles under a footprint. `placement` gives the footprint's middle and its x axis in the world. The rotation is
    /// rounded to the nearest quarter turn on squares, or the nearest sixth of a turn on hexes.
    pub fn tiles_under(
        footprint: Footprint,
        placement: Affine2,
        shape: &Shape,
        geometry: &Geometry,
    ) -> SmallVec<[Pos; 4]> {
        let layout = shape.layout();
        let to_tilemap = geometry.to_local * geometry.to_plane;
        // Rotations are compared by dot products, since `atan2` differs from one machine to another.
        let axis = to_tilemap.transform_vector2(placement.x_axis);
        let turn = if layout.is_hex() {
            Vec2::new(0.5, 0.75_f32.sqrt())
        } else {
            Vec2::Y
        };
        let rotations = std::iter::successors(Some(Vec2::X), |it| Some(it.rotate(turn)));
        let better = |best: Vec2, it: Vec2| {
            if it.dot(axis) > best.dot(axis) {
                it
            } else {
                best
            }
        };
        let rotation = rotations.take(layout.sides().len()).fold(Vec2::X, better);
        let turned = |by| {
            layout
                .unembed(rotation.rotate(layout.embed(by)))
                .round()
                .as_ivec2()
        };

        let middle = rotation.rotate(footprint.middle(layout));
        let Some(anchor) = geometry.shifted(middle).tile_at(placement.translation) else {
            return SmallVec::new();
        };
        (footprint.offsets(layout))
            .filter_map(|by| shape.shift_in_bounds(anchor, turned(by)))
            .collect()
    }
}

/// The obstacles on one map.
#[derive(Debug, Default)]
pub(super) struct Obstacles {
    by_id: IdMap<Obstacle>,
    by_tile: BTreeMap<Pos, SmallVec<[Id; 1]>>,
}

impl Obstacles {
    pub fn get(&self, id: Id) -> Option<&Obstacle> {
        self.by_id.get(&id)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_tile.is_empty()
    }

    /// The tiles that have an obstacle on them.
    pub fn tiles(&self) -> impl Iterator<Item = Pos> {
        self.by_tile.keys().copied()
    }

    /// The combined effect of the obstacles on a tile. `None` if the tile has no obstacle.
    #[inline]
    pub fn on(&self, tile: Pos, profile: &str) -> Option<Obstruction> {
        let here = self.by_tile.get(&tile)?;
        let mut sum = Obstruction {
            blocks: false,
            is_opaque: false,
            penalty: TileCost::BLOCKED,
            closed_doors: SmallVec::new(),
        };
        for (id, it) in here.iter().map(|id| (id, &self.by_id[id])) {
            let is_named = it.passable_by.iter().any(|name| name == profile);
            let (blocks, penalty) = match (it.door, it.penalty) {
                (Some(_), penalty) => (!is_named && !it.passable_by.is_empty(), penalty),
                (None, Some(penalty)) => (false, (!is_named).then_some(penalty)),
                (None, None) => (!is_named, None),
            };
            sum.blocks |= blocks;
            sum.is_opaque |=
                it.door != Some(true) && it.is_opaque.unwrap_or(blocks || it.door.is_some());
            sum.penalty = penalty.map_or(sum.penalty, |it| it.max(sum.penalty));
            (sum.closed_doors).extend((it.door == Some(false) && !blocks).then_some(id.0));
        }
        Some(sum)
    }

    /// Puts an obstacle down, moves it or lifts it, and adds the tiles that it affects to `touched`.
    pub fn set(&mut self, id: Id, obstacle: Option<Obstacle>, touched: &mut Vec<Pos>) {
        for tile in self
            .by_id
            .swap_remove(&id)
            .into_iter()
            .flat_map(|old| old.tiles)
        {
            let here = self.by_tile.entry(tile).or_default();
            here.retain(|other| *other != id);
            if here.is_empty() {
                self.by_tile.remove(&tile);
            }
            touched.push(tile);
        }
        if let Some(obstacle) = obstacle {
            for &tile in &obstacle.tiles {
                self.by_tile.entry(tile).or_default().push(id);
                touched.push(tile);
            }
            self.by_id.insert(id, obstacle);
        }
    }
}
