//! What an agent does while it has yet to choose one of many targets.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::journey::Phase;
use super::replan::Reason;
use super::shared::Context;
use super::state::Agent;
use super::task::Look;
use crate::grid::Revision;
use crate::planner::{Among, Host, IndexKey, MAX_NEWS, Outcome, Query, Targets};
use crate::world::NavError;

/// An agent that can reach none of its targets checks for changes to them after this many frames. No player notices the delay.
const NEWS_INTERVAL: u32 = 16;
/// Reading this many changes to targets is one unit of work.
const NEWS_PER_UNIT: u64 = 8;

/// A snapshot of the state that a query's answer depends on.
fn look(query: &Query, cx: &Context) -> Look {
    let own = cx.world.map(query.map).ok();
    let others = cx
        .world
        .linked_maps()
        .iter()
        .filter(|_| own.is_some_and(|it| it.is_linked()));
    let maps = own
        .into_iter()
        .chain(others.filter_map(|&it| cx.world.map(it).ok()));
    let hash = |hasher: u64, revision: Revision| FxBuildHasher.hash_one((hasher, revision));
    Look {
        frame: cx.shared.clock.frame,
        news: cx.shared.targets.indexes.news.count(),
        view: match query.among {
            Some(Among::Fog) => maps.map(|it| it.fogs_fallen).fold(0, hash),
            Some(Among::Entities {
                firing: Some(_), ..
            }) => maps.map(|it| it.sights_revision).fold(0, hash),
            _ => 0,
        },
    }
}

/// Keeps the index of a choosing agent's targets up to date, for about `budget` units of work. If the agent can reach no
/// target, it asks again when that may have changed. Returns the work done, and whether the query can be answered yet.
pub(super) fn watch(
    agent: &mut Agent,
    is_new: bool,
    (host, budget): (&dyn Host, u64),
    cx: &mut Context,
) -> (u64, bool) {
    let Some(query) = agent.task.query.clone().filter(|it| it.among.is_some()) else {
        return (0, true);
    };
    let (key, mut work, mut is_ready) = (IndexKey::of(cx.world, query.map), 0, true);
    if let Some(Among::Entities { pool, .. }) = &query.among {
        let Targets { tags, indexes, .. } = &mut cx.shared.targets;
        work += indexes.file((pool, tags), key, (cx.world, host), budget);
        is_ready = indexes.get(pool, key).is_some();
    }
    let (then, phase) = (agent.task.last_look, agent.journey.phase);
    if is_new {
        agent.task.last_look = look(&query, cx);
    }
    let is_partial = agent
        .journey
        .current_route()
        .is_some_and(|it| it.shortfall.is_some());
    let is_due =
        !is_new && is_ready && cx.shared.clock.frame.wrapping_sub(then.frame) >= NEWS_INTERVAL;
    if !(is_due && (is_partial || matches!(phase, Phase::Failed(_))))
        || cx.shared.queue.has(agent.signals.id)
        || work >= budget
    {
        return (work, is_ready);
    }
    let now = look(&query, cx);
    agent.task.last_look = now;
    let mut has_news = now.view != then.view;
    if let Some(Among::Entities { pool, claims, .. }) = &query.among {
        has_news |= (cx.shared.targets).has_news((pool, key), *claims, then.news);
        work += (now.news - then.news).min(MAX_NEWS as u64) / NEWS_PER_UNIT;
    }
    match phase {
        _ if !has_news => {}
        // A change to unreachable targets seldom helps, so other requests go first.
        Phase::Failed(NavError::NoPath(_)) => agent.react(Reason::MapOpened, cx.shared),
        _ => agent.react(Reason::TargetMoved, cx.shared),
    }
    (work, is_ready)
}

/// Drops a route to an entity that has moved, been despawned or lost its tag since it was indexed. The agent then asks again.
pub(super) fn confirm(agent: &Agent, outcome: &mut Outcome, host: &dyn Host, cx: &mut Context) {
    let targets = &mut cx.shared.targets;
    if let Outcome::Found(way) = outcome
        && way.route.shortfall.is_none()
        && let Some(rival) = way.route.query.rival(way.route.target)
        && let Some(query) = &agent.task.query
        && let Some(Among::Entities { pool, .. }) = &query.among
    {
        let is_member = targets.tags.members(pool).rank(rival.id).is_some();
        if !(is_member
            && targets
                .indexes
                .confirm(rival.id, IndexKey::of(cx.world, query.map), cx.world, host))
        {
            *outcome = Outcome::Unsure(None);
        }
    }
}
