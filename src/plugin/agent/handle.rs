//! The tie between an entity and its agent in the core.

use bevy::math::Affine2;
use bevy::prelude::*;

use super::NavStatus;
use crate::agent::Report;
use crate::planner::AgentId;
use crate::plugin::NavPath;

/// Holds what the plugin last wrote or read, so that anything else is known to be the game's doing.
#[derive(Component, Debug)]
pub(crate) struct AgentHandle {
    /// `None` while the entity is disabled, or has no `NavAgent`.
    pub(super) id: Option<AgentId>,
    pub(super) translation: Vec2,
    pub(super) speed: f32,
    pub(super) status: NavStatus,
    /// How many tiles its path has, and how many of them have been reached.
    pub(super) tiles: u32,
    pub(super) reached: u32,
    /// Whether the core has yet to be told of its position for the first time.
    pub(super) is_new: bool,
    /// From its parent's space to the world, and back.
    pub(super) parent: Option<Box<(Affine2, Affine2)>>,
}

impl Default for AgentHandle {
    fn default() -> Self {
        Self {
            id: None,
            translation: Vec2::NAN,
            speed: 0.0,
            status: NavStatus::Idle,
            tiles: 0,
            reached: 0,
            is_new: true,
            parent: None,
        }
    }
}

impl AgentHandle {
    pub(in crate::plugin) fn world_position(&self, transform: &Transform) -> Vec2 {
        let local = transform.translation.xy();
        self.parent
            .as_deref()
            .map_or(local, |(to_world, _)| to_world.transform_point2(local))
    }

    /// The translation that puts it at a world position.
    #[inline]
    pub(super) fn translation_for(&self, position: Vec2) -> Vec2 {
        self.parent.as_deref().map_or(position, |(_, to_local)| {
            to_local.transform_point2(position)
        })
    }

    /// Writes a report into the agent's components, and marks as changed only those that differ.
    pub(super) fn show(
        &mut self,
        report: Report,
        status: &mut Mut<NavStatus>,
        path: &mut Mut<NavPath>,
    ) {
        self.status = NavStatus::new(report.phase, report.is_blocked);
        status.set_if_neq(self.status);
        let target = report.target.unwrap_or(path.target());
        if let Some(new) = report.path {
            let mut new = NavPath::new(new, 0);
            new.set_progress(
                report.tiles_left,
                if new.tiles().is_empty() { 0 } else { target },
            );
            path.set_if_neq(new);
        } else if (path.remaining().len(), path.target()) != (report.tiles_left, target) {
            path.set_progress(report.tiles_left, target);
        }
        self.tiles = path.tiles().len() as u32;
        self.reached = path.reached() as u32;
    }
}
