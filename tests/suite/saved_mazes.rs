//! Saving and loading mazes.

use bevy_tilenav::grid::{Dir, Layout, Pos};
use bevy_tilenav::maze::Maze;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::LAYOUTS;
use crate::support::model::Model;

/// Written by format version 1. It must open in every later version.
const VERSION_1: &str = r#"{"version":1,"layout":"odd-r","width":2,"height":2,"y_up":false,"start":[0,0],"goals":[[1,1]],"costs":[1.0,0.1,0.0,7.0],"walls":[1,8,0,0],"wraps":[false,false],"tolls":[[[1,0],1,2.5]],"links":[[[0,0],[1,1],3.0]]}"#;

#[test]
fn a_maze_comes_back_as_it_was() {
    let rng = &mut Pcg64::seed_from_u64(1);
    for layout in LAYOUTS.repeat(5) {
        let model = Model::irregular(rng, layout, 7);
        let maze = Maze {
            grid: if rng.random() {
                model.grid().with_y_up()
            } else {
                model.grid()
            },
            start: rng.random::<bool>().then(|| model.any_pos(rng)),
            goals: vec![model.any_pos(rng)],
        };
        let saved = serde_json::to_string(&maze).unwrap();
        assert_eq!(serde_json::from_str::<Maze>(&saved).unwrap(), maze);
    }
}

#[test]
fn version_1_opens() {
    let maze: Maze = serde_json::from_str(VERSION_1).unwrap();
    let costs: Vec<_> = maze
        .grid
        .positions()
        .map(|pos| maze.grid.cost(pos).get())
        .collect();
    assert_eq!(costs, [Some(1.0), Some(0.1), None, Some(7.0)]);
    assert_eq!(
        (maze.grid.layout(), maze.goals[0]),
        (Layout::OddR, Pos::new(1, 1))
    );
    assert_eq!(maze.grid.walls(Pos::new(0, 0)), Dir::new(0).into());
    assert_eq!(serde_json::to_string(&maze).unwrap(), VERSION_1);
}

#[test]
fn a_damaged_save_names_its_fault() {
    for (from, to, cause) in [
        (
            r#""version":1,"layout":"odd-r""#,
            r#""version":2,"layout":5"#,
            "format version 2",
        ),
        (r#""version":1,"#, "", "version"),
        ("odd-r", "round", "unknown layout"),
        (r#""width":2"#, r#""width":3"#, "6 tiles, but 4 costs"),
        (r#""width":2"#, r#""width":4000000000"#, "limit"),
        ("0.1", "-1", "tile (1, 0): a tile cost"),
        ("[1,8,", "[128,8,", "no side"),
        ("[[1,1]]", "[[1,2]]", "off the map"),
    ] {
        let error = serde_json::from_str::<Maze>(&VERSION_1.replace(from, to)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
