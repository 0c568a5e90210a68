//! All the maps as one profile sees them, in the form that searches and fields read.

use glam::IVec2;
use smallvec::SmallVec;

use super::floors::Floor;
use super::network::Network;
use super::{GraphView, Link, NavError, ProfileId, World};
use crate::grid::{CellSet, Cost, Grid, Id, Node, Place, Pos, Revision, Vertex};
use crate::search::{Atlas, Charted, Direction, FarEnds, Landmarks, Region, Regional};

/// A map as one profile sees it, together with the world, which holds the map's links and the maps that they lead to.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    pub world: &'a World,
    pub graph: GraphView<'a>,
    pub profile: &'a ProfileId<'a>,
}

impl<'a> Terrain<'a> {
    /// The same profile's view of another map.
    #[inline]
    pub fn on(self, map: Id) -> Result<Self, NavError> {
        Ok(Self {
            graph: self.graph_of(map)?,
            ..self
        })
    }

    #[inline(always)]
    pub fn graph_of(self, map: Id) -> Result<GraphView<'a>, NavError> {
        if map == self.graph.map {
            Ok(self.graph)
        } else {
            self.world.graph(map, self.profile)
        }
    }

    /// Whether a route can leave or enter this map.
    #[inline]
    pub fn is_linked(self) -> bool {
        self.graph.owner.is_linked()
    }

    /// Whether a route from this map could lead to `map`, judging only by those two maps.
    pub fn may_lead_to(self, map: Id) -> bool {
        map == self.graph.map
            || (self.is_linked() && self.world.map(map).is_ok_and(|it| it.is_linked()))
    }

    /// This map's graph and then, if this map is linked, the graphs of the other linked maps.
    pub fn graphs(self) -> impl Iterator<Item = GraphView<'a>> {
        let others = self
            .world
            .linked_maps()
            .iter()
            .filter(move |&&it| self.is_linked() && it != self.graph.map);
        std::iter::once(self.graph).chain(others.filter_map(move |&it| self.graph_of(it).ok()))
    }

    /// A token that changes with every edit to a map that a route may lead over.
    pub fn revision(self) -> Revision {
        if self.is_linked() {
            self.world.linkage.revision(&self.world.log)
        } else {
            self.graph.grid().revision()
        }
    }

    /// A token that stays the same while each cell of those maps still stands for the same tile.
    pub fn numbering(self) -> (Revision, Option<Revision>) {
        if self.is_linked() {
            return (self.world.linkage.numbering, None);
        }
        (
            self.graph.generation,
            self.graph.shape().pages().map(|it| it.revision()),
        )
    }

    #[inline]
    fn network(self) -> Option<&'a Network> {
        self.is_linked()
            .then(|| self.world.linkage.network(self.profile, &self.world.log))?
    }

    /// Whether a route leads from one cell to another, if the regions can tell with no search.
    pub fn look_up_reach(self, from: Vertex, to: Vertex) -> Option<bool> {
        if !self.may_reach(from, to) {
            return Some(false);
        }
        let own = |at: Vertex| {
            Some((
                at.map,
                self.graph_of(at.map).ok()?.navigator.region_of(at.node)?,
            ))
        };
        self.network()?
            .regions
            .surely_joins(own(from)?, own(to)?)
            .then_some(true)
    }

    /// Whether the regions allow a route.
    pub fn may_reach(self, from: Vertex, to: Vertex) -> bool {
        self.region(to)
            .is_some_and(|it| self.regions_from(from).contains(&it))
    }

    /// The least that a route from one cell to another can cost, as far as the indexes can tell with no search. `None` if
    /// there is no route.
    pub fn lower_bound(self, from: Vertex, to: Vertex) -> Option<Cost> {
        if !self.is_linked() && (from.map, to.map) == (self.graph.map, self.graph.map) {
            return self.graph.navigator.lower_bound(from.node, to.node);
        }
        match self.landmarks() {
            _ if !self.may_reach(from, to) => (from == to).then_some(0),
            Some(landmarks) if self.is_open(from) => Some(landmarks.lower_bound(&self, [from, to])),
            _ => Some(0),
        }
    }

    /// The cheapest link from one tile to another that the profile may take, within a map or between two.
    pub fn link(self, from: Place, to: Place) -> Option<Link> {
        let spawned = self
            .world
            .links
            .between(from, to, &self.profile.name)
            .cloned();
        let derived = if from.map == to.map {
            self.graph_of(from.map)
                .ok()
                .and_then(|it| it.side()?.link(from.tile, to.tile))
        } else {
            self.stacked_link(from, to)
        };
        spawned.into_iter().chain(derived).min_by_key(|it| it.cost)
    }

    fn stacked_link(self, from: Place, to: Place) -> Option<Link> {
        let (near, far) = (self.graph_of(from.map).ok()?, self.graph_of(to.map).ok()?);
        let (node, grid) = (far.shape().node(to.tile)?, far.grid());
        if !grid.cell(node).is_open() || !self.partners(near, from.tile).contains(&to) {
            return None;
        }
        let id = near.owner.ends.storey.stack;
        Some(Link {
            from,
            to,
            cost: grid.cell(node).cost,
            pace: grid.pace(node),
            id,
            serial: 0,
            only_for: Default::default(),
            trajectory: None,
        })
    }

    /// The tiles of other floors that stairs, a ramp or open air join to a tile.
    #[inline]
    fn partners(self, graph: GraphView, tile: Pos) -> SmallVec<[Place; 4]> {
        let (layout, mobility) = (graph.grid().layout(), graph.mobility());
        let at = layout.to_lattice(tile);
        if !graph.owner.ends.may_have_stacked(at, mobility) {
            return SmallVec::new();
        }
        let partners = Floor::new(&self.world.maps, graph.owner).partners(at, mobility);
        partners
            .into_iter()
            .map(|(map, at)| Place {
                map,
                tile: layout.to_offset(at).into(),
            })
            .collect()
    }

    /// How many cells of this map may have links to other maps.
    pub fn link_end_count(self) -> usize {
        self.graph.owner.ends.len(self.graph.mobility())
    }

    /// The tiles of this map that are in the fog, and that the profile can enter from explored ground or by a link.
    pub fn frontier(self) -> Vec<Pos> {
        let (graph, mut frontier) = (self.graph, self.graph.frontier());
        let landings = self
            .landings(graph.map)
            .filter(|&it| graph.grid().is_unexplored(it));
        let entered =
            landings.filter(|&it| !self.links(graph.vertex(it), Direction::Inward).is_empty());
        frontier.extend(entered.map(|it| graph.shape().pos(it)));
        frontier
    }
}

