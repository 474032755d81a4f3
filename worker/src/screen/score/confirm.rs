//! The last tier: a candidate's own risk groups, from unrounded sums.

use fearless_simd::{dispatch, f32x4, prelude::*};
use shared::{
    bits,
    cells::{self, Cells, Labels},
    isa::Isa,
    stats::ldl::Ldl,
};

use super::{
    DEPLETED, EMPTY, Need, ScoreScreen,
    null::{Collapse, View},
    with_entanglement,
};
use crate::screen::Candidate;

/// Fitting the main effects moves every cell's weight, and so the root of X, by up to this share of their own root.
const MAIN_EFFECT_DRAG: f64 = 0.3;
/// The statistic beside main effects may exceed its X by this further factor.
const MAIN_EFFECT_MARGIN: f64 = 1.3;

/// A group's U and E.
#[derive(Clone, Copy)]
struct Group {
    residual: f64,
    weight: f64,
}

impl View {
    fn group(&self, isa: Isa, samples: &[u64]) -> Group {
        Group { residual: self.residuals.sum(isa, samples), weight: self.weights.sum(isa, samples) }
    }
}

impl ScoreScreen {
    pub fn confirms(&self, isa: Isa, candidate: &Candidate, cells: &Cells, labels: Labels) -> bool {
        let (view, Need { uncorrelated, per_correlation, correlation, .. }) =
            (&self.null.views[candidate.view], candidate.need);
        let reaches = |x: f64, correlation: f32| x as f32 >= uncorrelated - per_correlation * correlation;
        if self.adjust_main {
            return reaches(self.beyond_main_effects(isa, view, cells, labels), correlation);
        }
        let high = cells.high_risk(labels);
        let low: Vec<u64> = cells.called().iter().zip(&high).map(|(called, high)| called & !high).collect();
        let groups = [view.group(isa, &high), view.group(isa, &low)];
        if self.collapses(isa, &high, groups[0]) || self.collapses(isa, &low, groups[1]) {
            return true;
        }
        let split = dispatch!(isa.level(), simd => {
            let residuals = f32x4::from_fn(simd, |lane| groups[lane % 2].residual as f32);
            let terms = view.term(residuals, f32x4::from_fn(simd, |lane| groups[lane % 2].weight as f32));
            f64::from(terms[0] + terms[1])
        });
        reaches(split, correlation) && {
            // The loadings sum to zero over all samples, so those in no cell have what the two groups lack.
            let missing = view.weights.total() - groups[0].weight - groups[1].weight;
            let explained = self.null.exact_loadings.iter().map(|loadings| {
                let (high, low) = (loadings.sum(isa, &high), loadings.sum(isa, &low));
                let terms =
                    [(high, groups[0].weight), (low, groups[1].weight), (loadings.total() - high - low, missing)];
                terms.iter().map(|(loading, weight)| loading * loading / weight.max(EMPTY.into())).sum::<f64>()
            });
            reaches(split, with_entanglement(explained.sum::<f64>() as f32))
        }
    }

    fn collapses(&self, isa: Isa, samples: &[u64], group: Group) -> bool {
        match &self.null.collapse {
            Collapse::Never => false,
            Collapse::Depleted => group.residual < -f64::from(DEPLETED) * group.weight,
            Collapse::Lacking { classes, .. } => {
                classes.iter().any(|(_, class)| bits::count_both(isa, class, samples) == 0)
            }
        }
    }

    /// The most that X for the labels can be once the allele counts are fitted.
    fn beyond_main_effects(&self, isa: Isa, view: &View, cells: &Cells, labels: Labels) -> f64 {
        let groups: Vec<Group> = cells.iter().map(|cell| view.group(isa, cell)).collect();
        let terms = self.order + 2;
        let mut design = Vec::with_capacity(groups.len() * terms);
        for cell in 0..groups.len() {
            design.push(1.0);
            design.extend(cells::genotypes_of(cell, self.order).map(|count| count as f64));
            design.push(f64::from(labels.is_high(cell)));
        }
        let rows = || design.chunks(terms).zip(&groups);
        let information = Ldl::new(terms, 0.0, |a, b| rows().map(|(x, group)| x[a] * x[b] * group.weight).sum());
        if information.pivots().iter().any(|&pivot| pivot < 1.0) {
            return f64::INFINITY;
        }
        let scores =
            information.whiten((0..terms).map(|a| rows().map(|(x, group)| x[a] * group.residual).sum()).collect());
        let main: f64 = scores[..terms - 1].iter().map(|score| score * score).sum();
        let root = scores[terms - 1].abs() + MAIN_EFFECT_DRAG * main.sqrt();
        // S may also single out cells too far from the null model for a score to speak for them.
        let is_far = |&(cell, group): &(&[u64], &Group)| match self.null.collapse {
            Collapse::Depleted => group.residual.abs() > 0.5 * group.weight,
            _ => self.collapses(isa, cell, *group),
        };
        let far = cells
            .iter()
            .zip(&groups)
            .filter(is_far)
            .map(|(_, Group { residual, weight })| residual * residual / weight.max(EMPTY.into()) + weight);
        MAIN_EFFECT_MARGIN * root * root + 2.0 * far.sum::<f64>()
    }
}
