//! The strategies side by side.

use leptos::prelude::*;
use toolbatch::batch::Strategy;

use super::{rows::running, strategies::STRATEGIES};
use crate::{
    model::{
        timeline::{Bar, Timeline},
        turn::Turn,
    },
    ui::{
        controls::*,
        numbers::{counted, seconds},
    },
};

pub fn view(timeline_under: &dyn Fn(Strategy) -> Timeline, chosen: Strategy, turn: &Turn) -> AnyView {
    let timelines = STRATEGIES.map(|(strategy, _)| timeline_under(strategy));
    let longest = timelines.iter().map(Timeline::total_ms).max().unwrap_or_default();
    let mut options = Vec::new();
    for ((strategy, meaning), timeline) in STRATEGIES.into_iter().zip(&timelines) {
        let class = if strategy == chosen { "option chosen" } else { "option" };
        options.push(group(class, option(strategy, meaning, timeline, turn, longest)));
    }
    group("options", options)
}

fn option(strategy: Strategy, meaning: &str, timeline: &Timeline, turn: &Turn, longest: u64) -> Vec<AnyView> {
    let head = vec![span("name", <&str>::from(strategy)), span("total", seconds(timeline.total_ms()))];
    let track = |bar: &Bar| Some(group("track", running(bar, turn.call(bar.place)?, longest)));
    let mut parts = vec![
        group("option-head", head),
        group("mini", timeline.bars.iter().filter_map(track).collect()),
        sentence("muted", meaning),
    ];
    let races = timeline.bars.iter().filter(|bar| bar.timing.races_with.is_some()).count();
    if races > 0 {
        parts.push(span("tag bad", format!("⚠ {} race", counted(races, "call"))));
    }
    parts
}
