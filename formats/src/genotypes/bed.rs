//! The .bed: three magic bytes, and then each variant's calls at two bits a sample, the first sample lowest. In the
//! old sample-major layout, each sample has a row of calls instead.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shared::study::Variant;

use super::{Content, GenotypeFile, Reader, Record, Sink, Wants, codes, matrix::Matrix, plink, sibling};
use crate::{
    error::{Error, Place},
    text, unpack,
};

pub const MAGIC: [u8; 2] = [0x6c, 0x1b];

struct Bed {
    path: PathBuf,
    bim: PathBuf,
    samples: usize,
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let [path, bim, fam] = ["bed", "bim", "fam"].map(|extension| sibling(prefix, extension));
    let roster = plink::read_fam(&fam)?;
    let files = vec![("bim", bim.clone()), ("bed", path.clone()), ("fam", fam)];
    Ok(GenotypeFile { reader: Box::new(Bed { path, bim, samples: roster.samples.len() }), roster, files })
}

impl Bed {
    /// Checks the file against its numbers of samples and variants, and leaves it at the first call. Also says whether
    /// it is sample-major.
    fn open(&self, variants: usize) -> Result<(File, bool), Error> {
        let (place, samples) = (Place::file(&self.path), self.samples);
        let mut file = unpack::open_file(&self.path).map_err(|error| place.unreadable(error))?;
        let (found, mut start) = (file.metadata().map_err(|error| place.unreadable(error))?.len(), [0; 3]);
        file.read_exact(&mut start).map_err(|error| place.unreadable(error))?;
        let (rows, columns) = if start[2] == 0 { (samples, variants) } else { (variants, samples) };
        let expected = start.len() as u64 + rows as u64 * columns.div_ceil(4) as u64;
        if start[..2] != MAGIC || start[2] > 1 {
            Err(place.error("does not start as a PLINK 1 binary genotype file does"))
        } else if found != expected {
            let cause = if found < expected { "it is truncated, or does not" } else { "it does not" };
            Err(place.error(format!(
                "has {found} bytes, but {variants} variants and {samples} samples need {expected}: {cause} belong with this .bim and .fam"
            )))
        } else {
            Ok((file, start[2] == 0))
        }
    }
}

impl Reader for Bed {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let (text, bim, place) = (text::read(&self.bim)?, Place::file(&self.bim), Place::file(&self.path));
        let count = plink::count_variants(&text, &bim)?;
        let ((mut file, is_sample_major), mut variants) = (self.open(count)?, plink::variants(&text, &bim, true));
        if is_sample_major {
            let mut bytes = vec![0; count.div_ceil(4)];
            let row = |_| {
                file.read_exact(&mut bytes).map(|()| codes::from_bed(&bytes)).map_err(|error| place.unreadable(error))
            };
            let (variants, rows) =
                (variants.collect::<Result<_, _>>()?, (0..self.samples).map(row).collect::<Result<_, _>>()?);
            return Matrix { variants, rows, ..Matrix::default() }.pass(wants, sink);
        }
        let (width, step, mut bytes, mut usual) =
            (self.samples.div_ceil(4), super::batch_size(self.samples), Vec::new(), None);
        for first in (0..count).step_by(step) {
            bytes.resize(width * step.min(count - first), 0);
            let parse = || variants.by_ref().take(step).collect::<Result<Vec<Variant>, _>>();
            let (batch, read) = rayon::join(parse, || file.read_exact(&mut bytes));
            let batch = batch?;
            read.map_err(|error| place.unreadable(error))?;
            // A .fam that has lost a line or three may still fit the file's size, but then real calls show as padding.
            let padding =
                |row: &[u8]| row[width - 1].checked_shr(2 * (self.samples - 4 * (width - 1)) as u32).unwrap_or(0);
            if bytes.chunks(width).map(padding).any(|padding| padding != *usual.get_or_insert(padding)) {
                let problem = format!(
                    "holds calls for more than the {} samples in the .fam, so they do not belong together",
                    self.samples
                );
                return Err(place.error(problem));
            }
            let record = |(offset, (variant, row)): (usize, (Variant, &[u8]))| {
                let content = if wants(first + offset, &variant) {
                    Content::Calls(codes::from_bed(row), 0)
                } else {
                    Content::NotWanted
                };
                Record { variant, content }
            };
            sink(batch.into_par_iter().zip(bytes.par_chunks(width)).enumerate().map(record).collect())?;
        }
        Ok(())
    }
}
