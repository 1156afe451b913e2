//! The forms in which an input comes.

use crate::json::{Original, Outline};

/// A request or a list of messages, in any accepted format.
#[derive(Clone, Copy)]
pub enum Input<'s> {
    /// Spans are byte offsets.
    Text(&'s str),
    /// UTF-8, or UTF-16 after a byte order mark. Spans are byte offsets.
    Bytes(&'s [u8]),
    /// Text from a host whose strings are UTF-16. Spans are UTF-16 offsets.
    #[doc(hidden)]
    HostText {
        /// The text, with U+FFFD for each lone surrogate.
        text: &'s str,
        /// The UTF-16 offsets of those surrogates, in order.
        lone_surrogates: &'s [u32],
        /// For a `text` made by [`narrow`]: gives a range of the real one.
        original: Option<Original<'s>>,
    },
    /// Objects that a host holds. There are no spans.
    #[doc(hidden)]
    Outline(Outline<'s>),
}

impl<'s> From<&'s str> for Input<'s> {
    fn from(text: &'s str) -> Self {
        Self::Text(text)
    }
}

impl<'s> From<&'s String> for Input<'s> {
    fn from(text: &'s String) -> Self {
        Self::Text(text)
    }
}

impl<'s> From<&'s [u8]> for Input<'s> {
    fn from(bytes: &'s [u8]) -> Self {
        Self::Bytes(bytes)
    }
}
