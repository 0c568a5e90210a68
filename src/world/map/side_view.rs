//! The graph of a side-view profile: keeps its leaps up to date, and answers questions about gravity.

use glam::{IVec2, Vec2, ivec2};
use rustc_hash::FxHashSet;

use super::{GraphView, Map};
use crate::grid::{Barrier, Grid, Patch, Pos, patches_round};
use crate::side::{
    Hold, Leaps, MAX_FALL, Matter, SideView, Surroundings, TileSource, TrajectoryId,
};
use crate::world::{Link, Place};

impl Map {
    /// Gives the new grid of a side view its jumps and falls as links.
    pub(super) fn add_leaps(&self, grid: &mut Grid, profile: usize) -> Option<Leaps> {
        let (mut leaps, mut tiles) = (
            Leaps::new(self.spec.profiles[profile].side?),
            self.own_tiles(profile),
        );
        let (mut seen, mut ends) = (FxHashSet::default(), Vec::new());
        for block in 0..grid.block_count() as u32 {
            let patch = Patch::holding(grid.block_corner(block));
            if seen.insert(patch.corner) {
                leaps.refresh(
                    grid,
                    patch.within(&self.shape),
                    |at| tiles.side_tile(at, true),
                    &mut ends,
                );
            }
        }
        grid.add_links(
            ends.into_iter()
                .filter_map(|(from, to)| Some((from, to, leaps.between(from, to)?.cost))),
        );
        Some(leaps)
    }

    /// Recomputes the leaps that the `changed` tiles affect. The grid's cells must already be up to date. Returns the ends of
    /// the leaps that have changed.
    pub(super) fn refresh_leaps(&mut self, changed: &[Pos], profile: usize) -> Vec<(Pos, Pos)> {
        let mut ends = Vec::new();
        let Some(mut leaps) = self.graphs_mut()[profile]
            .as_mut()
            .and_then(|it| it.leaps.take())
        else {
            return ends;
        };
        let (grid, mut tiles) = (self.navigator(profile).grid(), self.own_tiles(profile));
        for patch in patches_round(leaps.bounds(), &self.shape, changed) {
            leaps.refresh(grid, patch, |at| tiles.side_tile(at, true), &mut ends);
        }
        if let Some(graph) = &mut self.graphs_mut()[profile] {
            graph.leaps = Some(leaps);
        }
        ends
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SideGraph<'a> {
    pub graph: GraphView<'a>,
    pub view: &'a SideView,
    pub leaps: &'a Leaps,
}

impl<'a> SideGraph<'a> {
    /// The jump or the fall from one tile to another.
    pub fn link(self, from: Pos, to: Pos) -> Option<Link> {
        let (leap, map) = (self.leaps.between(from, to)?, self.graph.map);
        Some(Link {
            from: Place { map, tile: from },
            to: Place { map, tile: to },
            cost: leap.cost,
            pace: self.leaps.trajectory(leap.trajectory).cost,
            id: map,
            serial: 0,
            only_for: Default::default(),
            trajectory: Some(leap.trajectory),
        })
    }

    /// The true tiles, by their positions in the plane.
    pub fn surroundings(self) -> Surroundings<'a, impl TileSource + 'a> {
        let (mut tiles, origin) = (
            self.graph.owner.own_tiles(self.graph.profile),
            self.graph.shape().origin(),
        );
        Surroundings {
            view: self.view,
            source: move |at: IVec2| tiles.side_tile(at.wrapping_add(origin), false),
        }
    }

    /// As [`surroundings`](Self::surroundings), with each closed door as a solid tile.
    pub fn surroundings_with_doors(self) -> Surroundings<'a, impl TileSource + 'a> {
        let (mut tiles, shape) = (
            self.graph.owner.own_tiles(self.graph.profile),
            self.graph.shape(),
        );
        let source = move |at: IVec2| {
            let at = at.wrapping_add(shape.origin());
            let tile = shape
                .shift_in_bounds(Pos::default(), at)
                .filter(|&it| shape.node(it).is_some());
            if tile.is_some_and(|it| !tiles.footing(it).doors.is_empty()) {
                return Matter::Solid.into();
            }
            tiles.side_tile(at, false)
        };
        Surroundings {
            view: self.view,
            source,
        }
    }

    pub fn matter(self, tile: Pos) -> Matter {
        let mut tiles = self.graph.owner.own_tiles(self.graph.profile);
        tiles
            .side_tile(self.graph.grid().layout().to_lattice(tile), true)
            .matter
    }

    /// The tile that stands for a world position. A wide body would be centred on it.
    pub fn tile_at(self, position: Vec2) -> Option<Pos> {
        let lower = Vec2::X * self.view.middle().x;
        self.graph.owner.geometry.shifted(lower).tile_at(position)
    }

    /// The cell on which the body would stand to be at a tile: on top of the tile if it is a floor, and otherwise where a fall
    /// from the tile ends. If the body does not fit there, this is the tile on which something smaller would come to rest.
    pub fn standing_for(self, tile: Pos) -> Pos {
        let (grid, shape) = (self.graph.grid(), self.graph.shape());
        if grid.is_open(tile) {
            return tile;
        }
        let is_floor = |tile| {
            matches!(
                self.matter(tile),
                Matter::Solid | Matter::Open(Some(Hold::Platform))
            )
        };
        let is_air =
            |&tile: &Pos| matches!(self.matter(tile), Matter::Open(None | Some(Hold::Ladder)));
        let first = if is_floor(tile) {
            shape.shift(tile, IVec2::Y).filter(is_air)
        } else {
            Some(tile)
        };
        let fall = std::iter::successors(first, |&it| shape.shift(it, IVec2::NEG_Y).filter(is_air));
        let ([low, high], mut last) = (grid.footprint().bounds(), tile);
        for at in fall.take(MAX_FALL as usize + 1) {
            let placements = [0]
                .into_iter()
                .chain(low.x..=high.x)
                .filter_map(|by| shape.shift(at, ivec2(-by, 0)));
            if let Some(open) = placements.into_iter().find(|&it| grid.is_open(it)) {
                return open;
            }
            last = at;
        }
        last
    }

    /// The tiles that must have been explored before a leap: the tiles that the body passes, and the floors under them.
    pub fn tiles_along(self, from: Pos, trajectory: TrajectoryId) -> impl Iterator<Item = Pos> {
        let passed = self
            .leaps
            .passed(trajectory)
            .flat_map(|by| [by, by - IVec2::Y]);
        passed.filter_map(move |by| self.graph.shape().shift(from, by))
    }

    /// The first closed door or unexplored tile that a leap passes. A door that has closed on the body does not count, so the
    /// body can get out.
    pub fn barrier_along(self, from: Pos, trajectory: TrajectoryId) -> Option<Barrier> {
        let (shape, mut tiles) = (
            self.graph.shape(),
            self.graph.owner.own_tiles(self.graph.profile),
        );
        self.graph.grid().barriers_revision()?;
        let own = Vec::from_iter(
            self.view
                .footprint()
                .tiles(shape, from)
                .flat_map(|it| tiles.footing(it).doors),
        );
        self.leaps
            .passed(trajectory)
            .filter_map(|by| shape.shift(from, by))
            .find_map(|tile| {
                let footing = tiles.footing(tile);
                let door = footing.doors.into_iter().find(|it| !own.contains(it));
                footing
                    .is_unexplored
                    .then_some(Barrier::Fog)
                    .or(door.map(Barrier::Door))
            })
    }
}
