//! Runs every rule, and words what they find.

use serde::Serialize;

use super::{subject::Subject, thinking::ThinkingCost};
use crate::{
    Dialect, Error, Format, Input, Options, Rule, RuleId, Severity, Span, Stats,
    history::History,
    json::{Json, Paths},
    order::sorted_by_place,
    rules::Finding,
};

/// The verdict on a history.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Report {
    /// Whether there is no error.
    pub ok: bool,
    /// What the input turned out to be.
    pub format: Format,
    /// Whose rules it was judged by.
    pub dialect: Dialect,
    /// In the order of the input.
    pub diagnostics: Vec<Diagnostic>,
    /// How parallel the calls are.
    pub stats: Stats,
}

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

/// Finds every fault in a request or a list of messages.
pub fn check<'s>(input: impl Into<Input<'s>>, options: &Options) -> Result<Report, Error> {
    let subject = Subject::read(input.into(), options)?;
    report(&subject, &subject.history())
}

pub(crate) fn report(subject: &Subject, history: &History) -> Result<Report, Error> {
    let mut found: Vec<(&Rule, Finding)> = Vec::new();
    for &rule in subject.spec.rules {
        found.extend(rule.run(history)?.into_iter().map(|finding| (rule, finding)));
    }
    let found = sorted_by_place(&found, |(_, finding)| finding.at.id);

    let values: Vec<Json> = found
        .iter()
        .flat_map(|(_, finding)| [&finding.at].into_iter().chain(&finding.related))
        .copied()
        .collect();
    let paths = Paths::new(history.document);
    let mut spans = subject.source.spans(&values).into_iter().flatten();
    let mut place = |value: &Json| Place { path: paths.of(value.id), span: spans.next() };
    let cost = ThinkingCost::new(history);
    let diagnostics: Vec<_> = found
        .into_iter()
        .map(|(rule, finding)| {
            let Place { path, span } = place(&finding.at);
            let is_spared = cost.spares(rule, finding);
            let note = if is_spared {
                " Repair leaves it, because the fix would invalidate later thinking."
            } else {
                ""
            };
            Diagnostic {
                rule: rule.name,
                severity: finding.severity,
                path,
                ids: finding.ids.clone(),
                message: [&finding.message, note].concat(),
                help: rule.help,
                fixable: finding.fix.is_some() && !is_spared,
                span,
                related: finding.related.iter().map(&mut place).collect(),
            }
        })
        .collect();
    let ok = diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
    Ok(Report {
        ok,
        format: subject.format(subject.source.format),
        dialect: subject.spec.dialect,
        diagnostics,
        stats: Stats::of_turns(history),
    })
}
