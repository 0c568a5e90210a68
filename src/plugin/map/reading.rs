//! What the tiles and the objects on one place add up to.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::blueprint::Blueprint;
use super::editor::Cover;
use super::terrain::{Claim, Stack, Terrain};
use super::tile_cache::{Arrays, TileCache};
use super::{NavTile, Sides};
use crate::grid::{CostError, Dirs, Occluder, Pos, TileCost, Toll};
use crate::world::{Ground, Tile, Tolls};

/// What is on one place.
pub(super) struct Reading {
    pub tile: Tile,
    /// Whether anything on it blocks. An empty place has nothing that does.
    pub has_wall: bool,
    pub problem: Option<String>,
}

impl TileCache {
    /// `None` if no chunk covers the place.
    pub fn read(&self, lattice: IVec2, arrays: &Arrays) -> Option<Reading> {
        let blueprint = &self.blueprint;
        let chunks = SmallVec::<[_; 2]>::from_iter(self.chunks_near(lattice));
        let covering = chunks.iter().filter(|it| it.own_pos(lattice).is_some());
        let is_ground = covering.map(|chunk| chunk.is_ground()).max()?;
        let layers = chunks.iter().flat_map(|&chunk| {
            let with_tiles = chunk.layers.iter().filter(|layer| layer.has_tiles);
            with_tiles.filter_map(|layer| Some((layer, chunk.own_pos(lattice - layer.shift)?)))
        });

        let mut stacks: SmallVec<[_; 4]> =
            smallvec![Stack::default(); blueprint.rules.profiles.len()];
        let (mut thin_walls, mut opaque_walls) = (Dirs::NONE, Dirs::NONE);
        let mut tolls = Tolls::new();
        let (mut satisfied, mut problem) = (SmallVec::<[usize; 4]>::new(), None);
        for (layer, own) in layers {
            let Ok(tiles) = arrays.get(layer.entity) else {
                continue;
            };
            let Some(place) = tiles.place_of(own) else {
                continue;
            };
            for placed in tiles.stack(place) {
                let (piece, tile) = (layer.piece(own, &placed), &placed.tile);
                // A tile with a bad property fails its map, unless the game has put it there since.
                let overridden = match (
                    overridden(tile),
                    piece.mark().and_then(|it| it.problem.as_ref()),
                ) {
                    (Err(error), _) => Err(error.to_string()),
                    (Ok(None), Some(cause)) => Err(cause.clone()),
                    (Ok(terrain), _) => Ok(terrain),
                };
                let overridden = overridden.unwrap_or_else(|cause| {
                    problem = Some(format!("is blocked because {cause}"));
                    Some(Terrain::Solid)
                });
                let penalty = tile.penalty.and_then(|extra| TileCost::penalty(extra).ok());
                for (profile, stack) in stacks.iter_mut().enumerate() {
                    let ruled = layer.rules.claim(profile, &piece);
                    let claim = Claim {
                        is_opaque: tile.opaque.or(ruled.is_opaque),
                        penalty: penalty.or(ruled.penalty),
                        ..overridden.map_or(ruled, Into::into)
                    };
                    if profile == 0 && tile.walls != Sides::NONE && claim.is_opaque != Some(false) {
                        opaque_walls = opaque_walls | tile.walls.to_dirs(blueprint.map_type);
                    }
                    // No profile can ignore a tile, so the first speaks for all.
                    if profile == 0 && claim.terrain != Terrain::Absent {
                        satisfied.extend(blueprint.satisfied_by(layer, &piece));
                    }
                    stack.add(claim);
                }
                if tile.walls != Sides::NONE || !tile.exits.is_empty() {
                    thin_walls = thin_walls | tile.walls.to_dirs(blueprint.map_type);
                    problem = add_tolls(tile, blueprint, &mut tolls).or(problem);
                }
            }
        }
        if !self.stamps.is_empty() {
            for (stamp, _) in self.stamps.on(lattice).filter(|it| it.1 == Cover::Centre) {
                satisfied.extend_from_slice(&stamp.satisfies);
                (stacks.iter_mut().zip(&stamp.claims)).for_each(|(stack, &claim)| stack.add(claim));
            }
            for (stamp, cover) in self.stamps.on(lattice) {
                if let Cover::Sides(walls) = cover
                    && stacks[0].upholds(stamp.claims[0])
                {
                    thin_walls = thin_walls | walls;
                    if stamp.claims[0].is_opaque != Some(false) {
                        opaque_walls = opaque_walls | walls;
                    }
                }
            }
        }
        if !(0..blueprint.rules.required_layers.len()).all(|layer| satisfied.contains(&layer)) {
            (stacks.iter_mut()).for_each(|stack| stack.add(Terrain::Blocked.into()));
        }
        let cost = |stack: &Stack| match stack.terrain() {
            Terrain::Cost(cost) | Terrain::Bridge(cost) | Terrain::Priced(cost) => cost,
            Terrain::Ground => TileCost::ONE,
            Terrain::Absent if is_ground => TileCost::ONE,
            Terrain::Absent | Terrain::Marked | Terrain::Blocked | Terrain::Solid => {
                TileCost::BLOCKED
            }
        };
        let ground = |stack: &Stack| {
            let is_void = stack.terrain() == Terrain::Absent && !is_ground;
            Ground {
                cost: cost(stack),
                penalty: stack.penalty.unwrap_or(TileCost::BLOCKED),
                occluder: Occluder::new(stack.is_opaque() || is_void, opaque_walls),
            }
        };
        Some(Reading {
            has_wall: !thin_walls.is_empty() || stacks.iter().any(|it| it.terrain().is_wall()),
            problem: problem.map(|problem| {
                format!(
                    "tile {} {problem}",
                    Pos::from(blueprint.shape.layout().to_offset(lattice))
                )
            }),
            tile: Tile {
                profiles: stacks.iter().map(ground).collect(),
                walls: thin_walls,
                tolls,
            },
        })
    }
}

