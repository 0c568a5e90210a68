//! The numbered lines of a file, and errors that point to them.

use std::fmt::Display;

use super::FormatError;
use crate::grid::MAX_SIDE;

#[derive(Clone, Copy, Debug)]
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

impl Line<'_> {
    /// Stands for the file as a whole.
    pub const FIRST: Line<'static> = Line {
        number: 1,
        text: "",
    };

    pub fn error(self, cause: impl Display) -> FormatError {
        FormatError {
            line: self.number,
            cause: cause.to_string(),
        }
    }

    pub fn too_large(self) -> FormatError {
        self.error(format!(
            "the map is too large: the limit is {MAX_SIDE}x{MAX_SIDE} tiles"
        ))
    }

    /// The error for an unexpected character. `column` counts from 0.
    pub fn unknown(self, character: char, column: usize, known: &str) -> FormatError {
        let column = column + 1;
        self.error(format!(
            "unknown character {character:?} in column {column}; expected {known}"
        ))
    }
}

/// The lines that are not blank, without a byte-order mark or trailing white space.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    (1..)
        .zip(text.trim_start_matches('\u{feff}').lines())
        .map(|(number, text)| Line {
            number,
            text: text.trim_end(),
        })
        .filter(|line| !line.text.is_empty())
}
