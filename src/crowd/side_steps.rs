//! What it would cost a member to go on from each of the tiles round it.
//!
//! A table of distances for each member would be as large as the map. Instead a member has one
//! path, and asks for others only when someone is in its way.

use smallvec::SmallVec;

use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Edge, Grid, Node, Pos, Revision};
use crate::search::{Algorithm, Navigator, NoPath};

/// The most work that one search for a side step may take.
const WORK_PER_SIDE_STEP: u64 = 400;

/// If the goal is too far for that, the side step rejoins the path this many tiles on.
const WINDOW: usize = 16;

/// A step that is not on the path, and how to go on from it.
#[derive(Clone, Debug)]
pub(super) struct SideStep {
    pub to: Node,
    pub step: Cost,
    /// The cost left from `to`.
    pub left: Cost,
    /// From `to` back to the path, and how many of the path's steps that replaces.
    tiles: Vec<Pos>,
    replaced: usize,
}

#[derive(Clone, Debug)]
pub(super) struct SideSteps {
    pub list: SmallVec<[SideStep; 4]>,
    revision: Revision,
}

impl Crowd {
    /// Works out a member's side steps, unless it has done so since it or the map last changed.
    pub(super) fn find_side_steps(&mut self, maps: &Maps, id: MemberId) {
        let (member, map) = (&self.members[id], maps[self.members[id].profile]);
        let (grid, next) = (map.grid(), member.path.next());
        if (member.side_steps.as_ref()).is_some_and(|known| known.revision == grid.revision()) {
            return;
        }
        let mut list = SmallVec::new();
        for edge in grid
            .edges_from(member.path.at)
            .filter(|edge| edge.dir.is_some() && Some(edge.to) != next)
        {
            if let Some((tiles, replaced)) = self.way_back(map, id, self.shape.pos(edge.to)) {
                let steps = tiles
                    .array_windows()
                    .filter_map(|&[from, to]| grid.edge_between(from, to));
                let (rest, _) = self.members[id].path.after(grid, replaced);
                let left = steps.map(|step| step.cost).sum::<Cost>() + rest;
                list.push(SideStep {
                    to: edge.to,
                    step: edge.cost,
                    left,
                    tiles,
                    replaced,
                });
            }
        }
        let revision = grid.revision();
        self.members[id].side_steps = Some(Box::new(SideSteps { list, revision }));
    }

    /// The best way from a tile onto the member's path that can be afforded: to its end, to a tile
    /// some way on, or straight back. Also gives how many of the path's steps it replaces.
    fn way_back(&mut self, map: &Navigator, id: MemberId, tile: Pos) -> Option<(Vec<Pos>, usize)> {
        let (member, here) = (&self.members[id], self.tile(id));
        let steps = member.path.steps();
        if member.terms.block(tile) {
            return None;
        }
        let back = map
            .grid()
            .edge_between(tile, here)
            .map(|_| (vec![tile, here], 0));
        let is_dead_end = map.grid().edges_from(self.shape.node_inside(tile)).count() == 1;
        if back.is_some() && (steps == 0 || is_dead_end) {
            return back;
        }
        let whole = member
            .far_until
            .is_none_or(|until| steps <= until)
            .then_some(steps);
        for replaced in whole.into_iter().chain((steps > WINDOW).then_some(WINDOW)) {
            if self.budget == 0 {
                break;
            }
            let member = &self.members[id];
            let target = replaced.checked_sub(1).and_then(|nth| member.path.nth(nth));
            let target = self.shape.pos(target.unwrap_or(member.path.at));
            self.searcher
                .begin_seeking(Algorithm::Auto, tile, &member.goal_at(target));
            let mut allowed = WORK_PER_SIDE_STEP;
            let found = self.searcher.resume(map, &mut allowed, &mut ());
            let writing = found
                .as_ref()
                .map_or(0, |found| found.path.len() as u64 / 2);
            self.budget = self
                .budget
                .saturating_sub(WORK_PER_SIDE_STEP - allowed + 16 + writing);
            match found {
                Some(found) if found.solved() => return Some((found.path, replaced)),
                Some(found) if found.failure == Some(NoPath::Unreachable) => break,
                _ => self.members[id].far_until = Some((steps / 2).max(WINDOW)),
            }
        }
        back
    }

    /// Moves a member's cursor along the step that it has chosen, and makes its path go on from there.
    pub(super) fn turn_towards(&mut self, grid: &Grid, id: MemberId, step: Edge) {
        let member = &mut self.members[id];
        let known = member.side_steps.take();
        if member.path.next() == Some(step.to) {
            member.path.advance(grid, step);
            return;
        }
        let side = known
            .iter()
            .flat_map(|known| &known.list)
            .find(|side| side.to == step.to);
        let back = [step.to, step.from].map(|node| self.shape.pos(node));
        let (tiles, replaced) = side.map_or((&back[..], 0), |side| (&side.tiles, side.replaced));
        member.path.splice(grid, tiles, replaced);
        member.rerouted = true;
    }
}
