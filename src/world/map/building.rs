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
        let mut tiles = self.own_tiles(profile);
        let grid = Grid::with_shape(self.shape_for(profile), |at| tiles.tile(at, true));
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

    /// A fog may lie on any tile. Without one, only penalties and doors make walk data.
    fn fill_walk_data(&self, grid: &mut Grid, profile: usize) {
        let (spec, shape) = (&self.spec.profiles[profile], &self.shape);
        let mut fill = |at| grid.set_walk_data(shape.node_inside(at), self.walk_data(at, profile));
        if spec.fog.is_some() {
            return shape.positions().for_each(fill);
        }
        let penalised = self.terrains[spec.base].penalised();
        let penalised = penalised.map(|at| Pos::from(shape.layout().to_offset(at)));
        for tile in penalised.chain(self.obstacles.tiles_with_walk_data()) {
            spec.footprint.placements(shape, tile).for_each(&mut fill);
        }
    }

    fn build_sight(&self, profile: usize) -> Sight {
        let mut tiles = self.own_tiles(profile);
        Sight::with_shape(self.shape.clone(), |at| tiles.occluder(at))
    }
}
