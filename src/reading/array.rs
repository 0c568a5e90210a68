//! The array of tiles that every source fills in, and from which maps are read.

use bitflags::bitflags;
use glam::UVec2;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::tiling::{Compass, Tiling};
use crate::grid::{MAX_SIDE, Pos};

/// The engine's id for a layer. It is ordered so that layers can be looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LayerId(pub u64);

/// Where the engine keeps the array of each layer.
pub(crate) trait Arrays {
    fn of(&self, layer: LayerId) -> Option<&TileArray>;
}

/// One tile of a layer. The plugin's `NavTile` explains the fields that a game can set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placed {
    pub index: u32,
    pub blocked: bool,
    pub cost: Option<f32>,
    pub walls: Compass,
    pub opaque: Option<bool>,
    pub penalty: Option<f32>,
    pub height: Option<f32>,
    pub exits: Vec<Exit>,
    /// How its collision shapes are turned.
    pub flip: Flip,
    /// The tile's IntGrid value, if the game has changed the value.
    pub edited: Option<u32>,
}

impl From<u32> for Placed {
    #[inline]
    fn from(index: u32) -> Self {
        Self {
            index,
            ..Self::default()
        }
    }
}

/// What it takes to leave a tile through some of its sides.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    /// `None` for every profile that does not fly.
    pub profile: Option<String>,
    pub sides: Compass,
    /// `None` bars the sides.
    pub toll: Option<f32>,
}

/// Whether a tile is mirrored along x, along y, and across its diagonal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Flip {
    pub x: bool,
    pub y: bool,
    pub d: bool,
}

/// What is on one place. Two places with equal cells have equal tiles, unless the cells are stacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    index: u32,
    /// The bits of an `f32`.
    cost: u32,
    walls: Compass,
    flags: Flags,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    struct Flags: u8 {
        const ONE_TILE = 1;
        const STACK = 1 << 1;
        const BLOCKED = 1 << 2;
        const HAS_COST = 1 << 3;
        const FLIP_X = 1 << 4;
        const FLIP_Y = 1 << 5;
        const FLIP_D = 1 << 6;
    }
}

impl Cell {
    /// Stands for the tiles that are in [`TileArray::stacks`].
    const STACK: Self = Self {
        index: 0,
        cost: 0,
        walls: 0,
        flags: Flags::STACK,
    };

    #[inline]
    pub fn is_empty(self) -> bool {
        self.flags.is_empty()
    }

    #[inline]
    pub fn is_stack(self) -> bool {
        self.flags == Flags::STACK
    }

    /// `None` if the tile has more data than a cell can hold.
    #[inline]
    fn pack(tile: &Placed) -> Option<Self> {
        if !tile.exits.is_empty()
            || tile.opaque.is_some()
            || tile.penalty.is_some()
            || tile.height.is_some()
            || tile.edited.is_some()
        {
            return None;
        }
        let mut flags = Flags::ONE_TILE;
        flags.set(Flags::BLOCKED, tile.blocked);
        flags.set(Flags::HAS_COST, tile.cost.is_some());
        flags.set(Flags::FLIP_X, tile.flip.x);
        flags.set(Flags::FLIP_Y, tile.flip.y);
        flags.set(Flags::FLIP_D, tile.flip.d);
        Some(Self {
            index: tile.index,
            cost: tile.cost.unwrap_or_default().to_bits(),
            walls: tile.walls,
            flags,
        })
    }

    #[inline]
    fn unpack(self) -> Placed {
        let has = |flag| self.flags.contains(flag);
        let [x, y, d] = [Flags::FLIP_X, Flags::FLIP_Y, Flags::FLIP_D].map(has);
        Placed {
            blocked: has(Flags::BLOCKED),
            cost: has(Flags::HAS_COST).then_some(f32::from_bits(self.cost)),
            walls: self.walls,
            flip: Flip { x, y, d },
            ..self.index.into()
        }
    }
}

