//! Bending a path round the traffic.
//!
//! The planner gives a member its cheapest path. Every few steps, and when it is held up, the member
//! prices the stretch ahead, and looks by A* for a better way to that stretch's end. Lanes, overtaking
//! and the choice between nearby doors all come from this.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::detour::BRIEF_STOP;
use super::detour::may_soon_leave;
use super::floor::Floor;
use super::traffic::{HORIZON, Prices};
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Node};
use crate::search::{Filter, Navigator};

/// A member looks at the traffic after this many steps.
const REVIEW_EVERY: u8 = 8;

/// In steps' time: a member that has stalled for this long looks only when it is held up, and further.
const STALLED: f32 = 8.0;

/// A path that has no more steps left than this is reviewed to its end, and so is a stalled member's
/// that has four times as many.
const WHOLE: usize = 96;

/// The tiles that a review may expand. Each step's time of stalling adds as many, up to `STALLED`.
const TILES: f32 = 400.0;

/// Pricing a step counts for this much of the budget.
const WORK_PER_EDGE: u64 = 2;

/// In steps: a member that is not held up searches only if the traffic on its stretch costs this much.
const WORTH_A_SEARCH: Cost = 3;

/// The memory of a search that prices traffic.
#[derive(Debug, Default)]
pub(super) struct Guide {
    filter: Filter,
    /// The cost of the best way to each tile, and the tile before.
    reached: FxHashMap<Node, (Cost, Node)>,
    open: BinaryHeap<(Reverse<Cost>, Cost, Node)>,
    expanded: u64,
}

/// What a search is for.
#[derive(Clone, Copy)]
pub(super) struct Errand {
    pub to: Node,
    /// It must cost less than this.
    pub to_beat: Cost,
    /// How many tiles it may expand.
    pub tiles: u64,
}

/// The part of a path that a review may change.
#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    steps: usize,
    /// What it costs in the traffic, and with none.
    cost: Cost,
    plain: Cost,
    /// The first member on it that will not move, and where that stands.
    obstacle: Option<(MemberId, Node)>,
}

impl Guide {
    /// The tiles after `from` on a good way that takes no link.
    fn search(
        &mut self,
        map: &Navigator,
        prices: &Prices,
        from: Node,
        errand: Errand,
    ) -> Option<Vec<Node>> {
        map.lower_bound(from, errand.to)?;
        let (grid, estimate) = (map.grid(), map.bound_to(errand.to));
        self.reached.clear();
        self.open.clear();
        self.reached.insert(from, (0, from));
        self.open.push((Reverse(0), 0, from));
        while self.expanded < errand.tiles {
            let (_, cost, node) = self.open.pop()?;
            if node == errand.to {
                let back = |node: &Node| Some(self.reached[node].1);
                let way = std::iter::successors(Some(node), back).take_while(|&it| it != from);
                let mut way = Vec::from_iter(way);
                way.reverse();
                return Some(way);
            } else if cost > self.reached[&node].0 {
                continue;
            }
            self.expanded += 1;
            for edge in grid.edges_from(node).filter(|edge| edge.dir.is_some()) {
                let known = self.reached.entry(edge.to);
                let best = match &known {
                    Entry::Occupied(known) => known.get().0,
                    Entry::Vacant(_) => Cost::MAX,
                };
                if cost + edge.cost < best
                    && let left = estimate(edge.to)
                    && cost + edge.cost + left < errand.to_beat
                    && let Some(price) = self.filter.price(grid, edge)
                    && let Some(onward) = prices.after(cost, edge, price)
                    && onward < best.min(errand.to_beat - left)
                {
                    known.insert_entry((onward, node));
                    // The estimate knows nothing of traffic, and a fifth more makes up for some.
                    self.open
                        .push((Reverse(onward + left + left / 5), onward, edge.to));
                }
            }
        }
        None
    }
}

/// Lends out the memory for searches, set to a member's terms, and the prices that it finds.
fn with_guide<T>(
    crowd: &mut Crowd,
    map: &Navigator,
    id: MemberId,
    search: impl FnOnce(&mut Guide, &Prices, &Floor) -> T,
) -> T {
    let (mut guide, member) = (std::mem::take(&mut crowd.guide), &crowd.floor.members[id]);
    // Terms that are out of range have failed the search for its path.
    _ = guide.filter.reset(map.grid(), &member.order.terms, None);
    guide.filter.start = member.path.at;
    guide.expanded = 0;
    crowd.budget.spend(member.order.terms.len() as u64);
    crowd.floor.lift_trail(id);
    let answer = search(
        &mut guide,
        &Prices::new(&crowd.floor, map.grid(), id),
        &crowd.floor,
    );
    crowd
        .budget
        .spend(WORK_PER_EDGE * guide.expanded * map.grid().layout().steps().len() as u64);
    crowd.guide = guide;
    crowd.floor.lay_trail(id);
    answer
}

/// The tiles of a good way through the traffic, for a member that is standing.
pub(super) fn find_way(
    crowd: &mut Crowd,
    map: &Navigator,
    id: MemberId,
    errand: Errand,
) -> Option<Vec<Node>> {
    let from = crowd.floor.members[id].path.at;
    with_guide(crowd, map, id, |guide, prices, _| {
        guide.search(map, prices, from, errand)
    })
}

