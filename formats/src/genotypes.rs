//! Genotype files. Each format has a reader, and every reader gives the same records.

mod bed;
mod plink;
mod roster;

use std::path::{Path, PathBuf};

pub use roster::Roster;
use shared::study::Variant;

use crate::error::{Error, Place};

/// About this much of a genotype file is in memory at a time.
const BATCH_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bed,
}

/// The genotypes as the user names them. `{chr}` in the path stands for each chromosome.
#[derive(Clone, Debug)]
pub struct Source {
    pub format: Format,
    /// A file, or the common prefix of several.
    pub path: PathBuf,
}

/// One variant's calls in the file's order of samples: 32 codes to a word, the first lowest. The bits after the last
/// sample may be anything.
pub type Packed = Vec<u64>;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Calls(Packed),
    NotWanted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub variant: Variant,
    pub content: Content,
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

/// Takes bytes that hold four codes each.
fn packed(bytes: &[u8]) -> Packed {
    let (whole, rest) = bytes.as_chunks::<8>();
    let last = (!rest.is_empty()).then(|| rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    whole.iter().map(|&bytes| u64::from_le_bytes(bytes)).chain(last).collect()
}

/// The low bit of each code in a word.
pub const LOW_BITS: u64 = u64::MAX / 3;
