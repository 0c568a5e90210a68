//! What a shared field is for, and the tiles that this stands for now.

use crate::planner::{Asker, Method, Order};
use crate::search::{Field, Goal, NoPath};
use crate::world::{Id, NavError, ProfileId};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSpec {
    pub map: Id,
    pub profile: ProfileId<'static>,
    /// Each with its value.
    pub orders: Vec<(Order, f32)>,
}

impl FieldSpec {
    /// The limit that holds for all its agents. With several goals, it is the greatest.
    pub(super) fn limit(&self) -> Option<f32> {
        let limits = self
            .orders
            .iter()
            .map(|(order, _)| order.options.goal.limit);
        limits.reduce(|a, b| Some(a?.max(b?)))?
    }
}

/// Resolves a field's orders.
#[derive(Debug, Default)]
pub(super) struct GoalFinder {
    /// For each order to end in sight of something: how things stood there, and its goal then.
    sighted: Vec<Option<(u64, Result<Goal, NavError>)>>,
}

impl GoalFinder {
    /// The goals with their values. Of several, those that cannot be found are passed over. It adds its work to `work`.
    pub fn find(
        &mut self,
        spec: &FieldSpec,
        asker: Asker,
        work: &mut u64,
    ) -> Result<Vec<(Goal, f32)>, NavError> {
        let (mut goals, mut reason) = (Vec::new(), NoPath::NoGoal.into());
        self.sighted.resize(spec.orders.len(), None);
        for ((order, value), sighted) in spec.orders.iter().zip(&mut self.sighted) {
            if !(..=Field::MAX_VALUE).contains(&value.abs()) {
                return Err(NoPath::BadCost.into());
            }
            let stamp = order.sight_stamp(asker);
            let known = sighted.take().filter(|&(then, _)| Some(then) == stamp);
            *work += order.lookup_work(asker, known.is_none());
            let goal = known.map_or_else(|| goal_of(order, asker), |(_, goal)| goal);
            *sighted = stamp.map(|stamp| (stamp, goal.clone()));
            match goal {
                Ok(goal) => goals.push((goal, *value)),
                Err(NavError::WrongField) => return Err(NavError::WrongField),
                Err(other) => reason = other,
            }
        }
        (!goals.is_empty()).then_some(goals).ok_or(reason)
    }
}

fn goal_of(order: &Order, asker: Asker) -> Result<Goal, NavError> {
    let query = order.resolve(asker)?;
    if !matches!(query.method, Method::Search(_)) {
        return Err(NavError::WrongField);
    }
    if query.map != asker.graph.map {
        return Err(NoPath::GoalOffMap.into());
    }
    query.goal.check(asker.graph.grid())?;
    Ok(Goal {
        near: query.goal.near,
        ..Goal::any_of(query.goal.targets)
    })
}
