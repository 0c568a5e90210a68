//! The `.map` files of the Moving AI benchmarks.

use super::{FormatError, Line, MapBuilder, lines};
use crate::grid::{GridError, Layout, MAX_SIDE, TileCost};
use crate::maze::Maze;

pub(super) fn read(text: &str, layout: Layout) -> Result<Maze, FormatError> {
    let mut lines = lines(text);
    let (width, height, mut last) = read_header(&mut lines)?;
    let mut builder = MapBuilder {
        width,
        ..MapBuilder::default()
    };
    for line in lines {
        if builder.height == height {
            return Err(line.error(format!("more rows than the header's height of {height}")));
        }
        builder.add_characters(line, "one of . G S @ O T W", |tile| match tile {
            '.' | 'G' | 'S' => Some(TileCost::ONE),
            '@' | 'O' | 'T' | 'W' => Some(TileCost::BLOCKED),
            _ => None,
        })?;
        last = line;
    }
    if builder.height < height {
        let rows = builder.height;
        return Err(last.error(format!(
            "the file ends after {rows} rows, but the header's height is {height}"
        )));
    }
    builder.finish(layout)
}

/// Returns the width, the height and the header's last line.
fn read_header<'a>(
    lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(usize, usize, Line<'a>), FormatError> {
    let (mut width, mut height, mut last) = (None, None, Line::FIRST);
    for line in lines {
        let side = |text: &str| match text.parse::<u64>() {
            Ok(0) => Err(line.error(GridError::Empty)),
            Ok(side) if side > u64::from(MAX_SIDE) => Err(line.too_large()),
            Ok(side) => Ok(Some(side as usize)),
            Err(why) => Err(line.error(format!("`{text}` is not a size: {why}"))),
        };
        match line.text.split_whitespace().collect::<Vec<_>>()[..] {
            ["type", "octile"] => {}
            ["width", text] => width = side(text)?,
            ["height", text] => height = side(text)?,
            ["map"] => {
                let missing = || line.error("the header needs both `width` and `height`");
                let (width, height) = width.zip(height).ok_or_else(missing)?;
                return Ok((width, height, line));
            }
            _ => return Err(line.error("expected `type octile`, `height H`, `width W` or `map`")),
        }
        last = line;
    }
    Err(last.error("the file ends before the line `map`"))
}
