//! Parsers of values that several options have.

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("it must be a number from 0 to 1")
}

pub fn effect(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|effect: &f64| effect.abs() <= 5.0).ok_or("it must be a number from -5 to 5")
}
