//! Agents that the game moves itself.

use crate::agent::state::AgentMut;
use crate::grid::Node;
use crate::world::GraphView;

/// In steps: an agent that is further than this from the step that it should be taking is off its route.
const LEEWAY: f32 = 0.75;

impl AgentMut<'_> {
    /// Takes the game's word that the agent has reached this many more tiles.
    pub fn advance_by_game(&mut self, tiles: usize) {
        let is_in_crowd = self.member().is_some();
        let Some(graph) = self
            .graph()
            .filter(|_| self.agent.phase().is_walking() && !is_in_crowd)
        else {
            return;
        };
        for _ in 0..tiles {
            let Some(route) = &mut self.agent.route else {
                break;
            };
            if self.agent.stride.take().is_none() {
                route.path.skip(graph.grid());
            }
            let at = route.path.at;
            self.reach_tile(graph, at);
        }
        self.alert();
    }

    /// Whether it is close to a step, and can head straight for that step's end. A game may cut a
    /// corner, or count a tile as reached a little early.
    pub(in crate::agent) fn is_near_step(&self, graph: GraphView, [from, to]: [Node; 2]) -> bool {
        let (grid, shape, point) = (graph.grid(), graph.shape(), self.agent.position.point);
        let (start, by) = (shape.centre(from), shape.centre(to) - shape.centre(from));
        // How it gets over a link or an edge that wraps is the game's affair.
        if self.agent.crossing.is_some() || by.length() > 1.5 {
            return true;
        }
        let along =
            ((point - start).dot(by) / by.length_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
        let is_close = point.distance(start + by * along) <= LEEWAY;
        let is_diagonal = by.length() > 1.2;
        is_close
            && shape.node_under(point).is_some_and(|under| {
                let line = grid.layout().difference(shape.pos(under), shape.pos(to));
                let is_clear = |rightwards| {
                    let mut sides = grid.line(under, point - shape.centre(under), line, rightwards);
                    sides.all(|(node, side, _)| grid.cell(node).exits.contains(side))
                };
                // A diagonal that cuts a corner brushes a blocked tile.
                is_clear(false)
                    || is_clear(true)
                    || (is_diagonal && point.distance(start + by * along) < 0.1)
            })
    }

    /// In steps: what its place between two tiles adds to the length of the steps that are left.
    pub(super) fn lead_of_game(&self) -> f32 {
        let lead = || {
            let (path, shape) = (
                self.path().filter(|_| self.agent.phase().is_walking())?,
                self.graph()?.shape(),
            );
            let distance = |node| shape.centre(node).distance(self.agent.position.point);
            match path.next().filter(|_| self.agent.stride.is_none()) {
                Some(next) => {
                    Some(distance(next) - shape.centre(next).distance(shape.centre(path.at)))
                }
                None => Some(distance(path.at)),
            }
        };
        lead()
            .filter(|_| self.agent.crossing.is_none())
            .map_or(0.0, |lead| lead.clamp(-1.5, 1.5))
    }
}
