//! Which profiles and sizes agents have, or have lately had. Only those get search indexes, or graphs of their own.

use std::collections::BTreeMap;

use super::ProfileId;

/// A profile counts as used for this many plans after its last agent has gone, which is 10 seconds of play. So an agent size
/// that spawns in waves keeps its graph between waves.
const KEPT_FOR: u32 = 600;

#[derive(Clone, Copy, Debug, Default)]
struct Users {
    agents: usize,
    idle_plans: u32,
}

/// The map's own profile is always in use, and is not listed.
#[derive(Debug, Default)]
pub(crate) struct Usage {
    profiles: BTreeMap<ProfileId<'static>, Users>,
    /// Whether the maps may still keep something for a profile.
    is_provided: bool,
    /// Whether the data that the maps keep is from an earlier match, and so must not affect this match.
    is_new_match: bool,
}

impl Usage {
    /// Call this when the very last agent has gone.
    pub fn end_match(&mut self) {
        self.profiles.clear();
        self.is_new_match = self.is_provided;
    }

    pub fn add_agent(&mut self, profile: &ProfileId<'static>) {
        if *profile != ProfileId::default() {
            self.profiles.entry(profile.clone()).or_default().agents += 1;
        }
    }

    pub fn remove_agent(&mut self, profile: &ProfileId<'static>) {
        if let Some(users) = self.profiles.get_mut(profile) {
            users.agents -= 1;
        }
    }

    /// Whether the maps need to be told about the usage.
    pub fn matters(&self) -> bool {
        self.is_provided || !self.profiles.is_empty()
    }

    /// Starts a plan. Returns whether the maps must first drop all that they keep for profiles.
    pub(super) fn begin_plan(&mut self) -> bool {
        self.profiles.retain(|_, users| {
            users.idle_plans = if users.agents > 0 {
                0
            } else {
                users.idle_plans + 1
            };
            users.idle_plans <= KEPT_FOR
        });
        self.is_provided = !self.profiles.is_empty();
        std::mem::take(&mut self.is_new_match)
    }

    pub(super) fn profiles(&self) -> impl Iterator<Item = &ProfileId<'static>> {
        self.profiles.keys()
    }
}
