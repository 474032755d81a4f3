//! Which traits a directory holds.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    directory::as_file_name,
    error::Error,
    file,
    names::{MANIFEST, PAGE, TRAITS, TRAITS_RECORD},
};

const FORMAT_VERSION: u32 = 1;

/// `traits.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitsRecord {
    format_version: u32,
    pub traits: Vec<TraitRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraitRecord {
    pub name: String,
    /// Why it could not be analysed, if it could not.
    pub refusal: Option<String>,
}

impl TraitRecord {
    /// A name that would be hidden, or is that of one of the directory's files, has its dots spelt out.
    pub fn folder(&self) -> String {
        let name = as_file_name(&self.name);
        let is_taken = [TRAITS_RECORD, TRAITS, PAGE, MANIFEST, "access.json"].contains(&name.as_str());
        if is_taken || name.starts_with('.') { name.replace('.', "%2E") } else { name }
    }
}

impl TraitsRecord {
    pub fn new(names: Vec<String>) -> Self {
        let traits = names.into_iter().map(|name| TraitRecord { name, refusal: None }).collect();
        Self { format_version: FORMAT_VERSION, traits }
    }

    /// It is `None` where the directory holds no run of many traits that this release can read.
    pub fn read(directory: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&fs::read(directory.join(TRAITS_RECORD)).ok()?).ok()?;
        (record.format_version == FORMAT_VERSION && !directory.join(MANIFEST).exists()).then_some(record)
    }

    /// Refuses a directory that holds something else. A run of one trait is never overwritten.
    pub fn check_vacant(&self, directory: &Path, overwrite: bool) -> Result<(), Error> {
        if directory.join(MANIFEST).exists() {
            let problem = "holds a run of one trait; remove it, or choose another --out".into();
            return Err(Error::NoRun { directory: directory.into(), problem });
        }
        let names = |record: &Self| record.traits.iter().map(|own| own.name.clone()).collect::<Vec<_>>();
        let is_resumed = Self::read(directory).is_some_and(|earlier| names(&earlier) == names(self));
        let present: Vec<&str> =
            [TRAITS_RECORD, TRAITS, PAGE].into_iter().filter(|name| directory.join(name).exists()).collect();
        if overwrite || is_resumed || present.is_empty() {
            return Ok(());
        }
        Err(Error::Occupied {
            directory: directory.into(),
            what: format!("{} from something else", present.join(", ")),
        })
    }

    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        fs::create_dir_all(directory).map_err(|source| Error::Write { path: directory.into(), source })?;
        file::write(directory, TRAITS_RECORD, |to| Ok(serde_json::to_writer_pretty(to, self)?))
    }

    /// The run directories of the traits that have not been refused.
    pub fn runs(&self, directory: &Path) -> impl Iterator<Item = (&str, PathBuf)> {
        let analysed = self.traits.iter().filter(|own| own.refusal.is_none());
        analysed.map(|own| (own.name.as_str(), directory.join(own.folder())))
    }
}
