//! Where a game wants something to go, and how that becomes a question about tiles.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::aim::{Aim, Pursuit, Tracking};
use super::{Asker, OptionSet, Options, Query};
use crate::world::NavError;

#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct Order {
    pub aim: Aim,
    /// Only those that the aim has a use for.
    pub options: Options,
    /// All that the game has set, for warnings.
    pub given: OptionSet,
}

impl Order {
    pub fn new(aim: impl Into<Aim>, mut options: Options) -> Self {
        let aim = aim.into();
        let mut given = options.given();
        given.set(OptionSet::WAYPOINTS, matches!(aim, Aim::Waypoints(_)));
        given.set(OptionSet::EXPLORE, matches!(aim, Aim::Explore(_)));
        options.drop_unused(aim.user());
        Self {
            aim,
            options,
            given,
        }
    }

    /// Whether its end can move, so that arriving does not settle it.
    pub fn is_moving(&self) -> bool {
        self.aim.tracking() != Tracking::Fixed || self.options.in_sight.is_some()
    }

    /// Whether the end of its present leg is only a point to pass.
    #[inline]
    pub fn goes_on(&self) -> bool {
        self.aim.waypoint(1).is_some()
            || (self.options.has_sequel && self.options.ends_on_target() && !self.is_moving())
    }

    /// The question for its present leg, with the default method.
    pub fn resolve(&self, asker: Asker) -> Result<Query, NavError> {
        self.look_at(asker, self.aim.targets(&self.options, asker)?)
    }

    /// Makes a question about its targets into one about the tiles that see them, if the order asks for that.
    pub fn look_at(&self, asker: Asker, query: Query) -> Result<Query, NavError> {
        let Some(range) = self.options.in_sight else {
            return Ok(query);
        };
        let graph = asker.graph_of(Some(query.map))?;
        let Some(gap) = self.options.reach else {
            return query.seen_from((graph, graph.sight()), range, None);
        };
        let target = (self.aim.entity()).and_then(|it| asker.host.locate(it, asker.world));
        // A flier is in reach over a cliff, although the cliff's own tile cannot be seen from the ground.
        let flier = target.as_ref().and_then(|it| it.flight(asker.world));
        let sight = flier
            .filter(|it| it.map == graph.map)
            .unwrap_or(graph)
            .sight();
        // The edge of anything but a lone disc is that of its tiles. The agent's own can get to the edge of its tile.
        let radius = match target {
            Some(it) if it.radius > 0.0 && query.goal.targets.len() == 1 => it.radius,
            _ => 0.5,
        };
        let [least, most] = range;
        let most = most.saturating_add((1.5 * (radius - 0.5)).ceil() as u32);
        query.seen_from((graph, sight), [least, most], Some(gap + radius + 0.5))
    }

    /// For an order to end in sight of its targets: a hash of where those are, and of what stands round them.
    pub fn sight_stamp(&self, asker: Asker) -> Option<u64> {
        let [_, most] = self.options.in_sight?;
        let Query { map, goal, .. } = self.aim.targets(&self.options, asker).ok()?;
        let graph = asker.graph_of(Some(map)).ok()?;
        let stamp = |&tile: &_| (tile, graph.sight_stamp(tile, most.min(255) as u8));
        Some(FxBuildHasher.hash_one(Vec::from_iter(goal.targets.iter().map(stamp))))
    }
}
