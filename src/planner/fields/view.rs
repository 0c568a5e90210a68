//! Reading a shared field: distances, and the steps towards its goals or away from them.

use crate::grid::{Cost, Revision, cost_to_f64};
use crate::planner::flight::{Flight, Fugitive, step_uphill};
use crate::search::{Atlas, Direction, LinkedField, NoPath, Threat};
use crate::world::{NavError, Place, ProfileId, Terrain};

/// A field, and the terrain that it is for.
#[derive(Clone, Copy)]
pub(crate) struct FieldView<'a> {
    pub field: &'a LinkedField,
    pub terrain: Terrain<'a>,
    pub revision: Revision,
    /// The cost limit for all the field's agents.
    pub(super) limit: Option<f32>,
    pub(super) flights: &'a [(ProfileId<'static>, Flight)],
    /// Whether another field is being built to replace this field.
    pub(super) is_outdated: bool,
}

impl FieldView<'_> {
    /// The cost that is left from a tile.
    pub fn distance(&self, tile: Place) -> Result<f64, NavError> {
        Ok(self
            .field
            .over(&self.terrain)
            .distance(tile)?
            .ok_or(NoPath::Unreachable)?)
    }

    /// The next tile for an agent at `here` on its `own` terrain, or `None` at the end of the way. Where the field is being
    /// repaired, this uses the old distances.
    pub fn step(
        &self,
        own: Terrain,
        here: Place,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Option<Place>, NavError> {
        let profile = |terrain: Terrain| terrain.graph_of(here.map).map(|it| it.profile);
        if !self.terrain.may_lead_to(here.map) || !(flee || profile(own) == profile(self.terrain)) {
            return Err(NavError::WrongField);
        }
        let limit = self.limit_for(limit);
        let next = if flee {
            self.step_away(own, here, limit)?
        } else {
            self.step_towards(here, limit)?
        };
        // A field that is about to be replaced cannot tell an agent that it has arrived.
        (next.is_some() || !self.is_outdated)
            .then_some(next)
            .ok_or(NavError::FieldNotReady)
    }

    /// The effective limit for an agent whose own limit is `own`: the lower of that and the field's limit.
    pub fn limit_for(&self, own: Option<f32>) -> Option<f32> {
        own.into_iter().chain(self.limit).reduce(f32::min)
    }

    /// Whether a tile lies beyond the field's reach, and is therefore known to be further than `limit`.
    fn is_out_of_range(&self, tile: Place, limit: f32) -> bool {
        let is_further = |least| least > f64::from(limit) * (1.0 + 5e-6);
        self.field.least_beyond_reach().is_some_and(is_further)
            && self.distance(tile) == Err(NavError::FieldNotReady)
    }

    /// The next tile of the trail that a fugitive on its `own` terrain is following. `None` if the fugitive is not on a trail.
    fn step_on_trail(&self, own: Terrain, here: Place) -> Option<Option<Place>> {
        let (_, flight) = self.flights.iter().find(|it| it.0 == *own.profile)?;
        flight.step(own, (self.field, self.terrain), here)
    }

    fn step_away(
        &self,
        own: Terrain,
        here: Place,
        limit: Option<f32>,
    ) -> Result<Option<Place>, NavError> {
        let (mut goals, at) = (self.field.goals.cells(), own.vertex(here));
        // A field whose goals are all blocked reaches no tile, so every tile would look like a refuge.
        let is_blocked = goals.len() > 0 && !goals.any(|it| self.terrain.is_open(it));
        if is_blocked && !self.is_outdated {
            return Err(NoPath::GoalBlocked.into());
        }
        let is_far = |limit| {
            (self.rough_distance(here)).is_ok_and(|it| it >= f64::from(limit))
                || (at.is_some_and(|it| own.is_open(it)) && self.is_out_of_range(here, limit))
        };
        if limit.is_some_and(is_far) {
            return Ok(None);
        }
        let off_trail = || {
            let uphill = step_uphill(own, (self.field, self.terrain), here);
            // A fugitive that has been walled in gets no search.
            let is_shut_in =
                || at.is_none_or(|it| own.listed_moves(it, Direction::Outward).is_empty());
            (uphill.is_some() || is_shut_in()).then_some(uphill)
        };
        (self.step_on_trail(own, here).or_else(off_trail)).ok_or(NavError::FieldNotReady)
    }

    /// Constant edits may keep a field from ever being up to date, but the regions can still tell whether an agent is sealed
    /// in.
    fn why_no_step(&self, here: Place) -> NavError {
        let (mut goals, at) = (self.field.goals.cells(), self.terrain.vertex(here));
        let may_reach = |goal| at.is_none_or(|at| self.terrain.may_reach(at, goal));
        let is_unsure = self.is_outdated || self.field.repairs() == 0 || goals.len() == 0;
        if is_unsure || goals.len() > LinkedField::MAX_CHECKED_GOALS || goals.any(may_reach) {
            NavError::FieldNotReady
        } else {
            NoPath::Unreachable.into()
        }
    }

    fn step_towards(&self, here: Place, limit: Option<f32>) -> Result<Option<Place>, NavError> {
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
                let rough = self.field.over(&self.terrain).rough_step(here);
                let (next, left) = rough.ok_or_else(|| self.why_no_step(here))?;
                let is_within = limit.is_none_or(|limit| left <= f64::from(limit));
                is_within
                    .then_some(Some(next))
                    .ok_or(NavError::FieldNotReady)
            }
            exact => exact,
        }
    }

    fn exact_step(&self, here: Place, limit: Option<f32>) -> Result<Option<Place>, NavError> {
        let left = self.distance(here)?;
        if limit.is_some_and(|limit| left > f64::from(limit) * (1.0 + 5e-6)) {
            return Err(NoPath::OverLimit.into());
        }
        Ok(self.field.over(&self.terrain).towards(here)?)
    }

    /// As [`distance`](Self::distance), but from before the edits where the field is not up to date.
    pub fn rough_distance(&self, tile: Place) -> Result<f64, NavError> {
        let rough = || self.field.over(&self.terrain).rough_step(tile);
        (self.distance(tile)).or_else(|reason| match reason {
            NavError::FieldNotReady => Ok(rough().ok_or(reason)?.1),
            _ => Err(reason),
        })
    }

    /// The path that [`step`](Self::step) gives, for up to `steps` steps. The path ends early where the field is not up to
    /// date. If that is already so at the first step, this returns an error.
    pub fn path_so_far(
        &self,
        own: Terrain,
        from: Place,
        flee: bool,
        limit: Option<f32>,
        steps: usize,
    ) -> Result<Vec<Place>, NavError> {
        let mut tiles = vec![from];
        while tiles.len() <= steps {
            let here = tiles[tiles.len() - 1];
            // A step off the trails may lead into a dead end, so a path includes at most one such step.
            if flee && tiles.len() > 1 && self.step_on_trail(own, here).is_none() {
                break;
            }
            match self.step(own, here, flee, limit) {
                Ok(Some(next)) => tiles.push(next),
                Ok(None) => break,
                Err(NavError::FieldNotReady) if tiles.len() > 1 => break,
                Err(reason) => return Err(reason),
            }
        }
        Ok(tiles)
    }

    /// The whole path that an agent would take. For fleeing, this runs its own escape searches. Fails where the field is not up
    /// to date.
    pub fn whole_path(
        &self,
        own: Terrain,
        from: Place,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Vec<Place>, NavError> {
        let profile = own.profile.clone().into_owned();
        let mut flights = [(profile.clone(), Flight::default())];
        let (threat, limit) = (Threat::new(self.field, self.terrain), self.limit_for(limit));
        let (mut tiles, most) = (vec![from], own.graphs().map(|it| it.shape().len()).sum());
        // A fugitive sees only so far ahead, and could be led round in a circle.
        while tiles.len() <= most {
            let here = tiles[tiles.len() - 1];
            if flee
                && self.terrain.may_lead_to(here.map)
                && let Some(at) = own.vertex(here)
            {
                let (fugitive, covered) = (
                    Fugitive {
                        profile: profile.clone(),
                        at,
                        limit,
                    },
                    self.field.covered(),
                );
                if covered <= fugitive.reach(&threat, own.graph_of(at.map)?.grid())
                    && covered < Cost::MAX
                {
                    return Err(NavError::FieldNotReady);
                }
                flights[0].1.lead(&fugitive, own, (&threat, self.terrain));
            }
            let view = FieldView {
                flights: &flights,
                ..*self
            };
            match view.step(own, here, flee, limit)? {
                Some(next) => tiles.push(next),
                None => break,
            }
        }
        Ok(tiles)
    }

    /// Whether this step is known to lie on no cheapest path. With `flee`, whether it is known to leave the escape route.
    pub fn is_detour(&self, own: Terrain, [from, to]: [Place; 2], flee: bool) -> bool {
        if flee {
            return (self.step_on_trail(own, from)).is_some_and(|next| next != Some(to));
        }
        let cost = || {
            self.terrain
                .cost_between(own.vertex(from)?, own.vertex(to)?)
        };
        cost().is_some_and(|cost| self.is_beaten([from, to], cost))
    }

    /// Whether it is known that going from one tile to another at this cost is no way to begin a cheapest path.
    pub fn is_beaten(&self, [from, to]: [Place; 2], cost: Cost) -> bool {
        let excess =
            || Some(cost_to_f64(cost) + self.distance(to).ok()? - self.distance(from).ok()?);
        excess().is_some_and(|excess| excess > 1e-6)
    }
}
