//! Firing positions: the tiles that have a target in sight, between a least and a greatest distance.

use super::query::{Firing, Query};
use crate::grid::{Footprint, Pos, Sight};
use crate::search::{Near, NoPath, steps_over};
use crate::world::{GraphView, NavError};

/// The greatest firing distance, in steps. It is limited because all the tiles within it are checked without a pause.
const MAX_DISTANCE: u32 = 128;

impl Firing {
    pub(super) fn check(self) -> Result<(), NavError> {
        let [least, most] = self.steps;
        if least > most || most > MAX_DISTANCE {
            return Err(NavError::BadRange);
        }
        Ok(())
    }

    /// How many tiles are looked at for each tile of a target.
    pub fn tiles_looked_at(self) -> u64 {
        (2 * u64::from(self.steps[1].min(MAX_DISTANCE)) + 1).pow(2)
    }
}

impl Query {
    /// Replaces the query's targets with the tiles from which the targets can be seen. `graph` is the graph of the query's own
    /// map.
    pub(super) fn seen_from(
        mut self,
        (graph, sight): (GraphView, &Sight),
        firing: Firing,
    ) -> Result<Self, NavError> {
        firing.check()?;
        self.goal.check(graph.grid())?;
        let (mut tiles, mut owners, mut first) = (Vec::new(), Vec::new(), 0);
        while first < self.goal.targets.len() {
            let target = self.targets_given(first);
            let positions = firing_positions((graph, sight), target, firing);
            owners.extend(positions.iter().map(|_| self.owner(first)));
            tiles.extend(positions);
            first += target.len();
        }
        if tiles.is_empty() {
            return Err(NoPath::Unreachable.into());
        }
        self.anchor = self.goal.targets.first().copied();
        self.goal.targets = tiles.into();
        self.goal.near = Near::On;
        self.owners = owners.into();
        Ok(self)
    }
}

/// The firing positions for a target that covers these tiles. Distance is measured between the nearest tiles of the target and
/// the agent.
pub(super) fn firing_positions(
    (graph, sight): (GraphView, &Sight),
    target: &[Pos],
    Firing { steps, reach }: Firing,
) -> Vec<Pos> {
    let [least, most] = steps;
    let shape = graph.shape();
    let layout = graph.grid().layout();
    let footprint = graph.grid().footprint();
    let mut tiles = Vec::new();
    for &eye in target {
        sight.cast(eye, most, |tile, offset, is_seen| {
            let steps = steps_over(layout, offset);
            let is_in_reach =
                |most: f32| steps <= 1 || layout.embed(offset).length() <= most + 0.001;
            if is_seen && (least..=most).contains(&steps) && reach.is_none_or(is_in_reach) {
                tiles.extend(footprint.placements(shape, tile));
            }
        });
    }
    if target.len() > 1 || footprint != Footprint::ONE {
        let is_far = |own| {
            (target.iter()).all(|&it| steps_over(layout, shape.shortest_line(own, it)) >= least)
        };
        tiles.sort_unstable();
        tiles.dedup();
        tiles.retain(|&tile| footprint.tiles(shape, tile).all(is_far));
    }
    tiles
}
