//! The exact evaluation of a model under a job's method. Screens only decide which models come here.

use stats::isa::Isa;

use crate::{
    cross_validated::CrossValidated, interaction::Interaction, job::Job, method::Family, rule::Rule,
    screening::Screening, unified::Unified,
};

/// A job's rule and score, with everything that involves no genotype worked out once.
#[derive(Debug)]
pub enum Analysis {
    CrossValidated(CrossValidated),
    Unified(Box<Unified>),
    Interaction(Box<Interaction>),
}

impl Analysis {
    /// The job must have its null fits, which [`Job::with_null_fits`] gives it.
    pub fn new(isa: Isa, job: &Job) -> Self {
        let phenotypes = job.phenotypes();
        match job.method.family {
            Family::CrossValidated(definition) => {
                Self::CrossValidated(CrossValidated::new(isa, definition, phenotypes, &job.null_fits, &job.folds))
            }
            Family::Unified(definition) => {
                let order = job.space.order();
                let unified = Unified::new(isa, definition, &job.options.unified, order, phenotypes, &job.null_fits);
                Self::Unified(Box::new(unified))
            }
            Family::Interaction => {
                Self::Interaction(Box::new(Interaction::new(isa, &job.options.interaction, phenotypes, &job.null_fits)))
            }
        }
    }

    /// How the method's models are screened.
    pub fn screening(&self, job: &Job) -> Screening {
        match self {
            Self::CrossValidated(analysis) => analysis.screening(&job.outcome),
            Self::Unified(analysis) => Screening::Checked(vec![analysis.score_test(&job.outcome)]),
            Self::Interaction(analysis) => Screening::Interaction(Box::new(analysis.score_test())),
        }
    }

    pub fn rule(&self, view: usize) -> &Rule {
        match self {
            Self::CrossValidated(analysis) => analysis.rule(view),
            Self::Unified(analysis) => analysis.rule(),
            Self::Interaction(analysis) => analysis.rule(),
        }
    }
}
