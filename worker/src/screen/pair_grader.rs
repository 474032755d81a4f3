//! Grades the pairs that pass the interaction list's pass, 16 at a time.
//!
//! A pair's grade must be the same however its sums were counted, so its cells are put in model order.

use fearless_simd::{dispatch, f32x16, i32x16, prelude::*};
use methods::{
    interaction::{CELLS, Link},
    score_test::LEAST_SHARE,
};
use shared::{index::Place, margin::Grade, model::Model};
use stats::{isa::Isa, tails::PValue};

use super::{
    pair_fit::PairFit,
    pair_pass::Shortfall,
    pair_screen::{PairScreen, PairThresholds},
    rough::{rate, real},
    statistics::LANES,
};
use crate::kernel::Amounts;

#[derive(Clone, Copy, Debug)]
pub struct GradedPair {
    pub model: Model,
    pub grade: Grade,
}

struct Waiting {
    model: Model,
    freedom: u32,
}

pub struct PairGrader<'a> {
    isa: Isa,
    screen: &'a PairScreen,
    least: Grade,
    thresholds: PairThresholds,
    waiting: Vec<Waiting>,
    /// These two have a lane for each pair that waits.
    tables: [Amounts<[i32; LANES]>; CELLS],
    inflations: [f32; LANES],
    /// The pairs that have reached the least grade.
    pub found: Vec<GradedPair>,
}

impl<'a> PairGrader<'a> {
    pub fn new(isa: Isa, screen: &'a PairScreen, least: Grade) -> Self {
        Self {
            isa,
            screen,
            least,
            thresholds: screen.thresholds(least),
            waiting: Vec::new(),
            tables: Default::default(),
            inflations: Default::default(),
            found: Vec::new(),
        }
    }

    pub fn set_least(&mut self, least: Grade) {
        if least != self.least {
            self.least = least;
            self.thresholds = self.screen.thresholds(least);
        }
    }

    /// What a pair must pass to be worth grading.
    pub fn thresholds(&self) -> PairThresholds {
        self.thresholds
    }

    /// Takes a pair whose cells are numbered by the variants at these `places`, in that order.
    pub fn push(&mut self, places: [Place; 2], inflation: f32, cells: &[Amounts; CELLS]) {
        let lane = self.waiting.len();
        let mut occupied = 0;
        for (cell, table) in self.tables.iter_mut().enumerate() {
            let sums = cells[if places.is_sorted() { cell } else { 3 * (cell % 3) + cell / 3 }];
            table.residual[lane] = sums.residual;
            table.weight[lane] = sums.weight;
            occupied |= usize::from(sums != Amounts::ZERO) << cell;
        }
        self.inflations[lane] = inflation;
        self.waiting.push(Waiting { model: Model::new(places), freedom: self.screen.freedoms[occupied] });
        if self.waiting.len() == LANES {
            self.grade_waiting();
        }
    }

    pub fn grade_waiting(&mut self) {
        let likelihood_ratios = dispatch!(self.isa.level(), simd => self.likelihood_ratios(simd).to_array());
        for (lane, Waiting { model, freedom }) in self.waiting.drain(..).enumerate() {
            let likelihood_ratio = f64::from(likelihood_ratios[lane]);
            let grade = if self.inflations[lane].is_infinite() || !likelihood_ratio.is_finite() {
                Grade::HIGHEST
            } else if likelihood_ratio < self.thresholds.at(freedom) {
                continue;
            } else {
                Grade::of(PValue::chi_square(likelihood_ratio, freedom).as_chi_square())
            };
            if grade >= self.least {
                self.found.push(GradedPair { model, grade });
            }
        }
    }

    /// Each is raised by its pair's inflation, and is no higher than the pass's bound.
    #[inline(always)]
    fn likelihood_ratios<S: Simd>(&self, simd: S) -> f32x16<S> {
        let screen = self.screen;
        let zero = f32x16::splat(simd, 0.0);
        let shortfall = Shortfall::new(screen.link, 1.0);
        let mut cells = [Amounts { residual: zero, weight: zero }; CELLS];
        let mut bound = zero;
        let mut all_weights = zero;
        for (cell, sums) in cells.iter_mut().zip(&self.tables) {
            let residual = real(i32x16::load_array_ref(simd, &sums.residual)) * screen.units.residual as f32;
            let weight = real(i32x16::load_array_ref(simd, &sums.weight)) * screen.units.weight as f32;
            *cell = screen.repairs.apply(Amounts { residual, weight });
            // No weight may be lower than the pass took it to be.
            bound += residual * rate(residual, shortfall.lowered(residual, weight.max(cell.weight)));
            all_weights += cell.weight;
        }
        let factors = f32x16::load_array_ref(simd, &self.inflations) + 1.0;
        let deviance = PairFit::new(screen.test, screen.link, &cells).deviance();
        // A deviance that is not a number gives way to the bound.
        let raised = deviance.simd_lt(bound).select(deviance.max(0.0), bound) * factors;
        if screen.link != Link::Linear {
            return raised;
        }
        // A linear model estimates its variance anew, from what the cells leave of it.
        raised / (-rate(bound * factors, all_weights) + 1.0).max(LEAST_SHARE as f32)
    }
}
