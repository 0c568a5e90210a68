//! Reading distances, steps and whole routes off a field.

use super::Unsettled;
use super::goals::UNREACHED;
use super::linked::LinkedField;
use crate::grid::{Cost, Place, Vertex, cost_to_f64};
use crate::search::Filter;
use crate::search::atlas::{Atlas, Direction};
use crate::search::found::Legs;
use crate::search::reordering::straighten;

/// A route that has been read off a field.
pub(crate) struct Traced {
    pub legs: Legs,
    pub cost: Cost,
    /// The index of the target that it leads to.
    pub target: usize,
    /// False if edits that the field has not been told of have repriced or removed one of its steps.
    pub is_intact: bool,
}

/// A field, with the maps that it is for.
pub(crate) struct Reading<'a, A> {
    field: &'a LinkedField,
    atlas: &'a A,
}

impl LinkedField {
    #[inline]
    pub fn over<'a, A>(&'a self, atlas: &'a A) -> Reading<'a, A> {
        Reading { field: self, atlas }
    }
}

impl<A: Atlas> Reading<'_, A> {
    /// The distance of a cell. A blocked cell has a distance too, since an agent can step out of it.
    fn cost_of(&self, at: Vertex) -> Result<Cost, Unsettled> {
        let Self { field, atlas } = *self;
        if atlas.is_open(at) {
            return field.if_settled(field.get(atlas, at));
        }
        field.if_settled(field.best_move(atlas, at).map_or(UNREACHED, |it| it.1))
    }

    fn with_value(&self, distance: Cost) -> f64 {
        cost_to_f64(distance) + self.field.goals.least_value
    }

    /// The cost that is left from a tile, or `None` if no way leads from it.
    pub fn distance(&self, from: Place) -> Result<Option<f64>, Unsettled> {
        let distance = self
            .atlas
            .vertex(from)
            .map_or(Ok(UNREACHED), |at| self.cost_of(at))?;
        Ok((distance != UNREACHED).then(|| self.with_value(distance)))
    }

    /// The next tile of a cheapest path. `None` at the end of the path, and if no path leads to a goal.
    pub fn towards(&self, from: Place) -> Result<Option<Place>, Unsettled> {
        let Self { field, atlas } = *self;
        let Some(at) = atlas.vertex(from) else {
            return Ok(None);
        };
        if self.cost_of(at)? >= field.goals.value(at) && atlas.is_open(at) {
            return Ok(None);
        }
        Ok(field.best_move(atlas, at).map(|it| atlas.place(it.0)))
    }

    /// For a tile at which the field is not up to date: the next tile and the remaining cost, according to the old distances.
    pub fn rough_step(&self, from: Place) -> Option<(Place, f64)> {
        let Self { field, atlas } = *self;
        let at = atlas.vertex(from)?;
        let here = field
            .get_rough(atlas, at)
            .filter(|&it| it < field.goals.value(at))?;
        let moves = atlas.listed_moves(at, Direction::Outward).into_iter();
        let ways = moves.filter_map(|it| Some((field.get_rough(atlas, it.far)?, it)));
        let (_, best) = ways
            .filter(|it| it.0 < here)
            .min_by_key(|(there, it)| there + it.edge.cost)?;
        Some((atlas.place(best.far), self.with_value(here)))
    }

    /// The neighbour that is furthest from the goals, or `None` if no neighbour is further than this tile. `own` holds the maps
    /// as the fugitive sees them.
    pub fn away(&self, own: &impl Atlas, from: Place) -> Result<Option<Place>, Unsettled> {
        let Some(at) = own.vertex(from) else {
            return Ok(None);
        };
        // Any open tile is better than staying on a blocked tile.
        let mut furthest = own.is_open(at).then_some(self.cost_of(at)?);
        let mut best = None;
        for step in own.listed_moves(at, Direction::Outward) {
            let distance = Some(
                self.field
                    .if_settled(self.field.get(self.atlas, step.far))?,
            );
            if distance > furthest {
                furthest = distance;
                best = Some(own.place(step.far));
            }
        }
        Ok(best)
    }

    /// Like [`away`](Self::away), but uses the old distances where the field is not up to date.
    pub fn rough_away(&self, own: &impl Atlas, from: Place) -> Option<Place> {
        let (at, distance) = (own.vertex(from)?, |at| self.field.get_rough(self.atlas, at));
        let moves = own.listed_moves(at, Direction::Outward).into_iter();
        let next = moves
            .map(|it| it.far)
            .max_by_key(|&far| (distance(far), far.node))?;
        (distance(next) > Some(distance(at)?)).then(|| own.place(next))
    }

    /// Whether the field has been built as far as a cell, or is complete.
    pub fn has_settled(&self, at: Vertex) -> bool {
        self.field
            .if_settled(self.field.get(self.atlas, at))
            .is_ok()
    }

    /// The route from a settled cell. It goes straight on wherever it can. The goals must have no values.
    pub fn trace(&self, at: Vertex) -> Option<Traced> {
        let Self { field, atlas } = *self;
        // An edit has introduced a cost that the sweep would round down. The step might round to zero, and the tracer could
        // then take it back and forth for ever.
        if field.has_coarse_grain(atlas) {
            return None;
        }
        let mut trace = field.sweep.trace(atlas, at)?;
        for leg in &mut trace.legs {
            straighten(atlas.grid(leg.map)?, &Filter::default(), &mut leg.tiles);
        }
        Some(Traced {
            legs: trace.legs,
            cost: field.get(atlas, at),
            target: field.goals.target(trace.seed)?,
            is_intact: trace.is_intact,
        })
    }
}
