//! Genotype files. Each format has a reader, and every reader gives the same records.

mod alleles;
mod bcf;
mod bed;
mod bgen;
mod bytes;
mod codes;
mod matrix;
mod ped;
mod pgen;
mod plink;
mod plink2;
mod roster;
mod sample_file;
mod text_table;
mod vcf;

use std::path::{Path, PathBuf};

pub use codes::{Packed, code_of};
use rayon::prelude::*;
pub use roster::Roster;
use shared::study::Variant;

use crate::{
    error::{Error, Place},
    lines::{Line, Lines},
};

/// About this much of a genotype file is in memory at a time.
const BATCH_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bed,
    Pgen,
    /// Or BCF.
    Vcf,
    Bgen,
    Ped,
    Tped,
    /// One row for each sample: PLINK's .raw, or the text of MDR and GAMETES.
    Table,
}

/// The genotypes as the user names them. `{chr}` in the path stands for each chromosome.
#[derive(Clone, Debug)]
pub struct Source {
    pub format: Format,
    /// A file, or the common prefix of several.
    pub path: PathBuf,
    /// The .sample file of a .bgen.
    pub samples: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// With the number that were made missing: uncertain dosages, half calls, and calls of more than two alleles.
    Calls(Packed, u32),
    Multiallelic,
    NotWanted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub variant: Variant,
    pub content: Content,
}

/// What is wrong with part of a file. Whoever reads the file knows where.
type Problem = String;

impl Record {
    /// Decodes the calls only if they are needed.
    fn new(
        variant: Variant,
        is_wanted: bool,
        alleles: usize,
        decode: impl FnOnce() -> Result<(Packed, u32), Problem>,
    ) -> Result<Self, Problem> {
        let content = match (is_wanted, alleles) {
            (false, _) => Content::NotWanted,
            (_, 3..) => Content::Multiallelic,
            _ => decode().map(|(calls, doubtful)| Content::Calls(calls, doubtful))?,
        };
        Ok(Self { variant, content })
    }
}

/// Whether a variant's calls are needed, given its number in the file.
pub type Wants<'a> = dyn Fn(usize, &Variant) -> bool + Sync + 'a;
pub type Sink<'a> = dyn FnMut(Vec<Record>) -> Result<(), Error> + Send + 'a;

pub trait Reader: Send + Sync {
    /// Goes through every variant, and hands them over in order, some at a time.
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error>;
}

pub struct GenotypeFile {
    pub roster: Roster,
    /// Each file with its role, that of the variants first.
    pub files: Vec<(&'static str, PathBuf)>,
    pub reader: Box<dyn Reader>,
}

impl Format {
    /// The option that names it, and the extensions of its files where that option takes their common prefix.
    fn naming(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Bed => ("bfile", &["bed", "bim", "fam"]),
            Self::Pgen => ("pfile", &["pgen", "pvar", "psam"]),
            Self::Vcf => ("vcf", &[]),
            Self::Bgen => ("bgen", &[]),
            Self::Ped => ("file", &["ped", "map"]),
            Self::Tped => ("tfile", &["tped", "tfam"]),
            Self::Table => ("table", &[]),
        }
    }

    pub fn option(self) -> &'static str {
        self.naming().0
    }
}

impl Source {
    /// The file that holds the calls.
    pub fn main_file(&self) -> PathBuf {
        self.format.naming().1.first().map_or(self.path.clone(), |extension| sibling(&self.path, extension))
    }

    pub fn open(&self) -> Result<GenotypeFile, Error> {
        let (option, extensions) = self.format.naming();
        if !self.main_file().exists()
            && self.path.extension().is_some_and(|own| extensions.iter().any(|known| own == *known))
        {
            let problem =
                format!("--{option} takes the files' common prefix, here {}", self.path.with_extension("").display());
            return Err(Place::file(&self.path).error(problem));
        }
        match self.format {
            Format::Bed => bed::open(&self.path),
            Format::Pgen => pgen::open(&self.path),
            Format::Vcf => vcf::open(&self.path),
            Format::Bgen => bgen::open(&self.path, self.samples.as_deref()),
            Format::Ped => ped::open(&self.path),
            Format::Tped => ped::open_transposed(&self.path),
            Format::Table => text_table::open(&self.path),
        }
    }
}

fn sibling(prefix: &Path, extension: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(format!(".{extension}"));
    path.into()
}

/// How many variants make a batch: enough for every thread, and otherwise [`BATCH_BYTES`].
fn batch_size(samples: usize) -> usize {
    (BATCH_BYTES / (samples.div_ceil(4) + size_of::<Record>())).max(64 * rayon::current_num_threads().min(16))
}

/// Maps items on all threads. The error is that of the first to fail, however the threads run.
fn in_order<T: Send, U: Send>(
    items: impl IndexedParallelIterator<Item = T>,
    map: impl Fn(T) -> Result<U, Error> + Sync + Send,
) -> Result<Vec<U>, Error> {
    items.map(map).collect::<Vec<_>>().into_iter().collect()
}

/// A pass over a file that has a line for each variant. `parse` takes the variant's number and its line.
fn pass_lines(
    lines: &mut Lines,
    sink: &mut Sink,
    parse: impl Fn(usize, &[u8]) -> Result<Record, Problem> + Sync,
) -> Result<(), Error> {
    let (place, mut first) = (lines.place.clone(), 0);
    lines.blocks(|block| {
        let record = |(offset, &(number, line)): (usize, &Line)| {
            parse(first + offset, line).map_err(|problem| place.line(number).error(problem))
        };
        let records = in_order(block.par_iter().enumerate(), record)?;
        first += records.len();
        sink(records)
    })
}

/// A pass over a binary file. `next` reads a variant's bytes, or gives `None` at the end, and `parse` decodes them.
fn pass_records(
    place: &Place,
    sink: &mut Sink,
    mut next: impl FnMut() -> std::io::Result<Option<Vec<u8>>> + Send,
    parse: impl Fn(usize, &[u8]) -> Result<Record, Problem> + Sync,
) -> Result<(), Error> {
    let mut read = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while (bytes < 2 * BATCH_BYTES || batch.len() < 64 && bytes < BATCH_BYTES << 7)
            && let Some(record) = next().map_err(|error| place.unreadable(error))?
        {
            bytes += record.len() + size_of::<Record>();
            batch.push(record);
        }
        Ok(batch)
    };
    let (mut batch, mut first) = (read()?, 0);
    while !batch.is_empty() {
        let record = |(offset, bytes): (usize, &Vec<u8>)| {
            parse(first + offset, bytes).map_err(|problem| at_variant(place, first + offset, &problem))
        };
        let (passed, following) = rayon::join(|| sink(in_order(batch.par_iter().enumerate(), record)?), &mut read);
        first += batch.len();
        batch = passed.and(following)?;
    }
    Ok(())
}

fn at_variant(place: &Place, index: usize, problem: &str) -> Error {
    place.error(format!("variant {} {problem}", index + 1))
}
