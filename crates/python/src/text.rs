//! Python's strings count code points and may hold surrogates. Core reads UTF-8, and counts UTF-16 units.

use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};
use toolbatch::Diagnostic;

pub enum Part {
    Text(String),
    Surrogate(u16),
}

/// Splits a string that is not well formed.
pub fn parts_of(text: &Bound<PyString>) -> PyResult<Vec<Part>> {
    let encoded = text.call_method1("encode", ("utf-8", "surrogatepass"))?;
    let bytes = encoded.cast::<PyBytes>()?.as_bytes();
    let between = |from: usize, to: usize| Part::Text(String::from_utf8_lossy(&bytes[from..to]).into());
    let (mut parts, mut from) = (Vec::new(), 0);
    for at in memchr::memchr_iter(0xED, bytes).filter(|&at| bytes[at + 1] >= 0xA0) {
        let unit = 0xD000 | (u16::from(bytes[at + 1] & 0x3F) << 6) | u16::from(bytes[at + 2] & 0x3F);
        parts.extend([between(from, at), Part::Surrogate(unit)]);
        from = at + 3;
    }
    parts.push(between(from, bytes.len()));
    Ok(parts)
}

/// The string with U+FFFD for each surrogate, and their offsets in UTF-16 units.
pub fn mended(text: &Bound<PyString>) -> PyResult<(String, Vec<u32>)> {
    let (mut whole, mut surrogates, mut units) = (String::new(), Vec::new(), 0);
    for part in parts_of(text)? {
        match part {
            Part::Text(text) => {
                units += text.encode_utf16().count() as u32;
                whole.push_str(&text);
            }
            Part::Surrogate(_) => {
                surrogates.push(units);
                units += 1;
                whole.push(char::REPLACEMENT_CHARACTER);
            }
        }
    }
    Ok((whole, surrogates))
}

/// Turns a string's UTF-16 offsets into its indexes.
#[derive(Default)]
pub struct Indexes {
    /// The offset of each character that takes two units.
    pairs: Vec<usize>,
}

impl Indexes {
    pub fn of(string: &Bound<PyString>) -> PyResult<Self> {
        Ok(match string.to_str() {
            Ok(ascii) if ascii.len() == string.len()? => Self::default(),
            Ok(text) => Self::scan(text),
            Err(_) => Self::scan(&mended(string)?.0),
        })
    }

    fn scan(text: &str) -> Self {
        const STRIDE: usize = 256;
        let (mut pairs, mut from, mut units) = (Vec::new(), 0, 0);
        let starts_pair = |byte: u8| byte >= 0xF0;
        for (index, stride) in text.as_bytes().chunks(STRIDE).enumerate() {
            // The largest byte of a stride is found with vector instructions, and rules most strides out.
            if !starts_pair(stride.iter().fold(0, |most, &byte| most.max(byte))) {
                continue;
            }
            for (at, _) in (index * STRIDE..).zip(stride).filter(|&(_, &byte)| starts_pair(byte)) {
                units += text[from..at].chars().count();
                pairs.push(units);
                (from, units) = (at + 4, units + 2);
            }
        }
        Self { pairs }
    }

    pub fn at(&self, offset: usize) -> usize {
        offset - self.pairs.partition_point(|&pair| pair < offset)
    }
}

/// Makes the spans of a string's diagnostics fit for slicing it. Those of bytes are already.
pub fn index_spans(history: &Bound<PyAny>, diagnostics: &mut [Diagnostic]) -> PyResult<()> {
    let (Ok(string), false) = (history.cast(), diagnostics.is_empty()) else { return Ok(()) };
    let indexes = Indexes::of(string)?;
    for Diagnostic { span, related, .. } in diagnostics {
        for span in related.iter_mut().map(|place| &mut place.span).chain([span]).flatten() {
            (span.start, span.end) = (indexes.at(span.start), indexes.at(span.end));
        }
    }
    Ok(())
}
