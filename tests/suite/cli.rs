//! The `tilenav` program.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// Runs the program in a folder that holds `files`. Returns its status, output and errors.
fn tilenav(test: &str, files: &[(&str, &str)], args: &str) -> (i32, String, String) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    std::fs::create_dir_all(&folder).unwrap();
    for (name, text) in files {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_tilenav"));
    let output = command
        .current_dir(folder)
        .args(args.split(' '))
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn solve_draws_the_route() {
    let (status, out, _) = tilenav("draw", &[("m", "S#G\n.2.")], "solve m --algorithm bfs");
    assert_eq!(
        (status, &*out),
        (0, "S#G\n***\nbfs: cost 5, 4 steps, 5 tiles visited\n")
    );
    let (_, out, _) = tilenav("draw", &[], "solve m --layout odd-r");
    assert!(out.starts_with("S # G\n * * .\n"), "{out}");
}

#[test]
fn solve_answers_in_json() {
    let args = "solve m --layout square8 --from 0,1 --to 2,0 --to 1,0 --json";
    let (status, out, _) = tilenav("json", &[("m", "...\n...")], args);
    let answer = &json_lines(&out)[0];
    assert_eq!(
        (status, &answer["algorithm"], &answer["solved"]),
        (0, &json!("auto"), &json!(true))
    );
    assert_eq!(answer["path"], json!([[0, 1], [1, 0]]));
    crate::support::assert_close(answer["cost"].as_f64().unwrap(), std::f64::consts::SQRT_2);
    assert!(answer["visited"].is_u64() && answer["micros"].is_f64());
}

#[test]
fn no_path_is_an_answer() {
    let files = [
        ("m", "..#."),
        ("s", "version 1\n0 m 4 1 0 0 1 0 1\n0 m 4 1 0 0 3 0 3\n"),
    ];
    let (status, out, _) = tilenav("scen", &files, "solve m --scen s --json");
    let answers = json_lines(&out);
    assert_eq!(
        (status, answers.len(), &answers[0]["cost"]),
        (0, 2, &json!(1.0))
    );
    assert_eq!(
        (&answers[1]["solved"], &answers[1]["path"]),
        (&json!(false), &json!([]))
    );
}

#[test]
fn bad_input_exits_with_2_and_the_cause() {
    let files = [("ragged", "S..\n.G"), ("bare", "..")];
    for (args, cause) in [
        ("solve ragged", "ragged: line 2: ragged row"),
        ("solve missing", "missing: "),
        ("solve bare", "--from"),
        ("solve bare --from 0,0", "--to"),
        ("solve bare --from 0,0 --to 2,0", "(2, 0) is off the map"),
        ("solve bare --from -1,0", "X,Y"),
        ("solve bare --layout round", "odd-r"),
        ("solve bare --scen bare", "bare: line 1"),
    ] {
        let (status, out, errors) = tilenav("bad", &files, args);
        assert!(
            status == 2 && out.is_empty() && errors.contains(cause),
            "{args}: {errors}"
        );
    }
}

#[test]
fn every_solver_solves_what_generate_writes() {
    for (layout, _) in bevy_tilenav::grid::Layout::NAMED {
        let args = format!("generate --size 6x5 --layout {layout} --algorithm prim --seed 4");
        let (status, maze, grade) = tilenav("generate", &[], &args);
        assert!(status == 0 && grade.contains("dead ends"), "{grade}");
        assert_eq!(maze.starts_with('+'), layout == "square4");
        let mut routes = Vec::new();
        for algorithm in bevy_tilenav::search::Algorithm::ALL {
            let args = format!("solve m --layout {layout} --algorithm {algorithm} --json");
            let answer = json_lines(&tilenav("generate", &[("m", &maze)], &args).1).remove(0);
            assert_eq!(answer["solved"], json!(true), "{args}");
            assert_eq!(answer["walk"].is_array(), algorithm.is_walker());
            routes.extend((!answer["depths"].is_array()).then(|| answer["path"].clone()));
        }
        assert!(routes.len() == 13 && routes.iter().all(|route| *route == routes[0]));
    }
}

#[test]
fn generate_refuses_what_it_cannot_make() {
    for (args, cause) in [
        ("--size 0x4", "empty"),
        ("--size 1x1", "two rooms"),
        ("--size 99999x2", "limit"),
        ("--size 5000x5000 --layout odd-r", "limit"),
        ("--size 4", "WxH"),
        ("--size 4x4 --loops 1.5", "from 0 to 1"),
        ("--size 4x4 --loops NaN", "from 0 to 1"),
    ] {
        let (status, out, errors) = tilenav("refuse", &[], &format!("generate {args}"));
        assert!(
            status == 2 && out.is_empty() && errors.contains(cause),
            "{args}: {errors}"
        );
    }
}

#[test]
fn a_crowd_prints_each_agents_tile_at_each_step() {
    let rows = ["0 0 3 0", "3 0 0 0", "0 0 1 1"].map(|ends| format!("0 m 4 2 {ends} 3\n"));
    let scenarios = format!("version 1\n{}", rows.concat());
    let files = [("m", "....\n#.##"), ("s", &scenarios)];
    let run = |agents| {
        tilenav(
            "crowd",
            &files,
            &format!("crowd m --scen s --json --agents {agents}"),
        )
    };
    let trips = json_lines(&run("2").1);
    assert_eq!(trips.len(), 2);
    let at = |trip: usize, step: usize| {
        let path = trips[trip]["path"].as_array().unwrap();
        path[step.min(path.len() - 1)].to_string()
    };
    assert!(
        trips.iter().all(|trip| trip["arrived"] == true)
            && (0..20).all(|step| at(0, step) != at(1, step))
    );
    assert_eq!(
        [at(0, 0), at(0, 20), at(1, 20)],
        ["[0,0]", "[3,0]", "[0,0]"]
    );
    for (agents, cause) in [
        ("3", "row 3: another agent already starts on (0, 0)"),
        ("4", "it has 3 rows"),
    ] {
        let (status, _, errors) = run(agents);
        assert!(status == 2 && errors.contains(cause), "{errors}");
    }
}
