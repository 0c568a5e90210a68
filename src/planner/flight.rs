//! The trails along which the agents of one profile flee from one field.
//!
//! A fugitive that is on no fresh trail gets a search, and others that come onto its trail follow that. A new trail
//! overwrites the marks that it crosses, so following the marks never leads from a newer trail to an older one, or in a circle.

use rustc_hash::FxHashMap;

use crate::grid::{Cost, Grid, Node, Pos, Revision};
use crate::search::{Danger, Field, Threat};
use crate::world::GraphView;

/// A fugitive looks for a place that is this many steps further from the threat. That shows it the door of a large room.
const LOOK_AHEAD: Cost = 32;
/// It looks again when it has fewer steps than this left on a trail that leads to no refuge.
const LEAST_AHEAD: usize = 8;

/// An agent that flees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fugitive {
    /// The index of its graph, and the cell from which it takes its next step.
    pub profile: usize,
    pub node: Node,
    pub limit: Option<f32>,
}

impl Fugitive {
    /// The distance as far as which the field must be built for it. If the field has yet to come to it, that is a guess.
    pub(super) fn reach(&self, threat: &Threat, grid: &Grid) -> Cost {
        let step = grid
            .cell(self.node)
            .cost
            .units()
            .max(grid.cheapest_step().unwrap_or(0));
        let wanted = match threat.danger(self.node) {
            Danger::At(distance) => distance + LOOK_AHEAD * step,
            Danger::OutOfReach if grid.cell(self.node).is_open() => 0,
            _ => (threat.field.covered().saturating_mul(2)).max(LOOK_AHEAD * step),
        };
        wanted.min(threat.field.reach_for(self.limit))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lead {
    Onward(Node),
    Refuge,
    /// The trail stops here, though there is probably more room beyond.
    Open,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    lead: Lead,
    /// Whether a fugitive that comes here needs a search all the same.
    is_near_open_end: bool,
    /// The count of changes at which it was made.
    made_at: u32,
}

#[derive(Debug, Default)]
pub(super) struct Flight {
    marks: FxHashMap<Node, Mark>,
    changes: u32,
    /// The state of its graph, if that is not the field's.
    seen: Option<Revision>,
}

impl Flight {
    /// Outdates the trails. Fugitives follow them for one more change, or until they have new ones.
    pub fn note_change(&mut self) {
        self.marks.retain(|_, mark| mark.made_at == self.changes);
        self.changes = self.changes.wrapping_add(1);
    }

    /// Returns whether that is a change.
    pub fn note_graph(&mut self, revision: Revision) -> bool {
        let is_change = self.seen.replace(revision) != Some(revision);
        if is_change {
            self.note_change();
        }
        is_change
    }

    /// Searches for a fugitive's way on `graph`, unless it has one or the field is not ready for it. `threatened` is
    /// the field's graph. Returns the work done.
    pub fn lead(
        &mut self,
        fugitive: Fugitive,
        graph: GraphView,
        (threat, threatened): (&Threat, GraphView),
    ) -> u64 {
        let (grid, field, start) = (graph.grid(), threat.field, fugitive.node);
        let is_led = |it: &Mark| it.made_at == self.changes && !it.is_near_open_end;
        if self.marks.get(&start).is_some_and(is_led) || !grid.cell(start).is_open() {
            return 0;
        }
        let enough = fugitive.reach(threat, grid);
        let is_safe = matches!(threat.danger(start), Danger::At(it) if it >= enough);
        if is_safe || threat.danger(start) == Danger::Beyond || field.covered() <= enough {
            return 0;
        }
        // A larger agent with the threat's own rules can go nowhere that the threat cannot.
        let may_hide = graph.base() != threatened.base()
            || grid.footprint().span() < threatened.grid().footprint().span()
            || grid.has_one_way_steps();
        let escape = threat.escape(grid, start, enough, may_hide);
        let last = if escape.ends_in_refuge {
            Lead::Refuge
        } else {
            Lead::Open
        };
        for (nth, &cell) in escape.cells.iter().enumerate() {
            let is_near_end = nth > 0 && escape.cells.len() - nth <= LEAST_AHEAD;
            let mark = Mark {
                lead: escape
                    .cells
                    .get(nth + 1)
                    .map_or(last, |&next| Lead::Onward(next)),
                is_near_open_end: is_near_end && !escape.ends_in_refuge,
                made_at: self.changes,
            };
            self.marks.insert(cell, mark);
        }
        escape.work
    }

    /// The next tile of a trail, or `Some(None)` where a fugitive is to stay. `None` if no trail leads on from `here`.
    pub fn step(&self, grid: &Grid, field: &Field, here: Pos) -> Option<Option<Pos>> {
        let node = grid.shape().node(here)?;
        let mark = self.marks.get(&node)?;
        let is_fresh = mark.made_at == self.changes && !mark.is_near_open_end;
        match mark.lead {
            Lead::Onward(next) => grid.edge(node, next).map(|_| Some(grid.shape().pos(next))),
            Lead::Refuge if is_fresh && grid.cell(node).is_open() => Some(None),
            // The search has found no way at all.
            Lead::Open if is_fresh => Some(step_uphill(grid, field, here)),
            _ => None,
        }
    }
}

/// A step straight away from the threat. Any way is better than standing until the best is known.
pub(super) fn step_uphill(grid: &Grid, field: &Field, here: Pos) -> Option<Pos> {
    (field.away(grid, here)).unwrap_or_else(|_| field.rough_away(grid, here))
}
