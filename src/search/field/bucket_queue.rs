//! A bucket queue for Dijkstra's search, after Dial (1969). No step costs less than a bucket is
//! wide, so a bucket needs no order inside.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::{Cost, Node};

const RING_SIZE: u64 = 64;

#[derive(Clone, Debug)]
pub(super) struct BucketQueue {
    /// The current bucket and those just after it.
    ring: Box<[Vec<Node>; RING_SIZE as usize]>,
    /// A bit for each bucket of the ring that is in use.
    occupied: u64,
    /// Entries beyond the ring, with their bucket numbers.
    overflow: BinaryHeap<Reverse<(u64, Node)>>,
    current: u64,
    /// A bucket is 2 to this power wide.
    shift: u32,
}

impl Default for BucketQueue {
    fn default() -> Self {
        Self {
            ring: Box::new([const { Vec::new() }; RING_SIZE as usize]),
            occupied: 0,
            overflow: BinaryHeap::new(),
            current: 0,
            shift: 0,
        }
    }
}

impl BucketQueue {
    /// For a queue that is empty: starts again from zero, for steps of `cheapest` or more.
    pub fn restart(&mut self, cheapest: Cost) {
        self.occupied = 0;
        self.current = 0;
        self.shift = cheapest.ilog2();
    }

    /// The least key that the current bucket holds.
    #[inline]
    pub fn floor(&self) -> Cost {
        self.current << self.shift
    }

    /// Queues the first `count` of `nodes`. `key` is not below the floor.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, key: Cost, nodes: [Node; N], count: usize) {
        let number = key >> self.shift;
        if number - self.current < RING_SIZE {
            // Copying all and cutting back takes no branch on `count`.
            let bucket = &mut self.ring[(number % RING_SIZE) as usize];
            bucket.extend_from_slice(&nodes);
            bucket.truncate(bucket.len() - N + count);
            self.occupied |= 1 << (number % RING_SIZE);
        } else {
            self.overflow
                .extend(nodes[..count].iter().map(|&node| Reverse((number, node))));
        }
    }

    /// Removes the next node. Also returns one that is due soon, for prefetching.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Node, Node)> {
        loop {
            let bucket = &mut self.ring[(self.current % RING_SIZE) as usize];
            if let Some(node) = bucket.pop() {
                return Some((
                    node,
                    bucket
                        .get(bucket.len().wrapping_sub(6))
                        .map_or(node, |&upcoming| upcoming),
                ));
            }
            self.advance()?;
        }
    }

    /// Moves on to the next bucket that is in use, if there is one.
    fn advance(&mut self) -> Option<()> {
        self.occupied &= !(1 << (self.current % RING_SIZE));
        let ahead = self
            .occupied
            .rotate_right((self.current % RING_SIZE) as u32);
        let in_ring = (ahead != 0).then(|| self.current + u64::from(ahead.trailing_zeros()));
        let in_overflow = self.overflow.peek().map(|Reverse((number, _))| *number);
        self.current = in_ring.into_iter().chain(in_overflow).min()?;
        while let Some(&Reverse((number, node))) = self
            .overflow
            .peek()
            .filter(|Reverse((number, _))| *number == self.current)
        {
            self.ring[(number % RING_SIZE) as usize].push(node);
            self.overflow.pop();
        }
        Some(())
    }
}
