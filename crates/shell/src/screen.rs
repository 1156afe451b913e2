//! One pass over the text before the parser sees it.
//!
//! The parser recurses and backtracks without limit, panics on some numbers, and reads a few rare
//! spellings differently from bash. Only text that it reads quickly, and as bash does, gets through.

use crate::{Unknown, names::is_in_name};

pub const MOST_BYTES: usize = 128 * 1024;
/// Blanks, operators and expansions.
const MOST_MARKS: usize = 4096;
/// Parentheses and double quotes.
const DEEPEST: usize = 8;
const MOST_BRACKETS_IN_A_WORD: usize = 4;
const LONGEST_TAG: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Opened {
    Quote,
    Substitution,
    Parenthesis,
}

struct HereDocument<'a> {
    tag: &'a [u8],
    is_quoted: bool,
    strips_tabs: bool,
}

#[derive(Default)]
struct Screen<'a> {
    rest: &'a [u8],
    opened: Vec<Opened>,
    /// The word so far, less what its quotes and expansions hold.
    word: Vec<u8>,
    /// Counted through substitutions, which the parser reads as part of the outer word.
    brackets: usize,
    marks: usize,
    /// Its tag has been read, and its text begins on the next line.
    awaited: Option<HereDocument<'a>>,
}

pub fn check(command: &str) -> Result<(), Unknown> {
    if command.len() > MOST_BYTES {
        return Err(Unknown::TooLarge);
    }
    if command.contains('\0') {
        return Err(Unknown::Syntax);
    }
    let mut screen = Screen { rest: command.as_bytes(), ..Screen::default() };
    while let Some(byte) = screen.next() {
        screen.step(byte)?;
        if screen.opened.len() > DEEPEST
            || screen.marks > MOST_MARKS
            || screen.brackets > MOST_BRACKETS_IN_A_WORD
        {
            return Err(Unknown::TooLarge);
        }
    }
    if !screen.opened.is_empty() || screen.awaited.is_some() {
        return Err(Unknown::Syntax);
    }
    Ok(())
}

