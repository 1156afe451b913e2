//! The Build view: the parts of a request, and the request.

use leptos::prelude::*;
use toolbatch::{
    Options,
    models::MODELS,
    request::{Choice, Language, Passage, snippet},
};

use super::{controls::*, numbers::whole_number, tools, verdict};
use crate::{
    app::App,
    model::{conversation::opening_request, toolbox_code},
};

pub fn view(app: App) -> AnyView {
    group(
        "columns",
        vec![
            group(
                "column",
                vec![prompts(app), choice(app), folded(app.is_embedded, "Edit the tools", tools::view(app))],
            ),
            group("column sticky", vec![request(app)]),
        ],
    )
}

fn prompts(app: App) -> AnyView {
    let passage = |label, passage: Passage| {
        let has = move || app.read(|session| session.system.contains(passage.text()));
        chip(label, has, move || app.edit(|session| session.toggle_passage(passage)))
    };
    let models = || MODELS.iter().map(|model| (model.id.into(), model.id.into())).collect();
    card(
        "Prompt",
        vec![],
        vec![
            group(
                "row",
                vec![
                    select(
                        "Model",
                        models,
                        move || app.read(|session| session.model.clone()),
                        move |model| app.edit(|session| session.model = model),
                    ),
                    max_tokens(app),
                ],
            ),
            session_field(
                app,
                "System prompt",
                Field::Prose,
                move || app.read(|session| session.system.clone()),
                |session, text| session.system = text,
            ),
            group(
                "row",
                vec![
                    span("muted", "Add a passage:"),
                    passage("Encourage lightly", Passage::Light),
                    passage("Encourage strongly", Passage::Strong),
                    passage("Keep dependent calls apart", Passage::Dependent),
                ],
            ),
            session_field(
                app,
                "User message",
                Field::Prose,
                move || app.read(|session| session.user.clone()),
                |session, text| session.user = text,
            ),
            sentence(
                "muted",
                "Name everything in one message: “Check Oslo and Lima” invites two calls at once. “First Oslo, then Lima” invites one after the other.",
            ),
        ],
    )
}

pub fn max_tokens(app: App) -> AnyView {
    session_field(
        app,
        "max_tokens",
        Field::Number,
        move || app.read(|session| session.token_limit().to_string()),
        |session, text| session.max_tokens = Some(whole_number(&text, 1, u32::MAX)),
    )
}

fn choice(app: App) -> AnyView {
    let kinds = ["auto", "any", "tool", "none"].map(|kind| (kind, kind)).to_vec();
    let choose = move |kind: &str| {
        app.edit(|session| {
            session.tool_choice = kind.parse().unwrap_or_default();
            if let Some(first) = session.tools.first().filter(|_| session.tool_name.is_empty()) {
                session.tool_name = first.name.clone();
            }
        });
    };
    let names = move || {
        app.read(|session| session.tools.iter().map(|tool| (tool.name.clone(), tool.name.clone())).collect())
    };
    let is_single = move || app.read(|session| session.disable_parallel_tool_use);
    card(
        "Tool choice",
        vec![],
        vec![
            group(
                "row",
                vec![
                    segments(
                        "tool_choice",
                        kinds,
                        move || app.read(|session| session.tool_choice.into()),
                        choose,
                    ),
                    switch("disable_parallel_tool_use", is_single, move || {
                        app.edit(|session| session.disable_parallel_tool_use ^= true)
                    }),
                ],
            ),
            when(
                move || app.read(|session| session.tool_choice == Choice::Tool),
                move || {
                    select(
                        "Chosen tool",
                        names,
                        move || app.read(|session| session.tool_name.clone()),
                        move |name| app.edit(|session| session.tool_name = name),
                    )
                },
            ),
            dynamic(move || {
                sentence(
                    "effect",
                    app.read(|session| session.tool_choice.effect(session.disable_parallel_tool_use)),
                )
            }),
            dynamic(move || {
                let report = toolbatch::check(&app.read(opening_request).build(), &Options::default());
                report.map_or_else(
                    |error| sentence("problem", &error.message),
                    |report| verdict::diagnostics(&report.diagnostics, verdict::MOST_LISTED, None),
                )
            }),
        ],
    )
}

fn request(app: App) -> AnyView {
    const LANGUAGES: [(&str, Language); 4] = [
        ("JSON", Language::Json),
        ("curl", Language::Curl),
        ("TypeScript", Language::Typescript),
        ("Python", Language::Python),
    ];
    let (chosen, runs_calls, is_whole) = (RwSignal::new("JSON"), RwSignal::new(true), RwSignal::new(false));
    let language = move || {
        LANGUAGES
            .iter()
            .find(|(name, _)| *name == chosen.get())
            .map_or(Language::Json, |(_, language)| *language)
    };
    let is_program = move || matches!(language(), Language::Typescript | Language::Python);
    let code = move || match language() {
        Language::Typescript if runs_calls.get() => app.read(toolbox_code::typescript),
        Language::Python if runs_calls.get() => app.read(toolbox_code::python),
        language if is_whole.get() => snippet(&app.conversation.read().request, language),
        language => snippet(&app.read(opening_request).build(), language),
    };
    let option = |label, is_on: RwSignal<bool>| {
        switch(label, move || is_on.get(), move || is_on.update(|is_on| *is_on ^= true))
    };
    card(
        "Request",
        vec![button("Copy", "primary", move || app.host().copy(&untrack(code)))],
        vec![
            group(
                "row",
                vec![
                    segments(
                        "Language",
                        LANGUAGES.map(|(name, _)| (name, name)).to_vec(),
                        move || chosen.get(),
                        move |name| chosen.set(name),
                    ),
                    when(is_program, move || option("Run the calls with toolbatch", runs_calls)),
                    when(
                        move || !(is_program() && runs_calls.get()),
                        move || option("With the turns so far", is_whole),
                    ),
                ],
            ),
            code_block("Request code", code),
        ],
    )
}
