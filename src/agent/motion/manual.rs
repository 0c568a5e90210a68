//! Agents that the game moves itself.

use glam::Vec2;

use super::{Locomotion, Progress, Seating, Stance, can_finish, cost_walked};
use crate::agent::crowds::Seat;
use crate::agent::ground::Ground;
use crate::agent::position::TELEPORT;
use crate::agent::shared::Shared;
use crate::grid::{Edge, Grid, Node};
use crate::planner::start_node;
use crate::world::{Path, Stride};

/// In steps: an agent that is further than this from the step that it should be taking is off its route.
/// It allows for a game that rounds its corners.
const LEEWAY: f32 = 0.75;

#[derive(Debug, Default)]
pub(in crate::agent) struct Manual {
    path: Path,
    /// Leads onto the cursor of a new path, until the game has got there.
    stride: Option<Stride>,
    is_solid: bool,
    seat: Option<Seat>,
}

impl Manual {
    pub fn new(is_solid: bool) -> Self {
        Self {
            is_solid,
            ..Self::default()
        }
    }

    /// Records that the game says the agent has reached one more tile. Returns `None` if the path has no more tiles.
    pub fn pass_tile(&mut self, grid: &Grid) -> Option<Node> {
        if self.stride.take().is_none() {
            self.path.next()?;
            self.path.skip(grid);
        }
        Some(self.path.at)
    }

    /// Releases the tile that the agent has left, and asks for the tile under `point`.
    fn move_seat(&mut self, ground: &mut Ground, point: Vec2) {
        let is_in_place = |seat: Seat| {
            Some(ground.shared.crowds[seat].path.at) == ground.graph.shape().node_under(point)
        };
        if self.is_solid && !self.seat.is_some_and(is_in_place) {
            ground.shared.crowds.leave(&mut self.seat);
            ground.shared.unseated.push(ground.signals.id);
        }
    }
}

impl Locomotion for Manual {
    fn path<'a>(&'a self, _: &'a Shared) -> &'a Path {
        &self.path
    }

    fn edit_path<T>(&mut self, _: &mut Shared, edit: impl FnOnce(&mut Path) -> T) -> T {
        edit(&mut self.path)
    }

    fn follow(&mut self, _: &mut Ground, path: Path, stride: Option<Stride>) {
        self.path = path;
        self.stride = stride;
    }

    fn advance(&mut self, _: &mut Ground) -> Progress {
        self.stride
            .map_or(Progress::BetweenSteps, |_| Progress::Underway)
    }

    fn begin_step(&mut self, ground: &mut Ground, edge: Edge) -> bool {
        let grid = ground.graph.grid();
        if grid.barriers_revision().is_some() {
            // Keep the game informed about the barriers further ahead too.
            ground.signals.touch(ground.shared);
        }
        ground.wait_at(grid.barrier_of(edge));
        false
    }

    fn place(&mut self, ground: &mut Ground, point: Vec2, is_moved: bool) -> bool {
        self.move_seat(ground, point);
        let is_walk = ground.position.point.distance(point) <= TELEPORT;
        if is_moved && is_walk {
            ground.position.move_to(point, Vec2::ZERO);
        } else {
            ground.position.jump_to(point);
        }
        ground.position.is_displaced = false;
        let (grid, at) = (ground.graph.grid(), self.path.at);
        let step = self
            .stride
            .map_or([at, self.path.next().unwrap_or(at)], |it| [it.from, it.to]);
        // In a long frame, the game may move the agent to the start of a jump and take off before the agent has entered the
        // link.
        let is_at_leap = self.stride.is_none()
            && self.path.steps() == 0
            && ground.journey.crossing.is_none()
            && ground
                .journey
                .next_link()
                .is_some_and(|it| it.trajectory.is_some())
            && ground.barrier_beyond().is_none();
        // The game decides how the agent crosses a link. The agent is off its route only if it is teleported somewhere else.
        let is_on_route = ground.journey.phase.is_walking()
            && ((ground.journey.crossing.as_ref()).is_some_and(|it| is_walk || it.is_carried)
                || (is_at_leap && is_walk)
                || start_node(grid, point).is_some_and(|it| step.contains(&it))
                || is_near_step(grid, point, step));
        self.stride = self
            .stride
            .take_if(|_| is_on_route)
            .map(|it| it.resumed_from(point));
        is_on_route
    }

