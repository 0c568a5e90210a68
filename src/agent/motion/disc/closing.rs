//! The last stretch of an agent's way: following a target directly, or taking a place at it.

use std::sync::Arc;

use glam::Vec2;

use super::pilot::{Exit, Pilot, Purpose};
use super::post::{Hold, Post, RETRY};
use super::target::Target;
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::grid::{Node, cost_to_f64};
use crate::places::{Outline, Site, SiteShape};
use crate::planner::{Method, Order, Pursuit, Query, Route};
use crate::search::Near;
use crate::steering::{CHASE_SLACK, Errand, Lead, Standing, Stop, fits};
use crate::world::Path;

/// In steps: a chaser heads straight for a target that is in sight and at most this far beyond its place.
const DIRECT_CHASE: f32 = 10.0;

/// An agent looks for a place when its route has this many steps left. That is soon enough to spread out.
const NEAR_END: usize = 8;

/// In steps a second: chasers take places round a target that is slower than this, and follow a faster one.
pub(super) const SLOW: f32 = 0.3;

/// In steps: how far inside its reach an agent stops, so that a nudge leaves it in reach.
const MARGIN: f32 = 0.05;

/// An agent considers this many of the valid end tiles, starting with the nearest to the end of its route.
const MAX_TILES: usize = 128;

/// The result of closing in on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Closing {
    /// The agent is too far off, or has only one point to go to. It follows its route.
    NotYet,
    /// The agent has no place at this site, and follows its route until it has to queue.
    Placeless(u32),
    Underway,
    /// The agent rests on its place, or keeps pace with its target.
    There {
        has_caught_up: bool,
    },
}

/// The state of an agent's approach to its target.
#[derive(Debug, Default)]
pub(super) struct Approach {
    pub post: Post,
    /// How often the agent has been led back to its goal since it arrived.
    pub returns: u32,
    /// The site formed by a query's tiles. It is cached because it is slow to compute.
    tiles: Option<(Arc<Query>, Site)>,
}

/// The key of the site at an entity or a tile. Its top bit is set, so it never equals the node of a plain goal.
pub(super) fn site_key(target: impl std::hash::Hash) -> u32 {
    use std::hash::BuildHasher;
    (rustc_hash::FxBuildHasher.hash_one(target) >> 20) as u32 | 1 << 31
}

impl Approach {
    /// For an agent that is no longer at a site.
    #[inline]
    pub fn leave(&mut self, pilot: &mut Pilot) {
        self.post.leave(pilot);
        self.forget_tiles();
        pilot.quarry.1 = 0.0;
    }

    pub fn forget_tiles(&mut self) {
        self.tiles = None;
    }

    /// Leads the agent if it is near enough to its target. `own` is its tile.
    #[inline]
    pub fn close_in(
        &mut self,
        pilot: &mut Pilot,
        target: &Target,
        path: &Path,
        own: Node,
    ) -> Closing {
        let Ground { task, journey, .. } = *pilot.ground;
        let Some(order) = &task.order else {
            return Closing::NotYet;
        };
        let is_near_end =
            (journey.route.as_ref()).is_some_and(|it| is_near_end(pilot.ground, it, path));
        if let Some(site) = rings(pilot, order, target) {
            let is_direct = is_direct(pilot, target, &site, path, own);
            if target.velocity.length() >= SLOW && is_direct {
                self.post.leave(pilot);
                return follow(pilot, target, &site);
            }
            // Firing positions are tiles.
            let is_round = order.options.in_sight.is_none() || order.options.reach.is_some();
            let has_come = is_direct || (order.options.reach.is_some() && is_near_end);
            if target.velocity.length() < SLOW
                && is_round
                && (has_come || self.is_bound(pilot, &site))
            {
                pilot.quarry = (target.point, target.radius);
                let suits = |pilot: &Pilot, spot| sees(pilot, order, spot, target);
                return hold(&mut self.post, pilot, &site, &suits, true);
            }
            if target.velocity.length() >= SLOW || order.options.reach.is_some() {
                return Closing::NotYet;
            }
        }
        match &journey.route {
            Some(route) if route.end.map == pilot.ground.graph.map && has_several_ends(route) => {
                let is_known = self.tiles.as_ref().is_some_and(|it| it.0 == route.query);
                if !(is_near_end || (is_known && self.post.is_booked())) {
                    return Closing::NotYet;
                }
                if !is_known {
                    self.tiles = Some((route.query.clone(), tiles(pilot, order, route, target)));
                }
                let Some((_, site)) = &self.tiles else {
                    return Closing::NotYet;
                };
                hold(&mut self.post, pilot, site, &|_, _| true, false)
            }
            // The agent keeps its place while it asks for the route on which it will arrive there.
            None if journey.phase == Phase::Planning && self.post.is_booked() => Closing::Underway,
            _ => Closing::NotYet,
        }
    }

