//! Taking a place at a site, and keeping it.

use glam::Vec2;

use super::pilot::{Exit, Pilot};
use crate::agent::swarms::MapSwarm;
use crate::places::{Booking, Rings, Site, SiteShape, Spot};
use crate::steering::{CHASE_SLACK, Errand, Lead, MoverId, Standing, Stop, Terrain, fits};

/// In seconds: how long an agent that has found no place waits before it looks again.
pub(super) const RETRY: f64 = 0.5;

/// In seconds: how long the agent whose place has been taken over has to leave it.
const HANDOVER: f64 = 0.8;

/// In seconds: an agent that is held up for this long stops trusting its straight line, and then gives its place up.
const SEARCHES_AFTER: f32 = 0.7;
const GIVES_UP_AFTER: f32 = 2.0;

/// A search for a detour weighs this many of the nearest free spots.
const MAX_EXITS: usize = 32;

/// An agent takes over this many places for one order. More would mean that the others cannot get further in.
const MAX_TAKEOVERS: u32 = 6;

/// In steps: what its own spot counts as being further off, for an agent that is still moving. A step or two
/// onto the even spacing makes room for more.
const OWN_SPOT: f32 = 0.6;

/// How an agent stands at its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    /// It has no place, or has yet to look for one.
    None,
    OnItsWay,
    Resting,
}

/// An agent's part in the register of its map.
#[derive(Debug, Default)]
pub(super) struct Post {
    /// The key of the site at which it has booked.
    site: Option<u32>,
    /// Whether its place is out of reach, and only keeps it off the tiles on which it may not stop.
    pub is_spare: bool,
    /// Whether its last look found no place in reach, and when it may look again.
    pub is_full: bool,
    retry_at: f64,
    handover_until: f64,
    takeovers: u32,
    /// Whether the agent has been on its place since it last set out for that.
    has_been_there: bool,
    /// Whether it is heading for a place after it had to wait, or was thrown back.
    pub is_moving_in: bool,
}

impl Post {
    #[inline]
    pub fn release(&mut self, on_map: &mut MapSwarm, mover: MoverId) {
        if let Some(site) = self.site.take() {
            on_map.places.cancel(site, mover);
        }
    }

    /// For an agent that is no longer at a site.
    #[inline]
    pub fn leave(&mut self, pilot: &mut Pilot) {
        if self.site.is_some() {
            let mover = pilot.berth.mover;
            self.release(pilot.on_map_mut(), mover);
            pilot.bypass.forget();
        }
        *self = Self::default();
    }

    /// For an agent that has a new order. It keeps its place if that is for the same site.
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

    /// Books a point, whoever else has booked there.
    fn book(&mut self, pilot: &mut Pilot, site: u32, phase: Vec2, point: Vec2) {
        let (holder, radius) = (pilot.berth.mover, pilot.mover().disc.radius);
        self.release(pilot.on_map_mut(), holder);
        let booking = Booking {
            holder,
            point,
            radius,
        };
        pilot.on_map_mut().places.book(site, phase, booking);
        self.site = Some(site);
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
        let mut place = self.valid_place(pilot, site);
        if place.is_none() && self.site.is_some() {
            let mover = pilot.berth.mover;
            self.release(pilot.on_map_mut(), mover);
            pilot.bypass.forget();
        }
        if (place.is_none() || self.is_spare) && pilot.now() >= self.retry_at && pilot.may_search()
        {
            place = self.seek(pilot, site, suits, place);
        }
        let Some(place) = place else {
            return Hold::None;
        };
        let mover = pilot.mover();
        let distance = mover.point.distance(place);
        let is_there = distance <= CHASE_SLACK && (self.is_spare || site.holds(mover.point));
        // A mover that is being pushed goes back to its place by itself.
        if mover.rests_at(place) && (is_there || !mover.is_still()) {
            self.has_been_there = true;
            self.is_moving_in = false;
            return Hold::Resting;
        }
        let has_been_there = std::mem::take(&mut self.has_been_there);
        if mover.rests_at(place) && !has_been_there {
            self.give_up(pilot);
            return Hold::None;
        }
        self.is_moving_in |= mover.rests_at(place);
        let is_taking_over = pilot.now() < self.handover_until;
        let is_straight =
            is_taking_over || (mover.stalled() < SEARCHES_AFTER && is_straight(pilot, place));
        let lead = Lead {
            point: place,
            beyond: 0.0,
            stop: Stop::At(place),
        };
        pilot.go(lead, is_straight, |_| vec![(place, 0.0).into()]);
        if pilot.bypass.is_shut_out() || pilot.mover().stalled() > GIVES_UP_AFTER {
            self.give_up(pilot);
            return Hold::None;
        }
        Hold::OnItsWay
    }

