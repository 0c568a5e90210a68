//! The tiles round some tiles, nearest first.

use rustc_hash::FxHashMap;

use crate::grid::Node;

/// A lazy breadth-first search, which runs only as far as it is read. It numbers the tiles from 0.
#[derive(Debug, Default)]
pub(crate) struct Rings {
    /// Each with its distance in steps.
    tiles: Vec<(Node, u32)>,
    numbers: FxHashMap<Node, u32>,
    /// For each tile that has been read: where its neighbours end in `neighbours`.
    ends: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Rings {
    pub fn new(centres: impl IntoIterator<Item = Node>) -> Self {
        let mut rings = Self::default();
        centres.into_iter().for_each(|node| _ = rings.add(node, 0));
        rings
    }

    fn add(&mut self, node: Node, steps: u32) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.tiles.push((node, steps));
            self.tiles.len() as u32 - 1
        })
    }

    /// The `nth` tile and its distance. `around` must be the same in every call.
    pub fn get<I: Iterator<Item = Node>>(
        &mut self,
        nth: usize,
        around: impl Fn(Node) -> I,
    ) -> Option<(Node, u32)> {
        while self.ends.len() <= nth {
            let &(node, steps) = self.tiles.get(self.ends.len())?;
            for next in around(node) {
                let number = self.add(next, steps + 1);
                self.neighbours.push(number);
            }
            self.ends.push(self.neighbours.len() as u32);
        }
        Some(self.tiles[nth])
    }

    /// The tiles that have been read.
    pub fn read(&self) -> &[(Node, u32)] {
        &self.tiles[..self.ends.len()]
    }

    /// The number of a tile that has been read.
    #[inline]
    pub fn number(&self, node: Node) -> Option<usize> {
        Some(*self.numbers.get(&node)? as usize).filter(|&nth| nth < self.ends.len())
    }

    /// The numbers of the neighbours of a tile that has been read.
    #[inline]
    pub fn beside(&self, nth: usize) -> impl Iterator<Item = usize> {
        let start = nth.checked_sub(1).map_or(0, |before| self.ends[before]);
        let numbers = &self.neighbours[start as usize..self.ends[nth] as usize];
        numbers.iter().map(|&number| number as usize)
    }
}
