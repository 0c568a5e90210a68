//! One search for a whole group.
//!
//! The first member to ask is the *pioneer*, and gets a route of its own. A small flow field is grown backwards from a junction
//! some way along that route. Each member near the pioneer follows the field to the junction, and copies the rest of the
//! pioneer's route. The member's route is legal and nearly the cheapest, and the member looks for a cheaper route when there is
//! time.

use std::sync::Arc;

use glam::Vec2;

use super::route::Onward;
use super::sharing::can_share;
use super::{Query, Request, WORK_PER_REQUEST, Way};
use crate::grid::{Cost, Revision};
use crate::search::Found;
use crate::search::{Goal, LinkedField};
use crate::world::{Condition, Path, Place, ProfileId, Terrain, World};

/// In steps: how far from the pioneer a member may start.
const RANGE: f32 = 36.0;

/// The junction is this many steps along the pioneer's route, which puts it ahead of every member in range.
const JUNCTION: usize = 56;

/// A member's way to the junction may cost this many times the pioneer's. A member whose way costs more is behind a wall.
const MAX_DETOUR: Cost = 2;

/// Each convoy's field takes over 4 bytes per tile of the map. The number of convoys is chosen so that their fields have
/// `MAX_TILES` tiles in total, within the bounds in `CONVOYS`.
const MAX_TILES: usize = 1 << 22;
const CONVOYS: [usize; 2] = [2, 16];

/// How much work a field does between checks of whether it has reached a member.
const GROWTH: u64 = 64;

/// A field stops growing after the work for this many tiles. That covers everything within twice the pioneer's distance.
const MAX_AREA: u64 = (4 * JUNCTION as u64).pow(2);

/// How many steps are read off a field, and how many are copied, in the time that it takes to visit a tile.
const READ_PER_UNIT: u64 = 1;
const COPIED_PER_UNIT: u64 = 32;

#[derive(Debug)]
struct Convoy {
    query: Arc<Query>,
    profile: usize,
    profile_id: ProfileId<'static>,
    /// The state of the map when the pioneer set out, and the grid's revision when the trunk was last checked.
    generation: Revision,
    numbering: (Revision, Option<Revision>),
    revision: Revision,
    /// Where the pioneer started, and what its way to the junction costs.
    origin: Vec2,
    lead: Cost,
    /// The shared route: `trunk` leads from the junction to the first link, and `beyond` from there to the goal.
    trunk: Path,
    beyond: Vec<Onward>,
    end: Place,
    /// The field is created when the first member needs it.
    field: Option<LinkedField>,
    grown: u64,
}

/// What a convoy can do for a request.
pub(super) enum Offer {
    Way(Box<Way>),
    /// The work has run out before the field has reached the member.
    Later,
    /// The member needs a search of its own.
    Nothing,
}

#[derive(Debug, Default)]
pub(super) struct Convoys(Vec<Convoy>);

/// The terrain of a request whose route can be shared in this way.
pub(super) fn terrain_of<'a>(world: &'a World, request: &'a Request) -> Option<Terrain<'a>> {
    let is_plain = request.wary_at.is_none() && request.obstructions.is_empty();
    if !(request.is_in_group && is_plain && request.query.goal.limit.is_none()) {
        return None;
    }
    request
        .terrain(world)
        .ok()
        .filter(|&it| can_share(it, request))
}

impl Convoys {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Starts a convoy, so that other members can follow the way that a search has found for this member.
    pub fn add(&mut self, world: &World, request: &Request, way: &Way) {
        let Some(terrain @ Terrain { graph, .. }) = terrain_of(world, request) else {
            return;
        };
        let is_whole = way.route.shortfall.is_none() && !way.route.is_spoilt;
        if !is_whole || way.path.steps() <= JUNCTION || way.route.query != request.query {
            return;
        }
        let mut trunk = way.path.clone();
        (0..JUNCTION).for_each(|_| trunk.skip(graph.grid()));
        if self.0.len() >= (MAX_TILES / graph.shape().len()).clamp(CONVOYS[0], CONVOYS[1]) {
            self.0.remove(0);
        }
        self.0.push(Convoy {
            query: request.query.clone(),
            profile: graph.profile,
            profile_id: request.profile.clone(),
            generation: graph.generation,
            numbering: terrain.numbering(),
            revision: terrain.revision(),
            beyond: way.route.beyond.clone(),
            end: way.route.end,
            origin: request.origin.point,
            lead: way.path.left() - trunk.left(),
            trunk,
            field: None,
            grown: 0,
        });
    }

