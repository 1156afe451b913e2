//! One pass over a text's words, which asks of each whether it is a credential or announces one.

use std::ops::Range;

use super::{
    PLACEHOLDER,
    assignment::{assigned, may_be_name, wrapped},
    shapes,
    value::{Value, is_reference, looks_generated, run, skip_spaces},
};

/// How far after `curl` a flag is still taken for curl's, inside a history.
const LONGEST_QUOTED_COMMAND: usize = 1000;

/// Where the credentials are. Places may overlap.
pub fn scan(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let reach = if text.trim_start().starts_with(['{', '[']) { LONGEST_QUOTED_COMMAND } else { usize::MAX };
    let (mut places, mut at, mut last_curl) = (Vec::new(), 0, None);
    while at < bytes.len() {
        if !IS_WORD[usize::from(bytes[at])] {
            at += 1;
            continue;
        }
        let start = after_escape(bytes, at);
        at = start;
        while at < bytes.len() && IS_WORD[usize::from(bytes[at])] {
            at += 1;
        }
        if is_plain_word(bytes, start, at) {
            continue;
        }
        let (word, known) = (start..at, places.len());
        if at - start == 4 && bytes[start..at] == *b"curl" {
            last_curl = Some(start);
        }
        let is_name = may_be_name(&text[word.clone()]);
        if let Some(place) = shapes::recognise(text, word.clone()) {
            places.push(place);
        } else if is_name && let Some(place) = assigned(text, word.clone()) {
            places.push(place);
        } else if bytes.get(start) == Some(&b'-') && last_curl.is_some_and(|curl| start - curl <= reach) {
            places.extend(curl_argument(text, word.clone()));
        } else if bytes.get(at) == Some(&b':') {
            places.extend(user_info(text, at + 1));
        }
        if is_name {
            places.extend(wrapped(text, word));
        }
        if let Some(end) = places[known..].iter().map(|place| place.end).max() {
            at = at.max(end);
        }
    }
    places.retain(|place| !is_placeholder(&text[place.clone()]));
    places
}

/// Passes over most words of prose at little cost: short, in lower case, and followed by more prose.
#[inline(always)]
fn is_plain_word(bytes: &[u8], start: usize, end: usize) -> bool {
    if start == end || end + 2 > bytes.len() {
        return start == end;
    }
    let is_prose = match bytes[end] {
        b' ' | b'\t' | b'\r' | b'\n' => !matches!(bytes[end + 1], b':' | b'=' | b' '),
        b',' | b';' | b'(' | b')' => true,
        _ => false,
    };
    // `curl`, `Bearer` and flags announce what follows a space.
    let may_announce = matches!((bytes[start], end - start), (b'c', 4) | (b'b' | b'B', 6) | (b'-', _));
    is_prose && end - start < 10 && !may_announce && bytes[end - 1].is_ascii_lowercase()
}

fn is_placeholder(value: &str) -> bool {
    value
        .strip_prefix(PLACEHOLDER)
        .is_some_and(|rest| rest.bytes().all(|byte| b"_0123456789".contains(&byte)))
}

static IS_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        byte += 1;
    }
    table
};

/// The letters of `\n`, `\u0026` and `%20` are no part of the word that follows them.
#[inline(always)]
fn after_escape(bytes: &[u8], at: usize) -> usize {
    if at == 0 || !matches!(bytes[at - 1], b'\\' | b'%') {
        return at;
    }
    let is_hex =
        |digits: Range<usize>| bytes.get(digits).is_some_and(|all| all.iter().all(u8::is_ascii_hexdigit));
    match (bytes[at - 1], bytes[at]) {
        (b'\\', b'n' | b'r' | b't') => at + 1,
        (b'\\', b'u') if is_hex(at + 1..at + 5) => at + 5,
        (b'%', _) if is_hex(at..at + 2) => at + 2,
        _ => at,
    }
}

/// What stands between the `//` at `at` and an `@`.
fn user_info(text: &str, at: usize) -> Vec<Range<usize>> {
    let Some(slashes) = ["//", "\\/\\/"].into_iter().find(|slashes| text[at..].starts_with(slashes)) else {
        return Vec::new();
    };
    let authority = run(text, at + slashes.len(), |byte| byte > b' ' && !b"/\"'\\<>`,".contains(&byte));
    match text[authority.clone()].rfind('@') {
        Some(length) => login(text, authority.start..authority.start + length),
        None => Vec::new(),
    }
}

/// The value of `-u`, `--user`, `-b` and their kin.
fn curl_argument(text: &str, word: Range<usize>) -> Vec<Range<usize>> {
    let flag = &text[word.clone()];
    let last_letter = flag[1..].trim_start_matches(['s', 'S', 'L', 'v', 'i', 'k', 'N', 'f']);
    let after = skip_spaces(text, word.end + usize::from(text[word.end..].starts_with('=')));
    let (is_login, at) = match (flag, last_letter) {
        ("--user" | "--proxy-user", _) | (_, "u" | "U") => (true, after),
        (_, "b") => (false, after),
        _ if last_letter.starts_with('u') => (true, word.end + 1 - last_letter.len()),
        _ => return Vec::new(),
    };
    let Some(value) = Value::of_shell_word(text, at) else { return Vec::new() };
    let argument = &text[value.place.clone()];
    if !is_login {
        return Vec::from_iter(argument.contains('=').then_some(value.place));
    }
    // As in `docker run -u 1000:1000` and `date -u +%H:%M`.
    let is_other_command =
        argument.starts_with('+') || argument.bytes().all(|byte| b"0123456789:".contains(&byte));
    if is_other_command || !argument.contains(':') { Vec::new() } else { login(text, value.place) }
}

/// `user:password` as a whole and its parts, either of which may be echoed alone.
fn login(text: &str, place: Range<usize>) -> Vec<Range<usize>> {
    let (user, password) = text[place.clone()].split_once(':').unwrap_or((&text[place.clone()], ""));
    let has_password = !password.is_empty() && !is_reference(password);
    let is_user_a_key = !is_reference(user)
        && (looks_generated(user) && user.len() >= 16
            || !user.is_empty() && text[place.clone()].ends_with(':'));
    let mut places = Vec::new();
    if has_password {
        places.push(place.clone());
        places.push(place.end - password.len()..place.end);
    }
    if is_user_a_key || !has_password && looks_generated(user) {
        places.push(place.start..place.start + user.len());
    }
    places
}
