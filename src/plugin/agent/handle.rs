//! The tie between an entity and its agent in the core.

use bevy::prelude::*;

use super::anchor::Anchor;
use super::{NavMotion, NavStatus};
use crate::agent::{AgentMut, Course, Pose, Report};
use crate::planner::AgentId;
use crate::plugin::NavPath;
use crate::plugin::navigation::entity_of;

/// Holds the values that the plugin last wrote or read. Any other value must have been set by the game.
#[derive(Component, Debug)]
pub(crate) struct AgentHandle {
    /// `None` until the core has the agent. It is stale while the entity is disabled.
    pub(super) id: Option<AgentId>,
    pub(in crate::plugin) anchor: Anchor,
    pub(super) speed: f32,
    /// The highest speed that the agent's order allows.
    pub(super) pace: f32,
    /// How it moves until the core gives it another pose.
    pub(super) course: Option<Course>,
    pub(super) status: NavStatus,
    /// How many tiles its path has, and how many of them have been reached.
    pub(super) tiles: u32,
    pub(super) reached: u32,
}

impl Default for AgentHandle {
    fn default() -> Self {
        Self {
            id: None,
            anchor: Anchor::default(),
            speed: 0.0,
            pace: f32::INFINITY,
            course: None,
            status: NavStatus::Idle,
            tiles: 0,
            reached: 0,
        }
    }
}

impl AgentHandle {
    #[inline]
    pub(super) fn show_pose(
        &mut self,
        pose: Pose,
        transform: &mut Mut<Transform>,
        motion: &mut Mut<NavMotion>,
    ) {
        self.course = pose.course.filter(|_| {
            self.anchor
                .translation_for(Vec2::ONE, transform)
                .xy()
                .is_finite()
        });
        // If the game has moved the agent since it was last read, keep the game's position.
        if let (Some(position), true) = (pose.position, self.anchor.is_at(transform)) {
            self.anchor.write(position, transform);
        }
        motion.set_if_neq(NavMotion {
            velocity: pose.velocity,
            facing: Dir2::new(pose.facing).unwrap_or(motion.facing),
            distance_left: pose.distance_left,
            kind: pose.kind,
            ..**motion
        });
    }

    /// Moves the agent along its course, if it has a course that lasts until `clock`.
    #[inline]
    pub(super) fn coast(
        &mut self,
        clock: f64,
        transform: &mut Mut<Transform>,
        motion: &mut Mut<NavMotion>,
    ) {
        if let Some(course) = &self.course
            && let Some((position, distance_left)) = course.at(clock)
        {
            **motion = NavMotion {
                velocity: course.velocity,
                facing: Dir2::new_unchecked(course.facing),
                distance_left,
                ..**motion
            };
            self.anchor.write(position, transform);
        }
    }

    /// Tells the core of the tiles that the game has marked as reached.
    pub(super) fn pass_on_progress(&mut self, path: &NavPath, agent: &mut AgentMut) {
        let (tiles, reached) = (path.tiles().len() as u32, path.reached() as u32);
        if tiles != self.tiles || reached < self.reached {
            // It is not the path that the plugin wrote. A saved game may have been loaded over it.
            agent.report_again();
        } else if reached > self.reached {
            agent.advance_by_game((reached - self.reached) as usize);
            self.reached = reached;
        }
    }

    /// Whether a path is as far along as the one that the plugin wrote.
    #[inline]
    pub(super) fn matches(&self, path: &NavPath) -> bool {
        (path.tiles().len(), path.reached()) == (self.tiles as usize, self.reached as usize)
    }

    /// Writes a report into the agent's components, and marks as changed only those that differ.
    pub(super) fn show(
        &mut self,
        report: Report,
        status: &mut Mut<NavStatus>,
        path: &mut Mut<NavPath>,
    ) {
        self.status = NavStatus::new(&report);
        status.set_if_neq(self.status);
        let target = report.target.unwrap_or(path.target());
        let chosen = report
            .target
            .map_or(path.chosen, |_| report.chosen.map(entity_of));
        let held_at = |path: &NavPath| Some(path.reached() + report.tiles_to_barrier?);
        if let Some(new) = report.path {
            let mut new = NavPath::new(new, 0);
            new.set_progress(
                report.tiles_left,
                if new.tiles().is_empty() { 0 } else { target },
            );
            new.held_at = held_at(&new);
            if !new.tiles().is_empty() {
                new.chosen = chosen;
            }
            path.set_if_neq(new);
        } else if (path.remaining().len(), path.target()) != (report.tiles_left, target) {
            path.set_progress(report.tiles_left, target);
        }
        if path.chosen != chosen && !path.tiles().is_empty() {
            path.chosen = chosen;
        }
        if path.held_at != held_at(path) {
            path.held_at = held_at(path);
        }
        self.tiles = path.tiles().len() as u32;
        self.reached = path.reached() as u32;
    }
}
