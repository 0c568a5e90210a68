//! The player's side: paging through the floors, marking tiles, and the panel.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_timer;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::mine::{self, Floor, Mark, Store};
use super::scenery::{Control, Controls, Cursor, Panel, Scenery};
use super::{Digging, Dwarf};

const TUNNEL: Control = Control::tool(KeyCode::KeyT, "tunnel");
const STAIRS: Control = Control::tool(KeyCode::KeyE, "stairs").or_right_button();
const UP: Control = Control::action(KeyCode::KeyW, "floor up");
const DOWN: Control = Control::action(KeyCode::KeyS, "floor down");
const FOLLOW: Control = Control::toggle(KeyCode::KeyF, "follow");
const PATHS: Control = Control::layer(KeyCode::KeyP, "paths", |it| &mut it.paths);
pub const SCENERY: Scenery = Scenery {
    name: "fortress",
    hint: "Drag through rock to dig a tunnel, or click to dig stairs.",
    controls: &[TUNNEL, STAIRS, UP, DOWN, FOLLOW, PATHS],
};

#[derive(Resource)]
struct View {
    level: usize,
    /// Whether it turns by itself to the floor with the most dwarves.
    follows: bool,
}

pub fn plugin(app: &mut App) {
    let follow = follow_dwarves.run_if(on_timer(Duration::from_secs(4)));
    app.insert_resource(View {
        level: mine::SURFACE,
        follows: true,
    })
    .add_systems(Update, (follow, page, mark).before(NavSystems::Sync))
    .add_systems(
        Update,
        (show_floor, tint_marks, animate, write_panel).after(NavSystems::Follow),
    );
}

/// The plugin changes a dwarf's `NavAgent` when the dwarf comes to another floor.
fn count_on(map: Entity, dwarves: &Query<&NavAgent, With<Dwarf>>) -> usize {
    dwarves.iter().filter(|agent| agent.0 == map).count()
}

fn follow_dwarves(
    floors: Query<(Entity, &Floor)>,
    dwarves: Query<&NavAgent, With<Dwarf>>,
    mut view: ResMut<View>,
) {
    let busiest = floors.iter().max_by_key(|it| count_on(it.0, &dwarves));
    if view.follows
        && let Some((_, floor)) = busiest
    {
        view.level = floor.0;
    }
}

fn page(mut controls: ResMut<Controls>, mut view: ResMut<View>) {
    controls.toggle(FOLLOW, &mut view.follows);
    for (control, step) in [(UP, 1), (DOWN, -1)] {
        if controls.pressed(control) {
            view.level = view.level.saturating_add_signed(step).min(mine::SURFACE);
            view.follows = false;
        }
    }
}

fn mark(
    cursor: Res<Cursor>,
    stack: Single<&NavFloors>,
    storages: Query<&TileStorage>,
    textures: Query<&TileTextureIndex>,
    pathfinder: Pathfinder,
    mut view: ResMut<View>,
    mut commands: Commands,
) -> Result {
    let map = stack.maps[view.level];
    for tile in cursor.tiles(&pathfinder, map) {
        let tile = storages.get(map)?.get(&tile).ok_or("no such tile")?;
        let texture = textures.get(tile)?.0;
        let has_room_for_stairs =
            view.level > 0 && !matches!(texture, mine::PLANKS | mine::STAIRS_DOWN | mine::AIR);
        if cursor.uses(TUNNEL) && matches!(texture, mine::ROCK | mine::GOLD) {
            commands.entity(tile).try_insert_if_new(Mark::Tunnel);
        } else if cursor.uses(STAIRS) && cursor.click.is_some() && has_room_for_stairs {
            commands.entity(tile).try_insert(Mark::Stairs);
        }
        view.follows = false;
    }
    Ok(())
}

/// Creatures on lower floors have a lower z, so the rock hides them and they show dimly through the shaft.
fn show_floor(
    mut floors: Query<(&Floor, &mut Visibility), Without<NavAgent>>,
    creatures: Query<(&NavAgent, &mut Visibility)>,
    view: Res<View>,
) -> Result {
    let visible_if = |is_shown| {
        if is_shown {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        }
    };
    for (floor, mut visibility) in &mut floors {
        visibility.set_if_neq(visible_if(floor.0 == view.level));
    }
    for (&NavAgent(map), mut visibility) in creatures {
        visibility.set_if_neq(visible_if(floors.get(map)?.0.0 <= view.level));
    }
    Ok(())
}

fn tint_marks(tiles: Query<(Option<&Mark>, &mut TileColor)>) {
    for (mark, colour) in tiles {
        let tint = match mark {
            None => Color::WHITE,
            Some(Mark::Tunnel) => Color::linear_rgb(3.4, 2.0, 0.8),
            Some(Mark::Stairs) => Color::linear_rgb(0.6, 3.5, 4.0),
        };
        colour.map_unchanged(|it| &mut it.0).set_if_neq(tint);
    }
}

fn animate(creatures: Query<(&NavMotion, Option<&Digging>, &mut Sprite, &mut Transform)>) {
    for (motion, digging, mut sprite, mut transform) in creatures {
        let swing = digging.map_or(0.0, |it| (it.timer.elapsed_secs() * 16.0).sin());
        transform.rotation = Quat::from_rotation_z(0.3 * swing);
        sprite.flip_x = motion.facing.x < 0.0;
    }
}

fn write_panel(
    stack: Single<&NavFloors>,
    dwarves: Query<&NavAgent, With<Dwarf>>,
    (marks, stores): (Query<(), With<Mark>>, Query<&Store>),
    view: Res<View>,
    mut panel: ResMut<Panel>,
) {
    let mut floors = String::new();
    for (level, &map) in stack.maps.iter().enumerate().rev() {
        let arrow = if level == view.level { '>' } else { ' ' };
        let bar = "o".repeat(count_on(map, &dwarves));
        floors += &format!("{arrow} {}      {bar}\n", mine::SURFACE - level);
    }
    panel.show("depth", mine::SURFACE - view.level);
    panel.show("marked", marks.count());
    panel.show("gold", stores.iter().map(|store| store.0).sum::<usize>());
    panel.notes = format!("depth    dwarves\n{floors}\nA new mine starts when the work runs out.");
}
