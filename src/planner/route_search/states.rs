//! What a search over several maps knows of each tile, in memory that grows with the search.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::grid::{Cost, Node};
use crate::world::Id;

/// How many consecutive cells share a page.
const PAGE: u32 = 16;

/// Stands for one cell of one map.
pub(super) type State = u32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    /// The g value, or `Cost::MAX` if it has not been reached.
    pub distance: Cost,
    /// The start is its own parent.
    pub parent: State,
    /// Whether it is still to be visited.
    pub is_open: bool,
    /// Whether the way to it takes a link between maps.
    pub has_crossed: bool,
}

const UNREACHED: Record = Record {
    distance: Cost::MAX,
    parent: 0,
    is_open: false,
    has_crossed: false,
};

#[derive(Debug, Default)]
pub(super) struct States {
    /// The page for each map and run of cells.
    directory: FxHashMap<(Id, u32), u32>,
    /// The map and the run of each page.
    runs: Vec<(Id, u32)>,
    records: Vec<Record>,
}

impl States {
    /// The state of a cell that has been reached.
    #[inline]
    pub fn find(&self, map: Id, node: Node) -> Option<State> {
        let state = self.directory.get(&(map, node / PAGE))? * PAGE + node % PAGE;
        (self[state].distance != Cost::MAX).then_some(state)
    }

    /// The state of any cell.
    #[inline]
    pub fn find_or_add(&mut self, map: Id, node: Node) -> State {
        let run = (map, node / PAGE);
        let page = self.directory.entry(run).or_insert_with(|| {
            self.records.extend([UNREACHED; PAGE as usize]);
            self.runs.push(run);
            self.runs.len() as u32 - 1
        });
        *page * PAGE + node % PAGE
    }

    #[inline]
    pub fn cell(&self, state: State) -> (Id, Node) {
        let (map, run) = self.runs[(state / PAGE) as usize];
        (map, run * PAGE + state % PAGE)
    }
}

impl Index<State> for States {
    type Output = Record;

    #[inline]
    fn index(&self, state: State) -> &Record {
        &self.records[state as usize]
    }
}

impl IndexMut<State> for States {
    #[inline]
    fn index_mut(&mut self, state: State) -> &mut Record {
        &mut self.records[state as usize]
    }
}
