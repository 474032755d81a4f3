//! X for a model's labels once its variants' allele counts are fitted too, by weighted least squares on its cells.

use shared::{
    cells::{Labels, MAX_CELLS},
    model::MAX_ORDER,
    stats::ldl::Ldl,
};

use super::{
    Cell, EMPTY, PINNED,
    null::{Collapse, Null},
};

/// A cell that is collapsed, or whose residual is this many times its weight, is too far from the null model for a
/// score to speak for it.
const FAR: f32 = 1.5;
/// The statistic may gain twice such cells' X once they hold this share of the information that S has left.
const FAR_SHARE: f32 = 0.25;
/// Wald's statistic gains no more than this for each event of a far cell.
const FAR_PER_EVENT: f32 = 30.0;

/// Even with far cells, the statistic is within this many times a Poisson model's, plus a margin.
const POISSON_FACTOR: f32 = 1.5;
const POISSON_MARGIN: f32 = 3.0;
const POISSON_STEPS: usize = 12;

/// Less information than this is rounding error, in a model whose S follows from its allele counts.
const LEAST_INFORMATION: f32 = 1e-4;

pub struct MainEffects<'a> {
    cells: &'a [Cell],
    order: usize,
    /// The intercept, the allele counts and S, each made orthogonal to those before it, and their information.
    columns: [[f32; MAX_CELLS]; MAX_ORDER + 2],
    pivots: [f32; MAX_ORDER + 2],
    /// What the terms before S fit to each cell.
    fitted: [f32; MAX_CELLS],
    /// S's own score.
    score: f32,
}

fn product(cells: &[Cell], a: &[f32], b: &[f32]) -> f32 {
    cells.iter().zip(a).zip(b).map(|((cell, a), b)| cell.weight * a * b).sum()
}

impl<'a> MainEffects<'a> {
    /// `None` where a main effect has too little information for anything to be ruled out.
    #[inline(always)]
    pub fn new(order: usize, cells: &'a [Cell], labels: Labels) -> Option<Self> {
        let (mut columns, mut pivots) = ([[0.0; MAX_CELLS]; MAX_ORDER + 2], [0.0; MAX_ORDER + 2]);
        let (mut fitted, mut score) = ([0.0; MAX_CELLS], 0.0);
        for term in 0..order + 2 {
            let (earlier, rest) = columns.split_at_mut(term);
            let column = &mut rest[0][..cells.len()];
            match term {
                0 => column.fill(1.0),
                _ if term > order => {
                    column.iter_mut().enumerate().for_each(|(cell, x)| *x = labels.is_high(cell).into())
                }
                _ => column
                    .chunks_mut(3usize.pow(term as u32 - 1))
                    .zip([0.0, 1.0, 2.0].into_iter().cycle())
                    .for_each(|(run, alleles)| run.fill(alleles)),
            }
            for (earlier, pivot) in earlier.iter().zip(pivots) {
                let overlap = product(cells, column, earlier) / pivot;
                column.iter_mut().zip(earlier).for_each(|(x, earlier)| *x -= overlap * earlier);
            }
            pivots[term] = product(cells, column, column);
            if term <= order && pivots[term] < 1.0 {
                return None;
            }
            score = cells.iter().zip(&*column).map(|(cell, x)| cell.residual * x).sum();
            if term <= order {
                fitted.iter_mut().zip(&*column).for_each(|(fitted, x)| *fitted += score / pivots[term] * x);
            }
        }
        pivots[order + 1] = pivots[order + 1].max(LEAST_INFORMATION);
        Some(Self { cells, order, columns, pivots, fitted, score })
    }

    /// The sum of the terms' squared correlations with the covariates, from each cell's loadings.
    pub fn explained(&self, loadings: &[Vec<f32>]) -> f32 {
        let of_term = |term: usize| {
            let loading = |k: usize| loadings.iter().zip(&self.columns[term]).map(|(own, x)| own[k] * x).sum::<f32>();
            (0..loadings[0].len()).map(|k| loading(k).powi(2)).sum::<f32>() / self.pivots[term]
        };
        (0..self.order + 2).map(of_term).sum()
    }

