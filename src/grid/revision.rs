//! Tokens that show when something derived from a map is out of date.

use std::sync::atomic::{AtomicU64, Ordering};

/// Identifies one state of one map. No other state, of this map or of any other map, has an equal revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Revision(u64);

impl Revision {
    pub(crate) fn next() -> Self {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        Self(COUNTER.fetch_add(1, Ordering::Relaxed))
    }
}
