//! The options of an order, and the table that says which options have no effect on which kind of order.

use std::fmt;

use super::query::{Firing, Method, Query};
use crate::grid::Pos;
use crate::search::{Algorithm, Goal, Near, Terms};
use crate::world::{GraphView, Id};

/// How an order's targets are to be reached, whichever kind of targets they are.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Options {
    /// The reach, the limit and the terms. This goal lists no targets.
    pub goal: Goal,
    pub smooth: bool,
    /// The map that the order's tiles, terms and positions refer to. `None` means the asker's map.
    pub map: Option<Id>,
    /// Whether the agent passes over claimed entities, and claims the entity that it chooses.
    pub claims: bool,
    /// The least and the greatest steps from the target at which to end, with the target in sight.
    pub in_sight: Option<[u32; 2]>,
    /// With `in_sight`: the greatest distance between the agent's edge and the target's, in steps.
    pub reach: Option<f32>,
    /// Whether another order follows, so that a round agent need not stop.
    pub has_sequel: bool,
}

bitflags::bitflags! {
    /// Options, and the components that act as options.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct OptionSet: u32 {
        const BESIDE = 1;
        const WITHIN = 1 << 1;
        const IN_SIGHT = 1 << 2;
        const OR_CLOSEST = 1 << 3;
        const LIMIT = 1 << 4;
        const UNDER = 1 << 5;
        const SMOOTHED = 1 << 6;
        const ON = 1 << 7;
        const CLAIM = 1 << 8;
        const WAYPOINTS = 1 << 9;
        const ALGORITHM = 1 << 10;
        const WALKER = 1 << 11;
        const FOLLOW_PATH = 1 << 12;
        const BODY = 1 << 13;
        const EXPLORE = 1 << 14;
        const REACH = 1 << 15;
        const THEN = 1 << 16;
    }
}

/// A kind of order or agent that is given options, but cannot use all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum User {
    FixedTarget,
    Entity,
    Explorer,
    GivenPath,
    FieldFollower,
    Fugitive,
    Walker,
    Body,
    Turns,
    SideView,
    Disc,
    NoFog,
    NavField,
    March,
    Seals,
    Spread,
}

impl User {
    /// This user's name in a warning, and the options that have no effect on it.
    fn row(self) -> (&'static str, OptionSet) {
        use OptionSet as O;
        let reach = O::BESIDE | O::WITHIN | O::IN_SIGHT | O::REACH;
        let filters = O::OR_CLOSEST | O::LIMIT | O::UNDER;
        let solvers = O::ALGORITHM | O::WALKER;
        let own_end = reach | O::OR_CLOSEST | O::CLAIM;
        let field = own_end | solvers | O::UNDER | O::SMOOTHED | O::ON;
        let one_cost = O::OR_CLOSEST | O::SMOOTHED | O::THEN;
        match self {
            Self::FixedTarget => ("a destination that is not an entity", O::CLAIM),
            Self::Entity => ("an entity", O::empty()),
            Self::Explorer => ("`explore`", own_end | O::WALKER),
            Self::GivenPath => ("`along`", own_end | solvers | O::SMOOTHED),
            Self::FieldFollower => ("an agent on a field", field),
            Self::Fugitive => ("an agent that flees", field),
            Self::Walker => ("an agent with a walker", filters | O::SMOOTHED),
            Self::Body => ("an agent with a NavBody", O::SMOOTHED),
            Self::Turns => ("a map with NavTurns", O::SMOOTHED),
            Self::SideView => ("a side view", O::SMOOTHED),
            Self::Disc => ("an agent with Steering", O::FOLLOW_PATH | O::BODY),
            Self::NoFog => ("an agent whose profile has no fog", O::EXPLORE),
            Self::NavField => ("a NavField", O::UNDER | one_cost | O::WAYPOINTS),
            Self::March => ("`march`", one_cost | O::LIMIT | O::WAYPOINTS),
            Self::Seals => ("`seals`", one_cost | O::LIMIT),
            Self::Spread => ("`spread`", one_cost | O::WAYPOINTS),
        }
    }

    pub fn ignores(self) -> OptionSet {
        self.row().1
    }

    /// A warning for each of the `given` options that it ignores.
    pub fn warnings(self, given: OptionSet) -> impl Iterator<Item = Unused> {
        (given & self.ignores())
            .iter()
            .map(move |option| Unused(option, self))
    }
}

