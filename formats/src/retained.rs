//! Genotype files that are read once for several analyses.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use shared::cautions::Cautions;

use crate::{error::Error, fileset::Fileset, genotypes::Source, selection::Selection};

pub struct Retained {
    pub(crate) source: Source,
    /// With the cautions that opening them raised.
    opened: OnceLock<(Arc<Fileset>, Cautions)>,
}

impl Retained {
    pub(crate) fn new(source: Source) -> Self {
        Self { source, opened: OnceLock::new() }
    }

    pub(crate) fn open(&self, selection: &Selection) -> Result<(Arc<Fileset>, Cautions), Error> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened.clone());
        }
        let (fileset, cautions) = Fileset::of_files(&self.source, selection)?;
        Ok(self.opened.get_or_init(|| (Arc::new(fileset.retaining()), cautions)).clone())
    }
}

impl fmt::Debug for Retained {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.source.fmt(formatter)
    }
}
