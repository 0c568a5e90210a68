//! Every jump and fall that a body can make on any map, with the tiles that each needs to be clear.

use std::ops::Range;

use glam::{I8Vec2, IVec2, ivec2};

use super::trajectory::{MoveKind, Trajectory};
use super::view::SideView;
use super::window::{Marks, Window};

/// In tiles: the lowest jump rises `LEAST_RISE` above its higher end. The apexes of the higher jumps are `APEX_STEP` apart.
const LEAST_RISE: f64 = 0.25;
const APEX_STEP: f64 = 0.5;
/// In tiles: a plain jump keeps this much room under the body's feet. A controller that steps at 60 Hz falls about this far
/// short of the true parabola.
const CLEARANCE: f64 = 0.15;
/// A body that overlaps a tile by less than this only touches it.
const TOUCH: f64 = 1e-4;

/// An index into a [`Moveset`].
pub(crate) type TrajectoryId = u32;

#[derive(Debug)]
pub(super) struct Template {
    pub trajectory: Trajectory,
    /// The tiles that the body passes over, from the tile that it leaves, with the marks that each must not have.
    pub passed: Box<[(I8Vec2, Marks)]>,
    /// The tiles that must be solid, because the body slides along them.
    wall: Box<[I8Vec2]>,
}

#[derive(Debug)]
pub(super) struct Moveset {
    pub templates: Vec<Template>,
    /// Each landing that has a jump, with its jumps in the order in which they are tried.
    pub jumps: Vec<(IVec2, Range<TrajectoryId>)>,
    /// To the left, straight down and to the right: the falls of one tile, two tiles and so on.
    pub falls: [Range<TrajectoryId>; 3],
    /// The least and the greatest offset of any tile that a move depends on.
    pub bounds: [IVec2; 2],
}

impl Template {
    /// `from` is an index into the window.
    #[inline]
    pub fn is_clear(&self, window: &Window, from: usize) -> bool {
        self.wall
            .iter()
            .all(|&by| window.marks_beside(from, by).contains(Marks::SOLID))
            && self
                .passed
                .iter()
                .all(|&(by, marks)| !window.marks_beside(from, by).intersects(marks))
    }
}

impl Moveset {
    pub fn new(view: &SideView) -> Self {
        let mut templates = Vec::new();
        let mut add = |new: Vec<Template>| {
            let first = templates.len() as TrajectoryId;
            templates.extend(new);
            first..templates.len() as TrajectoryId
        };
        let falls = [-1, 0, 1].map(|side| {
            let falls = (1..=view.max_fall as i32).map(|depth| Trajectory::fall(view, side, depth));
            add(falls.map(|it| template(view, it, 0.0)).collect())
        });
        let mut jumps = Vec::new();
        for rise in (-view.jump_drop()..=view.jump as i32).filter(|_| view.jump > 0.0) {
            let length = view.longest_jump(rise).max(1.0) as i32;
            let landings = (-length..=length)
                .map(|it| ivec2(it, rise))
                .filter(|it| it.x != 0 || it.y > 0);
            jumps.extend(landings.map(|by| (by, add(jumps_to(view, by)))));
        }
        let [mut low, mut high] = view.footprint().bounds();
        for (by, _) in templates.iter().flat_map(|it| &it.passed) {
            low = low.min(by.as_ivec2());
            high = high.max(by.as_ivec2());
        }
        // A landing depends on the floor under it.
        Self {
            templates,
            jumps,
            falls,
            bounds: [low - IVec2::Y, high],
        }
    }
}

/// The lowest jump comes first, since it is the quickest.
fn jumps_to(view: &SideView, by: IVec2) -> Vec<Template> {
    let (top, highest) = (f64::from(by.y.max(0)), f64::from(view.jump));
    let apexes = (0..).map(|nth| top + LEAST_RISE + APEX_STEP * f64::from(nth));
    let apexes = apexes.take_while(|&it| it < highest).chain([highest]);
    let plain = apexes.filter_map(|apex| Trajectory::jump(view, by, apex));
    let mut jumps = Vec::from_iter(plain.map(|it| template(view, it, CLEARANCE)));
    if by.x.abs() == 1 && by.y > 0 {
        let up_the_wall = |rise: f64| {
            let [low, high] = view.footprint().bounds();
            let column = if by.x > 0 { high.x + 1 } else { low.x - 1 };
            Template {
                wall: (high.y.min(by.y - 1)..by.y)
                    .map(|row| ivec2(column, row).as_i8vec2())
                    .collect(),
                ..template(
                    view,
                    Trajectory::up_a_wall(view, by, highest.min(top + rise)),
                    0.0,
                )
            }
        };
        jumps.insert(0, up_the_wall(LEAST_RISE));
        // As a last resort, add a jump that only just fits into a tunnel as high as the body's footprint.
        let headroom = f64::from(view.height.ceil() - view.height);
        jumps.extend((headroom < LEAST_RISE).then(|| up_the_wall(headroom)));
    }
    jumps
}

/// Finds the tiles that a body passes over, one column at a time. That is exact, because the body is over a column for one
/// stretch of time, and its height has one maximum.
fn template(view: &SideView, trajectory: Trajectory, clearance: f64) -> Template {
    let (by, [low, high], apex_time) = (
        trajectory.by,
        view.footprint().bounds(),
        trajectory.time_of_apex(),
    );
    let (width, height) = (f64::from(view.width), f64::from(view.height));
    let left_edge = f64::from(low.x + high.x + 1) / 2.0 - width / 2.0;
    let feet_at = |time: f64| {
        let (true_height, floor) = (
            trajectory.height_at(time),
            if time < apex_time { 0 } else { by.y },
        );
        (true_height - clearance).max(true_height.min(floor.into()))
    };
    let columns = Vec::from_iter((low.x + by.x.min(0)..=high.x + by.x.max(0)).map(|column| {
        let gap = f64::from(column) - left_edge;
        let [first, last] = trajectory.times_between(gap - width + TOUCH, gap + 1.0 - TOUCH);
        let highest = trajectory.height_at(apex_time.clamp(first, last));
        let rows = (feet_at(first).min(feet_at(last)) + TOUCH).floor() as i32
            ..(highest + height - TOUCH).ceil() as i32;
        // The feet sink into these rows from above, so a floor on one of them would end the flight.
        let floors = (feet_at(last) + TOUCH).floor() as i32..(highest + TOUCH).floor() as i32;
        (column, rows, if last > apex_time { floors } else { 0..0 })
    }));
    let is_drop_through = view.drops_through && trajectory.kind == MoveKind::Fall && by.x == 0;
    let mut passed = Vec::new();
    for (nth, (column, rows, floors)) in columns.iter().enumerate() {
        for row in rows.clone() {
            let mut marks = Marks::SOLID | Marks::OUTSIDE | Marks::UNLOADED;
            marks.set(
                Marks::FLOOR,
                floors.contains(&row) && !(is_drop_through && row == -1),
            );
            marks.set(Marks::WALL_ABOVE, rows.contains(&(row + 1)));
            marks.set(
                Marks::WALL_RIGHT,
                columns.get(nth + 1).is_some_and(|it| it.1.contains(&row)),
            );
            passed.push((ivec2(*column, row).as_i8vec2(), marks));
        }
    }
    Template {
        trajectory,
        passed: passed.into(),
        wall: Box::default(),
    }
}
