//! What a map's terrain, obstacles and fog make of one tile, for one profile.

use super::Map;
use crate::grid::{Dirs, Footprint, Layout, Occluder, Pos, TileCost, TileData, WalkData};
use crate::world::ProfileSpec;
use crate::world::obstacle::Obstruction;
use crate::world::terrain::TerrainReader;

/// Single tiles as one profile finds them, each with only the walls that it names itself.
pub(super) struct OwnTiles<'a> {
    map: &'a Map,
    profile: usize,
    spec: &'a ProfileSpec,
    layout: Layout,
    terrain: TerrainReader<'a>,
    /// Whether there is any obstacle that can hinder the profile.
    has_obstacles: bool,
}

impl OwnTiles<'_> {
    #[inline]
    fn obstruction(&self, at: Pos) -> Option<Obstruction> {
        if !self.has_obstacles {
            return None;
        }
        self.map.obstacles.on(at, &self.spec.name)
    }

    /// A tile as the profile plans over it.
    #[inline]
    pub fn tile(&mut self, at: Pos, with_obstacles: bool) -> TileData {
        let mut tile = self.terrain.tile(self.layout.to_lattice(at));
        if self.spec.flying {
            tile.walls = Dirs::NONE;
        }
        if self.spec.fog.is_some() && self.map.is_unexplored(at, self.profile) {
            return (TileCost::ONE, self.known_walls(at, tile.walls)).into();
        }
        if with_obstacles && let Some(obstruction) = self.obstruction(at) {
            tile.cost = if obstruction.blocks {
                TileCost::BLOCKED
            } else {
                tile.cost.plus(obstruction.penalty)
            };
        }
        tile
    }

    /// A wall of an unexplored tile is known once the tile behind it has been explored.
    fn known_walls(&self, at: Pos, walls: Dirs) -> Dirs {
        let is_known = |&side: &_| {
            let behind = self.map.shape.shift(at, self.layout.delta(side));
            behind.is_some_and(|behind| !self.map.is_unexplored(behind, self.profile))
        };
        walls.into_iter().filter(is_known).collect()
    }

    /// What a tile puts in the way of the profile's sight.
    #[inline]
    pub fn occluder(&mut self, at: Pos) -> Occluder {
        let own = self.terrain.ground(self.layout.to_lattice(at)).occluder;
        let is_hidden = self.obstruction(at).is_some_and(|it| it.is_opaque);
        let walls = if self.spec.flying {
            Dirs::NONE
        } else {
            own.walls()
        };
        Occluder::new(own.is_opaque() || is_hidden, walls)
    }
}

impl Map {
    #[inline]
    pub(super) fn own_tiles(&self, profile: usize) -> OwnTiles<'_> {
        let spec = &self.spec.profiles[profile];
        OwnTiles {
            map: self,
            profile,
            spec,
            layout: self.shape.layout(),
            terrain: self.terrains[spec.base].reader(),
            has_obstacles: !spec.flying && !self.obstacles.is_empty(),
        }
    }

    /// The sides of a tile on which a neighbour names a wall. `walls` gives those that a tile names.
    fn walls_facing(&self, at: Pos, mut walls: impl FnMut(Pos) -> Dirs) -> Dirs {
        let layout = self.shape.layout();
        let is_named = |&side: &_| {
            let behind = self.shape.shift(at, layout.delta(side));
            behind.is_some_and(|behind| walls(behind).contains(layout.opposite(side)))
        };
        layout.sides().into_iter().filter(is_named).collect()
    }

    /// What a profile's graph is to hold for a tile, given its footprint and the tiles round it.
    pub(super) fn derived_tile(&self, at: Pos, profile: usize, with_obstacles: bool) -> TileData {
        let single = |at| {
            let mut tiles = self.own_tiles(profile);
            let mut tile = tiles.tile(at, with_obstacles);
            tile.walls = tile.walls | self.walls_facing(at, |it| tiles.tile(it, false).walls);
            tile
        };
        match self.spec.profiles[profile].footprint {
            Footprint::ONE => single(at),
            wide => wide.wide_tile(&self.shape, at, single),
        }
    }

    /// How walking onto a tile of a profile's graph differs from planning over it.
    pub(super) fn walk_data(&self, at: Pos, profile: usize) -> WalkData {
        let (mut tiles, mut data) = (self.own_tiles(profile), WalkData::default());
        let (mut pace, mut has_penalty) = (TileCost::BLOCKED, false);
        for tile in tiles.spec.footprint.tiles(&self.shape, at) {
            if self.is_unexplored(tile, profile) {
                data.is_unexplored = true;
                continue;
            }
            let ground = tiles.terrain.ground(tiles.layout.to_lattice(tile));
            pace = pace.max(ground.cost);
            has_penalty |= !ground.penalty.is_blocked();
            if let Some(it) = tiles.obstruction(tile) {
                has_penalty |= !it.penalty.is_blocked();
                data.doors.extend(it.closed_doors);
            }
        }
        data.pace = Some(pace).filter(|pace| has_penalty && !pace.is_blocked());
        data
    }

    /// What a tile puts in the way of a profile's sight, with the walls on all its sides.
    pub(super) fn occluder(&self, at: Pos, profile: usize) -> Occluder {
        let mut tiles = self.own_tiles(profile);
        let own = tiles.occluder(at);
        let facing = self.walls_facing(at, |it| tiles.occluder(it).walls());
        Occluder::new(own.is_opaque(), own.walls() | facing)
    }
}
