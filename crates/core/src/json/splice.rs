//! An edited outline as text, with the original's spacing and comments left where they were.

use std::ops::Range;

use serde::Serialize;

use super::{
    Document, Json, Key, NodeId, Shape, flag,
    stretch::{Stretch, stretches},
};

/// Part of an edited text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Piece {
    /// The original from one offset to another.
    Kept(usize, usize),
    /// Text that the edit adds.
    New(String),
}

/// `text` is what `original` was scanned from, before any comments were blanked.
pub(crate) fn splice(text: &str, original: &Document, edited: &Document) -> Vec<Piece> {
    splice_between(text, &[(original, edited.root())])
}

/// Replaces several values of one text, in order. Each is an edit of a value of the document beside it.
pub(crate) fn splice_between(text: &str, edits: &[(&Document, Json)]) -> Vec<Piece> {
    let (mut pieces, mut written) = (Vec::new(), 0);
    for &(original, edited) in edits {
        let old = original.at(edited.node().origin);
        let first_gap =
            old.children().next().map_or("", |child| &original.source[old.span().start..child.span().start]);
        let step = line_break(first_gap).map_or("", |line| line.trim_start_matches(['\r', '\n']));
        let mut writer = Writer { text, original, step, pieces };
        writer.keep(written..old.span().start);
        writer.value(edited, None);
        (pieces, written) = (writer.pieces, old.span().end);
    }
    keep(&mut pieces, written..text.len());
    pieces
}

fn keep(pieces: &mut Vec<Piece>, range: Range<usize>) {
    match pieces.last_mut() {
        _ if range.is_empty() => {}
        Some(Piece::Kept(_, end)) if *end == range.start => *end = range.end,
        _ => pieces.push(Piece::Kept(range.start, range.end)),
    }
}

/// The last line ending in `gap`, with the indentation after it.
fn line_break(gap: &str) -> Option<&str> {
    let newline = gap.rfind('\n')?;
    let end = gap.len() - gap[newline + 1..].trim_start_matches([' ', '\t']).len();
    Some(&gap[newline - usize::from(gap[..newline].ends_with('\r'))..end])
}

struct Writer<'a> {
    text: &'a str,
    original: &'a Document<'a>,
    /// One level of indentation.
    step: &'a str,
    pieces: Vec<Piece>,
}

impl Writer<'_> {
    fn keep(&mut self, range: Range<usize>) {
        keep(&mut self.pieces, range);
    }

    fn add(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::New(last)) => last.push_str(text),
            _ => self.pieces.push(Piece::New(text.to_owned())),
        }
    }

    /// `line` starts a new line at this value's indentation, in text that has lines.
    fn value(&mut self, value: Json, line: Option<&str>) {
        match (value.has_flag(flag::EDITED), value.has_flag(flag::FRESH)) {
            (false, false) => self.keep(value.span()),
            (false, true) => self.add(&value.json()),
            (true, false) => self.edited_container(value),
            (true, true) => {
                let inner = line.map(|line| [line, self.step].concat());
                self.add(if value.is(Shape::Array) { "[" } else { "{" });
                for (index, child) in value.children().enumerate() {
                    self.new_member(child, index > 0, inner.as_deref());
                }
                self.add(line.unwrap_or(""));
                self.add(if value.is(Shape::Array) { "]" } else { "}" });
            }
        }
    }

    fn new_member(&mut self, member: Json, follows: bool, line: Option<&str>) {
        if member.key() == Key::OtherValue {
            self.add(":");
        } else {
            self.add(if follows { "," } else { "" });
            self.add(line.unwrap_or(""));
        }
        if let Some(name) = member.known_name() {
            self.add(&["\"", name, if line.is_some() { "\": " } else { "\":" }].concat());
        }
        self.value(member, line);
    }

    fn edited_container(&mut self, container: Json) {
        let (span, original) = (container.span(), self.original);
        let members: Vec<NodeId> =
            original.at(container.node().origin).children().map(|member| member.id).collect();
        let mut is_written = vec![false; members.len()];
        let end_before = |place: usize| {
            place.checked_sub(1).map_or(span.start + 1, |before| original.at(members[before]).span().end)
        };
        // Before each member there is a comma, spacing, comments and its key.
        let gap_before = |place: usize| end_before(place)..original.at(members[place]).span().start;
        let line = members.first().and_then(|_| line_break(&self.text[gap_before(0)]));

        self.keep(span.start..span.start + 1);
        for (index, Stretch { first, count }) in stretches(container, original).into_iter().enumerate() {
            let place = members.binary_search(&first.node().origin).ok();
            let own =
                place.filter(|&place| !is_written[place] && original.at(members[place]).key() == first.key());
            match own {
                Some(place) => {
                    self.gap(gap_before(place), index > 0 && first.key() != Key::OtherValue);
                    self.value(first, line);
                }
                None => self.new_member(first, index > 0, line),
            }
            if let Some(place) = place {
                self.keep(end_before(place + 1)..end_before(place + count));
                is_written[place + usize::from(own.is_none())..place + count].fill(true);
            }
        }
        (0..members.len())
            .filter(|&place| !is_written[place])
            .for_each(|place| self.comments(gap_before(place)));
        let is_empty = container.node().size == 1;
        self.keep(if is_empty { span.end - 1 } else { end_before(members.len()) }..span.end);
    }

    fn gap(&mut self, gap: Range<usize>, needs_comma: bool) {
        match (self.original.source[gap.clone()].find(','), needs_comma) {
            (Some(comma), false) => {
                self.keep(gap.start..gap.start + comma);
                self.keep(gap.start + comma + 1..gap.end);
            }
            (None, true) => {
                self.add(",");
                self.keep(gap);
            }
            _ => self.keep(gap),
        }
    }

    /// Keeps the comments that stood before a member that is gone.
    fn comments(&mut self, gap: Range<usize>) {
        let blanked = &self.original.source[gap.clone()];
        if *blanked != self.text[gap.clone()] {
            self.gap(gap.start..gap.start + blanked.find('"').unwrap_or(blanked.len()), false);
        }
    }
}
