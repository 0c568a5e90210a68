//! Handing an agent over from one map to the next.

use bevy::prelude::*;

use super::follow::Reporter;
use super::state::JourneyItem;
use super::{Destination, LinkEntered, NavAgent, TileEntered};
use crate::grid::Pos;
use crate::plugin::NavProfile;
use crate::plugin::itinerary::{Stage, toll};
use crate::plugin::map::{Gate, Graphs, pos_of, tile_of};

/// The gate at the end of an agent's path, and what it expects beyond.
#[derive(Debug)]
pub(super) struct Passage {
    gate: Gate,
    later: Vec<Stage>,
    /// The cost of the crossing that is still to be waited out.
    left: f32,
}

impl Passage {
    pub fn new(gate: Gate, later: Vec<Stage>) -> Self {
        Self {
            left: toll(&gate) as f32,
            gate,
            later,
        }
    }

    pub fn link(&self) -> Entity {
        self.gate.link
    }

    /// How many steps lie beyond the gate.
    pub fn steps(&self) -> usize {
        self.later
            .iter()
            .map(|stage| stage.path.tiles().len())
            .sum()
    }

    /// Keeps the time that has been spent at the same gate.
    pub fn take_over(&mut self, earlier: &Self) {
        if self.gate == earlier.gate {
            self.left = earlier.left;
        }
    }

    /// Whether every gate and every step beyond is still there.
    pub fn holds(&self, graphs: &Graphs, profile: &str) -> bool {
        let mut gates = self
            .later
            .iter()
            .flat_map(|stage| &stage.exit)
            .chain([&self.gate]);
        let is_walkable = |stage: &Stage| {
            let tiles: Vec<Pos> = stage.path.tiles().iter().copied().map(pos_of).collect();
            let grid = graphs.live((stage.map, profile)).ok().map(|map| map.grid());
            let cost = grid
                .filter(|grid| grid.is_open(tiles[0]))
                .and_then(|grid| grid.path_cost(&tiles));
            cost.is_some_and(|cost| stage.path.is_smoothed() || cost as f32 <= stage.path.cost())
        };
        gates.all(|gate| {
            graphs
                .gates(gate.from.0, profile)
                .any(|known| known == gate)
        }) && self.later.iter().all(is_walkable)
    }
}

impl Reporter<'_, '_> {
    /// For an agent at the end of its path. Returns whether that is at a gate, and so not the end.
    /// `spare` is movement left unused, or `None` if the crossing is not timed.
    pub(super) fn pass_gate(&mut self, journey: &mut JourneyItem, spare: Option<f32>) -> bool {
        let (entity, state) = (journey.entity, &mut *journey.state);
        let Some(passage) = &mut state.passage else {
            return false;
        };
        let Gate {
            link,
            from,
            to: (map, to),
            ..
        } = passage.gate;
        let is_announced = state.crossing.replace(link).is_some();
        if !is_announced {
            let (from, to) = (tile_of(from.1), tile_of(to));
            self.commands.trigger(LinkEntered {
                entity,
                link,
                from,
                to,
                map,
            });
        }
        passage.left -= spare.unwrap_or(f32::INFINITY);
        let (spare, goal_map) = (
            -passage.left,
            passage.later.last().map_or(map, |stage| stage.map),
        );
        if !is_announced || spare < 0.0 {
            return true;
        }
        let profile = self.profiles.get(entity).map_or("", NavProfile::name);
        let Ok(far) = self.graphs.placed((map, profile)) else {
            journey.replan();
            return true;
        };
        let translation = state.translation(far.geometry.centre(to), far.geometry);
        (state.crossing, state.passage) = (None, None);
        journey.start_over();
        journey.state.credit = if spare.is_finite() { spare } else { 0.0 };
        self.commands
            .entity(entity)
            .queue_silenced(move |mut agent: EntityWorldMut| {
                if let Some(mut transform) = agent.get_mut::<Transform>() {
                    transform.translation = translation.extend(transform.translation.z);
                }
                let unplaced = agent
                    .get::<Destination>()
                    .filter(|destination| destination.map.is_none());
                if let Some(destination) = unplaced.cloned() {
                    agent.insert(destination.on(goal_map));
                }
                agent.insert(NavAgent(map));
            });
        self.commands.trigger(TileEntered {
            entity,
            tile: tile_of(to),
        });
        true
    }
}
