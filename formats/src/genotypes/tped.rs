//! PLINK 1's .tped, which has a line for each variant, and its .tfam.

use std::path::{Path, PathBuf};

use shared::study::Variant;

use super::{
    alleles::Alleles,
    batches, codes, ped_calls,
    plink::{self, sibling},
    reader::{Content, GenotypeFile, Reader, Record, Sink, Wants},
};
use crate::{
    error::{Error, Problem},
    lines::{self, Lines, string},
};

/// The fast path codes this many calls at a time.
const RUN: usize = 64;

struct Tped {
    path: PathBuf,
    samples: usize,
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let tped = sibling(prefix, "tped");
    let tfam = sibling(prefix, "tfam");
    let sample_list = plink::read_fam(&tfam)?;
    let reader = Tped { path: tped.clone(), samples: sample_list.samples.len() };
    Ok(GenotypeFile { sample_list, files: vec![("tped", tped), ("tfam", tfam)], reader: Box::new(reader) })
}

impl Reader for Tped {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        batches::pass_lines(&mut Lines::open(&self.path)?, sink, |index, line| {
            let mut record = self.record(line)?;
            if !wants(index, &record.variant) {
                record.content = Content::NotWanted;
            }
            Ok(record)
        })
    }
}

impl Tped {
    fn record(&self, line: &[u8]) -> Result<Record, Problem> {
        let ([chromosome, id, _centimorgans, position], text) =
            lines::fields(line).ok_or("lacks the four fields that describe a variant")?;
        let variant = Variant {
            id: string(id),
            chromosome: string(chromosome),
            position: plink::position(&string(position))?,
            alleles: Default::default(),
            levels: None,
        };
        let mut alleles = Alleles::default();
        let codes = if ped_calls::has_fixed_width(text, self.samples) {
            fixed_width_codes(text, self.samples, &mut alleles)
        } else {
            general_codes(text, self.samples, &mut alleles)?
        };
        alleles.check_no_call_marks()?;
        Ok(alleles.record(variant, codes::pack(&codes), self.samples))
    }
}

fn general_codes(text: &[u8], samples: usize, alleles: &mut Alleles) -> Result<Vec<u8>, Problem> {
    let mut codes = vec![0; samples];
    ped_calls::for_each_call(text, samples, "the .tfam", |sample, a, b| codes[sample] = alleles.code_or_learn(a, b))?;
    Ok(codes)
}

/// Once both alleles have been seen, a whole run of calls is coded without a branch. A run that has anything else is
/// coded again call by call, and so is the line's last call, which has no blank after it.
fn fixed_width_codes(text: &[u8], samples: usize, alleles: &mut Alleles) -> Vec<u8> {
    let mut codes = vec![0; samples];
    for (text, codes) in text.chunks(4 * RUN).zip(codes.chunks_mut(RUN)) {
        let (calls, _last_call) = text.as_chunks::<4>();
        let done = if alleles.code_letters(calls, codes) { calls.len() } else { 0 };
        for (code, call) in codes[done..].iter_mut().zip(text[4 * done..].chunks(4)) {
            *code = alleles.code_or_learn(&call[..1], &call[2..3]);
        }
    }
    codes
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_fast_path_agrees_with_the_general_one(
            mut calls in vec(select(vec!["A A", "A G", "G\tA", "G G", "0 0"]), 1..400),
            odd_index in 0..400usize,
            odd_call in select(vec!["A 0", ". .", "T G", "AT A", "G G"]),
        ) {
            if let Some(call) = calls.get_mut(odd_index) {
                *call = odd_call;
            }
            let samples = calls.len();
            let text = calls.join(" ");
            let reader = Tped { path: PathBuf::new(), samples };
            let found = reader.record(format!("1 rs1 0 1 {text}").as_bytes()).unwrap();

            // Records are compared, and not codes, because a variant with a third allele is left out.
            let mut alleles = Alleles::default();
            let codes = general_codes(text.as_bytes(), samples, &mut alleles).unwrap();
            let expected = alleles.record(found.variant.clone(), codes::pack(&codes), samples);
            prop_assert_eq!(found, expected);
        }
    }
}
