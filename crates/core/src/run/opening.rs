//! What a loop needs to know of the request that it starts from. The history itself stays with the host.

use serde::{Deserialize, Serialize};

use crate::{
    Dialect, Error, ErrorCode, Input, Options, Output, RuleId,
    dialect::{reply::blocks_of, spec_of},
    history::Setting,
    json::{Document, Json, Key, Shape},
    names::Names,
    ops::repair::{Policy, repair_with},
};

/// A summary of a request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opening {
    pub(super) length: usize,
    /// Claude may still call one of these, and it must not run.
    pub(super) withdrawn_tools: Vec<String>,
    /// The name or else the type of each tool that the request defines.
    pub(super) tools: Vec<String>,
    /// As JSON.
    pub(super) container: Option<String>,
    /// The `type` of `thread`.
    pub(super) thread: Option<String>,
    pub(super) can_resume: bool,
    /// Where the reply starts that the request resumes, and its blocks as JSON.
    pub(super) resumed: Option<(usize, Vec<String>)>,
}

impl Opening {
    /// Reads a request, as JSON text or as a host's objects.
    pub fn read(request: Input) -> Result<Self, Error> {
        let invalid = |message: &str| Error::new(ErrorCode::InvalidArgument, message);
        let document = match request {
            Input::Outline(outline) => Some(outline.document()),
            Input::Text(json) => Document::parse(json).ok(),
            _ => None,
        };
        let has_messages = |document: &Document| {
            document.root().get(Key::Messages).is_some_and(|list| list.is(Shape::Array))
        };
        let document = document
            .filter(has_messages)
            .ok_or_else(|| invalid("The request needs a list of `messages`."))?;
        let root = document.root();
        if root.get(Key::Compaction).is_some() {
            return Err(invalid("A loop cannot have `compaction`: every request would compact again."));
        }
        let messages: Vec<_> = root.list(Key::Messages).collect();
        let resumption = root.get(Key::Resumption);
        Ok(Self {
            length: messages.len(),
            withdrawn_tools: withdrawn_tools(&document),
            tools: root.list(Key::Tools).map(identity).collect(),
            container: root.get(Key::Container).map(|container| container.json().into()),
            thread: root.get(Key::Thread).map(|thread| thread.text(Key::Type).into()),
            can_resume: resumption.is_some_and(|resumption| resumption.has_text(Key::Type, "enabled")),
            resumed: resumption
                .and_then(|resumption| resumption.get(Key::Token))
                .map(|_| last_reply(&messages)),
        })
    }
}

fn identity(tool: Json) -> String {
    tool.get(Key::Name).or(tool.get(Key::Type)).and_then(Json::string).unwrap_or_default().into()
}

fn last_reply(messages: &[Json]) -> (usize, Vec<String>) {
    let start = messages
        .iter()
        .rposition(|message| !message.has_text(Key::Role, "assistant"))
        .map_or(0, |before| before + 1);
    let contents = messages[start..].iter().filter_map(|message| message.get(Key::Content));
    (start, contents.flat_map(blocks_of).collect())
}

fn withdrawn_tools(document: &Document) -> Vec<String> {
    if !document.keys.has(Key::Tool) {
        return Vec::new();
    }
    let mut withdrawn = Names::default();
    for change in (spec_of(Dialect::Anthropic).read)(document, &Setting::default()).tool_changes() {
        let Some(tool) = change.get(Key::Tool).filter(|tool| !tool.text(Key::Type).starts_with("mcp_"))
        else {
            continue;
        };
        let name = tool.get(Key::Definition).unwrap_or(tool).text(Key::Name).into_owned();
        if change.has_text(Key::Type, "tool_removal") {
            withdrawn.add(name.into());
        } else {
            withdrawn.remove(&name);
        }
    }
    withdrawn.into_names().map(String::from).collect()
}

/// Applies some of the Messages API's rules to what a loop has added itself, which invalidates no thinking.
pub(super) fn mend_with(rules: &[RuleId], input: Input) -> Result<Output, Error> {
    let policy = Policy { only: rules, keeps_thinking: true, ..Policy::FULL };
    let options = Options { dialect: Some(Dialect::Anthropic), ..Options::default() };
    Ok(repair_with(input, &options, policy)?.output)
}

/// Mends what a tool's output can break in the request around it: its cache markers, and references to tools.
pub fn mend_request(request: Input) -> Result<Output, Error> {
    mend_with(&[RuleId::CacheCount, RuleId::CacheOrder, RuleId::UndefinedTool], request)
}
