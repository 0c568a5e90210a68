//! Agents that take up their tiles, and go as far as their crowd lets them.

use glam::Vec2;

use super::{Locomotion, Progress, Seating, Stance};
use crate::agent::crowds::Seat;
use crate::agent::ground::Ground;
use crate::agent::journey::Phase;
use crate::agent::position::Position;
use crate::agent::position::WOBBLE;
use crate::agent::replan::Reason;
use crate::agent::settings::Gait;
use crate::agent::shared::Shared;
use crate::agent::task::Task;
use crate::crowd::Order;
use crate::grid::{Grid, Node, Pos};
use crate::planner::{Asker, Fields, Method, Query, Route, User, start_node};
use crate::search::NoPath;
use crate::world::{GraphView, Path, Stride};

/// A crowd is given up to this many alternative end tiles. That is more than ever lie around one target.
const MAX_SPARE_ENDS: usize = 64;

#[derive(Debug, Default)]
pub(in crate::agent) struct Body {
    is_immovable: bool,
    /// The crowd changes a member's path as the member moves, so the member owns the path.
    seat: Option<Seat>,
    /// What the game is shown while there is no room for the body.
    unseated_path: Path,
    /// Whether the body has ended a step, and its crowd has yet to choose the next.
    is_mid_round: bool,
    obstructions: Vec<Pos>,
    /// What was left of its turn's allowance when it gave up its seat for a jump or a fall.
    allowance_aloft: f32,
}

impl Body {
    pub fn new(is_immovable: bool) -> Self {
        Self {
            is_immovable,
            ..Self::default()
        }
    }

    /// Leaves the body's current seat, if any, and takes a seat on a free tile.
    fn sit(&mut self, ground: &mut Ground, node: Node) -> Seat {
        let crowds = &mut ground.shared.crowds;
        let kept = std::mem::take(&mut self.allowance_aloft);
        let allowance = self.seat.map_or(kept, |seat| crowds[seat].motion.allowance);
        crowds.leave(&mut self.seat);
        let seat = crowds.seat(
            (ground.signals.id, ground.signals.name),
            ground.graph,
            node,
            self.is_immovable,
        );
        crowds.of(seat).set_speed(seat.member, ground.speed);
        crowds[seat].motion.allowance = allowance;
        ground.position.land_on(ground.graph, node);
        *self.seat.insert(seat)
    }

    /// Passes on to the game whatever holds the body up. Returns what must be done about it, if anything.
    #[inline]
    fn note_holdups(&mut self, ground: &mut Ground, seat: Seat) -> Option<Progress> {
        let on_map = &mut ground.shared.crowds.0[&seat.map];
        let (member, mut by) = (on_map.crowd.member_mut(seat.member), None);
        let (is_blocked, is_resting) = (member.is_blocked(), member.is_resting());
        let barrier = member.barrier(ground.graph.grid());
        if let Some(tiles) = member.take_obstructions()
            && ground.journey.phase == Phase::Moving
        {
            self.obstructions = tiles;
            return Some(Progress::Replan(Reason::RouteSpoilt));
        }
        if is_blocked {
            if on_map.crowd.is_deadlocked(seat.member) {
                // Failing ends the deadlock, since the other bodies can push a failed agent aside.
                return Some(Progress::Failed(NoPath::IllegalStep.into()));
            } else if ground.journey.phase == Phase::Arrived {
                // The body has made way and cannot get back, which the game must hear of.
                return Some(Progress::Replan(Reason::LostPlace));
            }
            by = on_map
                .crowd
                .awaited_by(seat.member)
                .map(|it| on_map.agent(it).1);
        }
        ground.set_blocked(is_blocked, by);
        // At the end of the path, the barrier is whatever lies beyond the next link.
        if barrier.is_some() || !is_resting {
            ground.set_barrier(barrier);
        }
        None
    }
}

impl Locomotion for Body {
    #[inline]
    fn path<'a>(&'a self, shared: &'a Shared) -> &'a Path {
        self.seat
            .map_or(&self.unseated_path, |seat| &shared.crowds[seat].path)
    }

    fn edit_path<T>(&mut self, shared: &mut Shared, edit: impl FnOnce(&mut Path) -> T) -> T {
        match self.seat {
            Some(seat) => shared.crowds.of(seat).revise_path(seat.member, edit),
            None => edit(&mut self.unseated_path),
        }
    }

