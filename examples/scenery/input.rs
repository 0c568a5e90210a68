//! Turns the window's events into [`Controls`], the [`Cursor`] and movements of the [`View`].
//!
//! It reads the events in their order, and not `ButtonInput`. So a slow frame loses neither a press nor a part of a drag.

use std::collections::VecDeque;

use bevy::input::keyboard::KeyboardInput;
use bevy::input::mouse::MouseScrollUnit;
use bevy::input::touch::TouchPhase;
use bevy::prelude::*;
use bevy::window::WindowEvent;

use super::panel::{Layout, rect_of};
use super::{Control, Controls, Cursor, View, report};

/// In pixels: a finger starts to drag when it has moved this far. Until then it may be the first finger of a pinch.
const SLOP: f32 = 10.0;

/// How much one notch of the wheel magnifies, and how many pixels a browser reports for a notch.
const NOTCH: f32 = 1.25;
const NOTCH_PIXELS: f32 = 100.0;

/// A key that is pressed with one of these is a shortcut of the browser or the system.
const MODIFIERS: [KeyCode; 6] = [
    KeyCode::ControlLeft,
    KeyCode::ControlRight,
    KeyCode::AltLeft,
    KeyCode::AltRight,
    KeyCode::SuperLeft,
    KeyCode::SuperRight,
];

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Key(KeyCode),
    Mouse(MouseButton),
    Finger(u64),
}

struct Drag {
    source: Source,
    tool: Option<KeyCode>,
    /// What it has covered since the last frame.
    line: Vec<Vec2>,
    is_new: bool,
    has_ended: bool,
}

/// Positions are in the window's pixels.
#[derive(Resource, Default)]
pub(super) struct Input {
    waiting: VecDeque<WindowEvent>,
    pub mouse: Option<Vec2>,
    /// The keys and buttons that are down, and what holds each of them.
    holds: Vec<(Source, KeyCode)>,
    /// The fingers on the map.
    fingers: Vec<(Source, Vec2)>,
    /// Where a lone finger landed, until it turns out to be a tap, a drag or a pinch.
    landing: Option<Vec2>,
    drag: Option<Drag>,
    is_panning: bool,
}

/// All that an event can act on.
struct Reader<'a> {
    input: &'a mut Input,
    controls: &'a mut Controls,
    view: &'a mut View,
    layout: &'a mut Layout,
    buttons: Vec<(Control, Rect)>,
}

pub(super) fn read_input(
    mut events: MessageReader<WindowEvent>,
    buttons: Query<(&Control, &ComputedNode, &UiGlobalTransform)>,
    camera: Single<(&Camera, &GlobalTransform)>,
    (mut input, mut layout, mut view): (ResMut<Input>, ResMut<Layout>, ResMut<View>),
    (mut controls, mut cursor): (ResMut<Controls>, ResMut<Cursor>),
) {
    input.waiting.extend(events.read().cloned());
    controls.pressed = None;
    let mut reader = Reader {
        input: &mut input,
        controls: &mut controls,
        view: &mut view,
        layout: &mut layout,
        buttons: Vec::from_iter(buttons.iter().map(|it| (*it.0, rect_of(it.1, it.2)))),
    };
    while !reader.is_frame_full()
        && let Some(event) = reader.input.waiting.pop_front()
    {
        reader.read(event);
    }
    controls.down = input.holds.iter().map(|it| it.1).collect();

    let in_world = |point| camera.0.viewport_to_world_2d(camera.1, point).ok();
    let mouse = input.mouse.filter(|&it| layout.stage.contains(it));
    *cursor = Cursor::default();
    if let Some(drag) = &mut input.drag {
        cursor.tool = drag.tool;
        cursor.line = drag.line.iter().copied().filter_map(in_world).collect();
        if std::mem::take(&mut drag.is_new) {
            cursor.click = cursor.line.first().copied();
        }
        drag.line.drain(..drag.line.len() - 1);
    }
    cursor.position = cursor.drag().or(mouse.and_then(in_world));
    input.drag.take_if(|it| it.has_ended);
}

