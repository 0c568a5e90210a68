//! Sending members round the congestion on their whole routes.
//!
//! This is the route refinement of Chen, Harabor, Li and Stuckey, "Traffic Flow Optimisation for Lifelong Multi-Agent Path
//! Finding" (2024). The members take turns. Each takes its route out of the counts, looks for a better one under the prices that
//! the other routes make, and counts its route again. Oncoming routes cost most, so busy doors and aisles become one-way.
//!
//! A sweep has one price for each tile, whichever way it is entered. So a search prices every tile for the member's overall
//! heading, and the way that it finds is then priced step by step before the member takes it.

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;

use super::floor::Floor;
use super::reservations::Reservation;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Dir, Grid, Layout, Node, TileCost};
use crate::search::{Filter, Navigator, SurchargedBlocks, SurchargedQuery, SurchargedSearch};
use crate::world::Path;

/// In steps, a route across a tile adds 1 to the tile's price. An oncoming route adds this much more, and a route that goes the
/// same way this much less. A weaker effect leaves two streams in one door, and a stronger one crowds everybody into one lane.
const DIRECTION_WEIGHT: f32 = 0.75;

/// In steps: this much of a tile's price is waived, so that a few members keep to their cheapest paths.
const WAIVED_PRICE: f32 = 2.0;

/// A new route must save this many steps, plus one part in `GAIN_SHARE` of the old one, or members would swap routes all the time.
const LEAST_GAIN: Cost = 8;
const GAIN_SHARE: Cost = 10;

/// In steps: a path's `detour` has this much to spare, for the small bends that the traffic will add on the way.
const DETOUR_MARGIN: Cost = 8;

/// In milliseconds: no member gets a turn more often. A route changes little in the few steps that this allows.
const ROUND_INTERVAL: u64 = 1000;

/// The share of the crowd's budget that the turns may take, in fifths. The rest is for the traffic just ahead.
const BUDGET_FIFTHS: i64 = 2;

/// A search cannot pause, so it gives up after this much work, or after the crowd's whole budget if that is less. This is
/// enough for about 150 blocks that are new to it.
const MAX_SEARCH_WORK: u64 = 8000;

/// Searches share their priced blocks for this much work. That bounds the memory, and how stale the prices can be.
const WORK_PER_REPRICING: u64 = 100_000;

/// Counting a route out and in again, and pricing it, takes one unit of work for so many cells.
const CELLS_PER_UNIT: u64 = 4;

#[derive(Debug, Default)]
pub(super) struct Congestion {
    /// The work that may still be spent on congestion in this frame. Overspent work is deducted from the next frame.
    allowance: i64,
    work_per_search: u64,
    /// The index of the member whose turn is next, and the crowd's age at which another round may begin.
    next: usize,
    next_round: u64,
    /// Copies of the map's blocks with the prices added, by profile and heading.
    blocks: FxHashMap<(usize, IVec2), SurchargedBlocks>,
    work_on_blocks: u64,
    search: SurchargedSearch,
    filter: Filter,
}

impl Congestion {
    /// Sets aside the share of a frame's budget that is for congestion.
    pub fn grant(&mut self, work: i64) {
        self.allowance = self.allowance.min(0) + work / 5 * BUDGET_FIFTHS;
        self.work_per_search = MAX_SEARCH_WORK.min(work.unsigned_abs());
    }

    fn forget_prices(&mut self) {
        self.blocks.clear();
        self.work_on_blocks = 0;
    }

