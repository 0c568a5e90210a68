//! What the tiles and the objects on one place add up to.

use smallvec::{SmallVec, smallvec};

use super::array::Placed;
use super::blueprint::{Blueprint, LayerSource};
use super::claim::{Claim, Stack, Terrain};
use super::editor::Cover;
use super::stamps::Stamp;
use crate::grid::{CostError, Dirs, Occluder, Pos, TileCost, Toll};
use crate::world::{Ground, Opening, Tile, Tolls};

/// What is on one place.
pub(super) struct Reading {
    pub tile: Tile,
    /// Whether anything on the place blocks. False for an empty place.
    pub has_wall: bool,
}

/// What has been found on a place so far.
#[derive(Clone)]
pub(super) struct Sum {
    /// Whether the place is plain ground if it has no tile.
    is_ground: bool,
    /// By profile.
    stacks: SmallVec<[Stack; 2]>,
    thin_walls: Dirs,
    opaque_walls: Dirs,
    tolls: Tolls,
    /// Which of the required layers have something on the place.
    satisfied: Vec<usize>,
    /// The rest of a sentence that starts with the tile's position.
    pub problem: Option<String>,
}

impl Sum {
    pub fn new(blueprint: &Blueprint, is_ground: bool) -> Self {
        Self {
            is_ground,
            stacks: smallvec![Stack::default(); blueprint.rules.profiles.len()],
            thin_walls: Dirs::NONE,
            opaque_walls: Dirs::NONE,
            tolls: Tolls::new(),
            satisfied: Vec::new(),
            problem: None,
        }
    }

    /// Adds a tile that lies at `own` on its layer.
    pub fn add_tile(
        &mut self,
        blueprint: &Blueprint,
        layer: &LayerSource,
        own: Pos,
        tile: &Placed,
    ) {
        let piece = layer.piece(own, tile);
        // A tile with a bad property makes its whole map fail, unless the game placed the tile after loading.
        let bad_property = piece.mark().and_then(|it| it.problem.as_ref());
        let overridden = match (overridden(tile), bad_property) {
            (Err(error), _) => Err(error.to_string()),
            (Ok(None), Some(cause)) => Err(cause.clone()),
            (Ok(terrain), _) => Ok(terrain),
        };
        let overridden = overridden.unwrap_or_else(|cause| {
            self.problem = Some(format!("is blocked because {cause}"));
            Some(Terrain::Solid)
        });
        let penalty = tile.penalty.and_then(|extra| TileCost::penalty(extra).ok());
        let walls = blueprint.map_type.dirs(tile.walls);
        for (profile, stack) in self.stacks.iter_mut().enumerate() {
            let ruled = layer.rules.claim(profile, &piece);
            let claim = Claim {
                is_opaque: tile.opaque.or(ruled.is_opaque),
                penalty: penalty.or(ruled.penalty),
                opening: ruled.opening,
                hold: ruled.hold,
                height: tile.height.or(ruled.height),
                ..overridden.map_or(ruled, Into::into)
            };
            if claim.height.is_some_and(|it| !it.is_finite()) {
                self.problem =
                    Some("lies at zero, because its height is not a finite number".into());
            }
            if profile == 0 && claim.is_opaque != Some(false) {
                self.opaque_walls = self.opaque_walls | walls;
            }
            // A profile cannot ignore a tile, so checking the first profile is enough.
            if profile == 0 && claim.terrain != Terrain::Absent {
                self.satisfied.extend(blueprint.satisfied_by(layer, &piece));
            }
            stack.add(claim);
        }
        self.thin_walls = self.thin_walls | walls;
        if tile.walls != 0 || !tile.exits.is_empty() {
            self.add_tolls(blueprint, tile);
        }
    }

