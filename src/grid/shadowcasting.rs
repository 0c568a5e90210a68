//! The field of view, by shadowcasting (Bergström, 2001), with shadows of the tiles' true shapes.
//!
//! The view is cut into sectors: eight on squares and twelve on hexes. In each, a tile is a `depth` of steps
//! outwards and a `column` of steps across, and a ray is the slope of column over depth. Rings of tiles are
//! visited outwards, and each ring by rising column, which is the order in which rays pass through them.
//!
//! A slope is a quotient of small whole numbers, so two slopes are equal as floats exactly when they are really equal.

use glam::IVec2;
use smallvec::{SmallVec, smallvec};

use super::sight::Occluder;
use super::{Dir, Layout, Pos, Sight, Wrap};

/// In sixths of a step, as depth and column: a tile's corners that face the eye, by rising slope.
const SQUARE_CORNERS: &[[i32; 2]] = &[[3, -3], [-3, -3], [-3, 3]];
const HEX_CORNERS: &[[i32; 2]] = &[[2, -2], [-2, -4], [-4, -2], [-2, 2]];

/// How much of a tile is in view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Lit {
    #[default]
    No,
    /// The tile is opaque, and light falls on it but not on its centre.
    Partly,
    Centre,
}

/// What is known of one tile of a ring.
#[derive(Clone, Copy, Debug, Default)]
struct Spot {
    lit: Lit,
    is_opaque: bool,
}

/// The tiles at one depth.
#[derive(Debug, Default)]
struct Ring {
    spots: Vec<Spot>,
    /// The tiles in view, each with its index, its position, and its lattice offset from the eye.
    lit: Vec<(usize, Pos, IVec2)>,
}

impl Ring {
    #[inline]
    fn light(&mut self, index: usize, pos: Pos, offset: IVec2, new: Spot) {
        let spot = &mut self.spots[index];
        if spot.lit == Lit::No {
            self.lit.push((index, pos, offset));
        }
        spot.lit = spot.lit.max(new.lit);
        spot.is_opaque = new.is_opaque;
    }
}

/// The rays that are still unblocked, as open intervals of slopes in rising order.
#[derive(Clone, Debug)]
struct Light(SmallVec<[[f64; 2]; 8]>);

impl Light {
    /// Whether unblocked rays come arbitrarily close to a slope, on at least one side of it.
    #[inline]
    fn touches(&self, slope: f64) -> bool {
        let nth = self.0.partition_point(|&[_, high]| high < slope);
        self.0.get(nth).is_some_and(|&[low, _]| low <= slope)
    }

    /// Takes out the rays between two slopes. Returns whether there were any.
    fn block(&mut self, from: f64, to: f64) -> bool {
        let first = self.0.partition_point(|&[_, high]| high <= from);
        let end = self.0.partition_point(|&[low, _]| low < to);
        if first >= end || from >= to {
            return false;
        }
        let (low, high) = (self.0[first][0], self.0[end - 1][1]);
        for nth in (first + 1..end).rev() {
            self.0.remove(nth);
        }
        match (low < from, to < high) {
            (false, false) => _ = self.0.remove(first),
            (true, false) => self.0[first] = [low, from],
            (false, true) => self.0[first] = [to, high],
            (true, true) => {
                self.0[first] = [low, from];
                self.0.insert(first + 1, [to, high]);
            }
        }
        true
    }
}

struct Sector {
    outwards: Dir,
    /// 1 or -1, for the direction of rotation in which the sector's columns rise.
    hand: i32,
    /// The sides between the corners that face the eye.
    sides: [Dir; 3],
    /// The lattice offsets of a step outwards and of one across.
    axes: [IVec2; 2],
    light: Light,
}

impl Sector {
    fn new(layout: Layout, outwards: Dir, hand: i32) -> Self {
        let back = |turns: i32| layout.opposite(layout.turn(outwards, turns * hand));
        let (sides, least_slope) = match layout.is_hex() {
            true => ([2, 1, 0].map(back), 0.5),
            false => ([2, 0, 0].map(back), 0.0),
        };
        Self {
            outwards,
            hand,
            sides,
            axes: [0, 2].map(|turns| layout.delta(layout.turn(outwards, turns * hand))),
            light: Light(smallvec![[least_slope, 1.0]]),
        }
    }

