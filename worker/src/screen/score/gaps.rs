//! What each variant's missing calls do to the null model. A model's share is at most the sum of its variants'.

use std::ops::Add;

use fearless_simd::{f32x16, prelude::*};
use shared::{
    analysis::Analysis,
    cells::Cells,
    chunk::{CHUNK, Chunk, MISSING},
    isa::Isa,
};

use super::ScoreScreen;

#[derive(Clone, Copy, Debug, Default)]
pub struct Gap {
    /// How far the covariates' fit moves, in standard errors.
    drift: f32,
    /// The share of the residual variance that goes.
    loss: f32,
    /// The largest share of the information on any one covariate that goes, which raises correlations with it.
    blur: f32,
}

impl Add for Gap {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { drift: self.drift + other.drift, loss: self.loss + other.loss, blur: self.blur + other.blur }
    }
}

/// A [`Gap`] for each variant of a chunk.
#[derive(Clone, Debug)]
pub struct Gaps {
    drifts: [f32; CHUNK],
    losses: [f32; CHUNK],
    blurs: [f32; CHUNK],
}

impl Default for Gaps {
    fn default() -> Self {
        Self { drifts: [0.0; CHUNK], losses: [0.0; CHUNK], blurs: [0.0; CHUNK] }
    }
}

impl Gaps {
    pub fn of(&self, variant: usize) -> Gap {
        Gap { drift: self.drifts[variant], loss: self.losses[variant], blur: self.blurs[variant] }
    }

    /// The drifts, losses and blurs of the models with a head and the tails from `first` on.
    #[inline(always)]
    pub(super) fn plus<S: Simd>(&self, simd: S, first: usize, head: Gap) -> [f32x16<S>; 3] {
        [
            f32x16::from_slice(simd, &self.drifts[first..][..16]) + head.drift,
            f32x16::from_slice(simd, &self.losses[first..][..16]) + head.loss,
            f32x16::from_slice(simd, &self.blurs[first..][..16]) + head.blur,
        ]
    }
}

impl ScoreScreen {
    pub fn gaps(&self, isa: Isa, analysis: &Analysis, chunk: &Chunk) -> Gaps {
        let (mut gaps, mut lanes, mut called) = (Gaps::default(), Vec::new(), Vec::new());
        let incomplete = chunk
            .variants()
            .enumerate()
            .filter(|(_, calls)| (calls.counts().iter().sum::<u32>() as usize) < chunk.samples());
        for (lane, calls) in incomplete {
            let missing: Vec<u64> = calls.with_code(MISSING).collect();
            let shares = self.null.views.iter().filter_map(|view| view.variance_shares.as_ref());
            gaps.losses[lane] = shares.map(|shares| shares.sum(isa, &missing)).fold(0.0, f64::max) as f32;
            lanes.push(lane);
            called.push(Cells::new(chunk.samples(), &[calls]).called().to_vec());
        }
        if let Analysis::Unified(unified) = analysis {
            for (lane, (score, blur)) in lanes.into_iter().zip(unified.regression().drifts(called)) {
                (gaps.drifts[lane], gaps.blurs[lane]) = (score.sqrt() as f32, blur as f32);
            }
        }
        gaps
    }
}
