//! Any accepted input to one document, with the way back to positions in the input.

mod curl;
mod detect;
mod encoding;
mod locate;
mod narrow;
mod output;
mod python;
mod syntax;
mod transcript;

use std::borrow::Cow;

use serde::Serialize;

pub use self::{encoding::decode, locate::Span, narrow::narrow, output::Output};
pub(crate) use detect::message_list;
use encoding::Encoding;
use locate::OffsetMap;
use syntax::{Parsed, parse};

use crate::{
    Error, ErrorCode,
    json::{Document, Edits, Json, Key, New, Original, Outline, Shape, flag},
    limits::{MAX_BLOCKS, MAX_BYTES, MAX_MESSAGES},
};

/// A request or a list of messages, in any accepted format.
#[derive(Clone, Copy)]
pub enum Input<'s> {
    /// Spans are byte offsets.
    Text(&'s str),
    /// UTF-8, or UTF-16 after a byte order mark. Spans are byte offsets.
    Bytes(&'s [u8]),
    /// Text from a host whose strings are UTF-16. Spans are UTF-16 offsets.
    #[doc(hidden)]
    HostText {
        /// The text, with U+FFFD for each lone surrogate.
        text: &'s str,
        /// The UTF-16 offsets of those surrogates, in order.
        lone_surrogates: &'s [u32],
        /// For a `text` made by [`narrow`]: gives a range of the real one.
        original: Option<Original<'s>>,
    },
    /// Objects that a host holds. There are no spans.
    #[doc(hidden)]
    Outline(Outline<'s>),
}

impl<'s> From<&'s str> for Input<'s> {
    fn from(text: &'s str) -> Self {
        Self::Text(text)
    }
}

impl<'s> From<&'s String> for Input<'s> {
    fn from(text: &'s String) -> Self {
        Self::Text(text)
    }
}

impl<'s> From<&'s [u8]> for Input<'s> {
    fn from(bytes: &'s [u8]) -> Self {
        Self::Bytes(bytes)
    }
}

/// What an input turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Format {
    /// A Messages request.
    Request,
    /// A list of messages.
    Messages,
    /// Either of those with comments or trailing commas.
    Jsonc,
    /// One message a line.
    Jsonl,
    /// A Python `repr`.
    Python,
    /// A curl command.
    Curl,
    /// A Claude Code transcript.
    Transcript,
    /// OpenAI Chat Completions.
    Openai,
}

pub(crate) struct Source<'s> {
    input: Input<'s>,
    text: Cow<'s, str>,
    encoding: Encoding,
    /// Leads back to `text` when the document was scanned from a translation of it.
    offsets: Option<OffsetMap>,
    /// Whether edits can be spliced into the input.
    in_place: bool,
    pub document: Document<'s>,
    pub format: Format,

    /// The model that a transcript names.
    pub model: Option<String>,
}

impl<'s> Source<'s> {
    pub fn read(mut input: Input<'s>) -> Result<Self, Error> {
        let (mut text, encoding) = encoding::text_of(input)?;
        let Parsed { mut document, mut syntax, offsets } = match input {
            Input::Outline(outline) => Parsed { document: outline.document(), syntax: None, offsets: None },
            Input::HostText { original: Some(original), lone_surrogates, .. } => {
                match Document::parse_sequence(text.clone(), 0) {
                    Ok(document) => Parsed {
                        document: Document { original: Some(original), ..document },
                        syntax: None,
                        offsets: None,
                    },
                    // Other formats, and messages about syntax, need the real characters.
                    Err(_) => {
                        text = original(0, text.len()).into();
                        input = Input::HostText { text: "", lone_surrogates, original: None };
                        parse(&text)?
                    }
                }
            }
            _ => parse(&text)?,
        };
        if let Input::HostText { lone_surrogates: units @ [_, ..], .. } = input
            && offsets.is_none()
        {
            mark_lone_surrogates(&mut document, &locate::byte_offsets(&text, units));
        }

        let root = document.root();
        let is_sequence = (root.end() as usize) < document.nodes.len()
            || root.get(Key::Messages).is_none() && root.is(Shape::Object);
        let next =
            |value: &Json| ((value.end() as usize) < document.nodes.len()).then(|| document.at(value.end()));
        let values: Vec<_> = match root.shape() {
            Shape::Array if !is_sequence => root.items().collect(),
            _ => std::iter::successors(Some(root), next).collect(),
        };
        let is_transcript = transcript::is_transcript(&values);
        let named_model = is_transcript.then(|| transcript::model(&values)).flatten();
        let gathered = if is_transcript {
            syntax = Some(Format::Transcript);
            Some(transcript::conversation(&values))
        } else if is_sequence {
            detect::require_message_lines(&values)
                .map_err(|(at, error)| locate::place(error, &text, offsets.as_ref(), at))?;
            syntax = syntax.filter(|&syntax| syntax != Format::Jsonc).or(Some(Format::Jsonl));
            Some(values.into_iter().map(New::from).collect())
        } else {
            None
        };
        if let Some(messages) = gathered {
            document = Edits::default().build(&document, &New::Array(messages));
            anchor_gathered(&mut document);
        }

        let root = document.root();
        let list = detect::require_messages(root, is_transcript)
            .map_err(|(at, error)| locate::place(error, &text, offsets.as_ref(), at))?;
        if list.node().size as usize > MAX_MESSAGES && list.items().count() > MAX_MESSAGES {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("The history has more than {MAX_MESSAGES} messages."),
            ));
        }
        let blocks = |message: Json| message.list(Key::Content).chain(message.list(Key::ToolCalls)).count();
        if list.node().size as usize > MAX_BLOCKS && list.items().map(blocks).sum::<usize>() > MAX_BLOCKS {
            return Err(Error::new(
                ErrorCode::Limit,
                format!("The history has more than {MAX_BLOCKS} blocks."),
            ));
        }

        let plain = if root.is(Shape::Array) { Format::Messages } else { Format::Request };
        let format = syntax.unwrap_or(plain);
        let in_place = matches!(syntax, None | Some(Format::Jsonc));
        Ok(Self { input, text, encoding, offsets, in_place, document, format, model: named_model })
    }

    pub fn is_transcript(&self) -> bool {
        self.format == Format::Transcript
    }
}

fn too_large() -> Error {
    Error::new(ErrorCode::Limit, format!("The input is larger than {} MiB.", MAX_BYTES >> 20))
}

#[inline(never)]
fn mark_lone_surrogates(document: &mut Document, offsets: &[usize]) {
    for node in &mut document.nodes {
        let next = offsets.partition_point(|&offset| offset < node.start as usize);
        if offsets.get(next).is_some_and(|&offset| offset < node.end as usize) {
            node.flags |= flag::LONE_SURROGATE;
        }
    }
}

/// Makes a gathered document the original that paths refer to. Containers made in gathering point at
/// their first part.
fn anchor_gathered(document: &mut Document) {
    document.handles = document.nodes.iter().map(|node| node.origin).collect();
    let mut span = (0, 0);
    for (id, node) in document.nodes.iter_mut().enumerate().rev() {
        if node.flags & flag::EDITED == 0 {
            span = (node.start, node.end);
        } else {
            (node.start, node.end) = span;
        }
        node.origin = id as u32;
    }
}
