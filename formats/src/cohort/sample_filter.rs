//! Decides which samples are analysed, and why each of the others is not.

use std::collections::BTreeSet;

use shared::{
    chunk::MISSING,
    study::{Exclusion, IN_FIRST_COHORT, SampleId, Variant},
};
use stats::bits;

use super::{columns::Columns, files::SampleFiles};
use crate::{
    error::{Error, quoted},
    fileset::{Batch, Fileset},
    variant_filter::VariantFilter,
};

pub struct FilteredSamples {
    /// The indices of the analysed samples in the genotype file, in ascending order. There is at least one.
    pub kept: Vec<u32>,
    pub exclusions: Vec<Exclusion<SampleId>>,
}

pub fn apply(
    fileset: &Fileset,
    variant_filter: &VariantFilter,
    files: &SampleFiles,
    columns: &Columns,
) -> Result<FilteredSamples, Error> {
    let samples = &fileset.sample_list().samples;
    let mind = variant_filter.selection.options.mind;
    let missing_rates = if mind.is_some() { missing_rates(fileset, variant_filter)? } else { Vec::new() };
    let mut kept = Vec::new();
    let mut exclusions = Vec::new();
    for (sample, id) in samples.iter().enumerate() {
        if let Some(reason) = files.reason_to_exclude(sample).or_else(|| columns.reason_to_exclude(sample)) {
            exclusions.push(exclusion(id, reason, None));
        } else if variant_filter.selection.in_first_cohort.contains(id) {
            exclusions.push(exclusion(id, IN_FIRST_COHORT.into(), None));
        } else if let Some(limit) = mind
            && missing_rates[sample] > limit
        {
            let detail = format!("{:.6}", missing_rates[sample]);
            exclusions.push(exclusion(id, format!("more calls missing than --mind {limit}"), Some(detail)));
        } else {
            kept.push(sample as u32);
        }
    }
    if kept.is_empty() {
        let lacks_trait = files.pheno.is_none() && !columns.target.is_known(0);
        let hint = if lacks_trait { "; give a table of traits with --pheno" } else { "" };
        return Err(columns.target.location.error(format!(
            "no sample is left to analyse (the first, {}: {}){hint}",
            quoted(&samples[0].individual),
            exclusions[0].reason
        )));
    }
    let ungenotyped: BTreeSet<&SampleId> = files.tables().flat_map(|table| &table.join.ungenotyped).collect();
    for id in ungenotyped {
        exclusions.push(exclusion(id, "not in the genotype file".into(), None));
    }
    Ok(FilteredSamples { kept, exclusions })
}

fn exclusion(id: &SampleId, reason: String, detail: Option<String>) -> Exclusion<SampleId> {
    Exclusion { what: id.clone(), reason, detail }
}

/// The fraction of each sample's calls that are missing, among the variants that pass the filter.
fn missing_rates(fileset: &Fileset, variant_filter: &VariantFilter) -> Result<Vec<f64>, Error> {
    let sample_count = fileset.sample_list().samples.len();
    let samples: Vec<u32> = (0..sample_count as u32).collect();
    // There is a count for each bit of each word, including the padding after the last sample.
    let mut missing_counts = vec![[0u32; 64]; bits::words(sample_count)];
    let mut variants = 0u32;
    let count_missing = |batch: Batch| {
        for calls in batch.calls() {
            variants += 1;
            for (word, counts) in calls.with_code(MISSING).zip(&mut missing_counts) {
                for bit in bits::ones(word) {
                    counts[bit] += 1;
                }
            }
        }
    };
    let wants = |row, variant: &Variant| variant_filter.accepts(row, variant);
    fileset.pass(&samples, |_| true, wants, count_missing)?;
    let missing_counts = &missing_counts.as_flattened()[..sample_count];
    Ok(missing_counts.iter().map(|&count| f64::from(count) / f64::from(variants.max(1))).collect())
}
