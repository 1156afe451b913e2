//! The request body in a curl command.

use super::{detect::Refusal, literal::string, offsets::OffsetMap};
use crate::{Error, ErrorCode, json::unquote, wording::code};

const LONG_DATA_FLAGS: [&str; 5] = ["--data-binary", "--data-ascii", "--data-raw", "--data", "--json"];

/// Whether a line before any JSON runs curl.
pub(super) fn is_command(text: &str) -> bool {
    text.lines().map(str::trim).take_while(|line| !line.starts_with(['{', '['])).any(runs_curl)
}

fn runs_curl(line: &str) -> bool {
    let mut words =
        line.split([' ', '\t', '(']).filter(|word| !matches!(*word, "" | "$") && !word.contains('='));
    matches!(words.next(), Some("curl" | "curl.exe"))
}

pub(super) fn body(command: &str) -> Result<(String, OffsetMap), Refusal> {
    let refuse = |kind, message: &str, at| (at, Error::new(kind, message));
    let at = data_argument(command).ok_or_else(|| {
        refuse(ErrorCode::NoMessages, "Found a curl command without a body in `-d`, `--data` or `--json`", 0)
    })?;
    let argument = &command[at..];
    let unclosed =
        || refuse(ErrorCode::Syntax, "The curl command's body has a quote that is never closed", at);

    if argument.starts_with('^') {
        return Err(refuse(
            ErrorCode::UnsupportedFormat,
            "Found curl quoted for Windows cmd; copy it as cURL for bash instead",
            at,
        ));
    }
    if argument.lines().any(runs_curl) {
        return Err(refuse(
            ErrorCode::UnsupportedFormat,
            "Found more than one curl command; check one at a time",
            at,
        ));
    }

    // Browsers copy bodies as $'…', whose escapes are Python's.
    let body = if argument.starts_with("$'") {
        let mut escaped = String::from('"');
        let (body, _) = string::body_at(command, at + 1, true).map_err(|_| unclosed())?;
        string::respell(command, body, &mut escaped, &mut OffsetMap::default()).map_err(|_| unclosed())?;
        unquote(&(escaped + "\""))
    } else if argument.starts_with("\"$(cat") {
        "@-".into()
    } else {
        let mut word = shlex::Shlex::new(argument).next().ok_or_else(unclosed)?;
        // What the shell would take for the end of the command, as in `'{…}'|jq`, is still on the word.
        word.truncate(
            word.rfind(['}', ']'])
                .filter(|&end| word[end + 1..].starts_with(['|', ';', ')', '>', '&']))
                .map_or(word.len(), |end| end + 1),
        );
        word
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
            let short = || {
                command[at + 1..]
                    .trim_start_matches(['s', 'S', 'L', 'v', 'i', 'k', 'N', 'f'])
                    .strip_prefix('d')
            };
            let rest =
                LONG_DATA_FLAGS.iter().find_map(|flag| command[at..].strip_prefix(flag)).or_else(short)?;
            let value = rest.trim_start_matches([' ', '\t', '\r', '\n', '\\', '=']);
            value.starts_with(['\'', '"', '$', '@', '{', '^']).then(|| command.len() - value.len())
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
    let (body, command, mut index) = (body.as_bytes(), command.as_bytes(), 0);
    while index < body.len() {
        match command[at..].iter().take(5).position(|&other| other == body[index]) {
            Some(skipped) => {
                offsets.pin(index, at + skipped);
                let same =
                    body[index..].iter().zip(&command[at + skipped..]).take_while(|(a, b)| a == b).count();
                (index, at) = (index + same, at + skipped + same);
            }
            None => index += 1,
        }
    }
    offsets
}
