//! The generators. None recurses, and none draws a `usize`, whose width differs between platforms.

use pathfinding::undirected::kruskal::kruskal_indices;
use rand::RngExt;
use rand_pcg::Pcg64;

use super::site::Site;
use crate::grid::{Dir, Node};
use crate::search::{Step, Watch};

fn below(rng: &mut Pcg64, count: usize) -> usize {
    rng.random_range(0..count as u32) as usize
}

/// A side of `room` with a neighbour that passes `test`.
fn pick_side(
    site: &Site,
    room: Node,
    rng: &mut Pcg64,
    test: impl Fn(Node) -> bool,
) -> Option<(Dir, Node)> {
    let mut choices = site.neighbours(room);
    choices.retain(|&mut (_, next)| test(next));
    (!choices.is_empty()).then(|| choices[below(rng, choices.len())])
}

/// Puts `count` items, chosen at random, at the front.
fn shuffle<T>(items: &mut [T], count: usize, rng: &mut Pcg64) {
    for at in 0..count {
        items.swap(at, at + below(rng, items.len() - at));
    }
}

pub(super) fn backtracker(site: &mut Site, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut joined = vec![false; site.shape.len()];
    let mut stack = site.roots.clone();
    while let Some(&room) = stack.last() {
        joined[room as usize] = true;
        if let Some((side, next)) = pick_side(site, room, rng, |next| !joined[next as usize]) {
            site.carve(room, side, watch);
            stack.push(next);
        } else {
            watch.see(|| Step::Visited(site.shape.pos(room)));
            stack.pop();
        }
    }
}

pub(super) fn kruskal(site: &mut Site, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut walls = site.walls();
    let count = walls.len();
    shuffle(&mut walls, count, rng);
    // A wall's weight is its place in the shuffle.
    let edge = |(&(room, side), weight): (&(Node, Dir), u32)| {
        (room as usize, site.beyond(room, side) as usize, weight)
    };
    let edges: Vec<_> = walls.iter().zip(0..).map(edge).collect();
    for (.., weight) in kruskal_indices(site.shape.len(), edges) {
        let (room, side) = walls[weight as usize];
        site.carve(room, side, watch);
    }
}

pub(super) fn prim(site: &mut Site, rng: &mut Pcg64, watch: &mut impl Watch) {
    let (mut joined, mut listed) = (vec![false; site.shape.len()], vec![false; site.shape.len()]);
    let mut frontier = site.roots.clone();
    while !frontier.is_empty() {
        let room = frontier.swap_remove(below(rng, frontier.len()));
        (joined[room as usize], listed[room as usize]) = (true, true);
        if let Some((side, next)) = pick_side(site, room, rng, |next| joined[next as usize]) {
            site.carve(next, site.shape.layout().opposite(side), watch);
        }
        for (_, next) in site.neighbours(room) {
            if !std::mem::replace(&mut listed[next as usize], true) {
                watch.see(|| Step::Frontier(site.shape.pos(next)));
                frontier.push(next);
            }
        }
    }
}

pub(super) fn wilson(site: &mut Site, rng: &mut Pcg64, watch: &mut impl Watch) {
    let mut joined = vec![false; site.shape.len()];
    site.roots
        .iter()
        .for_each(|&root| joined[root as usize] = true);
    // Keeping only the last way out of each room is what cuts the loops.
    let mut way_out = vec![Dir::new(0); site.shape.len()];
    for index in 0..site.rooms.len() {
        let mut room = site.rooms[index];
        while !joined[room as usize]
            && let Some((side, next)) = pick_side(site, room, rng, |_| true)
        {
            watch.see(|| Step::Visited(site.shape.pos(room)));
            (way_out[room as usize], room) = (side, next);
        }
        room = site.rooms[index];
        while !std::mem::replace(&mut joined[room as usize], true) {
            site.carve(room, way_out[room as usize], watch);
            room = site.beyond(room, way_out[room as usize]);
        }
    }
}

pub(super) fn loops(site: &mut Site, share: f64, rng: &mut Pcg64, watch: &mut impl Watch) {
    if share > 0.0 {
        let mut walls = site.walls();
        let count = (share * walls.len() as f64).round() as usize;
        shuffle(&mut walls, count, rng);
        for &(room, side) in &walls[..count] {
            site.carve(room, side, watch);
        }
    }
}
