//! The array of tiles that every source fills in, and from which maps are read.

mod bevy_chunk;
mod save;
mod tilemap;
mod undrawn;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;
use bitflags::bitflags;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::editor::EditedValue;
use super::layout::Tiling;
use super::{NavExits, Sides, SyncSystems};
use crate::grid::MAX_SIDE;
use crate::plugin::bevy_version::OnInsert;
pub(super) use tilemap::TileIndex;

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    let copy = (
        tilemap::copy_tilemaps,
        bevy_chunk::copy_chunks,
        undrawn::lay_undrawn_tiles,
    );
    app.register_type::<NavTiles>()
        .init_resource::<TileIndex>()
        .add_observer(tilemap::note_removal)
        .add_observer(tilemap::note_disabling)
        .add_observer(bevy_chunk::drop_copy)
        .add_observer(hand_over_clone)
        .add_systems(schedule, copy.in_set(SyncSystems::Read));
}

type HasNoSource = (Without<TilemapSize>, Without<TilemapChunk>);

/// A game can clone the plugin's copy of a tilemap, and put it on an entity with no tilemap. That array
/// is the game's own, so it has to be saved. A loaded copy has no tiles, and waits for its source.
fn hand_over_clone(inserted: OnInsert<NavTiles>, mut arrays: Query<&mut NavTiles, HasNoSource>) {
    if let Ok(mut tiles) = arrays.get_mut(inserted.entity)
        && tiles.count > 0
    {
        tiles.is_copy = false;
    }
}

/// One tile of a [`NavTiles`]. A plain number converts into one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NavTile {
    /// The number by which the [`NavMap`](crate::NavMap)'s rules know it.
    pub index: u32,
    /// As [`NavBlocked`](crate::NavBlocked).
    pub blocked: bool,
    /// As [`NavCost`](crate::NavCost).
    pub cost: Option<f32>,
    /// As [`NavWalls`](crate::NavWalls).
    pub walls: Sides,
    /// As [`NavOpaque`](crate::NavOpaque).
    pub opaque: Option<bool>,
    /// As [`NavPenalty`](crate::NavPenalty).
    pub penalty: Option<f32>,
    /// As on a tile's entity.
    pub exits: NavExits,
}

impl From<u32> for NavTile {
    fn from(index: u32) -> Self {
        Self { index, ..default() }
    }
}

/// A tile, with what only an editor's tiles have.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub tile: NavTile,
    /// How its collision shapes are turned.
    pub flip: TileFlip,
    pub edited: Option<EditedValue>,
}

impl Placed {
    #[inline]
    fn new(tile: impl Into<NavTile>) -> Self {
        Self {
            tile: tile.into(),
            flip: default(),
            edited: None,
        }
    }
}

/// A plain array of tiles, for a game that draws them its own way or not at all. Put it wherever a
/// tilemap could be: on the entity with the [`NavMap`](crate::NavMap), or under that as a layer or a
/// chunk.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn setup(mut commands: Commands) {
/// let (grass, rock) = (0, 1);
/// let mut tiles = NavTiles::new(TilemapType::Square, uvec2(64, 64), vec2(16.0, 16.0)).filled(|_| Some(grass));
/// tiles.set(TilePos::new(3, 4), rock);
/// commands.spawn((tiles, NavMap::default().block(rock)));
/// # }
/// ```
///
/// Every source of tiles goes through it: the plugin keeps one on each tilemap and each
/// `TilemapChunk` under a map. An array that you have made is saved with the world, as a palette and
/// runs of equal tiles. The plugin's own are made again after loading.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(opaque, Component, Clone, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[require(LastReading)]
pub struct NavTiles {
    pub(super) tiling: Tiling,
    /// Row by row. It is empty if the size is past the limit.
    cells: Vec<Cell>,
    /// What is on the places that a [`Cell`] has no room for.
    stacks: FxHashMap<u32, SmallVec<[Placed; 1]>>,
    /// How many places have a tile.
    pub(super) count: usize,
    /// The places that have changed since they were read. `None` stands for all.
    changed: Option<Vec<u32>>,
    /// The number of that reading.
    reading: u64,
    /// Whether the plugin has made it from another source.
    is_copy: bool,
}

/// The number of the last reading of an entity's array, which shows whether another has taken its place.
#[derive(Component, Debug, Default)]
pub(super) struct LastReading(u64);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cell {
    index: u32,
    cost: f32,
    walls: Sides,
    flags: Flags,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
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
    /// Stands for the tiles that are in [`NavTiles::stacks`].
    const STACK: Self = Self {
        index: 0,
        cost: 0.0,
        walls: Sides::NONE,
        flags: Flags::STACK,
    };

    #[inline]
    fn is_stack(self) -> bool {
        self.flags == Flags::STACK
    }

    /// `None` if the tile has more to it than a cell has room for.
    #[inline]
    fn pack(Placed { tile, flip, edited }: &Placed) -> Option<Self> {
        if !tile.exits.is_empty()
            || tile.opaque.is_some()
            || tile.penalty.is_some()
            || edited.is_some()
        {
            return None;
        }
        let mut flags = Flags::ONE_TILE;
        flags.set(Flags::BLOCKED, tile.blocked);
        flags.set(Flags::HAS_COST, tile.cost.is_some());
        flags.set(Flags::FLIP_X, flip.x);
        flags.set(Flags::FLIP_Y, flip.y);
        flags.set(Flags::FLIP_D, flip.d);
        Some(Self {
            index: tile.index,
            cost: tile.cost.unwrap_or_default(),
            walls: tile.walls,
            flags,
        })
    }

