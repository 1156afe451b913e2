//! Takes credentials out of text that is about to be stored or shared.
//!
//! The text may be in any syntax, at any depth of escaping, or broken. Only a credential's own characters
//! are replaced, so the text reads as it did.

mod assignment;
mod names;
mod scan;
mod shapes;
mod value;

#[cfg(test)]
mod tests;

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use self::{scan::scan, value::looks_generated};

const PLACEHOLDER: &str = "REDACTED";
/// Anything shorter would match by chance.
const SHORTEST_ECHO: usize = 6;

/// The credentials of some texts. One that is found by its name in one place is removed from all places.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Credentials {
    /// Sorted, as the next is.
    found: Vec<String>,
    /// Those that are too unusual to be anything else, wherever they stand.
    unmistakable: Vec<String>,
}

impl Credentials {
    fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn learn_from(&mut self, text: &str) {
        let mut found: Vec<&str> = scan(text).into_iter().map(|place| &text[place]).collect();
        add(&mut self.found, &found);
        found.retain(|value| is_unmistakable(value));
        add(&mut self.unmistakable, &found);
    }

    /// Takes someone's word that `key` is a credential.
    pub fn learn_key(&mut self, key: &str) {
        for part in key.split(is_syntax) {
            let is_short_word = part.len() < 8 && part.bytes().all(|byte| byte.is_ascii_alphabetic());
            if part.len() >= SHORTEST_ECHO && !is_short_word {
                add(&mut self.found, &[part]);
                add(&mut self.unmistakable, &[part]);
            }
        }
    }

    /// `text`, which has been learnt from, without credentials. `None` if it has none.
    pub fn remove_from(&self, text: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let mut places = scan(text);
        places.extend(self.echoes(text));
        if places.is_empty() {
            return None;
        }
        // In order, and the longest first of those that start together.
        let places: BinaryHeap<_> =
            places.into_iter().map(|place| (place.start, Reverse(place.end))).collect();
        let (mut clean, mut copied) = (String::with_capacity(text.len()), 0);
        for (start, Reverse(end)) in places.into_sorted_vec() {
            if start >= copied {
                clean += &text[copied..start];
                clean += &placeholder(&text[start..end], &self.found);
            }
            copied = copied.max(end);
        }
        Some(clean + &text[copied..])
    }

    /// A text of its own, such as an error, without its credentials and these.
    pub fn hidden_in(mut self, text: &str) -> String {
        self.learn_from(text);
        self.remove_from(text).unwrap_or_else(|| text.into())
    }

    /// Where the unmistakable credentials stand, with or without a name before them.
    fn echoes(&self, text: &str) -> Vec<Range<usize>> {
        let sorted: Vec<&[u8]> = self.unmistakable.iter().map(String::as_bytes).collect();
        // Most places are ruled out by their first two bytes.
        let pair = |bytes: &[u8]| usize::from(u16::from_le_bytes([bytes[0], bytes[1]]));
        let mut may_start = vec![false; 1 << 16];
        for credential in &sorted {
            may_start[pair(credential)] = true;
        }
        let (bytes, mut places, mut at) = (text.as_bytes(), Vec::new(), 0);
        while at + SHORTEST_ECHO <= bytes.len() {
            if may_start[pair(&bytes[at..])]
                && let Some(length) = longest_prefix(&bytes[at..], &sorted)
                && !value::is_escaped(bytes, at)
            {
                places.push(at..at + length);
                at += length;
            } else {
                at += 1;
            }
        }
        places
    }
}

/// A heap sorts with a tenth of the code of `sort`, and the embed's download counts.
fn add(sorted: &mut Vec<String>, more: &[&str]) {
    if !more.is_empty() {
        sorted.extend(more.iter().map(|&value| value.into()));
        *sorted = BinaryHeap::from(std::mem::take(sorted)).into_sorted_vec();
        sorted.dedup();
    }
}

fn is_unmistakable(credential: &str) -> bool {
    let is_unusual = looks_generated(credential) || credential.len() >= 12 && credential.contains('-');
    is_unusual && !credential.contains(is_syntax)
}

fn is_syntax(character: char) -> bool {
    character.is_whitespace() || "\"'\\,{}[]".contains(character)
}

/// The length of the longest of `sorted` that `text` starts with.
fn longest_prefix(mut text: &[u8], sorted: &[&[u8]]) -> Option<usize> {
    loop {
        let nearest = sorted[..sorted.partition_point(|candidate| *candidate <= text)].last()?;
        let shared = nearest.iter().zip(text).take_while(|(one, other)| one == other).count();
        if shared == nearest.len() {
            return Some(shared);
        }
        text = &text[..shared];
    }
}

/// Different credentials stay different, since they may serve as ids. A number stays a number.
fn placeholder(credential: &str, all: &[String]) -> String {
    if value::is_number(credential) {
        return "1".into();
    }
    match all.partition_point(|other| other.as_str() < credential) {
        0 => PLACEHOLDER.into(),
        place => format!("{PLACEHOLDER}_{}", place + 1),
    }
}
