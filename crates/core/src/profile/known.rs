//! What Claude Code's tools and Anthropic's touch.

use serde::Deserialize;

use crate::run::builtin::{Builtin, files_of};

/// What a tool touches, by the fields of its input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Declaration {
    /// The tool's name.
    #[serde(skip)]
    pub name: String,
    /// It changes nothing. Without `reads`, it may read anything.
    pub read_only: bool,
    /// The fields that name what it reads.
    pub reads: Vec<String>,
    /// The fields that name what it writes.
    pub writes: Vec<String>,
    /// The field that holds a bash command.
    pub shell: Option<String>,
    /// Its commands share one shell.
    pub session: bool,
    /// It is a sub-agent.
    pub delegates: bool,
    /// It reads nothing that a tool could change, as a web search does.
    pub touches_nothing: bool,
    /// One thing that is no file and that all its calls touch. They write it, unless the tool is `read_only`.
    pub state: Option<String>,
}

/// `kind` is the `type` of the tool's definition, where the history shows one.
pub(super) fn declaration(name: &str, kind: &str, input: &str) -> Option<Declaration> {
    let mut tool = Declaration { name: name.into(), ..Declaration::default() };
    match (Builtin::of(name, kind), name) {
        (Some(Builtin::Computer), _) => {}
        (Some(Builtin::Bash), _) => (tool.shell, tool.session) = (Some("command".into()), true),
        (Some(Builtin::Files), _) | (_, "str_replace_based_edit_tool" | "str_replace_editor" | "memory") => {
            match files_of(input)? {
                (_, false) => tool.reads = vec!["path".into()],
                (paths, true) if paths.len() == 1 => tool.writes = vec!["path".into()],
                (_, true) => tool.writes = vec!["old_path".into(), "new_path".into()],
            }
        }
        (_, "Bash" | "bash") => tool.shell = Some("command".into()),
        (_, "Read") => tool.reads = vec!["file_path".into()],
        (_, "Grep" | "Glob" | "LS") => tool.reads = vec!["path".into()],
        (_, "NotebookRead") => tool.reads = vec!["notebook_path".into()],
        (_, "Edit" | "MultiEdit" | "Write") => tool.writes = vec!["file_path".into()],
        (_, "NotebookEdit") => tool.writes = vec!["notebook_path".into()],
        (_, "Agent" | "Task") => tool.delegates = true,
        (_, "WebFetch" | "WebSearch" | "ToolSearch") => tool.touches_nothing = true,
        (_, "TodoWrite" | "TaskCreate" | "TaskUpdate") => tool.state = Some("tasks".into()),
        (_, "TodoRead" | "TaskGet" | "TaskList") => {
            (tool.state, tool.read_only) = (Some("tasks".into()), true)
        }
        _ => return None,
    }
    Some(tool)
}

/// Whether a tool's result decides what can be called next.
pub(super) fn finds_tools(name: &str) -> bool {
    name == "ToolSearch"
}
