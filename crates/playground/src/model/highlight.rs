//! Splits JSON, or the code that the playground writes, into pieces to colour.

use super::json::string_length;

/// Each piece is an element to draw, so the rest of a very long text stays plain.
const MOST_PIECES: usize = 3000;
const KEYWORDS: &str = "import from const await async new for of in with as return def lambda if curl";
const CONSTANTS: &str = "true false null True False None";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", prefix = "syntax-")]
pub enum Kind {
    Plain,
    Key,
    Text,
    Constant,
    Keyword,
}

/// The pieces add up to `code`.
pub fn highlight(code: &str) -> Vec<(Kind, &str)> {
    let (mut pieces, mut plain_from, mut at) = (Vec::new(), 0, 0);
    while at < code.len() && pieces.len() < MOST_PIECES {
        let (kind, length) = first_piece(&code[at..]);
        if kind != Kind::Plain {
            pieces.extend([(Kind::Plain, &code[plain_from..at]), (kind, &code[at..at + length])]);
            plain_from = at + length;
        }
        at += length;
    }
    pieces.push((Kind::Plain, &code[plain_from..]));
    pieces
}

fn first_piece(code: &str) -> (Kind, usize) {
    let is_in_word =
        |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-');
    let length = match code.find(|character| !is_in_word(character)).unwrap_or(code.len()) {
        0 if code.starts_with('"') => string_length(code),
        0 => return (Kind::Plain, code.ceil_char_boundary(1)),
        length => length,
    };
    let (piece, rest) = code.split_at(length);
    let is_among = |words: &str| words.split(' ').any(|word| word == piece);
    let kind = match piece.trim_start_matches('-').bytes().next() {
        _ if rest.starts_with(": ") => Kind::Key,
        Some(b'"') => Kind::Text,
        Some(b'0'..=b'9') => Kind::Constant,
        _ if is_among(CONSTANTS) => Kind::Constant,
        _ if is_among(KEYWORDS) => Kind::Keyword,
        _ => Kind::Plain,
    };
    (kind, length)
}