    #[inline]
    fn unpack(self) -> Placed {
        let has = |flag| self.flags.contains(flag);
        let tile = NavTile {
            index: self.index,
            blocked: has(Flags::BLOCKED),
            cost: has(Flags::HAS_COST).then_some(self.cost),
            walls: self.walls,
            ..default()
        };
        let [x, y, d] = [Flags::FLIP_X, Flags::FLIP_Y, Flags::FLIP_D].map(has);
        Placed {
            flip: TileFlip { x, y, d },
            ..Placed::new(tile)
        }
    }
}

impl NavTiles {
    /// An array with no tiles yet. They lie as those of a tilemap with this type, size and grid size
    /// do, so the first is centred on the entity.
    pub fn new(map_type: TilemapType, size: UVec2, grid_size: Vec2) -> Self {
        Self::on(Tiling {
            map_type,
            size,
            cell: grid_size,
            first: Vec2::ZERO,
        })
    }

    fn on(tiling: Tiling) -> Self {
        let size = tiling.size;
        let is_too_large = size.max_element() > MAX_SIDE;
        let places = if is_too_large { UVec2::ZERO } else { size }.element_product();
        Self {
            tiling,
            cells: vec![Cell::default(); places as usize],
            stacks: FxHashMap::default(),
            count: 0,
            changed: None,
            reading: 0,
            is_copy: false,
        }
    }

    fn copy_of(tiling: Tiling) -> Self {
        Self {
            is_copy: true,
            ..Self::on(tiling)
        }
    }

    /// Moves the tiles as this anchor would move a tilemap's.
    #[must_use]
    pub fn anchored(mut self, anchor: TilemapAnchor) -> Self {
        let Tiling {
            map_type,
            size,
            cell,
            ..
        } = self.tiling;
        self.tiling = Tiling::anchored(map_type, size.into(), cell, cell, anchor);
        self
    }

    /// Gives each place what `tile` returns for it.
    #[must_use]
    pub fn filled<T: Into<NavTile>>(mut self, mut tile: impl FnMut(TilePos) -> Option<T>) -> Self {
        for place in 0..self.cells.len() as u32 {
            let tile = tile(self.pos_of(place)).map(Placed::new);
            self.put(place, tile);
        }
        self
    }

    /// The number of columns and rows.
    pub fn size(&self) -> UVec2 {
        self.tiling.size
    }

    /// The tile at a place, if there is one.
    pub fn get(&self, pos: TilePos) -> Option<NavTile> {
        Some(self.stack(self.place_of(pos)?).next()?.tile)
    }

    /// Puts a tile down in place of any other. Returns false if the place is outside the array.
    pub fn set(&mut self, pos: TilePos, tile: impl Into<NavTile>) -> bool {
        let place = self.place_of(pos);
        place
            .map(|place| self.put(place, [Placed::new(tile)]))
            .is_some()
    }

    /// Leaves a place with no tile.
    pub fn remove(&mut self, pos: TilePos) {
        if let Some(place) = self.place_of(pos) {
            self.put(place, None);
        }
    }

    #[inline]
    fn index(size: UVec2, pos: TilePos) -> Option<u32> {
        let fits = UVec2::from(pos).cmplt(size).all() && size.max_element() <= MAX_SIDE;
        fits.then(|| pos.y * size.x + pos.x)
    }

    #[inline]
    pub(super) fn place_of(&self, pos: TilePos) -> Option<u32> {
        Self::index(self.tiling.size, pos)
    }

    #[inline]
    pub(super) fn pos_of(&self, place: u32) -> TilePos {
        TilePos::new(place % self.tiling.size.x, place / self.tiling.size.x)
    }

    /// All the tiles on a place. A tilemap can have several.
    #[inline]
    pub(super) fn stack(&self, place: u32) -> impl Iterator<Item = Placed> {
        let cell = self.cells[place as usize];
        let one = cell.flags.contains(Flags::ONE_TILE).then(|| cell.unpack());
        let others = cell.is_stack().then(|| &self.stacks[&place]);
        one.into_iter().chain(others.into_iter().flatten().cloned())
    }

    #[inline]
    fn put(&mut self, place: u32, tiles: impl IntoIterator<Item = Placed>) {
        let tiles = SmallVec::<[Placed; 1]>::from_iter(tiles);
        let new = match &tiles[..] {
            [] => Cell::default(),
            [one] => Cell::pack(one).unwrap_or(Cell::STACK),
            _ => Cell::STACK,
        };
        let old = std::mem::replace(&mut self.cells[place as usize], new);
        if new.is_stack() {
            self.stacks.insert(place, tiles);
        } else if old.is_stack() {
            self.stacks.remove(&place);
        } else if old == new {
            return;
        }
        self.count += usize::from(!new.flags.is_empty());
        self.count -= usize::from(!old.flags.is_empty());
        (self.changed).take_if(|changed| changed.len() >= self.cells.len());
        self.changed.iter_mut().for_each(|it| it.push(place));
    }

    /// The places that differ from the `last` reading, or `None` for all. No two readings have one `number`.
    pub(super) fn take_changed(&mut self, last: &mut LastReading, number: u64) -> Option<Vec<u32>> {
        let is_same =
            std::mem::replace(&mut self.reading, number) == std::mem::replace(&mut last.0, number);
        self.changed.replace(Vec::new()).filter(|_| is_same)
    }
}
