//! VCF, versions 4.0 to 4.5, as specified at <https://samtools.github.io/hts-specs/>.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use super::{
    GenotypeFile, Packed, Problem, Reader, Record, Roster, Sink, Wants, bcf,
    codes::{self, DOUBTFUL, MISSING},
    plink2,
    roster::NONE,
};
use crate::{
    error::{Error, Place, quoted},
    lines::{Lines, string},
    unpack,
};

const FIXED_COLUMNS: usize = 9;

/// The fields that calls can come from, best first: the genotype, the dosage, and the genotypes' probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Genotype,
    Dosage,
    Probabilities,
}

impl Field {
    pub fn named(name: &[u8]) -> Option<Self> {
        [(b"GT", Self::Genotype), (b"DS", Self::Dosage), (b"GP", Self::Probabilities)]
            .into_iter()
            .find(|own| own.0 == name)
            .map(|own| own.1)
    }

    /// A call from the field's values: allele numbers, or else reals. A haploid call counts twice.
    pub fn code(self, values: &[Option<f64>]) -> Option<u8> {
        let total = values.iter().flatten().sum::<f64>();
        let is_distribution = (total - 1.0).abs() < 0.05 && values.iter().flatten().all(|&chance| chance >= 0.0);
        match (self, values) {
            _ if values.iter().all(Option::is_none) => Some(MISSING),
            (Self::Genotype, _) if values.iter().flatten().any(|&allele| allele > 1.0) => None,
            (Self::Genotype, [Some(_)]) => Some(2 * total as u8),
            (Self::Genotype, [Some(_), Some(_)]) => Some(total as u8),
            (Self::Genotype, _) => Some(DOUBTFUL),
            (Self::Dosage, &[Some(dosage)]) => codes::checked_hard_call(dosage),
            // Some programs write all zeros for no call.
            (Self::Probabilities, _) if total == 0.0 => Some(MISSING),
            (Self::Probabilities, &[Some(_), Some(one)]) if is_distribution => {
                codes::checked_hard_call(2.0 * one / total)
            }
            (Self::Probabilities, &[Some(_), Some(one), Some(two)]) if is_distribution => {
                codes::checked_hard_call((one + 2.0 * two) / total)
            }
            _ => None,
        }
    }

    pub fn expected(self) -> &'static str {
        match self {
            Self::Genotype => "a genotype of this variant's alleles",
            Self::Dosage => "a dosage from 0 to 2",
            Self::Probabilities => "genotype probabilities that sum to 1",
        }
    }
}

/// The samples that a header's last line names.
pub fn roster(place: &Place, number: u64, line: &[u8]) -> Result<Roster, Error> {
    if !line.starts_with(b"#CHROM\t") {
        return Err(place.line(number).error("is not a VCF's #CHROM line, with tabs between its columns"));
    }
    let mut roster = Roster::new(place.clone());
    for name in line.trim_ascii_end().split(|&byte| byte == b'\t').skip(FIXED_COLUMNS) {
        roster.add(number, [NONE, &string(name)], [NONE; 2], None)?;
    }
    roster.finish()
}

struct Vcf {
    path: PathBuf,
    samples: usize,
}

/// Leaves the lines at the header's last.
fn skip_meta(path: &Path) -> Result<Lines, Error> {
    let mut lines = Lines::open(path)?;
    while lines.peek()?.is_some_and(|(_, line)| line.starts_with(b"##")) {
        lines.skip();
    }
    Ok(lines)
}

pub fn open(path: &Path) -> Result<GenotypeFile, Error> {
    let (place, mut start) = (Place::file(path), Vec::new());
    unpack::open(path)
        .and_then(|file| file.take(3).read_to_end(&mut start))
        .map_err(|error| place.unreadable(error))?;
    if start == b"BCF" {
        return bcf::open(path);
    }
    let mut lines = skip_meta(path)?;
    let (number, line) = lines.peek()?.ok_or_else(|| place.error("has no #CHROM line"))?;
    let roster = roster(&place, number, line)?;
    Ok(GenotypeFile {
        reader: Box::new(Vcf { path: path.into(), samples: roster.samples.len() }),
        roster,
        files: vec![("vcf", path.into())],
    })
}

/// The code of the commonest calls, `0/0` to `1|1` and `./.`, from their three bytes and the next. Others give 8 or more.
#[inline(always)]
fn plain_code(call: [u8; 4]) -> u8 {
    let (ends, joins) = ((call[3] == b'\t') | (call[3] == b':'), (call[1] == b'/') | (call[1] == b'|'));
    let (called, missing) = ((call[0] | 1 == b'1') & (call[2] | 1 == b'1'), (call[0] == b'.') & (call[2] == b'.'));
    let code = if missing { MISSING } else { (call[0] & 1) + (call[2] & 1) };
    code | u8::from(!(ends & joins & (called | missing))) << 3
}

