//! The scenes of the crowd tests at full size, at every pace, on every kind of tile and over many seeds.

use std::panic::catch_unwind;

use crate::measure::heading;
use scenes::{Errands, Group, Site};
use trial::Setting;

#[path = "../../tests/suite/support/scenes.rs"]
mod scenes;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/trial.rs"]
mod trial;

/// In seconds: how long errands go on.
const ERRANDS: f64 = 1200.0;

/// Which of the scenes to run.
#[derive(clap::Args)]
pub struct Scenes {
    /// How many seeds each crowd scene gets.
    #[arg(long, default_value_t = 20)]
    pub seeds: u64,
    /// Only the scenes of crowds, or of the table `budget`, whose names hold this text.
    #[arg(long, default_value = "")]
    pub scene: String,
    /// A folder for pictures of the `battles`.
    #[arg(long)]
    pub draw: Option<std::path::PathBuf>,
    /// The share of the open tiles that bodies on errands take.
    #[arg(long, default_value_t = 0.05)]
    density: f64,
}

/// Runs the settings on all cores. A scene that fails gives `None`, and its panic says why.
pub fn run_all<S: Copy + Sync, T: Send>(
    settings: &[S],
    scene: impl Fn(S) -> T + Sync,
) -> Vec<Option<T>> {
    let next = std::sync::Mutex::new(settings.iter());
    let work = || {
        let mine = std::iter::from_fn(|| next.lock().ok()?.next());
        Vec::from_iter(
            mine.map(|&it| catch_unwind(std::panic::AssertUnwindSafe(|| scene(it))).ok()),
        )
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_default())
            .collect()
    })
}

fn range(values: impl Iterator<Item = f64> + Clone, decimals: usize) -> String {
    let (least, most) = (
        values.clone().fold(f64::MAX, f64::min),
        values.fold(0.0, f64::max),
    );
    format!("{least:.decimals$} to {most:.decimals$}")
}

/// Each seed at each pace. The seeds take the kinds of tile in turn.
pub fn run(selection: &Scenes) {
    let at_each_pace = |seed| {
        (0..4).map(move |nth| Setting {
            pace: Setting::nth(nth).pace,
            ..Setting::nth(seed)
        })
    };
    let settings = Vec::from_iter((0..selection.seeds).flat_map(at_each_pace));
    heading(&["Scene", "Passed", "Measure", "Range"]);
    let row = |name: &str, measure: &str, decimals, scene: &(dyn Fn(Setting) -> f64 + Sync)| {
        if name.contains(&selection.scene) {
            let figures = Vec::from_iter(run_all(&settings, scene).into_iter().flatten());
            let (passed, range) = (figures.len(), range(figures.iter().copied(), decimals));
            println!(
                "| {name} | {passed} of {} | {measure} | {range} |",
                settings.len()
            );
        }
    };
    for count in [100, 300, 1000] {
        for (group, how) in [
            (Group::Scattered, "scattered"),
            (Group::Block, "as a block"),
        ] {
            let name = format!("{count} to one tile, {how}");
            row(&name, "Share of the limit", 2, &|it| {
                scenes::gather(it, count, group)
            });
        }
    }
    row("100 on a field", "Share of the limit", 2, &|it| {
        scenes::gather(it, 100, Group::OnField)
    });
    for (group, how) in [
        (Group::Scattered, "scattered"),
        (Group::Block, "as a block"),
    ] {
        let name = format!("100 by `spread`, {how}");
        row(&name, "Tiles walked after arriving", 0, &|it| {
            scenes::spread(it, group) as f64
        });
    }
    row("40 opposed, 2 wide", "Seconds", 0, &|it| {
        scenes::swap_halls(it, 2, 20, 40.0)
    });
    for width in 1..=6 {
        let name = format!("200 opposed, {width} wide");
        row(&name, "Seconds", 0, &|it| {
            scenes::swap_halls(it, width, 100, 600.0)
        });
    }
    row(
        "120 at three doors",
        "Share at the least used",
        2,
        &scenes::doors,
    );
    row("Overtaking", "Times the time alone", 2, &scenes::overtake);
    row("Two wide ones trade places", "Seconds", 1, &|it| {
        scenes::wide_trips(it, [12, 8], &scenes::TRADE)
    });
    row("Two wide ones cross goals", "Seconds", 1, &|it| {
        scenes::wide_trips(it, [16, 16], &scenes::CROSS)
    });
    row(
        "Three wide ones at a bridge",
        "Most tiles walked",
        0,
        &|it| scenes::wide_bridge(it) as f64,
    );
    row("30 wide ones on errands", "Fewest errands", 0, &|it| {
        scenes::wide_errands(it) as f64
    });
}

/// Each seed at one pace on one kind of tile, since these are long.
pub fn run_errands(selection: &Scenes) {
    let settings = Vec::from_iter((0..selection.seeds).map(Setting::nth));
    heading(&[
        "Errands in",
        "Steady",
        "Worst quarter",
        "Longest `Blocked`, s",
        "Most `Blocked` at once, %",
    ]);
    let row = |name: &str, scene: &(dyn Fn(Setting) -> Errands + Sync)| {
        if name.contains(&selection.scene) {
            let runs = run_all(&settings, scene);
            let runs = runs.iter().flatten();
            println!(
                "| {name} | {} of {} | {} | {} | {} |",
                runs.clone().filter(|run| run.are_steady()).count(),
                settings.len(),
                range(runs.clone().map(Errands::worst_quarter), 2),
                range(runs.clone().map(|run| run.longest_blocked), 0),
                range(runs.map(|run| 100.0 * run.most_blocked), 1),
            );
        }
    };
    for (name, site, side) in [
        ("Rooms, doors 2 wide", Site::Rooms, 64),
        ("Warehouse, aisles 1 wide", Site::Warehouse(1), 64),
        ("Warehouse, aisles 2 wide", Site::Warehouse(2), 64),
        ("Maze, corridors 1 wide", Site::Maze(1), 64),
        ("Maze, corridors 2 wide", Site::Maze(2), 64),
        ("Rooms, 128x128", Site::Rooms, 128),
    ] {
        row(name, &|it| {
            Errands::at(site, it, side, selection.density, ERRANDS)
        });
    }
    row("Rooms, 128x128, 600 small bodies", &|it| {
        Errands::of(Site::Rooms.build(it, 128), 600, 0, ERRANDS)
    });
    row("The town of `crowd`", &|it| Errands::in_town(it, ERRANDS));
}
