//! The kinds of motion. Each is a type in a file of its own, owns its state, and implements [`Locomotion`].
//!
//! A kind of motion takes an agent along one path, which has no link, and says how far it has got. Tiles,
//! links, waypoints and arrivals are the same for every kind, and are in `walking` and `crossing`.

mod body;
mod disc;
mod manual;
mod stepped;

use enum_dispatch::enum_dispatch;
use glam::Vec2;

use super::ground::Ground;
use super::position::Position;
use super::replan::Reason;
use super::settings::Gait;
use super::shared::Shared;
use super::task::Task;
use super::turns::TurnRule;
use crate::grid::{Edge, Grid, Node, Pos, cost_to_f64};
use crate::planner::{Asker, Fields, Host, Query, User};
use crate::world::{NavError, Path, Stride};
use body::Body;
use disc::Round;
use manual::Manual;
use stepped::Stepped;

#[enum_dispatch(Locomotion)]
#[derive(Debug)]
pub(super) enum Motion {
    Stepped,
    Body,
    Round,
    Manual,
}

impl From<Gait> for Motion {
    fn from(gait: Gait) -> Self {
        match gait {
            Gait::Stepped => Stepped::default().into(),
            Gait::Body { is_immovable } => Body::new(is_immovable).into(),
            Gait::Disc(disc) => Round::new(disc).into(),
            Gait::Manual { is_solid } => Manual::new(is_solid).into(),
        }
    }
}

/// How far a kind of motion has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Progress {
    /// The agent can get no further in this frame, or in this round of its crowd.
    Underway,
    /// The agent has entered a tile.
    Entered(Node),
    /// The agent stands at the cursor of its path, and is ready for the next step or link.
    BetweenSteps,
    /// The agent has stopped on a tile, as near to its goal as it will get.
    AtRest {
        on: Node,
        has_caught_up: bool,
    },
    Replan(Reason),
    Failed(NavError),
}

/// The result of looking for a place in a crowd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Seating {
    /// There is nothing more to do, and the agent's path still holds.
    Done,
    /// The agent now stands on the centre of its own tile or, if `is_displaced`, of another.
    Moved {
        is_displaced: bool,
    },
    /// Try again on the next plan.
    Postponed,
    NoRoom,
}

/// How an agent is moving at the end of a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stance {
    /// The agent's distance from the cursor of its path, in steps.
    pub length_left: f32,
    /// The offset from the agent's point at which it is drawn, in the map's plane.
    pub inset: Vec2,
    /// If the agent continues in a straight line: its velocity, for how many seconds, and the part of that time that is not
    /// shown.
    pub coast: Option<(Vec2, f32, [f32; 2])>,
    pub is_moving: bool,
    /// Whether something else signals the end of the agent's step, so that the agent needs no alarm for it.
    pub is_timed: bool,
}

/// A kind of motion. The defaults suit an agent that walks through the others and keeps no state elsewhere.
#[enum_dispatch]
pub(super) trait Locomotion {
    /// The path that the agent is walking. It is meaningless while the agent has no route.
    fn path<'a>(&'a self, shared: &'a Shared) -> &'a Path;

    /// Lets `edit` check the path, or cut it short.
    fn edit_path<T>(&mut self, shared: &mut Shared, edit: impl FnOnce(&mut Path) -> T) -> T;

    /// Starts following a path of the agent's route. `stride` leads onto the path.
    fn follow(&mut self, ground: &mut Ground, path: Path, stride: Option<Stride>);

    /// Spends the agent's time.
    fn advance(&mut self, ground: &mut Ground) -> Progress;

    /// Moves the agent to `point`. `is_moved` is true if the game has moved the agent, and false if the game has moved its map.
    /// Returns whether the agent continues as before.
    fn place(&mut self, ground: &mut Ground, point: Vec2, is_moved: bool) -> bool;

    /// `None` if the agent is shown in another way, or later in this frame and has no news before then.
    fn stance(&mut self, ground: &Ground, has_news: bool) -> Option<Stance>;

    /// Begins the next step of the path. Returns false if the step must wait, or something else begins it.
    fn begin_step(&mut self, _ground: &mut Ground, _edge: Edge) -> bool {
        false
    }

    /// The step that the agent is taking.
    fn stride<'a>(&'a self, _shared: &'a Shared) -> Option<&'a Stride> {
        None
    }

    /// Whether the current step, or a step to the centre of the agent's tile, is still legal after an edit.
    fn check_stride(&mut self, _ground: &mut Ground) -> bool {
        true
    }

    /// Brings the position up to date, before anything reads it.
    fn catch_up(&mut self, _position: &mut Position, _speed: f32, _shared: &Shared) {}

