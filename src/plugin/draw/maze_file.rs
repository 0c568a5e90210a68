//! Map files as assets.

use std::fmt;
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext};
use bevy::prelude::*;

use super::MazeTilemap;
use crate::format::{FormatError, read_map};
use crate::grid::Layout;
use crate::maze::Maze;

/// A map file in any of the formats that [`read_map`] takes, whatever its extension.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct MazeFile {
    text: String,
}

impl MazeFile {
    /// The maze in the given layout. With `None`, the file format's own layout is used.
    ///
    /// # Errors
    /// If the file format does not support the layout.
    pub fn maze(&self, layout: Option<Layout>) -> Result<Maze, FormatError> {
        read_map(&self.text, layout)
    }
}

#[derive(Default, TypePath)]
pub(super) struct MazeLoader;

impl AssetLoader for MazeLoader {
    type Asset = MazeFile;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> Result<MazeFile> {
        let mut file = MazeFile {
            text: String::new(),
        };
        reader.read_to_string(&mut file.text).await?;
        file.maze(None)?;
        Ok(file)
    }

    fn extensions(&self) -> &[&str] {
        &["maze"]
    }
}

/// Gives its entity a [`MazeTilemap`] made from a file, once the file has loaded and again whenever it is reloaded. If the file
/// is saved with an error, the last valid maze stays in place.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::{grid::Layout, prelude::*};
/// fn setup(assets: Res<AssetServer>, mut commands: Commands) {
///     let source = MazeSource::new(assets.load("maps/hive-odd-r.txt")).layout(Layout::OddR);
///     commands.spawn((TilemapBundle::default(), source));
/// }
/// ```
#[derive(Component, Clone)]
pub struct MazeSource {
    file: Handle<MazeFile>,
    layout: Option<Layout>,
    style: Arc<dyn Fn(MazeTilemap) -> MazeTilemap + Send + Sync>,
}

impl MazeSource {
    /// The file in its format's own layout, in plain colours.
    pub fn new(file: Handle<MazeFile>) -> Self {
        Self {
            file,
            layout: None,
            style: Arc::new(|maze| maze),
        }
    }

    /// Reads the file in this layout.
    #[must_use]
    pub fn layout(mut self, layout: Layout) -> Self {
        self.layout = Some(layout);
        self
    }

    /// Passes each `MazeTilemap` through `style`, which can give it art or turn it.
    #[must_use]
    pub fn styled(
        mut self,
        style: impl Fn(MazeTilemap) -> MazeTilemap + Send + Sync + 'static,
    ) -> Self {
        self.style = Arc::new(style);
        self
    }
}

impl fmt::Debug for MazeSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MazeSource").field(&self.file).finish()
    }
}

pub(super) fn spawn_sources(
    sources: Query<(Entity, Ref<MazeSource>)>,
    files: Res<Assets<MazeFile>>,
    mut events: MessageReader<AssetEvent<MazeFile>>,
    mut commands: Commands,
) {
    let loaded = events.read().filter_map(|event| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
        _ => None,
    });
    let loaded: Vec<_> = loaded.collect();
    for (entity, source) in &sources {
        let file = files.get(&source.file);
        let Some(file) = file.filter(|_| source.is_changed() || loaded.contains(&source.file.id()))
        else {
            continue;
        };
        match file.maze(source.layout) {
            Ok(maze) => {
                _ = (commands.entity(entity)).try_insert((source.style)(MazeTilemap::new(maze)))
            }
            Err(error) => error!("{source:?}: {error}"),
        }
    }
}
