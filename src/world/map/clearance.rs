//! The graphs on which round agents are routed, so that none is sent through a gap that it does not fit.
//!
//! Such an agent goes by a *round name*: that of its profile, and then the footprint that its radius
//! needs on squares and on hexes. Each map resolves that to a profile that it has, or derives one.

use std::sync::Arc;

use super::Map;
use crate::grid::{Diagonals, Footprint, Shape};
use crate::world::ProfileSpec;
use crate::world::graph::split_round_name;
use crate::world::link::Links;

impl Map {
    /// The base, the footprint and the roundness of the profile that a round name stands for.
    #[inline]
    fn needs(&self, name: &str) -> Option<(usize, Footprint, bool)> {
        let ((base, sizes), layout) = (split_round_name(name)?, self.shape.layout());
        let (base, size) = (
            self.profile_named(base)?,
            sizes[usize::from(layout.is_hex())],
        );
        let own = self.spec.profiles[base].footprint;
        let footprint = match own.span() >= size.into() {
            true => own,
            false => Footprint::new(size, size),
        };
        Some((base, footprint, layout.diagonals() == Diagonals::Always))
    }

    #[inline]
    fn find(&self, wanted: (usize, Footprint, bool)) -> Option<usize> {
        (self.spec.profiles.iter()).position(|it| (it.base, it.footprint, it.is_round) == wanted)
    }

    /// The profile for a round name, once it has been [provided](Self::provide).
    #[inline]
    pub(super) fn round_profile(&self, name: &str) -> Option<usize> {
        let profile = self.find(self.needs(name)?)?;
        self.narrow_profile(profile).map(|_| profile)
    }

    /// The first profile that has the tiles of another and covers only one.
    #[inline]
    pub(super) fn narrow_profile(&self, profile: usize) -> Option<usize> {
        let base = self.spec.profiles[profile].base;
        (self.spec.profiles.iter()).position(|it| (it.base, it.footprint) == (base, Footprint::ONE))
    }

    pub(super) fn shape_for(&self, profile: usize) -> Shape {
        match self.spec.profiles[profile].is_round {
            true => self.shape.clone().with_diagonals(Diagonals::CutOneCorner),
            false => self.shape.clone(),
        }
    }

    /// Derives the profiles that a round name needs. Returns whether any was missing.
    pub(in crate::world) fn provide(&mut self, name: &str, links: &Links) -> bool {
        let Some(needs @ (base, ..)) = self
            .needs(name)
            .filter(|_| self.round_profile(name).is_none())
        else {
            return false;
        };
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
