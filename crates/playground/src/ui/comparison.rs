//! The strategies side by side.

use leptos::prelude::*;
use toolbatch::batch::Strategy;

use super::{
    controls::*,
    numbers::{count, seconds},
    timeline::{STRATEGIES, assumptions, piece_class, segment, timeline},
};
use crate::{
    app::App,
    model::timeline::{Bar, Timeline},
};

pub fn view(app: App) -> AnyView {
    let draw = move || {
        let timelines = app.read(|session| STRATEGIES.map(|(strategy, _)| timeline(session, strategy)));
        let longest = timelines.iter().map(|timeline| timeline.total_ms).fold(0.0, f64::max);
        let option = |((strategy, meaning), timeline): ((Strategy, &'static str), &Timeline)| {
            let track = |bar: &Bar| {
                group(
                    "track",
                    bar.timing
                        .started_at
                        .map(|start| {
                            segment(piece_class(bar), start, bar.timing.ended_at.unwrap_or(start), longest)
                        })
                        .into_iter()
                        .collect(),
                )
            };
            let races = timeline.bars().filter(|bar| bar.races_with.is_some()).count();
            group(
                if app.read(|session| session.shown_setup().strategy) == strategy {
                    "option chosen"
                } else {
                    "option"
                },
                vec![
                    group(
                        "option-head",
                        vec![span("name", <&str>::from(strategy)), span("total", seconds(timeline.total_ms))],
                    ),
                    group("mini", timeline.bars().map(track).collect()),
                    sentence("muted", meaning),
                    if races > 0 {
                        span("tag bad", format!("⚠ {} race", count(races, "call")))
                    } else {
                        nothing()
                    },
                ],
            )
        };
        let options = group("options", STRATEGIES.into_iter().zip(&timelines).map(option).collect());
        let assumed = app.read(|session| assumptions(session.current().map_or(&[], |turn| &turn.calls)));
        group("stack", vec![options, sentence("muted", &assumed)])
    };
    card("Strategies compared", vec![], vec![dynamic(draw)])
}
