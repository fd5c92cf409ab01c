//! What to try next. Pure logic over indices and hashes: no SPIR-V and no processes.

mod beliefs;
mod boundary;
mod halving;
mod profile;

pub use beliefs::{Beliefs, Doubt};
pub use boundary::Boundary;
pub use halving::{Fit, take_by_halving};
pub use profile::{Difference, Profile, Trait};

pub fn knob(name: &str, default: f64) -> f64 {
    static KNOBS: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("KNOBS").unwrap_or_default();
        text.split(',')
            .filter_map(|pair| pair.split_once('='))
            .map(|(k, v)| (k.to_owned(), v.parse().unwrap()))
            .collect()
    });
    KNOBS
        .iter()
        .find(|(key, _)| key == name)
        .map_or(default, |(_, value)| *value)
}
