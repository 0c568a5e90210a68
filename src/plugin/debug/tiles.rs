//! The overlay's tile layers: one mesh for each map, redrawn only when it would differ.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::view::{Sight, View, tiles_in};
use super::{NavDebug, colour_for, routes};
use crate::grid::{Pos, Revision};
use crate::plugin::draw::{Canvas, Easel};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::{NavGraph, NavRange};
use crate::side::Matter;
use crate::world::{Geometry, GraphView};

/// With more tiles in view, several are drawn as one block.
const MAX_TILES: i64 = 16_384;

const WALL: Srgba = Srgba::new(0.9, 0.1, 0.15, 0.9);
const BLOCKED: Srgba = Srgba::new(0.9, 0.1, 0.15, 0.18);
const DEAR: Srgba = Srgba::rgb(1.0, 0.45, 0.0);
const CHEAP: Srgba = Srgba::rgb(0.0, 0.8, 0.35);
const VISITED: Srgba = Srgba::new(0.6, 0.2, 1.0, 0.4);
const EDGE: Srgba = Srgba::new(0.1, 0.25, 0.45, 0.8);

/// Everything that a map's mesh depends on.
#[derive(Clone, PartialEq)]
pub(super) struct Scene {
    debug: NavDebug,
    geometry: Geometry,
    tiles: IRect,
    revision: Revision,
    regions_settled: bool,
    is_3d: bool,
    answered: u64,
    ranges: Vec<(Entity, u32)>,
    fields: Vec<Revision>,
}

impl Scene {
    /// The tiles in view, or none if there are too many to draw their details.
    fn tiles_in_detail(&self) -> impl Iterator<Item = Pos> + use<> {
        let IRect { min, max } = self.tiles;
        let rows = if self.area() <= MAX_TILES {
            min.y..max.y
        } else {
            0..0
        };
        rows.flat_map(move |y| (min.x..max.x).map(move |x| ivec2(x, y).into()))
    }

    fn area(&self) -> i64 {
        self.tiles.size().as_i64vec2().element_product()
    }
}

#[derive(Component)]
pub(super) struct Overlay {
    map: Entity,
    scene: Scene,
}

pub(super) fn draw_tiles(
    debug: Res<NavDebug>,
    navigation: Res<Navigation>,
    maps: Query<Entity, With<NavGraph>>,
    ranges: Query<(Entity, Ref<NavRange>)>,
    overlays: Query<(Entity, &Overlay)>,
    view: View,
    (mut easel, mut outlines): (Easel, ResMut<Assets<GizmoAsset>>),
    mut commands: Commands,
) {
    let shown = overlays
        .iter()
        .map(|(entity, shown)| (shown.map, (entity, &shown.scene)));
    let mut shown: EntityHashMap<_> = shown.collect();
    let (runtime, world) = (&navigation.runtime, &navigation.runtime.world);
    for map in &maps {
        let graph = world.placed(id_of(map), &default()).ok();
        let Some(
            sight @ Sight {
                graph, seen, is_3d, ..
            },
        ) = graph.filter(|_| debug.enabled).and_then(|it| view.of(it))
        else {
            continue;
        };
        let ranges = ranges
            .iter()
            .filter(|(_, range)| debug.ranges && range.on(map).is_some());
        let ranges: Vec<_> = ranges.collect();
        let fields = Vec::from_iter(runtime.fields.on(graph.map, world).filter(|_| debug.fields));
        let scene = Scene {
            ranges: (ranges.iter())
                .map(|(entity, range)| (*entity, range.last_changed().get()))
                .collect(),
            fields: fields.iter().map(|field| field.revision).collect(),
            debug: *debug,
            is_3d,
            geometry: *graph.geometry,
            tiles: tiles_in(seen, graph),
            revision: graph.grid().revision(),
            regions_settled: debug.regions && graph.navigator.regions_settled(),
            answered: if debug.visited {
                runtime.planner.answered
            } else {
                0
            },
        };
        let mut entity = match shown.remove(&map) {
            Some((_, old)) if *old == scene => continue,
            Some((entity, _)) => commands.entity(entity),
            None => commands.spawn(Name::new("Navigation overlay")),
        };
        let visited = debug
            .visited
            .then(|| runtime.visited(graph.map))
            .into_iter()
            .flatten();
        let mut canvas = paint(&scene, graph, visited);
        for range in ranges.iter().filter_map(|(_, range)| range.on(map)) {
            routes::paint_range(&mut canvas, range);
        }
        for pos in scene.tiles_in_detail() {
            for field in &fields {
                routes::paint_flow(&mut canvas, field, graph.map, pos);
            }
            match graph.side() {
                _ if !debug.links => {}
                Some(side) => routes::paint_leaps(&mut canvas, side, pos),
                None => routes::paint_tolls(&mut canvas, graph, pos),
            }
        }
        if debug.links {
            routes::paint_links(&mut canvas, graph, world);
        }
        entity.try_insert(Overlay { map, scene });
        if is_3d {
            let handle = outlines.add(outline(&canvas, sight));
            entity.try_remove::<Mesh2d>().try_insert((
                Gizmo {
                    handle,
                    ..default()
                },
                Transform::IDENTITY,
            ));
        } else {
            entity.try_remove::<Gizmo>();
            easel.show(entity, canvas, graph.geometry.top + 0.4);
        }
    }
    for &(entity, _) in shown.values() {
        commands.entity(entity).try_despawn();
    }
}

