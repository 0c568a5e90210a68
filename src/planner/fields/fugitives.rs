//! The agents that flee from one field, and whose turn it is to have its way searched for.

use crate::grid::Cost;
use crate::planner::flight::{Flight, Fugitive};
use crate::search::{Field, Threat};
use crate::world::GraphView;

#[derive(Debug, Default)]
pub(super) struct Fugitives {
    /// Those of this plan.
    all: Vec<Fugitive>,
    /// How many of them have been looked at since the field last changed.
    looked_at: usize,
    /// Says which of them is looked at first, so that all have their turns if the budget is short.
    turn: usize,
    /// By profile. Only those that flee have one.
    flights: Vec<Option<Flight>>,
}

impl Fugitives {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    pub fn add(&mut self, fugitive: Fugitive) {
        self.all.push(fugitive);
    }

    pub fn flights(&self) -> &[Option<Flight>] {
        &self.flights
    }

    /// Whether any may still need a search.
    pub fn are_waiting(&self) -> bool {
        self.looked_at < self.all.len()
    }

    /// Call it once all have been added. `graph` is the field's. Returns whether the graph of any other profile has changed.
    pub fn begin_plan(&mut self, graph: GraphView) -> bool {
        let (mut old, mut has_changed) = (std::mem::take(&mut self.flights), false);
        for &Fugitive { profile, .. } in &self.all {
            if self.flights.len() <= profile {
                self.flights.resize_with(profile + 1, || None);
            }
            if self.flights[profile].is_none() {
                let mut flight = old
                    .get_mut(profile)
                    .and_then(Option::take)
                    .unwrap_or_default();
                if profile != graph.profile
                    && let Some(own) = graph.for_profile(profile)
                {
                    has_changed |= flight.note_graph(own.grid().revision());
                }
                self.flights[profile] = Some(flight);
            }
        }
        self.looked_at = 0;
        self.turn %= self.all.len().max(1);
        has_changed
    }

    /// The field's distances have changed.
    pub fn note_change(&mut self) {
        self.flights
            .iter_mut()
            .flatten()
            .for_each(Flight::note_change);
    }

    /// The field has changed or grown.
    pub fn look_again(&mut self) {
        self.looked_at = 0;
    }

    /// For a field that is built anew.
    pub fn forget_trails(&mut self) {
        self.flights
            .iter_mut()
            .flatten()
            .for_each(|it| *it = Flight::default());
    }

    /// How far a field on `graph` must reach for them all, if there are any.
    pub fn reach(&self, field: &Field, graph: GraphView) -> Option<Cost> {
        self.all.first()?;
        let threat = Threat::new(field, graph.navigator);
        let reach = |it: &Fugitive| Some(it.reach(&threat, graph.for_profile(it.profile)?.grid()));
        self.all.iter().filter_map(reach).max()
    }

    /// Searches for the ways of those that need one, for about `budget` units of work. Returns how many it did.
    pub fn lead(&mut self, field: &Field, graph: GraphView, budget: u64) -> u64 {
        if !self.are_waiting() {
            return 0;
        }
        let (threat, mut work) = (Threat::new(field, graph.navigator), 0);
        while self.are_waiting() && work < budget {
            let fugitive = self.all[self.turn];
            self.turn = (self.turn + 1) % self.all.len();
            self.looked_at += 1;
            if let Some(flight) = &mut self.flights[fugitive.profile]
                && let Some(own) = graph.for_profile(fugitive.profile)
            {
                work += flight.lead(fugitive, own, (&threat, graph));
            }
        }
        work
    }
}
