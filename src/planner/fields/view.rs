//! Reading a shared field: distances, and the steps towards its goals or away from them.

use crate::grid::{Cost, Pos, Revision};
use crate::planner::flight::{Flight, Fugitive, step_uphill};
use crate::search::{Field, NoPath, Threat};
use crate::world::{GraphView, NavError};

/// A field, and the graph that it is for.
#[derive(Clone, Copy)]
pub(crate) struct FieldView<'a> {
    pub field: &'a Field,
    pub graph: GraphView<'a>,
    pub revision: Revision,
    /// The limit that holds for all its agents.
    pub(super) limit: Option<f32>,
    /// By profile.
    pub(super) flights: &'a [Option<Flight>],
    /// Whether another is being built to replace it.
    pub(super) is_outdated: bool,
}

impl FieldView<'_> {
    /// The cost that is left from a tile.
    pub fn distance(&self, tile: Pos) -> Result<f64, NavError> {
        Ok(self
            .field
            .distance(self.graph.grid(), tile)?
            .ok_or(NoPath::Unreachable)?)
    }

    /// The next tile for someone at `here` on `graph`, or `None` at the end of the way. Where the
    /// field is being repaired, it goes by the old distances.
    pub fn step(
        &self,
        graph: GraphView,
        here: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Option<Pos>, NavError> {
        if graph.map != self.graph.map || !(flee || graph.profile == self.graph.profile) {
            return Err(NavError::WrongField);
        }
        let limit = self.limit_for(limit);
        let next = if flee {
            self.step_away(graph, here, limit)?
        } else {
            self.step_towards(here, limit)?
        };
        // The end of a field that is about to be replaced is no end.
        (next.is_some() || !self.is_outdated)
            .then_some(next)
            .ok_or(NavError::FieldNotReady)
    }

    /// The limit for an agent that has this one of its own.
    pub fn limit_for(&self, own: Option<f32>) -> Option<f32> {
        own.into_iter().chain(self.limit).reduce(f32::min)
    }

    /// Whether the field does not reach a tile, and so shows it to be further than `limit`.
    fn is_out_of_range(&self, tile: Pos, limit: f32) -> bool {
        let is_further = |least| least > f64::from(limit) * (1.0 + 5e-6);
        self.field.least_beyond_reach().is_some_and(is_further)
            && self.distance(tile) == Err(NavError::FieldNotReady)
    }

    /// The next tile of the trail that a fugitive on `graph` is on. `None` if it is on none.
    fn step_on_trail(&self, graph: GraphView, here: Pos) -> Option<Option<Pos>> {
        let flight = self.flights.get(graph.profile)?.as_ref()?;
        flight.step(graph.grid(), self.field, here)
    }

    fn step_away(
        &self,
        graph: GraphView,
        here: Pos,
        limit: Option<f32>,
    ) -> Result<Option<Pos>, NavError> {
        let (goals, grid) = (self.field.goal_cells(), self.graph.grid());
        // Such a field reaches no tile, so every tile would pass for a refuge.
        let is_blocked = !goals.is_empty() && !goals.iter().any(|&it| grid.cell(it).is_open());
        if is_blocked && !self.is_outdated {
            return Err(NoPath::GoalBlocked.into());
        }
        let is_far = |limit| {
            (self.rough_distance(here)).is_ok_and(|it| it >= f64::from(limit))
                || (graph.grid().is_open(here) && self.is_out_of_range(here, limit))
        };
        if limit.is_some_and(is_far) {
            return Ok(None);
        }
        let off_trail = || {
            let uphill = step_uphill(graph.grid(), self.field, here);
            // A fugitive that has been walled in gets no search.
            let is_shut_in = graph.grid().neighbours(here).is_empty();
            (uphill.is_some() || is_shut_in).then_some(uphill)
        };
        (self.step_on_trail(graph, here).or_else(off_trail)).ok_or(NavError::FieldNotReady)
    }

    /// Edits may keep a field from ever being up to date, but the regions can tell who is sealed in.
    fn why_no_step(&self, here: Pos) -> NavError {
        let (goals, node) = (self.field.goal_cells(), self.graph.shape().node(here));
        let may_reach = |&goal| node.is_none_or(|node| self.graph.navigator.may_reach(node, goal));
        let is_unsure = self.is_outdated || self.field.repairs() == 0 || goals.is_empty();
        if is_unsure || goals.len() > Field::MAX_CHECKED_GOALS || goals.iter().any(may_reach) {
            NavError::FieldNotReady
        } else {
            NoPath::Unreachable.into()
        }
    }

    fn step_towards(&self, here: Pos, limit: Option<f32>) -> Result<Option<Pos>, NavError> {
        match self.exact_step(here, limit) {
            Err(NavError::FieldNotReady)
                if limit.is_some_and(|it| self.is_out_of_range(here, it)) =>
            {
                Err(match self.why_no_step(here) {
                    NavError::FieldNotReady => NoPath::OverLimit.into(),
                    sealed_in => sealed_in,
                })
            }
            Err(NavError::FieldNotReady) => {
                let rough = self.field.rough_step(self.graph.grid(), here);
                let (next, left) = rough.ok_or_else(|| self.why_no_step(here))?;
                let is_within = limit.is_none_or(|limit| left <= f64::from(limit));
                is_within
                    .then_some(Some(next))
                    .ok_or(NavError::FieldNotReady)
            }
            exact => exact,
        }
    }

    fn exact_step(&self, here: Pos, limit: Option<f32>) -> Result<Option<Pos>, NavError> {
        let left = self.distance(here)?;
        if limit.is_some_and(|limit| left > f64::from(limit) * (1.0 + 5e-6)) {
            return Err(NoPath::OverLimit.into());
        }
        Ok(self.field.towards(self.graph.grid(), here)?)
    }

    /// As [`distance`](Self::distance), but from before the edits where the field is not up to date.
    pub fn rough_distance(&self, tile: Pos) -> Result<f64, NavError> {
        let rough = || self.field.rough_step(self.graph.grid(), tile);
        (self.distance(tile)).or_else(|reason| match reason {
            NavError::FieldNotReady => Ok(rough().ok_or(reason)?.1),
            _ => Err(reason),
        })
    }

    /// The way that [`step`](Self::step) leads, for up to `steps` steps. It stops short where the
    /// field is not up to date, unless that is at once.
    pub fn path_so_far(
        &self,
        graph: GraphView,
        from: Pos,
        flee: bool,
        limit: Option<f32>,
        steps: usize,
    ) -> Result<Vec<Pos>, NavError> {
        let mut tiles = vec![from];
        while tiles.len() <= steps {
            let here = tiles[tiles.len() - 1];
            // A step that is on no trail may lead into a dead end, so a path has only one.
            if flee && tiles.len() > 1 && self.step_on_trail(graph, here).is_none() {
                break;
            }
            match self.step(graph, here, flee, limit) {
                Ok(Some(next)) => tiles.push(next),
                Ok(None) => break,
                Err(NavError::FieldNotReady) if tiles.len() > 1 => break,
                Err(reason) => return Err(reason),
            }
        }
        Ok(tiles)
    }

    /// The whole way that an agent would take, with its own searches for the way to flee. It fails where the field is not
    /// up to date.
    pub fn whole_path(
        &self,
        graph: GraphView,
        from: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Vec<Pos>, NavError> {
        let mut flights = Vec::from_iter((0..=graph.profile).map(|_| None::<Flight>));
        let (threat, limit) = (
            Threat::new(self.field, self.graph.navigator),
            self.limit_for(limit),
        );
        let mut tiles = vec![from];
        // A fugitive sees only so far ahead, and could be led round in a circle.
        while tiles.len() <= graph.shape().len() {
            let (here, profile) = (tiles[tiles.len() - 1], graph.profile);
            if flee && graph.map == self.graph.map {
                let node = graph.shape().node_inside(here);
                let (fugitive, flight) = (
                    Fugitive {
                        profile,
                        node,
                        limit,
                    },
                    flights[profile].get_or_insert_default(),
                );
                if self.field.covered() <= fugitive.reach(&threat, graph.grid())
                    && self.field.covered() < Cost::MAX
                {
                    return Err(NavError::FieldNotReady);
                }
                flight.lead(fugitive, graph, (&threat, self.graph));
            }
            let view = FieldView {
                flights: &flights,
                ..*self
            };
            match view.step(graph, here, flee, limit)? {
                Some(next) => tiles.push(next),
                None => break,
            }
        }
        Ok(tiles)
    }

    /// Whether it is known that no cheapest path takes this step or, with `flee`, that the way to flee does not.
    pub fn is_detour(&self, graph: GraphView, [from, to]: [Pos; 2], flee: bool) -> bool {
        if flee {
            return (self.step_on_trail(graph, from)).is_some_and(|next| next != Some(to));
        }
        let excess = || {
            Some(
                self.graph.grid().step_cost(from, to)? + self.distance(to).ok()?
                    - self.distance(from).ok()?,
            )
        };
        excess().is_some_and(|excess| excess > 1e-6)
    }
}
