//! Adapting a query to the size of a large round agent.

use crate::grid::Pos;
use crate::planner::{Asker, Fields, Method, Order, Pursuit, Query};
use crate::search::{Algorithm, Goal, Near};
use crate::world::GraphView;

pub(super) fn fit(query: &mut Query, order: &Order, asker: Asker, fields: &Fields) {
    let (graph, grid) = (asker.graph, asker.graph.grid());
    let span = grid.footprint().span() as u32;
    let is_open = |&tile: &Pos| grid.is_open(tile);
    if let Method::Field {
        field, flee: false, ..
    } = query.method
    {
        // A field may lead through gaps that the disc does not fit, so it searches for the field's goal.
        let base = |it: GraphView| (it.map, it.owner.spec.profiles[it.profile].base);
        if let Ok(view) = fields.get(field, asker.world)
            && view.graph.profile != graph.profile
            && base(view.graph) == base(graph)
            && !view.field.has_several_goals()
        {
            query.method = Method::Search(Algorithm::Auto);
            query.goal = Goal {
                limit: query.goal.limit,
                ..view.field.goal().clone()
            };
            query.has_choice = query.goal.targets.len() > 1;
            if span > 1 && query.goal.near == Near::On {
                query.goal.near = Near::Within(0);
            }
        }
    } else if span > 1
        && query.map == graph.map
        && order.options.ends_on_target()
        && !query.goal.targets.iter().any(is_open)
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
                .is_ok_and(|ends| ends.iter().any(is_open))
        }) {
            *query = looser;
        }
    }
}
