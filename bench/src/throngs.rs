//! The tests' trials and scenes for round agents, over many seeds and three frame rates.

use crate::Outcome;
use crate::crowds::{Scenes, run_all};
use crate::drawing::draw;
use crate::measure::heading;
use crate::support::{arena, battles};

const RATES: [f32; 3] = [30.0, 60.0, 144.0];

/// Runs each trial on squares and on hexes, at three frame rates.
pub fn run(scenes: &Scenes) {
    heading(&[
        "Trial",
        "Limit, s",
        "Squares, s",
        "Hexes, s",
        "Nearest wall, radii",
        "Deepest overlap, diameters",
    ]);
    for (name, limit, trial) in arena::TRIALS
        .into_iter()
        .filter(|it| it.0.contains(&scenes.scene))
    {
        let (mut wall, mut overlap) = (f32::INFINITY, 0.0_f32);
        let [squares, hexes] = [false, true].map(|is_hex| {
            let (mut least, mut most) = (f32::INFINITY, 0.0_f32);
            for run in (0..scenes.seeds).flat_map(|seed| RATES.map(|rate| (seed, rate))) {
                let (arena, time) = trial(is_hex, run);
                (least, most) = (least.min(time), most.max(time));
                (wall, overlap) = (
                    wall.min(arena.nearest_wall),
                    overlap.max(arena.deepest_overlap),
                );
            }
            format!("{least:.1} to {most:.1}")
        });
        println!("| {name} | {limit} | {squares} | {hexes} | {wall:.3} | {overlap:.3} |");
    }
}

/// Runs each scene likewise, and prints its faults. With `--draw`, it saves a picture of the first two seeds and of each failure.
pub fn run_battles(scenes: &Scenes) -> Outcome {
    heading(&["Scene", "Figure", "Squares", "Hexes", "Runs that pass"]);
    let runs = (0..scenes.seeds).flat_map(|seed| RATES.map(|rate| (seed, rate)));
    let runs = Vec::from_iter(runs.flat_map(|run| [(false, run), (true, run)]));
    for (name, figure, scene) in battles::SCENES
        .into_iter()
        .flatten()
        .filter(|it| it.0.contains(&scenes.scene))
    {
        let results = run_all(&runs, |run @ (is_hex, (seed, rate))| {
            let arena = scene(run);
            let label = format!(
                "{name}, {}, seed {seed}, {rate} fps",
                if is_hex { "hexes" } else { "squares" }
            );
            let has_passed = arena.faults.is_empty();
            if !has_passed {
                eprintln!("{label}: {}", arena.faults.join("; "));
            }
            let is_drawn = scenes.draw.is_some() && (!has_passed || (seed < 2 && rate == 60.0));
            (
                is_hex,
                arena.figure,
                has_passed,
                is_drawn.then(|| (label, draw(&arena))),
            )
        });
        let results = Vec::from_iter(results.into_iter().flatten());
        for ((label, picture), folder) in results
            .iter()
            .filter_map(|it| it.3.as_ref().zip(scenes.draw.as_ref()))
        {
            std::fs::write(folder.join(format!("{label}.svg")), picture)?;
        }
        let [squares, hexes] = [false, true].map(|is_hex| {
            let figures = results.iter().filter(|it| it.0 == is_hex).map(|it| it.1);
            let least = figures.clone().fold(f32::INFINITY, f32::min);
            format!("{least:.2} to {:.2}", figures.fold(0.0, f32::max))
        });
        let passed = results.iter().filter(|it| it.2).count();
        println!(
            "| {name} | {figure} | {squares} | {hexes} | {passed} of {} |",
            runs.len()
        );
    }
    Ok(())
}
