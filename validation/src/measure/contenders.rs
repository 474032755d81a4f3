//! The methods that the studies run.

use mdrscan::power::Contender;
use methods::{method::Method, options::MethodOptions};

use crate::rejections;

pub fn method(name: &str) -> Method {
    Method::named(name).expect("the studies name real methods")
}

/// A method with its default options.
pub fn contender(name: &str, order: usize) -> Contender {
    Contender { method: method(name), order, adjust_main: false, permutations: 0 }
}

/// The options under which every model is tested, and a unified method's non-centrality is pooled over this many
/// permutations.
pub fn testing_every_model(options: MethodOptions, permutations: u32) -> MethodOptions {
    MethodOptions { no_screen: true, ..rejections::with_pooled_noncentrality(options, permutations) }
}

pub fn method_options(method: Method, order: usize) -> MethodOptions {
    MethodOptions { method: Some(method), order, ..MethodOptions::default() }
}
