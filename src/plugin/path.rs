//! A path, and how far along it an agent is.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::navigation::{pos_of, tile_of};
use crate::agent::PathReport;
use crate::search::NoPath;
use crate::side::MoveKind;
use crate::world::Move;

/// The tiles from a start to a goal. An agent's `NavPath` is empty while the agent has no path. It holds only one step at a
/// time if a walker or a field steers the agent.
///
/// [`FollowPath`](crate::FollowPath) moves the agent along the path. To move an agent yourself, steer it towards
/// [`next`](Self::next) and call [`advance`](Self::advance) when it gets there. The plugin still sends the events, and replans
/// when the map changes or the agent leaves its route.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn report(paths: Query<&NavPath>) {
///     for path in paths {
///         info!("{} tiles to go, to {:?}", path.remaining().len(), path.goal());
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("route"))]
pub struct NavPath {
    tiles: Vec<TilePos>,
    /// How many of the tiles have been reached.
    reached: usize,
    cost: f32,
    target: usize,
    /// Why the path ends short of its goal.
    pub(super) shortfall: Option<NoPath>,
    /// For a smoothed path: the indices of the tiles at which it starts, turns and ends.
    pub(super) corners: Vec<usize>,
    /// The index of a tile that cannot be stepped onto yet.
    #[reflect(default)]
    pub(super) held_at: Option<usize>,
    /// The plugin writes it again after a world has been loaded.
    #[reflect(ignore)]
    pub(super) chosen: Option<Entity>,
    /// Empty unless the path leaves its map.
    #[entities]
    #[reflect(default)]
    pub(super) whole: WholePath,
    #[reflect(default)]
    pub(super) moves: Moves,
}

/// One move of a [`NavPath`], from one of its tiles to the next.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct NavMove {
    /// The tile where the move starts.
    pub from: TilePos,
    /// The tile where the move ends.
    pub to: TilePos,
    /// The kind of move, such as a walk or a jump.
    pub kind: MoveKind,
    /// For a jump or a fall: the velocity with which to leave `from`, in world units per second. Start where
    /// [`Pathfinder::position_of`](crate::Pathfinder::position_of) puts the body on that tile. Keep the x velocity until the
    /// body is above `to`, even while it presses against a wall. For any other move this is zero.
    pub launch: Vec2,
}

/// Moves that are not plain steps, sorted by their ends.
#[derive(Clone, Debug, Default, PartialEq, Reflect)]
pub(super) struct Moves(Vec<NavMove>);

impl Moves {
    fn key(it: &NavMove) -> [crate::grid::Pos; 2] {
        [it.from, it.to].map(pos_of)
    }

    fn extend(&mut self, moves: impl IntoIterator<Item = NavMove>) {
        self.0.extend(moves);
        self.0.sort_unstable_by_key(Self::key);
    }

    fn between(&self, from: TilePos, to: TilePos) -> NavMove {
        let step = NavMove {
            from,
            to,
            kind: MoveKind::Walk,
            launch: Vec2::ZERO,
        };
        let found = self.0.binary_search_by_key(&Self::key(&step), Self::key);
        found.map_or(step, |nth| self.0[nth])
    }

    /// The moves that a path over `tiles` uses.
    pub fn along(&self, tiles: &[TilePos]) -> Self {
        let (mut taken, all) = (
            Self::default(),
            tiles
                .array_windows()
                .map(|&[from, to]| self.between(from, to)),
        );
        taken.extend(all.filter(|it| it.kind != MoveKind::Walk));
        taken
    }
}

impl FromIterator<Move> for Moves {
    fn from_iter<T: IntoIterator<Item = Move>>(moves: T) -> Self {
        let mut all = Self::default();
        all.extend(moves.into_iter().map(
            |Move {
                 from,
                 to,
                 kind,
                 launch,
             }| NavMove {
                from: tile_of(from),
                to: tile_of(to),
                kind,
                launch,
            },
        ));
        all
    }
}

/// All the tiles of a path over several maps.
#[derive(Clone, Debug, Default, PartialEq, Reflect, MapEntities)]
pub(super) struct WholePath {
    pub tiles: Vec<TilePos>,
    pub corners: Vec<usize>,
    #[entities]
    pub legs: Vec<PathLeg>,
}

/// The index of the tile on which a path comes to a map.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
pub(super) struct PathLeg {
    pub first: usize,
    #[entities]
    pub map: Entity,
}

impl NavPath {
    /// A path whose walker is on its first tile.
    pub(super) fn new(path: PathReport, target: usize) -> Self {
        Self {
            reached: path.tiles.len().min(1),
            tiles: path.tiles.into_iter().map(tile_of).collect(),
            cost: path.cost,
            target,
            shortfall: path.shortfall,
            corners: path.corners,
            held_at: None,
            chosen: None,
            whole: default(),
            moves: path.moves.into_iter().collect(),
        }
    }

