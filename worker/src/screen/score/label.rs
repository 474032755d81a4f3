//! The third tier: labelling a candidate's cells, and giving up once no labelling of the rest could reach the cutoff.
//!
//! Most candidates pass the second tier by one split, often a single early event against everyone else. The labels
//! of the two or three largest cells usually rule that out.

use fearless_simd::{dispatch, f32x4, prelude::*};
use shared::{
    cells::{Labels, MAX_CELLS},
    isa::Isa,
};

use super::{EMPTY, RoundedCell, ScoreScreen, null::View};
use crate::screen::Candidate;

/// A group with this much more weight outside the collapsed cells than they have in all has a finite effect.
const SETTLED_WEIGHT: f32 = 5.0;

/// What is known of the low-risk group and of the high-risk one.
#[derive(Clone, Copy, Default)]
struct Groups {
    residuals: [f32; 2],
    weights: [f32; 2],
    uncollapsed: [f32; 2],
}

impl ScoreScreen {
    /// `rounded` holds the candidate's cells, among others. `is_high` labels a cell by its number.
    pub fn label(
        &self,
        isa: Isa,
        candidate: &Candidate,
        rounded: &[RoundedCell],
        is_high: &dyn Fn(usize) -> bool,
    ) -> Option<Labels> {
        let (view, needed) = (&self.null.views[candidate.view], candidate.need.rounded);
        let cells = &rounded[candidate.need.first_cell..][..3usize.pow(self.order as u32)];
        let collapsed: f32 = cells.iter().map(|cell| cell.deviance).sum();
        let mut by_rate = [(0.0, 0); MAX_CELLS];
        let mut open = &mut by_rate[..cells.len()];
        (0..)
            .zip(cells)
            .for_each(|(number, cell)| open[usize::from(number)] = (cell.residual / (cell.weight + EMPTY), number));
        open.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let (mut labels, mut groups) = (Labels::default(), Groups::default());
        let weight = |open: &[(f32, u8)], k: usize| cells[usize::from(open[k].1)].weight;
        while let Some(largest) = (0..open.len()).max_by(|&a, &b| weight(open, a).total_cmp(&weight(open, b))) {
            let number = usize::from(open[largest].1);
            open.copy_within(..largest, 1);
            open = &mut open[1..];
            let (cell, group) = (cells[number], usize::from(is_high(number)));
            labels.0 |= (group as u128) << number;
            groups.residuals[group] += cell.residual;
            groups.weights[group] += cell.weight;
            groups.uncollapsed[group] += if cell.deviance > 0.0 { 0.0 } else { cell.weight };

            let may_separate = collapsed >= needed
                && groups.uncollapsed.iter().any(|&weight| weight < SETTLED_WEIGHT + collapsed / 2.0);
            // One label rules out nothing, as either group may be the one at higher risk.
            let may_rule_out = !self.adjust_main && !may_separate && open.len() + 1 < cells.len();
            if may_rule_out && !dispatch!(isa.level(), simd => reaches(simd, view, groups, cells, open, needed)) {
                return None;
            }
        }
        Some(labels)
    }
}

/// Whether any way of giving the open cells to the two groups reaches `needed`. The best is a cut of their order.
#[inline(always)]
fn reaches<S: Simd>(
    simd: S,
    view: &View,
    groups: Groups,
    cells: &[RoundedCell],
    open: &[(f32, u8)],
    needed: f32,
) -> bool {
    // The first two lanes are the groups as cells move from the second to the first, and the others the reverse.
    let open = open.iter().map(|&(_, number)| cells[usize::from(number)]);
    let (residual, weight) =
        open.clone().fold((0.0, 0.0), |(residual, weight), cell| (residual + cell.residual, weight + cell.weight));
    let lanes = |[low, high]: [f32; 2], open: f32| [low, high + open, high, low + open];
    let mut residuals = f32x4::load_array(simd, lanes(groups.residuals, residual));
    let mut weights = f32x4::load_array(simd, lanes(groups.weights, weight));
    let direction = f32x4::load_array(simd, [1.0, -1.0, 1.0, -1.0]);
    for cell in open.chain([RoundedCell { residual: 0.0, weight: 0.0, deviance: 0.0 }]) {
        let terms = view.term(residuals, weights);
        if (terms[0] + terms[1]).max(terms[2] + terms[3]) >= needed {
            return true;
        }
        residuals += direction * cell.residual;
        weights += direction * cell.weight;
    }
    false
}
