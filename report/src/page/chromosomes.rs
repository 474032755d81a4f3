//! The genome as an axis.

use std::collections::BTreeMap;

use shared::{index::Place, study::Study};

use crate::{
    figure::{Axis, Style, width_of},
    text::fitted,
};

/// The line between two chromosomes.
pub const BORDER: Style = Style { colour: "#d9d9d9", ..Style::FAINT };
/// The borders of at most this many chromosomes are drawn.
const MOST_BORDERS: usize = 100;

/// The stretch of a chromosome that has variants.
struct Extent {
    first_variant: usize,
    low: f64,
    high: f64,
}

impl Extent {
    fn length(&self) -> f64 {
        self.high - self.low
    }
}

/// The chromosomes laid end to end.
pub struct Layout<'a> {
    study: &'a Study,
    /// The length of the axis, in pixels.
    width: f64,
    /// Whether positions are known. If they are not, variants go in order.
    is_mapped: bool,
    /// What is added to a position on each chromosome.
    shifts: BTreeMap<u32, f64>,
    /// Where each chromosome ends.
    ends: Vec<f64>,
    ticks: Vec<(f64, String)>,
}

impl<'a> Layout<'a> {
    pub fn new(study: &'a Study, width: f64) -> Self {
        let is_mapped = study.variants.iter().any(|variant| variant.position > 0);
        let mut layout = Self { study, width, is_mapped, shifts: BTreeMap::new(), ends: Vec::new(), ticks: Vec::new() };
        let extents = layout.extents();
        let gap = extents.values().map(Extent::length).sum::<f64>().max(1.0) / 200.0;
        let total: f64 = extents.values().map(|extent| extent.length() + 2.0 * gap).sum();
        let mut end = 0.0;
        for (chromosome, extent) in extents {
            let first = &study.variants[extent.first_variant];
            let name =
                fitted(if first.levels.is_some() { &first.id } else { first.chromosome.trim_start_matches("chr") }, 4);
            layout.add_tick(end + gap + extent.length() / 2.0, name, total);
            layout.shifts.insert(chromosome, end + gap - extent.low);
            end += extent.length() + 2.0 * gap;
            layout.ends.push(end);
        }
        layout
    }

    fn position(&self, variant: usize) -> f64 {
        if self.is_mapped { self.study.variants[variant].position as f64 } else { variant as f64 }
    }

    fn extents(&self) -> BTreeMap<u32, Extent> {
        let mut extents = BTreeMap::new();
        for (variant, &chromosome) in self.study.chromosomes.iter().enumerate() {
            let position = self.position(variant);
            let extent =
                extents.entry(chromosome).or_insert(Extent { first_variant: variant, low: position, high: position });
            extent.low = extent.low.min(position);
            extent.high = extent.high.max(position);
        }
        extents
    }

    /// Names a chromosome on an axis of length `total`, unless the name would run into the one before it.
    fn add_tick(&mut self, middle: f64, name: String, total: f64) {
        let fits = self.ticks.last().is_none_or(|(last_middle, last_name)| {
            (middle - last_middle) / total * self.width > width_of(&name).max(width_of(last_name)) + 4.0
        });
        if fits {
            self.ticks.push((middle, name));
        }
    }

    pub fn borders(&self) -> impl Iterator<Item = f64> {
        self.ends.iter().copied().take(MOST_BORDERS)
    }

    pub fn x(&self, place: Place) -> f64 {
        self.shifts[&self.study.chromosomes[place.index()]] + self.position(place.index())
    }

    pub fn axis(&self) -> Axis {
        let range = [0.0, self.ends.last().copied().unwrap_or(0.0)];
        if self.is_mapped {
            Axis { label: "Chromosome".into(), range, ticks: self.ticks.clone() }
        } else {
            Axis { label: "Variants, in order".into(), range, ticks: Vec::new() }
        }
    }
}
