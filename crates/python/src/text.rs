//! Python's strings count code points and may hold surrogates. Core reads UTF-8, and counts UTF-16 units.

use pyo3::{
    exceptions::PyUnicodeEncodeError,
    intern,
    prelude::*,
    pybacked::PyBackedBytes,
    sync::PyOnceLock,
    types::{PyBytes, PyString, PyTuple},
};
use toolbatch::{Diagnostic, Span};

/// A string in the form that is cheapest to get. Python makes UTF-16 many times faster than UTF-8, and would keep
/// the UTF-8 for as long as the string lives.
pub enum Spelling {
    /// `to_str` costs nothing.
    Ascii,
    Wide(Units),
    /// It has surrogates, which neither encoding can hold.
    Broken,
}

impl Spelling {
    pub fn of(string: &Bound<PyString>) -> PyResult<Self> {
        static ENCODE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = string.py();
        if is_ascii(string)? {
            return Ok(Self::Ascii);
        }
        match ENCODE.import(py, "codecs", "utf_16_le_encode")?.call1((string,)) {
            Ok(encoded) => {
                let bytes = encoded.cast::<PyTuple>()?.get_item(0)?.cast_into::<PyBytes>()?;
                Ok(Self::Wide(Units(bytes.into())))
            }
            Err(error) if error.is_instance_of::<PyUnicodeEncodeError>(py) => Ok(Self::Broken),
            Err(error) => Err(error),
        }
    }
}

/// It takes no longer for a long string.
pub fn is_ascii(string: &Bound<PyString>) -> PyResult<bool> {
    string.call_method0(intern!(string.py(), "isascii"))?.is_truthy()
}

/// Little-endian UTF-16.
pub struct Units(PyBackedBytes);

impl Units {
    pub fn all(&self) -> &[[u8; 2]] {
        self.0.as_chunks().0
    }

    pub fn text(&self, start: usize, end: usize) -> String {
        let units = self.all()[start..end].iter().map(|&unit| u16::from_le_bytes(unit));
        char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

pub enum Part {
    Text(String),
    Surrogate(u16),
}

/// Splits a string that is not well formed.
pub fn parts_of(text: &Bound<PyString>) -> PyResult<Vec<Part>> {
    let encoded = text.call_method1("encode", ("utf-8", "surrogatepass"))?;
    let bytes = encoded.cast::<PyBytes>()?.as_bytes();
    let between = |from: usize, to: usize| Part::Text(String::from_utf8_lossy(&bytes[from..to]).into());
    let mut parts = Vec::new();
    let mut from = 0;
    // A surrogate is written as three bytes: ED, one from A0 on, and one more.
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
    let mut whole = String::new();
    let mut surrogates = Vec::new();
    let mut units = 0;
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
        match Spelling::of(string)? {
            Spelling::Ascii => Ok(Self::default()),
            Spelling::Wide(units) => Self::of_wide(string, &units),
            Spelling::Broken => Ok(Self::scan(mended(string)?.0.encode_utf16())),
        }
    }

    pub fn of_wide(string: &Bound<PyString>, units: &Units) -> PyResult<Self> {
        if units.all().len() == string.code_point_len()? {
            return Ok(Self::default());
        }
        Ok(Self::scan(units.all().iter().map(|&unit| u16::from_le_bytes(unit))))
    }

    fn scan(units: impl Iterator<Item = u16>) -> Self {
        let first_halves = units.enumerate().filter(|(_, unit)| (0xD800..0xDC00).contains(unit));
        Self { pairs: first_halves.map(|(offset, _)| offset).collect() }
    }

    pub fn at(&self, offset: usize) -> usize {
        offset - self.pairs.partition_point(|&pair| pair < offset)
    }

    /// Makes spans fit for slicing the string.
    pub fn apply<'s>(&self, spans: impl Iterator<Item = &'s mut Span>) {
        for span in spans {
            span.start = self.at(span.start);
            span.end = self.at(span.end);
        }
    }
}

pub fn spans_of(diagnostics: &mut [Diagnostic]) -> impl Iterator<Item = &mut Span> {
    diagnostics.iter_mut().flat_map(|diagnostic| {
        let related = diagnostic.related.iter_mut().filter_map(|place| place.span.as_mut());
        related.chain(diagnostic.span.as_mut())
    })
}
