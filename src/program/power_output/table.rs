//! The columns of `power.tsv`.

use crate::{Column, power::Tally};
use shared::column::Shown;

use super::row::{Measure, PowerRow};

pub fn columns() -> Vec<Column<'static, PowerRow>> {
    let mut columns = vec![
        Column::new("model", Shown::InSummary, |row: &PowerRow| row.model.name.clone()),
        Column::new("maf", Shown::InSummary, |row: &PowerRow| row.is_planted().then_some(row.model.frequency)),
        Column::new("heritability", Shown::InSummary, |row: &PowerRow| row.model.heritability()),
        Column::new("samples", Shown::InSummary, |row: &PowerRow| row.samples),
        Column::new("variants", Shown::InFile, |row: &PowerRow| row.variants),
        Column::new("method", Shown::InSummary, |row: &PowerRow| row.contender.name()),
        Column::new("replicates", Shown::InFile, |row: &PowerRow| row.tally.replicates),
        Column::new("refused", Shown::InFile, |row: &PowerRow| row.tally.refused),
    ];
    for measure in Measure::ALL {
        let name = measure.column_name();
        let (share_shown, interval_shown) = match measure {
            Measure::Detected => (Shown::InSummary, Shown::InSummary),
            Measure::Significant | Measure::Interaction => (Shown::InSummary, Shown::InFile),
            Measure::First | Measure::EveryFold => (Shown::InFile, Shown::InFile),
        };
        columns.extend([
            Column::new(name, share_shown, move |row: &PowerRow| Some(row.rate(measure)?.share)),
            Column::new(format!("{name}_low"), interval_shown, move |row: &PowerRow| Some(row.rate(measure)?.low)),
            Column::new(format!("{name}_high"), interval_shown, move |row: &PowerRow| Some(row.rate(measure)?.high)),
        ]);
    }
    columns.push(Column::new("mean_optimal", Shown::InFile, mean_optimal));
    columns
}

/// The mean number of optimal models in the replicates that were analysed. Only cross-validation has optimal models.
fn mean_optimal(row: &PowerRow) -> Option<f64> {
    let Tally { optimal, replicates, refused, .. } = row.tally;
    row.is_cross_validated().then(|| f64::from(optimal) / f64::from(replicates - refused))
}
