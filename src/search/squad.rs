//! Spreading a squad over the tiles round a target.

use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::atlas::{LONE_MAP, Regional};
use super::best_first::Progress;
use super::goal_set::End;
use super::linked_search::Charted;
use super::linked_sweep::LinkedSweep;
use super::quest::{Quest, all_ends};
use super::sweep::Pricing;
use super::{Algorithm, Goal, Navigator, NoPath, Searcher, steps_over};
use crate::grid::{Cost, Place, Pos};
use crate::places::assign_exactly;

/// A cost is shifted by this many bits, to leave room for what breaks ties.
const TIE_BITS: u32 = 40;
/// A squad of up to this many gets a whole search for each member, which takes no longer than one sweep for all.
const FEW: usize = 8;
/// The costs for a member that is over twice this many steps away are computed from its *gate*: the tile this many steps before
/// the end of its cheapest path. Paths to neighbouring tiles seldom separate before that.
const GATE_STEPS: usize = 24;

impl Searcher {
    /// Assigns each of `starts` a different tile, out of the tiles on which a path to `goal` may end. As many starts as
    /// possible get a tile, at the lowest total cost, and the others get `None`. Among equally cheap assignments, this picks
    /// the assignment that best keeps the squad's arrangement.
    ///
    /// Large squads use an approximation. If more than 8 members are sent to one place, a member that is over 48 steps away is
    /// assumed to follow its cheapest path until the last 24 steps. The total cost may then be higher than the minimum.
    ///
    /// # Errors
    /// If no target is on the map, or a cost is out of range.
    pub fn spread(
        &mut self,
        map: &Navigator,
        starts: &[Pos],
        goal: &Goal,
    ) -> Result<Vec<Option<Pos>>, NoPath> {
        let (grid, mut ends) = (map.grid(), Vec::new());
        goal.check(grid)?;
        goal.resolve(grid, &mut ends);
        let place = |tile| Place {
            map: LONE_MAP,
            tile,
        };
        let starts = Vec::from_iter(starts.iter().copied().map(place));
        let places = assign(&map.atlas(), &starts, goal, |from| {
            let nearest = self.nearest_ends(map, from.tile, (goal, &ends), starts.len())?;
            Ok(nearest
                .into_iter()
                .map(|(end, cost)| (place(end), cost))
                .collect())
        })?;
        Ok(places.into_iter().map(|it| Some(it?.tile)).collect())
    }

    /// As [`spread`](Self::spread), over several maps.
    pub(crate) fn spread_over(
        &mut self,
        atlas: &impl Charted,
        starts: &[Place],
        quest: &impl Quest,
    ) -> Result<Vec<Option<Place>>, NoPath> {
        assign(atlas, starts, quest, |from| {
            let Some(start) = atlas.vertex(from) else {
                return Ok(Vec::new());
            };
            self.linked.begin_for_all(atlas, (start, quest))?;
            let ends = std::iter::from_fn(|| self.linked.next_end(atlas)).take(starts.len());
            Ok(ends.map(|(end, cost)| (atlas.place(end), cost)).collect())
        })
    }

    /// The `count` ends that are cheapest to reach from a tile, each with its cost.
    fn nearest_ends(
        &mut self,
        map: &Navigator,
        start: Pos,
        (goal, ends): (&Goal, &[End]),
        count: usize,
    ) -> Result<Vec<(Pos, Cost)>, NoPath> {
        let (grid, mut nearest) = (map.grid(), Vec::new());
        if !grid.contains(start) {
            return Ok(nearest);
        }
        self.init_filter(grid, start, &goal.terms, goal.limit)?;
        let state = &mut self.state;
        if state.set_goals(map, ends.iter().map(|&(node, _)| node)) {
            state.init(map, Algorithm::Auto);
            while nearest.len() < count.min(state.goals.nodes().len())
                && let (Progress::Found(end), _) = state.run(map, &mut { u64::MAX }, &mut ())
            {
                nearest.push((grid.shape().pos(end), state.skip_goal(map, end)));
            }
        }
        Ok(nearest)
    }
}

