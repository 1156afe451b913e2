//! What a user has set in the Replay view.

use serde::{Deserialize, Serialize};
use toolbatch::batch::Strategy;

use crate::model::setup::{MOST_TOOLS, Tool};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ReplaySettings {
    /// The turn on show, among those that have calls. Unset, it is the first with a finding.
    pub turn: Option<usize>,
    /// Whether a turn that could have been batched is shown with the rest of that batch.
    pub is_batched: bool,
    pub strategy: Strategy,
    pub streaming: bool,
    pub eager: bool,
    /// What the user has said of the history's tools.
    pub declared: Vec<Tool>,
}

impl Default for ReplaySettings {
    fn default() -> Self {
        Self {
            turn: None,
            is_batched: false,
            strategy: Strategy::Auto,
            streaming: true,
            eager: false,
            declared: Vec::new(),
        }
    }
}

impl ReplaySettings {
    pub fn is_unset(&self) -> bool {
        *self == Self::default()
    }

    pub fn declared(&self, name: &str) -> Option<&Tool> {
        self.declared.iter().find(|tool| tool.name == name)
    }

    /// A tool that declares nothing is left to what toolbatch knows of it.
    pub fn declare(&mut self, tool: Tool) {
        self.declared.retain(|earlier| earlier.name != tool.name);
        if tool != (Tool { name: tool.name.clone(), ..Tool::default() }) {
            self.declared.push(tool);
        }
        // The oldest, which is of an earlier history, gives way.
        if self.declared.len() > MOST_TOOLS {
            self.declared.remove(0);
        }
    }
}
