//! The shape of `src/`: no siblings import each other in a ring, and only the plugin knows Bevy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use pathfinding::prelude::strongly_connected_components;

use crate::support::repository;

/// The segments of a path. A module's own path starts with the name of its crate.
type Segments = Vec<String>;

/// The path from `src/` and the text of each Rust file under `folder`.
fn sources(folder: &str) -> Vec<(String, String)> {
    let src = repository().join("src");
    let mut files = Vec::new();
    for entry in fs::read_dir(src.join(folder)).unwrap() {
        let name = format!("{folder}{}", entry.unwrap().file_name().display());
        if src.join(&name).is_dir() {
            files.extend(sources(&format!("{name}/")));
        } else if name.ends_with(".rs") {
            files.push((name.clone(), fs::read_to_string(src.join(name)).unwrap()));
        }
    }
    files
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Splits code into words, `::` and single marks, less its comments, strings and characters.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let past = |from: usize, end: &str| {
            (text[from..].find(end)).map_or(text.len(), |at| from + at + end.len())
        };
        let raw = (text.strip_prefix('r').or(text.strip_prefix("br")))
            .map(|rest| rest.len() - rest.trim_start_matches('#').len())
            .filter(|&hashes| text.trim_start_matches(['b', 'r'])[hashes..].starts_with('"'));
        let length = match (first, raw) {
            (_, Some(hashes)) => past(past(0, "\""), &format!("\"{}", "#".repeat(hashes))),
            ('/', _) if text.starts_with("//") => past(2, "\n"),
            ('/', _) if text.starts_with("/*") => past(2, "*/"),
            ('\'', _) if text.starts_with("'\\") => past(3, "'"),
            ('\'', _) if text.chars().nth(2) == Some('\'') => past(1, "'"),
            ('"', _) => {
                let mut end = 1;
                while text.as_bytes()[end] != b'"' {
                    end += 1 + usize::from(text.as_bytes()[end] == b'\\');
                }
                end + 1
            }
            _ if first.is_whitespace() => first.len_utf8(),
            _ => {
                let word = text.find(|c| !is_word(c)).unwrap_or(text.len());
                let mark = first.len_utf8() + usize::from(text.starts_with("::"));
                tokens.push(&text[..word.max(mark)]);
                word.max(mark)
            }
        };
        text = &text[length..];
    }
    tokens
}

/// Splits the tokens that follow a `{` at the matching `}`.
fn split_block<'a, 'b>(tokens: &'a [&'b str]) -> (&'a [&'b str], &'a [&'b str]) {
    let mut depth = 1;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(token == "{") - i32::from(token == "}");
        depth == 0
    });
    tokens.split_at(end.unwrap())
}

#[derive(Default)]
struct Module {
    /// The names of the items that it defines.
    items: BTreeSet<String>,
    /// The path behind each name that it imports.
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// Every path in it, imported or inline.
    paths: Vec<Segments>,
}

impl Module {
    /// Reads the tree of one `use`, up to its semicolon.
    fn read_use(&mut self, tokens: &[&str]) {
        let (mut path, mut prefixes, mut alias) = (Segments::new(), Vec::new(), None);
        let mut tokens = tokens.iter().copied();
        while let Some(token) = tokens.next() {
            let prefix = prefixes.last().copied().unwrap_or(0);
            match token {
                "::" => {}
                "{" => prefixes.push(path.len()),
                "as" => alias = tokens.next().map(str::to_owned),
                "*" => self.globs.push(path.clone()),
                "self" if prefix > 0 => {}
                "," | "}" | ";" => {
                    let name = alias.take().or(path.last().cloned()).unwrap_or_default();
                    // `use bitflags::bitflags` must not resolve to itself.
                    if path.first() != Some(&name) {
                        self.imports.insert(name, path.clone());
                    }
                    self.paths.push(path.clone());
                    path.truncate(prefix);
                    prefixes.pop_if(|_| token == "}");
                }
                word => path.push(word.to_owned()),
            }
        }
    }
}

