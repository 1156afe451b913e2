//! The values of a text that hold no history. Together they may be one: messages or rows, one a line.

use std::ops::Range;

use super::{
    damage::PRINT_IT_WHOLE,
    found::{Found, Parsed},
    layer::Layer,
};
use crate::{
    Error, ErrorCode,
    input::{
        detect::{is_message, is_row},
        format::Format,
        literal::Translation,
    },
    json::{Detail, Document, Json, Key},
};

struct Value {
    range: Range<usize>,
    /// It could be a message or a row, unlike a process id or an error's body in the text around them.
    may_belong: bool,
}

#[derive(Default)]
pub(super) struct Loose<'s> {
    values: Vec<Value>,
    /// Those of them that are strict JSON.
    strict: Option<Document<'s>>,
    pub has_messages: bool,
    pub has_rows: bool,
}

impl<'s> Loose<'s> {
    pub fn add(&mut self, document: Document<'s>, range: Range<usize>, is_strict: bool) {
        let root = document.root();
        self.has_messages |= is_message(root);
        self.has_rows |= is_row(root);
        self.values.push(Value { range, may_belong: may_belong(root) });
        match &mut self.strict {
            _ if !is_strict => {}
            Some(strict) => strict.append(root),
            None => self.strict = Some(document),
        }
    }

    /// The text around the values.
    fn gaps(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let ends = [0].into_iter().chain(self.values.iter().map(|value| value.range.end));
        let starts = self.values.iter().map(|value| value.range.start).chain([length]);
        ends.zip(starts).map(|(end, start)| end..start)
    }

    /// The values as one history. `None` if they only happen to be in the text.
    pub fn finish(mut self, input: &Layer<'s>) -> Option<Found<'s>> {
        let text = &**input.text;
        let has_other_text = self.gaps(text.len()).any(|gap| !is_blank(&text[gap]));
        if has_other_text && !self.has_messages && !self.has_rows {
            return None;
        }
        if has_other_text {
            self.values.retain(|value| value.may_belong);
        }
        let range = self.values.first()?.range.start..self.values.last()?.range.end;
        let torn = if self.has_rows { self.torn_lines(text) } else { Vec::new() };
        if !self.has_rows
            && let Some(gap) = self.gaps(text.len()).find(|gap| closes_more(&text[gap.clone()]))
        {
            let message = format!("The start of the history is missing, as if cut off; {PRINT_IT_WHOLE}");
            let refusal = (gap.start, Error::new(ErrorCode::Syntax, message));
            return Some(Found { range: 0..gap.end.max(range.end), content: Err(refusal) });
        }
        let mut found = match self.strict.take().and_then(|strict| self.chosen_from(strict)) {
            Some(chosen) => Found { range, content: Ok(Parsed::plain(chosen, None)) },
            None => self.translate(input)?,
        };
        if let Ok(parsed) = &mut found.content {
            found.range.start =
                torn.first().map_or(found.range.start, |line| line.start.min(found.range.start));
            found.range.end = torn.last().map_or(found.range.end, |line| line.end.max(found.range.end));
            parsed.torn = torn;
        }
        Some(found)
    }

    /// The document of just these values. `None` if `strict` lacks one.
    fn chosen_from(&self, strict: Document<'s>) -> Option<Document<'s>> {
        let is_chosen = |value: &Json| {
            self.values.binary_search_by_key(&value.span().start, |own| own.range.start).is_ok()
        };
        let count = strict.values().filter(is_chosen).count();
        if count < self.values.len() {
            return None;
        }
        if count == strict.values().count() {
            return Some(strict);
        }
        let mut chosen = Document::of_nodes(&strict.source, Vec::new(), strict.keys);
        strict.values().filter(is_chosen).for_each(|value| chosen.append(value));
        Some(chosen)
    }

    /// Values in other syntaxes need one translation for them all.
    fn translate(&self, input: &Layer<'s>) -> Option<Found<'s>> {
        let (mut translation, mut starts) = (Translation::new(), Vec::new());
        for value in &self.values {
            starts.push(translation.json.len());
            translation.add(&input.text, value.range.start).ok()?;
            translation.json.push('\n');
        }
        if translation.format == Format::Paste {
            translation.format = Format::Jsonl;
        }
        let layer = input.translated(translation);
        let mut document = Document::parse_at(&layer.text, 0, Detail::Known).ok()?;
        for &start in &starts[1..] {
            document.append(Document::parse_at(&layer.text, start, Detail::Known).ok()?.root());
        }
        Some(layer.found(document, 0..layer.text.len() - 1))
    }

    fn torn_lines(&self, text: &str) -> Vec<Range<usize>> {
        let mut torn = Vec::new();
        for gap in self.gaps(text.len()) {
            let is_between_rows = gap.start > 0 && gap.end < text.len();
            let mut start = gap.start;
            for line in text[gap].split_inclusive('\n') {
                // A fence or a sentence may stand around a pasted transcript.
                let shown = line.trim_end();
                let is_part_of_row = shown.starts_with(['{', '\0']) || closes_more(shown);
                if !is_blank(shown) && (is_between_rows || is_part_of_row) {
                    torn.push(start..start + shown.len());
                }
                start += line.len();
            }
        }
        torn
    }
}

fn may_belong(value: Json) -> bool {
    let keys = [Key::Role, Key::Type, Key::Content, Key::ParentUuid];
    keys.into_iter().any(|key| value.member(key).is_some())
        && (is_row(value) || value.get(Key::Error).is_none())
}

fn is_blank(text: &str) -> bool {
    text.chars().all(|character| character.is_whitespace() || matches!(character, ',' | '\u{feff}'))
}

/// Whether a text closes a bracket that it did not open.
fn closes_more(text: &str) -> bool {
    let count = |brackets: [char; 2]| text.matches(brackets).count();
    count([']', '}']) > count(['[', '{'])
}
