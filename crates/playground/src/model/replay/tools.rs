//! The tools that a history calls, and what is known of each.

use toolbatch::profile::{Declaration, RecordedCall, Turn};

use crate::model::{
    json::fields_of,
    setup::{MOST_TOOLS, Tool},
};

const MOST_FIELDS: usize = 24;
/// The calls of a tool that are searched for the names of its fields.
const MOST_SAMPLES: usize = 200;
/// Anthropic's tools that read or write by their `command`, each with the `type` of its definition.
const FILE_TOOLS: [(&str, &str); 3] = [
    ("str_replace_based_edit_tool", "text_editor_20250728"),
    ("str_replace_editor", "text_editor_20250124"),
    ("memory", "memory_20250818"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct UsedTool {
    /// Its name, with a declaration that covers all its calls.
    pub tool: Tool,
    pub is_known: bool,
    pub calls: usize,
    /// Those that its calls have.
    pub fields: Vec<String>,
}

impl UsedTool {
    fn add(&mut self, call: &RecordedCall) {
        if let Some(tool) = call.declaration.as_ref().map(from_declaration) {
            // An editor reads a path in one call, and writes it in another.
            if !self.is_known || self.tool.writes.is_empty() && !tool.writes.is_empty() {
                self.tool = tool;
            }
            self.is_known = true;
        }
        self.calls += 1;
        if self.calls > MOST_SAMPLES {
            return;
        }
        for field in fields_of(&call.input).into_keys() {
            if self.fields.len() < MOST_FIELDS && !self.fields.contains(&field) {
                self.fields.push(field);
            }
        }
    }

    /// For code, which must also hold for calls that the history does not have.
    pub fn for_toolbox(&self, declared: &[Tool]) -> Tool {
        let name = self.tool.name.clone();
        let is_builtin = self.is_known && declared.iter().all(|tool| tool.name != name);
        match FILE_TOOLS.into_iter().find(|&(own, _)| is_builtin && own == name) {
            Some((_, kind)) => Tool { name, kind: Some(kind), ..Tool::default() },
            None => self.tool.clone(),
        }
    }

    /// What it is taken to touch, in a sentence.
    pub fn describe(&self) -> String {
        let Tool { reads, writes, shell, read_only, delegates, touches_nothing, state, .. } = &self.tool;
        let list = |fields: &[String]| format!("`{}`", fields.join("`, `"));
        match (reads.is_empty(), writes.is_empty(), state) {
            _ if !shell.is_empty() => {
                format!("Runs the bash command in `{shell}`, which is parsed for what it touches.")
            }
            (.., Some(state)) => {
                format!("{} its list of {state}, and no file.", if *read_only { "Reads" } else { "Writes" })
            }
            _ if *touches_nothing => "Touches nothing that another tool could change.".into(),
            (false, false, _) => {
                format!("Reads what {} names, and writes what {} names.", list(reads), list(writes))
            }
            (false, true, _) => format!("Only reads what {} names.", list(reads)),
            (true, false, _) => format!("Writes what {} names.", list(writes)),
            _ if *read_only => "Only reads, and may read anything.".into(),
            _ if *delegates => "Is a sub-agent. Those overlap.".into(),
            _ => "Nothing is known of it, so each call runs alone, and is in no finding.".into(),
        }
    }
}

/// In the order of their first calls. A toolset's actions need no declaration, and are left out.
pub fn used_tools(turns: &[Turn]) -> Vec<UsedTool> {
    let mut tools: Vec<UsedTool> = Vec::new();
    for call in turns.iter().flat_map(|turn| &turn.calls).filter(|call| call.toolset.is_none()) {
        let index = tools.iter().position(|used| used.tool.name == call.name).unwrap_or(tools.len());
        if index == tools.len() && index < MOST_TOOLS {
            let tool = Tool { name: call.name.clone(), ..Tool::default() };
            tools.push(UsedTool { tool, is_known: false, calls: 0, fields: Vec::new() });
        }
        if let Some(used) = tools.get_mut(index) {
            used.add(call);
        }
    }
    tools
}

pub fn from_declaration(declaration: &Declaration) -> Tool {
    let Declaration { name, read_only, reads, writes, shell, session, delegates, touches_nothing, state } =
        declaration.clone();
    let shell = shell.unwrap_or_default();
    Tool {
        name,
        read_only,
        reads,
        writes,
        shell,
        delegates,
        touches_nothing,
        state,
        is_in_session: session,
        ..Tool::default()
    }
}

pub fn to_declaration(tool: &Tool) -> Declaration {
    let Tool { name, read_only, reads, writes, shell, delegates, touches_nothing, .. } = tool.clone();
    let shell = Some(shell).filter(|field| !field.is_empty());
    Declaration {
        name,
        read_only,
        reads,
        writes,
        shell,
        delegates,
        touches_nothing,
        ..Declaration::default()
    }
}
