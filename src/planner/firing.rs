//! Firing positions: the tiles that have a target in sight, between a least and a greatest distance.

use super::Query;
use crate::grid::{Footprint, Pos};
use crate::search::{Near, NoPath, steps_over};
use crate::world::{GraphView, NavError};

/// In steps. All the tiles within the distance are looked at in one go.
const MAX_DISTANCE: u32 = 128;

impl Query {
    /// Replaces its targets with the tiles from which they are seen. `graph` is that of its own map.
    pub(super) fn seen_from(
        mut self,
        graph: GraphView,
        [least, most]: [u32; 2],
    ) -> Result<Self, NavError> {
        if least > most || most > MAX_DISTANCE {
            return Err(NavError::BadRange);
        }
        self.goal.check(graph.grid())?;
        let (mut tiles, mut owners, mut first) = (Vec::new(), Vec::new(), 0);
        while first < self.goal.targets.len() {
            let target = self.targets_given(first);
            let positions = firing_positions(graph, target, [least, most]);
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
        self.owners = owners;
        Ok(self)
    }
}

/// For a target that covers these tiles. Distances count between the nearest tiles of it and of the agent.
fn firing_positions(graph: GraphView, target: &[Pos], [least, most]: [u32; 2]) -> Vec<Pos> {
    let (shape, layout, footprint) = (
        graph.shape(),
        graph.grid().layout(),
        graph.grid().footprint(),
    );
    let mut tiles = Vec::new();
    for &eye in target {
        graph.sight().cast(eye, most, |tile, offset, is_seen| {
            if is_seen && (least..=most).contains(&steps_over(layout, offset)) {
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
