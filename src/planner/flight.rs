//! The trails along which the agents of one profile flee from one field.
//!
//! A fugitive that is not on a fresh trail gets a search, which lays a trail. Other fugitives that step onto that trail follow
//! it. A new trail overwrites the marks that it crosses, so following the marks never leads from a newer trail to an older
//! trail, or in a circle.

use rustc_hash::FxHashMap;

use crate::grid::{Cost, Grid, Revision, Vertex};
use crate::search::{Atlas, Danger, LinkedField, Regional, Threat};
use crate::world::{Place, ProfileId, Terrain, World};

/// A fugitive looks for a place that is this many steps further from the threat. That is far enough to find the door of a large
/// room.
const LOOK_AHEAD: Cost = 32;
/// A fugitive searches again when fewer steps than this are left on a trail that leads to no refuge.
const LEAST_AHEAD: usize = 8;

/// An agent that flees.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fugitive {
    pub profile: ProfileId<'static>,
    /// The cell from which it takes its next step.
    pub at: Vertex,
    pub limit: Option<f32>,
}

impl Fugitive {
    pub(super) fn terrain<'a>(&'a self, world: &'a World) -> Option<Terrain<'a>> {
        Some(Terrain {
            world,
            graph: world.graph(self.at.map, &self.profile).ok()?,
            profile: &self.profile,
        })
    }

    /// The distance up to which the field must be built for this fugitive. This is a guess if the field has not reached the
    /// fugitive yet.
    pub(super) fn reach(&self, threat: &Threat<Terrain>, grid: &Grid) -> Cost {
        let step = grid
            .cell(self.at.node)
            .cost
            .units()
            .max(grid.cheapest_step().unwrap_or(0));
        let wanted = match threat.danger(self.at) {
            Danger::At(distance) => distance + LOOK_AHEAD * step,
            Danger::OutOfReach if grid.cell(self.at.node).is_open() => 0,
            _ => (threat.field.covered().saturating_mul(2)).max(LOOK_AHEAD * step),
        };
        wanted.min(threat.field.reach_for(self.limit))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lead {
    Onward(Vertex),
    Refuge,
    /// The trail stops here, though there is probably more room beyond.
    Open,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    lead: Lead,
    /// Whether a fugitive that comes here needs a new search although it is on a trail.
    is_near_open_end: bool,
    /// The value of the change counter when this mark was made.
    made_at: u32,
}

#[derive(Debug, Default)]
pub(super) struct Flight {
    marks: FxHashMap<Vertex, Mark>,
    changes: u32,
    /// The revision of the fugitives' graph, if they use a different graph from the field.
    seen: Option<Revision>,
}

impl Flight {
    /// Outdates the trails. Fugitives follow them for one more change, or until they have new ones.
    pub fn note_change(&mut self) {
        self.marks.retain(|_, mark| mark.made_at == self.changes);
        self.changes = self.changes.wrapping_add(1);
    }

    /// Records the graph's revision. Returns whether the revision has changed.
    pub fn note_graph(&mut self, revision: Revision) -> bool {
        let is_change = self.seen.replace(revision) != Some(revision);
        if is_change {
            self.note_change();
        }
        is_change
    }

    /// Searches for a fugitive's escape route on its `own` terrain, unless it has a route or the field is not ready for it.
    /// `threatened` is the field's terrain. Returns the work done.
    pub fn lead(
        &mut self,
        fugitive: &Fugitive,
        own: Terrain,
        (threat, threatened): (&Threat<Terrain>, Terrain),
    ) -> u64 {
        let (field, start) = (threat.field, fugitive.at);
        let (Ok(graph), Ok(threatened)) = (own.graph_of(start.map), threatened.graph_of(start.map))
        else {
            return 0;
        };
        let grid = graph.grid();
        let is_led = |it: &Mark| it.made_at == self.changes && !it.is_near_open_end;
        if self.marks.get(&start).is_some_and(is_led) || !grid.cell(start.node).is_open() {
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
            || !own.is_two_way();
        let escape = threat.escape(&own, start, enough, may_hide);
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
    pub fn step(
        &self,
        own: Terrain,
        field: (&LinkedField, Terrain),
        here: Place,
    ) -> Option<Option<Place>> {
        let at = own.vertex(here)?;
        let mark = self.marks.get(&at)?;
        let is_fresh = mark.made_at == self.changes && !mark.is_near_open_end;
        match mark.lead {
            Lead::Onward(next) => own.cost_between(at, next).map(|_| Some(own.place(next))),
            Lead::Refuge if is_fresh && own.is_open(at) => Some(None),
            // The search has found no way at all.
            Lead::Open if is_fresh => Some(step_uphill(own, field, here)),
            _ => None,
        }
    }
}

/// A step straight away from the threat. Until the best route is known, any step is better than standing still.
pub(super) fn step_uphill(
    own: Terrain,
    (field, threatened): (&LinkedField, Terrain),
    here: Place,
) -> Option<Place> {
    let reading = field.over(&threatened);
    reading
        .away(&own, here)
        .unwrap_or_else(|_| reading.rough_away(&own, here))
}