    fn follow(&mut self, ground: &mut Ground, path: Path, _: Option<Stride>) {
        let (Some(seat), Some(route)) = (self.seat, &ground.journey.route) else {
            self.unseated_path = path;
            return;
        };
        self.obstructions.clear();
        let order = Order {
            path: Vec::new(),
            spares: spare_ends(route, ground.graph),
            terms: route.query.terms_on(ground.graph.map).clone(),
            exits: route.next_link().is_some(),
        };
        let is_exact = matches!(route.query.method, Method::Given(_));
        ground
            .shared
            .crowds
            .of(seat)
            .follow(seat.member, path, order, is_exact);
    }

    #[inline]
    fn advance(&mut self, ground: &mut Ground) -> Progress {
        let Some(seat) = self.seat else {
            ground.set_blocked(true, None);
            return Progress::Underway;
        };
        let (now, member) = (ground.shared.clock.now, &mut ground.shared.crowds[seat]);
        member.order.exits &= ground.journey.next_link().is_some();
        let (at, is_stepping) = (member.path.at, member.motion.transit.is_some());
        match &member.motion.transit {
            Some(transit) => ground
                .position
                .move_to(transit.point(now).0, transit.stride.jump),
            None => ground
                .position
                .move_to(ground.graph.shape().centre(at), member.motion.last_jump),
        }
        if std::mem::take(&mut member.news.stepped) {
            self.is_mid_round = true;
            return Progress::Entered(at);
        }
        let (is_resting, holds_turn) = (member.is_resting(), is_stepping && !member.is_stuck());
        if std::mem::take(&mut member.news.rerouted) && ground.journey.phase.is_walking() {
            ground.signals.note_new_path(ground.shared);
        }
        if holds_turn {
            ground.stir();
        }
        let (crowd, grid) = (ground.shared.crowds.of(seat), ground.graph.grid());
        if !is_stepping && crowd.is_cut_off_from_link(grid, seat.member) {
            // The body takes the link from where it stands, just as it would come out beside an occupied far end.
            crowd.revise_path(seat.member, |path| path.truncate(grid, 0));
            return Progress::BetweenSteps;
        }
        if let Some(progress) = self.note_holdups(ground, seat) {
            return progress;
        }
        let is_at_goal =
            |route: &Route| is_resting && route.beyond.is_empty() && route.query.is_whole();
        let is_finding_place = ground.journey.current_route().is_some_and(is_at_goal)
            && !(ground.shared.crowds.of(seat))
                .settle(&ground.world.navigators(seat.map), seat.member);
        if is_stepping || is_finding_place {
            Progress::Underway
        } else {
            Progress::BetweenSteps
        }
    }

    fn place(&mut self, ground: &mut Ground, point: Vec2, is_moved: bool) -> bool {
        let is_under_way =
            ground.journey.phase.is_walking() || self.stride(ground.shared).is_some();
        if is_under_way && !is_moved {
            // The body rides along with its map.
            ground.position.is_displaced = true;
            return true;
        }
        let under = ground.graph.shape().node_under(point);
        let is_in_place = self
            .seat
            .is_some_and(|seat| match self.stride(ground.shared) {
                Some(step) => {
                    under.is_some_and(|it| [step.from, step.to].contains(&it))
                        && point.distance(ground.position.point) <= WOBBLE
                }
                None => under == Some(ground.shared.crowds[seat].path.at),
            });
        if !is_in_place {
            ground.shared.crowds.leave(&mut self.seat);
            ground.shared.unseated.push(ground.signals.id);
            ground.position.jump_to(point);
            ground.position.is_displaced = false;
        }
        is_in_place
    }

    #[inline]
    fn stance(&mut self, ground: &Ground, has_news: bool) -> Option<Stance> {
        if std::mem::take(&mut self.is_mid_round) && !has_news {
            return None;
        }
        let now = ground.shared.clock.now;
        let transit = self
            .seat
            .and_then(|seat| ground.shared.crowds[seat].motion.transit.as_ref());
        Some(transit.map_or_else(Stance::default, |it| Stance {
            length_left: it.length_left(now),
            inset: it.point(now).1,
            coast: it.coast(now),
            is_moving: it.ends.is_finite(),
            is_timed: true,
        }))
    }

    #[inline]
    fn stride<'a>(&'a self, shared: &'a Shared) -> Option<&'a Stride> {
        Some(&shared.crowds[self.seat?].motion.transit.as_ref()?.stride)
    }