impl Reader<'_> {
    /// An example sees one press or one whole click in a frame.
    fn is_frame_full(&self) -> bool {
        self.controls.pressed.is_some() || self.input.drag.as_ref().is_some_and(|it| it.has_ended)
    }

    fn has_modifier(&self) -> bool {
        self.input.holds.iter().any(|it| MODIFIERS.contains(&it.1))
    }

    fn read(&mut self, event: WindowEvent) {
        match event {
            WindowEvent::KeyboardInput(key) => self.key(&key),
            WindowEvent::CursorMoved(moved) => self.move_mouse(moved.position),
            WindowEvent::CursorLeft(_) => self.input.mouse = None,
            WindowEvent::MouseButtonInput(it) if it.state.is_pressed() => self.click(it.button),
            WindowEvent::MouseButtonInput(it) => self.release(Source::Mouse(it.button)),
            WindowEvent::MouseWheel(wheel) => match wheel.unit {
                MouseScrollUnit::Line => self.scroll(wheel.y),
                MouseScrollUnit::Pixel => self.scroll(wheel.y / NOTCH_PIXELS),
            },
            WindowEvent::TouchInput(touch) => {
                let finger = Source::Finger(touch.id);
                match touch.phase {
                    TouchPhase::Started => self.land(finger, touch.position),
                    TouchPhase::Moved => self.slide(finger, touch.position),
                    TouchPhase::Ended => self.lift(finger, true),
                    TouchPhase::Canceled => self.lift(finger, false),
                }
            }
            // Another window will get the releases.
            WindowEvent::WindowFocused(it) if !it.focused => self.input.holds.clear(),
            _ => {}
        }
    }

    fn key(&mut self, event: &KeyboardInput) {
        let (key, source) = (event.key_code, Source::Key(event.key_code));
        if !event.state.is_pressed() {
            return self.release(source);
        }
        if event.repeat || (self.has_modifier() && !MODIFIERS.contains(&key)) {
            return;
        }
        self.input.holds.push((source, key));
        if let Some(control) = self.controls.find(key) {
            self.layout.is_touch = false;
            self.controls.press(control);
        } else if key == report::REQUEST.key {
            self.controls.press(report::REQUEST);
        }
    }

    fn click(&mut self, button: MouseButton) {
        let (Some(point), source) = (self.input.mouse, Source::Mouse(button)) else {
            return;
        };
        self.layout.is_touch = false;
        let is_on_map = self.layout.stage.contains(point);
        match button {
            MouseButton::Left if is_on_map => self.start_drag(source, self.controls.tool, point),
            MouseButton::Left => self.press_button(source, point),
            MouseButton::Right if is_on_map => {
                if let Some(tool) = self.controls.right_button_tool() {
                    self.start_drag(source, Some(tool.key), point);
                }
            }
            MouseButton::Middle => self.input.is_panning = is_on_map,
            _ => {}
        }
    }

    fn move_mouse(&mut self, point: Vec2) {
        if let Some(before) = self.input.mouse.replace(point)
            && self.input.is_panning
        {
            self.view.grab(self.layout, before, point, 1.0);
        }
        for button in [MouseButton::Left, MouseButton::Right] {
            self.extend_drag(Source::Mouse(button), point);
        }
    }

    fn scroll(&mut self, notches: f32) {
        if let Some(point) = self.input.mouse
            && self.layout.stage.contains(point)
            && !self.has_modifier()
        {
            (self.view).grab(self.layout, point, point, NOTCH.powf(notches));
        }
    }

    fn land(&mut self, finger: Source, point: Vec2) {
        self.layout.is_touch = true;
        self.input.mouse = None;
        if !self.layout.stage.contains(point) {
            return self.press_button(finger, point);
        }
        // A second finger makes a pinch of whatever the first was doing.
        self.input.landing = self.input.fingers.is_empty().then_some(point);
        self.input.drag = None;
        self.input.fingers.push((finger, point));
    }

    fn slide(&mut self, finger: Source, point: Vec2) {
        let fingers = &mut self.input.fingers;
        let Some(nth) = fingers.iter().position(|it| it.0 == finger) else {
            return;
        };
        let before = std::mem::replace(&mut fingers[nth].1, point);
        if fingers.len() == 2 {
            let other = fingers[1 - nth].1;
            let zoom = point.distance(other).max(SLOP) / before.distance(other).max(SLOP);
            let [from, to] = [before, point].map(|it| it.midpoint(other));
            return self.view.grab(self.layout, from, to, zoom);
        }
        if let Some(start) = self.input.landing.take_if(|it| it.distance(point) > SLOP) {
            self.start_drag(finger, self.controls.tool, start);
        }
        self.extend_drag(finger, point);
    }

    fn lift(&mut self, finger: Source, may_be_tap: bool) {
        if let Some(nth) = self.input.fingers.iter().position(|it| it.0 == finger) {
            self.input.fingers.remove(nth);
            if let Some(point) = self.input.landing.take()
                && may_be_tap
            {
                self.start_drag(finger, self.controls.tool, point);
            }
        }
        self.release(finger);
    }

    fn press_button(&mut self, source: Source, point: Vec2) {
        if let Some(&(control, _)) = self.buttons.iter().find(|it| it.1.contains(point)) {
            self.input.holds.push((source, control.key));
            self.controls.press(control);
        }
    }

    fn start_drag(&mut self, source: Source, tool: Option<KeyCode>, point: Vec2) {
        self.input.drag = Some(Drag {
            source,
            tool,
            line: vec![point],
            is_new: true,
            has_ended: false,
        });
    }

    /// A drag that strays over the panel keeps to the edge of the map.
    fn extend_drag(&mut self, source: Source, point: Vec2) {
        let stage = self.layout.stage;
        if let Some(drag) = self.input.drag.as_mut().filter(|it| it.source == source) {
            drag.line.push(point.clamp(stage.min, stage.max));
        }
    }

    fn release(&mut self, source: Source) {
        self.input.holds.retain(|it| it.0 != source);
        self.input.is_panning &= source != Source::Mouse(MouseButton::Middle);
        if let Some(drag) = &mut self.input.drag {
            drag.has_ended |= drag.source == source;
        }
    }
}
