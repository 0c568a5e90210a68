//! Gatherings: members share out the tiles round a goal that is already taken.
//!
//! The members are interchangeable, so none has a place of its own. The places are the innermost free tiles, one for each
//! member. A member walks to the nearest vacant place, and continues to the far side while others are still coming. Members in
//! its way are each pushed one place on, so nobody walks through the group. A member comes to rest once no place further in is
//! vacant, and from then on the others go round it.

use rustc_hash::FxHashSet;

use super::floor::Floor;
use super::places::{Ground, Places, Role};
use super::{Crowd, Maps, MemberId};
use crate::grid::{Grid, Node, Revision};
use crate::places::Rings;
use crate::search::Terms;

/// A member joins a gathering when its distance is within this many times the gathering's radius.
const REACH: usize = 4;

/// In steps: the furthest that a member walks round the others to get further in. A gap would be visible in a small gathering,
/// so there the limit is `MAX_WALK_ROUND_FEW` minus four for each step of the radius.
const MAX_WALK: u32 = 10;
const MAX_WALK_ROUND_FEW: u32 = 40;

/// In steps' time: a member rests where it is after standing outside for `MAX_STANDING`, or after gathering for `MAX_GATHERING`
/// plus ten times the gathering's radius.
const MAX_STANDING: f32 = 30.0;
const MAX_GATHERING: f32 = 200.0;

#[derive(Debug)]
pub(super) struct Gathering {
    centre: Node,
    profile: usize,
    terms: Terms,
    members: Vec<MemberId>,
    pub places: Places,
    /// The crowd's age and the map's revision when `places` was computed.
    surveyed: Option<(u64, Revision)>,
}

/// What a member of a gathering does next.
enum Verdict {
    KeepsPath,
    Walks,
    Rests,
    /// The member can reach no place, and stands on another member's tile. It starts to gather round its current tile instead.
    Strays,
}

#[inline]
pub(super) fn gathering_of(crowd: &Crowd, id: MemberId) -> Option<&Gathering> {
    Some(&crowd.gatherings[crowd.floor.members[id].place.gathering?.0])
}

/// Whether a member of a gathering is on one of its places.
#[inline]
pub(super) fn is_on_place(crowd: &Crowd, id: MemberId) -> bool {
    let at = crowd.floor.members[id].planned_at;
    (gathering_of(crowd, id)).is_some_and(|it| it.places.role_of(at) >= Role::Place)
}

/// The gathering that a member would join, if there is one.
fn gathering_for(crowd: &Crowd, id: MemberId) -> Option<usize> {
    let member = &crowd.floor.members[id];
    let is_its_own = |it: &Gathering| {
        (it.centre, it.profile, &it.terms)
            == (member.place.centre, member.profile, &member.order.terms)
    };
    let mut gatherings = crowd.gatherings.iter();
    gatherings.find_map(|(key, it)| is_its_own(it).then_some(key))
}

/// Whether a member is so near to others who are gathering that it should be counted with them.
pub(super) fn is_near_gathering(crowd: &Crowd, id: MemberId) -> bool {
    let member = &crowd.floor.members[id];
    gathering_for(crowd, id).is_some_and(|key| {
        // An estimate of the radius that the members about to arrive will fill.
        let coming = u32::from(crowd.floor.reservations[member.order.goal].load() / 2).isqrt();
        let radius = crowd.gatherings[key].places.radius.max(coming);
        member.path.steps() <= REACH * (radius as usize + 1)
    })
}

