//! What the editor examples share: NPCs on errands, and a click to call them all.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64;

use crate::scenery::{self, Cursor, Panel};

/// Takes the name of the file that the map comes from.
pub struct Errands(pub &'static str);

impl Plugin for Errands {
    fn build(&self, app: &mut App) {
        let text = format!(
            "click   call everybody\nwheel   zoom\narrows  pan\n\nOpen assets/maps/\n{} in its\neditor, change it and\nsave: they plan again.",
            self.0
        );
        app.insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .add_systems(Startup, move |mut panel: Single<&mut Text, With<Panel>>| {
            panel.0.clone_from(&text)
        })
        .add_systems(Update, (run_errands, call).after(NavSystems::Follow));
    }
}

fn run_errands(
    map: Single<(Entity, &NavGraph)>,
    npcs: Query<(Entity, &NavStatus)>,
    pathfinder: Pathfinder,
    assets: Res<AssetServer>,
    mut rng: Local<Option<Pcg64>>,
    mut commands: Commands,
) -> Result {
    let (map, rng) = (map.0, rng.get_or_insert_with(|| Pcg64::seed_from_u64(6)));
    let Ok(grid) = pathfinder
        .graph(map)?
        .navigator()
        .map(|navigator| navigator.grid())
    else {
        return Ok(());
    };
    let mut anywhere = || {
        TilePos::from(
            grid.positions()
                .filter(|&pos| grid.is_open(pos))
                .choose(rng)
                .unwrap_or_default(),
        )
    };
    for nth in npcs.count()..6 {
        let position = pathfinder.position_of(map, anywhere()).unwrap_or_default();
        let sprite = scenery::walker(&assets, nth, 30.0);
        commands.spawn((
            sprite,
            Transform::from_translation(position.extend(10.0)),
            NavAgent(map),
            FollowPath::tiles_per_second(3.0),
        ));
    }
    for (npc, _) in npcs
        .iter()
        .filter(|npc| matches!(npc.1, NavStatus::Idle | NavStatus::Arrived))
    {
        commands.entity(npc).insert(Destination::from(anywhere()));
    }
    Ok(())
}

fn call(
    buttons: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    npcs: Query<Entity, With<NavAgent>>,
    mut commands: Commands,
) {
    if let Some(point) = cursor.0.filter(|_| buttons.just_pressed(MouseButton::Left)) {
        for npc in &npcs {
            commands
                .entity(npc)
                .insert(Destination::point(point).or_closest());
        }
    }
}
