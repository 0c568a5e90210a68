//! A crowd: members that occupy tiles, and get past each other without sharing a tile.
//!
//! Each member follows its own path, and bends that path round the traffic. Moves are decided one step at a time, by priority
//! inheritance with backtracking (PIBT). The member that has been travelling longest chooses first, and may ask a member in its
//! way to choose next.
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

mod aside;
mod bookings;
mod choice;
mod congestion;
mod corridor;
mod detour;
mod exchange;
mod floor;
mod formation;
mod gather;
mod guide;
mod knots;
mod member;
mod passages;
mod pibt;
mod places;
mod reservations;
mod reshaping;
mod rest;
mod rounds;
mod steps;
mod struggle;
mod traffic;
mod transit;

use glam::Vec2;
use rand::SeedableRng;
use rand_pcg::Pcg32;
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use crate::grid::{Edge, Footprint, Grid, Node, Pos, Revision, Shape};
use crate::places::Rings;
use crate::search::{Navigator, Terms};
use crate::world::Path;
use congestion::Congestion;
use detour::Detours;
use detour::recall_obstacles;
use floor::Floor;
use gather::Gathering;
use gather::unclaim;
use guide::Guide;
pub(crate) use member::Member;
use passages::Mouths;
use reservations::Reservations;
use steps::{finish_step, followers, vacate};

/// One map for each movement profile. All the maps have the same layout and size.
pub type Maps<'a> = [&'a Navigator];

/// Identifies a member of a crowd. Do not pass it to the crowd's methods after the member has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(u32);

impl MemberId {
    /// A small number that no other member of its crowd has.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The properties with which a member joins a crowd.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// The index of the map that the member moves on. On a [widened](Grid::widened) map the member covers several tiles.
    pub profile: usize,
    /// If true, the member never makes way for other members.
    pub immovable: bool,
}

/// Where a member is to go.
#[derive(Clone, Debug, Default)]
pub struct Order {
    /// From the member's tile to its goal.
    pub path: Vec<Pos>,
    /// Other tiles that would do if the goal is taken, best first.
    pub spares: Vec<Pos>,
    /// The terms under which the path was found. Detours obey the same terms.
    pub terms: Terms,
    /// Whether the member will leave the map at the end of the path. If so, it accepts no other tile, and other members wait
    /// for it to leave.
    pub exits: bool,
}

impl Order {
    /// An order to follow this path, with defaults for the other fields.
    pub fn along(path: Vec<Pos>) -> Self {
        Self {
            path,
            ..Self::default()
        }
    }
}

/// The radius, in steps, at which disc-shaped agents see a member's body. It leaves a small gap between two bodies side by
/// side.
pub(crate) fn body_radius(footprint: Footprint) -> f32 {
    0.45 * footprint.span() as f32
}

/// The room that a member takes up, in the plane.
pub(crate) struct MemberDisc {
    pub member: MemberId,
    pub profile: usize,
    pub point: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
}

/// When members may step in a round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Each member goes on as soon as it can.
    #[default]
    Free,
    /// Each takes one step, or waits.
    Turn,
    BetweenTurns,
}

/// The work that a crowd's searches may do in a frame.
#[derive(Debug, Default)]
struct Budget {
    /// The work granted for this frame, and how much of it is left. Overspent work is deducted from the next frame.
    granted: i64,
    left: i64,
    /// How many more members may be asked to make way in this frame. After that, every push is cut short.
    asks_left: u64,
}

impl Budget {
    #[inline]
    fn spend(&mut self, work: u64) {
        self.left = self.left.saturating_sub_unsigned(work);
    }
}

/// A group of members that move on one map. A crowd uses 48 bytes per tile, and each member uses 12 bytes per tile of its path.
/// It is deterministic: the same calls always give the same steps.
#[derive(Debug)]
pub struct Crowd {
    floor: Floor,
    budget: Budget,
    guide: Guide,
    congestion: Congestion,
    detours: Detours,
    mouths: Mouths,
    gatherings: Slab<Gathering>,
    /// Caches the search for free room, by tile and profile: the rings round a tile on which many members have joined, and how
    /// many tiles of those rings are taken.
    entrances: FxHashMap<(Node, usize), (Revision, Rings, usize)>,
    rng: Pcg32,
}

