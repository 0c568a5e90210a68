//! What is wrong with a map.

use crate::world::NavError;

/// Why a map has no graph, in short and in full.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub error: NavError,
    pub message: String,
}

impl<E: Into<NavError> + ToString> From<E> for Fault {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            error: error.into(),
        }
    }
}
