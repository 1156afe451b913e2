//! The timeline's clock, and the controls that move it.

use js_sys::Date;
use leptos::prelude::*;

use crate::{
    app::App,
    model::timeline::Timeline,
    ui::{
        controls::*,
        numbers::{fraction, seconds, whole_number},
    },
};

const STEPS: usize = 1000;
/// A longer timeline plays faster than it ran.
const LONGEST_PLAY_MS: u64 = 8000;

#[derive(Clone, Copy)]
struct Player {
    timeline: Memo<Timeline>,
    /// From 0 to `STEPS`.
    step: RwSignal<usize>,
    is_playing: RwSignal<bool>,
    /// Numbers each play, so that a frame which an earlier one asked for does nothing.
    plays: RwSignal<usize>,
}

impl Player {
    fn toggle(self) {
        if self.is_playing.get_untracked() {
            self.is_playing.set(false);
            return;
        }
        let step = self.step.get_untracked();
        self.play_from(if step == STEPS { 0 } else { step });
    }

    fn pause_at(self, step: usize) {
        self.is_playing.set(false);
        self.step.set(step);
    }

    fn play_from(self, step: usize) {
        let play = self.plays.get_untracked() + 1;
        self.plays.set(play);
        self.is_playing.set(true);
        let step_ms =
            self.timeline.read_untracked().total_ms().clamp(1, LONGEST_PLAY_MS) as f64 / STEPS as f64;
        self.frame(play, Date::now() - step as f64 * step_ms, step_ms);
    }

    fn frame(self, play: usize, started_at: f64, step_ms: f64) {
        // The view may have been removed meanwhile, and its signals with it.
        if self.plays.try_get_untracked() != Some(play) || !self.is_playing.get_untracked() {
            return;
        }
        let step = ((Date::now() - started_at) / step_ms) as usize;
        if step >= STEPS {
            self.pause_at(STEPS);
            return;
        }
        self.step.set(step);
        request_animation_frame(move || self.frame(play, started_at, step_ms));
    }

    fn passed_ms(self) -> u64 {
        self.timeline.read().total_ms() * self.step.get() as u64 / STEPS as u64
    }
}

/// The `rows` of a timeline, under its controls. It plays by itself when it first shows, and for new work.
pub fn view(app: App, timeline: Memo<Timeline>, rows: AnyView) -> AnyView {
    let player = Player {
        timeline,
        step: RwSignal::new(STEPS),
        is_playing: RwSignal::new(false),
        plays: RwSignal::new(0),
    };
    effect(move || {
        app.replaced.track();
        if !app.host().prefers_reduced_motion() {
            player.play_from(0);
        }
    });
    // The words take turns inside one button, which so keeps the focus.
    let label = dynamic(move || if player.is_playing.get() { "Pause" } else { "Play" }.into_any());
    let step = move || player.step.get().to_string();
    let scrub =
        move |event| player.pause_at(whole_number(&event_target_value(&event), 0, STEPS as u32) as usize);
    let clock = dynamic(move || span("clock", seconds(player.passed_ms())));
    let now = move || fraction(player.step.get() as u64, STEPS as u64);
    view! {
        <div class="transport">
            <button type="button" class="primary" on:click=move |_| player.toggle()>{label}</button>
            <input type="range" aria-label="Time" min="0" max=STEPS.to_string() step="10" prop:value=step on:input=scrub />
            {clock}
        </div>
        <div class="timeline" style=("--now", now)>{rows}</div>
    }
    .into_any()
}
