//! The declarations of a recorded conversation's tools, as code to copy.

use leptos::prelude::*;
use toolbatch::request::Language;

use super::stage::Stage;
use crate::{model::toolbox_code, ui::controls::*};

const LANGUAGES: [(Language, &str); 2] = [(Language::Typescript, "TypeScript"), (Language::Python, "Python")];

pub fn view(stage: Stage) -> AnyView {
    let language = RwSignal::new(Language::Typescript);
    let session = Memo::new(move |_| stage.read(|recording| recording.as_session(&stage.settings.read())));
    let code = move || match language.get() {
        Language::Python => toolbox_code::python(&session.read()),
        _ => toolbox_code::typescript(&session.read()),
    };
    let actions = vec![
        segments("Language", &LANGUAGES, move || language.get(), move |chosen| language.set(chosen)),
        button("Copy", "", move || stage.app.host().copy(&untrack(code))),
    ];
    let note = sentence(
        "muted",
        "These declarations give the plan on the timeline. Fill in each tool's schema and body.",
    );
    card("Your toolbox", actions, vec![note, code_block("Toolbox code", code)])
}
