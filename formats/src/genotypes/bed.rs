//! PLINK 1's .bed: three magic bytes, and then each variant's calls at two bits a sample, with the first sample in the
//! lowest bits. In the old sample-major layout, each sample has a row of calls instead.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shared::study::Variant;

use super::{
    batches,
    codes::{self, Packed},
    matrix::Matrix,
    plink::{self, MAGIC, VariantFile, sibling},
    reader::{Content, GenotypeFile, Reader, Record, Sink, Wants},
};
use crate::{
    error::{Error, Location},
    text, unpack,
};

const HEADER_BYTES: usize = 3;

#[derive(Clone, Copy)]
enum Order {
    SampleMajor,
    VariantMajor,
}

struct Bed {
    path: PathBuf,
    bim: PathBuf,
    samples: usize,
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let bed = sibling(prefix, "bed");
    let bim = sibling(prefix, "bim");
    let fam = sibling(prefix, "fam");
    let sample_list = plink::read_fam(&fam)?;
    let reader = Bed { path: bed.clone(), bim: bim.clone(), samples: sample_list.samples.len() };
    let files = vec![("bim", bim), ("bed", bed), ("fam", fam)];
    Ok(GenotypeFile { sample_list, files, reader: Box::new(reader) })
}

impl Reader for Bed {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let location = Location::file(&self.path);
        let bim_text = text::read(&self.bim)?;
        let bim_location = Location::file(&self.bim);
        let count = plink::count_variants(&bim_text, &bim_location)?;
        let variants = plink::variants(&bim_text, &bim_location, VariantFile::Bim);
        let mut file = unpack::open_file(&self.path).map_err(|error| location.unreadable(error))?;
        match self.read_header(&mut file, count)? {
            Order::VariantMajor => self.pass_variant_major(file, variants, count, wants, sink),
            Order::SampleMajor => {
                let variants = variants.collect::<Result<_, _>>()?;
                let rows = self.read_sample_rows(file, count).map_err(|error| location.unreadable(error))?;
                Matrix { variants, rows, ..Matrix::default() }.pass(wants, sink)
            }
        }
    }
}

impl Bed {
    /// Also checks the file's size against the numbers of samples and variants.
    fn read_header(&self, file: &mut File, variants: usize) -> Result<Order, Error> {
        let location = Location::file(&self.path);
        let samples = self.samples;
        let found = file.metadata().map_err(|error| location.unreadable(error))?.len();
        let mut header = [0; HEADER_BYTES];
        file.read_exact(&mut header).map_err(|error| location.unreadable(error))?;
        let order = match header.strip_prefix(&MAGIC) {
            Some([0]) => Order::SampleMajor,
            Some([1]) => Order::VariantMajor,
            _ => return Err(location.error("does not start as a PLINK 1 binary genotype file does")),
        };
        let call_bytes = match order {
            Order::SampleMajor => samples as u64 * variants.div_ceil(4) as u64,
            Order::VariantMajor => variants as u64 * samples.div_ceil(4) as u64,
        };
        let expected = HEADER_BYTES as u64 + call_bytes;
        if found != expected {
            let cause = if found < expected { "it is truncated, or does not" } else { "it does not" };
            return Err(location.error(format!(
                "has {found} bytes, but {variants} variants and {samples} samples need {expected}: \
                 {cause} belong with this .bim and .fam"
            )));
        }
        Ok(order)
    }

    fn read_sample_rows(&self, mut file: File, variants: usize) -> io::Result<Vec<Packed>> {
        let mut rows = Vec::new();
        let mut bytes = vec![0; variants.div_ceil(4)];
        for _ in 0..self.samples {
            file.read_exact(&mut bytes)?;
            rows.push(codes::from_bed(&bytes));
        }
        Ok(rows)
    }

    fn pass_variant_major(
        &self,
        mut file: File,
        mut variants: impl Iterator<Item = Result<Variant, Error>> + Send,
        count: usize,
        wants: &Wants,
        sink: &mut Sink,
    ) -> Result<(), Error> {
        let row_bytes = self.samples.div_ceil(4);
        let batch_size = batches::batch_size(self.samples);
        let mut bytes = Vec::new();
        let mut first_padding = None;
        for first in (0..count).step_by(batch_size) {
            bytes.resize(row_bytes * batch_size.min(count - first), 0);
            let parse = || variants.by_ref().take(batch_size).collect::<Result<Vec<Variant>, _>>();
            let (batch, read) = rayon::join(parse, || file.read_exact(&mut bytes));
            let batch = batch?;
            read.map_err(|error| Location::file(&self.path).unreadable(error))?;
            self.check_padding(&bytes, &mut first_padding)?;

            let rows = batch.into_par_iter().zip(bytes.par_chunks(row_bytes)).enumerate();
            let records = rows.map(|(offset, (variant, row))| {
                let is_wanted = wants(first + offset, &variant);
                let content = if is_wanted { Content::Calls(codes::from_bed(row).into()) } else { Content::NotWanted };
                Record { variant, content }
            });
            sink(records.collect())?;
        }
        Ok(())
    }

    /// A .fam that has lost up to three lines may still fit the file's size. The lost samples' calls then appear as
    /// padding that differs from one variant to another.
    fn check_padding(&self, rows: &[u8], first_padding: &mut Option<u8>) -> Result<(), Error> {
        let row_bytes = self.samples.div_ceil(4);
        let samples_in_last_byte = self.samples - 4 * (row_bytes - 1);
        for row in rows.chunks(row_bytes) {
            let padding = row[row_bytes - 1].checked_shr(2 * samples_in_last_byte as u32).unwrap_or(0);
            if padding != *first_padding.get_or_insert(padding) {
                return Err(Location::file(&self.path).error(format!(
                    "holds calls for more than the {} samples in the .fam, so they do not belong together",
                    self.samples
                )));
            }
        }
        Ok(())
    }
}
