//! A repair that has not been applied yet.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use toolbatch::{Format, Options, Repaired, inspect::as_json, request::pretty};

use super::json::items_of;

pub struct Proposal {
    pub output: Arc<str>,
    /// Each change, as a sentence that starts with its place.
    pub changes: Vec<String>,
    pub leaves_errors: bool,
    /// The format of the text that is repaired.
    pub format: Format,
    /// Whether the text leaves that format for plain JSON.
    pub is_converted: bool,
    /// The two sides, laid out alike so that only the repair sets them apart.
    pub before: Arc<str>,
    pub after: Arc<str>,
}

impl Proposal {
    pub fn new(text: &Arc<str>, format: Format, options: &Options) -> Option<Self> {
        Self::of(text, format, toolbatch::repair(&**text, options).ok()?)
    }

    /// The repair of a transcript inside its own lines, if any of its faults has one.
    pub fn in_transcript(text: &Arc<str>, options: &Options) -> Option<Self> {
        Self::of(text, Format::Transcript, toolbatch::mend_transcript(text.as_bytes(), options).ok()?)
    }

    fn of(text: &Arc<str>, format: Format, repaired: Repaired) -> Option<Self> {
        if repaired.changes.is_empty() {
            return None;
        }
        let mut output: Arc<str> = repaired.output.to_text(text).into();
        let (before, after) = if repaired.converted && format == Format::Log {
            let requests = as_json(&**text).ok()?;
            (laid_out(items_of(&requests).into_iter().map(RawValue::get)), laid_out(output.lines()))
        } else if repaired.converted {
            output = pretty(&output).into();
            (pretty(&as_json(&**text).ok()?).into(), output.clone())
        } else if !text.trim().contains('\n') && serde_json::from_str::<IgnoredAny>(text).is_ok() {
            (pretty(text).into(), pretty(&output).into())
        } else {
            (text.clone(), output.clone())
        };
        let changes = repaired.changes.iter().map(|change| match change.line {
            Some(line) => format!("Line {line}, `{}` {}", change.path, change.message),
            None => format!("`{}` {}", change.path, change.message),
        });
        Some(Self {
            output,
            changes: changes.collect(),
            leaves_errors: !repaired.report.ok,
            format,
            is_converted: repaired.converted,
            before,
            after,
        })
    }

    /// What is lost with the format.
    pub fn conversion(&self) -> Option<String> {
        let (format, left_out) = match self.format {
            _ if !self.is_converted => return None,
            Format::Log => ("JSON Lines", "Whatever stands around the requests is left out."),
            Format::Curl => ("plain JSON", "The command around the body is left out."),
            Format::Paste => ("plain JSON", "The text around the history is left out."),
            Format::Transcript => (
                "plain JSON",
                "Only the messages of the main conversation are kept, so Claude Code cannot resume from it.",
            ),
            Format::Python => ("plain JSON", "It is no longer Python."),
            Format::Javascript => ("plain JSON", "It is no longer JavaScript."),
            Format::Jsonl => ("plain JSON", "The messages become one list."),
            _ => ("plain JSON", "Only the history is kept."),
        };
        Some(format!("The format will change to {format}. {left_out}"))
    }

    pub fn keeps_transcript(&self) -> bool {
        self.format == Format::Transcript && !self.is_converted
    }
}

fn laid_out<'r>(requests: impl Iterator<Item = &'r str>) -> Arc<str> {
    requests.map(|request| pretty(request) + "\n").collect::<String>().into()
}