    /// Gives a member a better route, if there is one. Its own route must not be in the counts. Returns the work done.
    fn divert(&mut self, floor: &mut Floor, map: &Navigator, id: MemberId) -> u64 {
        let (member, grid) = (&floor.members[id], map.grid());
        let ends = [member.planned_at, member.path.end()];
        let ahead = || member.path.ahead().skip(member.bookings.len());
        let steps = floor.steps(ends[0], ahead());
        let congestion = floor.congestion_on(id, steps);
        let least_gain =
            LEAST_GAIN * TileCost::ONE.units() + (member.path.left() + congestion) / GAIN_SHARE;
        let most_gain =
            congestion + (member.path.detour).saturating_sub(DETOUR_MARGIN * TileCost::ONE.units());
        if most_gain <= least_gain || self.filter.reset(grid, &member.order.terms, None).is_err() {
            return 0;
        }
        self.filter.start = member.path.at;
        let Some(cost) = cost_of_way(grid, &self.filter, ends[0], ahead()) else {
            return 0;
        };
        let line = floor
            .shape
            .shortest_line(floor.shape.pos(ends[0]), floor.shape.pos(ends[1]));
        let heading = signs(grid.layout(), line).map(|it| if it < 0 { -1 } else { 1 });
        let to_beat = (cost + congestion).saturating_sub(least_gain);
        let query = SurchargedQuery {
            ends,
            filter: &self.filter,
            surcharge: |node| {
                let cells = floor.covered(id, node);
                if floor.has_fixed_member(id, &cells) {
                    u8::MAX
                } else {
                    floor.price(&cells, heading)
                }
            },
            to_beat,
            work: self.work_per_search,
        };
        let blocks = self.blocks.entry((member.profile, heading)).or_default();
        let (way, work) = self.search.solve(map, blocks, query);
        self.work_on_blocks += work;
        let Some(way) = way else { return work };

        let steps = floor.steps(ends[0], way.iter().copied());
        if let Some(cost) = cost_of_way(grid, &self.filter, ends[0], way.iter().copied())
            && cost + floor.congestion_on(id, steps) < to_beat
            && floor.is_clear(id, &way)
        {
            floor.take_way(grid, id, &way);
        }
        work + way.len() as u64
    }
}

/// Gives as many members a turn as the frame's allowance pays for.
pub(super) fn relieve_congestion(crowd: &mut Crowd, maps: &Maps) {
    let Crowd {
        congestion,
        floor,
        budget,
        ..
    } = crowd;
    while congestion.allowance > 0 {
        if congestion.next >= floor.agenda.alarms.len() {
            if floor.clock.age < congestion.next_round {
                return;
            }
            congestion.next = 0;
            congestion.next_round = floor.clock.age + ROUND_INTERVAL;
            congestion.forget_prices();
        } else if congestion.work_on_blocks > WORK_PER_REPRICING {
            congestion.forget_prices();
        }
        let id = MemberId(congestion.next as u32);
        congestion.next += 1;
        let Some(member) = floor.members.get(id) else {
            continue;
        };
        let (map, mut work) = (maps[member.profile], 1);
        let may_divert = member.order.is_open && !member.order.keeps_to_path && !member.has_place();
        floor.lift_route(id);
        if may_divert {
            shrink_detour(&mut floor.members[id].path, map);
            work += congestion.divert(floor, map, id);
        }
        floor.lay_route(id);
        work += floor.members[id].course.route.len() as u64 / CELLS_PER_UNIT;
        congestion.allowance = congestion.allowance.saturating_sub_unsigned(work);
        budget.spend(work);
    }
}

impl Floor {
    /// Takes a member's route out of the counts, until its next turn.
    pub(super) fn lift_route(&mut self, id: MemberId) {
        self.count_route(id, -1);
        self.members[id].course.route.clear();
    }

    fn lay_route(&mut self, id: MemberId) {
        let mut route = std::mem::take(&mut self.members[id].course.route);
        let path = &self.members[id].path;
        for (node, dir) in self.steps(path.at, path.ahead()) {
            let Some(dir) = dir else { continue };
            route.extend(self.covered(id, node).into_iter().map(|cell| (cell, dir)));
        }
        self.members[id].course.route = route;
        self.count_route(id, 1);
    }

    fn count_route(&mut self, id: MemberId, by: i16) {
        let layout = self.shape.layout();
        for &(cell, dir) in &self.members[id].course.route {
            let heading = signs(layout, layout.delta(dir)).to_array();
            let Reservation { routes, drift, .. } = &mut self.reservations[cell];
            *routes = routes.wrapping_add_signed(by);
            *drift = [0, 1].map(|axis| drift[axis].wrapping_add(by * heading[axis] as i16));
        }
    }

    /// Each of the tiles after `from`, with the direction in which it is entered. A link has no direction.
    fn steps(
        &self,
        mut from: Node,
        way: impl Iterator<Item = Node>,
    ) -> impl Iterator<Item = (Node, Option<Dir>)> {
        way.map(move |to| {
            let from = std::mem::replace(&mut from, to);
            (
                to,
                self.shape
                    .layout()
                    .steps()
                    .into_iter()
                    .find(|&dir| self.shape.next(from, dir) == to),
            )
        })
    }