    fn give_up(&mut self, pilot: &mut Pilot) {
        let mover = pilot.berth.mover;
        self.release(pilot.on_map_mut(), mover);
        self.retry_at = pilot.now() + RETRY;
        pilot.bypass.forget();
        pilot.mover_mut().stop_resting();
        pilot.mover_mut().forget_goal();
    }

    fn valid_place(&self, pilot: &Pilot, site: &Site) -> Option<Vec2> {
        let place = pilot
            .on_map()
            .places
            .place_of(self.site?, pilot.berth.mover)?;
        let is_vacant = || {
            let mover = pilot.mover();
            mover.point.distance(place) <= CHASE_SLACK && mover.rests_at(place)
                || pilot.now() < self.handover_until
                || pilot.standers().is_free(place)
        };
        (self.site == Some(site.key) && (self.is_spare || site.holds(place)) && is_vacant())
            .then_some(place)
    }

    /// Books the best place that the agent can get to. `spare` is the spare place that it has.
    fn seek(
        &mut self,
        pilot: &mut Pilot,
        site: &Site,
        suits: &dyn Fn(&Pilot, Vec2) -> bool,
        spare: Option<Vec2>,
    ) -> Option<Vec2> {
        let (point, radius) = (pilot.mover().point, pilot.mover().disc.radius);
        let phase = pilot
            .on_map()
            .places
            .phase(site.key)
            .unwrap_or(site.bearing(point));
        let mut spots = site.spots(radius, phase);
        spots.extend(own_spot(pilot, site));
        let rivals = rivals(pilot, site.key);
        let [free, contested] = sort_out(pilot, spots, &rivals, suits);
        let mut place = reach(pilot, &free);
        if place.is_none() && self.takeovers < MAX_TAKEOVERS && !free.is_empty() {
            place = take_over(pilot, site, &rivals, &free);
            self.takeovers += u32::from(place.is_some());
            self.handover_until = pilot.now() + if place.is_some() { HANDOVER } else { 0.0 };
        }
        // Two may head for one place. The first to get there has it.
        place = place.or_else(|| reach(pilot, &contested));
        self.is_moving_in |= self.is_full && place.is_some();
        self.is_full = place.is_none();
        self.is_spare = self.is_full;
        if self.is_full {
            self.retry_at = pilot.now() + RETRY;
            place = spare.or_else(|| find_spare(pilot, site, &rivals));
        }
        let place = place?;
        if Some(place) != spare {
            self.book(pilot, site.key, phase, place);
            pilot.mover_mut().stop_resting();
            pilot.mover_mut().start_afresh();
        }
        Some(place)
    }
}

/// Whether the agent can go straight to a point, over ground that is no more expensive than its own.
fn is_straight(pilot: &Pilot, to: Vec2) -> bool {
    let (from, grid) = (pilot.mover().point, pilot.terrain().grid);
    let rate = |point| grid.cell(grid.shape().node_under(point)?).cost.get();
    let most = rate(from).unwrap_or(1.0).max(rate(to).unwrap_or(1.0)) * (from.distance(to) + 1.0);
    pilot.is_clear(to) && pilot.line_cost(from, to).is_some_and(|it| it <= most)
}

/// Where the agent is, if it could stay there. It never backs off.
fn own_spot(pilot: &Pilot, site: &Site) -> Option<Spot> {
    let mover = pilot.mover();
    let price = match site.shape {
        SiteShape::Rings { least, best, .. } if mover.is_at_rest() || best > least + 1.0 => 0.0,
        SiteShape::Rings { .. } => OWN_SPOT,
        SiteShape::Points { .. } => 4.0 * OWN_SPOT,
    };
    site.holds(mover.point).then_some((mover.point, price))
}

/// The bookings of the other agents that this one cannot pass through.
fn rivals(pilot: &Pilot, site: u32) -> Vec<Booking<MoverId>> {
    let (MapSwarm { swarm, places, .. }, layers) = (pilot.on_map(), pilot.mover().layers());
    let others = places
        .bookings(site)
        .iter()
        .filter(|it| it.holder != pilot.berth.mover);
    others
        .filter(|it| swarm[it.holder].layers().meet(layers))
        .copied()
        .collect()
}

