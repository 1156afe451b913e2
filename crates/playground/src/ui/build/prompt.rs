//! Editing the model and the prompts of the request.

use leptos::prelude::*;
use toolbatch::{models::MODELS, request::Passage};

use crate::{
    app::App,
    ui::{controls::*, numbers::whole_number},
};

pub fn view(app: App) -> AnyView {
    let system = session_field(
        app,
        "System prompt",
        Field::Prose,
        |session| session.system.clone(),
        |session, text| session.system = text,
    );
    let user = session_field(
        app,
        "User message",
        Field::Prose,
        |session| session.user.clone(),
        |session, text| session.user = text,
    );
    let advice = sentence(
        "muted",
        "Name everything in one message: “Check Oslo and Lima” invites two calls at once. “First Oslo, then Lima” invites one after the other.",
    );
    card("Prompt", vec![], vec![row(vec![model(app), max_tokens(app)]), system, passages(app), user, advice])
}

fn model(app: App) -> AnyView {
    select(
        "Model",
        || MODELS.iter().map(|model| (model.id.into(), model.id.into())).collect(),
        move || app.read(|session| session.model.clone()),
        move |model| app.edit(|session| session.model = model),
    )
}

pub fn max_tokens(app: App) -> AnyView {
    session_field(
        app,
        "max_tokens",
        Field::Number,
        |session| session.token_limit().to_string(),
        |session, text| session.max_tokens = Some(whole_number(&text, 1, u32::MAX)),
    )
}

fn passages(app: App) -> AnyView {
    let passage = |label, passage: Passage| {
        let is_added = move || app.read(|session| session.system.contains(passage.text()));
        chip(label, is_added, move || app.edit(|session| session.toggle_passage(passage)))
    };
    row(vec![
        span("muted", "Add a passage:"),
        passage("Encourage lightly", Passage::Light),
        passage("Encourage strongly", Passage::Strong),
        passage("Keep dependent calls apart", Passage::Dependent),
    ])
}