pub(super) fn join_gathering(crowd: &mut Crowd, id: MemberId) {
    unclaim(crowd, id);
    // Two gatherings that would fill the same ground become one.
    let member = &crowd.floor.members[id];
    let covers = |it: &&Gathering| {
        let line =
            crowd.floor.shape.lattice(it.centre) - crowd.floor.shape.lattice(member.place.centre);
        let reach = i64::from(it.places.radius) + 2;
        crowd.floor.shape.layout().length_squared(line) <= reach * reach
            && it.places.role_of(member.place.centre) != Role::Beyond
            && (it.profile, &it.terms) == (member.profile, &member.order.terms)
    };
    let mut others = crowd
        .gatherings
        .iter()
        .map(|(_, it)| it)
        .filter(|_| member.order.has_goal);
    if let Some(centre) = others.find(covers).map(|it| it.centre) {
        crowd.floor.members[id].place.centre = centre;
    }
    let key = gathering_for(crowd, id).unwrap_or_else(|| {
        let member = &crowd.floor.members[id];
        crowd.gatherings.insert(Gathering {
            centre: member.place.centre,
            profile: member.profile,
            terms: member.order.terms.clone(),
            members: Vec::new(),
            places: Places::default(),
            surveyed: None,
        })
    });
    let member = &mut crowd.floor.members[id];
    let members = &mut crowd.gatherings[key].members;
    member.place.gathering = Some((key, members.len()));
    member.struggle.placed_at = crowd.floor.clock.age;
    member.motion.waited = 0.0;
    members.push(id);
}

fn leave_gathering(crowd: &mut Crowd, id: MemberId) {
    let Some((key, nth)) = crowd.floor.members[id].place.gathering.take() else {
        return;
    };
    let members = &mut crowd.gatherings[key].members;
    members.swap_remove(nth);
    if let Some(&moved) = members.get(nth) {
        crowd.floor.members[moved].place.gathering = Some((key, nth));
    } else if members.is_empty() {
        crowd.gatherings.remove(key);
    }
}

/// Gives a member of a gathering its next steps, or its place.
pub(super) fn follow_gathering(crowd: &mut Crowd, maps: &Maps, id: MemberId) {
    let Some((key, _)) = crowd.floor.members[id].place.gathering else {
        return;
    };
    let grid = maps[crowd.floor.members[id].profile].grid();
    let here = crowd.floor.members[id].path.at;
    let is_stale = crowd.gatherings[key]
        .surveyed
        .is_none_or(|(age, revision)| {
            crowd.floor.steps_since(id, age) >= 1.0 || revision != grid.revision()
        });
    // A survey comes before the searches through traffic, so it may run the budget into debt.
    let surveys = is_stale && crowd.budget.left > -crowd.budget.granted;
    if surveys {
        survey(crowd, grid, key);
    }
    if is_on_place(crowd, id) {
        crowd.floor.members[id].motion.waited = 0.0;
    }
    let joined = crowd.floor.members[id].struggle.placed_at;
    let is_counted = surveys || (crowd.gatherings[key].surveyed).is_some_and(|it| it.0 > joined);
    match judge(crowd, id, &crowd.gatherings[key].places, is_counted) {
        Verdict::KeepsPath => {}
        Verdict::Walks => crowd.floor.lead_along(grid, id, &way_on(crowd, id, here)),
        Verdict::Rests => {
            crowd.floor.lead_along(grid, id, &[]);
            leave_gathering(crowd, id);
            crowd.floor.claim(id);
            crowd.floor.note_change(id);
        }
        Verdict::Strays => {
            crowd.floor.lead_along(grid, id, &[]);
            crowd.floor.members[id].place.centre = here;
            join_gathering(crowd, id);
        }
    }
}

