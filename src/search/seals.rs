//! Chokepoints: the single tiles that, if blocked, would cut a start off from its goal.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::atlas::{Atlas, Direction, LONE_MAP, Regional};
use super::distance_table::DistanceTable;
use super::filters::Filters;
use super::quest::{Quest, all_ends};
use super::{Algorithm, Goal, Navigator, NoPath, Searcher};
use crate::grid::{Diagonals, Footprint, Id, Place, Pos, Vertex};

impl Searcher {
    /// Finds the chokepoints: every tile that would leave no path to `goal` if that tile alone were blocked. The result is
    /// sorted. The start is not included if an agent could still step out of it. The goal's limit is ignored.
    ///
    /// This costs one search, plus a flood of the smaller side of each chokepoint. For a wide agent, or with terms that end a
    /// move, it costs one search for each tile of the path.
    ///
    /// # Errors
    /// If there is no path even with no extra tile blocked.
    #[doc(alias = "chokepoints")]
    pub fn seals(&mut self, map: &Navigator, start: Pos, goal: &Goal) -> Result<Vec<Pos>, NoPath> {
        let goal = Goal {
            limit: None,
            or_closest: false,
            ..goal.clone()
        };
        let found = self.seek(map, Algorithm::Auto, start, &goal);
        found.failure.map_or(Ok(()), Err)?;
        let path = Vec::from_iter(found.path.iter().map(|&tile| Place {
            map: LONE_MAP,
            tile,
        }));
        let seals = self.seals_along(&map.atlas(), &goal, &path, |searcher, blocked| {
            let terms = goal.terms.clone().blocked([blocked.tile]);
            searcher
                .seek(
                    map,
                    Algorithm::Auto,
                    start,
                    &Goal {
                        terms,
                        ..goal.clone()
                    },
                )
                .solved()
        })?;
        let mut seals = Vec::from_iter(seals.into_iter().map(|it| it.tile));
        seals.sort_unstable();
        Ok(seals)
    }

    /// The seals of a quest, given one `path` for it. `has_route` says whether there is a route if a tile is blocked.
    pub(crate) fn seals_along(
        &mut self,
        atlas: &impl Regional,
        quest: &impl Quest,
        path: &[Place],
        mut has_route: impl FnMut(&mut Self, Place) -> bool,
    ) -> Result<Vec<Place>, NoPath> {
        let cells = Vec::from_iter(path.iter().filter_map(|&it| atlas.vertex(it)));
        let start = *cells.first().ok_or(NoPath::StartOffMap)?;
        let is_narrow = |it: &Vertex| {
            atlas
                .grid(it.map)
                .is_some_and(|it| it.footprint() == Footprint::ONE)
        };
        if cells.len() == 1
            || !cells.iter().all(is_narrow)
            || quest.terms().any(|it| it.1.end_moves())
        {
            let mut seals = Vec::from_iter(tiles_near(atlas, &cells));
            seals.retain(|&tile| !has_route(self, tile));
            return Ok(seals);
        }
        let filters = &mut self.linked.sweep().filters;
        filters.reset(atlas, quest.terms(), Some(start))?;
        let (ends, regions) = (all_ends(atlas, quest, filters), atlas.regions_from(start));
        let goals = ends
            .into_iter()
            .filter(|&it| atlas.region(it).is_some_and(|it| regions.contains(&it)))
            .collect();
        let ways = Ways {
            atlas,
            filters,
            start,
            goals,
        };
        let mut positions = Positions {
            tables: Vec::new(),
            spare: Some(std::mem::take(&mut self.state.distances)),
        };
        let seals = chokepoints(&ways, &cells, &mut positions);
        self.state.distances = positions.tables.swap_remove(0).1;
        Ok(seals.into_iter().map(|it| atlas.place(it)).collect())
    }
}

/// The tiles that an agent covers on a path, or one move off it.
fn tiles_near(atlas: &impl Atlas, path: &[Vertex]) -> IndexSet<Place, FxBuildHasher> {
    let mut tiles = IndexSet::default();
    for &at in path {
        let around = atlas
            .listed_moves(at, Direction::Outward)
            .into_iter()
            .map(|it| it.far);
        for (Place { map, tile }, grid) in around
            .chain([at])
            .filter_map(|it| Some((atlas.place(it), atlas.grid(it.map)?)))
        {
            tiles.extend(
                grid.footprint()
                    .tiles(grid.shape(), tile)
                    .map(|tile| Place { map, tile }),
            );
        }
    }
    tiles
}

/// The edges that decide what is connected.
struct Ways<'a, A> {
    atlas: &'a A,
    filters: &'a Filters,
    start: Vertex,
    goals: IndexSet<Vertex, FxBuildHasher>,
}

