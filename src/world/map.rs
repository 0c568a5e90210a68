//! One map: its terrain and obstacles, and the graphs that are derived from them.

mod building;
mod derivation;
mod editing;
mod exploring;
mod providing;
mod side_view;
mod streaming;
mod tiles;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{IVec2, Vec2, Vec3};

use super::flapping::Swing;
use super::graph::Use;
use derivation::Derivation;
pub(crate) use side_view::SideGraph;
pub(crate) use streaming::Reshaping;
use streaming::Streaming;

use super::fog::Fog;
use super::heights::{Heights, tiles_round};
use super::link_ends::{LinkEnds, Mobility};
use super::obstacle::Obstacles;
use super::terrain::TileStore;
use super::{
    Change, ChangeLog, Effect, Geometry, Id, NavError, Obstacle, Place, ProfileGraph, ProfileId,
    ProfileSpec, Tile,
};
use crate::grid::{Footprint, Grid, Node, Pages, Pos, Revision, Shape, Sight, Vertex};
use crate::search::Navigator;

pub(crate) type SightStamp = (Revision, u32);

/// Everything that determines a map's graphs, except its tiles.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapSpec {
    /// For a chunked world, this shape has no tiles loaded.
    pub shape: Shape,
    /// The first profile is the map's own, and has no name.
    pub profiles: Vec<ProfileSpec>,
    pub memory_cap: usize,
}

#[derive(Debug)]
pub(crate) struct Map {
    pub id: Id,
    pub spec: MapSpec,
    /// The shape with the tiles that are loaded now. The graphs adopt it at each commit.
    shape: Shape,
    streaming: Streaming,
    /// Stays the same for as long as nodes and profile indices mean the same, even across a rebuild.
    generation: Revision,
    pub geometry: Geometry,
    /// For each profile: the geometry that is centred on its footprint.
    centred: Vec<Geometry>,
    /// One for each of the game's profiles.
    terrains: Vec<TileStore>,
    obstacles: Obstacles,
    heights: Heights,
    pub(super) ends: LinkEnds,
    /// The fogs, by name.
    fogs: BTreeMap<String, Fog>,
    /// One for each of the game's profiles, or none until the map is built.
    sights: Vec<Sight>,
    sights_built: Revision,
    /// Changes whenever any of the `sights` changes.
    pub sights_revision: Revision,
    /// Changes whenever a fog has fallen on tiles that were explored.
    pub fogs_fallen: Revision,
    /// The fogs that have changed so much that rebuilding their graphs is quicker than editing them.
    replaced_fogs: Vec<String>,
    /// One graph for each profile, or none until the map is built. Drop every clone of the `Arc` before the map is changed, or
    /// the graphs are copied. A derived profile has a graph only while agents use it.
    graphs: Arc<Vec<Option<ProfileGraph>>>,
    /// What agents use each profile's graph for.
    uses: Vec<Use>,
    /// The graphs that are being derived, oldest first.
    derivations: Vec<Derivation>,
    /// The tiles, and the ends of the links, that have changed since the last commit.
    dirty_tiles: Vec<Pos>,
    dirty_links: Vec<(Pos, Pos)>,
    /// Changes when the thin walls may have.
    pub walls_revision: Revision,
}

impl Map {
    pub(super) fn new(id: Id, mut spec: MapSpec, geometry: Geometry, old: Option<Self>) -> Self {
        let old = old.filter(|old| {
            let own = (0..)
                .zip(&old.spec.profiles)
                .filter(|(nth, it)| it.base == *nth);
            old.spec.shape == spec.shape && own.map(|(_, it)| it).eq(&spec.profiles)
        });
        let mut uses = vec![Use::Nothing; spec.profiles.len()];
        uses[0] = Use::Routes;
        if let Some(old) = &old {
            spec.profiles.clone_from(&old.spec.profiles);
            uses.clone_from(&old.uses);
        }
        let (generation, mut shape, streaming) = match old {
            Some(old) => (old.generation, old.shape, old.streaming),
            None => (Revision::next(), spec.shape.clone(), Streaming::default()),
        };
        shape.pages_mut().into_iter().for_each(Pages::unload_all);
        let own = (0..spec.profiles.len()).filter(|&it| spec.profiles[it].base == it);
        let terrains = own.map(TileStore::new).collect();
        let mut map = Self {
            id,
            spec,
            shape,
            streaming,
            generation,
            geometry,
            centred: Vec::new(),
            terrains,
            obstacles: Obstacles::default(),
            heights: Heights::default(),
            ends: LinkEnds::default(),
            fogs: BTreeMap::new(),
            sights: Vec::new(),
            sights_built: Revision::next(),
            sights_revision: Revision::next(),
            fogs_fallen: Revision::next(),
            replaced_fogs: Vec::new(),
            graphs: Arc::default(),
            uses,
            derivations: Vec::new(),
            dirty_tiles: Vec::new(),
            dirty_links: Vec::new(),
            walls_revision: Revision::next(),
        };
        map.centre_profiles();
        map
    }

