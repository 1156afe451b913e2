//! The timeline's clock.

use leptos::prelude::*;

const LONGEST_PLAY_MS: f64 = 8000.0;

#[derive(Clone, Copy)]
pub struct Player {
    /// From 0 to 1.
    pub progress: RwSignal<f64>,
    /// Counts presses of Play and Pause. It is odd while playing.
    presses: RwSignal<u32>,
}

impl Player {
    pub fn at_end() -> Self {
        Self { progress: RwSignal::new(1.0), presses: RwSignal::new(0) }
    }

    pub fn is_playing(self) -> bool {
        self.presses.get() % 2 == 1
    }

    pub fn pause(self) {
        self.presses.update(|presses| *presses += *presses % 2);
    }

    pub fn play(self, duration_ms: f64) {
        self.presses.update(|presses| *presses += 1);
        let from = self.progress.get_untracked() % 1.0;
        let duration_ms = duration_ms.clamp(1.0, LONGEST_PLAY_MS);
        self.frame(self.presses.get_untracked(), js_sys::Date::now() - from * duration_ms, duration_ms);
    }

    fn frame(self, press: u32, started_at: f64, duration_ms: f64) {
        if self.presses.try_get_untracked() == Some(press) {
            let progress = ((js_sys::Date::now() - started_at) / duration_ms).min(1.0);
            self.progress.set(progress);
            if progress < 1.0 {
                request_animation_frame(move || self.frame(press, started_at, duration_ms))
            } else {
                self.pause()
            }
        }
    }
}
