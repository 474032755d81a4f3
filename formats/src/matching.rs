//! Finds one cohort's variants in another, and aligns their alleles.

mod alleles;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use shared::{
    index::Place,
    study::{Study, Text, Variant},
};

use crate::{
    chromosomes::{Chromosome, Karyotype},
    variant_id::{id_of, without_number},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Locus {
    chromosome: Chromosome,
    position: i64,
}

/// Returns `None` for a variant whose position is unknown.
fn locus_of(karyotype: Karyotype, variant: &Variant) -> Option<Locus> {
    (variant.position > 0)
        .then(|| Locus { chromosome: karyotype.chromosome(&variant.chromosome), position: variant.position })
}

/// The IDs and the positions of some models' variants. No other variant needs to be read to apply those models.
#[derive(Clone, Debug)]
pub struct Sought {
    ids: HashSet<Text>,
    loci: BTreeSet<Locus>,
}

impl Sought {
    pub fn new(karyotype: Karyotype, variants: &[&Variant]) -> Self {
        Self {
            ids: variants.iter().map(|variant| without_number(&variant.id).into()).collect(),
            loci: variants.iter().filter_map(|variant| locus_of(karyotype, variant)).collect(),
        }
    }

    pub(crate) fn includes(&self, karyotype: Karyotype, variant: &Variant) -> bool {
        self.ids.contains(without_number(&id_of(variant)))
            || locus_of(karyotype, variant).is_some_and(|locus| self.loci.contains(&locus))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub place: Place,
    /// Whether the study counts the other allele.
    pub is_swapped: bool,
}

/// Looks up another cohort's variants in a study.
pub struct Matcher<'a> {
    study: &'a Study,
    karyotype: Karyotype,
    same_strand: bool,
    by_id: HashMap<&'a str, Vec<Place>>,
    by_locus: BTreeMap<Locus, Vec<Place>>,
    /// The reason for each variant that the study left out, by its ID.
    exclusion_reasons: HashMap<&'a str, &'a str>,
}

impl<'a> Matcher<'a> {
    pub fn new(study: &'a Study, karyotype: Karyotype, same_strand: bool) -> Self {
        let mut by_id = HashMap::<&str, Vec<Place>>::new();
        let mut by_locus = BTreeMap::<Locus, Vec<Place>>::new();
        for (place, variant) in Place::all(study.variants.len()).zip(&study.variants) {
            by_id.entry(without_number(&variant.id)).or_default().push(place);
            if let Some(locus) = locus_of(karyotype, variant) {
                by_locus.entry(locus).or_default().push(place);
            }
        }
        let mut exclusion_reasons = HashMap::new();
        for exclusion in &study.excluded_variants {
            exclusion_reasons.insert(without_number(&exclusion.what.id), exclusion.reason.as_str());
        }
        Self { study, karyotype, same_strand, by_id, by_locus, exclusion_reasons }
    }

    fn find_exposure(&self, wanted: &[String]) -> Result<Match, String> {
        let place = self.study.exposure().ok_or("an exposure, which --env must name")?;
        let levels = self.study.variant(place).levels.as_deref().unwrap_or_default().join("/");
        if levels.to_lowercase() != wanted.join("/").to_lowercase() {
            return Err(format!("an exposure with other levels here ({levels})"));
        }
        Ok(Match { place, is_swapped: false })
    }

    /// Looks among the variants with the same ID, and then among those at the same position. The error says why there
    /// is no match.
    pub fn find(&self, wanted: &Variant) -> Result<Match, String> {
        if let Some(levels) = &wanted.levels {
            return self.find_exposure(levels);
        }
        let id = without_number(&wanted.id);
        let with_id = self.by_id.get(id);
        let at_locus = locus_of(self.karyotype, wanted).and_then(|locus| self.by_locus.get(&locus));
        let mut reason = self.exclusion_reasons.get(id).map(|reason| format!("left out of this cohort: {reason}"));
        for candidates in [with_id, at_locus].into_iter().flatten() {
            let mut matches = Vec::new();
            for &place in candidates {
                match self.compare(wanted, place) {
                    Ok(found) => matches.push(found),
                    Err(problem) => reason = reason.or(Some(problem)),
                }
            }
            match matches[..] {
                [] => {}
                [only] => return Ok(only),
                _ => reason = Some(format!("{} variants of this cohort fit it", matches.len())),
            }
        }
        Err(reason.unwrap_or_else(|| "no usable variant has its ID or its position".into()))
    }

    fn compare(&self, wanted: &Variant, place: Place) -> Result<Match, String> {
        let found = self.study.variant(place);
        // Positions may differ between genome builds. Chromosomes must agree, because an ID that is only a serial
        // number may stand for any variant.
        if let Some(wanted_locus) = locus_of(self.karyotype, wanted)
            && let Some(found_locus) = locus_of(self.karyotype, found)
            && wanted_locus.chromosome != found_locus.chromosome
        {
            return Err(format!("its ID is on chromosome {} in this cohort", found.chromosome));
        }
        Ok(Match { place, is_swapped: alleles::is_swapped(wanted, found, self.same_strand)? })
    }
}
