//! The runtime with no engine.
