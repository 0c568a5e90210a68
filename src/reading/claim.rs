//! The effect of a tile on the place that it lies on.

use crate::grid::TileCost;
use crate::side::Hold;
use crate::world::Opening;

/// What one tile says about its place. Where tiles are stacked the greatest counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Terrain {
    #[default]
    Absent,
    Ground,
    Cost(TileCost),
    /// A wall that comes from an editor's properties or collision shapes. A walkable tile on a higher layer bridges it.
    Marked,
    Blocked,
    Bridge(TileCost),
    /// From a `NavCost`.
    Priced(TileCost),
    /// From a `NavBlocked`.
    Solid,
}

impl Terrain {
    pub fn is_wall(self) -> bool {
        matches!(self, Self::Marked | Self::Blocked | Self::Solid)
    }
}

/// What one tile or object says about a place, for one profile.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Claim {
    pub terrain: Terrain,
    /// The level of the piece's layer in an editor.
    pub level: u32,
    /// Whether it bridges the marked walls of lower levels.
    pub bridges: bool,
    /// `None` means that the piece blocks sight exactly when it blocks walking.
    pub is_opaque: Option<bool>,
    pub penalty: Option<TileCost>,
    pub opening: Option<Opening>,
    pub height: Option<f32>,
    pub hold: Option<Hold>,
}

impl From<Terrain> for Claim {
    fn from(terrain: Terrain) -> Self {
        Self {
            terrain,
            ..Self::default()
        }
    }
}

/// The sum of the claims on one place. The order in which they are added changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stack {
    /// The greatest terrain other than marked walls, and the highest level that has a marked wall.
    greatest: Terrain,
    marked: Option<u32>,
    /// The highest level that bridges.
    bridge: u32,
    /// Whether any claim is explicitly opaque, and whether any claim is a wall that is not explicitly transparent.
    has_opaque: bool,
    has_dark_wall: bool,
    /// The highest.
    pub penalty: Option<TileCost>,
    pub opening: Option<Opening>,
    pub height: Option<f32>,
    pub hold: Option<Hold>,
}

impl Stack {
    #[inline]
    pub fn add(&mut self, claim: Claim) {
        match claim.terrain {
            Terrain::Marked => self.marked = self.marked.max(Some(claim.level)),
            terrain => self.greatest = self.greatest.max(terrain),
        }
        if claim.bridges {
            self.bridge = self.bridge.max(claim.level);
        }
        self.has_opaque |= claim.is_opaque == Some(true);
        self.has_dark_wall |= claim.terrain.is_wall() && claim.is_opaque.is_none();
        self.penalty = self.penalty.max(claim.penalty);
        self.height = self.height.into_iter().chain(claim.height).reduce(f32::max);
        self.opening = self.opening.max(claim.opening);
        self.hold = self.hold.max(claim.hold);
    }

    /// Whether anything on the place blocks sight.
    #[inline]
    pub fn is_opaque(&self) -> bool {
        self.has_opaque || (self.has_dark_wall && self.terrain().is_wall())
    }

    /// Whether a claim is a wall that nothing in the stack bridges.
    pub fn upholds(&self, claim: Claim) -> bool {
        claim.terrain.is_wall() && (claim.terrain != Terrain::Marked || claim.level >= self.bridge)
    }

    #[inline]
    pub fn terrain(&self) -> Terrain {
        match self.marked {
            Some(level) if level >= self.bridge => self.greatest.max(Terrain::Marked),
            _ => self.greatest,
        }
    }
}
