//! Editing the tools of the request.

use leptos::prelude::*;
use toolbatch::Toolset;

use super::controls::*;
use crate::{
    app::App,
    model::{
        json::object,
        session::{Session, Tool, toggle},
    },
};

pub fn view(app: App) -> AnyView {
    let toolset = |label, toolset: Toolset| {
        switch(
            label,
            move || app.read(|session| session.toolsets.contains(&toolset)),
            move || app.edit(|session| toggle(&mut session.toolsets, toolset)),
        )
    };
    let add = move || app.edit(Session::add_tool);
    card(
        "Tools",
        vec![button("Add a tool", "", add)],
        vec![
            counted(move || app.read(|session| session.tools.len()), move |index| tool(app, index)),
            group(
                "row",
                vec![
                    toolset("Computer toolset", Toolset::Computer),
                    toolset("Browser toolset", Toolset::Browser),
                ],
            ),
        ],
    )
}

fn tool(app: App, index: usize) -> AnyView {
    let current = move || app.read(|session| session.tools.get(index).cloned().unwrap_or_default());
    let change = move |change: &dyn Fn(&mut Tool)| {
        app.edit(|session| session.tools.get_mut(index).into_iter().for_each(change))
    };
    let names = |text: &str| {
        text.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    let remove = move || app.remove(|session| _ = session.tools.remove(index));
    let meaning = move || match current() {
        tool if !tool.schema.trim().is_empty() && object(&tool.schema).is_none() => {
            sentence("problem", "The schema is not a JSON object.")
        }
        tool if tool.read_only || !tool.reads.is_empty() || !tool.writes.is_empty() => nothing(),
        _ => sentence("muted", "It declares nothing, so each call runs alone."),
    };
    group(
        "item",
        vec![
            group(
                "row",
                vec![
                    field(
                        "Name",
                        Field::Code,
                        move || current().name,
                        move |name| app.edit(|session| session.rename_tool(index, name)),
                    ),
                    field(
                        "Description",
                        Field::Line,
                        move || current().description,
                        move |text| change(&|tool| tool.description.clone_from(&text)),
                    ),
                    icon_button("✕", format!("Remove tool {}", index + 1), remove),
                ],
            ),
            field(
                "Input schema",
                Field::Json,
                move || current().schema,
                move |text| change(&|tool| tool.schema.clone_from(&text)),
            ),
            group(
                "row",
                vec![
                    field(
                        "Fields it reads",
                        Field::Code,
                        move || current().reads.join(", "),
                        move |text| change(&|tool| tool.reads = names(&text)),
                    ),
                    field(
                        "Fields it writes",
                        Field::Code,
                        move || current().writes.join(", "),
                        move |text| change(&|tool| tool.writes = names(&text)),
                    ),
                    switch(
                        "Read-only",
                        move || current().read_only,
                        move || change(&|tool| tool.read_only ^= true),
                    ),
                ],
            ),
            dynamic(meaning),
        ],
    )
}
