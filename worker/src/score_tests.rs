//! A nominee's score tests, raised by its variants' inflations. Those stand in for the covariates until the covariates
//! are worth their cost.

use methods::{
    interaction::InteractionTest,
    score_test::{Contrast, Inflation, Moments, PairScores, ScoreTest},
};
use shared::{
    cells::{Cells, Labels},
    margin::Grade,
};

use crate::screen::RoughScreen;

/// A test that says nothing has the highest grade.
pub trait ScoreTests {
    /// What the rough statistic stands for: the same statistic, from unrounded sums.
    fn unadjusted(&self) -> f64;

    /// The grade of that statistic, with what the covariates can add to it by chance.
    fn unadjusted_grade(&self, unadjusted: f64) -> Grade;

    /// The grade of the statistic beside the covariates.
    fn adjusted_grade(&self) -> Grade;
}

/// Those of a labelled model's high-risk group.
pub struct InflatedTest<'a> {
    test: &'a ScoreTest,
    chance_correlation: f64,
    /// `None` where the model has no test.
    contrast: Option<Contrast>,
    inflation: Inflation,
}

impl<'a> InflatedTest<'a> {
    pub fn new(screen: &'a RoughScreen, view: usize, cells: &Cells, labels: Labels, inflation: Inflation) -> Self {
        let test = &screen.tests[view];
        Self {
            test,
            chance_correlation: screen.chance_correlations[view],
            contrast: test.contrast(cells, labels),
            inflation,
        }
    }

    fn inflated(&self, moments: fn(&ScoreTest, &Contrast) -> Moments, inflation: f32) -> f64 {
        let Some(contrast) = &self.contrast else { return 0.0 };
        let moments = moments(self.test, contrast);
        let highest = Grade::HIGHEST.chi_square();
        if inflation.is_infinite() || !self.test.is_reliable(contrast, moments) {
            return highest;
        }
        let gain = contrast.separation_gain * f64::from(1.0 + inflation);
        (self.test.chi_square(contrast, moments, inflation) + gain).min(highest)
    }

    fn small_sample_factor(&self) -> f64 {
        self.contrast.as_ref().map_or(1.0, |contrast| self.test.small_sample_factor(contrast))
    }
}

impl ScoreTests for InflatedTest<'_> {
    fn unadjusted(&self) -> f64 {
        self.inflated(ScoreTest::unadjusted_moments, self.inflation.unadjusted)
    }

    fn unadjusted_grade(&self, unadjusted: f64) -> Grade {
        let root_factor = 1.0 + self.chance_correlation;
        Grade::of(unadjusted * root_factor * root_factor * self.small_sample_factor())
    }

    fn adjusted_grade(&self) -> Grade {
        Grade::of(self.inflated(ScoreTest::adjusted_moments, self.inflation.adjusted) * self.small_sample_factor())
    }
}

/// Those of a pair's interaction, on the scale of the interaction list.
pub struct InflatedPair<'a> {
    scores: PairScores<'a>,
    chance_correlation: f64,
    inflation: Inflation,
}

impl<'a> InflatedPair<'a> {
    pub fn new(screen: &'a RoughScreen, test: InteractionTest, cells: &'a Cells, inflation: Inflation) -> Self {
        let scores = PairScores::new(&screen.tests[0], test, cells);
        Self { scores, chance_correlation: screen.chance_correlations[0], inflation }
    }

    fn score(&self, deviance: f64, factor: f64) -> f64 {
        let table = &self.scores.table;
        let highest = Grade::HIGHEST.chi_square();
        if factor.is_finite() { table.score(deviance * table.scale(factor)).min(highest) } else { highest }
    }

    fn unadjusted_factor(&self) -> f64 {
        f64::from(1.0 + self.inflation.unadjusted)
    }
}

impl ScoreTests for InflatedPair<'_> {
    fn unadjusted(&self) -> f64 {
        self.score(self.scores.deviance, self.unadjusted_factor())
    }

    fn unadjusted_grade(&self, _unadjusted: f64) -> Grade {
        let root_factor = 1.0 + self.chance_correlation;
        Grade::of(self.score(self.scores.deviance, self.unadjusted_factor() * root_factor * root_factor))
    }

    fn adjusted_grade(&self) -> Grade {
        match self.scores.adjusted_deviance() {
            Some(deviance) => Grade::of(self.score(deviance, f64::from(1.0 + self.inflation.adjusted))),
            None => Grade::HIGHEST,
        }
    }
}
