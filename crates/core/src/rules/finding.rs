//! What a rule reports.

use serde::Serialize;

use crate::{
    history::{Block, Rewrite},
    json::Json,
    limits::MAX_FAULTS,
    models::Support,
};

/// What the API does with a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Severity {
    /// It rejects the request.
    Error,
    /// It accepts the request to ill effect, or sources conflict.
    Warning,
    /// Advice.
    Hint,
}

impl Severity {
    /// The severity of using something that a model may lack.
    pub(crate) fn of(support: Support) -> Option<Self> {
        match support {
            Support::Yes => None,
            Support::No => Some(Self::Error),
            Support::Disputed => Some(Self::Warning),
        }
    }
}

pub(crate) struct Fix<'a> {
    pub description: &'static str,
    pub apply: Box<dyn Fn(&mut Rewrite<'a>) + 'a>,
}

pub(crate) struct Finding<'a> {
    pub severity: Severity,
    pub at: Json<'a>,
    /// The other ends of the pairs involved.
    pub related: Vec<Json<'a>>,
    pub ids: Vec<String>,
    pub message: String,
    pub fix: Option<Fix<'a>>,
}

impl<'a> Finding<'a> {
    /// Names a call or result, and points at it if the finding is elsewhere.
    pub fn about(&mut self, block: &Block<'a>) -> &mut Self {
        if self.ids.last().is_none_or(|last| *last != block.id) && !block.id.is_empty() {
            self.ids.push(block.id.to_string());
        }
        if block.json.id != self.at.id {
            self.related.push(block.json);
        }
        self
    }

    pub fn about_all(&mut self, blocks: &[&Block<'a>]) -> &mut Self {
        for block in blocks {
            self.about(block);
        }
        self
    }

    pub fn see(&mut self, value: Json<'a>) -> &mut Self {
        self.related.push(value);
        self
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    pub fn fix(&mut self, description: &'static str, apply: impl Fn(&mut Rewrite<'a>) + 'a) {
        self.fix = Some(Fix { description, apply: Box::new(apply) });
    }
}

pub(crate) struct Findings<'a> {
    pub severity: Severity,
    pub found: Vec<Finding<'a>>,
}

impl<'a> Findings<'a> {
    /// Reports a fault with the rule's own severity.
    #[cold]
    pub fn add(&mut self, at: Json<'a>, message: impl Into<String>) -> &mut Finding<'a> {
        self.push(at, message.into())
    }

    #[inline(never)]
    fn push(&mut self, at: Json<'a>, message: String) -> &mut Finding<'a> {
        // One more than the limit is enough to refuse.
        self.found.truncate(MAX_FAULTS);
        let index = self.found.len();
        self.found.push(Finding {
            severity: self.severity,
            at,
            related: Vec::new(),
            ids: Vec::new(),
            message,
            fix: None,
        });
        &mut self.found[index]
    }
}
