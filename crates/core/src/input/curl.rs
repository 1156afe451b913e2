//! The request body in a curl command.

use super::{OffsetMap, locate, python};
use crate::{Error, ErrorCode, json::unquote, wording::code};

const DATA_FLAGS: [&str; 6] = ["--data-binary", "--data-ascii", "--data-raw", "--data", "--json", "-d"];

pub(super) fn is_command(text: &str) -> bool {
    let is_preamble = |line: &&str| line.is_empty() || line.starts_with('#') || line.starts_with("export ");
    let command = text.lines().map(str::trim).find(|line| !is_preamble(line)).unwrap_or_default();
    matches!(command.trim_start_matches("$ ").split_whitespace().next(), Some("curl" | "curl.exe"))
}

pub(super) fn body(command: &str) -> Result<(String, OffsetMap), Error> {
    let refuse = |kind, message: &str, at| locate::place(Error::new(kind, message), command, None, at);
    let at = data_argument(command).ok_or_else(|| {
        refuse(ErrorCode::NoMessages, "Found a curl command without a body in `-d`, `--data` or `--json`", 0)
    })?;
    let argument = &command[at..];
    let unclosed =
        || refuse(ErrorCode::Syntax, "The curl command's body has a quote that is never closed", at);

    // Browsers copy bodies as $'…', whose escapes are Python's.
    let body = if let Some(literal) = argument.strip_prefix("$'") {
        let mut escaped = String::from('"');
        python::until_quote(literal, false)
            .and_then(|body| python::write_escaped(body, &mut escaped))
            .ok_or_else(unclosed)?;
        unquote(&(escaped + "\""))
    } else {
        shlex::Shlex::new(argument).next().ok_or_else(unclosed)?
    };
    if body == "@-"
        && let Some((start, document)) = here_document(command)
    {
        return Ok((document.to_owned(), align(document, command, start)));
    }
    if let Some(file) = body.strip_prefix('@') {
        return Err(refuse(
            ErrorCode::NoMessages,
            &format!("The curl command reads its body from {}; check that instead", code(file)),
            at,
        ));
    }
    let offsets = align(&body, command, at);
    Ok((body, offsets))
}

/// Where the value of the first data flag starts.
fn data_argument(command: &str) -> Option<usize> {
    command.match_indices('-').filter(|(at, _)| command[..*at].ends_with(char::is_whitespace)).find_map(
        |(at, _)| {
            let rest = DATA_FLAGS.iter().find_map(|flag| command[at..].strip_prefix(flag))?;
            let value = rest.trim_start_matches([' ', '\t', '\r', '\n', '\\', '=']);
            value.starts_with(['\'', '"', '$', '@', '{']).then(|| command.len() - value.len())
        },
    )
}

fn here_document(command: &str) -> Option<(usize, &str)> {
    let (opening, rest) = command.split_once("<<")?.1.split_once('\n')?;
    let delimiter = shlex::Shlex::new(opening.trim_start_matches('-').trim_end()).next()?;
    let length = rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter).map(str::len).sum();
    Some((command.len() - rest.len(), &rest[..length]))
}

/// Unquoting drops a few characters here and there, so the body can be found again by skipping them.
fn align(body: &str, command: &str, mut at: usize) -> OffsetMap {
    let mut offsets = OffsetMap::default();
    for (index, byte) in body.bytes().enumerate() {
        if let Some(skipped) = command.as_bytes()[at..].iter().take(5).position(|&other| other == byte) {
            offsets.pin(index, at + skipped);
            at += skipped + 1;
        }
    }
    offsets
}
