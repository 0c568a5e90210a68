//! Two ways to work the controller: the controls, and an autopilot that reads the player's `NavPath`.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::controller::{CLIMB_SPEED, Controller, GRAVITY, Input, JUMP_HEIGHT, RUN_SPEED};
use super::level::{Level, TILE};
use super::scenery::{Control, Controls};

pub const LEFT: Control = Control::held(KeyCode::KeyA, "left");
pub const RIGHT: Control = Control::held(KeyCode::KeyD, "right");
pub const UP: Control = Control::held(KeyCode::KeyW, "climb");
pub const DOWN: Control = Control::held(KeyCode::KeyS, "drop");
pub const JUMP: Control = Control::held(KeyCode::Space, "jump");
pub const AUTOPILOT: Control = Control::toggle(KeyCode::KeyF, "autopilot");

/// In seconds. A long frame is cut into steps, so that jumps are the same at any frame rate.
const LONGEST_STEP: f32 = 1.0 / 120.0;

#[derive(Resource)]
pub struct Autopilot(pub bool);

pub fn take_over(mut controls: ResMut<Controls>, mut autopilot: ResMut<Autopilot>) {
    autopilot.0 &= ![LEFT, RIGHT, UP, DOWN, JUMP]
        .iter()
        .any(|&it| controls.pressed(it));
    controls.toggle(AUTOPILOT, &mut autopilot.0);
}

pub fn drive(
    player: Single<(&NavAgent, &mut NavPath, &mut Controller, &mut Transform)>,
    (controls, autopilot, time): (Res<Controls>, Res<Autopilot>, Res<Time>),
    pathfinder: Pathfinder,
    level: Level,
) {
    let (&NavAgent(map), mut path, mut body, mut transform) = player.into_inner();
    let position_of = |tile| pathfinder.position_of(map, tile);
    let mut here = transform.translation.xy();
    let steps = (time.delta_secs() / LONGEST_STEP).ceil();
    for _ in 0..steps as u32 {
        let seconds = time.delta_secs() / steps;
        let next = path.next().and_then(position_of);
        if body.is_grounded() && next.is_some_and(|it| here.distance(it) < 1.0) {
            path.advance();
        }
        let input = if !autopilot.0 {
            read_controls(&controls, &body)
        } else if let Some(step) = path.next_move()
            && let [Some(from), Some(to)] = [step.from, step.to].map(position_of)
        {
            make_move(step, [from, to], here, &body, seconds)
        } else {
            // With no path, it stays on its ladder.
            let climb = body.is_on_ladder.then_some(0.0);
            Input { climb, ..default() }
        };
        body.step(&mut here, &input, &level, seconds);
    }
    transform.translation = here.extend(transform.translation.z);
}

fn read_controls(controls: &Controls, body: &Controller) -> Input {
    let up = controls.axis(DOWN, UP);
    Input {
        run: controls.axis(LEFT, RIGHT) * RUN_SPEED * TILE,
        jump: controls
            .held(JUMP)
            .then_some((2.0 * GRAVITY * JUMP_HEIGHT).sqrt() * TILE),
        climb: (up != 0.0 || body.is_on_ladder).then_some(up * CLIMB_SPEED * TILE),
        drop: up < 0.0,
    }
}

/// Works the controller as the plugin planned the move. `from` and `to` are where the body stands on its two tiles.
fn make_move(
    step: NavMove,
    [from, to]: [Vec2; 2],
    here: Vec2,
    body: &Controller,
    seconds: f32,
) -> Input {
    let is_leap = matches!(step.kind, MoveKind::Jump | MoveKind::Fall);
    let is_at_start = here.distance(from) < 1.0;
    let run_speed = if is_leap {
        step.launch.x.abs()
    } else {
        RUN_SPEED * TILE
    };
    let limit = vec2(run_speed, CLIMB_SPEED * TILE);
    let velocity = ((to - here) / seconds).clamp(-limit, limit);
    // A jump or a fall may end on a ladder, which the body must catch as it comes down.
    let is_landing = body.velocity.y <= 0.0 && here.distance(to) < TILE / 4.0;
    Input {
        run: velocity.x,
        jump: (step.kind == MoveKind::Jump && is_at_start).then_some(step.launch.y),
        climb: (!is_leap || is_landing).then_some(velocity.y),
        drop: step.kind == MoveKind::Fall && step.launch.x == 0.0 && is_at_start,
    }
}
