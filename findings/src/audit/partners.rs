//! The audit's third step, which pairs each of a pair's variants with the rest of the genome.
//!
//! A table's score of interaction has a part for each tested term. A part's *inflation* is its mean over one variant's
//! tables with the panel, and at least 1. Dividing the pair's own parts by those leaves a share of its statistic.

use fearless_simd::dispatch;
use methods::{
    ancestry::{FEWEST_PANEL_VARIANTS, GenomePanel, PanelVariant},
    interaction::{CellSums, InteractionTester},
};
use shared::{
    cells::Cells,
    chunk::{Calls, MISSING},
    model::Model,
    quality, separation,
    source::LoadedGenotypes,
    study::Study,
};
use stats::{bits, isa::Isa, regression::Contribution, tails::PValue};

use crate::findings::LEVEL;

/// Where other chromosomes have too few variants, one of the same chromosome serves from this far away. That is about
/// 5 centimorgans in people, beyond which only recent admixture leaves any linkage.
const FAR_BASES: u64 = 5_000_000;

/// One sample's residual and weight, each under its genotype at each of the pair's variants, and 0 under the others.
/// Adding up these rows over a partner's genotype gives a column of both variants' tables with that partner.
type SampleRow = [f32; 16];

/// Where a row has the residual under one variant's genotype. The weight comes next.
fn place_in_row(variant: usize, genotype: usize) -> usize {
    2 * (3 * variant + genotype)
}

pub struct Partners<'a> {
    pub isa: Isa,
    pub study: &'a Study,
    pub genotypes: &'a LoadedGenotypes,
    pub panel: &'a GenomePanel,
    pub tester: &'a InteractionTester,
    pub pairs_scanned: f64,
}

/// The parts of one variant's table with a partner.
struct PartnerTable {
    chromosome: u32,
    parts: Vec<Option<f64>>,
}

/// Each part's mean over the tables that have it, and at least 1.
fn inflations(tables: &[&PartnerTable]) -> Vec<f64> {
    let inflation = |part: usize| {
        let values: Vec<f64> = tables.iter().filter_map(|table| table.parts[part]).collect();
        stats::mean(&values).max(1.0)
    };
    (0..tables[0].parts.len()).map(inflation).collect()
}

/// The sum of a table's parts, each divided by its inflation.
fn deflated(parts: &[Option<f64>], inflations: &[f64]) -> f64 {
    parts.iter().zip(inflations).map(|(part, inflation)| part.unwrap_or(0.0) / inflation).sum()
}

