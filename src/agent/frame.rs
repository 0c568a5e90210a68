//! The passes of a frame. [`plan`] runs the first half and [`follow`] the second, so that a game can move its own
//! agents in between.

use super::journey::Phase;
use super::motion::{Locomotion, Seating};
use super::runtime::{Agents, Askers, Runtime};
use super::settings::Gait;
use super::shared::Shared;
use super::state::Agent;
use super::{airborne, asking, fog, following_fields, placing, upkeep, walking};
use crate::crowd::Pace;
use crate::planner::{Host, PARTS_PER_UNIT, Sources, WORK_PER_REQUEST};
use crate::world::{Area, Executor};

/// How much may be done in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub work: u64,
    pub searches: usize,
}

/// Whatever shows the agents to a game.
pub(crate) trait Engine {
    fn runtime(&mut self) -> &mut Runtime;

    /// Hands the outbox to the game, and passes the game's reactions back to the runtime.
    fn exchange(&mut self);
}

/// Keeps indexes, fields and routes up to date, and answers requests. Returns the work done.
///
/// Indexes are repaired first, before the passes that use them. Half of the budget is reserved for searches. Fields and indexes
/// then get whatever the searches leave unused.
pub(crate) fn plan(
    runtime: &mut Runtime,
    budget: Budget,
    host: &dyn Host,
    executor: Executor,
) -> u64 {
    let total = budget.work.max(1);
    let mut work = std::mem::take(&mut runtime.work_in_advance);
    work += lift_fogs(runtime, total / 2);
    check_next_steps(runtime);
    work += seat_bodies(runtime, total / 4);
    work += runtime.world.maintain((total / 4).saturating_sub(work));
    watch_targets(runtime, host);
    work += follow_fields(runtime, total / 8, host);
    work += review_routes(runtime, total / 12);
    work += runtime
        .fields
        .update(&runtime.world, (total / 2).saturating_sub(work).max(1));
    hold_turns(runtime, |agent, agents| {
        following_fields::is_behind(agent, agents.cx.fields)
    });
    let for_lookups = (total / 4 * 3).saturating_sub(work).max(total / 8);
    work += form_questions(runtime.all(), total, for_lookups.min(total / 2), host);
    work += search(
        runtime,
        Budget {
            work: total,
            ..budget
        },
        work,
        (host, executor),
    );
    hold_turns(runtime, awaits_answer);
    work += runtime
        .fields
        .update(&runtime.world, total.saturating_sub(work));
    work += runtime.world.maintain(total.saturating_sub(work));
    work + runtime.world.maintain_asked(total.saturating_sub(work))
}

/// Builds the graphs that agents of new sizes need, with up to half of the budget. Call it before the agents are placed, so
/// that on a small map they do not have to wait. The work is charged to the next [`plan`].
pub(crate) fn provide_graphs(runtime: &mut Runtime, budget: Budget) {
    let usage = &mut runtime.shared.usage;
    runtime.work_in_advance += runtime
        .world
        .provide_for(usage, budget.work.div_ceil(2).max(1));
}

/// Moves all agents through a frame of this length. The outbox may have more for the engine afterwards.
pub(crate) fn follow(engine: &mut impl Engine, seconds: f32, budget: Budget, executor: Executor) {
    /// A body takes one step in a round, so this allows for 16 tiles a frame.
    const MAX_ROUNDS: u32 = 16;
    let runtime = engine.runtime();
    check_next_steps(runtime);
    start_clock(runtime, seconds, budget);
    begin_turns(runtime);
    steer_discs(runtime, executor);
    wake_agents(runtime);
    walk(engine);
    for round in 0..if seconds > 0.0 { MAX_ROUNDS } else { 0 } {
        end_crowd_steps(engine.runtime());
        walk(engine);
        choose_crowd_steps(engine.runtime(), round == 0);
        walk(engine);
        if !engine
            .runtime()
            .shared
            .crowds
            .0
            .values()
            .any(|it| it.crowd.has_work())
        {
            break;
        }
    }
    end_turns(&mut engine.runtime().shared);
}

