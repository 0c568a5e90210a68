//! Spawning a maze as a tilemap.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::{DrawWalls, tileset};
use crate::grid::{Dir, Dirs, Layout, Pos, Toll};
use crate::maze::Maze;
use crate::plugin::bevy_version::OnInsert;
use crate::plugin::map::is_flat_topped;
use crate::plugin::navigation::pos_of;
use crate::plugin::{NavBlocked, NavCost, NavExits, NavLink, NavMap, NavWalls, Profile, Sides};

/// Turns its entity into a navigable tilemap of a [`Maze`], with its thin walls drawn.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::{format::read_map, prelude::*};
/// fn setup(mut commands: Commands) -> Result {
///     let maze = read_map("S.#\n3.G", None)?;
///     commands.spawn((TilemapBundle::default(), MazeTilemap::new(maze)));
///     Ok(())
/// }
/// ```
///
/// This component sets the tilemap's size, type, texture, tiles and [`NavMap`], and leaves the transform and anchor to you. An
/// app that does not render needs no `TilemapBundle`. To change the maze, insert a new `MazeTilemap`. If the new maze has the
/// same size, the tiles are kept and only the differences count as edits.
///
/// A blocked tile has texture index 0, and an open tile's texture index is its cost, from 1 to 9. So changing a tile's texture
/// edits the maze. A tile with any other cost also has a [`NavCost`].
#[derive(Component, Clone, Debug)]
#[component(immutable)]
#[require(DrawWalls, Transform)]
pub struct MazeTilemap {
    maze: Maze,
    turned: bool,
    art: Option<(Handle<Image>, Vec2)>,
    rules: NavMap,
}

impl MazeTilemap {
    /// The texture index of a blocked tile.
    pub const BLOCKED: u32 = 0;

    /// The maze in plain colours.
    pub fn new(maze: Maze) -> Self {
        Self {
            maze,
            turned: false,
            art: None,
            rules: NavMap::default(),
        }
    }

    /// Draws squares as isometric diamonds, and axial hexes with flat tops.
    #[must_use]
    pub fn turned(mut self) -> Self {
        self.turned = true;
        self
    }

    /// Draws with your own ten tiles, each `size` pixels: first the blocked tile, then the tiles for costs 1 to 9.
    #[must_use]
    pub fn with_art(mut self, image: Handle<Image>, size: Vec2) -> Self {
        self.art = Some((image, size));
        self
    }

    /// Gives its [`NavMap`] a profile.
    #[must_use]
    pub fn with_profile(mut self, name: impl Into<String>, profile: Profile) -> Self {
        self.rules = self.rules.profile(name, profile);
        self
    }

    /// The maze as it was spawned.
    pub fn maze(&self) -> &Maze {
        &self.maze
    }

    /// The type of the tilemap. Flipping the maze vertically changes which hex rows or columns are shifted.
    pub fn map_type(&self) -> TilemapType {
        use HexCoordSystem::{Column, ColumnEven, ColumnOdd, Row, RowEven, RowOdd};
        let y_up = self.maze.grid.y_up();
        let keeps_rows = y_up || self.maze.grid.height() % 2 == 1;
        TilemapType::Hexagon(match (self.maze.grid.layout(), self.turned) {
            (Layout::Square(_), false) => return TilemapType::Square,
            (Layout::Square(_), true) => return TilemapType::Isometric(IsoCoordSystem::Diamond),
            (Layout::Staggered(_), _) => return TilemapType::Isometric(IsoCoordSystem::Staggered),
            (Layout::Axial, false) => Row,
            (Layout::Axial, true) => Column,
            (Layout::OddR, _) if keeps_rows => RowOdd,
            (Layout::EvenR, _) if !keeps_rows => RowOdd,
            (Layout::OddR | Layout::EvenR, _) => RowEven,
            (Layout::OddQ, _) if y_up => ColumnOdd,
            (Layout::EvenQ, _) if !y_up => ColumnOdd,
            (Layout::OddQ | Layout::EvenQ, _) => ColumnEven,
        })
    }

    /// Where a tile of the maze is on the tilemap, whose rows count from the bottom.
    pub fn tile(&self, pos: Pos) -> TilePos {
        let flipped = (self.maze.grid.height() - 1).wrapping_sub(pos.y);
        TilePos::new(
            pos.x,
            if self.maze.grid.y_up() {
                pos.y
            } else {
                flipped
            },
        )
    }

    /// Which tile of the maze is at a place on the tilemap.
    pub fn pos(&self, tile: TilePos) -> Pos {
        pos_of(self.tile(pos_of(tile)))
    }

    /// The tile marked as the start.
    pub fn start(&self) -> Option<TilePos> {
        self.maze.start.map(|pos| self.tile(pos))
    }

