//! Taking a place at a site, and keeping it.

use glam::Vec2;
use smallvec::SmallVec;

use super::pilot::{Pilot, Purpose};
use super::spots::{
    change_places, find_spare, is_straight, phase, reach, rivals, sort_out, spots, take_over,
};
use crate::agent::swarms::MapSwarm;
use crate::places::{Booking, Site};
use crate::steering::{CHASE_SLACK, Errand, Lead, MoverId, Standing, Stop};

/// In seconds: how long an agent that has found no place waits before it looks again.
pub(super) const RETRY: f64 = 0.5;

/// In seconds: how long an agent has to leave its place after another agent has taken the place over.
const HANDOVER: f64 = 0.8;

/// In seconds: an agent that is held up for this long stops trusting its straight line, and then gives its place up.
const SEARCHES_AFTER: f32 = 0.7;
const GIVES_UP_AFTER: f32 = 2.0;

/// The most places that an agent takes over for one order. Needing more would mean that the others cannot get further in.
const MAX_TAKEOVERS: u32 = 6;

/// An agent gives up this many places before it waits for the site to thin out.
const MAX_FAILURES: usize = 3;

/// An agent looks for a spare place this many times, and then queues. Each lost spare place shows that a horde is closing in.
const MAX_SPARES: u32 = 2;

/// An agent's state at its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    /// It has no place, or has yet to look for one.
    None,
    OnItsWay,
    Resting,
}

/// An agent's entry in its map's register of places.
#[derive(Debug, Default)]
pub(super) struct Post {
    /// The key of the site at which it has booked.
    site: Option<u32>,
    /// Whether the agent's place is out of reach of the target, so that the agent only waits there.
    pub is_spare: bool,
    /// Whether the agent's last search found no place within reach, and when it may search again.
    pub is_full: bool,
    retry_at: f64,
    handover_until: f64,
    /// How many places it has taken over, and how many spare places it has looked for.
    takeovers: u32,
    spares: u32,
    /// The last places that it has given up, and how many agents had left the site when it last looked.
    failures: SmallVec<[Vec2; MAX_FAILURES]>,
    departures: u32,
    /// Whether the agent has reached its place since it last set out for it.
    has_been_there: bool,
    /// Whether it is heading for a place after it had to wait, or was thrown back.
    pub is_moving_in: bool,
}

impl Post {
    /// Frees the place of an agent that is leaving its site, or its map.
    #[inline]
    pub fn release(&mut self, on_map: &mut MapSwarm, mover: MoverId) {
        if let Some(site) = self.site.take() {
            on_map.places.leave(site, mover);
        }
    }

    #[inline]
    fn cancel(&mut self, pilot: &mut Pilot) {
        if let Some(site) = self.site.take() {
            let mover = pilot.berth.mover;
            pilot.on_map_mut().places.cancel(site, mover);
        }
    }

    /// For an agent that is no longer at a site.
    #[inline]
    pub fn leave(&mut self, pilot: &mut Pilot) {
        if self.site.is_some() {
            let mover = pilot.berth.mover;
            self.release(pilot.on_map_mut(), mover);
        }
        *self = Self::default();
    }

    /// Handles a new order. The agent keeps its place if the new order is for the same site.
    pub fn note_order(&mut self) {
        *self = Self {
            site: self.site,
            is_spare: self.is_spare,
            ..Self::default()
        };
    }

    pub fn is_booked(&self) -> bool {
        self.site.is_some()
    }

    /// Books a point, even if other agents have booked it too.
    fn book(&mut self, pilot: &mut Pilot, site: &Site, point: Vec2) {
        let (holder, radius) = (pilot.berth.mover, pilot.mover().disc.radius);
        let phase = phase(pilot, site);
        pilot.mover_mut().stop_resting();
        self.cancel(pilot);
        let booking = Booking {
            holder,
            point,
            radius,
            kind: site.kind(radius),
        };
        pilot.on_map_mut().places.book(site.key, phase, booking);
        self.site = Some(site.key);
        self.has_been_there = false;
    }

