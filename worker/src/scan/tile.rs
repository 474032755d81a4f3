//! The scan of one tile: what every way of scanning it shares, and the way that needs no screen.

use std::ops::Range;

use methods::job::Job;
use shared::{model::Model, shard::Tile};
use stats::isa::Isa;

use crate::{
    chunks::Chunks,
    evaluator::{Evaluator, Genotyped},
};

#[derive(Clone)]
pub struct TileScan<'a> {
    pub isa: Isa,
    pub job: &'a Job,
    pub tile: &'a Tile,
    pub views: Range<usize>,
    pub chunks: &'a Chunks,
}

impl TileScan<'_> {
    /// Evaluates a model on some views.
    pub fn evaluate(&self, model: Model, views: impl Iterator<Item = usize>, evaluator: &mut Evaluator) {
        let Some(model) = Genotyped::new(self.isa, self.job, self.chunks, model) else { return };
        for view in views {
            evaluator.evaluate(&model, view, evaluator.label(&model, view), None);
        }
    }

    /// Evaluates every model, without the kernel. Returns their number.
    pub fn exhaustive(&self, evaluator: &mut Evaluator) -> u64 {
        let mut models = 0;
        for number in self.tile.heads.clone() {
            let head = self.job.space.head(number);
            for tail in self.job.space.tails_of(&head, self.tile.tail_chunks.clone()) {
                self.evaluate(self.job.space.model(&head, tail), self.views.clone(), evaluator);
                models += 1;
            }
        }
        models
    }
}
