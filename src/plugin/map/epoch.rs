//! One number that tells agents whether any map has changed.

use bevy::prelude::*;

use super::{Geometry, NavGraph};
use crate::grid::Revision;

/// While it stays the same, no map has come, gone, moved or been edited. So an agent that was in
/// order in this epoch need not look its map up.
#[derive(Resource, Debug, Default)]
pub(crate) struct Epoch {
    pub number: u64,
    seen: Vec<(Entity, Revision, Geometry)>,
}

pub(super) fn count_epoch(graphs: Query<(Entity, &NavGraph)>, mut epoch: ResMut<Epoch>) {
    let now = || {
        graphs.iter().flat_map(|(map, graph)| {
            (graph.sheets().iter())
                .map(move |sheet| (map, sheet.navigator.grid().revision(), sheet.geometry))
        })
    };
    if !now().eq(epoch.seen.iter().copied()) {
        (epoch.number, epoch.seen) = (epoch.number + 1, now().collect());
    }
}
