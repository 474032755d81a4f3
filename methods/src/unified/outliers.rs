//! Keeps a quantity's extreme values from making a model look significant. See [`saddlepoint`].

use shared::cells::{self, Cells, Labels};
use stats::{
    bits::{self, Values},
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
    /// Each sample with its residual, ascending.
    sorted: Vec<(usize, f64)>,
}

impl Outliers {
    pub fn new(isa: Isa, regression: &Regression, main_effects: usize) -> Self {
        let residuals = regression.residuals();
        let mut sorted: Vec<_> = residuals.iter().copied().enumerate().collect();
        sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
        Self { isa, main_effects, residuals: Values::new(&residuals), sorted }
    }

    /// The statistic that a model's p-value must rest on, where its likelihood ratio would overstate the evidence.
    pub fn discounted(&self, cells: &Cells, labels: Labels) -> Option<f64> {
        // The contrast is what remains of S once the other terms have been fitted to it.
        let sizes: Vec<f64> = cells.iter().map(|cell| bits::count_both(self.isa, cell, cell).into()).collect();
        let terms = |cell| {
            [1.0].into_iter().chain(cells::genotypes_of(cell, self.main_effects).map(|count| count as f64)).collect()
        };
        let design: Vec<Vec<f64>> = (0..sizes.len()).map(terms).collect();
        let sum = |value: &dyn Fn(usize) -> f64| (0..sizes.len()).map(|cell| sizes[cell] * value(cell)).sum::<f64>();
        let s = |cell| f64::from(labels.is_high(cell));
        let products = Ldl::new(self.main_effects + 1, 1e-6, |a, b| sum(&|cell| design[cell][a] * design[cell][b]));
        let fit = products.solve((0..=self.main_effects).map(|a| sum(&|cell| design[cell][a] * s(cell))).collect());

        let mut groups: Vec<Group> = Vec::new();
        for (cell, samples) in cells.iter().enumerate() {
            let coefficient = s(cell) - design[cell].iter().zip(&fit).map(|(x, fit)| x * fit).sum::<f64>();
            let (size, sum) = (sizes[cell], self.residuals.sum(self.isa, samples));
            match groups.iter_mut().find(|group| group.coefficient == coefficient) {
                Some(group) => (group.size, group.sum) = (group.size + size, group.sum + sum),
                None => groups.push(Group { size, coefficient, sum }),
            }
        }
        let called = self.sorted.iter().filter(|(sample, _)| bits::contains(cells.called(), *sample));
        saddlepoint::discounted(&called.map(|&(_, residual)| residual).collect::<Vec<_>>(), &groups)
    }
}
