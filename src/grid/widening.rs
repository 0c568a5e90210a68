//! Widened grids, on which a wide agent moves as if it covered only one tile.

use glam::{IVec2, ivec2};

use super::dilation::{Dilation, Patch};
use super::filling::Filling;
use super::walking::Doors;
use super::{Dirs, Edit, Footprint, Grid, Pos, Shape, TileCost, TileData, Toll, WalkData};

/// What one tile adds to the [`WalkData`] of whatever covers it.
#[derive(Clone, Debug)]
pub(crate) struct Footing {
    /// The tile's cost without its penalty.
    pub pace: TileCost,
    pub has_penalty: bool,
    pub is_unexplored: bool,
    pub doors: Doors,
}

impl Footing {
    pub const NONE: Self = Self {
        pace: TileCost::BLOCKED,
        has_penalty: false,
        is_unexplored: false,
        doors: Doors::new_const(),
    };
}

impl From<Footing> for WalkData {
    fn from(footing: Footing) -> Self {
        let Footing {
            pace,
            has_penalty,
            is_unexplored,
            doors,
        } = footing;
        let pace = (has_penalty && !pace.is_blocked()).then_some(pace);
        Self {
            pace,
            doors,
            is_unexplored,
        }
    }
}

/// The widened grid's tile for each position in a patch. `narrow` gives the tiles of the original map. A wall exists if either
/// of the two tiles beside it lists it.
pub(crate) fn widen(
    footprint: Footprint,
    shape: &Shape,
    patch: Patch,
    mut narrow: impl FnMut(Pos) -> TileData,
) -> Vec<TileData> {
    let layout = shape.layout();
    let dilation = Dilation::new(footprint, layout, patch);
    let (source, outline) = (dilation.source, &dilation.outline);
    let mut costs = vec![TileCost::BLOCKED; source.len()];
    let (mut walls, mut tolls) = (Vec::new(), Vec::new());
    source.tiles(shape).enumerate().for_each(|(nth, tile)| {
        let Some(data) = tile.map(&mut narrow) else {
            return;
        };
        costs[nth] = data.cost;
        for side in data.walls & layout.sides() {
            walls.resize(source.len(), Dirs::NONE);
            walls[nth].set(side, true);
            // A wall must look the same from both sides, even from off the map.
            let at = ivec2(nth as i32 % source.size.x, nth as i32 / source.size.x);
            if let Some(behind) = source.index(at + layout.delta(side)) {
                walls[behind].set(layout.opposite(side), true);
            }
        }
        tolls.extend(data.tolls.iter().map(|&(side, toll)| (nth, side, toll)));
    });

    let is_blocked = Vec::from_iter(costs.iter().map(|it| it.is_blocked()));
    let is_blocked = dilation.merge(outline, &is_blocked, false, |a, b| a | b);
    let costs = dilation.merge(outline, &costs, TileCost::BLOCKED, TileCost::max);
    let tile = |(cost, is_blocked)| {
        let cost = if is_blocked { TileCost::BLOCKED } else { cost };
        TileData::from((cost, Dirs::NONE))
    };
    let mut wide = Vec::from_iter(costs.into_iter().zip(is_blocked).map(tile));
    if !walls.is_empty() {
        let merged = |outline: &_| dilation.merge(outline, &walls, Dirs::NONE, |a, b| a | b);
        for (tile, walls) in wide.iter_mut().zip(merged(outline)) {
            tile.walls = walls;
        }
        for side in layout.sides() {
            let inner = merged(&outline.before(layout.delta(side)));
            let cut = wide
                .iter_mut()
                .zip(inner)
                .filter(|(_, walls)| walls.contains(side));
            cut.for_each(|(tile, _)| tile.cost = TileCost::BLOCKED);
        }
    }
    for side in layout.steps() {
        let mut on_side = Vec::new();
        for &(nth, _, toll) in tolls.iter().filter(|it| it.1 == side) {
            on_side.resize(source.len(), Toll::Free);
            on_side[nth] = toll;
        }
        if !on_side.is_empty() {
            let merged = dilation.merge(outline, &on_side, Toll::Free, Toll::max);
            wide.iter_mut()
                .zip(merged)
                .for_each(|(tile, toll)| tile.charge(side, toll));
        }
    }
    wide
}

