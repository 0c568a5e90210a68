//! What the editor examples share: NPCs on errands, and a click to call them all.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64;

use crate::scenery::{self, Cursor, Panel, Scenery};

/// Opens the window. Takes the name of the file that the map comes from.
pub struct Errands(pub &'static str);

impl Plugin for Errands {
    fn build(&self, app: &mut App) {
        app.add_plugins(Scenery {
            name: self.0,
            hint: "Click to call everybody.",
            controls: &[],
        });
        app.world_mut().resource_mut::<Panel>().notes = format!(
            "Open assets/maps/{} in its editor, change it and save: they plan again.",
            self.0
        );
        app.insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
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

fn call(cursor: Res<Cursor>, npcs: Query<Entity, With<NavAgent>>, mut commands: Commands) {
    if let Some(point) = cursor.click {
        for npc in &npcs {
            commands
                .entity(npc)
                .insert(Destination::point(point).or_closest());
        }
    }
}
