//! Taking a place at a site, and keeping it.

use glam::Vec2;
use smallvec::SmallVec;

use super::pilot::{Exit, Pilot, Purpose};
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

/// An agent gives up this many places before it waits for the site to thin out.
const MAX_FAILURES: usize = 3;

/// An agent looks for this many spare places, and then queues. Each that it loses shows that a horde is closing in.
const MAX_SPARES: u32 = 2;

/// This many agents may head for one place. The first to get there has it.
const MAX_CONTENDERS: usize = 8;

/// In square steps: what two agents must gain to change places. It keeps them from changing back.
const LEAST_GAIN: f32 = 0.5;

/// In steps: how much further an agent goes to wait on a tile that is one step nearer to its site.
const SPARE_STEP: f32 = 2.0;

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
    /// Whether its place is out of reach, so that it only waits there.
    pub is_spare: bool,
    /// Whether its last look found no place in reach, and when it may look again.
    pub is_full: bool,
    retry_at: f64,
    handover_until: f64,
    /// How many places it has taken over, and how many spare places it has looked for.
    takeovers: u32,
    spares: u32,
    /// The last places that it has given up, and how many agents had left the site when it last looked.
    failures: SmallVec<[Vec2; MAX_FAILURES]>,
    departures: u32,
    /// Whether the agent has been on its place since it last set out for that.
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
            // The way round to its last target will do until it can search again.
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

    /// Books the best place that the agent can get to. `spare` is the spare place that it has.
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
        // A place that it has failed to get to may do again once others have left.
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

/// Whether the agent can go straight to a point, over ground that is no more expensive than its own.
fn is_straight(pilot: &Pilot, to: Vec2) -> bool {
    let (from, grid) = (pilot.mover().point, pilot.terrain().grid);
    let rate = |point| grid.cell(grid.shape().node_under(point)?).cost.get();
    let most = rate(from).unwrap_or(1.0).max(rate(to).unwrap_or(1.0)) * (from.distance(to) + 1.0);
    pilot.is_clear(to) && pilot.line_cost(from, to).is_some_and(|it| it <= most)
}

/// The bearing at which a site's rings start. The first agent there sets it, and so goes straight.
fn phase(pilot: &Pilot, site: &Site) -> Vec2 {
    let known = pilot.on_map().places.phase(site.key);
    known.unwrap_or(site.bearing(pilot.mover().point))
}

