//! Calls that are spelt as two alleles, such as `A G`, in a file that does not list each variant's alleles.

use shared::study::{Text, Variant};

use super::{
    Content, Packed, Record,
    codes::{self, DOUBTFUL, LOW_BITS, MISSING},
};
use crate::lines::string;

/// A variant's alleles, as they are met.
#[derive(Clone, Debug, Default)]
pub struct Alleles {
    /// Each of the first two where it is one byte, and otherwise 0.
    short: [u8; 2],
    /// At most three, which is enough to leave the variant out.
    known: Vec<Box<[u8]>>,
}

fn is_missing(allele: &[u8]) -> bool {
    matches!(allele, b"0" | b".")
}

impl Alleles {
    pub fn are_known(&self) -> bool {
        !self.known.is_empty()
    }

    /// Whether two of three alleles differ only in letter case. Two alone may be Mendel's `A` and `a`.
    pub fn vary_in_case(&self) -> bool {
        matches!(&self.known[..], [a, b, c] if [(a, b), (a, c), (b, c)].iter().any(|(a, b)| a.eq_ignore_ascii_case(b)))
    }

    /// The call's count of the allele that was met first. `None` if it has an allele that has not been met.
    #[inline(always)]
    pub fn code(&self, a: &[u8], b: &[u8]) -> Option<u8> {
        let is_known = |allele: u8| (allele == self.short[0]) | (allele == self.short[1]);
        match (a, b) {
            (&[a], &[b]) if is_known(a) & is_known(b) & (a != 0) & (b != 0) => {
                Some(u8::from(a == self.short[0]) + u8::from(b == self.short[0]))
            }
            _ => self.plain_code(a, b),
        }
    }

    /// Codes calls of four bytes, such as `A G `. Returns false unless each has two known alleles or is `0 0`.
    pub fn code_letters(&self, calls: &[[u8; 4]], codes: &mut [u8]) -> bool {
        let ([first, second], mut are_known) = (self.short.map(u32::from), true);
        for (code, call) in codes.iter_mut().zip(calls) {
            let (a, b) = (u32::from_le_bytes(*call) & 0xff, u32::from_le_bytes(*call) >> 16 & 0xff);
            let is_missing = (a == b'0'.into()) & (b == b'0'.into());
            are_known &= ((a == first) | (a == second)) & ((b == first) | (b == second)) | is_missing;
            *code = (u8::from(a == first) + u8::from(b == first)) | (MISSING * u8::from(is_missing));
        }
        are_known
    }

    fn plain_code(&self, a: &[u8], b: &[u8]) -> Option<u8> {
        let count =
            |allele: &[u8]| self.known.iter().position(|known| **known == *allele).map(|place| u8::from(place == 0));
        match [a, b].map(is_missing) {
            [true, true] => Some(MISSING),
            [false, false] if self.known.len() < 3 => Some(count(a)? + count(b)?),
            [false, false] => Some(MISSING),
            _ => Some(DOUBTFUL),
        }
    }

    /// As [`Self::code`], taking in any new allele.
    #[inline(always)]
    pub fn meet(&mut self, a: &[u8], b: &[u8]) -> u8 {
        self.code(a, b).unwrap_or_else(|| self.learn(a, b))
    }

    #[cold]
    fn learn(&mut self, a: &[u8], b: &[u8]) -> u8 {
        for allele in [a, b] {
            if self.known.len() < 3 && self.known.iter().all(|known| **known != *allele) {
                if let (Some(short), &[byte]) = (self.short.get_mut(self.known.len()), allele) {
                    *short = byte;
                }
                self.known.push(allele.into());
            }
        }
        self.plain_code(a, b).unwrap_or(MISSING)
    }
}

/// A variant whose codes count the allele that was met first. As in PLINK, its record counts the rarer one.
pub fn record(variant: Variant, met: &Alleles, (mut calls, doubtful): (Packed, u32), samples: usize) -> Record {
    let mut alleles = [0, 1].map(|k| met.known.get(k).map_or(Text::from("0"), |allele| string(allele)));
    (samples..32 * calls.len()).for_each(|padding| codes::set(&mut calls, padding, MISSING));
    let homozygotes =
        |flip: u64| calls.iter().map(|word| (!word & (word ^ flip) >> 1 & LOW_BITS).count_ones()).sum::<u32>();
    if homozygotes(0) > homozygotes(u64::MAX) {
        codes::flip(&mut calls);
        alleles.reverse();
    }
    let content = if met.known.len() > 2 { Content::Multiallelic } else { Content::Calls(calls, doubtful) };
    Record { variant: Variant { alleles, ..variant }, content }
}

/// One sample's row, read beside others. The calls with alleles that were new at the time are left for later.
#[derive(Default)]
pub struct Row<'a> {
    pub codes: Vec<u8>,
    new: Vec<(usize, &'a [u8], &'a [u8])>,
}

impl<'a> Row<'a> {
    pub fn new(variants: usize) -> Self {
        Self { codes: vec![0; variants], new: Vec::new() }
    }

    #[inline(always)]
    pub fn spell(&mut self, variant: usize, known: &Alleles, a: &'a [u8], b: &'a [u8]) {
        match known.code(a, b) {
            Some(code) => self.codes[variant] = code,
            None => self.new.push((variant, a, b)),
        }
    }

    /// Rows must be settled in the file's order.
    pub fn settle(&mut self, alleles: &mut [Alleles]) {
        self.new.drain(..).for_each(|(variant, a, b)| self.codes[variant] = alleles[variant].meet(a, b));
    }
}