/// `is_counted` is whether the places were worked out with this member among the others.
fn judge(crowd: &Crowd, id: MemberId, places: &Places, is_counted: bool) -> Verdict {
    let member = &crowd.floor.members[id];
    let here = member.path.at;
    let is_free = crowd.floor.owner_at(id, member.path.at).is_none()
        && member
            .order
            .terms
            .allow_stop(|| crowd.floor.shape.pos(here));
    let longest = MAX_GATHERING + 10.0 * places.radius as f32;
    let is_overdue = member.motion.waited >= MAX_STANDING
        || crowd.floor.steps_since(id, member.struggle.placed_at) >= longest;
    let has_way = member
        .wish()
        .is_some_and(|next| !crowd.floor.is_wall_to(id, next));
    match places.role_of(here) {
        Role::Final if is_free && !is_crossed(&crowd.floor, id, places) => Verdict::Rests,
        _ if member.motion.speed <= 0.0 => Verdict::KeepsPath,
        _ if is_overdue && (is_free || member.place.centre == here) => Verdict::Rests,
        Role::Outside if is_free && is_far_round(&crowd.floor, id, places) => Verdict::Rests,
        role if role >= Role::Place || places.steps_to_vacancy(here).is_some() => {
            let next = step_on(crowd, id, here, member.wish());
            if next == member.wish() && member.path.steps() != 1 {
                Verdict::KeepsPath
            } else {
                Verdict::Walks
            }
        }
        // A member beyond a link or a one-way step must get nearer before the survey of places can find it.
        Role::Beyond if has_way => Verdict::KeepsPath,
        _ if !is_counted => Verdict::KeepsPath,
        _ if is_free || member.place.centre == here => Verdict::Rests,
        _ => Verdict::Strays,
    }
}

/// Whether other gathering members still have to cross this member's place, which may be their only way in.
fn is_crossed(floor: &Floor, id: MemberId, places: &Places) -> bool {
    let member = &floor.members[id];
    let is_used = |node: Node| floor.reservations[node].load() > 0;
    member.path.at != member.order.goal
        && !member.is_wide()
        && is_used(member.path.at)
        && (places.outsiders > 0 || is_used(member.order.goal))
        && floor.steps_since(id, member.struggle.placed_at) < 2.0 * MAX_STANDING
}

/// Whether a member has come up against the others, and the nearest place is not worth the walk.
fn is_far_round(floor: &Floor, id: MemberId, places: &Places) -> bool {
    let (member, rings, tiles) = (&floor.members[id], &places.rings, places.rings.read());
    let Some(here) = rings.number(member.path.at) else {
        return false;
    };
    let left = places.steps_to_vacancy(member.path.at).unwrap_or(0);
    let is_inner = |&nth: &usize| nth < here && tiles[nth].1 < tiles[here].1;
    let mut inner = rings.beside(here).filter(is_inner);
    if member.is_wide() {
        let is_near = left <= 2 * member.footprint.span() as u32 && member.motion.waited < 2.0;
        return !is_near && inner.all(|nth| places.role(nth) == Role::Wall);
    }
    let is_filled = |nth: usize| {
        let there = floor.reservations[tiles[nth].0].planned.get();
        places.role(nth) != Role::Outside && there.is_some_and(|it| floor.members[it].is_resting())
    };
    let most = MAX_WALK.max(MAX_WALK_ROUND_FEW.saturating_sub(4 * places.radius));
    // While many members are outside, they push their way in. A long line is pushed as quickly as a short line.
    left > most && places.outsiders <= 2 * places.radius as usize && inner.all(is_filled)
}

/// The best next tile for a member of a gathering. Ties go to `planned`.
fn step_on(crowd: &Crowd, id: MemberId, from: Node, planned: Option<Node>) -> Option<Node> {
    let Gathering { places, centre, .. } = gathering_of(crowd, id)?;
    let (shape, nth) = (&crowd.floor.shape, places.rings.number(from)?);
    let is_place = places.role(nth) >= Role::Place;
    let price = |other: usize| {
        let node = places.rings.read()[other].0;
        let there = crowd
            .floor
            .occupant(node, id)
            .map(|other| &crowd.floor.members[other]);
        let is_parked = there.is_some_and(|other| other.wish().is_none());
        let is_side =
            (shape.layout().sides().into_iter()).any(|it| shape.neighbour(from, it) == node);
        // Heading for the centre keeps a broad front from closing up into one line.
        let line = (!is_place).then(|| shape.lattice(node) - shape.lattice(*centre));
        let order = (
            (is_parked, there.is_some(), !is_side),
            line.map(|line| shape.layout().length_squared(line)),
            (planned != Some(node), crowd.floor.reservations[node].load()),
        );
        (!(is_place && is_parked)).then_some((order, node))
    };
    let best = if is_place {
        places.deeper(nth).filter_map(price).min()
    } else {
        places.downhill(nth).filter_map(price).min()
    };
    Some(best?.1)
}

