//! A study's genotype files, which may be split by chromosome, read as one sequence of variants.
//!
//! A variant's *row* is its index in that sequence.

mod batch;
mod by_chromosome;
mod replay;

use std::{
    collections::HashMap,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use rayon::prelude::*;
use shared::{
    cautions::Cautions,
    stage::Stage,
    study::{InputFile, SampleId, Variant},
};

use self::replay::Replay;
use crate::{
    arrays::Arrays,
    error::{Error, Location, quoted},
    genotypes::{GenotypeFile, SampleList, Source},
    limits::MAX_VARIANTS,
    path_pattern,
    selection::Selection,
    text, unpack,
};

pub use batch::Batch;

#[derive(Default)]
pub struct Fileset {
    members: Vec<Member>,
    /// Every file, including those that list the samples and the variants.
    inputs: Vec<OpenedFile>,
    /// The record of the genotypes, where they are arrays and not files.
    arrays: Option<InputFile>,
    digests: OnceLock<Vec<InputFile>>,
}

/// The genotypes of one chromosome, or of all if they are not split.
struct Member {
    file: GenotypeFile,
    /// This is known after the first pass.
    variant_count: OnceLock<usize>,
}

struct OpenedFile {
    /// For example `bed`, or `bed:7` for the file of chromosome 7.
    role: String,
    path: PathBuf,
    stamp_when_opened: Option<Stamp>,
}

/// Enough to tell that a file has changed.
#[derive(PartialEq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
}

impl Fileset {
    /// Also returns the cautions that the files raise.
    pub fn of_files(source: &Source, selection: &Selection) -> Result<(Self, Cautions), Error> {
        let mut fileset = Self::default();
        let mut cautions = Cautions::default();
        let rounding = selection.options.rounding();
        if path_pattern::is_pattern(&source.path) {
            for chromosome in by_chromosome::expand(source, selection, &mut cautions)? {
                fileset.add(chromosome.source.open(rounding)?, Some(&chromosome.label));
            }
        } else {
            fileset.add(source.open(rounding)?, None);
        }
        Ok((fileset, cautions))
    }

    pub fn of_arrays(arrays: &Arc<Arrays>) -> Result<Self, Error> {
        let mut fileset = Self { arrays: Some(arrays.genotypes_record()), ..Self::default() };
        fileset.add(arrays.open()?, None);
        Ok(fileset)
    }

    /// The same files, whose first pass is kept in memory for the later ones.
    pub fn retaining(self) -> Self {
        let retain = |Member { file, variant_count }| Member {
            file: GenotypeFile { reader: Box::new(Replay::new(file.reader)), ..file },
            variant_count,
        };
        Self { members: self.members.into_iter().map(retain).collect(), ..self }
    }

    fn add(&mut self, file: GenotypeFile, chromosome: Option<&str>) {
        for (role, path) in &file.files {
            let role = match chromosome {
                Some(chromosome) => format!("{role}:{chromosome}"),
                None => role.to_string(),
            };
            self.inputs.push(OpenedFile { role, path: path.clone(), stamp_when_opened: stamp(path) });
        }
        self.members.push(Member { file, variant_count: OnceLock::new() });
    }

    /// The first file's samples. The other files may have them in another order.
    pub fn sample_list(&self) -> &SampleList {
        &self.members[0].file.sample_list
    }

    /// The first file that lists variants.
    pub fn variants_location(&self) -> Location {
        self.members[0].variants_location()
    }

    pub fn digests(&self) -> Result<Vec<InputFile>, Error> {
        if let Some(digests) = self.digests.get() {
            return Ok(digests.clone());
        }
        let input = |OpenedFile { role, path, .. }: &OpenedFile| {
            let digest = digest(path).map_err(|error| Location::file(path).unreadable(error))?;
            Ok(text::input(role, path, digest))
        };
        let mut digests: Vec<InputFile> = self.inputs.par_iter().map(input).collect::<Result<_, _>>()?;
        digests.extend(self.arrays.clone());
        Ok(self.digests.get_or_init(|| digests).clone())
    }

    /// Gives `sink` the variants in batches. Only those that `wants` accepts have calls, which are of the given samples
    /// in the given order. After the first pass, a file is skipped unless `needs_rows` accepts the range of its rows.
    pub fn pass(
        &self,
        samples: &[u32],
        needs_rows: impl Fn(Range<usize>) -> bool,
        wants: impl Fn(usize, &Variant) -> bool + Sync,
        mut sink: impl FnMut(Batch) + Send,
    ) -> Result<(), Error> {
        let stage = Stage::begin("reading the variants");
        let mut sink = |batch: Batch| {
            stage.advance(batch.records.len());
            sink(batch);
        };
        let mut first_row = 0;
        for member in &self.members {
            if let Some(&count) = member.variant_count.get()
                && !needs_rows(first_row..first_row + count)
            {
                first_row += count;
                continue;
            }
            let samples = self.indices_in(&member.file.sample_list, samples)?;
            first_row += member.pass(first_row, &samples, &wants, &mut sink)?;
        }
        match self.inputs.iter().find(|input| stamp(&input.path) != input.stamp_when_opened) {
            Some(changed) => Err(Location::file(&changed.path).error("changed while it was being read")),
            None => Ok(()),
        }
    }

    /// Turns indices into the first file's samples into indices into another file's.
    fn indices_in(&self, other: &SampleList, samples: &[u32]) -> Result<Vec<u32>, Error> {
        let first = self.sample_list();
        if other.samples == first.samples {
            return Ok(samples.to_vec());
        }
        let index_of: HashMap<&SampleId, u32> = other.samples.iter().zip(0..).collect();
        let mut indices = Vec::with_capacity(samples.len());
        for &sample in samples {
            let id = &first.samples[sample as usize];
            let Some(&index) = index_of.get(id) else {
                return Err(other.location.error(format!(
                    "lacks the sample {} of {}; leave out such samples with --keep or --remove",
                    quoted(&id.individual),
                    first.location
                )));
            };
            indices.push(index);
        }
        Ok(indices)
    }
}

impl Member {
    fn variants_location(&self) -> Location {
        match self.file.files.first() {
            Some((_role, path)) => Location::file(path),
            None => Location::arrays(),
        }
    }

    /// Returns the number of variants.
    fn pass(
        &self,
        first_row: usize,
        samples: &[u32],
        wants: impl Fn(usize, &Variant) -> bool + Sync,
        mut sink: impl FnMut(Batch) + Send,
    ) -> Result<usize, Error> {
        let source_bits = batch::source_bits(samples);
        let mut next_row = first_row;
        // The sink works on one thread, so each batch is held back, and goes to it while the next is rearranged.
        let mut pending = None;
        self.file.reader.pass(&|index, variant| wants(first_row + index, variant), &mut |records| {
            let deliver = || {
                if let Some(batch) = pending.take() {
                    sink(batch);
                }
            };
            let ((), batch) = rayon::join(deliver, || Batch::new(next_row, records, &source_bits));
            next_row += batch.records.len();
            pending = Some(batch);
            if next_row > MAX_VARIANTS {
                return Err(self.variants_location().error(format!("is past the limit of {MAX_VARIANTS} variants")));
            }
            Ok(())
        })?;
        if let Some(batch) = pending {
            sink(batch);
        }
        let count = next_row - first_row;
        if *self.variant_count.get_or_init(|| count) == 0 {
            return Err(self.variants_location().error("lists no variants"));
        }
        Ok(count)
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some(Stamp { size: metadata.len(), modified: metadata.modified().ok()? })
}

fn digest(path: &Path) -> io::Result<blake3::Hash> {
    let file = unpack::open_file(path)?;
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}
