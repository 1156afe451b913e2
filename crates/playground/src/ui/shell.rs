//! How the download of the bash parser stands.

use leptos::prelude::*;

use super::controls::*;
use crate::{app::App, model::shell::Shell};

pub fn status(app: App, has_commands: impl Getter<bool>) -> AnyView {
    dynamic(move || match app.shell.get() {
        _ if !has_commands.value() => nothing(),
        Shell::NotLoaded => sentence("loading", "Loading the bash parser…"),
        Shell::Failed => {
            let words = span("", "The bash parser could not be loaded, so each command runs alone.");
            let retry = button("Try again", "quiet", move || app.shell.set(Shell::NotLoaded));
            group("row effect warning", vec![words, retry])
        }
        Shell::Loaded(_) => nothing(),
    })
}
