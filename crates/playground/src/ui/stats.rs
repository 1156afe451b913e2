//! Calls per turn, and why there may be only one.

use leptos::prelude::*;
use toolbatch::inspect::Inspection;

use super::{
    controls::*,
    inspected::inspected,
    numbers::{count, decimal},
};
use crate::app::App;

const MOST_BARS: usize = 60;

pub fn view(app: App) -> AnyView {
    inspected(app, |inspection| if inspection.widths.is_empty() { nothing() } else { chart(inspection) })
}

fn chart(inspection: &Inspection) -> AnyView {
    let stats = inspection.report.stats;
    let recent = &inspection.widths[inspection.widths.len().saturating_sub(MOST_BARS)..];
    let bar = |width: &usize| view! { <span title=count(*width, "call") style=("--width", width.to_string())></span> };
    let described = format!(
        "Calls in each of the last {}: {}",
        count(recent.len(), "tool turn"),
        recent.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
    );
    let bars = view! { <div class="chart" role="img" aria-label=described style=("--widest", stats.widest.to_string())>{recent.iter().map(bar).collect_view()}</div> };
    card(
        "Calls per turn",
        vec![],
        vec![
            group("figure", vec![span("big", decimal(stats.calls_per_tool_turn)), bars.into_any()]),
            sentence(
                "muted",
                &format!(
                    "{} in {}, {} of them parallel. Above 1.00, parallel tool use is working.",
                    count(stats.calls, "call"),
                    count(stats.tool_turns, "tool turn"),
                    stats.parallel_turns
                ),
            ),
        ],
    )
}
