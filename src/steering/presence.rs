//! What movers see of each other, and which movers hold their ground when pushed.

use glam::Vec2;

/// Ranks decide which mover gives way: the lower value has the right of way. `IDLE` is for a mover that is going nowhere,
/// `FORCED` for a mover that has to escape from something, and `THROWN` for a mover that has been thrown or is leaving a wall.
/// Each is far from the ranks that distances give, yet small enough that a push still changes it.
pub(super) const IDLE: f32 = 1e9;
pub(super) const FORCED: f32 = -1e5;
pub(super) const THROWN: f32 = -2e5;

/// In steps a second: a disc that is going nowhere and is slower than this stands.
const STANDING_SPEED: f32 = 0.3;

/// Collision layers: two discs meet if each is a member of a layer that the other's filter has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layers {
    pub memberships: u32,
    pub filters: u32,
}

impl Layers {
    pub const GROUND: Self = Self {
        memberships: 1,
        filters: u32::MAX,
    };

    /// Uses the highest bit, which a game is least likely to use.
    const AIR: Self = Self {
        memberships: 1 << 31,
        filters: 1 << 31,
    };

    /// The layers of an agent that has been given none.
    #[inline]
    pub fn usual(is_flying: bool) -> Self {
        if is_flying { Self::AIR } else { Self::GROUND }
    }

    #[inline]
    pub fn meet(self, other: Self) -> bool {
        self.memberships & other.filters != 0 && other.memberships & self.filters != 0
    }
}

/// How good a claim a disc has to the ground that it is on, or is heading for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// The disc is idle, or only passing through.
    #[default]
    Loose,
    /// The disc is far from the target that it chases. If it waits, its fellows may push it, which keeps a horde round in
    /// shape.
    Chasing,
    /// The disc waits its turn at a door, or behind standers.
    Queueing,
    /// The disc is at its target, but has no place there.
    Closing,
    /// The disc has a place at its target.
    Placed,
    /// The disc cannot give way.
    Firm,
}

/// What a mover is after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Errand {
    /// A hash of the target, the goal or the door. Movers with the same site are *fellows*.
    pub site: u32,
    pub standing: Standing,
}

/// What one mover knows of another. It fills one cache line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Presence {
    pub point: Vec2,
    pub velocity: Vec2,
    /// The velocity that the disc would have if no other disc held it back.
    pub(super) intent: Vec2,
    /// A unit vector towards its lead, or zero.
    pub(super) heading: Vec2,
    pub radius: f32,
    pub(super) rank: f32,
    pub(super) queue_rank: f32,
    /// The disc's index. Movers are numbered first, and then bodies.
    pub(super) key: u32,
    pub layers: Layers,
    pub(super) site: u32,
    pub(super) standing: Standing,
    /// Zero for none.
    pub(super) team: u8,
    /// Whether it has stopped at its site.
    pub(super) is_resting: bool,
    /// Whether tile bodies are to go round it.
    pub bars_bodies: bool,
}

impl Presence {
    pub(super) const NOWHERE: Self = Self::body(Vec2::NAN, Vec2::ZERO, 0.0, Layers::GROUND);

    /// A disc that something else moves.
    pub const fn body(point: Vec2, velocity: Vec2, radius: f32, layers: Layers) -> Self {
        Self {
            point,
            velocity,
            intent: velocity,
            heading: Vec2::ZERO,
            radius,
            rank: IDLE,
            queue_rank: IDLE,
            key: u32::MAX,
            layers,
            site: 0,
            standing: Standing::Firm,
            team: 0,
            is_resting: false,
            bars_bodies: false,
        }
    }

    #[inline]
    pub(super) fn is_firm(&self) -> bool {
        self.standing == Standing::Firm
    }

    #[inline]
    pub(super) fn is_thrown(&self) -> bool {
        self.rank < THROWN.midpoint(FORCED)
    }

    #[inline]
    pub(super) fn stands(&self) -> bool {
        self.heading == Vec2::ZERO
            && self.velocity.length_squared() < STANDING_SPEED * STANDING_SPEED
    }

    /// Whether the disc could hold its ground against any other disc.
    #[inline]
    pub(super) fn may_hold(&self) -> bool {
        self.team != 0 || self.is_firm() || (self.is_resting && self.standing > Standing::Chasing)
    }

    /// Whether it keeps its ground when `other` pushes, whatever their ranks.
    #[inline]
    pub(super) fn holds_against(&self, other: &Self) -> bool {
        let is_enemy = self.team != other.team && self.team != 0 && other.team != 0;
        let is_fellow = self.site == other.site
            && self.standing > Standing::Chasing
            && other.standing > Standing::Loose;
        // A disc that is only passing may push a friend off its place. A disc that wants a place for itself may not.
        let is_rival = self.standing == Standing::Placed && other.standing >= Standing::Closing;
        let has_better_claim = self.is_resting && (is_fellow || is_rival);
        self.is_firm() || is_enemy || has_better_claim
    }

    /// Whether `other` must go around this disc, as it would around a wall.
    #[inline]
    pub(super) fn bars(&self, other: &Self) -> bool {
        self.stands() && self.holds_against(other)
    }

    /// Whether it has stopped at the site that `other` is bound for.
    #[inline]
    pub(super) fn rests_with(&self, other: &Self) -> bool {
        self.is_resting && self.site == other.site
    }
}