    /// The place of one of its tiles in a ring, given that ring's length.
    #[inline]
    fn place(&self, depth: i32, column: i32, length: usize) -> usize {
        let place = self.outwards.index() as i32 * depth + self.hand * column;
        match place {
            ..0 => (place + length as i32) as usize,
            _ if place as usize >= length => place as usize - length,
            _ => place as usize,
        }
    }

    /// The lattice offset of one of its tiles from the eye.
    #[inline]
    fn offset(&self, depth: i32, column: i32) -> IVec2 {
        self.axes[0] * depth + self.axes[1] * column
    }
}

impl Sight {
    /// The tiles that are visible from `eye`, nearest rings first. The time that this takes does not depend on the size of the
    /// map.
    ///
    /// A tile that is not opaque is visible exactly when [`sees`](Self::sees) says so. Visibility between two such tiles is
    /// therefore symmetric. An opaque tile is visible if any light falls on it, or if it is a corner between two visible opaque
    /// tiles. The field of view is round on squares, and a hexagon on hexes.
    #[doc(alias("fov", "shadowcasting"))]
    pub fn field_of_view(&self, eye: Pos, radius: u32) -> Vec<Pos> {
        let reach = i64::from(radius.min(1 << 30));
        // Half a step more keeps single tiles from sticking out on the axes.
        let last_column = |depth: i32| match self.shape.layout().is_hex() {
            true => depth,
            false => depth.min((reach * (reach + 1) - i64::from(depth).pow(2)).isqrt() as i32),
        };
        let mut tiles = Vec::with_capacity(256);
        self.cast_within(eye, radius, last_column, |pos, _, _| tiles.push(pos));
        tiles
    }

    /// Visits each tile that is in view within some rings, with its lattice offset and whether its centre is seen.
    pub(crate) fn cast(&self, eye: Pos, rings: u32, visit: impl FnMut(Pos, IVec2, bool)) {
        self.cast_within(eye, rings, |depth| depth, visit);
    }

    /// As [`cast`](Self::cast), as far across each ring as `last_column` says.
    fn cast_within(
        &self,
        eye: Pos,
        rings: u32,
        last_column: impl Fn(i32) -> i32,
        mut visit: impl FnMut(Pos, IVec2, bool),
    ) {
        let (shape, layout) = (&self.shape, self.shape.layout());
        if shape.node(eye).is_none() {
            return;
        }
        visit(eye, IVec2::ZERO, true);
        let hands = |side| [1, -1].map(|hand| Sector::new(layout, side, hand));
        let mut sectors = Vec::from_iter(layout.sides().into_iter().flat_map(hands));
        let (mut ring, mut walls) = (Ring::default(), Vec::new());
        let mut inner = vec![Spot {
            lit: Lit::Centre,
            is_opaque: false,
        }];
        for depth in 1..=rings.min(shape.span().saturating_mul(2)) as i32 {
            ring.spots.clear();
            (ring.spots).resize(layout.dirs().len() * depth as usize, Spot::default());
            sectors.retain(|sector| !sector.light.0.is_empty());
            let last = last_column(depth);
            for (nth, sector) in sectors.iter_mut().enumerate() {
                self.light_row(eye, sector, [depth, last], &mut ring, |column| {
                    walls.push((nth, column));
                });
            }
            for (nth, column) in walls.drain(..) {
                if column < last && !layout.is_hex() {
                    self.light_corner(eye, &sectors[nth], [depth, column + 1], &inner, &mut ring);
                }
            }
            for (index, pos, offset) in ring.lit.drain(..) {
                if shape.wrap() == Wrap::None || self.is_shortest(eye, pos, offset) {
                    visit(pos, offset, ring.spots[index].lit == Lit::Centre);
                }
            }
            if sectors.is_empty() {
                return;
            }
            std::mem::swap(&mut ring.spots, &mut inner);
        }
    }

