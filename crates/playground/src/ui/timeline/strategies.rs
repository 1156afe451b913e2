//! The strategies that a batch can run under.

use leptos::prelude::*;
use toolbatch::batch::Strategy;

use crate::ui::controls::*;

/// Each with its meaning.
pub const STRATEGIES: [(Strategy, &str); 3] = [
    (Strategy::Auto, "Overlaps whatever is safe."),
    (Strategy::Parallel, "Starts everything at once."),
    (Strategy::Sequential, "Runs one call at a time."),
];

pub fn picker(get: impl Getter<Strategy> + Copy, set: impl Setter<Strategy> + Copy) -> AnyView {
    segments("Strategy", &STRATEGIES.map(|(strategy, _)| (strategy, strategy.into())), get, set)
}
