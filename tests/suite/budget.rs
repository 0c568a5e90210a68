//! Sharing the frame's work.

use std::process::Command;

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, tile};

const SIDE: u32 = 48;

/// A map of mixed terrain, and agents that cross it by each algorithm.
fn crowd(budget: NavBudget, agents: usize) -> (Game, Entity, Vec<Entity>) {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut row = || -> String {
        (0..SIDE)
            .map(|_| ['.', '.', '2'][rng.random_range(0..3)])
            .collect()
    };
    let rows: Vec<String> = (0..SIDE).map(|_| row()).collect();
    let mut game = Game::new();
    game.insert_resource(budget);
    let map = game.map(&rows.join("/"));
    let algorithms = [
        Algorithm::Dijkstra,
        Algorithm::Auto,
        Algorithm::AStar,
        Algorithm::Auto,
    ];
    let spawn = |n: usize| {
        let (from, to) = (
            tile(0, rng.random_range(0..SIDE)),
            tile(SIDE - 1, rng.random_range(0..SIDE)),
        );
        let agent = game.agent(map, from, to);
        game.edit(agent).insert(NavAlgorithm(algorithms[n % 4]));
        agent
    };
    let agents = (0..agents).map(spawn).collect();
    (game, map, agents)
}

#[test]
fn no_frame_overspends_and_every_request_is_answered() {
    let (mut game, map, agents) = crowd(
        NavBudget {
            work: 500,
            searches: 4,
        },
        30,
    );
    let (mut searches, mut frames) = (0.0, 0);
    while searches < 30.0 {
        game.update();
        // Each of the four searches may end with its fixed charge.
        assert!(game.measured(&NavDiagnostics::WORK) <= 500.0 + 4.0 * 20.0);
        searches += game.measured(&NavDiagnostics::SEARCHES);
        assert_eq!(
            game.measured(&NavDiagnostics::QUEUE_LENGTH),
            30.0 - searches
        );
        frames += 1;
    }
    assert!(frames > 30, "long searches paused");
    for agent in agents {
        let path = game.get::<NavPath>(agent).clone();
        assert_eq!(
            game.cost(map, path.tiles()[0], path.goal().unwrap()),
            Ok(path.cost())
        );
    }
}

#[test]
fn an_agent_whose_goal_changes_every_frame_sets_out_within_the_budget() {
    let budget = NavBudget {
        work: 100,
        searches: 1,
    };
    let (mut game, _, agents) = crowd(budget, 1);
    for frame in 0..80 {
        game.order(agents[0], Destination::tile(SIDE - 1, frame % SIDE));
        game.update();
        assert!(game.measured(&NavDiagnostics::WORK) <= 140.0);
    }
    assert!(game.standing_on(agents[0]).unwrap().x > 2);
    assert_eq!(game.count(agents[0], Heard::Found), 0);
    game.frames(400);
    assert_eq!(
        game.heard(agents[0]).last(),
        Some(&Heard::Arrived(tile(SIDE - 1, 79 % SIDE)))
    );
}

#[test]
fn the_budget_may_change_while_searches_are_paused() {
    let (mut game, _, agents) = crowd(
        NavBudget {
            work: 100,
            searches: 8,
        },
        8,
    );
    game.update();
    game.insert_resource(NavBudget {
        work: 0,
        searches: 0,
    });
    game.frames(3);
    game.insert_resource(NavBudget {
        work: u64::MAX,
        searches: 2,
    });
    game.update();
    assert!(
        agents
            .iter()
            .all(|&agent| game.count(agent, Heard::Found) == 1)
    );
}

/// Every agent's path on every frame of a run with edits.
fn history() -> String {
    let (mut game, map, agents) = crowd(
        NavBudget {
            work: 4000,
            searches: 4,
        },
        40,
    );
    let mut hasher = std::hash::DefaultHasher::new();
    for frame in 0..60 {
        game.paint(map, tile(10 + frame / 2, frame * 7 % SIDE), frame % 3);
        game.update();
        for &agent in &agents {
            std::hash::Hash::hash(&game.get::<NavPath>(agent).remaining(), &mut hasher);
        }
    }
    assert!(
        agents
            .iter()
            .all(|&agent| game.count(agent, Heard::Found) > 0)
    );
    format!("history {}", std::hash::Hasher::finish(&hasher))
}

/// Bevy's pools are made once in a process, so each thread count runs in a process of its own.
#[test]
fn paths_are_the_same_on_one_thread_and_on_several() {
    if let Ok(threads) = std::env::var("TILENAV_TEST_THREADS") {
        let pool = || {
            TaskPoolBuilder::new()
                .num_threads(threads.parse().unwrap())
                .build()
        };
        assert_eq!(
            ComputeTaskPool::get_or_init(pool).thread_num().to_string(),
            threads
        );
        return println!("{}", history());
    }
    let expected = history();
    for threads in ["1", "3", "8"] {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["--nocapture", "paths_are_the_same_on_one_thread"]);
        let output = test.env("TILENAV_TEST_THREADS", threads).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(&expected),
            "{output:?}"
        );
    }
}
