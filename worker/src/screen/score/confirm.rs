//! The last tier: a candidate's own risk groups, from unrounded sums.

use fearless_simd::{dispatch, f32x4, prelude::*};
use shared::{bits, cells::Labels, isa::Isa};

use super::{
    Cell, DEPLETED, EMPTY, Need, ScoreScreen,
    lanes::with_entanglement,
    main_effects::MainEffects,
    null::{Collapse, View},
};
use crate::screen::{Candidate, LazyCells};

impl View {
    fn sums(&self, isa: Isa, samples: &[u64], deviance: f32) -> Cell {
        Cell {
            residual: self.residuals.sum(isa, samples) as f32,
            weight: self.weights.sum(isa, samples) as f32,
            deviance,
        }
    }
}

impl Need {
    fn is_met(self, x: f32, correlation: f32) -> bool {
        x >= self.uncorrelated - self.per_correlation * correlation
    }
}

impl ScoreScreen {
    /// Whether a labelled candidate may still reach its cutoff. `rounded` holds its cells, among others.
    pub fn confirms(
        &self,
        isa: Isa,
        candidate: &Candidate,
        rounded: &[Cell],
        cells: &LazyCells,
        labels: Labels,
    ) -> bool {
        let (view, need) = (&self.null.views[candidate.view], candidate.need);
        if self.adjust_main {
            return self.confirms_beyond_main(isa, view, need, self.cells_of(candidate, rounded), cells, labels);
        }
        let cells = cells.all();
        let high = cells.high_risk(labels);
        let low: Vec<u64> = cells.called().iter().zip(&high).map(|(called, high)| called & !high).collect();
        let groups = [view.sums(isa, &high, 0.0), view.sums(isa, &low, 0.0)];
        if self.collapses(isa, &high, groups[0]) || self.collapses(isa, &low, groups[1]) {
            return true;
        }
        let split = dispatch!(isa.level(), simd => {
            let residuals = f32x4::from_fn(simd, |lane| groups[lane % 2].residual);
            let terms = view.term(residuals, f32x4::from_fn(simd, |lane| groups[lane % 2].weight));
            terms[0] + terms[1]
        });
        need.is_met(split, need.correlation) && {
            let loadings = [&high, &low].map(|group| self.null.exact_loadings.sums(isa, group));
            let [within, outside] = self.explained(view, &groups, &loadings);
            need.is_met(split, with_entanglement(within + outside))
        }
    }

    /// The squared correlations with the covariates, summed over some groups, and that of the samples in none.
    fn explained(&self, view: &View, groups: &[Cell], loadings: &[Vec<f32>]) -> [f32; 2] {
        let term =
            |loadings: &[f32], weight: f32| loadings.iter().map(|own| own * own).sum::<f32>() / weight.max(EMPTY);
        let (mut within, mut rest, total) = (0.0, self.null.exact_loadings.totals.clone(), view.weights.total() as f32);
        let mut weight = total;
        for (group, loadings) in groups.iter().zip(loadings) {
            within += term(loadings, group.weight);
            rest.iter_mut().zip(loadings).for_each(|(rest, own)| *rest -= own);
            weight -= group.weight;
        }
        // What is left of the weight may be only rounding error.
        [within, term(&rest, weight.max(1e-6 * total))]
    }

    /// The same with the variants' allele counts in the model: from rounded sums, exact sums, and exact loadings.
    fn confirms_beyond_main(
        &self,
        isa: Isa,
        view: &View,
        need: Need,
        rounded: &[Cell],
        cells: &LazyCells,
        labels: Labels,
    ) -> bool {
        let Some(fit) = MainEffects::new(self.order, rounded, labels) else { return true };
        if !need.is_met(fit.most_beyond(view.slack, need.correlation, &self.null), need.correlation) {
            return false;
        }
        let sets = || cells.all().iter();
        let exact: Vec<_> = sets().zip(rounded).map(|(samples, cell)| view.sums(isa, samples, cell.deviance)).collect();
        let Some(fit) = MainEffects::new(self.order, &exact, labels) else { return true };
        let reaches = |correlation| need.is_met(fit.most_beyond(0.0, correlation, &self.null), correlation);
        reaches(need.correlation) && {
            let loadings: Vec<_> = sets().map(|samples| self.null.exact_loadings.sums(isa, samples)).collect();
            // Only the model's own terms take variance, but any cell can become entangled.
            let [within, outside] = self.explained(view, &exact, &loadings);
            reaches(with_entanglement(within + outside) - within + fit.explained(&loadings))
        }
    }

    fn collapses(&self, isa: Isa, samples: &[u64], group: Cell) -> bool {
        match &self.null.collapse {
            Collapse::Never => false,
            Collapse::Depleted => group.residual < -DEPLETED * group.weight,
            Collapse::Lacking { classes, .. } => {
                classes.iter().any(|(_, class)| bits::count_both(isa, class, samples) == 0)
            }
        }
    }
}
