//! The .bed: three magic bytes, and then each variant's calls at two bits a sample, the first sample lowest.
//! The codes are 00 for two of the first allele, 01 for missing, 10 for one, and 11 for none.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use shared::{bits, study::Input};

use crate::{
    error::{Error, Place},
    text,
};

const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];

pub struct Bed {
    path: PathBuf,
    file: File,
    hasher: blake3::Hasher,
    samples: usize,
    /// The wanted samples' low bits in a row, and then their high bits, each run padded to whole words.
    columns: Vec<u32>,
    /// What the first variant has in the bits after the last sample.
    padding: Option<u8>,
}

impl Bed {
    /// Checks the file against its numbers of samples and variants. `wanted` are the samples to read, in order.
    pub fn open(path: &Path, samples: usize, variants: usize, wanted: &[u32]) -> Result<Self, Error> {
        let place = Place::file(path);
        let mut file = File::open(path).map_err(|error| place.unreadable(error))?;
        let found = file.metadata().map_err(|error| place.unreadable(error))?.len();
        let mut magic = MAGIC;
        if found >= MAGIC.len() as u64 {
            file.read_exact(&mut magic).map_err(|error| place.unreadable(error))?;
        }
        let expected = MAGIC.len() as u64 + variants as u64 * samples.div_ceil(4) as u64;
        if magic[..2] != MAGIC[..2] || magic[2] > 1 {
            return Err(place.error("does not start as a PLINK 1 binary genotype file does"));
        } else if magic != MAGIC {
            return Err(place.error("is in the old sample-major layout; rewrite it with plink --make-bed"));
        } else if found != expected {
            let cause = if found < expected { "it is truncated, or does not" } else { "it does not" };
            let problem = format!(
                "has {found} bytes, but {variants} variants and {samples} samples need {expected}: {cause} belong with this .bim and .fam"
            );
            return Err(place.error(problem));
        }
        let plane = |bit: u32| {
            (0..64 * bits::words(wanted.len())).map(move |k| wanted.get(k).map_or(u32::MAX, |sample| 2 * sample + bit))
        };
        let mut hasher = blake3::Hasher::new();
        hasher.update(&magic);
        Ok(Self {
            path: path.into(),
            file,
            hasher,
            samples,
            columns: plane(0).chain(plane(1)).collect(),
            padding: None,
        })
    }

    /// Reads one variant for each of `wanted`, and returns the wanted ones' bit planes as a chunk holds them, in
    /// groups of variants.
    pub fn read(&mut self, wanted: &[bool]) -> Result<Vec<Vec<u64>>, Error> {
        let (width, place) = (self.samples.div_ceil(4), Place::file(&self.path));
        let mut bytes = vec![0; width * wanted.len()];
        self.file.read_exact(&mut bytes).map_err(|error| place.unreadable(error))?;
        // A .fam that has lost a line or three may still fit the file's size, but then real calls show as padding.
        let padding = |row: &[u8]| row[width - 1].checked_shr(2 * (self.samples - 4 * (width - 1)) as u32).unwrap_or(0);
        if bytes.chunks(width).map(padding).any(|padding| padding != *self.padding.get_or_insert(padding)) {
            return Err(place.error(format!(
                "holds calls for more than the {} samples in the .fam, so they do not belong together",
                self.samples
            )));
        }
        let rows: Vec<&[u8]> =
            bytes.chunks(width).zip(wanted).filter(|(_, wanted)| **wanted).map(|(row, _)| row).collect();
        let (hasher, columns) = (&mut self.hasher, &self.columns);
        Ok(rayon::join(|| hasher.update(&bytes), || rows.par_chunks(64).map(|rows| recode(rows, columns)).collect()).1)
    }

    pub fn finish(self) -> Input {
        text::input("bed", &self.path, self.hasher.finalize())
    }
}

fn recode(rows: &[&[u8]], columns: &[u32]) -> Vec<u64> {
    let to_words = |row: &&[u8]| {
        let (whole, rest) = row.as_chunks::<8>();
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).chain([last]).collect()
    };
    let rows: Vec<Vec<u64>> = rows.iter().map(to_words).collect();
    let mut planes = bits::gather(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>(), columns);
    let words = columns.len() / 128;
    let padding = bits::set_of(64 * words, |sample| columns[sample] == u32::MAX);
    for variant in planes.chunks_exact_mut(2 * words) {
        let (low, high) = variant.split_at_mut(words);
        for ((low, high), padding) in low.iter_mut().zip(high).zip(&padding) {
            (*low, *high) = ((*low ^ *high) | padding, !*high | padding);
        }
    }
    planes
}
