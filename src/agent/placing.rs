//! What an agent does when the game moves it, its map moves, or it is put on another.

use glam::Vec2;

use super::state::{AgentMut, Phase, Settings};
use crate::grid::Node;
use crate::planner::{Priority, Query, start_node};
use crate::world::{GraphView, Stride};

/// In steps: a move by the game that is longer than this is a teleport, and not a walk.
const TELEPORT: f32 = 2.0;

impl<'a> AgentMut<'a> {
    /// Changes its map, its profile or who moves it. Returns whether it must be placed again.
    pub fn configure(&mut self, settings: Settings) -> bool {
        let old = &self.agent.settings;
        let is_elsewhere = (old.map, &old.profile) != (settings.map, &settings.profile);
        let has_other_body =
            (old.body, old.is_reserved()) != (settings.body, settings.is_reserved());
        let is_round = settings.disc.is_some();
        let is_elsewhere = is_elsewhere || old.disc.is_some() != is_round;
        if is_elsewhere {
            self.detach();
        } else if has_other_body {
            if old.is_reserved() != settings.is_reserved() {
                self.ask_anew();
            }
            self.leave_crowd();
        }
        if settings.is_first {
            self.shared.queue.put_first(self.id);
        }
        if let (Some(mover), Some(disc)) = (self.mover_mut(), settings.disc) {
            mover.disc = disc;
            mover.forget_tile();
        }
        self.agent.speed = settings.disc.map_or(self.agent.speed, |disc| disc.speed);
        self.agent.settings = settings;
        self.alert();
        is_elsewhere || has_other_body
    }

    /// Sets the pace in tiles a second on plain ground. With none, it stands still.
    pub fn set_speed(&mut self, speed: f32) {
        // `max` also turns NaN into zero.
        let speed = speed.max(0.0);
        if self.agent.settings.disc.is_some() {
            return;
        }
        self.agent.speed = speed;
        self.alert();
        if let Some((crowd, member)) = self.crowd() {
            crowd.set_speed(member, speed);
        }
    }

    /// Has it go to the centre of its tile if it has nothing else to do, as it was doing when saved.
    pub fn settle_once_placed(&mut self) {
        self.agent.must_settle = true;
    }

    /// Forgets all that it knows by the numbers of its map's tiles.
    pub fn detach(&mut self) {
        if self.agent.generation.take().is_none() {
            return;
        }
        if self.agent.phase().is_walking() {
            self.stand();
        }
        self.leave_crowd();
        self.leave_swarm();
        self.forget_query();
        self.shared.queue.cancel(self.id);
        self.agent.route = None;
        self.agent.must_settle |= self.agent.stride.take().is_some();
        self.agent.entered = None;
        self.agent.crossing = None;
        self.agent.last_view = None;
        self.agent.position.jump_to(Vec2::NAN);
        self.agent.position.is_displaced = false;
        self.alert();
    }

