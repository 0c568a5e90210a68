//! Bodies that go round congestion that is far ahead of them.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::tile;
use crate::support::scenes::Errands;
use crate::support::trial::{Pace, Setting, Trial};

/// A wall of eight tiles' thickness has a narrow tunnel on the cheapest path, and a wide one far from it.
const WALL: std::ops::Range<u32> = 96..104;
const NEAR_TUNNEL: u32 = 10;
const FAR_TUNNEL: std::ops::Range<u32> = 70..76;
const ROCK: std::ops::Range<u32> = 110..170;
const ROCK_ROW: u32 = 35;
const GOAL: TilePos = TilePos::new(185, NEAR_TUNNEL);
const BODIES: usize = 120;

/// Rock that can be dug away lies behind the wall, between the two ways. Digging it makes neither way shorter.
fn two_tunnels(pace: Pace) -> Trial {
    let setting = Setting {
        pace,
        ..Setting::nth(0)
    };
    let mut trial = Trial::new(setting, 200, 80, |x, y| {
        !(ROCK.contains(&x) && y == ROCK_ROW)
            && (!WALL.contains(&x) || y == NEAR_TUNNEL || FAR_TUNNEL.contains(&y))
    });
    for nth in 0..BODIES as u32 {
        trial.add(tile(nth % 12, 5 + nth / 12), false);
    }
    trial
}

/// What the bodies did until all were through the wall.
#[derive(Debug)]
struct Passage {
    by_far_tunnel: usize,
    /// The steps of all the bodies together.
    steps: usize,
}

fn pass(trial: &mut Trial, to: &Destination, mut each_frame: impl FnMut(&mut Trial)) -> Passage {
    (0..BODIES).for_each(|nth| trial.send(nth, to.clone()));
    let mut through = [None; BODIES];
    while through.contains(&None) {
        each_frame(trial);
        trial.frame();
        for (through, body) in through.iter_mut().zip(&trial.bodies) {
            if body.tile.x >= WALL.end {
                through.get_or_insert((body.tile.y, body.steps));
            }
        }
        assert!(trial.time < 200.0, "{:?}", trial.setting);
    }
    let through = through.iter().flatten();
    Passage {
        by_far_tunnel: through.clone().filter(|it| it.0 != NEAR_TUNNEL).count(),
        steps: through.map(|it| it.1).sum(),
    }
}

#[test]
fn bodies_go_round_congestion_after_one_has_come_to_rest_on_their_goal() {
    for pace in [Pace::Frames(60), Pace::Turns] {
        let mut trial = two_tunnels(pace);
        let first = trial.add(tile(GOAL.x - 1, GOAL.y), false);
        trial.send(first, GOAL);
        while trial.frame().is_empty() {}
        let passage = pass(&mut trial, &GOAL.into(), |_| {});
        assert!(passage.by_far_tunnel >= BODIES / 5, "{pace:?}: {passage:?}");
    }
}

#[test]
fn digging_elsewhere_does_not_turn_bodies_back_into_the_congestion() {
    for is_on_field in [false, true] {
        let [quiet, edited] = [false, true].map(|is_edited| {
            let (mut trial, mut dug) = (two_tunnels(Pace::Frames(60)), 0);
            let field = NavField::new(trial.map, GOAL);
            let to = if is_on_field {
                Destination::field(trial.app.world_mut().spawn(field).id())
            } else {
                GOAL.into()
            };
            pass(&mut trial, &to, |trial| {
                if is_edited && dug < trial.time as u32 {
                    trial.set_open(tile(ROCK.start + dug, ROCK_ROW), true);
                    dug += 1;
                }
            })
        });
        assert!(edited.by_far_tunnel >= BODIES / 5, "{edited:?}");
        assert!(
            edited.steps < quiet.steps + quiet.steps / 20,
            "{quiet:?}, {edited:?}"
        );
    }
}

#[test]
fn bodies_that_go_round_congestion_take_a_wide_gap_that_opens_on_the_direct_way() {
    let (mut trial, mut is_open) = (two_tunnels(Pace::Frames(60)), false);
    pass(&mut trial, &GOAL.into(), |trial| {
        if trial.time > 3.0 && !std::mem::replace(&mut is_open, true) {
            for (x, y) in WALL.flat_map(|x| (0..30).map(move |y| (x, y))) {
                trial.set_open(tile(x, y), true);
            }
        }
        // The bodies take turns to look at their routes, so some walk on for a few seconds.
        assert!(trial.bodies.iter().all(|it| it.tile.y < 45));
    });
}

#[test]
fn a_way_round_congestion_does_not_walk_over_a_link_between_neighbours() {
    // A third tunnel is shut by a thin wall, over which a link leads. The link costs too much for a cheapest path.
    let (mut trial, [near, far]) = (two_tunnels(Pace::Frames(60)), [tile(99, 25), tile(100, 25)]);
    WALL.for_each(|x| trial.set_open(tile(x, near.y), true));
    let world = trial.app.world_mut();
    let mut tiles = world.query::<(Entity, &TilePos)>();
    let (walled, _) = tiles.iter(world).find(|it| *it.1 == near).unwrap();
    world.entity_mut(walled).insert(NavWalls(Sides::EAST));
    world.spawn(NavLink::new(trial.map, near, far).cost(5.0));
    let passage = pass(&mut trial, &GOAL.into(), |trial| {
        assert!(!trial.is_taken(far));
    });
    assert!(passage.by_far_tunnel >= BODIES / 5, "{passage:?}");
}

#[test]
fn two_thousand_bodies_make_the_doors_of_a_town_one_way_and_keep_flowing() {
    let errands = Errands::in_town(Setting::nth(0), 80.0);
    assert!(
        errands.quarters[3] > 1500 && errands.most_blocked < 0.01,
        "{errands:?}"
    );
}
