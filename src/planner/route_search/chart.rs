//! The heuristic on one map: the least of a few bounds, each for one way of getting on to the goal.

use crate::grid::{Cost, Node, Revision};
use crate::search::{Extent, LatticeBox, Metric, Navigator};

/// The straight line to the goal across seams, as if the maps that those join were one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    /// Where the line leads, in this map's coordinates. It may be far outside the map.
    pub to: LatticeBox,
    /// It exceeds the metric of no map on the way.
    pub metric: Metric,
    /// What the links on the way cost, and the least that is left at the line's end.
    pub rest: Cost,
}

impl Line {
    #[inline]
    pub fn least_from(&self, from: LatticeBox) -> Cost {
        self.metric.least(from, self.to) + self.rest
    }

    pub fn most_from(&self, from: LatticeBox) -> Cost {
        self.metric.most(from, self.to) + self.rest
    }

    /// Whether it is plainly nowhere above another.
    pub fn is_below(&self, other: &Self) -> bool {
        self.to == other.to
            && self.rest <= other.rest
            && self.metric.min(other.metric) == Some(self.metric)
    }
}

/// A lower bound for the routes that go by way of some tiles: ends of the route, or starts of links.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub tiles: Extent,
    pub region: Option<u32>,
    /// The least that is left to pay from those tiles. It is zero only at the goal.
    pub rest: Cost,
    pub line: Option<Line>,
}

/// Its regions and its landmarks count only until the map changes.
#[derive(Debug)]
pub(super) struct Chart {
    revision: Revision,
    lane_mask: u32,
    has_regions: bool,
    pub metric: Metric,
    /// Sorted by `rest`.
    pub bounds: Vec<Bound>,
}

impl Chart {
    pub fn new(map: &Navigator, uses_landmarks: bool) -> Self {
        Self {
            revision: map.revision(),
            lane_mask: if uses_landmarks {
                Extent::ready_lanes(map)
            } else {
                0
            },
            // Regions that have yet to settle may be renumbered with no edit.
            has_regions: map.regions_settled(),
            metric: Metric::of(map.grid()),
            bounds: Vec::new(),
        }
    }

    #[inline]
    fn has_landmarks(&self, map: &Navigator) -> bool {
        self.lane_mask != 0 && self.revision == map.revision()
    }

    #[inline]
    fn has_regions(&self, map: &Navigator) -> bool {
        self.has_regions && self.revision == map.revision()
    }

    #[inline]
    pub fn extent(&self, map: &Navigator, node: Node) -> Extent {
        let lane_mask = self.lane_mask * u32::from(self.has_landmarks(map));
        Extent::of(map, node, lane_mask)
    }

    /// `None` if it is not known.
    #[inline]
    pub fn region(&self, map: &Navigator, node: Node) -> Option<u32> {
        self.has_regions(map).then(|| map.region_of(node))?
    }

    /// What a bound says of some open tiles of one region. `None` if they cannot reach its tiles.
    #[inline]
    pub fn apply(
        &self,
        map: &Navigator,
        bound: &Bound,
        from: &Extent,
        region: Option<u32>,
    ) -> Option<Cost> {
        if region != bound.region && region.is_some() && self.has_regions(map) {
            return None;
        }
        let mut way = self.metric.least(from.lattice, bound.tiles.lattice);
        if self.has_landmarks(map) {
            way = way.max(from.landmark_bound(&bound.tiles, map));
        }
        let by_line = bound.line.map_or(0, |line| line.least_from(from.lattice));
        Some(by_line.max(way + bound.rest))
    }

    /// The least of the bounds at an open cell, and `cap` at most. With `must_cross`, it is for
    /// routes that leave the map.
    #[inline]
    pub fn estimate(&self, map: &Navigator, node: Node, must_cross: bool, cap: Cost) -> Cost {
        let (from, region) = (self.extent(map, node), self.region(map, node));
        let mut least = cap;
        for bound in &self.bounds {
            if bound.rest >= least {
                break;
            }
            if (bound.rest > 0 || !must_cross)
                && let Some(cost) = self.apply(map, bound, &from, region)
            {
                least = least.min(cost);
            }
        }
        least
    }
}
