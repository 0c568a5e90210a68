//! What a map's author has marked on a tile or an object, and the conventions that decide whether it is a wall.

use glam::{Vec2, Vec2Swizzles, vec2};

use super::Outline;
use crate::grid::TileCost;
use crate::reading::array::Flip;

/// A `BLOCKING` property makes a wall when it is true. An `OPENING` property makes a wall when it is false.
const BLOCKING: [&str; 4] = ["collides", "collision", "solid", "blocked"];
const OPENING: [&str; 2] = ["walkable", "passable"];

pub(super) fn is_collision_layer(name: &str) -> bool {
    is_among(name, &["collision", "collisions"])
}

pub(super) fn is_wall_property(name: &str) -> bool {
    is_among(name, &BLOCKING) || is_among(name, &OPENING)
}

/// A new property in Tiled is a string, so authors often type "true" into one.
pub(crate) fn as_bool(text: &str) -> Option<bool> {
    text.trim().to_ascii_lowercase().parse().ok()
}

fn is_among(name: &str, known: &[&str]) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// Which conventions hold on a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conventions {
    All,
    /// Only the property `walkable`.
    Walkable,
    None,
}

/// The properties of a tile, an object, a tileset, a layer or a group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stated {
    pub walkable: Option<bool>,
    /// Whether any wall property, including `walkable`, says that this blocks.
    pub blocks: Option<bool>,
    pub cost: Option<TileCost>,
}

impl Stated {
    /// Reads a property, with its value as text. If two properties disagree, the result is a wall.
    pub fn note(&mut self, name: &str, value: &str) {
        let Some(value) = as_bool(value) else { return };
        if is_among(name, &BLOCKING) {
            self.blocks = self.blocks.max(Some(value));
        } else if is_among(name, &OPENING) {
            self.blocks = self.blocks.max(Some(!value));
        }
        if name.eq_ignore_ascii_case("walkable") {
            self.walkable = Some(value && self.walkable != Some(false));
        }
    }

    /// Fills in any unset values from `outer`.
    pub fn or(self, outer: Self) -> Self {
        Self {
            walkable: self.walkable.or(outer.walkable),
            blocks: self.blocks.or(outer.blocks),
            cost: self.cost.or(outer.cost),
        }
    }

    pub fn is_wall(self, conventions: Conventions) -> bool {
        match conventions {
            Conventions::All => self.walkable == Some(false) || self.blocks == Some(true),
            Conventions::Walkable => self.walkable == Some(false),
            Conventions::None => false,
        }
    }
}

/// One kind of tile, one IntGrid value or one object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mark {
    /// The number by which rules can match it, in addition to its names.
    pub number: u32,
    pub names: Vec<String>,
    pub stated: Stated,
    /// A tile's collision shapes, measured from the middle of its art, or all that an object covers.
    pub outlines: Vec<Outline>,
    /// Whether `outlines` are collision shapes, which block without needing a rule.
    pub has_collider: bool,
    /// For a tile: the size of its art, and the offset of the art's lowest corner from the cell's centre.
    pub art: Vec2,
    pub corner: Vec2,
    /// What is wrong with its properties.
    pub problem: Option<String>,
}

impl Mark {
    /// The number for a piece that has no number. Only a rule that names no numbers matches it.
    pub const NO_NUMBER: u32 = u32::MAX;

    /// A tile's collision shapes, measured from the centre of its cell.
    pub fn shapes_on_cell(&self, flip: Flip) -> Vec<Outline> {
        let mirror = |is_flipped: bool| if is_flipped { -1.0 } else { 1.0 };
        let art = if flip.d { self.art.yx() } else { self.art };
        let place = |point: Vec2| {
            // The diagonal runs from the top left to the bottom right.
            let point = if flip.d { -point.yx() } else { point };
            self.corner + art / 2.0 + point * vec2(mirror(flip.x), mirror(flip.y))
        };
        (self.outlines.iter().map(|outline| outline.map(place))).collect()
    }
}

/// One tile or object, as rules see it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece<'a> {
    /// `None` for a tile that is only decoration.
    pub number: Option<u32>,
    /// The piece's properties come from the first mark.
    pub marks: [Option<&'a Mark>; 2],
    pub is_object: bool,
}

impl<'a> Piece<'a> {
    pub fn tile(number: Option<u32>, marks: [Option<&'a Mark>; 2]) -> Self {
        Self {
            number,
            marks,
            is_object: false,
        }
    }

    pub fn object(mark: &'a Mark) -> Self {
        Self {
            number: Some(mark.number),
            marks: [Some(mark), None],
            is_object: true,
        }
    }

    pub fn mark(&self) -> Option<&'a Mark> {
        self.marks[0]
    }

    pub fn is_called(&self, name: &str) -> bool {
        let mut names = self.marks.iter().flatten().flat_map(|mark| &mark.names);
        names.any(|known| known == name)
    }
}
