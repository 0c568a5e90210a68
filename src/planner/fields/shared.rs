//! One field that agents share: following its target and the edits, and covering the ground that its agents need.

use std::sync::{Mutex, PoisonError};

use super::fugitives::Fugitives;
use super::goals::{FieldSpec, GoalFinder};
use super::view::FieldView;
use crate::grid::{Cost, Edit, Revision, Vertex};
use crate::planner::Asker;
use crate::planner::flight::Fugitive;
use crate::search::{Goal, LinkedField};
use crate::world::{Change, Effect, Id, NavError, Terrain, World};

/// A field that has been updated this many times and is still out of date is not worth waiting for.
const MAX_LAG: u32 = 4;
/// Beginning a field costs `WORK_TO_BEGIN` for its memory, one unit per `BLOCKS_PER_UNIT` blocks of its map, and one unit per
/// goal cell.
const WORK_TO_BEGIN: usize = 128;
const BLOCKS_PER_UNIT: usize = 128;
/// Telling a field of one change takes this much work.
const WORK_PER_CHANGE: u64 = 2;

#[derive(Debug)]
pub(super) struct SharedField {
    pub spec: FieldSpec,
    current: Result<LinkedField, NavError>,
    /// The field being built for a target that has moved.
    next: Option<LinkedField>,
    /// A copy of the current field. Immediate questions grow this copy when they need tiles beyond the field's reach. No agent
    /// reads it, so a question on one peer of a networked game does not affect that peer's agents.
    at_once: Mutex<Option<LinkedField>>,
    /// The state of the maps that the fields have been told of.
    seen: Option<Revision>,
    numbering: Option<(Revision, Option<Revision>)>,
    finder: GoalFinder,
    /// The goals of the most recently begun field.
    goals: Vec<(Id, Goal, f32)>,
    /// The greatest cost limit among the agents that follow the field in this plan. Infinite if any of them has no limit.
    followed_within: Option<f32>,
    fugitives: Fugitives,
    /// Changes when the distances change, or when the ground that the fugitives run over changes.
    shown: Revision,
    /// How many times the field has changed since it was last fully up to date.
    lag: u32,
}

impl SharedField {
    pub fn new(spec: FieldSpec) -> Self {
        Self {
            spec,
            current: Err(NavError::FieldNotReady),
            next: None,
            at_once: Mutex::default(),
            seen: None,
            numbering: None,
            finder: GoalFinder::default(),
            goals: Vec::new(),
            followed_within: None,
            fugitives: Fugitives::default(),
            shown: Revision::next(),
            lag: 0,
        }
    }

    fn is_behind(&self) -> bool {
        self.next.is_some()
            || self
                .current
                .as_ref()
                .is_ok_and(|field| !field.is_caught_up())
    }

    pub fn is_busy(&self) -> bool {
        self.is_behind() || (self.current.is_ok() && self.fugitives.are_waiting())
    }

    /// Whether the field is being updated and will soon be more current. With `flee`, the same for the escape routes from it.
    pub fn is_catching_up(&self, flee: bool) -> bool {
        let is_behind = if flee {
            self.is_busy()
        } else {
            self.is_behind()
        };
        (is_behind && self.lag < MAX_LAG) || matches!(self.current, Err(NavError::FieldNotReady))
    }

    pub fn forget_agents(&mut self) {
        self.followed_within = None;
        self.fugitives.clear();
    }

    pub fn add_follower(&mut self, limit: Option<f32>) {
        let limit = limit.unwrap_or(f32::INFINITY);
        self.followed_within = Some(self.followed_within.map_or(limit, |it| it.max(limit)));
    }

    pub fn add_fugitive(&mut self, mut fugitive: Fugitive) {
        fugitive.limit = fugitive
            .limit
            .into_iter()
            .chain(self.spec.limit())
            .reduce(f32::min);
        self.fugitives.add(fugitive);
    }

    pub fn fail(&mut self, reason: NavError) {
        self.current = Err(reason);
        self.next = None;
        self.at_once = Mutex::default();
    }