/// For a member that is about to choose a step. Half of the budget is kept for the members that are held up.
pub(super) fn review_if_due(crowd: &mut Crowd, maps: &Maps, id: MemberId) {
    let member = &crowd.floor.members[id];
    if crowd.budget.left <= crowd.budget.granted / 2
        || member.place.gathering.is_some()
        || member.order.keeps_to_path
    {
        return;
    }
    let slower = crowd.floor.slower_ahead(id);
    let member = &mut crowd.floor.members[id];
    let is_slowed =
        slower.is_some() && std::mem::replace(&mut member.course.overtakes, slower) != slower;
    if is_slowed || (member.course.review_in == 0 && member.struggle.stalled < STALLED / 2.0) {
        review(crowd, maps, id, WORTH_A_SEARCH);
    }
}

/// For a member whose next step is not free. Returns whether it has taken another way.
pub(super) fn review_when_held_up(crowd: &mut Crowd, maps: &Maps, id: MemberId) -> bool {
    let member = &mut crowd.floor.members[id];
    let struggle = &mut member.struggle;
    let is_due = struggle.stalled >= struggle.review_at && crowd.budget.left > 0;
    if !is_due || member.place.gathering.is_some() {
        return false;
    }
    struggle.review_at = 1.5 * struggle.stalled + 1.0;
    review(crowd, maps, id, 1)
}

/// Searches if the traffic costs at least `least` steps. Returns whether it has changed the path.
fn review(crowd: &mut Crowd, maps: &Maps, id: MemberId, least: Cost) -> bool {
    let map = maps[crowd.floor.members[id].profile];
    let (stretch, way) = with_guide(crowd, map, id, |guide, prices, floor| {
        let (member, stretch) = (&floor.members[id], stretch(floor, map, guide, prices, id));
        let errand = Errand {
            to: (member.path.node_after(stretch.steps)).unwrap_or(member.path.at),
            to_beat: stretch.cost.saturating_sub(prices.step / 2),
            tiles: (TILES * (1.0 + member.struggle.stalled.min(STALLED))) as u64,
        };
        let is_dear = member.course.is_lost || stretch.cost >= stretch.plain + least * prices.step;
        let way = is_dear.then(|| guide.search(map, prices, member.path.at, errand));
        (stretch, way)
    });
    crowd.budget.spend((stretch.steps + HORIZON) as u64);
    let is_brief = stretch
        .obstacle
        .is_some_and(|(other, _)| may_soon_leave(&crowd.floor, other, id));
    let member = &mut crowd.floor.members[id];
    member.course.review_in = REVIEW_EVERY;
    member.course.is_lost = false;
    // The search failed. Next time try the other range: the whole path, or only the next stretch.
    member.course.reviews_near ^= way == Some(None);
    let Some(way) = way.flatten() else {
        member.contention.barred_by = stretch.obstacle.or(member.contention.barred_by);
        return false;
    };
    let (grid, before) = (map.grid(), member.path.left());
    let old = Vec::from_iter(member.path.ahead().take(stretch.steps));
    member.path.replace(grid, 0, stretch.steps, &way);
    let longer = member.path.left().saturating_sub(before);
    // Without a limit, traffic could lead it to and fro for ever.
    let is_too_long = longer > member.struggle.slack && stretch.obstacle.is_none();
    if is_too_long || (is_brief && longer > BRIEF_STOP * member.step_cost(grid)) {
        member.path.replace(grid, 0, way.len(), &old);
        return false;
    }
    member.struggle.concede(longer.min(member.struggle.slack));
    member.course.reviews_near = false;
    member.contention.barred_by = None;
    crowd.floor.note_new_path(id);
    true
}

/// A stretch has no link. It ends on the path's end, or on a tile that is nobody's.
fn stretch(
    floor: &Floor,
    map: &Navigator,
    guide: &Guide,
    prices: &Prices,
    id: MemberId,
) -> Stretch {
    let (grid, member) = (map.grid(), &floor.members[id]);
    let steps = member.path.steps();
    let longest = if member.struggle.stalled > STALLED {
        4 * WHOLE
    } else {
        WHOLE
    };
    let length = if steps <= longest && !member.course.reviews_near {
        steps
    } else {
        HORIZON
    };
    let (mut so_far, mut stretch) = (Stretch::default(), Stretch::default());
    let edges = member.path.edges(grid).take(length + 2 * HORIZON);
    for edge in edges.map_while(|edge| edge.filter(|edge| edge.dir.is_some())) {
        let price = guide.filter.price(grid, edge).unwrap_or(edge.cost);
        so_far.steps += 1;
        so_far.plain += price;
        if so_far.cost != Cost::MAX {
            so_far.cost = prices.after(so_far.cost, edge, price).unwrap_or(Cost::MAX);
        }
        let cells = floor.covered(id, edge.to);
        let others = || cells.iter().filter_map(|&cell| floor.occupant(cell, id));
        let fixed = others().find(|&other| floor.members[other].is_fixed());
        so_far.obstacle = (so_far.obstacle).or(fixed.map(|it| (it, floor.members[it].planned_at)));
        let is_taken = floor.reservations[edge.to].bound.other_than(id).is_some()
            || others().any(|other| floor.members[other].wish().is_none());
        if fixed.is_none() && (so_far.steps == steps || !is_taken) {
            stretch = so_far;
            if stretch.steps >= length {
                break;
            }
        }
    }
    stretch
}
