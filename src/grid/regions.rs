//! Connected regions (connected components), kept current under edits.
//!
//! Each open cell has a label, and labels are joined in a union-find forest. Opening a way joins regions at once. Closing a way
//! may split a region, but only a flood fill can tell, so that work is left to [`Regions::maintain`]. Until then the parts
//! share a region. So cells in different regions are never connected, but cells in the same region are known to be connected
//! only when [`Regions::is_settled`].

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use smallvec::SmallVec;

use super::{CellChanges, Dirs, Grid, Node};

type Label = u32;

/// The label of blocked cells and padding.
const NONE: Label = 0;

/// After an edit to more cells than this, a flood is quicker than a check among those cells.
const MAX_LOCAL_CHECK: usize = 64;

/// Flooding a cell looks up the group of each neighbour, which takes twice as long as a search's visit.
const WORK_TO_FLOOD: u64 = 2;

/// A label's entry in the union-find forest.
#[derive(Clone, Copy, Debug, Default)]
struct LabelInfo {
    parent: Label,
    rank: u8,
    /// The number of the job that last created or used this label.
    stamp: u64,
    /// During a flood: for a group, how many of its cells are queued; for a region, how many of its
    /// groups are unfinished.
    pending: u32,
    /// In a flood: the suspect that the group grew from.
    seed: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Job {
    Idle,
    /// Flooding outwards from every suspect at the same pace, each as a *group*. Groups that meet
    /// are merged, and a group that runs out of cells becomes a region of its own. The last group
    /// in a region need not finish, so a split costs about as much as its smaller part.
    Flood,
    /// Relabelling each cell from this index on with its root, so that other labels can be reused.
    Flatten(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Regions {
    labels: Vec<Label>,
    infos: Vec<LabelInfo>,
    free: Vec<Label>,
    /// How many labels may be in use before the forest is flattened.
    flatten_at: usize,
    /// If a region has fallen apart, each of its parts holds one of these cells.
    suspects: BTreeSet<Node>,
    job: Job,
    stamp: u64,
    queue: VecDeque<Node>,
    /// How many times regions have been joined, and how many times a region has been split. Nothing else changes a cell's
    /// region.
    pub joins: u64,
    pub splits: u64,
}

impl Regions {
    pub fn new(grid: &Grid) -> Self {
        let mut regions = Self::unlabelled(grid);
        regions.label(grid, 0..grid.shape().len() as Node);
        regions.compact();
        regions
    }

    /// Regions in which no cell has been [labelled](Self::label) yet.
    pub fn unlabelled(grid: &Grid) -> Self {
        Self {
            labels: vec![NONE; grid.shape().len()],
            infos: vec![LabelInfo::default()],
            free: Vec::new(),
            flatten_at: 0,
            suspects: BTreeSet::new(),
            job: Job::Idle,
            stamp: 0,
            queue: VecDeque::new(),
            joins: 0,
            splits: 0,
        }
    }

    /// Labels the next of the cells in memory order, as in the two-pass method of Rosenfeld and Pfaltz.
    pub fn label(&mut self, grid: &Grid, nodes: Range<Node>) {
        // Only the cells that come earlier in memory have labels, and they lie in four directions at most.
        let mut earlier = [(Dirs::NONE, 0); 4];
        let steps = grid.layout().steps().into_iter();
        let steps = steps.map(|dir| (dir.into(), grid.shape().offset(dir)));
        for (slot, step) in earlier.iter_mut().zip(steps.filter(|step| step.1 < 0)) {
            *slot = step;
        }
        let mut label = NONE;
        for node in nodes {
            let cell = grid.cell(node);
            if !cell.is_open() {
                continue;
            }
            let joined = earlier.map(|(dir, offset)| {
                if (dir & (cell.exits | cell.entries)).is_empty() {
                    return NONE;
                }
                self.labels[(node as usize).wrapping_add_signed(offset)]
            });
            // Most cells are joined to the region of the last cell, and to no other.
            let has_no_other = joined.iter().all(|&it| it == label || it == NONE);
            if cell.is_plain() && has_no_other && joined.iter().any(|&it| it != NONE) {
                self.labels[node as usize] = label;
            } else {
                self.join(grid, node);
                label = self.labels[node as usize];
            }
        }
    }

    /// Leaves one label for each region, so that a maze does not keep one for every other tile.
    /// Regions are numbered in the order of their first cells.
    fn compact(&mut self) {
        let (mut numbers, mut count) = (vec![NONE; self.infos.len()], 0);
        for label in 1..self.infos.len() {
            let root = self.root(label as Label) as usize;
            if numbers[root] == NONE {
                count += 1;
                numbers[root] = count;
            }
            numbers[label] = numbers[root];
        }
        for label in &mut self.labels {
            *label = numbers[*label as usize];
        }
        self.infos = vec![LabelInfo::default()];
        for _ in 0..count {
            self.new_label();
        }
        self.postpone_flattening();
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
        size_of_val(self.labels.as_slice()) + size_of::<LabelInfo>() * self.infos.capacity()
    }

    /// Updates the regions after an edit: joins them at once, and records possible splits. Returns whether
    /// it joined any.
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) -> bool {
        self.labels.resize(grid.shape().len(), NONE);
        let mut ends = SmallVec::<[Node; 9]>::new();
        let mut lost_suspect = false;
        let mut has_joined = false;
        for change in changes {
            let gained = change.opened() || change.gained_exit();
            if self.job == Job::Flood && (gained || change.closed() || change.lost_step()) {
                self.job = Job::Idle;
            }
            if !change.after.is_open() {
                self.labels[change.node as usize] = NONE;
                lost_suspect |= self.suspects.remove(&change.node);
                continue;
            }
            if gained {
                has_joined |= self.join(grid, change.node);
            }
            if change.lost_step() {
                ends.push(change.node);
            }
        }
        if lost_suspect
            || changes.len() > MAX_LOCAL_CHECK
            || !connected_within(grid, changes, &ends)
        {
            self.suspects.extend(ends);
        }
        has_joined
    }

    /// Does about `budget` units of outstanding work, and returns the work done.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget {
            work += match self.job {
                Job::Flood => self.flood(grid),
                Job::Flatten(from) => self.flatten(from),
                Job::Idle if self.infos.len() - self.free.len() > self.flatten_at => {
                    self.stamp += 1;
                    self.job = Job::Flatten(0);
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
        while self.info(label).parent != label {
            label = self.info(label).parent;
        }
        label
    }

    #[inline]
    fn info(&self, label: Label) -> &LabelInfo {
        &self.infos[label as usize]
    }

    fn info_mut(&mut self, label: Label) -> &mut LabelInfo {
        &mut self.infos[label as usize]
    }

    fn new_label(&mut self) -> Label {
        let label = self.free.pop().unwrap_or_else(|| {
            self.infos.push(LabelInfo::default());
            (self.infos.len() - 1) as Label
        });
        *self.info_mut(label) = LabelInfo {
            parent: label,
            ..LabelInfo::default()
        };
        label
    }

    /// Merges two different trees by rank, and returns the new root and the root that became its
    /// child.
    fn union(&mut self, a: Label, b: Label) -> (Label, Label) {
        let (rank_a, rank_b) = (self.info(a).rank, self.info(b).rank);
        let (root, child) = if rank_a >= rank_b { (a, b) } else { (b, a) };
        self.info_mut(child).parent = root;
        self.info_mut(root).rank += u8::from(rank_a == rank_b);
        (root, child)
    }

    /// Puts an open cell in one region with all the labelled cells adjacent to it. Returns whether those were
    /// in several.
    fn join(&mut self, grid: &Grid, node: Node) -> bool {
        let mut has_joined = false;
        let mut region = self.of(node);
        for next in grid.adjacent(node) {
            region = match (region, self.of(next)) {
                (Some(a), Some(b)) if a != b => {
                    let (root, _) = self.union(a, b);
                    has_joined = true;
                    self.joins += 1;
                    Some(root)
                }
                (a, b) => a.or(b),
            };
        }
        let region = region.unwrap_or_else(|| self.new_label());
        self.set_label(node, region);
        has_joined
    }

    /// Labels a cell, and stamps the label so that a flattening under way does not free it.
    fn set_label(&mut self, node: Node, label: Label) {
        self.labels[node as usize] = label;
        self.info_mut(label).stamp = self.stamp;
    }

    fn start_flood(&mut self) -> u64 {
        self.stamp += 1;
        self.job = Job::Flood;
        self.queue.clear();
        self.queue.extend(&self.suspects);
        for at in 0..self.queue.len() {
            let region = self.root(self.labels[self.queue[at] as usize]);
            self.info_mut(region).pending = 0;
        }
        for at in 0..self.queue.len() {
            let seed = self.queue[at];
            let region = self.root(self.labels[seed as usize]);
            self.info_mut(region).pending += 1;
            // A group is a child of its region, so look-ups stay correct if the flood is abandoned halfway.
            let group = self.new_label();
            let info = self.info_mut(group);
            info.parent = region;
            info.pending = 1;
            info.seed = seed;
            self.set_label(seed, group);
        }
        self.queue.len() as u64
    }

    /// The group that has flooded a cell, if any has.
    fn group(&self, node: Node) -> Option<Label> {
        let mut label = self.labels[node as usize];
        if self.info(label).stamp != self.stamp {
            return None;
        }
        loop {
            let parent = self.info(label).parent;
            if parent == label || self.info(parent).stamp != self.stamp {
                return Some(label);
            }
            label = parent;
        }
    }

    /// Expands one cell of the flood, and returns the work done.
    fn flood(&mut self, grid: &Grid) -> u64 {
        let popped = self.queue.pop_front();
        let Some((node, mut group)) = popped.and_then(|node| Some((node, self.group(node)?)))
        else {
            self.suspects.clear();
            self.job = Job::Idle;
            return 1;
        };
        let region = self.info(group).parent;
        if self.info(region).pending == 1 {
            return 1;
        }
        for next in grid.adjacent(node) {
            match self.group(next) {
                None => {
                    self.labels[next as usize] = group;
                    self.info_mut(group).pending += 1;
                    self.queue.push_back(next);
                }
                Some(other) if other != group => {
                    let (root, child) = self.union(group, other);
                    self.info_mut(root).pending += self.info(child).pending;
                    self.finish_group(child, region);
                    group = root;
                }
                Some(_) => {}
            }
        }
        self.info_mut(group).pending -= 1;
        if self.info(group).pending == 0 && self.info(region).pending > 1 {
            self.info_mut(group).parent = group;
            self.splits += 1;
            self.finish_group(group, region);
        }
        WORK_TO_FLOOD
    }

    fn finish_group(&mut self, group: Label, region: Label) {
        self.info_mut(region).pending -= 1;
        let seed = self.info(group).seed;
        self.suspects.remove(&seed);
    }

    /// Relabels a few cells with their roots, and returns the work done.
    fn flatten(&mut self, from: usize) -> u64 {
        const CELLS_PER_UNIT: usize = 16;
        let to = self.labels.len().min(from + CELLS_PER_UNIT);
        for node in from as Node..to as Node {
            if let Some(region) = self.of(node) {
                self.set_label(node, region);
            }
        }
        self.job = Job::Flatten(to);
        if to == self.labels.len() {
            self.free_unused_labels();
            self.job = Job::Idle;
        }
        1
    }

    fn free_unused_labels(&mut self) {
        let labels = 1..self.infos.len() as Label;
        // Regions may have been joined since their cells were relabelled.
        for label in labels.clone() {
            if self.info(label).stamp == self.stamp {
                let root = self.root(label);
                self.info_mut(label).parent = root;
                self.info_mut(root).stamp = self.stamp;
            }
        }
        let unused = labels.filter(|&label| self.info(label).stamp != self.stamp);
        self.free = unused.collect();
        self.postpone_flattening();
    }

    /// Flattening visits every cell, so the next flattening waits until many labels have been added.
    fn postpone_flattening(&mut self) {
        self.flatten_at = 2 * (self.infos.len() - self.free.len()) + self.labels.len() / 64;
    }
}

/// Whether `ends` still reach each other through the cells of `changes`, as they do after most
/// edits.
fn connected_within(grid: &Grid, changes: &CellChanges, ends: &[Node]) -> bool {
    let mut reached: SmallVec<[Node; 9]> = ends.iter().copied().take(1).collect();
    let mut done = 0;
    while let Some(&node) = reached.get(done) {
        for next in grid.adjacent(node) {
            if !reached.contains(&next) && changes.iter().any(|change| change.node == next) {
                reached.push(next);
            }
        }
        done += 1;
    }
    ends.iter().all(|end| reached.contains(end))
}