    /// Returns whether the map has moved.
    pub(super) fn place(&mut self, geometry: Geometry) -> bool {
        let has_moved = std::mem::replace(&mut self.geometry, geometry) != geometry;
        if has_moved {
            self.centre_profiles();
        }
        has_moved
    }

    fn centre_profiles(&mut self) {
        let middle = |it: &ProfileSpec| {
            it.side.map_or_else(
                || it.footprint.middle(self.geometry.layout),
                |body| body.middle(),
            )
        };
        self.centred = Vec::from_iter(
            self.spec
                .profiles
                .iter()
                .map(|it| self.geometry.shifted(middle(it))),
        );
    }

    /// Whether a route can leave or enter this map.
    #[inline]
    pub fn is_linked(&self) -> bool {
        self.ends.is_linked()
    }

    /// Whether tiles with the same coordinates lie alike on both maps, so that the maps can be stacked.
    #[inline]
    pub fn is_aligned_with(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.spec.shape.layout());
        std::mem::discriminant(&own) == std::mem::discriminant(&other)
    }

    pub fn has_tile_at(&self, position: Vec3) -> bool {
        self.geometry
            .tile_at_3d(position)
            .is_some_and(|it| self.shape.node(it).is_some())
    }

    pub fn is_built(&self) -> bool {
        !self.graphs.is_empty()
    }

    pub fn graphs(&self) -> &Arc<Vec<Option<ProfileGraph>>> {
        &self.graphs
    }

    #[inline]
    fn graph(&self, profile: usize) -> Option<&ProfileGraph> {
        self.graphs.get(profile)?.as_ref()
    }

    /// The indices of the profiles that have graphs.
    pub(super) fn built_profiles(&self) -> smallvec::IntoIter<[usize; 8]> {
        smallvec::SmallVec::from_iter((0..self.graphs.len()).filter(|&it| self.graph(it).is_some()))
            .into_iter()
    }

    /// The map must be built. For a derived profile that nothing uses, this returns the navigator of the map's own profile.
    #[inline]
    pub fn navigator(&self, profile: usize) -> &Navigator {
        let graph = self.graph(profile).or_else(|| self.graph(0));
        &graph.expect("the map is built").navigator
    }

    /// One for each profile, or none if the map is not built.
    pub fn navigators(&self) -> impl Iterator<Item = &Navigator> {
        (0..self.graphs.len()).map(|it| self.navigator(it))
    }

    /// Whether a cell of a profile's graph is blocked by obstacles and by nothing else.
    pub fn is_under_obstacle(&self, profile: usize, node: Node) -> bool {
        let grid = self.navigator(profile).grid();
        let is_open = || self.is_open_but_for_obstacles(grid.shape().pos(node), profile);
        grid.cell(node).is_inside() && !grid.cell(node).is_open() && is_open()
    }

    fn graphs_mut(&mut self) -> &mut Vec<Option<ProfileGraph>> {
        debug_assert!(
            !self.is_built() || Arc::strong_count(&self.graphs) == 1,
            "the graphs are shared"
        );
        Arc::make_mut(&mut self.graphs)
    }

    fn navigator_mut(&mut self, profile: usize) -> Option<&mut Navigator> {
        Some(&mut self.graphs_mut().get_mut(profile)?.as_mut()?.navigator)
    }

    #[inline]
    pub(super) fn view(&self, profile: &ProfileId) -> Result<GraphView<'_>, NavError> {
        let mut index = self
            .profile_named(&profile.name)
            .ok_or(NavError::NoSuchProfile)?;
        if let Some(size) = profile.disc {
            if self.spec.profiles[index].side.is_some() {
                return Err(NavError::CannotSteer);
            }
            index = self
                .disc_profile(index, size)
                .ok_or(NavError::MapNotReady)?;
        }
        self.view_of(index).ok_or(NavError::MapNotReady)
    }

    #[inline]
    fn view_of(&self, profile: usize) -> Option<GraphView<'_>> {
        Some(GraphView {
            map: self.id,
            profile,
            generation: self.generation,
            navigator: &self.graph(profile)?.navigator,
            geometry: &self.centred[profile],
            owner: self,
        })
    }

    #[inline]
    pub fn profile_named(&self, name: &str) -> Option<usize> {
        if name.is_empty() {
            return Some(0);
        }
        self.spec.profiles.iter().position(|it| it.name == name)
    }

    /// Sets the terrain of some tiles within the map's edges, from the lattice coordinates `start` along
    /// the lattice's first axis. In a chunked world that loads them.
    pub fn set_row(&mut self, start: IVec2, tiles: &[&Tile]) {
        for terrain in &mut self.terrains {
            terrain.set_row(start, tiles);
        }
        if !self.ends.openings.is_empty() || tiles.iter().any(|it| it.opening.is_some()) {
            (0..).zip(tiles).for_each(|(along, tile)| {
                self.ends
                    .openings
                    .set(start + along * IVec2::X, tile.opening)
            });
        }
        if !self.heights.is_empty() || tiles.iter().any(|it| it.height != 0.0) {
            for (along, tile) in (0..).zip(tiles) {
                self.set_height(
                    self.shape
                        .layout()
                        .to_offset(start + along * IVec2::X)
                        .into(),
                    tile.height,
                );
            }
        }
        if !self.shape.is_paged() && !self.is_built() {
            return;
        }
        for along in 0..tiles.len() as i32 {
            let at = Pos::from(self.shape.layout().to_offset(start + along * IVec2::X));
            if !self.set_loaded(at, true) && self.is_built() {
                self.dirty_tiles.push(at);
            }
        }
    }

    fn set_height(&mut self, tile: Pos, height: f32) {
        let matters = self.is_built() && self.spec.profiles.iter().any(|it| it.climbing.matters());
        if self.heights.set(&self.shape, tile, height) && matters {
            self.dirty_tiles.extend(tiles_round(&self.shape, tile));
        }
    }

    /// Whether the plugin must set the height of agents on this map. On any other map, the game controls z.
    pub fn has_depth(&self) -> bool {
        !self.geometry.projection.is_xy() || !self.heights.is_empty() || self.ends.is_stacked()
    }

    pub fn obstacle(&self, id: Id) -> Option<&Obstacle> {
        self.obstacles.get(id)
    }

    /// Puts an obstacle down, moves it or, given `None`, lifts it.
    pub fn set_obstacle(&mut self, id: Id, obstacle: Option<Obstacle>) {
        self.obstacles.set(id, obstacle, &mut self.dirty_tiles);
    }

    pub(super) fn note_link(&mut self, from: Pos, to: Pos) {
        self.dirty_links.push((from, to));
    }

    /// Call this when a link from another map starts or stops landing on a tile.
    pub(super) fn note_landing(&mut self, tile: Pos) {
        self.dirty_tiles.extend(self.shape.node(tile).map(|_| tile));
    }

    /// Logs a change to the links of a tile, for each of the `profiles`. Nothing is logged for a tile
    /// that the map does not have.
    pub(super) fn log_links(
        &self,
        tile: Pos,
        effect: Effect,
        profiles: impl IntoIterator<Item = usize>,
        log: &mut ChangeLog,
    ) {
        let (place, Some(node)) = (Place { map: self.id, tile }, self.shape.node(tile)) else {
            return;
        };
        for profile in profiles {
            log.record(Change {
                place,
                node,
                profile,
                effect,
                may_join: true,
            });
        }
    }

    /// As [`log_links`](Self::log_links), for a link that the game has spawned or removed. Such a link can flap.
    pub(super) fn log_spawned_link(&self, tile: Pos, effect: Effect, log: &mut ChangeLog) {
        let swing = if effect == Effect::Cheaper {
            Swing::Opened
        } else {
            Swing::Raised
        };
        (0..self.spec.profiles.len())
            .for_each(|it| log.flapping.record(Place { map: self.id, tile }, it, swing));
        self.log_links(tile, effect, 0..self.graphs.len(), log);
    }

    pub(super) fn drop_graphs(&mut self) {
        self.graphs = Arc::default();
        self.sights = Vec::new();
        self.derivations.clear();
    }
}

