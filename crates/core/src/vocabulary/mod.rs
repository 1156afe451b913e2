//! The keys and tags that any dialect reads.
//!
//! A text is scanned once, before its dialect is known, so the scanner needs them all in one table. It treats
//! them as codes, and knows the meaning of none.

mod key;
mod word;

pub(crate) use key::{Key, KeySet};
pub(crate) use word::Word;
