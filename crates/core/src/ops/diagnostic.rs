//! A fault, as a report words it.

use serde::Serialize;

use crate::{RuleId, Severity, Span};

/// One fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Diagnostic {
    /// The rule's name.
    pub rule: RuleId,
    /// What the API does with it.
    pub severity: Severity,
    /// Where it is, such as `messages.2.content.0`.
    pub path: String,
    /// The ids of the calls involved.
    pub ids: Vec<String>,
    /// What is wrong here.
    pub message: String,
    /// What to do.
    pub help: &'static str,
    /// Whether `repair` fixes it.
    pub fixable: bool,
    /// Where it is in a text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The other ends of the pairs involved.
    pub related: Vec<Place>,
}

/// A place in the input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Place {
    /// Such as `messages.1.content.0`.
    pub path: String,
    /// Where it is in a text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
}

impl Diagnostic {
    /// A fault that is in no one message.
    pub(crate) fn of_whole(rule: RuleId, message: String, span: Option<Span>) -> Self {
        Self {
            rule,
            severity: rule.rule().severity,
            path: "messages".into(),
            ids: Vec::new(),
            message,
            help: rule.rule().help,
            fixable: false,
            span,
            related: Vec::new(),
        }
    }
}
