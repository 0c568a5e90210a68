//! Short ways round standers, by A* on a lattice that is finer than the tiles.
//!
//! The search runs backwards, from all the acceptable end points to the mover. So it ends early when a target is surrounded,
//! which is the usual reason why there is no detour. Every tile's centre is a lattice point, so the lattice passes through
//! every gap between walls that the tile grid does.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{IVec2, Vec2, ivec2};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::standers::Standers;
use super::walls::Walls;
use crate::grid::{Edge, Grid, Node};
use crate::search::Terms;

/// The lattice is a square with this many points a side, round the mover.
const SIDE: i32 = 256;

/// A search looks at this many points at most, which is enough to follow a line of discs across the whole lattice.
const MAX_POINTS: u64 = 6000;

/// The weight of the heuristic, as in weighted A*. Straightening the path afterwards recovers most of the lost quality.
const GREED: f32 = 1.3;

/// A tile that the terms make more expensive counts this many times its cost.
const NAMED: f32 = 8.0;

/// The ground that a mover may use.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    /// The graph that has its walls.
    pub grid: &'a Grid,
    pub terms: &'a Terms,
}

#[derive(Clone, Debug)]
pub(crate) struct Detour {
    /// The index of the end that it leads to.
    pub end: usize,
    /// The points to head for, the last first.
    pub corners: Vec<Vec2>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Point {
    /// The number of the search that wrote the other fields.
    search: u32,
    node: Node,
    /// The cost of a step here, or infinity if the mover has no room.
    rate: f32,
    cost: f32,
    /// The index of the next point on the path. Values from `POINTS` up are the indices of ends.
    next: u32,
    is_closed: bool,
}

const POINTS: u32 = (SIDE * SIDE) as u32;

/// The memory in which detours are found.
#[derive(Debug, Default)]
pub(crate) struct Detours {
    points: Vec<Point>,
    searches: u32,
    /// The bits of an estimate, which sort in the same order as the estimate, and the index of a point.
    open: BinaryHeap<Reverse<(u32, u32)>>,
    tiles: FxHashMap<Node, (f32, Walls)>,
    /// How many more points may be looked at in this frame. A debt is paid off in the next.
    pub work_left: i64,
}

impl Detours {
    /// A short way from `start` to one of `ends`, each of which has a cost of its own.
    pub fn find(
        &mut self,
        terrain: Terrain,
        standers: Standers,
        start: Vec2,
        ends: &[(Vec2, f32)],
    ) -> Option<Detour> {
        let shape = terrain.grid.shape();
        self.points.resize(POINTS as usize, Point::default());
        self.searches = self.searches.wrapping_add(1).max(1);
        self.open.clear();
        self.tiles.clear();
        let mut search = Search {
            origin: shape.centre(shape.node_under(start)?),
            // Points are about a radius apart, so no step can pass through a gap between discs that is too narrow for the
            // mover.
            spacing: standers.radius().recip().ceil().clamp(2.0, 8.0).recip(),
            start,
            terrain,
            standers,
            memory: self,
            looked_at: 0,
        };
        for (index, &(end, cost)) in (POINTS..).zip(ends) {
            search.add_end(end, cost, index);
        }
        let detour = search.run().map(|first| search.trace(first, ends));
        let work = search.looked_at;
        self.work_left -= work as i64;
        detour
    }
}

fn is_corner(grid: &Grid, from: Node, to: Node) -> bool {
    let by = grid
        .shape()
        .lattice(to)
        .wrapping_sub(grid.shape().lattice(from));
    grid.layout().length_squared(by) == 2
}

struct Search<'a> {
    memory: &'a mut Detours,
    terrain: Terrain<'a>,
    standers: Standers<'a>,
    start: Vec2,
    origin: Vec2,
    spacing: f32,
    looked_at: u64,
}

