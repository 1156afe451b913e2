//! A repair that has not been applied yet.

use std::sync::Arc;

use toolbatch::{Format, Options, inspect::as_json, request::pretty};

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub output: Arc<str>,
    /// Each change's path and description.
    pub changes: Vec<(String, &'static str)>,
    pub leaves_errors: bool,
    /// The format that the text leaves for plain JSON, if it does.
    pub converted_from: Option<Format>,
    /// The two sides, laid out alike so that only the repair sets them apart.
    pub before: Arc<str>,
    pub after: Arc<str>,
}

impl Proposal {
    pub fn new(text: &Arc<str>, format: Format, options: &Options) -> Option<Self> {
        let repaired =
            toolbatch::repair(&**text, options).ok().filter(|repaired| !repaired.changes.is_empty())?;
        let output = repaired.output.to_text(text);
        let output: Arc<str> = if repaired.converted { pretty(&output).into() } else { output.into() };
        let (before, after) = if repaired.converted {
            (pretty(&as_json(&**text).ok()?).into(), output.clone())
        } else if format != Format::Jsonc && !text.trim().contains('\n') {
            (pretty(text).into(), pretty(&output).into())
        } else {
            (text.clone(), output.clone())
        };
        Some(Self {
            output,
            changes: repaired.changes.into_iter().map(|change| (change.path, change.message)).collect(),
            leaves_errors: !repaired.report.ok,
            converted_from: repaired.converted.then_some(format),
            before,
            after,
        })
    }

    /// What is lost with the format.
    pub fn conversion(&self) -> Option<String> {
        let left_out = match self.converted_from? {
            Format::Curl => "The command around the body is left out.",
            Format::Transcript => {
                "Only the messages of the main conversation are kept, so Claude Code cannot resume from it."
            }
            Format::Python => "It is no longer Python.",
            _ => "The messages become one list.",
        };
        Some(format!("The format will change to plain JSON. {left_out}"))
    }
}