/// Lets agents with a fog see what is round them. Returns the work done.
fn lift_fogs(runtime: &mut Runtime, budget: u64) -> u64 {
    if !runtime.world.has_fog() {
        return 0;
    }
    let (mut work, mut found) = (0, Vec::new());
    runtime
        .all()
        .for_each(|agent, cx| found.extend(fog::look_round(agent, (&mut work, budget.max(1)), cx)));
    for it in &found {
        if let Some(map) = runtime.world.map_mut(it.map) {
            map.reveal(&it.fog, it.tiles.iter().copied());
            runtime.world.commit(it.map, true);
        }
    }
    runtime.world.settle_links();
    runtime.shared.outbox.discoveries.extend(found);
    work
}

/// The checks that cannot wait after the maps have changed: no agent may take a step that is no longer legal.
fn check_next_steps(runtime: &mut Runtime) {
    runtime.attach_all();
    let since = std::mem::replace(&mut runtime.checked, runtime.world.log.head());
    let (mut agents, backlog, _) = runtime.split();
    let (world, changes) = (agents.cx.world, agents.cx.world.log.since(since));
    if changes.is_empty() {
        return;
    }
    for (&map, on_map) in &mut agents.cx.shared.crowds.0 {
        if changes.iter().any(|change| change.place.map == map) {
            on_map.crowd.turn_back_from_walls(&world.navigators(map));
        }
    }
    agents.cx.shared.swarms.note_changes(world, changes);
    let (edited, has_gravity) = (Area::of(changes), world.has_side_view());
    for agent in agents.all.values_mut() {
        upkeep::check_next_step(agent, &edited, &mut agents.cx);
        if has_gravity {
            airborne::check_floor(agent, &edited, &mut agents.cx);
        }
    }
    agents.cx.shared.unseated.append(&mut backlog.crowded);
}

/// Finds places in the crowds for bodies that are new, or that the game has moved. A body takes its own tile immediately if the
/// tile is free. Searching for another tile uses the budget, and may be postponed. Returns the work done.
fn seat_bodies(runtime: &mut Runtime, budget: u64) -> u64 {
    /// The work of one search for a free tile, and how many such searches a plan allows however small the budget is.
    const WORK_PER_DISPLACED: u64 = 8;
    const LEAST_DISPLACED: u64 = 64;
    /// A body for which there was no room tries again on one frame in this many.
    const RETRY_EVERY: u32 = 8;
    let (mut agents, backlog, _) = runtime.split();
    let mut unseated = std::mem::take(&mut agents.cx.shared.unseated);
    if agents.cx.shared.clock.frame.is_multiple_of(RETRY_EVERY) {
        unseated.append(&mut backlog.crowded);
    }
    // Immovable bodies choose their tiles first.
    let yields = |agent: &Agent| {
        agent.settings.gait
            == Gait::Body {
                is_immovable: false,
            }
    };
    unseated.sort_by_key(|&id| (agents.all.get(id).map(yields), id));
    unseated.dedup();
    let mut work = 0;
    for id in unseated {
        let may_search = work < budget.max(LEAST_DISPLACED * WORK_PER_DISPLACED);
        let seating = agents.with(id, |agent, cx| placing::seat(agent, may_search, cx));
        if let Some(Seating::Moved { is_displaced: true } | Seating::NoRoom) = seating {
            work += WORK_PER_DISPLACED;
        }
        match seating {
            Some(Seating::Postponed) => agents.cx.shared.unseated.push(id),
            Some(Seating::NoRoom) => backlog.crowded.push(id),
            _ => {}
        }
    }
    work
}

