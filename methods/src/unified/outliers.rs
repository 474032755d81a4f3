//! Keeps a quantitative trait's extreme values from making a model look significant. See [`saddlepoint`].

use shared::cells::{self, Cells, Labels};
use stats::{
    bits::{self, Values},
    components::dot,
    isa::Isa,
    ldl::Ldl,
    regression::Regression,
    saddlepoint::{self, Group},
};

#[derive(Debug)]
pub struct Outliers {
    isa: Isa,
    /// The number of allele counts that step 2 fits.
    main_effects: usize,
    residuals: Values,
    /// The samples in ascending order of their residuals.
    sorted: Vec<Residual>,
}

#[derive(Debug)]
struct Residual {
    sample: usize,
    value: f64,
}

impl Outliers {
    pub fn new(isa: Isa, regression: &Regression, main_effects: usize) -> Self {
        let residuals = regression.residuals();
        let mut sorted: Vec<Residual> =
            residuals.iter().enumerate().map(|(sample, &value)| Residual { sample, value }).collect();
        sorted.sort_by(|a, b| a.value.total_cmp(&b.value));
        Self { isa, main_effects, residuals: Values::new(&residuals), sorted }
    }

    /// The statistic that a model's p-value must rest on, where its likelihood ratio would overstate the evidence.
    pub fn discounted(&self, cells: &Cells, labels: Labels) -> Option<f64> {
        let sizes: Vec<f64> = cells.iter().map(|cell| bits::count_both(self.isa, cell, cell).into()).collect();
        let coefficients = self.contrast(&sizes, labels);
        let mut groups: Vec<Group> = Vec::new();
        for ((samples, size), coefficient) in cells.iter().zip(sizes).zip(coefficients) {
            let sum = self.residuals.sum(self.isa, samples);
            if let Some(group) = groups.iter_mut().find(|group| group.coefficient == coefficient) {
                group.size += size;
                group.sum += sum;
            } else {
                groups.push(Group { size, coefficient, sum });
            }
        }
        let called = self.sorted.iter().filter(|residual| bits::contains(cells.called(), residual.sample));
        let residuals: Vec<f64> = called.map(|residual| residual.value).collect();
        saddlepoint::discounted(&residuals, &groups)
    }

    /// Each cell's coefficient in the contrast, which is what remains of the high-risk indicator S once the intercept
    /// and the allele counts have been fitted to it.
    fn contrast(&self, sizes: &[f64], labels: Labels) -> Vec<f64> {
        let terms = 1 + self.main_effects;
        let design: Vec<Vec<f64>> = (0..sizes.len()).map(|cell| self.terms_of(cell)).collect();
        let indicator = |cell: usize| f64::from(labels.is_high(cell));
        let products = Ldl::new(terms, 1e-6, |a, b| sum_over_samples(sizes, |cell| design[cell][a] * design[cell][b]));
        let with_indicator = |term: usize| sum_over_samples(sizes, |cell| design[cell][term] * indicator(cell));
        let effects = products.solve((0..terms).map(with_indicator).collect());
        (0..sizes.len()).map(|cell| indicator(cell) - dot(&design[cell], &effects)).collect()
    }

    /// A 1 for the intercept, and then the cell's allele counts.
    fn terms_of(&self, cell: usize) -> Vec<f64> {
        let counts = cells::genotypes_of(cell, self.main_effects).map(|count| count as f64);
        std::iter::once(1.0).chain(counts).collect()
    }
}

/// The sum of a value that depends only on a sample's cell.
fn sum_over_samples(sizes: &[f64], value_in: impl Fn(usize) -> f64) -> f64 {
    sizes.iter().enumerate().map(|(cell, size)| size * value_in(cell)).sum()
}