impl Crowd {
    /// An empty crowd on maps of this layout and size.
    pub fn new(grid: &Grid) -> Self {
        Self {
            floor: Floor {
                shape: grid.shape().clone(),
                reservations: Reservations::new(grid.shape()),
                queues: Default::default(),
                members: Default::default(),
                plans: 0,
                clock: Default::default(),
                agenda: Default::default(),
            },
            budget: Budget::default(),
            guide: Guide::default(),
            congestion: Congestion::default(),
            detours: Detours::default(),
            mouths: Mouths::default(),
            gatherings: Slab::new(),
            entrances: FxHashMap::default(),
            rng: Pcg32::seed_from_u64(0),
        }
    }

    /// An empty crowd for agents, whose clock is at `now`. Its members take no links, since the agents cross links themselves.
    pub(crate) fn for_agents(grid: &Grid, now: f64) -> Self {
        let mut crowd = Self::new(grid);
        crowd.floor.clock.now = now;
        crowd.detours.leaves_links_to_agents = true;
        crowd
    }

    /// Each member as a disc.
    pub(crate) fn discs(&self) -> impl Iterator<Item = MemberDisc> {
        self.floor.members.iter().map(|(id, member)| {
            let transit = member.motion.transit.as_ref();
            let point = transit.map_or_else(
                || self.floor.shape.centre(member.path.at),
                |it| it.point(self.floor.clock.now).0,
            );
            let velocity = transit
                .and_then(|it| it.coast(self.floor.clock.now))
                .map_or(Vec2::ZERO, |it| it.0);
            let middle = member.footprint.middle(self.floor.shape.layout());
            MemberDisc {
                member: id,
                profile: member.profile,
                point: point + middle,
                velocity,
                radius: body_radius(member.footprint),
            }
        })
    }

    /// Adds a member on `tile`. If the tile is taken, uses the nearest free tile that the member could walk to. Returns `None`
    /// if there is no such tile.
    pub fn join(&mut self, maps: &Maps, tile: Pos, build: Build) -> Option<MemberId> {
        let grid = maps.get(build.profile)?.grid();
        let node = self.room_near(grid, self.floor.shape.node(tile)?, build.profile)?;
        Some(self.join_on(grid, node, build))
    }

    /// As [`join`](Self::join), for a tile that is free.
    pub(crate) fn join_on(&mut self, grid: &Grid, node: Node, build: Build) -> MemberId {
        let member = Member::new(node, build, grid.footprint(), self.floor.clock.age);
        let id = MemberId(self.floor.members.0.insert(member) as u32);
        (self.floor.agenda.alarms).resize(
            self.floor.agenda.alarms.len().max(id.index() + 1),
            f64::INFINITY,
        );
        let cells = self.floor.covered(id, node);
        self.floor.cancel_bookings_onto(&cells);
        self.floor.hold(id, &cells);
        self.floor.plan_at(id, node);
        self.floor.wake(id);
        id
    }

    /// Returns `node` if it is free, or else the nearest free tile that a member could walk to without waiting. The search
    /// resumes where the last search round the same tile ended, so adding many members on one tile is cheap.
    pub(crate) fn room_near(&mut self, grid: &Grid, node: Node, profile: usize) -> Option<Node> {
        if self.has_room(grid, node) {
            return Some(node);
        }
        let key = (node, profile);
        let known = self.entrances.remove(&key);
        let (revision, mut rings, mut taken) = (known.filter(|known| known.0 == grid.revision()))
            .unwrap_or_else(|| (grid.revision(), Rings::new([key.0]), 0));
        let is_plain = |edge: &Edge| edge.dir.is_some() && grid.barrier_of(*edge).is_none();
        let onward = |node| grid.edges_from(node).filter(is_plain).map(|edge| edge.to);
        let found = loop {
            match rings.get(taken, onward) {
                Some((node, _)) if !self.has_room(grid, node) => taken += 1,
                found => break found.map(|(node, _)| node),
            }
        };
        self.entrances.insert(key, (revision, rings, taken));
        found
    }