impl<'a> Screen<'a> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, start: &[u8]) -> bool {
        let Some(rest) = self.rest.strip_prefix(start) else { return false };
        self.rest = rest;
        true
    }

    fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take_while(|byte| belongs(**byte)).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn is_in_quotes(&self) -> bool {
        self.opened.last() == Some(&Opened::Quote)
    }

    fn is_in_substitution(&self) -> bool {
        self.opened.contains(&Opened::Substitution)
    }

    fn is_at_end_of_word(&self) -> bool {
        self.rest.first().is_none_or(|byte| b" \t\n;&|<>)".contains(byte))
    }

    fn step(&mut self, byte: u8) -> Result<(), Unknown> {
        match byte {
            b'`' => return Err(Unknown::Construct("backquotes")),
            b'\\' if self.eat(b"\n") => return self.continued_line(),
            b'\\' => {
                let escaped = self.next().ok_or(Unknown::Syntax)?;
                self.word.extend([byte, escaped]);
                return Ok(());
            }
            b'$' => return self.dollar(),
            b'"' if self.is_in_quotes() => drop(self.opened.pop()),
            b'"' => self.opened.push(Opened::Quote),
            _ if self.is_in_quotes() => return Ok(()),
            b'\'' => self.single_quotes()?,
            b'#' if self.word.is_empty() => return self.comment(),
            b'(' => return self.open_parenthesis(),
            b')' => return self.close_parenthesis(),
            b'<' | b'>' => return self.redirection(byte),
            b'\n' => return self.new_line(),
            b' ' | b'\t' | b';' | b'&' | b'|' => {
                self.take_while(is_blank);
                self.end_word();
                return Ok(());
            }
            b'[' => self.brackets += 1,
            _ => {}
        }
        self.word.push(byte);
        Ok(())
    }

    fn end_word(&mut self) {
        self.marks += 1;
        self.word.clear();
        if !self.is_in_substitution() {
            self.brackets = 0;
        }
    }

    /// Bash joins lines first, so the two halves could spell anything.
    fn continued_line(&self) -> Result<(), Unknown> {
        let joins_nothing =
            self.word.is_empty() && self.rest.first().is_none_or(|byte| !b"<>(".contains(byte));
        if joins_nothing || self.is_in_quotes() {
            return Ok(());
        }
        Err(Unknown::Construct("a line break inside a word"))
    }

    fn single_quotes(&mut self) -> Result<(), Unknown> {
        let quoted = self.take_while(|byte| byte != b'\'');
        // After `$`, a backslash may escape the closing quote.
        if self.word.ends_with(b"$") && quoted.ends_with(b"\\") {
            return Err(Unknown::Construct("an escaped quote"));
        }
        if self.eat(b"'") { Ok(()) } else { Err(Unknown::Syntax) }
    }

    fn comment(&mut self) -> Result<(), Unknown> {
        if self.is_in_substitution() {
            return Err(Unknown::Construct("a comment inside a substitution"));
        }
        self.take_while(|byte| byte != b'\n');
        Ok(())
    }

    fn dollar(&mut self) -> Result<(), Unknown> {
        self.marks += 1;
        self.word.push(b'$');
        match self.rest {
            // Arithmetic evaluates the values of variables, and so runs any substitution in them.
            [b'(', b'(', ..] | [b'[', ..] => Err(Unknown::Construct("arithmetic")),
            [b'$', b'(' | b'{' | b'[' | b'\'' | b'$', ..] | [b'\\', b'\n', ..] => Err(Unknown::Syntax),
            [b'(' | b'{', ..] if self.awaited.is_some() => {
                Err(Unknown::Construct("an expansion after a here-document's tag"))
            }
            [b'(', ..] => {
                self.next();
                self.opened.push(Opened::Substitution);
                self.end_word();
                Ok(())
            }
            [b'{', ..] => {
                // A letter stands in for the name, so that the word no longer ends with `$`.
                self.word.push(b'v');
                self.braced_variable()
            }
            _ => Ok(()),
        }
    }

    /// Forms that only give a value, such as `${name}`, `${name:-text}` and `${name%.txt}`.
    fn braced_variable(&mut self) -> Result<(), Unknown> {
        self.next();
        let name = self.take_while(is_in_name);
        if self.eat(b"[0]") || self.eat(b":-") || matches!(self.rest, [b'%' | b'#' | b'/', ..]) {
            self.take_while(|byte| is_in_name(byte) || b"%#/*?.-".contains(&byte));
        }
        if name.first().is_none_or(u8::is_ascii_digit) || !self.eat(b"}") {
            return Err(Unknown::Construct("a complex parameter expansion"));
        }
        Ok(())
    }

    fn open_parenthesis(&mut self) -> Result<(), Unknown> {
        if !self.word.is_empty() {
            return Err(Unknown::Construct("a function, an array or an extended pattern"));
        }
        if self.rest.starts_with(b"(") {
            return Err(Unknown::Construct("arithmetic"));
        }
        self.opened.push(Opened::Parenthesis);
        Ok(())
    }

    fn close_parenthesis(&mut self) -> Result<(), Unknown> {
        self.end_word();
        match self.opened.pop() {
            Some(Opened::Substitution) => self.word.push(b')'),
            Some(_) if self.is_at_end_of_word() => {}
            _ => return Err(Unknown::Syntax),
        }
        Ok(())
    }

    fn redirection(&mut self, byte: u8) -> Result<(), Unknown> {
        let is_long_number = self.word.len() > 1 && self.word.iter().all(u8::is_ascii_digit);
        if is_long_number || self.word.ends_with(b"}") {
            return Err(Unknown::Construct("an extra file descriptor"));
        }
        if self.rest.starts_with(b"(") && !self.word.is_empty() {
            return Err(Unknown::Construct("a process substitution inside a word"));
        }
        self.end_word();
        if byte == b'>' {
            return Ok(());
        }
        // The first `<` of `<<<` or `<<` has been read.
        let is_here_string = self.eat(b"<<");
        if !is_here_string && self.eat(b"<") {
            return self.here_tag();
        }
        Ok(())
    }

    fn here_tag(&mut self) -> Result<(), Unknown> {
        if !self.opened.is_empty() || self.awaited.is_some() {
            return Err(Unknown::Construct("a nested here-document"));
        }
        let strips_tabs = self.eat(b"-");
        self.take_while(is_blank);
        let quote = [b"'", b"\""].into_iter().find(|quote| self.eat(*quote));
        let tag = self.take_while(is_in_name);
        let is_closed = quote.is_none_or(|quote| self.eat(quote));
        let is_name = tag.first().is_some_and(|byte| !byte.is_ascii_digit()) && tag.len() <= LONGEST_TAG;
        if !is_name || !is_closed || !self.is_at_end_of_word() {
            return Err(Unknown::Construct("an unusual here-document tag"));
        }
        self.awaited = Some(HereDocument { tag, is_quoted: quote.is_some(), strips_tabs });
        Ok(())
    }

    fn new_line(&mut self) -> Result<(), Unknown> {
        self.end_word();
        let Some(document) = self.awaited.take() else { return Ok(()) };
        if !self.opened.is_empty() {
            return Err(Unknown::Construct("a nested here-document"));
        }
        while !self.rest.is_empty() {
            if document.strips_tabs {
                self.take_while(|byte| byte == b'\t');
            }
            let line = self.take_while(|byte| byte != b'\n');
            self.next();
            if line == document.tag {
                return Ok(());
            }
            if !document.is_quoted && !is_inert(line) {
                return Err(Unknown::Construct("a substitution inside a here-document"));
            }
        }
        Err(Unknown::Syntax)
    }
}

/// Whether expanding this line of a here-document does no more than fill in plain variables.
fn is_inert(line: &[u8]) -> bool {
    let expands = line.windows(2).any(|pair| matches!(pair, [b'$', b'(' | b'[' | b'{']));
    !expands && !line.contains(&b'`') && !line.ends_with(b"\\")
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}
