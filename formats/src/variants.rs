//! Filters the variants as their genotypes stream past.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use shared::{
    bits,
    chunk::{Builder, Calls, MISSING},
    quality::{self, Excuse},
    study::{Excluded, Exclusion, Study, Text, Variant},
};
use tracing::{info, warn};

use crate::{
    chromosomes::{Chromosome, Chromosomes},
    error::{Error, Place, listed},
    fileset::{Batch, Fileset},
    genotypes::{Content, Record},
    lists,
    selection::{Chooser, Selection},
};

/// The chromosomes met so far, numbered as they first occur.
#[derive(Default)]
struct Met {
    by_label: HashMap<Text, u32>,
    numbers: BTreeMap<Chromosome, u32>,
}

impl Met {
    fn number(&mut self, label: &Text, selection: &Selection) -> u32 {
        let next = self.numbers.len() as u32;
        *self
            .by_label
            .entry(label.clone())
            .or_insert_with(|| *self.numbers.entry(selection.karyotype.chromosome(label)).or_insert(next))
    }

    fn check(&self, selection: &Selection, place: &Place) -> Result<(), Error> {
        let mut labels: Vec<&str> = self.by_label.keys().map(Text::as_str).collect();
        labels.sort_by_key(|label| (self.by_label[*label], *label));
        selection.check_species(labels.iter().copied(), place)?;
        let Some(chosen) = &selection.chromosomes else { return Ok(()) };
        let absent = Chromosomes(chosen.0.iter().filter(|own| !self.numbers.contains_key(own)).cloned().collect());
        if absent == *chosen {
            return Err(
                place.error(format!("has no variant on --chr {chosen}; its chromosomes are {}", listed(labels, 30)))
            );
        } else if !absent.0.is_empty() {
            warn!("{place}: has no variant on chromosome {absent}");
        }
        Ok(())
    }
}

/// Gives the variants that share an ID their numbers in the genotype file.
fn distinguish(study: &mut Study, excluded_rows: &[u32]) {
    let excluded = study
        .exclusions
        .iter_mut()
        .filter_map(|own| if let Excluded::Variant(id, _) = &mut own.what { Some(id) } else { None });
    let kept = study.variants.iter_mut().map(|variant| &mut variant.id).zip(&study.rows);
    let mut ids: Vec<(&mut Text, &u32)> = kept.chain(excluded.zip(excluded_rows)).collect();
    ids.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let repeated = ids.chunk_by_mut(|a, b| a.0 == b.0).filter(|same| same.len() > 1).flatten();
    let count = repeated.map(|(id, row)| id.push_str(&format!("#{}", *row + 1))).count();
    if count > 0 {
        warn!("{count} variants share their ID with another; each gets # and its number in the genotype file");
    }
}

/// Each sample's share of missing calls, over the chosen variants.
pub fn missing_shares(fileset: &Fileset, samples: &[u32], chooser: &Chooser) -> Result<Vec<f64>, Error> {
    let (mut missing, mut variants) = (vec![0u32; 64 * bits::words(samples.len())], 0);
    let count = |batch: Batch| {
        for calls in batch.calls() {
            variants += 1;
            for (word, counts) in calls.with_code(MISSING).zip(missing.chunks_exact_mut(64)) {
                bits::ones(word).for_each(|bit| counts[bit] += 1);
            }
        }
    };
    fileset.pass(samples, |_| true, |row, variant| chooser.judge(row, variant).is_ok(), count)?;
    Ok(missing[..samples.len()].iter().map(|&count| f64::from(count) / f64::from(variants.max(1))).collect())
}

/// One pass that adds the variants to a study.
pub struct Loader<'a> {
    pub fileset: &'a Fileset,
    pub chooser: &'a Chooser<'a>,
    /// The study's samples in the job's order, by their numbers in the genotype file.
    pub samples: &'a [u32],
    /// Those that Hardy-Weinberg equilibrium is tested in.
    pub unaffected_founders: Vec<u64>,
}

