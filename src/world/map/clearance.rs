//! The graphs on which round agents are routed, so that none is sent through a gap that it does not fit.
//!
//! Each map uses a profile that it has for a disc's size, or derives one.

use std::sync::Arc;

use super::Map;
use crate::grid::{Diagonals, Footprint, Shape};
use crate::world::link::Links;
use crate::world::{DiscSize, ProfileId, ProfileSpec};

impl Map {
    /// The base, the footprint and the roundness of the profile that a disc needs.
    #[inline]
    fn needs(&self, base: usize, size: DiscSize) -> (usize, Footprint, bool) {
        let layout = self.shape.layout();
        let size = if layout.is_hex() {
            size.on_hexes
        } else {
            size.on_squares
        };
        let own = self.spec.profiles[base].footprint;
        let footprint = if own.span() >= size.into() {
            own
        } else {
            Footprint::new(size, size)
        };
        (base, footprint, layout.diagonals() == Diagonals::Always)
    }

    #[inline]
    fn find(&self, wanted: (usize, Footprint, bool)) -> Option<usize> {
        (self.spec.profiles.iter()).position(|it| (it.base, it.footprint, it.is_round) == wanted)
    }

    /// The profile for a disc, once it has been [provided](Self::provide).
    #[inline]
    pub(super) fn disc_profile(&self, base: usize, size: DiscSize) -> Option<usize> {
        let profile = self.find(self.needs(base, size))?;
        self.narrow_profile(profile).map(|_| profile)
    }

    /// The first profile that has the tiles of another and covers only one.
    #[inline]
    pub(super) fn narrow_profile(&self, profile: usize) -> Option<usize> {
        let base = self.spec.profiles[profile].base;
        (self.spec.profiles.iter()).position(|it| (it.base, it.footprint) == (base, Footprint::ONE))
    }

    pub(super) fn shape_for(&self, profile: usize) -> Shape {
        if self.spec.profiles[profile].is_round {
            self.shape.clone().with_diagonals(Diagonals::CutOneCorner)
        } else {
            self.shape.clone()
        }
    }

    /// Derives the profiles that a round agent needs. Returns whether any was missing.
    pub(in crate::world) fn provide(&mut self, profile: &ProfileId, links: &Links) -> bool {
        let Some((base, size)) = self.profile_named(&profile.name).zip(profile.disc) else {
            return false;
        };
        if self.disc_profile(base, size).is_some() {
            return false;
        }
        let needs = self.needs(base, size);
        for wanted @ (_, footprint, is_round) in [needs, (base, Footprint::ONE, false)] {
            if self.find(wanted).is_some() {
                continue;
            }
            self.spec.profiles.push(ProfileSpec {
                footprint,
                is_round,
                ..self.spec.profiles[base].clone()
            });
            if self.is_built() {
                let graph = self.build_graph(self.graphs.len(), links);
                Arc::make_mut(&mut self.graphs).push(graph);
            }
        }
        self.centre_profiles();
        true
    }
}
