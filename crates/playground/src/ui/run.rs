//! The Run view: a batch on its timeline, its answer, and the verdict on the history.

use std::sync::Arc;

use leptos::prelude::*;
use toolbatch::Options;

use super::{
    calls, comparison,
    controls::*,
    live::{self, Connection},
    repair, timeline, verdict,
};
use crate::{
    app::App,
    model::{
        proposal::Proposal,
        session::{MOST_TURNS, Session, toggle},
        shell::Shell,
        turn::Mistake,
    },
};

pub fn view(app: App, connection: Connection) -> AnyView {
    let top = group(
        "column",
        vec![
            question(app, connection),
            shell_status(app, move || app.read(Session::has_commands)),
            of_batch(app, timeline::view),
            when(move || app.read(|session| session.current().is_none()), waiting),
        ],
    );
    let side =
        group("column", vec![of_turn(app, history), of_batch(app, answer), of_batch(app, comparison::view)]);
    group("columns wide-left", vec![top, side, of_batch(app, calls::view)])
}

pub fn embedded(app: App) -> AnyView {
    let said = dynamic(move || match app.read(has_reply) {
        true => live::exchange(app, app.read(Session::turn_index)),
        false => quote(app.read(prompt)),
    });
    let has_turns = move || app.read(|session| session.active_turns().len() > 1);
    let more = vec![of_batch(app, answer), of_batch(app, comparison::view), of_batch(app, calls::view)];
    group(
        "column",
        vec![
            group("stack", vec![said, when(has_turns, move || turns(app))]),
            shell_status(app, move || app.read(Session::has_commands)),
            of_batch(app, timeline::view),
            of_turn(app, history),
            folded(true, "The message, other strategies and the calls", group("column", more)),
        ],
    )
}

fn waiting() -> AnyView {
    sentence("muted placeholder", "Once Claude has replied, its calls appear here on a timeline.")
}

fn of_turn(app: App, draw: fn(App) -> AnyView) -> AnyView {
    when(move || app.read(|session| session.current().is_some()) && !app.awaits_shell(), move || draw(app))
}

fn of_batch(app: App, draw: fn(App) -> AnyView) -> AnyView {
    let has_batch = move || app.read(|session| session.current().is_some_and(|turn| !turn.is_final()));
    when(move || has_batch() && !app.awaits_shell(), move || draw(app))
}

pub fn shell_status(app: App, has_commands: impl Reader<bool>) -> AnyView {
    dynamic(move || match app.shell.get() {
        _ if !has_commands() => nothing(),
        Shell::NotLoaded => sentence("loading", "Loading the bash parser…"),
        Shell::Failed => {
            let retry = button("Try again", "quiet", move || app.shell.set(Shell::NotLoaded));
            group(
                "row effect warning",
                vec![span("", "The bash parser could not be loaded, so each command runs alone."), retry],
            )
        }
        Shell::Loaded(_) => nothing(),
    })
}

fn has_reply(session: &Session) -> bool {
    session.is_live && !session.live_turns.is_empty()
}

fn prompt(session: &Session) -> String {
    session.current().filter(|_| session.turn_index() > 0).map_or(&session.user, |turn| &turn.prompt).clone()
}

fn is_sending(app: App) -> bool {
    app.read(|session| session.is_live) && app.is_sending.get()
}

fn turns(app: App) -> AnyView {
    let is_live = move || app.read(|session| session.is_live);
    let count = move || app.read(|session| session.active_turns().len());
    let turn = move |index| {
        chip(
            format!("Turn {}", index + 1),
            move || app.read(|session| session.turn_index() == index),
            move || app.look(|session| session.turn = index),
        )
    };
    let add = move || button("Add a turn", "quiet", move || app.edit(Session::add_turn));
    let remove = move || {
        let remove = button("Remove the last turn", "quiet", move || app.edit(Session::remove_last_turn));
        locked(move || is_sending(app), remove)
    };
    group(
        "row",
        vec![
            counted(count, turn),
            when(move || !is_live() && count() < MOST_TURNS, add),
            when(move || count() > usize::from(!is_live()), remove),
        ],
    )
}

