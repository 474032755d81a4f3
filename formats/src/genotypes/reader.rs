//! What the reader of every genotype format provides.

use std::{path::PathBuf, sync::Arc};

use shared::study::Variant;

use super::{
    codes::{HardCalls, Imputation},
    sample_list::SampleList,
};
use crate::error::{Error, Problem};

/// What a reader found for one variant.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Calls(HardCalls),
    Multiallelic,
    NotWanted,
}

impl From<HardCalls> for Content {
    fn from(calls: HardCalls) -> Self {
        Self::Calls(calls)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub variant: Variant,
    pub content: Content,
}

impl Record {
    /// Decodes the calls only if they are needed.
    pub(crate) fn new(
        variant: Variant,
        is_wanted: bool,
        allele_count: usize,
        decode: impl FnOnce() -> Result<HardCalls, Problem>,
    ) -> Result<Self, Problem> {
        let content = if !is_wanted {
            Content::NotWanted
        } else if allele_count > 2 {
            Content::Multiallelic
        } else {
            decode()?.into()
        };
        Ok(Self { variant, content })
    }

    pub(crate) fn imputation(&self) -> Option<Imputation> {
        match &self.content {
            Content::Calls(calls) => calls.imputation,
            Content::Multiallelic | Content::NotWanted => None,
        }
    }

    pub(crate) fn calls(&self) -> Option<&[u64]> {
        match &self.content {
            Content::Calls(calls) => Some(&calls.packed),
            Content::Multiallelic | Content::NotWanted => None,
        }
    }
}

/// Says whether a variant's calls are needed, given its index in the file.
pub type Wants<'a> = dyn Fn(usize, &Variant) -> bool + Sync + 'a;
/// Receives each batch of records.
pub type Sink<'a> = dyn FnMut(Vec<Record>) -> Result<(), Error> + Send + 'a;

pub trait Reader: Send + Sync {
    /// Reads the whole file, and gives every variant to `sink`, in order and in batches.
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error>;
}

impl<R: Reader> Reader for Arc<R> {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        R::pass(self, wants, sink)
    }
}

/// An opened genotype file, with any companions that list its samples and variants.
pub struct GenotypeFile {
    pub sample_list: SampleList,
    /// Each file's role, such as `bim`, and its path. The file that lists the variants comes first. Arrays have none.
    pub files: Vec<(&'static str, PathBuf)>,
    pub reader: Box<dyn Reader>,
}
