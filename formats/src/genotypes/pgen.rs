//! PLINK 2's .pgen, from its specification (`pgen_spec.pdf` in the plink-ng repository).

mod dosages;
mod index;
mod record;

use std::{
    io::{BufReader, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use self::{index::Entry, record::RecordType};
use super::{
    batches::{self, BATCH_BYTES, at_variant},
    bytes::Bytes,
    codes::Packed,
    dosages::Rounding,
    plink::sibling,
    plink2::{self, Pvar, Site},
    reader::{GenotypeFile, Reader, Record, Sink, Wants},
};
use crate::{
    error::{Error, Location, Problem},
    unpack,
};

/// Dosages may make a record many times as long as its calls, so a batch is limited in bytes as well as in variants.
const MAX_BATCH_BYTES: usize = 64 * BATCH_BYTES;

struct Pgen {
    path: PathBuf,
    pvar: PathBuf,
    samples: usize,
    rounding: Rounding,
}

/// The .pvar, which may be compressed.
pub fn pvar_path(prefix: &Path) -> PathBuf {
    let plain = sibling(prefix, "pvar");
    let compressed = sibling(prefix, "pvar.zst");
    if compressed.exists() && !plain.exists() { compressed } else { plain }
}

pub fn open(prefix: &Path, rounding: Rounding) -> Result<GenotypeFile, Error> {
    let pgen = sibling(prefix, "pgen");
    let psam = sibling(prefix, "psam");
    let pvar = pvar_path(prefix);
    let sample_list = plink2::read_psam(&psam)?;
    let reader = Pgen { path: pgen.clone(), pvar: pvar.clone(), samples: sample_list.samples.len(), rounding };
    let files = vec![("pvar", pvar), ("pgen", pgen), ("psam", psam)];
    Ok(GenotypeFile { sample_list, files, reader: Box::new(reader) })
}

/// A variant whose calls are not yet decoded.
struct Encoded {
    /// Its index in the file.
    index: usize,
    site: Site,
    record_type: RecordType,
    /// Where its record is among the batch's bytes.
    range: Range<usize>,
}

impl Reader for Pgen {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let location = Location::file(&self.path);
        let mut file = BufReader::new(unpack::open_file(&self.path).map_err(|error| location.unreadable(error))?);
        let entries = index::read(&mut file, self.samples).map_err(|error| location.unreadable(error))?;
        let mut pvar = Pvar::open(&self.pvar)?;
        let mut first = 0;
        let mut bytes = Vec::new();
        let mut base = Packed::new();
        while first < entries.len() {
            let batch = self.next_batch(&entries, first, &mut pvar)?;
            bytes.resize(batch[batch.len() - 1].range.end, 0);
            file.read_exact(&mut bytes).map_err(|error| location.unreadable(error))?;
            let decoder = Decoder {
                location: &location,
                samples: self.samples,
                rounding: self.rounding,
                bytes: &bytes,
                earlier_base: &base,
                wants,
            };
            let decoded = decoder.decode_batch(&batch)?;
            base = decoded.base;
            first += batch.len();
            sink(decoded.records)?;
        }
        if pvar.next()?.is_some() {
            return Err(self.count_mismatch(entries.len(), "more"));
        }
        Ok(())
    }
}

impl Pgen {
    /// The variants of the batch that starts at `first`. There is at least one.
    fn next_batch(&self, entries: &[Entry], first: usize, pvar: &mut Pvar) -> Result<Vec<Encoded>, Error> {
        let mut batch = Vec::new();
        let mut start = 0;
        for (index, entry) in (first..).zip(&entries[first..]).take(batches::batch_size(self.samples)) {
            if start >= MAX_BATCH_BYTES {
                break;
            }
            let site = pvar.next()?.ok_or_else(|| self.count_mismatch(entries.len(), "fewer"))?;
            let end = start + entry.length as usize;
            batch.push(Encoded { index, site, record_type: entry.record_type, range: start..end });
            start = end;
        }
        Ok(batch)
    }

    fn count_mismatch(&self, variants: usize, more_or_fewer: &str) -> Error {
        Location::file(&self.path).error(format!(
            "has {variants} variants, and the .pvar has {more_or_fewer}, so they do not belong together"
        ))
    }
}

/// Decodes one batch. A *run* is a base record and the LD-compressed records after it, which depend on no other, so
/// runs are decoded in parallel.
struct Decoder<'a> {
    location: &'a Location,
    samples: usize,
    rounding: Rounding,
    bytes: &'a [u8],
    /// The last base of the batches before, which is needed if this batch starts in the middle of a run.
    earlier_base: &'a [u64],
    wants: &'a Wants<'a>,
}

#[derive(Default)]
struct Decoded {
    records: Vec<Record>,
    /// The calls of the base that the next batch may depend on. It is empty for a run that is not the batch's last.
    base: Packed,
}

impl Decoder<'_> {
    fn decode_batch(&self, batch: &[Encoded]) -> Result<Decoded, Error> {
        let runs: Vec<&[Encoded]> = batch.chunk_by(|_, next| next.record_type.is_ld_compressed()).collect();
        let decoded_runs = batches::try_map_in_order(runs.par_iter().enumerate(), |(number, run)| {
            self.decode_run(run, number + 1 == runs.len())
        })?;
        let mut decoded = Decoded::default();
        for run in decoded_runs {
            decoded.records.extend(run.records);
            decoded.base = run.base;
        }
        Ok(decoded)
    }

    fn decode_run(&self, run: &[Encoded], is_last: bool) -> Result<Decoded, Error> {
        let wanted: Vec<bool> = run.iter().map(|encoded| (self.wants)(encoded.index, &encoded.site.variant)).collect();
        let first = &run[0];
        let base = if first.record_type.is_ld_compressed() {
            self.earlier_base.to_vec()
        } else if is_last || wanted.contains(&true) {
            let calls = record::decode(first.record_type, &mut self.bytes_of(first), self.samples, &[]);
            calls.map_err(|problem| at_variant(self.location, first.index, &problem))?
        } else {
            Packed::new()
        };
        let mut records = Vec::with_capacity(run.len());
        for (encoded, is_wanted) in run.iter().zip(wanted) {
            let record = self.record(encoded, is_wanted, &base);
            records.push(record.map_err(|problem| at_variant(self.location, encoded.index, &problem))?);
        }
        Ok(Decoded { records, base: if is_last { base } else { Packed::new() } })
    }

    fn record(&self, encoded: &Encoded, is_wanted: bool, base: &[u64]) -> Result<Record, Problem> {
        Record::new(encoded.site.variant.clone(), is_wanted, encoded.site.allele_count, || {
            let mut bytes = self.bytes_of(encoded);
            let calls = record::decode(encoded.record_type, &mut bytes, self.samples, base)?;
            dosages::apply(encoded.record_type, bytes, calls, self.samples, self.rounding)
        })
    }

    fn bytes_of(&self, encoded: &Encoded) -> Bytes<'_> {
        Bytes(&self.bytes[encoded.range.clone()])
    }
}
