//! A cohort that a program holds in memory. It goes through the same checks as one that is read from files.

mod calls;

use std::{fmt, sync::Arc};

use rayon::prelude::*;
use shared::study::{InputFile, Variant};

pub use self::calls::Call;
use self::calls::{BadCall, PackedVariants};
use crate::{
    error::{Error, Location, quoted},
    genotypes::{
        GenotypeFile, Reader, Record, SampleList, Sink, UNKNOWN, Wants, batches,
        codes::{self, HardCalls},
    },
    limits::MAX_VARIANTS,
    table::Table,
};

/// Genotypes in memory, at two bits a call, with any columns of phenotypes and covariates.
///
/// The columns take the place of the `--pheno` table, so the options name them as they would its columns. Samples and
/// variants are named by their numbers, from 1, unless they are given names.
pub struct Arrays {
    variants: Vec<Variant>,
    calls: PackedVariants,
    sample_ids: Vec<String>,
    columns: Vec<(String, Vec<String>)>,
}

/// Refuses a list that has not one item for each sample or for each variant.
fn check_length(what: &str, length: usize, expected: usize, items: &str) -> Result<(), Error> {
    if length == expected {
        return Ok(());
    }
    Err(Location::arrays().error(format!("{what} has {length} values, and the genotypes have {expected} {items}")))
}

impl Arrays {
    /// Takes each sample's calls in turn. A call is the number of copies of an allele, or -1 where it is missing.
    pub fn new(samples: &[impl AsRef<[i8]>]) -> Result<Self, Error> {
        let rows: Vec<&[i8]> = samples.iter().map(AsRef::as_ref).collect();
        let mut arrays = Self::of_samples(rows.len());
        arrays.add_rows(&rows)?;
        Ok(arrays)
    }

    /// So many samples, with as yet no variants.
    pub fn of_samples(samples: usize) -> Self {
        let sample_ids = (1..=samples).map(|number| number.to_string()).collect();
        Self { variants: Vec::new(), calls: PackedVariants::default(), sample_ids, columns: Vec::new() }
    }

    /// Adds some variants, from a slice of calls for each sample.
    pub fn add_rows<T: Call>(&mut self, rows: &[&[T]]) -> Result<(), Error> {
        check_length("a variant", rows.len(), self.sample_ids.len(), "samples")?;
        for (number, row) in (1..).zip(rows) {
            check_length(&format!("sample {number}"), row.len(), rows[0].len(), "variants")?;
        }
        self.add(calls::pack_rows(rows))
    }

    /// Adds some variants, from a slice of calls for each of them.
    pub fn add_columns<T: Call>(&mut self, columns: &[&[T]]) -> Result<(), Error> {
        for column in columns {
            check_length("a variant", column.len(), self.sample_ids.len(), "samples")?;
        }
        self.add(calls::pack_columns(columns))
    }

    fn add(&mut self, packed: Result<PackedVariants, BadCall>) -> Result<(), Error> {
        self.calls.append(packed.map_err(|call| call.error(self.variants.len()))?);
        if self.calls.variants.len() > MAX_VARIANTS {
            return Err(Location::arrays().error(format!("is past the limit of {MAX_VARIANTS} variants")));
        }
        for number in self.variants.len() + 1..=self.calls.variants.len() {
            self.variants.push(Variant {
                id: number.to_string().into(),
                chromosome: UNKNOWN.into(),
                ..Variant::default()
            });
        }
        Ok(())
    }

