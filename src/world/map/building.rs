//! Building a map's graphs from all its tiles at once.

use std::sync::Arc;

use super::Map;
use crate::grid::{Footprint, Grid, Pos, Revision, Sight};
use crate::search::Navigator;
use crate::world::ProfileGraph;
use crate::world::link::Links;

impl Map {
    pub(in crate::world) fn build(&mut self, links: &Links) {
        let profiles = 0..self.spec.profiles.len();
        self.graphs = Arc::new(profiles.map(|it| self.build_graph(it, links)).collect());
        self.sights = Vec::from_iter((0..self.terrains.len()).map(|it| self.build_sight(it)));
        self.sights_built = Revision::next();
        self.dirty_tiles = Vec::new();
        self.dirty_links = Vec::new();
        self.walls_revision = Revision::next();
    }

    pub(super) fn build_graph(&self, profile: usize, links: &Links) -> ProfileGraph {
        let spec = &self.spec.profiles[profile];
        let (mut terrain, mut tiles) = (self.terrains[spec.base].reader(), self.own_tiles(profile));
        let exceptions = self.exceptions(spec.base, spec.fog.is_some());
        let exceptions = exceptions.map(|at| (at, tiles.tile(at, true)));
        let grid = Grid::with_costs(self.shape_for(profile), |at| terrain.cost(at), exceptions);
        let mut grid = grid.with_y_up();
        if spec.footprint != Footprint::ONE {
            grid = grid.widened(spec.footprint);
        }
        self.fill_walk_data(&mut grid, profile);
        for link in links
            .from(self.id, &spec.name)
            .filter(|link| !link.leaves_map())
        {
            // A link with an end off the map is refused, and so ignored.
            _ = grid.apply(self.link_edit(link.from.tile, link.to.tile, profile, links));
        }
        ProfileGraph {
            name: spec.name.clone(),
            navigator: Navigator::with_memory_cap(grid, self.spec.memory_cap),
        }
    }

    fn fill_walk_data(&self, grid: &mut Grid, profile: usize) {
        let (spec, shape) = (&self.spec.profiles[profile], &self.shape);
        let has_fog = spec.fog.is_some();
        if !has_fog && !self.terrains[spec.base].has_penalties() && self.obstacles.is_empty() {
            return;
        }
        // Under a fog every tile is listed, so none need be reached through its neighbours.
        let reach = if has_fog {
            Footprint::ONE
        } else {
            spec.footprint
        };
        for tile in self.exceptions(spec.base, has_fog) {
            for at in reach.placements(shape, tile) {
                grid.set_walk_data(shape.node_inside(at), self.walk_data(at, profile));
            }
        }
    }

    fn build_sight(&self, profile: usize) -> Sight {
        let (mut terrain, mut tiles) = (self.terrains[profile].reader(), self.own_tiles(profile));
        let is_opaque = |at| terrain.cost(at).is_blocked();
        let exceptions = self.exceptions(profile, false);
        let exceptions = exceptions.map(|at| (at, tiles.occluder(at)));
        Sight::with_shape(self.shape.clone(), is_opaque, exceptions)
    }

    /// The loaded tiles that may have more to them than their cost in a profile's terrain. Under a fog,
    /// that is every tile.
    fn exceptions(&self, profile: usize, has_fog: bool) -> Box<dyn Iterator<Item = Pos> + '_> {
        if has_fog {
            return Box::new(self.shape.positions());
        }
        let detailed = self.terrains[profile].detailed();
        let detailed = detailed.map(|at| Pos::from(self.shape.layout().to_offset(at)));
        let tiles = detailed.chain(self.obstacles.tiles());
        Box::new(tiles.filter(|&at| self.shape.node(at).is_some()))
    }
}