    fn stance(&mut self, ground: &Ground, _: bool) -> Option<Stance> {
        let mut length_left = 0.0;
        if ground.journey.phase.is_walking() && ground.journey.crossing.is_none() {
            let (shape, at) = (ground.graph.shape(), self.path.at);
            let next = if self.stride.is_some() {
                at
            } else {
                self.path.next().unwrap_or(at)
            };
            let from = |point: Vec2| shape.centre(next).distance(point);
            // Over an edge that wraps, the two tiles lie far apart in the plane.
            length_left = (from(ground.position.point) - from(shape.centre(at))).clamp(-1.5, 1.5);
        }
        Some(Stance {
            length_left,
            ..Stance::default()
        })
    }

    fn stride<'a>(&'a self, _: &'a Shared) -> Option<&'a Stride> {
        self.stride.as_ref()
    }

    fn check_stride(&mut self, ground: &mut Ground) -> bool {
        let (grid, point) = (ground.graph.grid(), ground.position.point);
        self.stride
            .is_none_or(|it| can_finish(grid, &self.path, &it, point))
    }

    fn settle(&mut self, _: &mut Ground) {
        self.stride = None;
    }

    fn leave(&mut self, shared: &mut Shared) {
        shared.crowds.leave(&mut self.seat);
    }

    fn translate(&mut self, by: Vec2) {
        self.path.translate(by);
        self.stride.iter_mut().for_each(|it| it.translate(by));
    }

    fn land(&mut self, ground: &mut Ground, node: Node) -> Option<bool> {
        if ground.journey.next_link().is_some_and(|it| it.leaves_map()) {
            ground.position.land_on(ground.graph, node);
            self.leave(ground.shared);
            self.move_seat(ground, ground.position.point);
        }
        Some(true)
    }

    fn cost_to_cursor(&self, ground: &Ground) -> f32 {
        self.stride
            .map_or_else(|| cost_walked(&self.path, ground), |it| it.price_left())
    }

    /// The game decides where the agent is, so the agent waits for its own tile and is never moved to another.
    fn seat(&mut self, ground: &mut Ground, _: bool) -> Seating {
        let (graph, shared) = (ground.graph, &mut *ground.shared);
        let (Some(node), true, None) = (
            start_node(graph.grid(), ground.position.point),
            self.is_solid,
            self.seat,
        ) else {
            return Seating::Done;
        };
        if !shared
            .crowds
            .on(graph, shared.clock.now)
            .has_room(graph.grid(), node)
        {
            return Seating::Postponed;
        }
        let seat = shared
            .crowds
            .seat((ground.signals.id, ground.signals.name), graph, node, true);
        shared.crowds.of(seat).set_speed(seat.member, 0.0);
        self.seat = Some(seat);
        Seating::Done
    }

    fn holds_unloaded(&self, grid: &Grid, shared: &Shared) -> bool {
        self.seat
            .is_some_and(|seat| shared.crowds[seat].holds_unloaded(grid))
    }
}

/// Whether a point is close to a step, with a straight way to that step's end. A game may cut a corner,
/// or count a tile as reached a little early.
fn is_near_step(grid: &Grid, point: Vec2, [from, to]: [Node; 2]) -> bool {
    let shape = grid.shape();
    let (start, by) = (shape.centre(from), shape.centre(to) - shape.centre(from));
    // The game decides how the agent crosses an edge that wraps.
    if by.length() > 1.5 {
        return true;
    }
    let along = ((point - start).dot(by) / by.length_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
    let gap = point.distance(start + by * along);
    gap <= LEEWAY
        && shape.node_under(point).is_some_and(|under| {
            let line = grid.layout().difference(shape.pos(under), shape.pos(to));
            let is_clear = |rightwards| {
                let mut sides = grid.line(under, point - shape.centre(under), line, rightwards);
                sides.all(|(node, side, _)| grid.cell(node).exits.contains(side))
            };
            // A diagonal that cuts a corner brushes a blocked tile.
            is_clear(false) || is_clear(true) || (by.length() > 1.2 && gap < 0.1)
        })
}
