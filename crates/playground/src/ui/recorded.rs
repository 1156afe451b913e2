//! The profile of the history on show, which Inspect and Replay share. Only the page has it.

use std::sync::Arc;

use leptos::prelude::*;
use toolbatch::Error;

use super::controls::effect;
use crate::{
    app::{App, from_editor},
    model::{
        replay::{Recording, SAMPLE},
        session::View,
        shell::Shell,
    },
};

#[derive(Clone, Copy)]
pub struct Recorded {
    app: App,
    recording: Memo<Result<Arc<Recording>, Error>>,
    /// Replay shows the sample where the user has no history of their own.
    pub is_sample: Memo<bool>,
}

impl Recorded {
    pub fn new(app: App) -> Self {
        let is_sample = Memo::new(move |_| {
            app.read(|session| session.view == View::Replay)
                && app.pasted.read().as_ref().is_none_or(|text| text.trim().is_empty())
        });
        let declared = Memo::new(move |_| app.read(|session| session.replay.declared.clone()));
        let record = move |text: &str, options| {
            Recording::new(from_editor(text), &options, &declared.read(), app.shell.get()).map(Arc::new)
        };
        // Comparing two recordings would cost more than drawing again.
        let recording = Memo::new_with_compare(
            move |_| match is_sample.get() {
                true => record(SAMPLE, Default::default()),
                false => record(&app.text.get(), app.options()),
            },
            |_, _| true,
        );
        Self { app, recording, is_sample }
    }

    pub fn get(self) -> Result<Arc<Recording>, Error> {
        self.recording.get()
    }

    /// Until the bash parser has come, every command would count as one that may touch anything.
    pub fn awaits_shell(self) -> bool {
        matches!(self.app.shell.get(), Shell::NotLoaded) && self.has_commands()
    }

    pub fn has_commands(self) -> bool {
        self.get().is_ok_and(|recording| recording.has_commands())
    }

    /// For as long as the view that calls this is on show.
    pub fn load_shell_when_needed(self) {
        effect(move || {
            if self.awaits_shell() {
                self.app.load_shell();
            }
        });
    }
}
