//! Calls per turn, and why there may be only one.

use leptos::prelude::*;

use crate::{
    app::App,
    model::{replay::Recording, session::View},
    ui::{
        causes,
        controls::*,
        numbers::{counted, decimal},
        recorded::Recorded,
    },
};

const MOST_BARS: usize = 60;

pub fn view(app: App, recorded: Recorded) -> AnyView {
    recorded.load_shell_when_needed();
    dynamic(move || match recorded.get() {
        Ok(recording) if !recording.turns.is_empty() => chart(app, &recording),
        _ => nothing(),
    })
}

fn chart(app: App, Recording { profile, turns, .. }: &Recording) -> AnyView {
    let recent = &turns[turns.len().saturating_sub(MOST_BARS)..];
    let widths = || recent.iter().map(|turn| turn.calls.len());
    let bar = |width: usize| view! { <span title=counted(width, "call") style=("--width", width.to_string())></span> };
    let described = format!(
        "Calls in each of the last {}: {}",
        counted(recent.len(), "tool turn"),
        widths().map(|width| width.to_string()).collect::<Vec<_>>().join(", ")
    );
    let widest = profile.stats.widest.to_string();
    let bars = view! {
        <div class="chart" role="img" aria-label=described style=("--widest", widest)>
            {widths().map(bar).collect_view()}
        </div>
    };
    let replay = when(
        move || app.pasted.read().is_some(),
        move || button("Replay it", "quiet", move || app.look(|session| session.view = View::Replay)),
    );
    card(
        "Calls per turn",
        vec![replay],
        vec![
            group("figure", vec![span("big", decimal(profile.stats.calls_per_tool_turn)), bars.into_any()]),
            sentence("muted", &profile.summary),
            causes::view(&profile.causes),
        ],
    )
}