    /// Stops walking, since the route has gone.
    fn halt(&mut self, _position: &mut Position, _shared: &mut Shared) {}

    /// Sends the agent to the centre of its tile, since it has nowhere else to go.
    fn settle(&mut self, _ground: &mut Ground) {}

    /// Releases the agent's step and tile, because the agent has left the ground in a side view.
    fn take_off(&mut self, _shared: &mut Shared) {}

    /// Frees everything that this motion holds in the shared state, before the motion is dropped.
    fn leave(&mut self, _shared: &mut Shared) {}

    /// Shifts all stored positions when the map's whole plane is shifted.
    fn translate(&mut self, by: Vec2);

    /// Applies the speed or the size that the game has written.
    fn tune(&mut self, _gait: Gait, _speed: f32, _shared: &mut Shared) {}

    /// Puts the agent on the far end of its next link. Returns whether the agent is on that exact tile, or `None` if there is
    /// no room yet.
    fn land(&mut self, ground: &mut Ground, node: Node) -> Option<bool> {
        ground.position.land_on(ground.graph, node);
        Some(true)
    }

    /// The seconds of this frame that the agent may spend on crossing a link.
    fn time_for_link(&self, ground: &Ground) -> f32 {
        *ground.time
    }

    /// The cost that the agent may still spend in this turn, if turns limit this kind of motion by cost.
    fn allowance<'a>(&'a mut self, _shared: &'a mut Shared) -> Option<&'a mut f32> {
        None
    }

    /// Gives the agent its allowance for a new turn.
    fn begin_turn(&mut self, rule: TurnRule, speed: f32, shared: &mut Shared) {
        if let Some(allowance) = self.allowance(shared) {
            *allowance = rule.allowance(*allowance, speed);
        }
    }

    /// Whether the agent is in the middle of a step that it will finish, so that its turn must continue.
    fn is_stepping(&self, _speed: f32, _shared: &Shared) -> bool {
        false
    }

    /// The tile that the agent is committed to step onto. A search must start from there.
    fn committed_to(&self, _ground: &Ground) -> Option<Node> {
        None
    }

    /// The cost from where a search would start to the cursor of its path. It is negative past the cursor.
    fn cost_to_cursor(&self, _ground: &Ground) -> f32 {
        0.0
    }

    /// The tiles of the agents that stand in its way, which its next route should go round.
    fn obstructions(&self) -> &[Pos] {
        &[]
    }

    /// Whether the agent is so close to its goal that no shortcut is worth looking for.
    fn has_place(&self, _shared: &Shared) -> bool {
        false
    }

    /// Forgets what this motion has learnt about the previous order.
    fn note_order(&mut self, _shared: &mut Shared) {}

    /// Adapts a query so that this kind of motion can follow the route. Returns the kind's row in the table of options.
    fn fit(
        &self,
        _query: &mut Query,
        _task: &Task,
        _asker: Asker,
        _fields: &Fields,
        _has_turns: bool,
    ) -> Option<User> {
        None
    }

    /// Records the exact position of a query's target.
    fn watch_target(&mut self, _ground: &mut Ground, _query: &Query, _host: &dyn Host) {}

    /// For an agent at the end of a route that reaches its goal: whether other agents have kept it off the goal.
    fn is_crowded_out(&self, _ground: &Ground) -> bool {
        false
    }

    /// Finds the agent a place in its map's crowd. If `may_search` is false, only the agent's own tile is tried.
    fn seat(&mut self, _ground: &mut Ground, _may_search: bool) -> Seating {
        Seating::Done
    }

    /// Whether any tile that the agent occupies has been unloaded.
    fn holds_unloaded(&self, _grid: &Grid, _shared: &Shared) -> bool {
        false
    }
}

/// [`Locomotion::cost_to_cursor`] for an agent that walks the next step of `path` with no stride.
fn cost_walked(path: &Path, ground: &Ground) -> f32 {
    let grid = ground.graph.grid();
    path.next_edge(grid).map_or(0.0, |step| {
        let rest = Stride::over(
            grid,
            step,
            ground.position.point,
            grid.shape().centre(step.to),
        );
        (rest.price_left() - cost_to_f64(step.cost) as f32).min(0.0)
    })
}

/// Whether an agent on `point` can end a stride along `path`, on the map as it is now.
fn can_finish(grid: &Grid, path: &Path, stride: &Stride, point: Vec2) -> bool {
    let is_legal = |from| {
        path.edge(grid, from, stride.to)
            .is_some_and(|it| it.dir.is_some())
    };
    match grid.shape().node_under(point) {
        Some(under) if stride.from == stride.to => under == stride.to || is_legal(under),
        under => {
            is_legal(stride.from) || (under == Some(stride.to) && grid.cell(stride.to).is_open())
        }
    }
}
