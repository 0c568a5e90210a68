//! What an agent asks of the planner, and the possible outcomes.

use std::sync::Arc;

use super::{Origin, Progress, Query, Terrain, Way};
use crate::grid::{Cost, Pos, TileCost};
use crate::search::{Atlas, Near};
use crate::world::{Id, NavError, Place, ProfileId, World};

/// What a request costs beyond the tiles that it visits.
pub(crate) const WORK_PER_REQUEST: u64 = 16;

/// The extra cost of a request that needs a survey. Most of it goes on allocating memory and filling the cache.
const WORK_PER_SURVEY: u64 = 96;

/// With many targets, only this many are used to estimate the distance to the nearest.
const FIRST_TARGETS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The agent's entity, which it never chooses as its target.
    pub asker: Id,
    pub origin: Origin,
    pub profile: ProfileId<'static>,
    pub query: Arc<Query>,
    /// For a shortcut: the cost from the origin that a route must stay under.
    pub to_beat: Option<Cost>,
    /// The agent's speed, if its route was spoilt by a tile that keeps opening and closing, and it should now avoid all such
    /// tiles.
    pub wary_at: Option<f32>,
    /// The tiles of other agents that stand in this agent's way. The route goes round them if there is another way.
    pub obstructions: Vec<Pos>,
    /// Whether the rest of a group asks the same, so that a route that is nearly cheapest will do at first.
    pub is_in_group: bool,
    /// Whether the agent claims the target that its route leads to.
    pub claims: bool,
    /// Where the agent is on a path that has been given.
    pub progress: Progress,
    /// The request's number in the queue.
    pub ticket: u64,
}

impl Request {
    /// The map that the agent is on.
    pub(super) fn terrain<'a>(&'a self, world: &'a World) -> Result<Terrain<'a>, NavError> {
        let graph = world.placed(self.origin.map, &self.profile)?;
        Ok(Terrain {
            world,
            graph,
            profile: &self.profile,
        })
    }

    /// An estimate of the least work that could answer the request. A search visits at least each tile of its path.
    pub fn least_work(&self, world: &World) -> u64 {
        self.setup_work(world) + self.least_steps(world)
    }

    /// For a goal on another map: about how many steps lead there, by the landmarks.
    fn steps_over_links(&self, world: &World) -> Option<u64> {
        let terrain = self.terrain(world).ok()?;
        let from = terrain
            .graph
            .vertex(terrain.graph.shape().node_under(self.origin.point)?);
        let to = terrain.vertex(Place {
            map: self.query.map,
            tile: *self.query.goal.targets.first()?,
        })?;
        let rate = terrain
            .graph
            .grid()
            .cell(from.node)
            .cost
            .units()
            .max(TileCost::ONE.units());
        Some(terrain.lower_bound(from, to)? / rate)
    }

    /// The steps to the nearest end if the map were all open, or zero if that is not known.
    pub fn least_steps(&self, world: &World) -> u64 {
        if self.query.map != self.origin.map {
            return self.steps_over_links(world).unwrap_or(0);
        }
        let steps = || {
            let shape = world.graph(self.origin.map, &self.profile).ok()?.shape();
            let from = shape.pos(shape.node_under(self.origin.point)?);
            let targets = self.query.goal.targets.iter().take(FIRST_TARGETS);
            let lines = targets.map(|&to| shape.shortest_line(from, to).abs().max_element());
            lines.min()
        };
        let reach = match self.query.goal.near {
            Near::Within(steps) => steps,
            _ => 0,
        };
        u64::from(steps().unwrap_or(0).unsigned_abs().saturating_sub(reach))
    }

    /// The work of setting up the request's search, which cannot pause.
    pub fn setup_work(&self, world: &World) -> u64 {
        let graph = world.graph(self.query.map, &self.profile);
        let survey = self.query.among.as_ref().map_or(0, |_| WORK_PER_SURVEY);
        WORK_PER_REQUEST + survey + graph.map_or(0, |it| self.query.setup_work(it))
    }
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Found(Box<Way>),
    /// There is no shortcut.
    NoBetter,
    Failed(NavError),
    /// The search found nothing, but asking again may succeed, because the map was edited or the query has changed. If there is
    /// a reason, the agent fails with that reason in the meantime.
    Unsure(Option<NavError>),
}
