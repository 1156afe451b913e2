//! A repair, and the lines that it changes.

use std::sync::Arc;

use similar::{Algorithm, DiffTag};
use toolbatch::{Format, Options, Report, inspect::as_json, request::pretty};

/// Lines compared after the first difference. Myers' algorithm is quadratic at worst.
const WINDOW: usize = 3000;
const MOST_LINES: usize = 400;
const LONGEST_LINE: usize = 240;
const CONTEXT: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub output: Arc<str>,
    /// Each change's path and description.
    pub changes: Vec<(String, &'static str)>,
    pub report: Report,
    /// `+`, `-`, a space, or `…` for a gap, and the line.
    pub lines: Vec<(char, String)>,
}

impl Proposal {
    pub fn new(text: &str, format: Format, options: &Options) -> Option<Self> {
        let repaired =
            toolbatch::repair(text, options).ok().filter(|repaired| !repaired.changes.is_empty())?;
        let mut output = repaired.output.to_text(text);
        let lines = if repaired.converted {
            output = pretty(&output);
            diff(&pretty(&as_json(text).ok()?), &output)
        } else if format != Format::Jsonc && !text.trim().contains('\n') {
            diff(&pretty(text), &pretty(&output))
        } else {
            diff(text, &output)
        };
        let changes = repaired.changes.into_iter().map(|change| (change.path, change.message)).collect();
        Some(Self { output: output.into(), changes, report: repaired.report, lines })
    }
}

fn diff(before: &str, after: &str) -> Vec<(char, String)> {
    let same =
        before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count().saturating_sub(CONTEXT);
    let [old, new]: [Vec<&str>; 2] =
        [before, after].map(|text| text.lines().skip(same).take(WINDOW).collect());
    let is_partial = old.len() == WINDOW || new.len() == WINDOW;
    let mut lines = Vec::new();
    for hunk in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
        // Where the window ends, the two sides differ for that reason alone.
        if is_partial && hunk[0].old_range().start > WINDOW / 2 {
            break;
        }
        lines.extend((!lines.is_empty()).then_some(('…', "")));
        for (tag, removed, added) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            lines.extend(
                old[removed].iter().map(|line| (if tag == DiffTag::Equal { ' ' } else { '-' }, *line)),
            );
            lines.extend(new[added].iter().filter(|_| tag != DiffTag::Equal).map(|line| ('+', *line)));
        }
    }
    if is_partial || lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines.push(('…', "Later changes, if any, are not shown here."));
    }
    lines
        .into_iter()
        .map(|(sign, line)| (sign, line[..line.floor_char_boundary(LONGEST_LINE)].into()))
        .collect()
}
