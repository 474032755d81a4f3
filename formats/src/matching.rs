//! Finds one cohort's variants in another, and aligns their alleles.

use std::collections::{BTreeSet, HashMap, HashSet};

use shared::study::{Excluded, Study, Text, Variant};

use crate::{
    chromosomes::{Chromosome, Karyotype},
    lists,
};

/// An ID less the number that tells it from others like it.
fn stem(id: &str) -> &str {
    id.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(id, |(stem, _)| stem)
}

fn locus(karyotype: Karyotype, variant: &Variant) -> Option<(Chromosome, i64)> {
    (variant.position > 0).then(|| (karyotype.chromosome(&variant.chromosome), variant.position))
}

/// The only variants that are worth reading.
#[derive(Clone, Debug)]
pub struct Sought {
    ids: HashSet<Text>,
    loci: BTreeSet<(Chromosome, i64)>,
}

impl Sought {
    pub fn new(karyotype: Karyotype, variants: &[&Variant]) -> Self {
        Self {
            ids: variants.iter().map(|variant| stem(&variant.id).into()).collect(),
            loci: variants.iter().filter_map(|variant| locus(karyotype, variant)).collect(),
        }
    }

    pub(crate) fn includes(&self, karyotype: Karyotype, variant: &Variant) -> bool {
        self.ids.contains(stem(&lists::id_of(variant)))
            || locus(karyotype, variant).is_some_and(|own| self.loci.contains(&own))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub place: u32,
    /// Whether the other cohort counts the other allele.
    pub is_swapped: bool,
}

fn complement(allele: &str) -> Option<&'static str> {
    [("A", "T"), ("T", "A"), ("C", "G"), ("G", "C")].into_iter().find(|own| own.0 == allele).map(|own| own.1)
}

/// Whether `found` counts the other allele than `wanted` does, or why that cannot be told.
fn is_swapped(wanted: &Variant, found: &Variant, same_strand: bool) -> Result<bool, String> {
    let [wanted_text, found_text] =
        [wanted, found].map(|variant| variant.alleles.each_ref().map(|allele| allele.to_uppercase()));
    // A .raw names only the counted allele, and a table of counts names none.
    let [own, other] = [&wanted_text, &found_text]
        .map(|texts| texts.each_ref().map(|text| Some(text.as_str()).filter(|text| !["", "?"].contains(text))));
    let fits = |own: [Option<&str>; 2]| {
        let agree = |own: [Option<&str>; 2]| {
            own.iter().zip(other).all(|(a, b)| {
                a.zip(b).is_none_or(|(a, b)| a == b) && (a.is_some() || b.is_none_or(|b| !own.contains(&Some(b))))
            })
        };
        [false, true].into_iter().find(|&is_swapped| agree(if is_swapped { [own[1], own[0]] } else { own }))
    };
    match (own[0], other[0]) {
        (None, None) => return Ok(false),
        (None, _) | (_, None) => return Err("only one of the cohorts names its alleles".into()),
        _ => {}
    }
    let flipped = own
        .iter()
        .flatten()
        .all(|allele| complement(allele).is_some())
        .then(|| own.map(|allele| allele.and_then(complement)));
    match (fits(own), flipped.filter(|_| !same_strand).and_then(fits)) {
        (Some(plain), Some(flipped)) if plain != flipped => {
            Err(format!("strand-ambiguous alleles {}; --same-strand takes them as they are", wanted.alleles.join("/")))
        }
        (plain, flipped) => plain
            .or(flipped)
            .ok_or_else(|| format!("the alleles are {} and not {}", found.alleles.join("/"), wanted.alleles.join("/"))),
    }
}

pub struct Matcher<'a> {
    study: &'a Study,
    karyotype: Karyotype,
    same_strand: bool,
    by_id: HashMap<&'a str, Vec<u32>>,
    by_locus: std::collections::BTreeMap<(Chromosome, i64), Vec<u32>>,
    /// Why each variant that was read is not in the study.
    left_out: HashMap<&'a str, &'a str>,
}

impl<'a> Matcher<'a> {
    pub fn new(study: &'a Study, karyotype: Karyotype, same_strand: bool) -> Self {
        let reason = |own: &'a shared::study::Exclusion| {
            if let Excluded::Variant(id, _) = &own.what { Some((stem(id), own.reason.as_str())) } else { None }
        };
        let (by_id, by_locus) = Default::default();
        let mut matcher = Self {
            study,
            karyotype,
            same_strand,
            by_id,
            by_locus,
            left_out: study.exclusions.iter().filter_map(reason).collect(),
        };
        for (place, variant) in (0..).zip(&study.variants) {
            matcher.by_id.entry(stem(&variant.id)).or_default().push(place);
            locus(karyotype, variant).into_iter().for_each(|own| matcher.by_locus.entry(own).or_default().push(place));
        }
        matcher
    }

    /// Looks among the variants with its ID, and then among those at its position. Returns why there is no match.
    pub fn find(&self, wanted: &Variant) -> Result<Match, String> {
        let (id, own_locus) = (stem(&wanted.id), locus(self.karyotype, wanted));
        let mut reason = self.left_out.get(id).map(|reason| format!("left out of this cohort: {reason}"));
        for places in
            [self.by_id.get(id), own_locus.as_ref().and_then(|own| self.by_locus.get(own))].into_iter().flatten()
        {
            let mut matches = Vec::new();
            for &place in places {
                let found = &self.study.variants[place as usize];
                // Builds move positions, but IDs that were only numbered may stand for anything.
                let loci = own_locus.as_ref().zip(locus(self.karyotype, found));
                if loci.is_some_and(|(own, other)| own.0 != other.0) {
                    reason.get_or_insert(format!("its ID is on chromosome {} in this cohort", found.chromosome));
                    continue;
                }
                match is_swapped(wanted, found, self.same_strand) {
                    Ok(is_swapped) => matches.push(Match { place, is_swapped }),
                    Err(problem) => _ = reason.get_or_insert(problem),
                }
            }
            match matches[..] {
                [] => {}
                [only] => return Ok(only),
                _ => reason = Some(format!("{} variants of this cohort fit it", matches.len())),
            }
        }
        Err(reason.unwrap_or("no usable variant has its ID or its position".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alleles_are_aligned_only_where_there_is_no_doubt() {
        let variant = |alleles: &str| {
            let alleles = <[&str; 2]>::from(alleles.split_once('/').unwrap()).map(Text::from);
            Variant { id: "rs1".into(), chromosome: "1".into(), position: 1, alleles }
        };
        for (wanted, found, either_strand, same_strand) in [
            ("A/G", "a/g", Some(false), Some(false)),
            ("A/G", "G/A", Some(true), Some(true)),
            ("A/G", "T/C", Some(false), None),
            ("A/G", "C/T", Some(true), None),
            ("A/G", "A/C", None, None),
            ("A/T", "A/T", None, Some(false)),
            ("C/G", "G/C", None, Some(true)),
            ("AT/A", "A/AT", Some(true), Some(true)),
            ("A/?", "G/A", Some(true), Some(true)),
            ("A/G", "G/?", Some(true), Some(true)),
            ("A/?", "A/?", None, Some(false)),
            ("A/?", "T/A", None, Some(true)),
            ("/", "/", Some(false), Some(false)),
            ("/", "A/G", None, None),
        ] {
            let aligned = [false, true].map(|same| is_swapped(&variant(wanted), &variant(found), same).ok());
            assert_eq!(aligned, [either_strand, same_strand], "{wanted} in {found}");
        }
    }
}
