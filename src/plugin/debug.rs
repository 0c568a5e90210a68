//! The live overlay.

mod agents;
mod crowds;
mod discs;
mod labels;
mod routes;
mod tiles;
mod view;

use bevy::prelude::*;

use super::NavSystems;
use super::draw::Easel;
use super::navigation::Navigation;

/// Draws what the plugin knows over each map. [`NavDebug`] switches its layers.
///
/// It draws nothing in an app that does not render.
#[derive(Clone, Copy, Debug, Default)]
pub struct NavDebugPlugin;

impl Plugin for NavDebugPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<NavDebug>().register_type::<NavDebug>();
    }

    /// Waits for all other plugins, so that the order in which they were added does not matter.
    fn finish(&self, app: &mut App) {
        if !app.world().contains_resource::<Navigation>() {
            warn!("NavDebugPlugin has nothing to draw without NavPlugin");
            return;
        }
        if !app.is_plugin_added::<bevy::gizmos::GizmoPlugin>() {
            return;
        }
        let mut config = GizmoConfig::default();
        config.line.width = 3.0;
        app.insert_gizmo_config(NavGizmos, config)
            .init_gizmo_group::<labels::LabelGizmos>()
            .add_systems(PreUpdate, ask_for_visits)
            .add_systems(
                PostUpdate,
                (
                    (labels::copy_config, agents::draw_agents).chain(),
                    crowds::draw_crowds,
                    discs::draw_discs,
                    tiles::draw_tiles.run_if(Easel::can_draw),
                )
                    .after(NavSystems::Follow)
                    .before(TransformSystems::Propagate),
            );
    }
}

/// The gizmo group of the overlay's paths and labels, for setting line widths or render layers.
#[derive(Clone, Copy, Debug, Default, Reflect, GizmoConfigGroup)]
pub struct NavGizmos;

/// Which layers the overlay shows. Change it at any time.
///
/// Only what a camera sees is drawn, and a linked map that is hidden is not. In 3D, tiles are outlined and not filled.
/// With more than 16,384 tiles in view, colours are drawn in
/// blocks, and edges and thin walls are left out.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(app: &mut App) {
/// app.insert_resource(NavDebug { regions: true, ..default() });
/// # }
/// ```
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("gizmos", "overlay"))]
pub struct NavDebug {
    /// Switches the whole overlay. On by default.
    pub enabled: bool,
    /// A line for each step that can be taken.
    pub edges: bool,
    /// Blocked tiles and thin walls, in red. On by default.
    pub walls: bool,
    /// Tiles that cost over 1 in orange, and cheaper ones in green. On by default.
    pub costs: bool,
    /// A colour for each connected region.
    pub regions: bool,
    /// Each agent's path and goal. On by default.
    pub paths: bool,
    /// The tiles visited by each agent's last search, if that began while this was on.
    pub visited: bool,
    /// Why an agent has failed or is waiting, in words. Agents that are close and have the same reason
    /// share one label, with their number. On by default.
    pub failures: bool,
    /// Links, one-way steps and tolls, or the shortest jumps and falls of a side view. On by default.
    pub links: bool,
    /// Each [`NavRange`](crate::NavRange) that is on an entity, in blue. On by default.
    pub ranges: bool,
    /// Each [`NavField`](crate::NavField), as arrows. On by default.
    pub fields: bool,
    /// The tiles that agents with a [`NavBody`](crate::NavBody) have reserved, and who waits for whom. The
    /// radius and the velocity of each with [`Steering`](crate::Steering).
    pub crowds: bool,
}

impl Default for NavDebug {
    fn default() -> Self {
        Self {
            enabled: true,
            edges: false,
            walls: true,
            costs: true,
            regions: false,
            paths: true,
            visited: false,
            failures: true,
            links: true,
            ranges: true,
            fields: true,
            crowds: false,
        }
    }
}

fn ask_for_visits(debug: Res<NavDebug>, mut navigation: ResMut<Navigation>) {
    navigation.runtime.planner.records_visits = debug.enabled && debug.visited;
}

/// Colours that differ clearly for numbers that are close.
fn colour_for(number: u32) -> Color {
    Oklcha::new(0.62, 0.2, (number % 3600) as f32 * 137.508 % 360.0, 1.0).into()
}
