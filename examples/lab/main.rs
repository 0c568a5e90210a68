//! Watch a maze being carved, then race two solvers through it, step by step.

mod picture;
#[path = "../scenery/mod.rs"]
mod scenery;
mod state;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Edit, Pos};
use bevy_tilenav::prelude::*;

use scenery::{Cursor, Panel, Scenery, tick};
use state::Lab;

/// One of the two tilemaps.
#[derive(Component)]
struct Side(usize);

pub(crate) fn main() -> Result {
    App::new()
        .add_plugins((Scenery("lab"), NavPlugin::default(), picture::plugin))
        .insert_resource(Lab::new()?)
        .add_systems(Startup, setup)
        .add_systems(
            Update,
            (press_keys, click_walls, play, show_maze, write_panel)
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

fn press_keys(keys: Res<ButtonInput<KeyCode>>, mut lab: ResMut<Lab>) -> Result {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::KeyN => lab.new_maze(|choices| choices.seed += 1)?,
            KeyCode::KeyG => lab.new_maze(|choices| choices.generator += 1)?,
            KeyCode::KeyH => lab.new_maze(|choices| choices.hex ^= true)?,
            KeyCode::KeyO => lab.new_maze(|choices| choices.loops ^= true)?,
            KeyCode::Digit1 => lab.next_solver(0)?,
            KeyCode::Digit2 => lab.next_solver(1)?,
            KeyCode::Space => lab.paused ^= true,
            KeyCode::Period => lab.step_by_hand(1),
            KeyCode::Comma => lab.step_by_hand(-1),
            KeyCode::KeyR => lab.rewind(),
            KeyCode::KeyF => lab.finish(),
            KeyCode::Equal => lab.speed = (lab.speed * 2.0).min(2000.0),
            KeyCode::Minus => lab.speed = (lab.speed / 2.0).max(1.0),
            KeyCode::KeyK => lab.show_key ^= true,
            _ => {}
        }
    }
    Ok(())
}

/// Knocks out the wall nearest to a click, or builds it again.
fn click_walls(
    buttons: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    maps: Query<(Entity, &MazeTilemap)>,
    pathfinder: Pathfinder,
    mut lab: ResMut<Lab>,
) -> Result {
    let Some(point) = cursor.0.filter(|_| buttons.just_pressed(MouseButton::Left)) else {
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

fn write_panel(lab: Res<Lab>, mut panel: Single<&mut Text, With<Panel>>) {
    panel.set_if_neq(Text(format!(
        "N  new maze\n\
         G  {}\n\
         H  hexes       {}\n\
         O  loops       {}\n\n\
         1  {}\n\
         2  {}\n\n\
         space  pause   {}\n\
         , .    back, next\n\
         R F    rewind, finish\n\
         - =    speed {}\n\
         K  answer key  {}\n\n\
         click  knock out a wall\n       or build one\n\n\
         {}",
        lab.choices.generator().name(),
        tick(lab.choices.hex),
        tick(lab.choices.loops),
        lab.solver(0),
        lab.solver(1),
        tick(lab.paused),
        lab.speed,
        tick(lab.show_key),
        lab.grade.replace(": ", "\n").replace(", ", "\n"),
    )));
}
