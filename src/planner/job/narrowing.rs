//! The stage of a job in which a survey picks the targets to search for.

use std::sync::Arc;

use super::round::{Inputs, Scratch};
use crate::planner::survey::Scope;
use crate::planner::{Query, Request};
use crate::search::NoPath;
use crate::world::NavError;

#[derive(Debug, Default)]
pub(super) enum Narrowing {
    /// A query that lists its targets needs no survey, and stays at this stage.
    #[default]
    NotBegun,
    Surveying,
    Done {
        query: Arc<Query>,
        /// Whether the survey itself reached the query's target, in which case the search should reach it too.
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

    /// Continues the survey that `query` needs, and subtracts the work from `budget`. Returns false if the budget runs out
    /// first.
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
