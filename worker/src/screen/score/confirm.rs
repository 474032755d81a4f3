//! The last tier: a candidate's own risk groups, from unrounded sums.

use fearless_simd::{dispatch, f32x4, prelude::*};
use shared::{
    bits,
    cells::{Cells, Labels},
    isa::Isa,
};

use super::{
    Cell, DEPLETED, EMPTY, Need, ScoreScreen,
    lanes::with_entanglement,
    main_effects,
    null::{Collapse, View},
};
use crate::screen::Candidate;

impl View {
    fn sums(&self, isa: Isa, samples: &[u64], deviance: f32) -> Cell {
        Cell {
            residual: self.residuals.sum(isa, samples) as f32,
            weight: self.weights.sum(isa, samples) as f32,
            deviance,
        }
    }
}

impl ScoreScreen {
    /// Whether a labelled candidate may still reach its cutoff. `rounded` holds its cells, among others.
    pub fn confirms(&self, isa: Isa, candidate: &Candidate, rounded: &[Cell], cells: &Cells, labels: Labels) -> bool {
        let (view, Need { uncorrelated, per_correlation, correlation, .. }) =
            (&self.null.views[candidate.view], candidate.need);
        let reaches = |x: f32, correlation: f32| x >= uncorrelated - per_correlation * correlation;
        if self.adjust_main {
            let (rounded, is_linear) =
                (self.cells_of(candidate, rounded), matches!(self.null.collapse, Collapse::Never));
            let most = |cells: &[Cell], slack| {
                main_effects::most_beyond(self.order, cells, labels, slack, correlation, is_linear)
            };
            let exact = || {
                cells
                    .iter()
                    .zip(rounded)
                    .map(|(samples, cell)| view.sums(isa, samples, cell.deviance))
                    .collect::<Vec<_>>()
            };
            return reaches(most(rounded, view.slack), correlation) && reaches(most(&exact(), 0.0), correlation);
        }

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
        reaches(split, correlation) && {
            let weights = groups.map(|group| f64::from(group.weight));
            let explained = self.null.exact_loadings.iter().map(|loadings| {
                let (high, low) = (loadings.sum(isa, &high), loadings.sum(isa, &low));
                let in_no_cell = (loadings.total() - high - low, view.weights.total() - weights[0] - weights[1]);
                let terms = [(high, weights[0]), (low, weights[1]), in_no_cell];
                terms.iter().map(|(loading, weight)| loading * loading / weight.max(EMPTY.into())).sum::<f64>()
            });
            reaches(split, with_entanglement(explained.sum::<f64>() as f32))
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
