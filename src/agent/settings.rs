//! What the game says about an agent, apart from its order.

use crate::steering::Disc;
use crate::world::{Id, ProfileId};

/// Which kind of motion an agent has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gait {
    Stepped,
    Body {
        is_immovable: bool,
    },
    Disc(Disc),
    /// The game moves the agent. A solid agent takes up whichever tile it is put on.
    Manual {
        is_solid: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub map: Id,
    pub profile: ProfileId<'static>,
    pub gait: Gait,
    /// Whether its requests go before all others.
    pub is_first: bool,
}
