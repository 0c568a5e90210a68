//! The runtime with no engine: every phase, on a map that is built by hand.
