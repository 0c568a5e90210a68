//! Drawing thin walls, which no tile's texture shows.

use bevy::prelude::*;

use super::{Canvas, Easel};
use crate::grid::Revision;
use crate::plugin::bevy_version::OnRemove;
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::Placements;

/// Draws a tilemap's thin walls as lines, and keeps them current. Put it on a tilemap that has a
/// [`NavMap`](crate::NavMap).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, tilemap: Entity) {
/// commands.entity(tilemap).insert(DrawWalls::default());
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[require(DrawnWalls)]
pub struct DrawWalls {
    /// The lines' colour.
    pub colour: Color,
    /// The lines' width, as a fraction of a tile's width.
    pub width: f32,
}

impl Default for DrawWalls {
    fn default() -> Self {
        Self {
            colour: Color::srgb_u8(38, 43, 58),
            width: 0.16,
        }
    }
}

#[derive(Component, Default)]
pub(super) struct DrawnWalls {
    mesh: Option<Entity>,
    showing: Option<(Revision, DrawWalls, bevy::math::Affine2)>,
}

pub(super) fn draw_walls(
    mut maps: Query<(Entity, &DrawWalls, &mut DrawnWalls)>,
    navigation: Res<Navigation>,
    placements: Placements,
    mut easel: Easel,
    mut commands: Commands,
) {
    for (map, style, mut drawn) in &mut maps {
        let Ok(graph) = navigation.runtime.world.graph(id_of(map), &default()) else {
            continue;
        };
        // A chunked world has no single tilemap whose space could be used for drawing.
        let to_local = match graph.shape().is_paged() {
            true => {
                placements.of(map, graph.geometry.projection).0.inverse() * graph.geometry.to_world
            }
            false => graph.geometry.to_local,
        };
        let wanted = Some((graph.owner.walls_revision, *style, to_local));
        if std::mem::replace(&mut drawn.showing, wanted) == wanted {
            continue;
        }
        let (grid, colour) = (graph.grid(), style.colour.to_linear());
        let mut canvas = Canvas::new(graph.geometry, grid.layout(), to_local);
        for pos in grid.positions() {
            canvas.walls(grid, pos, style.width, colour);
        }
        let known = (drawn.mesh).filter(|&mesh| commands.get_entity(mesh).is_ok());
        let mesh = known.unwrap_or_else(|| commands.spawn(ChildOf(map)).id());
        drawn.mesh = Some(mesh);
        easel.show(commands.entity(mesh), canvas, 0.2);
    }
}

pub(super) fn erase_walls(
    removed: OnRemove<DrawWalls>,
    mut maps: Query<&mut DrawnWalls>,
    mut commands: Commands,
) {
    if let Ok(mut drawn) = maps.get_mut(removed.entity)
        && let Some(mesh) = std::mem::take(&mut *drawn).mesh
    {
        commands.entity(mesh).try_despawn();
    }
}
