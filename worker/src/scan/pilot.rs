//! Measures the checked screen's allowances before a scan, on the models of a seeded sample of the variants.
//!
//! The allowances are then a function of the job alone, so every part of a job array finds the same ones. The scan
//! checks them again on its own nominees.

mod allowances;
mod models;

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

use self::models::{BEST, OTHERS, Pilot};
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
    let Screen::Rough(screen) = Screen::new(job, &analysis) else {
        unreachable!("only the checked screen has a pilot")
    };
    let space = ModelSpace::all(chunk.variants().len() as u32, job.space.order());
    let pilot = Pilot {
        isa,
        job: &Job { space, loci: Vec::new(), ..job.clone() },
        analysis: &analysis,
        screen: &screen,
        chunks: &Chunks([(0, Arc::new(CachedChunk::new(chunk)))].into()),
    };
    let tested = pilot.tested();

    let allowances = allowances::measure(&screen, &tested, pilot.exact_chi_squares(&tested));
    let floor = if allowances.are_limited() { pilot.floor(job, &tested) } else { None };
    PilotResult { allowances: Some(allowances), floor }
}