    /// Its map, if that is ready. It starts afresh on one that has another shape than it knew.
    pub(super) fn attach(&mut self) -> Option<GraphView<'a>> {
        let settings = &self.agent.settings;
        let graph = self.world.placed(settings.map, &settings.profile).ok();
        let generation = graph.map(|graph| graph.generation);
        if generation != self.agent.generation {
            self.detach();
            self.agent.generation = generation;
            self.wake();
        }
        let (query, profile) = (&self.agent.query, &self.agent.settings.profile);
        let has_lost_goal = |query: &Query| self.world.graph(query.map, profile).is_err();
        if query.as_deref().is_some_and(has_lost_goal) {
            self.ask_anew();
        }
        graph
    }

    /// Tells it of its world position: because the game has moved it or, if not `is_moved`, because
    /// its map or its parent has moved. Returns false if it cannot take that in yet.
    pub fn place(&mut self, position: Vec2, is_moved: bool) -> bool {
        self.agent.drift_until(self.shared.clock);
        self.agent.coasted_until = None;
        if self.agent.settings.disc.is_some() {
            let graph = self.attach();
            return graph
                .map(|it| self.place_disc(it, position, is_moved))
                .is_some();
        }
        let is_placed = self
            .attach()
            .is_some_and(|graph| self.place_on(graph, position, is_moved));
        self.alert();
        is_placed
    }

    fn place_on(&mut self, graph: GraphView, position: Vec2, is_moved: bool) -> bool {
        let is_under_way = self.agent.phase().is_walking() || self.stride().is_some();
        let agent = &mut *self.agent;
        agent.position.to_world = graph.geometry.to_world;
        if agent.settings.walks && is_under_way && !is_moved {
            // It rides along with its map.
            agent.position.is_displaced = true;
            return true;
        }
        if agent.settings.walks && agent.crossing.is_some() {
            // The game is animating the crossing, or has finished it before its stride has begun.
            if agent.speed == 0.0 || (self.stride().is_none() && self.is_past_link(graph, position))
            {
                return false;
            }
        }
        let agent = &*self.agent;
        let point = graph.geometry.to_plane.transform_point2(position);
        // An agent that has yet to be answered has nothing that its tile could spoil.
        let has_tile = is_under_way || !matches!(agent.phase(), Phase::Idle | Phase::Planning);
        let [was_on, is_on] = [agent.position.point, point]
            .map(|point| has_tile.then(|| start_node(graph.grid(), point)).flatten());
        if self.place_on_link(graph, position, is_on) || self.keeps_place_in_crowd(graph, point) {
            return true;
        }

        let position = &mut self.agent.position;
        let is_near = position.point.distance(point) <= TELEPORT;
        if is_near && is_moved && !self.agent.settings.walks {
            position.move_to(point, Vec2::ZERO);
        } else {
            position.jump_to(point);
        }
        position.is_displaced = false;
        self.react_to_move(
            graph,
            is_on.filter(|_| was_on == is_on || self.agent.phase().is_walking()),
            is_near,
        );
        if std::mem::take(&mut self.agent.must_settle) && !self.agent.phase().is_walking() {
            self.settle();
        }
        true
    }

    /// `node` is the tile that it is now on, unless it stands and that is another than before.
    pub(super) fn react_to_move(&mut self, graph: GraphView, node: Option<Node>, is_near: bool) {
        let (phase, point) = (self.agent.phase(), self.agent.position.point);
        if phase.is_walking() && self.is_on_route(graph, node) {
            self.agent.stride = self.agent.stride.map(|stride| stride.resumed_from(point));
            return;
        }
        self.agent.stride = None;
        self.agent.crossing = None;
        if !is_near {
            self.shared.queue.cancel(self.id);
            self.wake();
        }
        let follows_something = self
            .agent
            .order
            .as_ref()
            .is_some_and(|order| order.is_moving());
        match phase {
            Phase::Moving | Phase::Replanning => self.stand(),
            Phase::Failed(_) if node.is_none() || !is_near => self.ask(Priority::Walking),
            Phase::Arrived if node.is_none() && follows_something => self.ask(Priority::Standing),
            _ => {}
        }
    }

    /// Whether it can go on along its route from where the game has put it, which is on `node`.
    fn is_on_route(&self, graph: GraphView, node: Option<Node>) -> bool {
        let Some(path) = self.path() else {
            return false;
        };
        let step = match self.agent.stride {
            Some(stride) => [stride.from, stride.to],
            None => [
                path.at,
                path.next()
                    .filter(|_| !self.agent.settings.walks)
                    .unwrap_or(path.at),
            ],
        };
        node.is_some_and(|node| step.contains(&node))
            || (!self.agent.settings.walks && self.is_near_step(graph, step))
    }

    /// Whether a world position is on the far end of the link that is next on its route.
    fn is_past_link(&self, graph: GraphView, position: Vec2) -> bool {
        let ahead = self.agent.route.as_ref().zip(self.path());
        let link = ahead.and_then(|(route, path)| self.link_ahead(graph, route, path));
        link.is_some_and(|link| {
            let far = self.world.placed(link.to.map, &self.agent.settings.profile);
            far.is_ok_and(|far| far.geometry.tile_at(position) == Some(link.to.tile))
        })
    }

    /// For an agent that is waiting out a link: ends the wait if it has been put on the far end.
    /// Returns whether the crossing goes on.
    fn place_on_link(&mut self, graph: GraphView, position: Vec2, node: Option<Node>) -> bool {
        let is_waiting = |stride: &Stride| stride.is_link && self.agent.settings.walks;
        let Some(mut stride) = self.agent.stride.filter(is_waiting) else {
            return false;
        };
        if node == Some(stride.from) {
            return true;
        } else if stride.leaves_map() && self.is_past_link(graph, position) {
            stride.progress = 1.0;
        } else if node == Some(stride.to) {
            let point = graph.geometry.to_plane.transform_point2(position);
            stride = Stride::to_centre(graph.grid(), stride.to, point);
            self.agent.position.jump_to(point);
        } else {
            return false;
        }
        self.agent.stride = Some(stride);
        true
    }
}
