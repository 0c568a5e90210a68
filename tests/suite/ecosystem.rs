//! Clocks, schedules and states.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, tile};

#[test]
fn a_fixed_schedule_keeps_time_and_a_paused_clock_stops_everybody() {
    for plugin in [NavPlugin::default(), NavPlugin::new(FixedUpdate)] {
        let mut game = Game::with(plugin);
        let map = game.map("........./.........");
        let agents = [0, 1].map(|y| game.agent(map, tile(0, y), tile(8, y)));
        game.edit(agents[1]).insert(NavBody::Yielding);
        game.frames(10);
        game.world_mut().resource_mut::<Time<Virtual>>().pause();
        let before = agents.map(|agent| game.position(agent));
        game.frames(50);
        assert_eq!(agents.map(|agent| game.position(agent)), before);
        game.world_mut().resource_mut::<Time<Virtual>>().unpause();
        game.frames(28);
        assert_eq!(
            agents.map(|agent| game.status(agent)),
            [NavStatus::Moving; 2]
        );
        game.frames(4);
        assert_eq!(
            agents.map(|agent| game.status(agent)),
            [NavStatus::Arrived; 2]
        );
    }
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Mode {
    #[default]
    Playing,
    Building,
}

#[test]
fn edits_made_in_another_state_count_when_play_goes_on() {
    let mut game = Game::new();
    let sets = (NavSystems::Sync, NavSystems::Plan, NavSystems::Follow);
    game.add_plugins(StatesPlugin)
        .init_state::<Mode>()
        .configure_sets(Update, sets.run_if(in_state(Mode::Playing)));
    let map = game.map("S...G/.###./.....");
    let agent = game.agent(map, tile(0, 0), tile(4, 0));
    game.frames(3);
    game.insert_resource(NextState::Pending(Mode::Building));
    game.update();
    let before = game.position(agent);
    game.tile_mut(map, tile(2, 0)).despawn();
    game.frames(30);
    assert_eq!(game.position(agent), before);
    game.insert_resource(NextState::Pending(Mode::Playing));
    game.until_arrived(agent);
    assert!(game.entered(agent).contains(&tile(2, 2)));
}