    /// In steps: what the other routes add to the cost of entering some cells with some heading.
    #[inline]
    fn price(&self, cells: &[Node], heading: IVec2) -> u8 {
        let price_of = |&cell: &Node| {
            let Reservation { routes, drift, .. } = self.reservations[cell];
            let (routes, along) = (
                f32::from(routes),
                IVec2::from(drift.map(i32::from)).dot(heading) as f32,
            );
            (routes - DIRECTION_WEIGHT * along.clamp(-routes, routes) - WAIVED_PRICE) as u8
        };
        cells.iter().map(price_of).max().unwrap_or(0)
    }

    fn congestion_on(
        &self,
        id: MemberId,
        steps: impl Iterator<Item = (Node, Option<Dir>)>,
    ) -> Cost {
        let layout = self.shape.layout();
        let prices = steps.filter_map(|(node, dir)| {
            Some(self.price(&self.covered(id, node), signs(layout, layout.delta(dir?))))
        });
        prices.map(Cost::from).sum::<Cost>() * TileCost::ONE.units()
    }

    /// Whether another member that will not make way stands on any of these cells.
    fn has_fixed_member(&self, id: MemberId, cells: &[Node]) -> bool {
        let mut others =
            (cells.iter()).filter_map(|&cell| self.reservations[cell].planned.other_than(id));
        others.any(|it| self.members[it].is_fixed())
    }

    /// Whether a way leads into no member that this member must go round. The members at the way's end do not count, since
    /// they have gathered at the same goal.
    fn is_clear(&self, id: MemberId, way: &[Node]) -> bool {
        let avoided = &self.members[id].course.avoided;
        let is_taken = |&node: &Node| {
            avoided.binary_search(&self.shape.pos(node)).is_ok()
                || (self.covered(id, node).into_iter()).any(|cell| self.is_wall_to(id, cell))
        };
        let gathered = way.iter().rev().take_while(|node| is_taken(node)).count();
        !way[..way.len() - gathered].iter().any(is_taken)
    }

    /// Replaces the steps that a member has not booked, unless the way is longer than the member's slack allows.
    fn take_way(&mut self, grid: &Grid, id: MemberId, way: &[Node]) {
        let member = &mut self.members[id];
        let (mut path, booked) = (member.path.clone(), member.bookings.len());
        path.replace(grid, booked, path.steps() - booked, way);
        let longer = path.left().saturating_sub(member.path.left());
        if longer > member.struggle.slack {
            return;
        }
        path.detour = (path.detour.max(DETOUR_MARGIN * TileCost::ONE.units()) + path.left())
            .saturating_sub(member.path.left());
        member.path = path;
        member.struggle.concede(longer);
        member.contention.barred_by = None;
        // A review of the whole path sees no traffic far ahead, and would lead straight back.
        member.course.reviews_near = true;
        self.note_new_path(id);
        self.wake(id);
    }
}

/// Forgets the part of a detour that has been walked, so that a shortcut on the rest of the path is taken.
fn shrink_detour(path: &mut Path, map: &Navigator) {
    let spare = DETOUR_MARGIN * TileCost::ONE.units();
    if path.detour > spare
        && let Some(least) = map.lower_bound(path.at, path.end())
    {
        path.detour = path.detour.min(path.left().saturating_sub(least) + spare);
    }
}

/// The signs of a lattice difference, along and across the map's rows.
#[inline]
fn signs(layout: Layout, by: IVec2) -> IVec2 {
    let along = if layout.is_hex() {
        2 * by.x + by.y
    } else {
        by.x
    };
    ivec2(along, by.y).signum()
}

/// What the tiles after `from` cost under a member's terms. `None` if an edit has broken the way.
fn cost_of_way(
    grid: &Grid,
    filter: &Filter,
    mut from: Node,
    way: impl Iterator<Item = Node>,
) -> Option<Cost> {
    way.map(|to| filter.price(grid, grid.edge(std::mem::replace(&mut from, to), to)?))
        .sum()
}
