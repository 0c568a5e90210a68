//! Where a game wants something to go, and how that becomes a question about tiles.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::aim::{Aim, Explore, Pursuit, Tracking};
use super::targets::WORK_TO_LOCATE;
use super::{Among, Asker, OptionSet, Options, Query};
use crate::world::{Id, NavError};

#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct Order {
    pub aim: Aim,
    /// Only the options that the aim can use.
    pub options: Options,
    /// All the options that the game has set, for warnings.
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

    /// Whether the order's end can move, so that arriving does not complete the order.
    pub fn is_moving(&self) -> bool {
        self.aim.tracking() != Tracking::Fixed || self.options.in_sight.is_some()
    }

    /// Whether the end of the current leg is only a point to pass through.
    #[inline]
    pub fn goes_on(&self) -> bool {
        self.aim.waypoint(1).is_some()
            || (self.options.has_sequel && self.options.ends_on_target() && !self.is_moving())
    }

    /// The query for the current leg, with the default method.
    pub fn resolve(&self, asker: Asker) -> Result<Query, NavError> {
        self.look_at(asker, self.aim.targets(&self.options, asker)?)
    }

    /// The question for an agent to ask. Unlike [`resolve`](Self::resolve), it takes the same time however many
    /// targets there are to choose from.
    pub fn question(&self, asker: Asker) -> Result<Query, NavError> {
        let Some(among) = self.aim.among(&self.options) else {
            return self.resolve(asker);
        };
        if let Some(firing) = self.options.firing(0.5) {
            firing.check()?;
        }
        let graph = asker.graph_of(self.options.map)?;
        Ok(Query {
            is_for_one_map: among == Among::Fog && Explore::keeps_to_map(&self.options),
            among: Some(among),
            ..self.options.query(graph.map, &[])
        })
    }

    /// If the order must end in sight of its targets, turns a query for the targets into a query for the tiles that see them.
    fn look_at(&self, asker: Asker, query: Query) -> Result<Query, NavError> {
        let entity = self.options.reach.and(self.aim.entity());
        let target = entity.and_then(|it| asker.host.locate(it, asker.world));
        // Only a single disc has a radius of its own. The edge of any other target is the edge of its tiles.
        let radius = match &target {
            Some(it) if it.radius > 0.0 && query.goal.targets.len() == 1 => it.radius,
            _ => 0.5,
        };
        let Some(firing) = self.options.firing(radius) else {
            return Ok(query);
        };
        // A flier is in reach over a cliff, although the cliff's own tile cannot be seen from the ground.
        let flier = target.and_then(|it| it.flight(asker.world));
        query.map_parts(|part| {
            let graph = asker.graph_of(Some(part.map))?;
            let seer = flier.filter(|it| it.map == graph.map).unwrap_or(graph);
            part.seen_from((graph, seer.sight()), firing)
        })
    }

    /// Makes the order name the map that it was given on. Call this when the agent is about to leave that map.
    pub fn pin_to(&mut self, map: Id) {
        let is_for_any_map = match self.aim {
            Aim::OnField(_) => true,
            Aim::Explore(_) => !Explore::keeps_to_map(&self.options),
            _ => false,
        };
        if !is_for_any_map {
            self.options.map.get_or_insert(map);
        }
    }

    /// The part of the work of [`resolve`](Self::resolve) that grows with the number of targets. Firing positions are counted
    /// only if `is_cast` is true.
    pub fn lookup_work(&self, asker: Asker, is_cast: bool) -> u64 {
        /// Copying a tile, or looking at it for a firing position, is about this many times as quick as visiting it.
        const TILES_PER_UNIT: u64 = 4;
        let (entities, tiles) = match (self.aim.among(&self.options), &self.aim) {
            (Some(Among::Entities { pool, .. }), _) => (asker.targets.tags.members(&pool).len(), 0),
            (Some(Among::Fog), _) => (
                asker.terrain().graphs().map(|it| it.fog_edge_len()).sum(),
                0,
            ),
            (None, Aim::Tiles(tiles)) => (0, tiles.0.len()),
            (None, _) => (0, 1),
        };
        let mut looked_at = (entities + tiles) as u64;
        if is_cast && let Some(firing) = self.options.firing(0.5) {
            looked_at *= firing.tiles_looked_at();
        }
        entities as u64 * WORK_TO_LOCATE + looked_at / TILES_PER_UNIT
    }

    /// For an order that must end in sight of its targets: a hash of the targets' positions and of what blocks sight round
    /// them.
    pub fn sight_stamp(&self, asker: Asker) -> Option<u64> {
        let [_, most] = self.options.in_sight?;
        let query = self.aim.targets(&self.options, asker).ok()?;
        let mut stamps = Vec::new();
        for Query { map, goal, .. } in query.parts() {
            let graph = asker.graph_of(Some(*map)).ok()?;
            stamps.extend(
                goal.targets
                    .iter()
                    .map(|&tile| (tile, graph.sight_stamp(tile, most.min(255) as u8))),
            );
        }
        Some(FxBuildHasher.hash_one(stamps))
    }
}
