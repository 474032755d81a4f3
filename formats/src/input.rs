//! Where a study's genotypes come from.

use std::{path::PathBuf, sync::Arc};

use shared::options::OptionError;

use crate::{
    arrays::Arrays,
    genotypes::{Format, Source},
    options::GenotypeFiles,
    retained::Retained,
};

/// The genotypes to analyse: files, or arrays in memory.
#[derive(Clone, Debug)]
pub enum Input {
    /// Files, which are read when they are needed.
    Files(Source),
    /// Files whose calls stay in memory once they have been read, for analyses that choose the same variants.
    Retained(Arc<Retained>),
    /// Arrays, which may hold the trait and the covariates too.
    Arrays(Arc<Arrays>),
}

impl Input {
    /// PLINK 1's .bed, .bim and .fam files that have this prefix.
    pub fn bfile(prefix: impl Into<PathBuf>) -> Self {
        Self::Files(Source { format: Format::Bed, path: prefix.into(), samples: None })
    }

    /// Files of any format.
    pub fn files(files: &GenotypeFiles) -> Result<Self, OptionError> {
        Ok(Self::Files(files.source()?))
    }

    /// The files, unless the genotypes are arrays.
    pub fn source(&self) -> Option<&Source> {
        match self {
            Self::Files(source) => Some(source),
            Self::Retained(retained) => Some(&retained.source),
            Self::Arrays(_) => None,
        }
    }

    /// The same genotypes, to be read only once.
    pub fn retained(&self) -> Self {
        self.source().map_or_else(|| self.clone(), |source| Self::Retained(Arc::new(Retained::new(source.clone()))))
    }

    pub(crate) fn arrays(&self) -> Option<&Arc<Arrays>> {
        match self {
            Self::Files(_) | Self::Retained(_) => None,
            Self::Arrays(arrays) => Some(arrays),
        }
    }
}

impl From<Arrays> for Input {
    fn from(arrays: Arrays) -> Self {
        Self::Arrays(Arc::new(arrays))
    }
}
