//! Clocks and tables.

use std::hint::black_box;
use std::time::Instant;

/// How long `work` takes, and what it gives.
pub fn micros<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let answer = black_box(work());
    (started.elapsed().as_secs_f64() * 1e6, answer)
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
