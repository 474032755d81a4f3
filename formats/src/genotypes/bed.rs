//! The .bed: three magic bytes, and then each variant's calls at two bits a sample, the first sample lowest.
//! The codes are 00 for two of the first allele, 01 for missing, 10 for one, and 11 for none.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shared::study::Variant;

use super::{Content, GenotypeFile, LOW_BITS, Packed, Reader, Record, Sink, Wants, plink, sibling};
use crate::{
    error::{Error, Place},
    text,
};

const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];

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

fn recoded(bytes: &[u8]) -> Packed {
    let mut words = super::packed(bytes);
    words.iter_mut().for_each(|word| *word = (*word ^ *word >> 1) & LOW_BITS | !*word & !LOW_BITS);
    words
}

impl Bed {
    /// Checks the file against its numbers of samples and variants, and leaves it at the first call.
    fn open(&self, variants: usize) -> Result<File, Error> {
        let (place, samples) = (Place::file(&self.path), self.samples);
        let mut file = File::open(&self.path).map_err(|error| place.unreadable(error))?;
        let found = file.metadata().map_err(|error| place.unreadable(error))?.len();
        let mut magic = MAGIC;
        if found >= MAGIC.len() as u64 {
            file.read_exact(&mut magic).map_err(|error| place.unreadable(error))?;
        }
        let expected = MAGIC.len() as u64 + variants as u64 * samples.div_ceil(4) as u64;
        if magic[..2] != MAGIC[..2] || magic[2] > 1 {
            Err(place.error("does not start as a PLINK 1 binary genotype file does"))
        } else if magic != MAGIC {
            Err(place.error("is in the old sample-major layout; rewrite it with plink --make-bed"))
        } else if found != expected {
            let cause = if found < expected { "it is truncated, or does not" } else { "it does not" };
            Err(place.error(format!(
                "has {found} bytes, but {variants} variants and {samples} samples need {expected}: {cause} belong with this .bim and .fam"
            )))
        } else {
            Ok(file)
        }
    }
}

impl Reader for Bed {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let (text, bim, place) = (text::read(&self.bim)?, Place::file(&self.bim), Place::file(&self.path));
        let count = plink::count_variants(&text, &bim)?;
        let (mut file, mut variants) = (self.open(count)?, plink::variants(&text, &bim, true));
        let (width, step, mut bytes, mut usual) =
            (self.samples.div_ceil(4), super::batch_size(self.samples), Vec::new(), None);
        for first in (0..count).step_by(step) {
            let batch: Vec<Variant> = variants.by_ref().take(step).collect::<Result<_, _>>()?;
            bytes.resize(width * batch.len(), 0);
            file.read_exact(&mut bytes).map_err(|error| place.unreadable(error))?;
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
                let content =
                    if wants(first + offset, &variant) { Content::Calls(recoded(row)) } else { Content::NotWanted };
                Record { variant, content }
            };
            sink(batch.into_par_iter().zip(bytes.par_chunks(width)).enumerate().map(record).collect())?;
        }
        Ok(())
    }
}
