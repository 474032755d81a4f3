//! The constants that keep a score test on the safe side of the exact statistic.

/// A normal error passes this many standard deviations once in a billion times, and a scan has about a million models
/// near enough to its cutoff for that to matter.
pub const SAFE_DEVIATIONS: f64 = 6.0;

/// Stands for a variance of which nothing is left, as a share of the whole. It keeps a statistic finite, and so large
/// that the model is evaluated.
pub const LEAST_SHARE: f64 = 1e-6;