/// Lets agents read the change log in turn, for about `budget` units of work.
fn review_routes(runtime: &mut Runtime, budget: u64) -> u64 {
    if runtime.backlog.sweep.is_empty() {
        // Fields and paused searches read the log on every plan, so they are no further behind.
        runtime.world.log.trim(runtime.swept);
        if std::mem::replace(&mut runtime.swept, runtime.world.log.head()) != runtime.swept {
            runtime.backlog.sweep.extend(runtime.agents.keys());
        }
    }
    let ((mut agents, backlog, _), mut parts) = (runtime.split(), 0);
    while parts <= budget.saturating_mul(PARTS_PER_UNIT)
        && let Some(id) = backlog.sweep.pop_front()
    {
        parts += agents.with(id, upkeep::review).unwrap_or(0);
    }
    parts / PARTS_PER_UNIT
}

/// Locates the entities that agents choose from, and works out where the target entities of fields will land.
fn watch_targets(
    Runtime {
        world,
        fields,
        shared,
        ..
    }: &mut Runtime,
    host: &dyn Host,
) {
    shared.targets.indexes.follow(world, host);
    shared.targets.landings.begin_plan();
    for (target, graph) in fields.quarries(world) {
        shared
            .targets
            .landings
            .watch(target, graph, (world, host), shared.clock.now);
    }
}

/// Tells the fields where their targets are, and how much ground their agents need. Returns the work done.
fn follow_fields(runtime: &mut Runtime, budget: u64, host: &dyn Host) -> u64 {
    let (Agents { all, cx }, mut needs) = (runtime.all(), Vec::new());
    // An agent on a field is due in every plan.
    let due = if cx.fields.is_empty() {
        &[][..]
    } else {
        &cx.shared.due
    };
    for &id in due {
        let need = all
            .get_mut(id)
            .and_then(|it| following_fields::need(it, &cx));
        if need.as_ref() != needs.last() {
            needs.extend(need);
        }
    }
    let (world, targets) = (&runtime.world, &mut runtime.shared.targets);
    let work = runtime.fields.file_pools(targets, (world, host), budget);
    work + runtime.fields.follow((world, targets, host), needs, budget)
}

/// Resolves the orders of the agents that are due, and returns the work spent on looking up their targets. That work is limited
/// to about `for_lookups`. Only as many new orders are started as the planner could answer with its `total` budget. The other
/// agents keep their places in the queue, except that the newest orders go ahead.
fn form_questions(mut agents: Agents, total: u64, for_lookups: u64, host: &dyn Host) -> u64 {
    /// However small the budget, this many new orders are taken up in a plan.
    const LEAST_NEW_ORDERS: u64 = 256;
    /// This many of the newest orders are started even while older orders wait, so that a player's click gets a quick response.
    const NEWEST_ORDERS: usize = 32;
    let mut for_orders = total.max(LEAST_NEW_ORDERS * WORK_PER_REQUEST);
    let (mut due, mut work) = (std::mem::take(&mut agents.cx.shared.due), 0);
    let mut waiting = due
        .iter()
        .filter(|&&id| agents.all.get(id).is_some_and(|it| it.task.query.is_none()))
        .count();
    due.retain(|&id| {
        let is_postponed = agents.with(id, |agent, cx| {
            let options = agent.task.order.as_ref().map(|it| &it.options);
            let left = for_lookups.max(1).saturating_sub(work);
            if agent.task.query.is_none() {
                waiting = waiting.saturating_sub(1);
                let is_spent = for_orders == 0 || left == 0;
                if is_spent && waiting >= NEWEST_ORDERS && !agent.settings.is_first {
                    return true;
                }
                for_orders = for_orders.saturating_sub(
                    WORK_PER_REQUEST + options.map_or(0, |it| it.goal.terms.len()) as u64 / 16,
                );
            } else if left == 0 && options.is_some_and(|it| it.in_sight.is_some()) {
                return true;
            }
            agent.signals.is_due = false;
            work += asking::think(agent, host, left, cx);
            false
        });
        is_postponed == Some(true)
    });
    agents.cx.shared.due.splice(..0, due);
    work
}

