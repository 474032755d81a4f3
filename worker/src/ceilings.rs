//! The highest scores at which the checked screen lets a model be ranked, and the record of how near it came to them.
//! [`shared::margin`] explains the design.

use methods::{job::Job, method::Family, score_kind::ScoreKind};
use shared::margin::{Allowances, Excess, Excesses, Grade, NomineeGroup, Ranking, Step, THIN_SHARE};
use stats::rounded;

use crate::score_tests::ScoreTests;

/// Whether a method's score is a chi-square, or the signed root of one.
#[derive(Clone, Copy, Debug)]
pub enum Scale {
    ChiSquare,
    Root,
}

impl Scale {
    pub fn of(job: &Job) -> Self {
        match job.method.family {
            Family::CrossValidated(definition) if definition.score == ScoreKind::T => Self::Root,
            Family::CrossValidated(_) | Family::Unified(_) | Family::Interaction => Self::ChiSquare,
        }
    }

    pub fn score(self, chi_square: f64) -> f64 {
        rounded(match self {
            Self::ChiSquare => chi_square,
            Self::Root => chi_square.sqrt(),
        })
    }

    /// A model with no score, or with a negative one, has a chi-square of 0.
    pub fn chi_square(self, score: Option<f64>) -> f64 {
        let score = score.unwrap_or(0.0).max(0.0);
        match self {
            Self::ChiSquare => score,
            Self::Root => score * score,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ceilings {
    pub allowances: Allowances,
    pub scale: Scale,
}

impl Ceilings {
    /// The highest grade that a model with this rough grade can get from its score test.
    fn highest_score_grade(self, rough: Grade) -> Grade {
        Grade::of(rough.ceiling(self.allowances.rough))
    }

    fn after_score_test(self, grade: Grade) -> f64 {
        self.scale.score(grade.ceiling(self.allowances.score))
    }

    pub fn after_rough(self, rough: Grade) -> f64 {
        self.after_score_test(self.highest_score_grade(rough))
    }

    /// The lowest rough grade whose ceiling reaches a cutoff.
    pub fn least_rough_grade(self, cutoff: Option<f64>) -> Grade {
        let Some(cutoff) = cutoff else { return Grade::LOWEST };
        let mut low = Grade::LOWEST.0;
        let mut high = Grade::HIGHEST.0;
        while low < high {
            let middle = low.midpoint(high);
            if self.after_rough(Grade(middle)) < cutoff { low = middle + 1 } else { high = middle }
        }
        Grade(low)
    }
}

/// What is known of a model on one view once it has been labelled.
#[derive(Clone, Copy, Debug)]
pub struct Nomination {
    ceilings: Ceilings,
    view: usize,
    rough: Grade,
    unadjusted: f64,
    /// That of the lower of its two score tests, as far as they have been made.
    score: Grade,
}

impl Nomination {
    pub fn new(ceilings: Ceilings, view: usize, rough: Grade, test: &impl ScoreTests) -> Self {
        let unadjusted = test.unadjusted();
        let score = test.unadjusted_grade(unadjusted).min(ceilings.highest_score_grade(rough));
        Self { ceilings, view, rough, unadjusted, score }
    }

    pub fn adjusted(self, test: &impl ScoreTests) -> Self {
        Self { score: self.score.min(test.adjusted_grade()), ..self }
    }

    pub fn ceiling(&self) -> f64 {
        self.ceilings.after_score_test(self.score)
    }

    /// Whether the score test would make the margin thin. That test can lie far above the exact statistic, as it does
    /// for a group of a few early events. Such a model is always evaluated, and the lower of the two counts.
    pub fn is_alarming(&self) -> bool {
        self.rough.excess(self.unadjusted) >= THIN_SHARE * self.ceilings.allowances.rough
    }

    pub fn view(&self) -> usize {
        self.view
    }

    /// Records what a model that is not alarming used of the rough allowance.
    pub fn record_score_test(&self, excesses: &mut Excesses) {
        if !self.is_alarming() {
            self.record(Step::Rough, self.unadjusted, excesses);
        }
    }

    /// Records what the exact score, if there is one, used of the allowances.
    pub fn record_exact(&self, score: Option<f64>, excesses: &mut Excesses) {
        let chi_square = self.ceilings.scale.chi_square(score);
        if self.is_alarming() {
            self.record(Step::Rough, chi_square.min(self.unadjusted), excesses);
        }
        self.record(Step::Score, chi_square, excesses);
    }

    fn record(&self, step: Step, chi_square: f64, excesses: &mut Excesses) {
        let Ceilings { allowances, scale } = self.ceilings;
        let grade = match step {
            Step::Rough => self.rough,
            Step::Score => self.score,
        };
        let allowance = match step {
            Step::Rough => allowances.rough,
            Step::Score => allowances.score,
        };
        let share = grade.excess(chi_square) / allowance;
        if share > 0.0 {
            let ceiling = match step {
                Step::Rough => self.ceilings.after_rough(grade),
                Step::Score => self.ceiling(),
            };
            let group = NomineeGroup { ranking: Ranking::View(self.view), step, grade };
            excesses.insert(group, Excess { score: scale.score(grade.chi_square()), ceiling, share });
        }
    }
}
