//! A plain model of a map that shares no code with the crate, searched by the `pathfinding` crate.

use std::collections::{BTreeMap, BTreeSet};

use bevy_tilenav::grid::{Diagonals, Dir, Dirs, Edit, Grid, Layout, Pos, TileCost, Toll, Wrap};
use pathfinding::prelude::{bfs, bfs_reach, dijkstra, dijkstra_all, dijkstra_reach};
use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_pcg::Pcg64;

use super::random_pos;

/// The oracle adds whole numbers of this.
const RESOLUTION: f64 = 1e-9;

/// Sets of costs that lead the crate down different roads: even, whole, fractional and extreme.
const PALETTES: [&[f32]; 4] = [
    &[1.0],
    &[1.0, 1.0, 2.0, 7.0],
    &[0.1, 0.25, 1.0 / 3.0, 1.0, 2.7],
    &[0.05, 1.0, 1000.0],
];

#[derive(Clone, Debug)]
pub struct Model {
    pub layout: Layout,
    pub width: u32,
    pub height: u32,
    /// Of the open tiles.
    pub costs: BTreeMap<Pos, f32>,
    /// Each wall both ways round.
    pub walls: BTreeSet<(Pos, Pos)>,
    pub wrap: Wrap,
    pub has_equal_diagonals: bool,
    /// On steps through a side. An infinite one bars the step.
    pub tolls: BTreeMap<(Pos, Pos), f32>,
    pub links: BTreeMap<(Pos, Pos), f32>,
    /// How often an edit is to a toll or a link.
    pub odd_share: f64,
    pub palette: &'static [f32],
    blocked_share: f64,
    wall_share: f64,
}

impl Model {
    pub fn random(rng: &mut Pcg64, layout: Layout, longest_side: u32) -> Self {
        let mut model = Self {
            layout,
            width: rng.random_range(1..=longest_side),
            height: rng.random_range(1..=longest_side),
            costs: BTreeMap::new(),
            walls: BTreeSet::new(),
            wrap: Wrap::None,
            has_equal_diagonals: false,
            tolls: BTreeMap::new(),
            links: BTreeMap::new(),
            odd_share: 0.0,
            palette: PALETTES.choose(rng).unwrap(),
            blocked_share: *[0.0, 0.1, 0.3, 0.45].choose(rng).unwrap(),
            wall_share: *[0.0, 0.0, 0.1, 0.5].choose(rng).unwrap(),
        };
        for pos in model.positions() {
            model.roll_cost(rng, pos);
            for other in model.sides(pos) {
                model.roll_wall(rng, pos, other);
            }
        }
        model
    }

    /// As [`random`](Self::random), often with wrapped edges, tolls, one-way steps and links.
    pub fn irregular(rng: &mut Pcg64, layout: Layout, longest_side: u32) -> Self {
        let mut model = Self::random(rng, layout, longest_side);
        let fits = |side: u32, shifted: bool| side >= 3 && (side.is_multiple_of(2) || !shifted);
        let x: bool =
            fits(model.width, matches!(layout, Layout::OddQ | Layout::EvenQ)) && rng.random();
        let y: bool =
            fits(model.height, matches!(layout, Layout::OddR | Layout::EvenR)) && rng.random();
        model.wrap = [[Wrap::None, Wrap::Y], [Wrap::X, Wrap::Both]][usize::from(x)][usize::from(y)];
        model.odd_share = *[0.0, 0.1, 0.6].choose(rng).unwrap();
        for _ in 0..model.width * model.height / 3 {
            model.random_edit(rng);
        }
        model
    }

    /// Even ground with rocks, and `patches` rectangles of other costs. It may wrap, and have a few tolls
    /// and links.
    pub fn patchy(
        rng: &mut Pcg64,
        layout: Layout,
        (width, height): (u32, u32),
        patches: u32,
    ) -> Self {
        let mut model = Self::of(&Grid::new(layout, width, height).unwrap());
        model.palette = PALETTES[1..].choose(rng).unwrap();
        for _ in 0..patches {
            let (corner, cost) = (model.any_pos(rng), *model.palette.choose(rng).unwrap());
            let (across, down) = (rng.random_range(1..8), rng.random_range(1..8));
            let offsets = (0..across).flat_map(|x| (0..down).map(move |y| (x, y)));
            let tiles = Vec::from_iter(offsets.filter_map(|by| model.shift(corner, by)));
            model.costs.extend(tiles.into_iter().map(|pos| (pos, cost)));
        }
        let rocks = *[0.0, 0.005, 0.01].choose(rng).unwrap();
        model.costs.retain(|_, _| !rng.random_bool(rocks));
        // Long walls make the straight line a poor guide.
        for _ in 0..rng.random_range(0..4) {
            let (end, (x, y)) = (model.any_pos(rng), *[(1, 0), (0, 1)].choose(rng).unwrap());
            let wall =
                Vec::from_iter((0..40).filter_map(|nth| model.shift(end, (x * nth, y * nth))));
            model.costs.retain(|pos, _| !wall.contains(pos));
        }
        if width.is_multiple_of(2) && rng.random_bool(0.15) {
            model.wrap = Wrap::X;
        }
        if rng.random() {
            model.odd_share = 0.5;
            (0..8).for_each(|_| _ = model.random_edit(rng));
        }
        model
    }

