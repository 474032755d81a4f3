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
use shared::{partial::Partial, shard::ShardId};

use super::{EXTENSION, Error, FOLDER, frame};
use crate::{part::Part, plan::Sharding, schedule::Workload};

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
        let (part, parts) = part.map_or((0, 0), |part| (part.index, part.count));
        let started_unix_millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
        let header = JournalHeader {
            analysis: analysis.into(),
            shardings: shardings.to_vec(),
            part,
            parts,
            permutations,
            started_unix_millis,
        };
        Self { folder: directory.join(FOLDER), header }
    }

    /// Makes a file that no other process has, and makes sure of its name.
    fn create(&self) -> io::Result<File> {
        fs::create_dir_all(&self.folder)?;
        let JournalHeader { part, parts, started_unix_millis, .. } = self.header;
        let owner = if parts > 0 { format!("part-{part}-of-{parts}") } else { "run".into() };
        let name = format!("{owner}-{started_unix_millis}-{:08x}.{EXTENSION}", rand::random::<u32>());
        let (mut file, mut bytes) = (File::create_new(self.folder.join(name))?, frame::opening());
        frame::append(&mut bytes, &self.header.encode_to_vec());
        file.write_all(&bytes)?;
        for folder in [self.folder.clone(), self.folder.join("..")] {
            // Some file systems cannot sync a folder, and do not need to.
            File::open(folder).and_then(|folder| folder.sync_all()).ok();
        }
        Ok(file)
    }

    /// Writes until the channel closes, and acknowledges each batch once it is synced. The first batch is empty.
    pub fn write(
        &self,
        results: &Receiver<(ShardId, Partial, Workload)>,
        acknowledge: impl Fn(Workload),
    ) -> Result<(), Error> {
        let write = || {
            let mut file = self.create()?;
            acknowledge(Workload::default());
            while let Ok(first) = results.recv() {
                let (mut bytes, mut total) = (Vec::new(), Workload::default());
                for (ShardId { job, number }, result, amount) in [first].into_iter().chain(results.try_iter()) {
                    let entry = JournalEntry { job, number, result: Some(proto::work::encode_partial(&result)) };
                    frame::append(&mut bytes, &entry.encode_to_vec());
                    total += amount;
                }
                file.write_all(&bytes)?;
                file.sync_data()?;
                acknowledge(total);
            }
            Ok(())
        };
        write().map_err(|source| Error::Write { path: self.folder.clone(), source })
    }
}
