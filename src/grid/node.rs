//! The number of a cell.

/// An index into the arrays that hold one value for each cell.
pub(crate) type Node = u32;
