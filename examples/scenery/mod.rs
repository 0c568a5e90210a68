//! What the examples share that is not about navigation: the window, the art, the camera, the
//! mouse and the panel of text.

#![allow(dead_code, reason = "each example uses a part")]

use bevy::asset::AssetMetaCheck;
use bevy::input::InputSystems;
use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

/// In pixels: the room that the panel's text needs at its full size.
const PANEL: Vec2 = vec2(290.0, 600.0);

/// In an upright window, the panel lies along the top and takes this share of the height.
const PANEL_SHARE: f32 = 0.4;

/// Opens a window, or fills a page's canvas, with a camera and a [`Panel`]. Arrow keys pan and the wheel zooms.
pub struct Scenery(pub &'static str);

impl Plugin for Scenery {
    fn build(&self, app: &mut App) {
        let window = WindowPlugin {
            primary_window: Some(Window {
                title: format!("bevy_tilenav: {}", self.0),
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
            log.filter += ",arrivals=debug";
        }
        app.add_plugins((
            DefaultPlugins.set(window).set(assets).set(log),
            TilemapPlugin,
        ))
        .insert_resource(ClearColor(Color::srgb_u8(24, 27, 38)))
        .init_resource::<Cursor>()
        .init_resource::<Stage>()
        .add_systems(PreStartup, open)
        .add_systems(
            PreUpdate,
            (lay_out, track_cursor).chain().after(InputSystems),
        )
        .add_systems(Update, (frame_maps.after(NavSystems::Sync), steer_camera))
        .add_observer(log_arrival);
    }
}

/// Logs one in a second at most, at the debug level.
fn log_arrival(arrived: On<Arrived>, time: Res<Time<Real>>, mut quiet_until: Local<f32>) {
    if time.elapsed_secs() >= *quiet_until {
        *quiet_until = time.elapsed_secs() + 1.0;
        debug!(target: "arrivals", "{} arrived at {}", arrived.entity, arrived.tile.signed());
    }
}

/// The part of the window that the panel leaves.
#[derive(Resource, Default, PartialEq)]
pub struct Stage(Rect);

impl Stage {
    /// In pixels, with y up: from the middle of the window to its own.
    pub fn offset(&self) -> Vec2 {
        self.0.min * vec2(0.5, -0.5)
    }
}

/// The text beside the scene.
#[derive(Component)]
pub struct Panel;

/// The mouse's world position, while it is over the scene.
#[derive(Resource, Default)]
pub struct Cursor(pub Option<Vec2>);

fn open(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
    commands.spawn((
        Node {
            overflow: Overflow::clip(),
            padding: UiRect::all(px(16)),
            ..default()
        },
        BackgroundColor(Color::srgb_u8(17, 19, 28)),
        children![(
            Panel,
            Text::default(),
            TextFont::from_font_size(15.0),
            TextColor(Color::srgb_u8(214, 219, 232)),
        )],
    ));
}

fn lay_out(
    window: Single<&Window>,
    mut panel: Single<&mut Node, With<Children>>,
    (mut stage, mut ui_scale): (ResMut<Stage>, ResMut<UiScale>),
) {
    let size = window.size().max(Vec2::ONE);
    let is_upright = size.y > size.x;
    let height = size.y * if is_upright { PANEL_SHARE } else { 1.0 };
    let scale = (height / PANEL.y).clamp(0.5, 1.0);
    let corner = if is_upright {
        vec2(0.0, height)
    } else {
        vec2(PANEL.x * scale, 0.0)
    };
    if stage.set_if_neq(Stage(Rect::from_corners(corner, size))) {
        ui_scale.0 = scale;
        panel.width = if is_upright {
            percent(100)
        } else {
            px(PANEL.x)
        };
        panel.height = px(height / scale);
    }
}

/// Gives a maze the tiles in `assets/tiles` that fit its layout.
pub fn with_art(maze: MazeTilemap, assets: &AssetServer) -> MazeTilemap {
    use HexCoordSystem::{Row, RowEven, RowOdd};
    let (name, size) = match maze.map_type() {
        TilemapType::Square => ("square", vec2(48.0, 48.0)),
        TilemapType::Isometric(_) => ("diamond", vec2(80.0, 40.0)),
        TilemapType::Hexagon(Row | RowEven | RowOdd) => ("pointy", vec2(48.0, 56.0)),
        TilemapType::Hexagon(_) => ("flat", vec2(56.0, 48.0)),
    };
    maze.with_art(assets.load(format!("tiles/{name}.png")), size)
}

/// A round creature in the `nth` of a series of colours.
pub fn walker(assets: &AssetServer, nth: usize, size: f32) -> Sprite {
    Sprite {
        image: assets.load("walker.png"),
        color: Color::hsl(nth as f32 * 137.5 % 360.0, 0.85, 0.68),
        custom_size: Some(Vec2::splat(size)),
        ..default()
    }
}

/// Fits all the maps beside the panel, whenever their outline or the window changes.
fn frame_maps(
    maps: Query<(Entity, &NavGraph)>,
    tile_sizes: Query<&TilemapTileSize>,
    pathfinder: Pathfinder,
    stage: Res<Stage>,
    mut camera: Single<&mut Transform, With<Camera>>,
    mut framed: Local<Rect>,
) {
    let mut bounds = Rect::EMPTY;
    let tile_size = tile_sizes.iter().next().copied().unwrap_or_default();
    for (map, grid) in maps
        .iter()
        .filter_map(|(map, graph)| Some((map, graph.navigator().ok()?.grid())))
        // A chunked world has no outline.
        .filter(|(_, grid)| grid.width() > 0)
    {
        let (right, top) = (grid.width() - 1, grid.height() - 1);
        for (x, y) in [
            (0, 0),
            (right, 0),
            (0, top),
            (right, top),
            (right, 1),
            (1, top),
        ] {
            if let Some(corner) = pathfinder.position_of(map, TilePos::new(x, y)) {
                bounds = bounds.union(Rect::from_center_half_size(corner, tile_size.into()));
            }
        }
    }
    if bounds.is_empty()
        || (std::mem::replace(&mut *framed, bounds) == bounds && !stage.is_changed())
    {
        return;
    }
    let scale = (bounds.size() / stage.0.size().max(Vec2::ONE)).max_element();
    camera.scale = vec3(scale, scale, 1.0);
    camera.translation = (bounds.center() - stage.offset() * scale).extend(0.0);
}

fn steer_camera(
    keys: Res<ButtonInput<KeyCode>>,
    scroll: Res<AccumulatedMouseScroll>,
    cursor: Res<Cursor>,
    time: Res<Time<Real>>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let pan = vec2(
        axis(KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(KeyCode::ArrowDown, KeyCode::ArrowUp),
    );
    let notches = match scroll.unit {
        MouseScrollUnit::Line => scroll.delta.y,
        MouseScrollUnit::Pixel => scroll.delta.y / 50.0,
    };
    let (zoom, centre) = (0.8_f32.powf(notches), camera.translation.xy());
    let pivot = cursor.0.unwrap_or(centre);
    let centre = pivot.lerp(centre, zoom) + pan * 600.0 * camera.scale.x * time.delta_secs();
    camera.translation = centre.extend(0.0);
    camera.scale *= vec3(zoom, zoom, 1.0);
}

/// A finger counts as the left button.
fn track_cursor(
    (window, stage): (Single<&Window>, Res<Stage>),
    (touches, mut buttons): (Res<Touches>, ResMut<ButtonInput<MouseButton>>),
    camera: Single<(&Camera, &GlobalTransform)>,
    mut cursor: ResMut<Cursor>,
) {
    let (camera, transform) = *camera;
    if touches.any_just_pressed() {
        buttons.press(MouseButton::Left);
    }
    if touches.any_just_released() || touches.any_just_canceled() {
        buttons.release(MouseButton::Left);
    }
    let finger = touches.iter().chain(touches.iter_just_released()).next();
    let point = finger.map(|it| it.position()).or(window.cursor_position());
    let point = point.filter(|&point| stage.0.contains(point));
    cursor.0 = point.and_then(|point| camera.viewport_to_world_2d(transform, point).ok());
}

/// A box for the panel that is ticked or not.
pub fn tick(on: bool) -> &'static str {
    if on { "[x]" } else { "[ ]" }
}
