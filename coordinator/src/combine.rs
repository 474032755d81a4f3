//! The findings of a run that analyses each chromosome by itself, taken together.

use shared::{
    findings::{Findings, Reported},
    job::select,
    model::Model,
    partial::Partial,
    study::Study,
    top::Scored,
};

use crate::finish;

/// Each chromosome's first rows are listed, besides its optimal and its significant models.
const ROWS: usize = 10;

/// The models get their places in the `whole` study, and go by their scores. The corrections count every chromosome.
pub fn combine(whole: &Study, parts: &[(&Study, &Findings)], merged: &[Partial], permutations: u32) -> Findings {
    let mut combined = Findings {
        models: Vec::new(),
        winners: Vec::new(),
        models_scanned: parts.iter().map(|(_, findings)| findings.models_scanned).sum(),
        ncp: None,
        maxima: finish::maxima(merged, permutations),
    };
    for (study, findings) in parts {
        for (rank, row) in findings.models.iter().enumerate() {
            if rank < ROWS || row.evidence.validation().is_some_and(|own| own.optimal) || combined.is_significant(row) {
                let rows = select(&study.rows, row.model.variants());
                let model = Model::new(rows.iter().map(|row| whole.rows.partition_point(|own| own < row) as u32));
                combined.models.push(Reported { model, ..row.clone() });
            }
        }
    }
    combined.models.sort_by_key(|row| Scored { score: row.score, model: row.model });
    combined
}
