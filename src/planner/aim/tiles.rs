//! The cheapest of some tiles.

use smallvec::SmallVec;

use super::Pursuit;
use crate::grid::Pos;
use crate::planner::{Asker, Options, Query};
use crate::world::NavError;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tiles(pub SmallVec<[Pos; 1]>);

impl Pursuit for Tiles {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        Ok(options.query_on(asker.graph_of(options.map)?, &self.0))
    }

    fn target_index(&self, query: &Query, found: usize) -> usize {
        query.owner(found)
    }
}
