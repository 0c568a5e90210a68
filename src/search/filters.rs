//! A query's terms on each of several maps.

use super::atlas::{Atlas, Direction, Move};
use super::sweep::{GridSpace, Pricing, TermBlocks};
use super::{Filter, NoPath, Terms};
use crate::grid::{Cost, Grid, Id, Vertex};

#[derive(Clone, Debug, Default)]
struct MapFilter {
    map: Id,
    filter: Filter,
    blocks: TermBlocks,
}

/// By default there are no terms. Few maps have terms, so their filters are kept in a plain list.
#[derive(Clone, Debug, Default)]
pub(crate) struct Filters {
    /// The first `count` entries are in use. The others are kept so that their memory can be reused.
    maps: Vec<MapFilter>,
    count: usize,
    empty: Filter,
}

impl Filters {
    /// Loads the terms of a new query. A map must not be listed twice. Fails if a cost is out of range.
    pub fn reset<'a>(
        &mut self,
        atlas: &impl Atlas,
        terms: impl Iterator<Item = (Id, &'a Terms)>,
        start: Option<Vertex>,
    ) -> Result<(), NoPath> {
        self.count = 0;
        for (map, terms) in terms {
            self.add(atlas, map, terms)?;
        }
        if let Some(start) = start {
            if self.find(start.map).is_none() {
                self.add(atlas, start.map, &Terms::NONE)?;
            }
            for own in self.maps[..self.count]
                .iter_mut()
                .filter(|it| it.map == start.map)
            {
                own.filter.start = start.node;
            }
        }
        self.follow_edits(atlas);
        Ok(())
    }

    fn add(&mut self, atlas: &impl Atlas, map: Id, terms: &Terms) -> Result<(), NoPath> {
        let Some(grid) = atlas.grid(map) else {
            return Ok(());
        };
        if self.count == self.maps.len() {
            self.maps.push(MapFilter::default());
        }
        let own = &mut self.maps[self.count];
        own.map = map;
        own.filter.reset(grid, terms, None)?;
        // Node zero is padding, so no tile counts as the start.
        own.filter.start = 0;
        self.count += 1;
        Ok(())
    }

    /// Call it after the maps have been edited.
    pub fn follow_edits(&mut self, atlas: &impl Atlas) {
        for own in &mut self.maps[..self.count] {
            if let Some(grid) = atlas.grid(own.map) {
                own.blocks.reset(grid, &own.filter);
            }
        }
    }

    #[inline]
    fn find(&self, map: Id) -> Option<&MapFilter> {
        self.maps[..self.count].iter().find(|it| it.map == map)
    }

    #[inline]
    pub fn on(&self, map: Id) -> &Filter {
        self.find(map).map_or(&self.empty, |it| &it.filter)
    }

    /// How many terms there are.
    pub fn len(&self) -> usize {
        self.maps[..self.count]
            .iter()
            .map(|it| it.filter.marked().len())
            .sum()
    }

    /// As [`Atlas::grain`], with the extra costs counted.
    pub fn grain(&self, atlas: &impl Atlas) -> u32 {
        let own = self.maps[..self.count].iter();
        atlas.grain(own.fold(0, |bits, it| bits | it.filter.extra_bits()))
    }

    #[inline]
    pub(super) fn space<'a>(&'a self, map: Id, grid: &'a Grid, pricing: Pricing) -> GridSpace<'a> {
        let space = GridSpace::new(grid, pricing);
        self.find(map)
            .map_or(space, |it| space.with_terms(&it.filter, &it.blocks))
    }

    #[inline]
    pub fn may_stop(&self, at: Vertex) -> bool {
        self.on(at.map).may_stop(at.node)
    }

    /// What a link between maps costs under the terms, or `None` if it may not be taken.
    #[inline]
    pub fn link_price(&self, [from, to]: [Vertex; 2], cost: Cost) -> Option<Cost> {
        let near = self.on(from.map);
        if near.ends_move(from.node) && from.node != near.start {
            return None;
        }
        Some(cost + self.on(to.map).surcharge(to.node)?)
    }

    /// The same for any move of the cell `at`.
    #[inline]
    pub fn price(
        &self,
        atlas: &impl Atlas,
        at: Vertex,
        Move { far, edge }: Move,
        direction: Direction,
    ) -> Option<Cost> {
        match direction {
            _ if far.map == at.map => self.on(at.map).price(atlas.grid(at.map)?, edge),
            Direction::Outward => self.link_price([at, far], edge.cost),
            Direction::Inward => self.link_price([far, at], edge.cost),
        }
    }
}
