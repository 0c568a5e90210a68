//! What the examples share that is not about navigation: the window, the art, the camera, the
//! mouse and the panel of text.

#![allow(dead_code, reason = "each example uses a part")]

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

/// In pixels.
pub const PANEL_WIDTH: f32 = 290.0;

/// Opens a window with a camera and a [`Panel`]. Arrow keys pan and the wheel zooms.
pub struct Scenery(pub &'static str);

impl Plugin for Scenery {
    fn build(&self, app: &mut App) {
        let window = WindowPlugin {
            primary_window: Some(Window {
                title: format!("bevy_tilenav: {}", self.0),
                ..default()
            }),
            ..default()
        };
        app.add_plugins((DefaultPlugins.set(window), TilemapPlugin))
            .insert_resource(ClearColor(Color::srgb_u8(24, 27, 38)))
            .init_resource::<Cursor>()
            .add_systems(PreStartup, open)
            .add_systems(PreUpdate, track_cursor.after(bevy::input::InputSystems))
            .add_systems(Update, (frame_maps.after(NavSystems::Sync), steer_camera));
    }
}

/// The text on the left.
#[derive(Component)]
pub struct Panel;

/// The mouse's world position, while it is over the scene.
#[derive(Resource, Default)]
pub struct Cursor(pub Option<Vec2>);

fn open(mut commands: Commands) {
    commands.spawn((Camera2d, Msaa::Off));
    commands.spawn((
        Node {
            width: px(PANEL_WIDTH),
            height: percent(100),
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

/// Fits all the maps beside the panel, whenever their outline changes.
fn frame_maps(
    maps: Query<(Entity, &NavGraph)>,
    tile_sizes: Query<&TilemapTileSize>,
    pathfinder: Pathfinder,
    window: Single<&Window>,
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
    if bounds.is_empty() || std::mem::replace(&mut *framed, bounds) == bounds {
        return;
    }
    let room = (window.size() - vec2(PANEL_WIDTH, 0.0)).max(Vec2::ONE);
    let scale = (bounds.size() / room).max_element();
    camera.scale = vec3(scale, scale, 1.0);
    camera.translation = (bounds.center() - vec2(PANEL_WIDTH / 2.0 * scale, 0.0)).extend(0.0);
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

fn track_cursor(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform)>,
    mut cursor: ResMut<Cursor>,
) {
    let (camera, transform) = *camera;
    let point = (window.cursor_position()).filter(|point| point.x > PANEL_WIDTH);
    cursor.0 = point.and_then(|point| camera.viewport_to_world_2d(transform, point).ok());
}

/// A box for the panel that is ticked or not.
pub fn tick(on: bool) -> &'static str {
    if on { "[x]" } else { "[ ]" }
}