/// A 2D mesh does not show in 3D, so each of its shapes is drawn as a loop of lines on the ground.
fn outline(canvas: &Canvas, sight: Sight) -> GizmoAsset {
    /// A shape is drawn this much smaller, so that the loops of two tiles do not lie on each other.
    const SHRINK: f32 = 0.85;

    let mut lines = GizmoAsset::new();
    for (corners, colour) in canvas.polygons() {
        let middle = corners.clone().sum::<Vec2>() / corners.len() as f32;
        let colour = colour.with_alpha((2.0 * colour.alpha).min(1.0));
        lines.lineloop(
            corners.map(|it| sight.lift(middle.lerp(it, SHRINK))),
            colour,
        );
    }
    lines
}

fn paint<'a>(scene: &Scene, map: GraphView<'a>, visited: impl Iterator<Item = Pos>) -> Canvas<'a> {
    let (grid, debug, IRect { min, max }) = (map.grid(), scene.debug, scene.tiles);
    let stride = (scene.area() as f32 / MAX_TILES as f32)
        .sqrt()
        .ceil()
        .max(1.0) as i32;
    let blocks = (scene.tiles.size() + stride - 1) / stride;
    let corners = (0..blocks.y)
        .flat_map(|y| (0..blocks.x).map(move |x| min + ivec2(x, y) * stride))
        .map(Pos::from);

    let mut was_visited = vec![false; blocks.element_product() as usize];
    for tile in visited.map(IVec2::from) {
        if tile.cmpge(min).all() && tile.cmplt(max).all() {
            let block = (tile - min) / stride;
            was_visited[(block.y * blocks.x + block.x) as usize] = true;
        }
    }

    // The cells of a side view are drawn on the tiles that hold the body's feet.
    let to_world = map
        .side()
        .map_or(map.geometry, |_| &map.owner.geometry)
        .to_world;
    // A floor that is mostly empty, such as a bridge, would hide what lies below it.
    let is_outlined = map.owner.has_depth() && stride == 1;
    let is_shown_as_blocked = |pos| {
        map.side()
            .map_or(!grid.is_open(pos), |it| it.matter(pos) == Matter::Solid)
            && (!is_outlined
                || grid
                    .adjacent(grid.shape().node_inside(pos))
                    .any(|it| grid.cell(it).is_open()))
    };
    let mut canvas = Canvas::new(map.geometry, grid.layout(), to_world);
    for (pos, visited) in corners.zip(was_visited).filter(|it| grid.contains(it.0)) {
        let tints = [
            (debug.walls && is_shown_as_blocked(pos)).then_some(BLOCKED),
            debug.costs.then(|| cost_tint(map, pos)).flatten(),
            debug.regions.then(|| region_tint(map, pos)).flatten(),
            visited.then_some(VISITED),
        ];
        for tint in tints.into_iter().flatten() {
            if stride == 1 {
                canvas.tile(pos, tint.into());
            } else {
                let size = (max - IVec2::from(pos)).min(IVec2::splat(stride));
                canvas.polygon(block_outline(map.geometry, pos, size), tint.into());
            }
        }
    }
    for pos in scene.tiles_in_detail() {
        if debug.edges && grid.is_open(pos) {
            // Each tile draws its half of each step.
            let centre = map.geometry.centre(pos);
            for dir in grid.exits(pos) {
                canvas.line(centre, centre + canvas.step(dir) * 0.47, 0.06, EDGE.into());
            }
        }
        if debug.walls {
            canvas.walls(grid, pos, 0.07, WALL.into());
        }
    }
    canvas
}

fn cost_tint(map: GraphView, pos: Pos) -> Option<Srgba> {
    let cost = map.grid().cost(pos).get().filter(|&cost| cost != 1.0)?;
    let (lowest, highest) = map.grid().cost_range()?;
    let (colour, extreme) = if cost > 1.0 {
        (DEAR, highest)
    } else {
        (CHEAP, lowest)
    };
    Some(colour.with_alpha(0.1 + 0.5 * cost.log(extreme.get()?)))
}

fn region_tint(map: GraphView, pos: Pos) -> Option<Srgba> {
    let region = map.navigator.region(pos)?;
    Some(colour_for(region).with_alpha(0.55).into())
}

/// The parallelogram that a block of tiles roughly fills.
fn block_outline(geometry: &Geometry, corner: Pos, size: IVec2) -> [Vec2; 4] {
    // Two tiles along, a hex map's zigzag has come back into line.
    let along = |by: IVec2| geometry.centre((IVec2::from(corner) + by).into());
    let [x, y] = IVec2::AXES.map(|axis| (along(2 * axis) - along(IVec2::ZERO)) / 2.0);
    let origin = geometry.centre(corner) - (x + y) / 2.0;
    let (x, y) = (x * size.x as f32, y * size.y as f32);
    [origin, origin + x, origin + x + y, origin + y]
}