/// The warning for one option that has no effect.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unused(OptionSet, User);

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.0.iter_names().next().map(|it| it.0.to_lowercase());
        let name = match self.0 {
            OptionSet::ALGORITHM => "NavAlgorithm",
            OptionSet::WALKER => "NavWalker",
            OptionSet::FOLLOW_PATH => "FollowPath",
            OptionSet::BODY => "NavBody",
            _ => method.as_deref().unwrap_or_default(),
        };
        write!(f, "`{name}` has no effect on {}", self.1.row().0)
    }
}

impl Options {
    /// The options that are set.
    pub fn given(&self) -> OptionSet {
        let mut given = OptionSet::empty();
        given.set(OptionSet::BESIDE, self.goal.near == Near::Beside);
        given.set(OptionSet::WITHIN, matches!(self.goal.near, Near::Within(_)));
        given.set(
            OptionSet::IN_SIGHT,
            self.in_sight.is_some() && self.reach.is_none(),
        );
        given.set(OptionSet::REACH, self.reach.is_some());
        given.set(OptionSet::OR_CLOSEST, self.goal.or_closest);
        given.set(OptionSet::LIMIT, self.goal.limit.is_some());
        given.set(OptionSet::UNDER, !self.goal.terms.is_empty());
        given.set(OptionSet::SMOOTHED, self.smooth);
        given.set(OptionSet::ON, self.map.is_some());
        given.set(OptionSet::CLAIM, self.claims);
        given.set(OptionSet::THEN, self.has_sequel);
        given
    }

    /// Unsets the options that have no effect on `user`.
    pub fn drop_unused(&mut self, user: User) {
        let is_unused = |option| user.ignores().contains(option);
        drop_unused(user, &mut self.goal, &mut self.smooth);
        self.in_sight.take_if(|_| is_unused(OptionSet::IN_SIGHT));
        self.reach.take_if(|_| is_unused(OptionSet::REACH));
        self.map.take_if(|_| is_unused(OptionSet::ON));
        self.claims &= !is_unused(OptionSet::CLAIM);
    }

    /// Whether the agent is to end on its target, and not near it.
    pub fn ends_on_target(&self) -> bool {
        self.goal.near == Near::On && self.in_sight.is_none()
    }

    /// Where the agent may end, if it must end in sight of a target with this radius in steps. A tile has a radius of 0.5.
    pub fn firing(&self, radius: f32) -> Option<Firing> {
        let [least, mut most] = self.in_sight?;
        if self.reach.is_some() {
            most = most.saturating_add((1.5 * (radius - 0.5)).ceil() as u32);
        }
        Some(Firing {
            steps: [least, most],
            // The agent's own edge can get to the edge of its tile.
            reach: self.reach.map(|gap| gap + radius + 0.5),
        })
    }

    /// The cell that stands for a tile which the game has named.
    pub fn target_for(&self, graph: GraphView, tile: Pos) -> Pos {
        if self.ends_on_target() {
            graph.standing_for(tile)
        } else {
            tile
        }
    }

    /// As [`query`](Self::query), for tiles that the game has named.
    pub(super) fn query_on(&self, graph: GraphView, tiles: &[Pos]) -> Query {
        let mut query = self.query(graph.map, tiles);
        query
            .goal
            .targets
            .iter_mut()
            .for_each(|it| *it = self.target_for(graph, *it));
        query
    }

    /// The question for the cheapest of some tiles, with the default method.
    pub(super) fn query(&self, map: Id, targets: &[Pos]) -> Query {
        Query {
            map,
            has_choice: targets.len() > 1,
            owners: smallvec::SmallVec::new(),
            rivals: Vec::new(),
            among: None,
            anchor: None,
            others: Vec::new(),
            is_for_one_map: false,
            terms_elsewhere: Vec::new(),
            goal: Goal {
                targets: targets.into(),
                terms: self.goal.terms.clone(),
                ..self.goal
            },
            smooth: self.smooth,
            method: Method::Search(Algorithm::Auto),
        }
    }
}

/// Unsets the options of a question that have no effect on `user`.
pub(crate) fn drop_unused(user: User, goal: &mut Goal, smooth: &mut bool) {
    let unused = user.ignores();
    if unused.contains(OptionSet::BESIDE) {
        goal.near = Near::On;
    }
    if unused.contains(OptionSet::UNDER) {
        goal.terms = Terms::NONE;
    }
    goal.or_closest &= !unused.contains(OptionSet::OR_CLOSEST);
    goal.limit.take_if(|_| unused.contains(OptionSet::LIMIT));
    *smooth &= !unused.contains(OptionSet::SMOOTHED);
}