    /// Adds a tile's tolls for each profile that pays them, and notes what is wrong with its sides.
    fn add_tolls(&mut self, blueprint: &Blueprint, tile: &Placed) {
        let (map_type, mut named) = (blueprint.map_type, tile.walls);
        for exit in &tile.exits {
            let extra = exit.toll.map(TileCost::new).transpose();
            if let Err(error) = extra {
                self.problem = Some(format!("has a side barred because {error}"));
            }
            if let Some(name) = &exit.profile
                && !blueprint.rules.has_profile(name)
            {
                self.problem = Some(format!(
                    "has exits for the profile {name:?}, which its map does not have"
                ));
            }
            named |= exit.sides;
            let toll = extra.ok().flatten().map_or(Toll::Barred, Toll::Extra);
            for (index, profile) in blueprint.rules.profiles.iter().enumerate() {
                let spec = &profile.spec;
                if (exit.profile.as_ref()).map_or(!spec.flying, |payer| *payer == spec.name) {
                    let sides = map_type.dirs(exit.sides).into_iter();
                    self.tolls.extend(sides.map(|side| (index, side, toll)));
                }
            }
        }
        if map_type.compass(map_type.dirs(named)) != named {
            self.problem = Some("names a side that this map's tiles do not have".into());
        }
    }

    /// Adds all the stamps on the place. Its tiles must have been added, since they may bridge a stamp.
    pub fn add_stamps<'a>(&mut self, stamps: impl Iterator<Item = (&'a Stamp, Cover)> + Clone) {
        for (stamp, _) in stamps.clone().filter(|it| it.1 == Cover::Centre) {
            self.satisfied.extend_from_slice(&stamp.satisfies);
            (self.stacks.iter_mut().zip(&stamp.claims)).for_each(|(stack, &it)| stack.add(it));
        }
        for (stamp, cover) in stamps {
            if let Cover::Sides(walls) = cover
                && self.stacks[0].upholds(stamp.claims[0])
            {
                self.thin_walls = self.thin_walls | walls;
                if stamp.claims[0].is_opaque != Some(false) {
                    self.opaque_walls = self.opaque_walls | walls;
                }
            }
        }
    }

    /// What the place is, once everything on it has been added.
    pub fn reading(&self, blueprint: &Blueprint) -> Reading {
        let mut required = 0..blueprint.rules.required_layers.len();
        let is_complete = required.all(|layer| self.satisfied.contains(&layer));
        let mut tile = Tile {
            profiles: SmallVec::new(),
            walls: self.thin_walls,
            tolls: self.tolls.clone(),
            height: self.stacks[0]
                .height
                .filter(|it| it.is_finite())
                .unwrap_or(0.0),
            // Air that has been bridged is a floor like any other.
            opening: self.stacks[0]
                .opening
                .filter(|&it| it != Opening::Air || self.stacks[0].terrain().is_wall()),
        };
        let mut has_wall = !self.thin_walls.is_empty();
        for mut stack in self.stacks.iter().copied() {
            if !is_complete {
                stack.add(Terrain::Blocked.into());
            }
            has_wall |= stack.terrain().is_wall();
            tile.profiles.push(self.ground(&stack));
        }
        Reading { tile, has_wall }
    }

    fn ground(&self, stack: &Stack) -> Ground {
        let is_void = stack.terrain() == Terrain::Absent && !self.is_ground;
        let cost = match stack.terrain() {
            Terrain::Cost(cost) | Terrain::Bridge(cost) | Terrain::Priced(cost) => cost,
            Terrain::Ground => TileCost::ONE,
            Terrain::Absent if self.is_ground => TileCost::ONE,
            Terrain::Absent | Terrain::Marked | Terrain::Blocked | Terrain::Solid => {
                TileCost::BLOCKED
            }
        };
        Ground {
            cost,
            penalty: stack.penalty.unwrap_or(TileCost::BLOCKED),
            occluder: Occluder::new(stack.is_opaque() || is_void, self.opaque_walls),
            hold: stack.hold,
        }
    }
}

/// The terrain that a tile's own settings give it, overriding the rules.
fn overridden(tile: &Placed) -> Result<Option<Terrain>, CostError> {
    if tile.blocked {
        return Ok(Some(Terrain::Solid));
    }
    tile.penalty.map(TileCost::penalty).transpose()?;
    let cost = tile.cost.map(TileCost::new).transpose()?;
    Ok(cost.map(Terrain::Priced))
}
