//! A question, with every target resolved to tiles.

use std::sync::Arc;

use super::GivenPath;
use crate::grid::{Cost, Node, Pos};
use crate::search::{Algorithm, Goal, Near, Terms};
use crate::world::{GraphView, Id};

/// With more targets than this, a lower bound is not worth working out.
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

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Query {
    /// The map that the goal is on. Its terms hold there only.
    pub map: Id,
    pub goal: Goal,
    /// The terms that hold on other maps. They only block tiles.
    pub terms_elsewhere: Vec<(Id, Terms)>,
    /// Whether the goal's targets are rivals, and not one target or the tiles of one thing.
    pub has_choice: bool,
    /// For each of those, the index of the rival that it stands for, in rising order. If it is empty, each stands for itself.
    pub owners: Vec<usize>,
    /// If the targets are firing positions, a tile of what they see.
    pub anchor: Option<Pos>,
    pub smooth: bool,
    pub method: Method,
}

impl Query {
    /// Whether its routes are cheapest, so that it makes sense to look for shortcuts.
    pub fn is_exact(&self) -> bool {
        matches!(self.method, Method::Search(algorithm) if algorithm.is_exact())
    }

    /// Whether its routes are known to their ends.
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
            owners: Vec::new(),
            method: self.method.clone(),
            terms_elsewhere: self.terms_elsewhere.clone(),
            ..*self
        }
    }

    /// The same question, for only some of its rivals.
    pub fn keeping(&self, keep: impl Fn(usize) -> bool) -> Self {
        let targets = self.goal.targets.iter().enumerate();
        let targets = targets.map(|(nth, &tile)| (tile, self.owner(nth)));
        let (tiles, owners): (Vec<_>, _) = targets.filter(|&(_, owner)| keep(owner)).unzip();
        Self {
            has_choice: self.has_choice,
            owners,
            ..self.with_targets(&tiles)
        }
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

    /// The least that a path from a cell of the goal's map can cost, if it ends as near to one of
    /// `targets` as the goal asks. `None` if no path on that map does.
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
