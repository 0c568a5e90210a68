//! Map and scenario files, clean, as people save them, and broken.

use bevy_tilenav::format::{draw_posts, read_map, read_scenarios};
use bevy_tilenav::grid::{Layout, MAX_SIDE, Pos};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

const TILE_TEXT: &str = "S.#\n3#G\n..G\n";
const MOVING_AI: &str = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n";
const POSTS: &str = "+---+---+\n| S |   |\n+   +   +\n|     G |\n+---+---+\n";
const SCENARIOS: &str = "version 1\n0\tmy maps/a.map\t3\t3\t0\t0\t2\t1\t7.5\n";

fn as_people_save_it(text: &str) -> [String; 6] {
    [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace('\n', "  \t\n"),
        format!("\n\n{}\n", text.replace('\n', "\n\n")),
        text.trim_end().to_owned(),
        format!("\u{feff}\r\n{}", text.replace('\n', " \r\n \r\n")),
    ]
}

#[test]
fn tile_text_has_costs_and_marks() {
    let maze = read_map(TILE_TEXT, None).unwrap();
    assert_eq!(maze.grid.layout(), Layout::SQUARE4);
    assert_eq!(maze.start, Some(Pos::new(0, 0)));
    assert_eq!(maze.goals, [Pos::new(2, 1), Pos::new(2, 2)]);
    let row: Vec<_> = (0..3)
        .map(|x| maze.grid.cost(Pos::new(x, 1)).get())
        .collect();
    assert_eq!(row, [Some(3.0), None, Some(1.0)]);
}

#[test]
fn moving_ai_letters_are_terrain_and_not_marks() {
    let maze = read_map(MOVING_AI, None).unwrap();
    assert_eq!(
        (maze.grid.layout(), maze.start, maze.goals.len()),
        (Layout::SQUARE8, None, 0)
    );
    let open: Vec<_> = maze
        .grid
        .positions()
        .map(|pos| maze.grid.is_open(pos))
        .collect();
    assert_eq!(open, [true, true, true, false, false, false, true, true]);
    let corner = MOVING_AI.replace("octile", "octile-corner");
    assert_eq!(read_map(&corner, None).unwrap(), maze);
}

#[test]
fn moving_ai_water_is_crossed_but_not_entered_from_land() {
    let rows = ".W.W.\n.W.W.\n.WWW.\n.....";
    let maze = read_map(
        &format!("type octile\nheight 4\nwidth 5\nmap\n{rows}"),
        None,
    )
    .unwrap();
    let mut map = Navigator::new(maze.grid);
    map.prepare();
    let cost = |(x, y), (to_x, to_y)| {
        let (start, goal) = (Pos::new(x, y), Pos::new(to_x, to_y));
        let found = Searcher::default().solve(&map, Algorithm::Auto, start, &[goal]);
        found.solved().then_some(found.cost)
    };
    // Neither a swimmer nor a walker cuts a corner of the shore.
    assert_eq!(cost((1, 0), (3, 0)), Some(6.0));
    assert_eq!(cost((0, 0), (4, 0)), Some(10.0));
    assert_eq!(cost((1, 0), (2, 0)), Some(1.0));
    assert_eq!(cost((0, 0), (1, 0)), None);
}

#[test]
fn post_notation_has_walls_between_cells() {
    let maze = read_map(POSTS, None).unwrap();
    assert_eq!(
        maze.grid.neighbours(Pos::new(0, 0)).as_slice(),
        [Pos::new(0, 1)]
    );
    assert_eq!(
        (maze.start, &maze.goals[..]),
        (Some(Pos::new(0, 0)), &[Pos::new(1, 1)][..])
    );
    assert_eq!(read_map(&POSTS.replace('+', "o"), None).unwrap(), maze);
    assert_eq!(
        draw_posts(&maze.grid, |_| None),
        POSTS.replace(['S', 'G'], " ")
    );
}

