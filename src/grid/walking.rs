//! What affects a walking agent but not a search: the true pace on a tile with a penalty, closed doors, and unexplored tiles.
//! No route or index depends on these.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dir, Edge, Grid, Node, Pos, Revision, TileCost};

pub(super) type Doors = SmallVec<[u64; 1]>;

/// How walking onto one tile differs from planning over it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct WalkData {
    /// The tile's cost without its penalty, if it has a penalty.
    pub pace: Option<TileCost>,
    /// The engine's names for the closed doors on it.
    pub doors: Doors,
    pub is_unexplored: bool,
}

/// Why a legal step must wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barrier {
    Door(u64),
    /// The tile has not been seen yet, and may be a wall.
    Fog,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Walking {
    paces: FxHashMap<Node, TileCost>,
    doors: FxHashMap<Node, Doors>,
    unexplored: FixedBitSet,
    /// Changes whenever a barrier changes. `None` if there has never been a barrier.
    revision: Option<Revision>,
}

impl Grid {
    pub(crate) fn set_walk_data(&mut self, node: Node, data: WalkData) {
        let walking = &mut self.walking;
        match data.pace {
            Some(pace) => walking.paces.insert(node, pace),
            None => walking.paces.remove(&node),
        };
        let old_doors = match data.doors.is_empty() {
            true => walking.doors.remove(&node),
            false => walking.doors.insert(node, data.doors.clone()),
        };
        let is_news = walking.unexplored.contains(node as usize) != data.is_unexplored;
        if is_news {
            walking.unexplored.grow(self.cells.len());
            walking.unexplored.toggle(node as usize);
        }
        if is_news || old_doors.unwrap_or_default() != data.doors {
            walking.revision = Some(Revision::next());
        }
    }

    /// Puts a new grid under a fog. `is_unexplored` is asked about each tile.
    pub(crate) fn cover_with_fog(&mut self, mut is_unexplored: impl FnMut(Pos) -> bool) {
        let (shape, walking) = (&self.shape, &mut self.walking);
        walking.unexplored.grow(self.cells.len());
        let tiles = shape.positions().filter(|&pos| is_unexplored(pos));
        tiles.for_each(|pos| walking.unexplored.insert(shape.node_inside(pos) as usize));
        walking.revision = Some(Revision::next());
    }

    /// The cost by which a tile slows a walker.
    #[inline]
    pub(crate) fn pace(&self, node: Node) -> TileCost {
        match self.walking.paces.is_empty() {
            true => self.cell(node).cost,
            false => (self.walking.paces.get(&node).copied()).unwrap_or(self.cell(node).cost),
        }
    }

    /// Whether an agent on a cell covers a tile that is under its fog.
    #[inline]
    pub(crate) fn is_unexplored(&self, node: Node) -> bool {
        self.walking.unexplored.contains(node as usize)
    }

    /// A token that changes with every barrier that comes or goes. `None` if there has been none.
    #[inline]
    pub(crate) fn barriers_revision(&self) -> Option<Revision> {
        self.walking.revision
    }

    #[inline]
    pub(crate) fn barrier_of(&self, edge: Edge) -> Option<Barrier> {
        self.barrier(edge.from, edge.to, edge.dir)
    }

    /// The barrier, if any, that holds up an agent entering a cell from another map.
    pub(crate) fn barrier_on(&self, node: Node) -> Option<Barrier> {
        // Node zero is padding, which has no door.
        self.barrier(0, node, None)
    }

    /// The barrier, if any, that holds up a step in a direction or, with `None`, a move over a link. A door that has closed on
    /// an agent does not stop the agent from leaving.
    #[inline]
    pub(crate) fn barrier(&self, from: Node, to: Node, dir: Option<Dir>) -> Option<Barrier> {
        self.walking.revision?;
        let Walking {
            doors, unexplored, ..
        } = &self.walking;
        let on = |node: Node| {
            let is_new = |door: &&u64| doors.get(&from).is_none_or(|own| !own.contains(door));
            match unexplored.contains(node as usize) {
                true => Some(Barrier::Fog),
                false => doors
                    .get(&node)?
                    .iter()
                    .find(is_new)
                    .copied()
                    .map(Barrier::Door),
            }
        };
        on(to).or_else(|| {
            let dir = dir.filter(|&dir| !self.layout().sides().contains(dir))?;
            let is_open = |flank| self.cell(flank).is_open() && on(flank).is_none();
            let mut flanks = [1, -1]
                .into_iter()
                .map(|turn| self.next(from, self.layout().turn(dir, turn)));
            (!self.passes_corner(from, dir, is_open)).then(|| flanks.find_map(on))?
        })
    }
}
