//! One pass over the samples at given coefficients, a block at a time, and the sums that it builds.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::{
    batch::Batch,
    block::{self, BLOCK, Block, Ones, Shared, ZEROS},
    design::Regression,
    lanes::{self, LANES, Lanes},
};
use crate::{isa::Isa, ldl::Ldl};

/// A likelihood and its first two derivatives.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    pub loglik: Lanes,
    pub score: Vec<Lanes>,
    /// Row-major, filled on and below the diagonal.
    information: Vec<Lanes>,
}

impl Evaluation {
    pub fn score(&self, lane: usize) -> Vec<f64> {
        self.score.iter().map(|score| score.0[lane]).collect()
    }

    pub fn information(&self, lane: usize, tolerance: f64) -> Ldl {
        let terms = self.score.len();
        Ldl::new(terms, tolerance, |row, column| self.information[row * terms + column].0[lane])
    }

    #[inline(always)]
    pub fn information_row(&mut self, row: usize) -> &mut [Lanes] {
        let terms = self.score.len();
        &mut self.information[row * terms..][..=row]
    }
}

/// What one sample contributes to one model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contribution {
    pub predictor: f64,
    /// The derivative of the log-likelihood by the sample's predictor.
    pub residual: f64,
    /// Its weight in the information.
    pub weight: f64,
}

pub struct Pass<'a> {
    pub isa: Isa,
    regression: &'a Regression,
    batch: &'a Batch,
    pub coefficients: &'a [Lanes],
    /// The block in hand, and its columns.
    block: usize,
    shared: &'a [Shared],
    model_columns: Vec<Block>,
    /// For each of the first lanes, a place for each sample. It is empty unless they are wanted.
    contributions: &'a mut [Vec<Contribution>],
    pub evaluation: Evaluation,
}

impl<'a> Pass<'a> {
    pub fn new(
        regression: &'a Regression,
        batch: &'a Batch,
        coefficients: &'a [Lanes],
        contributions: &'a mut [Vec<Contribution>],
    ) -> Self {
        let terms = coefficients.len();
        Self {
            isa: regression.isa,
            regression,
            batch,
            coefficients,
            block: 0,
            shared: &[],
            model_columns: vec![ZEROS; regression.products() + batch.terms.len()],
            contributions,
            evaluation: Evaluation {
                loglik: Lanes::ZERO,
                score: vec![Lanes::ZERO; terms],
                information: vec![Lanes::ZERO; terms * terms],
            },
        }
    }

    pub fn blocks(&self) -> usize {
        self.batch.included.len()
    }

    /// The lanes that include a sample.
    #[inline(always)]
    pub fn included<S: Simd>(&self, simd: S, sample: usize) -> mask64x8<S> {
        mask64x8::from_bitmask(simd, self.batch.included.as_flattened()[sample].into())
    }

    /// Takes a block in hand.
    pub fn visit(&mut self, block: usize) {
        let shared_terms = self.regression.shared_terms;
        self.block = block;
        self.shared = &self.regression.shared[block * shared_terms..][..shared_terms];
        let covariates = &self.shared[self.regression.first_covariate()..];
        let (products, own_columns) = self.model_columns.split_at_mut(self.regression.products());
        dispatch!(self.isa.level(), simd => {
            let zero = f64x8::splat(simd, 0.0);
            for (column, term) in own_columns.iter_mut().zip(&self.batch.terms) {
                for (value, &lanes) in column.iter_mut().zip(&term.low[block]) {
                    value.store(mask64x8::from_bitmask(simd, lanes.into()).select(zero + 1.0, zero));
                }
                let Some(high) = &term.high else { continue };
                for (value, &lanes) in column.iter_mut().zip(&high[block]) {
                    let twos = mask64x8::from_bitmask(simd, lanes.into()).select(zero + 2.0, zero);
                    value.store(value.load(simd) + twos);
                }
            }
            for (index, product) in products.iter_mut().enumerate() {
                let term = &own_columns[index / covariates.len()];
                let covariate = &covariates[index % covariates.len()];
                for sample in 0..BLOCK {
                    product[sample].store(term[sample].load(simd) * covariate[sample]);
                }
            }
        });
    }

    /// The linear predictors of the block in hand.
    pub fn predict(&self, predictors: &mut Block) {
        let (for_shared, for_model) = self.coefficients.split_at(self.shared.len());
        match self.regression.offsets.get(self.block) {
            Some(offsets) => *predictors = offsets.map(|offset| Lanes([offset; LANES])),
            None => predictors.fill(Lanes::ZERO),
        }
        dispatch!(self.isa.level(), simd => {
            block::add_multiples(simd, self.shared, for_shared, predictors);
            block::add_multiples(simd, &self.model_columns, for_model, predictors);
        });
    }