    /// On a map that wraps, a tile is seen only by the line that `sees` takes.
    fn is_shortest(&self, eye: Pos, pos: Pos, offset: IVec2) -> bool {
        let line = (self.shape).shortest_line(eye.min(pos), eye.max(pos));
        offset == if eye < pos { line } else { -line }
    }

    #[inline]
    fn look_up(&self, eye: Pos, offset: IVec2) -> (Pos, Occluder) {
        let pos = self.shape.shift_in_bounds(eye, offset);
        let node = pos.and_then(|pos| self.shape.node(pos));
        let cell = node.map_or(Occluder::OUTSIDE, |node| self.cell(node));
        (pos.unwrap_or_default(), cell)
    }

    /// Lights the tiles of one sector at one depth, and casts their shadows. `note_wall` is called with the column of each
    /// opaque tile.
    #[inline]
    fn light_row(
        &self,
        eye: Pos,
        sector: &mut Sector,
        [depth, last]: [i32; 2],
        ring: &mut Ring,
        mut note_wall: impl FnMut(i32),
    ) {
        let layout = self.shape.layout();
        let corners = match layout.is_hex() {
            true => HEX_CORNERS,
            false => SQUARE_CORNERS,
        };
        let (far, mut next) = (f64::from(depth), 0);
        for [low, high] in SmallVec::<[_; 8]>::from_slice(&sector.light.0) {
            let first = ((low * (far - 0.5) - 0.5) as i32).max(next);
            next = ((high * (far + 0.5) + 0.5) as i32).min(last) + 1;
            for column in first..next {
                let offset = sector.offset(depth, column);
                let (pos, cell) = self.look_up(eye, offset);
                let corner = |nth: usize| {
                    let [out, across] = corners[nth];
                    f64::from(6 * column + across) / f64::from(6 * depth + out)
                };
                if !cell.walls().is_empty() {
                    for nth in 0..corners.len() - 1 {
                        if cell.walls().contains(sector.sides[nth]) {
                            sector.light.block(corner(nth), corner(nth + 1));
                        }
                    }
                }
                let is_seen = sector.light.touches(f64::from(column) / far);
                let is_opaque = cell.is_opaque();
                if is_opaque {
                    note_wall(column);
                }
                let is_lit = is_opaque && sector.light.block(corner(0), corner(corners.len() - 1));
                let lit = match () {
                    () if cell == Occluder::OUTSIDE => continue,
                    () if is_seen => Lit::Centre,
                    () if is_lit => Lit::Partly,
                    () => continue,
                };
                let index = sector.place(depth, column, ring.spots.len());
                ring.light(index, pos, offset, Spot { lit, is_opaque });
            }
        }
    }

    /// No light falls on the corner tile of a square room. The corner is shown if both walls beside it, and the floor between
    /// them, are visible.
    fn light_corner(
        &self,
        eye: Pos,
        sector: &Sector,
        [depth, column]: [i32; 2],
        inner: &[Spot],
        ring: &mut Ring,
    ) {
        let is_wall = |spot: Spot| spot.lit != Lit::No && spot.is_opaque;
        let here = |column| ring.spots[sector.place(depth, column, ring.spots.len())];
        if !is_wall(here(column - 1)) || here(column).lit != Lit::No {
            return;
        }
        let before = |column| match depth {
            1 => inner[0],
            _ => inner[sector.place(depth - 1, column, inner.len())],
        };
        let floor = before(column - 1);
        let other_wall = match column == depth {
            true => here(column + 1),
            false => before(column),
        };
        if floor.lit == Lit::No || floor.is_opaque || !is_wall(other_wall) {
            return;
        }
        let offset = sector.offset(depth, column);
        let (pos, cell) = self.look_up(eye, offset);
        if cell.is_opaque() && cell != Occluder::OUTSIDE {
            let index = sector.place(depth, column, ring.spots.len());
            let spot = Spot {
                lit: Lit::Partly,
                is_opaque: true,
            };
            ring.light(index, pos, offset, spot);
        }
    }
}
