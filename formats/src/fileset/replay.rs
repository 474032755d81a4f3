//! A reader that goes to its file only once.

use std::sync::OnceLock;

use crate::{
    error::Error,
    genotypes::{Reader, Record, Sink, Wants},
};

/// Every pass must want the same variants.
pub struct Replay {
    file: Box<dyn Reader>,
    batches: OnceLock<Vec<Vec<Record>>>,
}

impl Replay {
    pub fn new(file: Box<dyn Reader>) -> Self {
        Self { file, batches: OnceLock::new() }
    }
}

impl Reader for Replay {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        if let Some(batches) = self.batches.get() {
            return batches.iter().cloned().try_for_each(sink);
        }
        let mut batches = Vec::new();
        self.file.pass(wants, &mut |records| {
            batches.push(records.clone());
            sink(records)
        })?;
        self.batches.get_or_init(|| batches);
        Ok(())
    }
}
