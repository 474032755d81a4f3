//! Genotypes that do not fit in memory, in a file of their own, as they would be there.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::unix::fs::FileExt,
    path::Path,
    sync::Arc,
};

use shared::{
    bits,
    chunk::Chunk,
    library::{Library, Store, Unreadable},
};

/// Pages that wait to be written count against a cgroup's limit, and cannot be reclaimed.
const UNSYNCED_BYTES: usize = 8 << 20;

/// The file has no name, so no other process can open it, and it is gone however this one ends.
#[derive(Debug)]
pub struct Spill {
    file: File,
    samples: usize,
    rows: Vec<u32>,
}

impl Spill {
    /// The outer error is the library's, and the inner one the new file's.
    pub fn new(
        library: &dyn Library,
        samples: usize,
        rows: Vec<u32>,
        directory: &Path,
    ) -> Result<io::Result<Self>, Unreadable> {
        let (mut file, mut unsynced) = (tempfile::tempfile_in(directory).map(BufWriter::new), 0);
        let mut append = |file: &mut BufWriter<File>, plane: &[u64]| {
            file.write_all(bytemuck::cast_slice(plane))?;
            unsynced += size_of_val(plane);
            if unsynced >= UNSYNCED_BYTES {
                unsynced = 0;
                file.get_ref().sync_data()?;
            }
            Ok(())
        };
        library.visit(&rows, &mut |variants| {
            if let Ok(open) = &mut file
                && let Err(error) =
                    variants.iter().flat_map(|calls| calls.planes()).try_for_each(|plane| append(open, plane))
            {
                file = Err(error);
            }
        })?;
        Ok(file.and_then(|file| Ok(Self { file: file.into_inner()?, samples, rows })))
    }
}

impl Store for Spill {
    fn fetch(&self, rows: &[u32]) -> Result<Arc<Chunk>, Unreadable> {
        let width = 2 * bits::words(self.samples);
        let slot = |row| self.rows.binary_search(row).expect("only variants that were spilt are asked for");
        let (slots, mut planes): (Vec<usize>, _) = (rows.iter().map(slot).collect(), vec![0u64; width * rows.len()]);
        let mut unread = &mut planes[..];
        for run in slots.chunk_by(|a, b| a + 1 == *b) {
            let words = unread.split_off_mut(..width * run.len()).expect("there is room for every row");
            let read = self.file.read_exact_at(bytemuck::cast_slice_mut(words), (8 * width * run[0]) as u64);
            read.map_err(|error| {
                Unreadable(format!("cannot read the genotypes that --memory keeps on disk: {error}"))
            })?;
        }
        Ok(Arc::new(Chunk::new(self.samples, planes)))
    }
}
