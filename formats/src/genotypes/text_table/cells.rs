//! The cells of a genotype table, and the calls that they hold.

use crate::{
    genotypes::{codes::MISSING, dosages},
    table,
};

/// As a separator, this stands for any run of spaces and tabs.
const BLANKS: u8 = b' ';

pub fn separator_of(line: &[u8]) -> u8 {
    b"\t;,".iter().copied().find(|separator| line.contains(separator)).unwrap_or(BLANKS)
}

/// A line's cells, without their quotation marks.
#[inline(always)]
pub fn split(line: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    line.split(move |&byte| byte == separator || (separator == BLANKS && byte == b'\t'))
        .filter(move |cell| separator != BLANKS || !cell.is_empty())
        .map(unquoted)
}

#[inline(always)]
fn unquoted(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside.trim_ascii(),
        cell => cell,
    }
}

pub enum Call<'a> {
    Code(u8),
    /// In units.
    Dosage(u32),
    Alleles(&'a [u8], &'a [u8]),
}

/// Returns `None` for a cell that is not a genotype.
#[inline(always)]
pub fn parse_call(cell: &[u8]) -> Option<Call<'_>> {
    let is_allele = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'-';
    match cell {
        [digit @ b'0'..=b'2'] => Some(Call::Code(digit - b'0')),
        b"NA" | b"00" | b"0/0" | b"0 0" | b"NN" | b"N/N" | b"--" | b"-/-" | b"./." | b"?" | b"??" | b"-1" | b"-9" => {
            Some(Call::Code(MISSING))
        }
        b"-" | b"N" | b"NC" | b"NoCall" => Some(Call::Code(MISSING)),
        _ if str::from_utf8(cell).is_ok_and(table::is_missing) => Some(Call::Code(MISSING)),
        [a, b] | [a, b'/' | b'|' | b' ' | b':' | b'_', b] if is_allele(a) && is_allele(b) => {
            Some(Call::Alleles(&cell[..1], &cell[cell.len() - 1..]))
        }
        // A dosage must have a decimal mark or an exponent, because a bare 3 or 12 may be a code for anything.
        _ if cell.contains(&b'.') || cell.contains(&b',') || cell.contains(&b'e') => {
            let dosage = table::parse_number(str::from_utf8(cell).ok()?)?;
            dosages::in_units(dosage).map(Call::Dosage)
        }
        _ => None,
    }
}