impl Search<'_> {
    #[inline]
    fn index(at: IVec2) -> Option<u32> {
        let at = at + SIDE / 2;
        (at.min_element() >= 0 && at.max_element() < SIDE).then(|| (at.y * SIDE + at.x) as u32)
    }

    #[inline]
    fn coordinates(index: u32) -> IVec2 {
        ivec2(index as i32 % SIDE, index as i32 / SIDE) - SIDE / 2
    }

    #[inline]
    fn position(&self, index: u32) -> Vec2 {
        self.origin + self.terrain.grid.layout().embed(Self::coordinates(index)) * self.spacing
    }

    /// The tile under a point and the cost of a step there, if the walls leave the mover room.
    fn ground_at(&mut self, point: Vec2) -> Option<(Node, f32)> {
        let (Terrain { grid, terms }, radius) = (self.terrain, self.standers.radius());
        let node = grid.shape().node_under(point)?;
        let (rate, walls) = self.memory.tiles.entry(node).or_insert_with(|| {
            let (tile, mut walls) = (grid.shape().pos(node), Walls::default());
            walls.gather(grid, node, radius);
            let rate = match grid.cell(node).cost.get() {
                Some(_) if terms.block(tile) => f32::INFINITY,
                Some(cost) if terms.name(|| tile) => cost * NAMED,
                cost => cost.unwrap_or(f32::INFINITY),
            };
            (rate, walls)
        });
        (rate.is_finite() && walls.leave_room(point, radius)).then_some((node, *rate))
    }

    #[inline]
    fn point(&mut self, index: u32) -> Point {
        if self.memory.points[index as usize].search != self.memory.searches {
            self.looked_at += 1;
            let position = self.position(index);
            let (node, rate) = match self.ground_at(position) {
                Some(ground) if self.standers.is_free(position) => ground,
                _ => (0, f32::INFINITY),
            };
            self.memory.points[index as usize] = Point {
                search: self.memory.searches,
                node,
                rate,
                cost: f32::INFINITY,
                next: 0,
                is_closed: false,
            };
        }
        self.memory.points[index as usize]
    }

    /// Whether the mover may go from one tile onto another that touches it.
    #[inline]
    fn can_cross(&self, from: Node, to: Node) -> bool {
        let grid = self.terrain.grid;
        let is_step = |edge: Edge| edge.dir.is_some() && grid.barrier_of(edge).is_none();
        let steps = |from, to| grid.edge(from, to).is_some_and(is_step);
        // The lattice may cross a corner of four tiles, even if the map has no diagonal steps.
        let by_side = |side| steps(from, grid.next(from, side)) && steps(grid.next(from, side), to);
        from == to
            || steps(from, to)
            || (is_corner(grid, from, to) && grid.layout().sides().into_iter().any(by_side))
    }

    #[inline]
    fn relax(&mut self, index: u32, cost: f32, next: u32) {
        let estimate = cost + GREED * self.position(index).distance(self.start);
        let point = &mut self.memory.points[index as usize];
        if cost < point.cost && !point.is_closed {
            point.cost = cost;
            point.next = next;
            self.memory.open.push(Reverse((estimate.to_bits(), index)));
        }
    }

    /// Opens the points round an end from which the mover can go straight to it.
    fn add_end(&mut self, end: Vec2, cost: f32, number: u32) {
        let grid = self.terrain.grid;
        let Some(node) = grid.shape().node_under(end) else {
            return;
        };
        let exact = grid.layout().unembed((end - self.origin) / self.spacing);
        let corner = exact.floor().clamp(Vec2::splat(-1e6), Vec2::splat(1e6));
        let around = (-1..3).flat_map(|v| (-1..3).map(move |u| corner.as_ivec2() + ivec2(u, v)));
        for index in around.filter_map(Self::index) {
            let (point, position) = (self.point(index), self.position(index));
            let cost = cost + point.rate * position.distance(end);
            if cost < point.cost
                && self.can_cross(point.node, node)
                && self.standers.is_clear(position, end)
            {
                self.relax(index, cost, number);
            }
        }
    }

    /// Returns the first point of the way.
    fn run(&mut self) -> Option<u32> {
        let own = self.terrain.grid.shape().node_under(self.start)?;
        while let Some(Reverse((_, index))) = self.memory.open.pop()
            && self.looked_at < MAX_POINTS
        {
            let point = &mut self.memory.points[index as usize];
            if std::mem::replace(&mut point.is_closed, true) {
                continue;
            }
            let (point, position) = (*point, self.position(index));
            if position.distance(self.start) < 2.0 * self.spacing
                && self.can_cross(own, point.node)
                && self.standers.is_clear(self.start, position)
            {
                return Some(index);
            }
            self.expand(index, point);
        }
        None
    }

    /// Opens the points from which the mover can step onto this point.
    #[inline]
    fn expand(&mut self, index: u32, point: Point) {
        let (layout, at) = (self.terrain.grid.layout(), Self::coordinates(index));
        let (mut steps, mut is_at_edge) = (SmallVec::<[(IVec2, u32); 8]>::new(), false);
        for by in layout.dirs().into_iter().map(|dir| layout.delta(dir)) {
            let other = Self::index(at + by).map(|it| (it, self.point(it)));
            let other =
                other.filter(|it| it.1.rate.is_finite() && self.can_cross(it.1.node, point.node));
            is_at_edge |= other.is_none_or(|it| it.1.rate != point.rate);
            steps.extend(other.map(|it| (by, it.0)));
        }
        let distance = self.position(index).distance_squared(self.start);
        let is_step = |by| steps.iter().any(|it| it.0 == by);
        for &(by, before) in &steps {
            let length = layout.embed(by).length();
            let cuts_corner = length > 1.1 && !(is_step(by.with_x(0)) && is_step(by.with_y(0)));
            // In open ground, no short path leads away from the mover. So the search only follows the outline of the obstacles,
            // and does not flood the ground in front of them.
            if !cuts_corner
                && (is_at_edge || self.position(before).distance_squared(self.start) < distance)
            {
                self.relax(
                    before,
                    point.cost + point.rate * length * self.spacing,
                    index,
                );
            }
        }
    }

    /// Reconstructs the path, and straightens it.
    fn trace(&mut self, first: u32, ends: &[(Vec2, f32)]) -> Detour {
        let (mut way, mut index) = (Vec::new(), first);
        while index < POINTS {
            let point = self.memory.points[index as usize];
            way.push((self.position(index), point.rate));
            index = point.next;
        }
        let end = (index - POINTS) as usize;
        way.push((ends[end].0, 0.0));
        let (mut corners, mut from, mut rest) = (Vec::new(), self.start, way.as_slice());
        while !rest.is_empty() {
            let mut reached = 0;
            // Longer and longer strides are tried, and shorter ones again after a failure.
            let mut stride = 1;
            while reached + 1 < rest.len() {
                let tried = (reached + stride).min(rest.len() - 1);
                if self.is_straight(from, &rest[..=tried]) {
                    (reached, stride) = (tried, 2 * stride);
                } else if stride > 1 {
                    stride = 1;
                } else {
                    break;
                }
            }
            from = rest[reached].0;
            corners.push(from);
            rest = &rest[reached + 1..];
        }
        corners.reverse();
        Detour { end, corners }
    }

    /// Whether a straight line can stand in for a stretch of the way, on ground that is no more expensive.
    fn is_straight(&mut self, from: Vec2, stretch: &[(Vec2, f32)]) -> bool {
        let to = stretch[stretch.len() - 1].0;
        if !self.standers.is_clear(from, to) {
            return false;
        }
        let most = stretch.iter().map(|it| it.1).fold(0.0, f32::max);
        let samples = (from.distance(to) / self.spacing).ceil();
        let mut before = self.terrain.grid.shape().node_under(from);
        self.looked_at += samples as u64 / 2;
        (1..=samples as u32).all(|nth| {
            let ground = self.ground_at(from.lerp(to, nth as f32 / samples));
            ground.is_some_and(|(node, rate)| {
                let before = before.replace(node).unwrap_or(node);
                rate <= most && self.can_cross(before, node)
            })
        })
    }
}
