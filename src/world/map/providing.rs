//! Giving a map the graphs and the indexes that its agents use, and no others.
//!
//! A round agent must not be sent through a gap that it does not fit through. So each map uses an existing profile of the right
//! size for the disc, or derives a new profile.

use smallvec::SmallVec;

use super::Map;
use super::derivation::Derivation;
use crate::grid::{Diagonals, Footprint, Shape};
use crate::search::Navigator;
use crate::world::graph::Use;
use crate::world::link::Links;
use crate::world::{ChangeLog, DiscSize, ProfileId, ProfileSpec};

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

    /// The profile for a disc, once the graph with its walls has been built.
    #[inline]
    pub(super) fn disc_profile(&self, base: usize, size: DiscSize) -> Option<usize> {
        let profile = self.find(self.needs(base, size))?;
        self.graph(self.narrow_profile(profile)?).map(|_| profile)
    }

    /// The first profile that has the same tiles as `profile` and covers only one tile.
    #[inline]
    pub(super) fn narrow_profile(&self, profile: usize) -> Option<usize> {
        let base = self.spec.profiles[profile].base;
        (self.spec.profiles.iter()).position(|it| (it.base, it.footprint) == (base, Footprint::ONE))
    }

    pub(super) fn shape_for(&self, profile: usize) -> Shape {
        let spec = &self.spec.profiles[profile];
        if spec.side.is_some() {
            self.shape.clone().with_diagonals(Diagonals::Never)
        } else if spec.is_round {
            self.shape.clone().with_diagonals(Diagonals::CutOneCorner)
        } else {
            self.shape.clone()
        }
    }

    /// The index of the profile with this base, footprint and roundness, which is added if there is none.
    fn find_or_add(
        &mut self,
        wanted @ (base, footprint, is_round): (usize, Footprint, bool),
    ) -> usize {
        self.find(wanted).unwrap_or_else(|| {
            let spec = ProfileSpec {
                footprint,
                is_round,
                ..self.spec.profiles[base].clone()
            };
            self.spec.profiles.push(spec);
            self.uses.push(Use::Nothing);
            if self.is_built() {
                self.graphs_mut().push(None);
            }
            self.centre_profiles();
            self.spec.profiles.len() - 1
        })
    }

    /// Says which profiles agents have. Returns whether that has changed what any graph is used for.
    pub(in crate::world) fn set_uses<'a>(
        &mut self,
        profiles: impl Iterator<Item = &'a ProfileId<'static>>,
    ) -> bool {
        let mut used = SmallVec::<[(usize, Use); 8]>::from_iter([(0, Use::Routes)]);
        for profile in profiles {
            match (self.profile_named(&profile.name), profile.disc) {
                (None, _) => {}
                (Some(own), None) => used.push((own, Use::Routes)),
                (Some(base), Some(_)) if self.spec.profiles[base].side.is_some() => {}
                (Some(base), Some(size)) => {
                    let routed = self.find_or_add(self.needs(base, size));
                    let narrow = self.narrow_profile(base);
                    let narrow =
                        narrow.unwrap_or_else(|| self.find_or_add((base, Footprint::ONE, false)));
                    used.extend([(routed, Use::Routes), (narrow, Use::Walls)]);
                }
            }
        }
        let mut has_changed = false;
        for profile in 0..self.uses.len() {
            let uses = used.iter().filter(|it| it.0 == profile).map(|it| it.1);
            let new = uses.max().unwrap_or_default();
            let old = std::mem::replace(&mut self.uses[profile], new);
            if old != new && self.is_built() {
                self.change_use(profile, old, new);
                has_changed = true;
            }
        }
        has_changed
    }

    fn change_use(&mut self, profile: usize, old: Use, new: Use) {
        let is_derived = self.spec.profiles[profile].base != profile;
        match self.graph(profile).map(|it| it.is_asked()) {
            _ if is_derived && new == Use::Nothing => {
                self.graphs_mut()[profile] = None;
                self.derivations.retain(|it| it.profile != profile);
            }
            None if old == Use::Nothing => self.derivations.push(Derivation::new(profile)),
            // Questions differ between the peers of a networked game, so agents must not use indexes that were built for
            // questions.
            Some(is_asked) if new == Use::Routes || (old == Use::Routes && !is_asked) => {
                self.navigator_mut(profile)
                    .into_iter()
                    .for_each(Navigator::drop_indexes);
            }
            _ => {}
        }
    }

    /// Builds the wanted graphs, for about `budget` units of work. Returns the work done, and the profiles whose graphs are
    /// finished.
    pub(in crate::world) fn derive_graphs(
        &mut self,
        links: &Links,
        log: &mut ChangeLog,
        budget: u64,
    ) -> (u64, Vec<usize>) {
        /// Applying a tile that was edited during the derivation takes this much work, plus one unit for each tile of the
        /// footprint's side.
        const WORK_PER_EDIT: usize = 32;
        let (mut work, mut finished) = (0, Vec::new());
        for mut derivation in std::mem::take(&mut self.derivations) {
            work += derivation.advance(self, links, budget.saturating_sub(work));
            if !derivation.is_done() {
                self.derivations.push(derivation);
                continue;
            }
            let (tiles, link_ends) = (
                std::mem::take(&mut derivation.tiles),
                std::mem::take(&mut derivation.link_ends),
            );
            let profile = derivation.profile;
            self.graphs_mut()[profile] = Some(derivation.finish(self, links));
            self.edit_graph(profile, &tiles, &link_ends, links, log);
            work += (tiles.len() * (WORK_PER_EDIT + self.spec.profiles[profile].footprint.span()))
                as u64;
            finished.push(profile);
        }
        (work, finished)
    }

    /// Maintains all the indexes of a graph that agents are routed on, but only the regions of any other graph. Returns the
    /// work done.
    pub(in crate::world) fn maintain(&mut self, profile: usize, budget: u64) -> u64 {
        let is_routed = self.uses[profile] == Use::Routes;
        match self.navigator_mut(profile) {
            Some(navigator) if is_routed => navigator.maintain(budget),
            Some(navigator) => navigator.maintain_regions(budget),
            None => 0,
        }
    }

    /// Maintains the search indexes of the graphs that only questions use. Returns the work done.
    pub(in crate::world) fn maintain_asked(&mut self, budget: u64) -> u64 {
        let mut work = 0;
        for profile in 1..self.graphs.len() {
            if self.uses[profile] != Use::Routes
                && self.graph(profile).is_some_and(|it| it.is_asked())
                && let Some(navigator) = self.navigator_mut(profile)
            {
                work += navigator.maintain_search_indexes(budget.saturating_sub(work));
            }
        }
        work
    }
}