/// As [`widen`], for what a walker meets.
pub(crate) fn widen_footing(
    footprint: Footprint,
    shape: &Shape,
    patch: Patch,
    mut narrow: impl FnMut(Pos) -> Footing,
) -> Vec<WalkData> {
    let dilation = Dilation::new(footprint, shape.layout(), patch);
    let (source, outline) = (dilation.source, &dilation.outline);
    let tiles = Vec::from_iter(
        source
            .tiles(shape)
            .map(|it| it.map_or(Footing::NONE, &mut narrow)),
    );
    let paces = Vec::from_iter(tiles.iter().map(|it| it.pace));
    let paces = dilation.merge(outline, &paces, TileCost::BLOCKED, TileCost::max);
    let any = |holds: fn(&Footing) -> bool| {
        let flags = Vec::from_iter(tiles.iter().map(holds));
        dilation.merge(outline, &flags, false, |a, b| a | b)
    };
    let flags = any(|it| it.has_penalty)
        .into_iter()
        .zip(any(|it| it.is_unexplored));
    let footing = |(pace, (has_penalty, is_unexplored))| {
        WalkData::from(Footing {
            pace,
            has_penalty,
            is_unexplored,
            ..Footing::NONE
        })
    };
    let mut wide = Vec::from_iter(paces.into_iter().zip(flags).map(footing));
    for (at, tile) in source
        .places()
        .zip(&tiles)
        .filter(|(_, it)| !it.doors.is_empty())
    {
        let at = at.wrapping_sub(patch.corner);
        for nth in (footprint.offsets(shape.layout())).filter_map(|by| patch.index(at - by)) {
            wide[nth].doors.extend_from_slice(&tile.doors);
        }
    }
    wide
}

/// The patches in which a change to some tiles can change a derived grid. Each cell of that grid depends on the tiles between
/// the offsets `low` and `high` from it.
pub(crate) fn patches_round([low, high]: [IVec2; 2], shape: &Shape, tiles: &[Pos]) -> Vec<Patch> {
    // Tiles share a patch if they lie in one square of about that size, where their patches would overlap.
    let shift = ((high - low).min_element() + 1).max(4).ilog2() + 1;
    let mut places = Vec::from_iter(tiles.iter().map(|&it| shape.layout().to_lattice(it)));
    places.sort_unstable_by_key(|&at| (at >> shift).to_array());
    let patch = |places: &[IVec2]| {
        // A wall belongs to the tile behind it too.
        let first = places.iter().copied().fold(IVec2::MAX, IVec2::min) - high - 1;
        let last = places.iter().copied().fold(IVec2::MIN, IVec2::max) - low + 1;
        Patch {
            corner: first,
            size: last - first + 1,
        }
    };
    places
        .chunk_by(|&a, &b| a >> shift == b >> shift)
        .map(patch)
        .collect()
}

impl Grid {
    /// The map as an agent with this footprint sees it. A tile is open if the agent fits there with no thin wall through it.
    /// The tile costs as much as the most expensive tile that the agent would cover.
    #[must_use]
    #[doc(alias = "clearance")]
    pub fn widened(&self, footprint: Footprint) -> Self {
        let mut filling = Filling::new(self.shape.clone(), footprint);
        while filling.make_room().is_some() {}
        while let Some(patch) = filling.next_patch() {
            let tiles = widen(footprint, &self.shape, patch, |tile| self.tile_data(tile));
            filling.put_patch(patch, &tiles, Vec::new());
        }
        let mut grid = filling.finish();
        grid.y_up = self.y_up;
        for (from, to, cost) in self.links() {
            // The grids have the same tiles, so it cannot fail.
            _ = grid.apply(Edit::Link(from, to, cost));
        }
        grid
    }

    /// The footprint that the grid was [`widened`](Self::widened) for.
    pub fn footprint(&self) -> Footprint {
        self.footprint
    }
}
