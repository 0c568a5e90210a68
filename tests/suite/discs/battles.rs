//! The scenes of `support::battles`, with a few seeds. The benchmark runs them with 20.

use crate::support::battles::{Run, SCENES};

/// The seeds reach every variant of a scene, on squares and on hexes.
const RUNS: [Run; 6] = [
    (false, (0, 30.0)),
    (false, (1, 60.0)),
    (true, (2, 60.0)),
    (true, (3, 30.0)),
    (false, (2, 144.0)),
    (false, (3, 60.0)),
];

/// A scene with thousands of agents is run only once.
fn pass(set: usize) {
    for (name, _, scene) in SCENES[set] {
        let runs = if name.contains(",000") {
            &RUNS[..1]
        } else {
            &RUNS[..]
        };
        for &run in runs {
            let faults = scene(run).faults;
            assert!(faults.is_empty(), "{name}, {run:?}: {faults:?}");
        }
    }
}

#[test]
fn they_go_round_standers_and_are_held_by_enemies() {
    pass(0);
}

#[test]
fn they_take_places_at_targets_and_doors() {
    pass(1);
}

#[test]
fn groups_march_and_carry_out_queued_orders() {
    pass(2);
}

#[test]
fn they_are_built_over_thrown_and_steered() {
    pass(3);
}
