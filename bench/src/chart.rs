//! The README's chart.

use crate::engines::AUTO;
use crate::queries::Ratios;

/// Each bar is the fastest engine whose name starts like this.
const BARS: [(&str, &str, &str); 3] = [
    (AUTO, "bevy_tilenav (exact)", "#2a6fdb"),
    ("bevy_northstar", "bevy_northstar (not exact)", "#e8973a"),
    (
        "grid_pathfinding",
        "grid_pathfinding (cuts corners)",
        "#9aa3b2",
    ),
];

const LEFT: f64 = 190.0;
const DECADE: f64 = 150.0;
const TOP: usize = 70;
const ROW: usize = 42;

pub fn draw(maps: &[Ratios]) -> String {
    let (bottom, place) = (TOP + ROW * maps.len(), |ratio: f64| {
        LEFT + DECADE * ratio.max(1.02).log10()
    });
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 850 {}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="24" font-size="15" font-weight="bold">Times as fast as pathfinding::astar, whole path returned, one thread (log scale)</text>
"##,
        bottom + 28
    );
    for (nth, (_, label, colour)) in BARS.iter().enumerate() {
        let x = LEFT + 200.0 * nth as f64;
        svg += &format!(
            r#"<rect x="{x}" y="40" width="11" height="11" fill="{colour}"/><text x="{}" y="50">{label}</text>"#,
            x + 16.0
        );
    }
    for power in 0..5 {
        let (x, y, ratio) = (
            LEFT + DECADE * f64::from(power),
            bottom + 16,
            10_u32.pow(power),
        );
        svg += &format!(
            r##"<line x1="{x}" x2="{x}" y1="{TOP}" y2="{bottom}" stroke="#ddd"/><text x="{x}" y="{y}" text-anchor="middle">{ratio}×</text>"##
        );
    }
    for (row, (map, ratios)) in maps.iter().enumerate() {
        let top = TOP + ROW * row;
        svg += &format!(
            "\n<text x=\"{}\" y=\"{}\" text-anchor=\"end\">{map}</text>",
            LEFT - 8.0,
            top + 11
        );
        let fastest = |name: &str| {
            ratios
                .iter()
                .filter(|ratio| ratio.0.starts_with(name))
                .map(|ratio| ratio.1)
                .reduce(f64::max)
        };
        let bars = BARS
            .iter()
            .filter_map(|(name, _, colour)| Some((fastest(name)?, colour)));
        for (nth, (ratio, colour)) in bars.enumerate() {
            let (y, end) = (top + 12 * nth, place(ratio));
            svg += &format!(
                r#"<rect x="{LEFT}" y="{y}" width="{:.0}" height="11" fill="{colour}"/><text x="{:.0}" y="{}" font-size="11">{ratio:.places$}×</text>"#,
                end - LEFT,
                end + 4.0,
                y + 10,
                places = usize::from(ratio < 10.0),
            );
        }
    }
    svg + "\n</svg>\n"
}
