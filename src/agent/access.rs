//! Getting at an agent's map, crowd and route, and listing it for later work. Nothing here changes
//! its phase.

use glam::Vec2;

use super::outbox::Event;
use super::state::{Agent, AgentMut};
use crate::crowd::{Crowd, Member, MemberId};
use crate::grid::{Edge, Node};
use crate::planner::{Origin, Route, start_node};
use crate::world::{GraphView, Link, Path, Stride};

/// How many other tiles that would do as its end a crowd is told of.
const MAX_SPARE_ENDS: usize = 64;

/// The share of the way to a tile's centre that is enough to be on it, whatever the rounding.
const INSET: f32 = 0.005;

impl<'a> AgentMut<'a> {
    /// The agent's map, if that is ready and is the one that its nodes belong to.
    #[inline]
    pub(super) fn graph(&self) -> Option<GraphView<'a>> {
        let settings = &self.agent.settings;
        let graph = self.world.placed(settings.map, &settings.profile).ok();
        graph.filter(|graph| self.agent.generation == Some(graph.generation))
    }

    /// Its crowd and its place in it.
    #[inline]
    pub(super) fn crowd(&mut self) -> Option<(&mut Crowd, MemberId)> {
        let member = self.agent.member?;
        Some((
            &mut self
                .shared
                .crowds
                .0
                .get_mut(&self.agent.settings.map)?
                .crowd,
            member,
        ))
    }

    /// What its crowd knows about it, if the crowd moves it.
    #[inline]
    pub(super) fn member(&self) -> Option<&Member> {
        let member = self.agent.member.filter(|_| self.agent.settings.walks)?;
        Some(
            self.shared
                .crowds
                .0
                .get(&self.agent.settings.map)?
                .crowd
                .member(member),
        )
    }

    /// The path of its route, wherever that is kept.
    #[inline]
    pub(super) fn path(&self) -> Option<&Path> {
        let route = self.agent.route.as_ref()?;
        Some(self.member().map_or(&route.path, |member| &member.path))
    }

    /// The move that it is making, whoever is moving it.
    #[inline]
    pub(super) fn stride(&self) -> Option<&Stride> {
        let in_crowd = || Some(&self.member()?.transit.as_ref()?.stride);
        self.agent.stride.as_ref().or_else(in_crowd)
    }

    /// Lets `change` check its route or cut it short, with the path in place.
    pub(super) fn with_route<T>(&mut self, change: impl FnOnce(&mut Route) -> T) -> Option<T> {
        let Agent {
            route,
            member,
            settings,
            ..
        } = &mut *self.agent;
        let route = route.as_mut()?;
        let on_map = self.shared.crowds.0.get_mut(&settings.map);
        let (Some(member), Some(on_map), true) = (*member, on_map, settings.walks) else {
            return Some(change(route));
        };
        let answer = on_map.crowd.revise_path(member, |path| {
            std::mem::swap(path, &mut route.path);
            let answer = change(route);
            std::mem::swap(path, &mut route.path);
            answer
        });
        on_map.crowd.member_mut(member).exits &= !route.beyond.is_empty();
        Some(answer)
    }

    /// Hands the path of its route to its crowd, if a crowd moves it.
    pub(super) fn lend_path(&mut self, graph: GraphView) {
        let is_in_crowd = self.member().is_some();
        let Some(route) = self.agent.route.as_mut().filter(|_| is_in_crowd) else {
            return;
        };
        let (path, exits) = (std::mem::take(&mut route.path), !route.beyond.is_empty());
        let (shape, mut spares) = (graph.shape(), Vec::new());
        if !exits && route.shortfall.is_none() && route.query.is_whole() {
            spares = route.query.goal.tiles(graph.grid()).unwrap_or_default();
            spares.retain(|&tile| graph.grid().is_open(tile));
            spares.sort_by_cached_key(|&tile| {
                shape
                    .layout()
                    .length_squared(shape.shortest_line(route.end.tile, tile))
            });
            spares.truncate(MAX_SPARE_ENDS);
        }
        let terms = route.query.terms_on(graph.map).clone();
        let keeps_to_path = self.keeps_to_path();
        match self.crowd() {
            Some((crowd, member)) if keeps_to_path => crowd.follow_exactly(member, path, terms),
            Some((crowd, member)) => crowd.follow(member, path, spares, terms, exits),
            None => {}
        }
    }

    pub(super) fn drop_route(&mut self) {
        self.agent.route = None;
        self.agent.legs.clear();
        self.agent.is_blocked = false;
        self.agent.barrier = None;
        self.agent.is_unannounced = false;
        self.agent.has_new_path = true;
        if let Some((crowd, member)) = self.crowd() {
            crowd.halt(member);
        }
    }

    /// Has its order worked out again, because that or what it depends on has changed.
    pub(super) fn forget_query(&mut self) {
        self.agent.query = None;
        self.agent.sighted = None;
        self.agent.walk = None;
        self.agent.legs.clear();
        self.wake();
    }

    /// For an agent that is between the steps of a smoothed route: the nudge that puts it clearly on
    /// the tile that it has entered, of which the route may touch only the edge.
    #[inline]
    pub(super) fn inset(&self) -> Vec2 {
        let agent = &*self.agent;
        let is_between_steps =
            agent.stride.is_none() && agent.settings.walks && agent.phase().is_walking();
        let route = agent
            .route
            .as_ref()
            .filter(|route| is_between_steps && route.query.smooth);
        let centre = route.and_then(|route| Some(self.graph()?.shape().centre(route.path.at)));
        centre.map_or(Vec2::ZERO, |centre| (centre - agent.position.point) * INSET)
    }

    /// Gives it a stride to the centre of its tile, unless it is there or the game moves it.
    pub(super) fn settle(&mut self) {
        let point = self.agent.position.point;
        let walks = self.agent.settings.walks && self.agent.settings.body.is_none();
        self.agent.stride = self.graph().filter(|_| walks).and_then(|graph| {
            let node = start_node(graph.grid(), point)?;
            (graph.shape().centre(node) != point)
                .then(|| Stride::to_centre(graph.grid(), node, point))
        });
        self.alert();
    }

    /// Reports the tile on which a new route starts, if the agent has come there unreported.
    pub(super) fn note_start(&mut self, graph: GraphView) {
        let (Some(at), stride) = (self.path().map(|path| path.at), self.stride().copied()) else {
            return;
        };
        // A round agent has no stride, and the cursor of its path may be a tile ahead of it.
        let under = || start_node(graph.grid(), self.agent.position.point);
        let own = match stride {
            Some(stride) => stride.from,
            None if self.agent.settings.disc.is_some() => under().unwrap_or(at),
            None => at,
        };
        let is_on_its_way =
            stride.is_some_and(|stride| stride.from == stride.to || self.agent.entered == Some(at));
        if self.agent.entered.is_none() {
            self.agent.entered = Some(own);
        } else if !is_on_its_way {
            self.enter_tile(graph, own);
        }
    }

    /// Reports a tile, unless it was the last to be reported. Returns whether it did.
    pub(super) fn enter_tile(&mut self, graph: GraphView, node: Node) -> bool {
        let is_new = self.agent.entered.replace(node) != Some(node);
        if is_new {
            self.emit(Event::Entered(graph.shape().pos(node)));
        }
        is_new
    }

    /// The link that is the next move of a route whose path is `path`.
    pub(super) fn link_ahead(&self, graph: GraphView, route: &Route, path: &Path) -> Option<Link> {
        match path.next() {
            Some(_) => self.link_of(graph, path.next_edge(graph.grid())?),
            None => route.beyond.last().map(|onward| onward.link.clone()),
        }
    }

    /// The link that an edge of the agent's own map stands for, unless it is a step.
    pub(super) fn link_of(&self, graph: GraphView, edge: Edge) -> Option<Link> {
        let ends = edge
            .dir
            .is_none()
            .then(|| (graph.place(edge.from), graph.place(edge.to)))?;
        self.world
            .link_between(ends.0, ends.1, &self.agent.settings.profile)
            .cloned()
    }

    /// The step that it has paid for in a turn, and so takes whatever it is asked meanwhile.
    pub(super) fn committed_stride(&self, graph: GraphView) -> Option<Stride> {
        let is_legal =
            |it: &Stride| it.dir.is_some() && graph.grid().edge(it.from, it.to).is_some();
        (self.agent.stride)
            .filter(|it| self.is_turn_based() && self.agent.settings.walks && is_legal(it))
    }

    /// Where a search for it starts. A member of a crowd ends its step whatever the answer.
    pub(super) fn origin(&self, graph: GraphView) -> Origin {
        let held = self.member().map(|member| member.path.at);
        let held = held.or_else(|| Some(self.committed_stride(graph)?.to));
        let held = held.map(|node| graph.shape().centre(node));
        let point: Vec2 = held.unwrap_or(self.agent.position.point);
        Origin {
            map: graph.map,
            point,
            facing: self.agent.position.facing(),
        }
    }

    pub(super) fn emit(&mut self, event: Event) {
        self.shared.outbox.events.push((self.agent.name, event));
    }

    /// Lists it for the next plan.
    pub(super) fn wake(&mut self) {
        if !std::mem::replace(&mut self.agent.is_due, true) {
            self.shared.due.push(self.id);
        }
    }

    /// Lists it in the outbox.
    #[inline]
    pub(super) fn touch(&mut self) {
        if !std::mem::replace(&mut self.agent.is_changed, true) {
            self.shared.outbox.changed.push(self.id);
        }
    }
}