#[derive(Default)]
struct Modules {
    all: BTreeMap<Segments, Module>,
    /// Modules under `#[cfg(test)]` that have files of their own.
    test_only: Vec<Segments>,
}

impl Modules {
    fn new(files: &[(String, String)]) -> Self {
        let mut modules = Self::default();
        for (file, text) in files {
            let file = (file.strip_prefix("bin/")).map_or(format!("src/{file}"), str::to_owned);
            let mut path: Segments = (file.trim_end_matches(".rs").split('/'))
                .map(str::to_owned)
                .collect();
            path.pop_if(|last| ["lib", "main", "mod"].contains(&last.as_str()));
            modules.read(path, &tokens(text));
        }
        let Self { all, test_only } = &mut modules;
        all.retain(|path, _| !test_only.iter().any(|test| path.starts_with(test)));
        modules
    }

    fn read(&mut self, path: Segments, mut tokens: &[&str]) {
        let child = |name: &str| [&path[..], &[name.to_owned()]].concat();
        let (mut module, mut depth, mut is_test) = (Module::default(), 0, false);
        loop {
            tokens = match tokens {
                [] => break,
                ["#", "[", "cfg", "(", "test", ")", "]", rest @ ..] => {
                    is_test = true;
                    rest
                }
                ["mod", name, "{", rest @ ..] => {
                    let (body, rest) = split_block(rest);
                    if !std::mem::take(&mut is_test) {
                        self.read(child(name), body);
                    }
                    &rest[1..]
                }
                ["mod", name, rest @ ..] => {
                    self.test_only.extend(is_test.then(|| child(name)));
                    rest
                }
                ["use", first, ..] if *first != "<" => {
                    let end = tokens.iter().position(|&token| token == ";").unwrap();
                    module.read_use(&tokens[1..=end]);
                    &tokens[end..]
                }
                [first, after @ ..] => {
                    const ITEMS: [&str; 7] =
                        ["struct", "enum", "trait", "type", "fn", "const", "static"];
                    if depth == 0 && ITEMS.contains(first) {
                        module.items.insert(after[0].to_owned());
                    }
                    depth += i32::from(*first == "{") - i32::from(*first == "}");
                    is_test &= ![";", "{"].contains(first);
                    let (mut segments, mut rest) = (vec![(*first).to_owned()], after);
                    while let ["::", next, after @ ..] = rest {
                        segments.push((*next).to_owned());
                        rest = after;
                    }
                    // A lone type may have come through a glob. Other lone words are skipped.
                    if segments.len() > 1 || first.starts_with(char::is_uppercase) {
                        module.paths.push(segments);
                    }
                    rest
                }
            };
        }
        self.all.insert(path, module);
    }

    /// The module that defines what `path` names in the module `from`, and whether it names that
    /// module itself. `None` for what comes from another crate. `fuel` stops globs from looping.
    fn resolve(&self, from: &[String], path: &[String], fuel: u32) -> Option<(Segments, bool)> {
        let Some((first, rest)) = path.split_first() else {
            return Some((from.to_vec(), true));
        };
        let (module, child) = (self.all.get(from)?, [from, &path[..1]].concat());
        let through = |import: &[String], rest: &[String]| match self.resolve(
            from,
            import,
            fuel.checked_sub(1)?,
        )? {
            (module, true) => self.resolve(&module, rest, fuel - 1),
            item => Some(item),
        };
        match first.as_str() {
            "crate" => self.resolve(&from[..1], rest, fuel),
            "super" => self.resolve(&from[..from.len() - 1], rest, fuel),
            "self" => self.resolve(from, rest, fuel),
            _ if self.all.contains_key(&child) => self.resolve(&child, rest, fuel),
            _ if module.items.contains(first) => Some((from.to_vec(), false)),
            _ if module.imports.contains_key(first) => through(&module.imports[first], rest),
            _ => (module.globs.iter())
                .filter(|glob| {
                    let root = [from, &glob[..1]].concat();
                    ["crate", "super", "self"].contains(&glob[0].as_str())
                        || self.all.contains_key(&root)
                })
                .find_map(|glob| through(glob, path)),
        }
    }

