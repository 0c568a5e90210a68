//! Giving each of a group a place of its own round a point.

use glam::Vec2;
use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashSet;

use super::line_cost;
use crate::grid::{Node, Pos};
use crate::search::Terms;
use crate::world::GraphView;

/// A formation has this many tiles for each that its members cover at most, so a scattered group closes up.
const MOST_ROOM: f32 = 1.6;

/// Places are chosen among this many times as many tiles as the group covers, nearest to the point first.
const CHOICE: usize = 6;

/// This many tiles round a member's wish are tried before all that are free.
const NEARBY: usize = 256;

/// In steps: a group that is this far beyond its formation shares a search.
const LEAST_SHARED_WAY: f32 = 16.0;

pub(crate) struct Recruit<'a> {
    /// The graph that it is routed on. All are of one map.
    pub graph: GraphView<'a>,
    /// In the plane of the map's tiles.
    pub point: Vec2,
}

/// A world position near `to` for each, where one can be found. If they have far to go, also the steps
/// from `to` within which they all end.
pub(crate) fn form_up(recruits: &[Recruit], to: Vec2) -> (Vec<Option<Vec2>>, Option<u32>) {
    let mut places = vec![None; recruits.len()];
    let [first, _, ..] = recruits else {
        return (places, None);
    };
    let (geometry, shape) = (&first.graph.owner.geometry, first.graph.shape());
    let goal = geometry.to_plane.transform_point2(to);
    let count = recruits.len() as f32;
    let middle = recruits.iter().map(|it| it.point).sum::<Vec2>() / count;
    let area: usize = recruits.iter().map(|it| span(it).pow(2)).sum();
    // The mean square distance from the middle of a disc is its area over two pi.
    let spread = recruits
        .iter()
        .map(|it| it.point.distance_squared(middle))
        .sum::<f32>()
        / count;
    let scale = (MOST_ROOM * area as f32 / std::f32::consts::TAU / spread)
        .sqrt()
        .min(1.0);
    let wish = |it: &Recruit| goal + (it.point - middle) * scale;
    let mut free = ground_round(first, goal, area);

    // The large choose first, and the rest from the middle out.
    let mut order = Vec::from_iter(0..recruits.len());
    let key = |nth: &usize| {
        let recruit = &recruits[*nth];
        (
            std::cmp::Reverse(span(recruit)),
            wish(recruit).distance_squared(goal).to_bits(),
        )
    };
    order.sort_by_cached_key(key);
    let mut reach = 0.0_f32;
    for nth in order {
        let graph = recruits[nth].graph;
        let wish = wish(&recruits[nth]) - recruits[nth].graph.middle();
        let covered = |pos: Pos| graph.grid().footprint().tiles(shape, pos);
        let fits =
            |&pos: &Pos| graph.grid().is_open(pos) && covered(pos).all(|it| free.contains(&it));
        let around = |&pos: &Pos| {
            let by = shape
                .layout()
                .dirs()
                .into_iter()
                .map(|dir| shape.layout().delta(dir));
            Vec::from_iter(by.filter_map(|by| shape.shift_in_bounds(pos, by)))
        };
        let nearby = bfs_reach(shape.layout().tile_under(wish, shape.origin()), around);
        let distance = |pos: &Pos| shape.centre_of(*pos).distance_squared(wish);
        let nearest = |a: &Pos, b: &Pos| distance(a).total_cmp(&distance(b)).then(a.cmp(b));
        let near = nearby
            .take(NEARBY.min(free.len()))
            .filter(fits)
            .take(4)
            .min_by(nearest);
        let Some(pos) = near.or_else(|| free.iter().copied().filter(fits).min_by(nearest)) else {
            continue;
        };
        covered(pos).for_each(|tile| _ = free.remove(&tile));
        reach = reach.max(shape.centre_of(pos).distance(goal));
        places[nth] = Some(graph.geometry.world(pos));
    }
    let is_far = middle.distance(goal) > 2.0 * reach + LEAST_SHARED_WAY;
    (places, is_far.then_some(reach.ceil() as u32 + 2))
}

fn span(recruit: &Recruit) -> usize {
    recruit.graph.grid().footprint().span()
}

/// The tiles that are the fewest steps from a point, or from the open tile nearest to it. If those in sight
/// of that have room for a group of this `area`, the others are left out, so that no wall splits it.
fn ground_round(recruit: &Recruit, point: Vec2, area: usize) -> FxHashSet<Pos> {
    let graphs = recruit.graph.owner.graphs();
    let grid = graphs[recruit.graph.narrow_profile()].navigator.grid();
    let touching = |&node: &Node| {
        let next = grid
            .layout()
            .sides()
            .into_iter()
            .map(move |dir| grid.next(node, dir));
        next.filter(|&next| grid.cell(next).is_inside())
    };
    let under = grid.shape().node_under(point).into_iter();
    let open = under
        .flat_map(|node| bfs_reach(node, touching).take(4096))
        .find(|&it| grid.cell(it).is_open());
    let steps = |&node: &Node| {
        grid.edges_from(node)
            .filter_map(|edge| edge.dir.map(|_| edge.to))
    };
    let ground = open.into_iter().flat_map(|node| bfs_reach(node, steps));
    let ground = Vec::from_iter(ground.take(CHOICE * area + 64));
    let is_in_sight = |node: &&Node| {
        let from = (ground[0], grid.shape().centre(ground[0]));
        line_cost(grid, from, **node, &Terms::default()).is_some()
    };
    let in_sight = Vec::from_iter(ground.iter().filter(is_in_sight).copied());
    let ground = if in_sight.len() >= area + area / 8 {
        in_sight
    } else {
        ground
    };
    ground
        .into_iter()
        .map(|node| grid.shape().pos(node))
        .collect()
}
