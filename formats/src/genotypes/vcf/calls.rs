//! The calls in the sample columns of a VCF line.

use crate::{
    error::{Problem, quoted},
    genotypes::{
        codes::{self, HardCalls, MISSING, UNUSUAL},
        dosages::{Remainders, Rounding},
        vcf_field::{self, Field},
    },
    lines::string,
};

/// Takes the calls from the best field that the `format` column lists. `text` holds the samples' columns.
pub fn parse(format: &[u8], text: &[u8], samples: usize, rounding: Rounding) -> Result<HardCalls, Problem> {
    let names = format.split(|&byte| byte == b':');
    let fields: Vec<_> = names.enumerate().filter_map(|(index, name)| Some((Field::named(name)?, index))).collect();
    if fields.is_empty() {
        check_sample_count(text, samples)?;
    }
    vcf_field::best_calls(fields, samples, |field, &index| parse_field(field, index, text, samples, rounding))
}

fn parse_field(
    field: Field,
    field_index: usize,
    text: &[u8],
    samples: usize,
    rounding: Rounding,
) -> Result<HardCalls, Problem> {
    let starts_with_genotype = field == Field::Genotype && field_index == 0;
    if starts_with_genotype && let Some(codes) = fixed_width_codes(text, samples) {
        return Ok(codes::pack(&codes));
    }

    let mut codes = Vec::with_capacity(samples);
    let mut decoder =
        ColumnDecoder { field, field_index, rounding, values: Vec::new(), remainders: Remainders::default() };
    let mut start = 0;
    for end in memchr::memchr_iter(b'\t', text).chain([text.len()]).take(samples) {
        let mut code = match text[start..].first_chunk() {
            Some(&call) if starts_with_genotype => fast_code(call),
            _ => UNUSUAL,
        };
        if code >= UNUSUAL {
            code = decoder.code(&text[start..end])?;
        }
        codes.push(code);
        start = end + 1;
    }
    if codes.len() < samples || start <= text.len() {
        return Err(wrong_sample_count(count_columns(text), samples));
    }
    Ok(decoder.remainders.measure(codes::pack(&codes), samples))
}

pub fn check_sample_count(text: &[u8], samples: usize) -> Result<(), Problem> {
    let found = count_columns(text);
    if found == samples { Ok(()) } else { Err(wrong_sample_count(found, samples)) }
}

fn count_columns(text: &[u8]) -> usize {
    1 + memchr::memchr_iter(b'\t', text).count()
}

fn wrong_sample_count(found: usize, samples: usize) -> Problem {
    format!("has calls for {found} samples, and the header names {samples}; the file may be truncated")
}

/// The codes of a line in which every column is a common call of three bytes and nothing else. The loop has no branch,
/// so that it is vectorised.
fn fixed_width_codes(text: &[u8], samples: usize) -> Option<Vec<u8>> {
    if text.len() + 1 != 4 * samples {
        return None;
    }
    let (calls, last) = text.as_chunks::<4>();
    let code = |&call: &[u8; 4]| fast_code(call) | (UNUSUAL * u8::from(call[3] != b'\t'));
    let mut codes: Vec<u8> = calls.iter().map(code).collect();
    codes.push(fast_code([last[0], last[1], last[2], b'\t']));
    codes::are_all_usual(&codes).then_some(codes)
}

/// The code of one of the common calls, `0/0` to `1|1` and `./.`, from its three bytes and the one after them. Any
/// other call has [`UNUSUAL`] set.
#[inline(always)]
fn fast_code([first, separator, second, after]: [u8; 4]) -> u8 {
    let is_ended = (after == b'\t') | (after == b':');
    let is_separated = (separator == b'/') | (separator == b'|');
    // The digits 0 and 1 differ only in their lowest bit.
    let is_called = ((first | 1) == b'1') & ((second | 1) == b'1');
    let is_missing = (first == b'.') & (second == b'.');
    let is_common = is_ended & is_separated & (is_called | is_missing);
    let code = if is_missing { MISSING } else { (first & 1) + (second & 1) };
    code | (UNUSUAL * u8::from(!is_common))
}

/// Reads one field of any sample's column.
struct ColumnDecoder {
    field: Field,
    field_index: usize,
    rounding: Rounding,
    /// A buffer that is reused from one sample to the next.
    values: Vec<Option<f64>>,
    remainders: Remainders,
}