    /// One path for the legs of a route, which lists the tiles of the first leg's map.
    pub(super) fn over_maps(legs: &[(Entity, Self)], cost: f32) -> Self {
        let (mut path, mut whole) = (
            Self {
                cost,
                reached: 1,
                ..default()
            },
            WholePath::default(),
        );
        for (map, leg) in legs {
            whole.legs.push(PathLeg {
                first: whole.tiles.len(),
                map: *map,
            });
            whole
                .corners
                .extend(leg.corners.iter().map(|it| it + whole.tiles.len()));
            whole.tiles.extend(&leg.tiles);
            if *map == legs[0].0 {
                path.corners
                    .extend(leg.corners.iter().map(|it| it + path.tiles.len()));
                if let Some((&from, &to)) = path.tiles.last().zip(leg.tiles.first()) {
                    path.moves.extend([NavMove {
                        from,
                        to,
                        kind: MoveKind::Link,
                        launch: Vec2::ZERO,
                    }]);
                }
                path.tiles.extend(&leg.tiles);
                path.moves.extend(leg.moves.0.iter().copied());
            }
            path.shortfall = path.shortfall.or(leg.shortfall);
            path.target = leg.target;
            path.chosen = leg.chosen;
        }
        Self { whole, ..path }
    }

    #[inline]
    pub(super) fn reached(&self) -> usize {
        self.reached
    }

    pub(super) fn set_progress(&mut self, tiles_left: usize, target: usize) {
        self.reached = self.tiles.len().saturating_sub(tiles_left);
        self.target = target;
    }

    /// Adds a path that starts where this one ends.
    pub(super) fn append(&mut self, onward: Self) {
        if self.tiles.is_empty() {
            return *self = onward;
        }
        self.tiles.pop();
        self.corners.pop();
        (self.corners).extend(
            onward
                .corners
                .iter()
                .map(|corner| corner + self.tiles.len()),
        );
        self.tiles.extend(onward.tiles);
        self.moves.extend(onward.moves.0);
        self.cost += onward.cost;
        self.target = onward.target;
        self.chosen = onward.chosen;
        self.shortfall = self.shortfall.or(onward.shortfall);
    }

    /// Whether the path also crosses other maps. Only a path from a [`Pathfinder`](crate::Pathfinder) can. An agent's path
    /// holds only the part on the agent's current map. [`Pathfinder::route`](crate::Pathfinder::route) gives the tiles on every
    /// map.
    pub fn leaves_map(&self) -> bool {
        !self.whole.legs.is_empty()
    }

    /// Every tile, including the start and the goal. If the path [leaves its map](Self::leaves_map), tiles on other maps are
    /// left out.
    pub fn tiles(&self) -> &[TilePos] {
        &self.tiles
    }

    /// The tiles still to be reached.
    pub fn remaining(&self) -> &[TilePos] {
        self.tiles.get(self.reached..).unwrap_or_default()
    }

    /// The tile last reached, or the start.
    pub fn current(&self) -> Option<TilePos> {
        self.tiles.get(self.reached.saturating_sub(1)).copied()
    }

    /// The tile to head for. This is the start tile until the agent has reached that tile's centre. Returns `None` while the
    /// agent waits at a closed door.
    pub fn next(&self) -> Option<TilePos> {
        self.tiles
            .get(self.reached)
            .copied()
            .filter(|_| self.held_at != Some(self.reached))
    }

    /// The move to the [`next`](Self::next) tile. If that is the start tile, it is a walk to that tile's centre.
    pub fn next_move(&self) -> Option<NavMove> {
        Some(self.moves.between(self.current()?, self.next()?))
    }

    /// The move to each tile that is [still to be reached](Self::remaining).
    ///
    /// ```
    /// # use bevy_tilenav::prelude::*;
    /// fn jumps(path: &NavPath) -> usize {
    ///     path.moves().filter(|it| it.kind == MoveKind::Jump).count()
    /// }
    /// ```
    pub fn moves(&self) -> impl ExactSizeIterator<Item = NavMove> + Clone {
        (self.reached.min(self.tiles.len())..self.tiles.len()).map(|nth| {
            self.moves
                .between(self.tiles[nth.saturating_sub(1)], self.tiles[nth])
        })
    }

    /// Marks the next tile as reached.
    pub fn advance(&mut self) {
        self.reached = self.tiles.len().min(self.reached + 1);
    }

    /// The last of its [`tiles`](Self::tiles).
    pub fn goal(&self) -> Option<TilePos> {
        self.tiles.last().copied()
    }

    /// What the whole path cost when it was found. The start tile is free.
    pub fn cost(&self) -> f32 {
        self.cost
    }

    /// The index of the destination's tile or entity that the path leads to, counted from 0 in the order given.
    pub fn target(&self) -> usize {
        self.target
    }

    /// The entity that the path leads to, if the destination is an entity or chooses among entities.
    pub fn chosen(&self) -> Option<Entity> {
        self.chosen
    }

    /// Whether the path ends short of the goal, as [`or_closest`](crate::Destination::or_closest) allows.
    pub fn is_partial(&self) -> bool {
        self.shortfall.is_some()
    }

    /// The remaining tiles whose centres the path passes through. These are all the remaining tiles, unless the path is
    /// [smoothed](crate::Destination::smoothed).
    pub fn corners(&self) -> impl DoubleEndedIterator<Item = TilePos> + Clone {
        let is_corner =
            |index: &usize| self.corners.is_empty() || self.corners.binary_search(index).is_ok();
        (self.reached..self.tiles.len())
            .filter(is_corner)
            .map(|index| self.tiles[index])
    }
}
