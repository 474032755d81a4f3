//! Reads a genotype file in batches, and parses the variants of each batch on all threads.

use std::io;

use rayon::prelude::*;

use super::reader::{Record, Sink};
use crate::{
    error::{Error, Location, Problem},
    lines::Lines,
};

/// About this much of a genotype file is in memory at a time.
pub const BATCH_BYTES: usize = 1 << 20;

/// How many variants make a batch: those that fit in [`BATCH_BYTES`], or more if that would leave threads idle.
pub fn batch_size(samples: usize) -> usize {
    let variant_bytes = samples.div_ceil(4) + size_of::<Record>();
    let enough_for_threads = 64 * rayon::current_num_threads().min(16);
    (BATCH_BYTES / variant_bytes).max(enough_for_threads)
}

/// Maps items on all threads. If several fail, the error is the earliest item's, whichever thread finished first.
pub fn try_map_in_order<T: Send, U: Send>(
    items: impl IndexedParallelIterator<Item = T>,
    map: impl Fn(T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    let results: Vec<_> = items.map(map).collect();
    results.into_iter().collect()
}

/// Makes a pass over a file that has a line for each variant. `parse` takes the variant's index and its line.
pub fn pass_lines(
    lines: &mut Lines,
    sink: &mut Sink,
    parse: impl Fn(usize, &[u8]) -> Result<Record, Problem> + Sync,
) -> Result<(), Error> {
    let location = lines.location.clone();
    let mut first = 0;
    lines.for_each_block(|block| {
        let records = try_map_in_order(block.par_iter().enumerate(), |(offset, line)| {
            parse(first + offset, line.text).map_err(|problem| location.line(line.number).error(problem))
        })?;
        first += records.len();
        sink(records)
    })
}

/// Makes a pass over a binary file. `next` reads a variant's bytes, or gives `None` at the end, and `parse` decodes
/// them. Each batch is decoded while the following one is read.
pub fn pass_records(
    location: &Location,
    sink: &mut Sink,
    mut next: impl FnMut() -> io::Result<Option<Vec<u8>>> + Send,
    parse: impl Fn(usize, &[u8]) -> Result<Record, Problem> + Sync,
) -> Result<(), Error> {
    let mut read = || read_batch(&mut next).map_err(|error| location.unreadable(error));
    let mut batch = read()?;
    let mut first = 0;
    while !batch.is_empty() {
        let decode = || {
            let records = try_map_in_order(batch.par_iter().enumerate(), |(offset, bytes)| {
                parse(first + offset, bytes).map_err(|problem| at_variant(location, first + offset, &problem))
            })?;
            sink(records)
        };
        let (decoded, following) = rayon::join(decode, &mut read);
        decoded?;
        first += batch.len();
        batch = following?;
    }
    Ok(())
}

fn read_batch(mut next: impl FnMut() -> io::Result<Option<Vec<u8>>>) -> io::Result<Vec<Vec<u8>>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    // A batch of large records may grow further, until it has enough of them to share between threads.
    while bytes < 2 * BATCH_BYTES || (batch.len() < 64 && bytes < 128 * BATCH_BYTES) {
        let Some(record) = next()? else { break };
        bytes += record.len() + size_of::<Record>();
        batch.push(record);
    }
    Ok(batch)
}

/// An error in a binary file, which has no line numbers.
pub fn at_variant(location: &Location, index: usize, problem: &str) -> Error {
    location.error(format!("variant {} {problem}", index + 1))
}
