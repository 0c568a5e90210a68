//! Classes and custom properties.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, Properties, PropertyValue};

use crate::grid::TileCost;
use crate::reading::editor::{Mark, Names, Stated, as_bool};

#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Layer(&'a str),
    /// Its ID and its tileset.
    Tile(u32, &'a str),
    /// An object or a tileset. Its `cost` property is more likely a price than a movement cost, so it is not read.
    Other,
}

pub(super) fn read(class: &str, properties: &Properties, owner: Owner, known: &mut Names) -> Mark {
    let mut mark = Mark {
        number: Mark::NO_NUMBER,
        names: Vec::from_iter(known.class(class)),
        stated: stated(properties),
        ..default()
    };
    for (name, value) in with_members(properties) {
        mark.names.extend(known.property(name, text_of(value)));
        if let PropertyValue::ClassValue { property_type, .. } = value {
            mark.names.extend(known.class(property_type));
        }
    }
    let owner = match owner {
        Owner::Layer(name) => format!("layer {name:?}"),
        Owner::Tile(id, tileset) => format!("tile {id} of tileset {tileset:?}"),
        Owner::Other => return mark,
    };
    match cost(properties, mark.stated) {
        Ok(cost) => mark.stated.cost = cost,
        Err((name, cause)) => {
            mark.problem = Some(format!("the property {name:?} of {owner} {cause}"))
        }
    }
    mark
}

pub(super) fn of_tileset(tileset: &tiled::Tileset, known: &mut Names) -> Mark {
    let mut mark = read(&tileset.user_type, &tileset.properties, Owner::Other, known);
    known.layers.insert(tileset.name.clone());
    known.others.insert(tileset.name.clone());
    mark.names.push(tileset.name.clone());
    mark
}

/// A tile object inherits from its tile, and the tile inherits from its tileset.
pub(super) fn of_object(object: &tiled::Object, known: &mut Names) -> Mark {
    let mut mark = read(&object.user_type, &object.properties, Owner::Other, known);
    if !object.name.is_empty() {
        known.others.insert(object.name.clone());
        mark.names.push(object.name.clone());
    }
    if let Some(placed) = object.get_tile()
        && let Some(tile) = placed.get_tile()
    {
        // The object's own class and properties override those of its tile.
        let class = if object.user_type.is_empty() {
            &tile.user_type[..]
        } else {
            ""
        };
        let mut properties = tile.properties.clone();
        properties.retain(|name, _| !object.properties.contains_key(name));
        let of_tile = read(class, &properties, Owner::Other, known);
        for outer in [of_tile, of_tileset(tile.tileset(), known)] {
            mark.names.extend(outer.names);
            mark.stated = mark.stated.or(outer.stated);
        }
        mark.number = placed.id();
    }
    mark
}

pub(super) fn stated(properties: &Properties) -> Stated {
    let mut stated = Stated::default();
    for (name, value) in with_members(properties) {
        stated.note(name, &text_of(value).unwrap_or_default());
    }
    stated
}

/// The properties, plus the members of any class-valued properties, at any depth.
fn with_members(properties: &Properties) -> Vec<(&String, &PropertyValue)> {
    let mut all = Vec::from_iter(properties);
    for value in properties.values() {
        if let PropertyValue::ClassValue { properties, .. } = value {
            all.extend(with_members(properties));
        }
    }
    all
}

/// The value as a rule writes it.
fn text_of(value: &PropertyValue) -> Option<String> {
    match value {
        PropertyValue::BoolValue(value) => Some(value.to_string()),
        PropertyValue::FloatValue(value) => Some(value.to_string()),
        PropertyValue::IntValue(value) => Some(value.to_string()),
        PropertyValue::StringValue(value) | PropertyValue::FileValue(value) => Some(value.clone()),
        _ => None,
    }
}

/// On failure, returns the name of the faulty `cost` or `walkable` property, and the cause.
fn cost(properties: &Properties, stated: Stated) -> Result<Option<TileCost>, (&String, String)> {
    let named = |name| {
        let all = properties.iter();
        (all.filter(|(key, _)| key.eq_ignore_ascii_case(name))).min_by_key(|(key, _)| *key)
    };
    if let Some((key, value)) = named("walkable")
        && !matches!(value, PropertyValue::ClassValue { .. })
        && text_of(value).as_deref().and_then(as_bool).is_none()
    {
        return Err((key, format!("must be a bool, not {value:?}")));
    }
    let cost = named("cost").map(|(key, value)| {
        let cost = match *value {
            PropertyValue::FloatValue(cost) => cost,
            PropertyValue::IntValue(cost) => cost as f32,
            ref other => return Err((key, format!("must be an int or a float, not {other:?}"))),
        };
        TileCost::new(cost).map_err(|error| (key, format!("is out of range: {error}")))
    });
    match stated.blocks {
        // A wall often has a cost of 0 or -1.
        Some(true) => Ok(cost.and_then(Result::ok)),
        _ => cost.transpose(),
    }
}