    /// The crowd may change the body's speed within a frame, so the body's course is only reliable up to the start of the
    /// frame.
    #[inline]
    fn catch_up(&mut self, position: &mut Position, _: f32, shared: &Shared) {
        position.drift_until(shared.clock.frame_start);
    }

    fn halt(&mut self, _: &mut Position, shared: &mut Shared) {
        self.obstructions.clear();
        if let Some(seat) = self.seat {
            shared.crowds.of(seat).halt(seat.member);
        }
    }

    fn take_off(&mut self, shared: &mut Shared) {
        self.unseated_path = self.path(shared).clone();
        self.is_mid_round = false;
        if let Some(seat) = self.seat {
            self.allowance_aloft = shared.crowds[seat].motion.allowance;
        }
        self.leave(shared);
    }

    fn leave(&mut self, shared: &mut Shared) {
        shared.crowds.leave(&mut self.seat);
    }

    fn translate(&mut self, by: Vec2) {
        self.unseated_path.translate(by);
    }

    fn tune(&mut self, _: Gait, speed: f32, shared: &mut Shared) {
        if let Some(seat) = self.seat {
            shared.crowds.of(seat).set_speed(seat.member, speed);
        }
    }

    fn land(&mut self, ground: &mut Ground, end: Node) -> Option<bool> {
        let (graph, now) = (ground.graph, ground.shared.clock.now);
        let node =
            ground
                .shared
                .crowds
                .on(graph, now)
                .room_near(graph.grid(), end, graph.profile)?;
        let seat = self.sit(ground, node);
        ground.shared.crowds[seat].motion.ready_at = now - f64::from(*ground.time);
        Some(node == end)
    }

    #[inline]
    fn allowance<'a>(&'a mut self, shared: &'a mut Shared) -> Option<&'a mut f32> {
        Some(&mut shared.crowds[self.seat?].motion.allowance)
    }

    fn is_stepping(&self, _: f32, shared: &Shared) -> bool {
        (self
            .seat
            .and_then(|seat| shared.crowds[seat].motion.transit))
        .is_some_and(|it| !it.is_stuck())
    }

    fn committed_to(&self, ground: &Ground) -> Option<Node> {
        Some(ground.shared.crowds[self.seat?].path.at)
    }

    fn obstructions(&self) -> &[Pos] {
        &self.obstructions
    }

    fn has_place(&self, shared: &Shared) -> bool {
        self.seat
            .is_some_and(|seat| shared.crowds[seat].has_place())
    }

    fn fit(&self, query: &mut Query, _: &Task, _: Asker, _: &Fields, _: bool) -> Option<User> {
        query.read_whole_field();
        Some(User::Body)
    }

    fn is_crowded_out(&self, ground: &Ground) -> bool {
        (self.seat).is_some_and(|it| ground.shared.crowds[it].is_crowded_out(ground.graph.shape()))
    }

    fn seat(&mut self, ground: &mut Ground, may_search: bool) -> Seating {
        let (graph, point) = (ground.graph, ground.position.point);
        // A body that is off the map tries again when it is moved.
        let (Some(own), None) = (start_node(graph.grid(), point), self.seat) else {
            return Seating::Done;
        };
        let crowd = ground.shared.crowds.on(graph, ground.shared.clock.now);
        if !may_search && !crowd.has_room(graph.grid(), own) {
            return Seating::Postponed;
        }
        let Some(node) = crowd.room_near(graph.grid(), own, graph.profile) else {
            return Seating::NoRoom;
        };
        self.sit(ground, node);
        Seating::Moved {
            is_displaced: node != own,
        }
    }

    fn holds_unloaded(&self, grid: &Grid, shared: &Shared) -> bool {
        self.seat
            .is_some_and(|seat| shared.crowds[seat].holds_unloaded(grid))
    }
}

/// The other tiles on which a route could end if its own end is taken, nearest first.
fn spare_ends(route: &Route, graph: GraphView) -> Vec<Pos> {
    if !route.beyond.is_empty()
        || route.shortfall.is_some()
        || !matches!(route.query.method, Method::Search(_))
    {
        return Vec::new();
    }
    let shape = graph.shape();
    let mut spares = route.query.goal.tiles(graph.grid()).unwrap_or_default();
    spares.retain(|&tile| graph.grid().is_open(tile));
    spares.sort_by_cached_key(|&tile| {
        shape
            .layout()
            .length_squared(shape.shortest_line(route.end.tile, tile))
    });
    spares.truncate(MAX_SPARE_ENDS);
    spares
}
