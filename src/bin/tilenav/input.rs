//! Arguments and files that the commands share.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bevy_tilenav::format::{self, FormatError, Scenario};
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::maze::Maze;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::Failure;

#[derive(clap::Args)]
pub struct MapArgs {
    /// A map: tile text, post notation or a Moving AI .map.
    pub map: PathBuf,
    /// How the tiles join [default: square8 for a Moving AI map, else square4].
    #[arg(long, value_name = "L", value_parser = one_of(Layout::NAMED))]
    layout: Option<Layout>,
}

impl MapArgs {
    pub fn read(&self) -> Result<Maze, Failure> {
        read(&self.map, |text| format::read_map(text, self.layout))
    }
}

pub fn read_scenarios(path: &Path, grid: &Grid) -> Result<Vec<Scenario>, Failure> {
    read(path, |text| format::read_scenarios(text, grid))
}

fn read<T>(path: &Path, parse: impl Fn(&str) -> Result<T, FormatError>) -> Result<T, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| file_error(path, error))?;
    parse(&text).map_err(|error| file_error(path, error))
}

/// A failure that names the file at fault.
pub fn file_error(path: &Path, cause: impl Display) -> Failure {
    Failure::Input(format!("{}: {cause}", path.display()))
}

/// Parses one of some names, which the help then lists.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    named: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(named.map(|(name, _)| name)).try_map(move |given| {
        let found = named.iter().find(|(name, _)| *name == given);
        found.map(|&(_, value)| value).ok_or("unknown name")
    })
}

/// Parses two whole numbers with a separator between them.
pub fn pair(text: &str, separator: char) -> Option<(u32, u32)> {
    let (a, b) = text.split_once(separator)?;
    Some((a.trim().parse().ok()?, b.trim().parse().ok()?))
}

pub fn position(text: &str) -> Result<Pos, &'static str> {
    let (x, y) = pair(text, ',').ok_or("expected X,Y, counted from 0,0 at the top left")?;
    Ok(Pos::new(x, y))
}
