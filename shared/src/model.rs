//! A model: a set of variants.

use crate::index::Place;

pub const MAX_ORDER: usize = 4;

/// Variants by their places in the study, ascending. The derived ordering is the model order that breaks every tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Model {
    places: [Place; MAX_ORDER],
    order: u8,
}

impl Model {
    pub fn new(variants: impl IntoIterator<Item = Place>) -> Self {
        let mut model = Self { places: [Place(0); MAX_ORDER], order: 0 };
        for place in variants {
            model.places[usize::from(model.order)] = place;
            model.order += 1;
        }
        model.places[..usize::from(model.order)].sort_unstable();
        model
    }

    pub fn variants(&self) -> &[Place] {
        &self.places[..usize::from(self.order)]
    }
}
