//! A set of tools, and what each call of them touches.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    builtin::{Builtin, files_of},
    stream::object::object,
};
use crate::{
    Error, ErrorCode, Toolset,
    dialect::reply::ReplyCall,
    json::unquote,
    names::Names,
    schedule::{
        access::Access,
        call::{Call, Readiness},
        path::{EVERYTHING, Files, NoFiles, folder_from, is_absolute, is_symbolic, locate_in},
    },
    wording::code,
};

/// The part of a tool's declaration that no input changes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolSpec {
    /// Its name, or a toolset's.
    pub name: String,
    /// The `type` of its definition, for a tool that Anthropic defines.
    pub kind: String,
    /// It stands for all actions of the toolset with this name.
    pub is_toolset: bool,
    /// The `configs` of that toolset's definition.
    pub configs: Option<Box<RawValue>>,
    /// What it says of all its calls. Declared writes outweigh it.
    pub read_only: bool,
    /// It is a sub-agent.
    pub delegates: bool,
    /// It takes one call at a time, in a folder that is not known.
    pub is_in_session: bool,
    /// The MCP server that runs it, by any number that tells servers apart.
    pub server: Option<u32>,
    /// What its relative paths are relative to, where that is not the toolbox's folder.
    pub cwd: Option<String>,
    /// How long a call may run.
    pub timeout_ms: Option<f64>,
    /// The most calls at once, over all batches.
    pub concurrency: Option<f64>,
}

impl ToolSpec {
    fn disables(&self, action: &str) -> bool {
        let config = self.configs.as_deref().and_then(|configs| object(object(configs)?.get(action)?));
        config.is_some_and(|config| config.get("enabled").is_some_and(|enabled| enabled.get() == "false"))
    }
}

/// What a host finds out about one call, from the tool's schema and functions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Description {
    /// Why the input is invalid.
    pub problem: Option<String>,
    /// Whether the call needs a decision.
    pub needs_approval: bool,
    /// What the tool says of this call.
    pub read_only: Option<bool>,
    /// The value of each field that names what it reads: a string, a number, a list of those, or null for none.
    pub reads: Option<Vec<Box<RawValue>>>,
    /// The same for writes.
    pub writes: Option<Vec<Box<RawValue>>>,
    /// `reads` and `writes` were worked out for this very input, so without writes it only reads.
    pub is_exact: bool,
    /// What the schema has made of an input that an approval edited.
    pub validated: Option<Box<RawValue>>,
}

/// Which tool takes a call, and where.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Handler {
    /// Its place in the toolbox's list.
    pub tool: usize,
    /// The folder that its relative paths start from, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The tool keeps a session, so that earlier calls may have changed its folder and its variables.
    pub session: bool,
}

/// The tools that a batch may call.
pub struct Toolbox {
    pub(super) id: u32,
    tools: Vec<ToolSpec>,
    /// Places in `tools`, by name.
    tool_places: Names<'static>,
    toolset_places: Names<'static>,
}

/// Looks paths up, each once a batch.
pub(super) struct Locator {
    /// The folder for tools without their own.
    cwd: Option<String>,
    working_folder: Option<String>,
    known: FxHashMap<(Option<String>, String), Vec<String>>,
}

impl Locator {
    pub fn new(working_folder: &str, folder: Option<&str>) -> Self {
        let cwd = folder.map_or_else(|| working_folder.into(), |folder| folder_from(working_folder, folder));
        let working_folder = Some(working_folder.to_owned()).filter(|folder| !folder.is_empty());
        Self { cwd: Some(cwd).filter(|cwd| !cwd.is_empty()), working_folder, known: FxHashMap::default() }
    }

    fn base(&self, tool: &ToolSpec) -> Option<String> {
        match &tool.cwd {
            Some(own) => Some(folder_from(self.cwd.as_deref().unwrap_or_default(), own)),
            None if tool.server.is_some() => None,
            None => self.cwd.clone(),
        }
    }

    fn locate(&mut self, tool: &ToolSpec, paths: Vec<String>, files: &dyn Files) -> Vec<String> {
        let mut located = Vec::new();
        for path in paths {
            let found = self.known.entry((self.base(tool), path)).or_insert_with_key(|(base, path)| {
                locate_in(path, base.as_deref(), self.working_folder.as_deref(), files)
            });
            located.extend(found.iter().cloned());
        }
        // Without the server's folder, links cannot be followed, so two names may be one file.
        if tool.server.is_some() && tool.cwd.is_none() {
            located.iter_mut().filter(|path| !is_absolute(path)).for_each(|path| *path = EVERYTHING.into());
        }
        located
    }
}

impl Toolbox {
    /// Checks and gathers the tools.
    pub fn new(mut tools: Vec<ToolSpec>) -> Result<Arc<Self>, Error> {
        static LAST_ID: AtomicU32 = AtomicU32::new(0);
        let (mut tool_places, mut toolset_places) = (Names::default(), Names::default());
        for (index, tool) in tools.iter_mut().enumerate() {
            let refuse = |message: String| Err(Error::new(ErrorCode::InvalidArgument, message));
            if tool.is_toolset && Toolset::named(&tool.name).is_none() {
                return refuse(format!(
                    "There is no toolset {}; use `computer` or `browser`.",
                    code(&tool.name)
                ));
            }
            let places = if tool.is_toolset { &mut toolset_places } else { &mut tool_places };
            if places.set(tool.name.clone().into(), index).is_some() {
                return refuse(format!("Two tools are named {}.", code(&tool.name)));
            }
            tool.is_in_session |= Builtin::of(&tool.name, &tool.kind) == Some(Builtin::Bash);
        }
        Ok(Arc::new(Self { id: LAST_ID.fetch_add(1, Ordering::Relaxed), tools, tool_places, toolset_places }))
    }