#[test]
fn post_notation_may_lose_the_spaces_of_an_open_side() {
    let full = "+---+---+\n|   |    \n+   +   +\n         \n+---+   +\n";
    let trimmed = "+---+---+\n|   |\n+   +   +\n\n+---+   +\n";
    let maze = read_map(trimmed, None).unwrap();
    assert_eq!(draw_posts(&maze.grid, |_| None), full);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    for clean in [TILE_TEXT, MOVING_AI, POSTS] {
        let expected = read_map(clean, None).unwrap();
        for text in as_people_save_it(clean) {
            assert_eq!(read_map(&text, None).as_ref(), Ok(&expected), "{text:?}");
        }
    }
    let grid = read_map(TILE_TEXT, None).unwrap().grid;
    for text in as_people_save_it(SCENARIOS) {
        let rows = read_scenarios(&text, &grid).unwrap();
        let rows: Vec<_> = rows
            .iter()
            .map(|row| (row.start, row.goal, row.cost))
            .collect();
        assert_eq!(rows, [(Pos::new(0, 0), Pos::new(2, 1), 7.5)]);
    }
}

#[test]
fn a_broken_map_gives_its_line_and_cause() {
    let (wide, tall) = (
        ".".repeat(MAX_SIDE as usize + 1),
        ".\n".repeat(MAX_SIDE as usize + 1),
    );
    for (text, line, cause) in [
        ("", 1, "empty"),
        (" \n\n", 1, "empty"),
        (
            "...\n\n..\n",
            3,
            "ragged row: 2 tiles, but the map is 3 wide",
        ),
        ("...\n.x.", 2, "unknown character 'x' in column 2"),
        (".0.", 1, "unknown character '0'"),
        (".é.", 1, "unknown character 'é'"),
        ("S.\n.S", 2, "second start"),
        (&wide, 1, "limit is 8192x8192"),
        (&tall, 8193, "limit is 8192x8192"),
        (
            "type octile\nheight 99999999999\nwidth 2\nmap\n",
            2,
            "limit is",
        ),
        ("type octile\nheight 0\nwidth 2\nmap\n", 2, "empty"),
        ("type octile\nheight -1\nwidth 2\nmap\n", 2, "not a size"),
        ("type octile\nheight 1\nmap\n..", 3, "needs both"),
        ("type octile\nheight 1\nwidth 2\n..", 4, "expected"),
        (
            "type octile\nheight 2\nwidth 2\nmap\n..\n",
            5,
            "ends after 1 rows",
        ),
        (
            "type octile\nheight 1\nwidth 2\nmap\n..\n..",
            6,
            "more rows",
        ),
        ("type octile\nheight 1\nwidth 2\nmap\n...", 5, "ragged"),
        (
            "type octile\nheight 1\nwidth 2\nmap\n.#",
            5,
            "unknown character '#'",
        ),
        ("+", 1, "empty"),
        ("+\n|\n+", 2, "ragged"),
        ("+---+\n|   |\n+---+---+", 3, "ragged"),
        ("+---+\n|   |   |\n+---+", 2, "ragged"),
        ("+--+\n|  |\n+--+", 1, "unknown character '+' in column 4"),
        ("+---+\n| x |\n+---+", 2, "unknown character 'x'"),
        ("+---+\n|   |", 2, "last row of posts"),
        ("+---+\n+---+", 2, "row of cells"),
    ] {
        let error = read_map(text, None).unwrap_err();
        assert!(
            error.line == line && error.cause.contains(cause),
            "{cause}: {error}"
        );
    }
    assert!(
        read_map(POSTS, Some(Layout::OddR))
            .unwrap_err()
            .cause
            .contains("square")
    );
}

#[test]
fn a_broken_scenario_gives_its_line_and_cause() {
    let grid = read_map(TILE_TEXT, None).unwrap().grid;
    for (text, line, cause) in [
        ("0 a 3 3 0 0 1 1 2", 1, "version 1"),
        ("version 1\n0 a 3 3 0 0 1 1", 2, "8 fields"),
        ("version 1\n0 a 4 3 0 0 1 1 2", 2, "4x3 map"),
        ("version 1\n\n0 a 3 3 0 0 3 1 2", 3, "(3, 1) is off the map"),
        ("version 1\n0 a 3 3 -1 0 1 1 2", 2, "`-1`"),
        ("version 1\n0 a 3 3 0 0 1 1 NaN", 2, "not a cost"),
    ] {
        let error = read_scenarios(text, &grid).unwrap_err();
        assert!(
            error.line == line && error.cause.contains(cause),
            "{cause}: {error}"
        );
    }
}