/// What a tile's own settings make of it, whatever the rules say.
fn overridden(tile: &NavTile) -> Result<Option<Terrain>, CostError> {
    if tile.blocked {
        return Ok(Some(Terrain::Solid));
    }
    tile.penalty.map(TileCost::penalty).transpose()?;
    Ok(tile
        .cost
        .map(TileCost::new)
        .transpose()?
        .map(Terrain::Priced))
}

/// Adds a tile's tolls for each profile that pays them. Returns what is wrong with its sides, if anything.
fn add_tolls(tile: &NavTile, blueprint: &Blueprint, tolls: &mut Tolls) -> Option<String> {
    let (map_type, profiles) = (blueprint.map_type, &blueprint.rules.profiles);
    let (mut named, mut problem) = (tile.walls, None);
    for (payer, sides, extra) in tile.exits.all() {
        let extra = extra.map(TileCost::new).transpose();
        if let Err(error) = extra {
            problem = Some(format!("has a side barred because {error}"));
        }
        if let Some(name) = payer
            && blueprint.rules.profile_named(name).is_none()
        {
            problem = Some(format!(
                "has exits for the profile {name:?}, which its map does not have"
            ));
        }
        named |= sides;
        let toll = extra.ok().flatten().map_or(Toll::Barred, Toll::Extra);
        for (index, (name, profile)) in profiles.iter().enumerate() {
            if payer.map_or(!profile.flying, |payer| payer == name) {
                let dirs = sides.to_dirs(map_type).into_iter();
                tolls.extend(dirs.map(|side| (index, side, toll)));
            }
        }
    }
    if Sides::from_dirs(map_type, named.to_dirs(map_type)) != named {
        problem = Some("names a side that this map's tiles do not have".into());
    }
    problem
}
