//! What the size of a round agent means for its queries, and for where it can start from.

use super::pilot::Pilot;
use crate::places::Rings;
use crate::planner::{Among, Asker, Fields, Method, Order, Pursuit, Query};
use crate::search::{Algorithm, Goal, Near};
use crate::steering::{Lead, Stop};

pub(super) fn fit(query: &mut Query, order: &Order, asker: Asker, fields: &Fields) {
    let (graph, grid) = (asker.graph, asker.graph.grid());
    let span = grid.footprint().span() as u32;
    if let Method::Field {
        field, flee: false, ..
    } = query.method
    {
        // A field may lead through gaps that the disc does not fit, so it searches for the field's goal.
        if let Ok(view) = fields.get(field, asker.world)
            && let Ok(own) = view.terrain.graph_of(graph.map)
            && view.terrain.may_lead_to(graph.map)
            && own.profile != graph.profile
            && own.base() == graph.base()
            && view.field.goals.are_one_choice()
        {
            let part = |map, goal: &Goal| {
                let near = if span > 1 && goal.near == Near::On {
                    Near::Within(0)
                } else {
                    goal.near
                };
                Ok(Query {
                    map,
                    method: Method::Search(Algorithm::Auto),
                    has_choice: goal.targets.len() > 1,
                    goal: Goal {
                        limit: view.limit_for(query.goal.limit),
                        near,
                        ..goal.clone()
                    },
                    ..query.clone()
                })
            };
            if let Ok(search) =
                Query::join(view.field.goals.all.iter().map(|it| part(it.map, &it.goal)))
            {
                *query = search;
            }
        }
    } else if let Some(among) = &query.among {
        // The disc may not fit on an entity's own tile, so it chooses the nearest entity whose tile it can cover.
        if span > 1 && *among != Among::Fog && order.options.ends_on_target() {
            query.goal.near = Near::Within(0);
        }
    } else if span > 1
        && let Ok(grid) = asker.graph_of(Some(query.map)).map(|it| it.grid())
        && order.options.ends_on_target()
        && !query.goal.targets.iter().any(|&it| grid.is_open(it))
    {
        // Beside a wall the disc can only cover its goal. An entity that it chases may even be in a nook.
        let reach = if order.aim.entity().is_some() {
            span
        } else {
            0
        };
        let mut order = order.clone();
        let mut looser = (0..=reach).filter_map(|steps| {
            order.options.goal.near = Near::Within(steps);
            order.resolve(asker).ok()
        });
        if let Some(looser) = looser.find(|it| {
            it.goal
                .tiles(grid)
                .is_ok_and(|ends| ends.iter().any(|&it| grid.is_open(it)))
        }) {
            *query = looser;
        }
    }
}

/// Leads a failed agent from a tile where it does not fit to the nearest tile where it does. Returns whether the agent is on a
/// tile where it does not fit.
pub(super) fn leave_tight_spot(pilot: &mut Pilot) -> bool {
    /// How many tiles round the agent are looked at, and after how many seconds the agent looks again.
    const MAX_TILES: usize = 256;
    const RETRY: f64 = 0.1;
    let (graph, narrow, point) = (
        pilot.ground.graph,
        pilot.terrain().grid,
        pilot.mover().point,
    );
    let (shape, fits) = (graph.shape(), |node| graph.grid().cell(node).is_open());
    pilot.stand();
    let Some(under) = shape.node_under(point) else {
        return false;
    };
    if shape
        .node_under(pilot.ground.position.point)
        .is_some_and(fits)
    {
        return false;
    }
    // A mover that has been built over gets out by itself.
    let mut rings = Rings::new([under]);
    let steps = |node| {
        narrow
            .edges_from(node)
            .filter(|it| it.dir.is_some())
            .map(|it| it.to)
    };
    let around = (0..MAX_TILES).map_while(|nth| rings.get(nth, steps));
    let mut ways_out = around
        .filter(|it| fits(it.0))
        .map(|it| shape.centre(it.0) + graph.middle());
    if let Some(out) = ways_out.find(|&it| pilot.line_cost(point, it).is_some()) {
        pilot.head_for(Lead {
            point: out,
            beyond: 0.0,
            stop: Stop::Wait,
        });
    } else if pilot.mover().velocity != glam::Vec2::ZERO {
        pilot.look_again_in(RETRY);
    }
    true
}
