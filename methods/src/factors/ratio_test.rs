//! A likelihood ratio, with what turns it into a p-value.

use stats::tails::PValue;

#[derive(Clone, Copy, Debug)]
pub struct RatioTest {
    pub lr: f64,
    /// The degrees of freedom.
    pub freedom: u32,
    /// A linear model's likelihood ratio has an exact distribution, which depends on this.
    pub(super) linear: Option<LinearFit>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LinearFit {
    samples: f64,
    residual_freedom: f64,
}

impl LinearFit {
    /// It is `None` where the residuals have no degree of freedom.
    pub fn new(samples: f64, residual_freedom: f64) -> Option<Self> {
        (residual_freedom > 0.0).then_some(Self { samples, residual_freedom })
    }
}

impl RatioTest {
    pub fn p(self) -> PValue {
        match self.linear {
            Some(fit) => PValue::f_test(libm::exp(-self.lr / fit.samples), self.freedom, fit.residual_freedom),
            None => PValue::chi_square(self.lr, self.freedom),
        }
    }

    /// The same test, with only a share of its likelihood ratio.
    pub fn shrunk(self, share: f64) -> Self {
        Self { lr: self.lr * share, ..self }
    }
}