    /// Finds the agent a place if it has none, and leads it there. A place must pass `suits`.
    pub fn keep(
        &mut self,
        pilot: &mut Pilot,
        site: &Site,
        suits: &dyn Fn(&Pilot, Vec2) -> bool,
    ) -> Hold {
        pilot.set_errand(Errand {
            site: site.key,
            standing: Standing::Placed,
        });
        if self.site.is_some_and(|it| it != site.key) {
            self.leave(pilot);
        }
        let mut place = self.valid_place(pilot, site);
        if place.is_none() {
            self.cancel(pilot);
        }
        let (point, is_firm) = (pilot.mover().point, pilot.mover().disc.speed == 0.0);
        if is_firm && !place.is_some_and(|it| it.distance(point) < 0.01 && !self.is_spare) {
            // An agent at speed zero can have only the spot that it is on.
            if !(site.holds(point) && suits(pilot, point)) {
                self.cancel(pilot);
                return Hold::None;
            }
            self.is_spare = false;
            self.book(pilot, site, point);
            place = Some(point);
        }
        let is_going_round = pilot.bypass.end(Purpose::Target).is_some();
        if (place.is_none() || self.is_spare) && !is_firm && self.may_seek(pilot, site) {
            let has_just_searched =
                is_going_round && pilot.now() < pilot.bypass.searched_at + RETRY;
            place = if has_just_searched && place.is_none() {
                self.glance(pilot, site, suits)
            } else {
                self.seek(pilot, site, suits, place)
            };
        }
        let Some(mut place) = place else {
            // The agent can follow the detour to its previous target until it may search again.
            let is_on_its_way = is_going_round && !self.is_full && pilot.follow_bypass(Stop::Wait);
            return if is_on_its_way {
                Hold::OnItsWay
            } else {
                Hold::None
            };
        };
        let mover = pilot.mover();
        let distance = mover.point.distance(place);
        let is_there = distance <= CHASE_SLACK && (self.is_spare || site.holds(mover.point));
        // A mover that is being pushed goes back to its place by itself.
        if mover.rests_at(place) && (is_there || (self.has_been_there && !mover.is_still())) {
            self.has_been_there = true;
            self.is_moving_in = false;
            if self.is_spare {
                pilot.mover_mut().errand.standing = Standing::Closing;
            }
            return Hold::Resting;
        }
        let has_been_there = std::mem::take(&mut self.has_been_there);
        if mover.rests_at(place) && !has_been_there {
            self.give_up(pilot, site, place);
            return Hold::None;
        }
        self.is_moving_in |= mover.rests_at(place);
        let is_taking_over = pilot.now() < self.handover_until;
        if !(self.is_spare || is_taking_over || is_firm) {
            place = change_places(pilot, site, place);
        }
        if pilot.bypass.end(Purpose::Target) != Some(place) {
            pilot.bypass.forget();
        }
        let is_straight = is_taking_over
            || (pilot.mover().stalled() < SEARCHES_AFTER && is_straight(pilot, place));
        let lead = Lead {
            point: place,
            beyond: 0.0,
            stop: Stop::At(place),
        };
        pilot.go(lead, is_straight, |_| vec![(place, 0.0).into()]);
        if pilot.bypass.is_shut_out || pilot.mover().stalled() > GIVES_UP_AFTER {
            self.give_up(pilot, site, place);
            return Hold::None;
        }
        Hold::OnItsWay
    }

    /// An agent that has failed to get to several places waits until another agent leaves the site.
    fn may_seek(&self, pilot: &Pilot, site: &Site) -> bool {
        let has_thinned = pilot.on_map().places.departures(site.key) != self.departures;
        let mover = pilot.mover();
        let has_hope = self.failures.len() < MAX_FAILURES
            || has_thinned
            || (mover.keeps_vigil() && site.holds(mover.point))
            || !pilot.may_stop_on(mover.point);
        pilot.now() >= self.retry_at && pilot.may_search() && has_hope
    }

