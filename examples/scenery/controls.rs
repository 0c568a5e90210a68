//! The controls that an example declares. Each is a button in the panel and a key.

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

/// Picks one of the overlay's switches.
pub type Switch = fn(&mut NavDebug) -> &mut bool;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Action,
    Cycle,
    Toggle,
    Layer(Switch),
    Held,
    Tool,
}

/// Make it a constant, list it in the [`Scenery`](super::Scenery), and read it from [`Controls`].
#[derive(Component, Clone, Copy)]
pub struct Control {
    pub(super) kind: Kind,
    pub(super) key: KeyCode,
    pub(super) name: &'static str,
    pub(super) has_right_button: bool,
}

impl Control {
    const fn new(kind: Kind, key: KeyCode, name: &'static str) -> Self {
        Self {
            kind,
            key,
            name,
            has_right_button: false,
        }
    }

    /// Does something once. See [`Controls::pressed`].
    pub const fn action(key: KeyCode, name: &'static str) -> Self {
        Self::new(Kind::Action, key, name)
    }

    /// An action that picks the next of several values. See [`Controls::show_value`].
    pub const fn cycle(key: KeyCode, name: &'static str) -> Self {
        Self::new(Kind::Cycle, key, name)
    }

    /// Is on or off. See [`Controls::toggle`].
    pub const fn toggle(key: KeyCode, name: &'static str) -> Self {
        Self::new(Kind::Toggle, key, name)
    }

    /// Switches a layer of the overlay, with no further code.
    pub const fn layer(key: KeyCode, name: &'static str, switch: Switch) -> Self {
        Self::new(Kind::Layer(switch), key, name)
    }

    /// Works for as long as it is down. See [`Controls::held`].
    pub const fn held(key: KeyCode, name: &'static str) -> Self {
        Self::new(Kind::Held, key, name)
    }

    /// Chooses what a click or a drag on the map does. The first tool starts as the chosen one. See
    /// [`Cursor::uses`](super::Cursor::uses).
    pub const fn tool(key: KeyCode, name: &'static str) -> Self {
        Self::new(Kind::Tool, key, name)
    }

    /// Lets the right mouse button use this tool, whichever is chosen.
    pub const fn or_right_button(mut self) -> Self {
        self.has_right_button = true;
        self
    }

    pub(super) fn key_name(self) -> String {
        match self.key {
            KeyCode::Comma => ",".into(),
            KeyCode::Period => ".".into(),
            KeyCode::Minus => "-".into(),
            KeyCode::Equal => "=".into(),
            key => format!("{key:?}").replace("Key", "").replace("Digit", ""),
        }
    }
}

/// The state of the controls, whether they are worked by mouse, key or touch. Each is known by its key.
#[derive(Resource, Default)]
pub struct Controls {
    pub(super) list: Vec<Control>,
    /// A frame has one press at most. Further presses wait for the next frames, so none is lost.
    pub(super) pressed: Option<KeyCode>,
    pub(super) down: HashSet<KeyCode>,
    pub(super) tool: Option<KeyCode>,
    switched_on: HashSet<KeyCode>,
    values: HashMap<KeyCode, String>,
}

impl Controls {
    pub(super) fn new(list: Vec<Control>) -> Self {
        let first_tool = list.iter().find(|it| matches!(it.kind, Kind::Tool));
        Self {
            tool: first_tool.map(|it| it.key),
            list,
            ..default()
        }
    }

    /// Whether it was pressed in this frame.
    pub fn pressed(&self, control: Control) -> bool {
        self.pressed == Some(control.key)
    }

    /// A tap that is shorter than a frame counts for that frame.
    pub fn held(&self, control: Control) -> bool {
        self.pressed(control) || self.down.contains(&control.key)
    }

    /// -1, 0 or 1.
    pub fn axis(&self, less: Control, more: Control) -> f32 {
        f32::from(self.held(more)) - f32::from(self.held(less))
    }

    /// Flips `value` if the control was pressed, and lights the button while `value` is true. Call it in each frame.
    pub fn toggle(&mut self, control: Control, value: &mut bool) {
        *value ^= self.pressed(control);
        self.light(control, *value);
    }

    /// Lights a toggle's button, or puts it out.
    pub fn light(&mut self, control: Control, is_on: bool) {
        if is_on {
            self.switched_on.insert(control.key);
        } else {
            self.switched_on.remove(&control.key);
        }
    }

    /// Shows a value on the button, after the control's name.
    pub fn show_value(&mut self, control: Control, value: impl ToString) {
        self.values.insert(control.key, value.to_string());
    }

    pub(super) fn is_lit(&self, control: Control) -> bool {
        self.switched_on.contains(&control.key) || self.tool == Some(control.key)
    }

    pub(super) fn label(&self, control: Control) -> String {
        match self.values.get(&control.key) {
            Some(value) => format!("{}: {value}", control.name),
            None => control.name.to_owned(),
        }
    }

    pub(super) fn find(&self, key: KeyCode) -> Option<Control> {
        self.list.iter().copied().find(|it| it.key == key)
    }

    pub(super) fn right_button_tool(&self) -> Option<Control> {
        self.list.iter().copied().find(|it| it.has_right_button)
    }

    pub(super) fn press(&mut self, control: Control) {
        self.pressed = Some(control.key);
        if matches!(control.kind, Kind::Tool) {
            self.tool = Some(control.key);
        }
    }
}

pub(super) fn switch_layers(mut controls: ResMut<Controls>, mut debug: If<ResMut<NavDebug>>) {
    let mut layers = **debug;
    for control in controls.list.clone() {
        if let Kind::Layer(switch) = control.kind {
            controls.toggle(control, switch(&mut layers));
        }
    }
    debug.set_if_neq(layers);
}
