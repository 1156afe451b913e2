//! The animated timeline.
//!
//! Positions are CSS variables from 0 to 1. Playing changes only `--now`, and the style sheet does the rest.

use leptos::prelude::*;
use toolbatch::batch::{Status, Strategy};

use super::{
    controls::*,
    numbers::{count, seconds, whole_number},
    player::Player,
};
use crate::{
    app::App,
    model::{
        session::{Call, Ending, Session},
        timeline::{Bar, DECISION_MS, REPLY_MS, TIMEOUT_MS, Timeline},
    },
};

pub const STRATEGIES: [(Strategy, &str); 3] = [
    (Strategy::Auto, "Overlaps whatever is safe."),
    (Strategy::Parallel, "Starts everything at once."),
    (Strategy::Sequential, "Runs one call at a time."),
];
const STEPS: f64 = 1000.0;
pub fn timeline(session: &Session, strategy: Strategy) -> Timeline {
    session.current().map(|turn| Timeline::new(session, turn, strategy)).unwrap_or_default()
}

fn share(part: f64, whole: f64) -> String {
    format!("{}e-4", (part / whole.max(1.0) * 1e4).round() as u32)
}

pub fn view(app: App) -> AnyView {
    let shown = Memo::new(move |_| app.read(|session| timeline(session, session.shown_setup().strategy)));
    let player = Player::at_end();
    let play = move || player.play(shown.read_untracked().total_ms);
    effect(move || {
        app.replaced.track();
        if !app.host().prefers_still() {
            player.pause();
            player.progress.set(0.0);
            play();
        }
    });
    let scrub = move |event| {
        player.pause();
        player.progress.set(f64::from(event_target_value(&event).parse::<u32>().unwrap_or(0)) / STEPS);
    };
    let rows = dynamic(move || {
        let calls = app.read(|session| session.current().map(|turn| turn.calls.clone()).unwrap_or_default());
        rows(&shown.read(), &calls, app.read(|session| session.is_live))
    });
    let strategies = STRATEGIES.map(|(strategy, _)| (strategy.into(), strategy.into())).to_vec();
    let strategy = segments(
        "Strategy",
        strategies,
        move || app.read(|session| session.shown_setup().strategy.into()),
        move |name| app.edit(|session| session.strategy = name.parse().unwrap_or_default()),
    );
    let transport = view! {
        <div class="transport">
            <button type="button" class="primary" on:click=move |_| if untrack(|| player.is_playing()) { player.pause() } else { play() }>
                {move || if player.is_playing() { "Pause" } else { "Play" }}
            </button>
            <input type="range" aria-label="Time" min="0" max="1000" step="10" prop:value=move || ((player.progress.get() * STEPS) as u32).to_string() on:input=scrub />
            <span class="clock">{move || seconds(player.progress.get() * shown.read().total_ms)}</span>
        </div>
        <div class="timeline" style=("--now", move || share(player.progress.get(), 1.0))>{rows}</div>
    };
    let limits = group(
        "row",
        vec![
            session_field(
                app,
                "At most at once",
                Field::Number,
                move || app.read(|session| session.shown_setup().concurrency.to_string()),
                |session, text| session.concurrency = whole_number(&text, 1, 1000) as usize,
            ),
            switch(
                "Stop on any error",
                move || app.read(|session| session.shown_setup().stop_on_error),
                move || app.edit(|session| session.stop_on_error ^= true),
            ),
            switch(
                "One call a reply",
                move || app.read(|session| session.disable_parallel_tool_use),
                move || app.edit(|session| session.disable_parallel_tool_use ^= true),
            ),
        ],
    );
    let is_frozen = move || app.is_frozen();
    let frozen =
        when(is_frozen, || sentence("muted", "These results have been sent, so this turn cannot change."));
    card(
        "Timeline",
        vec![locked(is_frozen, strategy)],
        vec![transport.into_any(), frozen, folded(app.is_embedded, "Limits", locked(is_frozen, limits))],
    )
}