/// Serves the requests with the budget that is left after `spent`, but at least a quarter of it. Returns the work done.
fn search(
    runtime: &mut Runtime,
    Budget {
        work: total,
        searches,
    }: Budget,
    spent: u64,
    (host, executor): (&dyn Host, Executor),
) -> u64 {
    let (agents, _, planner) = runtime.split();
    let sources = Sources {
        world: agents.cx.world,
        fields: agents.cx.fields,
        executor,
    };
    let mut agents = Askers { agents, host };
    let mut work = planner.prepare(searches.max(1), sources.world, &mut agents);
    work += planner.serve(
        total.saturating_sub(spent + work).max(total / 4).max(1),
        sources,
        &mut agents,
    );
    let spare = total.saturating_sub(spent + work).min(total.div_ceil(2));
    work + planner.serve_background(spare, sources, &mut agents)
}

/// Keeps each turn from beginning or ending while one of its agents waits.
fn hold_turns(runtime: &mut Runtime, waits: impl Fn(&Agent, &Agents) -> bool) {
    let agents = runtime.all();
    if !agents.cx.shared.turns.are_busy() {
        return;
    }
    let waiting = Vec::from_iter(agents.all.values().filter(|it| waits(it, &agents)));
    for agent in waiting {
        if let Some(turn) = agents.cx.shared.turns.of_mut(&agent.settings) {
            turn.is_waiting = true;
        }
    }
}

/// Whether an agent is waiting for an answer that it needs for its next step.
fn awaits_answer(agent: &Agent, agents: &Agents) -> bool {
    /// A turn waits this many plans at most for an agent that has a route to walk meanwhile, since its target may never stop.
    const MAX_WAIT: u32 = 120;
    let shared = &*agents.cx.shared;
    let is_patient = || {
        shared
            .turns
            .of(&agent.settings)
            .is_some_and(|it| it.waited < MAX_WAIT)
    };
    let is_new = agent.task.query.is_none() && agent.signals.is_due;
    let has_asked = shared.queue.is_waiting(agent.signals.id);
    match agent.journey.phase {
        Phase::Planning => has_asked || is_new,
        Phase::Replanning => (has_asked || is_new) && is_patient(),
        _ => has_asked && is_patient(),
    }
}

/// Starts the frame for the crowds and the walkers. The clock itself stays at the frame's start until the agents are awake.
fn start_clock(Runtime { world, shared, .. }: &mut Runtime, seconds: f32, budget: Budget) {
    shared.clock.frame = shared.clock.frame.wrapping_add(1);
    shared.clock.frame_start = shared.clock.now;
    shared.clock.seconds = seconds;
    shared.walker_work = budget.work / 4;
    shared.swarms.grant(budget.work / 4);
    let work = (budget.work / 2)
        .div_ceil(shared.crowds.0.len().max(1) as u64)
        .max(64);
    for (&map, on_map) in &mut shared.crowds.0 {
        on_map.crowd.start_frame(
            &world.navigators(map),
            shared.clock.after(seconds),
            seconds,
            work,
        );
    }
}

/// Begins the turns that are due. Keeps a turn running while one of its agents is in the middle of a step, or while the game
/// animates a body over a link within its map.
fn begin_turns(runtime: &mut Runtime) {
    let shared = &mut runtime.shared;
    shared.turns.begin(shared.clock.seconds);
    if !shared.turns.are_busy() {
        return;
    }
    for (&map, on_map) in &mut shared.crowds.0 {
        if shared.turns.of_crowd(map).is_some_and(|it| it.has_begun) {
            on_map.crowd.begin_turn();
        }
    }
    runtime.all().for_each(|agent, cx| {
        if let Some(rule) = cx
            .shared
            .turns
            .of(&agent.settings)
            .filter(|it| it.has_begun)
            .map(|it| it.rule)
        {
            agent.motion.begin_turn(rule, agent.speed, cx.shared);
            agent.signals.alert(cx.shared);
        }
        let is_jumping = agent.is_in_the_air()
            && matches!(agent.settings.gait, Gait::Body { .. })
            && agent.journey.next_link().is_some_and(|it| !it.leaves_map());
        if is_jumping || agent.motion.is_stepping(agent.speed, cx.shared) {
            cx.shared.turns.stir(&agent.settings);
        }
    });
}

