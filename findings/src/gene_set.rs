//! The rows of `gene_pairs.tsv`.

use std::collections::HashMap;

use shared::column::{Column, Shown};

use crate::{columns::model_columns, findings::Findings, reported::Reported};

/// The reported models whose variants are nearest to the same genes.
pub struct GeneSet {
    best: Reported,
    models: usize,
    /// The number of them that are called interactions.
    interactions: usize,
}

impl GeneSet {
    /// In the order of their best models. An exposure stands for itself, and a model with any other variant that has no
    /// gene is in no set.
    pub fn all_of(findings: &Findings) -> Vec<Self> {
        let study = &findings.study;
        let gene =
            |&place| if study.exposure() == Some(place) { Some(None) } else { Some(Some(study.gene(place)?.id)) };
        let mut sets = Vec::new();
        let mut indices = HashMap::new();
        for model in &findings.models {
            let Some(mut genes) = model.model.variants().iter().map(gene).collect::<Option<Vec<_>>>() else {
                continue;
            };
            genes.sort_unstable();
            let index = *indices.entry(genes).or_insert(sets.len());
            if index == sets.len() {
                sets.push(Self { best: model.clone(), models: 0, interactions: 0 });
            }
            sets[index].models += 1;
            sets[index].interactions += usize::from(findings.is_interaction(model));
        }
        sets
    }

    /// The genes and the counts, and then the best model's other columns.
    pub fn columns(findings: &Findings) -> Vec<Column<'_, Self>> {
        let of_best = model_columns(findings).into_iter().map(|column| column.within(|set: &Self| Some(&set.best)));
        let (mut columns, others): (Vec<_>, Vec<_>) = of_best.partition(|column| column.stem() == "gene");
        columns.push(Column::new("models", Shown::InFile, |set: &Self| set.models));
        columns.push(Column::new("interactions", Shown::InFile, |set: &Self| set.interactions));
        columns.extend(others);
        columns
    }
}
