//! The classic mistakes, and the verdict on the history that they make.

use std::sync::Arc;

use leptos::prelude::*;
use toolbatch::Options;

use crate::{
    app::App,
    model::{edits::toggle, proposal::Proposal, session::Session, turn::Mistake},
    ui::{controls::*, repair, verdict},
};

pub fn view(app: App) -> AnyView {
    let nothing_to_split = || sentence("muted", "With one call a reply, there is nothing to split.");
    let has_other_history = move || app.pasted.read().as_ref().is_some_and(|text| !text.is_empty());
    let other_history = || {
        sentence(
            "muted",
            "This is about the conversation above. Inspect holds another history, with a verdict of its own.",
        )
    };
    card(
        "Is the history valid?",
        vec![button("Inspect it", "quiet", move || app.open_history(None, ""))],
        vec![
            span("label", "Make a classic mistake"),
            locked(move || app.is_frozen(), mistakes(app)),
            when(move || app.read(splits_in_vain), nothing_to_split),
            dynamic(move || judged(app)),
            when(has_other_history, other_history),
        ],
    )
}

fn mistakes(app: App) -> AnyView {
    let mistake = |label, mistake: Mistake| {
        let flip = move |session: &mut Session, _| {
            if let Some(turn) = session.current_mut() {
                toggle(&mut turn.mistakes, mistake);
            }
        };
        session_switch(app, label, move |session| is_made(session, mistake), flip)
    };
    group(
        "switches",
        vec![
            mistake("One message per result", Mistake::Split),
            mistake("Text before the results", Mistake::TextFirst),
            mistake("Drop a result", Mistake::Dropped),
            mistake("Use a wrong id", Mistake::WrongId),
        ],
    )
}

fn is_made(session: &Session, mistake: Mistake) -> bool {
    session.current().is_some_and(|turn| turn.mistakes.contains(&mistake))
}

fn splits_in_vain(session: &Session) -> bool {
    let has_one_call = session.current().is_some_and(|turn| turn.calls.len() < 2);
    is_made(session, Mistake::Split) && (has_one_call || session.disable_parallel_tool_use)
}

fn judged(app: App) -> AnyView {
    let history: Arc<str> = app.conversation.read().history.as_str().into();
    // These two are said of the history in Inspect, which may be another.
    let options = Options { open: None, dialect: None, ..app.options() };
    let Ok(report) = toolbatch::check(&*history, &options) else { return nothing() };
    let mut parts =
        vec![verdict::banner(&report), verdict::diagnostics(&report.diagnostics, verdict::MOST_LISTED, None)];
    if let Some(proposal) = Proposal::new(&history, report.format, &options) {
        parts.push(stack(vec![span("label", "The repair"), repair::view(Arc::new(proposal))]));
    }
    stack(parts)
}
