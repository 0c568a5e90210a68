//! The agents that flee from one field, and the order in which their escape routes are searched for.

use crate::grid::Cost;
use crate::planner::flight::{Flight, Fugitive};
use crate::search::{LinkedField, Threat};
use crate::world::{ProfileId, Terrain};

#[derive(Debug, Default)]
pub(super) struct Fugitives {
    /// The agents that flee in this plan.
    all: Vec<Fugitive>,
    /// How many of them have been looked at since the field last changed.
    looked_at: usize,
    /// The index of the fugitive to look at next. It rotates, so that every fugitive gets a turn when the budget is short.
    turn: usize,
    /// One for each profile that flees.
    flights: Vec<(ProfileId<'static>, Flight)>,
}

impl Fugitives {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    pub fn add(&mut self, fugitive: Fugitive) {
        self.all.push(fugitive);
    }

    pub fn flights(&self) -> &[(ProfileId<'static>, Flight)] {
        &self.flights
    }

    /// Whether any fugitive may still need a search.
    pub fn are_waiting(&self) -> bool {
        self.looked_at < self.all.len()
    }

    /// Call this once all fugitives have been added. `terrain` is the field's terrain. Returns whether the graph of any other
    /// profile has changed.
    pub fn begin_plan(&mut self, terrain: Terrain) -> bool {
        let (mut old, mut has_changed) = (std::mem::take(&mut self.flights), false);
        self.all.retain(|it| terrain.may_lead_to(it.at.map));
        for fugitive in &self.all {
            if self.flights.iter().any(|it| it.0 == fugitive.profile) {
                continue;
            }
            let known = old.iter().position(|it| it.0 == fugitive.profile);
            let mut flight = known.map(|nth| old.swap_remove(nth).1).unwrap_or_default();
            if fugitive.profile != *terrain.profile
                && let Some(own) = fugitive.terrain(terrain.world)
            {
                has_changed |= flight.note_graph(own.revision());
            }
            self.flights.push((fugitive.profile.clone(), flight));
        }
        self.looked_at = 0;
        self.turn %= self.all.len().max(1);
        has_changed
    }

    /// The field's distances have changed.
    pub fn note_change(&mut self) {
        self.flights.iter_mut().for_each(|it| it.1.note_change());
    }

    /// The field has changed or grown.
    pub fn look_again(&mut self) {
        self.looked_at = 0;
    }

    /// Call this when the field is rebuilt.
    pub fn forget_trails(&mut self) {
        self.flights
            .iter_mut()
            .for_each(|it| it.1 = Flight::default());
    }

    /// How far a field on `terrain` must reach to serve every fugitive. `None` if there are no fugitives.
    pub fn reach(&self, field: &LinkedField, terrain: Terrain) -> Option<Cost> {
        self.all.first()?;
        let threat = Threat::new(field, terrain);
        let reach =
            |it: &Fugitive| Some(it.reach(&threat, it.terrain(terrain.world)?.graph.grid()));
        self.all.iter().filter_map(reach).max()
    }

    /// Searches for escape routes for the fugitives that need them, for about `budget` units of work. Returns the work done.
    pub fn lead(&mut self, field: &LinkedField, terrain: Terrain, budget: u64) -> u64 {
        if !self.are_waiting() {
            return 0;
        }
        let (threat, mut work) = (Threat::new(field, terrain), 0);
        while self.are_waiting() && work < budget {
            let fugitive = &self.all[self.turn];
            self.turn = (self.turn + 1) % self.all.len();
            self.looked_at += 1;
            if let Some((_, flight)) = self.flights.iter_mut().find(|it| it.0 == fugitive.profile)
                && let Some(own) = fugitive.terrain(terrain.world)
            {
                work += flight.lead(fugitive, own, (&threat, terrain));
            }
        }
        work
    }
}