/// The tiles of one layer. A *place* is the index of a position, counted row by row.
#[derive(Clone, Debug)]
pub(crate) struct TileArray {
    /// Its size must not be changed.
    pub tiling: Tiling,
    /// By place. It is empty if the size is past the limit.
    cells: Vec<Cell>,
    /// The tiles of the places whose data does not fit in a [`Cell`].
    stacks: FxHashMap<u32, SmallVec<[Placed; 1]>>,
    /// How many places have a tile.
    count: usize,
    /// The places that have changed since they were read. `None` stands for all.
    changed: Option<Vec<u32>>,
}

impl TileArray {
    pub fn new(tiling: Tiling) -> Self {
        let size = tiling.size;
        let is_too_large = size.max_element() > MAX_SIDE;
        let places = if is_too_large { UVec2::ZERO } else { size }.element_product();
        Self {
            tiling,
            cells: vec![Cell::default(); places as usize],
            stacks: FxHashMap::default(),
            count: 0,
            changed: None,
        }
    }

    /// How many places it has.
    pub fn places(&self) -> u32 {
        self.cells.len() as u32
    }

    pub fn has_tiles(&self) -> bool {
        self.count > 0
    }

    /// The place of a position in an array of this size.
    #[inline]
    pub fn place_within(size: UVec2, pos: Pos) -> Option<u32> {
        let fits = pos.x < size.x && pos.y < size.y && size.max_element() <= MAX_SIDE;
        fits.then(|| pos.y * size.x + pos.x)
    }

    #[inline]
    pub fn place_of(&self, pos: Pos) -> Option<u32> {
        Self::place_within(self.tiling.size, pos)
    }

    #[inline]
    pub fn pos_of(&self, place: u32) -> Pos {
        Pos::new(place % self.tiling.size.x, place / self.tiling.size.x)
    }

    /// It is empty for a position outside the array.
    #[inline]
    pub(super) fn cell_at(&self, pos: Pos) -> Cell {
        let width = self.tiling.size.x;
        if pos.x >= width {
            return Cell::default();
        }
        let place = pos.y as usize * width as usize + pos.x as usize;
        self.cells.get(place).copied().unwrap_or_default()
    }

    /// All the tiles on a place. A tilemap can have several.
    #[inline]
    pub fn stack(&self, place: u32) -> impl Iterator<Item = Placed> {
        let cell = self.cells[place as usize];
        let one = cell.flags.contains(Flags::ONE_TILE).then(|| cell.unpack());
        let others = cell.is_stack().then(|| &self.stacks[&place]);
        one.into_iter().chain(others.into_iter().flatten().cloned())
    }

    /// The lengths of the runs of places that are known to hold equal tiles, from the first place on.
    pub fn runs(&self) -> impl Iterator<Item = usize> {
        (self.cells.chunk_by(|a, b| a == b && !a.is_stack())).map(<[_]>::len)
    }

    /// Replaces the tiles on a place.
    #[inline]
    pub fn put(&mut self, place: u32, tiles: impl IntoIterator<Item = Placed>) {
        let mut tiles = tiles.into_iter();
        let Some(first) = tiles.next() else {
            return self.set_cell(place, Cell::default());
        };
        let second = tiles.next();
        if second.is_none()
            && let Some(cell) = Cell::pack(&first)
        {
            return self.set_cell(place, cell);
        }
        let stack = [first].into_iter().chain(second).chain(tiles);
        self.stacks.insert(place, stack.collect());
        self.set_cell(place, Cell::STACK);
    }

    #[inline(always)]
    fn set_cell(&mut self, place: u32, new: Cell) {
        let old = std::mem::replace(&mut self.cells[place as usize], new);
        if old == new && !new.is_stack() {
            return;
        }
        if old.is_stack() && !new.is_stack() {
            self.stacks.remove(&place);
        }
        self.count += usize::from(!new.is_empty());
        self.count -= usize::from(!old.is_empty());
        (self.changed).take_if(|changed| changed.len() >= self.cells.len());
        if let Some(changed) = &mut self.changed {
            changed.push(place);
        }
    }

    /// The places that have changed since the last call, or `None` for all.
    pub fn take_changed(&mut self) -> Option<Vec<u32>> {
        self.changed.replace(Vec::new())
    }
}
