//! The camera. It fits the maps beside the panel, and zooms and pans within limits.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::panel::Layout;
use super::{Control, Controls};

pub(super) const RESET: Control = Control::action(KeyCode::KeyV, "reset view");

/// The least zoom leaves a margin round the map.
const LEAST_ZOOM: f32 = 0.6;

/// In world units for each pixel: at the greatest zoom, a tile is about as large as a thumb and a half.
const LEAST_SCALE: f32 = 0.4;

/// In pixels a second.
const PAN_SPEED: f32 = 600.0;

#[derive(Resource)]
pub struct View {
    /// The part of the world to show. Unless an example sets it, that is all the maps.
    pub frame: Option<Rect>,
    /// In pixels: room to leave above that part.
    pub headroom: f32,
    /// The frame, or else the maps' outline.
    home: Rect,
    /// At 1, `home` just fits.
    zoom: f32,
    /// From the middle of `home` to the point in the middle of the stage.
    pan: Vec2,
}

impl Default for View {
    fn default() -> Self {
        Self {
            frame: None,
            headroom: 0.0,
            home: Rect::from_center_size(Vec2::ZERO, Vec2::splat(1000.0)),
            zoom: 1.0,
            pan: Vec2::ZERO,
        }
    }
}

impl View {
    /// In pixels: where `home` is shown.
    fn room(&self, layout: &Layout) -> Rect {
        Rect::from_corners(layout.stage.min + Vec2::Y * self.headroom, layout.stage.max)
    }

    /// World units for each pixel.
    fn scale(&self, layout: &Layout) -> f32 {
        (self.home.size() / self.room(layout).size().max(Vec2::ONE)).max_element() / self.zoom
    }

    /// From the middle of the room to a pixel, in world units.
    fn reach(&self, layout: &Layout, pixel: Vec2) -> Vec2 {
        (pixel - self.room(layout).center()) * vec2(1.0, -1.0) * self.scale(layout)
    }

    /// Magnifies by `zoom`, and brings what was under the pixel `from` under the pixel `to`. The middle of the
    /// stage stays over the map, so that the map cannot be lost.
    pub(super) fn grab(&mut self, layout: &Layout, from: Vec2, to: Vec2, zoom: f32) {
        let grabbed = self.pan + self.reach(layout, from);
        let greatest_zoom = (self.zoom * self.scale(layout) / LEAST_SCALE).max(2.0);
        self.zoom = (self.zoom * zoom).clamp(LEAST_ZOOM, greatest_zoom);
        let limit = self.home.half_size();
        self.pan = (grabbed - self.reach(layout, to)).clamp(-limit, limit);
    }
}

pub(super) fn move_camera(
    maps: Query<(Entity, &NavGraph)>,
    tile_sizes: Query<&TilemapTileSize>,
    pathfinder: Pathfinder,
    (controls, layout, time): (Res<Controls>, Res<Layout>, Res<Time<Real>>),
    mut view: ResMut<View>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    let tile_size = tile_sizes.iter().next().copied().unwrap_or_default();
    let corners = maps.iter().flat_map(|it| corners(it.0, it.1, &pathfinder));
    let tiles = corners.map(|it| Rect::from_center_half_size(it, tile_size.into()));
    let home = (view.frame.or(tiles.reduce(|a, b| a.union(b)))).unwrap_or(view.home);
    let is_new_map = !home.size().abs_diff_eq(view.home.size(), 1.0);
    view.home = home;
    if is_new_map || controls.pressed(RESET) {
        (view.zoom, view.pan) = (1.0, Vec2::ZERO);
    }

    let is_down = |key| f32::from(controls.down.contains(&key));
    let heading = vec2(
        is_down(KeyCode::ArrowRight) - is_down(KeyCode::ArrowLeft),
        is_down(KeyCode::ArrowDown) - is_down(KeyCode::ArrowUp),
    );
    if heading != Vec2::ZERO {
        let step = heading * PAN_SPEED * time.delta_secs();
        view.grab(&layout, step, Vec2::ZERO, 1.0);
    }

    let middle = home.center() + view.pan + view.reach(&layout, layout.window / 2.0);
    camera.translation = middle.extend(0.0);
    camera.scale = Vec2::splat(view.scale(&layout)).extend(1.0);
}

/// The centres of a map's outermost tiles. A chunked world has none.
fn corners(map: Entity, graph: &NavGraph, pathfinder: &Pathfinder) -> Vec<Vec2> {
    let Ok(grid) = graph.navigator().map(|it| it.grid()) else {
        return Vec::new();
    };
    if grid.width() == 0 {
        return Vec::new();
    }
    // On hexes, the second row or column may stick out further than the first.
    let (right, top) = (grid.width() - 1, grid.height() - 1);
    let tiles = [
        [0, 0],
        [right, 0],
        [0, top],
        [right, top],
        [right, 1],
        [1, top],
    ];
    let position = |[x, y]: [u32; 2]| pathfinder.position_of(map, TilePos::new(x, y));
    tiles.into_iter().filter_map(position).collect()
}