    /// Describes each ring: its members, and one path behind each import within it.
    fn rings(&self) -> Vec<String> {
        let mut edges: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
        for (from, module) in &self.all {
            for path in &module.paths {
                let Some((to, _)) = self.resolve(from, path, 12) else {
                    continue;
                };
                // The siblings are where the two paths part. A module and its ancestor have none.
                if let Some(level) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    let imports = edges.entry(from[..=level].join("/")).or_default();
                    let reason = || format!("{} uses {}", from.join("/"), path.join("::"));
                    imports.entry(to[..=level].join("/")).or_insert_with(reason);
                }
            }
        }
        let units: Vec<&String> = edges.keys().collect();
        let imports = |unit: &&String| edges.get(*unit).into_iter().flat_map(BTreeMap::keys);
        let mut rings = strongly_connected_components(&units, imports);
        rings.retain(|ring| ring.len() > 1);
        rings.iter_mut().for_each(|ring| ring.sort());
        rings.sort();
        let describe = |ring: &Vec<&String>| {
            let inside = (ring.iter().flat_map(|&unit| &edges[unit]))
                .filter(|(to, _)| ring.contains(to))
                .map(|(to, reason)| format!("\n    {reason}, from {to}"));
            format!("ring of {ring:?}:{}", inside.collect::<String>())
        };
        rings.iter().map(describe).collect()
    }
}

/// Whether code names a Bevy crate, other than to derive `Reflect` in a `cfg_attr`.
fn names_bevy(text: &str) -> bool {
    let tokens = tokens(text);
    let derives_reflect = |at: usize| {
        let open = tokens[..at].iter().rposition(|&t| t == "[" || t == "]");
        let attribute = &tokens[open.unwrap_or(0)..at];
        attribute.starts_with(&["[", "cfg_attr"])
            && attribute.contains(&"derive")
            && tokens[at..].starts_with(&["bevy", "::", "reflect", "::", "Reflect"])
    };
    tokens.iter().enumerate().any(|(at, &token)| {
        (token == "bevy" || token.starts_with("bevy_"))
            && token != "bevy_tilenav"
            && !derives_reflect(at)
    })
}

#[test]
fn no_siblings_import_each_other_in_a_ring() {
    let rings = Modules::new(&sources("")).rings();
    assert!(rings.is_empty(), "\n{}", rings.join("\n"));
}

#[test]
fn only_the_plugin_names_bevy() {
    let offenders: Vec<String> = (sources("").into_iter())
        .filter(|(file, _)| file != "plugin.rs" && !file.starts_with("plugin/"))
        .filter_map(|(file, text)| names_bevy(&text).then_some(file))
        .collect();
    assert!(offenders.is_empty(), "these name Bevy: {offenders:?}");
}

#[test]
fn the_checks_see_what_they_should() {
    let has_ring = |inner: &str| {
        let files = [
            (
                "lib.rs",
                "mod a; mod b; pub use a::{A as Alias}; struct Root;",
            ),
            ("a.rs", "use crate::b::B; pub struct A;"),
            ("b.rs", "mod inner; pub struct B;"),
            ("b/inner.rs", inner),
        ];
        let files = files.map(|(file, text)| (file.to_owned(), text.to_owned()));
        !Modules::new(&files).rings().is_empty()
    };
    assert!(has_ring("use crate::{Root, a::{self, A}};"));
    assert!(has_ring("use super::super::Alias;"));
    assert!(has_ring("fn f() { ['\"', '\\'']; crate::Alias::new() }"));
    assert!(has_ring("use crate::*; fn f(_: Alias) {}"));
    assert!(!has_ring("use super::B; use crate::Root; // crate::Alias"));
    assert!(!has_ring("#[cfg(test)] mod tests { use crate::Alias; }"));

    assert!(names_bevy("use bevy_ecs_tilemap::TilePos;"));
    assert!(names_bevy("#[derive(bevy::reflect::Reflect)]"));
    assert!(!names_bevy(
        "#[cfg_attr(x, derive(bevy::reflect::Reflect))]"
    ));
}