    /// The most that X can be. `slack` is the most by which rounding has moved its root, and `correlation` bounds any
    /// term's squared correlation with the covariates.
    pub fn most_beyond(&self, slack: f32, correlation: f32, Null { collapse, heaviest, .. }: &Null) -> f32 {
        let is_linear = matches!(collapse, Collapse::Never);
        let Self { cells, order, columns, pivots, fitted, score } = self;
        // Fitting the main effects multiplies a cell's weight by about exp(fitted). That drags on the score and shrinks
        // the information, each of which is allowed for twice over.
        let (information, [mut drag, mut shrinkage, mut far, mut collapsed, mut far_share]) =
            (pivots[order + 1], [0.0; 5]);
        for ((cell, x), fitted) in cells.iter().zip(&columns[order + 1]).zip(fitted).filter(|_| !is_linear) {
            drag += cell.weight * x.abs() * fitted * fitted;
            shrinkage += 2.0 * cell.weight * x * x * fitted.abs() / information;
            if cell.residual.abs() > FAR * cell.weight || cell.deviance > 0.0 {
                let size = cell.residual.abs() + cell.weight;
                far += (cell.residual * cell.residual / (cell.weight + EMPTY) + cell.weight).min(FAR_PER_EVENT * size)
                    + cell.deviance;
                collapsed += cell.deviance;
                far_share += size * x * x / information;
            }
        }
        // Fitting them also moves the covariates' fit, which moves the score by the product of the two correlations.
        let is_exact = slack == 0.0;
        let slack = slack + 2.0 * correlation * product(cells, fitted, fitted).sqrt();
        let (slack, reach) = (slack + drag / information.sqrt(), (far_share / FAR_SHARE).min(1.0));
        let (root, far) = (score.abs() / information.sqrt() + slack, 2.0 * far * reach * reach);
        let most = root * root * (1.0 + shrinkage + (2.0 / information).min(1.0)) + far;
        let refined = (is_exact && far > 1.0 && matches!(collapse, Collapse::Depleted)).then(|| self.poisson());
        // A long survivor holds up the late hazard, and may add its own deviance to what a Poisson model gives its cell.
        let survivor = collapsed.min(2.0 * heaviest) * reach * reach;
        let bound = |own: f32| ((POISSON_FACTOR * own + POISSON_MARGIN).sqrt() + slack).powi(2) + survivor;
        refined.flatten().map_or(most, |own| most.min(bound(own)))
    }

    /// The larger of Wald's statistic and the likelihood ratio for S, with each cell's events as a Poisson count. That is
    /// Cox's model with the covariates and the baseline hazard held where they are. `None` if the fit is slow to settle.
    fn poisson(&self) -> Option<f32> {
        let Self { cells, order, columns, pivots, fitted, .. } = self;
        if pivots[..=*order].iter().any(|&pivot| pivot < PINNED) {
            return None;
        }
        let (columns, mut predictors) = (&columns[..order + 2], *fitted);
        let events = |cell: usize| cells[cell].residual + cells[cell].weight;
        let sum = |value: &dyn Fn(usize) -> f32| (0..cells.len()).map(|cell| f64::from(value(cell))).sum::<f64>();
        let (mut effect, mut first, mut expected) = (0.0, None, [0.0; MAX_CELLS]);
        for _ in 0..POISSON_STEPS {
            (0..cells.len()).for_each(|cell| expected[cell] = cells[cell].weight * predictors[cell].exp());
            let loglik = sum(&|cell| events(cell) * predictors[cell] - (expected[cell] - cells[cell].weight));
            let gain = 2.0 * (loglik - *first.get_or_insert(loglik));
            let entry = |a: usize, b: usize| sum(&|cell| expected[cell] * columns[a][cell] * columns[b][cell]);
            let information = Ldl::new(columns.len(), LEAST_INFORMATION.into(), entry);
            let step = information
                .solve(columns.iter().map(|x| sum(&|cell| (events(cell) - expected[cell]) * x[cell])).collect());
            let change = |cell: usize| columns.iter().zip(&step).map(|(x, step)| x[cell] * *step as f32).sum::<f32>();
            let longest = (0..cells.len()).map(|cell| change(cell).abs()).fold(0.0, f32::max);
            let scale = (2.0 / longest).min(1.0);
            effect += f64::from(scale) * step[order + 1];
            if longest < 0.02 {
                let own = information.pivots()[order + 1];
                return (own > 0.0).then_some(gain.max(effect * effect * own) as f32);
            }
            (0..cells.len()).for_each(|cell| predictors[cell] += scale * change(cell));
        }
        None
    }
}