fn rows(timeline: &Timeline, calls: &[Call], is_live: bool) -> AnyView {
    let total = timeline.total_ms;
    let mut rows = Vec::new();
    for (number, bars) in timeline.replies.iter().enumerate() {
        let ready_at = bars.first().map_or(0.0, |bar| bar.ready_at);
        let name =
            vec![span("name", format!("Reply {}", number + 1)), span("muted", count(bars.len(), "call"))];
        rows.push(group(
            "lane reply",
            vec![
                group("who", name),
                group("track", vec![segment("piece model", ready_at - REPLY_MS, ready_at, total)]),
                span("status skipped", seconds(REPLY_MS)),
            ],
        ));
        rows.extend(bars.iter().filter_map(|bar| Some(row(bar, calls.get(bar.index)?, total))));
    }
    let left_out = calls.len() - timeline.bars().count().min(calls.len());
    let mut summary = format!(
        "{} in {}. ",
        count(calls.len() - left_out, "call"),
        count(timeline.replies.len(), "round trip")
    );
    if left_out > 0 {
        summary += &format!("`tool_choice` rules out {}. ", count(left_out, "scripted call"));
    }
    summary += if is_live {
        "The reply is Claude's; the tools are simulated."
    } else {
        "The reply is scripted: it does not predict what Claude would do."
    };
    let keys = [
        ("key model", "Claude replies"),
        ("key wait", "waiting"),
        ("key", "running"),
        ("key critical", "◆ critical path"),
    ];
    let mut keys = Vec::from(keys.map(|(class, meaning)| span(class, meaning)));
    if timeline.bars().any(|bar| bar.timing.asked_at.is_some()) {
        keys.insert(2, span("key ask", "approval"));
    }
    rows.push(group("legend", keys));
    rows.push(sentence("muted", &summary));
    rows.push(sentence("muted", &assumptions(calls)));
    group("", rows)
}

/// The times in a total that nobody has set.
pub fn assumptions(calls: &[Call]) -> String {
    let mut assumed = format!("Totals assume {} for each reply", seconds(REPLY_MS));
    if calls.iter().any(|call| matches!(call.ending, Ending::Approved | Ending::Denied)) {
        assumed += &format!(", {} for each approval", seconds(DECISION_MS.into()));
    }
    if calls.iter().any(|call| call.ending == Ending::Hangs) {
        assumed += &format!(", {} until a call times out", seconds(TIMEOUT_MS));
    }
    assumed + "."
}

fn row(bar: &Bar, call: &Call, total: f64) -> AnyView {
    let end = bar.timing.ended_at.unwrap_or(total);
    let start = bar.timing.started_at.unwrap_or(end);
    let asked = bar.timing.asked_at.unwrap_or(start);
    let (class, words) = match bar.status() {
        Status::Ok => ("status good", format!("✓ {}", seconds(end - start))),
        Status::Skipped => ("status skipped", "– skipped".into()),
        other => ("status bad", format!("✕ {}", <&str>::from(other))),
    };
    let pieces = vec![
        segment("piece wait", bar.ready_at, asked, total),
        segment("piece ask", asked, start, total),
        segment(piece_class(bar), start, end, total),
    ];
    let mut notes = Vec::new();
    notes.extend(bar.races_with.map(|other| span("tag bad", format!("⚠ races with call {}", other + 1))));
    notes.extend((!bar.reason.is_empty()).then(|| sentence("muted", &bar.reason)));
    notes.extend(bar.warning.as_ref().map(|warning| sentence("problem", warning)));
    let input: String = call
        .input
        .trim()
        .trim_start_matches('{')
        .trim_end_matches('}')
        .chars()
        .filter(|&character| character != '"')
        .take(80)
        .collect();
    let status = view! { <span class=class style=("--to", share(end, total))>{words}</span> }.into_any();
    group(
        "lane",
        vec![
            group(
                "who",
                vec![
                    span(
                        "name",
                        format!(
                            "{}. {}{}",
                            bar.index + 1,
                            call.name,
                            if bar.is_critical { " ◆" } else { "" }
                        ),
                    ),
                    span("muted", input),
                ],
            ),
            group("track", pieces),
            status,
            group("notes", notes),
        ],
    )
}

pub fn piece_class(bar: &Bar) -> &'static str {
    match (bar.races_with, bar.status()) {
        (Some(_), _) => "piece race",
        (_, Status::Ok) if bar.is_critical => "piece critical",
        (_, Status::Ok) => "piece",
        _ => "piece failed",
    }
}

pub fn segment(class: &'static str, from: f64, to: f64, total: f64) -> AnyView {
    view! { <span class=class style=("--from", share(from, total)) style=("--to", share(to, total))></span> }
        .into_any()
}
