//! Where a value starts and ends, in text whose syntax and depth of escaping are unknown.

use std::ops::Range;

pub struct Value {
    /// Without its quotes.
    pub place: Range<usize>,
    pub is_quoted: bool,
}

impl Value {
    /// The value at `at`, in code or data.
    pub fn at(text: &str, at: usize) -> Option<Self> {
        Self::ending_at(text, at, b"\"'`\\,;&|()[]{}<>")
    }

    pub fn of_shell_word(text: &str, at: usize) -> Option<Self> {
        Self::ending_at(text, at, b"\"'`\\")
    }

    fn ending_at(text: &str, at: usize, stops: &[u8]) -> Option<Self> {
        let mut start = after_quote(text, at);
        if start == at {
            let place = run(text, at, |byte| byte > b' ' && !stops.contains(&byte));
            return (!place.is_empty()).then_some(Self { place, is_quoted: false });
        }
        // That quote closed a string, as in `"Enter the password:", …`.
        if ends_string(text, start) {
            return None;
        }
        let end = closing_quote(text, at..start).unwrap_or_else(|| rest_of_line(text, start).end);
        // Quotes at either end may be a shell's, which the command needs.
        while start < end && after_quote(text, start) > start {
            start = after_quote(text, start);
        }
        let inside = text.get(start..end)?.trim_end_matches(['"', '\'', '\\']);
        (!inside.is_empty()).then_some(Self { place: start..start + inside.len(), is_quoted: true })
    }
}

/// Where the string that `opening` starts is closed, unless a string around it ends first.
fn closing_quote(text: &str, opening: Range<usize>) -> Option<usize> {
    let bytes = text.as_bytes();
    let (&quote, escapes) = bytes[opening.clone()].split_last()?;
    if escapes.iter().any(|&byte| byte != b'\\') {
        return None;
    }
    // Each level of escaping doubles the backslashes before a quote, and adds one.
    let level = escapes.len().trailing_ones();
    let mut backslashes = 0_usize;
    for (at, &byte) in bytes.iter().enumerate().skip(opening.end) {
        let own_level = backslashes.trailing_ones();
        match byte {
            b'\n' | b'\r' => return None,
            _ if byte == quote && own_level == level => return Some(at - backslashes),
            _ if byte == quote && own_level < level => return None,
            b'"' | b'\'' if byte != quote && ends_string(text, at + 1) => return None,
            _ => {}
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    None
}

/// Whether what is at `at` can follow a string.
fn ends_string(text: &str, at: usize) -> bool {
    text.as_bytes().get(at).is_none_or(|byte| b" \t\r\n,:;}])".contains(byte))
}

/// Past the quote at `at` and its backslashes, or `at` if there is none.
pub fn after_quote(text: &str, at: usize) -> usize {
    let end = after_escaped_quote(text, at);
    if end != at + 1 || !text[at..].starts_with('\'') {
        return end;
    }
    // A shell writes `'` inside single quotes as `'\''` or `'"'"'`.
    let second = after_escaped_quote(text, end);
    if text[end..second].ends_with("\\'") && text[second..].starts_with('\'') {
        return second + 1;
    }
    if text[end..].starts_with("\"'\"'") { end + 4 } else { end }
}

fn after_escaped_quote(text: &str, at: usize) -> usize {
    let rest = &text.as_bytes()[at..];
    let escapes = rest.iter().take(15).take_while(|&&byte| byte == b'\\').count();
    if matches!(rest.get(escapes), Some(b'"' | b'\'')) { at + escapes + 1 } else { at }
}

/// Up to a line break, a quote or an escape.
pub fn rest_of_line(text: &str, at: usize) -> Range<usize> {
    let line = run(text, at, |byte| !b"\r\n\"'`\\".contains(&byte));
    at..at + text[line].trim_end().len()
}

/// The bytes from `at` that `belongs` accepts. It must treat all bytes outside ASCII alike.
pub fn run(text: &str, at: usize, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    at..at + text.as_bytes()[at..].iter().take_while(|&&byte| belongs(byte)).count()
}

pub fn skip_spaces(text: &str, at: usize) -> usize {
    run(text, at, |byte| byte == b' ' || byte == b'\t').end
}

/// Skips line breaks as well, escaped or not.
pub fn skip_blanks(text: &str, mut at: usize) -> usize {
    loop {
        at = run(text, at, |byte| byte.is_ascii_whitespace()).end;
        let escapes = run(text, at, |byte| byte == b'\\');
        if escapes.is_empty() || !text[escapes.end..].starts_with(['n', 'r', 't']) {
            return at;
        }
        at = escapes.end + 1;
    }
}

/// Whether the byte at `at` is the letter of an escape.
pub fn is_escaped(bytes: &[u8], at: usize) -> bool {
    b"nrtbfu/".contains(&bytes[at])
        && bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

pub fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(&byte)
}

pub fn is_number(value: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok()
        && value.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

pub fn looks_generated(value: &str) -> bool {
    let has = |is_kind: fn(&u8) -> bool| value.as_bytes().iter().any(is_kind);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_one_long_word = value.len() >= 24 && !value.contains(['_', '.']);
    value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_graphic()) && (is_mixed || is_one_long_word)
}

/// Whether it only says where the credential comes from, as `$KEY`, `{key}` and `<your key>` do.
pub fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
            || name.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_:".contains(&byte))
    };
    match value.as_bytes() {
        [b'$', b'{' | b'(', ..] | [b'{', .., b'}'] | [b'<', .., b'>'] | [b'%', .., b'%'] | [b'%', _] => true,
        [b'$', ..] => is_name(&value[1..]),
        _ => {
            ["process.env", "os.environ"].iter().any(|source| value.starts_with(source))
                || value.chars().all(|character| "*.…•".contains(character))
        }
    }
}
