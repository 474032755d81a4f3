//! Logistic and linear fits without covariates, which need only each cell's totals.

use stats::{components::dot, ldl::Ldl, outcome::TraitKind};

use super::design::{Design, Totals};

const MOST_STEPS: usize = 100;

/// A cell that is fitted.
struct Cell<'a> {
    totals: &'a Totals,
    /// The terms that are 1 in it. Term 0 is the intercept.
    terms: Vec<usize>,
}

fn fitted_cells<'a>(design: &Design<'a>) -> Vec<Cell<'a>> {
    let mut cells = Vec::new();
    for (cell, totals) in design.totals.iter().enumerate() {
        if design.fitted.is_high(cell) {
            let terms = (0..=design.terms.len()).filter(|&term| term == 0 || design.terms[term - 1].is_high(cell));
            cells.push(Cell { totals, terms: terms.collect() });
        }
    }
    cells
}

/// A cell's log-likelihood at a predictor, its derivative, and its second derivative negated.
struct Contribution {
    loglik: f64,
    residual: f64,
    weight: f64,
}

impl Contribution {
    fn linear(cell: &Totals, predictor: f64) -> Self {
        Self {
            loglik: predictor * (cell.sum - cell.size * predictor / 2.0) - cell.squares / 2.0,
            residual: cell.sum - cell.size * predictor,
            weight: cell.size,
        }
    }

    fn logistic(cell: &Totals, predictor: f64) -> Self {
        // The odds of the less likely class cannot overflow.
        let odds = libm::exp(-predictor.abs());
        let chance = if predictor > 0.0 { 1.0 } else { odds } / (1.0 + odds);
        Self {
            loglik: cell.sum * predictor - cell.size * (predictor.max(0.0) + libm::log1p(odds)),
            residual: cell.sum - cell.size * chance,
            weight: cell.size * odds / ((1.0 + odds) * (1.0 + odds)),
        }
    }
}

/// The likelihood of all the cells, and its first two derivatives.
struct Evaluation {
    loglik: f64,
    score: Vec<f64>,
    /// Row-major.
    information: Vec<f64>,
}

impl Evaluation {
    /// Evaluates the likelihood one `step` away from the `coefficients`.
    fn new(kind: TraitKind, cells: &[Cell], coefficients: &[f64], step: &[f64]) -> Self {
        let size = coefficients.len();
        let mut sums = Self { loglik: 0.0, score: vec![0.0; size], information: vec![0.0; size * size] };
        for cell in cells {
            let predictor = cell.terms.iter().map(|&term| coefficients[term] + step[term]).sum();
            let contribution = if kind == TraitKind::Quantitative {
                Contribution::linear(cell.totals, predictor)
            } else {
                Contribution::logistic(cell.totals, predictor)
            };
            sums.loglik += contribution.loglik;
            for &row in &cell.terms {
                sums.score[row] += contribution.residual;
                for &column in &cell.terms {
                    sums.information[row * size + column] += contribution.weight;
                }
            }
        }
        sums
    }

    fn newton_step(&self) -> Vec<f64> {
        let size = self.score.len();
        Ldl::new(size, 1e-9, |row, column| self.information[row * size + column]).solve(self.score.clone())
    }
}

/// The greatest log-likelihood, by Newton's method with halved steps.
fn maximise(kind: TraitKind, design: &Design) -> f64 {
    let cells = fitted_cells(design);
    let mut coefficients = vec![0.0; 1 + design.terms.len()];
    let mut step = coefficients.clone();
    let mut best = f64::NEG_INFINITY;
    for _ in 0..MOST_STEPS {
        let evaluation = Evaluation::new(kind, &cells, &coefficients, &step);
        if evaluation.loglik < best {
            for change in &mut step {
                *change /= 2.0;
            }
            continue;
        }
        best = evaluation.loglik;
        for (coefficient, change) in coefficients.iter_mut().zip(&step) {
            *coefficient += change;
        }
        step = evaluation.newton_step();
        let decrement = dot(&evaluation.score, &step);
        if decrement < 1e-8 {
            return best + decrement / 2.0;
        }
    }
    best
}

/// What [`stats::regression::Regression::deviances_gained`] would give for the design.
pub fn fit(kind: TraitKind, design: &Design) -> f64 {
    let best = maximise(kind, design);
    let samples = Totals::over(design.totals, design.fitted).size;
    if kind == TraitKind::Quantitative { -samples * libm::log((-2.0 * best).max(1e-12 * samples)) } else { 2.0 * best }
}
