//! The micromouse: it takes every wall that it has not seen to be absent, floods that hopeful
//! maze from the goal, and runs downhill.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Move, View, Walker};
use crate::grid::{Dir, Dirs, Node, Pos, Shape};
use crate::search::{NoPath, Step};

const FAR: u32 = u32::MAX;

/// What the mouse believes. It is told the maze's size, and nothing of what is in it.
struct Chart {
    shape: Shape,
    /// For each cell, the directions that it was seen not to lead in.
    closed: Vec<Dirs>,
    inside: Vec<bool>,
}

impl Chart {
    /// The cells round `node`, and whether a step to each is believed possible.
    fn around(&self, node: Node) -> impl Iterator<Item = (Dir, Node, bool)> {
        let layout = self.shape.layout();
        let steps = layout.steps().into_iter();
        let cells = steps.map(move |dir| (dir, self.shape.step(node, dir)));
        let cells = cells.filter(|&(_, next)| self.inside[next as usize]);
        cells.map(move |(dir, next)| (dir, next, !self.closed[node as usize].contains(dir)))
    }
}

/// Steps to the nearest target, mended as the chart changes, and only as far out as the mouse:
/// Lifelong Planning A* with no estimate.
struct Flood {
    /// Sorted.
    targets: Vec<Node>,
    /// With their bits inverted, so that fresh zeroed memory reads as [`FAR`].
    depths: Vec<u32>,
    /// Cells whose depth disagrees with their neighbours', by the lesser of the two values.
    unsettled: BinaryHeap<Reverse<(u32, Node)>>,
}

impl Flood {
    fn new(shape: &Shape, targets: &[Pos]) -> Self {
        let mut targets: Vec<Node> = targets.iter().filter_map(|&pos| shape.node(pos)).collect();
        targets.sort_unstable();
        Self {
            unsettled: targets.iter().map(|&node| Reverse((0, node))).collect(),
            depths: vec![0; shape.len()],
            targets,
        }
    }

    fn depth(&self, node: Node) -> u32 {
        !self.depths[node as usize]
    }

    /// The depth that a cell's neighbours call for.
    fn due(&self, chart: &Chart, node: Node) -> u32 {
        if self.targets.binary_search(&node).is_ok() {
            return 0;
        }
        let open = chart.around(node).filter(|step| step.2);
        let least = open.map(|(_, next, _)| self.depth(next)).min();
        least.map_or(FAR, |depth| depth.saturating_add(1))
    }

    fn review(&mut self, chart: &Chart, node: Node) {
        let (depth, due) = (self.depth(node), self.due(chart, node));
        if depth != due {
            self.unsettled.push(Reverse((depth.min(due), node)));
        }
    }

    /// Makes the depth of `mouse` right. Returns false if the view's allowance ran out first.
    fn settle(&mut self, chart: &Chart, mouse: Node, view: &mut View) -> bool {
        while let Some(&Reverse((key, node))) = self.unsettled.peek() {
            if key > self.depth(mouse) {
                break;
            }
            if !view.spend() {
                return false;
            }
            self.unsettled.pop();
            let (depth, due) = (self.depth(node), self.due(chart, node));
            if depth == due || key != depth.min(due) {
                continue;
            }
            // A depth that is too low is wiped, and flooded again in its turn.
            self.depths[node as usize] = !if due < depth { due } else { FAR };
            if due < depth {
                view.note(Step::Depth(chart.shape.pos(node), due));
            }
            self.review(chart, node);
            for (_, next, _) in chart.around(node) {
                self.review(chart, next);
            }
        }
        true
    }
}

pub(super) struct Micromouse {
    chart: Chart,
    /// To the goals, and back to the start.
    floods: [Flood; 2],
    returning: bool,
    prove: bool,
    start: Pos,
    heading: Dir,
    /// The tiles of this run, and the hopeful depth at its start. No route is shorter than that,
    /// so a run that takes no more steps is proven.
    run: Vec<Pos>,
    bound: Option<u32>,
}

impl Micromouse {
    pub fn new(shape: Shape, start: Pos, goals: &[Pos], prove: bool) -> Self {
        let mut inside = vec![false; shape.len()];
        shape.nodes().for_each(|node| inside[node as usize] = true);
        Self {
            chart: Chart {
                shape,
                closed: vec![Dirs::NONE; shape.len()],
                inside,
            },
            floods: [Flood::new(&shape, goals), Flood::new(&shape, &[start])],
            returning: false,
            prove,
            start,
            heading: Dir::new(0),
            run: Vec::new(),
            bound: None,
        }
    }

    /// Charts the exits of a cell. A way that is closed is taken to be closed from both ends.
    fn chart(&mut self, node: Node, exits: Dirs) {
        let (shape, layout) = (self.chart.shape, self.chart.shape.layout());
        for dir in layout.steps() {
            let (next, closed) = (shape.step(node, dir), !exits.contains(dir));
            if self.chart.closed[node as usize].contains(dir) == closed {
                continue;
            }
            self.chart.closed[node as usize].set(dir, closed);
            self.chart.closed[next as usize].set(layout.opposite(dir), closed);
            for flood in self
                .floods
                .iter_mut()
                .filter(|_| self.chart.inside[next as usize])
            {
                flood.review(&self.chart, node);
                flood.review(&self.chart, next);
            }
        }
    }

    fn is_proven(&self) -> bool {
        self.run.is_empty() || self.bound == Some(self.run.len() as u32)
    }
}

impl Walker for Micromouse {
    fn step(&mut self, view: &mut View) -> Move {
        let here = view.position();
        let Some(node) = self.chart.shape.node(here) else {
            return Move::GiveUp(NoPath::StartOffMap);
        };
        self.chart(node, view.exits());
        if self.returning && here == self.start {
            (self.returning, self.bound) = (false, None);
            self.run.clear();
        }
        if !self.returning && view.at_goal() {
            if !self.prove || self.is_proven() {
                return Move::Stop;
            }
            self.returning = true;
        }

        let flood = &mut self.floods[usize::from(self.returning)];
        if !flood.settle(&self.chart, node, view) {
            return Move::Think;
        }
        let depth = flood.depth(node);
        let downhill = self.chart.around(node).filter(|&(_, next, open)| {
            open && depth != FAR && flood.depth(next) == depth.wrapping_sub(1)
        });
        let Some((dir, ..)) = downhill.min_by_key(|step| step.0 != self.heading) else {
            if std::mem::take(&mut self.returning) {
                // The start has been cut off, so there is nothing left to prove.
                self.prove = false;
                return Move::Think;
            }
            if depth == 0 {
                // It stands on a goal that is blocked, which it strikes off.
                flood.targets.retain(|&target| target != node);
                flood.review(&self.chart, node);
                return Move::Think;
            }
            return Move::GiveUp(NoPath::Unreachable);
        };
        if !self.returning && self.prove {
            if self.run.is_empty() && here == self.start {
                self.bound = Some(depth);
            }
            self.run.push(here);
        }
        self.heading = dir;
        Move::Go(dir)
    }

    fn forget(&mut self, changed: &[Pos]) {
        let shape = self.chart.shape;
        for node in changed.iter().filter_map(|&pos| shape.node(pos)) {
            self.chart(node, shape.layout().steps());
        }
        self.bound = None;
    }
}
