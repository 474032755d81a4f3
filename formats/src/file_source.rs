//! A study's genotypes that stay in the user's files, and are read again whenever some are needed.

use std::{ops::Range, sync::Arc};

use shared::{
    chunk::{Calls, Chunk},
    index::Row,
    source::{GenotypeSource, LoadedGenotypes, Unreadable},
    study::Variant,
};

use crate::fileset::Fileset;

pub struct FileSource {
    pub fileset: Arc<Fileset>,
    /// The study's samples in the job's order, as indices into the genotype file.
    pub samples: Vec<u32>,
    /// It follows the variants.
    pub exposure: Option<Chunk>,
}

impl GenotypeSource for FileSource {
    fn visit(&self, rows: &[Row], visit: &mut (dyn FnMut(&[Calls]) + Send)) -> Result<(), Unreadable> {
        let count_below = |limit: usize| rows.partition_point(|row| row.index() < limit);
        let needs_rows = |range: Range<usize>| count_below(range.start) < count_below(range.end);
        let wants = |row: usize, _: &Variant| rows.binary_search(&Row(row as u32)).is_ok();
        self.fileset
            .pass(&self.samples, needs_rows, wants, |batch| visit(&batch.calls()))
            .map_err(|error| Unreadable(error.to_string()))?;
        if let Some(exposure) = &self.exposure
            && rows.last() == Some(&Row::EXPOSURE)
        {
            visit(&[exposure.calls(0)]);
        }
        Ok(())
    }

    fn in_memory(&self) -> Option<&LoadedGenotypes> {
        None
    }
}
