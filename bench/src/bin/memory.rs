//! The tables of memory. Counting allocations slows whoever allocates most, so nothing is timed here.

use std::alloc::System;

use clap::Parser;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use tilenav_bench::Outcome;
use tilenav_bench::cases::Selection;
use tilenav_bench::engines::ENGINES;
use tilenav_bench::measure::heading;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Counts the heap memory of bevy_tilenav and of its peers, and prints Markdown tables.
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    selection: Selection,
}

/// The heap memory that `work` leaves in use, and what it gives.
fn bytes<T>(work: impl FnOnce() -> T) -> (usize, T) {
    let region = Region::new(ALLOCATOR);
    let (answer, change) = (work(), region.change());
    let in_use = (change.bytes_allocated).saturating_sub(change.bytes_deallocated);
    (in_use, answer)
}

fn main() -> Outcome {
    let names = ENGINES.iter().map(|&(name, _)| name);
    heading(&Vec::from_iter(["Bytes a tile"].into_iter().chain(names)));
    for case in Args::parse().selection.cases()? {
        print!("| {} |", case.name);
        for (_, build) in ENGINES {
            // An engine may keep memory for its searches, which it takes in the first.
            let (memory, engine) = bytes(|| {
                let (mut engine, (start, goal)) = (build(&case.grid)?, *case.queries.last()?);
                engine.solve(start, goal);
                Some(engine)
            });
            match engine {
                Some(_) => print!(" {} |", memory / case.grid.positions().count()),
                None => print!(" - |"),
            }
        }
        println!();
    }
    #[cfg(feature = "bevy")]
    plugin()
        .and_then(|()| long_walk())
        .and_then(|()| on_demand())?;
    Ok(())
}

/// All that the plugin adds to an app, with every index built and every search worker used.
#[cfg(feature = "bevy")]
fn plugin() -> Outcome {
    use bevy_tilenav::grid::Layout;
    use tilenav_bench::cases::hills;
    use tilenav_bench::frames::{AGENTS, Scene};

    heading(&["Through the plugin", "Bytes a tile", "Bytes an agent"]);
    let array = |side| hills(Layout::SQUARE8, side, false).map(Scene::of_array);
    let scenes: [(&str, &dyn Fn() -> Outcome<Scene>); 4] = [
        ("even", &|| Scene::unread(true)),
        ("weighted", &|| Scene::unread(false)),
        ("weighted array, 512x512", &|| array(512)),
        ("weighted array, 2048x2048", &|| array(2048)),
    ];
    for (name, scene) in scenes {
        let mut scene = scene()?;
        let (for_map, ()) = bytes(|| {
            scene.app.update();
            scene.walkers(16);
        });
        let (for_agents, ()) = bytes(|| scene.walkers(AGENTS));
        let tiles = scene.grid.positions().count();
        println!("| {name} | {} | {} |", for_map / tiles, for_agents / AGENTS);
    }
    Ok(())
}

/// All that an app holds while an agent walks through chunks that stream in and out.
#[cfg(feature = "bevy")]
fn long_walk() -> Outcome {
    use bevy_tilenav::grid::Layout;
    use tilenav_bench::cases::hills;
    use tilenav_bench::chunks::Land;

    const STRETCH: u32 = 25_000;
    let mut land = Land::new(&hills(Layout::SQUARE8, 512, false)?, false);
    let (region, mut peaks) = (Region::new(ALLOCATOR), [0; 4]);
    land.walk(4 * STRETCH, |tiles| {
        let (change, stretch) = (region.change(), (tiles / STRETCH).min(3) as usize);
        let in_use = (change.bytes_allocated).saturating_sub(change.bytes_deallocated);
        peaks[stretch] = in_use.max(peaks[stretch]);
    });
    heading(&["A walk through 15 chunks at a time", "Most memory"]);
    for (nth, peak) in (1..).zip(peaks) {
        println!("| Up to tile {} | {} kB |", nth * STRETCH, peak / 1000);
    }
    Ok(())
}

/// What fields, sizes and profiles hold, which are built only as far as they are used.
#[cfg(feature = "bevy")]
fn on_demand() -> Outcome {
    use tilenav_bench::budget::{first_disc, hunt, with_unused_profiles};

    heading(&["The whole app", "Memory"]);
    let row = |name: &str, bytes: usize| println!("| {name} | {:.1} MB |", bytes as f64 / 1e6);
    let in_use = |region: &Region<System>| {
        let change = region.change();
        (change.bytes_allocated).saturating_sub(change.bytes_deallocated)
    };
    for pairs in [0, 20, 200] {
        let (region, mut most) = (Region::new(ALLOCATOR), 0);
        hunt(pairs, || most = most.max(in_use(&region)))?;
        row(&format!("{pairs} wolves and hens, at most"), most);
    }
    let region = Region::new(ALLOCATOR);
    let (mut stage, disc, _) = first_disc(512, 4.0, 4.0)?;
    row("A disc of radius 4", in_use(&region));
    stage.world().despawn(disc);
    stage.run(660);
    row("11 seconds after it has gone", in_use(&region));
    drop(stage);
    for count in [0, 30] {
        let (memory, stage) = bytes(|| with_unused_profiles(count));
        row(&format!("{count} unused profiles on 256x256"), memory);
        stage?;
    }
    Ok(())
}