impl Partners<'_> {
    /// For each of up to eight pairs, the share of its statistic that remains. It is `None` where the panel has too
    /// few variants that are linked with neither of the pair's.
    pub fn shares(&self, pairs: &[Model], cells: &[Cells]) -> Vec<Option<f64>> {
        let fits = self.tester.without_interaction(cells);
        pairs.iter().zip(fits).map(|(&pair, fit)| self.share(pair, &fit)).collect()
    }

    fn share(&self, pair: Model, fit: &[Contribution]) -> Option<f64> {
        let partners = self.partners_of(pair)?;
        let calls = self.study.calls(self.genotypes, pair);
        let rows = self.rows(&calls, fit);
        let mut of_variants = [Vec::new(), Vec::new()];
        for partner in partners {
            for (table, of_variant) in self.tables(&rows, partner.calls).into_iter().zip(&mut of_variants) {
                of_variant.push(PartnerTable { chromosome: partner.locus.chromosome, parts: self.parts(table) });
            }
        }
        let share_of = |variant: usize| {
            let own_parts = self.parts(self.tables(&rows, calls[1 - variant])[variant]);
            let whole: f64 = own_parts.iter().flatten().sum();
            deflated(&own_parts, &self.inflations_by_chance(&of_variants[variant])) / whole
        };
        Some(share_of(0).min(share_of(1)).min(1.0))
    }

    /// A variant can have more than one real partner, and each would count against the others. So where one table is
    /// significant even after it has been deflated, the chromosome of the best one is left out.
    fn inflations_by_chance(&self, tables: &[PartnerTable]) -> Vec<f64> {
        let mut tables: Vec<&PartnerTable> = tables.iter().collect();
        let of_all = inflations(&tables);
        let statistic = |table: &PartnerTable| deflated(&table.parts, &of_all);
        let best = *tables.iter().max_by(|a, b| statistic(a).total_cmp(&statistic(b))).expect("there are partners");
        let is_real =
            PValue::chi_square(statistic(best), of_all.len() as u32).times(self.pairs_scanned).value() <= LEVEL;
        tables.retain(|table| table.chromosome != best.chromosome);
        if is_real && tables.len() >= FEWEST_PANEL_VARIANTS { inflations(&tables) } else { of_all }
    }

    /// The panel's variants on other chromosomes or, if those are too few, far away on the same ones too.
    fn partners_of(&self, pair: Model) -> Option<Vec<PanelVariant<'_>>> {
        let places = pair.variants();
        let is_elsewhere = |partner: &PanelVariant| {
            places.iter().all(|&place| self.study.locus(place).chromosome != partner.locus.chromosome)
        };
        let is_far = |partner: &PanelVariant| {
            places.iter().all(|&place| {
                let locus = self.study.locus(place);
                let calls = self.genotypes.calls(self.study.row(place));
                let r2 = || quality::correlation(self.isa, calls, partner.calls).powi(2);
                separation::distance(locus, partner.locus).is_none_or(|bases| bases >= FAR_BASES)
                    && !separation::are_local(locus, partner.locus, self.study.samples.len(), r2)
            })
        };
        let enough = |is_partner: &dyn Fn(&PanelVariant) -> bool| {
            let partners: Vec<PanelVariant> = self.panel.variants().filter(is_partner).collect();
            (partners.len() >= FEWEST_PANEL_VARIANTS).then_some(partners)
        };
        enough(&is_elsewhere).or_else(|| enough(&is_far))
    }

    fn rows(&self, calls: &[Calls], fit: &[Contribution]) -> Vec<SampleRow> {
        // A linear model's residuals must have a variance of 1.
        let mut unit = 1.0;
        if self.tester.is_linear() {
            let squares: f64 = fit.iter().map(|sample| sample.residual * sample.residual).sum();
            unit = (squares / fit.iter().map(|sample| sample.weight).sum::<f64>()).sqrt().max(f64::MIN_POSITIVE);
        }
        let mut rows = vec![SampleRow::default(); fit.len()];
        for (variant, calls) in calls.iter().enumerate() {
            for genotype in 0..MISSING {
                let place = place_in_row(variant, genotype);
                for sample in bits::members(&calls.with_code(genotype).collect::<Vec<_>>()) {
                    rows[sample][place] = (fit[sample].residual / unit) as f32;
                    rows[sample][place + 1] = fit[sample].weight as f32;
                }
            }
        }
        rows
    }

    /// The table of each of the pair's variants with a partner.
    fn tables(&self, rows: &[SampleRow], partner: Calls) -> [CellSums; 2] {
        let mut tables = [CellSums::default(); 2];
        for column in 0..MISSING {
            let sums = dispatch!(self.isa.level(), _ => sum_of_rows(rows, partner.with_code(column)));
            for (variant, table) in tables.iter_mut().enumerate() {
                for genotype in 0..MISSING {
                    let place = place_in_row(variant, genotype);
                    table.residuals[3 * genotype + column] = sums[place].into();
                    table.weights[3 * genotype + column] = sums[place + 1].into();
                }
            }
        }
        tables
    }

    fn parts(&self, mut table: CellSums) -> Vec<Option<f64>> {
        // A lone early event has almost no weight, and its raw score would outweigh the whole panel. So each cell gets
        // up to one more unit of weight, in step with its residual.
        if !self.tester.is_linear() {
            for (weight, residual) in table.weights.iter_mut().zip(table.residuals) {
                *weight += residual.abs().min(2.0) / 2.0;
            }
        }
        let basis = self.tester.basis();
        basis.parts(&table.residuals, &basis.information(&table.weights, |_, _| 0.0))
    }
}

/// Each sum runs in the order of the samples, so it has the same bits on every instruction set.
#[inline(always)]
fn sum_of_rows(rows: &[SampleRow], set: impl Iterator<Item = u64>) -> SampleRow {
    let mut sums = SampleRow::default();
    for (rows, word) in rows.chunks(64).zip(set) {
        for sample in bits::ones(word) {
            for (sum, value) in sums.iter_mut().zip(&rows[sample]) {
                *sum += value;
            }
        }
    }
    sums
}
