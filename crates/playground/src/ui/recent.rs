//! The menu of saved work.

use leptos::prelude::*;

use super::controls::*;
use crate::{app::App, model::recent::Recent};

const SHORT_LIST: usize = 8;

pub fn view(app: App) -> AnyView {
    let shows_all = RwSignal::new(false);
    let list = dynamic(move || {
        let recent = app.recent.read();
        let shown = if shows_all.get() { recent.len() } else { SHORT_LIST };
        let mut lines: Vec<_> = recent.iter().take(shown).map(|work| line(app, work)).collect();
        if recent.len() > shown {
            lines.push(button("Show older work", "quiet", move || shows_all.set(true)));
        }
        lines.push(sentence(
            "muted",
            if recent.is_empty() {
                "Nothing yet. What you edit or paste is saved in this browser."
            } else {
                "Saved in this browser, without credentials, until you delete it."
            },
        ));
        group("recent", lines)
    });
    menu("Recent", vec![list])
}

fn line(app: App, work: &Recent) -> AnyView {
    let id = StoredValue::new(work.id.clone());
    let is_asking = RwSignal::new(false);
    let name = format!("Delete {}", work.title);
    let deletion = dynamic(move || {
        if !is_asking.get() {
            return icon_button("✕", name.clone(), move || is_asking.set(true));
        }
        // Keep stands where the pointer is, so a double click deletes nothing.
        let delete = button("Delete", "danger", move || app.host().delete_saved(&id.get_value()));
        group("row", vec![delete, button("Keep", "", move || is_asking.set(false))])
    });
    let detail = if work.is_open { format!("{} · open here", work.saved) } else { work.saved.clone() };
    let words = vec![span("title", &work.title), span("muted", detail)];
    let reopen = view! { <button type="button" class="reopen" on:click=move |_| app.host().reopen(&id.get_value())>{words}</button> };
    group("saved", vec![reopen.into_any(), deletion])
}
