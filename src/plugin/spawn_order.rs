//! The order in which things were spawned, which breaks every tie.
//!
//! `Entity` numbers and the order of a query differ between the peers of a networked game.

use std::sync::atomic::{AtomicU64, Ordering};

use bevy::prelude::*;

/// Higher for a map, an agent, a link or a field that was spawned later. Only comparisons mean anything.
#[derive(Component, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SpawnOrder(pub u64);

impl Default for SpawnOrder {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}
