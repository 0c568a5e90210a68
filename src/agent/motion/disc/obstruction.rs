//! Getting an agent back onto its route past standers, and what it does when no detour leads there.

use glam::{Vec2, ivec2};

use super::marks::{Mark, STEPS_IN_SIGHT, marks};
use super::pilot::{Exit, Pilot, Purpose};
use crate::agent::journey::Phase;
use crate::grid::Pos;
use crate::planner::{Method, Route};
use crate::steering::{Lead, Stop, fits};
use crate::world::Path;

/// A detour rejoins the route within this many steps.
const MAX_REJOIN: usize = 3 * STEPS_IN_SIGHT;

/// If standers cover the goal, a detour may end this many tiles from it. The agent goes `SHORT_PRICE` steps further to
/// end one step nearer.
const MAX_SHORT: i32 = 6;
const SHORT_PRICE: f32 = 4.0;

/// A new route avoids the standers within `ROUTE_RANGE` steps, and at most `MAX_TILES` of their tiles.
const ROUTE_RANGE: f32 = 96.0;
const MAX_TILES: usize = 2048;

/// In seconds: the shortest time between requests for such a route, and how long later routes keep avoiding the same tiles.
const ASKS_EVERY: f64 = 3.0;
pub(super) const MEMORY: f64 = 10.0;

/// How many steps of its path an agent asks tile bodies to clear.
const CLEARED_STEPS: usize = 4;

/// The points of a path at which a detour may end, for an agent that cannot go straight to `lead`.
pub(super) fn exits(pilot: &Pilot, path: &Path, lead: Lead, may_fall_short: bool) -> Vec<Exit> {
    let (graph, standers) = (pilot.ground.graph, pilot.standers());
    let mut marks = marks(path, graph.grid(), MAX_REJOIN);
    let is_to_end = marks.len() > path.steps();
    if let (Stop::At(goal), true, Some(last)) = (lead.stop, is_to_end, marks.last_mut()) {
        last.point = goal - graph.middle();
    }
    let last = marks[marks.len() - 1];
    let exit = |(nth, mark): (usize, &Mark)| Exit {
        point: mark.point + graph.middle(),
        price: last.cost - mark.cost,
        beyond: if nth == path.steps() {
            0.0
        } else {
            path.length_after(graph.grid(), nth).max(0.1)
        },
        purpose: Purpose::Route,
    };
    let far = marks
        .iter()
        .enumerate()
        .skip(STEPS_IN_SIGHT.min(marks.len() - 1));
    let exits = Vec::from_iter(far.map(exit).filter(|it| standers.is_free(it.point)));
    if !(exits.is_empty() && is_to_end && may_fall_short) {
        return exits;
    }
    let (goal, grid, radius) = (
        last.point + graph.middle(),
        pilot.terrain().grid,
        pilot.mover().disc.radius,
    );
    let span = -2 * MAX_SHORT..=2 * MAX_SHORT;
    let square = span
        .clone()
        .flat_map(|y| span.clone().map(move |x| ivec2(x, y)));
    let mut around = Vec::from_iter(square);
    around.sort_by_key(|it| it.length_squared());
    let around = around.into_iter().map(|by| goal + by.as_vec2() / 2.0);
    let has_room = |&it: &Vec2| {
        standers.is_free(it) && fits(grid, it, radius) && pilot.line_cost(it, goal).is_some()
    };
    let short = around.filter(has_room).take(64).map(|point| Exit {
        point,
        price: SHORT_PRICE * point.distance(goal),
        beyond: 0.0,
        purpose: Purpose::Substitute,
    });
    short.collect()
}

/// For an agent that is shut out: asks the tile bodies on the next steps of its path to make way.
pub(super) fn ask_bodies(pilot: &mut Pilot, path: &Path) {
    let (grid, profile) = (pilot.terrain().grid, pilot.mover().profile());
    let ground = &mut *pilot.ground;
    let Some(on_map) = ground.shared.crowds.0.get_mut(&ground.graph.map) else {
        return;
    };
    let behind = path.previous().map(|it| it.0);
    let nodes = behind
        .into_iter()
        .chain([path.at])
        .chain(path.ahead().take(CLEARED_STEPS));
    let tiles = Vec::from_iter(nodes.map(|it| grid.shape().pos(it)));
    let agent = (ground.signals.id, ground.signals.name);
    on_map.clear_way(
        agent,
        (grid, profile),
        &tiles,
        (ground.speed, ground.shared.clock.now),
    );
}

/// For an agent that is shut out: lists the tiles that standers occupy. Returns whether the agent should ask for a route around
/// those tiles.
pub(super) fn list_tiles(pilot: &mut Pilot, route: &Route) -> bool {
    let is_due =
        pilot.bypass.obstructions.is_empty() || pilot.now() >= pilot.bypass.listed_at + ASKS_EVERY;
    let can_ask = pilot.ground.journey.phase == Phase::Moving
        && matches!(route.query.method, Method::Search(_));
    if !(is_due && can_ask && pilot.may_search()) {
        return false;
    }
    let (shape, own) = (pilot.ground.graph.shape(), pilot.mover());
    let (layout, mut tiles) = (shape.layout(), Vec::<Pos>::new());
    pilot
        .standers()
        .all_near(own.point, ROUTE_RANGE, |centre, radius| {
            // List the tile under the stander, and the tiles that are too close to the stander for the agent to fit.
            let (under, reach) = (
                layout.tile_under(centre, shape.origin()),
                radius + own.disc.radius,
            );
            let rings = reach.ceil() as i32;
            let around = (-rings..=rings).flat_map(|v| (-rings..=rings).map(move |u| ivec2(u, v)));
            let around = around.filter_map(|by| shape.shift(under, by));
            tiles.extend(
                around.filter(|&it| it == under || shape.centre_of(it).distance(centre) < reach),
            );
            tiles.len() < MAX_TILES
        });
    let here = layout.tile_under(own.point, shape.origin());
    tiles.retain(|&it| it != here);
    tiles.sort_unstable();
    tiles.dedup();
    pilot.spend(tiles.len());
    pilot.bypass.listed_at = pilot.now();
    std::mem::replace(&mut pilot.bypass.obstructions, tiles) != pilot.bypass.obstructions
}
