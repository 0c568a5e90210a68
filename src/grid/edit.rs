//! Changing a grid, and telling the indexes what changed.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use super::{Cell, Dir, Dirs, Grid, GridError, Node, Pos, Revision, TileCost, Toll};

/// One change to a [`Grid`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Sets the cost of a tile, or blocks it.
    Cost(Pos, TileCost),
    /// Builds a thin wall on one side of a tile.
    AddWall(Pos, Dir),
    /// Removes the thin wall on one side of a tile.
    RemoveWall(Pos, Dir),
    /// Sets all of a tile's thin walls: [`Dirs::NONE`] opens the whole cell, and
    /// [`Layout::sides`](super::Layout::sides) closes it.
    Walls(Pos, Dirs),
    /// Sets the toll for leaving a tile through one side or by one diagonal step, or bars that step.
    Toll(Pos, Dir, Toll),
    /// Adds a one-way link from the first tile to the second. The cost is the whole cost of the crossing. [`TileCost::BLOCKED`]
    /// removes the link.
    Link(Pos, Pos, TileCost),
}

/// A cell before and after an edit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellChange {
    pub node: Node,
    pub before: Cell,
    pub after: Cell,
    /// Whether a toll or a link at the cell has become cheaper or been opened.
    pub gained: bool,
    /// Whether a toll or a link at the cell has become dearer or been closed.
    pub lost: bool,
}

impl CellChange {
    pub fn opened(&self) -> bool {
        !self.before.is_open() && self.after.is_open()
    }

    pub fn closed(&self) -> bool {
        self.before.is_open() && !self.after.is_open()
    }

    /// Whether the cell has a new exit, or a toll or a link at it has improved.
    pub fn gained_exit(&self) -> bool {
        self.gained || !(self.after.exits - self.before.exits).is_empty()
    }

    /// Whether a step onto or off the cell is gone, or a toll or a link at it has worsened.
    pub fn lost_step(&self) -> bool {
        self.lost
            || !((self.before.exits - self.after.exits)
                | (self.before.entries - self.after.entries))
                .is_empty()
    }

    /// Whether a step onto the cell is gone or dearer.
    pub fn worsened(&self) -> bool {
        self.lost
            || !(self.before.entries - self.after.entries).is_empty()
            || (self.before.is_open() && self.after.cost > self.before.cost)
    }

    /// Whether a step onto the cell is new or cheaper.
    pub fn improved(&self) -> bool {
        self.gained
            || !(self.after.entries - self.before.entries).is_empty()
            || (self.after.is_open() && self.after.cost < self.before.cost)
    }

    /// Whether a step onto or off the cell is new or cheaper.
    pub fn eased(&self) -> bool {
        self.opened()
            || self.gained_exit()
            // Landmarks price the steps of a linked cell differently.
            || self.before.is_linked() != self.after.is_linked()
            || (self.after.is_open() && self.after.cost < self.before.cost)
    }
}

/// The cells that an edit may have altered. Both ends of every step that it altered are among them.
pub(crate) type CellChanges = SmallVec<[CellChange; 9]>;

impl Grid {
    /// Applies one edit, in constant time.
    ///
    /// # Errors
    /// If the tile is off the map or has no such side. The grid is then unchanged.
    pub fn apply(&mut self, edit: Edit) -> Result<(), GridError> {
        self.apply_tracked(edit).map(drop)
    }

    /// Applies all of the edits or, if any is invalid, none of them.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), for the first edit that is not valid.
    pub fn apply_all(&mut self, edits: &[Edit]) -> Result<(), GridError> {
        self.check_all(edits)?;
        edits.iter().try_for_each(|&edit| self.apply(edit))
    }

    /// Adds many links at once to a grid that has no indexes yet. Their ends must be on the map.
    pub(crate) fn add_links(&mut self, links: impl Iterator<Item = (Pos, Pos, TileCost)>) {
        for (from, to, cost) in links {
            let ends = [from, to].map(|it| self.shape.node_inside(it));
            self.write_link(ends[0], ends[1], cost);
            for node in ends {
                if !self.cell(node).is_linked() {
                    self.update_steps(node);
                }
            }
        }
        self.drop_all_blocks();
    }

    /// Checks a batch of edits without making them. That is enough, since no edit makes another one
    /// valid or invalid.
    pub(crate) fn check_all(&self, edits: &[Edit]) -> Result<(), GridError> {
        (edits.iter()).try_for_each(|&edit| self.check(edit).map(drop))
    }

    /// The node that `edit` is about, if the edit is valid.
    fn check(&self, edit: Edit) -> Result<Node, GridError> {
        let (pos, sides) = match edit {
            Edit::Cost(pos, _) => (pos, Dirs::NONE),
            Edit::Toll(pos, dir, _) if self.layout().steps().contains(dir) => (pos, Dirs::NONE),
            Edit::AddWall(pos, side) | Edit::RemoveWall(pos, side) | Edit::Toll(pos, side, _) => {
                (pos, side.into())
            }
            Edit::Walls(pos, sides) => (pos, sides),
            Edit::Link(_, to, _) if !self.contains(to) => return Err(GridError::OffMap(to)),
            Edit::Link(from, ..) => (from, Dirs::NONE),
        };
        if !(sides - self.layout().sides()).is_empty() {
            return Err(GridError::NoSuchSide(pos));
        }
        self.shape.node(pos).ok_or(GridError::OffMap(pos))
    }

