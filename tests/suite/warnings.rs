//! An option that cannot apply gets a reason or a warning.

use std::io::Write;
use std::sync::{Mutex, Once};

use bevy::log::tracing_subscriber;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};

/// All that any test has logged. Systems run on any thread, so the subscriber must be global.
static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// What is logged while `run` runs.
pub fn logged(run: impl FnOnce()) -> String {
    static START: Once = Once::new();
    START.call_once(|| tracing_subscriber::fmt().with_writer(|| LogWriter).init());
    let start = LOG.lock().unwrap().len();
    run();
    String::from_utf8_lossy(&LOG.lock().unwrap()[start..]).into_owned()
}

#[test]
fn a_misspelt_profile_is_reported_once() {
    let mut game = Game::new();
    let map = game.map("...");
    let (from, to) = (tile(0, 0), tile(2, 0));
    let ask_twice =
        || (0..2).for_each(|_| assert!(!game.ask(|ask| ask.reaches((map, "baot"), from, to))));
    assert_eq!(logged(ask_twice).matches("baot").count(), 1);
    let look = || assert!(!game.ask(|ask| ask.sees((map, "hwak"), from, to)));
    assert_eq!(logged(look).matches("hwak").count(), 1);
}

#[test]
fn an_option_that_an_agent_cannot_use_is_reported() {
    let mut game = Game::new();
    let map = game.map(&open_rows(4));
    let (field, goal) = (
        game.spawn(NavField::new(map, tile(3, 3))),
        Destination::tile(3, 3),
    );
    let agents = [
        game.body(map, tile(0, 0), goal.clone().smoothed()),
        game.agent(map, tile(0, 0), Destination::field(field).within(2)),
        game.agent(map, tile(0, 0), goal.limit(50.0)),
    ];
    game.edit(agents[2])
        .insert(NavAlgorithm(Algorithm::Tremaux));
    let log = logged(|| game.frames(3));
    for warning in [
        "`smoothed` has no effect on an agent with a NavBody",
        "`within` has no effect on an agent on a field",
        "`limit` has no effect on an agent with a walker",
    ] {
        assert!(log.contains(warning), "{warning}");
    }
    for agent in agents {
        game.until_arrived(agent);
    }
}

#[test]
fn diagonals_on_hexes_are_reported() {
    let rules = rules().diagonals(Diagonals::Always);
    let log = logged(|| _ = Game::new().map_of(MAP_TYPES[4], "..", rules));
    assert!(log.contains("`diagonals` has no effect"));
}

#[test]
fn turns_fail_with_the_real_reason() {
    let mut game = Game::new();
    let map = game.map("..3.");
    let path = game
        .ask(|ask| ask.path(map, tile(0, 0), tile(3, 0)))
        .unwrap();
    let failure =
        |game: &mut Game, budget| game.ask(|ask| ask.turns(map, &path, budget, &Terms::NONE).err());
    assert_eq!(failure(&mut game, 2.0), Some(NoPath::OverLimit.into()));
    assert_eq!(failure(&mut game, f32::NAN), Some(NoPath::BadCost.into()));
    game.paint(map, tile(1, 0), WALL);
    game.update();
    assert_eq!(failure(&mut game, 9.0), Some(NoPath::IllegalStep.into()));
}

#[test]
fn an_algorithm_holds_on_the_way_to_another_map() {
    let mut game = Game::new();
    let floors = [(); 2].map(|()| game.map(".9./..."));
    game.spawn(NavLink::between(
        (floors[0], tile(2, 0)),
        (floors[1], tile(0, 0)),
    ));
    let algorithms = [Algorithm::Auto, Algorithm::Bfs, Algorithm::Tremaux];
    let [cheapest, shortest, walker] = algorithms.map(|algorithm| {
        let agent = game.agent(floors[0], tile(0, 0), Destination::tile(2, 0).on(floors[1]));
        game.edit(agent).insert(NavAlgorithm(algorithm)).id()
    });
    game.frames(200);
    let in_swamp = [cheapest, shortest].map(|agent| game.count(agent, Heard::Entered(tile(1, 0))));
    assert_eq!(in_swamp, [0, 2]);
    assert_eq!(
        game.status(walker),
        NavStatus::Failed(NoPath::GoalOffMap.into())
    );
}
