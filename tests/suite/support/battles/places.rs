//! Agents that share a target, a goal or a door.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::RngExt;

use super::{Arena, Run, SPEED, Scene, open, walled};

pub const SCENES: &[Scene] = &[
    ("six chase one", "worst delay, s", six),
    ("twelve at a building", "worst delay, s", building),
    ("twelve archers in the open", "worst delay, s", |run| {
        archers(run, 21)
    }),
    ("twelve archers in a lane", "worst delay, s", |run| {
        archers(run, 3)
    }),
    ("two blocks of 100 meet", "fighters", battle),
    ("eight workers shuttle", "arrivals", workers),
    ("no stopping", "s", no_stopping),
    ("waiting at a door", "tiles walked", door),
    ("a companion comes round", "stops", companion),
    ("2,000 chase among rocks", "blocked", horde),
];

/// Runs until all are in reach and still. None may take over 1.5 times its straight way there, plus 2 s.
/// Returns the most that one took beyond its straight way.
fn close_in(
    arena: &mut Arena,
    chasers: &[Entity],
    is_in_reach: impl Fn(&Arena, Vec2) -> bool,
) -> f32 {
    let starts = Vec::from_iter(chasers.iter().map(|&it| arena.position(it)));
    let mut times = vec![None; chasers.len()];
    while arena.time < 20.0 && !(times.iter().all(Option::is_some) && arena.have_stopped(chasers)) {
        arena.step();
        for ((time, &chaser), start) in times.iter_mut().zip(chasers).zip(&starts) {
            let at = arena.position(chaser);
            if arena.status(chaser) == NavStatus::Arrived && is_in_reach(arena, at) {
                time.get_or_insert((arena.time, start.distance(at) / SPEED));
            }
        }
    }
    let in_reach = arena.count(chasers, |it| is_in_reach(arena, it));
    arena.expect(
        in_reach == chasers.len(),
        format!("{in_reach} are in reach"),
    );
    let mut worst = 0.0_f32;
    for (time, alone) in times.into_iter().flatten() {
        arena.expect(
            time <= 1.5 * alone + 2.0,
            format!("one took {time:.1} s for {alone:.1}"),
        );
        worst = worst.max(time - alone);
    }
    let walked = arena.walked(chasers, 2.0);
    arena.expect(walked < 0.15, format!("they went on for {walked}"));
    worst
}

/// The seed picks the order, and whether the target could be pushed.
fn six(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (30, 21));
    let there = arena.at(20, 10);
    let target = arena.spawn_sized(there, 0.4);
    arena.tune(&[target][..seed as usize % 2], |_| Steering::obstacle(0.4));
    let chasers = arena.block((4, 8), (2, 3));
    arena.tune(&chasers, |_| Steering::new(0.4, SPEED));
    let chase = Destination::entity(target);
    arena.order(
        &chasers,
        if seed % 4 < 2 {
            chase
        } else {
            chase.reach(0.1)
        },
    );
    let delay = close_in(&mut arena, &chasers, |arena, at| {
        at.distance(arena.position(target)) <= 0.9
    });
    arena.scoring(delay)
}

fn building(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (30, 21));
    let (fort, tiles) = arena.build(arena.at(20, 10) + 0.4, 4);
    let chasers = arena.block((4, 3), (3, 4));
    let chase = Destination::entity(fort);
    let (order, most) = [
        (chase.clone().beside(), 0.96),
        (chase.reach(0.1), arena.radius() + 0.1),
    ][seed as usize % 2]
        .clone();
    arena.order(&chasers, order);
    let is_in_reach = |arena: &Arena, at| {
        tiles
            .iter()
            .any(|&it| arena.distance_to_tile(at, it) <= most)
    };
    let delay = close_in(&mut arena, &chasers, is_in_reach);
    arena.scoring(delay)
}

/// `within`, which an even seed uses, lets an agent that has been nudged stay a little further off.
fn archers(run @ (_, (seed, _)): Run, width: i32) -> Arena {
    let mut arena = walled(run, (34, 21), |it| (it.y - 10).abs() > width / 2);
    let foe = arena.stander(arena.at(28, 10), 0.4);
    let archers = arena.block((3, 9), (4, 3));
    let chase = Destination::entity(foe);
    let gap = 5.0 - 0.4 - arena.radius();
    arena.order(
        &archers,
        if seed % 2 == 0 {
            chase.within(5)
        } else {
            chase.reach(gap)
        },
    );
    let delay = close_in(&mut arena, &archers, |arena, at| {
        at.distance(arena.position(foe)) <= if seed % 2 == 0 { 5.2 } else { 5.0 }
    });
    arena.scoring(delay)
}