/// A map that is ready for questions, as one profile sees it.
#[derive(Clone, Copy)]
pub(crate) struct GraphView<'a> {
    pub map: Id,
    pub profile: usize,
    pub generation: Revision,
    pub navigator: &'a Navigator,
    /// Where the profile's agents stand. The map's own geometry says where the tiles are.
    pub geometry: &'a Geometry,
    pub owner: &'a Map,
}

impl<'a> GraphView<'a> {
    #[inline]
    pub fn grid(&self) -> &'a Grid {
        self.navigator.grid()
    }

    #[inline]
    pub fn shape(&self) -> &'a Shape {
        self.grid().shape()
    }

    pub fn place(&self, node: Node) -> Place {
        Place {
            map: self.map,
            tile: self.shape().pos(node),
        }
    }

    /// The index of the game's profile whose tiles this graph uses.
    pub fn base(&self) -> usize {
        self.owner.spec.profiles[self.profile].base
    }

    /// Whether it has been derived from another profile's graph, for a round agent.
    pub fn is_derived(&self) -> bool {
        self.base() != self.profile
    }

    /// Requests search indexes for this graph, even if no agent uses it.
    pub fn note_question(&self) {
        (self.owner.graph(self.profile)).inspect(|it| it.note_question());
    }

    /// How high the ground lies at a position in the world's flat coordinates.
    pub fn ground_at(&self, position: Vec2) -> f32 {
        let Map {
            geometry,
            heights,
            spec,
            ..
        } = self.owner;
        if heights.is_empty() || !position.is_finite() {
            return geometry.top;
        }
        let point = geometry.to_plane.transform_point2(position);
        geometry.top
            + geometry.up
                * heights.ground_at(self.grid(), point, spec.profiles[self.profile].climbing)
    }

    /// The point on the ground at a position in flat coordinates.
    pub fn on_ground(&self, position: Vec2) -> Vec3 {
        self.geometry
            .projection
            .raise(position, self.ground_at(position))
    }

    pub fn vertex(&self, node: Node) -> Vertex {
        Vertex::new(self.map, node)
    }

    /// Whether the game has asked a question that searches this graph.
    pub(super) fn is_asked(&self) -> bool {
        self.owner
            .graph(self.profile)
            .is_some_and(ProfileGraph::is_asked)
    }

    #[inline]
    pub(super) fn mobility(&self) -> Mobility {
        self.owner.spec.profiles[self.profile].mobility()
    }

    #[inline]
    pub fn is_flying(&self) -> bool {
        self.owner.spec.profiles[self.profile].flying
    }

    /// The same graph with its gravity, if its profile is a side view.
    #[inline]
    pub fn side(&self) -> Option<SideGraph<'a>> {
        let view = self.owner.spec.profiles[self.profile].side.as_ref()?;
        let leaps = self.owner.graph(self.profile)?.leaps.as_ref()?;
        Some(SideGraph {
            graph: *self,
            view,
            leaps,
        })
    }

    /// The cell from which a question about a tile is answered. It differs from the tile only in [a side
    /// view](SideGraph::standing_for).
    #[inline]
    pub fn standing_for(&self, tile: Pos) -> Pos {
        self.side().map_or(tile, |it| it.standing_for(tile))
    }

    /// The cell on which an agent would stand to be at a world position.
    #[inline]
    pub fn cell_at(&self, position: Vec2) -> Option<Pos> {
        match self.side() {
            Some(side) => Some(side.standing_for(side.tile_at(position)?)),
            None => self.geometry.tile_at(position),
        }
    }

    /// What blocks its profile's sight.
    pub fn sight(&self) -> &'a Sight {
        &self.owner.sights[self.base()]
    }

    /// A token that changes whenever what can be seen within `radius` of a tile may have.
    pub fn sight_stamp(&self, tile: Pos, radius: u8) -> SightStamp {
        (self.owner.sights_built, self.sight().stamp(tile, radius))
    }

    /// The offset that converts a point in this profile's plane to the same point in the plane of the map's tiles.
    #[inline]
    pub fn middle(&self) -> Vec2 {
        match self.grid().footprint() {
            Footprint::ONE => Vec2::ZERO,
            wide => wide.middle(self.grid().layout()),
        }
    }

    /// The index of the graph with the same tiles, for an agent that covers only one tile.
    pub fn narrow_profile(&self) -> usize {
        self.owner
            .narrow_profile(self.profile)
            .unwrap_or(self.profile)
    }

    /// Whether a point of the plane is on a tile of a chunked world that is not loaded.
    pub fn is_unloaded(&self, point: Vec2) -> bool {
        let shape = self.shape();
        shape.is_paged() && point.is_finite() && {
            let tile = shape.layout().tile_under(point, self.geometry.origin);
            shape.is_in_bounds(tile) && shape.node(tile).is_none()
        }
    }

    /// Whether a cell is blocked by obstacles and by nothing else.
    pub fn is_under_obstacle(&self, node: Node) -> bool {
        self.owner.is_under_obstacle(self.profile, node)
    }
}
