//! The strategies side by side.

use leptos::prelude::*;
use toolbatch::batch::Strategy;

use super::{
    controls::*,
    lanes::running,
    numbers::{count, seconds},
    timeline::{STRATEGIES, assumptions},
};
use crate::{
    app::App,
    model::{
        timeline::{Bar, Timeline},
        turn::Turn,
    },
};

pub fn view(app: App) -> AnyView {
    let draw = move || {
        let session = app.session.read();
        let Some(turn) = session.current() else { return nothing() };
        let options = options(&|strategy| app.timeline(Some(strategy)), session.setup(turn).strategy, turn);
        group("stack", vec![options, sentence("muted", &assumptions(turn))])
    };
    card("Strategies compared", vec![], vec![dynamic(draw)])
}

pub fn options(timeline_under: &dyn Fn(Strategy) -> Timeline, chosen: Strategy, turn: &Turn) -> AnyView {
    let timelines = STRATEGIES.map(|(strategy, _)| timeline_under(strategy));
    let longest = timelines.iter().map(Timeline::total_ms).max().unwrap_or_default();
    let option = |((strategy, meaning), timeline)| {
        let class = if strategy == chosen { "option chosen" } else { "option" };
        group(class, option(strategy, meaning, timeline, turn, longest))
    };
    group("options", STRATEGIES.into_iter().zip(&timelines).map(option).collect())
}

fn option(strategy: Strategy, meaning: &str, timeline: &Timeline, turn: &Turn, longest: u64) -> Vec<AnyView> {
    let track = |bar: &Bar| Some(group("track", running(bar, turn.call(bar.place)?, longest)));
    let mut parts = vec![
        group(
            "option-head",
            vec![span("name", <&str>::from(strategy)), span("total", seconds(timeline.total_ms()))],
        ),
        group("mini", timeline.bars.iter().filter_map(track).collect()),
        sentence("muted", meaning),
    ];
    let races = timeline.bars.iter().filter(|bar| bar.timing.races_with.is_some()).count();
    if races > 0 {
        parts.push(span("tag bad", format!("⚠ {} race", count(races, "call"))));
    }
    parts
}
