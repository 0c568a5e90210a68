//! Keeping a round agent's mover in step with the agent and with the game.

use glam::Vec2;

use super::outbox::Pose;
use super::state::{AgentMut, Target};
use crate::grid::Pos;
use crate::planner::{Aim, Asker, Host, Method, Query};
use crate::search::{Algorithm, Goal, Near};
use crate::steering::Mover;
use crate::world::GraphView;

/// In steps: a move by the game that is longer than this is a teleport, and not a shove.
const TELEPORT: f32 = 2.0;

/// In seconds: about how far back a target's velocity is measured.
const SMOOTHING: f32 = 0.1;

impl AgentMut<'_> {
    #[inline]
    pub(super) fn mover(&self) -> Option<&Mover> {
        let on_map = self.shared.swarms.0.get(&self.agent.settings.map)?;
        Some(&on_map.swarm[self.agent.mover?])
    }

    #[inline]
    pub(super) fn mover_mut(&mut self) -> Option<&mut Mover> {
        let on_map = self.shared.swarms.0.get_mut(&self.agent.settings.map)?;
        Some(&mut on_map.swarm[self.agent.mover?])
    }

    pub(super) fn leave_swarm(&mut self) {
        if let Some(id) = self.agent.mover.take() {
            self.shared.swarms.leave(self.agent.settings.map, id);
            self.shared.outbox.poses.push(Pose {
                agent: self.agent.name,
                position: None,
                velocity: Vec2::ZERO,
                facing: Vec2::ZERO,
                distance_left: 0.0,
                course: None,
            });
        }
    }

    /// Gives it a mover if it is round and has none, and puts that where the agent is.
    pub(super) fn put_mover(&mut self, graph: GraphView) {
        let Some(disc) = self.agent.settings.disc else {
            return;
        };
        self.agent.middle = graph.middle();
        let point = self.agent.position.point + graph.middle();
        if self.agent.mover.is_none() {
            let mut mover = Mover::new(self.agent.name, disc, graph.narrow_profile(), point);
            mover.velocity = graph
                .geometry
                .to_plane
                .transform_vector2(std::mem::take(&mut self.agent.drift));
            self.agent.mover = Some(self.shared.swarms.join(graph.map, self.id, mover));
        }
        if let Some(mover) = self.mover_mut() {
            mover.place(point);
            mover.has_changed |= disc.is_driven;
        }
    }

    /// As [`place`](Self::place), for a round agent.
    pub(super) fn place_disc(&mut self, graph: GraphView, position: Vec2, is_moved: bool) {
        let (seconds, old) = (self.shared.seconds, self.agent.position.point);
        if let Some(mover) = self.mover_mut().filter(|it| it.disc.is_driven && !is_moved) {
            // It rides along with its map.
            mover.has_changed = true;
            return;
        }
        let point = graph.geometry.to_plane.transform_point2(position);
        let is_near = old.distance(point) <= TELEPORT;
        self.agent.position.jump_to(point);
        self.put_mover(graph);
        if let Some(mover) = self
            .mover_mut()
            .filter(|it| it.disc.speed == 0.0 && !it.disc.is_driven)
        {
            mover.velocity = if is_near && seconds > 0.0 {
                (point - old) / seconds
            } else {
                Vec2::ZERO
            };
        }
        if !is_near {
            self.react_to_move(graph, None, false);
            self.alert();
        }
    }

    /// Gives a round agent a velocity in the world, as a blow would.
    pub fn set_velocity(&mut self, velocity: Vec2) {
        let velocity = if velocity.is_finite() {
            velocity
        } else {
            Vec2::ZERO
        };
        let in_plane = self
            .graph()
            .map(|it| it.geometry.to_plane.transform_vector2(velocity));
        match self.mover_mut().zip(in_plane) {
            Some((mover, velocity)) => {
                mover.velocity = velocity;
                mover.has_changed = true;
            }
            None => self.agent.drift = velocity,
        }
    }

    /// For a round agent: makes a question that its order stands for into one that its size can answer.
    pub(super) fn fit_query(&self, asker: Asker<impl Host>, query: &mut Query) {
        let graph = asker.graph;
        let Some(order) = self
            .agent
            .order
            .as_ref()
            .filter(|_| self.agent.settings.disc.is_some())
        else {
            return;
        };
        let span = graph.grid().footprint().span() as u32;
        let is_open = |&tile: &Pos| graph.grid().is_open(tile);
        let has_open_end = |query: &Query| {
            query
                .goal
                .tiles(graph.grid())
                .is_ok_and(|it| it.iter().any(is_open))
        };
        if let Method::Field {
            field, flee: false, ..
        } = query.method
        {
            // A field may lead through gaps that it does not fit, so it searches for the same goal.
            let base = |it: GraphView| (it.map, it.owner.spec.profiles[it.profile].base);
            if let Ok(it) = self.fields.get(field, self.world)
                && it.graph.profile != graph.profile
                && base(it.graph) == base(graph)
                && !it.field.has_several_goals()
            {
                query.method = Method::Search(Algorithm::Auto);
                query.goal = Goal {
                    limit: query.goal.limit,
                    ..it.field.goal().clone()
                };
                query.has_choice = query.goal.targets.len() > 1;
                if span > 1 && query.goal.near == Near::On {
                    query.goal.near = Near::Within(0);
                }
            }
        } else if span > 1
            && query.map == graph.map
            && order.ends_on_target()
            && !query.goal.targets.iter().any(is_open)
        {
            // Beside a wall it can only cover its goal. What it chases may even be in a nook.
            let reach = if order.entity().is_some() { span } else { 0 };
            let mut order = order.clone();
            let mut looser = (0..=reach).filter_map(|steps| {
                order.goal.near = Near::Within(steps);
                order.resolve(asker).ok()
            });
            if let Some(looser) = looser.find(has_open_end) {
                *query = looser;
            }
        }
    }

    /// For a round agent: notes just where the point or the entity is that its question is about.
    pub(super) fn note_target(&mut self, query: &Query, host: &impl Host) {
        let Some(order) = self
            .agent
            .order
            .as_ref()
            .filter(|_| self.agent.settings.disc.is_some())
        else {
            return;
        };
        let (position, radius) = match (
            order.aim,
            order.entity().and_then(|id| host.locate(id, self.world)),
        ) {
            (Aim::Point(position), _) => (position, 0.0),
            (_, Some(seen)) => (seen.position, seen.radius),
            _ => return,
        };
        let Ok(map) = self.world.map(query.map) else {
            return;
        };
        let (old, point) = (
            self.agent.target,
            map.geometry.to_plane.transform_point2(position),
        );
        let (moved, seconds) = (point - old.point, (self.shared.clock - old.seen_at) as f32);
        let velocity = match () {
            () if self.agent.query.is_none() || moved.is_nan() || moved.length() >= TELEPORT => {
                Vec2::ZERO
            }
            () if seconds <= 0.0 => old.velocity,
            () => old
                .velocity
                .lerp(moved / seconds, (seconds / SMOOTHING).min(1.0)),
        };
        self.agent.target = Target {
            point,
            velocity: if velocity.length() < 0.05 {
                Vec2::ZERO
            } else {
                velocity
            },
            radius,
            seen_at: self.shared.clock,
        };
        if point != old.point || old.velocity != Vec2::ZERO {
            self.alert();
        }
    }
}
