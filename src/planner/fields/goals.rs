//! The goals of a shared field, and the tiles that those goals currently resolve to.

use smallvec::SmallVec;

use crate::planner::targets::{PoolStamp, SMALL_POOL};
use crate::planner::{Among, Asker, IndexKey, Method, Order, Pool, Pursuit, Targets};
use crate::search::{Field, Goal, NoPath};
use crate::world::{Id, NavError, ProfileId};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSpec {
    pub map: Id,
    pub profile: ProfileId<'static>,
    /// Each order with the value of its goal.
    pub orders: Vec<(Order, f32)>,
}

impl FieldSpec {
    /// The cost limit for all the field's agents. With several goals, this is the greatest of their limits.
    pub(super) fn limit(&self) -> Option<f32> {
        let limits = self
            .orders
            .iter()
            .map(|(order, _)| order.options.goal.limit);
        limits.reduce(|a, b| Some(a?.max(b?)))?
    }
}

/// The order's pool, if its goal is cached until a member of the pool changes. Listing the members is slow.
pub(super) fn watched_pool(order: &Order, targets: &Targets) -> Option<Pool> {
    let Some(Among::Entities {
        pool,
        claims: false,
        firing: None,
    }) = order.aim.among(&order.options)
    else {
        return None;
    };
    (targets.tags.members(&pool).len() > SMALL_POOL).then_some(pool)
}

/// The goal on each map that an order has targets on.
type Goals = SmallVec<[(Id, Goal); 1]>;

/// Resolves a field's orders.
#[derive(Debug, Default)]
pub(super) struct GoalFinder {
    /// A cache for each order that must end in sight of its target: a stamp of the target's surroundings, and the goals found
    /// then.
    sighted: Vec<Option<(u64, Result<Goals, NavError>)>>,
    /// The same for each order that has a [watched pool](watched_pool).
    listed: Vec<Option<(PoolStamp, Goals)>>,
}

impl GoalFinder {
    /// The goals with their values. If there are several orders, any that cannot be resolved are skipped. Adds the work done to
    /// `work`.
    pub fn find(
        &mut self,
        spec: &FieldSpec,
        asker: Asker,
        work: &mut u64,
    ) -> Result<Vec<(Id, Goal, f32)>, NavError> {
        let (mut goals, mut reason) = (Vec::new(), NoPath::NoGoal.into());
        self.sighted.resize(spec.orders.len(), None);
        self.listed.resize(spec.orders.len(), None);
        for (nth, (order, value)) in spec.orders.iter().enumerate() {
            if !(..=Field::MAX_VALUE).contains(&value.abs()) {
                return Err(NoPath::BadCost.into());
            }
            let goal = match watched_pool(order, asker.targets) {
                Some(pool) => self.find_listed(nth, (order, &pool), asker, work),
                None => self.find_sighted(nth, order, asker, work),
            };
            match goal {
                Ok(found) => goals.extend(found.into_iter().map(|(map, goal)| (map, goal, *value))),
                Err(NavError::WrongField) => return Err(NavError::WrongField),
                Err(other) => reason = other,
            }
        }
        (!goals.is_empty()).then_some(goals).ok_or(reason)
    }

    fn find_sighted(
        &mut self,
        nth: usize,
        order: &Order,
        asker: Asker,
        work: &mut u64,
    ) -> Result<Goals, NavError> {
        let stamp = order.sight_stamp(asker);
        let known = self.sighted[nth]
            .take()
            .filter(|&(then, _)| Some(then) == stamp);
        *work += order.lookup_work(asker, known.is_none());
        let goal = known.map_or_else(|| goal_of(order, asker), |(_, goal)| goal);
        self.sighted[nth] = stamp.map(|stamp| (stamp, goal.clone()));
        goal
    }

    fn find_listed(
        &mut self,
        nth: usize,
        (order, pool): (&Order, &Pool),
        asker: Asker,
        work: &mut u64,
    ) -> Result<Goals, NavError> {
        /// Copying and comparing this many targets is one unit of work.
        const COPIED_PER_UNIT: usize = 32;
        let stamp = asker
            .targets
            .stamp(pool, IndexKey::of(asker.world, asker.graph.map));
        let holds = |then| stamp.is_some_and(|now| !asker.targets.has_changed(pool, [then, now]));
        let goal = match self.listed[nth].take() {
            Some((then, goal)) if holds(then) => goal,
            _ => {
                *work += order.lookup_work(asker, true);
                goal_of(order, asker)?
            }
        };
        *work += (goal.iter().map(|it| it.1.targets.len()).sum::<usize>() / COPIED_PER_UNIT) as u64;
        self.listed[nth] = stamp.map(|stamp| (stamp, goal.clone()));
        Ok(goal)
    }
}

fn goal_of(order: &Order, asker: Asker) -> Result<Goals, NavError> {
    let query = order.resolve(asker)?;
    if !matches!(query.method, Method::Search(_)) {
        return Err(NavError::WrongField);
    }
    let query = query.map_parts(|part| {
        if !asker.terrain().may_lead_to(part.map) {
            return Err(NoPath::GoalOffMap.into());
        }
        part.goal.check(asker.graph_of(Some(part.map))?.grid())?;
        Ok(part)
    })?;
    let plain = |goal: &Goal| Goal {
        near: goal.near,
        ..Goal::any_of(goal.targets.iter().copied())
    };
    Ok(query.parts().map(|it| (it.map, plain(&it.goal))).collect())
}
