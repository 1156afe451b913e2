//! The animated timeline, and the settings that shape it.

use leptos::prelude::*;
use toolbatch::batch::Strategy;

use super::{
    calls::LONGEST_MS,
    controls::*,
    lanes,
    numbers::{count, seconds, whole_number},
    player::Player,
};
use crate::{
    app::App,
    model::{
        script::{DECISION_MS, TIMEOUT_MS},
        session::Session,
        timeline::Timeline,
        turn::{Ending, Turn},
    },
};

pub const STRATEGIES: [(Strategy, &str); 3] = [
    (Strategy::Auto, "Overlaps whatever is safe."),
    (Strategy::Parallel, "Starts everything at once."),
    (Strategy::Sequential, "Runs one call at a time."),
];

pub fn view(app: App) -> AnyView {
    let shown = Memo::new(move |_| app.timeline(None));
    let rows = dynamic(move || {
        let session = app.session.read();
        let Some(turn) = session.current() else { return nothing() };
        let timeline = shown.read();
        let summary = summary(&timeline, turn, session.is_live);
        group(
            "",
            vec![
                lanes::view(&timeline, turn),
                sentence("muted", &summary),
                sentence("muted", &assumptions(turn)),
            ],
        )
    });
    let strategy = strategies(
        move || app.read(|session| session.shown_setup().strategy),
        move |strategy| app.edit(|session| session.strategy = strategy),
    );
    let is_frozen = move || app.is_frozen();
    let frozen =
        when(is_frozen, || sentence("muted", "These results have been sent, so this turn cannot change."));
    // An embed about streaming has its switches in sight.
    let is_stream_in_sight = !app.is_embedded || app.read(|session| session.streaming);
    let (mut settings, mut parts) = (vec![limits(app)], vec![played(app, shown, rows), frozen]);
    if is_stream_in_sight {
        parts.push(locked(is_frozen, stream(app)));
    } else {
        settings.push(stream(app));
    }
    parts.push(folded(app.is_embedded, "More settings", locked(is_frozen, group("stack", settings))));
    card("Timeline", vec![locked(is_frozen, strategy)], parts)
}

pub fn strategies(get: impl Reader<Strategy>, set: impl Writer<Strategy>) -> AnyView {
    let names = STRATEGIES.map(|(strategy, _)| (strategy.into(), strategy.into())).to_vec();
    segments("Strategy", names, move || get().into(), move |name| set(name.parse().unwrap_or_default()))
}

pub fn played(app: App, shown: Memo<Timeline>, rows: AnyView) -> AnyView {
    const STEPS: u64 = 1000;
    let player = Player::at_end();
    let play = move || player.play(shown.read_untracked().total_ms() as f64);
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
        player.progress.set(f64::from(whole_number(&event_target_value(&event), 0, u32::MAX)) / STEPS as f64);
    };
    let passed = move |whole: u64| (player.progress.get() * whole as f64) as u64;
    view! {
        <div class="transport">
            <button type="button" class="primary" on:click=move |_| if untrack(|| player.is_playing()) { player.pause() } else { play() }>
                {move || if player.is_playing() { "Pause" } else { "Play" }}
            </button>
            <input type="range" aria-label="Time" min="0" max="1000" step="10" prop:value=move || passed(STEPS).to_string() on:input=scrub />
            <span class="clock">{move || seconds(passed(shown.read().total_ms()))}</span>
        </div>
        <div class="timeline" style=("--now", move || lanes::share(passed(STEPS), STEPS))>{rows}</div>
    }
    .into_any()
}

fn setting(app: App, label: &'static str, get: fn(&Session) -> bool, flip: fn(&mut Session)) -> AnyView {
    switch(label, move || app.read(get), move || app.edit(flip))
}

fn stream(app: App) -> AnyView {
    let is_streaming = |session: &Session| session.shown_setup().streaming;
    let is_eager = |session: &Session| session.shown_setup().eager;
    let row = vec![
        session_field(
            app,
            "Reply lasts (ms)",
            Field::Number,
            move || app.read(|session| session.current().map_or(0, Turn::reply_time).to_string()),
            |session, text| {
                if let Some(turn) = session.current_mut() {
                    turn.reply_ms = Some(whole_number(&text, 0, LONGEST_MS));
                }
            },
        ),
        setting(app, "Stream the reply", is_streaming, |session| session.streaming ^= true),
        when(
            move || app.read(is_streaming),
            move || {
                setting(app, "Start writers early too (eager)", is_eager, |session| session.eager ^= true)
            },
        ),
    ];
    let meaning = dynamic(move || match (app.read(is_streaming), app.read(is_eager)) {
        (false, _) => nothing(),
        (true, false) => sentence(
            "muted",
            "A call that only reads starts once the next begins to arrive. The others wait for the whole reply.",
        ),
        (true, true) => sentence(
            "muted",
            "With `eager`, a write may happen for a reply that is then cut off or withdrawn.",
        ),
    });
    group("stack", vec![group("row", row), meaning])
}

fn limits(app: App) -> AnyView {
    group(
        "row",
        vec![
            session_field(
                app,
                "At most at once",
                Field::Number,
                move || app.read(|session| session.shown_setup().concurrency.to_string()),
                |session, text| session.concurrency = whole_number(&text, 1, 1000) as usize,
            ),
            setting(
                app,
                "Stop on any error",
                |session| session.shown_setup().stop_on_error,
                |session| session.stop_on_error ^= true,
            ),
            setting(
                app,
                "One call a reply",
                |session| session.disable_parallel_tool_use,
                |session| session.disable_parallel_tool_use ^= true,
            ),
        ],
    )
}

fn summary(timeline: &Timeline, turn: &Turn, is_live: bool) -> String {
    let made = timeline.bars.iter().filter(|bar| bar.place.inner.is_none()).count();
    let mut summary = format!("{} in {}", count(made, "call"), count(timeline.exchanges.len(), "round trip"));
    if timeline.bars.len() > made {
        summary += &format!(", and {} inside sub-agents", timeline.bars.len() - made);
    }
    if turn.calls.len() > made {
        summary += &format!(". `tool_choice` rules out {}", count(turn.calls.len() - made, "scripted call"));
    }
    summary
        + if is_live {
            ". The reply is Claude's; the tools are simulated."
        } else {
            ". The reply is scripted: it does not predict what Claude would do."
        }
}

/// The times in a total that are no call's own.
pub fn assumptions(turn: &Turn) -> String {
    let mut assumed = format!("Totals assume {} for each reply", seconds(turn.reply_time().into()));
    if turn.calls.iter().any(|call| call.arrives_ms > Some(turn.reply_time())) {
        assumed += " or until its last call has arrived";
    }
    if turn.all_calls().any(|call| matches!(call.ending, Ending::Approved | Ending::Denied)) {
        assumed += &format!(", {} for each approval", seconds(DECISION_MS.into()));
    }
    if turn.all_calls().any(|call| call.ending == Ending::Hangs) {
        assumed += &format!(", {} until a call times out", seconds(TIMEOUT_MS.into()));
    }
    assumed + "."
}
