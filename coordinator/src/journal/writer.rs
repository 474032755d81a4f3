//! Appends to one process's journal file. Results that arrive during a sync share the next one.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::mpsc::Receiver,
    time::SystemTime,
};

use prost::Message;
use proto::wire::{JournalEntry, JournalHeader};

use super::{
    error::Error,
    frame,
    names::{EXTENSION, FOLDER},
};
use crate::{
    part::Part,
    plan::Sharding,
    schedule::{Completed, Workload},
};

pub struct Writer {
    folder: PathBuf,
    header: JournalHeader,
}

impl Writer {
    pub fn new(
        directory: &Path,
        analysis: &str,
        shardings: &[Sharding],
        permutations: u32,
        part: Option<Part>,
    ) -> Self {
        let started_unix_millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let header = JournalHeader {
            analysis: analysis.into(),
            shardings: shardings.to_vec(),
            part: part.map_or(0, |part| part.index),
            parts: part.map_or(0, |part| part.count),
            permutations,
            started_unix_millis,
        };
        Self { folder: directory.join(FOLDER), header }
    }

    /// Makes a file that no other process has, and syncs the folders so that its name survives a crash.
    fn create(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let JournalHeader { part, parts, started_unix_millis, .. } = self.header;
        let owner = if parts > 0 { format!("part-{part}-of-{parts}") } else { "run".into() };
        let name = format!("{owner}-{started_unix_millis}-{:08x}.{EXTENSION}", rand::random::<u32>());
        let mut file = File::create_new(self.folder.join(name))?;
        let mut bytes = frame::opening();
        frame::append(&mut bytes, &self.header.encode_to_vec());
        file.write_all(&bytes)?;
        for folder in [self.folder.clone(), self.folder.join("..")] {
            // Some file systems cannot sync a folder, and do not need to.
            File::open(folder).and_then(|folder| folder.sync_all()).ok();
        }
        Ok(file)
    }

    /// Writes until the channel closes, and acknowledges each batch once it is synced. The first batch is empty.
    pub fn write(&self, results: &Receiver<Completed>, acknowledge: impl Fn(Workload)) -> Result<(), Error> {
        self.write_batches(results, acknowledge).map_err(|source| Error::Write { path: self.folder.clone(), source })
    }

    fn write_batches(&self, results: &Receiver<Completed>, acknowledge: impl Fn(Workload)) -> io::Result<()> {
        let mut file = self.create()?;
        acknowledge(Workload::default());
        while let Ok(first) = results.recv() {
            let mut bytes = Vec::new();
            let mut batch = Workload::default();
            for Completed { shard, kept, workload } in std::iter::once(first).chain(results.try_iter()) {
                let result = Some(proto::work::encode_partial(&kept));
                let entry = JournalEntry { job: shard.job, number: shard.number, result };
                frame::append(&mut bytes, &entry.encode_to_vec());
                batch += workload;
            }
            file.write_all(&bytes)?;
            file.sync_data()?;
            acknowledge(batch);
        }
        Ok(())
    }
}
