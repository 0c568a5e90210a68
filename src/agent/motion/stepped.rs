//! Agents that go as far as their speed takes them, through each other.

use glam::Vec2;

use super::{Locomotion, Progress, Stance, can_finish};
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::agent::position::Position;
use crate::agent::shared::Shared;
use crate::agent::task::Task;
use crate::grid::{Edge, Node};
use crate::planner::{Asker, Fields, Query, Route, User, start_node};
use crate::world::{Path, Stride};

/// The share of the way to a tile's centre that is enough to be on the tile, whatever the rounding.
const INSET: f32 = 0.005;

#[derive(Debug, Default)]
pub(in crate::agent) struct Stepped {
    stride: Option<Stride>,
    path: Path,
    /// Between steps: a small offset that puts the agent clearly on its tile. A smoothed path may touch only the tile's edge.
    inset: Vec2,
    allowance: f32,
}

impl Locomotion for Stepped {
    #[inline]
    fn path<'a>(&'a self, _: &'a Shared) -> &'a Path {
        &self.path
    }

    fn edit_path<T>(&mut self, _: &mut Shared, edit: impl FnOnce(&mut Path) -> T) -> T {
        edit(&mut self.path)
    }

    fn follow(&mut self, ground: &mut Ground, path: Path, stride: Option<Stride>) {
        // A way that starts where the step under way ends was planned from there.
        let goes_on = stride.is_none()
            && self
                .stride
                .is_some_and(|it| it.to == path.at && it.dir.is_some());
        if !goes_on || ground.position.point == ground.graph.shape().centre(path.at) {
            self.stride = stride;
        }
        self.path = path;
    }

    #[inline]
    fn advance(&mut self, ground: &mut Ground) -> Progress {
        let Some(stride) = &mut self.stride else {
            return Progress::BetweenSteps;
        };
        if ground.journey.phase == Phase::Planning {
            return Progress::Underway;
        }
        // `max` turns the NaN of an infinite speed for no time into zero.
        let needed = stride.advance((ground.speed * *ground.time).max(0.0));
        ground.position.move_to(stride.point(), stride.jump);
        let Some(needed) = needed else {
            *ground.time = 0.0;
            return Progress::Underway;
        };
        *ground.time = (*ground.time - (needed / ground.speed).max(0.0)).max(0.0);
        let node = stride.to;
        self.inset = (ground.graph.shape().centre(node) - stride.end()) * INSET;
        self.stride = None;
        Progress::Entered(node)
    }

    #[inline]
    fn begin_step(&mut self, ground: &mut Ground, edge: Edge) -> bool {
        let grid = ground.graph.grid();
        if ground.wait_at(grid.barrier_of(edge)) {
            return false;
        }
        let stride = Stride::over(
            grid,
            edge,
            ground.position.point,
            self.path.advance(grid, edge),
        );
        if ground.stir() {
            self.allowance -= stride.cost;
        }
        self.stride = Some(stride);
        true
    }

    fn place(&mut self, ground: &mut Ground, point: Vec2, is_moved: bool) -> bool {
        let is_walking = ground.journey.phase.is_walking();
        ground.position.is_displaced = !is_moved && (is_walking || self.stride.is_some());
        if ground.position.is_displaced {
            // The agent rides along with its map.
            return true;
        }
        ground.position.jump_to(point);
        self.inset = Vec2::ZERO;
        let step = self.stride.map_or([self.path.at; 2], |it| [it.from, it.to]);
        let is_on_route = is_walking
            && start_node(ground.graph.grid(), point).is_some_and(|it| step.contains(&it));
        self.stride = self
            .stride
            .take_if(|_| is_on_route)
            .map(|it| it.resumed_from(point));
        is_on_route
    }

    #[inline]
    fn stance(&mut self, ground: &Ground, _: bool) -> Option<Stance> {
        let Some(stride) = &self.stride else {
            let is_moving = ground.speed > 0.0 && ground.journey.phase.is_walking();
            return Some(Stance {
                inset: self.inset,
                is_moving,
                ..Stance::default()
            });
        };
        let is_moving = ground.speed > 0.0 && ground.journey.phase != Phase::Planning;
        let coast = is_moving.then(|| stride.coast(ground.speed)).flatten();
        Some(Stance {
            length_left: stride.length_left(),
            inset: Vec2::ZERO,
            coast: coast.map(|(velocity, seconds)| (velocity, seconds, [0.0; 2])),
            is_moving,
            is_timed: false,
        })
    }

    #[inline]
    fn stride<'a>(&'a self, _: &'a Shared) -> Option<&'a Stride> {
        self.stride.as_ref()
    }

    fn check_stride(&mut self, ground: &mut Ground) -> bool {
        match (self.stride, ground.journey.phase) {
            (None, _) | (_, Phase::Planning) => {}
            (Some(stride), Phase::Moving | Phase::Replanning) => {
                return can_finish(
                    ground.graph.grid(),
                    &self.path,
                    &stride,
                    ground.position.point,
                );
            }
            _ => self.settle(ground),
        }
        true
    }

    #[inline]
    fn catch_up(&mut self, position: &mut Position, speed: f32, shared: &Shared) {
        if let Some(stride) = &mut self.stride
            && let Some(seconds) = position.coast_until(shared.clock.now)
        {
            stride.advance(speed * seconds);
            position.move_to(stride.point(), Vec2::ZERO);
        }
    }

    fn halt(&mut self, position: &mut Position, _: &mut Shared) {
        let inset = std::mem::take(&mut self.inset);
        if self.stride.is_none() {
            position.point += inset;
        }
        self.path = Path::default();
    }

    fn take_off(&mut self, _: &mut Shared) {
        self.stride = None;
    }

    fn settle(&mut self, ground: &mut Ground) {
        let (grid, point) = (ground.graph.grid(), ground.position.point);
        let node = start_node(grid, point).filter(|&node| grid.shape().centre(node) != point);
        self.stride = node.map(|node| Stride::to_centre(grid, node, point));
        ground.signals.alert(ground.shared);
    }

    fn translate(&mut self, by: Vec2) {
        self.path.translate(by);
        self.stride.iter_mut().for_each(|it| it.translate(by));
    }

    #[inline]
    fn allowance<'a>(&'a mut self, _: &'a mut Shared) -> Option<&'a mut f32> {
        Some(&mut self.allowance)
    }

    fn is_stepping(&self, speed: f32, _: &Shared) -> bool {
        self.stride.is_some() && speed > 0.0
    }

    /// The agent finishes a step that it has paid for in a turn. It also finishes its step while the end of its route is only a
    /// guess, since the next guess could immediately turn it back again.
    fn committed_to(&self, ground: &Ground) -> Option<Node> {
        let is_chasing = ground.task.entity().is_some();
        let is_guess = |route: &Route| is_chasing || route.shortfall.is_some();
        if ground.turn().is_none() && !ground.journey.route.as_ref().is_some_and(is_guess) {
            return None;
        }
        let stride = self.stride?;
        (stride.dir)
            .and(ground.graph.grid().edge(stride.from, stride.to))
            .map(|it| it.to)
    }

    fn cost_to_cursor(&self, ground: &Ground) -> f32 {
        let stride = self
            .stride
            .filter(|it| Some(it.to) != self.committed_to(ground));
        stride.map_or(0.0, |it| it.price_left())
    }

    fn fit(&self, _: &mut Query, _: &Task, _: Asker, _: &Fields, has_turns: bool) -> Option<User> {
        has_turns.then_some(User::Turns)
    }
}
