//! A cohort that a program holds in memory. It goes through the same checks as one that is read from files.

use std::{fmt, sync::Arc};

use shared::study::{InputFile, Variant};

use crate::{
    error::{Error, Location, quoted},
    genotypes::{GenotypeFile, Matrix, SampleList, UNKNOWN, codes},
    limits::MAX_VARIANTS,
    table::Table,
};

/// Genotypes in memory, at two bits a call, with any columns of phenotypes and covariates.
///
/// The columns take the place of the `--pheno` table, so the options name them as they would its columns. Samples and
/// variants are named by their numbers, from 1, unless they are given names.
pub struct Arrays {
    matrix: Arc<Matrix>,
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
    pub fn new(samples: impl IntoIterator<Item = impl AsRef<[i8]>>) -> Result<Self, Error> {
        let mut matrix = Matrix::default();
        let mut variants = None;
        for (number, calls) in (1..).zip(samples) {
            let calls = calls.as_ref();
            let expected = *variants.get_or_insert(calls.len());
            check_length(&format!("sample {number}"), calls.len(), expected, "variants")?;
            if let Some(index) = calls.iter().position(|call| !(-1..=2).contains(call)) {
                return Err(Location::arrays().line(number).error(format!(
                    "variant {} has the call {}, and a call must be 0, 1 or 2, or -1 where it is missing",
                    index + 1,
                    calls[index]
                )));
            }
            let codes: Vec<u8> = calls.iter().map(|&call| u8::try_from(call).unwrap_or(codes::MISSING)).collect();
            matrix.rows.push(codes::pack(&codes).packed);
        }
        let variants = variants.unwrap_or(0);
        if variants > MAX_VARIANTS {
            return Err(Location::arrays().error(format!("is past the limit of {MAX_VARIANTS} variants")));
        }
        let numbered =
            |number: usize| Variant { id: number.to_string().into(), chromosome: UNKNOWN.into(), ..Variant::default() };
        matrix.variants = (1..=variants).map(numbered).collect();
        let sample_ids = (1..=matrix.rows.len()).map(|number| number.to_string()).collect();
        Ok(Self { matrix: Arc::new(matrix), sample_ids, columns: Vec::new() })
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
    pub fn with_variants(mut self, variants: Vec<Variant>) -> Result<Self, Error> {
        check_length("the list of variants", variants.len(), self.matrix.variants.len(), "variants")?;
        Arc::get_mut(&mut self.matrix).expect("arrays are shared only once they are an input").variants = variants;
        Ok(self)
    }

    pub(crate) fn has_columns(&self) -> bool {
        !self.columns.is_empty()
    }

    pub(crate) fn open(&self) -> Result<GenotypeFile, Error> {
        let mut sample_list = SampleList::new(Location::arrays());
        for (number, id) in (1..).zip(&self.sample_ids) {
            sample_list.add(number, [UNKNOWN, id], [UNKNOWN; 2], None)?;
        }
        Ok(GenotypeFile {
            sample_list: sample_list.finish()?,
            files: Vec::new(),
            reader: Box::new(self.matrix.clone()),
        })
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
            for Variant { id, chromosome, position, alleles: [counted, other], .. } in &self.matrix.variants {
                hash_texts(digest, [id.as_str(), chromosome, &position.to_string(), counted, other]);
            }
            for row in &self.matrix.rows {
                digest.update(bytemuck::cast_slice(row));
            }
        })
    }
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
        write!(formatter, "Arrays({} samples, {} variants)", self.sample_ids.len(), self.matrix.variants.len())
    }
}
