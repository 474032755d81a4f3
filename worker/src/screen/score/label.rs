//! The third tier: labelling a candidate's cells, and giving up once no labelling of the rest could reach the cutoff.
//!
//! Most candidates pass the second tier by one split, often a single early event against everyone else. The labels
//! of the two or three largest cells usually rule that out.

use fearless_simd::{dispatch, f32x4, prelude::*};
use shared::{cells::Labels, isa::Isa};

use super::{Cell, SETTLED_WEIGHT, ScoreScreen, null::View};
use crate::screen::Candidate;

/// A lighter cell adds less to X through its residual, in a group that has weight, than through its own term.
const LIGHT: f32 = 1.0;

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
        rounded: &[Cell],
        is_high: &mut dyn FnMut(usize) -> bool,
    ) -> Option<Labels> {
        let (view, needed, cells) =
            (&self.null.views[candidate.view], candidate.need.rounded, self.cells_of(candidate, rounded));
        if self.adjust_main {
            return Some(Labels::from_fn(cells.len(), is_high));
        }
        let collapsed: f32 = cells.iter().map(|cell| cell.deviance).sum();
        let (mut labels, mut groups, mut last) = (Labels::default(), Groups::default(), u32::MAX);
        for _ in cells {
            // Weights are not negative, so their bits order them. The number in the last bits parts equal ones.
            let keys = || (0..).zip(cells).map(|(number, cell)| (cell.weight.to_bits() & !0x7f | number, cell));
            last = keys().map(|(key, _)| if key < last { key } else { 0 }).max()?;
            let number = (last & 0x7f) as usize;
            let (cell, group) = (cells[number], usize::from(is_high(number)));
            labels.0 |= (group as u128) << number;
            groups.residuals[group] += cell.residual;
            groups.weights[group] += cell.weight;
            groups.uncollapsed[group] += if cell.deviance > 0.0 { 0.0 } else { cell.weight };

            let settled = if collapsed >= needed { SETTLED_WEIGHT + collapsed / 2.0 } else { LIGHT };
            let open = keys().map(|(key, &cell)| if key < last { cell } else { Cell::default() });
            if groups.uncollapsed.iter().all(|&weight| weight >= settled)
                && dispatch!(isa.level(), simd => most(simd, view, groups, open)) < needed
            {
                return None;
            }
        }
        Some(labels)
    }
}

/// The most that X can be, however the open cells are given to the two groups. Joining a group adds no more to its
/// term than the cell's own.
#[inline(always)]
fn most<S: Simd>(simd: S, view: &View, groups: Groups, open: impl Iterator<Item = Cell>) -> f32 {
    let (mut excess, mut deficit, mut heavy) = (0.0, 0.0, f32x4::splat(simd, 0.0));
    for cell in open {
        let (light_residual, heavy_residual) =
            if cell.weight < LIGHT { (cell.residual, 0.0) } else { (0.0, cell.residual) };
        excess += light_residual.max(0.0);
        deficit += light_residual.min(0.0);
        heavy += view.term(f32x4::splat(simd, heavy_residual), f32x4::splat(simd, cell.weight));
    }
    let ([low, high], [low_weight, high_weight]) = (groups.residuals, groups.weights);
    let residuals = f32x4::load_array(simd, [low + excess, low + deficit, high + excess, high + deficit]);
    let terms = view.term(residuals, f32x4::load_array(simd, [low_weight, low_weight, high_weight, high_weight]));
    terms[0].max(terms[1]) + terms[2].max(terms[3]) + heavy[0]
}