/// Each unit chases its nearest foe, and stands while that is within 1.05. With an odd seed, there are no teams.
fn battle(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (70, 90));
    let sides = [20, 40].map(|x| arena.block((x, 40), (10, 10)));
    for (team, side) in (1..).zip(&sides) {
        arena.tune(side, |_| {
            Steering::new(0.4, SPEED).team(team * u8::from(seed % 2 == 0))
        });
    }
    let mut fighters = 0;
    while arena.time < 20.0 {
        fighters = 0;
        for (side, foes) in sides.iter().zip(sides.iter().rev()) {
            let foes = Vec::from_iter(foes.iter().map(|&it| (it, arena.position(it))));
            for &unit in side {
                let at = arena.position(unit);
                let distances = foes.iter().map(|it| (it.0, it.1.distance(at)));
                let (foe, distance) = distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
                let mut unit = arena.edit(unit);
                if unit.get().and_then(Destination::chosen) != Some(foe) {
                    unit.insert(Destination::entity(foe));
                }
                let speed = if distance <= 1.05 { 0.0 } else { SPEED };
                unit.get_mut::<Steering>()
                    .unwrap()
                    .map_unchanged(|it| &mut it.speed)
                    .set_if_neq(speed);
                fighters += usize::from(speed == 0.0);
            }
        }
        arena.step();
    }
    arena.expect(fighters >= 110, format!("{fighters} fight"));
    arena.scoring(fighters as f32)
}

fn workers(run: Run) -> Arena {
    let mut arena = open(run, (26, 15));
    let buildings = [5, 18].map(|x| arena.build(arena.at(x, 7) + 0.4, 2));
    let workers = arena.block((10, 5), (2, 4));
    let (mut bound_for, mut arrivals) = (vec![0; workers.len()], 0);
    arena.order(&workers, Destination::entity(buildings[0].0).beside());
    while arena.time < 40.0 {
        arena.step();
        for (&worker, nth) in workers.iter().zip(&mut bound_for) {
            if arena.status(worker) == NavStatus::Arrived {
                let distances = buildings[*nth]
                    .1
                    .iter()
                    .map(|&it| arena.distance_to_tile(arena.position(worker), it));
                let distance = distances.fold(f32::MAX, f32::min);
                arena.expect(
                    distance <= 0.75,
                    format!("one stopped {distance} from the wall"),
                );
                (*nth, arrivals) = (1 - *nth, arrivals + 1);
                arena.order(&[worker], Destination::entity(buildings[*nth].0).beside());
            }
        }
    }
    arena.expect(arrivals >= 80, format!("{arrivals} arrivals"));
    arena.scoring(arrivals as f32)
}

/// The seed picks six discs, six bodies, a group or a chaser.
fn no_stopping(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (26, 15));
    let road = Vec::from_iter((0..15).flat_map(|y| (14..18).map(move |x| TilePos::new(x, y))));
    let terms = Terms::default().no_stopping(road.clone());
    let goal = Destination::tile(18, 7).under(terms.clone());
    let agents = match seed % 4 {
        1 => Vec::from_iter((4..10).map(|y| arena.body(arena.at(3, y), NavBody::Yielding))),
        3 => vec![arena.spawn(ivec2(3, 7))],
        _ => arena.block((3, 6), (2, 3)),
    };
    arena.step();
    match seed % 4 {
        2 => arena.send(&agents, goal),
        3 => {
            let target = arena.stander(arena.at(20, 7), 0.4);
            arena.order(&agents, Destination::entity(target).within(4).under(terms));
        }
        _ => arena.order(&agents, goal),
    }
    let time = arena.settle(&agents, 9.0);
    let on_road = arena.count(&agents, |at| {
        road.iter()
            .any(|it| arena.distance_to_tile(at, it.signed()) == 0.0)
    });
    arena.expect(on_road == 0, format!("{on_road} rest on the road"));
    arena.scoring(time)
}

