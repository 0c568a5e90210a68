//! All that differs between Bevy 0.19 and Bevy 0.20. No other file checks the version.
//!
//! Only `bevy-0.20/Cargo.toml` has the feature `bevy_0_20`.

use bevy::prelude::*;

/// Defines the parameter of an observer that watches a bundle's lifecycle event.
macro_rules! lifecycle_parameters {
    ($($name:ident: $event:ident),*) => {$(
        #[cfg(not(feature = "bevy_0_20"))]
        pub(crate) type $name<'w, 't, B> = On<'w, 't, $event, B>;
        #[cfg(feature = "bevy_0_20")]
        pub(crate) type $name<'w, 't, B> = On<'w, 't, $event<B>>;
    )*};
}

lifecycle_parameters!(OnAdd: Add, OnInsert: Insert, OnRemove: Remove);
