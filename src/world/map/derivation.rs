//! Building the graph of a wide profile or a side view a little at a time.

use super::Map;
use crate::grid::{Filling, Pos};
use crate::search::Assembly;
use crate::side::Leaps;
use crate::world::ProfileGraph;
use crate::world::link::Links;

/// Loading or unloading chunks restarts a derivation. After this many starts it runs without pausing, since the streaming may
/// never stop.
const MAX_STARTS: u32 = 3;
/// Widening a patch takes one unit of work for this many tiles read. With obstacles, penalties or fogs it takes four times as
/// much.
const READ_PER_UNIT: usize = 2;

#[derive(Debug, Default)]
enum Stage {
    #[default]
    NotBegun,
    /// The flag says whether walking can differ from planning anywhere.
    Filling(Box<Filling>, bool),
    Assembling(Box<Assembly>),
    Done(Box<Assembly>),
}

#[derive(Debug, Default)]
pub(super) struct Derivation {
    pub profile: usize,
    stage: Stage,
    starts: u32,
    leaps: Option<Leaps>,
    /// The tiles, and the ends of the links, that have changed since the derivation began.
    pub tiles: Vec<Pos>,
    pub link_ends: Vec<(Pos, Pos)>,
}

impl Derivation {
    pub fn new(profile: usize) -> Self {
        Self {
            profile,
            ..Self::default()
        }
    }

    pub fn note_edits(&mut self, tiles: &[Pos], link_ends: &[(Pos, Pos)]) {
        if !matches!(self.stage, Stage::NotBegun) {
            self.tiles.extend(tiles);
            self.link_ends.extend(link_ends);
        }
    }

    pub fn start_over(&mut self) {
        *self = Self {
            starts: self.starts,
            ..Self::new(self.profile)
        };
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done(_))
    }

    /// Continues for about `budget` units of work, and returns the work done.
    pub fn advance(&mut self, map: &Map, links: &Links, budget: u64) -> u64 {
        let mut work = 0;
        while !self.is_done() && (work < budget || self.starts >= MAX_STARTS) {
            work += self.step(map, links);
        }
        work
    }

    fn step(&mut self, map: &Map, links: &Links) -> u64 {
        let (profile, mut work) = (self.profile, 0);
        let footprint = map.spec.profiles[profile].footprint;
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::NotBegun => {
                self.starts += 1;
                let filling = Filling::new(map.shape_for(profile), footprint);
                Stage::Filling(Box::new(filling), map.has_footing(profile))
            }
            Stage::Filling(mut filling, has_footing) => {
                let fill = |filling: &mut Filling| {
                    let patch = filling.next_patch()?;
                    let (tiles, footing) = map.derived_patch(patch, profile, has_footing);
                    filling.put_patch(patch, &tiles, footing);
                    let read = (patch.size + footprint.span() as i32).element_product() as usize;
                    Some(
                        ((read + patch.len() / 2) * (1 + 3 * usize::from(has_footing))
                            / READ_PER_UNIT) as u64,
                    )
                };
                let done = (filling.make_room())
                    .or_else(|| fill(&mut filling))
                    .or_else(|| filling.join());
                work = done.unwrap_or(0);
                match done {
                    Some(_) => Stage::Filling(filling, has_footing),
                    None => {
                        let mut grid = filling.finish();
                        self.leaps = map.add_leaps(&mut grid, profile);
                        let grid = map.with_links(grid, profile, links, self.leaps.as_ref());
                        Stage::Assembling(Box::new(Assembly::new(grid)))
                    }
                }
            }
            Stage::Assembling(mut assembly) => match assembly.advance() {
                Some(done) => {
                    work = done;
                    Stage::Assembling(assembly)
                }
                None => Stage::Done(assembly),
            },
            done @ Stage::Done(_) => done,
        };
        work
    }

    /// Finishes the graph, however much work that takes. The edits in `tiles` and `link_ends` must still be applied to it.
    pub fn finish(mut self, map: &Map, links: &Links) -> ProfileGraph {
        loop {
            if let Stage::Done(assembly) = self.stage {
                let mut navigator = assembly.finish(map.spec.memory_cap);
                navigator.move_origin(map.shape.origin());
                return ProfileGraph::new(
                    map.spec.profiles[self.profile].name.clone(),
                    navigator,
                    self.leaps,
                );
            }
            self.step(map, links);
        }
    }
}
