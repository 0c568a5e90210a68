//! What the examples share that is not about navigation: the window, the art, the camera, the
//! input and the panel.

#![allow(dead_code, unused_imports, reason = "each example uses a part")]

mod art;
mod controls;
mod cursor;
mod input;
mod panel;
mod report;
mod view;

use bevy::asset::AssetMetaCheck;
use bevy::input::InputSystems;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::ui::UiSystems;
use bevy_ecs_tilemap::prelude::*;

pub use art::{walker, with_art};
pub use controls::{Control, Controls};
pub use cursor::Cursor;
pub use panel::Panel;
pub use view::View;

/// Opens a window, or fills a page's canvas, with a camera and a [`Panel`].
pub struct Scenery {
    pub name: &'static str,
    /// What a click or a drag on the map does. On a touch screen, "click" is shown as "tap".
    pub hint: &'static str,
    /// The panel's buttons, in order.
    pub controls: &'static [Control],
}

impl Plugin for Scenery {
    fn build(&self, app: &mut App) {
        let window = WindowPlugin {
            primary_window: Some(Window {
                title: format!("bevy_tilenav: {}", self.name),
                canvas: Some("#game".into()),
                fit_canvas_to_parent: true,
                // The page keeps only the examples' own keys from the browser.
                prevent_default_event_handling: false,
                ..default()
            }),
            ..default()
        };
        let assets = AssetPlugin {
            meta_check: AssetMetaCheck::Never,
            ..default()
        };
        let mut log = LogPlugin::default();
        if cfg!(target_family = "wasm") {
            log.filter += ",playground=debug";
            app.add_plugins(report::plugin);
        }
        app.add_plugins((
            DefaultPlugins.set(window).set(assets).set(log),
            TilemapPlugin,
        ))
        .insert_resource(ClearColor(Color::srgb_u8(24, 27, 38)))
        .insert_resource(Controls::new([self.controls, &[view::RESET]].concat()))
        .insert_resource(Panel {
            hint: self.hint,
            ..default()
        })
        .init_resource::<Cursor>()
        .init_resource::<View>()
        .init_resource::<input::Input>()
        .init_resource::<panel::Layout>()
        .add_systems(PreStartup, spawn_camera)
        .add_systems(
            PreUpdate,
            (input::read_input, panel::lay_out, controls::switch_layers)
                .chain()
                .after(InputSystems),
        )
        .add_systems(
            PostUpdate,
            (view::move_camera, panel::paint_buttons, panel::write_words)
                .before(UiSystems::Prepare)
                .before(TransformSystems::Propagate),
        );
    }
}

fn spawn_camera(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
}
