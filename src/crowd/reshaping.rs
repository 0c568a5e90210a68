//! Following a chunked world as its pages come and go.

use glam::Vec2;

use super::gather::unclaim;
use super::reservations::covered;
use super::{Crowd, Maps, Member};
use crate::grid::{Footprint, Node};

impl Crowd {
    /// Adopts the pages that the maps have now, and shifts every member in the plane by `by`. Members on unloaded tiles must
    /// already have left the crowd.
    pub(crate) fn reshape(&mut self, maps: &Maps, by: Vec2) {
        let grid = maps[0].grid();
        self.floor.reservations.grow(grid.shape());
        for (_, member) in &mut self.floor.members.0 {
            member.path.translate(by);
            (member.motion.transit.iter_mut()).for_each(|transit| transit.stride.translate(by));
        }
        let is_cut_off = |member: &Member| {
            let mut booked = member.bookings.iter().flat_map(|booking| &booking.cells);
            booked.any(|&cell| !grid.cell(cell).is_inside())
        };
        for id in self.floor.members.ids_where(is_cut_off) {
            self.floor.cancel_bookings(id);
        }

        // The cells that a wide member marks depend on the pages, so its marks are made again.
        let covers_other_cells = |member: &Member| {
            let differs = |node: Node| {
                let [old, new] =
                    [&self.floor.shape, grid.shape()].map(|it| covered(it, member.footprint, node));
                old != new
            };
            let trail = member.course.trail.iter().map(|&(node, _)| node);
            let marked = [member.order.goal, member.planned_at]
                .into_iter()
                .chain(member.place.claim);
            member.footprint != Footprint::ONE && marked.chain(trail).any(differs)
        };
        let wide = self.floor.members.ids_where(covers_other_cells);
        for &id in &wide {
            self.floor.mark_goal(id, false);
            unclaim(self, id);
            self.floor.lift_trail(id);
            for cell in self.floor.covered(id, self.floor.members[id].planned_at) {
                self.floor.reservations[cell].planned.clear(id);
            }
        }
        self.floor.shape = grid.shape().clone();
        for id in wide {
            let member = &self.floor.members[id];
            let is_bound = member.order.has_goal && !member.order.exits;
            self.floor.plan_at(id, member.planned_at);
            self.floor.mark_goal(id, is_bound);
            self.floor.lay_trail(id);
            self.floor.wake(id);
        }
    }
}
