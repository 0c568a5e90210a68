//! The panel of buttons and text. It is beside the map, or below it in an upright window.

use bevy::prelude::*;

use super::controls::Kind;
use super::input::Input;
use super::{Control, Controls};

/// In pixels: the panel's width when it is beside the map.
const WIDTH: f32 = 300.0;

/// In pixels: a window with a shorter side than this is taken for a phone's.
const SMALL: f32 = 500.0;

const INK: Color = Color::srgb_u8(224, 228, 239);
const FAINT: Color = Color::srgb_u8(156, 165, 189);
const KEY: Color = Color::srgb_u8(255, 209, 112);
const BUTTON: Color = Color::srgb_u8(40, 46, 66);
const CHOSEN: Color = Color::srgb_u8(43, 92, 176);
const ON: Color = Color::srgb_u8(31, 84, 64);
const LAMP_ON: Color = Color::srgb_u8(92, 224, 150);
const LAMP_OFF: Color = Color::srgb_u8(88, 96, 122);

/// What an example tells the player.
#[derive(Resource, Default)]
pub struct Panel {
    pub(super) facts: Vec<(&'static str, String)>,
    /// Tables and explanations. A phone has no room for them.
    pub notes: String,
    pub(super) hint: &'static str,
}

impl Panel {
    /// Adds a line with a name and a value, or changes its value. A line with an empty value is hidden.
    pub fn show(&mut self, name: &'static str, value: impl ToString) {
        match self.facts.iter_mut().find(|it| it.0 == name) {
            Some(fact) => fact.1 = value.to_string(),
            None => self.facts.push((name, value.to_string())),
        }
    }
}

/// In pixels.
#[derive(Resource, Default)]
pub(super) struct Layout {
    pub window: Vec2,
    /// The part of the window that the panel leaves.
    pub stage: Rect,
    /// Whether the player last used a finger. Buttons are then large, and show no keys.
    pub is_touch: bool,
}

impl Layout {
    fn is_upright(&self) -> bool {
        self.window.y > self.window.x
    }

