//! A plain model of a map that shares no code with the crate, searched by the `pathfinding` crate.

use std::collections::{BTreeMap, BTreeSet};

use bevy_tilenav::grid::{Diagonals, Dirs, Edit, Grid, Layout, Pos, TileCost};
use pathfinding::prelude::{bfs, bfs_reach, dijkstra};
use rand::RngExt;
use rand::seq::IndexedRandom;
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
    palette: &'static [f32],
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
        let side = self.layout.direction(a, b).unwrap();
        if rng.random_bool(self.wall_share) {
            self.walls.extend([(a, b), (b, a)]);
            Edit::AddWall(a, side)
        } else {
            self.walls.remove(&(a, b));
            self.walls.remove(&(b, a));
            Edit::RemoveWall(a, side)
        }
    }

    /// Changes the model, and returns the edit that does the same to a grid.
    pub fn random_edit(&mut self, rng: &mut Pcg64) -> Edit {
        let pos = self.any_pos(rng);
        match self.sides(pos).choose(rng) {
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
        Grid::from_fn(self.layout, self.width, self.height, |pos| {
            let walled = self.sides(pos).into_iter();
            let walled = walled.filter(|&other| self.walls.contains(&(pos, other)));
            let walls: Dirs = walled
                .filter_map(|other| self.layout.direction(pos, other))
                .collect();
            (self.tile_cost(pos), walls)
        })
        .unwrap()
    }

    fn shift(&self, pos: Pos, (dx, dy): (i32, i32)) -> Option<Pos> {
        let (x, y) = (pos.x.checked_add_signed(dx)?, pos.y.checked_add_signed(dy)?);
        (x < self.width && y < self.height).then_some(Pos::new(x, y))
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

    /// The legal steps from `pos`, with their costs.
    pub fn steps(&self, pos: Pos) -> Vec<(Pos, f64)> {
        let cost = |to: Pos, length: f64| Some((to, f64::from(*self.costs.get(&to)?) * length));
        let unwalled = |a: Pos, b: Pos| !self.walls.contains(&(a, b));
        let straight = self.sides(pos).into_iter().filter(|&to| unwalled(pos, to));
        let mut steps: Vec<_> = straight.filter_map(|to| cost(to, 1.0)).collect();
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
                steps.extend(cost(to, std::f64::consts::SQRT_2));
            }
        }
        steps
    }

    /// Panics if a step is not legal.
    #[track_caller]
    pub fn walk(&self, path: &[Pos]) -> f64 {
        let step = |&[from, to]: &[Pos; 2]| {
            let step = self.steps(from).into_iter().find(|step| step.0 == to);
            step.unwrap_or_else(|| panic!("no step from {from} to {to}"))
                .1
        };
        path.array_windows().map(step).sum()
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
