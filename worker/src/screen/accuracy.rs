//! The table screen where only the balanced accuracy matters, and the sums pass 15 bits.
//!
//! The high-risk group's excess is the sum of the cells' excesses that are positive. That needs no exact labels, since
//! a cell whose sign is in doubt adds next to nothing either way, and so single precision serves.

use fearless_simd::{dispatch, f32x16, prelude::*};
use shared::{folds::DEFAULT_FOLDS, partial::Cutoffs};
use stats::isa::Isa;

use super::{
    batch::{Batch, Search},
    rough::real,
    table::{TableScreen, rounding},
};
use crate::kernel::{ByStatus, PairSource, PairTable, Shape, VECTORS};

/// A cell's excess is the difference of two products, each with three roundings of 2^-24. Over all cells the products
/// sum to twice that of the totals, so Youden's index is out by under 4e-7, besides a share that the cutoff allows for.
const ROUNDING: f64 = 1e-6;

impl TableScreen {
    pub(super) fn search_by_accuracy(
        &self,
        isa: Isa,
        shape: Shape,
        batch: &Batch,
        cutoffs: &Cutoffs,
        search: &mut Search,
    ) {
        // Naming the usual shapes lets the compiler unroll the loops over them.
        const COMPLETE: Shape = Shape::pair(false, DEFAULT_FOLDS);
        const WITH_MISSING: Shape = Shape::pair(true, DEFAULT_FOLDS);
        match shape {
            COMPLETE => dispatch!(isa.level(), simd => self.pass(simd, COMPLETE, batch, cutoffs, search)),
            WITH_MISSING => dispatch!(isa.level(), simd => self.pass(simd, WITH_MISSING, batch, cutoffs, search)),
            _ => dispatch!(isa.level(), simd => self.pass(simd, shape, batch, cutoffs, search)),
        }
    }

    #[inline(always)]
    fn pass<S: Simd>(&self, simd: S, shape: Shape, batch: &Batch, cutoffs: &Cutoffs, search: &mut Search) {
        let errors = ByStatus {
            cases: f32x16::splat(simd, self.errors.cases as f32),
            controls: f32x16::splat(simd, self.errors.controls as f32),
        };
        let mut table =
            PairTable::<S, false>::new(simd, shape, PairSource::own(&self.weights), batch.counted, &mut search.buffers);
        for strip in batch.stretches(16 * VECTORS) {
            table.load(strip);
            for view in batch.views.clone() {
                let youden = (self.cutoff(cutoffs, view).youden - ROUNDING) as f32;
                let left_out = shape.left_out(view);
                for vector in 0..VECTORS {
                    let grid = table.grid(vector, left_out);
                    let [all_cases, all_controls] = grid.called();
                    let all_cases = real(all_cases);
                    let all_controls = real(all_controls);
                    let mut excess = f32x16::splat(simd, 0.0);
                    grid.for_each_cell(
                        #[inline(always)]
                        |[cases, controls]| {
                            excess += real(cases).mul_sub(all_controls, real(controls) * all_cases).max(0.0);
                        },
                    );
                    let rounding = rounding::<S, _>(ByStatus { cases: all_cases, controls: all_controls }, errors);
                    let passed = (excess + rounding).simd_ge(all_cases * all_controls * youden).to_bitmask();
                    if passed != 0 {
                        search.found.keep(batch, view, strip + 16 * vector, passed);
                    }
                }
            }
        }
    }
}