/// `nearest` returns the cheapest ends from a tile, as many as there are starts. The other members cannot take all of those
/// ends, so a member needs no more.
fn assign(
    atlas: &impl Regional,
    starts: &[Place],
    quest: &impl Quest,
    mut nearest: impl FnMut(Place) -> Result<Vec<(Place, Cost)>, NoPath>,
) -> Result<Vec<Option<Place>>, NoPath> {
    let (mut prices, mut by_gate) = (Vec::new(), FxHashMap::default());
    // Only the tiles that some member may take get a column.
    let mut columns = IndexSet::<_, FxBuildHasher>::default();
    for (row, (gate, lead)) in gates(atlas, starts, quest)?.into_iter().enumerate() {
        let costs = match by_gate.entry(gate) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(nearest(gate)?),
        };
        for &(end, cost) in &*costs {
            // Least squares keep a squad's arrangement, so that its paths do not cross.
            let line = atlas.grid(end.map).map(|it| {
                it.layout()
                    .length_squared(it.shape().shortest_line(starts[row].tile, end.tile))
            });
            let price = (i128::from(lead + cost) << TIE_BITS) + i128::from(line.unwrap_or(0));
            prices.push((row, columns.insert_full(end).0, price));
        }
    }
    let places = assign_exactly((starts.len(), columns.len()), prices).into_iter();
    Ok(places.map(|column| Some(columns[column?])).collect())
}

/// Whether every end that a start can reach is sure to be reachable from its gate, and the way to each end may lead through the
/// gate.
fn suits_gates(atlas: &impl Regional, quest: &impl Quest) -> bool {
    let mut goals = quest.goals();
    let (Some((map, goal)), None) = (goals.next(), goals.next()) else {
        return false;
    };
    let Some(grid) = atlas.grid(map) else {
        return false;
    };
    let is_near = |&tile: &Pos| {
        steps_over(
            grid.layout(),
            grid.shape().shortest_line(goal.targets[0], tile),
        ) as usize
            <= GATE_STEPS
    };
    let may_cut_off =
        goal.limit.is_some() || quest.terms().any(|it| it.1.end_moves()) || !atlas.is_two_way();
    !may_cut_off && goal.targets.iter().all(is_near)
}

/// For each start: the tile from which it is priced, and the cost of getting there. One sweep back from the ends finds them all.
fn gates(
    atlas: &impl Regional,
    starts: &[Place],
    quest: &impl Quest,
) -> Result<Vec<(Place, Cost)>, NoPath> {
    let mut gates = Vec::from_iter(starts.iter().map(|&it| (it, 0)));
    if starts.len() <= FEW || !suits_gates(atlas, quest) {
        return Ok(gates);
    }
    let (mut sweep, mut regions) = (LinkedSweep::default(), FxHashSet::default());
    sweep.filters.reset(atlas, quest.terms(), None)?;
    sweep.reset(Pricing::Backward, sweep.filters.grain(atlas));
    for end in all_ends(atlas, quest, &sweep.filters) {
        regions.extend(atlas.region(end));
        sweep.seed(atlas, end, 0, &());
    }
    for (gate, lead) in &mut gates {
        let Some(start) = atlas.vertex(*gate) else {
            continue;
        };
        if sweep.filters.on(start.map).is_blocked(start.node)
            || !atlas.region(start).is_some_and(|it| regions.contains(&it))
        {
            continue;
        }
        while sweep
            .next_key()
            .is_some_and(|key| sweep.get(atlas, start).is_none_or(|it| key < it))
        {
            sweep.advance(atlas);
        }
        let Some((trace, cost)) = sweep.trace(atlas, start).zip(sweep.get(atlas, start)) else {
            continue;
        };
        let mut back = trace.legs.iter().flat_map(|leg| leg.places()).rev();
        if let (Some(place), Some(_)) = (back.nth(GATE_STEPS), back.nth(GATE_STEPS)) {
            *gate = place;
            *lead = cost
                - atlas
                    .vertex(place)
                    .and_then(|it| sweep.get(atlas, it))
                    .unwrap_or(0);
        }
    }
    Ok(gates)
}
