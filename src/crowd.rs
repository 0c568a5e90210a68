//! Members of a crowd take up their tiles, and get past each other.
//!
//! Each follows a path of its own. Who goes where is settled one step at a time, by priority
//! inheritance with backtracking (PIBT): whoever has been under way longest chooses first, and may ask
//! whoever is in its way to choose next.
//!
//! ```
//! use bevy_tilenav::crowd::{Build, Crowd, Order};
//! use bevy_tilenav::grid::Pos;
//! use bevy_tilenav::search::Navigator;
//!
//! let map = Navigator::new(bevy_tilenav::format::read_map("....\n#.##", None)?.grid);
//! let (maps, mut crowd) = ([&map], Crowd::new(map.grid()));
//! let mut path: Vec<Pos> = (0..4).map(|x| Pos::new(x, 0)).collect();
//! let members = [(); 2].map(|()| {
//!     path.reverse();
//!     let member = crowd.join(&maps, path[0], Build::default()).unwrap();
//!     crowd.send(&maps, member, Order::along(path.clone()));
//!     member
//! });
//! (0..12).for_each(|_| crowd.step(&maps, u64::MAX));
//! assert_eq!(members.map(|member| crowd.tile(member).x), [0, 3]);
//! # Ok::<(), bevy_tilenav::format::FormatError>(())
//! ```

mod corridor;
mod detour;
mod gather;
mod member;
mod pibt;
mod reservations;
mod side_steps;
mod transit;

use std::ops::{Index, IndexMut};

use rand::SeedableRng;
use rand_pcg::Pcg32;
use slab::Slab;

use crate::grid::{Grid, Node, Pos, Shape};
use crate::search::{Navigator, Searcher, Terms};
use crate::world::Path;
use detour::Detours;
pub(crate) use member::Member;
use reservations::Reservations;

/// The map as each profile finds it. All have one layout and one size.
pub type Maps<'a> = [&'a Navigator];

/// Names a member until it leaves. After that, the crowd's methods must not be given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(u32);

impl MemberId {
    /// A small number that no other member of its crowd has.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What kind of member one is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// Which of the maps it moves on. A [widened](Grid::widened) one makes it wide and immovable.
    pub profile: usize,
    /// Whether it never makes way.
    pub immovable: bool,
}

/// Where a member is to go.
#[derive(Clone, Debug, Default)]
pub struct Order {
    /// From the member's tile to its goal.
    pub path: Vec<Pos>,
    /// Other tiles that would do if the goal is taken, best first.
    pub spares: Vec<Pos>,
    /// What the path was found under, and detours keep to.
    pub terms: Terms,
    /// Whether it is to leave the map at the end of the path. No other tile will then do, and the
    /// others wait for it to go.
    pub exits: bool,
}

impl Order {
    /// Along this path.
    pub fn along(path: Vec<Pos>) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }
}

#[derive(Debug, Default)]
struct Members(Slab<Member>);

impl Members {
    #[inline]
    fn get(&self, id: MemberId) -> Option<&Member> {
        self.0.get(id.index())
    }

    fn iter(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.0
            .iter()
            .map(|(index, member)| (MemberId(index as u32), member))
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = (MemberId, &mut Member)> {
        self.0
            .iter_mut()
            .map(|(index, member)| (MemberId(index as u32), member))
    }

    /// Those for which `keep` holds, as a list that outlasts changes to them.
    fn ids_where(&self, keep: impl Fn(&Member) -> bool) -> Vec<MemberId> {
        self.iter()
            .filter(|(_, member)| keep(member))
            .map(|(id, _)| id)
            .collect()
    }
}

impl Index<MemberId> for Members {
    type Output = Member;
    #[inline]
    fn index(&self, id: MemberId) -> &Member {
        &self.0[id.index()]
    }
}

impl IndexMut<MemberId> for Members {
    #[inline]
    fn index_mut(&mut self, id: MemberId) -> &mut Member {
        &mut self.0[id.index()]
    }
}

/// Members on one map. It takes 16 bytes a tile, and each member takes 4 for each tile of its
/// path. The same calls always give the same steps.
#[derive(Debug)]
pub struct Crowd {
    shape: Shape,
    reservations: Reservations,
    members: Members,
    /// Counts rounds of decisions.
    round: u64,
    /// The work that the round under way may still do.
    budget: u64,
    searcher: Searcher,
    detours: Detours,
    rng: Pcg32,
    /// The members that have chosen in this round.
    chosen: Vec<MemberId>,
}

impl Crowd {
    /// An empty crowd on maps of this layout and size.
    pub fn new(grid: &Grid) -> Self {
        Self {
            shape: *grid.shape(),
            reservations: Reservations::new(grid.shape()),
            members: Members::default(),
            round: 0,
            budget: 0,
            searcher: Searcher::default(),
            detours: Detours::default(),
            rng: Pcg32::seed_from_u64(0),
            chosen: Vec::new(),
        }
    }