    /// The tiles marked as goals.
    pub fn goals(&self) -> impl Iterator<Item = TilePos> {
        self.maze.goals.iter().map(|&pos| self.tile(pos))
    }

    fn sides(&self, dirs: Dirs) -> Sides {
        let (grid, map_type) = (&self.maze.grid, self.map_type());
        let axis = Dir::new(if is_flat_topped(map_type) { 5 } else { 0 });
        let place = |side: Dir| {
            let mirrored = grid.layout().turn(axis, -(side.index() as i32));
            if grid.y_up() { side } else { mirrored }
        };
        Sides::from_dirs(map_type, dirs.into_iter().map(place).collect())
    }

    fn exits(&self, pos: Pos) -> Option<NavExits> {
        let (grid, free) = (&self.maze.grid, NavExits::default());
        let exits =
            (grid.layout().sides().into_iter()).fold(free.clone(), |exits, side| {
                match grid.toll(pos, side) {
                    Toll::Free => exits,
                    Toll::Extra(extra) => {
                        exits.toll(self.sides(side.into()), extra.get().unwrap_or(0.0))
                    }
                    Toll::Barred => exits.barred(self.sides(side.into())),
                }
            });
        (exits != free).then_some(exits)
    }
}

/// Marks a link that came with the maze.
#[derive(Component)]
pub(super) struct MazeLink;

pub(super) fn lay_tiles(
    inserted: OnInsert<MazeTilemap>,
    mazes: Query<(&MazeTilemap, Option<&Children>)>,
    old_tiles: Query<(Entity, &TilePos), With<TilemapId>>,
    old_links: Query<Entity, With<MazeLink>>,
    images: Option<ResMut<Assets<Image>>>,
    mut plain: Local<HashMap<TilemapType, Handle<Image>>>,
    mut commands: Commands,
) {
    let map = inserted.entity;
    let Ok((maze, children)) = mazes.get(map) else {
        return;
    };
    let (grid, map_type) = (&maze.maze.grid, maze.map_type());
    let size = TilemapSize::new(grid.width(), grid.height());
    let mut storage = TileStorage::empty(size);
    // Iterate from the back, because a parent searches its children from the back when it removes one.
    for &child in children.into_iter().flatten().rev() {
        let Ok((tile, position)) = old_tiles.get(child) else {
            continue;
        };
        if position.within_map_bounds(&size) && storage.get(position).is_none() {
            storage.set(position, tile);
        } else {
            commands.entity(tile).despawn();
        }
    }

    for pos in grid.positions() {
        let (position, cost) = (maze.tile(pos), grid.cost(pos).get());
        let walls = NavWalls(maze.sides(grid.walls(pos)));
        let digit = |cost: f32| (cost.round() as u32).clamp(1, tileset::TILES - 1);
        let texture_index = TileTextureIndex(cost.map_or(MazeTilemap::BLOCKED, digit));
        let mut tile = if let Some(old) = storage.get(&position) {
            let mut tile = commands.entity(old);
            tile.insert((texture_index, walls))
                .remove::<(NavBlocked, NavCost, NavExits)>();
            tile
        } else {
            let bundle = TileBundle {
                position,
                texture_index,
                tilemap_id: TilemapId(map),
                ..default()
            };
            commands.spawn((bundle, walls, ChildOf(map)))
        };
        if let Some(cost) = cost.filter(|&cost| digit(cost) as f32 != cost) {
            tile.insert(NavCost(cost));
        }
        if let Some(exits) = maze.exits(pos) {
            tile.insert(exits);
        }
        storage.set(&position, tile.id());
    }
    let children = children.into_iter().flatten();
    for old in children.filter_map(|&child| old_links.get(child).ok()) {
        commands.entity(old).despawn();
    }
    for (from, to, cost) in grid.links() {
        let link = NavLink::new(map, maze.tile(from), maze.tile(to)).one_way();
        commands.spawn((link.cost(cost.get().unwrap_or(0.0)), MazeLink, ChildOf(map)));
    }

    let (image, tile_size) = maze.art.clone().unwrap_or_else(|| {
        let draw = || images.map(|mut images| images.add(tileset::plain(map_type)));
        let image = plain
            .entry(map_type)
            .or_insert_with(|| draw().unwrap_or_default());
        (image.clone(), tileset::tile_size(map_type).as_vec2())
    });
    let rules = (maze.rules.clone())
        .wrap(grid.wrap())
        .block(MazeTilemap::BLOCKED)
        .diagonals(grid.layout().diagonals());
    let rules = (2..tileset::TILES).fold(rules, |rules, cost| rules.cost(cost, cost as f32));
    commands.entity(map).insert((
        size,
        map_type,
        storage,
        TilemapGridSize::from(tile_size),
        TilemapTileSize::from(tile_size),
        TilemapTexture::Single(image),
        rules,
    ));
}
