//! Reads the change log for a failed query, to decide whether it is worth asking again.

use super::review::PARTS_PER_UNIT;
use super::survey::around;
use super::{Among, IndexKey, Method, Query, Targets, Terrain};
use crate::grid::Node;
use crate::search::{Atlas, Filter, steps_over};
use crate::world::{Change, Effect};

/// With more changes than this, or more listed targets, they are not looked at one by one.
const MANY_CHANGES: usize = 256;
const MANY_TARGETS: usize = 64;
/// In steps. Looking further than this round each change for a target would take longer than the search.
const MAX_RANGE: u32 = 64;

/// Whether some changes could let a query succeed from the cell `start`, or fail for another reason. Adds the work done, in
/// [parts](PARTS_PER_UNIT), to `parts`.
pub(crate) fn is_worth_retrying(
    query: &Query,
    (terrain, targets): (Terrain, &Targets),
    start: Option<Node>,
    changes: &[Change],
    parts: &mut u64,
) -> bool {
    let graph = terrain.graph;
    let is_own = |it: &Change| {
        terrain
            .graph_of(it.place.map)
            .is_ok_and(|graph| it.concerns(graph.map, graph.profile))
    };
    let mut gains = changes.iter().filter(|it| {
        let may_matter = terrain.may_lead_to(it.place.map) || it.place.map == query.map;
        it.effect != Effect::Dearer && may_matter && is_own(it)
    });
    *parts += 2 + changes.len() as u64 / 16;
    // The regions tell nothing about the way out from under an obstacle.
    let is_searched = matches!(query.method, Method::Search(_));
    let (Some(start), true) = (
        start.filter(|&it| graph.grid().cell(it).is_open()),
        is_searched,
    ) else {
        return gains.next().is_some();
    };
    let goal = &query.goal;
    let limit = Filter::limit_for(goal.limit).unwrap_or(0);
    // With no limit, terms or `or_closest`, a path exists if any end is in the agent's region.
    let is_plain = goal.limit.is_none() && goal.terms.is_empty() && !goal.or_closest;
    gains.enumerate().any(|(nth, change)| {
        if change.effect == Effect::Rebuilt || nth >= MANY_CHANGES {
            return true;
        }
        *parts += PARTS_PER_UNIT / 4;
        let cell = terrain.vertex(change.place);
        match cell.and_then(|it| terrain.lower_bound(graph.vertex(start), it)) {
            None => {
                query.among.is_none() && may_be_an_end(query, (terrain, targets), change, parts)
            }
            Some(least) if least > limit && !goal.terms.allows_one_step() => false,
            Some(_) => {
                !is_plain
                    || change.may_join
                    || may_be_an_end(query, (terrain, targets), change, parts)
            }
        }
    })
}

/// Whether the tile of a change is so near to a target that a path could end on it.
fn may_be_an_end(
    query: &Query,
    (terrain, targets): (Terrain, &Targets),
    change: &Change,
    parts: &mut u64,
) -> bool {
    let Ok(graph) = terrain.graph_of(change.place.map) else {
        return false;
    };
    let (shape, layout, tile) = (graph.shape(), graph.grid().layout(), change.place.tile);
    // A footprint reaches along both axes, which is twice as many steps where there are no diagonals.
    let range = query.end_range(graph) + graph.grid().footprint().span() as u32 - 1;
    let is_near = |&target: &_| steps_over(layout, shape.shortest_line(tile, target)) <= range;
    match &query.among {
        None => query
            .parts()
            .filter(|it| it.map == graph.map)
            .map(|it| &it.goal.targets)
            .any(|it| it.len() > MANY_TARGETS || it.iter().any(is_near)),
        // A tile in the fog is open already.
        Some(Among::Fog) => false,
        Some(Among::Entities { pool, .. }) => {
            let (members, at) = (targets.tags.members(pool), layout.to_lattice(tile));
            let (Some(index), ..=MAX_RANGE) = (
                targets
                    .indexes
                    .get(pool, IndexKey::of(terrain.world, query.map)),
                range,
            ) else {
                return true;
            };
            let is_target = |(tile, id): &_| {
                *parts += PARTS_PER_UNIT / 8;
                is_near(tile) && members.rank(*id).is_some()
            };
            // Count all matches instead of stopping at the first, since the order of the index differs between the peers of a
            // networked game.
            (index
                .between(graph, around(layout, [at, at], range))
                .filter(is_target))
            .count()
                > 0
        }
    }
}
