//! Every name that rules can use in one editor file, including parts of the file that are not loaded.

use std::collections::BTreeSet;
use std::fmt;

use super::mark::{as_bool, is_wall_property};

/// A message lists no more than this many names of a kind.
const MAX_LISTED: usize = 40;

#[derive(Debug, Default)]
pub(crate) struct Names {
    /// Includes groups and tilesets.
    pub layers: BTreeSet<String>,
    /// Includes IntGrid values, tags and entity types.
    pub classes: BTreeSet<String>,
    pub properties: BTreeSet<String>,
    /// Other names that match a piece, but that messages do not list: an object's name, its tileset, and each `property=value`.
    pub others: BTreeSet<String>,
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.layers.contains(name) || self.can_name_a_piece(name)
    }

    /// Whether a single tile or object could have this name.
    pub fn can_name_a_piece(&self, name: &str) -> bool {
        [&self.classes, &self.properties, &self.others]
            .iter()
            .any(|names| names.contains(name))
    }

    /// Notes a class, unless it is empty, and returns it.
    pub fn class(&mut self, class: &str) -> Option<String> {
        let class = (!class.is_empty()).then(|| class.to_owned())?;
        self.classes.insert(class.clone());
        Some(class)
    }

    /// Records a property, and returns the names that it gives its owner. A property that is false does not give its bare name.
    pub fn property(&mut self, name: &str, value: Option<String>) -> Vec<String> {
        let pair = value.as_ref().map(|value| format!("{name}={value}"));
        self.properties.insert(name.to_owned());
        self.others.extend(pair.clone());
        let is_set = value.as_deref().and_then(as_bool) != Some(false);
        Vec::from_iter(is_set.then(|| name.to_owned()).into_iter().chain(pair))
    }

    /// Each wall property that has a value which is neither true nor false, as its name and as `name=value`.
    pub fn unclear_walls(&self) -> impl Iterator<Item = (&str, &str)> {
        self.others.iter().filter_map(|pair| {
            let (name, value) = pair.split_once('=')?;
            let is_unclear = !value.is_empty() && as_bool(value).is_none();
            (is_unclear && is_wall_property(name)).then_some((name, pair.as_str()))
        })
    }

    /// Why a rule cannot use a name that is not here.
    pub fn explain(&self, name: &str) -> String {
        match name.split_once('=') {
            Some((property, _)) if self.properties.contains(property) => {
                let values = (self.others.iter())
                    .filter_map(|pair| pair.strip_prefix(property)?.strip_prefix('='));
                format!("nothing has {name:?}; the values are {}", list(values))
            }
            _ => format!("nothing is named {name:?}; {self}"),
        }
    }
}

fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let listed = BTreeSet::from_iter(names.by_ref().take(MAX_LISTED));
    match names.count() {
        0 => format!("{listed:?}"),
        more => format!("{listed:?} and {more} more"),
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [layers, classes, properties] = [&self.layers, &self.classes, &self.properties]
            .map(|names| list(names.iter().map(String::as_str)));
        write!(
            f,
            "the names are {layers} for layers, {classes} for classes and {properties} for properties"
        )
    }
}
