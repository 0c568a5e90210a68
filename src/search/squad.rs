//! Spreading a squad over the tiles round a target.

use std::collections::hash_map::Entry;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::best_first::Progress;
use super::goal_set::End;
use super::sweep::{GridSpace, Pricing, Sweep, TermBlocks, Tracer};
use super::{Algorithm, Filter, Goal, Navigator, NoPath, Searcher, steps_over};
use crate::grid::{Cost, Pos};
use crate::places::assign_exactly;

/// A cost is shifted by this many bits, to leave room for what breaks ties.
const TIE_BITS: u32 = 40;
/// A squad of up to this many gets a whole search for each member, which takes no longer than one sweep for all.
const FEW: usize = 8;
/// A member that is over twice this many steps away is priced from its *gate*: the tile that lies this many steps before the
/// end of its cheapest path. Paths to neighbouring tiles seldom part any sooner.
const GATE_STEPS: usize = 24;

impl Searcher {
    /// Gives each of `starts` its own tile among those on which a path to `goal` may end. As many
    /// as possible get one, at the least total cost. The others get `None`. Of equally cheap
    /// assignments, it takes the one that best keeps their arrangement.
    ///
    /// If a squad of over 8 is sent to one place, a member that is over 48 steps away is taken to follow its cheapest
    /// path up to the last 24 steps. The total may then be over the least.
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
        let (mut prices, mut by_gate) = (Vec::new(), FxHashMap::default());
        // Only the tiles that some member may take get a column.
        let mut columns = IndexSet::<_, FxBuildHasher>::default();
        for (row, (gate, lead)) in gates(map, starts, goal, &ends)?.into_iter().enumerate() {
            let costs = match by_gate.entry(gate) {
                Entry::Occupied(known) => known.into_mut(),
                // The others cannot take all of this member's nearest tiles, so it needs no more.
                Entry::Vacant(new) => {
                    new.insert(self.nearest_ends(map, gate, (goal, &ends), starts.len())?)
                }
            };
            for &(end, cost) in &*costs {
                // Least squares keep a squad's arrangement, so that its paths do not cross.
                let line = grid.shape().shortest_line(starts[row], end);
                let price = (i128::from(lead + cost) << TIE_BITS)
                    + i128::from(grid.layout().length_squared(line));
                prices.push((row, columns.insert_full(end).0, price));
            }
        }
        let places = assign_exactly((starts.len(), columns.len()), prices).into_iter();
        Ok(places.map(|column| Some(columns[column?])).collect())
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

/// For each start: the tile from which it is priced, and the cost of getting there. One sweep back from the ends finds them all.
fn gates(
    map: &Navigator,
    starts: &[Pos],
    goal: &Goal,
    ends: &[End],
) -> Result<Vec<(Pos, Cost)>, NoPath> {
    let grid = map.grid();
    let mut gates = Vec::from_iter(starts.iter().map(|&it| (it, 0)));
    // With these, an end that a start can have may be out of reach from its gate.
    let may_cut_off = goal.limit.is_some() || goal.terms.end_moves() || grid.has_one_way_steps();
    // The way to another group of targets need not lead through the gate.
    let is_far = |pair: [Pos; 2]| {
        steps_over(grid.layout(), grid.shape().shortest_line(pair[0], pair[1])) as usize
            > GATE_STEPS
    };
    let are_scattered = goal.targets.iter().any(|&it| is_far([goal.targets[0], it]));
    if starts.len() <= FEW || may_cut_off || are_scattered {
        return Ok(gates);
    }
    let (mut filter, mut terms, mut sweep) =
        (Filter::default(), TermBlocks::default(), Sweep::default());
    filter.reset(grid, &goal.terms, None)?;
    terms.reset(grid, &filter);
    let space = GridSpace::new(grid, Pricing::Backward).with_terms(&filter, &terms);
    sweep.reset(&space, filter.grain(grid));
    let mut regions = FxHashSet::default();
    for &(end, _) in ends.iter().filter(|it| filter.may_stop(it.0)) {
        if let Some(region) = map.region_of(end) {
            regions.insert(region);
            sweep.seed(grid.block_cell(end), 0, &());
        }
    }
    for (gate, lead) in &mut gates {
        let node = grid
            .shape()
            .node(*gate)
            .filter(|&it| !filter.is_blocked(it));
        let Some(node) =
            node.filter(|&it| map.region_of(it).is_some_and(|it| regions.contains(&it)))
        else {
            continue;
        };
        let start = grid.block_cell(node);
        while sweep
            .next_key()
            .is_some_and(|key| sweep.get(start).is_none_or(|it| key < it))
        {
            sweep.advance(&space, &());
        }
        let tracer = Tracer {
            sweep: &sweep,
            space: &space,
        };
        if let Some(path) = tracer
            .descend(start, 0)
            .filter(|it| it.tiles.len() > 2 * GATE_STEPS + 1)
        {
            *gate = path.tiles[path.tiles.len() - 1 - GATE_STEPS];
            let left = sweep.get(grid.block_cell(grid.shape().node_inside(*gate)));
            *lead = path.cost - left.unwrap_or(0);
        }
    }
    Ok(gates)
}