    /// The tiles and walls of a grid that was made some other way.
    pub fn of(grid: &Grid) -> Self {
        let mut model = Self {
            layout: grid.layout(),
            width: grid.width(),
            height: grid.height(),
            costs: (grid.positions())
                .filter_map(|pos| Some((pos, grid.cost(pos).get()?)))
                .collect(),
            walls: BTreeSet::new(),
            wrap: Wrap::None,
            has_equal_diagonals: false,
            tolls: BTreeMap::new(),
            links: BTreeMap::new(),
            odd_share: 0.0,
            palette: PALETTES[0],
            blocked_share: 0.2,
            wall_share: 0.3,
        };
        for pos in grid.positions() {
            let behind = grid
                .walls(pos)
                .into_iter()
                .filter_map(|side| grid.beside(pos, side));
            model.walls.extend(behind.map(|other| (pos, other)));
        }
        model
    }

    pub fn reachable(&self, start: Pos) -> BTreeSet<Pos> {
        bfs_reach(start, |&pos| self.steps(pos).into_iter().map(|step| step.0)).collect()
    }

    pub fn positions(&self) -> Vec<Pos> {
        let row = |y| (0..self.width).map(move |x| Pos::new(x, y));
        (0..self.height).flat_map(row).collect()
    }

    pub fn any_pos(&self, rng: &mut Pcg64) -> Pos {
        random_pos(rng, self.width, self.height)
    }

    fn roll_cost(&mut self, rng: &mut Pcg64, pos: Pos) -> Edit {
        if rng.random_bool(self.blocked_share) {
            self.costs.remove(&pos);
        } else {
            self.costs.insert(pos, *self.palette.choose(rng).unwrap());
        }
        Edit::Cost(pos, self.tile_cost(pos))
    }

    fn roll_wall(&mut self, rng: &mut Pcg64, a: Pos, b: Pos) -> Edit {
        let side = self.side(a, b);
        if rng.random_bool(self.wall_share) {
            self.walls.extend([(a, b), (b, a)]);
            Edit::AddWall(a, side)
        } else {
            self.walls.remove(&(a, b));
            self.walls.remove(&(b, a));
            Edit::RemoveWall(a, side)
        }
    }

    /// The crate's name for the side between two tiles, found on a map that is large enough.
    fn side(&self, a: Pos, b: Pos) -> Dir {
        let by = self
            .side_offsets(a)
            .into_iter()
            .find(|&by| self.shift(a, by) == Some(b))
            .unwrap();
        let a = Pos::new(a.x + 2, a.y + 2);
        let b = Pos::new(a.x.wrapping_add_signed(by.0), a.y.wrapping_add_signed(by.1));
        self.layout.direction(a, b).unwrap()
    }

    fn roll_toll(&mut self, rng: &mut Pcg64, from: Pos, to: Pos) -> Edit {
        let tolls = [0.0, f32::INFINITY, *self.palette.choose(rng).unwrap()];
        self.tolls.insert((from, to), *tolls.choose(rng).unwrap());
        self.toll_edit(from, to)
    }

    fn toll_edit(&self, from: Pos, to: Pos) -> Edit {
        let toll = match self.tolls[&(from, to)] {
            0.0 => Toll::Free,
            f32::INFINITY => Toll::Barred,
            extra => Toll::Extra(TileCost::new(extra).unwrap()),
        };
        Edit::Toll(from, self.side(from, to), toll)
    }

    fn roll_link(&mut self, rng: &mut Pcg64, from: Pos) -> Edit {
        let known = self.links.keys().copied().choose(rng);
        let (from, to) = match (known, rng.random_range(0..4)) {
            (Some((from, to)), 0) => {
                self.links.remove(&(from, to));
                return Edit::Link(from, to, TileCost::BLOCKED);
            }
            (Some((to, from)), 1) => (from, to),
            _ => (from, self.any_pos(rng)),
        };
        let cost = *self.palette.choose(rng).unwrap();
        self.links
            .extend((from != to).then_some(((from, to), cost)));
        Edit::Link(from, to, TileCost::new(cost).unwrap())
    }

