//! Steps through printed text, over all that is no part of a value.

use crate::json::{Fault, SyntaxError};

/// Loggers put no more than this before each line.
const LONGEST_MARGIN: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
    /// Where the value starts.
    start: usize,
    /// What stands before each line, such as `> ` or a timestamp. It is found at the first line break.
    margin: Option<&'t [u8]>,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at, start: at, margin: None }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Moves over spaces, comments, colour codes and margins, and gives the next byte.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            let rest = self.rest();
            let until = |end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
            self.at += match rest.as_bytes() {
                [] => return None,
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\n', line @ ..] => 1 + self.margin_of(line),
                // Ruby starts its objects with this.
                [b'#', b'<', ..] => return Some(b'#'),
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => until("*/"),
                [0x1b, b'[', ..] => until("m"),
                // Web pages indent with no-break spaces, and the `rich` library with rules.
                [0xC2, 0xA0, ..] => 2,
                [0xE2, 0x94, 0x82, ..] => 3,
                [byte, ..] => return Some(*byte),
            };
        }
    }

    /// Steps over `token` if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek();
        let is_next = self.rest().starts_with(token);
        if is_next {
            self.at += token.len();
        }
        is_next
    }

    pub fn take_while(&mut self, belongs: fn(u8) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.bytes().take_while(|&byte| belongs(byte)).count();
        self.at += length;
        &rest[..length]
    }

    pub fn word(&mut self) -> &'t str {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
    }

    /// Steps over the bracket that is next and all that it holds, which must end on this line.
    pub fn bracketed(&mut self, open: u8, close: u8) -> Result<&'t str, SyntaxError> {
        let (rest, mut depth) = (self.rest(), 0);
        for (index, byte) in rest.bytes().enumerate() {
            let is_colour = rest.as_bytes()[..index].ends_with(b"\x1b");
            depth += i32::from(byte == open && !is_colour) - i32::from(byte == close);
            if depth == 0 {
                self.at += index + 1;
                return Ok(&rest[..=index]);
            }
            if byte == b'\n' {
                return Err((self.at + index, Fault::Expected("a closing bracket")));
            }
        }
        Err((self.text.len(), Fault::End))
    }

    pub fn expected(&self, what: &'static str) -> SyntaxError {
        (self.at, if self.at < self.text.len() { Fault::Expected(what) } else { Fault::End })
    }

    /// How many bytes of this line are its margin.
    fn margin_of(&mut self, line: &[u8]) -> usize {
        let before = &self.text.as_bytes()[self.start.saturating_sub(LONGEST_MARGIN)..self.start];
        let margin = *self.margin.get_or_insert_with(|| {
            let first_line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            let shared = &first_line[..alike(first_line, line)];
            shared[..shared.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0)].trim_ascii_end()
        });
        // A line's number grows into the spaces before it.
        let padding = margin.len() - margin.trim_ascii_start().len();
        let grown = line.iter().take(padding).take_while(|byte| matches!(byte, b' ' | b'0'..=b'9')).count();
        if grown + alike(&margin[grown..], &line[grown..]) == margin.len() { margin.len() } else { 0 }
    }
}

/// How many bytes two lines start with alike, if any digit is like another.
fn alike(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b || a.is_ascii_digit() && b.is_ascii_digit()).count()
}
