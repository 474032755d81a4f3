//! Tests of models' terms beside the covariates: Wald's test, and the likelihood ratio.

use super::{
    batch::ModelTerms,
    design::{LOG_TIME, Regression, Response},
    newton::{self, Fit, Precision},
    pass::Contribution,
};
use crate::tails::{self, PValue};

/// An effect or standard error beyond these is on its way to infinity.
const LARGEST_EFFECT: f64 = 15.0;
const LARGEST_SE: f64 = 50.0;

/// The test of a model's last term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// Wald's statistic, or the likelihood ratio where the term has no finite effect.
    pub statistic: f64,
    /// `None` where the term has no finite effect.
    pub estimate: Option<Estimate>,
    /// Present when asked for, and whenever it is the statistic.
    pub lr: Option<f64>,
    /// For a linear regression, the residual degrees of freedom.
    pub freedom: Option<usize>,
}

impl Test {
    /// The p-value of a term that was chosen in advance, as R's `summary` gives it.
    pub fn p(&self) -> f64 {
        match self.freedom {
            Some(freedom) => tails::student(self.statistic, freedom as f64),
            None => PValue::chi_square(self.statistic, 1).value(),
        }
    }

    /// The same, however small it is.
    pub fn p_value(&self) -> PValue {
        match self.freedom {
            Some(freedom) => PValue::f_test(1.0 / (1.0 + self.statistic / freedom as f64), 1, freedom as f64),
            None => PValue::chi_square(self.statistic, 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub effect: f64,
    pub se: f64,
}

impl Estimate {
    fn wald_statistic(self) -> f64 {
        let z = self.effect / self.se;
        z * z
    }

    /// The effect, and the ends of Wald's 95% interval.
    pub fn with_interval(self) -> [f64; 3] {
        [0.0, -tails::Z_95, tails::Z_95].map(|z| self.effect + z * self.se)
    }
}

impl Regression {
    /// Tests each model's last term. One that is constant or determined by the other terms has no test.
    pub fn test(&self, models: &[ModelTerms], with_lr: bool, precision: Precision) -> Vec<Option<Test>> {
        let fits = self.fit_each(&models.iter().collect::<Vec<_>>(), precision);
        let estimates: Vec<Option<Estimate>> = fits.iter().map(|fit| self.estimate(fit)).collect();
        let testable = self.testable(models, &fits, &estimates);

        let needs_lr: Vec<usize> =
            (0..models.len()).filter(|&model| testable[model] && (with_lr || estimates[model].is_none())).collect();
        let reduced: Vec<ModelTerms> = needs_lr.iter().map(|&model| models[model].without_last()).collect();
        let reduced_fits = self.fit_each(&reduced.iter().collect::<Vec<_>>(), precision);
        let mut ratios = vec![None; models.len()];
        for (&model, reduced_fit) in needs_lr.iter().zip(&reduced_fits) {
            ratios[model] = Some(self.lr(&fits[model], reduced_fit));
        }

        let test = |model: usize| {
            if testable[model] { self.test_of(&fits[model], estimates[model], ratios[model]) } else { None }
        };
        (0..models.len()).map(test).collect()
    }

    /// Whether each model's last term has a test. A term with no finite effect has one, unless the others determine it.
    fn testable(&self, models: &[ModelTerms], fits: &[Fit], estimates: &[Option<Estimate>]) -> Vec<bool> {
        let mut testable: Vec<bool> = fits.iter().map(|fit| !self.is_exact(fit)).collect();
        let unestimated: Vec<usize> = (0..models.len()).filter(|&model| estimates[model].is_none()).collect();
        let terms: Vec<&ModelTerms> = unestimated.iter().map(|&model| &models[model]).collect();
        for (&model, is_determined) in unestimated.iter().zip(self.last_is_determined(&terms)) {
            testable[model] &= !is_determined;
        }
        testable
    }

    fn test_of(&self, fit: &Fit, estimate: Option<Estimate>, lr: Option<f64>) -> Option<Test> {
        let statistic = estimate.map(Estimate::wald_statistic).or(lr)?;
        let freedom = matches!(self.response, Response::Linear(_)).then(|| fit.freedom());
        Some(Test { statistic, estimate, lr, freedom })
    }

    /// Twice the most log-likelihood that each model's terms can reach, up to a constant that depends only on its
    /// samples. Each comes with a start for its terms, after one for the intercept. All need as many terms.
    pub fn deviances_gained(&self, models: &[(ModelTerms, Vec<f64>)]) -> Vec<f64> {
        let terms: Vec<&ModelTerms> = models.iter().map(|(terms, _)| terms).collect();
        let starts = models.iter().map(|(_, step)| self.start_after(step)).collect();
        let fits = newton::fit(self, &terms, starts, Precision::Likelihood);
        let gained = |fit: Fit| match self.response {
            Response::Linear(_) => -(fit.samples as f64) * libm::log(self.residual_squares(&fit)),
            _ => 2.0 * fit.loglik,
        };
        fits.into_iter().map(gained).collect()
    }

    /// Fits up to eight models, given as for [`Self::deviances_gained`], and returns what each sample contributes.
    pub fn fitted_samples(&self, models: &[(ModelTerms, Vec<f64>)]) -> Vec<Vec<Contribution>> {
        let terms: Vec<&ModelTerms> = models.iter().map(|(terms, _)| terms).collect();
        let starts = models.iter().map(|(_, step)| self.start_after(step)).collect();
        let fits = newton::fit(self, &terms, starts, Precision::Rough);
        let coefficients: Vec<&[f64]> = fits.iter().map(|fit| &fit.coefficients[..]).collect();
        self.contributions_to(&terms, &coefficients)
    }

    fn fit_each(&self, models: &[&ModelTerms], precision: Precision) -> Vec<Fit> {
        newton::fit(self, models, models.iter().map(|model| self.start_for(model)).collect(), precision)
    }

    fn last_is_determined(&self, models: &[&ModelTerms]) -> Vec<bool> {
        if models.is_empty() {
            return Vec::new();
        }
        let covariates = self.covariates();
        let fits = Self::geometry(self.isa, self.samples, &covariates).fit_each(models, Precision::Full);
        fits.iter().map(|fit| fit.information.pivots().last() == Some(&0.0)).collect()
    }

    /// Whether so few samples are left that the terms fit them exactly, and no variance remains to test against.
    fn is_exact(&self, fit: &Fit) -> bool {
        match self.response {
            Response::Cox(_) | Response::Logistic(_) => false,
            Response::Linear(_) => fit.freedom() == 0,
            Response::LogNormal(_) => fit.coefficients[LOG_TIME] > 1e3 * self.start[LOG_TIME],
        }
    }

    /// A linear fit's residual sum of squares, kept off zero so that a perfect fit has a finite statistic.
    fn residual_squares(&self, fit: &Fit) -> f64 {
        (-2.0 * fit.loglik).max(1e-12 * self.samples as f64)
    }

    /// The last term's effect in the trait's units, where it is finite.
    fn estimate(&self, fit: &Fit) -> Option<Estimate> {
        let coefficient = *fit.coefficients.last()?;
        let pivot = *fit.information.pivots().last()?;
        if pivot == 0.0 {
            return None;
        }
        let in_trait_units =
            |effect: f64, variance: f64| Estimate { effect: effect * self.unit, se: variance.sqrt() * self.unit };
        let estimate = match self.response {
            Response::Cox(_) | Response::Logistic(_) => in_trait_units(coefficient, 1.0 / pivot),
            Response::Linear(_) => {
                let freedom = Some(fit.freedom()).filter(|&freedom| freedom > 0)?;
                let variance = self.residual_squares(fit) / freedom as f64 / pivot;
                return Some(in_trait_units(coefficient, variance));
            }
            Response::LogNormal(_) => {
                // The delta method, for the effect on log time.
                let inverse_scale = fit.coefficients[LOG_TIME];
                let mut gradient = vec![0.0; fit.coefficients.len()];
                gradient[LOG_TIME] = coefficient / (inverse_scale * inverse_scale);
                gradient[fit.coefficients.len() - 1] = -1.0 / inverse_scale;
                in_trait_units(-coefficient / inverse_scale, fit.information.norm(gradient))
            }
        };
        (estimate.effect.abs() <= LARGEST_EFFECT && estimate.se <= LARGEST_SE).then_some(estimate)
    }

    fn lr(&self, full: &Fit, reduced: &Fit) -> f64 {
        let lr = match self.response {
            Response::Linear(_) => {
                full.samples as f64 * libm::log(self.residual_squares(reduced) / self.residual_squares(full))
            }
            _ => 2.0 * (full.loglik - reduced.loglik),
        };
        lr.max(0.0)
    }
}
