//! A table or a list that an option names.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use crate::error::Location;

/// A table or a list: the path of its file, or its text in memory. Both are read by the same rules.
///
/// It is serialised as its path, or as its name.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TextInput {
    path: PathBuf,
    #[serde(skip)]
    text: Option<Arc<[u8]>>,
}

impl TextInput {
    /// A table whose first line is its header, or a list of variants. Messages call it by its `name`.
    pub fn in_memory(name: &str, text: &str) -> Self {
        Self { path: name.into(), text: Some(text.as_bytes().into()) }
    }

    /// The path, or the name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn text(&self) -> Option<&Arc<[u8]>> {
        self.text.as_ref()
    }

    pub(crate) fn location(&self) -> Location {
        if self.text.is_some() { Location::frame(&self.path) } else { Location::file(&self.path) }
    }
}

impl<P: Into<PathBuf>> From<P> for TextInput {
    fn from(path: P) -> Self {
        Self { path: path.into(), text: None }
    }
}

/// It shows no sample's data.
impl fmt::Debug for TextInput {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.path.fmt(formatter)
    }
}
