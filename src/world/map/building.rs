//! Building a map's graphs from all its tiles at once.

use std::sync::Arc;

use super::Map;
use super::derivation::Derivation;
use crate::grid::{Grid, Pos, Revision, Sight, TileCost};
use crate::search::Navigator;
use crate::side::Leaps;
use crate::world::ProfileGraph;
use crate::world::graph::Use;
use crate::world::link::Links;

impl Map {
    pub(in crate::world) fn build(&mut self, links: &Links) {
        let graphs = self
            .spec
            .profiles
            .iter()
            .enumerate()
            .map(|(profile, spec)| {
                let is_wanted = spec.base == profile || self.uses[profile] != Use::Nothing;
                is_wanted.then(|| self.build_graph(profile, links))
            });
        self.graphs = Arc::new(graphs.collect());
        self.sights = Vec::from_iter((0..self.terrains.len()).map(|it| self.build_sight(it)));
        self.sights_built = Revision::next();
        self.sights_revision = Revision::next();
        self.dirty_tiles = Vec::new();
        self.dirty_links = Vec::new();
        self.replaced_fogs.clear();
        self.walls_revision = Revision::next();
    }

    /// Rebuilds the graphs whose fogs have been replaced. Returns whether there were any.
    pub(in crate::world) fn rebuild_fogged(&mut self, links: &Links) -> bool {
        let replaced = std::mem::take(&mut self.replaced_fogs);
        if replaced.is_empty() {
            return false;
        }
        for profile in self.built_profiles() {
            let fog = &self.spec.profiles[profile].fog;
            if fog
                .as_ref()
                .is_some_and(|(name, _)| replaced.contains(name))
            {
                self.graphs_mut()[profile] = Some(self.build_graph(profile, links));
            }
        }
        self.derivations.iter_mut().for_each(Derivation::start_over);
        // This makes agents check what they can see again.
        self.sights_built = Revision::next();
        self.walls_revision = Revision::next();
        true
    }

    fn build_graph(&self, profile: usize, links: &Links) -> ProfileGraph {
        let spec = &self.spec.profiles[profile];
        if !spec.is_plain() {
            return Derivation::new(profile).finish(self, links);
        }
        let (mut terrain, mut tiles) = (self.terrains[spec.base].reader(), self.own_tiles(profile));
        let (mut explored, layout) = (
            self.explored(profile).map(|it| it.reader()),
            self.shape.layout(),
        );
        let mut is_unexplored = |at: Pos| explored.as_mut().is_some_and(|it| !it.contains(at));
        let cost = |at| {
            if spec.fog.is_some() && is_unexplored(layout.to_offset(at).into()) {
                return TileCost::ONE;
            }
            terrain.cost(at)
        };
        let slopes = spec
            .climbing
            .matters()
            .then(|| self.heights.slopes(&self.shape));
        let slopes = slopes
            .into_iter()
            .flatten()
            .filter(|&at| self.shape.node(at).is_some());
        let exceptions = self
            .exceptions(spec.base)
            .chain(slopes)
            .map(|at| (at, tiles.tile(at, true)));
        let mut grid = Grid::with_costs(self.shape_for(profile), cost, exceptions);
        if spec.fog.is_some() {
            grid.cover_with_fog(is_unexplored);
        }
        if self.has_footing(profile) {
            for at in self.exceptions(spec.base) {
                grid.set_walk_data(self.shape.node_inside(at), tiles.footing(at).into());
            }
        }
        let grid = self.with_links(grid, profile, links, None);
        ProfileGraph::new(
            spec.name.clone(),
            Navigator::with_memory_cap(grid, self.spec.memory_cap),
            None,
        )
    }

    /// Completes a profile's new grid by adding the links within the map.
    pub(super) fn with_links(
        &self,
        grid: Grid,
        profile: usize,
        links: &Links,
        leaps: Option<&Leaps>,
    ) -> Grid {
        let mut grid = grid.with_y_up();
        let links_from = links.from(self.id, &self.spec.profiles[profile].name);
        for link in links_from.filter(|link| !link.leaves_map()) {
            // A link with an end off the map is refused, and so ignored.
            _ = grid.apply(self.link_edit((link.from.tile, link.to.tile), profile, links, leaps));
        }
        for to in links.arrivals(self.id).iter().map(|it| it.to) {
            if links.lands_cheaply(to, grid.cost(to.tile)) {
                grid.set_cheap_landing(grid.shape().node_inside(to.tile), true);
            }
        }
        grid
    }

    fn build_sight(&self, profile: usize) -> Sight {
        let (mut terrain, mut tiles) = (self.terrains[profile].reader(), self.own_tiles(profile));
        let is_opaque = |at| terrain.cost(at).is_blocked();
        let exceptions = self.exceptions(profile).map(|at| (at, tiles.occluder(at)));
        Sight::with_shape(self.shape.clone(), is_opaque, exceptions)
    }

    /// The loaded tiles that may have more than a cost in a profile's terrain, such as walls or obstacles.
    fn exceptions(&self, profile: usize) -> impl Iterator<Item = Pos> {
        let detailed = self.terrains[profile].detailed();
        let detailed = detailed.map(|at| Pos::from(self.shape.layout().to_offset(at)));
        let tiles = detailed.chain(self.obstacles.tiles());
        tiles.filter(|&at| self.shape.node(at).is_some())
    }
}
