//! The ways in which a variant is numbered. Each has a type, so that one cannot be passed for another.

use crate::chunk::CHUNK;

/// A variant's index in the genotype files, which counts those that the filters leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Row(pub u32);

/// A variant's index among those that a study keeps. Models name their variants by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub u32);

/// A variant's index in the order in which a job's variants are scanned. Each [`CHUNK`] slots in turn make a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

impl Slot {
    pub fn at(chunk: u32, lane: usize) -> Self {
        Self(chunk * CHUNK as u32 + lane as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The number of its chunk.
    pub fn chunk(self) -> u32 {
        self.0 / CHUNK as u32
    }

    /// Its index within that chunk.
    pub fn lane(self) -> usize {
        self.index() % CHUNK
    }
}

impl Row {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Place {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The places of a study that has `count` variants.
    pub fn all(count: usize) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..count as u32).map(Self)
    }
}

/// Picks from an array that has a value for each place.
pub fn at_places<T: Clone>(values: &[T], places: &[Place]) -> Vec<T> {
    places.iter().map(|place| values[place.index()].clone()).collect()
}

impl Row {
    /// An exposure is in no file, and comes after every variant.
    pub const EXPOSURE: Self = Self(u32::MAX);
}
