//! What a map's terrain, obstacles and fog make of one tile, for one profile.

use super::Map;
use crate::grid::{Dirs, Footprint, Occluder, Pos, TileCost, TileData, WalkData};
use crate::world::obstacle::Obstruction;

impl Map {
    #[inline]
    fn obstruction(&self, at: Pos, profile: usize) -> Option<Obstruction> {
        let spec = &self.spec.profiles[profile];
        (self.obstacles.on(at, &spec.name)).filter(|_| !spec.flying)
    }

    /// The sides of a tile on which a neighbour names a wall. `walls` gives those that a tile names.
    fn walls_facing(&self, at: Pos, walls: impl Fn(Pos) -> Dirs) -> Dirs {
        let layout = self.shape.layout();
        let is_named = |&side: &_| {
            let behind = self.shape.shift(at, layout.delta(side));
            behind.is_some_and(|behind| walls(behind).contains(layout.opposite(side)))
        };
        layout.sides().into_iter().filter(is_named).collect()
    }

    /// A single tile as a profile plans over it, with only the walls that it names itself.
    pub(super) fn own_tile(&self, at: Pos, profile: usize, with_obstacles: bool) -> TileData {
        let (spec, layout) = (&self.spec.profiles[profile], self.shape.layout());
        let mut tile = self.terrain.get(layout.to_lattice(at), spec.base);
        if spec.flying {
            tile.walls = Dirs::NONE;
        }
        if self.is_unexplored(at, profile) {
            // A wall is known once the tile on either side of it is.
            let is_known = |&side: &_| {
                let behind = self.shape.shift(at, layout.delta(side));
                behind.is_some_and(|behind| !self.is_unexplored(behind, profile))
            };
            return (
                TileCost::ONE,
                tile.walls.into_iter().filter(is_known).collect(),
            )
                .into();
        }
        match self.obstruction(at, profile).filter(|_| with_obstacles) {
            Some(it) if it.blocks => tile.cost = TileCost::BLOCKED,
            Some(it) => tile.cost = tile.cost.plus(it.penalty),
            None => {}
        }
        tile
    }

    /// What a profile's graph is to hold for a tile, given its footprint and the tiles round it.
    pub(super) fn derived_tile(&self, at: Pos, profile: usize, with_obstacles: bool) -> TileData {
        let single = |at| {
            let mut tile = self.own_tile(at, profile, with_obstacles);
            tile.walls =
                tile.walls | self.walls_facing(at, |it| self.own_tile(it, profile, false).walls);
            tile
        };
        match self.spec.profiles[profile].footprint {
            Footprint::ONE => single(at),
            wide => wide.wide_tile(&self.shape, at, single),
        }
    }

    /// How walking onto a tile of a profile's graph differs from planning over it.
    pub(super) fn walk_data(&self, at: Pos, profile: usize) -> WalkData {
        let (spec, mut data) = (&self.spec.profiles[profile], WalkData::default());
        let (mut pace, mut has_penalty) = (TileCost::BLOCKED, false);
        for tile in spec.footprint.tiles(&self.shape, at) {
            if self.is_unexplored(tile, profile) {
                data.is_unexplored = true;
                continue;
            }
            let ground = (self.terrain).ground(self.shape.layout().to_lattice(tile), spec.base);
            pace = pace.max(ground.cost);
            has_penalty |= !ground.penalty.is_blocked();
            if let Some(it) = self.obstruction(tile, profile) {
                has_penalty |= !it.penalty.is_blocked();
                data.doors.extend(it.closed_doors);
            }
        }
        data.pace = Some(pace).filter(|pace| has_penalty && !pace.is_blocked());
        data
    }

    /// What a tile puts in the way of a profile's sight, with only the walls that it names itself.
    pub(super) fn own_occluder(&self, at: Pos, profile: usize) -> Occluder {
        let ground = (self.terrain).ground(self.shape.layout().to_lattice(at), profile);
        let is_hidden = self.obstruction(at, profile).is_some_and(|it| it.is_opaque);
        let walls = if self.spec.profiles[profile].flying {
            Dirs::NONE
        } else {
            ground.occluder.walls()
        };
        Occluder::new(ground.occluder.is_opaque() || is_hidden, walls)
    }

    /// As [`own_occluder`](Self::own_occluder), with the walls on all its sides.
    pub(super) fn occluder(&self, at: Pos, profile: usize) -> Occluder {
        let own = self.own_occluder(at, profile);
        let facing = self.walls_facing(at, |it| self.own_occluder(it, profile).walls());
        Occluder::new(own.is_opaque(), own.walls() | facing)
    }
}
