//! What an LDtk project says of its IntGrid values, its tiles and its entities.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{Definitions, LayerDefinition, Type};
use bevy_ecs_ldtk::prelude::*;
use fixedbitset::FixedBitSet;

use crate::reading::editor::{Cells, Mark, Names, Outline};

/// What a project defines, for all of its levels.
pub(super) struct ProjectMarks {
    pub known: Arc<Names>,
    /// By tileset and tile.
    pub tiles: BTreeMap<i32, Arc<BTreeMap<u32, Mark>>>,
}

impl ProjectMarks {
    /// `layers` are those of all the levels that can be read.
    pub fn new<'a>(defs: &Definitions, layers: impl Iterator<Item = &'a LayerInstance>) -> Self {
        let mut known = Names::default();
        for layer in &defs.layers {
            known.layers.insert(layer.identifier.clone());
            let marks = values(layer).into_values();
            known.classes.extend(marks.flat_map(|mark| mark.names));
        }
        for entity in &defs.entities {
            let classes = entity.tags.iter().chain([&entity.identifier]);
            known.classes.extend(classes.cloned());
            for field in &entity.field_defs {
                known.property(&field.identifier, None);
                for value in choices(defs, &field.field_definition_type) {
                    known.property(&field.identifier, Some(value.to_owned()));
                }
            }
        }
        for instance in layers.flat_map(|layer| &layer.entity_instances) {
            read_entity(instance, &mut known);
        }
        let mut tiles = BTreeMap::new();
        for tileset in &defs.tilesets {
            let mut marks = BTreeMap::<u32, Mark>::new();
            for tag in &tileset.enum_tags {
                let name = known.class(&tag.enum_value_id);
                for id in &tag.tile_ids {
                    let mark = marks.entry(id.cast_unsigned()).or_default();
                    mark.names.extend(name.clone());
                }
            }
            tiles.insert(tileset.uid, Arc::new(marks));
        }
        Self {
            known: Arc::new(known),
            tiles,
        }
    }
}

/// The values of a type such as `Bool` or `Array<LocalEnum.Item>`, if it has only a few.
fn choices<'a>(defs: &'a Definitions, field_type: &str) -> Vec<&'a str> {
    let name = field_type.trim_end_matches('>').rsplit('.').next();
    let mut enums = defs.enums.iter().chain(&defs.external_enums);
    match enums.find(|it| Some(&it.identifier[..]) == name) {
        Some(found) => found.values.iter().map(|value| &value.id[..]).collect(),
        None if field_type == "Bool" => vec!["false", "true"],
        None => Vec::new(),
    }
}

/// Rules can match each IntGrid value by its own name or by its group's name.
fn values(layer: &LayerDefinition) -> BTreeMap<u32, Mark> {
    let marks = layer.int_grid_values.iter().map(|value| {
        let groups = layer.int_grid_values_groups.iter();
        let groups = groups.filter(|group| group.uid == value.group_uid);
        let names = groups
            .map(|group| &group.identifier)
            .chain([&value.identifier]);
        let mark = Mark {
            number: value.value.cast_unsigned(),
            names: names.flatten().cloned().collect(),
            ..default()
        };
        (mark.number, mark)
    });
    marks.collect()
}

/// Reads the cells from the level's data, since a game's own bundle may leave out `IntGridCell`. Stacked tiles split a layer
/// into several tilemaps. The lowest tilemap has the values, and any tilemap above it is an overlay.
pub(super) fn cells(layer: &LayerInstance, defs: &Definitions, is_overlay: bool) -> Cells {
    let size = ivec2(layer.c_wid, layer.c_hei).max(IVec2::ONE);
    let count = size.element_product() as usize;
    let mut cells = Cells {
        drawn: FixedBitSet::with_capacity(count),
        ..default()
    };
    for tile in layer.grid_tiles.iter().chain(&layer.auto_layer_tiles) {
        let at = tile.px.div_euclid(IVec2::splat(layer.grid_size.max(1)));
        if at.cmpge(IVec2::ZERO).all() && at.cmplt(size).all() {
            (cells.drawn).insert(((size.y - 1 - at.y) * size.x + at.x) as usize);
            cells.textures.push(tile.t.cast_unsigned());
        }
    }
    cells.textures.sort_unstable();
    cells.textures.dedup();
    if layer.layer_instance_type != Type::IntGrid {
        // The numbers in rules are IntGrid values, and must not match a tile's number by accident.
        cells.values = vec![Mark::NO_NUMBER; count];
        return cells;
    }
    let definition = defs.layers.iter().find(|it| it.uid == layer.layer_def_uid);
    cells.marks = definition.map(values).unwrap_or_default();
    if !is_overlay {
        let rows = layer.int_grid_csv.chunks(size.x as usize).rev();
        cells.values = rows.flatten().map(|value| value.cast_unsigned()).collect();
    }
    cells
}

/// Rules can match the entity by its type, its tags and its fields. Its outline is its box, centred on its middle.
pub(super) fn read_entity(instance: &EntityInstance, known: &mut Names) -> Mark {
    let size = ivec2(instance.width, instance.height).as_vec2();
    let mut mark = Mark {
        number: Mark::NO_NUMBER,
        names: [
            &instance.tags[..],
            std::slice::from_ref(&instance.identifier),
        ]
        .concat(),
        outlines: vec![Outline::rectangle(-size / 2.0, size / 2.0)],
        ..default()
    };
    for field in &instance.field_instances {
        let texts = match &field.value {
            FieldValue::Bool(value) => vec![Some(value.to_string())],
            FieldValue::Int(value) => vec![value.map(|value| value.to_string())],
            FieldValue::Float(value) => vec![value.map(|value| value.to_string())],
            FieldValue::String(value) | FieldValue::Enum(value) => vec![value.clone()],
            FieldValue::Strings(values) | FieldValue::Enums(values) => values.clone(),
            FieldValue::Point(None)
            | FieldValue::EntityRef(None)
            | FieldValue::Tile(None)
            | FieldValue::FilePath(None) => Vec::new(),
            // A rule has no way to spell the values of other field types.
            _ => {
                mark.names.extend(known.property(&field.identifier, None));
                Vec::new()
            }
        };
        for text in texts.into_iter().flatten() {
            mark.stated.note(&field.identifier, &text);
            (mark.names).extend(known.property(&field.identifier, Some(text)));
        }
    }
    mark
}
