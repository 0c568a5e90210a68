//! What a map's terrain, obstacles and fog make of one tile, for one profile.

use glam::IVec2;

use super::Map;
use crate::grid::{
    Dirs, Footing, Footprint, Layout, Occluder, Patch, Pos, TileCost, TileData, WalkData,
    patches_round, widen, widen_footing,
};
use crate::side::{Matter, SideTile, keep_standing_cells};
use crate::world::ProfileSpec;
use crate::world::obstacle::Obstruction;
use crate::world::terrain::TileReader;

/// Reads single tiles as one profile sees them. Each tile has only the walls that it defines itself, not those of its
/// neighbours.
pub(super) struct OwnTiles<'a> {
    map: &'a Map,
    profile: usize,
    spec: &'a ProfileSpec,
    layout: Layout,
    terrain: TileReader<'a>,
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
        if !self.map.heights.is_empty() && self.spec.climbing.matters() {
            self.charge_for_heights(at, &mut tile);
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

    fn charge_for_heights(&self, at: Pos, tile: &mut TileData) {
        let Map { shape, heights, .. } = self.map;
        let own = heights.of(shape, at);
        for dir in self.layout.steps() {
            if let Some(next) = shape.shift_in_bounds(at, self.layout.delta(dir)) {
                tile.charge(dir, self.spec.climbing.toll(heights.of(shape, next) - own));
            }
        }
    }

    /// A wall of an unexplored tile is known once the tile behind it has been explored.
    fn known_walls(&self, at: Pos, walls: Dirs) -> Dirs {
        let is_known = |&side: &_| {
            let behind = self.map.shape.shift(at, self.layout.delta(side));
            behind.is_some_and(|behind| !self.map.is_unexplored(behind, self.profile))
        };
        walls.into_iter().filter(is_known).collect()
    }

    /// How walking onto a tile differs from planning over it.
    #[inline]
    pub fn footing(&mut self, at: Pos) -> Footing {
        if self.map.is_unexplored(at, self.profile) {
            return Footing {
                is_unexplored: true,
                ..Footing::NONE
            };
        }
        let ground = self.terrain.ground(self.layout.to_lattice(at));
        let mut footing = Footing {
            pace: ground.cost,
            has_penalty: !ground.penalty.is_blocked(),
            ..Footing::NONE
        };
        if let Some(obstruction) = self.obstruction(at) {
            footing.has_penalty |= !obstruction.penalty.is_blocked();
            footing.doors = obstruction.closed_doors;
        }
        footing
    }

    /// The tile at some lattice coordinates, as a side-view body meets it. Planning passes `with_fog`, but gravity ignores the
    /// fog.
    #[inline]
    pub fn side_tile(&mut self, at: IVec2, with_fog: bool) -> SideTile {
        let shape = &self.map.shape;
        let Some(tile) = shape.shift_in_bounds(Pos::default(), at) else {
            let is_above = at.y > 0
                && shape
                    .shift_in_bounds(Pos::default(), at.with_y(0))
                    .is_some();
            return if is_above {
                Matter::Sky
            } else {
                Matter::Outside
            }
            .into();
        };
        if shape.node(tile).is_none() {
            return Matter::Unloaded.into();
        } else if with_fog && self.spec.fog.is_some() && self.map.is_unexplored(tile, self.profile)
        {
            return Matter::Unexplored.into();
        }
        let at = self.layout.to_lattice(tile);
        let (ground, obstruction) = (self.terrain.ground(at), self.obstruction(tile));
        let is_solid = ground.cost.is_blocked() || obstruction.as_ref().is_some_and(|it| it.blocks);
        SideTile {
            matter: if is_solid {
                Matter::Solid
            } else {
                Matter::Open(ground.hold)
            },
            walls: self.terrain.walls(at),
            penalty: obstruction.map_or(ground.penalty, |it| it.penalty.max(ground.penalty)),
        }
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

    /// The sides of a tile on which a neighbour defines a wall. `walls` returns the walls that a tile defines.
    fn walls_facing(&self, at: Pos, mut walls: impl FnMut(Pos) -> Dirs) -> Dirs {
        let layout = self.shape.layout();
        let is_named = |&side: &_| {
            let behind = self.shape.shift(at, layout.delta(side));
            behind.is_some_and(|behind| walls(behind).contains(layout.opposite(side)))
        };
        layout.sides().into_iter().filter(is_named).collect()
    }

    /// The new contents of a profile's graph for each tile that depends on the `changed` tiles of the terrain. A plain profile
    /// keeps the order of `changed`, and any other profile gets them sorted by position.
    pub(super) fn derived_tiles(
        &self,
        changed: &[Pos],
        profile: usize,
    ) -> Vec<(Pos, TileData, WalkData)> {
        let (mut own, spec) = (self.own_tiles(profile), &self.spec.profiles[profile]);
        if spec.is_plain() {
            let derived = changed.iter().map(|&at| {
                let mut tile = own.tile(at, true);
                tile.walls = tile.walls | self.walls_facing(at, |it| own.tile(it, false).walls);
                (at, tile, own.footing(at).into())
            });
            return derived.collect();
        }
        let mut derived = Vec::new();
        let [mut low, high] = spec.footprint.bounds();
        // A side view's cell also depends on what the cell under it stands on.
        low.y -= i32::from(spec.side.is_some());
        for patch in patches_round([low, high], &self.shape, changed) {
            let (tiles, footing) = self.derived_patch(patch, profile, true);
            let places = patch.tiles(&self.shape).zip(tiles).zip(footing);
            derived.extend(places.filter_map(|((at, tile), footing)| Some((at?, tile, footing))));
        }
        derived.sort_by_key(|it| it.0);
        derived.dedup_by_key(|it| it.0);
        derived
    }

    /// The contents of a profile's graph for each position in a patch. The second list is empty unless `with_footing` is true.
    pub(super) fn derived_patch(
        &self,
        patch: Patch,
        profile: usize,
        with_footing: bool,
    ) -> (Vec<TileData>, Vec<WalkData>) {
        let (mut own, footprint) = (
            self.own_tiles(profile),
            self.spec.profiles[profile].footprint,
        );
        let mut tiles = widen(footprint, &self.shape, patch, |at| own.tile(at, true));
        let footing = with_footing
            .then(|| widen_footing(footprint, &self.shape, patch, |at| own.footing(at)));
        let mut footing = footing.unwrap_or_default();
        if let Some(view) = &own.spec.side {
            keep_standing_cells(view, patch, (&mut tiles, &mut footing), |at| {
                own.side_tile(at, true)
            });
        }
        (tiles, footing)
    }

    /// Whether walking can differ from planning anywhere, for a profile.
    pub(super) fn has_footing(&self, profile: usize) -> bool {
        let spec = &self.spec.profiles[profile];
        spec.fog.is_some() || self.terrains[spec.base].has_penalties() || !self.obstacles.is_empty()
    }

    /// Whether a profile would fit on a tile if there were no obstacles.
    pub(super) fn is_open_but_for_obstacles(&self, at: Pos, profile: usize) -> bool {
        let (mut own, footprint) = (
            self.own_tiles(profile),
            self.spec.profiles[profile].footprint,
        );
        if own.spec.side.is_some() {
            // A body that an obstacle has been put on steps out of it, as it does out of a wall.
            return false;
        } else if footprint == Footprint::ONE {
            return !own.tile(at, false).cost.is_blocked();
        }
        let patch = Patch {
            corner: own.layout.to_lattice(at),
            size: IVec2::ONE,
        };
        !widen(footprint, &self.shape, patch, |at| own.tile(at, false))[0]
            .cost
            .is_blocked()
    }

    /// What a tile puts in the way of a profile's sight, with the walls on all its sides.
    pub(super) fn occluder(&self, at: Pos, profile: usize) -> Occluder {
        let mut tiles = self.own_tiles(profile);
        let own = tiles.occluder(at);
        let facing = self.walls_facing(at, |it| tiles.occluder(it).walls());
        Occluder::new(own.is_opaque(), own.walls() | facing)
    }
}
