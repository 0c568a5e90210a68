//! Links that lead from one map to another.

use bevy::prelude::*;

use super::{Epoch, NavLink};
use crate::grid::{Pos, TileCost};

/// One way over such a link.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gate {
    pub link: Entity,
    pub from: (Entity, Pos),
    pub to: (Entity, Pos),
    pub cost: TileCost,
    pub(super) only_for: Vec<String>,
}

impl Gate {
    pub fn admits(&self, profile: &str) -> bool {
        self.only_for.is_empty() || self.only_for.iter().any(|name| name == profile)
    }
}

/// Sorted by where they start.
#[derive(Resource, Debug, Default)]
pub(super) struct Gates(Vec<Gate>);

impl Gates {
    pub fn from(&self, map: Entity) -> &[Gate] {
        let rest = &self.0[self.0.partition_point(|gate| gate.from.0 < map)..];
        &rest[..rest.partition_point(|gate| gate.from.0 == map)]
    }
}

pub(super) fn gather_gates(
    links: Query<(Entity, Ref<NavLink>)>,
    mut count: Local<usize>,
    mut gates: ResMut<Gates>,
    mut epoch: ResMut<Epoch>,
) {
    if std::mem::replace(&mut *count, links.count()) == *count
        && !links.iter().any(|(_, link)| link.is_changed())
    {
        return;
    }
    let mut now: Vec<Gate> = links
        .iter()
        .flat_map(|(entity, link)| link.into_inner().gates(entity))
        .collect();
    now.sort_by_key(|gate| (gate.from, gate.to, gate.link));
    if now != gates.0 {
        (gates.0, epoch.number) = (now, epoch.number + 1);
    }
}
