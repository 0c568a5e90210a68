//! Lower bounds on the cost between two sets of tiles, from their bounding boxes: on the lattice, and
//! in the lanes of the landmarks.

use glam::{I64Vec2, I64Vec3};

use super::Navigator;
use super::heuristic::StraightLine;
use super::landmarks::Span;
use super::sweep::potential;
use crate::grid::{Cost, Grid, Node};

/// Longer distances count as this many steps, so that no cost overflows.
const MAX_STEPS: i64 = 1 << 26;

/// A bounding box along the lattice axes u and v, and along their sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LatticeBox {
    low: I64Vec3,
    high: I64Vec3,
}

impl LatticeBox {
    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub fn shifted(self, by: I64Vec2) -> Self {
        let by = by.extend(by.x + by.y);
        Self {
            low: self.low + by,
            high: self.high + by,
        }
    }

    /// The shift that takes its low corner to that of another.
    pub fn offset_to(self, other: Self) -> I64Vec2 {
        (other.low - self.low).truncate()
    }

    pub fn is_one_tile(self) -> bool {
        self.low == self.high
    }
}

/// The Manhattan, octile or hex distance, over ground that is all as cheap as a map's cheapest tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Metric {
    /// The cost of a step along the axis with the greater distance.
    major_cost: Cost,
    /// What each unit of distance along the other axis adds.
    minor_cost: Cost,
    is_hex: bool,
}

impl Metric {
    /// It is zero on a map with links of its own or with wrapped edges.
    pub fn of(grid: &Grid) -> Self {
        let [mut major_cost, mut minor_cost] = [0; 2];
        if !grid.has_shortcuts() {
            [major_cost, minor_cost] = StraightLine::step_costs_on(grid);
        }
        Self {
            major_cost,
            minor_cost,
            is_hex: grid.layout().is_hex(),
        }
    }

    /// One that exceeds neither. `None` if one is of hexes and the other of squares.
    pub fn min(self, other: Self) -> Option<Self> {
        (self.is_hex == other.is_hex).then_some(Self {
            major_cost: self.major_cost.min(other.major_cost),
            minor_cost: self.minor_cost.min(other.minor_cost),
            is_hex: self.is_hex,
        })
    }

    /// At most the distance to `to` from any tile of `from`.
    #[inline]
    pub fn least(self, from: LatticeBox, to: LatticeBox) -> Cost {
        self.across((to.low - from.high).max(from.low - to.high))
    }

    /// At least the distance to `to` from any tile of `from`.
    pub fn most(self, from: LatticeBox, to: LatticeBox) -> Cost {
        self.across((to.low - from.low).max(from.high - to.high))
    }

    #[inline]
    fn across(self, gaps: I64Vec3) -> Cost {
        let [du, dv, dw] = (gaps.to_array()).map(|gap| gap.clamp(0, MAX_STEPS).cast_unsigned());
        match self.is_hex {
            true => self.major_cost * du.max(dv).max(dw),
            false => self.major_cost * du.max(dv) + self.minor_cost * du.min(dv),
        }
    }
}

/// The bounds of some tiles of one map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub lattice: LatticeBox,
    span: Span,
    least_potential: Cost,
    most_potential: Cost,
}

impl Extent {
    /// The bounds of one cell. Only the lanes in `lane_mask` are read.
    #[inline]
    pub fn of(map: &Navigator, node: Node, lane_mask: u32) -> Self {
        let at = map.grid().shape().lattice(node).as_i64vec2();
        let at = at.extend(at.x + at.y);
        let potential = potential(map.grid().cell(node));
        Self {
            lattice: LatticeBox { low: at, high: at },
            span: map.landmarks().bounds(map.grid(), lane_mask).span(node),
            least_potential: potential,
            most_potential: potential,
        }
    }

    /// A bit for each lane of a map's landmarks that may be read now.
    pub fn ready_lanes(map: &Navigator) -> u32 {
        map.landmarks().ready()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            lattice: self.lattice.union(other.lattice),
            span: self.span.union(other.span),
            least_potential: self.least_potential.min(other.least_potential),
            most_potential: self.most_potential.max(other.most_potential),
        }
    }

    /// The ALT bound on a path from one of its tiles to one of another's. Both must be of open tiles,
    /// and have been taken with the same lanes, not none, since the map last changed.
    #[inline]
    pub fn landmark_bound(&self, to: &Self, map: &Navigator) -> Cost {
        let gap = Cost::from(self.span.gap(&to.span)) << map.landmarks().shift();
        (gap + to.least_potential).saturating_sub(self.most_potential)
    }
}