impl Atlas for Terrain<'_> {
    #[inline(always)]
    fn grid(&self, map: Id) -> Option<&Grid> {
        Some(self.graph_of(map).ok()?.grid())
    }

    fn grain(&self, extra_bits: Cost) -> u32 {
        if !self.is_linked() {
            return self.graph.grid().grain(extra_bits);
        }
        // A diagonal step on any map may stretch the extra cost.
        let extra = extra_bits
            .trailing_zeros()
            .saturating_sub(crate::grid::LENGTH_BITS);
        self.network().map_or(0, |it| it.grain.min(extra))
    }

    #[inline(always)]
    fn link_ends(&self, map: Id, corner: IVec2) -> CellSet {
        match self.graph_of(map) {
            Ok(graph) if graph.owner.is_linked() => {
                graph.owner.ends.in_block(corner, graph.mobility())
            }
            _ => CellSet::default(),
        }
    }

    #[inline]
    fn links(&self, at: Vertex, direction: Direction) -> FarEnds {
        let mut links = FarEnds::new();
        let Some(graph) = self.graph_of(at.map).ok().filter(|it| it.owner.is_linked()) else {
            return links;
        };
        let (place, own) = (graph.place(at.node), graph.grid().cell(at.node));
        // A link with no cost of its own costs what the tile that it lands on does.
        let mut add = |far: Place, cost: Option<Cost>| {
            let grid = self.grid(far.map)?;
            let node = grid.shape().node(far.tile)?;
            let landing = if direction == Direction::Outward {
                grid.cell(node)
            } else {
                own
            };
            (landing.is_open() && own.is_inside()).then(|| {
                links.push((
                    Vertex::new(far.map, node),
                    cost.unwrap_or(landing.cost.units()),
                ))
            })
        };
        if graph.owner.ends.has_spawned(graph.shape().lattice(at.node)) {
            let spawned = match direction {
                Direction::Outward => self.world.links.exits_at(place),
                Direction::Inward => self.world.links.arrivals_at(place),
            };
            for link in spawned.iter().filter(|it| it.admits(&self.profile.name)) {
                add(
                    if direction == Direction::Outward {
                        link.to
                    } else {
                        link.from
                    },
                    Some(link.cost.units()),
                );
            }
        }
        self.partners(graph, place.tile)
            .into_iter()
            .for_each(|far| _ = add(far, None));
        links
    }
}

impl Regional for Terrain<'_> {
    #[inline]
    fn regions_on(&self, map: Id) -> impl Fn(Node) -> Option<Region> {
        let own = self.on(map).ok();
        let linked = own.filter(|it| it.is_linked()).map(Self::network);
        // Neighbouring cells are usually in the same region, so the last look-up is cached.
        let last = std::cell::Cell::new(None);
        move |node| {
            let region = own?.graph.navigator.region_of(node)?;
            match (linked, last.get()) {
                (None, _) => Some(Region::OfMap(map, region)),
                // Until the links have been looked at, any linked map may lead to any other.
                (Some(None), _) => Some(Region::Linked(0)),
                (_, Some((known, found))) if known == region => Some(found),
                (Some(Some(network)), _) => {
                    let found = network.regions.of(map, region);
                    last.set(Some((region, found)));
                    Some(found)
                }
            }
        }
    }

    fn is_two_way(&self) -> bool {
        if !self.is_linked() {
            return !self.graph.grid().has_one_way_steps();
        }
        self.network().is_some_and(|it| it.regions.is_two_way())
    }
}

impl Charted for Terrain<'_> {
    #[inline]
    fn landmarks(&self) -> Option<&Landmarks> {
        self.network()?.landmarks.as_ref()
    }

    fn landings(&self, map: Id) -> impl Iterator<Item = Node> {
        let graph = self.graph_of(map).ok().filter(|it| it.owner.is_linked());
        graph.into_iter().flat_map(|graph| {
            let cells = graph.owner.ends.cells(graph.mobility());
            cells.filter_map(move |at| {
                graph
                    .shape()
                    .node(graph.grid().layout().to_offset(at).into())
            })
        })
    }
}