    /// Whether a member that moves on `grid` could stand on a tile of it now.
    pub(crate) fn has_room(&self, grid: &Grid, node: Node) -> bool {
        let cells = reservations::covered(&self.floor.shape, grid.footprint(), node);
        cells
            .iter()
            .all(|&cell| self.floor.reservations[cell].is_free())
    }

    /// Removes a member, and frees all that it had reserved.
    pub fn leave(&mut self, id: MemberId) {
        if self.floor.members.get(id).is_some() {
            self.halt(id);
            self.floor.lift_route(id);
            let followers = Vec::from_iter(followers(&self.floor, id));
            vacate(&mut self.floor, id);
            for cell in self.floor.covered(id, self.floor.members[id].planned_at) {
                self.floor.reservations[cell].planned.clear(id);
            }
            self.floor.wake_waiters(id);
            self.floor.agenda.alarms[id.index()] = f64::INFINITY;
            self.entrances.clear();
            self.floor.agenda.retimed.extend(followers);
            self.floor.members.0.remove(id.index());
        }
    }

    /// Sends a member along a path. A path that does not start on its tile halts it.
    ///
    /// If the member is already travelling, it remembers which members were in its way, and how long it has been held up.
    pub fn send(&mut self, maps: &Maps, id: MemberId, order: Order) {
        let (grid, here) = (maps[self.floor.members[id].profile].grid(), self.tile(id));
        if order.path.first() != Some(&here) || !order.path.iter().all(|&tile| grid.contains(tile))
        {
            return self.halt(id);
        }
        self.follow(id, Path::along(grid, &order.path), order, false);
    }

    /// Like [`send`](Self::send), but uses `path` in place of the order's path. `path` must start on the member's tile. With
    /// `keeps_to_path`, the member takes no detours: it waits for members in its way, or pushes them aside.
    pub(crate) fn follow(&mut self, id: MemberId, path: Path, order: Order, keeps_to_path: bool) {
        let Order {
            spares,
            terms,
            exits,
            ..
        } = order;
        if keeps_to_path && !self.floor.members[id].order.keeps_to_path {
            // Halting cancels any detour that the member has asked for.
            self.halt(id);
        }
        let member = &self.floor.members[id];
        debug_assert_eq!(path.at, member.path.at);
        let since = member.order.since.filter(|_| member.order.is_open);
        if !member.order.is_open || member.order.terms != terms {
            self.halt(id);
        }
        self.floor.cancel_bookings(id);
        unclaim(self, id);
        self.floor.mark_goal(id, false);
        let member = &mut self.floor.members[id];
        member.start_order(path, since.unwrap_or(self.floor.clock.age));
        member.order.spares = spares;
        member.place.centre = member.centres(&self.floor.shape)[0];
        member.order.terms = terms;
        member.order.exits = exits;
        member.order.keeps_to_path = keeps_to_path;
        self.floor.mark_goal(id, !exits);
        self.floor.lay_trail(id);
        recall_obstacles(self, id);
        self.floor.wake(id);
    }

    /// Whether a member is in a ring of members that wait for each other and must all keep to their paths.
    pub(crate) fn is_deadlocked(&self, id: MemberId) -> bool {
        let awaited = |&id: &MemberId| {
            let member = self
                .floor
                .members
                .get(id)
                .filter(|it| it.order.keeps_to_path)?;
            member.contention.waits_for
        };
        let mut seen = FxHashSet::default();
        std::iter::successors(awaited(&id), awaited)
            .take_while(|&other| seen.insert(other))
            .any(|other| other == id)
    }

    /// Whether a member is bound for a link, and can never get past another member that is in its way.
    pub(crate) fn is_cut_off_from_link(&self, grid: &Grid, id: MemberId) -> bool {
        passages::is_cut_off_from_link(self, grid, id)
    }

