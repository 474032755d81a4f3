//! Keeps genotypes that do not fit in memory in a temporary file, in the layout that they have in memory.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::unix::fs::FileExt,
    path::Path,
    sync::Arc,
};

use shared::{
    chunk::{Calls, Chunk},
    index::Row,
    source::{ChunkSource, GenotypeSource, Unreadable},
};
use stats::bits;

/// The file is synced this often, because pages that wait to be written count against a cgroup's memory limit and
/// cannot be reclaimed.
const MAX_UNSYNCED_BYTES: usize = 8 << 20;

/// The file has no name, so no other process can open it, and it disappears however this process ends.
#[derive(Debug)]
pub struct Spill {
    file: File,
    samples: usize,
    rows: Vec<Row>,
}

impl Spill {
    /// Copies the variants in `rows` from the library. The outer error is from reading the library, and the inner one
    /// is from writing the temporary file.
    pub fn new(
        source: &dyn GenotypeSource,
        samples: usize,
        rows: Vec<Row>,
        directory: &Path,
    ) -> Result<io::Result<Self>, Unreadable> {
        // A visit cannot be stopped, so the first error takes the writer's place until the visit ends.
        let mut writer = Writer::create(directory);
        source.visit(&rows, &mut |variants| {
            if let Ok(open_writer) = &mut writer
                && let Err(error) = open_writer.append(variants)
            {
                writer = Err(error);
            }
        })?;
        Ok(writer.and_then(Writer::finish).map(|file| Self { file, samples, rows }))
    }
}

impl ChunkSource for Spill {
    fn fetch(&self, rows: &[Row]) -> Result<Arc<Chunk>, Unreadable> {
        let variant_words = 2 * bits::words(self.samples);
        let slot = |row| self.rows.binary_search(row).expect("only variants that were spilt are asked for");
        let slots: Vec<usize> = rows.iter().map(slot).collect();
        let mut planes = vec![0u64; variant_words * rows.len()];
        let mut unfilled = &mut planes[..];
        // Variants that are neighbours in the file are read together.
        for run in slots.chunk_by(|slot, next| slot + 1 == *next) {
            let words = unfilled.split_off_mut(..variant_words * run.len()).expect("there is room for every row");
            let offset = size_of::<u64>() * variant_words * run[0];
            self.file.read_exact_at(bytemuck::cast_slice_mut(words), offset as u64).map_err(|error| {
                Unreadable(format!("cannot read the genotypes that --memory keeps on disk: {error}"))
            })?;
        }
        Ok(Arc::new(Chunk::new(self.samples, planes)))
    }
}

struct Writer {
    file: BufWriter<File>,
    unsynced_bytes: usize,
}

impl Writer {
    fn create(directory: &Path) -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile_in(directory)?), unsynced_bytes: 0 })
    }

    fn append(&mut self, variants: &[Calls]) -> io::Result<()> {
        for plane in variants.iter().flat_map(|calls| calls.planes()) {
            self.file.write_all(bytemuck::cast_slice(plane))?;
            self.unsynced_bytes += size_of_val(plane);
            if self.unsynced_bytes >= MAX_UNSYNCED_BYTES {
                self.unsynced_bytes = 0;
                self.file.get_ref().sync_data()?;
            }
        }
        Ok(())
    }

    fn finish(self) -> io::Result<File> {
        Ok(self.file.into_inner()?)
    }
}