    /// Whether the agent is going around to a place at a site. It may lose sight of the target on the way.
    fn is_bound(&self, pilot: &Pilot, site: &Site) -> bool {
        let place = pilot.on_map().places.place_of(site.key, pilot.berth.mover);
        self.tiles.is_none() && place.is_some_and(|it| site.holds(it))
    }
}

fn hold(
    post: &mut Post,
    pilot: &mut Pilot,
    site: &Site,
    suits: &dyn Fn(&Pilot, Vec2) -> bool,
    has_caught_up: bool,
) -> Closing {
    let is_following = pilot
        .ground
        .task
        .order
        .as_ref()
        .is_some_and(Order::is_moving);
    // An agent that has arrived at a fixed goal stays where it had to stop.
    let is_settled = post.is_full && !post.is_booked() && pilot.may_stop_on(pilot.mover().point);
    if pilot.ground.journey.phase == Phase::Arrived && !is_following && is_settled {
        return Closing::Underway;
    }
    pilot.ground.set_barrier(None);
    let hold = post.keep(pilot, site, suits);
    if hold == Hold::None || (post.is_spare && is_following) {
        pilot.look_again_in(RETRY);
    }
    match hold {
        Hold::None => Closing::Placeless(site.key),
        Hold::OnItsWay => Closing::Underway,
        Hold::Resting => Closing::There { has_caught_up },
    }
}

/// Whether a route has only a few plain steps left, to an end on which the agent is to stay.
#[inline]
fn is_near_end(ground: &Ground, route: &Route, path: &Path) -> bool {
    let grid = ground.graph.grid();
    let is_last_leg = || ground.task.order.as_ref().is_some_and(|it| !it.goes_on());
    path.steps() <= NEAR_END
        && matches!(ground.journey.phase, Phase::Moving | Phase::Arrived)
        && matches!(route.query.method, Method::Search(_))
        && route.beyond.is_empty()
        && route.shortfall.is_none()
        && is_last_leg()
        && (path.edges(grid)).all(|edge| edge.is_some_and(|it| super::marks::is_plain(grid, it)))
}

/// Whether the route has a choice of end tiles. With only one end tile, late agents just gather around it.
#[inline]
fn has_several_ends(route: &Route) -> bool {
    let query = &route.query;
    query.goal.near != Near::On || query.anchor.is_some() || query.goal.terms.forbid_stops()
}

/// The rings round a target that is a point or a disc. `None` for any other.
#[inline]
fn rings(pilot: &Pilot, order: &Order, target: &Target) -> Option<Site> {
    let (entity, query) = (order.aim.entity()?, pilot.ground.task.query.as_deref()?);
    let options = &order.options;
    let is_wide = options.in_sight.is_none() && query.goal.targets.len() != 1;
    if query.map != pilot.ground.graph.map || is_wide || !target.point.is_finite() {
        return None;
    }
    let radius = pilot.mover().disc.radius;
    let touching = target.radius + radius * f32::from(target.radius > 0.0);
    let is_out_of_reach =
        || target.velocity.length() < SLOW && !fits(pilot.terrain().grid, target.point, radius);
    let (best, slack) = match (options.reach, options.in_sight, options.goal.near) {
        (_, Some(_), _) if target.is_obstacle => return None,
        (Some(gap), ..) => {
            let inset = MARGIN.min(gap / 2.0);
            (target.radius + radius + gap - inset, inset.max(0.01))
        }
        (_, Some([0, most]), _) => (touching.max(most as f32 - MARGIN), CHASE_SLACK),
        (_, Some(_), _) => return None,
        // The disc goes to the end of its route, which is the closest that it can get to a point beside a wall.
        (.., Near::On) if touching == 0.0 && is_out_of_reach() => return None,
        (.., Near::On) => (touching * (1.0 + MARGIN), CHASE_SLACK),
        (.., Near::Beside) => ((touching + 0.1).max(1.0 - MARGIN), CHASE_SLACK),
        (.., Near::Within(steps)) => (touching.max(steps as f32 - MARGIN), CHASE_SLACK),
    };
    Some(Site {
        key: site_key(entity),
        shape: SiteShape::Rings {
            centre: target.point,
            least: touching,
            best,
            most: best + slack,
        },
    })
}