    /// The cells at both ends of every step that `edit` can alter, with its own cell first.
    pub(crate) fn reach_of(&self, edit: Edit) -> Result<SmallVec<[Node; 9]>, GridError> {
        let node = self.check(edit)?;
        let mut nodes = smallvec![node];
        if let Edit::Link(_, to, _) = edit {
            nodes.push(self.shape.node_inside(to));
        } else {
            let ring = self
                .layout()
                .dirs()
                .into_iter()
                .map(|dir| self.next(node, dir));
            nodes.extend(ring.filter(|&next| self.cell(next).is_inside()));
            nodes.extend(self.links_at(node).map(|(end, _)| end));
        }
        Ok(nodes)
    }

    /// Makes one edit, and returns the cells that it may have altered: none if it had no effect.
    pub(crate) fn apply_tracked(&mut self, edit: Edit) -> Result<CellChanges, GridError> {
        let unchanged = |node| self.unchanged(node);
        let mut changes: CellChanges = self.reach_of(edit)?.into_iter().map(unchanged).collect();
        let CellChange { node, before, .. } = changes[0];
        let trend = self.write(node, edit);
        if trend.is_eq() && self.cell(node) == before {
            return Ok(CellChanges::new());
        }
        for change in &changes {
            self.update_steps(change.node);
        }
        for change in &mut changes {
            change.after = self.cell(change.node);
            change.gained = trend.is_lt();
            change.lost = trend.is_gt();
        }
        self.drop_blocks(&changes);
        self.revision = Revision::next();
        Ok(changes)
    }

    /// Sets whether a link from another map lands on a cell for less than half of the cell's cost. Landmarks must price such a
    /// cell like the end of a link within the map. This changes no step.
    pub(crate) fn set_cheap_landing(&mut self, node: Node, is_one: bool) -> CellChanges {
        let mut changes = CellChanges::from_iter([self.unchanged(node)]);
        self.write_cheap_landing(node, is_one);
        self.update_steps(node);
        changes[0].after = self.cell(node);
        self.drop_blocks(&changes);
        changes
    }

    pub(super) fn unchanged(&self, node: Node) -> CellChange {
        CellChange {
            node,
            before: self.cell(node),
            after: self.cell(node),
            gained: false,
            lost: false,
        }
    }

    /// Stores an edit without updating any steps. Returns `Greater` if a toll or a link has become
    /// dearer and `Less` if cheaper, since the cells do not show that.
    fn write(&mut self, node: Node, edit: Edit) -> Ordering {
        let rank = |cost: TileCost| (cost.is_blocked(), cost);
        match edit {
            Edit::Cost(_, cost) => {
                let before = self.cell(node);
                self.write_cost(node, cost);
                if before.is_linked() {
                    return cost.is_blocked().cmp(&before.cost.is_blocked());
                }
            }
            Edit::AddWall(_, side) => self.write_wall(node, side, true),
            Edit::RemoveWall(_, side) => self.write_wall(node, side, false),
            Edit::Walls(_, walls) => {
                for side in self.layout().sides() {
                    self.write_wall(node, side, walls.contains(side));
                }
            }
            Edit::Toll(_, side, toll) => {
                let toll = if toll == Toll::Extra(TileCost::BLOCKED) {
                    Toll::Barred
                } else {
                    toll
                };
                let before = self.toll_at(node, side);
                self.write_toll(node, side, toll);
                return toll.cmp(&before);
            }
            Edit::Link(from, to, _) if from == to => {}
            Edit::Link(_, to, cost) => {
                let to = self.shape.node_inside(to);
                let before = self.link_cost(node, to);
                self.write_link(node, to, cost);
                return rank(cost).cmp(&rank(before));
            }
        }
        Ordering::Equal
    }

    pub(super) fn write_cost(&mut self, node: Node, cost: TileCost) {
        let old = std::mem::replace(&mut self.cells[node as usize].cost, cost);
        if !cost.is_blocked() {
            *self.cost_counts.entry(cost).or_default() += 1;
            self.cost_bits |= cost.bits();
        }
        if let Some(count) = self.cost_counts.get_mut(&old) {
            *count -= 1;
            if *count == 0 {
                self.cost_counts.remove(&old);
            }
        }
    }

    pub(super) fn write_wall(&mut self, node: Node, side: Dir, present: bool) {
        let (other, back) = (self.shape.next(node, side), self.layout().opposite(side));
        self.cells[node as usize].walls.set(side, present);
        self.cells[other as usize].walls.set(back, present);
    }
}
