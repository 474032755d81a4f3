//! Measures the checked screen's allowances before a scan, on the models of a seeded sample of the variants.
//!
//! The allowances are then a function of the job alone, so every part of a job array finds the same ones. The scan
//! checks them again on its own nominees.

mod allowances;
mod models;
mod pairs;

use std::sync::Arc;

use methods::{analysis::Analysis, job::Job};
use shared::{
    chunk::{CHUNK, Chunk},
    index::Place,
    margin::Allowances,
    random::{self, Purpose},
    space::ModelSpace,
};
use stats::isa::Isa;

use self::{
    models::{BEST, OTHERS, Pilot},
    pairs::PairPilot,
};
use crate::{
    chunks::{CachedChunk, Chunks},
    screen::Screen,
};

/// A job with no more models than this is evaluated whole, which takes about as long as a pilot would.
const FEW_MODELS: u128 = (BEST + OTHERS) as u128;

/// The places of the variants that [`run_pilot`] needs, ascending. There are none unless the job's models are
/// to be nominated. The job's variants must still be in their first slots.
pub fn pilot_places(job: &Job) -> Vec<Place> {
    if job.options.no_screen || !job.method.has_checked_screen() || job.space.models() <= FEW_MODELS {
        return Vec::new();
    }
    let slots = job.space.draw_slots(&mut random::stream(job.options.seed, Purpose::Pilot, 0), CHUNK);
    let mut places: Vec<Place> = slots.iter().map(|&slot| job.space.place_in(slot)).collect();
    places.sort_unstable();
    places
}

#[derive(Clone, Copy, Debug)]
pub struct PilotResult {
    /// A method whose screen is a proved bound has none.
    pub allowances: Option<Allowances>,
    /// A score that the top list is expected to end above.
    pub floor: Option<f64>,
}

/// `chunk` holds the variants at the job's [`pilot_places`], if there are any.
pub fn run_pilot(isa: Isa, job: &Job, chunk: Option<Arc<Chunk>>) -> PilotResult {
    let Some(chunk) = chunk else {
        return PilotResult {
            allowances: job.method.has_checked_screen().then_some(Allowances::UNLIMITED),
            floor: None,
        };
    };
    let analysis = Analysis::new(isa, job);
    let space_of = if job.space.is_pinned() { ModelSpace::with_exposure } else { ModelSpace::all };
    let space = space_of(chunk.variants().len() as u32, job.space.order());
    let own_job = &Job { space, loci: Vec::new(), ..job.clone() };
    let chunks = &Chunks([(0, Arc::new(CachedChunk::new(chunk)))].into());
    let (allowances, floor) = match (Screen::new(job, &analysis), &analysis) {
        (Screen::Rough(screen), _) => {
            let pilot = Pilot { isa, job: own_job, analysis: &analysis, screen: &screen, chunks };
            let tested = pilot.tested();
            (pilot.allowances(&tested), pilot.floor(job, &tested))
        }
        (Screen::Pairs(screen), Analysis::Interaction(analysis)) => {
            let pilot = PairPilot { isa, job: own_job, analysis, screen: &screen, chunks };
            let tested = pilot.tested();
            (pilot.allowances(&tested), pilot.floor(job, &tested))
        }
        (Screen::Table(_) | Screen::Pairs(_), _) => unreachable!("only the checked screen has a pilot"),
    };
    PilotResult { allowances: Some(allowances), floor: floor.filter(|_| allowances.are_limited()) }
}
