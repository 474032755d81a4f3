//! Reads the variants in one pass, and adds each to the study or to its exclusions.

mod chromosome_numbers;

use rayon::prelude::*;
use shared::{
    chunk::{Builder, Calls},
    index::Row,
    quality::{self, Reason},
    study::{ExcludedVariant, Exclusion, Study, Text, Variant},
};
use tracing::info;

use self::chromosome_numbers::ChromosomeNumbers;
use crate::{
    error::{Error, listed, quoted},
    fileset::{Batch, Fileset},
    genotypes::{Content, Record},
    scrutiny::Scrutiny,
    selection::Selection,
    variant_filter::{Membership, VariantFilter},
    variant_id,
};

pub struct VariantLoader<'a> {
    pub fileset: &'a Fileset,
    pub filter: &'a VariantFilter<'a>,
    /// The study's samples in the job's order, as indices into the genotype file.
    pub samples: &'a [u32],
    /// The set of samples in which Hardy-Weinberg equilibrium is tested.
    pub unaffected_founders: Vec<u64>,
    pub scrutiny: Scrutiny,
}

enum Verdict<'a> {
    Keep { calls: Calls<'a>, membership: Membership },
    Exclude { reason: String, detail: Option<String> },
}

/// What the pass has found so far, other than what it has put in the study.
#[derive(Default)]
struct Seen {
    chromosomes: ChromosomeNumbers,
    /// The membership of each variant that was kept.
    memberships: Vec<Membership>,
    excluded_rows: Vec<Row>,
    /// The first few IDs, for an error about a list that matches none.
    example_ids: String,
    doubtful_calls: u64,
    /// The first variant of a sex chromosome whose dosages do not say who has one copy.
    without_ploidy: Option<Text>,
}

