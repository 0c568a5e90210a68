//! The stage of a job in which a survey picks the targets to search for.

use std::sync::Arc;

use super::round::{Inputs, Scratch};
use crate::planner::survey::Scope;
use crate::planner::{Query, Request};
use crate::search::NoPath;
use crate::world::NavError;

#[derive(Debug, Default)]
pub(super) enum Narrowing {
    /// It stays at this stage for a query that lists its targets.
    #[default]
    NotBegun,
    Surveying,
    Done {
        query: Arc<Query>,
        /// Whether the survey has itself come to the query's target, so that the search ought to.
        has_reached: bool,
    },
}

impl Narrowing {
    pub fn query(&self) -> Option<&Arc<Query>> {
        match self {
            Self::Done { query, .. } => Some(query),
            _ => None,
        }
    }

    pub fn has_reached_target(&self) -> bool {
        matches!(
            self,
            Self::Done {
                has_reached: true,
                ..
            }
        )
    }

    /// Goes on with the survey that `query` needs, taking the work from `budget`. Returns false if that runs out first.
    pub fn resume(
        &mut self,
        (request, query): (&Request, &Query),
        inputs: Inputs,
        Scratch { survey, .. }: &mut Scratch,
        budget: &mut u64,
    ) -> Result<bool, NavError> {
        if query.among.is_none() || self.query().is_some() {
            return Ok(true);
        }
        let terrain = request.terrain(inputs.world)?;
        let scope = Scope {
            terrain,
            graph: terrain.on(query.map)?.graph,
            query,
            asker: Some(request.asker),
            targets: inputs.targets,
            indexes: &inputs.targets.indexes,
        };
        if let Self::NotBegun = self {
            let location =
                (request.origin.locate(terrain.graph.grid())).ok_or(NoPath::StartOffMap)?;
            survey.begin(
                scope,
                location.node,
                &request.origin.starts(terrain.graph, location),
            )?;
            *self = Self::Surveying;
        }
        let Some(query) = survey.resume(scope, budget)? else {
            return Ok(false);
        };
        *self = Self::Done {
            query: Arc::new(query),
            has_reached: survey.has_reached_target(),
        };
        Ok(true)
    }
}
