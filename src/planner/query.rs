//! A question, with every target resolved to tiles.

use std::sync::Arc;

use smallvec::SmallVec;

use super::GivenPath;
use super::pool::Pool;
use crate::grid::{Cost, Node, Pos};
use crate::search::{Algorithm, Goal, Near, Quest, Terms};
use crate::world::{GraphView, Id, NavError, Terrain};

/// With more targets than this, a lower bound is not worth computing.
const MAX_BOUNDED_TARGETS: usize = 32;

/// Where a route's steps come from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Method {
    Search(Algorithm),
    /// Read off a field: one step at a time or, if `whole`, to its end.
    Field {
        field: Id,
        flee: bool,
        whole: bool,
    },
    /// Chosen one at a time by a walker.
    Walker,
    /// Given by the game.
    Given(Arc<GivenPath>),
}

/// Targets that are too many to list. A [survey](super::survey) narrows them to the few that can be the nearest.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Among {
    Entities {
        pool: Pool,
        /// Whether claimed entities are passed over.
        claims: bool,
        firing: Option<Firing>,
    },
    /// The tiles under the profile's fog.
    Fog,
}

/// Which tiles a path may end on, if it is to end in sight of its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Firing {
    /// The least and the greatest steps from the target.
    pub steps: [u32; 2],
    /// If set, the tiles must also be beside the target, or within this straight-line distance of it.
    pub reach: Option<f32>,
}

/// One of the entities between which a query chooses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rival {
    pub id: Id,
    /// The index by which the game knows this entity.
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Query {
    /// The map that the goal is on. Its terms hold there only.
    pub map: Id,
    pub goal: Goal,
    /// If the rivals lie on several maps: the same query for the rivals on each other map. Those queries have no `others`
    /// themselves.
    pub others: Vec<Query>,
    /// Whether only targets on the query's own map may be chosen.
    pub is_for_one_map: bool,
    /// The terms that hold on other maps.
    pub terms_elsewhere: Vec<(Id, Terms)>,
    /// Whether the goal's targets are rivals to choose between, rather than a single target or the tiles of a single entity.
    pub has_choice: bool,
    /// For each target, the index of the rival that it belongs to, in rising order. If this is empty, each target is its own
    /// rival. It is not a `Vec` because every chaser compares two queries in each frame, and `memcmp` is very slow on the
    /// dangling pointer of an empty `Vec`.
    pub owners: SmallVec<[usize; 1]>,
    /// The rivals, if they are entities.
    pub rivals: Vec<Rival>,
    /// If this is set, the goal lists no targets yet.
    pub among: Option<Among>,
    /// If the targets are firing positions, one tile of the thing that they must see.
    pub anchor: Option<Pos>,
    pub smooth: bool,
    pub method: Method,
}

impl Quest for Query {
    fn goals(&self) -> impl Iterator<Item = (Id, &Goal)> {
        self.parts().map(|it| (it.map, &it.goal))
    }

    fn terms(&self) -> impl Iterator<Item = (Id, &Terms)> {
        let elsewhere = self
            .terms_elsewhere
            .iter()
            .filter(|it| self.parts().all(|part| part.map != it.0));
        let own = self.parts().map(|it| (it.map, &it.goal.terms));
        own.chain(elsewhere.map(|it| (it.0, &it.1)))
            .filter(|it| !it.1.is_empty())
    }
}