/// Any sample's call. `place` is that of the field among the sample's.
fn code(sample: &[u8], field: Field, place: usize, values: &mut Vec<Option<f64>>) -> Result<u8, Problem> {
    let text = sample.split(|&byte| byte == b':').nth(place).unwrap_or(b".");
    let unusable = || format!("{} is not {}", quoted(&string(text)), field.expected());
    // Since VCF 4.4 the first allele may have a mark of its phase too.
    let (text, marks): (_, &[u8]) = match (field, text) {
        (Field::Genotype, [b'/' | b'|', text @ ..]) | (Field::Genotype, text) => (text, b"/|"),
        _ => (text, b","),
    };
    values.clear();
    for value in text.split(|byte| marks.contains(byte)) {
        let number = || {
            str::from_utf8(value)
                .ok()
                .filter(|_| field != Field::Genotype || value.iter().all(u8::is_ascii_digit))?
                .parse()
                .ok()
        };
        values.push(if value == b"." { None } else { Some(number().ok_or_else(unusable)?) });
    }
    field.code(values).ok_or_else(unusable)
}

fn calls(format: &[u8], text: &[u8], samples: usize) -> Result<(Packed, u32), Problem> {
    let fields =
        format.split(|&byte| byte == b':').zip(0..).filter_map(|(name, place)| Some((Field::named(name)?, place)));
    let (field, place) = fields.min().unwrap_or((Field::Genotype, usize::MAX));
    let is_first = (field, place) == (Field::Genotype, 0);
    if is_first && text.len() + 1 == 4 * samples {
        let (whole, last) = text.as_chunks::<4>();
        let mut codes: Vec<u8> = whole.iter().map(|&call| plain_code(call) | u8::from(call[3] != b'\t') << 3).collect();
        codes.push(plain_code([last[0], last[1], last[2], b'\t']));
        if codes.iter().fold(0, |all, code| all | code) < 8 {
            return Ok(codes::pack(&codes));
        }
    }
    let (mut codes, mut values, mut start) = (Vec::with_capacity(samples), Vec::new(), 0);
    for end in memchr::memchr_iter(b'\t', text).chain([text.len()]).take(samples) {
        let plain = text[start..].first_chunk().filter(|_| is_first).map_or(8, |&call| plain_code(call));
        codes.push(if plain < 8 { plain } else { code(&text[start..end], field, place, &mut values)? });
        start = end + 1;
    }
    if codes.len() < samples || start <= text.len() {
        return Err(wrong_width(text, samples));
    }
    Ok(codes::pack(&codes))
}

fn wrong_width(text: &[u8], samples: usize) -> Problem {
    format!(
        "has calls for {} samples, and the header names {samples}; the file may be truncated",
        1 + memchr::memchr_iter(b'\t', text).count()
    )
}

impl Reader for Vcf {
    fn pass(&self, wants: &Wants, sink: &mut Sink) -> Result<(), Error> {
        let mut lines = skip_meta(&self.path)?;
        lines.skip();
        super::pass_lines(&mut lines, sink, |index, line| {
            let (mut tabs, mut start) = (memchr::memchr_iter(b'\t', line), 0);
            let fields =
                [(); FIXED_COLUMNS].map(|()| tabs.next().map(|end| &line[std::mem::replace(&mut start, end + 1)..end]));
            let [Some(chromosome), Some(position), Some(id), Some(reference), Some(alternates), .., Some(format)] =
                fields
            else {
                return Err("has too few columns; a VCF separates them with tabs, and this one may be truncated".into());
            };
            let (variant, alleles) = plink2::variant([chromosome, position, id, reference, alternates])?;
            let (is_wanted, text) = (wants(index, &variant), &line[start..]);
            if (!is_wanted || alleles > 2) && memchr::memchr_iter(b'\t', text).count() + 1 != self.samples {
                return Err(wrong_width(text, self.samples));
            }
            Record::new(variant, is_wanted, alleles, || calls(format, text, self.samples))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    #[test]
    fn each_form_of_a_call_has_its_code() {
        let of = |field, text: &str| code(text.as_bytes(), field, 0, &mut Vec::new()).ok();
        let genotypes = ["0/0", "1|0", "|1|1", "1", "0:9", ".", "./.", "./1", "0/1/1", "0/2", "A/G", ""];
        let expected = [
            Some(0),
            Some(1),
            Some(2),
            Some(2),
            Some(0),
            Some(MISSING),
            Some(MISSING),
            Some(DOUBTFUL),
            Some(DOUBTFUL),
            None,
            None,
            None,
        ];
        assert_eq!(genotypes.map(|text| of(Field::Genotype, text)), expected);
        assert_eq!(
            ["0.05", "1.5", "2.001", ".", "3"].map(|text| of(Field::Dosage, text)),
            [Some(0), Some(DOUBTFUL), Some(2), Some(MISSING), None]
        );
        let probabilities = ["0.02,0.95,0.03", "0,0.2,0.8", "0,1", "0,0,0", "0,30,99"];
        assert_eq!(
            probabilities.map(|text| of(Field::Probabilities, text)),
            [Some(1), Some(DOUBTFUL), Some(2), Some(MISSING), None]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_fast_paths_agree_with_the_plain_one(samples in vec(select(vec!["0/0", "0|1", "1/0", "1|1", "./.", "./1", "1", "0:1", "0/1:5", "0/2", "1/1/1", "0/10"]), 1..5)) {
            let plain: Result<Vec<u8>, _> = samples.iter().map(|sample| code(sample.as_bytes(), Field::Genotype, 0, &mut Vec::new())).collect();
            prop_assert_eq!(calls(b"GT:DP", samples.join("\t").as_bytes(), samples.len()), plain.map(|codes| codes::pack(&codes)));
            prop_assert!(calls(b"GT:DP", samples.join("\t").as_bytes(), samples.len() + 1).is_err());
        }
    }
}
