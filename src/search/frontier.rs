//! Frontiers (open lists): the orders in which a search can visit cells.
//!
//! The exact searches use a radix heap, after Ahuja, Mehlhorn, Orlin and Tarjan (1990).

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::grid::{Cost, Grid, Node};

pub(crate) trait Frontier {
    fn push(&mut self, key: Cost, node: Node);
    fn pop(&mut self) -> Option<Node>;
}

/// First in, first out, whatever the keys.
impl Frontier for VecDeque<Node> {
    #[inline]
    fn push(&mut self, _: Cost, node: Node) {
        self.push_back(node);
    }

    #[inline]
    fn pop(&mut self) -> Option<Node> {
        self.pop_front()
    }
}

/// Last in, first out, whatever the keys.
impl Frontier for Vec<Node> {
    fn push(&mut self, _: Cost, node: Node) {
        self.push(node);
    }

    fn pop(&mut self) -> Option<Node> {
        self.pop()
    }
}

/// Lowest key first, for keys that come in any order.
impl Frontier for BinaryHeap<Reverse<(Cost, Node)>> {
    fn push(&mut self, key: Cost, node: Node) {
        self.push(Reverse((key, node)));
    }

    fn pop(&mut self) -> Option<Node> {
        self.pop().map(|Reverse((_, node))| node)
    }
}

const DIGIT_BITS: u32 = 6;
const BUCKETS: usize = 1 << DIGIT_BITS;
/// Eleven digits cover 64 bits. A power of two spares the bounds checks.
const LEVELS: usize = 16;
const NO_ENTRY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Entry {
    key: Cost,
    node: Node,
    next: u32,
}

#[derive(Clone, Copy, Debug)]
struct Bucket {
    head: u32,
    least: Cost,
}

const EMPTY: Bucket = Bucket {
    head: NO_ENTRY,
    least: Cost::MAX,
};

/// Lowest key first: a radix heap in base 64. An entry pushed with the key last popped comes out
/// next, so a search with a perfect heuristic runs straight to its goal.
///
/// An entry's bucket is given by the highest digit in which its key differs from the last key popped. In Dijkstra's search, or
/// in A* with a consistent heuristic, no key is below the last key popped. So nothing is ever sifted, and an entry moves only
/// once or twice.
#[derive(Clone, Debug)]
pub(crate) struct RadixHeap {
    /// Singly linked lists: one for each bucket, and one of free entries.
    entries: Vec<Entry>,
    free: u32,
    buckets: Box<[[Bucket; BUCKETS]; LEVELS]>,
    occupied: [u64; LEVELS],
    /// The key last popped, less its low `grain` bits.
    floor: Cost,
    /// Entries whose key is `floor`. A good heuristic makes these common, and they skip the
    /// buckets.
    current: Vec<Node>,
    /// Entries whose key is below `floor`, as happens when the map is edited under a search.
    early: BinaryHeap<Reverse<(Cost, Node)>>,
    /// Low bits that are dropped from keys.
    grain: u32,
}

impl Default for RadixHeap {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            free: NO_ENTRY,
            buckets: Box::new([[EMPTY; BUCKETS]; LEVELS]),
            occupied: [0; LEVELS],
            floor: 0,
            current: Vec::new(),
            early: BinaryHeap::new(),
            grain: 0,
        }
    }
}

impl RadixHeap {
    /// Empties the heap, for keys whose low `grain` bits do not count.
    pub fn reset(&mut self, grain: u32) {
        for (buckets, occupied) in self.buckets.iter_mut().zip(&mut self.occupied) {
            while *occupied != 0 {
                buckets[occupied.trailing_zeros() as usize] = EMPTY;
                *occupied &= *occupied - 1;
            }
        }
        self.entries.clear();
        self.current.clear();
        self.early.clear();
        self.free = NO_ENTRY;
        self.floor = 0;
        self.grain = grain;
    }

    /// The key of the entry last popped.
    #[inline]
    pub fn last_key(&self) -> Cost {
        self.floor << self.grain
    }

    /// Makes `index` the head of the list for `key`, and returns the old head.
    #[inline(always)]
    fn link(&mut self, key: Cost, index: u32) -> u32 {
        let level = ((key ^ self.floor) | 1).ilog2() / DIGIT_BITS;
        let digit = (key >> (level * DIGIT_BITS)) as usize % BUCKETS;
        let level = level as usize % LEVELS;
        self.occupied[level] |= 1 << digit;
        let bucket = &mut self.buckets[level][digit];
        bucket.least = bucket.least.min(key);
        std::mem::replace(&mut bucket.head, index)
    }

    /// Empties the lowest bucket: its least key becomes the floor, and the rest go to lower levels.
    #[inline(always)]
    fn redistribute(&mut self) -> Option<()> {
        let level = self.occupied.iter().position(|&buckets| buckets != 0)?;
        let digit = self.occupied[level].trailing_zeros() as usize % BUCKETS;
        self.occupied[level] &= self.occupied[level] - 1;
        let Bucket { mut head, least } = std::mem::replace(&mut self.buckets[level][digit], EMPTY);
        self.floor = least;
        while let Some(&Entry { key, node, next }) = self.entries.get(head as usize) {
            self.entries[head as usize].next = if key == least {
                self.current.push(node);
                std::mem::replace(&mut self.free, head)
            } else {
                self.link(key, head)
            };
            head = next;
        }
        // Keep ties last in, first out, or a path would bend after its first step.
        self.current.reverse();
        Some(())
    }
}

impl Frontier for RadixHeap {
    #[inline(always)]
    fn push(&mut self, key: Cost, node: Node) {
        let key = key >> self.grain;
        if key <= self.floor {
            return self.current.push(node);
        }
        let index = self.free.min(self.entries.len() as u32);
        let next = self.link(key, index);
        let entry = Entry { key, node, next };
        match self.entries.get_mut(index as usize) {
            Some(free) => self.free = std::mem::replace(free, entry).next,
            None => self.entries.push(entry),
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Node> {
        if self.current.is_empty() {
            self.redistribute()?;
        }
        self.current.pop()
    }
}

impl RadixHeap {
    /// Like [`push`](Frontier::push), for a key that may be below the last key popped. Only [`pop_any`](Self::pop_any) pops
    /// such entries.
    pub fn push_any(&mut self, key: Cost, node: Node) {
        match key < self.last_key() {
            true => Frontier::push(&mut self.early, key, node),
            false => self.push(key, node),
        }
    }

    #[inline]
    fn pop_any(&mut self) -> Option<Node> {
        Frontier::pop(&mut self.early).or_else(|| self.pop())
    }
}

/// A [`RadixHeap`] for a search that has met edits. It takes keys in any order, and drops the cells
/// that have been blocked since they were reached.
pub(crate) struct Edited<'a> {
    pub heap: &'a mut RadixHeap,
    pub grid: &'a Grid,
    /// The start is the only cell that may be blocked.
    pub start: Node,
}

impl Frontier for Edited<'_> {
    fn push(&mut self, key: Cost, node: Node) {
        self.heap.push_any(key, node);
    }

    fn pop(&mut self) -> Option<Node> {
        loop {
            let node = self.heap.pop_any()?;
            if node == self.start || self.grid.cell(node).is_open() {
                return Some(node);
            }
        }
    }
}
