//! The overlay's ranges, fields, links, jumps and one-way steps.

use bevy::prelude::*;

use crate::grid::{Pos, Toll};
use crate::planner::FieldView;
use crate::plugin::draw::Canvas;
use crate::search::Range;
use crate::side::Leap;
use crate::world::{GraphView, Id, Link, Place, SideGraph, World};

const RANGE: Srgba = Srgba::rgb(0.1, 0.5, 1.0);
const FLOW: Srgba = Srgba::new(0.1, 0.3, 0.45, 0.55);
const LINK: Srgba = Srgba::new(0.75, 0.1, 0.85, 0.9);
const LEAP: Srgba = Srgba::new(0.75, 0.1, 0.85, 0.3);
const ONE_WAY: Srgba = Srgba::new(0.85, 0.15, 0.1, 0.95);
const TOLL: Srgba = Srgba::new(1.0, 0.55, 0.0, 0.95);

/// Fainter towards its edge.
pub(super) fn paint_range(canvas: &mut Canvas, range: &Range) {
    let dearest = range
        .tiles()
        .fold(f64::MIN_POSITIVE, |most, (_, cost)| most.max(cost));
    for (pos, cost) in range.tiles() {
        canvas.tile(
            pos,
            RANGE
                .with_alpha(0.6 - 0.25 * (cost / dearest) as f32)
                .into(),
        );
    }
}

/// An arrow along the field's next step, a violet dot where it leads to another map, or a dark dot on a goal.
pub(super) fn paint_flow(canvas: &mut Canvas, view: &FieldView, map: Id, tile: Pos) {
    let Ok(graph) = view.terrain.graph_of(map) else {
        return;
    };
    let (grid, centre, here) = (
        graph.grid(),
        graph.geometry.centre(tile),
        Place { map, tile },
    );
    let field = view.field.over(&view.terrain);
    match field.towards(here) {
        _ if !grid.is_open(tile) => {}
        Ok(Some(next)) if next.map != map => canvas.line(centre, centre + 0.01, 0.3, LINK.into()),
        Ok(Some(next)) => {
            let heading = grid
                .layout()
                .embed(grid.shape().shortest_line(tile, next.tile));
            canvas.arrowhead(centre, heading, 0.2, FLOW.into());
        }
        Ok(None) if field.distance(here) == Ok(Some(0.0)) => {
            canvas.line(centre, centre + 0.01, 0.3, FLOW.into())
        }
        _ => {}
    }
}

/// On each side with a toll, an arrow the way that pays. On a barred one, a bar and an arrow the
/// way that is still open.
pub(super) fn paint_tolls(canvas: &mut Canvas, map: GraphView, pos: Pos) {
    for side in map.grid().layout().sides() {
        let out = canvas.step(side);
        let middle = map.geometry.centre(pos) + out / 2.0;
        match map.grid().toll(pos, side) {
            Toll::Free => {}
            Toll::Extra(_) => canvas.arrowhead(middle - out * 0.1, out, 0.16, TOLL.into()),
            Toll::Barred => {
                let reach = out.perp() * 0.25;
                canvas.line(middle - reach, middle + reach, 0.06, ONE_WAY.into());
                canvas.arrowhead(middle - out * 0.12, -out, 0.2, ONE_WAY.into());
            }
        }
    }
}

/// The links that stay on the map.
pub(super) fn paint_links(canvas: &mut Canvas, map: GraphView, world: &World) {
    let is_on_map = |link: &&Link| {
        !link.leaves_map()
            && [link.from, link.to]
                .iter()
                .all(|end| map.grid().contains(end.tile))
    };
    for link in world.links_from(map.map, &default()).filter(is_on_map) {
        let from = map.geometry.centre(link.from.tile);
        let to = map.geometry.centre(link.to.tile);
        canvas.line(from, to, 0.06, LINK.into());
        canvas.arrowhead(to, to - from, 0.3, LINK.into());
    }
}

/// Points along a jump or a fall, in the plane.
pub(super) fn arc(side: SideGraph, from: Pos, leap: Leap) -> impl Iterator<Item = Vec2> + Clone {
    /// Enough for the highest jump to look round.
    const SEGMENTS: u32 = 16;

    let (start, trajectory) = (
        side.graph.geometry.centre(from),
        *side.leaps.trajectory(leap.trajectory),
    );
    (0..=SEGMENTS).map(move |nth| {
        start + trajectory.at(trajectory.seconds() * f64::from(nth) / f64::from(SEGMENTS))
    })
}

/// The jumps and falls from a tile. Of those that land on one level and on one side, only the shortest is drawn, and only if
/// the tile further on has none such. Those from or to the middle of a ladder are left out. All of them would hide the map.
pub(super) fn paint_leaps(canvas: &mut Canvas, side: SideGraph, from: Pos) {
    let by = |it: &Leap| side.leaps.trajectory(it.trajectory).by;
    let is_on_floor = |tile| {
        side.surroundings()
            .is_on_floor(side.graph.shape().centre_of(tile))
    };
    for leap in side.leaps.from(from) {
        let (shape, towards) = (side.graph.shape(), ivec2(by(leap).x.signum(), 0));
        let is_leap = |from: Option<Pos>, to: Option<Pos>| {
            from.zip(to)
                .is_some_and(|(from, to)| side.leaps.between(from, to).is_some())
        };
        let (onward, nearer) = (shape.shift(from, towards), shape.shift(leap.to, -towards));
        let has_shorter = if towards == IVec2::ZERO {
            is_leap(
                shape.shift(from, IVec2::NEG_X),
                shape.shift(leap.to, IVec2::NEG_X),
            )
        } else {
            is_leap(onward, Some(leap.to)) || is_leap(Some(from), nearer)
        };
        if has_shorter || !is_on_floor(from) || !is_on_floor(leap.to) {
            continue;
        }
        let points = Vec::from_iter(arc(side, from, *leap));
        points
            .array_windows()
            .for_each(|&[a, b]| canvas.line(a, b, 0.05, LEAP.into()));
    }
}