    /// The exponentials of the block's predictors, or 0 where a lane leaves a sample out.
    pub fn exponentiate(&self, predictors: &Block, risks: &mut Block) {
        let included = &self.batch.included[self.block];
        dispatch!(self.isa.level(), simd => {
            for ((risk, predictor), &lanes) in risks.iter_mut().zip(predictors).zip(included) {
                let exponential = lanes::exp(lanes::bounded(predictor.load(simd)));
                risk.store(mask64x8::from_bitmask(simd, lanes.into()).select(exponential, f64x8::splat(simd, 0.0)));
            }
        });
    }

    /// Carries the running sums of each term times the risk, and lastly of the risk itself, through the block in hand.
    pub fn accumulate(&self, risks: &Block, restarts: u32, running: &mut [Block]) {
        dispatch!(self.isa.level(), simd => {
            block::accumulate(simd, risks, restarts, self.shared, running);
            block::accumulate(simd, risks, restarts, &self.model_columns, &mut running[self.shared.len()..]);
            block::accumulate(simd, risks, restarts, &[Ones], &mut running[self.coefficients.len()..]);
        });
    }

    /// Adds one sample of any block to sums such as [`Self::accumulate`] makes.
    #[inline(always)]
    pub fn add_sample<S: Simd>(&self, simd: S, sample: usize, risk: f64x8<S>, sums: &mut [Lanes]) {
        let block = sample / BLOCK;
        let index = sample % BLOCK;
        let zero = f64x8::splat(simd, 0.0);
        let shared = &self.regression.shared[block * self.regression.shared_terms..][..self.regression.shared_terms];
        let covariates = &shared[self.regression.first_covariate()..];
        let (of_shared, rest) = sums.split_at_mut(shared.len());
        let (of_products, of_own) = rest.split_at_mut(self.regression.products());
        for (sum, column) in of_shared.iter_mut().zip(shared) {
            sum.store(sum.load(simd) + risk * column[index]);
        }
        for (number, (sum, term)) in of_own.iter_mut().zip(&self.batch.terms).enumerate() {
            let mut value = mask64x8::from_bitmask(simd, term.low[block][index].into()).select(risk, zero);
            if let Some(high) = &term.high {
                value += mask64x8::from_bitmask(simd, high[block][index].into()).select(risk + risk, zero);
            }
            sum.store(sum.load(simd) + value);
            for (sum, column) in of_products.iter_mut().skip(number * covariates.len()).zip(covariates) {
                sum.store(sum.load(simd) + value * column[index]);
            }
        }
        let of_risk = &mut of_own[self.batch.terms.len()];
        of_risk.store(of_risk.load(simd) + risk);
    }

    /// Adds the block in hand to the score and the information. Where a lane leaves a sample out, its values must be 0.
    pub fn add(&mut self, residuals: &Block, weights: &Block) {
        let shared = self.shared;
        let model_columns = &self.model_columns;
        let evaluation = &mut self.evaluation;
        dispatch!(self.isa.level(), simd => {
            block::add_products(simd, residuals, &Ones, shared, &mut evaluation.score);
            block::add_products(simd, residuals, &Ones, model_columns, &mut evaluation.score[shared.len()..]);
            for (row, column) in shared.iter().enumerate() {
                block::add_products(simd, weights, column, &shared[..=row], evaluation.information_row(row));
            }
            for (index, column) in model_columns.iter().enumerate() {
                let row = evaluation.information_row(shared.len() + index);
                block::add_products(simd, weights, column, shared, row);
                block::add_products(simd, weights, column, &model_columns[..=index], &mut row[shared.len()..]);
            }
        });
        if !self.contributions.is_empty() {
            self.record(residuals, weights);
        }
    }

    fn record(&mut self, residuals: &Block, weights: &Block) {
        let mut predictors = ZEROS;
        self.predict(&mut predictors);
        for (lane, contributions) in self.contributions.iter_mut().enumerate() {
            for (index, contribution) in contributions[BLOCK * self.block..].iter_mut().take(BLOCK).enumerate() {
                *contribution = Contribution {
                    predictor: predictors[index].0[lane],
                    residual: residuals[index].0[lane],
                    weight: weights[index].0[lane],
                };
            }
        }
    }

    /// Adds to the information the weighted outer products of some vectors, which have a column for each term.
    pub fn add_outer_products(&mut self, weights: &Block, columns: &[Block]) {
        dispatch!(self.isa.level(), simd => {
            for (row, column) in columns.iter().enumerate() {
                block::add_products(simd, weights, column, &columns[..=row], self.evaluation.information_row(row));
            }
        });
    }
}
