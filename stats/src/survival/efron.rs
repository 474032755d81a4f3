//! Efron's treatment of tied events.

use std::ops::{Add, Mul, Sub};

/// Goes through d tied events. Counting from 0, the k-th sees those who outlive the time, and a share (d - k) / d of
/// each of the tied. `T` is a number, or a vector that has one for each model.
pub struct Efron<T> {
    events_left: T,
    per_event: T,
}

impl<T: Copy + Add<Output = T> + Mul<Output = T> + Sub<f64, Output = T>> Efron<T> {
    /// `per_event` is the inverse of `events`, or any finite number where there are none.
    #[inline(always)]
    pub fn new(events: T, per_event: T) -> Self {
        Self { events_left: events, per_event }
    }

    /// The event in hand is among them.
    #[inline(always)]
    pub fn events_left(&self) -> T {
        self.events_left
    }

    /// The share of each tied sample that is at risk for the event in hand.
    #[inline(always)]
    pub fn share(&self) -> T {
        self.events_left * self.per_event
    }

    /// A sum over that event's risk set, from the same sum over the survivors and over the tied.
    #[inline(always)]
    pub fn risk_set_sum(&self, survivors: T, tied: T) -> T {
        survivors + self.share() * tied
    }

    #[inline(always)]
    pub fn next_event(&mut self) {
        self.events_left = self.events_left - 1.0;
    }
}
