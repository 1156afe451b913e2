//! Text to a document, in whichever syntax it turns out to have.

use std::borrow::Cow;

use super::{Format, OffsetMap, curl, locate, python};
use crate::{
    Error, ErrorCode,
    json::{Document, Fault, SyntaxError},
    limits::{MAX_DEPTH, MAX_VALUES},
    wording::code,
};

pub(super) struct Parsed<'s> {
    pub document: Document<'s>,
    pub syntax: Option<Format>,
    pub offsets: Option<OffsetMap>,
}

#[inline(never)]
pub(super) fn parse<'s>(text: &Cow<'s, str>) -> Result<Parsed<'s>, Error> {
    let start = if text.starts_with('\u{feff}') { 3 } else { 0 };
    if text[start..].trim_start().is_empty() {
        return Err(Error::new(ErrorCode::NoMessages, "The input is empty."));
    }
    let mut furthest = match Document::parse_sequence(text.clone(), start) {
        Ok(document) => return Ok(Parsed { document, syntax: None, offsets: None }),
        Err(error @ (_, Fault::TooDeep | Fault::TooManyValues | Fault::End)) => {
            return Err(syntax_error(text, error));
        }
        Err(error) => error,
    };
    let translated =
        |(json, offsets): (String, OffsetMap), syntax| match Document::parse_sequence(json.into(), 0) {
            Ok(document) => Ok(Parsed { document, syntax: Some(syntax), offsets: Some(offsets) }),
            Err((at, fault)) => Err((offsets.start(at), fault)),
        };
    if curl::is_command(&text[start..]) {
        return translated(curl::body(text)?, Format::Curl).map_err(|error| syntax_error(text, error));
    }

    // Comments become spaces, so offsets still hold.
    let mut blanked = text.to_string();
    if json_strip_comments::strip(&mut blanked).is_ok() {
        match Document::parse_sequence(blanked.into(), start) {
            Ok(document) => return Ok(Parsed { document, syntax: Some(Format::Jsonc), offsets: None }),
            Err(error) if error.0 > furthest.0 => furthest = error,
            Err(_) => {}
        }
    }
    match python::translate(text, start).and_then(|json| translated(json, Format::Python)) {
        Ok(parsed) => Ok(parsed),
        // The reading that got furthest is the one the author meant.
        Err(error) => Err(syntax_error(text, if error.0 > furthest.0 { error } else { furthest })),
    }
}

fn syntax_error(text: &str, (at, fault): SyntaxError) -> Error {
    let rest = text.get(at..).unwrap_or_default();
    let found = code(
        &rest
            .chars()
            .take_while(|&character| character != '\n' && character != '\r')
            .take(24)
            .collect::<String>(),
    );
    let (kind, message) = match fault {
        Fault::Expected(_) if rest.starts_with("```") => {
            (ErrorCode::Syntax, "Found a Markdown code fence; leave it out".into())
        }
        Fault::Expected(_) if rest.starts_with(['“', '”', '‘', '’']) => {
            (ErrorCode::Syntax, format!("Found a typographic quote in {found}; use straight quotes"))
        }
        Fault::Expected(_) if rest.starts_with('\u{a0}') => {
            (ErrorCode::Syntax, "Found a no-break space; use an ordinary one".into())
        }
        Fault::Expected(_) if rest.starts_with('\0') => (
            ErrorCode::Encoding,
            "Found a NUL byte, as in UTF-16 without a byte order mark; save the file as UTF-8".into(),
        ),
        Fault::Expected(what) => (ErrorCode::Syntax, format!("Expected {what} but found {found}")),
        Fault::Escape => (ErrorCode::Syntax, format!("Found an invalid escape in a string: {found}")),
        Fault::Control => {
            (ErrorCode::Syntax, "Found a raw line break or control character in a string".into())
        }
        Fault::End => (ErrorCode::Syntax, "The input ends in the middle of a value, as if cut off".into()),
        Fault::TooDeep => {
            (ErrorCode::Limit, format!("The input is nested more than {MAX_DEPTH} levels deep"))
        }
        Fault::TooManyValues => (ErrorCode::Limit, format!("The input has more than {MAX_VALUES} values")),
    };
    locate::place(Error::new(kind, message), text, None, at)
}
