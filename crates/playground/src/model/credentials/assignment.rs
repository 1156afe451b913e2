//! A credential that its name announces: in a header, a field, a variable, a query or a flag.
//!
//! Histories are full of code and prose about keys and passwords, which must come through as they are.

use std::ops::Range;

use super::{
    names::{Meaning, hints_at_credential, is_upper_case, meaning},
    value::{
        Value, after_quote, is_number, is_reference, is_token_byte, looks_generated, rest_of_line, run,
        skip_blanks, skip_spaces,
    },
};

const SCHEMES: [&str; 9] =
    ["bearer", "basic", "token", "digest", "negotiate", "ntlm", "apikey", "api-key", "aws4-hmac-sha256"];
const KEYWORDS: [&str; 18] = [
    "null",
    "none",
    "nil",
    "undefined",
    "true",
    "false",
    "str",
    "string",
    "secretstr",
    "bytes",
    "bool",
    "boolean",
    "int",
    "number",
    "any",
    "await",
    "required",
    "optional",
];
/// No word of code or prose is this long. A value that is counts as a credential, so it is never read twice.
const LONGEST_WORD: usize = 200;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Colon,
    /// `name=value`, or a flag and its argument.
    Equals,
    /// `name = value`, as code has it.
    SpacedEquals,
    /// A comma or a space, which may join anything.
    Loose,
}

/// A quick test, which a word must pass before [`assigned`] or [`wrapped`] is asked about it.
pub fn may_be_name(word: &str) -> bool {
    word.len() <= LONGEST_WORD && hints_at_credential(word)
}

/// The credential that follows the name `word`.
pub fn assigned(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (before, name) = (&text[..word.start], &text[word.clone()]);
    let is_in_query = before.ends_with(['?', '&'])
        || ["\\u0026", "&amp;", "%26", "%3F"].iter().any(|mark| before.ends_with(mark));
    let meaning = meaning(name, is_in_query && text[word.end..].starts_with(['=', '%']))?;
    let (joint, at) = joint(text, word)?;
    let is_setting = is_in_query || name.contains('-') || is_upper_case(name) && joint == Joint::Equals;
    let value = Value::at(text, after_type(text, at))?;
    match meaning {
        _ if !value.is_quoted && value.place.len() > LONGEST_WORD && meaning != Meaning::Cookie => {
            Some(value.place)
        }
        Meaning::Authorization => authorization(text, value, joint),
        Meaning::Cookie => cookies(text, value),
        _ => {
            let is_credential = fits(&text[value.place.clone()], meaning, joint)
                && (value.is_quoted || !is_code_or_prose(text, value.place.clone(), joint, is_setting));
            is_credential.then_some(value.place)
        }
    }
}

/// The credentials in quotes that follow the name `word` in a list, or as the `value` of an object.
pub fn wrapped(text: &str, word: Range<usize>) -> Vec<Range<usize>> {
    let name = &text[word.clone()];
    let mut places = Vec::new();
    let singular = meaning(name.trim_end_matches(['s', 'S']), false);
    let meaning = match singular.filter(|&meaning| meaning == Meaning::Key).or(meaning(name, false)) {
        // A list under a password's name may hold the messages of a form, which are sentences.
        Some(Meaning::Password) => Meaning::Key,
        Some(meaning) => meaning,
        None => return places,
    };
    let mut next = joint(text, word).and_then(|(_, at)| first_inside(text, at));
    while let Some(value) = next.and_then(|at| Value::at(text, at)).filter(|value| value.is_quoted) {
        let end = after_quote(text, value.place.end);
        next = text[end..].starts_with(',').then(|| skip_blanks(text, end + 1));
        // In an object, the comma leads to another member.
        next = next.filter(|&at| !is_member_name(text, at));
        places.extend(match meaning {
            Meaning::Authorization => authorization(text, value, Joint::Colon),
            Meaning::Cookie => cookies(text, value),
            _ => fits(&text[value.place.clone()], meaning, Joint::Colon).then_some(value.place),
        });
    }
    places
}

/// Where the first item or the `value` starts, if the value at `at` is a list or an object, or is in a header's list.
fn first_inside(text: &str, at: usize) -> Option<usize> {
    match text.as_bytes().get(at)? {
        b'[' => Some(skip_blanks(text, at + 1)),
        b'{' => value_of_member(text, skip_blanks(text, at + 1)),
        _ => text[..at].trim_end_matches([' ', '\t', '\r', '\n', '\\', 'n']).ends_with('[').then_some(at),
    }
}

fn is_member_name(text: &str, at: usize) -> bool {
    Value::at(text, at).is_some_and(|name| text[after_quote(text, name.place.end)..].starts_with(':'))
}