    fn give_up(&mut self, pilot: &mut Pilot, site: &Site, place: Vec2) {
        self.cancel(pilot);
        self.failures.truncate(MAX_FAILURES - 1);
        self.failures.insert(0, place);
        self.spares += MAX_SPARES * u32::from(self.is_spare);
        self.departures = pilot.on_map().places.departures(site.key);
        self.is_full |= self.failures.len() >= MAX_FAILURES;
        pilot.bypass.is_shut_out = false;
        self.retry_at = pilot.now() + RETRY;
        pilot.bypass.forget();
        pilot.mover_mut().stop_resting();
        pilot.mover_mut().forget_goal();
        pilot.mover_mut().start_afresh();
    }

    fn valid_place(&self, pilot: &Pilot, site: &Site) -> Option<Vec2> {
        let place = pilot
            .on_map()
            .places
            .place_of(self.site?, pilot.berth.mover)?;
        let is_vacant = || {
            let mover = pilot.mover();
            mover.point.distance(place)
                <= if mover.rests_at(place) {
                    CHASE_SLACK
                } else {
                    0.05
                }
                || pilot.now() < self.handover_until
                || pilot.standers().is_free(place)
        };
        ((self.is_spare || site.holds(place)) && is_vacant()).then_some(place)
    }

    /// Books the best free place, if the agent needs no search to get there.
    fn glance(
        &mut self,
        pilot: &mut Pilot,
        site: &Site,
        suits: &dyn Fn(&Pilot, Vec2) -> bool,
    ) -> Option<Vec2> {
        let rivals = rivals(pilot, site.key);
        let [free, _] = sort_out(pilot, spots(pilot, site), &rivals, suits);
        let place = free
            .first()
            .map(|it| it.point)
            .filter(|&it| is_straight(pilot, it))?;
        self.is_spare = false;
        self.book(pilot, site, place);
        Some(place)
    }

    /// Books the best place that the agent can reach. `spare` is the agent's current spare place.
    fn seek(
        &mut self,
        pilot: &mut Pilot,
        site: &Site,
        suits: &dyn Fn(&Pilot, Vec2) -> bool,
        spare: Option<Vec2>,
    ) -> Option<Vec2> {
        let departures = pilot.on_map().places.departures(site.key);
        let has_thinned = std::mem::replace(&mut self.departures, departures) != departures;
        let rivals = rivals(pilot, site.key);
        let mut spots = spots(pilot, site);
        // A place that the agent failed to reach may be reachable once other agents have left.
        spots.retain(|it| has_thinned || !self.failures.contains(&it.0));
        let [free, contested] = sort_out(pilot, spots, &rivals, suits);
        let mut place = reach(pilot, &free);
        if place.is_none() && self.takeovers < MAX_TAKEOVERS && !free.is_empty() {
            place = take_over(pilot, site, &rivals, &free);
            self.takeovers += u32::from(place.is_some());
            self.handover_until = pilot.now() + if place.is_some() { HANDOVER } else { 0.0 };
        }
        place = place.or_else(|| reach(pilot, &contested));
        self.is_moving_in |= (self.is_full || pilot.mover().keeps_vigil()) && place.is_some();
        self.is_full = place.is_none();
        self.is_spare = self.is_full;
        if self.is_full {
            self.retry_at = pilot.now() + RETRY;
            // An agent that waits in a queue stays there.
            let wants_spare = self.spares < MAX_SPARES && !pilot.mover().keeps_vigil();
            place = spare;
            if spare.is_none() && (wants_spare || pilot.terrain().terms.forbid_stops()) {
                self.spares += 1;
                place = find_spare(pilot, site, &rivals);
            }
        }
        let place = place?;
        if Some(place) != spare {
            self.book(pilot, site, place);
        }
        Some(place)
    }
}
