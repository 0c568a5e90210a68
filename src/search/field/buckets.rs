//! The field's queue. No step costs less than a bucket is wide, so a bucket needs no order inside.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grid::{Cost, Node};

const NEAR: u64 = 64;

#[derive(Clone, Debug)]
pub(super) struct Buckets {
    /// The current bucket and those just after it, in a ring, with a bit for each that is in use.
    near: Box<[Vec<Node>; NEAR as usize]>,
    occupied: u64,
    far: BinaryHeap<Reverse<(u64, Node)>>,
    current: u64,
    /// A bucket is 2 to this power wide.
    shift: u32,
}

impl Default for Buckets {
    fn default() -> Self {
        Self {
            near: Box::new([const { Vec::new() }; NEAR as usize]),
            occupied: 0,
            far: BinaryHeap::new(),
            current: 0,
            shift: 0,
        }
    }
}

impl Buckets {
    /// Moves what is queued to `rest`, and starts again from zero, for steps of `cheapest` or more.
    pub fn restart(&mut self, cheapest: Cost, rest: &mut Vec<Node>) {
        self.near.iter_mut().for_each(|bucket| rest.append(bucket));
        rest.extend(self.far.drain().map(|Reverse((_, node))| node));
        (self.occupied, self.current, self.shift) = (0, 0, cheapest.ilog2());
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
        if number - self.current < NEAR {
            // Copying all and cutting back takes no branch on `count`.
            let bucket = &mut self.near[(number % NEAR) as usize];
            bucket.extend_from_slice(&nodes);
            bucket.truncate(bucket.len() - N + count);
            self.occupied |= 1 << (number % NEAR);
        } else {
            self.far
                .extend(nodes[..count].iter().map(|&node| Reverse((number, node))));
        }
    }

    /// The next node, and one that will come soon.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Node, Node)> {
        loop {
            let bucket = &mut self.near[(self.current % NEAR) as usize];
            if let Some(node) = bucket.pop() {
                return Some((
                    node,
                    bucket
                        .get(bucket.len().wrapping_sub(6))
                        .map_or(node, |&soon| soon),
                ));
            }
            self.advance()?;
        }
    }

    fn advance(&mut self) -> Option<()> {
        self.occupied &= !(1 << (self.current % NEAR));
        let ahead = self.occupied.rotate_right((self.current % NEAR) as u32);
        let near = (ahead != 0).then(|| self.current + u64::from(ahead.trailing_zeros()));
        let far = self.far.peek().map(|Reverse((number, _))| *number);
        self.current = near.into_iter().chain(far).min()?;
        while let Some(&Reverse((number, node))) =
            self.far.peek().filter(|far| far.0.0 == self.current)
        {
            self.near[(number % NEAR) as usize].push(node);
            self.far.pop();
        }
        Some(())
    }
}
