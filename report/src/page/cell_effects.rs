//! Each cell's effect with its interval, beside what the main effects alone predict.

use findings::{CellEffects, Findings};
use shared::{cells::genotypes_of, model::Model, study::cell_name};
use stats::outcome::TraitKind;

use super::grid::genotype_name;
use crate::{
    figure::{Axis, Figure, Mark, Panel, Style},
    text::fitted,
};

const PANEL_SIZE: [f64; 2] = [150.0, 190.0];
/// The two series stand this far either side of a genotype, so that neither hides the other.
const OFFSET: f64 = 0.09;

fn measure(findings: &Findings) -> &'static str {
    match findings.job.outcome.kind() {
        TraitKind::Binary if findings.job.options.interaction.is_on_risk_scale() => "Difference in risk",
        TraitKind::Binary => "Log odds ratio",
        TraitKind::Survival => "Log hazard ratio",
        TraitKind::Quantitative => "Difference in means",
    }
}

fn observed_style() -> Style {
    Style { dash: None, ..Style::series(0) }
}

fn predicted_style() -> Style {
    Style::series(1)
}

/// The marks of three cells that differ only at the last variant.
fn marks(effects: &CellEffects, first_cell: usize) -> Vec<Mark> {
    let mut observed = Vec::new();
    let mut intervals = Vec::new();
    let mut predicted = Vec::new();
    for (x, cell) in [0.0, 1.0, 2.0].into_iter().zip(first_cell..) {
        let effect = effects.cells[cell];
        if let Some(estimate) = effect.observed {
            let [value, low, high] = estimate.with_interval();
            observed.push([x - OFFSET, value]);
            intervals.push([x - OFFSET, low, high]);
        } else if cell == effects.reference {
            observed.push([x - OFFSET, 0.0]);
        }
        predicted.extend(effect.by_main_effects.map(|value| [x + OFFSET, value]));
    }
    vec![
        Mark::Rules(Style::GUIDE, vec![0.0]),
        Mark::Series(predicted_style(), predicted),
        Mark::Strokes(observed_style(), intervals),
        Mark::Series(observed_style(), observed),
    ]
}

/// The last variant runs across each panel, and the others choose the panel. Also returns a caption.
pub fn figure(findings: &Findings, model: Model, effects: &CellEffects) -> (Figure, String) {
    let variants = findings.study.variants_of(model);
    let (across, outer) = variants.split_last().expect("a model has a variant");
    let mut values = vec![0.0];
    for effect in &effects.cells {
        values.extend(effect.observed.into_iter().flat_map(|estimate| estimate.with_interval()));
        values.extend(effect.by_main_effects);
    }
    let y = Axis::with_room(measure(findings), values.into_iter());
    let x = Axis::of_names(&fitted(&across.id, 22), (0..3).map(|genotype| genotype_name(across, genotype)));
    let panel = |index: usize| {
        let genotypes = outer.iter().zip(genotypes_of(index, outer.len()));
        let mut names: Vec<String> = genotypes.map(|(variant, genotype)| genotype_name(variant, genotype)).collect();
        if let [only] = outer {
            names[0] = format!("{} = {}", fitted(&only.id, 14), names[0]);
        }
        Panel::new(&fitted(&names.join(", "), 22), x.clone(), y.clone(), marks(effects, 3 * index))
    };
    let figure = Figure {
        description: format!("The effects of the cells of {}", findings.study.name_of(model)),
        legend: vec![("Observed".into(), observed_style()), ("Main effects alone".into(), predicted_style())],
        panels: (0..effects.cells.len() / 3).map(panel).collect(),
        columns: 3,
        size: PANEL_SIZE,
    };
    let adjusted = if findings.study.covariates.is_empty() { "" } else { ", adjusted for the covariates" };
    let caption = format!(
        "Each cell against the largest, {}, with its 95% interval{adjusted}. A cell with no finite effect has no \
         point.",
        fitted(&cell_name(&variants, effects.reference), 60)
    );
    (figure, caption)
}
