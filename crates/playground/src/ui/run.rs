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
    let has_turn = move || app.read(|session| session.current().is_some());
    let has_batch = move || app.read(|session| session.current().is_some_and(|turn| !turn.is_final()));
    let batch =
        move |draw: fn(App) -> AnyView| when(move || has_batch() && !app.awaits_shell(), move || draw(app));
    let verdict = when(move || has_turn() && !app.awaits_shell(), move || history(app));
    if app.is_embedded {
        let more = group("column", vec![batch(answer), batch(comparison::view), batch(calls::view)]);
        return group(
            "column",
            vec![
                question(app, connection),
                shell_status(app),
                batch(timeline::view),
                verdict,
                folded(true, "The message, other strategies and the calls", more),
            ],
        );
    }
    let top = group("column", vec![question(app, connection), shell_status(app), batch(timeline::view)]);
    let side = group("column", vec![verdict, batch(answer), batch(comparison::view)]);
    group("columns wide-left", vec![top, side, batch(calls::view)])
}

fn shell_status(app: App) -> AnyView {
    dynamic(move || match app.shell.get() {
        _ if !app.read(Session::has_commands) => nothing(),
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

fn question(app: App, connection: Connection) -> AnyView {
    let is_live = move || app.read(|session| session.is_live);
    let source = segments(
        "Replies",
        vec![("scripted", "Scripted"), ("live", "Live")],
        move || if is_live() { "live" } else { "scripted" },
        move |source| app.look(|session| session.is_live = source == "live"),
    );
    let turn_count = move || app.read(|session| session.active_turns().len());
    let turn = move |index| {
        chip(
            format!("Turn {}", index + 1),
            move || app.read(|session| session.turn_index() == index),
            move || app.look(|session| session.turn = index),
        )
    };
    let remove_last = move || app.edit(Session::remove_last_turn);
    let is_sending = move || is_live() && app.is_sending.get();
    let turns = move || {
        group(
            "row",
            vec![
                counted(turn_count, turn),
                when(
                    move || !is_live() && turn_count() < MOST_TURNS,
                    move || button("Add a turn", "quiet", move || app.edit(|session| session.add_turn())),
                ),
                when(
                    move || turn_count() > usize::from(!is_live()),
                    move || locked(is_sending, button("Remove the last turn", "quiet", remove_last)),
                ),
            ],
        )
    };
    let prompt = move || {
        app.read(|session| {
            session
                .current()
                .filter(|_| session.turn_index() > 0)
                .map_or(&session.user, |turn| &turn.prompt)
                .clone()
        })
    };
    let set_prompt = |session: &mut Session, text| match (session.turn_index(), session.current_mut()) {
        (1.., Some(turn)) => turn.prompt = text,
        _ => session.user = text,
    };
    let has_reply = move || is_live() && turn_count() > 0;
    if app.is_embedded {
        let said = dynamic(move || {
            if has_reply() { live::exchange(app, app.read(Session::turn_index)) } else { quote(prompt()) }
        });
        return group("stack", vec![said, when(move || turn_count() > 1, turns)]);
    }
    card(
        "One reply, several calls",
        vec![source],
        vec![
            sentence(
                "",
                "Claude can ask for several tools at once. You run them safely, and answer in one message.",
            ),
            when(
                move || !has_reply(),
                move || {
                    locked(is_sending, session_field(app, "The user says", Field::Prose, prompt, set_prompt))
                },
            ),
            when(is_live, move || live::view(app, connection)),
            turns(),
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
    let is_spread = move || app.timeline(None).exchanges.len() > 1;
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
