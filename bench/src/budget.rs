//! Whether jobs, exploring, fleeing, sizes and doors keep to the frame budget.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::prelude::*;

use crate::Outcome;
use crate::chunks::Land;
use crate::floors::Tower;
use crate::measure::{heading, median, micros};
use crate::side_view::{Chase, Mine};
use crate::stage::{Frame, Stage};

const SIDE: u32 = 512;
const WORLD: UVec2 = uvec2(2048, 512);
/// Each scene gives the same frames on every run. A frame counts with its least time, which leaves out other programs.
const RUNS: usize = 5;
/// No frame should take longer than so many busy frames.
const BAR: f64 = 3.0;

/// The frames of a scene, and what else it has found.
type Played = (Vec<Frame>, String);

fn least_of_runs(scene: &dyn Fn() -> Outcome<Played>) -> Outcome<Played> {
    let (mut frames, remark) = scene()?;
    for _ in 1..RUNS {
        for (frame, again) in frames.iter_mut().zip(scene()?.0) {
            frame.micros = frame.micros.min(again.micros);
        }
    }
    Ok((frames, remark))
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Plain searches that spend the whole budget.
fn busy() -> Outcome<Played> {
    let mut stage = Stage::hills(SIDE, &[])?;
    stage.begin();
    stage.scene.spawn(2000, ());
    stage.run(30);
    Ok((stage.frames, String::new()))
}

/// The job loop of the colony guide, for 20 seconds. With `is_listed`, each hauler gets a list of the items, and
/// a new list when it has failed. Each item that is picked up reappears elsewhere.
fn haulers(count: usize, items: usize, is_listed: bool) -> Outcome<Played> {
    let mut stage = Stage::hills(SIDE, &[])?;
    stage.begin();
    let tag = NavTag::new("item");
    let mut items = stage.scatter(items, tag.clone());
    let haulers = stage.scatter(count, stage.walker(4.0));
    let (mut set_out_in, mut waiting, mut hauled) = (None, 0, 0);
    for frame in 0..1200 {
        for &hauler in &haulers {
            let chosen = stage
                .world()
                .get::<Destination>(hauler)
                .and_then(Destination::chosen);
            match (stage.status(hauler), chosen) {
                (NavStatus::Idle, _) if !is_listed => {
                    let order = Destination::nearest_tagged("item").beside().claim();
                    stage.world().entity_mut(hauler).insert(order);
                }
                (NavStatus::Idle | NavStatus::Failed(_), _) if is_listed && frame % 30 == 0 => {
                    let order = Destination::nearest_entity(items.clone()).beside().claim();
                    stage.world().entity_mut(hauler).insert(order);
                }
                (NavStatus::Arrived, Some(item)) if stage.world().get_entity(item).is_ok() => {
                    stage.world().despawn(item);
                    items.retain(|&it| it != item);
                    items.extend(stage.scatter(1, tag.clone()));
                    hauled += 1;
                }
                _ => {}
            }
        }
        stage.frame();
        let waits = |it: &&Entity| stage.status(**it) == NavStatus::Planning;
        let waiting_now = haulers.iter().filter(waits).count();
        match set_out_in {
            None if waiting_now < count / 100 => set_out_in = Some(frame),
            None => {}
            Some(_) => waiting += waiting_now,
        }
    }
    let first = set_out_in.ok_or("the haulers have not set out")?;
    let share = percent(waiting, count * (1199 - first));
    let remark = format!(
        "Set out in {} frames, then wait {share:.2}%; {hauled} items",
        first + 1
    );
    Ok((stage.frames, remark))
}

/// The items lie in a walled yard, and a tile outside it is edited on every sixth frame.
fn failed_haulers() -> Outcome<Played> {
    let mut stage = Stage::hills(SIDE, &[])?;
    for at in 0..=100 {
        stage.set_wall(Pos::new(at, 100), true);
        stage.set_wall(Pos::new(100, at), true);
    }
    stage.settle();
    stage.begin();
    let items = Vec::from_iter((0..5000).map(|nth| stage.spawn(Pos::new(nth % 90, nth / 90), ())));
    let order = Destination::nearest_entity(items).beside().claim();
    let haulers = Vec::from_iter((0..200).map(|_| {
        let at = stage.near(Pos::new(320, 320), 190);
        stage.spawn(at, (stage.walker(4.0), order.clone()))
    }));
    stage.run(2);
    stage.settle();
    let (failed_in, mut site) = (stage.frames.len(), Pos::default());
    for frame in 0..600 {
        match frame % 12 {
            0 => site = stage.near(Pos::new(320, 320), 190),
            6 => {}
            _ => {
                stage.frame();
                continue;
            }
        }
        stage.set_wall(site, frame % 12 == 0);
        stage.frame();
    }
    let failed = haulers
        .iter()
        .filter(|&&it| matches!(stage.status(it), NavStatus::Failed(_)))
        .count();
    let later = stage.frames[failed_in..]
        .iter()
        .map(|it| it.micros)
        .sum::<f64>()
        / 600.0;
    let remark = format!("{failed} fail in {failed_in} frames; then {later:.0} µs on average");
    Ok((stage.frames, remark))
}

fn archers() -> Outcome<Played> {
    let mut stage = Stage::hills(SIDE, &[])?;
    stage.begin();
    let order = Destination::nearest_entity(stage.scatter(500, ())).in_sight(2..=8);
    let archers = stage.scatter(500, (stage.walker(4.0), order));
    while stage.frames.is_empty()
        || archers
            .iter()
            .any(|&it| stage.status(it) == NavStatus::Planning)
    {
        stage.frame();
    }
    let remark = format!("All have chosen in {} frames", stage.frames.len());
    stage.run(300);
    Ok((stage.frames, remark))
}

fn scouting(count: usize) -> Outcome<(Stage, Vec<Entity>, f64)> {
    let mut stage = Stage::hills(SIDE, &[("scout".into(), Profile::default().fog("fog", 8))])?;
    let reading = stage.begin();
    let scout = (
        stage.walker(4.0),
        NavProfile::new("scout"),
        Destination::explore(),
    );
    let scouts = stage.scatter(count, scout);
    Ok((stage, scouts, reading))
}

fn explorers(count: usize) -> Outcome<Played> {
    let ((mut stage, scouts, _), mut waiting) = (scouting(count)?, 0);
    stage.run(60);
    for _ in 0..600 {
        stage.frame();
        waiting += scouts
            .iter()
            .filter(|&&it| stage.status(it) == NavStatus::Planning)
            .count();
    }
    Ok((
        stage.frames,
        format!("They wait {:.2}%", percent(waiting, 600 * count)),
    ))
}

/// The two frames that take in the whole map are left out of the frames, and given in the remark.
fn reveal_and_forget(count: usize) -> Outcome<Played> {
    let (mut stage, _, reading) = scouting(count)?;
    let (map, tiles) = (
        stage.scene.map,
        stage.scene.grid.positions().map(TilePos::from),
    );
    stage.run(60);
    let mut change = |change: &mut dyn FnMut(&mut NavFog)| {
        stage
            .world()
            .get_mut::<NavFog>(map)
            .iter_mut()
            .for_each(|fog| change(fog));
        let time = stage.frame().micros / 1000.0;
        stage.frames.pop();
        stage.run(200);
        time
    };
    let tiles = Vec::from_iter(tiles);
    let reveal = change(&mut |fog| fog.reveal("fog", tiles.iter().copied()));
    let forget = change(&mut |fog| fog.forget("fog"));
    let remark = format!(
        "Those frames take {reveal:.0} and {forget:.0} ms; reading the map, {:.0}",
        reading / 1000.0
    );
    Ok((stage.frames, remark))
}

/// Pairs of a wolf at speed 3 and a hen at speed 4, as in the colony guide, for 20 seconds. They start 100 tiles or more from
/// the edges, so no hen is cornered. Returns how many hens have been caught.
pub fn hunt(pairs: usize, mut each_frame: impl FnMut()) -> Outcome<(Stage, usize)> {
    let mut stage = Stage::new(Grid::new(Layout::SQUARE8, SIDE, SIDE)?, &[]);
    stage.begin();
    let pairs = Vec::from_iter((0..pairs).map(|_| {
        let den = stage.near(Pos::new(SIDE / 2, SIDE / 2), SIDE / 2 - 110);
        let coop =
            std::iter::repeat_with(|| stage.near(den, 8)).find(|it| it.x.abs_diff(den.x) > 4);
        let hen = stage.spawn(coop.unwrap_or(den), stage.walker(4.0));
        let wolf = stage.spawn(
            den,
            (
                stage.walker(3.0),
                Destination::entity(hen).beside().or_closest(),
            ),
        );
        let danger = NavField::new(stage.scene.map, Destination::entity(wolf));
        let danger = stage.world().spawn(danger).id();
        stage
            .world()
            .entity_mut(hen)
            .insert(Destination::flee(danger));
        [wolf, hen]
    }));
    let mut is_caught = vec![false; pairs.len()];
    for _ in 0..1200 {
        stage.frame();
        each_frame();
        for (is_caught, &[wolf, hen]) in is_caught.iter_mut().zip(&pairs) {
            *is_caught |= stage.position(wolf).distance(stage.position(hen)) < 1.5;
        }
    }
    Ok((stage, is_caught.into_iter().filter(|&it| it).count()))
}

fn wolves(pairs: usize) -> Outcome<Played> {
    let (stage, caught) = hunt(pairs, || {})?;
    Ok((stage.frames, format!("{caught} hens are caught")))
}

/// The first round agent of a size, and then an edit on every tenth frame. With a speed of zero it is an obstacle.
pub fn first_disc(side: u32, radius: f32, speed: f32) -> Outcome<(Stage, Entity, usize)> {
    let mut stage = Stage::new(crate::cases::hills(Layout::SQUARE8, side, false)?, &[]);
    let middle = Pos::new(side / 2, side / 2);
    for y in middle.y - 24..middle.y + 24 {
        (middle.x - 24..middle.x + 24).for_each(|x| stage.set_wall(Pos::new(x, y), false));
    }
    stage.settle();
    stage.begin();
    let steering = if speed > 0.0 {
        Steering::new(radius, speed)
    } else {
        Steering::obstacle(radius)
    };
    let agent = (
        NavAgent(stage.scene.map),
        steering,
        Destination::tile(middle.x + 4, middle.y),
    );
    let disc = stage.spawn(middle, agent);
    while stage.frames.is_empty() || stage.status(disc) == NavStatus::Waiting {
        stage.frame();
    }
    let ready_in = stage.frames.len();
    stage.settle();
    for nth in 0..20 {
        stage.set_wall(Pos::new(middle.x - 20, middle.y + nth / 2), nth % 2 == 0);
        stage.run(10);
    }
    Ok((stage, disc, ready_in))
}

fn disc(side: u32, radius: f32, speed: f32) -> Outcome<Played> {
    let (stage, _, ready_in) = first_disc(side, radius, speed)?;
    Ok((
        stage.frames,
        format!("Its graph is ready in {ready_in} frames"),
    ))
}

/// A map of 256x256 that has been left to build its indexes.
pub fn with_unused_profiles(count: usize) -> Outcome<Stage> {
    let profiles = (0..count).map(|nth| (format!("unused {nth}"), Profile::default().cost(2, 3.0)));
    Stage::hills(256, &Vec::from_iter(profiles))
}

fn unused_profiles() -> Outcome<Played> {
    let (with, without) = (
        with_unused_profiles(30)?.frames,
        with_unused_profiles(0)?.frames,
    );
    let remark = format!(
        "{} frames report work; with no profile, {}",
        with.len() - 1,
        without.len() - 1
    );
    Ok((with[1..].to_vec(), remark))
}

fn oversized() -> Outcome<Played> {
    let mut stage = Stage::hills(96, &[("huge".into(), Profile::default().size(255))])?;
    let map = stage.scene.map;
    let graph = stage
        .world()
        .get::<NavGraph>(map)
        .ok_or("the map is gone")?;
    let remark = format!(
        "Refused with {:?}",
        graph.navigator().err().ok_or("it was not refused")?
    );
    Ok((stage.frames, remark))
}

fn idle_doors() -> Outcome<Played> {
    let idle = |doors| -> Outcome<Vec<Frame>> {
        let mut stage = Stage::hills(SIDE, &[])?;
        stage.scatter(
            doors,
            (
                NavObstacle::new(stage.scene.map),
                NavDoor::Closed,
                NavPenalty(2.0),
            ),
        );
        stage.run(120);
        stage.settle();
        stage.begin();
        stage.run(600);
        Ok(stage.frames)
    };
    let none = median(idle(0)?.iter().map(|it| it.micros).collect());
    Ok((idle(5000)?, format!("With no door, {none:.0} µs")))
}

/// All but `left` of 4,000 chunks are despawned at once.
fn unloading(left: usize) -> Outcome<Played> {
    let mut land = Land::new(&crate::cases::hills(Layout::SQUARE8, SIDE, false)?, false);
    land.app.insert_resource(NavBudget::default());
    land.spawn_chunks(4000, 64);
    let reading = micros(|| land.app.update()).0 / 1000.0;
    (0..10).for_each(|_| land.app.update());
    let world = land.app.world_mut();
    let chunks = world
        .get::<Children>(land.map)
        .ok_or("there are no chunks")?
        .to_vec();
    chunks[left..].iter().for_each(|&it| _ = world.despawn(it));
    let frames = (0..10).map(|_| Frame {
        micros: micros(|| land.app.update()).0,
        work: 0.0,
    });
    Ok((
        frames.collect(),
        format!("Reading them takes {reading:.0} ms"),
    ))
}

/// Only the scenes whose names contain `only` are played.
pub fn run(only: &str) -> Outcome {
    let scenes: [(&str, &dyn Fn() -> Outcome<Played>); 26] = [
        ("1,000 haulers, 5,000 tagged items", &|| {
            haulers(1000, 5000, false)
        }),
        ("1,000 haulers, lists of 5,000 items", &|| {
            haulers(1000, 5000, true)
        }),
        ("300 haulers, 2,000 tagged items", &|| {
            haulers(300, 2000, false)
        }),
        ("300 haulers, lists of 2,000 items", &|| {
            haulers(300, 2000, true)
        }),
        (
            "200 haulers, 5,000 items walled off, and edits",
            &failed_haulers,
        ),
        ("1,000 haulers on 20 floors", &|| {
            Tower::new(128, false)?.haul()
        }),
        (
            "Side view: 500 chasers of one player, from anywhere",
            &|| Mine::new(WORLD).chase(1, WORLD, Chase::Entity),
        ),
        ("Side view: the same on a field", &|| {
            Mine::new(WORLD).chase(1, WORLD, Chase::Field)
        }),
        (
            "Side view: 500 chasers of 20 players, from within 200 tiles",
            &|| Mine::new(WORLD).chase(20, uvec2(200, 50), Chase::Entity),
        ),
        ("500 archers choose among 500 targets", &archers),
        ("50 explorers", &|| explorers(50)),
        ("500 explorers", &|| explorers(500)),
        ("1 explorer, `reveal` of all, then `forget`", &|| {
            reveal_and_forget(1)
        }),
        ("50 explorers, `reveal` of all, then `forget`", &|| {
            reveal_and_forget(50)
        }),
        ("1 wolf and hen", &|| wolves(1)),
        ("20 wolves and hens", &|| wolves(20)),
        ("200 wolves and hens", &|| wolves(200)),
        ("The first disc of radius 0.7, and edits", &|| {
            disc(SIDE, 0.7, 4.0)
        }),
        ("The first disc of radius 4, and edits", &|| {
            disc(SIDE, 4.0, 4.0)
        }),
        ("An obstacle disc of 16 on 256x256, and edits", &|| {
            disc(256, 16.0, 0.0)
        }),
        ("A profile of size 255 on 96x96", &oversized),
        ("30 unused profiles on 256x256", &unused_profiles),
        ("5,000 idle doors", &idle_doors),
        ("Unloading 4,000 chunks", &|| unloading(0)),
        ("Unloading all but 15 of them", &|| unloading(15)),
        ("2,000 plain searches", &busy),
    ];
    let budget = NavBudget::default().work as f64;
    heading(&[
        "Scene",
        "Median frame",
        "Slowest",
        "A busy frame",
        "Ratio",
        "Mean time",
        "Mean work",
        "Also",
    ]);
    for (name, scene) in scenes.into_iter().filter(|(name, _)| name.contains(only)) {
        // The machine's speed drifts, so the busy frame is timed again for each scene.
        let full = least_of_runs(&busy)?
            .0
            .into_iter()
            .filter(|it| it.work >= budget);
        let busy = median(full.map(|it| it.micros).collect());
        let (frames, mut remark) = least_of_runs(scene)?;
        let times = Vec::from_iter(frames.iter().map(|it| it.micros));
        let slow = times.iter().filter(|&&it| it > BAR * busy).count();
        if slow > 0 {
            let first = if times[0] > BAR * busy {
                ", counting the first"
            } else {
                ""
            };
            remark += &format!(
                ". Frames over {BAR} times: {slow} of {}{first}",
                times.len()
            );
        }
        let (slowest, count) = (
            times.iter().copied().fold(0.0, f64::max),
            frames.len() as f64,
        );
        println!(
            "| {name} | {:.0} µs | {slowest:.0} µs | {busy:.0} µs | {:.1} | {:.0}% | {:.0}% | {remark} |",
            median(times.clone()),
            slowest / busy,
            100.0 * times.iter().sum::<f64>() / count / busy,
            100.0 * frames.iter().map(|it| it.work).sum::<f64>() / count / budget,
        );
    }
    Ok(())
}
