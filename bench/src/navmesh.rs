//! The same round agents in `landmass`, on a mesh of merged rectangles.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_tilenav::grid::{Grid, Pos};
use landmass::{
    Agent, Archipelago, ArchipelagoOptions, CoordinateSystem, FromAgentRadius, Island,
    NavigationMesh, Transform, XY,
};

use crate::Outcome;
use crate::measure::{median, micros};

/// `landmass` has another version of glam than Bevy.
type Vec2 = <XY as CoordinateSystem>::Coordinate;

const FRAME: f32 = 1.0 / 60.0;

/// The frames that are timed, after the first has found all the paths.
const FRAMES: usize = 120;

/// The median microseconds of a frame in which each trip's agent is steered and moved. The options are the defaults.
pub fn frame(
    grid: &Grid,
    trips: impl Iterator<Item = (Pos, Pos)>,
    (radius, speed): (f32, f32),
) -> Outcome<f64> {
    let mut archipelago = Archipelago::<XY>::new(ArchipelagoOptions::from_agent_radius(radius));
    let mesh = Arc::new(mesh(grid).validate()?);
    archipelago.add_island(Island::new(Transform::default(), mesh));
    let centre = |tile: Pos| Vec2::new(tile.x as f32, tile.y as f32) + 0.5;
    let agents = Vec::from_iter(trips.map(|(start, goal)| {
        let mut agent = Agent::create(centre(start), Vec2::ZERO, radius, speed, speed);
        agent.current_target = Some(centre(goal));
        archipelago.add_agent(agent)
    }));
    let mut moving = 0;
    let mut frame = || {
        archipelago.update(FRAME);
        moving = 0;
        for &id in &agents {
            if let Some(agent) = archipelago.get_agent_mut(id) {
                agent.velocity = *agent.get_desired_velocity();
                agent.position += agent.velocity * FRAME;
                moving += usize::from(agent.velocity != Vec2::ZERO);
            }
        }
    };
    frame();
    let time = median((0..FRAMES).map(|_| micros(&mut frame).0).collect());
    if moving * 10 < agents.len() * 9 {
        return Err(format!("only {moving} of landmass's agents are moving").into());
    }
    Ok(time)
}

/// Covers the open tiles with rectangles, each as wide and then as tall as it can be.
fn rectangles(grid: &Grid) -> Vec<[[u32; 2]; 2]> {
    let mut is_free = Vec::from_iter(grid.positions().map(|it| grid.is_open(it)));
    let (width, height, mut found) = (grid.width(), grid.height(), Vec::new());
    let index = |x, y| (y * width + x) as usize;
    for Pos { x, y } in grid.positions() {
        let right = (x..width)
            .find(|&it| !is_free[index(it, y)])
            .unwrap_or(width);
        let has_room = |row| {
            is_free[index(x, row)..index(right, row)]
                .iter()
                .all(|&it| it)
        };
        if right > x {
            let top = (y..height).find(|&it| !has_room(it)).unwrap_or(height);
            (y..top).for_each(|row| is_free[index(x, row)..index(right, row)].fill(false));
            found.push([[x, y], [right, top]]);
        }
    }
    found
}

/// A rectangle has a vertex at each corner of another that lies on its outline, so that they share their edges.
fn mesh(grid: &Grid) -> NavigationMesh<XY> {
    let rectangles = rectangles(grid);
    let (mut numbers, mut vertices) = (BTreeMap::new(), Vec::new());
    for &[[left, bottom], [right, top]] in &rectangles {
        for [x, y] in [[left, bottom], [right, bottom], [right, top], [left, top]] {
            numbers.entry([x, y]).or_insert_with(|| {
                vertices.push(Vec2::new(x as f32, y as f32));
                vertices.len() - 1
            });
        }
    }
    let polygons = Vec::from_iter(rectangles.iter().map(|&[[left, bottom], [right, top]]| {
        let outline = (left..right).map(|x| [x, bottom]);
        let outline = outline.chain((bottom..top).map(|y| [right, y]));
        let outline = outline.chain((left + 1..=right).rev().map(|x| [x, top]));
        let outline = outline.chain((bottom + 1..=top).rev().map(|y| [left, y]));
        Vec::from_iter(outline.filter_map(|it| numbers.get(&it).copied()))
    }));
    NavigationMesh {
        vertices,
        polygon_type_indices: vec![0; polygons.len()],
        polygons,
        height_mesh: None,
    }
}