impl<A: Atlas> Ways<'_, A> {
    /// A diagonal that needs an open flank can be replaced by two steps through that flank, and is lost when its flanks are
    /// blocked. So it does not count.
    fn neighbours(&self, at: Vertex, direction: Direction) -> SmallVec<[Vertex; 8]> {
        let (mut cells, layout) = (
            SmallVec::new(),
            self.atlas.grid(at.map).map(|it| it.layout()),
        );
        let is_implied = |dir| {
            layout
                .is_some_and(|it| !it.sides().contains(dir) && it.diagonals() != Diagonals::Always)
        };
        self.atlas.moves(at, direction, |step| {
            if !step.edge.dir.is_some_and(is_implied)
                && self
                    .filters
                    .price(self.atlas, at, step, direction)
                    .is_some()
            {
                cells.push(step.far);
            }
        });
        cells
    }

    fn after(&self, at: Vertex) -> impl Iterator<Item = Vertex> {
        self.neighbours(at, Direction::Outward).into_iter()
    }

    fn before(&self, at: Vertex) -> impl Iterator<Item = Vertex> {
        let cells = self.neighbours(at, Direction::Inward).into_iter();
        cells.filter(|&it| it == self.start || self.atlas.is_open(it))
    }

    /// A path over these edges that follows `cells`, enters no cell twice, and ends on the first goal that it meets.
    fn along(&self, cells: &[Vertex]) -> Vec<Vertex> {
        let (mut path, mut positions) = (Vec::<Vertex>::new(), FxHashMap::default());
        for &node in cells {
            let leads_there = |from: &Vertex| self.after(*from).any(|it| it == node);
            let skipped = path.last().filter(|&it| !leads_there(it));
            let flank = skipped.and_then(|&last| self.after(last).find(leads_there));
            for node in flank.into_iter().chain([node]) {
                let position = *positions.entry(node).or_insert(path.len());
                for dropped in path.drain(position..).skip(1) {
                    positions.remove(&dropped);
                }
                path.push(node);
                if position > 0 && self.goals.contains(&node) {
                    return path;
                }
            }
        }
        path
    }
}

/// A number for some cells of any maps.
struct Positions {
    tables: Vec<(Id, DistanceTable)>,
    /// Memory for the first map.
    spare: Option<DistanceTable>,
}

impl Positions {
    fn get(&self, at: Vertex) -> Option<u64> {
        self.tables.iter().find(|it| it.0 == at.map)?.1.get(at.node)
    }

    fn set(&mut self, atlas: &impl Atlas, at: Vertex, position: u64) {
        let nth = self
            .tables
            .iter()
            .position(|it| it.0 == at.map)
            .unwrap_or(self.tables.len());
        if nth == self.tables.len() {
            let mut table = self.spare.take().unwrap_or_default();
            table.reset(atlas.grid(at.map).map_or(0, |it| it.shape().len()));
            self.tables.push((at.map, table));
        }
        self.tables[nth].1.set(at.node, position);
    }
}

/// Stands for a goal that is not on the path, and so lies beyond all of it.
const OTHER_GOAL: u64 = u64::MAX;

/// Finds the chokepoints along one path. A tile is a chokepoint if no other way leads from the tiles before it to the tiles
/// after it. One flood looks for such a way forwards and another backwards, at the same pace, so the time depends on the
/// smaller side of a chokepoint.
fn chokepoints(
    ways: &Ways<impl Atlas>,
    cells: &[Vertex],
    positions: &mut Positions,
) -> Vec<Vertex> {
    let path = ways.along(cells);
    // The table holds each path cell's position on the path, and zero for a cell that the forward flood has reached.
    for (&node, position) in path.iter().zip(0..) {
        positions.set(ways.atlas, node, position);
    }
    // The forward flood continues from the latest path tile first. It falls back on its older cells if that leads nowhere.
    let (mut forward, mut older) = (VecDeque::new(), Vec::new());
    let (mut seals, mut furthest) = (Vec::new(), 0);
    for (&[last, node], position) in path.array_windows().zip(1..) {
        older.extend(forward.drain(..));
        forward.push_back(last);
        let beyond = path.iter().copied().zip(0..).skip(position as usize + 1);
        let other_goals = ways.goals.iter().filter(|&it| Some(it) != path.last());
        let mut seeds = beyond.chain(other_goals.map(|&it| (it, OTHER_GOAL)));
        // Each cell of the backward flood has the position that it leads to.
        let (mut backward, mut flooded) = (VecDeque::new(), FxHashSet::default());
        while furthest <= position {
            backward.extend(seeds.next());
            let (Some(from), Some((to, leads_to))) = (
                forward.pop_front().or_else(|| older.pop()),
                backward.pop_front(),
            ) else {
                seals.push(node);
                forward.clear();
                older.clear();
                break;
            };
            for next in ways.after(from) {
                match positions.get(next) {
                    Some(there) => furthest = furthest.max(there),
                    None if ways.goals.contains(&next) => return seals,
                    None => {
                        positions.set(ways.atlas, next, 0);
                        forward.push_back(next);
                    }
                }
            }
            for before in ways.before(to) {
                match positions.get(before) {
                    Some(there) if there < position => furthest = furthest.max(leads_to),
                    None if flooded.insert(before) => backward.push_back((before, leads_to)),
                    _ => {}
                }
            }
        }
    }
    seals
}