/// The way on from a tile for a member of a gathering.
pub(super) fn way_on(crowd: &Crowd, id: MemberId, from: Node) -> Vec<Node> {
    let first = step_on(crowd, id, from, crowd.floor.members[id].wish());
    std::iter::successors(first, |&node| step_on(crowd, id, node, None)).collect()
}

/// Works out a gathering's places afresh.
fn survey(crowd: &mut Crowd, grid: &Grid, key: usize) {
    let gathering = &mut crowd.gatherings[key];
    let known = gathering
        .surveyed
        .replace((crowd.floor.clock.age, grid.revision()));
    let Places {
        mut rings, radius, ..
    } = std::mem::take(&mut gathering.places);
    let (first, members) = (gathering.members[0], &crowd.gatherings[key].members);
    if known.is_none_or(|(_, revision)| revision != grid.revision()) {
        let centre = crowd.floor.members[first].place.centre;
        let centres = crowd.floor.members[first].centres(&crowd.floor.shape);
        rings = Rings::new(if centres[0] == centre {
            centres
        } else {
            vec![centre]
        });
    }
    let span = crowd.floor.members[first].footprint.span();
    let farthest = members
        .iter()
        .map(|&id| crowd.floor.members[id].path.steps())
        .max();
    let search_to = 2 * (farthest.unwrap_or(0) as u32 + radius) + 8;
    let mut unfound =
        FxHashSet::from_iter(members.iter().map(|&id| crowd.floor.members[id].planned_at));
    let (mut ground, mut wanted, mut last) = (Vec::new(), members.len() * span * span, 0);
    let around = |node| {
        crowd
            .floor
            .side_steps(grid, first, node)
            .map(|edge| edge.to)
    };
    // The survey covers every member, a place for each, the resting members, and room to walk round them.
    while let Some((node, ring)) = rings.get(ground.len(), around)
        && ring <= last + span as u32 + 1
    {
        let cells = crowd.floor.covered(first, node);
        let is_wall = cells
            .iter()
            .any(|&cell| crowd.floor.is_wall_to(first, cell));
        let is_available = !is_wall
            && cells
                .iter()
                .all(|&it| is_available(&crowd.floor, first, it));
        if wanted > 0 || (!unfound.is_empty() && ring <= search_to) || (is_wall && ring == last + 1)
        {
            last = ring;
        }
        wanted = wanted.saturating_sub(is_available.into());
        ground.push(Ground {
            is_wall,
            is_available,
            has_member: unfound.remove(&node),
        });
    }
    let cover = (span > 1).then_some(|node| crowd.floor.covered(first, node));
    crowd.gatherings[key].places = Places::new(rings, &ground, cover);
    crowd.budget.spend(2 * ground.len() as u64);
}

/// Whether a member's gathering could have a tile without taking it from anybody else.
fn is_available(floor: &Floor, id: MemberId, cell: Node) -> bool {
    let (member, there) = (&floor.members[id], &floor.reservations[cell]);
    let key = |id: MemberId| floor.members[id].place.gathering.map(|(key, _)| key);
    let is_rival = |other: MemberId| !floor.members[other].gathers_with(member);
    let has_it = |other: MemberId| {
        key(other).is_some() && key(other) != key(id) && floor.members[other].wish().is_none()
    };
    there.owner.get().is_none()
        && member.order.terms.allow_stop(|| floor.shape.pos(cell))
        && !there.bound.other_than(id).is_some_and(is_rival)
        && !there.planned.get().is_some_and(has_it)
}

/// Gives up a member's place, or its part in a gathering.
pub(super) fn unclaim(crowd: &mut Crowd, id: MemberId) {
    leave_gathering(crowd, id);
    if let Some(place) = crowd.floor.members[id].place.claim.take() {
        for cell in crowd.floor.covered(id, place) {
            crowd.floor.reservations[cell].owner.clear(id);
        }
    }
}
