//! One entity, wherever it goes.

use super::{Pursuit, Tracking};
use crate::planner::{Asker, Options, Query, User};
use crate::world::{Id, NavError};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chase(pub Id);

impl Pursuit for Chase {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let (graph, tiles) = asker.tiles_of(self.0, options)?;
        let mut query = options
            .query(options.map.unwrap_or(asker.graph.map), &tiles)
            .moved_to(graph.map);
        query.has_choice = false;
        query.keep_off(graph, &tiles);
        if options.in_sight.is_some_and(|[least, _]| least > 0) {
            // The agent does not walk through a target that it is to keep its distance from.
            query.goal.terms = std::mem::take(&mut query.goal.terms).blocked(tiles);
        }
        Ok(query)
    }

    fn user(&self) -> User {
        User::Entity
    }

    fn tracking(&self) -> Tracking {
        Tracking::Entity
    }

    fn entity(&self) -> Option<Id> {
        Some(self.0)
    }
}
