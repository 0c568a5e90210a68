//! Giving each member of a group its own place around a point.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Rings, assign_by_position, pack};
use crate::grid::{Grid, Node};

/// A group keeps its arrangement only if it is spread over at most this many tiles for each tile that its members cover.
const MOST_ROOM: f32 = 1.6;

/// Each step that walls add to the route from the point makes a tile count as this much further away. So the point's own side
/// of a wall fills first.
const DETOUR_WEIGHT: f32 = 3.0;

/// If the point is in a wall, this many tiles around it are searched for an open tile.
const MAX_BLOCKED: usize = 4096;

/// A member of a group. All are on one map.
#[derive(Clone, Copy)]
pub(crate) struct Recruit<'a> {
    /// The graph that the member is routed on, and that graph's index.
    pub grid: &'a Grid,
    pub profile: usize,
    /// In the plane of its graph.
    pub point: Vec2,
}

/// The tile of each recruit, where there is room. `to` is in the plane of the map's tiles. Nobody is placed on
/// a tile that `is_forbidden`.
pub(crate) fn form_up(
    recruits: &[Recruit],
    to: Vec2,
    is_forbidden: impl Fn(Node) -> bool,
) -> Vec<Option<Node>> {
    let mut order = Vec::from_iter(0..recruits.len());
    order.sort_by_key(|&nth| {
        (
            std::cmp::Reverse(area(recruits[nth].grid)),
            recruits[nth].profile,
        )
    });
    let total: usize = recruits.iter().map(|it| area(it.grid)).sum();
    let kinds = order.chunk_by(|&a, &b| recruits[a].profile == recruits[b].profile);
    let kinds = Vec::from_iter(kinds.map(|members| {
        let grid = recruits[members[0]].grid;
        let mut ground = ground_round(grid, to - grid.footprint().middle(grid.layout()), total);
        ground.retain(|it| !cover(grid, it.node).into_iter().any(&is_forbidden));
        (members, ground)
    }));
    if let Some(places) = keep_arrangement(recruits, &kinds, to, total) {
        return places;
    }
    // Large agents are placed first, since small agents fit between them.
    let (mut places, mut taken) = (vec![None; recruits.len()], FxHashSet::default());
    for (members, ground) in &kinds {
        let grid = recruits[members[0]].grid;
        let free = pack(ground.iter(), |it| cover(grid, it.node), &mut taken).take(members.len());
        let mut free = Vec::from_iter(free.map(|it| (grid.shape().centre(it.node), it.node)));
        let placed = members.iter().take(free.len());
        let mut members = Vec::from_iter(placed.map(|&nth| (recruits[nth].point, nth)));
        assign_by_position(&mut members, &mut free);
        for ((_, nth), (_, node)) in members.into_iter().zip(free) {
            places[nth] = Some(node);
        }
    }
    places
}

fn area(grid: &Grid) -> usize {
    grid.footprint().span().pow(2)
}

fn cover(grid: &Grid, node: Node) -> SmallVec<[Node; 4]> {
    if area(grid) == 1 {
        return smallvec::smallvec![node];
    }
    let tiles = grid.footprint().tiles(grid.shape(), grid.shape().pos(node));
    tiles.map(|tile| grid.shape().node_inside(tile)).collect()
}

/// A tile round the point.
#[derive(Clone, Copy, Debug)]
struct Ground {
    node: Node,
    /// Whether no wall makes the way to it longer.
    is_direct: bool,
}

/// The tiles round the open tile that is nearest to a point, best first. They are enough for a group of this area.
fn ground_round(grid: &Grid, point: Vec2, area: usize) -> Vec<Ground> {
    let (shape, layout) = (grid.shape(), grid.layout());
    let touching = |node| {
        let sides = layout
            .sides()
            .into_iter()
            .map(move |side| grid.next(node, side));
        sides.filter(|&next| grid.cell(next).is_inside())
    };
    let mut around = Rings::new(shape.node_under(point));
    let mut nearest = (0..MAX_BLOCKED).map_while(|nth| around.get(nth, touching));
    let Some((centre, _)) = nearest.find(|it| grid.cell(it.0).is_open()) else {
        return Vec::new();
    };
    let steps = |node| {
        let sides = layout.sides() & grid.cell(node).exits;
        sides.into_iter().map(move |side| grid.next(node, side))
    };
    // On a square grid the rings are diamonds, so they must hold more tiles than the wanted circle does.
    let mut rings = Rings::new([centre]);
    let tiles = (0..2 * area + 128).map_while(|nth| rings.get(nth, steps));
    let off = (point - shape.centre(centre)).clamp_length_max(0.5);
    let mut ground = Vec::from_iter(tiles.map(|(node, steps)| {
        let by = shape.shortest_line(shape.pos(centre), shape.pos(node));
        let least = if layout.is_hex() {
            by.abs().max_element().max(by.element_sum().abs())
        } else {
            by.abs().element_sum()
        };
        let detour = steps.saturating_sub(least.unsigned_abs());
        let distance = layout.embed(by).distance(off) + DETOUR_WEIGHT * detour as f32;
        (
            distance.to_bits(),
            by.to_array(),
            Ground {
                node,
                is_direct: detour == 0,
            },
        )
    }));
    ground.sort_unstable_by_key(|it| (it.0, it.1));
    ground.into_iter().map(|it| it.2).collect()
}

/// Moves the whole group by one offset, if the group is close together and fits there in the same arrangement.
fn keep_arrangement(
    recruits: &[Recruit],
    kinds: &[(&[usize], Vec<Ground>)],
    to: Vec2,
    area: usize,
) -> Option<Vec<Option<Node>>> {
    let (shape, count) = (recruits.first()?.grid.shape(), recruits.len() as f32);
    let layout = shape.layout();
    let tiles = Vec::from_iter(
        recruits
            .iter()
            .map(|it| layout.tile_under(it.point, shape.origin())),
    );
    let middle = tiles.iter().map(|&it| shape.centre_of(it)).sum::<Vec2>() / count;
    // The mean square distance from the middle of a disc is its area over two pi.
    let spread = recruits.iter().map(|it| it.point.distance_squared(middle));
    if spread.sum::<f32>() / count > MOST_ROOM * area as f32 / std::f32::consts::TAU {
        return None;
    }
    let by = layout.to_lattice(layout.tile_under(to - middle, IVec2::ZERO));
    let (mut places, mut taken) = (vec![None; recruits.len()], FxHashSet::default());
    for (members, ground) in kinds {
        let grid = recruits[members[0]].grid;
        let direct =
            FxHashSet::from_iter(ground.iter().filter(|it| it.is_direct).map(|it| it.node));
        for &nth in *members {
            let node = shape.node_inside(shape.shift(tiles[nth], by)?);
            let wish = direct.get(&node).copied().into_iter();
            places[nth] = Some(pack(wish, |&it| cover(grid, it), &mut taken).next()?);
        }
    }
    Some(places)
}