    /// Changes the model, and returns the edit that does the same to a grid.
    pub fn random_edit(&mut self, rng: &mut Pcg64) -> Edit {
        let pos = self.any_pos(rng);
        match self.sides(pos).choose(rng) {
            Some(&other) if self.odd_share > 0.0 && rng.random_bool(self.odd_share) => {
                if rng.random_bool(0.7) {
                    self.roll_toll(rng, pos, other)
                } else {
                    self.roll_link(rng, pos)
                }
            }
            Some(&other) if self.wall_share > 0.0 && rng.random() => {
                self.roll_wall(rng, pos, other)
            }
            _ => self.roll_cost(rng, pos),
        }
    }

    fn tile_cost(&self, pos: Pos) -> TileCost {
        let cost = self.costs.get(&pos);
        cost.map_or(TileCost::BLOCKED, |&cost| TileCost::new(cost).unwrap())
    }

    pub fn grid(&self) -> Grid {
        let tile = |pos| (self.tile_cost(pos), Dirs::NONE);
        let grid = Grid::from_fn(self.layout, self.width, self.height, tile).unwrap();
        let mut grid = grid.wrapped(self.wrap).unwrap();
        if self.has_equal_diagonals {
            grid = grid.with_equal_diagonals();
        }
        let walls = self
            .walls
            .iter()
            .map(|&(a, b)| Edit::AddWall(a, self.side(a, b)));
        let tolls = self
            .tolls
            .keys()
            .map(|&(from, to)| self.toll_edit(from, to));
        let links = (self.links.iter())
            .map(|(&(from, to), &cost)| Edit::Link(from, to, TileCost::new(cost).unwrap()));
        grid.apply_all(&walls.chain(tolls).chain(links).collect::<Vec<_>>())
            .unwrap();
        grid
    }

    pub fn shift(&self, pos: Pos, (dx, dy): (i32, i32)) -> Option<Pos> {
        let along = |at: u32, by: i32, side: u32, axis| {
            let (at, side) = (at as i32 + by, side as i32);
            let at = if [axis, Wrap::Both].contains(&self.wrap) {
                at.rem_euclid(side)
            } else {
                at
            };
            (0..side).contains(&at).then_some(at as u32)
        };
        Some(Pos::new(
            along(pos.x, dx, self.width, Wrap::X)?,
            along(pos.y, dy, self.height, Wrap::Y)?,
        ))
    }

    /// The offsets of the tiles that share a side with `pos`. On squares they go round in order.
    fn side_offsets(&self, pos: Pos) -> Vec<(i32, i32)> {
        let lean = |line: u32, shifted: u32| if line % 2 == shifted { 1 } else { -1 };
        let rows = |dx| vec![(1, 0), (-1, 0), (0, 1), (0, -1), (dx, 1), (dx, -1)];
        let columns = |dy| vec![(1, 0), (-1, 0), (0, 1), (0, -1), (1, dy), (-1, dy)];
        match self.layout {
            Layout::Square(_) => vec![(1, 0), (0, 1), (-1, 0), (0, -1)],
            Layout::Staggered(_) => vec![(1, -1), (0, 1), (-1, 1), (0, -1)],
            Layout::Axial => vec![(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)],
            Layout::OddR => rows(lean(pos.y, 1)),
            Layout::EvenR => rows(lean(pos.y, 0)),
            Layout::OddQ => columns(lean(pos.x, 1)),
            Layout::EvenQ => columns(lean(pos.x, 0)),
        }
    }

    pub fn sides(&self, pos: Pos) -> Vec<Pos> {
        let offsets = self.side_offsets(pos).into_iter();
        offsets.filter_map(|by| self.shift(pos, by)).collect()
    }

    /// The legal steps and links from `pos`, with their costs.
    pub fn steps(&self, pos: Pos) -> Vec<(Pos, f64)> {
        let links = (self.links.iter())
            .filter(|((from, to), _)| *from == pos && self.costs.contains_key(to));
        let mut steps = self.strides(pos);
        steps.retain(|step| step.1.is_finite());
        steps.extend(links.map(|(&(_, to), &cost)| (to, f64::from(cost))));
        steps
    }

