//! Declaring the tools of a recorded conversation, and the code that does the same.

use leptos::prelude::*;

use super::stage::Stage;
use crate::{
    model::{
        replay::{Recording, tools::UsedTool},
        session::{MOST_TOOLS, toggle},
        setup::Tool,
        toolbox_code,
    },
    ui::{controls::*, numbers::count},
};

pub fn view(stage: Stage) -> AnyView {
    let chosen = RwSignal::new(0);
    let names = Memo::new(move |_| {
        stage.read(|recording| recording.tools.iter().map(|used| used.tool.name.clone()).collect::<Vec<_>>())
    });
    // Not on each declaration, which would take the tool away from under the pointer.
    effect(move || {
        names.track();
        let turn = stage.turn.get();
        chosen.set(untrack(|| stage.read(|recording| first_of_interest(recording, turn))));
    });
    let used = Memo::new(move |_| stage.read(|recording| recording.tools.get(chosen.get()).cloned()));
    let tabs = dynamic(move || {
        let tab = |(index, name): (usize, &String)| {
            let is_known =
                move || stage.read(|found| found.tools.get(index).is_some_and(|used| used.is_known));
            let tab = chip(name, move || chosen.get() == index, move || chosen.set(index));
            group("tool-tab", vec![tab, when(move || !is_known(), || span("tag warning", "unknown"))])
        };
        group("row", names.read().iter().enumerate().map(tab).collect())
    });
    let editor = when(move || used.read().is_some(), move || editor(Edited { stage, used }));
    let card = card("Tools", vec![], vec![tabs, editor]);
    view! { <div hidden=move || names.read().is_empty()>{card}</div> }.into_any()
}

/// An unknown tool of the turn, or else any that is unknown, or else the turn's first.
fn first_of_interest(recording: &Recording, turn: usize) -> usize {
    let calls = recording.turns.get(turn).map_or(&[][..], |turn| &turn.calls);
    let rank = |used: &UsedTool| (used.is_known, calls.iter().all(|call| call.name != used.tool.name));
    recording.tools.iter().enumerate().min_by_key(|(_, used)| rank(used)).map_or(0, |(index, _)| index)
}

/// The chosen tool, to read and to declare.
#[derive(Clone, Copy)]
struct Edited {
    stage: Stage,
    used: Memo<Option<UsedTool>>,
}

impl Edited {
    fn tool(self) -> Tool {
        self.used.get().map(|used| used.tool).unwrap_or_default()
    }

    fn is_declared(self) -> bool {
        self.stage.settings.read().declared(&self.tool().name).is_some()
    }

    /// `change` gets what the tool is taken to touch so far.
    fn declare(self, change: impl FnOnce(Tool) -> Tool) {
        let tool = untrack(|| self.tool());
        let name = tool.name.clone();
        self.stage.edit(|settings| {
            settings.declare(Tool { name, ..change(tool) });
            // Those of earlier histories give way.
            settings.declared.drain(..settings.declared.len().saturating_sub(MOST_TOOLS));
        });
    }
}

fn editor(edited: Edited) -> AnyView {
    let heading = dynamic(move || {
        let Some(used) = edited.used.get() else { return nothing() };
        let source = match used.is_known {
            _ if edited.is_declared() => ", as you declared it",
            true => ", as toolbatch knows it",
            false => "",
        };
        let calls = span("muted", format!("{}{source}", count(used.calls, "call")));
        group(
            "stack tight",
            vec![
                group("row", vec![span("name source", &used.tool.name), calls]),
                sentence("", &used.describe()),
            ],
        )
    });
    let kind = move |label, is: fn(&Tool) -> bool, as_it: fn(bool) -> Tool| {
        chip(label, move || is(&edited.tool()), move || edited.declare(|tool| as_it(!is(&tool))))
    };
    let kinds = vec![
        kind(
            "Only reads",
            |tool| tool.read_only && tool.state.is_none(),
            |read_only| Tool { read_only, ..Tool::default() },
        ),
        kind(
            "Touches nothing",
            |tool| tool.touches_nothing,
            |touches_nothing| Tool { touches_nothing, ..Tool::default() },
        ),
        kind("Is a sub-agent", |tool| tool.delegates, |delegates| Tool { delegates, ..Tool::default() }),
    ];
    let reads = fields(
        edited,
        "Reads what is named by",
        |tool, field| tool.reads.contains(field),
        |mut tool, field| {
            toggle(&mut tool.reads, field);
            Tool { reads: tool.reads, writes: tool.writes, ..Tool::default() }
        },
    );
    let writes = fields(
        edited,
        "Writes what is named by",
        |tool, field| tool.writes.contains(field),
        |mut tool, field| {
            toggle(&mut tool.writes, field);
            Tool { reads: tool.reads, writes: tool.writes, ..Tool::default() }
        },
    );
    let shell = fields(
        edited,
        "Runs the bash command in",
        |tool, field| tool.shell == *field,
        |tool, field| Tool {
            shell: if tool.shell == field { String::new() } else { field },
            ..Tool::default()
        },
    );
    let forget = move || {
        group(
            "row",
            vec![button("Forget this declaration", "quiet", move || edited.declare(|_| Tool::default()))],
        )
    };
    group(
        "item",
        vec![
            heading,
            choices("The tool", kinds),
            reads,
            writes,
            shell,
            when(move || edited.is_declared(), forget),
        ],
    )
}

/// A button for each field that the tool's calls have.
fn fields(
    edited: Edited,
    label: &'static str,
    has: fn(&Tool, &String) -> bool,
    flip: fn(Tool, String) -> Tool,
) -> AnyView {
    let fields = Memo::new(move |_| edited.used.get().map(|used| used.fields).unwrap_or_default());
    let field = move |field: String| {
        let (tested, flipped) = (field.clone(), field.clone());
        chip(
            field,
            move || has(&edited.tool(), &tested),
            move || edited.declare(|tool| flip(tool, flipped.clone())),
        )
    };
    dynamic(move || match fields.get() {
        fields if fields.is_empty() => nothing(),
        fields => choices(label, fields.into_iter().map(field).collect()),
    })
}

fn choices(label: &'static str, chips: Vec<AnyView>) -> AnyView {
    view! { <div class="choices" role="group" aria-label=label>{span("label", label)}{group("row", chips)}</div> }.into_any()
}

pub fn code(stage: Stage) -> AnyView {
    let language = RwSignal::new("TypeScript");
    let session = Memo::new(move |_| stage.read(|recording| recording.as_session(&stage.settings.read())));
    let code = move || match language.get() {
        "Python" => toolbox_code::python(&session.read()),
        _ => toolbox_code::typescript(&session.read()),
    };
    let languages = ["TypeScript", "Python"].map(|name| (name, name)).to_vec();
    card(
        "Your toolbox",
        vec![
            segments("Language", languages, move || language.get(), move |name| language.set(name)),
            button("Copy", "", move || stage.app.host().copy(&untrack(code))),
        ],
        vec![
            sentence(
                "muted",
                "These declarations give the plan on the timeline. Fill in each tool's schema and body.",
            ),
            code_block("Toolbox code", code),
        ],
    )
}
