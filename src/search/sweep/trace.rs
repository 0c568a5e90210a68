//! Reading a path off a sweep's distances.

use super::sheet::NO_DISTANCE;
use super::{Space, Sweep};
use crate::grid::{Block, BlockCell, CellIndex, Cost, Dir, Dirs, Moves, Pos};

/// A path from some cell down to a seed of the sweep.
pub(crate) struct Descent {
    pub tiles: Vec<Pos>,
    /// The cell on which it ends.
    pub end: BlockCell,
    /// What its steps cost now. A step that cannot be taken any more counts as free.
    pub cost: Cost,
    /// False if edits that the sweep has not taken in have repriced or removed one of its steps.
    pub is_intact: bool,
}

/// Follows a sweep's distances downhill. No parents are stored: the predecessor is any neighbour whose distance is lower by
/// exactly the cost of the step.
pub(crate) struct Tracer<'a, T> {
    pub sweep: &'a Sweep,
    pub space: &'a T,
}

impl<T: Space> Tracer<'_, T> {
    /// The path downhill from a cell. It goes straight on wherever it can, which keeps equally cheap paths from zigzagging.
    /// `None` if edits have left no way to trace the path, for example when a link on it has been removed.
    pub fn descend(&self, at: BlockCell, steps_hint: usize) -> Option<Descent> {
        self.descend_until(at, steps_hint, |_| false)
    }

    /// Like [`descend`](Self::descend), but stops on a cell for which `is_end` is true, if no even step leads down from that
    /// cell.
    pub fn descend_until(
        &self,
        mut at: BlockCell,
        steps_hint: usize,
        is_end: impl Fn(BlockCell) -> bool,
    ) -> Option<Descent> {
        let (mut left, grain) = (self.sweep.units(at), self.sweep.grain());
        if left == NO_DISTANCE {
            return None;
        }
        let (mut tiles, mut heading) = (Vec::with_capacity(steps_hint), Dir::new(0));
        let (mut block, mut cost, mut is_intact) = (self.space.block(at.block), 0, true);
        loop {
            let entered = left;
            (at.index, left) = self.cross(block, at, &mut heading, &mut tiles);
            cost += (entered - left) << grain;
            tiles.push(
                block
                    .layout
                    .to_offset(block.corner + at.index.offset())
                    .into(),
            );
            if left == 0 {
                break;
            }
            let (next, step) = match self.even_step_down(block, at, left, &mut heading) {
                Some(found) => found,
                None if is_end(at) => break,
                None => self.any_step_down(block, at, left)?,
            };
            let there = self.sweep.units(next);
            is_intact &= there + step == left;
            if next.block != at.block {
                block = self.space.block(next.block);
            }
            cost += step << grain;
            (at, left) = (next, there);
        }
        Some(Descent {
            tiles,
            end: at,
            cost,
            is_intact,
        })
    }

    /// Follows even steps that fit exactly, as far as they stay clear of the block's rim. That is most of
    /// a path. Adds the tiles that it leaves, and returns the cell that it stops on with its distance.
    #[inline(always)]
    fn cross(
        &self,
        block: &Block,
        at: BlockCell,
        heading: &mut Dir,
        tiles: &mut Vec<Pos>,
    ) -> (CellIndex, Cost) {
        let Some(sheet) = self.sweep.sheet(at.block) else {
            return (at.index, NO_DISTANCE);
        };
        let (moves, pricing, grain) = (
            Moves::on(block.layout),
            self.space.pricing(),
            self.sweep.grain(),
        );
        let (mut index, mut left) = (at.index, sheet.get(at.index));
        while moves.leaving(index).is_empty() {
            let (steps, here) = (block.steps_of(index), block.cost_of(index));
            let fits = |dir: &Dir| {
                let next = moves.next(index, *dir);
                let step = pricing.step(block.cost_of(next), here, block.length(*dir), grain);
                Some(sheet.get(next)) == left.checked_sub(step)
            };
            if !(steps.contains(*heading) && fits(heading)) {
                let Some(dir) = steps.into_iter().find(fits) else {
                    break;
                };
                *heading = dir;
            }
            tiles.push(block.layout.to_offset(block.corner + index.offset()).into());
            index = moves.next(index, *heading);
            left = sheet.get(index);
        }
        (index, left)
    }

    /// The cell before `at` on a cheapest path. The directions in `first` are tried first.
    #[inline]
    pub fn predecessor(&self, block: &Block, at: BlockCell, first: Dirs) -> Option<BlockCell> {
        let left = self.sweep.units(at);
        if left == 0 {
            return None;
        }
        let steps = block.steps_of(at.index);
        let mut dirs = (steps & first).into_iter().chain(steps - first);
        let even = dirs.find_map(|dir| self.if_it_fits(block, at, left, dir));
        let (before, _) = even.or_else(|| self.any_step_down(block, at, left))?;
        Some(before)
    }

    /// The neighbour in a direction, and what the sweep paid for the even step from there.
    #[inline(always)]
    fn neighbour(&self, block: &Block, at: BlockCell, dir: Dir) -> (BlockCell, Cost) {
        let (here, grain) = (at.index.offset(), self.sweep.grain());
        let there = here + block.layout.delta(dir);
        let [from, to] = [block.cost_at(there), block.cost_at(here)];
        let step = self
            .space
            .pricing()
            .step(from, to, block.length(dir), grain);
        (block.cell_at(at.block, there), step)
    }

    #[inline(always)]
    fn if_it_fits(
        &self,
        block: &Block,
        at: BlockCell,
        left: Cost,
        dir: Dir,
    ) -> Option<(BlockCell, Cost)> {
        let (next, step) = self.neighbour(block, at, dir);
        (Some(self.sweep.units(next)) == left.checked_sub(step)).then_some((next, step))
    }

    /// Tries `heading` first, and sets it to the direction that fits.
    #[inline(always)]
    fn even_step_down(
        &self,
        block: &Block,
        at: BlockCell,
        left: Cost,
        heading: &mut Dir,
    ) -> Option<(BlockCell, Cost)> {
        let steps = block.steps_of(at.index);
        if steps.contains(*heading)
            && let Some(found) = self.if_it_fits(block, at, left, *heading)
        {
            return Some(found);
        }
        for dir in steps - (*heading).into() {
            if let Some(found) = self.if_it_fits(block, at, left, dir) {
                *heading = dir;
                return Some(found);
            }
        }
        None
    }

    /// The best of all edges that lead to a lower distance. If edits have left none, it is a step that
    /// is no longer legal.
    #[cold]
    fn any_step_down(&self, block: &Block, at: BlockCell, left: Cost) -> Option<(BlockCell, Cost)> {
        let mut best: Option<(Cost, BlockCell, Cost)> = None;
        let no_dirs = Dirs::NONE;
        self.space.edges(at, no_dirs, true, |next, cost| {
            let (there, step) = (self.sweep.units(next), cost >> self.sweep.grain());
            if there < left && best.is_none_or(|(total, ..)| there + step < total) {
                best = Some((there + step, next, step));
            }
        });
        if let Some((_, next, step)) = best {
            return Some((next, step));
        }
        let around = block.layout.steps().into_iter();
        let around = around.filter_map(|dir| self.space.across_lost_step(at, dir));
        let (there, next) = around.map(|next| (self.sweep.units(next), next)).min()?;
        (there < left).then_some((next, 0))
    }
}