impl Query {
    /// This query and its [others](Self::others).
    pub fn parts(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.others)
    }

    /// The question for only the targets on one map.
    pub fn part_on(&self, map: Id) -> Option<Self> {
        let mut part = self.parts().find(|it| it.map == map)?.clone();
        part.others.clear();
        Some(part)
    }

    /// Joins the queries for several maps into one query, and leaves out the parts that have failed or have no target. If no
    /// part is left, returns the first part that was left out.
    pub fn join(parts: impl Iterator<Item = Result<Self, NavError>>) -> Result<Self, NavError> {
        let (mut kept, mut rest) = (Vec::new(), None);
        for part in parts {
            match part {
                Ok(part) if !part.goal.targets.is_empty() => kept.push(part),
                other => _ = rest.get_or_insert(other),
            }
        }
        if kept.is_empty() {
            return rest.unwrap_or(Err(NavError::TargetGone));
        }
        let first = kept.remove(0);
        Ok(Self {
            has_choice: first.has_choice || !kept.is_empty(),
            others: kept,
            ..first
        })
    }

    /// Changes the question for each map, and [joins](Self::join) them again.
    pub fn map_parts(
        mut self,
        change: impl FnMut(Self) -> Result<Self, NavError>,
    ) -> Result<Self, NavError> {
        let others = std::mem::take(&mut self.others);
        Self::join(std::iter::once(self).chain(others).map(change))
    }

    /// The same question with its goal on another map. All terms stay on their own maps.
    pub fn moved_to(mut self, map: Id) -> Self {
        if map != self.map {
            let nth = self.terms_elsewhere.iter().position(|it| it.0 == map);
            let there = nth
                .map(|nth| self.terms_elsewhere.swap_remove(nth).1)
                .unwrap_or_default();
            let here = std::mem::replace(&mut self.goal.terms, there);
            self.terms_elsewhere
                .extend((!here.is_empty()).then_some((self.map, here)));
            self.map = map;
        }
        self
    }

    /// Whether a route for this query from the terrain's map can lead over any other map.
    pub fn may_leave(&self, terrain: Terrain) -> bool {
        terrain.is_linked() || self.map != terrain.graph.map
    }

    /// Whether the query's method finds cheapest routes, so that it makes sense to look for shortcuts.
    pub fn is_exact(&self) -> bool {
        matches!(self.method, Method::Search(algorithm) if algorithm.is_exact())
    }

    /// Whether the query's routes are known all the way to their ends, rather than found step by step.
    pub fn is_whole(&self) -> bool {
        matches!(
            self.method,
            Method::Search(_) | Method::Given(_) | Method::Field { whole: true, .. }
        )
    }

    /// Makes a field query return the whole path, and not one step at a time.
    pub fn read_whole_field(&mut self) {
        if let Method::Field { whole, .. } = &mut self.method {
            *whole = true;
        }
    }

    pub fn terms_on(&self, map: Id) -> &Terms {
        const NONE: &Terms = &Terms::NONE;
        if map == self.map {
            return &self.goal.terms;
        }
        let terms = self.terms_elsewhere.iter().find(|it| it.0 == map);
        terms.map_or(NONE, |it| &it.1)
    }

    /// Blocks some tiles of a map for this query.
    pub fn block(&mut self, map: Id, tiles: Vec<Pos>) {
        self.others
            .iter_mut()
            .for_each(|it| it.block(map, tiles.clone()));
        let terms = self.terms_on(map).clone().blocked(tiles);
        if map == self.map {
            self.goal.terms = terms;
        } else {
            self.terms_elsewhere.retain(|it| it.0 != map);
            self.terms_elsewhere.push((map, terms));
        }
    }

    /// The same question, for targets that are not rivals.
    pub fn with_targets(&self, targets: &[Pos]) -> Self {
        let goal = Goal {
            targets: targets.into(),
            terms: self.goal.terms.clone(),
            ..self.goal
        };
        Self {
            goal,
            has_choice: false,
            owners: SmallVec::new(),
            rivals: Vec::new(),
            among: None,
            others: Vec::new(),
            method: self.method.clone(),
            terms_elsewhere: self.terms_elsewhere.clone(),
            ..*self
        }
    }

    /// Adds an entity's tiles to the targets, as one more rival. An entity on another map is added to that map's query in
    /// `others`.
    pub(super) fn add_rival(&mut self, rival: Rival, graph: GraphView, tiles: &[Pos]) {
        if graph.map != self.map {
            let nth = self
                .others
                .iter()
                .position(|it| it.map == graph.map)
                .unwrap_or(self.others.len());
            if nth == self.others.len() {
                self.others.push(self.with_targets(&[]).moved_to(graph.map));
            }
            return self.others[nth].add_rival(rival, graph, tiles);
        }
        self.keep_off(graph, tiles);
        self.has_choice = true;
        (self.owners).extend(tiles.iter().map(|_| self.rivals.len()));
        self.rivals.push(rival);
        self.goal.targets.extend_from_slice(tiles);
    }

    /// Whether a path that must end beside a wide target has to be kept from ending on the target. This can happen because each
    /// tile of a wide target is beside another of its tiles.
    pub(super) fn must_keep_off(&self, graph: GraphView, tiles: &[Pos]) -> bool {
        let is_walkable = || tiles.iter().any(|&tile| graph.grid().is_open(tile));
        self.goal.near == Near::Beside && tiles.len() > 1 && is_walkable()
    }

    pub(super) fn keep_off(&mut self, graph: GraphView, tiles: &[Pos]) {
        if self.must_keep_off(graph, tiles) {
            let terms = &mut self.goal.terms;
            *terms = std::mem::take(terms).no_stopping(tiles.iter().copied());
        }
    }

    /// The entity that a target stands for, if the question chooses between entities.
    pub fn rival(&self, target: usize) -> Option<Rival> {
        self.rivals.get(self.owner(target)).copied()
    }

    /// The most steps that may lie between the tile on which a path ends and a tile of its target.
    pub fn end_range(&self, graph: GraphView) -> u32 {
        let steps = match (&self.among, self.goal.near) {
            (
                Some(Among::Entities {
                    firing: Some(it), ..
                }),
                _,
            ) => it.steps[1],
            (_, Near::On) => 0,
            (_, Near::Beside) => 1,
            (_, Near::Within(steps)) => steps,
        };
        steps.min(1 << 16) + graph.grid().footprint().span() as u32 - 1
    }

    /// The work of resolving the query's targets and terms to cells, which cannot pause. `graph` is the graph of the query's
    /// map.
    pub fn setup_work(&self, graph: GraphView) -> u64 {
        let goal = &self.goal;
        let each = match (goal.near, goal.outlined_reach(graph.grid())) {
            (_, Some(reach)) => 8 * u64::from(reach),
            (Near::Within(steps), None) => (2 * u64::from(steps.min(1 << 16)) + 1).pow(2),
            _ => 1,
        };
        let ends = (goal.targets.len() as u64 * each).min(graph.shape().len() as u64);
        (ends + goal.terms.len() as u64).div_ceil(2)
    }

    /// The index of the rival that a target stands for.
    pub fn owner(&self, target: usize) -> usize {
        self.owners.get(target).copied().unwrap_or(target)
    }

    /// The targets that remain once one has been chosen.
    pub fn targets_given(&self, chosen: usize) -> &[Pos] {
        let targets = self.goal.targets.as_slice();
        let own = match self.owners.get(chosen) {
            Some(owner) => {
                self.owners.partition_point(|it| it < owner)
                    ..self.owners.partition_point(|it| it <= owner)
            }
            None => chosen..chosen + 1,
        };
        match targets.get(own) {
            Some(own) if self.has_choice => own,
            _ => targets,
        }
    }

    /// A lower bound on the cost of a path from a cell of the goal's map that ends as near to one of `targets` as the goal
    /// asks. `None` if there is no such path on that map.
    pub fn lower_bound(&self, graph: GraphView, from: Node, targets: &[Pos]) -> Option<Cost> {
        let (grid, shape) = (graph.grid(), graph.shape());
        if targets.len() > MAX_BOUNDED_TARGETS {
            return Some(0);
        }
        let reach = match self.goal.near {
            Near::On => {
                let ends = targets.iter().filter_map(|&target| shape.node(target));
                return ends
                    .filter_map(|end| graph.navigator.lower_bound(from, end))
                    .min();
            }
            Near::Beside => 1,
            Near::Within(steps) => Cost::from(steps.min(1 << 16)),
        };
        // A wide agent may reach the target with any part of its footprint.
        let overhang = grid
            .footprint()
            .offsets(grid.layout())
            .map(|by| by.abs().element_sum())
            .max();
        let steps = reach + Cost::from(overhang.unwrap_or(0).unsigned_abs());
        let diagonal = grid
            .cost_range()
            .map_or(0, |(cheapest, _)| cheapest.units() * 3 / 2);
        let on_map = targets.iter().filter(|&&target| grid.contains(target));
        let nearest = on_map
            .map(|&target| grid.straight_line_cost(shape.pos(from), target))
            .min()?;
        Some(nearest.saturating_sub(steps * diagonal))
    }
}
