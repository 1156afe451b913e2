//! Editing the request's `tool_choice`, and whether the API takes it.

use leptos::prelude::*;
use toolbatch::{Options, request::Choice};

use crate::{
    app::App,
    model::conversation::opening_request,
    ui::{controls::*, verdict},
};

const CHOICES: [(Choice, &str); 4] =
    [(Choice::Auto, "auto"), (Choice::Any, "any"), (Choice::Tool, "tool"), (Choice::None, "none")];

pub fn view(app: App) -> AnyView {
    let kind = segments(
        "tool_choice",
        &CHOICES,
        move || app.read(|session| session.tool_choice),
        move |choice| app.edit(|session| session.set_tool_choice(choice)),
    );
    let single = session_switch(
        app,
        "disable_parallel_tool_use",
        |session| session.disable_parallel_tool_use,
        |session, is_on| session.disable_parallel_tool_use = is_on,
    );
    let names_tool = move || app.read(|session| session.tool_choice == Choice::Tool);
    let meaning = dynamic(move || {
        sentence("effect", app.read(|session| session.tool_choice.effect(session.disable_parallel_tool_use)))
    });
    let parts =
        vec![row(vec![kind, single]), when(names_tool, move || chosen_tool(app)), meaning, faults(app)];
    card("Tool choice", vec![], parts)
}

fn chosen_tool(app: App) -> AnyView {
    let names = move || {
        app.read(|session| session.tools.iter().map(|tool| (tool.name.clone(), tool.name.clone())).collect())
    };
    select(
        "Chosen tool",
        names,
        move || app.read(|session| session.tool_name.clone()),
        move |name| app.edit(|session| session.tool_name = name),
    )
}

fn faults(app: App) -> AnyView {
    dynamic(move || match toolbatch::check(&app.read(opening_request).build(), &Options::default()) {
        Ok(report) => verdict::diagnostics(&report.diagnostics, verdict::MOST_LISTED, None),
        Err(error) => sentence("problem", &error.message),
    })
}