    /// Lets `change` check a member's path, or cut it short. It must not move the cursor.
    pub(crate) fn revise_path<T>(
        &mut self,
        id: MemberId,
        change: impl FnOnce(&mut Path) -> T,
    ) -> T {
        let steps = self.floor.members[id].path.steps();
        let answer = change(&mut self.floor.members[id].path);
        if self.floor.members[id].path.steps() != steps {
            self.floor.cancel_bookings(id);
            unclaim(self, id);
            self.floor.lay_trail(id);
            self.floor.wake(id);
            self.floor.members[id].order.exits = false;
        }
        answer
    }

    /// Stops a member on its tile. A member in mid-step stops at the end of that step.
    pub fn halt(&mut self, id: MemberId) {
        self.floor.cancel_bookings(id);
        unclaim(self, id);
        self.floor.mark_goal(id, false);
        self.floor.lift_trail(id);
        self.detours.forget(id);
        self.floor.members[id].halt();
        self.floor.wake(id);
    }

    /// Sets a member's pace in tiles a second, from the end of this frame.
    pub(crate) fn set_speed(&mut self, id: MemberId, speed: f32) {
        if std::mem::replace(&mut self.floor.members[id].motion.speed, speed) == speed {
            return;
        }
        if speed <= 0.0 {
            self.floor.cancel_bookings(id);
        }
        // How long it waits depends on its speed.
        if self.floor.members[id].motion.transit.is_none() {
            self.floor.agenda.alarms[id.index()] = f64::INFINITY;
        }
        self.floor.agenda.retimed.push(id);
        self.floor.wake(id);
    }

    /// Lets every member take one whole step, or wait. `budget` limits the work spent on searches.
    /// A step costs nothing more on expensive ground.
    pub fn step(&mut self, maps: &Maps, budget: u64) {
        self.grant(budget);
        self.decide(maps, Pace::Turn);
        for id in self
            .floor
            .members
            .ids_where(|member| member.motion.transit.is_some())
        {
            finish_step(&mut self.floor, id);
        }
        self.decide(maps, Pace::BetweenTurns);
        self.take_changed();
    }

    /// The tile on which a member stands, or to which it is stepping.
    pub fn tile(&self, id: MemberId) -> Pos {
        self.floor.shape.pos(self.floor.members[id].path.at)
    }

    /// Whether a member has finished moving: it is on its goal, or near the goal if the goal was taken.
    pub fn is_resting(&self, id: MemberId) -> bool {
        self.floor.members[id].is_resting() && self.floor.members[id].place.gathering.is_none()
    }

    /// Whether a member has got no nearer to its goal for 40 steps, or has found no way round members that will not move. A
    /// blocked member keeps trying.
    pub fn is_blocked(&self, id: MemberId) -> bool {
        self.floor.members[id].is_blocked()
    }

    /// Whether a member is going nowhere, and would make way.
    pub(crate) fn is_idling(&self, id: MemberId) -> bool {
        self.floor.members[id].is_resting() && self.floor.members[id].makes_way()
    }

    /// The member that has reserved a tile.
    pub fn holder(&self, tile: Pos) -> Option<MemberId> {
        let reservation = &self.floor.reservations[self.floor.shape.node(tile)?];
        reservation.holder.get().or(reservation.leaver.get())
    }

    #[inline]
    pub(crate) fn member(&self, id: MemberId) -> &Member {
        &self.floor.members[id]
    }

    #[inline]
    pub(crate) fn member_mut(&mut self, id: MemberId) -> &mut Member {
        &mut self.floor.members[id]
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.floor.shape
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.floor.members.iter()
    }

    /// The member that `id` is waiting for, if that member is still in the crowd.
    pub(crate) fn awaited_by(&self, id: MemberId) -> Option<MemberId> {
        self.floor.members[id]
            .contention
            .waits_for
            .filter(|&other| self.floor.members.get(other).is_some())
    }

    /// Halts a member that had arrived and cannot get back to its place. It stays in its formation.
    fn give_up_place(&mut self, id: MemberId) {
        let formation = self.floor.members[id].place.formation;
        self.halt(id);
        self.floor.members[id].place.formation = formation;
        self.floor.note_new_path(id);
    }
}