    /// A call of a tool, or of a toolset's action, as the [`Scheduler`](crate::batch::Scheduler) takes it.
    pub fn call(&self, name: &str, toolset: Option<&str>, input: &str, description: &Description) -> Call {
        let call =
            ReplyCall { name: name.into(), toolset: toolset.map(String::from), ..ReplyCall::default() };
        let tool = self.find(&call);
        let mut scheduled =
            self.schedule(tool, name, input, Some(description), &mut Locator::new("", None), &NoFiles);
        scheduled.readiness = self.fault(tool, &call, input).unwrap_or(scheduled.readiness);
        scheduled
    }

    /// The tool that takes a call. One named after a toolset is an action gone wrong, and halts the rest.
    pub(super) fn find(&self, call: &ReplyCall) -> Option<usize> {
        match &call.toolset {
            Some(toolset) => self.toolset_places.get(toolset),
            None => self.tool_places.get(&call.name).or_else(|| self.toolset_places.get(&call.name)),
        }
    }

    pub(super) fn handler(&self, tool: usize, locator: &Locator) -> Handler {
        let spec = &self.tools[tool];
        Handler {
            tool,
            cwd: locator.base(spec).filter(|folder| !spec.is_in_session && !is_symbolic(folder)),
            session: spec.is_in_session,
        }
    }

    /// What is wrong with a call, whatever its tool's schema says.
    pub(super) fn fault(&self, tool: Option<usize>, call: &ReplyCall, input: &str) -> Option<Readiness> {
        let Some(tool) = tool else { return Some(Readiness::UnknownTool) };
        if self.tools[tool].is_toolset && call.toolset.is_none() {
            return Some(Readiness::Invalid("Call one of the toolset's actions, not the toolset.".into()));
        }
        if self.tools[tool].disables(&call.name) {
            return Some(Readiness::Invalid("This action is disabled.".into()));
        }
        if !input.starts_with('{') {
            return Some(Readiness::Invalid("It must be an object.".into()));
        }
        crate::dialect::reply::garbled_text(input).map(Readiness::NotJson)
    }

    /// A call as the scheduler sees it. Without a description, its input could not be read.
    pub(super) fn schedule(
        &self,
        tool: Option<usize>,
        name: &str,
        input: &str,
        description: Option<&Description>,
        locator: &mut Locator,
        files: &dyn Files,
    ) -> Call {
        let Some(tool) = tool.map(|tool| &self.tools[tool]) else {
            return Call { readiness: Readiness::UnknownTool, ..Call::new(name, Access::reading([])) };
        };
        let readiness = match description {
            Some(Description { problem: Some(problem), .. }) => Readiness::Invalid(problem.clone()),
            Some(Description { needs_approval: true, .. }) => Readiness::NeedsApproval,
            _ => Readiness::Runnable,
        };
        let mut access = access_of(tool, input, description.unwrap_or(&Description::default()));
        if let Access::Paths { reads, writes } = &mut access {
            for paths in [Some(reads), writes.as_mut()].into_iter().flatten() {
                *paths = locator.locate(tool, std::mem::take(paths), files);
            }
        }
        Call {
            readiness,
            timeout_ms: tool.timeout_ms,
            tool_concurrency: tool.concurrency.map(|most| most as usize),
            toolbox: self.id,
            server: tool.server,
            is_in_session: tool.is_in_session,
            ..Call::new(name, access)
        }
    }
}

fn access_of(tool: &ToolSpec, input: &str, description: &Description) -> Access {
    let builtin = Builtin::of(&tool.name, &tool.kind);
    if tool.is_toolset || builtin == Some(Builtin::Computer) {
        return Access::Toolset(if tool.is_toolset { tool.name.clone() } else { "computer".into() });
    }
    let Description { reads, writes, .. } = description;
    if reads.is_none() && writes.is_none() {
        return match description.read_only.unwrap_or(tool.read_only) {
            true => Access::ReadsAnything,
            false if tool.delegates => Access::Delegates,
            false if builtin == Some(Builtin::Files) => match files_of(input) {
                Some((reads, false)) => Access::Paths { reads, writes: None },
                Some((writes, true)) => Access::Paths { reads: Vec::new(), writes: Some(writes) },
                None => Access::Undeclared,
            },
            false => Access::Undeclared,
        };
    }
    let declares_writes = writes.as_ref().is_some_and(|writes| !writes.is_empty() || !description.is_exact);
    let may_write = description.read_only.map_or(declares_writes, |read_only| !read_only);
    if may_write && writes.is_none() {
        return Access::Undeclared;
    }
    match (resources(reads), resources(writes)) {
        (Some(reads), Some(writes)) if may_write => Access::Paths { reads, writes: Some(writes) },
        (Some(reads), Some(writes)) => Access::Paths { reads: [reads, writes].concat(), writes: None },
        _ => Access::Unresolved { may_write },
    }
}

/// `None` if any value names no resource.
fn resources(values: &Option<Vec<Box<RawValue>>>) -> Option<Vec<String>> {
    let resource = |value: &RawValue| match value.get().as_bytes().first()? {
        b'"' => Some(unquote(value.get())),
        b'-' | b'0'..=b'9' => Some(value.get().to_owned()),
        _ => None,
    };
    let mut resources = Vec::new();
    for value in values.iter().flatten() {
        match serde_json::from_str::<Vec<Box<RawValue>>>(value.get()) {
            Ok(items) => resources.extend(items.iter().map(|item| resource(item))),
            Err(_) => resources.push(resource(value)),
        }
    }
    resources.into_iter().collect()
}
