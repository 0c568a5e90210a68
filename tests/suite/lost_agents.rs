//! Agents steered by walkers.

use bevy::prelude::*;
use bevy_tilenav::grid::{Dir, Pos};
use bevy_tilenav::maze::{Maze, MazePlan};
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::walk::{Move, View, Walker};

use crate::support::game::{Game, Heard, WALL, pos_of, tile, tile_of};
use crate::support::{LAYOUTS, solve};

#[test]
fn an_agent_walks_as_its_walker_would_at_a_steady_pace() {
    for layout in LAYOUTS {
        let maze = MazePlan::new(layout, 4, 4).seed(2).generate().unwrap();
        let maze = Maze {
            grid: maze.grid.with_y_up(),
            ..maze
        };
        let mut game = Game::new();
        let map = game.spawn(MazeTilemap::new(maze.clone()));
        game.set_frame_rate(7.0);
        game.update();
        for algorithm in Algorithm::ALL.into_iter().filter(|a| a.is_walker()) {
            let expected = solve(&maze, algorithm).walk;
            let agent = game.agent(map, tile_of(expected[0]), tile_of(maze.goals[0]));
            game.edit(agent).insert(NavAlgorithm(algorithm));
            let frames = game.until_arrived(agent) as f64;
            let walked: Vec<Pos> = game.entered(agent).into_iter().map(pos_of).collect();
            assert_eq!(walked, expected[1..], "{algorithm} on {layout:?}");
            assert!(
                (frames - walked.len() as f64 * 7.0 / 4.0).abs() <= 1.0,
                "{frames}"
            );
        }
    }
}

#[test]
fn a_walker_goes_round_a_wall_built_in_front_of_it() {
    for algorithm in Algorithm::ALL.into_iter().filter(|a| a.is_walker()) {
        for frames in 1..8 {
            let mut game = Game::new();
            let map = game.map("...../.###./.....");
            let agent = game.agent(map, tile(0, 0), tile(4, 0));
            game.edit(agent).insert(NavAlgorithm(algorithm));
            game.frames(frames);
            game.paint(map, tile(2, 0), WALL);
            game.until_arrived(agent);
            assert!(!game.entered(agent).contains(&tile(2, 0)), "{algorithm}");
        }
    }
}

#[test]
fn a_lost_agent_searches_everywhere_says_so_once_and_goes_on_later() {
    let mut game = Game::new();
    let map = game.map("...#.");
    let agent = game.agent(map, tile(1, 0), tile(4, 0));
    game.edit(agent).insert(NavAlgorithm(Algorithm::Tremaux));
    game.frames(80);
    assert_eq!(game.entered(agent), [2, 1, 0, 1].map(|x| tile(x, 0)));
    assert_eq!(
        game.count(agent, Heard::Failed(NoPath::Unreachable.into())),
        1
    );
    game.paint(map, tile(3, 0), 1);
    game.until_arrived(agent);
}

#[test]
fn a_game_plugs_in_its_own_walker() {
    #[derive(Clone)]
    struct Eastward;
    impl Walker for Eastward {
        fn step(&mut self, view: &mut View) -> Move {
            if view.at_goal() {
                Move::Stop
            } else {
                Move::Go(Dir::new(0))
            }
        }
        fn forget(&mut self, _: &[Pos]) {}
    }
    let mut game = Game::new();
    let map = game.map(".../...");
    let agent = game.agent(map, tile(0, 0), tile(1, 1));
    game.edit(agent).insert(NavWalker::new(Eastward));
    game.frames(20);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::IllegalStep.into())
    );
    assert_eq!(game.standing_on(agent), Some(tile(2, 0)));
    game.edit(agent).remove::<NavWalker>();
    game.until_arrived(agent);
}

#[test]
fn a_flood_gives_an_agent_no_path() {
    let mut game = Game::new();
    let map = game.map("..");
    let agent = game.agent(map, tile(0, 0), tile(1, 0));
    game.edit(agent).insert(NavAlgorithm(Algorithm::Flood));
    game.update();
    assert_eq!(game.status(agent), NavStatus::Failed(NoPath::NoGoal.into()));
}
