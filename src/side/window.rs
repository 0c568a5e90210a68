//! A rectangle of tiles as a side-view body meets them, and the cells in it on which the body can stand.

use std::ops::RangeInclusive;

use glam::{I8Vec2, IVec2, ivec2};

use super::view::SideView;
use crate::grid::{Dir, Dirs, Patch, TileCost, TileData, Toll, WalkData};

const RIGHT: Dir = Dir::new(0);
const UP: Dir = Dir::new(2);
const LEFT: Dir = Dir::new(4);
const DOWN: Dir = Dir::new(6);

/// What an open tile offers a body to stand on. Where layers differ, the greater variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Hold {
    Platform,
    Ladder,
}

/// What fills a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matter {
    Open(Option<Hold>),
    Solid,
    /// The tile is under the profile's fog. Planning optimistically assumes that it can be stood on and climbed.
    Unexplored,
    Unloaded,
    /// The tile lies above the map. No route leads there, and a body that is put there falls into the map.
    Sky,
    /// The tile lies beside the map or below it.
    Outside,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SideTile {
    pub matter: Matter,
    /// The thin walls that the tile itself defines.
    pub walls: Dirs,
    /// A blocked cost here means no penalty.
    pub penalty: TileCost,
}

impl From<Matter> for SideTile {
    fn from(matter: Matter) -> Self {
        Self {
            matter,
            walls: Dirs::NONE,
            penalty: TileCost::BLOCKED,
        }
    }
}

/// Gives the tile at any coordinates.
pub(crate) trait TileSource: FnMut(IVec2) -> SideTile {}

impl<T: FnMut(IVec2) -> SideTile> TileSource for T {}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Marks: u8 {
        const SOLID = 1;
        /// A body can stand on top of it.
        const FLOOR = 1 << 1;
        /// A body whose feet are in it holds on, and can climb.
        const LADDER = 1 << 2;
        const WALL_RIGHT = 1 << 3;
        const WALL_ABOVE = 1 << 4;
        const UNEXPLORED = 1 << 5;
        const UNLOADED = 1 << 6;
        const OUTSIDE = 1 << 7;
    }
}

#[derive(Debug)]
pub(super) struct Window {
    patch: Patch,
    marks: Vec<Marks>,
    /// Empty if no tile has a penalty.
    penalties: Vec<TileCost>,
}

impl Window {
    /// Reads the tiles between two corners. Also reads the ring round them, whose thin walls and ladders affect the tiles
    /// inside.
    pub fn read(view: &SideView, [first, last]: [IVec2; 2], mut source: impl TileSource) -> Self {
        let patch = Patch {
            corner: first - 1,
            size: last - first + 3,
        };
        let (width, mut marks, mut penalties) = (
            patch.size.x as usize,
            vec![Marks::empty(); patch.len()],
            Vec::new(),
        );
        for (nth, at) in patch.places().enumerate() {
            let tile = source(at);
            marks[nth] |= match tile.matter {
                Matter::Open(None) => Marks::empty(),
                Matter::Open(Some(Hold::Platform)) => Marks::FLOOR,
                Matter::Open(Some(Hold::Ladder)) => Marks::LADDER,
                Matter::Solid => Marks::SOLID | Marks::FLOOR,
                Matter::Unexplored => Marks::UNEXPLORED | Marks::FLOOR,
                Matter::Unloaded => Marks::UNLOADED,
                Matter::Sky | Matter::Outside => Marks::OUTSIDE,
            };
            for side in tile.walls {
                let (owner, wall) = match side {
                    RIGHT => (Some(nth), Marks::WALL_RIGHT),
                    LEFT => (nth.checked_sub(1), Marks::WALL_RIGHT),
                    UP => (Some(nth), Marks::WALL_ABOVE | Marks::FLOOR),
                    _ => (nth.checked_sub(width), Marks::WALL_ABOVE | Marks::FLOOR),
                };
                owner.into_iter().for_each(|it| marks[it] |= wall);
            }
            if !tile.penalty.is_blocked() {
                penalties.resize(patch.len(), TileCost::BLOCKED);
                penalties[nth] = tile.penalty;
            }
        }
        for nth in 0..marks.len() - width {
            if marks[nth].contains(Marks::LADDER) {
                // The top of a ladder is a one-way platform.
                if !marks[nth + width].contains(Marks::LADDER) {
                    marks[nth] |= Marks::FLOOR;
                }
                marks[nth].set(Marks::LADDER, view.can_climb());
            } else if marks[nth].contains(Marks::UNEXPLORED) {
                marks[nth] |= Marks::LADDER;
            }
        }
        Self {
            patch,
            marks,
            penalties,
        }
    }

