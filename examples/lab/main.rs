//! Watch a maze being carved, then race two solvers through it, step by step.

mod picture;
#[path = "../scenery/mod.rs"]
mod scenery;
mod state;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Edit, Pos};
use bevy_tilenav::prelude::*;

use scenery::{Control, Controls, Cursor, Panel, Scenery};
use state::Lab;

const NEW: Control = Control::action(KeyCode::KeyN, "new maze");
const HEXES: Control = Control::toggle(KeyCode::KeyH, "hexes");
const LOOPS: Control = Control::toggle(KeyCode::KeyO, "loops");
const ANSWER: Control = Control::toggle(KeyCode::KeyK, "answer");
const SOLVERS: [Control; 2] = [
    Control::cycle(KeyCode::Digit1, "left"),
    Control::cycle(KeyCode::Digit2, "right"),
];
const GENERATOR: Control = Control::cycle(KeyCode::KeyG, "maze");
const SLOWER: Control = Control::action(KeyCode::Minus, "slower");
const FASTER: Control = Control::action(KeyCode::Equal, "faster");
const BACK: Control = Control::action(KeyCode::Comma, "back");
const NEXT: Control = Control::action(KeyCode::Period, "next");
const REWIND: Control = Control::action(KeyCode::KeyR, "rewind");
const FINISH: Control = Control::action(KeyCode::KeyF, "finish");
const PAUSE: Control = Control::toggle(KeyCode::Space, "pause");
const SCENERY: Scenery = Scenery {
    name: "lab",
    hint: "Click a wall to knock it out, or to build it.",
    controls: &[
        NEW, HEXES, LOOPS, ANSWER, SOLVERS[0], SOLVERS[1], GENERATOR, SLOWER, FASTER, BACK, NEXT,
        REWIND, FINISH, PAUSE,
    ],
};

/// One of the two tilemaps.
#[derive(Component)]
struct Side(usize);

pub(crate) fn main() -> Result {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), picture::plugin))
        .insert_resource(Lab::new()?)
        .add_systems(Startup, setup)
        .add_systems(
            Update,
            (obey, click_walls, play, show_maze, write_panel)
                .chain()
                .before(NavSystems::Sync),
        )
        .run();
    Ok(())
}

fn setup(mut commands: Commands) {
    for (side, x) in [(0, -290.0), (1, 290.0)] {
        let bundle = TilemapBundle {
            anchor: TilemapAnchor::Center,
            transform: Transform::from_xyz(x, 0.0, 0.0),
            ..default()
        };
        commands.spawn((bundle, Side(side)));
    }
}

fn obey(mut controls: ResMut<Controls>, mut lab: ResMut<Lab>) -> Result {
    match () {
        () if controls.pressed(NEW) => lab.new_maze(|choices| choices.seed += 1)?,
        () if controls.pressed(GENERATOR) => lab.new_maze(|choices| choices.generator += 1)?,
        () if controls.pressed(HEXES) => lab.new_maze(|choices| choices.hex ^= true)?,
        () if controls.pressed(LOOPS) => lab.new_maze(|choices| choices.loops ^= true)?,
        () if controls.pressed(SOLVERS[0]) => lab.next_solver(0)?,
        () if controls.pressed(SOLVERS[1]) => lab.next_solver(1)?,
        () if controls.pressed(NEXT) => lab.step_by_hand(1),
        () if controls.pressed(BACK) => lab.step_by_hand(-1),
        () if controls.pressed(REWIND) => lab.rewind(),
        () if controls.pressed(FINISH) => lab.finish(),
        () if controls.pressed(FASTER) => lab.speed = (lab.speed * 2.0).min(2000.0),
        () if controls.pressed(SLOWER) => lab.speed = (lab.speed / 2.0).max(1.0),
        () => {}
    }
    controls.toggle(PAUSE, &mut lab.paused);
    controls.toggle(ANSWER, &mut lab.show_key);
    controls.light(HEXES, lab.choices.hex);
    controls.light(LOOPS, lab.choices.loops);
    controls.show_value(GENERATOR, lab.choices.generator().name());
    controls.show_value(SOLVERS[0], lab.solver(0));
    controls.show_value(SOLVERS[1], lab.solver(1));
    Ok(())
}

/// Knocks out the wall nearest to a click, or builds it again. While the maze is being carved, the walls on
/// show are not its own, so clicks are ignored.
fn click_walls(
    cursor: Res<Cursor>,
    maps: Query<(Entity, &MazeTilemap)>,
    pathfinder: Pathfinder,
    mut lab: ResMut<Lab>,
) -> Result {
    let (Some(point), false) = (cursor.click, lab.is_carving()) else {
        return Ok(());
    };
    for (map, maze) in &maps {
        let Some(pos) = pathfinder.tile_at(map, point).map(|tile| maze.pos(tile)) else {
            continue;
        };
        let grid = &lab.maze.grid;
        let distance =
            |pos: Pos| Some(pathfinder.position_of(map, maze.tile(pos))?.distance(point));
        let sides = grid.layout().sides().into_iter();
        let sides = sides.filter_map(|side| Some((side, distance(grid.beside(pos, side)?)?)));
        if let Some((side, _)) = sides.min_by(|a, b| a.1.total_cmp(&b.1)) {
            let standing = grid.walls(pos).contains(side);
            let edit = if standing {
                Edit::RemoveWall
            } else {
                Edit::AddWall
            };
            lab.edit(edit(pos, side))?;
        }
    }
    Ok(())
}

fn play(time: Res<Time>, mut lab: ResMut<Lab>) {
    lab.play(time.delta_secs());
}

fn show_maze(
    lab: Res<Lab>,
    maps: Query<(Entity, Option<&MazeTilemap>), With<Side>>,
    mut commands: Commands,
) -> Result {
    let maze = lab.maze_so_far()?;
    for (map, shown) in &maps {
        if shown.is_none_or(|shown| *shown.maze() != maze) {
            commands.entity(map).insert(MazeTilemap::new(maze.clone()));
        }
    }
    Ok(())
}

fn write_panel(lab: Res<Lab>, mut panel: ResMut<Panel>) {
    panel.show("steps a second", lab.speed);
    panel.notes = lab.grade.replace(": ", "\n").replace(", ", "\n");
}
