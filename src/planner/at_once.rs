//! The questions that are answered at once, over all the linked maps.

use super::survey::{Scope, Survey};
use super::targets::Indexes;
use super::{Among, Asker, IndexKey, Method, Options, Pool, Query, Rival, RouteSearch, Terrain};
use crate::grid::{Node, Pos};
use crate::search::{Atlas, NoPath, Searcher};
use crate::world::{NavError, Place};

/// Narrows a query that is [`Among`] many targets to the targets that can be the nearest to a cell of the asker's map. It uses
/// the same survey as an agent, and takes as little work.
pub(crate) fn narrow_at_once(
    query: &Query,
    (asker, start): (Asker, Node),
    survey: &mut Survey,
) -> Result<Query, NavError> {
    let Asker {
        world,
        targets,
        host,
        ..
    } = asker;
    let (terrain, key) = (asker.terrain(), IndexKey::of(world, query.map));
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
    // The moves of an entity with no tag are not tracked, so a list is indexed again for each question.
    let indexes = match pool {
        Pool::Tagged(_) => &mut *targets.asked(),
        Pool::Listed(_) => &mut Indexes::default(),
    };
    indexes.file((pool, &targets.tags), key, (world, host), u64::MAX);
    loop {
        let narrowed = narrow(indexes)?;
        // `count` corrects every misfiled entry, whereas `any` would stop at the first.
        let is_misfiled = |it: &&Rival| !indexes.confirm(it.id, key, world, host);
        if narrowed
            .parts()
            .flat_map(|it| &it.rivals)
            .filter(is_misfiled)
            .count()
            == 0
        {
            return Ok(narrowed);
        }
    }
}

/// Whether any route leads from a tile of the terrain's map to a place. It searches only if the regions cannot tell.
pub(crate) fn reaches(terrain: Terrain, from: Pos, to: Place, searcher: &mut Searcher) -> bool {
    let (graph, from) = (
        terrain.graph,
        Place {
            map: terrain.graph.map,
            tile: from,
        },
    );
    if to.map == graph.map && !terrain.is_linked() {
        return searcher.reaches(graph.navigator, from.tile, to.tile);
    }
    let Some((start, end)) = terrain.vertex(from).zip(terrain.vertex(to)) else {
        return false;
    };
    if to.map == graph.map && graph.navigator.look_up_reach(from.tile, to.tile) == Some(true) {
        return true;
    }
    terrain.look_up_reach(start, end).unwrap_or_else(|| {
        RouteSearch::new(from)
            .finish(
                terrain,
                &Options::default().query(to.map, &[to.tile]),
                searcher,
            )
            .is_ok()
    })
}

/// Every tile that would leave no route for one of the `legs` if that tile alone were blocked. Each leg starts where the
/// previous leg ended. The result is grouped by map, and sorted within each map.
pub(crate) fn seals(
    terrain: Terrain,
    from: Pos,
    legs: impl Iterator<Item = Query>,
    searcher: &mut Searcher,
) -> Result<Vec<Place>, NavError> {
    let (mut seals, mut start) = (
        Vec::new(),
        Place {
            map: terrain.graph.map,
            tile: from,
        },
    );
    for mut query in legs {
        if !matches!(query.method, Method::Search(_)) {
            return Err(NavError::WrongField);
        }
        query.goal.limit = None;
        query.goal.or_closest = false;
        let found = RouteSearch::new(start).finish(terrain, &query, searcher)?;
        let has_route = |searcher: &mut Searcher, blocked: Place| {
            let mut query = query.clone();
            query.block(blocked.map, vec![blocked.tile]);
            RouteSearch::new(start)
                .finish(terrain, &query, searcher)
                .is_ok()
        };
        seals.extend(searcher.seals_along(
            &terrain,
            &query,
            &Vec::from_iter(found.places()),
            has_route,
        )?);
        start = found.end();
    }
    let maps = Vec::from_iter(terrain.graphs().map(|it| it.map));
    seals.sort_by_cached_key(|it| (maps.iter().position(|&map| map == it.map), it.tile));
    seals.dedup();
    Ok(seals)
}

/// Gives each of `starts` its own end of a query, as [`Searcher::spread`] does.
pub(crate) fn spread(
    terrain: Terrain,
    starts: &[Place],
    query: &Query,
    searcher: &mut Searcher,
) -> Result<Vec<Option<Place>>, NavError> {
    let graph = terrain.graph_of(query.map)?;
    if graph.owner.is_linked() || starts.iter().any(|it| it.map != graph.map) {
        query.goal.check(graph.grid())?;
        return Ok(searcher.spread_over(&terrain.on(query.map)?, starts, query)?);
    }
    let tiles = searcher.spread(
        graph.navigator,
        &Vec::from_iter(starts.iter().map(|it| it.tile)),
        &query.goal,
    )?;
    Ok(tiles
        .into_iter()
        .map(|it| {
            Some(Place {
                map: graph.map,
                tile: it?,
            })
        })
        .collect())
}
