//! Reports as a compiler prints them.

use std::fmt::Write;

use crate::{
    Change, Diagnostic, Report, Severity, Span, Stats, Totals, json::quote, request::pretty, wording::counted,
};

const EXCERPT_LENGTH: usize = 100;
const MOST_RELATED: usize = 3;

/// Text without control characters, or those that reorder or break a line.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.strip_suffix('\r').unwrap_or(text).chars() {
        match character {
            '\t' => shown.push_str("  "),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                _ = write!(shown, "\\u{:04x}", u32::from(character));
            }
            _ => shown.push(character),
        }
    }
    shown
}

pub(super) fn display_name(path: &str) -> String {
    if path == "-" { "<stdin>".into() } else { printable(path) }
}

pub(super) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A JSON object with the member `file` before its own.
pub(super) fn json_of_file(path: &str, object: &str) -> String {
    format!("{{\"file\":{},{}", quote(path), &object[1..])
}

/// JSON on lines of its own, of which all but the first are indented this deep.
pub(super) fn indented(json: &str, levels: usize) -> String {
    pretty(json).replace('\n', &["\n", &"  ".repeat(levels)].concat())
}

/// The text of bytes that were accepted as an input, or of a part of those.
pub(super) fn text_of(part: &[u8], whole: &[u8]) -> String {
    let unit = match whole {
        [0xFF, 0xFE, ..] => u16::from_le_bytes,
        [0xFE, 0xFF, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(part).trim_start_matches('\u{feff}').into(),
    };
    let characters = char::decode_utf16(part.as_chunks().0.iter().copied().map(unit));
    characters.flatten().skip_while(|&character| character == '\u{feff}').collect()
}

/// `bytes` are what the spans count in.
pub(super) fn diagnostics<'d>(
    name: &str,
    bytes: &[u8],
    found: impl IntoIterator<Item = &'d Diagnostic>,
) -> String {
    found.into_iter().map(|found| diagnostic(name, bytes, found)).collect()
}

fn diagnostic(name: &str, bytes: &[u8], found: &Diagnostic) -> String {
    let severity: &str = found.severity.into();
    let mut text =
        format!("{}: {severity}[{}]: {}\n", place(name, found.span), found.rule, printable(&found.message));
    if let Some(span) = found.span {
        _ = writeln!(text, "  | {}", excerpt(bytes, span));
    }
    _ = writeln!(text, "  = at {}", printable(&found.path));
    for other in found.related.iter().take(MOST_RELATED) {
        _ = writeln!(text, "  = see {} ({})", printable(&other.path), place(name, other.span));
    }
    _ = writeln!(text, "  = help: {}\n", found.help);
    text
}

/// A file's name, with the line and column where there are any.
pub(super) fn place(name: &str, span: Option<Span>) -> String {
    span.map_or(name.into(), |span| format!("{name}:{}:{}", span.line, span.column))
}

fn excerpt(bytes: &[u8], span: Span) -> String {
    let end = span.end.min(span.start + 8 * EXCERPT_LENGTH);
    let text = text_of(bytes.get(span.start..end).unwrap_or_default(), bytes);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let line = printable(&lines.join(" "));
    let shown: String = line.chars().take(EXCERPT_LENGTH).collect();
    if shown.len() < line.len() || end < span.end { shown + "…" } else { shown }
}

/// The last line about one history.
pub(super) fn summary(name: &str, report: &Report) -> String {
    let mut tally = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Hint] {
        let count = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        if count > 0 {
            tally.push(counted(count, severity.into()));
        }
    }
    let verdict = if tally.is_empty() { "no faults".into() } else { tally.join(", ") };
    let (format, dialect): (&str, &str) = (report.format.into(), report.dialect.into());
    let kind = if dialect == "anthropic" || dialect == format {
        format.into()
    } else {
        format!("{format}, {dialect}")
    };
    format!("{name}: {verdict} ({kind}; {})\n", calls(report.stats))
}

fn calls(stats: Stats) -> String {
    if stats.calls == 0 {
        return "no calls".into();
    }
    // Whole numbers spare the download the code that formats fractions.
    let hundredths = (200 * stats.calls as u64 / stats.tool_turns.max(1) as u64).div_ceil(2);
    let (calls, turns) = (counted(stats.calls, "call"), counted(stats.tool_turns, "tool turn"));
    format!("{calls} in {turns}, {}.{:02} a turn", hundredths / 100, hundredths % 100)
}

pub(super) fn totals(totals: &Totals) -> String {
    totals.0.iter().map(|(rule, count)| format!("{count:>8}  {rule}\n")).collect()
}

pub(super) fn change(name: &str, change: &Change) -> String {
    let line = change.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{name}{line}: {}: {} [{}]\n", printable(&change.path), change.message, change.rule)
}
