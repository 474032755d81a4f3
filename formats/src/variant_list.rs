//! A file of variant IDs, such as that of `--extract`.

use std::{
    collections::{HashMap, HashSet},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use shared::study::{InputFile, Text, Variant};
use tracing::{info, warn};

use crate::{
    error::{Error, Location, listed},
    text,
    text_input::TextInput,
    variant_id,
};

pub struct VariantList {
    pub input: InputFile,
    location: Location,
    /// Each ID, and whether it has matched a variant yet.
    ids: HashMap<Text, AtomicBool>,
}

fn unquoted(id: &str) -> &str {
    id.trim_matches(['"', ';', ','])
}

impl VariantList {
    pub fn read(role: &str, source: &TextInput) -> Result<Self, Error> {
        let (text, input) = text::read_input(role, source)?;
        // A comma or a semicolon may separate IDs, but it may also be part of one. Both readings are kept.
        let mut joined = HashSet::new();
        for word in text.split_whitespace() {
            joined.extend([word].into_iter().chain(word.split(',')).map(unquoted).filter(|id| id.contains([',', ';'])));
        }
        let mut ids = HashMap::new();
        for id in joined.iter().copied().chain(text::ids(&text)) {
            ids.entry(id.into()).or_default();
        }
        Ok(Self { input, location: source.location(), ids })
    }

    /// Whether the list names a variant. The IDs that match are noted for [`Self::check`]. An ID that several variants
    /// share matches all of them, unless it has the number that tells them apart.
    pub fn matches(&self, row: usize, variant: &Variant) -> bool {
        let id = variant_id::id_of(variant);
        let mut is_listed = false;
        for name in [variant_id::with_number(&id, row), id] {
            if let Some(has_matched) = self.ids.get(&name) {
                has_matched.store(true, Relaxed);
                is_listed = true;
            }
        }
        is_listed
    }

    /// Reports the IDs that have matched no variant. `examples` are some IDs of the genotype file.
    pub fn check(&self, must_match: bool, examples: &str) -> Result<(), Error> {
        let (matched, unmatched): (Vec<_>, Vec<_>) =
            self.ids.iter().partition(|(_, has_matched)| has_matched.load(Relaxed));
        // Of a word's two readings, only the one that could be meant is reported.
        let parts_of_matched: HashSet<&str> = matched.iter().flat_map(|(id, _)| text::ids(id)).collect();
        let mut unmatched: Vec<&str> = unmatched.into_iter().map(|(id, _)| id.as_str()).collect();
        unmatched.retain(|id| !id.contains([',', ';']) && !parts_of_matched.contains(id));
        unmatched.sort_unstable();
        let matched = matched.len();
        if must_match && matched == 0 {
            return Err(self.location.error(format!(
                "names no variant of the genotype file: it has {}, and the genotypes have {examples}",
                listed(unmatched, 3)
            )));
        }
        if !unmatched.is_empty() {
            warn!("{}: these are not in the genotype file: {}", self.location, listed(unmatched, 5));
        }
        info!("{}: {matched} IDs of variants", self.location);
        Ok(())
    }
}