/// The joint after a name, and where the value starts.
fn joint(text: &str, word: Range<usize>) -> Option<(Joint, usize)> {
    let name = &text[word.clone()];
    let mut end = after_quote(text, word.end);
    let is_quoted = end > word.end;
    if is_quoted && text[end..].starts_with(']') {
        end += 1;
    }
    if let Some(at) = after_value_key(text, end) {
        return Some((Joint::Colon, at));
    }
    let at = skip_spaces(text, end);
    let is_header = name.contains('-') || ["authorization", "cookie"].contains(&&*name.to_ascii_lowercase());
    let (joint, length) = match text.as_bytes()[at..] {
        [b':', b':' | b'/', ..] | [b'=', b'=', ..] => return None,
        // A shell's default, as in `${KEY:-…}`.
        [b':', b'-', ..] if text[..word.start].ends_with("${") => (Joint::Equals, 2),
        [b'%', b'3', b'D' | b'd', ..] => (Joint::Equals, 3),
        [b':', b'=', ..] | [b'=', b'>', ..] => (Joint::SpacedEquals, 2),
        [b':', ..] => (Joint::Colon, 1),
        [b'=', b' ', ..] => (Joint::SpacedEquals, 1),
        [b'=', ..] => (Joint::Equals, 1),
        [b',', ..] if is_quoted && (is_header || is_upper_case(name)) => (Joint::Loose, 1),
        [b'-', ..] => return None,
        _ if at > end && !is_quoted && name.starts_with("--") => (Joint::Equals, 0),
        _ if at > end && !is_quoted && is_upper_case(name) && name.contains('_') => (Joint::Loose, 0),
        _ => return None,
    };
    // Only a value in quotes may stand on the next line.
    let next = skip_blanks(text, at + length);
    let mut at =
        if is_quoted && after_quote(text, next) > next { next } else { skip_spaces(text, at + length) };
    if is_header && text[at..].starts_with('[') {
        at = skip_blanks(text, at + 1);
    }
    // Python's bytes and raw strings.
    if text[at..].starts_with(['b', 'r', 'f']) && after_quote(text, at + 1) > at + 1 {
        at += 1;
    }
    Some((joint, at))
}

/// Past `, "value": `, in lists of names and values.
fn after_value_key(text: &str, at: usize) -> Option<usize> {
    let start = skip_blanks(text, at + usize::from(text[at..].starts_with(',')));
    value_of_member(text, start).filter(|_| start > at)
}

/// Past `"value": `.
fn value_of_member(text: &str, at: usize) -> Option<usize> {
    let key = after_quote(text, at);
    if !text[key..].starts_with("value") {
        return None;
    }
    let end = after_quote(text, key + "value".len());
    text[end..].starts_with(':').then(|| skip_spaces(text, end + 1))
}

/// Past the type in `api_key: str = "…"`.
fn after_type(text: &str, at: usize) -> usize {
    let word = run(text, at, |byte| byte.is_ascii_alphabetic());
    if is_keyword(&text[word.clone()]) && text[word.end..].starts_with(" = ") { word.end + 3 } else { at }
}

fn is_keyword(value: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(value))
}

fn fits(value: &str, meaning: Meaning, joint: Joint) -> bool {
    if value.len() < 3 || is_keyword(value) || is_reference(value) {
        return false;
    }
    if joint == Joint::Loose && !looks_generated(value) {
        return false;
    }
    let has_scheme =
        value.split_once(' ').is_some_and(|(scheme, rest)| is_scheme(scheme) && !rest.contains(' '));
    let is_one_word = has_scheme || !value.trim().contains(' ');
    match meaning {
        Meaning::Password => true,
        Meaning::Token => looks_generated(value) || is_one_word && value.len() >= 12,
        Meaning::Doubtful => looks_generated(value) && value.len() >= 20 && !value.contains(['/', '.', ':']),
        _ => is_one_word && (value.len() >= 6 || !is_number(value)),
    }
}

/// Whether a value without quotes is a variable, a call or the next word of a sentence.
fn is_code_or_prose(text: &str, place: Range<usize>, joint: Joint, is_setting: bool) -> bool {
    let (value, rest) = (&text[place.clone()], &text[place.end..]);
    if value.len() > LONGEST_WORD {
        return false;
    }
    if !value.chars().all(|letter| letter.is_alphanumeric() || "_.!?:".contains(letter)) {
        return false;
    }
    if rest.starts_with(['(', '[']) {
        return true;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_path = value.contains('.') && digits < 3;
    if digits > 0 && !is_path {
        return false;
    }
    let goes_on = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if is_setting {
        return joint == Joint::Colon && goes_on && value.len() < 12;
    }
    let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n', '\\', '"', '\'']);
    match joint {
        _ if is_path => true,
        Joint::Equals => rest.starts_with([',', ')']) || hints_at_credential(value),
        Joint::Colon => !ends_line,
        Joint::SpacedEquals | Joint::Loose => !ends_line || hints_at_credential(value),
    }
}

fn is_scheme(word: &str) -> bool {
    SCHEMES.iter().any(|scheme| scheme.eq_ignore_ascii_case(word))
}

/// What follows the scheme, which stays.
fn authorization(text: &str, value: Value, joint: Joint) -> Option<Range<usize>> {
    let first = run(text, value.place.start, is_token_byte);
    let start = skip_spaces(text, first.end);
    if !is_scheme(&text[first.clone()]) || start == first.end {
        let is_credential = !is_scheme(&text[first])
            && fits(&text[value.place.clone()], Meaning::Token, joint)
            && (value.is_quoted || !is_code_or_prose(text, value.place.clone(), joint, false));
        return is_credential.then_some(value.place);
    }
    let token = Value::at(text, start)?.place;
    // A signature comes as a list of parameters.
    if text[token.clone()].starts_with("Credential=") {
        return Some(rest_of_line(text, start));
    }
    (!is_reference(&text[token.clone()]) && !is_code_or_prose(text, token.clone(), Joint::Colon, true))
        .then_some(token)
}

fn cookies(text: &str, value: Value) -> Option<Range<usize>> {
    let (first, rest) = (&text[value.place.clone()], &text[value.place.end..]);
    let is_written_out = |(_, content): (&str, &str)| !is_reference(content) || rest.starts_with(';');
    if first.len() <= LONGEST_WORD && !first.split_once('=').is_some_and(is_written_out) {
        return None;
    }
    Some(if value.is_quoted { value.place } else { rest_of_line(text, value.place.start) })
}
