//! Entities that block the tiles under them.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use smallvec::SmallVec;

use super::{NavGraph, Placements};
use crate::grid::{Footprint, Node, Pos, Shape};

/// Blocks the tiles under an entity, such as a crate or a tower, until it moves or is despawned.
///
/// Its `Transform` is the middle of its footprint.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(Transform)]
#[must_use]
pub struct NavObstacle {
    #[entities]
    map: Entity,
    footprint: Footprint,
    passable_by: Vec<String>,
}

impl NavObstacle {
    /// Blocks one tile of the map whose [`NavMap`](crate::NavMap) is on `map`.
    pub fn new(map: Entity) -> Self {
        Self {
            map,
            footprint: Footprint::ONE,
            passable_by: Vec::new(),
        }
    }

    /// Blocks this many tiles along x and y. [`Footprint`] says which those are.
    pub fn size(mut self, width: u8, height: u8) -> Self {
        self.footprint = Footprint::new(width, height);
        self
    }

    /// The map that it stands on.
    pub fn map(&self) -> Entity {
        self.map
    }

    /// Lets a profile through, as a door does for those who have its key.
    pub fn passable_by(mut self, profile: impl Into<String>) -> Self {
        self.passable_by.push(profile.into());
        self
    }
}

/// The obstacles on one map, as they were last seen.
#[derive(Debug, Default)]
pub(super) struct Obstacles {
    /// With the tile on which each is placed, which may be off the map, and whether it has been
    /// seen in this run.
    placed: EntityHashMap<(NavObstacle, Pos, bool)>,
    by_node: BTreeMap<Node, SmallVec<[Entity; 1]>>,
}

impl Obstacles {
    pub fn block(&self, node: Node, profile: &str) -> bool {
        let mut here = self.by_node.get(&node).into_iter().flatten();
        here.any(|entity| {
            self.placed[entity]
                .0
                .passable_by
                .iter()
                .all(|name| name != profile)
        })
    }

    fn see(
        &mut self,
        entity: Entity,
        obstacle: &NavObstacle,
        at: Pos,
        shape: &Shape,
        dirty: &mut Vec<Node>,
    ) {
        match self.placed.get_mut(&entity) {
            Some((known, was_at, seen)) if known == obstacle && *was_at == at => {
                return *seen = true;
            }
            Some(_) => self.lift(entity, shape, dirty),
            None => {}
        }
        for node in obstacle
            .footprint
            .tiles(shape, at)
            .map(|pos| shape.node_inside(pos))
        {
            self.by_node.entry(node).or_default().push(entity);
            dirty.push(node);
        }
        self.placed.insert(entity, (obstacle.clone(), at, true));
    }

    fn lift(&mut self, entity: Entity, shape: &Shape, dirty: &mut Vec<Node>) {
        let Some((obstacle, at, _)) = self.placed.remove(&entity) else {
            return;
        };
        for node in obstacle
            .footprint
            .tiles(shape, at)
            .map(|pos| shape.node_inside(pos))
        {
            let here = self.by_node.entry(node).or_default();
            here.retain(|other| *other != entity);
            if here.is_empty() {
                self.by_node.remove(&node);
            }
            dirty.push(node);
        }
    }

    fn lift_unseen(&mut self, shape: &Shape, dirty: &mut Vec<Node>) {
        let unseen = (self.placed.iter_mut())
            .filter_map(|(&entity, placed)| (!std::mem::take(&mut placed.2)).then_some(entity));
        for entity in unseen.collect::<Vec<_>>() {
            self.lift(entity, shape, dirty);
        }
    }
}

pub(super) fn place_obstacles(
    obstacles: Query<(Entity, &NavObstacle)>,
    mut graphs: Query<&mut NavGraph>,
    placements: Placements,
) {
    for (entity, obstacle) in &obstacles {
        if let Ok(mut graph) = graphs.get_mut(obstacle.map)
            && let Some(mirror) = graph.bypass_change_detection().mirror_mut()
            && let Some(at) = (mirror.geometry.centred_on(obstacle.footprint))
                .place_of(placements.position(entity))
        {
            mirror
                .blueprint
                .rules
                .warn_of_unknown(&obstacle.passable_by);
            (mirror.obstacles).see(
                entity,
                obstacle,
                at,
                &mirror.blueprint.shape,
                &mut mirror.dirty,
            );
        }
    }
    for mut graph in &mut graphs {
        if let Some(mirror) = graph.bypass_change_detection().mirror_mut() {
            (mirror.obstacles).lift_unseen(&mirror.blueprint.shape, &mut mirror.dirty);
        }
    }
}
