//! The micromouse flood-fill method: assume that every unseen wall is absent, flood that optimistic
//! maze from the goal, and run downhill.
//!
//! The flood is repaired by Lifelong Planning A* (Koenig, Likhachev and Furcy, 2004), with no
//! heuristic.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Move, View, Walker};
use crate::grid::{Dir, Dirs, Node, Pos, Shape};
use crate::search::{NoPath, Step};

const UNREACHED: u32 = u32::MAX;

/// What the mouse believes. It is told the maze's size, and nothing of what is in it.
struct KnownMaze {
    shape: Shape,
    /// For each cell, the directions that the mouse has seen to be closed.
    closed: Vec<Dirs>,
    inside: Vec<bool>,
}

impl KnownMaze {
    /// The cells round `node`, and whether a step to each is believed possible.
    fn around(&self, node: Node) -> impl Iterator<Item = (Dir, Node, bool)> {
        let layout = self.shape.layout();
        let steps = layout.steps().into_iter();
        let cells = steps.map(move |dir| (dir, self.shape.neighbour(node, dir)));
        let cells = cells.filter(|&(_, next)| self.inside[next as usize]);
        cells.map(move |(dir, next)| (dir, next, !self.closed[node as usize].contains(dir)))
    }
}

/// Each cell's steps to the nearest target. It is repaired as walls are found, and only as far out
/// as the mouse.
struct FloodFill {
    /// Sorted.
    targets: Vec<Node>,
    /// With their bits inverted, so that fresh zeroed memory reads as [`UNREACHED`].
    depths: Vec<u32>,
    /// Cells whose depth disagrees with their neighbours' depths, keyed by the lesser of the two values.
    inconsistent: BinaryHeap<Reverse<(u32, Node)>>,
}

impl FloodFill {
    fn new(shape: &Shape, targets: &[Pos]) -> Self {
        let mut targets: Vec<Node> = targets.iter().filter_map(|&pos| shape.node(pos)).collect();
        targets.sort_unstable();
        Self {
            inconsistent: targets.iter().map(|&node| Reverse((0, node))).collect(),
            depths: vec![0; shape.len()],
            targets,
        }
    }

    fn depth(&self, node: Node) -> u32 {
        !self.depths[node as usize]
    }

    /// The depth that a cell should have, going by its neighbours' depths: the rhs value of LPA*.
    fn lookahead(&self, known: &KnownMaze, node: Node) -> u32 {
        if self.targets.binary_search(&node).is_ok() {
            return 0;
        }
        let open = known.around(node).filter(|&(_, _, open)| open);
        let least = open.map(|(_, next, _)| self.depth(next)).min();
        least.map_or(UNREACHED, |depth| depth.saturating_add(1))
    }

    fn queue_if_inconsistent(&mut self, known: &KnownMaze, node: Node) {
        let (depth, lookahead) = (self.depth(node), self.lookahead(known, node));
        if depth != lookahead {
            self.inconsistent
                .push(Reverse((depth.min(lookahead), node)));
        }
    }

    /// Makes the depth of `mouse` right. Returns false if the view's allowance ran out first.
    fn compute_depth(&mut self, known: &KnownMaze, mouse: Node, view: &mut View) -> bool {
        while let Some(&Reverse((key, node))) = self.inconsistent.peek() {
            if key > self.depth(mouse) {
                break;
            }
            if !view.spend() {
                return false;
            }
            self.inconsistent.pop();
            let (depth, lookahead) = (self.depth(node), self.lookahead(known, node));
            if depth == lookahead || key != depth.min(lookahead) {
                continue;
            }
            // A depth that is too low is cleared, and flooded again in its turn.
            self.depths[node as usize] = !if lookahead < depth {
                lookahead
            } else {
                UNREACHED
            };
            if lookahead < depth {
                view.note(Step::Depth(known.shape.pos(node), lookahead));
            }
            self.queue_if_inconsistent(known, node);
            for (_, next, _) in known.around(node) {
                self.queue_if_inconsistent(known, next);
            }
        }
        true
    }
}

pub(super) struct Micromouse {
    known: KnownMaze,
    /// To the goals, and back to the start.
    floods: [FloodFill; 2],
    returning: bool,
    prove: bool,
    start: Pos,
    heading: Dir,
    /// The tiles of this run, and the optimistic depth at its start. No route is shorter than that depth, so a run that takes
    /// no more steps is proven shortest.
    run: Vec<Pos>,
    bound: Option<u32>,
}

impl Micromouse {
    pub fn new(shape: Shape, start: Pos, goals: &[Pos], prove: bool) -> Self {
        let mut inside = vec![false; shape.len()];
        shape.nodes().for_each(|node| inside[node as usize] = true);
        Self {
            known: KnownMaze {
                shape: shape.clone(),
                closed: vec![Dirs::NONE; shape.len()],
                inside,
            },
            floods: [
                FloodFill::new(&shape, goals),
                FloodFill::new(&shape, &[start]),
            ],
            returning: false,
            prove,
            start,
            heading: Dir::new(0),
            run: Vec::new(),
            bound: None,
        }
    }

    /// Records the exits of a cell. A way that is closed is taken to be closed from both ends.
    fn record_exits(&mut self, node: Node, exits: Dirs) {
        let layout = self.known.shape.layout();
        for dir in layout.steps() {
            let (next, closed) = (self.known.shape.neighbour(node, dir), !exits.contains(dir));
            if self.known.closed[node as usize].contains(dir) == closed {
                continue;
            }
            self.known.closed[node as usize].set(dir, closed);
            self.known.closed[next as usize].set(layout.opposite(dir), closed);
            for flood in self
                .floods
                .iter_mut()
                .filter(|_| self.known.inside[next as usize])
            {
                flood.queue_if_inconsistent(&self.known, node);
                flood.queue_if_inconsistent(&self.known, next);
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
        let Some(node) = self.known.shape.node(here) else {
            return Move::GiveUp(NoPath::StartOffMap);
        };
        self.record_exits(node, view.exits());
        if self.returning && here == self.start {
            self.returning = false;
            self.bound = None;
            self.run.clear();
        }
        if !self.returning && view.at_goal() {
            if !self.prove || self.is_proven() {
                return Move::Stop;
            }
            self.returning = true;
        }

        let flood = &mut self.floods[usize::from(self.returning)];
        if !flood.compute_depth(&self.known, node, view) {
            return Move::Think;
        }
        let depth = flood.depth(node);
        let downhill = self.known.around(node).filter(|&(_, next, open)| {
            open && depth != UNREACHED && flood.depth(next) == depth.wrapping_sub(1)
        });
        let Some((dir, ..)) = downhill.min_by_key(|&(dir, ..)| dir != self.heading) else {
            if std::mem::take(&mut self.returning) {
                // The start has been cut off, so there is nothing left to prove.
                self.prove = false;
                return Move::Think;
            }
            if depth == 0 {
                // The mouse stands on a goal that is blocked, so it drops that goal.
                flood.targets.retain(|&target| target != node);
                flood.queue_if_inconsistent(&self.known, node);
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
        let shape = self.known.shape.clone();
        for node in changed.iter().filter_map(|&pos| shape.node(pos)) {
            self.record_exits(node, shape.layout().steps());
        }
        self.bound = None;
    }
}
