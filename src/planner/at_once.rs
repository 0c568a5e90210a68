//! Surveying for a question that is answered at once, so that it chooses as an agent does, for as little work.

use super::survey::{Scope, Survey};
use super::targets::Indexes;
use super::{Among, Asker, Pool, Query, Rival, Terrain};
use crate::grid::Node;
use crate::search::NoPath;
use crate::world::NavError;

/// Narrows a query that is [`Among`] many targets to those that can be the nearest to a cell of the asker's map.
pub(crate) fn narrow_at_once(
    query: &Query,
    (asker, start): (Asker, Node),
    survey: &mut Survey,
) -> Result<Query, NavError> {
    let Asker {
        world,
        targets,
        host,
        graph,
        profile,
    } = asker;
    let terrain = Terrain {
        world,
        graph,
        profile,
    };
    let graph = terrain.on(query.map)?.graph;
    let mut narrow = |indexes: &Indexes| {
        let scope = Scope {
            terrain,
            graph,
            query,
            asker: None,
            targets,
            indexes,
        };
        survey.begin(scope, start, &[])?;
        let narrowed = survey.resume(scope, &mut { u64::MAX })?;
        narrowed.ok_or(NavError::from(NoPath::Unreachable))
    };
    let Some(Among::Entities { pool, .. }) = &query.among else {
        let narrowed = narrow(&Indexes::default())?;
        let has_frontier = !narrowed.goal.targets.is_empty();
        return has_frontier
            .then_some(narrowed)
            .ok_or(NoPath::NoGoal.into());
    };
    // Nothing follows the moves of an entity that has no tag, so a list is filed anew for each question.
    let indexes = match pool {
        Pool::Tagged(_) => &mut *targets.asked(),
        Pool::Listed(_) => &mut Indexes::default(),
    };
    indexes.file((pool, &targets.tags), query.map, (world, host), u64::MAX);
    loop {
        let narrowed = narrow(indexes)?;
        // `count` corrects every such entry, where `any` would stop at the first.
        let is_misfiled = |it: &&Rival| !indexes.confirm(it.id, query.map, world, host);
        if narrowed.rivals.iter().filter(is_misfiled).count() == 0 {
            return Ok(narrowed);
        }
    }
}
