//! X for a model's labels once its variants' allele counts are fitted too, by weighted least squares on its cells.

use shared::{
    cells::{Labels, MAX_CELLS},
    model::MAX_ORDER,
};

use super::{Cell, EMPTY};

/// A cell that is collapsed, or whose residual is this many times its weight, is too far from the null model for a
/// score to speak for it.
const FAR: f32 = 1.5;
/// The statistic may gain twice such cells' X once they hold this share of the information that S has left.
const FAR_SHARE: f32 = 0.25;
/// Wald's statistic gains no more than this for each event of a far cell.
const FAR_PER_EVENT: f32 = 30.0;

/// Less information than this is rounding error, in a model whose S follows from its allele counts.
const LEAST_INFORMATION: f32 = 1e-4;

/// The most that X can be. `slack` is the most by which rounding has moved its root, `correlation` bounds any
/// contrast's squared correlation with the covariates, and `is_linear` says that the likelihood is exactly quadratic.
pub fn most_beyond(order: usize, cells: &[Cell], labels: Labels, slack: f32, correlation: f32, is_linear: bool) -> f32 {
    let count = cells.len();
    let product =
        |a: &[f32], b: &[f32]| cells.iter().zip(a).zip(b).map(|((cell, a), b)| cell.weight * a * b).sum::<f32>();
    // The intercept, the allele counts and S, each made orthogonal to those before it.
    let (mut columns, mut pivots) = ([[0.0; MAX_CELLS]; MAX_ORDER + 2], [0.0; MAX_ORDER + 2]);
    // What the terms before S fit to each cell, and S's own score.
    let (mut fitted, mut score) = ([0.0; MAX_CELLS], 0.0);
    for term in 0..order + 2 {
        let (earlier, rest) = columns.split_at_mut(term);
        let column = &mut rest[0][..count];
        match term {
            0 => column.fill(1.0),
            _ if term > order => column.iter_mut().enumerate().for_each(|(cell, x)| *x = labels.is_high(cell).into()),
            _ => column
                .chunks_mut(3usize.pow(term as u32 - 1))
                .zip([0.0, 1.0, 2.0].into_iter().cycle())
                .for_each(|(run, alleles)| run.fill(alleles)),
        }
        for (earlier, pivot) in earlier.iter().zip(pivots) {
            let overlap = product(column, earlier) / pivot;
            column.iter_mut().zip(earlier).for_each(|(x, earlier)| *x -= overlap * earlier);
        }
        pivots[term] = product(column, column);
        if term <= order && pivots[term] < 1.0 {
            return f32::INFINITY;
        }
        score = cells.iter().zip(&*column).map(|(cell, x)| cell.residual * x).sum();
        if term <= order {
            fitted.iter_mut().zip(&*column).for_each(|(fitted, x)| *fitted += score / pivots[term] * x);
        }
    }

    // Fitting the main effects multiplies a cell's weight by about exp(fitted). That drags on the score and shrinks
    // the information, each of which is allowed for twice over.
    let (information, [mut drag, mut shrinkage, mut far, mut far_share]) =
        (pivots[order + 1].max(LEAST_INFORMATION), [0.0; 4]);
    for ((cell, x), fitted) in cells.iter().zip(columns[order + 1]).zip(fitted).filter(|_| !is_linear) {
        drag += cell.weight * x.abs() * fitted * fitted;
        shrinkage += 2.0 * cell.weight * x * x * fitted.abs() / information;
        if cell.residual.abs() > FAR * cell.weight || cell.deviance > 0.0 {
            let size = cell.residual.abs() + cell.weight;
            far += (cell.residual * cell.residual / (cell.weight + EMPTY) + cell.weight).min(FAR_PER_EVENT * size)
                + cell.deviance;
            far_share += size * x * x / information;
        }
    }
    // Fitting them also moves the covariates' fit, which moves the score by the product of the two correlations.
    let slack = slack + 2.0 * correlation * product(&fitted, &fitted).sqrt();
    let (root, reach) = ((score.abs() + drag) / information.sqrt() + slack, (far_share / FAR_SHARE).min(1.0));
    root * root * (1.0 + shrinkage + (2.0 / information).min(1.0)) + 2.0 * far * reach * reach
}
