//! The FORMAT fields of VCF and BCF that calls can come from.

use super::{
    codes::{self, DOUBTFUL, HardCalls, MISSING},
    dosages::{self, Remainders, Rounding},
};
use crate::error::Problem;

/// The fields in order of preference, so that the least is the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Genotype,
    Dosage,
    Probabilities,
}

impl Field {
    pub fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"GT" => Some(Self::Genotype),
            b"DS" => Some(Self::Dosage),
            b"GP" => Some(Self::Probabilities),
            _ => None,
        }
    }

    /// The code of one sample's values, or `None` if they are not what the field should hold. A genotype's values are
    /// its allele numbers. A haploid genotype, or a haploid pair of probabilities, counts twice.
    pub fn code(self, values: &[Option<f64>], rounding: Rounding, remainders: &mut Remainders) -> Option<u8> {
        let total: f64 = values.iter().flatten().sum();
        // Some programs write all zeros for a missing call's probabilities.
        if values.iter().all(Option::is_none) || self == Self::Probabilities && total == 0.0 {
            return Some(MISSING);
        }
        let dosage = match (self, values) {
            (Self::Genotype, _) => return genotype_code(values),
            (Self::Dosage, &[Some(dosage)]) => dosage,
            (Self::Dosage, _) => return None,
            (Self::Probabilities, _) => dosage_of(values, total)?,
        };
        Some(rounding.call(dosages::in_units(dosage)?, remainders))
    }

    /// What the field should hold, in the words of an error message.
    pub fn expected(self) -> &'static str {
        match self {
            Self::Genotype => "a genotype of this variant's alleles",
            Self::Dosage => "a dosage from 0 to 2",
            Self::Probabilities => "genotype probabilities that sum to 1",
        }
    }
}

fn genotype_code(alleles: &[Option<f64>]) -> Option<u8> {
    if alleles.iter().flatten().any(|&allele| allele > 1.0) {
        return None;
    }
    match *alleles {
        [Some(only)] => Some(2 * only as u8),
        [Some(first), Some(second)] => Some((first + second) as u8),
        // This is a half call, or one of more than two alleles.
        _ => Some(DOUBTFUL),
    }
}

fn dosage_of(probabilities: &[Option<f64>], total: f64) -> Option<f64> {
    let is_distribution =
        (total - 1.0).abs() < 0.05 && probabilities.iter().flatten().all(|&probability| probability >= 0.0);
    match *probabilities {
        _ if !is_distribution => None,
        [Some(_), Some(alternate)] => Some(2.0 * alternate / total),
        [Some(_), Some(one_copy), Some(two_copies)] => Some((one_copy + 2.0 * two_copies) / total),
        _ => None,
    }
}

/// Takes a variant's calls from the best of its fields, and its measure of imputation from the best that has dosages.
/// `decode` reads one field, given where that is.
pub fn best_calls<At>(
    mut fields: Vec<(Field, At)>,
    samples: usize,
    decode: impl Fn(Field, &At) -> Result<HardCalls, Problem>,
) -> Result<HardCalls, Problem> {
    fields.sort_by_key(|(field, _)| *field);
    let Some((best, at)) = fields.first() else { return Ok(codes::all_missing(samples)) };
    let mut calls = decode(*best, at)?;
    if let (Field::Genotype, Some((second, at))) = (best, fields.get(1)) {
        // The calls are good even if this field is not, as where GP holds Phred scores.
        calls.imputation = decode(*second, at).ok().and_then(|dosages| dosages.imputation);
    } else if let (Field::Dosage, Some(imputation)) = (best, &mut calls.imputation) {
        imputation.has_ploidy = false;
    }
    Ok(calls)
}