impl VariantLoader<'_> {
    /// If there is a `builder`, it receives the calls of the variants that are kept.
    pub fn load(&self, study: &mut Study, mut builder: Option<&mut Builder>) -> Result<(), Error> {
        let mut seen = Seen::default();
        let wants = |row, variant: &Variant| self.filter.accepts(row, variant);
        let add = |batch: Batch| self.add_batch(&batch, study, builder.as_deref_mut(), &mut seen);
        let read = || self.fileset.pass(self.samples, |_| true, wants, add);
        let (outcome, digests) = rayon::join(read, || self.fileset.digests());
        outcome?;
        study.inputs.extend(digests?);
        self.finish(study, seen)
    }

    fn add_batch(&self, batch: &Batch, study: &mut Study, mut builder: Option<&mut Builder>, seen: &mut Seen) {
        if seen.example_ids.is_empty() {
            seen.example_ids = listed(batch.records.iter().take(3).map(|record| record.variant.id.as_str()), 3);
        }
        for (offset, (record, verdict)) in batch.records.iter().zip(self.verdicts(batch)).enumerate() {
            if let Content::Calls(calls) = &record.content {
                seen.doubtful_calls += u64::from(calls.doubtful);
                study.has_dosages |= calls.imputation.is_some();
            }
            if self.lacks_ploidy(record) {
                seen.without_ploidy.get_or_insert_with(|| record.variant.id.clone());
            }
            let row = Row((batch.first_row + offset) as u32);
            let id = variant_id::id_of(&record.variant);
            let chromosome = seen.chromosomes.number(&record.variant.chromosome, self.filter.selection.karyotype);
            match verdict {
                Verdict::Keep { calls, membership } => {
                    study.variants.push(Variant { id, ..record.variant.clone() });
                    study.rows.push(row);
                    study.chromosomes.push(chromosome);
                    seen.memberships.push(membership);
                    if let Some(builder) = &mut builder {
                        builder.push(calls);
                    }
                }
                Verdict::Exclude { reason, detail } => {
                    let what = ExcludedVariant { id, chromosome };
                    study.excluded_variants.push(Exclusion { what, reason, detail });
                    seen.excluded_rows.push(row);
                }
            }
        }
    }

    fn verdicts<'b>(&self, batch: &'b Batch) -> Vec<Verdict<'b>> {
        let calls = batch.calls_by_record();
        let records = batch.records.par_iter().enumerate();
        records.map(|(offset, record)| self.verdict(batch.first_row + offset, record, calls[offset])).collect()
    }

    fn verdict<'b>(&self, row: usize, record: &Record, calls: Option<Calls<'b>>) -> Verdict<'b> {
        let variant = &record.variant;
        let membership = match self.filter.apply(row, variant) {
            Ok(membership) => membership,
            Err(reason) => return Verdict::Exclude { reason, detail: None },
        };
        // The calls of every variant that passes the filter were asked for, so only a multiallelic one lacks them.
        let Some(calls) = calls else {
            return Verdict::Exclude { reason: "more than two alleles".into(), detail: None };
        };
        let filters = self.filter.selection.options.filters();
        let filtered = self.poor_imputation(record).or_else(|| filters.reason_to_exclude(calls, self.samples.len()));
        match filtered.or_else(|| self.departure_from_equilibrium(variant, calls)) {
            Some(Reason { reason, detail }) => Verdict::Exclude { reason, detail },
            None => Verdict::Keep { calls, membership },
        }
    }

    fn poor_imputation(&self, record: &Record) -> Option<Reason> {
        let least = self.filter.selection.options.min_info();
        let r2 = record.imputation()?.r2.max(0.0);
        let reason = || format!("an imputation r2 below --min-info {least}");
        (r2 < least).then(|| Reason { reason: reason(), detail: Some(format!("{r2:.6}")) })
    }

    fn lacks_ploidy(&self, record: &Record) -> bool {
        let karyotype = self.filter.selection.karyotype;
        record.imputation().is_some_and(|imputation| !imputation.has_ploidy)
            && karyotype.is_sex_chromosome(&karyotype.chromosome(&record.variant.chromosome))
    }

    /// Only autosomes are tested.
    fn departure_from_equilibrium(&self, variant: &Variant, calls: Calls) -> Option<Reason> {
        let Selection { options, karyotype, .. } = self.filter.selection;
        let threshold = options.hwe?;
        if !karyotype.is_autosome(&karyotype.chromosome(&variant.chromosome)) {
            return None;
        }
        let p = quality::hardy_weinberg(calls.counts_within(&self.unaffected_founders));
        if p < threshold {
            Some(Reason {
                reason: format!("out of Hardy-Weinberg equilibrium at --hwe {threshold:e}"),
                detail: Some(format!("{p:.6e}")),
            })
        } else {
            None
        }
    }

    /// Makes the checks that need every variant to have been seen, and completes the study.
    fn finish(&self, study: &mut Study, seen: Seen) -> Result<(), Error> {
        let selection = self.filter.selection;
        let location = self.fileset.variants_location();
        info!("{location}: {} variants", study.variants.len() + seen.excluded_rows.len());
        if seen.doubtful_calls > 0 {
            info!(
                "{location}: {} calls are made missing, because they are dosages beyond --hard-call-threshold, \
                 half calls, or calls of more than two alleles",
                seen.doubtful_calls
            );
        }
        if let Some(id) = &seen.without_ploidy {
            self.scrutiny.doubt(Err(location.error(format!(
                "the variant {} is on X or Y and has only dosages, so a male's 1 may be one allele of one or of two; \
                 add GT or GP, or give plink2 the samples' sex and --make-pgen",
                quoted(id)
            ))))?;
        }
        seen.chromosomes.check(selection, &location)?;
        for list in self.filter.lists() {
            let must_match = list.input.role != "exclude";
            list.check(must_match, &seen.example_ids)?;
            study.inputs.push(list.input.clone());
        }
        study.not_autosomes = seen.chromosomes.not_autosomes(selection.karyotype);
        if selection.options.set_a.is_some() {
            study.lists = Some(seen.memberships);
        }
        variant_id::number_duplicates(study, &seen.excluded_rows);
        Ok(())
    }
}
