//! Calls per turn, and why there may be only one.

use leptos::prelude::*;
use toolbatch::inspect::{Deterrents, Inspection};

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
            if stats.parallel_turns == 0 { causes(inspection.deterrents) } else { nothing() },
        ],
    )
}

fn causes(found: Deterrents) -> AnyView {
    let cause = |(applies, text): (Option<bool>, &str)| {
        let tag = match applies {
            Some(true) => span("tag warning", "⚠ applies"),
            Some(false) => span("tag", "✓ not here"),
            None => span("tag", "? not shown"),
        };
        group("cause", vec![tag, sentence("", text)])
    };
    let causes = [
        (found.split_results, "Results go back in separate messages."),
        (found.switched_off, "`disable_parallel_tool_use` is on."),
        (found.weak_prompt, "The system prompt does not ask for parallel calls."),
    ];
    group(
        "stack",
        [span("label", "The usual causes of one call a turn")].into_iter().chain(causes.map(cause)).collect(),
    )
}
