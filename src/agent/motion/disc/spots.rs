//! Choosing among the spots of a site.

use glam::Vec2;

use super::pilot::{Exit, Pilot};
use crate::agent::swarms::MapSwarm;
use crate::places::{Booking, Rings, Site, SiteShape, Spot};
use crate::steering::{MoverId, Terrain, fits};

/// A search for a detour weighs this many of the nearest free spots.
const MAX_EXITS: usize = 32;

/// Up to this many agents may head for one place. The first agent to arrive gets it.
const MAX_CONTENDERS: usize = 8;

/// In squared steps: what two agents must gain to swap places. This keeps them from swapping back.
const LEAST_GAIN: f32 = 0.5;

/// In steps: how much further an agent goes to wait on a tile that is one step nearer to its site.
const SPARE_STEP: f32 = 2.0;

/// In steps: a penalty on the agent's current spot while the agent is still moving. Walking a step or two to an evenly spaced
/// spot leaves room for more agents.
const OWN_SPOT: f32 = 0.6;

/// Whether the agent can go straight to a point, over ground that is no more expensive than its own.
pub(super) fn is_straight(pilot: &Pilot, to: Vec2) -> bool {
    let (from, grid) = (pilot.mover().point, pilot.terrain().grid);
    let rate = |point| grid.cell(grid.shape().node_under(point)?).cost.get();
    let most = rate(from).unwrap_or(1.0).max(rate(to).unwrap_or(1.0)) * (from.distance(to) + 1.0);
    pilot.is_clear(to) && pilot.line_cost(from, to).is_some_and(|it| it <= most)
}

/// The bearing at which a site's rings start. The first agent there sets it, and so goes straight.
pub(super) fn phase(pilot: &Pilot, site: &Site) -> Vec2 {
    let known = pilot.on_map().places.phase(site.key);
    known.unwrap_or(site.bearing(pilot.mover().point))
}

/// A site's spots, plus the agent's current spot if it is within reach of the target, so that the agent never backs away.
pub(super) fn spots(pilot: &Pilot, site: &Site) -> Vec<Spot> {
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
pub(super) fn rivals(pilot: &Pilot, site: u32) -> Vec<Booking<MoverId>> {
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

/// Returns two lists of spots that have room: the nearest unbooked spots, and the nearest spots that a few others have booked.
pub(super) fn sort_out(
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

/// The best of `exits` that the agent can reach. If reaching it needs a detour, the agent starts on that detour.
pub(super) fn reach(pilot: &mut Pilot, exits: &[Exit]) -> Option<Vec2> {
    let best = exits.first()?.point;
    if is_straight(pilot, best) {
        pilot.bypass.forget();
        return Some(best);
    }
    Some(pilot.search(exits)?.point)
}

/// Swaps places with a fellow that is also on its way, if the swap lowers the sum of their squared distances. So the agents in
/// front go furthest in, and their paths do not cross. Returns the agent's place.
pub(super) fn change_places(pilot: &mut Pilot, site: &Site, place: Vec2) -> Vec2 {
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

/// Handles an agent that its fellows block from the `free` spots, as in a narrow lane. The agent takes the place of the nearest
/// fellow between it and a free spot, and that fellow moves further in.
pub(super) fn take_over(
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
    // The fellow must not leave so early that a third agent can take the place.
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
pub(super) fn find_spare(
    pilot: &mut Pilot,
    site: &Site,
    rivals: &[Booking<MoverId>],
) -> Option<Vec2> {
    let Terrain { grid, terms } = pilot.terrain();
    let mut spots = site.spare_spots(pilot.mover().disc.radius, phase(pilot, site));
    // An agent that just queued would not know where the terms allow it to stop.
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
    // A spot that other agents are heading for is worth a detour too, since they may find a nearer target.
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
