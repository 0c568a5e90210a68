//! x
pub mod format;
pub mod grid;
pub mod maze;
pub mod search;
