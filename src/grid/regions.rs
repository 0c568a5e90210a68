//! Connected regions, kept current under edits.
//!
//! Each open cell has a label, and labels are joined in a union-find forest. An opening joins
//! regions at once. A closing may split one, which takes a flood to find out, so that is left to
//! [`Regions::maintain`]. Until then the parts share a region: cells in different regions are
//! never connected, but cells in the same one are known to be only once all is settled.

use std::collections::{BTreeSet, VecDeque};

use smallvec::SmallVec;

use super::{CellChanges, Grid, Node};

type Label = u32;

/// The label of blocked cells and padding.
const NONE: Label = 0;

#[derive(Clone, Copy, Debug, Default)]
struct Set {
    parent: Label,
    rank: u8,
    /// The job that last made or met this label.
    stamp: u64,
    /// In a flood: for a group, its cells in the queue; for a region, its unfinished groups.
    waiting: u32,
    /// In a flood: the suspect that the group grew from.
    seed: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Job {
    Idle,
    /// Growing a group from each suspect, all at one pace. Groups that meet are merged, and one
    /// that runs dry is a region of its own. The last in a region need not finish, so a split
    /// costs about as much as its smaller part.
    Flood,
    /// Pointing each cell from this one on at its root, so that other labels can be reused.
    Sweep(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Regions {
    labels: Vec<Label>,
    sets: Vec<Set>,
    free: Vec<Label>,
    /// How many labels may be in use before a sweep.
    sweep_at: usize,
    /// If a region has fallen apart, each of its parts holds one of these cells.
    suspects: BTreeSet<Node>,
    job: Job,
    stamp: u64,
    queue: VecDeque<Node>,
}

impl Regions {
    pub fn new(grid: &Grid) -> Self {
        let mut regions = Self {
            labels: vec![NONE; grid.shape().len()],
            sets: vec![Set::default()],
            free: Vec::new(),
            sweep_at: 0,
            suspects: BTreeSet::new(),
            job: Job::Idle,
            stamp: 0,
            queue: VecDeque::new(),
        };
        for node in grid.shape().nodes() {
            if grid.cell(node).is_open() {
                regions.join(grid, node);
            }
        }
        // With `sweep_at` zero, this flattens the forest.
        regions.maintain(grid, u64::MAX);
        regions.compact();
        regions
    }

    /// Renumbers a flat forest, so that a maze does not keep a label for every other tile.
    fn compact(&mut self) {
        let mut renamed = vec![NONE; self.sets.len()];
        (self.sets, self.free) = (vec![Set::default()], Vec::new());
        for node in 0..self.labels.len() {
            let old = self.labels[node] as usize;
            if old != NONE as usize && renamed[old] == NONE {
                renamed[old] = self.new_label();
            }
            self.labels[node] = renamed[old];
        }
    }

    /// The region of an open cell.
    #[inline]
    pub fn of(&self, node: Node) -> Option<u32> {
        let label = self.labels[node as usize];
        (label != NONE).then(|| self.root(label))
    }

    /// Whether cells in one region are known to be connected.
    pub fn is_settled(&self) -> bool {
        self.suspects.is_empty()
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.labels.as_slice()) + size_of::<Set>() * self.sets.capacity()
    }

    pub fn absorb(&mut self, grid: &Grid, change: &CellChanges) {
        let mut ends = SmallVec::<[Node; 9]>::new();
        let mut lost_suspect = false;
        for touched in change {
            let gained = touched.opened() || touched.gained_exit();
            if self.job == Job::Flood && (gained || touched.closed() || touched.lost_step()) {
                self.job = Job::Idle;
            }
            if !touched.after.is_open() {
                self.labels[touched.node as usize] = NONE;
                lost_suspect |= self.suspects.remove(&touched.node);
                continue;
            }
            if gained {
                self.join(grid, touched.node);
            }
            if touched.lost_step() {
                ends.push(touched.node);
            }
        }
        if lost_suspect || !connected_within(grid, change, &ends) {
            self.suspects.extend(ends);
        }
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget {
            work += match self.job {
                Job::Flood => self.flood(grid),
                Job::Sweep(from) => self.sweep(from),
                Job::Idle if self.sets.len() - self.free.len() > self.sweep_at => {
                    self.stamp += 1;
                    self.job = Job::Sweep(0);
                    1
                }
                Job::Idle if !self.is_settled() => self.start_flood(),
                Job::Idle => break,
            };
        }
        work
    }

    #[inline]
    fn root(&self, mut label: Label) -> Label {
        while self.set(label).parent != label {
            label = self.set(label).parent;
        }
        label
    }

    #[inline]
    fn set(&self, label: Label) -> &Set {
        &self.sets[label as usize]
    }

    fn set_mut(&mut self, label: Label) -> &mut Set {
        &mut self.sets[label as usize]
    }

    fn new_label(&mut self) -> Label {
        let label = self.free.pop().unwrap_or_else(|| {
            self.sets.push(Set::default());
            (self.sets.len() - 1) as Label
        });
        *self.set_mut(label) = Set {
            parent: label,
            ..Set::default()
        };
        label
    }

    /// Hangs one of two different trees under the other, and returns the upper and the lower.
    fn unite(&mut self, a: Label, b: Label) -> (Label, Label) {
        let (rank_a, rank_b) = (self.set(a).rank, self.set(b).rank);
        let (upper, lower) = if rank_a >= rank_b { (a, b) } else { (b, a) };
        self.set_mut(lower).parent = upper;
        self.set_mut(upper).rank += u8::from(rank_a == rank_b);
        (upper, lower)
    }

    /// Puts an open cell in one region with all the labelled cells that it is tied to.
    fn join(&mut self, grid: &Grid, node: Node) {
        let mut region = self.of(node);
        for next in grid.adjacent(node) {
            region = match (region, self.of(next)) {
                (Some(a), Some(b)) if a != b => Some(self.unite(a, b).0),
                (a, b) => a.or(b),
            };
        }
        let region = region.unwrap_or_else(|| self.new_label());
        self.label(node, region);
    }

    /// Labels a cell, and keeps a sweep under way from freeing the label.
    fn label(&mut self, node: Node, label: Label) {
        self.labels[node as usize] = label;
        self.set_mut(label).stamp = self.stamp;
    }

    fn start_flood(&mut self) -> u64 {
        self.stamp += 1;
        self.job = Job::Flood;
        self.queue.clear();
        self.queue.extend(&self.suspects);
        for at in 0..self.queue.len() {
            let region = self.root(self.labels[self.queue[at] as usize]);
            self.set_mut(region).waiting = 0;
        }
        for at in 0..self.queue.len() {
            let seed = self.queue[at];
            let region = self.root(self.labels[seed as usize]);
            self.set_mut(region).waiting += 1;
            // A group hangs under its region, so look-ups hold if the flood is given up halfway.
            let group = self.new_label();
            let set = self.set_mut(group);
            (set.parent, set.waiting, set.seed) = (region, 1, seed);
            self.label(seed, group);
        }
        self.queue.len() as u64
    }

    /// The group that has flooded a cell, if any has.
    fn group(&self, node: Node) -> Option<Label> {
        let mut label = self.labels[node as usize];
        if self.set(label).stamp != self.stamp {
            return None;
        }
        loop {
            let parent = self.set(label).parent;
            if parent == label || self.set(parent).stamp != self.stamp {
                return Some(label);
            }
            label = parent;
        }
    }

    fn flood(&mut self, grid: &Grid) -> u64 {
        let popped = self.queue.pop_front();
        let Some((node, mut group)) = popped.and_then(|node| Some((node, self.group(node)?)))
        else {
            self.suspects.clear();
            self.job = Job::Idle;
            return 1;
        };
        let region = self.set(group).parent;
        if self.set(region).waiting == 1 {
            return 1;
        }
        for next in grid.adjacent(node) {
            match self.group(next) {
                None => {
                    self.labels[next as usize] = group;
                    self.set_mut(group).waiting += 1;
                    self.queue.push_back(next);
                }
                Some(other) if other != group => {
                    let (upper, lower) = self.unite(group, other);
                    self.set_mut(upper).waiting += self.set(lower).waiting;
                    self.finish_group(lower, region);
                    group = upper;
                }
                Some(_) => {}
            }
        }
        self.set_mut(group).waiting -= 1;
        if self.set(group).waiting == 0 && self.set(region).waiting > 1 {
            self.set_mut(group).parent = group;
            self.finish_group(group, region);
        }
        1
    }

    fn finish_group(&mut self, group: Label, region: Label) {
        self.set_mut(region).waiting -= 1;
        let seed = self.set(group).seed;
        self.suspects.remove(&seed);
    }

    fn sweep(&mut self, from: usize) -> u64 {
        const CELLS_PER_UNIT: usize = 16;
        let to = self.labels.len().min(from + CELLS_PER_UNIT);
        for node in from as Node..to as Node {
            if let Some(region) = self.of(node) {
                self.label(node, region);
            }
        }
        self.job = Job::Sweep(to);
        if to == self.labels.len() {
            self.free_unused_labels();
            self.job = Job::Idle;
        }
        1
    }

    fn free_unused_labels(&mut self) {
        let labels = 1..self.sets.len() as Label;
        // Regions may have been joined since the sweep passed them.
        for label in labels.clone() {
            if self.set(label).stamp == self.stamp {
                let root = self.root(label);
                self.set_mut(label).parent = root;
                self.set_mut(root).stamp = self.stamp;
            }
        }
        let unused = labels.filter(|&label| self.set(label).stamp != self.stamp);
        self.free = unused.collect();
        self.sweep_at = 2 * (self.sets.len() - self.free.len()) + self.labels.len() / 64;
    }
}

/// Whether `ends` still reach each other through the cells of `change`, as they do after most edits.
fn connected_within(grid: &Grid, change: &CellChanges, ends: &[Node]) -> bool {
    let mut reached: SmallVec<[Node; 9]> = ends.iter().copied().take(1).collect();
    let mut done = 0;
    while let Some(&node) = reached.get(done) {
        for next in grid.adjacent(node) {
            if !reached.contains(&next) && change.iter().any(|touched| touched.node == next) {
                reached.push(next);
            }
        }
        done += 1;
    }
    ends.iter().all(|end| reached.contains(end))
}