    /// Tries to answer a request from a convoy. Adds the work done to `work`, and stops growing a field when `work` reaches
    /// `budget`.
    pub fn offer(
        &mut self,
        world: &World,
        request: &Request,
        work: &mut u64,
        budget: u64,
    ) -> Offer {
        let Some(terrain @ Terrain { graph, .. }) = terrain_of(world, request) else {
            return Offer::Nothing;
        };
        let distance = |it: &Convoy| it.origin.distance(request.origin.point);
        let convoys = (0..self.0.len()).filter(|&nth| {
            let it = &self.0[nth];
            // Two profiles that share their graph on one map may not do so on the next.
            distance(it) <= RANGE
                && (!terrain.is_linked() || it.profile_id == *terrain.profile)
                && (it.generation, it.profile, it.query.map, &it.query.goal)
                    == (
                        graph.generation,
                        graph.profile,
                        request.query.map,
                        &request.query.goal,
                    )
        });
        let Some(nth) = convoys.min_by_key(|&nth| distance(&self.0[nth]).to_bits()) else {
            return Offer::Nothing;
        };
        if !self.0[nth].holds(terrain, work) {
            self.0.remove(nth);
            return Offer::Nothing;
        }
        (self.0[nth].offer(terrain, request, work, budget)).unwrap_or(Offer::Nothing)
    }
}

impl Convoy {
    /// Whether the convoy's trunk is still valid after the map edits.
    fn holds(&mut self, terrain: Terrain, work: &mut u64) -> bool {
        if self.numbering != terrain.numbering() {
            return false;
        }
        if std::mem::replace(&mut self.revision, terrain.revision()) == self.revision {
            return true;
        }
        *work += self.trunk.steps() as u64;
        let is_sound = |onward: &mut Onward| {
            *work += onward.path.steps() as u64;
            onward.is_linked(terrain)
                && onward
                    .landing(terrain)
                    .is_some_and(|far| onward.path.check(far.grid()) == Condition::Sound)
        };
        self.trunk.check(terrain.graph.grid()) == Condition::Sound
            && self.beyond.iter_mut().all(is_sound)
    }

    fn offer(
        &mut self,
        terrain @ Terrain { graph, .. }: Terrain,
        request: &Request,
        work: &mut u64,
        budget: u64,
    ) -> Option<Offer> {
        let (grid, location) = (graph.grid(), request.origin.locate(graph.grid())?);
        // Rule out an unreachable start first. The field would flood everything it can reach before it gave up.
        graph.navigator.lower_bound(location.node, self.trunk.at)?;
        if !grid.cell(location.node).is_open() {
            return None;
        }
        let field = self.field.get_or_insert_with(|| {
            LinkedField::new(
                grid,
                graph.map,
                Goal::any_of([grid.shape().pos(self.trunk.at)]),
            )
        });
        while !field.over(grid).has_settled(graph.vertex(location.node)) {
            if self.grown > graph.navigator.work_for_field(MAX_AREA) {
                return None;
            } else if *work >= budget {
                return Some(Offer::Later);
            }
            let grown = field.update(grid, GROWTH).max(1);
            self.grown += grown;
            *work += grown;
        }
        let head = field.over(grid).trace(graph.vertex(location.node))?;
        if !head.is_intact || head.cost > MAX_DETOUR * self.lead {
            return None;
        }
        *work += WORK_PER_REQUEST
            + head.legs[0].tiles.len() as u64 / READ_PER_UNIT
            + self.trunk.steps() as u64 / COPIED_PER_UNIT;
        // The way to the junction is not smoothed, because smoothing would take many times as long as everything else here.
        let query = Arc::new(Query {
            smooth: false,
            ..Query::clone(&self.query)
        });
        let found = Found::new(head.legs);
        let mut way = Way::new(terrain, (request.origin, location), query, found, 0, true).ok()?;
        if !way.route.beyond.is_empty() {
            return None;
        }
        way.path.extend(&self.trunk);
        way.route.query = request.query.clone();
        way.route.beyond.clone_from(&self.beyond);
        way.route.end = self.end;
        way.route.may_improve = true;
        Some(Offer::Way(Box::new(way)))
    }
}
