//! How much the plugin may do in a frame, and how much it did.

use bevy::diagnostic::DiagnosticPath;
use bevy::prelude::*;

use crate::agent::Budget;

/// How much the plugin may search in one run. Change it at any time.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(app: &mut App) {
/// app.insert_resource(NavBudget { work: 60_000, ..default() });
/// # }
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("time_slicing", "async"))]
pub struct NavBudget {
    /// Units of work per run, summed over all threads, for searches, fields, indexes and route checks. One unit takes about as
    /// long as plain A* takes to expand one tile. The default is 30,000.
    pub work: u64,
    /// How many searches can be in progress at once, running or paused. Each search uses 5 to 8 bytes for each tile that it
    /// reaches. The default is 4.
    pub searches: usize,
}

impl Default for NavBudget {
    fn default() -> Self {
        Self {
            work: 30_000,
            searches: 4,
        }
    }
}

impl NavBudget {
    pub(super) fn to_core(self) -> Budget {
        Budget {
            work: self.work,
            searches: self.searches,
        }
    }
}

/// The paths of the plugin's measurements in Bevy's `DiagnosticsStore`, taken on each run.
#[derive(Clone, Copy, Debug)]
pub struct NavDiagnostics;

impl NavDiagnostics {
    /// Searches finished.
    pub const SEARCHES: DiagnosticPath = DiagnosticPath::const_new("tilenav/searches");
    /// Requests left unanswered.
    pub const QUEUE_LENGTH: DiagnosticPath = DiagnosticPath::const_new("tilenav/queue_length");
    /// Units of work done, on searches and on indexes.
    pub const WORK: DiagnosticPath = DiagnosticPath::const_new("tilenav/work");
}
