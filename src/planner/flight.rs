//! Keeping up the ways to flee from a field, for as long as anybody does.

use std::sync::OnceLock;

use crate::grid::{Grid, Pos, Revision};
use crate::search::{Escape, Field};

/// They are dropped once nobody has fled for this many plans.
const KEPT_FOR: u32 = 600;

#[derive(Debug, Default)]
pub(super) struct Flight {
    /// Each with the state of the field that it was begun for.
    built: Option<(Escape, Revision)>,
    building: Option<(Escape, Revision)>,
    /// For questions that cannot wait. It is dropped whenever the field changes.
    at_once: OnceLock<Escape>,
    plans_left: u32,
}

impl Flight {
    /// Starts a plan, in which somebody may be fleeing.
    pub fn note_demand(&mut self, is_wanted: bool) {
        self.plans_left = if is_wanted {
            KEPT_FOR
        } else {
            self.plans_left.saturating_sub(1)
        };
        if self.plans_left == 0 {
            self.built = None;
            self.building = None;
        }
    }

    /// For a field that has changed, or that is built anew.
    pub fn note_change(&mut self, is_rebuilt: bool) {
        self.at_once.take();
        if is_rebuilt {
            self.built = None;
            self.building = None;
        }
    }

    pub fn is_building(&self) -> bool {
        self.building.is_some()
    }

    fn current(&self, revision: Revision) -> Option<&Escape> {
        let built = self
            .built
            .as_ref()
            .filter(|&&(_, built_for)| built_for == revision);
        built.map(|(escape, _)| escape)
    }

    /// Whether it has work to do for a field in this state.
    pub fn is_behind(&self, revision: Revision) -> bool {
        self.plans_left > 0 && self.current(revision).is_none()
    }

    /// Returns the work done, and whether that has ended a build.
    pub fn update(
        &mut self,
        grid: &Grid,
        field: &Field,
        revision: Revision,
        budget: u64,
    ) -> (u64, bool) {
        if budget == 0 || field.repairs() == 0 || !self.is_behind(revision) {
            return (0, false);
        }
        let (escape, _) = (self.building).get_or_insert_with(|| (Escape::new(grid), revision));
        let work = escape.update(grid, field, budget);
        let done = self.building.take_if(|(escape, _)| escape.is_built());
        let is_done = done.is_some();
        self.built = done.or(self.built.take());
        (work, is_done)
    }

    /// The latest ways, however old.
    pub fn latest(&self) -> Option<&Escape> {
        self.built.as_ref().map(|(escape, _)| escape)
    }

    /// Ways that are up to date, which are worked out now if need be.
    pub fn now(&self, grid: &Grid, field: &Field, revision: Revision) -> &Escape {
        self.current(revision).unwrap_or_else(|| {
            self.at_once.get_or_init(|| {
                let mut escape = Escape::new(grid);
                escape.update(grid, field, u64::MAX);
                escape
            })
        })
    }
}

/// The next tile for one who flees, or `Some(None)` where it is to stay. `None` if it must wait for the field.
pub(super) fn flee(
    grid: &Grid,
    field: &Field,
    escape: Option<&Escape>,
    here: Pos,
) -> Option<Option<Pos>> {
    let uphill = field.away(grid, here).ok();
    let rough = || uphill.unwrap_or_else(|| field.rough_away(grid, here));
    let Some(escape) = escape else {
        // Any way is better than standing until the best is known.
        return rough().map(Some);
    };
    match escape.step(grid, here) {
        Some(next) if next != here => Some(Some(next)),
        // Only ground that the threat cannot reach leads on from a refuge, unless the field has changed.
        Some(_) => uphill.filter(|next| next.is_none_or(|it| field.distance(grid, it) == Ok(None))),
        None if escape.covers(grid, here) => None,
        None => uphill.or_else(|| rough().map(Some)),
    }
}