    /// Applies the changes to the maps. With `may_look`, also checks where the target is, and begins a new field if necessary.
    /// Returns the work done.
    pub fn follow(&mut self, asker: Asker, changes: &[Change], may_look: bool) -> u64 {
        let (terrain, mut work) = (asker.terrain(), 0);
        work += self.take_in(terrain, changes);
        if self.fugitives.begin_plan(terrain) {
            self.shown = Revision::next();
        }
        if may_look {
            match self.finder.find(&self.spec, asker, &mut work) {
                Ok(goals) => work += self.aim_at(terrain, goals),
                Err(reason) => self.fail(reason),
            }
        }
        self.fit_reach(terrain);
        work
    }

    fn take_in(&mut self, terrain: Terrain, changes: &[Change]) -> u64 {
        if self.seen.replace(terrain.revision()) != self.seen {
            self.at_once = Mutex::default();
        }
        let is_reshaped = self.numbering.replace(terrain.numbering()) != self.numbering;
        let is_rebuilt = |it: &&Change| it.effect == Effect::Rebuilt;
        if changes
            .iter()
            .filter(is_rebuilt)
            .any(|it| it.place.map == terrain.graph.map)
        {
            self.fail(NavError::FieldNotReady);
        }
        let mut work = 0;
        for field in self.next.iter_mut().chain(&mut self.current) {
            let matters =
                |field: &LinkedField, map| terrain.may_lead_to(map) || field.has_come_to(map);
            let rebuilt = Vec::from_iter(
                changes
                    .iter()
                    .filter(is_rebuilt)
                    .map(|it| it.place.map)
                    .filter(|&it| matters(field, it)),
            );
            if !rebuilt.is_empty() {
                field.forget_maps(&terrain, &rebuilt);
                self.fugitives.forget_trails();
                continue;
            }
            if is_reshaped {
                field.reshape(&terrain);
            }
            for change @ &Change { place, node, .. } in changes {
                let Some(graph) = matters(field, place.map)
                    .then(|| terrain.graph_of(place.map).ok())
                    .flatten()
                else {
                    continue;
                };
                if change.concerns(graph.map, graph.profile) {
                    // This makes the field check every step onto the tile again.
                    field.note(
                        &terrain,
                        place.map,
                        Edit::Cost(place.tile, graph.grid().cost(place.tile)),
                    );
                    if is_reshaped {
                        field.note_cell(&terrain, Vertex::new(place.map, node));
                    }
                    work += WORK_PER_CHANGE;
                }
            }
        }
        work
    }

    /// Begins a field for these goals, unless the current field already has them or a replacement is still being built. Returns
    /// the work done.
    fn aim_at(&mut self, terrain: Terrain, goals: Vec<(Id, Goal, f32)>) -> u64 {
        if self.current.is_ok() && (self.next.is_some() || self.goals == goals) {
            return 0;
        }
        let mut new = match LinkedField::with_values(&terrain, goals.clone()) {
            Ok(field) => field,
            Err(reason) => {
                self.fail(reason.into());
                return 0;
            }
        };
        let work = WORK_TO_BEGIN
            + terrain.graph.grid().block_count() / BLOCKS_PER_UNIT
            + new.goals.cells().len();
        self.goals = goals;
        if let Ok(current) = &self.current {
            new.set_reach(current.reach());
            self.next = Some(new);
        } else {
            self.current = Ok(new);
            self.fugitives.forget_trails();
        }
        work as u64
    }