/// Moves the swarms, and sets the alarms of the agents that need to check their movers.
fn steer_discs(Runtime { world, shared, .. }: &mut Runtime, executor: Executor) {
    let time = (shared.clock.seconds, shared.clock.now);
    (shared.swarms).run(world, (&mut shared.crowds, &shared.turns), time, executor);
    (shared.swarms).report(world, &mut shared.outbox, &mut shared.alarms);
}

/// Gives the frame's time to the agents whose alarms are due, and advances the clock.
fn wake_agents(runtime: &mut Runtime) {
    let (mut agents, backlog, _) = runtime.split();
    let end = agents.cx.shared.clock.after(agents.cx.shared.clock.seconds);
    // The first loop prefetches the memory that the second loop reads, since most agents are not in the cache.
    for (id, alarm) in agents
        .cx
        .shared
        .alarms
        .iter_mut()
        .filter(|(_, alarm)| **alarm <= end)
    {
        *alarm = f64::INFINITY;
        agents.all[id].prefetch();
        backlog.active.push(id);
    }
    for &id in &backlog.active {
        agents.with(id, walking::start_frame);
    }
    agents.cx.shared.clock.now = end;
}

/// Moves the agents that have time left, and sends their events to the game, until no agent can move further.
fn walk(engine: &mut impl Engine) {
    /// Far enough ahead to hide the memory latency.
    const PREFETCH_AHEAD: usize = 8;
    while !engine.runtime().backlog.active.is_empty() {
        let (mut agents, backlog, _) = engine.runtime().split();
        let active = std::mem::take(&mut backlog.active);
        for (nth, &id) in active.iter().enumerate() {
            active
                .get(nth + PREFETCH_AHEAD)
                .and_then(|&soon| agents.all.get(soon))
                .inspect(|it| it.prefetch());
            if agents.with(id, walking::advance) == Some(true) {
                backlog.active.push(id);
            }
        }
        engine.exchange();
    }
}

/// The first half of a round: bodies end the steps that are due, and keep the time that is left of the frame.
fn end_crowd_steps(runtime: &mut Runtime) {
    for on_map in runtime.shared.crowds.0.values_mut() {
        for (member, seconds) in on_map.crowd.end_steps() {
            let Some(id) = on_map.walker(member) else {
                continue;
            };
            runtime.agents[id].prefetch();
            runtime.agents[id].time = seconds;
            runtime.backlog.active.push(id);
        }
    }
}

/// The second half of a round: bodies that are between steps choose their next.
fn choose_crowd_steps(runtime: &mut Runtime, is_first_round: bool) {
    for (&map, on_map) in &mut runtime.shared.crowds.0 {
        let turn = runtime.shared.turns.of_crowd(map);
        on_map.crowd.set_rationed(turn.is_some());
        on_map.crowd.decide(
            &runtime.world.navigators(map),
            turn.map_or(Pace::Free, |it| it.pace(is_first_round)),
        );
        for member in on_map.crowd.take_changed() {
            let Some(id) = on_map.walker(member) else {
                continue;
            };
            runtime.agents[id].time = 0.0;
            runtime.backlog.active.push(id);
        }
    }
}

fn end_turns(
    Shared {
        turns,
        swarms,
        outbox,
        clock,
        ..
    }: &mut Shared,
) {
    turns.end(
        clock.seconds,
        |map| swarms.maps.contains_key(&map),
        &mut outbox.ended_turns,
    );
}
