//! Where an agent stands.

use bevy::ecs::entity_disabling::Disabled;
use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::state::{JourneyItem, Pace};
use super::{AgentState, NavAgent};
use crate::grid::Pos;
use crate::plugin::map::{Geometry, Live, Placements};

/// In steps: nearer than this to a tile's centre is on it.
pub(super) const ON_CENTRE: f32 = 0.01;

pub(super) fn note_parents(mut agents: Query<(&ChildOf, &mut AgentState)>, placements: Placements) {
    for (child_of, mut state) in &mut agents {
        let (to_world, _) = placements.of(child_of.parent());
        if (state.parent.as_deref()).is_none_or(|known| known.0 != to_world) {
            state.parent = Some(Box::new((to_world, to_world.inverse())));
        }
    }
}

pub(super) fn forget_parent(
    removed: On<Remove, ChildOf>,
    mut agents: Query<&mut AgentState, Allow<Disabled>>,
) {
    if let Ok(mut state) = agents.get_mut(removed.entity) {
        state.parent = None;
    }
}

/// Makes an agent find its tile anew from its `Transform`, because its map has been renumbered.
pub(crate) fn uproot(mut agent: EntityWorldMut) {
    if let Some(mut state) = agent.get_mut::<AgentState>() {
        (state.entered, state.crossing) = (None, None);
    }
    if let Some(&on_map) = agent.get::<NavAgent>() {
        agent.insert((on_map, Pace::default()));
    }
}

impl AgentState {
    /// The agent's world position.
    pub(crate) fn world(&self, transform: &Transform) -> Vec2 {
        let local = transform.translation.xy();
        (self.parent.as_deref()).map_or(local, |parent| parent.0.transform_point2(local))
    }

    /// The translation that puts the agent at a point of the plane.
    #[inline]
    pub(super) fn translation(&self, point: Vec2, geometry: &Geometry) -> Vec2 {
        let world = geometry.to_world.transform_point2(point);
        (self.parent.as_deref()).map_or(world, |parent| parent.1.transform_point2(world))
    }
}

impl JourneyItem<'_, '_> {
    /// The agent's position in the map's plane. While `FollowPath` has it, that is its place on
    /// the step, even if the map has moved since.
    pub fn point(&self, transform: &Transform, geometry: &Geometry) -> Vec2 {
        match self.pace.leg.filter(|leg| leg.holds(transform)) {
            Some(leg) => leg.point(),
            None => geometry
                .to_plane
                .transform_point2(self.state.world(transform)),
        }
    }
}

/// The tile from which an agent at `point` sets out: the one under it, unless that is blocked and
/// the agent is still partly on an open one.
pub(super) fn start_tile(map: Live, point: Vec2) -> Option<Pos> {
    let under = map.geometry.tile_under(point)?;
    if map.grid().is_open(under) {
        return Some(under);
    }
    let distance = |&pos: &Pos| FloatOrd(map.geometry.centre(pos).distance(point));
    let nearest = map
        .grid()
        .neighbours(under)
        .into_iter()
        .min_by_key(distance);
    Some((nearest.filter(|pos| distance(pos).0 < 1.0 - ON_CENTRE)).unwrap_or(under))
}

/// Whether an agent at `point` can go straight on to `next` without first going back to `start`.
pub(super) fn is_under_way(map: Live, point: Vec2, start: Pos, next: Option<Pos>) -> bool {
    let (offset, shape) = (point - map.geometry.centre(start), map.grid().shape());
    let heading = |next| (map.geometry.embed(shape.shortest_line(start, next))).normalize_or_zero();
    // Within about 25 degrees, which no other direction of any layout is.
    offset.length() < ON_CENTRE
        || next.is_some_and(|next| offset.normalize_or_zero().dot(heading(next)) > 0.9)
}
