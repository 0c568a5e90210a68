//! The ends of a path that is to come within many steps of its targets.
//!
//! The number of such ends is about the square of the reach. But a path stops on the first end that it can. That end is on the
//! outline of the area, unless the path starts inside the area, enters it by a link, or may not stop on the outline.

use super::goal::{has_plain_distances, steps_over};
use super::goal_set::End;
use super::{Filter, Goal, Near};
use crate::grid::{Grid, Node, Pos};

/// With a shorter reach there are too few ends for the outline to save time.
const LEAST_REACH: u32 = 8;

impl Goal {
    /// The goal's reach, if a search needs only the outline of the area within that reach.
    pub(crate) fn outlined_reach(&self, grid: &Grid) -> Option<u32> {
        match self.near {
            Near::Within(reach @ LEAST_REACH..) if has_plain_distances(grid) => {
                // The islands of a chunked world may lie further apart than `longest`.
                let longest = 2 * grid.shape().span();
                (reach <= longest || !grid.shape().is_paged()).then_some(reach.min(longest))
            }
            _ => None,
        }
    }

    /// As [`resolve`](Self::resolve), but it may leave out ends on which no cheapest path from the
    /// filter's start stops.
    pub(super) fn resolve_for(&self, grid: &Grid, filter: &Filter, ends: &mut Vec<End>) {
        self.resolve_from(grid, filter, Some(filter.start), std::iter::empty(), ends);
    }

    /// Like [`resolve_for`](Self::resolve_for), for a route that may start on another map, and may enter this map at any of the
    /// `entrances`.
    pub(crate) fn resolve_from(
        &self,
        grid: &Grid,
        filter: &Filter,
        start: Option<Node>,
        entrances: impl Iterator<Item = Node>,
        ends: &mut Vec<End>,
    ) {
        let Some(reach) = self.outlined_reach(grid) else {
            return self.resolve(grid, ends);
        };
        let (shape, layout) = (grid.shape(), grid.layout());
        let targets = (self.targets.iter().zip(0..)).filter(|&(&pos, _)| grid.contains(pos));
        let centres = targets.flat_map(|(&pos, index)| {
            (grid.footprint().placements(shape, pos)).map(move |centre| (centre, index))
        });
        let centres: Vec<(Pos, usize)> = centres.collect();
        let end_at = |node: Node| {
            let steps = |&(centre, index): &(Pos, usize)| {
                (
                    steps_over(layout, layout.difference(centre, shape.pos(node))),
                    index,
                )
            };
            let (steps, index) = centres.iter().map(steps).min()?;
            (steps <= reach).then_some((node, index))
        };
        ends.clear();
        ends.extend(start.and_then(end_at));
        if !ends.is_empty() && grid.cell(filter.start).is_open() && filter.may_stop(filter.start) {
            return;
        }
        let passed = filter.marked().filter(|&node| !filter.may_stop(node));
        let passed = passed.chain(start).filter(|&node| end_at(node).is_some());
        let inner = passed.flat_map(|node| grid.edges_from(node).map(|edge| edge.to));
        let landings = grid.links().map(|(_, to, _)| shape.node_inside(to));
        ends.extend(inner.chain(landings).chain(entrances).filter_map(end_at));

        let corners = Vec::from_iter(layout.steps().into_iter().map(|dir| layout.delta(dir)));
        for (&corner, &next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            for nth in 0..reach.cast_signed() {
                let by = corner * reach.cast_signed() + (next - corner) * nth;
                let end =
                    |&(centre, index)| Some((shape.node_inside(shape.shift(centre, by)?), index));
                ends.extend(centres.iter().filter_map(end));
            }
        }
        ends.sort_unstable();
        ends.dedup_by_key(|&mut (node, _)| node);
    }
}
