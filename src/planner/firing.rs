//! Firing positions: the tiles that have a target in sight, between a least and a greatest distance.

use rustc_hash::FxHashSet;

use super::Query;
use crate::grid::{Footprint, Pos, Shape, Sight};
use crate::search::{Near, NoPath, steps_over};
use crate::world::{GraphView, NavError};

/// In steps. All the tiles within the distance are looked at in one go.
const MAX_DISTANCE: u32 = 128;

/// An agent with many candidates looks at about this many tiles for one search.
const MAX_LOOKED_AT: usize = 1 << 15;

/// Which of many candidates an agent weighs: the nearest in a straight line and, if it can get to none of those, the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Shortlist {
    passed_over: usize,
    /// Where the next batch starts, if there is one.
    next: Option<usize>,
}

impl Shortlist {
    /// The same question, for the present batch of its rivals.
    pub fn pick(
        &mut self,
        query: &Query,
        shape: &Shape,
        from: Option<Pos>,
        distance: u32,
    ) -> Query {
        let side = 2 * distance.min(MAX_DISTANCE) as usize + 1;
        let count = MAX_LOOKED_AT.div_ceil(side * side);
        let how_far =
            |tile: Pos| from.map(|it| shape.layout().length_squared(shape.shortest_line(it, tile)));
        let targets = query.goal.targets.iter().enumerate();
        let mut rivals = Vec::from_iter(targets.map(|(nth, &it)| (how_far(it), query.owner(nth))));
        rivals.sort_unstable();
        if self.passed_over >= rivals.len() {
            self.passed_over = 0;
        }
        self.next = Some(self.passed_over + count).filter(|&next| next < rivals.len());
        let batch = rivals[self.passed_over..].iter().take(count);
        let batch = FxHashSet::from_iter(batch.map(|&(_, owner)| owner));
        query.keeping(|owner| batch.contains(&owner))
    }

    /// Goes on to the next batch. After the last it starts over, and returns false.
    pub fn move_on(&mut self) -> bool {
        self.passed_over = self.next.take().unwrap_or(0);
        self.passed_over > 0
    }
}

impl Query {
    /// Replaces its targets with the tiles from which they are seen. `graph` is that of its own map. With a `reach`, the
    /// tiles are also beside a target, or that near to one in a straight line.
    pub(super) fn seen_from(
        mut self,
        (graph, sight): (GraphView, &Sight),
        [least, most]: [u32; 2],
        reach: Option<f32>,
    ) -> Result<Self, NavError> {
        if least > most || most > MAX_DISTANCE {
            return Err(NavError::BadRange);
        }
        self.goal.check(graph.grid())?;
        let (mut tiles, mut owners, mut first) = (Vec::new(), Vec::new(), 0);
        while first < self.goal.targets.len() {
            let target = self.targets_given(first);
            let positions = firing_positions((graph, sight), target, [least, most], reach);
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
fn firing_positions(
    (graph, sight): (GraphView, &Sight),
    target: &[Pos],
    [least, most]: [u32; 2],
    reach: Option<f32>,
) -> Vec<Pos> {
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
