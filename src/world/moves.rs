//! What kind of move leads from one tile of a path to the next, and what holds up a link.

use glam::Vec2;

use super::{GraphView, Link};
use crate::grid::{Barrier, Dir, Edge, Pos};
use crate::side::MoveKind;

/// A move that is not a plain step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Move {
    pub from: Pos,
    pub to: Pos,
    pub kind: MoveKind,
    /// In world units a second. It is zero unless the move is a jump or a fall.
    pub launch: Vec2,
}

impl Move {
    /// `graph` is the graph at the link's near end.
    pub fn over(graph: GraphView, link: &Link) -> Self {
        let trajectory = graph
            .side()
            .zip(link.trajectory)
            .map(|(side, id)| side.leaps.trajectory(id));
        Self {
            from: link.from.tile,
            to: link.to.tile,
            kind: trajectory.map_or(MoveKind::Link, |it| it.kind),
            launch: trajectory.map_or(Vec2::ZERO, |it| {
                graph.geometry.to_world.transform_vector2(it.launch())
            }),
        }
    }

    /// The kind of a step.
    #[inline]
    pub fn kind_of_step(graph: GraphView, dir: Dir) -> MoveKind {
        if graph.grid().layout().delta(dir).x == 0 && graph.side().is_some() {
            MoveKind::Climb
        } else {
            MoveKind::Walk
        }
    }

    /// `None` for a plain step.
    pub fn of(graph: GraphView, edge: Edge) -> Option<Self> {
        let kind = edge
            .dir
            .map_or(MoveKind::Link, |dir| Self::kind_of_step(graph, dir));
        let [from, to] = (kind != MoveKind::Walk)
            .then(|| [edge.from, edge.to].map(|it| graph.shape().pos(it)))?;
        // A link that the game has spawned may be cheaper than the leap between the same tiles.
        let leap = graph
            .side()
            .and_then(|it| it.link(from, to))
            .filter(|it| it.cost.units() == edge.cost);
        Some(leap.map_or(
            Self {
                from,
                to,
                kind,
                launch: Vec2::ZERO,
            },
            |it| Self::over(graph, &it),
        ))
    }

    /// The moves between these tiles that are not plain steps.
    pub fn along(graph: GraphView, tiles: &[Pos]) -> Vec<Self> {
        if !Self::may_be_on(graph) {
            return Vec::new();
        }
        let edges = tiles
            .array_windows()
            .filter_map(|&[from, to]| graph.grid().edge_between(from, to));
        edges.filter_map(|it| Self::of(graph, it)).collect()
    }

    /// As [`along`](Self::along), for tiles between which there is no link.
    pub fn climbs(graph: GraphView, tiles: &[Pos]) -> impl Iterator<Item = Self> {
        let tiles = if graph.side().is_some() { tiles } else { &[] };
        let vertical = tiles.array_windows().filter(|[from, to]| from.x == to.x);
        vertical.map(|&[from, to]| Self {
            from,
            to,
            kind: MoveKind::Climb,
            launch: Vec2::ZERO,
        })
    }

    /// Whether a graph can have any moves that are not plain steps.
    pub fn may_be_on(graph: GraphView) -> bool {
        graph.grid().link_count() > 0 || graph.side().is_some()
    }
}

/// What holds up an agent at the near end of a link. `far` is the graph of the other end.
pub(crate) fn barrier_of(far: GraphView, link: &Link) -> Option<Barrier> {
    let on_the_way = far
        .side()
        .zip(link.trajectory)
        .and_then(|(side, id)| side.barrier_along(link.from.tile, id));
    on_the_way.or_else(|| far.grid().barrier_on(far.shape().node(link.to.tile)?))
}