impl Loader<'_> {
    fn excuse(&self, variant: &Variant, calls: Calls) -> Excuse {
        let Selection { filters, hwe, karyotype, .. } = self.chooser.selection;
        filters.excuse(calls, self.samples.len()).or_else(|| {
            let least = hwe.filter(|_| karyotype.is_autosome(&karyotype.chromosome(&variant.chromosome)))?;
            let p = quality::hardy_weinberg(calls.counts_within(&self.unaffected_founders));
            (p < least)
                .then(|| (format!("out of Hardy-Weinberg equilibrium at --hwe {least:e}"), Some(format!("{p:.6e}"))))
        })
    }

    /// The calls of the variants that stay go to `builder`, if there is one.
    pub fn load(&self, study: &mut Study, mut builder: Option<&mut Builder>) -> Result<(), Error> {
        let (selection, place) = (self.chooser.selection, self.fileset.place());
        let (mut met, mut lists, mut excluded_rows, mut examples) =
            (Met::default(), Vec::new(), Vec::new(), String::new());
        let mut doubtful = 0;
        let add = |batch: Batch| {
            doubtful += batch
                .records
                .iter()
                .map(|own| if let Content::Calls(_, count) = own.content { count.into() } else { 0 })
                .sum::<u64>();
            if examples.is_empty() {
                examples = listed(batch.records.iter().take(3).map(|record| record.variant.id.as_str()), 3);
            }
            let mut calls = batch.calls().into_iter();
            let calls: Vec<_> = batch
                .records
                .iter()
                .map(|own| matches!(own.content, Content::Calls(..)).then(|| calls.next())?)
                .collect();
            let judge = |(offset, (Record { variant, .. }, calls)): (usize, (&Record, &Option<Calls>))| {
                let lists = self.chooser.judge(batch.first_row + offset, variant).map_err(|reason| (reason, None))?;
                let calls = calls.ok_or_else(|| ("more than two alleles".into(), None))?;
                self.excuse(variant, calls).map_or(Ok(lists), Err)
            };
            let verdicts: Vec<_> = batch.records.par_iter().zip(&calls).enumerate().map(judge).collect();
            for (((row, Record { variant, .. }), calls), verdict) in
                (batch.first_row as u32..).zip(&batch.records).zip(calls).zip(verdicts)
            {
                let (id, chromosome) = (lists::id_of(variant), met.number(&variant.chromosome, selection));
                match verdict {
                    Ok(own) => {
                        study.variants.push(Variant { id, ..variant.clone() });
                        study.rows.push(row);
                        study.chromosomes.push(chromosome);
                        lists.push(own);
                        builder.iter_mut().zip(calls).for_each(|(builder, calls)| builder.push(calls));
                    }
                    Err((reason, detail)) => {
                        study.exclusions.push(Exclusion { what: Excluded::Variant(id, chromosome), reason, detail });
                        excluded_rows.push(row);
                    }
                }
            }
        };
        let wants = |row, variant: &Variant| self.chooser.judge(row, variant).is_ok();
        let (passed, digests) =
            rayon::join(|| self.fileset.pass(self.samples, |_| true, wants, add), || self.fileset.digests());
        passed?;
        study.inputs.extend(digests?);
        info!("{place}: {} variants", study.variants.len() + excluded_rows.len());
        if doubtful > 0 {
            info!(
                "{place}: {doubtful} calls are made missing, as dosages over 0.1 from a whole number, half calls, or calls of more than two alleles"
            );
        }
        met.check(selection, &place)?;
        for list in self.chooser.lists.iter().flatten() {
            list.check(list.input.role != "exclude", &examples)?;
            study.inputs.push(list.input.clone());
        }
        study.not_autosomes = met
            .numbers
            .iter()
            .filter(|(own, _)| !selection.karyotype.is_autosome(own))
            .map(|(_, &number)| number)
            .collect();
        study.lists = selection.set_a.is_some().then_some(lists);
        distinguish(study, &excluded_rows);
        Ok(())
    }
}
