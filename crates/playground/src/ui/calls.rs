//! Editing the calls of the turn on show.

use leptos::prelude::*;
use toolbatch::Toolset;

use super::{controls::*, numbers::whole_number};
use crate::{
    app::App,
    model::{
        session::Session,
        turn::{Call, Place},
    },
};

const ENDINGS: [(&str, &str); 5] = [
    ("succeeds", "Succeeds"),
    ("fails", "Fails"),
    ("hangs", "Hangs"),
    ("approved", "Needs approval: yes"),
    ("denied", "Needs approval: no"),
];
pub const LONGEST_MS: u32 = 600_000;

/// One call of the turn on show, to read and to change.
#[derive(Clone, Copy)]
struct Edited {
    app: App,
    /// The sub-agent that makes it.
    parent: Option<usize>,
    index: usize,
}

impl Edited {
    fn place(self) -> Place {
        Place::in_batch(self.parent, self.index)
    }

    fn get(self) -> Call {
        self.app.read(|session| session.current()?.call(self.place()).cloned()).unwrap_or_default()
    }

    /// Which calls Claude really made cannot be edited; how they go can. A sub-agent's are always made up.
    fn is_scripted(self) -> bool {
        self.parent.is_some() || self.app.read(|session| !session.is_live)
    }

    fn within(self, session: &mut Session) -> Option<&mut Call> {
        session.current_mut()?.batch_mut(self.parent)?.get_mut(self.index)
    }

    fn change(self, change: &dyn Fn(&mut Call)) {
        self.app.edit(|session| self.within(session).into_iter().for_each(change));
    }

    fn change_batch(self, change: &dyn Fn(&mut Vec<Call>)) {
        self.app.edit(|session| {
            session.current_mut().and_then(|turn| turn.batch_mut(self.parent)).into_iter().for_each(change)
        });
    }

    fn field(
        self,
        label: &'static str,
        kind: Field,
        get: fn(Self) -> String,
        set: fn(&mut Call, String),
    ) -> AnyView {
        let set = move |session: &mut Session, text| {
            if let Some(call) = self.within(session) {
                set(call, text);
            }
        };
        session_field(self.app, label, kind, move || get(self), set)
    }

    fn swap(self, other: usize, direction: &str) {
        self.change_batch(&|calls| {
            if other < calls.len() {
                calls.swap(self.index, other);
                // Times of arrival belong to the places in the reply.
                (calls[self.index].arrives_ms, calls[other].arrives_ms) =
                    (calls[other].arrives_ms, calls[self.index].arrives_ms);
            }
        });
        self.app.host().focus(&format!("Move call {} {direction}", Place::in_batch(self.parent, other)));
    }
}

pub fn view(app: App) -> AnyView {
    let add = when(
        move || app.read(|session| !session.is_live),
        move || button("Add a call", "", move || app.edit(|session| session.add_call(None))),
    );
    let count = move || app.read(|session| session.current().map_or(0, |turn| turn.calls.len()));
    let calls = counted(count, move |index| call(Edited { app, parent: None, index }));
    card("The calls", vec![add], vec![locked(move || app.is_frozen(), calls)])
}

fn call(edited: Edited) -> AnyView {
    let is_sub_agent = move || {
        let Call { name, calls, .. } = edited.get();
        let delegates =
            edited.app.read(|session| session.tools.iter().any(|tool| tool.name == name && tool.delegates));
        edited.parent.is_none() && (delegates || !calls.is_empty())
    };
    group(
        "item numbered",
        vec![
            span("number", edited.place().to_string()),
            when(move || edited.is_scripted(), move || identity(edited)),
            when(move || !edited.is_scripted(), move || dynamic(move || span("name", edited.get().name))),
            course(edited),
            when(is_sub_agent, move || inner_calls(edited)),
        ],
    )
}

fn tool_key(toolset: Option<Toolset>, name: &str) -> String {
    toolset.map_or_else(|| name.into(), |toolset| format!("{}: {name}", toolset.name()))
}

fn tool_keys(session: &Session) -> Vec<(String, String)> {
    let mut keys: Vec<_> = session.tools.iter().map(|tool| tool.name.clone()).collect();
    for &toolset in &session.toolsets {
        keys.extend(toolset.members().map(|name| tool_key(Some(toolset), name)));
    }
    keys.into_iter().map(|key| (key.clone(), key)).collect()
}

/// What Claude asks for.
fn identity(edited: Edited) -> AnyView {
    let Edited { app, index, .. } = edited;
    let place = edited.place();
    let chosen = move || {
        let call = edited.get();
        tool_key(call.toolset, &call.name)
    };
    let choose = move |key: String| {
        let action = key.split_once(": ").and_then(|(toolset, name)| Some((Toolset::named(toolset)?, name)));
        edited.change(&|call| {
            call.toolset = action.map(|(toolset, _)| toolset);
            call.name = action.map_or(&*key, |(_, name)| name).into();
        });
    };
    let remove = move || edited.change_batch(&|calls| _ = calls.remove(index));
    let buttons = vec![
        icon_button("↑", format!("Move call {place} up"), move || {
            edited.swap(index.saturating_sub(1), "up")
        }),
        icon_button("↓", format!("Move call {place} down"), move || edited.swap(index + 1, "down")),
        icon_button("✕", format!("Remove call {place}"), remove),
    ];
    group(
        "row",
        vec![
            select("Tool", move || app.read(tool_keys), chosen, choose),
            edited.field("Input", Field::Code, |edited| edited.get().input, |call, text| call.input = text),
            group("buttons", buttons),
        ],
    )
}

/// How the call goes.
fn course(edited: Edited) -> AnyView {
    let endings = || ENDINGS.iter().map(|&(value, label)| (value.into(), label.into())).collect();
    let arrival = |Edited { app, index, .. }| {
        let arrival =
            app.read(|session| session.current().map(|turn| turn.arrival(index, index, turn.calls.len())));
        arrival.unwrap_or_default().to_string()
    };
    let is_streamed =
        move || edited.parent.is_none() && edited.app.read(|session| session.shown_setup().streaming);
    group(
        "row",
        vec![
            select(
                "Outcome",
                endings,
                move || <&str>::from(edited.get().ending).into(),
                move |name| edited.change(&|call| call.ending = name.parse().unwrap_or(call.ending)),
            ),
            edited.field(
                "Output",
                Field::Line,
                |edited| edited.get().output,
                |call, text| call.output = text,
            ),
            when(is_streamed, move || {
                edited.field("Arrives at (ms)", Field::Number, arrival, |call, text| {
                    call.arrives_ms = Some(whole_number(&text, 0, LONGEST_MS))
                })
            }),
            edited.field(
                "Takes (ms)",
                Field::Number,
                |edited| edited.get().duration_ms.to_string(),
                |call, text| call.duration_ms = whole_number(&text, 0, LONGEST_MS),
            ),
        ],
    )
}

fn inner_calls(sub_agent: Edited) -> AnyView {
    let (app, parent) = (sub_agent.app, Some(sub_agent.index));
    let add = button("Add an inner call", "quiet", move || app.edit(|session| session.add_call(parent)));
    group(
        "stack",
        vec![
            group(
                "row",
                vec![span("label", "After that time, the sub-agent calls"), group("actions", vec![add])],
            ),
            counted(move || sub_agent.get().calls.len(), move |index| call(Edited { app, parent, index })),
        ],
    )
}
