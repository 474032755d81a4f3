//! PLINK 1's text formats: the .ped, with a line for each sample, and the .tped, with a line for each variant.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use shared::study::Variant;

use super::{
    Content, GenotypeFile, Problem, Reader, Roster, Sink, Wants,
    alleles::{self, Alleles, Row},
    codes,
    matrix::Matrix,
    plink, sibling,
};
use crate::{
    error::{Error, Place},
    lines::{self, Line, Lines, string},
    text,
};

/// Calls that are tried together.
const RUN: usize = 64;

/// Nearly every file has one letter and one blank for each allele.
fn is_plain(text: &[u8], count: usize) -> bool {
    let is_plain = |plain: bool, pair: &[u8; 2]| {
        let (letter, blank) = (u16::from_le_bytes(*pair) & 0xff, u16::from_le_bytes(*pair) >> 8);
        plain & (letter > b' '.into()) & ((blank == b' '.into()) | (blank == b'\t'.into()))
    };
    text.len() + 1 == 4 * count && text.as_chunks().0.iter().fold(true, is_plain)
}

/// One variant's codes. Once both alleles have been met, the rest of a plain line goes without a branch.
fn transposed_codes(text: &[u8], samples: usize, quickly: bool) -> Result<(Alleles, Vec<u8>), Problem> {
    let (mut met, mut codes) = (Alleles::default(), vec![0; samples]);
    if !(quickly && is_plain(text, samples)) {
        for_each_call(text, samples, "the .tfam", |k, a, b| codes[k] = met.meet(a, b))?;
        return Ok((met, codes));
    }
    for (text, codes) in text.chunks(4 * RUN).zip(codes.chunks_mut(RUN)) {
        let (whole, last) = text.as_chunks::<4>();
        let done = if met.code_letters(whole, codes) { whole.len() } else { 0 };
        let rest = whole[done..].iter().map(|call| &call[..]).chain([last]);
        codes[done..].iter_mut().zip(rest).for_each(|(code, call)| *code = met.meet(&call[..1], &call[2..3]));
    }
    Ok((met, codes))
}

/// Visits `count` calls, each as two words or, in PLINK's compound form, as one word of two letters.
#[inline(always)]
fn for_each_call<'a>(
    text: &'a [u8],
    count: usize,
    list: &str,
    mut visit: impl FnMut(usize, &'a [u8], &'a [u8]),
) -> Result<(), Problem> {
    if is_plain(text, count) {
        text.chunks(4).enumerate().for_each(|(k, call)| visit(k, &call[..1], &call[2..3]));
        return Ok(());
    }
    let words: Vec<&[u8]> = lines::words(text).collect();
    if words.len() == 2 * count {
        words.chunks(2).enumerate().for_each(|(k, call)| visit(k, call[0], call[1]));
    } else if words.len() == count && words.iter().all(|word| word.len() == 2) {
        words.iter().enumerate().for_each(|(k, call)| visit(k, &call[..1], &call[1..]));
    } else {
        return Err(format!(
            "has {} alleles where {list} needs {}; it is truncated, or they do not belong together",
            words.len(),
            2 * count
        ));
    }
    Ok(())
}

pub fn open(prefix: &Path) -> Result<GenotypeFile, Error> {
    let [ped, map] = ["ped", "map"].map(|extension| sibling(prefix, extension));
    let (listed, map_place, place) = (text::read(&map)?, Place::file(&map), Place::file(&ped));
    let count = plink::count_variants(&listed, &map_place)?;
    let variants = plink::variants(&listed, &map_place, false).collect::<Result<_, _>>()?;
    let (mut matrix, mut roster) = (
        Matrix { variants, alleles: vec![Alleles::default(); count], ..Matrix::default() },
        Roster::new(place.clone()),
    );
    Lines::open(&ped)?.blocks(|block| {
        let block: Vec<Line> = block.iter().copied().filter(|(_, line)| !line.starts_with(b"#")).collect();
        // The first rows bring most alleles, so the rest are seldom left with any.
        let (first, rest) = block.split_at(4usize.saturating_sub(matrix.rows.len()).min(block.len()));
        for lines in first.chunks(1).chain([rest]) {
            let rows = super::in_order(lines.par_iter(), |&(number, line)| {
                let refuse = |problem| place.line(number).error(problem);
                let (sample, calls) = lines::fields::<6>(line)
                    .ok_or_else(|| refuse("lacks the six fields that describe a sample".into()))?;
                let mut row = Row::new(count.min(calls.len()));
                for_each_call(calls, count, "the .map", |k, a, b| row.spell(k, &matrix.alleles[k], a, b))
                    .map_err(refuse)?;
                Ok((number, sample.map(string), row))
            })?;
            let mut settled = Vec::new();
            for (number, [family, individual, father, mother, _, phenotype], row) in rows {
                roster.add(number, [&family, &individual], [&father, &mother], Some(&phenotype))?;
                settled.push(row);
            }
            matrix.add(settled);
        }
        Ok(())
    })?;
    Ok(GenotypeFile { roster: roster.finish()?, files: vec![("map", map), ("ped", ped)], reader: Box::new(matrix) })
}

struct Transposed {
    path: PathBuf,
    samples: usize,
}

pub fn open_transposed(prefix: &Path) -> Result<GenotypeFile, Error> {
    let [path, tfam] = ["tped", "tfam"].map(|extension| sibling(prefix, extension));
    let (roster, files) = (plink::read_fam(&tfam)?, vec![("tped", path.clone()), ("tfam", tfam)]);
    Ok(GenotypeFile { reader: Box::new(Transposed { path, samples: roster.samples.len() }), roster, files })
}

impl Reader for Transposed {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        super::pass_lines(&mut Lines::open(&self.path)?, sink, |index, line| {
            let (fields, calls) = lines::fields::<4>(line).ok_or("lacks the four fields that describe a variant")?;
            let [chromosome, id, _, position] = fields.map(string);
            let variant =
                Variant { id, chromosome, position: plink::position(&position)?, alleles: Default::default() };
            let (met, codes) = transposed_codes(calls, self.samples, true)?;
            let mut record = alleles::record(variant, &met, codes::pack(&codes), self.samples);
            if !wants(index, &record.variant) {
                record.content = Content::NotWanted;
            }
            Ok(record)
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_fast_path_agrees_with_the_plain_one(
            mut calls in vec(select(vec!["A A", "A G", "G\tA", "G G", "0 0"]), 1..400),
            (place, odd) in (0..400usize, select(vec!["A 0", ". .", "T G", "AT A", "G G"])),
        ) {
            calls.get_mut(place).into_iter().for_each(|call| *call = odd);
            let [quick, plain] = [true, false].map(|quickly| {
                let (met, codes) = transposed_codes(calls.join(" ").as_bytes(), calls.len(), quickly).unwrap();
                // A variant with a third allele is left out, whatever its codes.
                alleles::record(Variant::default(), &met, codes::pack(&codes), calls.len())
            });
            prop_assert_eq!(quick, plain);
        }
    }
}
