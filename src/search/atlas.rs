//! Several grids, and the links that lead from one to another.
//!
//! Searches, fields and landmarks run over an [`Atlas`]. A single grid is an atlas with one map and no links between maps, so
//! the same code serves both cases.

use glam::IVec2;
use smallvec::SmallVec;

use crate::grid::{CellSet, Cost, Edge, Grid, Id, Node, Place, Regions, Vertex};

/// The name of the only map of a single grid.
pub(super) const LONE_MAP: Id = Id(0);

/// Which of a cell's edges are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Outward,
    Inward,
}

/// The far end and the cost of each of a cell's links.
pub(crate) type FarEnds = SmallVec<[(Vertex, Cost); 2]>;

/// A step or a link, as one of its ends sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    /// The other end.
    pub far: Vertex,
    /// The edge's two nodes each refer to their own map.
    pub edge: Edge,
}

/// The maps as one profile sees them.
pub(crate) trait Atlas {
    fn grid(&self, map: Id) -> Option<&Grid>;

    /// As [`Grid::grain`], for every step and link.
    fn grain(&self, extra_bits: Cost) -> u32;

    /// The cells of the block at `corner` on which a link between maps may start or end.
    fn link_ends(&self, _map: Id, _corner: IVec2) -> CellSet {
        CellSet::default()
    }

    /// The links between a cell and other maps. Each link lands on an open cell, but may start on a blocked cell.
    fn links(&self, _at: Vertex, _: Direction) -> FarEnds {
        FarEnds::new()
    }

    /// Every step and link out of a cell, or into it.
    #[inline]
    fn moves(&self, at: Vertex, direction: Direction, mut visit: impl FnMut(Move)) {
        let Some(grid) = self.grid(at.map) else {
            return;
        };
        match direction {
            Direction::Outward => grid.edges_from(at.node).for_each(|edge| {
                visit(Move {
                    far: at.with(edge.to),
                    edge,
                })
            }),
            Direction::Inward => grid.edges_to(at.node).for_each(|edge| {
                visit(Move {
                    far: at.with(edge.from),
                    edge,
                })
            }),
        }
        for (far, cost) in self.links(at, direction) {
            let (from, to) = match direction {
                Direction::Outward => (at.node, far.node),
                Direction::Inward => (far.node, at.node),
            };
            visit(Move {
                far,
                edge: Edge {
                    from,
                    to,
                    cost,
                    dir: None,
                },
            });
        }
    }

    /// The [`moves`](Self::moves) as a list.
    #[inline]
    fn listed_moves(&self, at: Vertex, direction: Direction) -> SmallVec<[Move; 10]> {
        let mut moves = SmallVec::new();
        self.moves(at, direction, |it| moves.push(it));
        moves
    }

    /// The cost of the cheapest step or link from one cell to another.
    fn cost_between(&self, from: Vertex, to: Vertex) -> Option<Cost> {
        if from.map == to.map {
            return Some(self.grid(from.map)?.edge(from.node, to.node)?.cost);
        }
        let links = self.links(from, Direction::Outward).into_iter();
        links.filter(|it| it.0 == to).map(|it| it.1).min()
    }

    #[inline]
    fn is_open(&self, at: Vertex) -> bool {
        self.grid(at.map)
            .is_some_and(|it| it.cell(at.node).is_open())
    }

    #[inline]
    fn vertex(&self, Place { map, tile }: Place) -> Option<Vertex> {
        Some(Vertex::new(map, self.grid(map)?.shape().node(tile)?))
    }

    #[inline]
    fn place(&self, Vertex { map, node }: Vertex) -> Place {
        let tile = self.grid(map).map(|it| it.shape().pos(node));
        Place {
            map,
            tile: tile.unwrap_or_default(),
        }
    }
}

impl Atlas for Grid {
    #[inline(always)]
    fn grid(&self, _: Id) -> Option<&Grid> {
        Some(self)
    }

    fn grain(&self, extra_bits: Cost) -> u32 {
        Grid::grain(self, extra_bits)
    }
}

/// Names a connected region. No route joins cells of different regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    /// A region that no link between maps leaves.
    OfMap(Id, u32),
    Linked(u32),
}

/// An atlas that knows its connected regions.
pub(crate) trait Regional: Atlas {
    /// Gives the region of each open cell of a map.
    fn regions_on(&self, map: Id) -> impl Fn(Node) -> Option<Region>;

    /// False if some step or link may have no way back.
    fn is_two_way(&self) -> bool;

    #[inline]
    fn region(&self, at: Vertex) -> Option<Region> {
        self.regions_on(at.map)(at.node)
    }

    /// The regions in which a route from a cell can end. A blocked start counts as being in the regions beside it.
    fn regions_from(&self, start: Vertex) -> SmallVec<[Region; 2]> {
        let mut regions = SmallVec::from_iter(self.region(start));
        if regions.is_empty() {
            self.moves(start, Direction::Outward, |it| {
                regions.extend(self.region(it.far))
            });
        }
        regions
    }
}

/// A single grid with its regions.
pub(super) struct LoneMap<'a>(pub &'a Grid, pub &'a Regions);

impl Atlas for LoneMap<'_> {
    #[inline(always)]
    fn grid(&self, _: Id) -> Option<&Grid> {
        Some(self.0)
    }

    fn grain(&self, extra_bits: Cost) -> u32 {
        self.0.grain(extra_bits)
    }
}

impl Regional for LoneMap<'_> {
    fn is_two_way(&self) -> bool {
        !self.0.has_one_way_steps()
    }

    #[inline(always)]
    fn regions_on(&self, map: Id) -> impl Fn(Node) -> Option<Region> {
        move |node| Some(Region::OfMap(map, self.1.of(node)?))
    }
}