    /// Sets the fields' reach to cover what the agents need. A field with no agents keeps its reach, which at first is the
    /// whole map.
    fn fit_reach(&mut self, terrain: Terrain) {
        let Ok(current) = &mut self.current else {
            return;
        };
        let followed = self.followed_within.map(|it| current.reach_for(Some(it)));
        let fled = self.fugitives.reach(current, terrain);
        let most = current.reach_for(self.spec.limit());
        let reach = match followed.max(fled) {
            None if most < Cost::MAX => most,
            None => current.reach(),
            // With some reach to spare, the field does not have to grow at each step of a fugitive.
            Some(needed) if (needed..needed.saturating_mul(2)).contains(&current.reach()) => {
                current.reach()
            }
            Some(needed) => needed.saturating_add(needed / 4),
        };
        let reach = reach.min(most.saturating_add(most / 4));
        current.set_reach(reach);
        if let Some(next) = &mut self.next {
            next.set_reach(reach);
        }
    }

    /// Builds and repairs the field, and finds escape routes, for about `budget` units of work. Returns the work done.
    pub fn update(&mut self, terrain: Terrain, budget: u64) -> u64 {
        let mut work = 0;
        loop {
            // A target that keeps moving must not starve the searches for escape routes.
            let left = budget.saturating_sub(work);
            let share = if self.fugitives.are_waiting() {
                left.div_ceil(2)
            } else {
                left
            };
            let done = self.update_distances(terrain, share);
            work += done;
            let Ok(field) = &self.current else { break };
            let searched = self
                .fugitives
                .lead(field, terrain, budget.saturating_sub(work));
            work += searched;
            if work >= budget || done + searched == 0 || !self.is_busy() {
                break;
            }
        }
        self.lag *= u32::from(self.is_busy());
        work
    }

    fn update_distances(&mut self, terrain: Terrain, budget: u64) -> u64 {
        let Ok(current) = &mut self.current else {
            return 0;
        };
        let (repairs, covered) = (current.repairs(), current.covered());
        // The new field for a moved target gets at least half of the budget, however much repair the old field needs.
        let share = if self.next.is_some() {
            budget / 2
        } else {
            budget
        };
        let mut work = current.update(&terrain, share);
        work += (self.next.as_mut()).map_or(0, |next| next.update(&terrain, budget - work));
        let mut has_changed = current.repairs() != repairs;
        if let Some(next) = (self.next).take_if(|next| next.repairs() > 0) {
            *current = next;
            self.at_once = Mutex::default();
            has_changed = true;
        }
        if has_changed {
            self.lag += 1;
            self.fugitives.note_change();
        }
        if has_changed || current.covered() != covered {
            self.shown = Revision::next();
            self.fugitives.look_again();
            self.fit_reach(terrain);
        }
        work
    }

    /// The field, if it has been told of every edit to its graph.
    pub fn view<'a>(&'a self, world: &'a World) -> Result<FieldView<'a>, NavError> {
        let (field, profile) = (
            self.current.as_ref().map_err(|&reason| reason)?,
            &self.spec.profile,
        );
        let terrain = Terrain {
            world,
            graph: world.graph(self.spec.map, profile)?,
            profile,
        };
        if self.seen != Some(terrain.revision()) {
            return Err(NavError::FieldNotReady);
        }
        Ok(FieldView {
            field,
            terrain,
            revision: self.shown,
            limit: self.spec.limit(),
            flights: self.fugitives.flights(),
            is_outdated: self.next.is_some(),
        })
    }

    /// Answers a question about its `view`. If the field does not reach far enough for that, a copy is grown until it does.
    pub fn ask<T>(
        &self,
        view: FieldView,
        question: impl Fn(FieldView) -> Result<T, NavError>,
    ) -> Result<T, NavError> {
        let mut answer = question(view);
        let is_wanting = |answer: &Result<T, _>| matches!(answer, Err(NavError::FieldNotReady));
        if !is_wanting(&answer) || view.field.reach() == Cost::MAX {
            return answer;
        }
        let mut copy = self.at_once.lock().unwrap_or_else(PoisonError::into_inner);
        let field = copy.get_or_insert_with(|| view.field.clone());
        loop {
            field.update(&view.terrain, u64::MAX);
            answer = question(FieldView { field, ..view });
            if !is_wanting(&answer) || field.is_settled() {
                return answer;
            }
            field.set_reach(field.covered().saturating_add(field.covered() / 2));
        }
    }
}