/// Two wait with an even seed, and sixteen with an odd one.
fn door(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = walled(run, (26, 15), |it| it.x == 13 && it.y != 7);
    let place = Transform::from_translation(arena.at(13, 7).extend(0.0));
    let door = (place, NavObstacle::new(arena.map), NavDoor::Closed);
    let door = arena.app.world_mut().spawn(door).id();
    let agents = arena.block((3, 5), [(1, 2), (4, 4)][seed as usize % 2]);
    arena.step();
    arena.send(&agents, arena.at(21, 7));
    arena.until(6.0, |_| false);
    let walked = arena.walked(&agents, 3.0);
    arena.expect(walked == 0.0, format!("they walked {walked}"));
    arena.expect(
        agents
            .iter()
            .all(|&it| arena.status(it) == NavStatus::AtDoor),
        "not all are at the door",
    );
    arena.edit(door).insert(NavDoor::Open);
    arena.settle(&agents, 21.0);
    arena.scoring(walked)
}

fn companion(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = walled(run, (40, 15), |it| it.x == 10 && it.y < 11);
    let start = arena.at(11, 4);
    let player = arena.spawn_sized(start, 0.25);
    arena.edit(player).insert(Steering::obstacle(0.25));
    let (companion, chase) = (arena.spawn(ivec2(3, 4)), Destination::entity(player));
    arena.order(
        &[companion],
        if seed % 2 == 0 {
            chase.in_sight(0..=2)
        } else {
            chase.reach(1.4)
        },
    );
    arena.settle(&[companion], 6.0);
    arena.expect(arena.position(companion).x > 10.5, "it is behind the wall");
    let (began, mut stops, mut was_moving) = (arena.time, 0, false);
    while arena.time < began + 14.0 {
        let at = start + Vec2::X * (arena.time - began);
        arena
            .edit(player)
            .insert(Transform::from_translation(at.extend(0.0)));
        arena.step();
        let is_moving = arena.get::<NavVelocity>(companion).length() > 0.3;
        stops += usize::from(was_moving && !is_moving && arena.time > began + 3.0);
        was_moving = is_moving;
    }
    arena.expect(
        stops == 0 && was_moving,
        format!("it stopped {stops} times"),
    );
    arena.scoring(stops as f32)
}

/// The player walks for 6 s, and then stands.
fn horde(run @ (_, (seed, _)): Run) -> Arena {
    // With some seeds, the rows that are left out would be solid walls.
    let is_rock = |it: IVec2| {
        (it.x * 7 + it.y * it.y * 3 + it.x * it.y + seed as i32) % 23 == 0
            && it.y != 50
            && it.y % 23 != 16
    };
    let mut arena = walled(run, (100, 100), is_rock);
    let player = arena.spawn(ivec2(40, 50));
    arena.edit(player).insert(Steering::obstacle(0.25));
    let tiles = (0..10_000).map(|nth| ivec2(nth % 100, nth / 100));
    let mut tiles =
        Vec::from_iter(tiles.filter(|&it| !is_rock(it) && (it - 50).length_squared() > 900));
    let horde = Vec::from_iter((0..2000).map(|_| {
        let tile = tiles.swap_remove(arena.rng.random_range(0..tiles.len()));
        arena.spawn(tile)
    }));
    arena.order(&horde, Destination::entity(player));
    arena.until(0.1, |_| false);
    while arena.time < 36.0 {
        let at = arena.at(40, 50) + Vec2::X * arena.time.min(6.0) * 2.0;
        arena
            .edit(player)
            .insert(Transform::from_translation(at.extend(0.0)));
        arena.step();
    }
    let blocked = horde
        .iter()
        .filter(|&&it| arena.status(it) == NavStatus::Blocked)
        .count();
    let far = arena.count(&horde, |it| it.distance(arena.position(player)) > 30.0);
    arena.expect(
        blocked == 0 && far <= 20,
        format!("{blocked} are blocked, and {far} far off"),
    );
    let moving = horde
        .iter()
        .filter(|&&it| !arena.have_stopped(&[it]))
        .count();
    arena.expect(moving <= 20, format!("{moving} are still moving"));
    arena.scoring(blocked as f32)
}
