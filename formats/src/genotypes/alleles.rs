//! Learns each variant's alleles from its calls, for files that spell out calls, as in `A G`, and list no alleles.

use shared::study::{Text, Variant};

use super::{
    codes::{self, DOUBTFUL, HardCalls, MISSING},
    reader::{Content, Record},
};
use crate::{
    error::{Problem, quoted},
    lines::string,
};

/// A variant's alleles, in the order in which they were first seen.
#[derive(Clone, Debug, Default)]
pub struct Alleles {
    /// The first two alleles, for fast comparison. An allele that is not yet seen, or is longer than a byte, is 0.
    letters: [u8; 2],
    /// At most three are kept, because a third is enough to leave the variant out.
    known: Vec<Box<[u8]>>,
}

fn is_missing(allele: &[u8]) -> bool {
    matches!(allele, b"0" | b".")
}

impl Alleles {
    pub fn are_known(&self) -> bool {
        !self.known.is_empty()
    }

    /// Whether two of three alleles differ only in letter case. If there are just two, they may be Mendel's
    /// `A` and `a`.
    pub fn vary_in_case(&self) -> bool {
        let [a, b, c] = &self.known[..] else { return false };
        a.eq_ignore_ascii_case(b) || a.eq_ignore_ascii_case(c) || b.eq_ignore_ascii_case(c)
    }

    /// Refuses a third allele that is more likely to stand for no call.
    pub fn check_no_call_marks(&self) -> Result<(), Problem> {
        let is_mark = |allele: &&[u8]| matches!(*allele, b"-" | b"N" | b"NA" | b"NC" | b"?" | b"-9");
        match self.known.iter().map(AsRef::as_ref).find(is_mark) {
            Some(mark) if self.known.len() > 2 => {
                Err(format!("has {} beside two other alleles; if that means no call, write 0", quoted(&string(mark))))
            }
            _ => Ok(()),
        }
    }

    /// How many copies of the first allele the call has, or `None` if it has an allele that has not been seen before.
    #[inline(always)]
    pub fn code(&self, a: &[u8], b: &[u8]) -> Option<u8> {
        let is_known = |allele: u8| (allele == self.letters[0]) | (allele == self.letters[1]);
        match (a, b) {
            (&[a], &[b]) if is_known(a) & is_known(b) & (a != 0) & (b != 0) => {
                Some(u8::from(a == self.letters[0]) + u8::from(b == self.letters[0]))
            }
            _ => self.general_code(a, b),
        }
    }

    /// Codes calls of four bytes each, such as `A G `, without a branch so that the loop is vectorised. Returns
    /// whether the codes are valid, which they are if every call has two known alleles or is `0 0`.
    pub fn code_letters(&self, calls: &[[u8; 4]], codes: &mut [u8]) -> bool {
        let first = u32::from(self.letters[0]);
        let second = u32::from(self.letters[1]);
        let mut are_valid = true;
        for (code, call) in codes.iter_mut().zip(calls) {
            let bytes = u32::from_le_bytes(*call);
            let a = bytes & 0xff;
            let b = (bytes >> 16) & 0xff;
            let is_missing = (a == b'0'.into()) & (b == b'0'.into());
            let is_known = ((a == first) | (a == second)) & ((b == first) | (b == second));
            are_valid &= is_known | is_missing;
            *code = (u8::from(a == first) + u8::from(b == first)) | (MISSING * u8::from(is_missing));
        }
        are_valid
    }

    /// The same as [`Self::code`], for missing calls and for alleles of any length.
    fn general_code(&self, a: &[u8], b: &[u8]) -> Option<u8> {
        let copies_of_first = |allele: &[u8]| {
            let index = self.known.iter().position(|known| **known == *allele)?;
            Some(u8::from(index == 0))
        };
        match (is_missing(a), is_missing(b)) {
            (true, true) => Some(MISSING),
            (true, false) | (false, true) => Some(DOUBTFUL),
            (false, false) if self.known.len() < 3 => Some(copies_of_first(a)? + copies_of_first(b)?),
            (false, false) => Some(MISSING),
        }
    }

    /// The same as [`Self::code`], but a new allele is added to the known ones.
    #[inline(always)]
    pub fn code_or_learn(&mut self, a: &[u8], b: &[u8]) -> u8 {
        self.code(a, b).unwrap_or_else(|| self.learn(a, b))
    }

    #[cold]
    fn learn(&mut self, a: &[u8], b: &[u8]) -> u8 {
        for allele in [a, b] {
            if self.known.len() < 3 && self.known.iter().all(|known| **known != *allele) {
                if let Some(letter) = self.letters.get_mut(self.known.len())
                    && let &[byte] = allele
                {
                    *letter = byte;
                }
                self.known.push(allele.into());
            }
        }
        self.general_code(a, b).unwrap_or(MISSING)
    }

    /// An allele that never occurs is `0`, as in PLINK.
    fn name(&self, index: usize) -> Text {
        self.known.get(index).map_or(Text::from("0"), |allele| string(allele))
    }

    /// Makes the record of a variant whose `calls` count the allele that was seen first. As in PLINK, the record counts
    /// the minor allele.
    pub fn record(&self, variant: Variant, mut calls: HardCalls, samples: usize) -> Record {
        let [with_none, _, with_two] = codes::counts(&calls.packed, samples);
        let mut alleles = [self.name(0), self.name(1)];
        if with_two > with_none {
            codes::flip(&mut calls.packed);
            alleles.reverse();
        }
        let content = if self.known.len() > 2 { Content::Multiallelic } else { calls.into() };
        Record { variant: Variant { alleles, ..variant }, content }
    }
}

/// One sample's codes. Rows are parsed in parallel, when the alleles cannot change, so a call with a new allele is
/// put off until [`Self::resolve`].
pub struct SampleRow<'a> {
    pub codes: Vec<u8>,
    deferred: Vec<DeferredCall<'a>>,
}

struct DeferredCall<'a> {
    variant: usize,
    a: &'a [u8],
    b: &'a [u8],
}

impl<'a> SampleRow<'a> {
    pub fn new(variants: usize) -> Self {
        Self { codes: vec![0; variants], deferred: Vec::new() }
    }

    #[inline(always)]
    pub fn set_call(&mut self, variant: usize, known: &Alleles, a: &'a [u8], b: &'a [u8]) {
        match known.code(a, b) {
            Some(code) => self.codes[variant] = code,
            None => self.deferred.push(DeferredCall { variant, a, b }),
        }
    }

    /// Codes the calls that were put off. Rows must be resolved in the file's order, which decides the first allele.
    pub fn resolve(&mut self, alleles: &mut [Alleles]) {
        for DeferredCall { variant, a, b } in self.deferred.drain(..) {
            self.codes[variant] = alleles[variant].code_or_learn(a, b);
        }
    }
}