fn question(app: App, connection: Connection) -> AnyView {
    let is_live = move || app.read(|session| session.is_live);
    let source = segments(
        "Replies",
        vec![("scripted", "Scripted"), ("live", "Live")],
        move || if is_live() { "live" } else { "scripted" },
        move |source| app.look(|session| session.is_live = source == "live"),
    );
    let set_prompt = |session: &mut Session, text| match (session.turn_index(), session.current_mut()) {
        (1.., Some(turn)) => turn.prompt = text,
        _ => session.user = text,
    };
    let asking = move || {
        let field = session_field(app, "The user says", Field::Prose, move || app.read(prompt), set_prompt);
        locked(move || is_sending(app), field)
    };
    card(
        "One reply, several calls",
        vec![source],
        vec![
            sentence(
                "",
                "Claude can ask for several tools at once. You run them safely, and answer in one message.",
            ),
            when(move || !app.read(has_reply), asking),
            when(is_live, move || live::view(app, connection)),
            turns(app),
        ],
    )
}

fn history(app: App) -> AnyView {
    let is_made = move |mistake| {
        app.read(|session| session.current().is_some_and(|turn| turn.mistakes.contains(&mistake)))
    };
    let mistake = |label, mistake: Mistake| {
        switch(
            label,
            move || is_made(mistake),
            move || {
                app.edit(|session| {
                    session.current_mut().into_iter().for_each(|turn| toggle(&mut turn.mistakes, mistake))
                })
            },
        )
    };
    let is_lone = move || {
        app.read(|session| {
            session.disable_parallel_tool_use || session.current().is_some_and(|turn| turn.calls.len() < 2)
        })
    };
    let judged = dynamic(move || {
        let request: Arc<str> = app.conversation.read().history.as_str().into();
        let options = Options { open: None, dialect: None, ..app.options() };
        let Ok(report) = toolbatch::check(&*request, &options) else { return nothing() };
        let repair = Proposal::new(&request, report.format, &options).map(|proposal| {
            group("stack", vec![span("label", "The repair"), repair::view(Arc::new(proposal))])
        });
        group(
            "stack",
            vec![
                verdict::banner(&report),
                verdict::diagnostics(&report.diagnostics, verdict::MOST_LISTED, None),
                repair.unwrap_or_else(nothing),
            ],
        )
    });
    card(
        "Is the history valid?",
        vec![button("Inspect it", "quiet", move || app.inspect(None, ""))],
        vec![
            span("label", "Make a classic mistake"),
            locked(
                move || app.is_frozen(),
                group(
                    "switches",
                    vec![
                        mistake("One message per result", Mistake::Split),
                        mistake("Text before the results", Mistake::TextFirst),
                        mistake("Drop a result", Mistake::Dropped),
                        mistake("Use a wrong id", Mistake::WrongId),
                    ],
                ),
            ),
            when(
                move || is_made(Mistake::Split) && is_lone(),
                || sentence("muted", "With one call a reply, there is nothing to split."),
            ),
            judged,
            when(
                move || app.pasted.read().as_ref().is_some_and(|text| !text.is_empty()),
                || {
                    sentence(
                        "muted",
                        "This is about the conversation above. Inspect holds another history, with a verdict of its own.",
                    )
                },
            ),
        ],
    )
}

fn answer(app: App) -> AnyView {
    let text = move || app.conversation.read().answers.clone();
    let is_spread = move || app.conversation.read().is_spread;
    let shown = move || {
        Some(text()).filter(|text| !text.is_empty()).unwrap_or_else(|| "There is nothing to answer.".into())
    };
    card(
        "What you send back",
        vec![button("Copy", "quiet", move || app.host().copy(&untrack(text)))],
        vec![
            when(is_spread, || {
                sentence(
                    "muted",
                    "With one call a reply, each result is a request of its own. Claude's next reply comes between them.",
                )
            }),
            code_block("Assembled message", shown),
        ],
    )
}
