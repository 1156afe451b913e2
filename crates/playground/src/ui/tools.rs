//! Editing the tools of the request.

use leptos::prelude::*;
use toolbatch::Toolset;

use super::controls::*;
use crate::{
    app::App,
    model::{
        declared::missing_from_schema,
        json::object,
        session::{Session, toggle},
        setup::{DEFAULT_FOLDER, Tool},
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
            session_field(
                app,
                "Working folder",
                Field::Code,
                move || {
                    app.read(|session| {
                        if session.cwd.is_empty() { DEFAULT_FOLDER } else { &session.cwd }.into()
                    })
                },
                |session, text| session.cwd = text,
            ),
        ],
    )
}

fn names(text: &str) -> Vec<String> {
    text.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect()
}

fn tool(app: App, index: usize) -> AnyView {
    let current = move || app.read(|session| session.tools.get(index).cloned().unwrap_or_default());
    let change = move |change: &dyn Fn(&mut Tool)| {
        app.edit(|session| session.tools.get_mut(index).into_iter().for_each(change))
    };
    let tool_field = move |label, kind, get: fn(Tool) -> String, set: fn(&mut Tool, String)| {
        session_field(
            app,
            label,
            kind,
            move || get(current()),
            move |session, text| {
                if let Some(tool) = session.tools.get_mut(index) {
                    set(tool, text);
                }
            },
        )
    };
    let remove = move || app.edit(|session| _ = session.tools.remove(index));
    let meaning = move || match current() {
        tool if !tool.schema.trim().is_empty() && object(&tool.schema).is_none() => {
            sentence("problem", "The schema is not a JSON object.")
        }
        tool if tool.read_only
            || !(tool.reads.is_empty() && tool.writes.is_empty() && tool.shell.is_empty()) =>
        {
            match missing_from_schema(&tool) {
                Some(note) => sentence("problem", &note),
                None if tool.shell.is_empty() => nothing(),
                None => sentence("muted", "Each command is parsed to find what it reads and writes."),
            }
        }
        tool if tool.delegates => sentence(
            "muted",
            "Sub-agents overlap, and their own calls wait for each other where they conflict.",
        ),
        _ => sentence("muted", "It declares nothing, so each call runs alone."),
    };
    let by_fields = group(
        "row",
        vec![
            tool_field(
                "Fields it reads",
                Field::Code,
                |tool| tool.reads.join(", "),
                |tool, text| tool.reads = names(&text),
            ),
            tool_field(
                "Fields it writes",
                Field::Code,
                |tool| tool.writes.join(", "),
                |tool, text| tool.writes = names(&text),
            ),
            switch("Read-only", move || current().read_only, move || change(&|tool| tool.read_only ^= true)),
        ],
    );
    let by_kind = group(
        "row",
        vec![
            tool_field(
                "Field with a bash command",
                Field::Code,
                |tool| tool.shell,
                |tool, text| tool.shell = text.trim().into(),
            ),
            switch("Sub-agent", move || current().delegates, move || change(&|tool| tool.delegates ^= true)),
        ],
    );
    group(
        "item",
        vec![
            group(
                "row",
                vec![
                    session_field(
                        app,
                        "Name",
                        Field::Code,
                        move || current().name,
                        move |session, name| session.rename_tool(index, name),
                    ),
                    tool_field(
                        "Description",
                        Field::Line,
                        |tool| tool.description,
                        |tool, text| tool.description = text,
                    ),
                    icon_button("✕", format!("Remove tool {}", index + 1), remove),
                ],
            ),
            tool_field("Input schema", Field::Json, |tool| tool.schema, |tool, text| tool.schema = text),
            locked(move || !current().shell.is_empty(), by_fields),
            by_kind,
            dynamic(meaning),
        ],
    )
}
