//! Keeping up the ways to flee from a field, for as long as anybody does.

use std::sync::{Arc, OnceLock};

use crate::grid::{Grid, Pos, Revision};
use crate::search::{Escape, Field};

/// They are dropped once nobody has fled for this many plans.
const KEPT_FOR: u32 = 600;

/// Ways to flee that are being built.
#[derive(Debug)]
struct Build {
    escape: Escape,
    /// The count of changes at which it was begun.
    begun_at: u64,
    /// The field that it was begun on, if that has been replaced since.
    old_field: Option<Arc<Field>>,
}

/// The ways to flee for one profile.
#[derive(Debug, Default)]
pub(super) struct Flight {
    /// The finished ways, and the count of changes at which they were begun.
    built: Option<(Escape, u64)>,
    building: Option<Build>,
    /// For questions that cannot wait. It is dropped whenever the field changes.
    at_once: OnceLock<Escape>,
    changes: u64,
    /// The state of its graph, if that is not the field's.
    seen: Option<Revision>,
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

    pub fn note_change(&mut self) {
        self.at_once.take();
        self.changes += 1;
    }

    pub fn note_graph(&mut self, revision: Revision) {
        if self.seen.replace(revision) != Some(revision) {
            self.note_change();
        }
    }

    /// Lets a build that is under way finish on the field that has just been replaced.
    pub fn keep_field(&mut self, old: &Arc<Field>) {
        if let Some(build) = &mut self.building {
            build.old_field.get_or_insert_with(|| old.clone());
        }
    }

    /// For a field that is built anew.
    pub fn clear(&mut self) {
        self.note_change();
        self.built = None;
        self.building = None;
    }

    pub fn is_building(&self) -> bool {
        self.building.is_some()
    }

    fn current(&self) -> Option<&Escape> {
        let (escape, begun_at) = self.built.as_ref()?;
        (*begun_at == self.changes).then_some(escape)
    }

    /// Whether it has work to do.
    pub fn is_behind(&self) -> bool {
        self.plans_left > 0 && self.current().is_none()
    }

    /// Returns the work done, and whether that has ended a build.
    pub fn update(&mut self, grid: &Grid, field: &Field, budget: u64) -> (u64, bool) {
        if budget == 0 || field.repairs() == 0 || !self.is_behind() {
            return (0, false);
        }
        let build = self.building.get_or_insert_with(|| Build {
            escape: Escape::new(grid),
            begun_at: self.changes,
            old_field: None,
        });
        let field = build.old_field.as_deref().unwrap_or(field);
        let work = build.escape.update(grid, field, budget);
        let Some(done) = self.building.take_if(|build| build.escape.is_built()) else {
            return (work, false);
        };
        self.built = Some((done.escape, done.begun_at));
        (work, true)
    }

    /// The latest ways, however old.
    pub fn latest(&self) -> Option<&Escape> {
        self.built.as_ref().map(|(escape, _)| escape)
    }

    /// Ways that are up to date, which are worked out now if need be.
    pub fn now(&self, grid: &Grid, field: &Field) -> &Escape {
        self.current().unwrap_or_else(|| {
            self.at_once.get_or_init(|| {
                let mut escape = Escape::new(grid);
                escape.update(grid, field, u64::MAX);
                escape
            })
        })
    }
}

/// The next tile for an agent that flees, or `Some(None)` where it is to stay. `None` if it must wait for the field.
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
        // Nothing leads on from a refuge, unless the field has changed.
        Some(_) => uphill.filter(Option::is_none),
        None if escape.covers(grid, here) => None,
        None => uphill.or_else(|| rough().map(Some)),
    }
}
