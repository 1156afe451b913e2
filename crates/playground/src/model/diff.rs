//! The lines in which two texts differ, found from the start and only as far as they are wanted.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Lines compared at a time. Myers' algorithm is quadratic at worst, so the wide window is only for a long change.
const WINDOWS: [usize; 2] = [1000, 8000];
const CONTEXT: usize = 2;
/// Bytes of a line that are shown unasked, and how many of them come before its change.
const LONGEST_LINE: usize = 2000;
const LEAD: usize = 200;
/// In a line up to this length, a change is seen at a glance.
const LONGEST_PLAIN: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'t> {
    /// `+`, `-`, a space, or `…` for a gap.
    pub sign: char,
    pub text: &'t str,
    /// Where it first differs from the line that it replaces, or that replaces it.
    differs_at: usize,
    /// The bytes that the two then share at their ends.
    same_end: usize,
}

impl<'t> Line<'t> {
    fn new(sign: char, text: &'t str, other: Option<&&'t str>) -> Self {
        let [text, other] =
            [text, other.copied().unwrap_or_default()].map(|line| line.trim_end_matches(['\r', '\n']));
        let differs_at = text.floor_char_boundary(shared_length(text, other));
        let ends = text[differs_at..].chars().rev().zip(other[differs_at..].chars().rev());
        let same_end = ends.take_while(|(this, that)| this == that).map(|(this, _)| this.len_utf8()).sum();
        Self { sign, text, differs_at, same_end }
    }

    pub fn is_very_long(self) -> bool {
        self.text.len() > LONGEST_LINE
    }

    /// The text before its change, the change, and the text after. Only a long line has its change set apart.
    pub fn parts(self, is_whole: bool) -> [String; 3] {
        let Self { text, differs_at, same_end, .. } = self;
        let (mut start, mut end) = (0, text.len());
        if self.is_very_long() && !is_whole {
            start = text.floor_char_boundary(differs_at.saturating_sub(LEAD));
            end = text.floor_char_boundary(start + LONGEST_LINE);
        }
        let is_marked = text.len() > LONGEST_PLAIN && differs_at + same_end > 0;
        let (from, to) = if is_marked { (differs_at, end.min(text.len() - same_end)) } else { (end, end) };
        let gap = |is_cut| if is_cut { "…" } else { "" };
        [
            [gap(start > 0), &text[start..from]].concat(),
            text[from..to].into(),
            [&text[to..end], gap(end < text.len())].concat(),
        ]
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
            add_changed(&mut lines, '-', &old, &new);
            add_changed(&mut lines, '+', &new, &old);
            (before, after) = (&before[length_of(&old)..], &after[length_of(&new)..]);
        }
    }
    add_context(&mut lines, before, true);
    (lines, false)
}

fn add_changed<'t>(lines: &mut Vec<Line<'t>>, sign: char, changed: &[&'t str], other_side: &[&'t str]) {
    for (index, line) in changed.iter().enumerate() {
        lines.push(Line::new(sign, line, other_side.get(index)));
    }
}

fn length_of(lines: &[&str]) -> usize {
    lines.iter().map(|line| line.len()).sum()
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
        // With this little removed, the window has held the change.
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
