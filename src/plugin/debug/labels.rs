//! The overlay's reasons for failure. Agents that are near each other on one map and have the same reason share one label.

use bevy::math::FloatOrd;
use bevy::prelude::*;

use super::NavGizmos;
use super::view::Sight;
use crate::world::NavError;

/// More than these would hide the map. Past this number, only a new reason gets a new label.
const MAX_LABELS: usize = 6;

/// In pixels: how near an agent must be to a cluster to join it. It is about the width of a label.
const NEAR: f32 = 160.0;

/// In pixels: the height of a capital, and the room that a letter and a line of Bevy's stroke font then take.
const FONT_SIZE: f32 = 9.0;
const LETTER: Vec2 = vec2(7.8, 15.0);

/// In pixels: the margin round the text, and the gap between a label and its agents or another label.
const MARGIN: f32 = 4.0;

/// In letters. Short lines keep a label narrow enough for a phone.
const LINE_LENGTH: usize = 22;

pub(super) const FAILED: Color = Color::srgb(0.95, 0.05, 0.1);
const PLATE: Color = Color::srgb(0.55, 0.03, 0.08);

/// The same as [`NavGizmos`], with lines that are thin enough for small text.
#[derive(Default, Reflect, GizmoConfigGroup)]
pub(super) struct LabelGizmos;

pub(super) fn copy_config(mut store: ResMut<GizmoConfigStore>) {
    let mut config = store.config::<NavGizmos>().0.clone();
    config.line.width = (config.line.width / 2.0).max(1.0);
    *store.config_mut::<LabelGizmos>().0 = config;
}

/// Where a label is drawn. An agent whose map is not ready has no `sight`, and is taken to be in XY.
#[derive(Clone, Copy)]
pub(super) struct Surface<'a> {
    pub map: Entity,
    pub sight: Option<Sight<'a>>,
    /// In flat coordinates: what is in view, and the width of a pixel.
    pub seen: Rect,
    pub pixel: f32,
}

struct Cluster<'a> {
    reason: NavError,
    count: usize,
    /// In pixels: the box round its agents, and its highest agent. The label goes by that agent, as the box may be mostly empty.
    bounds: Rect,
    top: Vec2,
    surface: Surface<'a>,
}

impl Cluster<'_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.count > 1 {
            lines.push(format!("{} agents:", self.count));
        }
        for word in self.reason.to_string().split(' ') {
            match lines.last_mut() {
                Some(line) if line.len() + word.len() < LINE_LENGTH => *line += &format!(" {word}"),
                _ => lines.push(word.to_owned()),
            }
        }
        lines
    }
}

/// One frame's labels.
#[derive(Default)]
pub(super) struct Labels<'a>(Vec<Cluster<'a>>);

impl<'a> Labels<'a> {
    /// Counts an agent, whose position is in flat coordinates.
    pub fn add(&mut self, reason: NavError, position: Vec2, surface: Surface<'a>) {
        let point = position / surface.pixel;
        let is_full = self.0.len() >= MAX_LABELS;
        let distance = |it: &Cluster| point.distance(point.clamp(it.bounds.min, it.bounds.max));
        let alike = self
            .0
            .iter_mut()
            .filter(|it| it.reason == reason && (is_full || it.surface.map == surface.map));
        match alike.min_by_key(|it| FloatOrd(distance(it))) {
            Some(cluster) if is_full || distance(cluster) < NEAR => {
                cluster.count += 1;
                if cluster.surface.map == surface.map {
                    cluster.bounds = cluster.bounds.union_point(point);
                    cluster.top = std::cmp::max_by_key(point, cluster.top, |it| FloatOrd(it.y));
                }
            }
            _ => self.0.push(Cluster {
                reason,
                count: 1,
                bounds: Rect::from_corners(point, point),
                top: point,
                surface,
            }),
        }
    }

