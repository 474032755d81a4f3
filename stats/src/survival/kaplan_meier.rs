//! Kaplan and Meier's product-limit estimate of survival.

/// A Kaplan-Meier estimate at or below this has reached the median.
pub const HALF: f64 = 0.5 + 1e-9;

/// An estimate on its way from the earliest time to the latest. Being a product, its last value is the same in any
/// order, and whether tied events are recorded together or one at a time.
#[derive(Clone, Copy, Debug)]
pub struct KaplanMeier {
    pub surviving: f64,
}

impl KaplanMeier {
    pub const START: Self = Self { surviving: 1.0 };

    #[inline(always)]
    pub fn record(&mut self, deaths: f64, at_risk: f64) {
        self.surviving *= (at_risk - deaths) / at_risk;
    }

    #[inline(always)]
    pub fn has_reached_median(self) -> bool {
        self.surviving <= HALF
    }
}