    /// Adds a column that has a value for each sample. Each value means what its text would in a table of phenotypes,
    /// so `NaN`, `NA` and an empty string are missing.
    pub fn with_column(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Result<Self, Error> {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        check_length(&format!("the column {}", quoted(name)), values.len(), self.sample_ids.len(), "samples")?;
        self.columns.push((name.into(), values));
        Ok(self)
    }

    /// Names the samples, so that they can be matched with files.
    pub fn with_sample_ids(self, ids: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        let sample_ids: Vec<String> = ids.into_iter().map(Into::into).collect();
        check_length("the list of IDs", sample_ids.len(), self.sample_ids.len(), "samples")?;
        Ok(Self { sample_ids, ..self })
    }

    /// Gives the variants their IDs, positions and alleles.
    pub fn with_variants(self, variants: Vec<Variant>) -> Result<Self, Error> {
        check_length("the list of variants", variants.len(), self.variants.len(), "variants")?;
        Ok(Self { variants, ..self })
    }

    pub(crate) fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub(crate) fn open(self: &Arc<Self>) -> Result<GenotypeFile, Error> {
        let has_two = |packed: &Vec<u64>| codes::counts(packed, self.sample_ids.len())[2] > 0;
        if self.calls.has_minus_one && !self.calls.variants.iter().any(has_two) {
            return Err(Location::arrays().error(
                "has the calls -1, 0 and 1 but no 2, so -1 may be a genotype; if it is, add 1 to every call, and if it \
                 is a missing call, give NaN in its place",
            ));
        }
        let mut sample_list = SampleList::new(Location::arrays());
        for (number, id) in (1..).zip(&self.sample_ids) {
            sample_list.add(number, [UNKNOWN, id], [UNKNOWN; 2], None)?;
        }
        Ok(GenotypeFile { sample_list: sample_list.finish()?, files: Vec::new(), reader: Box::new(self.clone()) })
    }

    /// The columns as a table, with a record of their contents.
    pub(crate) fn table(&self) -> (Table, InputFile) {
        let record = record("pheno", |digest| {
            for (name, values) in &self.columns {
                hash_texts(digest, [name].into_iter().chain(values));
            }
        });
        (Table::of_columns(Location::arrays(), &self.sample_ids, &self.columns), record)
    }

    /// A record of the genotypes' contents, by which a stored run knows them again.
    pub(crate) fn genotypes_record(&self) -> InputFile {
        record("arrays", |digest| {
            hash_texts(digest, &self.sample_ids);
            for Variant { id, chromosome, position, alleles: [counted, other], .. } in &self.variants {
                hash_texts(digest, [id.as_str(), chromosome, &position.to_string(), counted, other]);
            }
            let samples = self.sample_ids.len();
            let hashes: Vec<blake3::Hash> =
                self.calls.variants.par_chunks(256).map(|variants| hash_calls(variants, samples)).collect();
            for hash in hashes {
                digest.update(hash.as_bytes());
            }
        })
    }
}

impl Reader for Arrays {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let record = |index: usize| {
            let variant = &self.variants[index];
            let calls = || Ok(HardCalls::from(self.calls.variants[index].clone()));
            Record::new(variant.clone(), wants(index, variant), 2, calls).expect("the calls have been checked")
        };
        let batch_size = batches::batch_size(self.sample_ids.len());
        for first in (0..self.variants.len()).step_by(batch_size) {
            sink((first..self.variants.len().min(first + batch_size)).into_par_iter().map(record).collect())?;
        }
        Ok(())
    }
}

/// The bits after each variant's last call may be anything, and so are left out.
fn hash_calls(variants: &[Vec<u64>], samples: usize) -> blake3::Hash {
    let mut words = Vec::new();
    for packed in variants {
        let (whole, rest) = packed.split_at(samples / 32);
        words.extend_from_slice(whole);
        words.extend(rest.first().map(|word| word % (1 << (2 * (samples % 32)))));
    }
    blake3::hash(bytemuck::cast_slice(&words))
}

fn record(role: &str, fill: impl FnOnce(&mut blake3::Hasher)) -> InputFile {
    let mut digest = blake3::Hasher::new();
    fill(&mut digest);
    InputFile {
        role: role.into(),
        path: Location::arrays().to_string().into(),
        digest: digest.finalize().to_hex().to_string(),
    }
}

fn hash_texts(digest: &mut blake3::Hasher, texts: impl IntoIterator<Item = impl AsRef<str>>) {
    for text in texts {
        // No text holds the byte 0xff, so that marks where each one ends.
        digest.update(text.as_ref().as_bytes()).update(&[0xff]);
    }
}

/// It shows no sample's data.
impl fmt::Debug for Arrays {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Arrays({} samples, {} variants)", self.sample_ids.len(), self.variants.len())
    }
}
