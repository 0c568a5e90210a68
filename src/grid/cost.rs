//! Costs. They are floats in the public API and fixed-point numbers inside, so that every machine finds the same path.

/// The cost of a step or a path, in units of 2^-22.
///
/// The most expensive step costs under 2^35, even with every toll on it, and the largest map has 2^26 tiles. So the cost of a
/// path stays under 2^61.
pub(crate) type Cost = u64;

const COST_BITS: u32 = 22;
const UNIT: f64 = (1_u32 << COST_BITS) as f64;

/// Step lengths are in units of 2^-15.
pub(crate) const LENGTH_BITS: u32 = 15;
pub(crate) const STRAIGHT: u32 = 1 << LENGTH_BITS;
/// √2, to about one part in a million.
pub(super) const DIAGONAL: u32 = 46_341;

pub(crate) fn cost_to_f64(cost: Cost) -> f64 {
    cost as f64 / UNIT
}

/// Converts a cost to fixed point, saturating at both ends.
pub(crate) fn cost_from_f32(cost: f32) -> Cost {
    cost_from_f64(cost.into())
}

/// Converts a cost to fixed point, saturating at both ends.
pub(crate) fn cost_from_f64(cost: f64) -> Cost {
    (cost * UNIT).round() as Cost
}

/// A tile cost outside the range that [`TileCost`] holds.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[error("a tile cost must be from {min} to {max}, not {0}", min = TileCost::MIN, max = TileCost::MAX)]
pub struct CostError(pub f32);

/// Compares bits, so that an error about NaN equals itself.
impl PartialEq for CostError {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for CostError {}

/// The cost of entering a tile, or a marker that the tile is blocked.
///
/// A cost lies from [`MIN`](Self::MIN) to [`MAX`](Self::MAX). It is stored with a precision of 2^-22, which is within three
/// parts in a million anywhere in that range. [`BLOCKED`](Self::BLOCKED) sorts before every other cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileCost(u32);

impl TileCost {
    /// The lowest cost.
    pub const MIN: f32 = 0.05;
    /// The highest cost.
    pub const MAX: f32 = 1000.0;
    /// A tile that cannot be entered.
    pub const BLOCKED: Self = Self(0);
    /// A cost of 1, for plain ground.
    pub const ONE: Self = Self(1 << COST_BITS);

    /// Creates a cost, and checks that it is in range.
    ///
    /// # Errors
    /// If `cost` is NaN or out of range. Zero and negative costs are out of range.
    pub fn new(cost: f32) -> Result<Self, CostError> {
        if (Self::MIN..=Self::MAX).contains(&cost) {
            Ok(Self(cost_from_f32(cost) as u32))
        } else {
            Err(CostError(cost))
        }
    }

    /// The cost, or `None` for a blocked tile.
    pub fn get(self) -> Option<f32> {
        let exact = cost_to_f64(self.units());
        // 0.1 is not a whole number of units, but should read back as it was written.
        let tidy = ((exact * 1e6).round() / 1e6) as f32;
        let reads_back = Self::new(tidy) == Ok(self);
        (!self.is_blocked()).then_some(if reads_back { tidy } else { exact as f32 })
    }

    /// The cost plus a penalty, capped at the highest cost. A blocked tile stays blocked, and a blocked penalty means no
    /// penalty.
    #[inline]
    pub(crate) fn plus(self, penalty: Self) -> Self {
        match self.is_blocked() || penalty.is_blocked() {
            true => self,
            false => {
                Self((self.units() + penalty.units()).min((Self::MAX as Cost) << COST_BITS) as u32)
            }
        }
    }

    /// Creates and checks a penalty. Zero gives [`BLOCKED`](Self::BLOCKED), which means no penalty.
    pub(crate) fn penalty(extra: f32) -> Result<Self, CostError> {
        if extra == 0.0 {
            Ok(Self::BLOCKED)
        } else {
            Self::new(extra)
        }
    }

    /// Whether the tile cannot be entered.
    #[inline]
    pub fn is_blocked(self) -> bool {
        self.0 == 0
    }

    /// The cost in fixed point, which is zero for a blocked tile.
    #[inline]
    pub(crate) fn units(self) -> Cost {
        Cost::from(self.0)
    }

    #[inline]
    pub(super) fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline]
    pub(super) fn bits(self) -> u32 {
        self.0
    }

    /// Scales `rate`, the cost of a straight step, to a step of this length.
    #[inline]
    pub(crate) fn stretch(rate: Cost, length: u32) -> Cost {
        (rate * Cost::from(length)) >> LENGTH_BITS
    }

    /// The cost of a step of this length onto the tile.
    #[inline]
    pub(crate) fn over(self, length: u32) -> Cost {
        Self::stretch(self.units(), length)
    }
}