    /// Adds a member on a tile or, if that is taken, on the nearest free one that it could walk to.
    /// `None` if there is none.
    pub fn join(&mut self, maps: &Maps, tile: Pos, build: Build) -> Option<MemberId> {
        let grid = maps.get(build.profile)?.grid();
        let onward = |&node: &Node| grid.edges_from(node).map(|edge| edge.to);
        let mut nearby = pathfinding::prelude::bfs_reach(self.shape.node(tile)?, onward);
        let node = nearby.find(|&node| self.has_room(grid, self.shape.pos(node)))?;
        let member = Member::new(node, build, grid.footprint());
        let id = MemberId(self.members.0.insert(member) as u32);
        self.hold_footprint(id);
        Some(id)
    }

    /// Whether a member that moves on `grid` could stand on a tile of it now.
    pub(crate) fn has_room(&self, grid: &Grid, tile: Pos) -> bool {
        let mut tiles = grid.footprint().tiles(&self.shape, tile);
        tiles.all(|tile| self.reservations[self.shape.node_inside(tile)].is_free())
    }

    /// Removes a member, and frees all that it had reserved.
    pub fn leave(&mut self, id: MemberId) {
        if self.members.get(id).is_some() {
            self.release(id);
            self.unclaim(id);
            self.detours.forget(id);
            self.members.0.remove(id.index());
        }
    }

    /// Sends a member along a path. One that does not start on its tile halts it.
    ///
    /// A member that is under way remembers who was in its way, and how long it has been held up.
    pub fn send(&mut self, maps: &Maps, id: MemberId, order: Order) {
        let (grid, here) = (maps[self.members[id].profile].grid(), self.tile(id));
        if order.path.first() != Some(&here) || !order.path.iter().all(|&tile| grid.contains(tile))
        {
            return self.halt(id);
        }
        self.follow(
            id,
            Path::along(grid, &order.path),
            order.spares,
            order.terms,
            order.exits,
        );
    }

    /// As [`send`](Self::send), for a path that starts on the member's tile.
    pub(crate) fn follow(
        &mut self,
        id: MemberId,
        path: Path,
        spares: Vec<Pos>,
        terms: Terms,
        exits: bool,
    ) {
        let member = &self.members[id];
        debug_assert_eq!(path.at, member.path.at);
        let since = member.since.filter(|_| member.ordered);
        if !member.ordered || member.terms != terms {
            self.halt(id);
        }
        self.unclaim(id);
        let member = &mut self.members[id];
        member.start_order(path, since.unwrap_or(self.round));
        member.spares = spares;
        member.terms = terms;
        member.exits = exits;
        self.recall_obstacles(id);
    }

    /// Lets `change` check a member's path, or cut it short. It must not move the cursor.
    pub(crate) fn revise_path<T>(
        &mut self,
        id: MemberId,
        change: impl FnOnce(&mut Path) -> T,
    ) -> T {
        let (end, steps) = (self.members[id].path.end(), self.members[id].path.steps());
        let answer = change(&mut self.members[id].path);
        if self.members[id].path.steps() != steps {
            self.drop_claim(id, end);
            self.members[id].forget_side_steps();
            self.members[id].exits = false;
        }
        answer
    }

    /// Lets a member stay where it is, or where its step ends.
    pub fn halt(&mut self, id: MemberId) {
        self.unclaim(id);
        self.detours.forget(id);
        self.members[id].halt();
    }

    /// Lets every member take one whole step, or wait. `budget` limits the work spent on detours.
    /// A step costs nothing more on dear ground.
    pub fn step(&mut self, maps: &Maps, budget: u64) {
        for (_, member) in self.members.iter_mut() {
            member.allowance = 1.0;
        }
        self.decide(maps, budget);
        for id in self.members.ids_where(|member| member.transit.is_some()) {
            self.finish_step(id);
        }
        self.find_resting_places(maps);
    }

    /// The tile on which a member stands, or to which it is stepping.
    pub fn tile(&self, id: MemberId) -> Pos {
        self.shape.pos(self.members[id].path.at)
    }

    /// Whether a member is at the end of its way: on its goal or, if that was taken, near it.
    pub fn is_resting(&self, id: MemberId) -> bool {
        self.members[id].is_resting()
    }

    /// Whether a member has got no nearer to its goal for 40 steps, or has found no way round
    /// those who will not move. It goes on trying.
    pub fn is_blocked(&self, id: MemberId) -> bool {
        self.members[id].is_blocked()
    }

    /// The member that has reserved a tile.
    pub fn holder(&self, tile: Pos) -> Option<MemberId> {
        let reservation = &self.reservations[self.shape.node(tile)?];
        reservation.holder.get().or(reservation.leaver.get())
    }

    #[inline]
    pub(crate) fn member(&self, id: MemberId) -> &Member {
        &self.members[id]
    }

    #[inline]
    pub(crate) fn member_mut(&mut self, id: MemberId) -> &mut Member {
        &mut self.members[id]
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.members.iter()
    }

    /// The member for whom another waits, if it is still there.
    pub(crate) fn awaited_by(&self, id: MemberId) -> Option<MemberId> {
        self.members[id]
            .waits_for
            .filter(|&other| self.members.get(other).is_some())
    }
}
