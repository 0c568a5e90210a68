//! In a browser, tells the playground's checks what is on the screen. It logs at the debug level.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::panel::{Layout, rect_of};
use super::{Control, Controls, Panel};

/// Has no button. Like any press, it waits until all earlier input has been handled.
pub(super) const REQUEST: Control = Control::action(KeyCode::F8, "report");

pub(super) fn plugin(app: &mut App) {
    let is_requested = |controls: Res<Controls>| controls.pressed(REQUEST);
    app.add_systems(Last, log_report.run_if(is_requested))
        .add_observer(log_arrival);
}

/// Logs one in a second at most.
fn log_arrival(arrived: On<Arrived>, time: Res<Time<Real>>, mut quiet_until: Local<f32>) {
    if time.elapsed_secs() >= *quiet_until {
        *quiet_until = time.elapsed_secs() + 1.0;
        debug!(target: "playground", "{} arrived at {}", arrived.entity, arrived.tile.signed());
    }
}

/// Logs one line of JSON, in which places are in the window's pixels.
fn log_report(
    buttons: Query<(&Control, &ComputedNode, &UiGlobalTransform)>,
    texts: Query<(&Text, &TextFont, &ComputedNode, &UiGlobalTransform)>,
    captions: Query<(&Text2d, &GlobalTransform)>,
    agents: Query<(&NavStatus, &GlobalTransform)>,
    maps: Query<(Entity, &NavGraph)>,
    camera: Single<(&Camera, &GlobalTransform)>,
    (panel, controls, layout): (Res<Panel>, Res<Controls>, Res<Layout>),
    (pathfinder, time): (Pathfinder, Res<Time>),
) {
    let pixel = |point: Vec2| {
        let pixel = camera.0.world_to_viewport(camera.1, point.extend(0.0));
        pixel.unwrap_or_default()
    };
    let place = |it: &GlobalTransform| pixel(it.translation().xy());
    let edges = |rect: Rect| format!("[{}, {}]", rect.min, rect.max);

    let buttons = list(buttons.iter().map(|(&control, node, at)| {
        let (label, is_lit) = (controls.label(control), controls.is_lit(control));
        format!("[{label:?}, {is_lit}, {}]", edges(rect_of(node, at)))
    }));
    let texts = list(texts.iter().map(|(text, font, node, at)| {
        let size = format!("{:?}", font.font_size);
        format!("[{:?}, {size:?}, {}]", text.0, edges(rect_of(node, at)))
    }));
    let facts = list((panel.facts.iter()).map(|(name, value)| format!("[{name:?}, {value:?}]")));
    let captions = list((captions.iter()).map(|it| format!("[{:?}, {}]", it.0.0, place(it.1))));
    let agents =
        list((agents.iter()).map(|it| format!("[{:?}, {}]", format!("{:?}", it.0), place(it.1))));
    let tiles = list(maps.iter().take(1).flat_map(|(map, graph)| {
        let grid = graph.navigator().ok().map(|it| it.grid());
        let tiles = grid.into_iter().flat_map(|it| it.positions());
        let (pathfinder, pixel) = (&pathfinder, &pixel);
        tiles.map(TilePos::from).filter_map(move |tile| {
            let (at, is_open) = (
                pathfinder.position_of(map, tile)?,
                graph.cost(tile).is_some(),
            );
            Some(format!("[{}, {is_open}, {}]", tile.signed(), pixel(at)))
        })
    }));
    let (stage, scale, seconds) = (edges(layout.stage), camera.1.scale().x, time.elapsed_secs());
    debug!(
        target: "playground",
        "report {{\"stage\": {stage}, \"scale\": {scale}, \"seconds\": {seconds}, \"buttons\": {buttons}, \
         \"texts\": {texts}, \"facts\": {facts}, \"captions\": {captions}, \"agents\": {agents}, \"tiles\": {tiles}}}"
    );
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}