    /// The steps that tiles and walls allow. One that is barred has an infinite cost.
    pub fn strides(&self, pos: Pos) -> Vec<(Pos, f64)> {
        let cost = |to: Pos, length: f64, toll: f64| {
            Some((to, f64::from(*self.costs.get(&to)?) * length + toll))
        };
        let toll = |a: Pos, b: Pos| self.tolls.get(&(a, b)).map_or(0.0, |&toll| f64::from(toll));
        let unwalled = |a: Pos, b: Pos| !self.walls.contains(&(a, b));
        let straight = self.sides(pos).into_iter().filter(|&to| unwalled(pos, to));
        let mut steps: Vec<_> = straight
            .filter_map(|to| cost(to, 1.0, toll(pos, to)))
            .collect();
        let open_flanks_needed = match self.layout.diagonals() {
            Diagonals::Never => return steps,
            Diagonals::AvoidCorners => 2,
            Diagonals::CutOneCorner => 1,
            Diagonals::Always => 0,
        };
        let offsets = self.side_offsets(pos);
        for (&a, &b) in offsets.iter().zip(offsets.iter().cycle().skip(1)) {
            let Some(to) = self.shift(pos, (a.0 + b.0, a.1 + b.1)) else {
                continue;
            };
            let flanks = || [a, b].into_iter().filter_map(|by| self.shift(pos, by));
            let open = flanks().filter(|flank| self.costs.contains_key(flank));
            if open.count() >= open_flanks_needed
                && flanks().all(|flank| unwalled(pos, flank) && unwalled(flank, to))
            {
                let tolls = flanks().map(|flank| toll(pos, flank) + toll(flank, to));
                steps.extend(cost(
                    to,
                    if self.has_equal_diagonals {
                        1.0
                    } else {
                        std::f64::consts::SQRT_2
                    },
                    tolls.fold(0.0, f64::max),
                ));
            }
        }
        steps
    }

    /// Panics if a step is not legal.
    #[track_caller]
    pub fn walk(&self, path: &[Pos]) -> f64 {
        let step = |&[from, to]: &[Pos; 2]| {
            let ways = self.steps(from).into_iter().filter(|step| step.0 == to);
            let cheapest = ways.map(|step| step.1).reduce(f64::min);
            cheapest.unwrap_or_else(|| panic!("no step from {from} to {to}"))
        };
        path.array_windows().map(step).sum()
    }

    /// The cost of each tile that can be reached, the start included, never going on from `ends`.
    pub fn costs_from(&self, start: Pos, ends: &[Pos]) -> BTreeMap<Pos, f64> {
        let goes_on = |pos: &Pos| *pos == start || !ends.contains(pos);
        let steps = |pos: &Pos| {
            if goes_on(pos) {
                self.whole_steps(*pos)
            } else {
                Vec::new()
            }
        };
        let reached = dijkstra_all(&start, steps).into_iter();
        let reached = reached.map(|(pos, (_, cost))| (pos, cost as f64 * RESOLUTION));
        reached.chain([(start, 0.0)]).collect()
    }

    /// The same map with nothing on it, and no corner rule.
    pub fn bare(&self) -> Self {
        Self {
            layout: match self.layout {
                Layout::Staggered(Diagonals::AvoidCorners) => Layout::Staggered(Diagonals::Always),
                other => other,
            },
            costs: self.positions().into_iter().map(|pos| (pos, 1.0)).collect(),
            walls: BTreeSet::new(),
            tolls: BTreeMap::new(),
            links: BTreeMap::new(),
            ..self.clone()
        }
    }

    /// Each tile that is at most so many steps from one, with the steps.
    pub fn within(&self, start: Pos, most: u32) -> Vec<(Pos, u32)> {
        let next = |&pos: &Pos| self.steps(pos).into_iter().map(|step| (step.0, 1));
        let reached = dijkstra_reach(&start, next).take_while(|it| it.total_cost <= most);
        reached.map(|it| (it.node, it.total_cost)).collect()
    }

    pub fn whole_steps(&self, pos: Pos) -> Vec<(Pos, u64)> {
        let whole = |(to, cost): (Pos, f64)| (to, (cost / RESOLUTION).round() as u64);
        self.steps(pos).into_iter().map(whole).collect()
    }

    pub fn cheapest(&self, start: Pos, goals: &[Pos]) -> Option<f64> {
        let is_goal = |pos: &Pos| goals.contains(pos) && self.costs.contains_key(pos);
        let (_, cost) = dijkstra(&start, |&pos| self.whole_steps(pos), is_goal)?;
        Some(cost as f64 * RESOLUTION)
    }

    pub fn fewest_steps(&self, start: Pos, goals: &[Pos]) -> Option<usize> {
        let is_goal = |pos: &Pos| goals.contains(pos) && self.costs.contains_key(pos);
        let next = |&pos: &Pos| self.steps(pos).into_iter().map(|step| step.0);
        Some(bfs(&start, next, is_goal)?.len() - 1)
    }
}