    pub fn patch(&self) -> Patch {
        self.patch
    }

    #[inline]
    pub fn index(&self, at: IVec2) -> usize {
        let within = at - self.patch.corner;
        (within.y * self.patch.size.x + within.x) as usize
    }

    #[inline]
    fn beside(&self, index: usize, by: I8Vec2) -> usize {
        index
            .wrapping_add_signed(isize::from(by.y) * self.patch.size.x as isize + isize::from(by.x))
    }

    #[inline]
    pub fn marks_beside(&self, index: usize, by: I8Vec2) -> Marks {
        self.marks[self.beside(index, by)]
    }

    /// The highest penalty among some tiles. A blocked cost means no penalty.
    pub fn penalty_beside(&self, index: usize, tiles: impl Iterator<Item = I8Vec2>) -> TileCost {
        if self.penalties.is_empty() {
            return TileCost::BLOCKED;
        }
        tiles
            .map(|by| self.penalties[self.beside(index, by)])
            .fold(TileCost::BLOCKED, TileCost::max)
    }

    /// All the marks on a stretch of one row.
    #[inline]
    pub fn row(&self, columns: RangeInclusive<i32>, row: i32) -> Marks {
        columns.fold(Marks::empty(), |all, x| {
            all | self.marks[self.index(ivec2(x, row))]
        })
    }
}

/// Whether a body stays up, if these are the marks of the row that has its feet and of the row below.
#[inline]
pub(super) fn holds(own: Marks, under: Marks) -> bool {
    under.contains(Marks::FLOOR) || own.contains(Marks::LADDER)
}

/// Narrows the cells of a patch on which a body fits down to the cells on which it can stand, and keeps vertical steps only on
/// ladders. `footing` may be empty.
pub(crate) fn keep_standing_cells(
    view: &SideView,
    patch: Patch,
    (tiles, footing): (&mut [TileData], &mut [WalkData]),
    source: impl TileSource,
) {
    if tiles.iter().all(|it| it.cost.is_blocked()) {
        return;
    }
    let ([low, high], toll) = (view.footprint().bounds(), view.climbing_toll());
    let corners = [
        patch.corner + ivec2(low.x, -2),
        patch.corner + patch.size + ivec2(high.x - 1, 0),
    ];
    let window = Window::read(view, corners, source);
    for (nth, (at, tile)) in patch.places().zip(tiles).enumerate() {
        if tile.cost.is_blocked() {
            continue;
        }
        let row = |by: i32| window.row(at.x + low.x..=at.x + high.x, at.y + by);
        let [deeper, under, own, above] = [-2, -1, 0, 1].map(row);
        if !holds(own, under) {
            tile.cost = TileCost::BLOCKED;
            continue;
        }
        for (side, upper, lower, beneath) in [(UP, above, own, under), (DOWN, own, under, deeper)] {
            let is_platform =
                lower.contains(Marks::FLOOR) && !lower.intersects(Marks::LADDER | Marks::SOLID);
            if is_platform && holds(lower, beneath) {
                tile.charge(side, Toll::Barred);
            } else if (lower | upper).contains(Marks::LADDER) && !lower.contains(Marks::SOLID) {
                tile.charge(side, toll);
            }
        }
        if let Some(footing) = footing.get_mut(nth) {
            footing.is_unexplored |= under.contains(Marks::UNEXPLORED);
        }
    }
}
