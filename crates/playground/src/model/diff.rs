//! The lines in which two texts differ, found from the start and only as far as they are wanted.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Lines compared at a time. Myers' algorithm is quadratic at worst, so the wide window is only for a long change.
const WINDOWS: [usize; 2] = [1000, 8000];
const CONTEXT: usize = 2;
/// Bytes of a line that are shown unasked, and how many of them come before its change.
const LONGEST_LINE: usize = 2000;
const LEAD: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'t> {
    /// `+`, `-`, a space, or `…` for a gap.
    pub sign: char,
    pub text: &'t str,
    /// Where it first differs from the line that it replaces, or that replaces it.
    differs_at: usize,
}

impl<'t> Line<'t> {
    fn new(sign: char, text: &'t str, other: Option<&&str>) -> Self {
        let differs_at = other.map_or(0, |other| shared_length(text, other));
        Self { sign, text: text.trim_end_matches(['\r', '\n']), differs_at }
    }

    /// The part around its change, if it is very long.
    pub fn shortened(self) -> Option<String> {
        if self.text.len() <= LONGEST_LINE {
            return None;
        }
        let start = self.text.floor_char_boundary(self.differs_at.saturating_sub(LEAD));
        let end = self.text.floor_char_boundary(start + LONGEST_LINE);
        let gap = |is_cut| if is_cut { "…" } else { "" };
        Some([gap(start > 0), &self.text[start..end], gap(end < self.text.len())].concat())
    }
}

/// Numbers of lines: those that stay, and those that are then removed and added.
struct Hunk {
    same: usize,
    removed: usize,
    added: usize,
}

/// Stops at the first change that starts after `enough` lines, and tells whether there is one.
pub fn diff<'t>(mut before: &'t str, mut after: &'t str, enough: usize) -> (Vec<Line<'t>>, bool) {
    let mut lines = Vec::new();
    while before != after {
        for Hunk { same, removed, added } in next_hunks(before, after) {
            let length = before.split_inclusive('\n').take(same).map(str::len).sum();
            let is_enough = lines.len() >= enough;
            add_context(&mut lines, &before[..length], is_enough);
            if is_enough {
                return (lines, true);
            }
            (before, after) = (&before[length..], &after[length..]);
            let (old, new) = (first_lines(before, removed), first_lines(after, added));
            for (sign, these, those, text) in [('-', &old, &new, &mut before), ('+', &new, &old, &mut after)]
            {
                for (index, line) in these.iter().enumerate() {
                    lines.push(Line::new(sign, line, those.get(index)));
                    *text = &text[line.len()..];
                }
            }
        }
    }
    add_context(&mut lines, before, true);
    (lines, false)
}

/// At least one, for texts that differ.
fn next_hunks(before: &str, after: &str) -> Vec<Hunk> {
    let shared = &before.as_bytes()[..shared_length(before, after)];
    let start = shared.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let mut hunks = Vec::new();
    for window in WINDOWS {
        let (old, new) = (first_lines(&before[start..], window), first_lines(&after[start..], window));
        let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
        let mut same = shared.iter().filter(|&&byte| byte == b'\n').count();
        hunks.clear();
        // Toward the window's end, the two sides differ because it ends.
        for step in
            steps.iter().take_while(|step| step.old_range().start.max(step.new_range().start) < window / 2)
        {
            let (removed, added) = (step.old_range().len(), step.new_range().len());
            if step.tag() == DiffTag::Equal {
                same += removed;
            } else {
                hunks.push(Hunk { same: std::mem::take(&mut same), removed, added });
            }
        }
        let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        if changed.map(|step| step.old_range().len()).sum::<usize>() < window / 4 {
            break;
        }
    }
    hunks
}

fn first_lines(text: &str, count: usize) -> Vec<&str> {
    text.split_inclusive('\n').take(count).collect()
}

fn shared_length(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(this, that)| this == that).count()
}

/// The ends of `same` that touch a change.
fn add_context<'t>(lines: &mut Vec<Line<'t>>, same: &'t str, is_last: bool) {
    let is_first = lines.is_empty();
    let mut rest = same.lines();
    if !is_first {
        lines.extend(rest.by_ref().take(CONTEXT).map(|text| Line::new(' ', text, None)));
    }
    if is_last {
        return;
    }
    let leading: Vec<_> = rest.by_ref().rev().take(CONTEXT).collect();
    if !is_first && rest.next().is_some() {
        lines.push(Line::new('…', "", None));
    }
    lines.extend(leading.into_iter().rev().map(|text| Line::new(' ', text, None)));
}