/// A site's spots, and the agent's own if that is in reach. So the agent never backs off.
fn spots(pilot: &Pilot, site: &Site) -> Vec<Spot> {
    let mover = pilot.mover();
    let price = match site.shape {
        _ if mover.keeps_vigil() => 0.0,
        SiteShape::Rings { least, best, .. } if mover.is_at_rest() || best > least + 1.0 => 0.0,
        SiteShape::Rings { .. } => OWN_SPOT,
        SiteShape::Points { .. } => 4.0 * OWN_SPOT,
    };
    let mut spots = site.spots(mover.disc.radius, phase(pilot, site));
    spots.extend(site.holds(mover.point).then_some((mover.point, price)));
    spots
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

/// Of the spots that have room, lists the nearest that nobody has booked, and the nearest that a few others have.
fn sort_out(
    pilot: &mut Pilot,
    mut spots: Vec<Spot>,
    rivals: &[Booking<MoverId>],
    suits: &dyn Fn(&Pilot, Vec2) -> bool,
) -> [Vec<Exit>; 2] {
    let (point, radius) = (pilot.mover().point, pilot.mover().disc.radius);
    let (grid, standers) = (pilot.terrain().grid, pilot.standers());
    spots.sort_by_cached_key(|(spot, price)| (spot.distance(point) + price).to_bits());
    let (mut lists, mut work) = ([Vec::new(), Vec::new()], spots.len() / 4);
    for spot @ (at, _) in spots {
        let booked = rivals.iter().filter(|it| it.overlaps(at, radius)).count();
        work += 1 + rivals.len() / 32;
        // An agent that has stopped in a queue has room where it is, whatever others have booked.
        let is_free = booked == 0 || (at == point && pilot.mover().keeps_vigil());
        let list = &mut lists[usize::from(!is_free)];
        if list.len() < MAX_EXITS
            && (at == point
                || (booked < MAX_CONTENDERS && standers.is_free(at) && fits(grid, at, radius)))
            && pilot.may_stop_on(at)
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

/// Changes places with a fellow that is on its way too, if that shortens the sum of the squares of their ways. So the
/// agents in front go furthest in, and no two ways cross. Returns the agent's place.
fn change_places(pilot: &mut Pilot, site: &Site, place: Vec2) -> Vec2 {
    let (own, MapSwarm { swarm, places, .. }) = (pilot.mover(), pilot.on_map());
    let fellows = places.bookings(site.key).iter().take(4 * MAX_EXITS);
    let fellows =
        fellows.filter(|it| it.kind == site.kind(own.disc.radius) && site.holds(it.point));
    let gains = fellows.filter_map(|it| {
        let other = &swarm[it.holder];
        let gain = 2.0 * (other.point - own.point).dot(place - it.point);
        (gain > LEAST_GAIN && other.is_led() && other.disc.speed > 0.0).then_some((
            gain,
            *it,
            other.point,
        ))
    });
    let Some((_, fellow, from)) = gains.max_by_key(|it| it.0.to_bits()) else {
        return place;
    };
    let (standers, holder) = (swarm.standers(pilot.berth.mover), pilot.berth.mover);
    let is_open = |(from, to)| standers.is_clear(from, to) && pilot.line_cost(from, to).is_some();
    if ![(own.point, fellow.point), (from, place)]
        .into_iter()
        .all(is_open)
    {
        return place;
    }
    let on_map = pilot.on_map_mut();
    on_map.places.swap(site.key, [holder, fellow.holder]);
    on_map.swarm[fellow.holder].is_due = true;
    on_map.swarm[fellow.holder].forget_goal();
    fellow.point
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
            && it.kind == site.kind(own.disc.radius)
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

/// For an agent with no place in reach: a spot near the site on which it can wait.
fn find_spare(pilot: &mut Pilot, site: &Site, rivals: &[Booking<MoverId>]) -> Option<Vec2> {
    let Terrain { grid, terms } = pilot.terrain();
    let mut spots = site.spare_spots(pilot.mover().disc.radius, phase(pilot, site));
    // A queue could not tell where it may stop.
    if terms.forbid_stops() {
        let mut rings = Rings::new(site.middle().and_then(|it| grid.shape().node_under(it)));
        let around = |node| {
            grid.edges_from(node)
                .filter(|it| it.dir.is_some())
                .map(|it| it.to)
        };
        let tiles =
            (0..terms.len() + 4 * rivals.len() + MAX_EXITS).map_while(|nth| rings.get(nth, around));
        spots = Vec::from_iter(
            tiles.map(|(node, steps)| (grid.shape().centre(node), SPARE_STEP * steps as f32)),
        );
    }
    let is_near = |pilot: &Pilot, spot| {
        terms.forbid_stops()
            || site
                .middle()
                .is_some_and(|it| pilot.line_cost(spot, it).is_some())
    };
    let [free, contested] = sort_out(pilot, spots, rivals, &is_near);
    let mut exits = [free, contested].concat();
    // A spot that others are heading for is worth the way round too, since they may find a nearer target.
    let is_taken = |exit: &Exit| {
        let swarm = &pilot.on_map().swarm;
        let mut near = rivals
            .iter()
            .filter(|it| it.overlaps(exit.point, pilot.mover().disc.radius));
        near.any(|it| terms.forbid_stops() || swarm[it.holder].point.distance(it.point) < 3.0)
    };
    exits.retain(|it| !is_taken(it));
    exits.sort_by_key(|it| (it.price + it.point.distance(pilot.mover().point)).to_bits());
    reach(pilot, &exits)
}