impl ColumnDecoder {
    fn code(&mut self, column: &[u8]) -> Result<u8, Problem> {
        let Self { field, field_index, .. } = *self;
        let values = &mut self.values;
        let text = column.split(|&byte| byte == b':').nth(field_index).unwrap_or(b".");
        let unusable = || format!("{} is not {}", quoted(&string(text)), field.expected());
        let separators: &[u8] = if field == Field::Genotype { b"/|" } else { b"," };
        // Since VCF 4.4, the first allele may have a mark of its phase before it.
        let list = match text {
            [b'/' | b'|', rest @ ..] if field == Field::Genotype => rest,
            _ => text,
        };
        values.clear();
        for value in list.split(|byte| separators.contains(byte)) {
            if value == b"." {
                values.push(None);
            } else {
                values.push(Some(parse_number(value, field).ok_or_else(unusable)?));
            }
        }
        field.code(values, self.rounding, &mut self.remainders).ok_or_else(unusable)
    }
}

fn parse_number(value: &[u8], field: Field) -> Option<f64> {
    if field == Field::Genotype && !value.iter().all(u8::is_ascii_digit) {
        return None;
    }
    // Nearly every dosage is written like 0 or 1.023, which one division reads exactly.
    if let [whole @ b'0'..=b'9', rest @ ..] = value
        && let Some(decimals) = if rest.is_empty() { Some(rest) } else { rest.strip_prefix(b".") }
        && decimals.len() < 9
        && decimals.iter().all(u8::is_ascii_digit)
    {
        let digits =
            decimals.iter().fold(u32::from(whole - b'0'), |number, digit| 10 * number + u32::from(digit - b'0'));
        return Some(f64::from(digits) / f64::from(10u32.pow(decimals.len() as u32)));
    }
    str::from_utf8(value).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    use super::*;
    use crate::genotypes::codes::DOUBTFUL;

    const COLUMNS: &[&str] = &["0/0", "0|1", "1/0", "1|1", "./.", "./1", "1", "0:1", "0/1:5", "0/2", "1/1/1", "0/10"];

    fn first_field(column: &str, field: Field) -> Result<u8, Problem> {
        let remainders = Remainders::default();
        ColumnDecoder { field, field_index: 0, rounding: Rounding::new(0.1), values: Vec::new(), remainders }
            .code(column.as_bytes())
    }

    #[test]
    fn each_form_of_a_call_has_its_code() {
        for (field, column, expected) in [
            (Field::Genotype, "0/0", Some(0)),
            (Field::Genotype, "1|0", Some(1)),
            (Field::Genotype, "|1|1", Some(2)),
            (Field::Genotype, "1", Some(2)),
            (Field::Genotype, "0:9", Some(0)),
            (Field::Genotype, ".", Some(MISSING)),
            (Field::Genotype, "./.", Some(MISSING)),
            (Field::Genotype, "./1", Some(DOUBTFUL)),
            (Field::Genotype, "0/1/1", Some(DOUBTFUL)),
            (Field::Genotype, "0/2", None),
            (Field::Genotype, "A/G", None),
            (Field::Genotype, "", None),
            (Field::Dosage, "0.05", Some(0)),
            (Field::Dosage, "1.5", Some(DOUBTFUL)),
            (Field::Dosage, "2.001", Some(2)),
            (Field::Dosage, ".", Some(MISSING)),
            (Field::Dosage, "3", None),
            (Field::Probabilities, "0.02,0.95,0.03", Some(1)),
            (Field::Probabilities, "0,0.2,0.8", Some(DOUBTFUL)),
            (Field::Probabilities, "0,1", Some(2)),
            (Field::Probabilities, "0,0,0", Some(MISSING)),
            (Field::Probabilities, "0,30,99", None),
        ] {
            assert_eq!(first_field(column, field).ok(), expected, "{column} as {field:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn short_decimals_are_read_as_any_others(number in 0..20_000_000u32, decimals in 0..9usize) {
            let text = format!("{:.decimals$}", f64::from(number) / 1e7);
            prop_assert_eq!(parse_number(text.as_bytes(), Field::Dosage), text.parse().ok());
        }

        #[test]
        fn the_fast_paths_agree_with_the_general_one(columns in vec(select(COLUMNS), 1..5)) {
            let text = columns.join("\t");
            let codes: Result<Vec<u8>, _> = columns.iter().map(|column| first_field(column, Field::Genotype)).collect();
            let parsed = |samples| parse(b"GT:DP", text.as_bytes(), samples, Rounding::default());
            prop_assert_eq!(parsed(columns.len()), codes.map(|codes| codes::pack(&codes)));
            prop_assert!(parsed(columns.len() + 1).is_err());
        }
    }
}