    /// In pixels: a box for each label. It is above its agents if it can be, in view, and clear of the other labels.
    fn places(&self) -> Vec<Rect> {
        let mut places: Vec<Rect> = Vec::new();
        for cluster in &self.0 {
            let lines = cluster.lines();
            let letters = lines.iter().map(String::len).max().unwrap_or(0);
            let half = vec2(letters as f32, lines.len() as f32) * LETTER / 2.0 + MARGIN;
            let Surface { seen, pixel, .. } = cluster.surface;
            let (low, high) = (seen.min / pixel + half, seen.max / pixel - half);
            let above = cluster.top + Vec2::Y * (half.y + 3.0 * MARGIN);
            let centre = above.max(low).min(high);
            // It moves towards the middle of the view, where there is more room.
            let step = MARGIN.copysign(seen.center().y / pixel - centre.y);
            let mut place = Rect::from_center_half_size(centre, half);
            while (places.iter()).any(|it| !it.inflate(MARGIN).intersect(place).is_empty()) {
                let next = Rect::from_center_half_size(place.center() + Vec2::Y * step, half);
                // Very far from the origin, a step is lost in rounding.
                if next == place {
                    break;
                }
                place = next;
            }
            places.push(place);
        }
        places
    }

    pub fn draw(&self, gizmos: &mut Gizmos<LabelGizmos>) {
        for (cluster, place) in self.0.iter().zip(self.places()) {
            let Surface { sight, pixel, .. } = cluster.surface;
            let mark = |point: Vec2| match sight {
                Some(sight) => sight.mark(point * pixel),
                None => Isometry3d::from_translation((point * pixel).extend(0.0)),
            };
            // In 3D the plate would be at the same depth as the text, and hide it.
            let has_plate = sight.is_none_or(|it| !it.is_3d);
            if has_plate {
                // Gizmos cannot fill a shape, so the plate is a line for each row of pixels.
                for y in (0..=place.height() as u32).map(|row| place.min.y + row as f32) {
                    let ends = [place.min.x, place.max.x].map(|x| mark(vec2(x, y)).translation);
                    gizmos.linestrip(ends.map(Vec3::from), PLATE);
                }
            }
            let ink = if has_plate { Color::WHITE } else { FAILED };
            for (row, line) in cluster.lines().iter().enumerate() {
                let y = place.max.y - MARGIN - (row as f32 + 0.4) * LETTER.y;
                let middle = mark(vec2(place.center().x, y));
                gizmos.text(middle, line, FONT_SIZE * pixel, Vec2::ZERO, ink);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A window of 800x600 pixels round the origin.
    fn surface(pixel: f32) -> Surface<'static> {
        Surface {
            map: Entity::PLACEHOLDER,
            sight: None,
            seen: Rect::from_center_size(Vec2::ZERO, vec2(800.0, 600.0) * pixel),
            pixel,
        }
    }

    #[test]
    fn a_room_of_agents_has_one_label_of_the_same_size_at_any_zoom() {
        let sizes = [0.5, 1.0, 8.0].map(|pixel| {
            let mut labels = Labels::default();
            for nth in 0..100 {
                let position = uvec2(nth % 10, nth / 10).as_vec2() * 10.0;
                labels.add(NavError::TargetGone, position, surface(pixel));
            }
            assert_eq!(labels.0.len(), 1);
            assert_eq!(labels.0[0].lines(), ["100 agents: the target", "is gone"]);
            labels.places()[0].size().round()
        });
        assert_eq!(sizes, [sizes[0]; 3]);
    }

    #[test]
    fn the_label_of_a_long_slanting_line_of_agents_is_beside_one_of_them() {
        let mut labels = Labels::default();
        for step in -20..=20 {
            let position = Vec2::splat(10.0 * step as f32);
            labels.add(NavError::TargetGone, position, surface(1.0));
        }
        let near = labels.places()[0].inflate(4.0 * MARGIN);
        assert!(near.contains(Vec2::splat(200.0)));
    }

    #[test]
    fn scattered_agents_have_a_few_labels_that_are_in_view_and_do_not_overlap() {
        let reasons = [NavError::TargetGone, NavError::MapNotReady];
        let mut labels = Labels::default();
        for nth in 0..500 {
            let position = vec2((nth * 173 % 800) as f32, (nth * 311 % 600) as f32);
            labels.add(
                reasons[nth % 2],
                position - vec2(400.0, 300.0),
                surface(1.0),
            );
        }
        assert!((2..=MAX_LABELS + 1).contains(&labels.0.len()));
        assert_eq!(labels.0.iter().map(|it| it.count).sum::<usize>(), 500);
        let (places, seen) = (labels.places(), surface(1.0).seen.inflate(0.1));
        for (nth, place) in places.iter().enumerate() {
            assert!(seen.contains(place.min) && seen.contains(place.max));
            assert!(
                places[..nth]
                    .iter()
                    .all(|it| it.intersect(*place).is_empty())
            );
        }
    }
}