    fn is_cramped(&self) -> bool {
        self.is_upright() || self.window.y < SMALL
    }
}

#[derive(Component)]
pub(super) struct Root;

#[derive(Component, Clone, Copy)]
pub(super) enum Words {
    Hint,
    Facts,
    Notes,
    Key(Control),
    Label(Control),
}

/// In the window's pixels.
pub(super) fn rect_of(node: &ComputedNode, place: &UiGlobalTransform) -> Rect {
    let scale = node.inverse_scale_factor();
    Rect::from_center_size(place.translation * scale, node.size() * scale)
}

/// Builds the panel anew when the window or the kind of input changes, and works out the stage.
pub(super) fn lay_out(
    window: Single<&Window>,
    root: Option<Single<(Entity, &ComputedNode), With<Root>>>,
    controls: Res<Controls>,
    mut layout: ResMut<Layout>,
    mut built_for: Local<Option<(Vec2, bool)>>,
    mut commands: Commands,
) {
    let size = window.size().max(Vec2::ONE);
    if layout.window != size {
        // A page gives its canvas a size only after the first frames.
        let was_small = built_for.is_some() && layout.window.min_element() < SMALL;
        if was_small != (size.min_element() < SMALL) {
            layout.is_touch = !was_small;
        }
        layout.window = size;
    }
    let wanted = Some((size, layout.is_touch));
    if std::mem::replace(&mut *built_for, wanted) != wanted {
        if let Some(root) = root {
            commands.entity(root.0).despawn();
        }
        spawn_panel(&controls, &layout, &mut commands);
        let left = if layout.is_upright() { 0.0 } else { WIDTH };
        layout.stage = Rect::new(left, 0.0, size.x, size.y);
    } else if let Some(root) = root
        && layout.is_upright()
    {
        // The stage only shrinks, so that the map does not jump whenever a line of text comes or goes.
        let top = size.y - root.1.size().y * root.1.inverse_scale_factor();
        layout.stage.max.y = layout.stage.max.y.min(top).max(0.0);
    }
}

fn spawn_panel(controls: &Controls, layout: &Layout, commands: &mut Commands) {
    let (gap, font_size): (f32, f32) = if layout.is_cramped() {
        (6.0, 12.0)
    } else {
        (12.0, 14.0)
    };
    let mut node = Node {
        position_type: PositionType::Absolute,
        bottom: px(0),
        width: px(WIDTH),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        row_gap: px(gap),
        padding: UiRect::all(px(gap)),
        overflow: Overflow::clip(),
        ..default()
    };
    if layout.is_upright() {
        // The buttons are at the bottom, where text that grows cannot move them.
        (node.width, node.height) = (percent(100), auto());
        node.flex_direction = FlexDirection::ColumnReverse;
    }
    let background = BackgroundColor(Color::srgb_u8(17, 19, 28));
    let root = commands.spawn((Root, node, background)).id();

    let rows = Node {
        flex_wrap: FlexWrap::Wrap,
        flex_shrink: 0.0,
        row_gap: px(4),
        column_gap: px(4),
        ..default()
    };
    let rows = commands.spawn((rows, ChildOf(root))).id();
    for &control in &controls.list {
        let mut button = commands.spawn((button(control, layout), ChildOf(rows)));
        let font_size = font_size.min(13.0);
        if !layout.is_touch {
            button.with_child(text(Words::Key(control), font_size, KEY));
        }
        button.with_child(text(Words::Label(control), font_size, INK));
    }
    let mut root = commands.entity(root);
    root.with_child(text(Words::Hint, font_size.min(13.0), FAINT));
    root.with_child(text(Words::Facts, font_size, INK));
    if !layout.is_cramped() {
        root.with_child(text(Words::Notes, 13.0, FAINT));
    }
}

/// A button's width does not depend on its label, so that it stays under the finger when a label changes.
fn button(control: Control, layout: &Layout) -> impl Bundle {
    let columns = if layout.is_cramped() && (layout.is_touch || layout.window.x > SMALL) {
        4.0
    } else {
        2.0
    };
    let span = match control.kind {
        Kind::Cycle => 2.0,
        _ => 1.0,
    };
    let has_lamp = matches!(control.kind, Kind::Toggle | Kind::Layer(_));
    let lamp = if has_lamp { 4 } else { 0 };
    let indent = if layout.is_touch { 2 } else { 8 - lamp };
    let node = Node {
        // A little under its share, to leave room for the gaps.
        width: percent(100.0 * span / columns - 2.0),
        flex_grow: span,
        min_height: px(if layout.is_touch { 44 } else { 28 }),
        align_items: AlignItems::Center,
        justify_content: if layout.is_touch {
            JustifyContent::Center
        } else {
            JustifyContent::Start
        },
        column_gap: px(7),
        padding: UiRect::left(px(indent)).with_right(px(2)),
        border: UiRect::left(px(lamp)),
        border_radius: BorderRadius::all(px(5)),
        ..default()
    };
    (control, node)
}

fn text(words: Words, size: f32, colour: Color) -> impl Bundle {
    let font = TextFont::from_font_size(size);
    (words, Text::default(), font, TextColor(colour))
}

pub(super) fn paint_buttons(
    buttons: Query<(
        &Control,
        (&ComputedNode, &UiGlobalTransform),
        (&mut BackgroundColor, &mut BorderColor),
    )>,
    (controls, input): (Res<Controls>, Res<Input>),
) {
    for (&control, (node, place), (mut background, mut border)) in buttons {
        let (colour, lamp) = match control.kind {
            _ if !controls.is_lit(control) => (BUTTON, LAMP_OFF),
            Kind::Tool => (CHOSEN, LAMP_OFF),
            _ => (ON, LAMP_ON),
        };
        let is_hovered = (input.mouse).is_some_and(|it| rect_of(node, place).contains(it));
        let glow = 0.04 * f32::from(is_hovered) + 0.1 * f32::from(controls.held(control));
        background.set_if_neq(BackgroundColor(colour.mix(&Color::WHITE, 2.0 * glow)));
        border.set_if_neq(BorderColor::all(lamp));
    }
}

pub(super) fn write_words(
    texts: Query<(&Words, &mut Text)>,
    (panel, controls, layout): (Res<Panel>, Res<Controls>, Res<Layout>),
) {
    for (&words, mut text) in texts {
        text.set_if_neq(Text(match words {
            Words::Hint => hint(&panel, &controls, &layout),
            Words::Facts => facts(&panel, &layout),
            Words::Notes => panel.notes.clone(),
            Words::Key(control) => control.key_name(),
            Words::Label(control) => controls.label(control),
        }));
    }
}

fn hint(panel: &Panel, controls: &Controls, layout: &Layout) -> String {
    if layout.is_touch {
        let hint = panel.hint.replace("Click", "Tap").replace("click", "tap");
        return hint + " Pinch to zoom and pan.";
    }
    let tool = controls.right_button_tool();
    let right = tool.map_or(String::new(), |it| format!("\nRight button: {}.", it.name));
    format!("{}{right}\nWheel: zoom. Arrows: pan.", panel.hint)
}

/// A table, or running text where there is little room.
fn facts(panel: &Panel, layout: &Layout) -> String {
    let facts = panel.facts.iter().filter(|it| !it.1.is_empty());
    if layout.is_cramped() {
        let facts = facts.map(|(name, value)| format!("{name}: {value}"));
        return Vec::from_iter(facts).join("  ");
    }
    let width = panel.facts.iter().map(|it| it.0.len()).max().unwrap_or(0);
    Vec::from_iter(facts.map(|(name, value)| format!("{name:width$}  {value}"))).join("\n")
}
