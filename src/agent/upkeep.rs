//! What an agent does about edits.

use super::state::{AgentMut, Phase};
use crate::grid::Pos;
use crate::planner::Method;
use crate::world::{Area, Effect, GraphView, Path, Stride};

/// An agent remembers this many of the latest doors that have shut across its route.
const MAX_SHUT_DOORS: usize = 32;

impl AgentMut<'_> {
    /// Makes sure that the move under way, and the next, are still legal. Unlike the rest of a
    /// route, these cannot wait for a review. `edited` holds the tiles that have just changed.
    pub(super) fn check_next_step(&mut self, edited: &Area) {
        let phase = self.agent.phase();
        if !phase.is_walking() {
            if self.agent.stride.is_some() && phase != Phase::Planning {
                self.settle();
            }
            return;
        }
        let (Some(path), Some(graph)) = (
            self.path().filter(|path| path.area().overlaps(edited)),
            self.graph(),
        ) else {
            return;
        };
        if self
            .agent
            .stride
            .is_some_and(|stride| !self.can_finish(graph, path, &stride))
        {
            self.stand();
        } else if path.next().is_some() && path.next_edge(graph.grid()).is_none() {
            self.cut_route(graph);
        }
    }

    fn can_finish(&self, graph: GraphView, path: &Path, stride: &Stride) -> bool {
        let (grid, under) = (
            graph.grid(),
            graph.shape().node_under(self.agent.position.point),
        );
        let is_legal = |from| {
            path.edge(grid, from, stride.to)
                .is_some_and(|edge| edge.dir.is_none() == stride.is_link)
        };
        match under {
            _ if stride.leaves_map() => true,
            _ if stride.is_link => is_legal(stride.from),
            Some(under) if stride.from == stride.to => under == stride.to || is_legal(under),
            _ => {
                is_legal(stride.from)
                    || (under == Some(stride.to) && grid.cell(stride.to).is_open())
            }
        }
    }

    /// Ends its route on the tile that it is heading for, because the step after is not legal.
    pub(super) fn cut_route(&mut self, graph: GraphView) {
        self.with_route(|route| {
            route.path.truncate(graph.grid(), 0);
            route.is_spoilt = true;
        });
        self.agent.has_new_path = true;
        self.note_shut_doors(graph);
        self.replan();
    }

    /// For a route that has been cut short: remembers the doors that have just shut at its end.
    fn note_shut_doors(&mut self, graph: GraphView) {
        let Some(end) = self.path().map(Path::end) else {
            return;
        };
        let grid = graph.grid();
        for node in grid
            .layout()
            .steps()
            .into_iter()
            .map(|dir| grid.next(end, dir))
        {
            if grid.cell(node).is_inside()
                && !grid.cell(node).is_open()
                && let Some(time) = self.world.log.just_shut_at(graph.place(node))
            {
                let (doors, door) = (&mut self.agent.shut_doors, (graph.shape().pos(node), time));
                if !doors.contains(&door) {
                    doors.push(door);
                    doors.drain(..doors.len().saturating_sub(MAX_SHUT_DOORS));
                }
            }
        }
    }

    /// The doors to plan round. Once one has shut on it twice, it is pacing between doors that open in
    /// turn, and it avoids them all.
    pub(super) fn distrusted_doors(&self) -> Vec<Pos> {
        let tiles = || self.agent.shut_doors.iter().map(|&(tile, _)| tile);
        let is_repeat = |(nth, tile): (usize, Pos)| tiles().take(nth).any(|other| other == tile);
        match tiles().enumerate().any(is_repeat) {
            true => tiles().collect(),
            false => Vec::new(),
        }
    }

    /// Reads the changes that it has not seen. Returns the parts of work that it took.
    pub(super) fn review(&mut self) -> u64 {
        let world = self.world;
        let changes = world
            .log
            .since(std::mem::replace(&mut self.agent.read, world.log.head()));
        let phase = self.agent.phase();
        let is_affected =
            !changes.is_empty() && (phase.is_walking() || matches!(phase, Phase::Failed(_)));
        let Some(graph) = is_affected.then(|| self.graph()).flatten() else {
            return 1;
        };
        let profile = self.agent.settings.profile.clone();
        if !phase.is_walking() {
            let Some(query) = self
                .agent
                .query
                .as_deref()
                .filter(|query| !matches!(query.method, Method::Field { .. }))
            else {
                return 1;
            };
            let may_leave_map =
                query.map != graph.map || world.exits(graph.map, &profile).next().is_some();
            let mut gains = changes
                .iter()
                .filter(|change| change.effect != Effect::Dearer);
            if gains.any(|change| may_leave_map || change.concerns(graph.map, graph.profile)) {
                self.retry();
            }
            return 2 + changes.len() as u64 / 16;
        }

        let steps = self.path().map(Path::steps);
        let mut parts = self
            .with_route(|route| route.review(world, graph, &profile, changes))
            .unwrap_or(0);
        self.agent.has_new_path |= self.path().map(Path::steps) != steps;
        let Some(route) = &self.agent.route else {
            return parts;
        };
        let (is_spoilt, may_improve, mut from) =
            (route.is_spoilt, route.may_improve, route.end.map);
        let sound = self
            .agent
            .legs
            .iter_mut()
            .take_while(|leg| leg.is_some())
            .flatten()
            .map_while(|leg| {
                parts += leg.review(world, world.graph(from, &profile).ok()?, &profile, changes);
                from = leg.end.map;
                (!leg.is_spoilt).then_some(())
            });
        let sound = sound.count();
        let has_lost_legs = sound < self.agent.legs.len();
        self.agent.legs.truncate(sound);
        if is_spoilt {
            self.note_shut_doors(graph);
            self.replace_route();
        } else if has_lost_legs || may_improve {
            self.wake();
        }
        parts
    }
}