/// Whether the target is near, and the straight line to it is about as cheap as the route.
fn is_direct(pilot: &Pilot, target: &Target, site: &Site, path: &Path, own: Node) -> bool {
    let Ground {
        graph,
        task,
        journey,
        ..
    } = *pilot.ground;
    let (SiteShape::Rings { best, .. }, Some(order)) = (&site.shape, &task.order) else {
        return false;
    };
    let (point, there) = (pilot.ground.position.point, target.point - graph.middle());
    if there.distance(point) > best + DIRECT_CHASE {
        return false;
    }
    let line =
        |to| crate::steering::line_cost(graph.grid(), (own, point), to, pilot.terrain().terms);
    let Some(cost) = graph.shape().node_under(there).and_then(line) else {
        return false;
    };
    let by_route = match &journey.route {
        Some(route) if journey.phase.is_walking() => route.cost_from(path, None),
        _ => 0,
    };
    let own_rate = graph.grid().cell(own).cost.get().unwrap_or(1.0);
    cost <= cost_to_f64(by_route) as f32 + own_rate * (1.5 * best + 3.0)
        && (order.options.in_sight.is_none() || sees(pilot, order, pilot.mover().point, target))
}

/// Whether the target can be seen from a spot or, for an order that does not ask for sight, walked to in a straight line.
fn sees(pilot: &Pilot, order: &Order, spot: Vec2, target: &Target) -> bool {
    if order.options.in_sight.is_none() {
        return pilot.line_cost(spot, target.point).is_some();
    }
    let graph = pilot.ground.graph;
    let tile = |point| {
        graph
            .grid()
            .layout()
            .tile_under(point, graph.shape().origin())
    };
    (target.is_flying && order.options.reach.is_some())
        || graph.sight().sees(tile(spot), tile(target.point))
}

/// Follows a target that is on the move.
fn follow(pilot: &mut Pilot, target: &Target, site: &Site) -> Closing {
    let SiteShape::Rings { best, most, .. } = site.shape else {
        return Closing::NotYet;
    };
    pilot.ground.set_barrier(None);
    pilot.set_errand(Errand {
        site: site.key,
        standing: Standing::Closing,
    });
    let point = pilot.mover().point;
    let (distance, bearing) = (point.distance(target.point), site.bearing(point));
    if (pilot.bypass.end(Purpose::Target)).is_none_or(|end| end.distance(target.point) > most + 1.0)
    {
        pilot.bypass.forget();
    }
    let lead = Lead {
        point: target.point,
        beyond: 0.0,
        stop: Stop::Behind(best, target.velocity),
    };
    let is_straight = distance <= best || pilot.is_clear(target.point + bearing * best);
    pilot.go(lead, is_straight, |pilot| {
        let spots = site.spots(pilot.mover().disc.radius, bearing).into_iter();
        let even = spots.filter(|it| it.1 == 0.0).take(MAX_TILES);
        even.map(Exit::from).collect()
    });
    if pilot.bypass.is_shut_out && pilot.ground.journey.phase.is_walking() {
        return Closing::NotYet;
    }
    // A chaser that keeps pace with a walking target has caught it up.
    if distance < most.min(best + 0.1) {
        Closing::There {
            has_caught_up: true,
        }
    } else {
        Closing::Underway
    }
}

/// The site that a route's possible ends make.
fn tiles(pilot: &mut Pilot, order: &Order, route: &Route, target: &Target) -> Site {
    let (graph, world) = (pilot.ground.graph, pilot.ground.world);
    let (shape, query) = (graph.shape(), route.query_for_target());
    let mut tiles = query.goal.tiles(graph.grid()).unwrap_or_default();
    pilot.spend(tiles.len());
    tiles.retain(|&tile| graph.grid().is_open(tile));
    tiles.sort_by_cached_key(|&it| {
        shape
            .layout()
            .length_squared(shape.shortest_line(route.end.tile, it))
    });
    tiles.truncate(MAX_TILES);
    let mut points = Vec::from_iter(tiles.iter().map(|&it| shape.centre_of(it) + graph.middle()));
    if order.options.ends_on_target()
        && order.aim.point(graph.geometry.projection).is_some()
        && target.point.is_finite()
    {
        points = vec![target.point];
    }
    let building = order.aim.entity().and_then(|it| world.obstacle(it));
    let outline = order
        .options
        .reach
        .zip(building)
        .map(|(gap, (_, building))| Outline {
            layout: shape.layout(),
            tiles: building
                .tiles
                .iter()
                .map(|&it| shape.centre_of(it))
                .collect(),
            most: pilot.mover().disc.radius + gap.max(0.01),
        });
    if let Some((outline, gap)) = outline.as_ref().zip(order.options.reach) {
        let distance = pilot.mover().disc.radius + gap - MARGIN.min(gap / 2.0);
        for point in &mut points {
            let wall = outline.nearest(*point);
            *point = wall + (*point - wall).clamp_length_max(distance);
        }
    }
    let first = query.anchor.or(query.goal.targets.first().copied());
    Site {
        key: order.aim.entity().map_or_else(|| site_key(first), site_key),
        shape: SiteShape::Points { points, outline },
    }
}
