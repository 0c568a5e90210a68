//! The maze generators: the recursive backtracker, randomised forms of the spanning tree algorithms
//! of Kruskal (1956) and Prim (1957), and Wilson's algorithm (1996).
//!
//! No generator recurses, so a large maze cannot overflow the stack. No generator draws a random `usize`, because its width
//! differs between platforms.

use pathfinding::undirected::kruskal::kruskal_indices;
use rand::RngExt;
use rand_pcg::Pcg64;

use super::room_graph::RoomGraph;
use crate::grid::{Dir, Node};
use crate::search::{Step, Watch};

fn random_index(rng: &mut Pcg64, count: usize) -> usize {
    rng.random_range(0..count as u32) as usize
}

/// Picks at random a side of `room` whose neighbour passes `test`.
fn pick_side(
    graph: &RoomGraph,
    room: Node,
    rng: &mut Pcg64,
    test: impl Fn(Node) -> bool,
) -> Option<(Dir, Node)> {
    let mut choices = graph.neighbours(room);
    choices.retain(|&mut (_, next)| test(next));
    (!choices.is_empty()).then(|| choices[random_index(rng, choices.len())])
}

/// Moves `count` items, chosen at random, to the front: a partial Fisher-Yates shuffle.
fn shuffle<T>(items: &mut [T], count: usize, rng: &mut Pcg64) {
    for at in 0..count {
        items.swap(at, at + random_index(rng, items.len() - at));
    }
}

/// Carves by depth-first search, taking neighbours in random order.
pub(super) fn backtracker(graph: &mut RoomGraph, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut in_tree = vec![false; graph.shape.len()];
    let mut stack = graph.roots.clone();
    while let Some(&room) = stack.last() {
        in_tree[room as usize] = true;
        if let Some((side, next)) = pick_side(graph, room, rng, |next| !in_tree[next as usize]) {
            graph.carve(room, side, watch);
            stack.push(next);
        } else {
            watch.see(|| Step::Visited(graph.shape.pos(room)));
            stack.pop();
        }
    }
}

/// Carves the minimum spanning tree of randomly weighted walls.
pub(super) fn kruskal(graph: &mut RoomGraph, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut walls = graph.walls();
    let count = walls.len();
    shuffle(&mut walls, count, rng);
    // A wall's weight is its place in the shuffle.
    let edge = |(&(room, side), weight): (&(Node, Dir), u32)| {
        (room as usize, graph.beyond(room, side) as usize, weight)
    };
    let edges: Vec<_> = walls.iter().zip(0..).map(edge).collect();
    for (.., weight) in kruskal_indices(graph.shape.len(), edges) {
        let (room, side) = walls[weight as usize];
        graph.carve(room, side, watch);
    }
}

/// Grows the tree by joining a random room of its frontier to it.
pub(super) fn prim(graph: &mut RoomGraph, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut in_tree = vec![false; graph.shape.len()];
    let mut seen = vec![false; graph.shape.len()];
    let mut frontier = graph.roots.clone();
    while !frontier.is_empty() {
        let room = frontier.swap_remove(random_index(rng, frontier.len()));
        in_tree[room as usize] = true;
        seen[room as usize] = true;
        if let Some((side, next)) = pick_side(graph, room, rng, |next| in_tree[next as usize]) {
            graph.carve(next, graph.shape.layout().opposite(side), watch);
        }
        for (_, next) in graph.neighbours(room) {
            if !std::mem::replace(&mut seen[next as usize], true) {
                watch.see(|| Step::Frontier(graph.shape.pos(next)));
                frontier.push(next);
            }
        }
    }
}

/// Joins each room to the tree by a loop-erased random walk, which gives a uniform spanning tree.
pub(super) fn wilson(graph: &mut RoomGraph, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut in_tree = vec![false; graph.shape.len()];
    graph
        .roots
        .iter()
        .for_each(|&root| in_tree[root as usize] = true);
    // Keeping only the last way out of each room is what cuts the loops.
    let mut way_out = vec![Dir::new(0); graph.shape.len()];
    for index in 0..graph.rooms.len() {
        let mut room = graph.rooms[index];
        while !in_tree[room as usize]
            && let Some((side, next)) = pick_side(graph, room, rng, |_| true)
        {
            watch.see(|| Step::Visited(graph.shape.pos(room)));
            way_out[room as usize] = side;
            room = next;
        }
        room = graph.rooms[index];
        while !std::mem::replace(&mut in_tree[room as usize], true) {
            graph.carve(room, way_out[room as usize], watch);
            room = graph.beyond(room, way_out[room as usize]);
        }
    }
}

/// Opens `share` of the remaining walls, chosen at random.
pub(super) fn add_loops(
    graph: &mut RoomGraph,
    share: f64,
    rng: &mut Pcg64,
    watch: &mut impl Watch,
) {
    if share > 0.0 {
        let mut walls = graph.walls();
        let count = (share * walls.len() as f64).round() as usize;
        shuffle(&mut walls, count, rng);
        for &(room, side) in &walls[..count] {
            graph.carve(room, side, watch);
        }
    }
}
