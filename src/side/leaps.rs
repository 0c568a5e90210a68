//! The jumps and falls that one map allows. Together they are called *leaps*.

use std::sync::Arc;

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;

use super::moveset::{Moveset, TrajectoryId};
use super::trajectory::{MoveKind, Trajectory};
use super::view::SideView;
use super::window::{TileSource, Window};
use crate::grid::{Cost, Grid, Patch, Pos, TileCost};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leap {
    pub to: Pos,
    /// The trajectory's cost, plus the highest penalty among the tiles that the body enters, plus the body's jump penalty for a
    /// jump.
    pub cost: TileCost,
    pub trajectory: TrajectoryId,
}

#[derive(Clone, Debug)]
pub(crate) struct Leaps {
    view: SideView,
    moveset: Arc<Moveset>,
    /// The leaps from each tile, sorted by landing tile.
    by_tile: FxHashMap<Pos, Box<[Leap]>>,
}

/// What is needed to find the leaps that start in one patch.
struct Survey<'a> {
    view: &'a SideView,
    moveset: &'a Moveset,
    grid: &'a Grid,
    window: Window,
    /// Whether the body can stand on each place of the window.
    stands: Vec<bool>,
}

impl Leaps {
    pub fn new(view: SideView) -> Self {
        Self {
            view,
            moveset: Arc::new(Moveset::new(&view)),
            by_tile: FxHashMap::default(),
        }
    }

    /// The least and the greatest offset, from the tile that a leap leaves, of any tile that the leap depends on.
    pub fn bounds(&self) -> [IVec2; 2] {
        self.moveset.bounds
    }

    #[inline]
    pub fn from(&self, tile: Pos) -> &[Leap] {
        self.by_tile.get(&tile).map_or(&[], |it| it)
    }

    #[inline]
    pub fn between(&self, from: Pos, to: Pos) -> Option<Leap> {
        self.from(from).iter().copied().find(|it| it.to == to)
    }

    #[inline]
    pub fn trajectory(&self, id: TrajectoryId) -> &Trajectory {
        &self.moveset.templates[id as usize].trajectory
    }

    /// The tiles that a body passes over, from the tile that it leaves.
    pub fn passed(&self, id: TrajectoryId) -> impl Iterator<Item = IVec2> {
        self.moveset.templates[id as usize]
            .passed
            .iter()
            .map(|it| it.0.as_ivec2())
    }

    /// Recomputes the leaps that start in a patch, and adds the ends of the changed leaps to `changed`. The grid must already
    /// say where the body can stand.
    pub fn refresh(
        &mut self,
        grid: &Grid,
        patch: Patch,
        source: impl TileSource,
        changed: &mut Vec<(Pos, Pos)>,
    ) {
        let (shape, [low, high]) = (grid.shape(), self.moveset.bounds);
        let (mut source, mut survey, mut new) = (Some(source), None, Vec::new());
        for at in patch.places() {
            let Some(from) = shape.shift_in_bounds(Pos::default(), at) else {
                continue;
            };
            new.clear();
            if grid.is_open(from) {
                // Most patches are all air or all rock, and need no window.
                if let Some(source) = source.take() {
                    let window = Window::read(
                        &self.view,
                        [patch.corner + low, patch.corner + patch.size - 1 + high],
                        source,
                    );
                    let stands = window
                        .patch()
                        .tiles(shape)
                        .map(|it| it.is_some_and(|it| grid.is_open(it)))
                        .collect();
                    survey = Some(Survey {
                        view: &self.view,
                        moveset: &self.moveset,
                        grid,
                        window,
                        stands,
                    });
                }
                survey.iter().for_each(|it| it.find(at, from, &mut new));
            }
            let old = self.by_tile.get(&from).map_or(&[][..], |it| it);
            if old == new {
                continue;
            }
            let gone = old
                .iter()
                .filter(|old| new.iter().all(|it| it.to != old.to));
            changed.extend(
                gone.chain(new.iter().filter(|it| !old.contains(it)))
                    .map(|it| (from, it.to)),
            );
            if new.is_empty() {
                self.by_tile.remove(&from);
            } else {
                self.by_tile.insert(from, new.as_slice().into());
            }
        }
    }
}

impl Survey<'_> {
    /// Lists the leaps from a tile that lies at the lattice coordinates `at`.
    fn find(&self, at: IVec2, from: Pos, leaps: &mut Vec<Leap>) {
        let stands = |by: IVec2| self.stands[self.window.index(at + by)];
        for (side, falls) in (-1..).zip(&self.moveset.falls) {
            // A fall starts where no step leads on, and ends on the first cell that holds the body.
            if side == 0 || !stands(ivec2(side, 0)) {
                let fall = falls
                    .clone()
                    .zip(1..)
                    .find(|&(_, depth)| stands(ivec2(side, -depth)));
                leaps.extend(fall.and_then(|(id, _)| self.leap((at, from), id)));
            }
        }
        for (_, jumps) in self.moveset.jumps.iter().filter(|it| stands(it.0)) {
            let mut best = None::<(TileCost, Leap)>;
            for leap in jumps.clone().filter_map(|id| self.leap((at, from), id)) {
                let penalty = self.penalty(at, leap.trajectory);
                best = best.filter(|it| it.0 <= penalty).or(Some((penalty, leap)));
                if penalty.is_blocked() {
                    break;
                }
            }
            leaps.extend(best.map(|it| it.1));
        }
        leaps.retain(|it| it.to != from && !self.is_needless(from, it));
        leaps.sort_unstable_by_key(|it| (it.to, it.cost, it.trajectory));
        leaps.dedup_by_key(|it| it.to);
    }

    fn leap(&self, (at, from): (IVec2, Pos), id: TrajectoryId) -> Option<Leap> {
        let template = &self.moveset.templates[id as usize];
        if !template.is_clear(&self.window, self.window.index(at)) {
            return None;
        }
        let mut cost = template.trajectory.cost.plus(self.penalty(at, id));
        if template.trajectory.kind == MoveKind::Jump {
            cost = TileCost::new(self.view.jump_penalty).map_or(cost, |it| cost.plus(it));
        }
        Some(Leap {
            to: self.grid.shape().shift(from, template.trajectory.by)?,
            cost,
            trajectory: id,
        })
    }

    fn penalty(&self, at: IVec2, id: TrajectoryId) -> TileCost {
        let [low, high] = self.view.footprint().bounds();
        let passed = self.moveset.templates[id as usize]
            .passed
            .iter()
            .map(|it| it.0);
        let entered = passed.filter(|by| by.as_ivec2().clamp(low, high) != by.as_ivec2());
        self.window.penalty_beside(self.window.index(at), entered)
    }

    /// Whether plain steps lead straight to a leap's landing: one step, a climb, or a run that costs no more than the leap. If
    /// they were kept, most leaps would be of this kind, and agents would hop up ladders.
    fn is_needless(&self, from: Pos, leap: &Leap) -> bool {
        let (shape, by) = (
            self.grid.shape(),
            self.moveset.templates[leap.trajectory as usize]
                .trajectory
                .by,
        );
        let Some(dir) = self
            .grid
            .layout()
            .sides()
            .into_iter()
            .find(|&it| self.grid.layout().delta(it) == by.signum())
        else {
            return false;
        };
        let (mut node, mut cost): (_, Cost) = (shape.node_inside(from), 0);
        for _ in 0..by.abs().element_sum() {
            let Some(step) = self.grid.edges_from(node).find(|it| it.dir == Some(dir)) else {
                return false;
            };
            node = step.to;
            cost += step.cost;
        }
        by.x.abs() <= 1 || cost <= leap.cost.units()
    }
}
