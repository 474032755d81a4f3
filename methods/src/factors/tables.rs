//! Logistic and linear fits without covariates, which need only each cell's totals.

use stats::{ldl::Ldl, outcome::TraitKind};

use super::design::{Design, Totals};

const MOST_STEPS: usize = 100;

/// A cell's log-likelihood at a predictor, its derivative, and its second derivative negated.
fn contribution(kind: TraitKind, cell: &Totals, predictor: f64) -> [f64; 3] {
    if kind == TraitKind::Quantitative {
        return [
            predictor * (cell.sum - cell.size * predictor / 2.0) - cell.squares / 2.0,
            cell.sum - cell.size * predictor,
            cell.size,
        ];
    }
    let lesser = libm::exp(-predictor.abs());
    let chance = if predictor > 0.0 { 1.0 } else { lesser } / (1.0 + lesser);
    let loglik = cell.sum * predictor - cell.size * (predictor.max(0.0) + libm::log1p(lesser));
    [loglik, cell.sum - cell.size * chance, cell.size * lesser / ((1.0 + lesser) * (1.0 + lesser))]
}

/// As [`crate::regression::Regression::deviances_gained`], by Newton's method with halved steps.
pub fn fit(kind: TraitKind, design: &Design) -> f64 {
    let terms_of = |cell| {
        [0].into_iter().chain((1..).zip(&design.terms).filter(|(_, term)| term.is_high(cell)).map(|(k, _)| k)).collect()
    };
    let cells: Vec<(&Totals, Vec<usize>)> = design
        .totals
        .iter()
        .enumerate()
        .filter(|(cell, _)| design.fitted.is_high(*cell))
        .map(|(cell, own)| (own, terms_of(cell)))
        .collect();
    let size = 1 + design.terms.len();
    let (mut at, mut step, mut best) = (vec![0.0; size], vec![0.0; size], f64::NEG_INFINITY);
    for _ in 0..MOST_STEPS {
        let (mut loglik, mut score, mut information) = (0.0, vec![0.0; size], vec![0.0; size * size]);
        for (totals, terms) in &cells {
            let [own, slope, weight] = contribution(kind, totals, terms.iter().map(|&k| at[k] + step[k]).sum());
            loglik += own;
            for &row in terms {
                score[row] += slope;
                terms.iter().for_each(|&column| information[row * size + column] += weight);
            }
        }
        if loglik < best {
            step.iter_mut().for_each(|step| *step /= 2.0);
            continue;
        }
        at.iter_mut().zip(&step).for_each(|(at, step)| *at += step);
        step = Ldl::new(size, 1e-9, |row, column| information[row * size + column]).solve(score.clone());
        let decrement: f64 = score.iter().zip(&step).map(|(score, step)| score * step).sum();
        best = loglik;
        if decrement < 1e-8 {
            best += decrement / 2.0;
            break;
        }
    }
    let samples = Totals::over(design.totals, design.fitted).size;
    if kind == TraitKind::Quantitative { -samples * libm::log((-2.0 * best).max(1e-12 * samples)) } else { 2.0 * best }
}
