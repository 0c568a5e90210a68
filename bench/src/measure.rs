//! Clocks, the count of memory, and tables.

use std::alloc::System;
use std::hint::black_box;
use std::time::Instant;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// How long `work` takes, and what it gives.
pub fn micros<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let answer = black_box(work());
    (started.elapsed().as_secs_f64() * 1e6, answer)
}

/// The heap memory that `work` leaves in use, and what it gives.
pub fn bytes<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let region = Region::new(ALLOCATOR);
    let (answer, change) = (work(), region.change());
    (
        change
            .bytes_allocated
            .saturating_sub(change.bytes_deallocated),
        answer,
    )
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Whether two costs are equal to one part in 100,000.
pub fn agree(ours: Option<f64>, theirs: Option<f64>) -> bool {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) => (ours - theirs).abs() <= 1e-5 * theirs,
        _ => ours == theirs,
    }
}

/// Starts a table whose columns are aligned right, but for the first.
pub fn heading(columns: &[&str]) {
    println!(
        "\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}
