//! Editing the calls of the turn on show.

use leptos::prelude::*;
use toolbatch::Toolset;

use super::{controls::*, numbers::whole_number};
use crate::{
    app::App,
    model::session::{Call, Session},
};

const ENDINGS: [(&str, &str); 5] = [
    ("succeeds", "Succeeds"),
    ("fails", "Fails"),
    ("hangs", "Hangs"),
    ("approved", "Needs approval: yes"),
    ("denied", "Needs approval: no"),
];
const LONGEST_MS: u32 = 600_000;

pub fn view(app: App) -> AnyView {
    let add =
        when(move || is_scripted(app), move || button("Add a call", "", move || app.edit(Session::add_call)));
    card(
        "The calls",
        vec![add],
        vec![locked(
            move || app.is_frozen(),
            counted(
                move || app.read(|session| session.current().map_or(0, |turn| turn.calls.len())),
                move |index| call(app, index),
            ),
        )],
    )
}

/// Which calls Claude really made cannot be edited; how they go can.
fn is_scripted(app: App) -> bool {
    app.read(|session| !session.is_live)
}

fn tool_key(toolset: Option<Toolset>, name: &str) -> String {
    toolset.map_or_else(|| name.into(), |toolset| format!("{}: {name}", toolset.name()))
}

fn call(app: App, index: usize) -> AnyView {
    let current = move || {
        app.read(|session| {
            session.current().and_then(|turn| turn.calls.get(index)).cloned().unwrap_or_default()
        })
    };
    let change_all = move |change: &dyn Fn(&mut Vec<Call>)| {
        app.edit(|session| session.current_mut().into_iter().for_each(|turn| change(&mut turn.calls)))
    };
    let change = move |change: &dyn Fn(&mut Call)| {
        change_all(&|calls| calls.get_mut(index).into_iter().for_each(change))
    };
    let call_field = move |label, kind, get: fn(Call) -> String, set: fn(&mut Call, String)| {
        session_field(
            app,
            label,
            kind,
            move || get(current()),
            move |session, text| {
                if let Some(call) = session.current_mut().and_then(|turn| turn.calls.get_mut(index)) {
                    set(call, text);
                }
            },
        )
    };
    let swap = move |other: usize, direction: &str| {
        change_all(&|calls| {
            if other < calls.len() {
                calls.swap(index, other)
            }
        });
        app.host().focus(&format!("Move call {} {direction}", other.wrapping_add(1)));
    };
    let remove = move || {
        app.edit(|session| session.current_mut().into_iter().for_each(|turn| _ = turn.calls.remove(index)))
    };

    let tools = move || {
        let names = |session: &Session| {
            let actions = session
                .toolsets
                .iter()
                .flat_map(|&toolset| toolset.members().map(move |name| tool_key(Some(toolset), name)));
            session
                .tools
                .iter()
                .map(|tool| tool.name.clone())
                .chain(actions)
                .map(|key| (key.clone(), key))
                .collect()
        };
        app.read(names)
    };
    let choose = move |key: String| {
        let action = key.split_once(": ").and_then(|(toolset, name)| Some((Toolset::named(toolset)?, name)));
        change(&|call| {
            (call.toolset, call.name) =
                (action.map(|action| action.0), action.map_or(&*key, |action| action.1).into())
        });
    };
    let identity = move || {
        group(
            "row",
            vec![
                select("Tool", tools, move || tool_key(current().toolset, &current().name), choose),
                call_field("Input", Field::Code, |call| call.input, |call, text| call.input = text),
                group(
                    "buttons",
                    vec![
                        icon_button("↑", format!("Move call {} up", index + 1), move || {
                            swap(index.wrapping_sub(1), "up")
                        }),
                        icon_button("↓", format!("Move call {} down", index + 1), move || {
                            swap(index + 1, "down")
                        }),
                        icon_button("✕", format!("Remove call {}", index + 1), remove),
                    ],
                ),
            ],
        )
    };
    let endings = || ENDINGS.iter().map(|&(value, label)| (value.into(), label.into())).collect();
    group(
        "item numbered",
        vec![
            span("number", (index + 1).to_string()),
            when(move || is_scripted(app), identity),
            when(move || !is_scripted(app), move || dynamic(move || span("name", current().name))),
            group(
                "row",
                vec![
                    select(
                        "Outcome",
                        endings,
                        move || <&str>::from(current().ending).into(),
                        move |name| change(&|call| call.ending = name.parse().unwrap_or(call.ending)),
                    ),
                    call_field("Output", Field::Line, |call| call.output, |call, text| call.output = text),
                    call_field(
                        "Takes (ms)",
                        Field::Number,
                        |call| call.duration_ms.to_string(),
                        |call, text| call.duration_ms = whole_number(&text, 0, LONGEST_MS),
                    ),
                ],
            ),
        ],
    )
}
