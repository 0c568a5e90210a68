//! How an agent looks for its routes: by a search, or a step at a time by a walker.

use std::fmt;
use std::sync::Arc;

use super::shared::Shared;
use crate::grid::{Grid, Pos};
use crate::planner::{Method, OptionSet, Query, User};
use crate::search::walk::{Stride, Walk, Walker};
use crate::search::{Algorithm, Goal};
use crate::world::NavError;

/// However little of the budget is left, each walker may do this much in a frame. That is enough for a step.
const LEAST_WALKER_WORK: u64 = 32;

/// Makes a fresh walker for each order.
#[derive(Clone)]
pub(crate) struct WalkerFactory(pub Arc<dyn Fn() -> Box<dyn Walker> + Send + Sync>);

impl PartialEq for WalkerFactory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for WalkerFactory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WalkerFactory")
    }
}

#[derive(Debug, Default)]
pub(super) struct Solver {
    pub algorithm: Algorithm,
    pub factory: Option<WalkerFactory>,
    /// What the walker has learnt on its way to the present goal.
    pub walk: Option<Box<Walk>>,
    /// The last frame in which the walker got its guaranteed minimum of work.
    thought_in: u32,
}

impl Solver {
    pub fn is_walker(&self) -> bool {
        self.factory.is_some() || self.algorithm.is_walker()
    }

    /// The components that the game has set.
    pub fn given(&self) -> OptionSet {
        let mut given = OptionSet::empty();
        given.set(OptionSet::ALGORITHM, self.algorithm != Algorithm::Auto);
        given.set(OptionSet::WALKER, self.factory.is_some());
        given
    }

    /// Sets the method for a query that needs a search. Returns the solver's row in the options table.
    pub fn fit(&self, query: &mut Query, may_walk: bool) -> Option<User> {
        match &mut query.method {
            Method::Search(algorithm) if !self.is_walker() => *algorithm = self.algorithm,
            method @ Method::Search(_) if may_walk => *method = Method::Walker,
            _ => {}
        }
        (query.method == Method::Walker).then_some(User::Walker)
    }

    /// The walker's next tile, or `None` on its goal. If the walker is still thinking, the agent waits as it does for a field.
    pub fn step(
        &mut self,
        grid: &Grid,
        here: Pos,
        goal: &Goal,
        shared: &mut Shared,
    ) -> Result<Option<Pos>, NavError> {
        let work = &mut shared.walker_work;
        if std::mem::replace(&mut self.thought_in, shared.clock.frame) != shared.clock.frame {
            *work = LEAST_WALKER_WORK.max(*work);
        }
        if self.walk.is_none() {
            let goals = goal.tiles(grid)?;
            let own = self
                .factory
                .as_ref()
                .map(|it| Walk::new(it.0(), grid, here, &goals));
            let walk = own.or_else(|| Walk::by(self.algorithm, grid, here, &goals));
            self.walk = walk.transpose()?.map(Box::new);
        }
        let (Some(walk), 1..) = (&mut self.walk, *work) else {
            return Err(NavError::FieldNotReady);
        };
        walk.relocate(here);
        match walk.step(grid, work, &mut ()) {
            Stride::Moved(to) => Ok(Some(to)),
            Stride::Solved => Ok(None),
            Stride::Thinking => Err(NavError::FieldNotReady),
            Stride::Failed(reason) => Err(reason.into()),
        }
    }
}