/// Of the spots that have room, lists the nearest that nobody has booked, and the nearest that one other has.
fn sort_out(
    pilot: &mut Pilot,
    mut spots: Vec<Spot>,
    rivals: &[Booking<MoverId>],
    suits: &dyn Fn(&Pilot, Vec2) -> bool,
) -> [Vec<Exit>; 2] {
    let (point, radius) = (pilot.mover().point, pilot.mover().disc.radius);
    let (Terrain { grid, terms }, standers) = (pilot.terrain(), pilot.standers());
    spots.sort_by_cached_key(|(spot, price)| (spot.distance(point) + price).to_bits());
    let (mut lists, mut work) = ([Vec::new(), Vec::new()], spots.len() / 4);
    for spot @ (at, _) in spots {
        let booked = rivals.iter().filter(|it| it.overlaps(at, radius)).count();
        work += 1 + rivals.len() / 32;
        let may_stop = || {
            let under = grid.shape().node_under(at);
            under.is_some_and(|it| terms.allow_stop(|| grid.shape().pos(it)))
        };
        if let Some(list) = lists.get_mut(booked).filter(|it| it.len() < MAX_EXITS)
            && standers.is_free(at)
            && (at == point || fits(grid, at, radius))
            && may_stop()
            && suits(pilot, at)
        {
            list.push(Exit::from(spot));
            work += 4;
        }
        if lists[0].len() == MAX_EXITS {
            break;
        }
    }
    pilot.spend(work);
    lists
}

/// The best of some spots that the agent can get to. It is put on the detour there, if it needs one.
fn reach(pilot: &mut Pilot, exits: &[Exit]) -> Option<Vec2> {
    let best = exits.first()?.point;
    if is_straight(pilot, best) {
        pilot.bypass.forget();
        return Some(best);
    }
    Some(pilot.search(exits)?.point)
}

/// For an agent that its fellows shut out of the `free` spots, as in a lane: takes the place of the nearest fellow
/// that is between it and one of those. That fellow moves further in.
fn take_over(
    pilot: &mut Pilot,
    site: &Site,
    rivals: &[Booking<MoverId>],
    free: &[Exit],
) -> Option<Vec2> {
    let (own, swarm) = (pilot.mover(), &pilot.on_map().swarm);
    let is_in_between = |it: &&Booking<MoverId>| {
        let is_nearer = |spot: &Exit| {
            spot.point.distance(it.point) + it.radius < spot.point.distance(own.point)
                && pilot.line_cost(it.point, spot.point).is_some()
        };
        let fellow = &swarm[it.holder];
        fellow.rests_at(it.point)
            && fellow.disc.speed > 0.0
            && it.radius >= own.disc.radius
            && site.holds(it.point)
            && free.iter().take(4).any(is_nearer)
    };
    let distance = |it: &&Booking<MoverId>| it.point.distance(own.point).to_bits();
    let nearest = *rivals.iter().filter(is_in_between).min_by_key(distance)?;
    // The fellow must not leave so early that a third can take the place.
    if nearest.point.distance(own.point) > 3.0 * (nearest.radius + own.disc.radius) {
        return None;
    }
    let on_map = pilot.on_map_mut();
    on_map.places.cancel(site.key, nearest.holder);
    on_map.swarm[nearest.holder].is_due = true;
    pilot.bypass.forget();
    Some(nearest.point)
}

/// For an agent with no place in reach, under terms that forbid some tiles: a free tile near the site on which it may wait.
fn find_spare(pilot: &mut Pilot, site: &Site, rivals: &[Booking<MoverId>]) -> Option<Vec2> {
    /// In steps: how much further the agent goes for a tile that is one step nearer to the site.
    const PRICE_OF_A_STEP: f32 = 2.0;
    let Terrain { grid, terms } = pilot.terrain();
    if !terms.forbid_stops() {
        return None;
    }
    let centre = match &site.shape {
        SiteShape::Rings { centre, .. } => *centre,
        SiteShape::Points { points, .. } => *points.first()?,
    };
    let mut rings = Rings::new(grid.shape().node_under(centre));
    let around = |node| {
        grid.edges_from(node)
            .filter(|it| it.dir.is_some())
            .map(|it| it.to)
    };
    let tiles =
        (0..terms.len() + 4 * rivals.len() + MAX_EXITS).map_while(|nth| rings.get(nth, around));
    let spots =
        tiles.map(|(node, steps)| (grid.shape().centre(node), PRICE_OF_A_STEP * steps as f32));
    let [free, _] = sort_out(pilot, spots.collect(), rivals, &|_, _| true);
    reach(pilot, &free)
}
